"""Running notebooks side by side, and judging each as it finishes."""

import ast
import re
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from functools import cache as remembered
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import psutil

from regkit.homework.assignment import handout
from regkit.homework.assignment.examples import examples
from regkit.homework.assignment.key import Key
from regkit.homework.assignment.source import Assignment
from regkit.homework.judging.extraction import Reader, Work
from regkit.homework.judging.judgement import Judgement, judgement
from regkit.homework.running import sandbox as bubblewrap
from regkit.homework.running.execution import Outcome, Run, execute
from regkit.homework.running.launcher import Launcher
from regkit.homework.running.limits import MB, Limits
from regkit.homework.running.reply_cache import SavedRuns
from regkit.homework.running.session import Session
from regkit.homework.running.statements import outline

# What is imported once for the whole class. The heavy modules are only for notebooks that
# mention one, so that what a notebook finds loaded depends on nobody else's.
HEAVY = (
    *("matplotlib.pyplot", "matplotlib.backends.backend_agg", "pandas"),
    *("IPython.core.interactiveshell", "scipy.optimize", "scipy.stats"),
)
NEEDS_HEAVY = re.compile(r"\b(matplotlib|plots|pandas|scipy|sklearn|statsmodels)\b|^ *[%!]", re.M)

Tag = TypeVar("Tag")
Steps = Generator[Run, Any, Judgement]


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
        confine = bubblewrap.command(private, limits, assignment.files) if sandbox else []
        self._launcher = Launcher(confine, limits, assignment.copy_files)
        derives = any(question.kind == "derive" for question in assignment.questions)
        self._light = ("numpy.random", *["regkit.homework.answers.derive"] * derives)
        self._launcher.prepare(self._light)  # it imports while the key is worked out
        self._key = key = Key(assignment)
        self._examples = remembered(partial(examples, key))
        self._saved = SavedRuns(cache, assignment.files)
        cells = handout.cells(key)
        self._reader = Reader(assignment, cells)
        self._provided = [cell.text for cell in cells if cell.role in ("store", "given")]
        self._given = [block.text for block in assignment.all("given", "data")]
        self._starters = [
            outline(node)
            for cell in cells
            if cell.role == "starter"
            for node in ast.parse(cell.text).body
            if isinstance(node, ast.FunctionDef) and node.name == cell.question
        ]

    def read(self, content: bytes) -> Work:
        """Raises `Unusable` unless this is a notebook of the assignment."""
        return self._reader.read(content)

    def judge_all(
        self, works: Iterable[tuple[Tag, Work]], jobs: int | None = None
    ) -> Iterator[tuple[Tag, Work, Judgement]]:
        """Each work as it finishes, with the caller's tag. `work.student` chooses the data."""
        jobs = jobs or _default_jobs(self._launcher.limits)
        running: dict[Future[Outcome], tuple[Tag, Work, Steps]] = {}

        def advance(
            tag: Tag, work: Work, steps: Steps, outcome: Outcome | None = None
        ) -> Iterator[tuple[Tag, Work, Judgement]]:
            """Judge until that needs another run, or to its end."""
            try:
                run = steps.send(outcome)
            except StopIteration as done:
                yield tag, work, done.value
            # The solution can fail on one student's data, and a forged reply can be anything.
            except Exception as error:
                yield tag, work, Judgement([], stopped=f"not marked: {error}"[:300])
            else:
                running[pool.submit(self._execute, work, run)] = (tag, work, steps)

        def finished() -> Iterator[tuple[Tag, Work, Judgement]]:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield from advance(*running.pop(future), future.result())

        with closing(self._launcher), ThreadPoolExecutor(jobs) as pool:
            try:
                for tag, work in works:
                    yield from advance(tag, work, judgement(self._key, self._examples, work))
                    # Reading only a few files ahead keeps the memory flat.
                    while len(running) >= 2 * jobs:
                        yield from finished()
                while running:
                    yield from finished()
            finally:
                self._launcher.cancelled.set()

    def _execute(self, work: Work, run: Run) -> Outcome:
        setup = [f"STUDENT_ID = {work.student!r}", *self._provided]
        heavy = any(map(NEEDS_HEAVY.search, [*self._given, *(text for _, text in work.code)]))
        questions = [*self._key.numbers, *self._key.formulas]
        session = Session(self._launcher, self._light + HEAVY * heavy, questions, setup)
        inputs = (work.code, self._starters, run, self._launcher.limits)
        now = partial(execute, session, *inputs)
        if not self._launcher.confine:
            return now()  # unconfined, its replies could depend on any file on the machine
        return self._saved.outcome([setup, *inputs], now)
