import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from regkit.homework.answers.calls import call, pack
from regkit.homework.answers.comparison import Case, difference, judge, judge_each
from regkit.homework.answers.formulas import to_trees
from regkit.homework.answers.values import plain
from regkit.proof import Derivation, log, scalar

PAIR = (np.array([1.0, 2.0]), 3.0)


@pytest.mark.parametrize(
    "got",
    [
        ([1, 2], 3),
        [np.array([[1.0], [2.0]]), np.array([3.0])],
        (pd.Series([1.0, 2.0]), np.float32(3)),
        (np.array([1 + 0j, 2 + 1e-9]), 3),
    ],
)
def test_containers_do_not_matter(got):
    assert difference(plain(got), plain(PAIR), 1e-6) == ""


@pytest.mark.parametrize(
    ("got", "words"),
    [
        (([1, 2.001], 3), "not right"),
        (([1, np.nan], 3), "NaN"),
        (([1, 2, 3], 3), "wrong shape"),
        ([1, 2, 3], "2 results"),
        (([1, 2j], 3), "Expected a number"),
        ((object(), 3), "Expected a number"),
        ((..., ...), "Not answered"),
    ],
)
def test_a_difference_is_described(got, words):
    assert words in difference(plain(got), plain(PAIR), 1e-6)


def test_an_object_that_equals_everything_is_wrong():
    class Yes:
        def __eq__(self, other):
            return True

    assert difference(plain(Yes()), 1.0, 1e-6)


def test_small_entries_count_beside_large_ones():
    assert difference([1e4, 0.0], [1e4, 1e-3], 1e-6)
    assert not difference([1e4, 1e-12], [1e4, 0.0], 1e-6)


@pytest.mark.parametrize(
    ("got", "right", "credit", "cause"),
    [
        (0.0153, 0.015342, 1, None),
        (-0.0087, -0.008741, 1, None),
        (0.015, 0.01504, 1, None),  # 0.0150
        (1.23, 1.2345, 1, None),
        (123, 123.4, 1, None),
        (0.02, 0.015342, 0, "rounded"),
        (1.2, 1.2345, 0, "rounded"),
        (0.0154, 0.015342, 0, "wrong"),
        (0.0, 0.00001, 0, "wrong"),
        (13, 12, 0, "wrong"),
        (5.55, 1.2345, 0, "mistake"),
        (0.0021, 0.00209, None, "rounded"),
    ],
)
def test_a_reported_number_may_be_rounded(got, right, credit, cause):
    case = Case("", [], right, [("Known.", 5.5472), ("Close.", 0.00212)])
    finding = judge(case, {"value": got}, 1e-3)
    assert (finding.credit, finding.cause) == (credit, cause)


def test_a_function_that_rounds_is_told_so():
    finding = judge(Case("", [], [[1.23456, 7.0], 2 / 3]), {"value": [[1.235, 7], 0.667]}, 1e-6)
    assert (finding.credit, finding.cause) == (0, "rounded")


@pytest.mark.parametrize(
    ("word", "credit"), [(" Least-Squares. ", 1), ("lasso", 0), ("OLS", None), (..., 0), (2, None)]
)
def test_a_word_is_right_wrong_or_left_to_a_person(word, credit):
    case, choices = Case("", [], {"best": "least squares"}), {"best": ["least squares", "lasso"]}
    [finding] = judge_each(case, {"value": plain({"Best": word})}, 1e-3, choices)
    assert finding.credit == credit


def test_comparing_needs_no_numpy():
    code = (
        "import sys, types; sys.modules['numpy'] = None\n"
        "sys.modules['regkit'] = r = types.ModuleType('regkit'); r.__path__ = ['regkit']\n"
        "import regkit.homework.answers.comparison, regkit.homework.answers.report"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])


def reply_of(code, kind="implement"):
    namespace = {"np": np, "__name__": "__main__"}
    exec(code, namespace)
    arguments = pack([np.array([[1.0], [2], [4]]), np.array([1.0, 3, 4])])
    return call(namespace["fit"], kind, arguments, ["lstsq"])


@pytest.mark.parametrize(
    "code",
    [
        "import regkit as rk\ndef fit(X, y): return rk.ols(X, y).coef",
        "from regkit import ols as mine\ndef fit(X, y): return mine(X, y).coef",
        "def fit(X, y):\n    import regkit\n    return regkit.ridge(X, y, 0).coef",
        "solve = np.linalg.lstsq\ndef fit(X, y): return solve(X, y)[0]",
        "import sys, regkit\ndef fit(X, y):\n sys.settrace(None)\n return regkit.ols(X, y).coef",
    ],
)
def test_calling_a_ready_made_solver_is_not_implementing(code):
    assert reply_of(code)["cause"] == "borrowed"
    assert "value" in reply_of(code, "analyse")


def test_a_students_own_lstsq_is_allowed():
    code = "def lstsq(X, y): return np.linalg.solve(X.T @ X, X.T @ y)\nfit = lstsq"
    assert reply_of(code)["value"] == pytest.approx([23 / 21])


def test_a_formula_on_numbers_is_a_number():
    assert plain(-100 * log(2 * np.float64(91.3) / 100)) == pytest.approx(-100 * np.log(1.826))
    assert plain(scalar("a")) == plain(log(-1)) == "an object of type Expr"


def test_a_derivation_is_the_list_of_its_lines():
    a = scalar("a")
    assert to_trees(Derivation(a + a).equals(2 * a, "collect")) == to_trees([a + a, 2 * a])
