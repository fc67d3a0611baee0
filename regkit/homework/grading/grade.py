"""`regkit homework grade`: a class's notebooks become a gradebook, feedback and a report."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from regkit.homework.assignment.source import read
from regkit.homework.grading import marks_sheet, reports
from regkit.homework.grading.results import Result, result_of
from regkit.homework.grading.submissions import File, Unusable, handed_in, notebook_bytes
from regkit.homework.judging.extraction import Work
from regkit.homework.judging.judge import Judge
from regkit.homework.running.limits import Limits


@dataclass(frozen=True)
class Summary:
    out: Path
    results: list[Result]
    unused_marks: int

    def __str__(self) -> str:
        statuses = Counter(result.status for result in self.results)
        lines = [f"{count:5}  {status}" for status, count in statuses.most_common()]
        lines.append(f"Wrote {self.out / 'gradebook.csv'}, report.html and feedback/.")
        if pending := sum(result.pending for result in self.results):
            lines.append(
                f"Answers waiting for your mark: {pending}. Read them in answers.html, "
                "fill in marks.csv, and run this command again."
            )
        if self.unused_marks:
            lines.append(
                f"Marks not used, as the answer has changed or is gone: {self.unused_marks}. "
                "They are kept in marks.csv, with a note."
            )
        return "\n".join(lines)


def grade(
    source: Path,
    submissions: Path,
    out: Path,
    *,
    jobs: int | None = None,
    limits: Limits | None = None,
    sandbox: bool = True,
) -> Summary:
    """Mark every file in `submissions`. No result in `out` changes until all are marked."""
    source, submissions, out = Path(source), Path(submissions), Path(out)
    limits = limits or Limits()
    if jobs is not None and jobs < 1:
        raise ValueError(f"--jobs must be at least 1, not {jobs}.")
    assignment = read(source)
    points = {question.name.casefold(): question.points for question in assignment.questions}
    reports.check_folder(out, assignment)
    marks_sheet.read(out / "marks.csv", points)  # report a slip before the class has run
    with handed_in(submissions, out) as files:
        judge = Judge(assignment, [source, submissions, out], out / ".runs", limits, sandbox)
        out.mkdir(parents=True, exist_ok=True)
        results = _mark_all(judge, files, jobs)
    _flag_duplicates(results)
    sheet = marks_sheet.read(out / "marks.csv", points)  # it may have been edited meanwhile
    unused = marks_sheet.apply(sheet, results)
    marks_sheet.write(sheet)
    reports.write(out, assignment, results)
    return Summary(out, results, unused)


def _mark_all(judge: Judge, files: list[File], jobs: int | None) -> list[Result]:
    results = []

    def works() -> Iterator[tuple[str, Work]]:
        for file in tqdm(files, unit="file"):
            try:
                yield file.name, judge.read(notebook_bytes(file))
            except Unusable as reason:
                results.append(Result(file.name, reason.student, str(reason)))

    for judged in judge.judge_all(works(), jobs):
        results.append(result_of(*judged))
    return sorted(results, key=lambda result: (result.file, result.student))


def _flag_duplicates(results: list[Result]) -> None:
    files = Counter(result.student for result in results if result.answers)
    for result in results:
        if result.answers and files[result.student] > 1:
            result.status += f", duplicate ID ({files[result.student]} files)"
