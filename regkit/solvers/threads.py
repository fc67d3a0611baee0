"""How the solvers use the processor's cores.

BLAS threads wait for each other at every call. On the many small products here that gains
nothing, and on a busy machine it costs a factor of a hundred. So BLAS is held to one thread
while a solver runs, and the blocks of rows are shared out among Python threads instead.
Work on a block uses `dot` for a product with a small result: there `@` keeps the interpreter's
lock, and the threads would take turns.
"""

import operator
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ContextDecorator, contextmanager
from contextvars import copy_context
from functools import cache, partial, reduce
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from regkit.solvers.linalg import Array


class _OneBlasThread(ContextDecorator):
    """The limit is process-wide, so the first solver in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self.lock, self.users = threading.Lock(), 0
        self.libraries: list[Any] | None = None
        self.allowed: list[int] = []

    def __enter__(self) -> None:
        with self.lock:
            if self.libraries is None:
                self.libraries = ThreadpoolController().select(user_api="blas").lib_controllers
            if not self.users:
                self.allowed = [library.get_num_threads() or 1 for library in self.libraries]
                self.limit(True)
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.limit(False)

    def limit(self, on: bool) -> None:
        for library, allowed in zip(self.libraries or (), self.allowed, strict=True):
            library.set_num_threads(1 if on else allowed)


_one_blas_thread = _OneBlasThread()


def numerical(function: Callable) -> Any:
    """Run on one BLAS thread, without numpy's warnings: the solvers check their own results."""
    return _one_blas_thread(np.errstate(all="ignore")(function))


@contextmanager
def all_threads(operations: float) -> Iterator[None]:
    """Let BLAS use its own threads again, for one call that is large enough to gain."""
    _one_blas_thread.limit(operations < 1e9 or _one_blas_thread.users > 1)
    try:
        yield
    finally:
        _one_blas_thread.limit(True)


def total(work: Callable[[slice], Any], blocks: Iterable[slice], add: Any = operator.iadd) -> Any:
    """The sum of work(block) over the blocks, on as many threads as BLAS was allowed."""
    blocks = list(blocks)
    size = -(-len(blocks) // min(max(_one_blas_thread.allowed, default=1), 8))
    if len(blocks) < 4 or size == len(blocks):
        return reduce(add, map(work, blocks))
    first, *others = (map(work, blocks[k : k + size]) for k in range(0, len(blocks), size))
    pool = _pool(os.getpid())
    futures = [pool.submit(copy_context().run, partial(reduce, add, part)) for part in others]
    try:
        return reduce(add, (future.result() for future in futures), reduce(add, first))
    finally:
        wait(futures)  # after an error too, no work goes on behind the caller's back


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Kept, as starting threads is a fifth of a quick fit. A forked process needs its own.

    A thread starts only when none is idle. The limit is high so that no task waits for a thread,
    even if a user's kernel function calls a solver.
    """
    return ThreadPoolExecutor(1024)


def each(work: Callable[[slice], Array], blocks: Iterable[slice]) -> Array:
    """The rows work(block), block after block."""
    parts = total(lambda block: [work(block)], list(blocks) or [slice(0, 0)])
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
