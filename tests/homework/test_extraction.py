import pytest

from regkit.homework.assignment import handout
from regkit.homework.assignment.key import Key
from regkit.homework.assignment.source import read
from regkit.homework.judging.extraction import Reader, Unusable
from tests.homework.classroom import TINY, Notebook


def work(notebook):
    key = Key(read(TINY))
    return Reader(key.assignment, handout.cells(key)).read(notebook.bytes())


def blank():
    return Notebook("ada", solutions=False)


def appended(notebook, where, text):
    notebook.cells[notebook.find(where)]["source"] += text
    return notebook


def moved_to_top(notebook):
    notebook.cells.insert(0, notebook.cells.pop(notebook.find("Your answer to")))
    return notebook


@pytest.mark.parametrize(
    "edit",
    [
        lambda n: n.explain("Mine."),
        lambda n: n.explain("Mine.").before("## Before", n.cells[-3]["source"], kind="markdown"),
        lambda n: appended(n, "Your answer to", "\r\n\r\nMine."),
        lambda n: appended(n, "## 3. Explain", "\n\nMine."),
        lambda n: n.replace("Your answer to", "Mine."),
        lambda n: n.before("## Before", "Mine.", kind="markdown"),
        lambda n: n.before("## Before", "Mine.", kind="raw"),
        lambda n: moved_to_top(n.explain("Mine.")),
        lambda n: n.explain("Mine.").before("## 2.", "A note on question 1.", kind="markdown"),
    ],
)
def test_an_explanation_is_found_wherever_it_was_typed(edit):
    assert work(edit(blank())).written == {"why": "Mine."}


def test_an_explanation_in_comments_is_found():
    assert work(blank().before("## Before", "# Mine.")).written == {"why": "# Mine."}


def test_a_blank_explanation_differs_from_a_lost_one():
    assert work(blank()).written == {"why": ""}
    assert work(blank().before("## Before", "import numpy as np\nx = 1")).written == {"why": ""}
    lost = blank().replace("Your answer to", "").replace("## 3. Explain", "")
    assert work(lost).written == {"why": None}


def test_a_typo_fixed_in_the_source_is_not_an_answer():
    older = "## 3. Explain: Why centre? (2 points)\n\nSay what centering does to teh offset."
    assert work(blank().replace("## 3. Explain", older)).written == {"why": ""}


@pytest.mark.parametrize(
    "line",
    [
        "STUDENT_ID='AB 12'",
        "STUDENT_ID = “ab12”",
        'STUDENT_ID: str = "ab12"  # "me"',
        'STUDENT_ID = "\\u0061b12\\t"',
        "STUDENT_ID = ab12",
        'STUDENT_ID = "ab12"\nSTUDENT_ID = ""  # like "x1"',
    ],
)
def test_an_id_is_read_however_it_is_typed(line):
    assert work(blank().replace("STUDENT_ID =", line)).student == "ab12"


def test_an_apostrophe_stays_in_an_id():
    assert work(Notebook("O'Neil")).student == "o'neil"


def test_a_renamed_source_still_knows_its_notebooks():
    renamed = blank().replace("Homework(", 'homework = Homework("week-1", globals(), "")')
    assert work(renamed).student == "ada"
    with pytest.raises(Unusable, match="another assignment .week-1."):
        work(renamed.replace("# A tiny homework", "# Last week"))


def test_a_given_figure_runs_only_if_the_student_relies_on_it():
    def draws(notebook):
        return any("pyplot" in text for _, text in work(notebook).code)

    assert not draws(blank())
    assert draws(blank().append("plt.plot([1, 2])"))
