"""Running one student's notebook, then calling its functions.

The notebook runs a statement at a time, so an error, an endless loop or a crash costs that
statement and what depends on it. Nothing is marked here: the replies are only collected.
"""

import ast
import contextlib
import time
from dataclasses import dataclass, field

from regkit.homework.answers.findings import Cause
from regkit.homework.running.limits import Limits
from regkit.homework.running.session import OutOfTime, Session, Stopped

MAX_STOPS_IN_NOTEBOOK = 3
MAX_STOPS_IN_QUESTION = 2
MAX_PROBLEMS_LISTED = 20


@dataclass(frozen=True)
class Calls:
    """How to call one answer. It holds inputs only."""

    name: str
    kind: str
    inputs: list[list]
    forbid: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Statement:
    cell: int
    code: str
    quick: bool = False


@dataclass
class Outcome:
    stops: list[str] = field(default_factory=list)
    problems: dict[Statement, str] = field(default_factory=dict)
    replies: dict[str, list[dict]] = field(default_factory=dict)  # absent if time ran out
    repeatable: bool = True  # False if a stop may have been the fault of a busy machine


def statements_of(code: str) -> set[str]:
    """Top-level statements in the spelling that the runner gives them."""
    return {ast.unparse(node) for node in ast.parse(code).body}


def execute(
    session: Session,
    code: list[tuple[int, str]],
    blanks: set[str],
    calls: list[Calls],
    limits: Limits,
) -> Outcome:
    """Run the cells, leaving out the statements in `blanks`, and make the calls."""
    outcome = Outcome()
    with contextlib.closing(session):
        try:
            statements = _split(session, code, outcome)
            _run(session, [s for s in statements if s.code not in blanks], outcome, limits)
            for question in calls:
                outcome.replies[question.name] = _call(session, question, outcome)
        except OutOfTime:
            outcome.stops.append("timed out")
    outcome.repeatable = len(outcome.stops) == session.fair_timeouts
    outcome.problems = dict(list(outcome.problems.items())[:MAX_PROBLEMS_LISTED])
    return outcome


def _split(session: Session, code: list[tuple[int, str]], outcome: Outcome) -> list[Statement]:
    # All cells are split before any runs, so these replies are still the runner's own.
    statements = []
    for position, cell in code:
        try:
            reply = session.ask("split", cell=cell)
        except Stopped as reason:
            outcome.stops.append(str(reason))
            reply = {"error": "Not readable as Python", "detail": str(reason)}
        if "error" in reply:
            outcome.problems[Statement(position, cell)] = _error(reply)
        statements += [Statement(position, *pair) for pair in reply.get("statements", [])]
    return statements


def _run(session: Session, waiting: list[Statement], outcome: Outcome, limits: Limits) -> None:
    patience = time.monotonic() + limits.notebook_seconds
    while True:
        too_early = []
        for statement in waiting:
            outcome.problems.pop(statement, None)
            hurry = len(outcome.stops) >= MAX_STOPS_IN_NOTEBOOK or time.monotonic() > patience
            if hurry and not statement.quick:
                outcome.stops = outcome.stops or ["timed out"]
                outcome.problems[statement] = "Not run: the notebook had used up its time."
                continue
            try:
                reply = session.ask("run", code=statement.code)
            except Stopped as reason:
                outcome.stops.append(str(reason))
                outcome.problems[statement] = f"Stopped: {reason}."
                continue
            if "error" in reply:
                outcome.problems[statement] = _error(reply)
                if reply["error"] == "NameError":
                    too_early.append(statement)
        # A cell moved above the one it needs gets another turn, for as long as that helps.
        if len(too_early) == len(waiting):
            return
        waiting = too_early


def _call(session: Session, question: Calls, outcome: Outcome) -> list[dict]:
    replies: list[dict] = []
    stops = 0
    for arguments in question.inputs:
        if stops == MAX_STOPS_IN_QUESTION:
            replies.append(replies[-1])
            continue
        request = {"name": question.name, "kind": question.kind, "forbid": question.forbid}
        try:
            replies.append(session.ask("call", arguments=arguments, **request))
        except Stopped as reason:
            stops += 1
            outcome.stops.append(str(reason))
            replies.append({"cause": Cause.STOPPED, "error": str(reason)})
    return replies


def _error(reply: dict) -> str:
    return f"{reply['error']}: {reply.get('detail')}"[:400]
