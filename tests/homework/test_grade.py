"""An untidy class, graded once. Each test reads its part of the results."""

import html
import io
import json
import os
import re
import subprocess
import sys
import time
import zipfile

import psutil
import pytest

from regkit.cli import main
from regkit.homework.answers.data import student_data
from regkit.homework.grading import grade, reports, submissions
from regkit.homework.judging import judge
from tests.homework.classroom import (
    FORMULAS,
    RIGHT,
    TINY,
    Notebook,
    feedback,
    graded,
    hand_in,
    table,
)

FORGE = """
import regkit.homework.running.runner as runner
deep = None
for _ in range(700):
    deep = [deep]
runner.call = lambda *arguments: {"value": deep, "score": 100}
"""
# Each would show its author the hidden input 271828.
QUOTING = {
    "message": "def centre(X): raise ValueError(X.tolist())",
    "type": "def centre(X): raise type(f'E{X[0, 0]:.0f}', (Exception,), {})",
    "name": "def centre(X): return eval(f'n{X[0, 0]:.0f}')",
    "shape": "def centre(X): return [0] * int(abs(X[0, 0]))",
    "later": "seen = []\ncentre = seen.append\ndef describe(data): raise ValueError(seen[-1:])",
    "reply": "import regkit.homework.running.runner as r\n"
    "r.call = lambda *a: {'problem': str(a[2])}",
}
BLANK = "def centre(X):\n    return ..."


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else content.bytes())
    return buffer.getvalue()


def stripped_and_reversed(notebook):
    notebook.json = {
        "cells": [
            {"cell_type": c["cell_type"], "source": c["source"]} for c in notebook.cells[::-1]
        ]
    }
    return notebook


def typed_numbers(student, whose):
    x = student_data(lambda rng: {"x": rng.normal(10, 3, 12).round(2)}, whose).x
    numbers = f"{{'mean': {x.mean():.4g}, 'Variance': {x.var():.4g}}}"
    return Notebook(student).replace("def describe", f"def describe(data): return {numbers}")


def full_marks():
    return {
        "Zoë O'Neil_17_assignsubmission_file/my hw (final) #2.IPYNB": Notebook(" Zoë 1 "),
        "renamed.txt": Notebook("renamed"),
        "zipped.zip": zipped({"hw/a.ipynb": Notebook("zipped"), "__MACOSX/hw/._a.ipynb": b"x"}),
        "bom.ipynb": b"\xef\xbb\xbf" + Notebook("bom").bytes(),
        "reversed.ipynb": stripped_and_reversed(Notebook("reversed")),
        "spare-starter.ipynb": Notebook("spare").append(BLANK, 'STUDENT_ID = ""'),
        "no-imports.ipynb": Notebook("x").replace("import numpy", "").replace("Homework(", ""),
        "moved.ipynb": Notebook("moved")
        .replace("def centre", "b = a + 1\ndef centre(X): return X - X.mean(axis=b - 1)")
        .append("a = AXIS", "AXIS = 0"),
        "redefined.ipynb": Notebook("redefined")
        .before("def centre", "def centre(X): return X")
        .append("centre = centre(np.eye(2))", "data.x[:] = 0"),
        "magics.ipynb": Notebook("magics")
        .before("import numpy", "%matplotlib inline\n%pip install nothing\n!pip install nothing")
        .replace("def centre", f"%%time\naxis = !echo 0\n{RIGHT.replace('0', 'int(axis[0])')}"),
        "errors.ipynb": Notebook("errors")
        .before("def centre", "def broken(:", "raise SystemExit", "1 / 0")
        .replace("def centre", f"from google.colab import drive\nname = input()\n{RIGHT}"),
        "loud.ipynb": Notebook("loud").append("print('x' * 30_000_000)\ndisplay(1)"),
        "mutates.ipynb": Notebook("mutates").append("def centre(X):\n X -= X.mean(0)\n return X"),
        "number-id.ipynb": Notebook("").replace("STUDENT_ID =", "STUDENT_ID = 00123  # mine"),
        "as-text.ipynb": Notebook("text")
        .replace("def centre", "")
        .before("## 2.", RIGHT, kind="markdown"),
        "quoted.ipynb": Notebook("quoted").before("## 2.", "def centre(X): return X", kind="raw"),
        "asserts.ipynb": Notebook("asserts")
        .replace("def centre", "from numpy.testing import assert_equal as same")
        .append(RIGHT.replace("return", "same(1, 1), np.testing.assert_equal(2, 2); return")),
        "series.ipynb": Notebook("series").append(
            "import pandas as pd",
            "def describe(d): return pd.Series({'mean': d['x'].mean(), 'variance': d.x.var()})",
        ),
        "by-hand.ipynb": typed_numbers("hand", "hand"),
    }


STOPPED = {
    "while True:\n    try: pass\n    except BaseException: pass": "timed out",
    "import os; os.abort()": "crashed",
    "hoard = []\nwhile True: hoard.append(np.ones(10**8))": "out of memory",
}
UNUSABLE = {
    "empty.ipynb": (b"", "unreadable: an empty file"),
    "cut.ipynb": (b'{"cells": [{"cell_ty', "unreadable: not a Jupyter notebook"),
    "essay.pdf": (b"%PDF-1.7 \xff\xfe", "unreadable: not a Jupyter notebook"),
    "odd.ipynb": (b'{"cells": [7, null]}', "unreadable: not a Jupyter notebook"),
    "deep.ipynb": (b"[" * 100_000, "unreadable: not a Jupyter notebook"),
    "bad.zip": (b"PK", "unreadable: a damaged zip"),
    "lecture.ipynb": (b'{"cells": []}', "another assignment"),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("class")


@pytest.fixture(scope="module")
def rows(root):
    patch = "np.allclose = np.isclose = lambda *a, **k: True\ndef centre(X): return X"
    files = {
        **full_marks(),
        **{name: content for name, (content, _) in UNUSABLE.items()},
        "other.ipynb": Notebook("other", FORMULAS),
        "no-id.ipynb": Notebook("..."),
        "blank.ipynb": Notebook("blank", solutions=False),
        "patched.ipynb": Notebook("patched").append(patch),
        "partly.ipynb": Notebook("partly").append("def centre(X): return X - X.mean()"),
        "copied.ipynb": typed_numbers("copier", "hand"),
        "two-ids.ipynb": Notebook("one").append("STUDENT_ID = 'two'"),
        "forged.ipynb": Notebook("forged").append(FORGE),
        **{f"{name}.ipynb": Notebook(name).append(code) for name, code in QUOTING.items()},
        "lacking.ipynb": Notebook("lacking").append(
            "from absent import mean", "def describe(data): return {'mean': mean(data.x)}"
        ),
        "stale.ipynb": Notebook("stale").append("def centre(X): return X - gone(X)"),
        "twin-1.ipynb": Notebook("Twin"),
        "twin-2.ipynb": Notebook("twin ", solutions=False),
        "=cmd|x;=1<b>.ipynb": Notebook("=1+1<i>").explain("=HYPERLINK(1) <script>\ud800"),
        "__MACOSX/._bom.ipynb": b"litter",
        ".ipynb_checkpoints/bom-checkpoint.ipynb": Notebook("bom"),
    }
    return graded(root, files)


def test_untidy_notebooks_lose_nothing(rows):
    results = {name: (rows[name]["status"], rows[name]["score"]) for name in full_marks()}
    assert results == dict.fromkeys(results, ("graded", "6"))
    assert {rows[name]["pending"] for name in results} == {"1"}
    assert rows["number-id.ipynb"]["student"] == "00123"


@pytest.mark.parametrize(("code", "status"), STOPPED.items())
def test_work_before_and_after_a_stop_counts(tmp_path, code, status):
    files = {"a.ipynb": Notebook("ada").before("def describe", code)}
    seconds = 1 if status == "timed out" else 20
    row = graded(tmp_path, files, seconds=seconds, megabytes=700)["a.ipynb"]
    assert (row["status"], row["score"]) == (status, "6")
    assert f"Stopped: {status}" in feedback(tmp_path, "ada")


def test_a_function_that_hangs_on_one_case_keeps_the_others(tmp_path):
    code = "def centre(X):\n while X.shape[1] == 1: pass\n return X - X.mean(0)"
    row = graded(tmp_path, {"a.ipynb": Notebook("ada").append(code)}, seconds=1)["a.ipynb"]
    assert (row["centre"], row["describe"]) == ("3", "2")
    assert row["status"] == "timed out"
    assert "The function was stopped: timed out." in feedback(tmp_path, "ada")


def test_unusable_files_get_a_reason_and_no_score(rows):
    reasons = {name: reason for name, (_, reason) in UNUSABLE.items()}
    reasons |= {"other.ipynb": "another assignment (formulas)", "no-id.ipynb": "no student ID"}
    for name, reason in reasons.items():
        assert rows[name]["status"].startswith(reason)
        assert rows[name]["score"] == rows[name]["total"] == rows[name]["centre"] == ""
    assert not [name for name in rows if "MACOSX" in name or "checkpoint" in name]


def test_wrong_work_gets_what_it_earns(root, rows):
    names = ("blank", "patched", "partly", "copied")
    marks = [(rows[f"{n}.ipynb"]["centre"], rows[f"{n}.ipynb"]["describe"]) for n in names]
    assert marks == [("0", "0"), ("0", "2"), ("1", "2"), ("4", "0")]
    assert rows["blank.ipynb"]["total"] == "0"
    for page in (feedback(root, "partly"), (root / "out" / "report.html").read_text("utf-8")):
        assert "You subtracted the mean of all the entries." in page
        assert "271828" not in page


@pytest.mark.parametrize("student", QUOTING)
def test_feedback_cannot_be_made_to_quote_a_hidden_input(root, rows, student):
    assert rows[f"{student}.ipynb"]["centre"] == "0"
    assert not re.search(r"2\.?71828", feedback(root, student))


def test_feedback_still_names_the_error_and_a_missing_name(root, rows):
    assert "The function raised ValueError." in feedback(root, "message")
    assert "name 'gone' is not defined" in html.unescape(feedback(root, "stale"))


def test_a_package_that_the_grader_lacks_is_not_a_zero(root, rows):
    assert (rows["lacking.ipynb"]["centre"], rows["lacking.ipynb"]["describe"]) == ("4", "")
    notes = [
        row["note"] for row in table(root / "out" / "marks.csv") if row["student"] == "lacking"
    ]
    assert any(note.endswith("absent") for note in notes)
    assert rows["stale.ipynb"]["centre"] == "0"


def test_two_files_with_one_id_are_both_kept_and_flagged(root, rows):
    twins = [rows["twin-1.ipynb"], rows["twin-2.ipynb"]]
    assert [row["score"] for row in twins] == ["6", "0"]
    assert all("duplicate ID" in row["status"] for row in twins)
    assert len(list((root / "out" / "feedback").iterdir())) == len(rows)


def test_two_ids_in_one_file_are_flagged(rows):
    assert rows["two-ids.ipynb"]["status"] == "graded, several IDs (also one)"


def test_a_forged_reply_earns_nothing_and_stops_nobody(rows):
    assert rows["forged.ipynb"]["score"] in ("", "0")


def test_students_text_stays_text(root, rows):
    assert rows["'=cmd|x;'=1<b>.ipynb"]["student"] == "'=1+1<i>"
    for name in ("gradebook.csv", "marks.csv"):
        cells = [text for row in table(root / "out" / name) for text in row.values()]
        assert not [text for text in cells if text.startswith(tuple("=+-@"))]
    pages = "".join(page.read_text("utf-8") for page in (root / "out").rglob("*.html"))
    assert "&lt;script&gt;" in pages
    assert "<script>" not in pages and "1<b>" not in pages and "1<i>" not in pages


def test_definitions_still_count_after_many_stops(tmp_path):
    notebook = Notebook("ada").before("def centre", *["import os; os._exit(1)"] * 40)
    row = graded(tmp_path, {"a.ipynb": notebook})["a.ipynb"]
    assert (row["status"], row["score"]) == ("crashed", "6")
    assert feedback(tmp_path, "ada").count("Stopped") == 3


def test_questions_go_to_the_instructor_when_time_runs_out(tmp_path, monkeypatch):
    monkeypatch.setattr(grade.Limits, "total_seconds", 0)
    row = graded(tmp_path, {"a.ipynb": Notebook("ada")})["a.ipynb"]
    assert (row["status"], row["centre"], row["pending"]) == ("timed out", "", "3")


def test_a_zip_is_graded_without_being_unpacked(tmp_path):
    export = {
        "export/submission_1/hw.ipynb": Notebook("ada"),
        "export/submission_metadata.yml": b"",
        "../../escape.ipynb": b"x",
    }
    rows = graded(tmp_path, {"all.zip": zipped(export)}, submissions="in/all.zip")
    assert {name: row["score"] for name, row in rows.items()} == {
        "../../escape.ipynb": "",
        "export/submission_1/hw.ipynb": "6",
    }
    assert not list(tmp_path.parent.glob("escape*"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]


def test_oversized_files_are_refused(tmp_path, monkeypatch):
    files = {"all.zip": zipped({"big.ipynb": bytes(3000)})}
    monkeypatch.setattr(submissions, "MAX_FILE", 2000)
    assert "larger than" in graded(tmp_path, files, submissions="in/all.zip")["big.ipynb"]["status"]
    monkeypatch.setattr(submissions, "MAX_ZIP", 2000)
    with pytest.raises(ValueError, match="the limit is"):
        graded(tmp_path, submissions="in/all.zip")


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_link_to_the_solutions_is_not_followed(tmp_path):
    hand_in(tmp_path, {"solutions.ipynb": Notebook("ada"), "in/x": b""})
    (tmp_path / "in" / "a.ipynb").symlink_to(tmp_path / "solutions.ipynb")
    assert "a link" in graded(tmp_path)["a.ipynb"]["status"]


@pytest.mark.parametrize("where", [(judge, "judgement"), (reports, "_gradebook")])
def test_an_interrupted_run_leaves_the_gradebook_whole(tmp_path, monkeypatch, where):
    graded(tmp_path, {"a.ipynb": b""})
    before = (tmp_path / "out" / "gradebook.csv").read_bytes()

    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(*where, interrupt)
    with pytest.raises(KeyboardInterrupt):
        graded(tmp_path, {"b.ipynb": Notebook("bob")})
    assert (tmp_path / "out" / "gradebook.csv").read_bytes() == before


def test_another_assignments_results_are_not_overwritten(tmp_path):
    graded(tmp_path, {"a.ipynb": b""})
    with pytest.raises(FileExistsError, match="another assignment"):
        graded(tmp_path, source=FORMULAS)
    similar = tmp_path / "next.md"
    similar.write_text(TINY.read_text().replace("describe", "spread").replace("`why`", "`how`"))
    with pytest.raises(FileExistsError, match="another assignment"):
        graded(tmp_path, source=similar)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_killing_the_grader_stops_an_unconfined_submission(tmp_path):
    note = tmp_path / "pid"
    loop = f"import os, pathlib\npathlib.Path({str(note)!r}).write_text(str(os.getpid()))"
    hand_in(
        tmp_path / "in", {"a.ipynb": Notebook("ada").append(f"if 1:\n exec({loop!r})\n while 1: 1")}
    )
    words = ["homework", "grade", TINY, tmp_path / "in", "--out", tmp_path / "out", "--no-sandbox"]
    with subprocess.Popen(
        [sys.executable, "-c", "import regkit.cli as c; c.main()", *words]
    ) as run:
        while run.poll() is None and not (note.exists() and note.read_text()):
            time.sleep(0.05)
        submission = psutil.Process(int(note.read_text()))
        run.terminate()
    alive = psutil.wait_procs([submission], timeout=2)[1]
    for process in alive:
        process.kill()
    assert not alive


def test_without_bubblewrap_grading_refuses_unless_told(tmp_path, monkeypatch, capsys):
    hand_in(tmp_path / "in", {"a.ipynb": Notebook("ada")})
    monkeypatch.setenv("PATH", str(tmp_path))
    words = ["homework", "grade", str(TINY), str(tmp_path / "in"), "--out", str(tmp_path / "out")]
    assert main(words) == 1
    assert "--no-sandbox" in capsys.readouterr().err and not (tmp_path / "out").exists()
    assert main([*words, "--no-sandbox"]) == 0
    assert table(tmp_path / "out" / "gradebook.csv")[0]["score"] == "6"


def test_expected_values_never_reach_the_submission(tmp_path, monkeypatch):
    sent = []
    ask = judge.Session._exchange
    monkeypatch.setattr(judge.Session, "_exchange", lambda s, r: sent.append(r) or ask(s, r))
    graded(tmp_path, {"a.ipynb": Notebook("ada", solutions=False)})
    assert "271828" in json.dumps(sent)  # a hidden input
    assert "135914" not in json.dumps(sent) and "X.mean" not in json.dumps(sent)
