import pytest

from regkit import course
from regkit.cli import main

PAIR = ["lectures/01-a.ipynb", "lectures/01-a.md"]
HOMEWORK = "homework/hw1-a.ipynb"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.fixture
def release(tmp_path, monkeypatch):
    """A small course in place of the real one."""
    root = tmp_path / "release"
    for name in [*PAIR, HOMEWORK, "lectures/homework/hw1-a.md", "lectures/exam.md"]:
        write(root / name, "first")
    monkeypatch.setattr(course, "PACKAGE", root / "regkit")
    return root


@pytest.fixture
def copy(release, tmp_path):
    course.write_copy(tmp_path / "my course")
    return tmp_path / "my course"


def test_a_copy_holds_lectures_and_student_notebooks_and_no_source(copy):
    files = {path.relative_to(copy).as_posix() for path in copy.rglob("*") if path.is_file()}
    assert files == {*PAIR, HOMEWORK, course.RECORD}


def test_a_second_run_adds_and_corrects_but_keeps_a_students_work(release, copy):
    write(copy / HOMEWORK, "my answers")
    for name in [*PAIR, HOMEWORK, "homework/hw2-b.ipynb"]:
        write(release / name, "second")
    assert course.write_copy(copy) == (["homework/hw2-b.ipynb"], PAIR, [HOMEWORK])
    assert course.write_copy(copy) == ([], [], [HOMEWORK])
    assert (copy / HOMEWORK).read_text() == "my answers"
    assert (copy / PAIR[0]).read_text() == "second"


@pytest.mark.parametrize("deleted", [False, True])
def test_an_edited_notebook_gets_no_fresh_markdown_half(release, copy, deleted):
    notebook, markdown = PAIR
    write(copy / notebook, "my notes")
    if deleted:
        (copy / markdown).unlink()
    write(release / markdown, "second")
    course.write_copy(copy)
    assert not (copy / markdown).exists() if deleted else (copy / markdown).read_text() == "first"


def test_without_its_record_a_copy_keeps_whatever_differs(copy):
    (copy / course.RECORD).unlink()
    write(copy / HOMEWORK, "my answers")
    assert course.write_copy(copy) == ([], [], [HOMEWORK])


def test_a_deleted_file_comes_back(copy):
    (copy / HOMEWORK).unlink()
    assert course.write_copy(copy) == ([HOMEWORK], [], [])


def test_the_command_says_how_to_open_the_copy(copy, capsys):
    assert main(["course", str(copy)]) == 0
    assert f"jupyterlab '{copy}'" in capsys.readouterr().out


def test_errors_are_one_message(copy, capsys):
    assert main(["course", str(copy / HOMEWORK)]) == 1
    assert capsys.readouterr().err.endswith("is a file. Name a folder, new or existing.\n")
    write(copy / course.RECORD, "{")
    assert main(["course", str(copy)]) == 1
    assert "is damaged" in capsys.readouterr().err
