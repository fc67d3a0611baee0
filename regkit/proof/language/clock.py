"""The bound on the checker's time."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import thread_time

# Processor time, so that a busy machine does not turn a proof into "unknown".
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
