"""Running notebooks side by side, and judging each as it finishes."""

from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import TypeVar

import psutil

from regkit.homework.assignment import handout
from regkit.homework.assignment.key import Key
from regkit.homework.assignment.source import Assignment
from regkit.homework.judging.extraction import Reader, Work
from regkit.homework.judging.findings import Judgement, calls_for, judgement
from regkit.homework.running import sandbox as bubblewrap
from regkit.homework.running.execution import Calls, Outcome, execute, statements_of
from regkit.homework.running.limits import MB, Limits
from regkit.homework.running.reply_cache import SavedRuns
from regkit.homework.running.session import Launcher, Session

Tag = TypeVar("Tag")


def _default_jobs(limits: Limits) -> int:
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()
    return max(1, min(cores or 1, psutil.virtual_memory().total // (limits.megabytes * MB)))


class Judge:
    """Reads, runs and judges notebooks. Only running happens in threads, which mostly wait."""

    def __init__(
        self,
        assignment: Assignment,
        private: list[Path],
        cache: Path,
        limits: Limits,
        sandbox: bool,
    ) -> None:
        """No submission may see what is under `private`. Replies are kept in the folder `cache`."""
        confine = bubblewrap.command(private, limits) if sandbox else []
        self._key = key = Key(assignment)
        self._launcher, self._saved = Launcher(confine, limits), SavedRuns(cache)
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

    def read(self, content: bytes) -> Work:
        """Raises `Unusable` unless this is a notebook of the assignment."""
        return self._reader.read(content)

    def judge_all(
        self, works: Iterable[tuple[Tag, Work]], jobs: int | None = None
    ) -> Iterator[tuple[Tag, Work, Judgement]]:
        """Each work as it finishes, with the caller's tag. `work.student` chooses the data."""
        jobs = jobs or _default_jobs(self._launcher.limits)
        running: dict[Future[Outcome], tuple[Tag, Work, list[Calls]]] = {}

        def finished() -> Iterator[tuple[Tag, Work, Judgement]]:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                tag, work, calls = running.pop(future)
                yield tag, work, self._judge(work, calls, future.result())

        with ThreadPoolExecutor(jobs) as pool:
            try:
                for tag, work in works:
                    calls = calls_for(self._key, work.student)
                    running[pool.submit(self._execute, work, calls)] = (tag, work, calls)
                    # Reading only a few files ahead keeps the memory flat.
                    if len(running) >= 2 * jobs:
                        yield from finished()
                while running:
                    yield from finished()
            finally:
                self._launcher.cancelled.set()

    def _execute(self, work: Work, calls: list[Calls]) -> Outcome:
        setup = [f"STUDENT_ID = {work.student!r}", *self._provided]
        session = Session(self._launcher, [question.name for question in calls], setup)
        limits = self._launcher.limits
        run = partial(execute, session, work.code, self._blanks, calls, limits)
        if not self._launcher.confine:
            return run()  # unconfined, its replies could depend on any file on the machine
        return self._saved.outcome([setup, work.code, sorted(self._blanks), calls, limits], run)

    def _judge(self, work: Work, calls: list[Calls], outcome: Outcome) -> Judgement:
        try:
            return judgement(self._key, work, calls, outcome)
        # The solution can fail on one student's data, and a forged reply can be anything.
        except Exception as error:
            return Judgement([], stopped=f"not marked: {error}"[:300])
