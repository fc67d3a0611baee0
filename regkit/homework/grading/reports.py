"""What grading writes: the gradebook, each student's feedback, the answers and the class report."""

import hashlib
import re
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import jinja2

from regkit.homework.answers.findings import grouped
from regkit.homework.assignment.source import GRADEBOOK_COLUMNS, Assignment, Question
from regkit.homework.grading.results import Answer, Result
from regkit.homework.writing import csv_text, inert, write_whole

GENERATOR = '<meta name="generator" content="regkit homework">'
BANDS = ("none", "under half", "half or more", "full", "waiting")


@dataclass(frozen=True)
class Statistics:
    """How the class did on one question."""

    question: Question
    mean: float | None
    bands: dict[str, int]
    mistakes: list[tuple[str, int]]
    failed: list[tuple[str, int]]


def check_folder(out: Path, assignment: Assignment) -> None:
    """Refuse to overwrite a gradebook that belongs to something else."""
    gradebook = out / "gradebook.csv"
    if gradebook.exists():
        header = gradebook.read_text(encoding="utf-8", errors="replace").partition("\n")[0]
        theirs = {*re.findall(r"\w+", header)} - {*GRADEBOOK_COLUMNS}
        ours = {question.name for question in assignment.questions}
        # Two assignments may share a name or two, and one may gain or lose questions.
        if 2 * len(ours & theirs) <= min(len(ours), len(theirs)):
            raise FileExistsError(f"{gradebook} is for another assignment. Choose another --out.")


def write(out: Path, assignment: Assignment, results: list[Result]) -> None:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("regkit.homework.grading"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(points=_number, grouped=grouped)
    templates.globals.update(
        assignment=assignment,
        generator=GENERATOR,
        most=sum(question.points for question in assignment.questions),
    )

    def page(path: Path, template: str, **context: object) -> None:
        write_whole(path, templates.get_template(template).render(context))

    folder = out / "feedback"
    folder.mkdir(exist_ok=True)
    pages = list(zip(_page_names(results), results, strict=True))
    for name, result in pages:
        page(folder / name, "feedback.html", result=result)
    for old in {*folder.glob("*.html")} - {folder / name for name, _ in pages}:
        if GENERATOR.encode() in old.read_bytes():
            old.unlink()

    marked = [result for result in results if result.answers]
    by_question = [
        (question, [(result, result.answers[index]) for result in marked])
        for index, question in enumerate(assignment.questions)
    ]
    page(out / "answers.html", "answers.html", by_question=by_question)
    page(
        out / "report.html",
        "report.html",
        pages=pages,
        marked=marked,
        median=statistics.median(result.score for result in marked) if marked else None,
        machine_most=_machine_points(assignment),
        questions=[_statistics(q, [answer for _, answer in pairs]) for q, pairs in by_question],
    )
    write_whole(out / "gradebook.csv", csv_text(_gradebook(assignment, results)))


def _gradebook(assignment: Assignment, results: list[Result]) -> Iterator[list[str]]:
    yield [*GRADEBOOK_COLUMNS, *(question.name for question in assignment.questions)]
    most = _machine_points(assignment)
    for result in results:
        numbers: list[float | None] = [None, most, None, None, None]
        numbers += [None] * len(assignment.questions)
        if result.answers:
            numbers = [result.score, most, result.hand_score, result.pending, result.total]
            numbers += [answer.mark for answer in result.answers]
        yield [*map(inert, (result.file, result.student, result.status)), *map(_number, numbers)]


def _machine_points(assignment: Assignment) -> float:
    return sum(question.points for question in assignment.questions if question.kind != "explain")


def _number(value: float | None) -> str:
    return "" if value is None else f"{round(value, 2):g}"


def _page_names(results: list[Result]) -> Iterator[str]:
    """The student's ID where that is a safe and unique file name; else a suffix makes it one."""
    files = Counter(result.student for result in results if result.answers)
    taken: Counter[str] = Counter()
    for result in results:
        student = result.student if result.answers else ""
        stem = re.sub(r"[^\w@.-]+", "_", student or result.file).strip("._-")[:50]
        if stem != student or files[student] != 1:
            digest = hashlib.sha256(ascii([result.file, taken[result.file]]).encode()).hexdigest()
            taken[result.file] += 1
            stem = f"{stem}+{digest[:8]}"
        yield f"{stem}.html"


def _band(answer: Answer) -> str:
    if answer.mark is None:
        return "waiting"
    if answer.mark >= answer.question.points:
        return "full"
    if answer.mark >= answer.question.points / 2:
        return "half or more"
    return "under half" if answer.mark else "none"


def _statistics(question: Question, answers: list[Answer]) -> Statistics:
    marks = [answer.mark for answer in answers if answer.mark is not None]
    bands = Counter(map(_band, answers))
    wrong = [[f for f in answer.findings if f.credit not in (1, None)] for answer in answers]
    # A student counts once for a mistake, however many cases show it.
    mistakes = Counter(m for found in wrong for m in dict.fromkeys(f.message for f in found))
    partly = [found for found, a in zip(wrong, answers, strict=True) if a.machine_mark]
    failed = Counter(finding.label for found in partly for finding in found if finding.label)
    return Statistics(
        question,
        statistics.fmean(marks) if marks else None,
        {band: bands[band] for band in BANDS},
        mistakes.most_common(5),
        failed.most_common(3),
    )
