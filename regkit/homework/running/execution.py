"""Running one student's notebook, then calling its functions.

The notebook runs a statement at a time, so an error, an endless loop or a crash costs that
statement and what depends on it. Nothing is marked here: the replies are only collected.
"""

import contextlib
import time
from dataclasses import dataclass, field, replace

from regkit.homework.answers.findings import Cause
from regkit.homework.running.limits import Limits
from regkit.homework.running.session import OutOfTime, Session, Stop, Stopped
from regkit.homework.running.statements import Statement, guessed_names

MAX_STOPS_IN_NOTEBOOK = 3
MAX_STOPS_IN_QUESTION = 2


@dataclass(frozen=True)
class Loan:
    """Solutions that stand in for the student's own answers to earlier questions."""

    names: list[str]
    solutions: list[str]  # the code of every earlier solution, as one may call another
    redo: list[str]  # the student's statements that build on those names


@dataclass(frozen=True)
class Calls:
    """How to call one answer. It holds nothing that this answer should return."""

    name: str
    kind: str
    inputs: list[list]
    forbid: list[str] = field(default_factory=list)
    loan: Loan | None = None


@dataclass(frozen=True)
class Run:
    """One visit to a fresh sandbox."""

    calls: list[Calls]
    statements: list[Statement] | None = None  # those of an earlier run; else the notebook's


@dataclass
class Outcome:
    statements: list[Statement] = field(default_factory=list)
    stops: list[str] = field(default_factory=list)
    replies: list[list[dict]] = field(default_factory=list)  # for the calls that there was time for
    repeatable: bool = True  # False if a stop may have been the fault of a busy machine


def execute(
    session: Session, code: list[tuple[int, str]], starters: list[str], run: Run, limits: Limits
) -> Outcome:
    """Run the cells and make the calls. `starters` are the outlines of the blank answers."""
    outcome = Outcome()
    with contextlib.closing(session):
        try:
            if run.statements is None:
                _split(session, code, starters, outcome)
            else:
                outcome.statements = [replace(s) for s in run.statements if not s.stopped]
            # Starters go first, so that a spare copy of one cannot replace the answer.
            readable = [statement for statement in outcome.statements if statement.readable]
            _run(session, sorted(readable, key=lambda s: not s.blank), outcome, limits)
            for calls in run.calls:
                outcome.replies.append(_call(session, calls, outcome))
        except OutOfTime:
            outcome.stops.append(Stop.TIME)
            outcome.repeatable = False
    outcome.repeatable &= set(outcome.stops) <= {Stop.TIME}
    return outcome


def _split(
    session: Session, code: list[tuple[int, str]], starters: list[str], outcome: Outcome
) -> None:
    # All cells are split before any runs, so these replies are still the runner's own.
    for position, cell in code:
        try:
            reply = session.ask("split", cell=position, text=cell, starters=starters)
            outcome.statements += [Statement(**fields) for fields in reply["statements"]]
        except Stopped as stop:
            outcome.stops.append(stop.reason)
            lost = Statement(position, cell, *guessed_names(cell), readable=False)
            _give_up(lost, f"Not readable as Python: {stop.reason}.")
            outcome.statements.append(lost)


def _give_up(statement: Statement, problem: str) -> None:
    # The student's own machine sets no limits.
    statement.problem, statement.stopped, statement.doubtful = problem, True, True


def _run(session: Session, waiting: list[Statement], outcome: Outcome, limits: Limits) -> None:
    patience = time.monotonic() + limits.notebook_seconds
    while True:
        too_early = []
        for statement in waiting:
            late = time.monotonic() > patience
            if (late or len(outcome.stops) >= MAX_STOPS_IN_NOTEBOOK) and not statement.quick:
                outcome.stops = outcome.stops or [Stop.TIME]
                outcome.repeatable &= not late
                _give_up(statement, "Not run: the notebook had used up its time.")
                continue
            try:
                reply = session.ask("run", code=statement.code)
            except Stopped as stop:
                outcome.stops.append(stop.reason)
                _give_up(statement, f"Stopped: {stop.reason}.")
                continue
            error = reply.get("error")
            statement.problem = f"{error}: {reply.get('detail')}"[:400] if error else ""
            statement.doubtful = bool(reply.get("of_the_machine"))
            if error == "NameError":
                too_early.append(statement)
        # A cell moved above the one it needs gets another turn, for as long as that helps.
        if len(too_early) == len(waiting):
            return
        waiting = too_early


def _call(session: Session, calls: Calls, outcome: Outcome) -> list[dict]:
    request = {"name": calls.name, "kind": calls.kind, "forbid": calls.forbid}
    loan = vars(calls.loan) if calls.loan else None
    replies: list[dict] = []
    stops = 0
    for arguments in calls.inputs:
        if stops == MAX_STOPS_IN_QUESTION:
            replies.append(replies[-1])
            continue
        try:
            replies.append(session.ask("call", arguments=arguments, loan=loan, **request))
        except Stopped as stop:
            stops += 1
            outcome.stops.append(stop.reason)
            replies.append({"cause": Cause.STOPPED, "error": stop.reason})
    return replies
