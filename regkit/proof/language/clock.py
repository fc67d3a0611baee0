"""The bound on the checker's time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Processor time, so that a busy machine does not turn a proof into "unknown".
# A browser's Python has one thread, and no clock for it.
thread_time = getattr(time, "thread_time", time.process_time)
_deadline = ContextVar("deadline", default=float("inf"))


class Undecided(Exception):
    """The method cannot go on. Says nothing about the truth of the claim."""


class OutOfTime(Undecided):
    """The time limit has passed."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    token = _deadline.set(min(_deadline.get(), thread_time() + seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


def tick() -> None:
    """Called from every loop that could run long."""
    if thread_time() > _deadline.get():
        raise OutOfTime("the time limit was reached")
