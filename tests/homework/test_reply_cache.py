"""Grading again runs a submission only if its replies could differ."""

import pytest

from regkit.homework.judging import judge
from regkit.homework.running import sandbox
from tests.homework.classroom import TINY, Notebook, edited, has_sandbox, judged, marks, said

pytestmark = [
    pytest.mark.sandbox,
    pytest.mark.skipif(not has_sandbox(), reason="bubblewrap does not work here"),
]


@pytest.fixture
def runs(monkeypatch):
    """The runs that mark, without those that only look for an example."""
    made, execute = [], judge.execute

    def counted(session, code, starters, run, limits):
        made.extend([run] * (run.statements is None))
        return execute(session, code, starters, run, limits)

    monkeypatch.setattr(judge, "execute", counted)
    return made


def test_saved_replies_are_judged_by_the_present_solution(tmp_path, runs):
    def found(source):
        return judged({0: Notebook("ada").append("1 / 0")}, source, tmp_path / "runs")[0]

    assert said(found(TINY)) == said(found(TINY))
    corrected = edited(tmp_path, "X.mean(axis=0)", "X.mean(axis=0) * (X.max() < 1000)")
    assert marks(found(corrected)) == [3, 2] and len(runs) == 1


def test_whatever_could_change_a_reply_runs_it_again(tmp_path, runs, monkeypatch):
    library = tmp_path / "library"
    library.mkdir()
    folders = [*sandbox.library_folders(), str(library)]
    monkeypatch.setattr(sandbox, "library_folders", lambda: folders)
    notebook = Notebook("ada")

    def points(source=TINY, **limits):
        return marks(judged({0: notebook}, source, tmp_path / "runs", **limits)[0])

    (sources := tmp_path / "sources").mkdir()
    assert points() == points(edited(sources, "271828", "314159")) == [4, 2]
    assert points(edited(sources, "10, 3, 12", "20, 3, 12")) == [4, 2]
    notebook.replace("def centre", "from extra import *")
    assert points() == [None, 2]
    (library / "extra.py").write_text("def centre(X): return X - X.mean(0)")
    assert points() == points(seconds=30) == [4, 2]
    for path in (tmp_path / "runs").iterdir():
        path.write_text("[[")
    assert points() == [4, 2] and len(runs) == 7


@pytest.mark.parametrize(("code", "tries"), [("os._exit(1)", 2), ("time.sleep(99)", 1)])
def test_a_timeout_is_believed_and_a_crash_is_not(tmp_path, runs, code, tries):
    notebook = {0: Notebook("ada").append("import os, time", code)}
    first, second = (judged(notebook, cache=tmp_path, seconds=0.5)[0] for _ in range(2))
    assert said(first) == said(second) and first.stopped and len(runs) == tries
