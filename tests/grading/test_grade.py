"""An untidy class, graded once. Each test reads its part of the results."""

import io
import os
import subprocess
import sys
import time
import zipfile

import psutil
import pytest

from regkit.cli import main
from regkit.homework.answers.data import student_data
from regkit.homework.grading import submissions
from tests.homework.classroom import (
    FORMULAS,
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


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else content.bytes())
    return buffer.getvalue()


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
        "number-id.ipynb": Notebook("").replace("STUDENT_ID =", "STUDENT_ID = 00123  # mine"),
        "by-hand.ipynb": typed_numbers("hand", "hand"),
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
        "no-id.ipynb": typed_numbers("...", "practice"),
        "blank.ipynb": Notebook("blank", solutions=False),
        "patched.ipynb": Notebook("patched").append(patch),
        "partly.ipynb": Notebook("partly").append("def centre(X): return X - X.mean()"),
        "copied.ipynb": typed_numbers("copier", "hand"),
        "two-ids.ipynb": Notebook("one").append("STUDENT_ID = 'two'"),
        "forged.ipynb": Notebook("forged").append(FORGE),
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


def test_unusable_files_get_a_reason_and_no_score(rows):
    reasons = {name: reason for name, (_, reason) in UNUSABLE.items()}
    reasons |= {"other.ipynb": "another assignment (formulas)"}
    for name, reason in reasons.items():
        assert rows[name]["status"].startswith(reason)
        assert rows[name]["score"] == rows[name]["total"] == rows[name]["centre"] == ""
    assert not [name for name in rows if "MACOSX" in name or "checkpoint" in name]


def test_a_notebook_with_no_id_is_marked_but_not_on_the_public_data(rows):
    row = rows["no-id.ipynb"]
    assert (row["status"], row["centre"], row["describe"]) == ("graded, no student ID", "4", "0")


def test_wrong_work_gets_what_it_earns(root, rows):
    names = ("blank", "patched", "partly", "copied")
    marks = [(rows[f"{n}.ipynb"]["centre"], rows[f"{n}.ipynb"]["describe"]) for n in names]
    assert marks == [("0", "0"), ("0", "2"), ("1", "2"), ("4", "0")]
    assert rows["blank.ipynb"]["total"] == "0"
    assert rows["blank.ipynb"]["status"] == "graded, nothing answered"
    for page in (feedback(root, "partly"), (root / "out" / "report.html").read_text("utf-8")):
        assert "You subtracted the mean of all the entries." in page
        assert "271828" not in page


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
