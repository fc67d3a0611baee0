"""Supervising one submission's process: limits, and a restart when it hangs or dies."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field

import psutil

from regkit.homework.running import sandbox
from regkit.homework.running.limits import MB, Limits

START_SECONDS = 60
# A process that got this share of a core and still timed out was not held up by other work.
WHOLE_CORE = 0.9

# Loads regkit from where the grader found it, without putting that folder on the path.
# Imports are most of a submission's time. A quarter of it would go on garbage collection, which
# the runner turns back on, and a fifth on two parts of numpy that scipy names but does not use.
BOOT = """
import gc, importlib.util, sys
gc.disable()
sys.path += [folder for folder in sys.argv[2:] if folder not in sys.path]
import numpy
for part in ("f2py", "testing"):
    spec = importlib.util.find_spec(f"numpy.{part}")
    spec.loader = importlib.util.LazyLoader(spec.loader)
    vars(numpy)[part] = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
spec = importlib.util.spec_from_file_location("regkit", sys.argv[1])
sys.modules["regkit"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["regkit"])
del sys.argv[1:]
from regkit.homework.running.runner import main
main()
"""


class Stopped(Exception):
    """The process was lost. The message is the reason, as the gradebook's status gives it."""


class OutOfTime(Exception):
    """The submission has used all its time, or grading was interrupted."""


@dataclass(frozen=True)
class Launcher:
    """What the sessions of one grading run have in common."""

    confine: list[str]  # the sandbox's command; empty for none
    limits: Limits
    cancelled: threading.Event = field(default_factory=threading.Event)


class Session:
    """A runner that outlives its process: a new one replays the statements that finished."""

    def __init__(self, launcher: Launcher, questions: list[str], setup: list[str]) -> None:
        self._launcher = launcher
        self._start = {
            "do": "start",
            "questions": questions,
            "setup": setup,
            "memory": launcher.limits.megabytes * MB,
            "seconds": int(launcher.limits.total_seconds) + START_SECONDS,
        }
        self._deadline = time.monotonic() + launcher.limits.total_seconds
        self._finished: list[dict] = []
        self._process: _Process | None = None
        self.fair_timeouts = 0

    def ask(self, do: str, **arguments: object) -> dict:
        """The runner's reply to one request. Raises Stopped or OutOfTime."""
        while self._process is None:
            self._restart()
        request = {"do": do, **arguments}
        reply = self._exchange(request)
        if do == "run":
            self._finished.append(request)
        return reply

    def close(self) -> None:
        if self._process is not None:
            self._process.close()
            self._process = None

    def _exchange(self, request: dict) -> dict:
        assert self._process is not None
        self._check_time()
        try:
            return self._process.ask(request, self._launcher.limits.seconds)
        except Stopped:
            self.fair_timeouts += self._process.had_whole_core
            self.close()
            raise

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline or self._launcher.cancelled.is_set():
            raise OutOfTime

    def _restart(self) -> None:
        self._check_time()
        self._process = _Process(self._launcher)
        try:
            reply = self._process.ask(self._start, START_SECONDS)
        except Stopped as reason:
            self._check_time()
            reply = {"error": str(reason), "detail": "try a larger --memory or fewer --jobs"}
        if reply:
            # None of the student's code has run yet, so nobody may lose marks for this.
            raise OSError(
                f"The assignment's own cells fail where submissions run ({reply.get('error')}: "
                f"{reply.get('detail')}). They can use installed packages, but not your files."
            )
        for index, request in enumerate(self._finished):
            try:
                self._exchange(request)
            except Stopped:
                del self._finished[index]
                return


class _Process:
    """One runner, with a thread that kills it when it passes a limit."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._scratch = tempfile.TemporaryDirectory(prefix="regkit-", ignore_cleanup_errors=True)
        package = str(sandbox.PACKAGE / "__init__.py")
        python = [sys.executable, "-I", "-X", "utf8", "-c", BOOT, package]
        self._child = subprocess.Popen(
            [*launcher.confine, *python, *sandbox.library_folders()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self._scratch.name,
            env=_environment(sandbox.SCRATCH if launcher.confine else self._scratch.name),
            start_new_session=True,
        )
        self._deadline = float("inf")
        self._started = time.monotonic()
        self._reason = ""
        self.had_whole_core = False
        self._closing = threading.Event()
        self._watchdog = threading.Thread(target=self._watch, daemon=True)
        self._watchdog.start()

    def ask(self, request: dict, seconds: float) -> dict:
        assert self._child.stdin and self._child.stdout
        most = self._launcher.limits.reply_megabytes * MB
        self._deadline = time.monotonic() + seconds
        line, reply = b"", None
        with contextlib.suppress(OSError, ValueError, RecursionError):
            self._child.stdin.write(json.dumps(request).encode() + b"\n")
            self._child.stdin.flush()
            line = self._child.stdout.readline(most)
            reply = json.loads(line)
        self._deadline = float("inf")
        if not isinstance(reply, dict):
            raise Stopped(self._reason or ("too much output" if len(line) == most else "crashed"))
        if "out_of_memory" in reply:
            raise Stopped("out of memory")
        return reply

    def close(self) -> None:
        self._closing.set()
        self._watchdog.join()
        self._kill()
        with contextlib.suppress(OSError), self._child:  # closes the pipes and waits
            pass
        self._scratch.cleanup()

    def _watch(self) -> None:
        while not self._closing.wait(0.2):
            if reason := self._breach():
                self._reason = reason
                self._kill()
                return

    def _breach(self) -> str:
        limits = self._launcher.limits
        late = time.monotonic() > self._deadline
        # The kernel caps each process; this caps them together, and on every system.
        with contextlib.suppress(psutil.Error):
            root = psutil.Process(self._child.pid)
            family = [root, *root.children(recursive=True)]
            if late:
                worked = max(sum(member.cpu_times()[:2]) for member in family)
                self.had_whole_core = worked > WHOLE_CORE * (time.monotonic() - self._started)
            if len(family) > limits.processes:
                return "too many processes"
            if sum(member.memory_info().rss for member in family) > limits.megabytes * MB:
                return "out of memory"
        return "timed out" if late or self._launcher.cancelled.is_set() else ""

    def _kill(self) -> None:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                self._child.kill()
            else:
                os.killpg(self._child.pid, signal.SIGKILL)


def _environment(home: str) -> dict[str, str]:
    """Nothing of the instructor's environment, but for what Windows needs to start Python."""
    # Submissions already run one per core.
    threads = {f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL")}
    return {
        **{name: os.environ[name] for name in ["SYSTEMROOT"] if name in os.environ},
        **threads,
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.defpath]),
        "HOME": home,
        "USERPROFILE": home,
        "MPLBACKEND": "Agg",
    }
