import json

import nbformat
import pytest

from regkit.homework.assignment.build import build
from regkit.homework.assignment.source import SourceError
from tests.homework.classroom import FORMULAS, TINY, built, edited


def test_the_handout_holds_nothing_private():
    handout = built(TINY, False)
    nbformat.validate(nbformat.reads(handout, 4))
    for private in ("X.mean(", "271828", "secret value", "x.var()", "mean of the targets", "alone"):
        assert private in TINY.read_text() and private not in handout
    assert handout.count("STUDENT_ID = ") == handout.count("# A tiny homework") == 1


def test_a_handout_holds_no_formula():
    cells = "".join("".join(c["source"]) for c in json.loads(built(FORMULAS, False))["cells"])
    assert "X.T" not in cells and '"mul"' not in cells


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", "  \n"),
        ("<!-- regkit", "\ufeff<!-- regkit"),
        ("```python solution", "``` Python  Solution"),
        ("```python solution", "```solution"),
        (
            "Implement `centre`: Centre the columns (4 points)",
            "IMPLEMENT  `centre` Centre the columns (4,0 pts)",
        ),
        ("Analyse", "Analyze"),
        ("<!-- regkit", "---\njupytext:\n  formats: md\n---\n<!-- regkit"),
        ("its mean.", "its mean. <!-- hint: axis=0 -->"),
    ],
)
def test_a_source_saved_or_typed_differently_builds_the_same_bytes(tmp_path, old, new):
    notebook = build(edited(tmp_path, old, new), tmp_path)
    assert notebook.read_text(encoding="utf-8") == built(TINY, False)


@pytest.mark.parametrize(
    ("old", "new", "at", "words"),
    [
        (
            "```python solution\ndef centre",
            "```python soluton\ndef centre",
            "soluton",
            "unknown block",
        ),
        ("```python hidden", "    ```python hidden", "python hidden", "left margin"),
        ("    return ...\n```", "    return ...", "python starter", "not closed"),
        (" (4 points)", "", "## Implement", "heading like this"),
        ("Implement `centre`", "Implment `centre`", "## Implment", "heading like this"),
        ("`describe`", "`centre`", "## Analyse", "already called"),
        ("`why`", "`total`", "## Explain", "cannot name"),
        ("```python practice", "```text", "## Implement", "needs a `practice` block"),
        ("X - X.mean(axis=0)", "X - X.mean(axis=0", "axis=0", "SyntaxError"),
        ("X - X.mean(axis=0)", "X - X.meen(axis=0)", "meen", "AttributeError"),
        ("rng.normal(size=(6, 3))", "rng.gauss((6, 3))", "gauss", "AttributeError"),
        ("rng.normal(10, 3, 12)", "rng.normal(10, 3, n)", "10, 3, n", "NameError"),
        ("X - X.mean()", "X - X.mean(0)", "# You subtracted", "no practice case tells"),
        ("# That is the standard deviation.", "pass  # here", "# here", "start with a comment"),
        ("forbid =", "forbidden =", "forbidden", "not one of the rules"),
        ('"lstsq"', '"lstq"', "## Implement", "`forbid` names `lstq`"),
        ("return ...", "return X - X.mean(0)", "def centre", "already earns marks"),
        (
            'data.x.mean(), "variance": data.x.var()',
            '1, "variance": 2',
            "## Analyse",
            "same answers",
        ),
        ("rng.normal(10, 3, 12)", "np.random.randn(12)", "def make_data", "new numbers each"),
        ("rng.normal(size=(6, 3))", "np.random.randn(6, 3)", "one column", "new numbers each"),
        ('"variance": ...', '"var": ...', "## Analyse", "the same keys"),
        ("```python mistake", "```  ", "```  ", "has no role"),
        ("format 1", "format 2", "format 2", "newer regkit"),
        ("alone. -->", "alone.", "A note", "not closed"),
    ],
)
def test_a_mistake_is_reported_with_its_line(tmp_path, old, new, at, words):
    path = edited(tmp_path, old, new)
    line = next(i for i, text in enumerate(path.read_text().split("\n"), 1) if at in text)
    with pytest.raises(SourceError, match=f"tiny.md, line {line}: .*{words}"):
        build(path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("y.T @ y - w.T @ c]", "y.T @ y - w.T @ X.T @ y]", "It still has: X"),
        ("start = sqnorm(y - X @ w)", "start = sqnorm(y + X @ w)", "not proved equal to `start`"),
        ('"y c w"', '"y c w invert"', "invert"),
        ("-2 * X.T @ (y", "-2 * X @ (y", "line 20: ShapeError"),
    ],
)
def test_a_mistake_in_a_derivation_is_reported(tmp_path, old, new, words):
    with pytest.raises(SourceError, match=words):
        build(edited(tmp_path, old, new, FORMULAS), tmp_path)


def test_building_again_replaces_a_handout_but_not_work(tmp_path):
    build(TINY, tmp_path, solutions=True)
    notebook = build(TINY, tmp_path)
    work = notebook.read_text(encoding="utf-8").replace("return ...", "return X")
    notebook.write_text(work, encoding="utf-8")
    with pytest.raises(FileExistsError, match="someone's work"):
        build(TINY, tmp_path)
    assert notebook.read_text(encoding="utf-8") == work
