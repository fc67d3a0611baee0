"""Trying a student's function on public cases, in their own notebook."""

import inspect
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from regkit.homework.answers.calls import call
from regkit.homework.answers.comparison import Case, judge, shown
from regkit.homework.answers.findings import Cause
from regkit.homework.answers.report import FAILED, PASSED, Report, tally


class Watched:
    """A student's function, with notes on what its results alone would not tell them."""

    def __init__(self, function: Callable) -> None:
        self._function = function
        self.notes: dict[str, None] = {}  # in order, and each once

    def __call__(self, *arguments: Any) -> Any:
        before = {i: a.copy() for i, a in enumerate(arguments) if isinstance(a, np.ndarray)}
        try:
            result = self._function(*arguments)
        except Exception as error:
            self._locate(error)
            if isinstance(error, AttributeError) and error.name == "I":
                self.notes["`.I` is for symbols. With arrays, use np.linalg.solve or inv."] = None
            raise
        if result is None:
            self.notes["The function returns nothing. Does it end with `return`?"] = None
        for index, original in before.items():
            if arguments[index].tobytes() != original.tobytes():
                names = [*inspect.signature(self._function).parameters]
                name = names[min(index, len(names) - 1)]
                self.notes[
                    f"Take care: it overwrites the caller's `{name}`, which spoils later answers "
                    f"that call it. Start with {name} = {name}.copy()."
                ] = None
        return result

    def _locate(self, error: Exception) -> None:
        """Quote the student's own lines from the traceback."""
        frames = traceback.walk_tb(error.__traceback__)
        namespace = getattr(self._function, "__globals__", None)
        own = (entry for entry in frames if entry[0].f_globals is namespace)
        for frame in traceback.StackSummary.extract(own)[-3:]:
            place = f"In {frame.name}, line {frame.lineno}"
            self.notes[f"{place}: {frame.line}" if frame.line else f"{place}."] = None


def check_function(
    function: Callable,
    cases: list[Case],
    tolerance: float,
    forbid: Sequence[str] = (),
    rerun: Callable[[str], str] | None = None,
) -> Report:
    """`rerun` gives, for a case's label, the code with which the student can try that case."""
    watched = Watched(function)
    replies = [call(watched, "implement", case.arguments, forbid) for case in cases]
    findings = [judge(case, reply, tolerance) for case, reply in zip(cases, replies, strict=True)]
    report = tally(findings, "practice cases pass")
    for case, reply, finding in zip(cases, replies, findings, strict=True):
        if report.sign == FAILED and not finding.credit and finding.cause is not Cause.BORROWED:
            report.lines += [f"Try it yourself: {rerun(case.label)}"] if rerun else []
            if "value" in reply:
                report.lines.append(f"Yours: {shown(reply['value'])}")
                report.lines.append(f"Right: {shown(case.expected)}")
            break
        if report.sign == PASSED and _has_column(reply["value"], case.expected):
            report.lines.append(
                "Take care: it returns a column. That counts here, but later answers that call it "
                "need a flat array. Add .ravel()."
            )
            break
    report.lines += watched.notes
    return report


def _has_column(got: Any, expected: Any) -> bool:
    """Whether a right result, or one of several, is nested more deeply than the solution's."""
    if not (isinstance(got, list) and isinstance(expected, list)):
        return False
    if all(isinstance(row, list) and len(row) == 1 for row in got):
        return not any(isinstance(part, list) for part in expected)
    return any(map(_has_column, got, expected))
