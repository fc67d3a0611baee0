"""Time the solvers beside their peers, and print Markdown tables.

python -m benchmarks.solvers                 every table
python -m benchmarks.solvers lasso frame     the rows whose table or job holds one of these words
python -m benchmarks.solvers --one-thread    in processor time, which other programs disturb less
"""

import argparse
import math
import os
import platform
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any, NamedTuple
from unittest.mock import patch

from threadpoolctl import threadpool_info, threadpool_limits

import regkit as rk
from benchmarks.solver_jobs import GROWTH, MEMORY, TABLES, Job, data
from regkit.solvers.numerics import threads

PAUSE = 0.12  # seconds for one library's BLAS threads to stop spinning before another's start


def processor_time() -> float:
    spent = os.times()
    return time.process_time() + spent.children_user + spent.children_system


class Timer(NamedTuple):
    rounds: int
    one_thread: bool

    def best(self, calls: dict[str, Callable[[], Any]]) -> tuple[dict, dict]:
        """Each call's least time, and its answer. They take turns, to share any disturbance."""
        clock = processor_time if self.one_thread else time.perf_counter
        times, answers = dict.fromkeys(calls, math.inf), {}
        for _ in range(self.rounds):
            for name, call in calls.items():
                if 1.5 < times[name] < math.inf:
                    continue
                time.sleep(0 if self.one_thread else PAUSE)
                began = clock()
                while (start := clock()) < began + 0.06:
                    answers[name] = call()
                    times[name] = min(times[name], clock() - start)
        return times, answers


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-6:.0f} µs"


def speed_row(label: str, job: Job, target: float | None, timer: Timer) -> list[str]:
    times, answers = timer.best({"regkit": job.ours, **job.peers, **job.beside})
    peer = min(job.peers, key=times.__getitem__)
    ratio = times[peer] / times["regkit"]
    notes = [job.compare(answers["regkit"], answers[peer])]
    notes += [f"{name} {duration(times[name])}" for name in job.beside]
    goal = "" if target is None else f"{target:g}×" + (" (missed)" if ratio < target else "")
    timed = [duration(times["regkit"]), f"{peer} {duration(times[peer])}"]
    return [
        label,
        *timed,
        f"{ratio:.2f}×" if ratio < 2 else f"{ratio:.1f}×",
        goal,
        "; ".join(filter(None, notes)),
    ]


def growth_row(
    label: str, make: Callable[[int], Callable], expected: str, timer: Timer
) -> list[str]:
    times, _ = timer.best({"small": make(1), "large": make(10)})
    small, large = times.values()
    return [label, duration(small), duration(large), f"{large / small:.1f}×", expected]


def threads_row(n: int, d: int, timer: Timer) -> list[str]:
    """What the solvers' own threads gain, beside the two simpler ways to use the cores."""
    X, y = data(n, d)

    def fit(**settings: Any) -> Callable[[], Any]:
        return patch.multiple(threads, **settings)(lambda: rk.ols(X, y))

    ways = {"own": fit(MOST_THREADS=8), "blas": fit(_LIBRARIES=[]), "one": fit(MOST_THREADS=1)}
    return [f"`ols` {n:,} × {d}", *map(duration, timer.best(ways)[0].values())]


def memory_row(label: str, make: Callable[[], tuple[Callable, int, str]]) -> list[str]:
    call, size, unit = make()
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [label, f"{peak / 1e6:.0f} MB", f"{peak / size:.2f} × {unit}"]


def print_table(title: str, header: list[str], rows: Iterator[list[str]]) -> None:
    for k, row in enumerate(rows):
        if not k:
            print(f"\n### {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
        print(f"| {' | '.join(row)} |", flush=True)


def describe_machine() -> str:
    pool = next(pool for pool in threadpool_info() if pool["user_api"] == "blas")
    packages = ("numpy", "scipy", "scikit-learn", "statsmodels")
    return (
        f"{os.cpu_count()} {platform.machine()} cores, {pool['num_threads']} BLAS thread(s), "
        f"{pool['internal_api']} kernel {pool.get('architecture')}, "
        f"Python {platform.python_version()}, {', '.join(f'{p} {version(p)}' for p in packages)}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*")
    parser.add_argument("--one-thread", action="store_true")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    timer = Timer(options.rounds, options.one_thread)
    if options.one_thread:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for the jobs that start a process

    def chosen(title: str, rows: list[tuple]) -> list[tuple]:
        words = [word.lower() for word in options.words] or [""]
        return [row for row in rows if any(word in f"{title} {row[0]}".lower() for word in words)]

    warnings.simplefilter("ignore")  # the peers warn about convergence and conditioning
    with threadpool_limits(1 if options.one_thread else None):
        print(describe_machine())
        for title, jobs in TABLES.items():
            header = ["job", "regkit", "fastest peer", "ratio", "target", "notes"]
            rows = (speed_row(job, make(), goal, timer) for job, goal, make in chosen(title, jobs))
            print_table(title, header, rows)
        header = ["job", "usual size", "ten times the rows", "growth", "arithmetic grows"]
        rows = (growth_row(*row, timer) for row in chosen("Growth", GROWTH))
        print_table("Growth", header, rows)
        shapes = chosen("Threads", [(100_000, 20), (200_000, 100)])
        header = ["job", "regkit's threads", "BLAS's threads", "one thread"]
        print_table("Threads", header, (threads_row(n, d, timer) for n, d in shapes))
        rows = (memory_row(*row) for row in chosen("Memory", MEMORY))
        print_table("Memory", ["job", "extra peak", "relative"], rows)


if __name__ == "__main__":
    main()
