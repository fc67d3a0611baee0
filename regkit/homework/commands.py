"""The `regkit homework` commands. Heavy imports wait until a command runs."""

from __future__ import annotations

import argparse
import signal
from pathlib import Path

from regkit.homework.running.limits import Limits


def register(subparsers: argparse._SubParsersAction) -> None:
    """Add `homework build` and `homework grade` to the command line."""
    homework = subparsers.add_parser("homework", help="build or grade an assignment")
    actions = homework.add_subparsers(dest="action", metavar="ACTION", required=True)

    build = actions.add_parser("build", help="write the notebook that students fill in")
    build.add_argument("source", type=Path, metavar="SOURCE.md", help="the assignment")
    build.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="folder for the notebook"
    )
    build.add_argument("--solutions", action="store_true", help="fill in the answers")
    build.set_defaults(run=_build)

    grade = actions.add_parser("grade", help="mark a class and write the gradebook")
    grade.add_argument("source", type=Path, metavar="SOURCE.md", help="the assignment")
    grade.add_argument(
        "submissions", type=Path, metavar="SUBMISSIONS", help="a folder, a zip or one notebook"
    )
    grade.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="DIR",
        help="folder for the gradebook, marks.csv, feedback and the class report",
    )
    grade.add_argument(
        "--jobs", type=int, metavar="N", help="submissions to run at once (default: one per core)"
    )
    grade.add_argument(
        "--timeout",
        type=float,
        default=Limits.seconds,
        metavar="SECONDS",
        help="time for one statement or test case (default: %(default)s)",
    )
    grade.add_argument(
        "--memory",
        type=int,
        default=Limits.megabytes,
        metavar="MB",
        help="memory for one submission (default: %(default)s)",
    )
    grade.add_argument(
        "--no-sandbox",
        action="store_true",
        help="run students' code with access to your files and network",
    )
    grade.set_defaults(run=_grade)


def _build(args: argparse.Namespace) -> int:
    from regkit.homework.assignment.build import build

    print(f"Wrote {build(args.source, args.out, solutions=args.solutions)}")
    return 0


def _grade(args: argparse.Namespace) -> int:
    from regkit.homework.grading.grade import grade

    # `kill` and a closed terminal then act as Ctrl-C does, which stops the running submissions.
    for ending in signal.Signals:
        if ending.name in ("SIGTERM", "SIGHUP") and signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    summary = grade(
        args.source,
        args.submissions,
        args.out,
        jobs=args.jobs,
        limits=Limits(seconds=args.timeout, megabytes=args.memory),
        sandbox=not args.no_sandbox,
    )
    print(summary)
    return 0
