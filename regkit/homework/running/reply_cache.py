"""What each submission replied, kept so that grading again need not run it again.

Only replies are kept, never marks: every run judges them afresh against the present solutions.
They are filed under a hash of all that the submission could see, so any change runs it again.
"""

import contextlib
import hashlib
import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from regkit.homework.running import sandbox
from regkit.homework.running.execution import Outcome
from regkit.homework.running.statements import Statement
from regkit.homework.writing import write_whole


class SavedRuns:
    def __init__(self, folder: Path, files: Mapping[str, Path]) -> None:
        self._folder = folder.resolve()
        # Installing, updating or removing a package changes the listing of its library folder.
        paths = [path for library in sandbox.library_folders() for path in Path(library).glob("*")]
        paths += sandbox.PACKAGE.rglob("*.py")
        stamps = [(str(path), path.lstat().st_mtime_ns) for path in sorted(paths)]
        contents = {name: hashlib.sha256(p.read_bytes()).hexdigest() for name, p in files.items()}
        self._software = _digest([sys.version, stamps, contents])

    def outcome(self, inputs: list, run: Callable[[], Outcome]) -> Outcome:
        """What `run` gave before for these same inputs, or else what it gives now."""
        path = self._folder / f"{_digest([self._software, inputs])}.json"
        with contextlib.suppress(OSError, ValueError, TypeError, RecursionError):
            statements, stops, replies = json.loads(path.read_bytes())
            return Outcome([Statement(**fields) for fields in statements], stops, replies)
        outcome = run()
        if outcome.repeatable:
            kept = [outcome.statements, outcome.stops, outcome.replies]
            with contextlib.suppress(OSError, RecursionError):
                self._folder.mkdir(parents=True, exist_ok=True)
                write_whole(path, json.dumps(kept, default=vars))
        return outcome


def _digest(parts: list) -> str:
    return hashlib.sha256(json.dumps(parts, default=vars).encode()).hexdigest()
