"""The cells in which a student works, in a real IPython shell."""

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

LECTURE = """
import numpy as np
import pandas as pd
from regkit.exercises import Exercise, Function, Number

X, table, rng = np.arange(4.0), pd.DataFrame({"a": [1, 2]}), np.random.default_rng(0)
double = lambda x: 2 * x
Exercise(
    3,
    Number("The sum?", X.sum(), {"That is the mean.": X.mean()}),
    Function("Double it.", "double", double, {"ones": [np.ones(3)]}, {"Squared.": np.square}),
    difficulty="easy",
    hint="Add.",
)
"""


@pytest.fixture
def run():
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))

    def run(cell):
        with capture_output() as captured:
            assert shell.run_cell(cell).success, captured.stdout + captured.stderr
        return captured.stdout + "\n".join(output.data["text/plain"] for output in captured.outputs)

    run(LECTURE)
    yield run
    shell.cleanup()
    InteractiveShell.clear_instance()


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("%%answer 3a\n# Type here.", "○ Not answered"),
        ("%%answer 3A\n# Type here.\n6", "✓"),
        ("%%attempt 3a\n# Work here.", "○ Not answered"),
        ("%%attempt 3a\ntotal = X.sum()\ntotal", "✓"),
        ("%%attempt 3a\nX.mean()", "✗ That is the mean."),
        ("%%attempt 3b\n# The lecture has a function of this name.", "○ Not answered"),
        ("%%attempt 3b\ndef double(x):\n    return ...", "○ Not answered"),
        ("%%attempt 3b\ndef double(x):\n    return x + x", "✓"),
        ("%%attempt 3b\ndef double(x):\n    return x * x", "Squared."),
    ],
)
def test_a_work_cell_is_checked(run, cell, words):
    assert words in run(cell)


def test_nothing_that_an_attempt_does_reaches_the_lecture(run):
    shown = run(
        "%%attempt 3\nX -= 1\ntable['b'] = 0\nrng.random()\nnp = mine = 7\ndel double\n1 / 0"
    )
    assert "ZeroDivisionError" in shown
    run(
        "assert X[0] == 0 and list(table) == ['a'] and double(1) == 2 and 'mine' not in dir()\n"
        "assert rng.random() == np.random.default_rng(0).random()"
    )
    assert "mine is 7" in run("%%attempt 3a\nprint('mine is', mine)")
    assert "NameError" in run("%%attempt\nmine")
