import pytest

from regkit.homework.selfcheck import Homework
from tests.homework.classroom import Notebook


def report(name, code, student="ada"):
    namespace = Notebook(student, solutions=False).run()
    exec(code, namespace)
    return namespace["homework"].check(name)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return ...", "○ Not answered yet"),
        ("return X - X.sum(0) / len(X)", "✓ 1 of 1"),
        ("return X - X.sum() / X.size", "You subtracted the mean of all the entries"),
        ("return X", "Right: [[-3, -10], [-1, 10], [4, 0]]"),
        ("return X.mean(0)", "Expected an array of shape (3, 2)"),
        ("return Y", "NameError. name 'Y' is not defined"),
        ("return X - np.linalg.lstsq(np.ones((3, 1)), X)[0]", "It calls lstsq from numpy"),
    ],
)
def test_an_implementation_is_checked_on_the_practice_case(body, words):
    assert words in repr(report("centre", f"def centre(X): {body}"))


def test_the_suggested_call_runs_the_failing_case():
    namespace = Notebook("ada", solutions=False).append("def centre(X): return 2 * X").run()
    suggestion = namespace["homework"].check("centre").lines[1].removeprefix("Try it yourself: ")
    assert eval(suggestion, namespace).tolist() == [[2, 20], [6, 60], [16, 40]]


def test_an_analysis_is_checked_on_the_practice_data_and_shown_on_ones_own():
    code = "def describe(data): return {'mean': data.x.mean(), 'variance': data.x.std()}"
    ada, bob = (repr(report("describe", code, student)) for student in ("ada", "bob"))
    assert "1 of 2" in ada and "That is the standard deviation. (variance)" in ada
    assert ada != bob and ada.split("On your own data")[0] == bob.split("On your own data")[0]


def test_typed_in_numbers_are_neither_confirmed_nor_called_wrong():
    typed = report("describe", "def describe(data): return {'mean': 10, 'variance': 9}")
    assert typed.sign == "?" and "ignores its argument" in typed.verdict


def test_an_error_message_stays_text():
    shown = report("centre", "def centre(X): raise ValueError('<img src=x>')")._repr_html_()
    assert "&lt;img" in shown and "<img" not in shown


def test_the_summary_insists_on_an_id():
    assert "Without your ID" in repr(Notebook("", solutions=False).run()["homework"].summary())


def test_a_notebook_of_format_1_still_works():
    stored = """{"format": 1, "questions": {
      "twice": {"kind": "implement", "tolerance": 1e-06, "forbid": [], "cases": [{"label": "a pair",
        "arguments": [{"array": [1, 3]}], "expected": [2, 6], "mistakes": [["Squared.", [1, 9]]]}]},
      "length": {"kind": "derive", "symbols": {"x": ["x", ["n", "1"]]}, "allow": ["x"], "steps": 1,
        "shape": ["1", "1"], "mistakes": [],
        "cases": [{"values": {"x": [["3"], ["1/2"]]}, "expected": [[9.25]], "mistakes": []}]}}}"""
    homework = Homework("old", {"twice": lambda x: x * x, "length": lambda x: x.T @ x}, stored)
    assert "Squared." in repr(homework.check("twice"))
    assert homework.check("length").sign == "✓"
    with pytest.raises(ValueError, match="Update regkit"):
        Homework("new", {}, '{"format": 2}')
