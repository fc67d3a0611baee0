"""Supervising one submission's process: limits, and a restart when it hangs or dies."""

import contextlib
import json
import threading
import time
from enum import StrEnum

import psutil

from regkit.homework.running.launcher import Launcher, kill
from regkit.homework.running.limits import MB, START_SECONDS

TICK = 0.2  # seconds between two looks at a submission
BUSY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class Stop(StrEnum):
    """Why a process was lost, as the gradebook's status gives it."""

    TIME = "timed out"
    MEMORY = "out of memory"
    PROCESSES = "too many processes"
    OUTPUT = "too much output"
    CRASH = "crashed"


class Stopped(Exception):
    def __init__(self, reason: Stop) -> None:
        super().__init__(reason)
        self.reason = reason


class OutOfTime(Exception):
    """The submission has used all its time, or grading was interrupted."""


class Session:
    """A runner that outlives its process: a new one replays the statements that finished."""

    def __init__(
        self, launcher: Launcher, preload: tuple[str, ...], questions: list[str], setup: list[str]
    ) -> None:
        self._launcher, self._preload = launcher, preload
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
            self.close()
            self._check_time()
            raise

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline or self._launcher.cancelled.is_set():
            raise OutOfTime

    def _restart(self) -> None:
        self._check_time()
        self._process = _Process(self._launcher, self._preload, self._deadline)
        try:
            reply = self._process.ask(self._start, START_SECONDS)
        except Stopped as stop:
            self._check_time()
            reply = {"error": stop.reason, "detail": "try a larger --memory or fewer --jobs"}
        if reply:
            # None of the student's code has run yet, so nobody may lose marks for this.
            raise OSError(
                f"The assignment's own cells fail where submissions run ({reply.get('error')}: "
                f"{reply.get('detail')}). They can use installed packages, and the files that a "
                "`files` block lists."
            )
        for index, request in enumerate(self._finished):
            try:
                self._exchange(request)
            except Stopped:
                del self._finished[index]
                return


class _Process:
    """One runner, with a thread that kills it when it passes a limit."""

    def __init__(self, launcher: Launcher, preload: tuple[str, ...], deadline: float) -> None:
        self._launcher, self._deadline = launcher, deadline
        self._child = launcher.start(preload)
        self._used, self._allowed = 0.0, float("inf")  # by the submission's own clock, in seconds
        self._worked: dict[int, float] = {}
        self._reason: Stop | None = None
        self._closing = threading.Event()
        self._watchdog = threading.Thread(target=self._watch, daemon=True)
        self._watchdog.start()

    def ask(self, request: dict, seconds: float) -> dict:
        most = self._launcher.limits.reply_megabytes * MB
        self._allowed = self._used + seconds + TICK
        line, reply = b"", None
        with contextlib.suppress(OSError, ValueError, RecursionError):
            self._child.stdin.write(json.dumps(request).encode() + b"\n")
            self._child.stdin.flush()
            line = self._child.stdout.readline(most)
            reply = json.loads(line)
        self._allowed = float("inf")
        if not isinstance(reply, dict):
            raise Stopped(self._reason or (Stop.OUTPUT if len(line) == most else Stop.CRASH))
        if "out_of_memory" in reply:
            raise Stopped(Stop.MEMORY)
        return reply

    def close(self) -> None:
        self._closing.set()
        self._watchdog.join()
        self._child.cleanup.close()

    def _watch(self) -> None:
        while not self._closing.wait(TICK):
            if reason := self._breach():
                self._reason = reason
                kill(self._child.leader)
                return

    def _breach(self) -> Stop | None:
        limits, members = self._launcher.limits, self._members()
        # The kernel caps each process; this caps them together, and on every system.
        if len(members) > limits.processes:
            return Stop.PROCESSES
        if sum(member["memory_info"].rss for member in members) > limits.megabytes * MB:
            return Stop.MEMORY
        # Work and sleep count, but waiting for a core does not: a busy machine times nobody out.
        before = self._worked
        self._worked = {member["pid"]: sum(member["cpu_times"][:2]) for member in members}
        work = sum(seconds - before.get(pid, 0) for pid, seconds in self._worked.items())
        self._used += work if any(m["status"] in BUSY for m in members) else max(work, TICK)
        late = self._used > self._allowed or time.monotonic() > self._deadline
        return Stop.TIME if late or self._launcher.cancelled.is_set() else None

    def _members(self) -> list[dict]:
        family, members = [], []
        for root in self._child.roots:
            with contextlib.suppress(psutil.Error):
                family += [root, *root.children(recursive=True)]
        for member in family:
            with contextlib.suppress(psutil.Error):
                members.append(member.as_dict(["pid", "status", "cpu_times", "memory_info"]))
        return [member for member in members if None not in member.values()]
