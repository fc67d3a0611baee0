"""`regkit homework grade`: a class's notebooks become a gradebook, feedback and a report."""

import itertools
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

import psutil
from tqdm import tqdm

from regkit.homework import handout, marks, reports
from regkit.homework import sandbox as bubblewrap
from regkit.homework.execution import Outcome, execute, statements_of
from regkit.homework.key import Key
from regkit.homework.limits import MB, Limits
from regkit.homework.marking import Result, calls_for, mark
from regkit.homework.session import Launcher, Session
from regkit.homework.source import SourceError, read
from regkit.homework.submissions import File, Unusable, handed_in, notebook_bytes
from regkit.homework.work import Reader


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
    """Mark every file in `submissions`. Nothing in `out` changes until all are marked."""
    source, submissions, out, limits = (
        Path(source),
        Path(submissions),
        Path(out),
        limits or Limits(),
    )
    if jobs is not None and jobs < 1:
        raise ValueError(f"--jobs must be at least 1, not {jobs}.")
    assignment = read(source)
    points = {question.name.casefold(): question.points for question in assignment.questions}
    reports.check_folder(out, assignment)
    marks.read(out / "marks.csv", points)  # report a slip now, not after the whole class has run
    with handed_in(submissions, out) as files:
        confine = bubblewrap.command([source, submissions, out], limits) if sandbox else []
        key = Key(assignment)
        out.mkdir(parents=True, exist_ok=True)
        marked = _mark_all(key, files, Launcher(confine, limits), jobs or _default_jobs(limits))
        progress = tqdm(marked, total=len(files), unit="file", desc="Grading", disable=None)
        results = sorted(progress, key=lambda result: (result.file, result.student))
    _flag_duplicates(results)
    sheet = marks.read(out / "marks.csv", points)  # the instructor may have been marking meanwhile
    unused = marks.apply(sheet, results)
    marks.write(sheet)
    reports.write(out, assignment, results)
    return Summary(out, results, unused)


def _default_jobs(limits: Limits) -> int:
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()
    return max(1, min(cores or 1, psutil.virtual_memory().total // (limits.megabytes * MB)))


def _mark_all(key: Key, files: list[File], launcher: Launcher, jobs: int) -> Iterator[Result]:
    """Threads only wait for the runners. Reading and marking happen here, a few files ahead."""
    cells = handout.cells(key)
    reader = Reader(key.assignment, cells)
    names = [question.name for question in key.assignment.questions]
    provided = [cell.text for cell in cells if cell.role in ("store", "given")]
    # A spare copy of a blank starter must not replace the answer.
    blanks = {
        statement
        for cell in cells
        if cell.role == "starter"
        for statement in statements_of(cell.text)
        if statement.startswith(f"def {cell.question}(")
    }
    running: dict[Future[Outcome], tuple] = {}
    waiting = iter(files)
    with ThreadPoolExecutor(jobs) as pool:
        try:
            while (batch := list(itertools.islice(waiting, 2 * jobs - len(running)))) or running:
                for file in batch:
                    try:
                        work = reader.read(notebook_bytes(file))
                    except Unusable as reason:
                        yield Result(file.name, reason.student, str(reason))
                        continue
                    calls = calls_for(key, work.student)
                    setup = [f"STUDENT_ID = {work.student!r}", *provided]
                    session = Session(launcher, names, setup)
                    future = pool.submit(
                        execute, session, work.code, blanks, calls, launcher.limits
                    )
                    running[future] = (file.name, work, calls)
                if batch and len(running) < 2 * jobs:
                    continue
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    name, work, calls = running.pop(future)
                    try:
                        yield mark(key, name, work, calls, future.result())
                    except SourceError as error:  # the solution fails on this student's data
                        yield Result(name, work.student, f"not marked: {error}")
        finally:
            launcher.cancelled.set()


def _flag_duplicates(results: list[Result]) -> None:
    files = Counter(result.student for result in results if result.answers)
    for result in results:
        if result.answers and files[result.student] > 1:
            result.status += f", duplicate ID ({files[result.student]} files)"
