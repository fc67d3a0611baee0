"""`regkit homework grade`: a class's notebooks become a gradebook, feedback and a report."""

from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil
from tqdm import tqdm

from regkit.homework import handout, marks, reports
from regkit.homework import sandbox as bubblewrap
from regkit.homework.execution import Calls, Outcome, execute, statements_of
from regkit.homework.key import Key
from regkit.homework.limits import MB, Limits
from regkit.homework.marking import Result, calls_for, mark
from regkit.homework.saved import SavedRuns
from regkit.homework.session import Launcher, Session
from regkit.homework.source import read
from regkit.homework.submissions import File, Unusable, handed_in, notebook_bytes
from regkit.homework.work import Reader, Work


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
    marks.read(out / "marks.csv", points)  # report a slip now, not after the whole class has run
    with handed_in(submissions, out) as files:
        confine = bubblewrap.command([source, submissions, out], limits) if sandbox else []
        key = Key(assignment)
        out.mkdir(parents=True, exist_ok=True)
        grader = _Grader(key, Launcher(confine, limits), SavedRuns(out / ".runs"))
        results = grader.mark_all(files, jobs or _default_jobs(limits))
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


class _Grader:
    """Reads, runs and marks each file. Only running happens in threads, which mostly wait."""

    def __init__(self, key: Key, launcher: Launcher, saved: SavedRuns) -> None:
        self._key, self._launcher, self._saved = key, launcher, saved
        cells = handout.cells(key)
        self._reader = Reader(key.assignment, cells)
        self._provided = [cell.text for cell in cells if cell.role in ("store", "given")]
        # A spare copy of a blank starter must not replace the answer.
        self._blanks = {
            statement
            for cell in cells
            if cell.role == "starter"
            for statement in statements_of(cell.text)
            if statement.startswith(f"def {cell.question}(")
        }

    def mark_all(self, files: list[File], jobs: int) -> list[Result]:
        results: list[Result] = []
        running: dict[Future[Outcome], tuple[str, Work, list[Calls]]] = {}

        def finish_some() -> None:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                results.append(self._mark(*running.pop(future), future.result()))
                progress.update()

        with ThreadPoolExecutor(jobs) as pool, tqdm(total=len(files), unit="file") as progress:
            try:
                for file in files:
                    try:
                        work = self._reader.read(notebook_bytes(file))
                    except Unusable as reason:
                        results.append(Result(file.name, reason.student, str(reason)))
                        progress.update()
                        continue
                    calls = calls_for(self._key, work.student)
                    running[pool.submit(self._execute, work, calls)] = (file.name, work, calls)
                    # Reading only a few files ahead keeps the memory flat.
                    if len(running) >= 2 * jobs:
                        finish_some()
                while running:
                    finish_some()
            finally:
                self._launcher.cancelled.set()
        return sorted(results, key=lambda result: (result.file, result.student))

    def _execute(self, work: Work, calls: list[Calls]) -> Outcome:
        setup = [f"STUDENT_ID = {work.student!r}", *self._provided]
        session = Session(self._launcher, [question.name for question in calls], setup)
        limits = self._launcher.limits
        run = partial(execute, session, work.code, self._blanks, calls, limits)
        if not self._launcher.confine:
            return run()  # unconfined, its replies could depend on any file on the machine
        return self._saved.outcome([setup, work.code, sorted(self._blanks), calls, limits], run)

    def _mark(self, file: str, work: Work, calls: list[Calls], outcome: Outcome) -> Result:
        try:
            return mark(self._key, file, work, calls, outcome)
        # The solution can fail on one student's data, and a forged reply can be anything.
        except Exception as error:
            return Result(file, work.student, f"not marked: {error}"[:300])


def _flag_duplicates(results: list[Result]) -> None:
    files = Counter(result.student for result in results if result.answers)
    for result in results:
        if result.answers and files[result.student] > 1:
            result.status += f", duplicate ID ({files[result.student]} files)"
