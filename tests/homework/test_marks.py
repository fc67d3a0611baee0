import csv
import io

import pytest

from regkit.homework.grading import grade
from regkit.homework.judging import judge
from regkit.homework.running.execution import Outcome
from tests.homework.classroom import Notebook, feedback, graded, table


@pytest.fixture(autouse=True)
def without_running_code(monkeypatch):
    """These tests are about the hand marks, so every function comes back unanswered."""

    def execute(session, code, blanks, run, limits):
        return Outcome(replies=[[{"value": None}] * len(c.inputs) for c in run.calls])

    monkeypatch.setattr(judge, "execute", execute)


@pytest.fixture
def sheet(tmp_path):
    files = {
        "a.ipynb": Notebook("007").explain('One; two,\n"three" é.'),
        "b.ipynb": Notebook("bob"),
    }
    assert graded(tmp_path, files)["a.ipynb"]["total"] == ""
    return tmp_path / "out" / "marks.csv"


def save(path, rows, delimiter=",", before=""):
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    path.write_bytes((before + buffer.getvalue()).encode())


def test_the_key_of_an_answer_never_changes(sheet):
    assert table(sheet)[0]["key"] == "k4ceccb661c8e"


@pytest.mark.parametrize(
    ("delimiter", "mark", "before"),
    [
        (",", "2.5", ""),
        (";", "2,5", "\ufeff"),
        (",", " 2,50 ", "Marks\r\n\r\n"),
        ("\t", "2.5E+00", ""),
    ],
)
def test_marks_reach_the_total_and_survive_regrading(tmp_path, sheet, delimiter, mark, before):
    rows = table(sheet)
    rows[0] |= {"mark": mark, "student": "7", "comment": "Good <b>.", "marker": "Kim"}
    save(
        sheet,
        [{name.upper(): row.get(name) for name in reversed(rows[0])} for row in rows],
        delimiter,
        before,
    )
    for _ in range(2):
        book = graded(tmp_path)
        assert [book["a.ipynb"][c] for c in ("why", "hand_score", "pending", "total")] == [
            "2.5",
            "2.5",
            "0",
            "2.5",
        ]
        assert book["b.ipynb"]["total"] == ""
    assert "Good &lt;b&gt;." in feedback(tmp_path, "007")
    assert "Kim" in sheet.read_text(encoding="utf-8")


def test_a_resubmission_keeps_a_mark_only_if_the_answer_is_the_same(tmp_path, sheet):
    save(sheet, [row | {"mark": "3"} for row in table(sheet)])
    (tmp_path / "in" / "b.ipynb").unlink()
    again = {
        "a.ipynb": Notebook("007").explain("New."),
        "b-2.ipynb": Notebook("BOB").append("x = 1"),
    }
    book = graded(tmp_path, again)
    assert (book["a.ipynb"]["total"], book["b-2.ipynb"]["total"]) == ("", "3")
    old, _, new = table(sheet)
    assert old["mark"] == "3" and "Not used" in old["note"]
    assert (new["answer"], new["mark"]) == ("New.", "")


def test_an_added_row_overrides_the_machine(tmp_path, sheet):
    save(sheet, [*table(sheet), {"question": "Centre", "student": "7", "mark": "3.5"}])
    row = graded(tmp_path)["a.ipynb"]
    assert (row["centre"], row["hand_score"], row["pending"]) == ("3.5", "3.5", "1")


@pytest.mark.parametrize("change", [{"question": "centre"}, {"student": "Bob"}])
def test_a_copied_row_does_not_mark_the_answer_it_was_copied_from(tmp_path, sheet, change):
    rows = table(sheet)
    save(sheet, [*rows, rows[0] | change | {"mark": "2"}])
    with pytest.raises(ValueError, match="line 4: this key is that of 007's why"):
        graded(tmp_path)


def test_marks_saved_during_a_run_are_kept(tmp_path, sheet, monkeypatch):
    def mark_meanwhile(results):
        save(sheet, [row | {"mark": "1"} for row in table(sheet)])

    monkeypatch.setattr(grade, "_flag_duplicates", mark_meanwhile)
    assert graded(tmp_path)["b.ipynb"]["total"] == "1"


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (",why,bob,3,two,,,,", "line 4: the mark 'two' is not a number"),
        (",why,bob,3,nan,,,,", "not a number"),
        (",why,bob,3,25,,,,", "line 4: the mark 25 is above"),
        (",why,bob,3,1,5,,,,b.ipynb", "missing its quotes"),
        (",why,eve,3,1,,,,", "no marked file has student 'eve'"),
        (",why,bob,3,1,,,,\n,why,bob,3,2,,,,", "line 5: an earlier row"),
        (",why,bob,3,1,tr\udce8s bien,,,", "not UTF-8"),
    ],
)
def test_a_slip_in_the_marks_stops_with_its_line_and_changes_nothing(tmp_path, sheet, row, words):
    sheet.write_bytes(sheet.read_bytes() + row.encode(errors="surrogateescape"))
    before = {path: path.read_bytes() for path in sheet.parent.glob("*.csv")}
    with pytest.raises(ValueError, match=words):
        graded(tmp_path)
    assert before == {path: path.read_bytes() for path in before}
