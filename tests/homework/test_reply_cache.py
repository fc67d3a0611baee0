"""Grading again runs a submission only if its replies could differ."""

import pytest

from regkit.homework.judging import judge
from regkit.homework.running import sandbox, session
from tests.homework.classroom import TINY, Notebook, feedback, graded, has_sandbox

pytestmark = [
    pytest.mark.sandbox,
    pytest.mark.skipif(not has_sandbox(), reason="bubblewrap does not work here"),
]


@pytest.fixture
def runs(monkeypatch):
    made, execute = [], judge.execute
    monkeypatch.setattr(judge, "execute", lambda *a: made.append(a) or execute(*a))
    return made


def edited(root, old, new):
    assert old in TINY.read_text()
    (root / "tiny.md").write_text(TINY.read_text().replace(old, new))
    return root / "tiny.md"


def test_saved_replies_are_judged_by_the_present_solution(tmp_path, runs):
    first = graded(tmp_path, {"a.ipynb": Notebook("ada").append("1 / 0")})
    page = feedback(tmp_path, "ada")
    assert graded(tmp_path) == first and feedback(tmp_path, "ada") == page
    corrected = edited(tmp_path, "X.mean(axis=0)", "X.mean(axis=0) * (X.max() < 1000)")
    assert graded(tmp_path, source=corrected)["a.ipynb"]["score"] == "5"
    assert len(runs) == 1


def test_whatever_could_change_a_reply_runs_it_again(tmp_path, runs, monkeypatch):
    library = tmp_path / "library"
    library.mkdir()
    folders = [*sandbox.library_folders(), str(library)]
    monkeypatch.setattr(sandbox, "library_folders", lambda: folders)

    def score(*files, **options):
        return graded(tmp_path, *files, **options)["a.ipynb"]["score"]

    assert score({"a.ipynb": Notebook("ada")}) == "6"
    assert score(source=edited(tmp_path, "271828", "314159")) == "6"
    assert score(source=edited(tmp_path, "10, 3, 12", "20, 3, 12")) == "6"
    assert score({"a.ipynb": Notebook("ada").replace("def centre", "from extra import *")}) == "2"
    (library / "extra.py").write_text("def centre(X): return X - X.mean(0)")
    assert score() == score(seconds=30) == "6"
    for path in (tmp_path / "out" / ".runs").iterdir():
        path.write_text("[[")
    assert score() == "6" and len(runs) == 7


@pytest.mark.parametrize(
    ("code", "whole_core", "tries"),
    [("os._exit(1)", 0, 2), ("time.sleep(9)", session.WHOLE_CORE, 2), ("while True: pass", 0, 1)],
)
def test_only_a_timeout_on_a_whole_core_is_believed(
    tmp_path, runs, monkeypatch, code, whole_core, tries
):
    monkeypatch.setattr(session, "WHOLE_CORE", whole_core)  # the tests themselves share the cores
    first = graded(
        tmp_path, {"a.ipynb": Notebook("ada").append("import os, time", code)}, seconds=1
    )
    assert graded(tmp_path, seconds=1) == first and first["a.ipynb"]["status"] != "graded"
    assert len(runs) == tries
