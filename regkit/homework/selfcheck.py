"""The self-checks in a student's notebook.

They compare with results for public practice cases, which the notebook stores as JSON. That
JSON and the names in this module are in notebooks already handed out, so they must keep working.
"""

import html
import importlib
import inspect
import io
import json
import traceback
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np

from regkit.homework.answers.calls import BORROWED, call, pack, symbol_arguments, unpack
from regkit.homework.answers.data import PRACTICE_ID, Draws, normal_id, student_data
from regkit.homework.answers.values import (
    NOT_ANSWERED,
    Case,
    Finding,
    failure,
    grouped,
    is_blank,
    judge,
    judge_each,
)

FORMAT = 1

COLOURS = {"✓": "#009e73", "✗": "#d55e00", "?": "#e69f00", "○": "#888888"}


@dataclass
class Report:
    """What a self-check shows: a verdict, then a line for each thing worth knowing."""

    sign: str
    verdict: str
    lines: list[str] = field(default_factory=list)
    latex: str = ""

    def __repr__(self) -> str:
        return "\n".join([f"{self.sign} {self.verdict}", *(f"  {line}" for line in self.lines)])

    def _repr_html_(self) -> str:
        colour = COLOURS[self.sign]
        lines = "".join(
            f'<div style="white-space: pre-wrap">{html.escape(line)}</div>' for line in self.lines
        )
        formula = f"<div>$${html.escape(self.latex)}$$</div>" if self.latex else ""
        return (
            f'<div style="border-left: 4px solid {colour}; padding: 0.2em 0.8em">'
            f"<b>{self.sign} {html.escape(self.verdict)}</b>{lines}{formula}</div>"
        )


class Watched:
    """A student's function, with notes on what its results alone would not tell them."""

    def __init__(self, function: Callable, namespace: dict[str, Any]) -> None:
        self._function, self._namespace = function, namespace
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
        own = (entry for entry in frames if entry[0].f_globals is self._namespace)
        for frame in traceback.StackSummary.extract(own)[-3:]:
            place = f"In {frame.name}, line {frame.lineno}"
            self.notes[f"{place}: {frame.line}" if frame.line else f"{place}."] = None


class Homework:
    """One assignment's self-checks, on the functions defined in `namespace`."""

    active = True  # the grader turns the self-checks off, as it marks by other cases

    def __init__(self, name: str, namespace: dict[str, Any], stored: str) -> None:
        contents = json.loads(stored)
        if contents["format"] > FORMAT:
            raise ValueError(f"{name} was built by a newer regkit. Update regkit, then restart.")
        self._namespace = namespace
        self._questions: dict[str, dict] = contents["questions"]
        if any(question["kind"] == "derive" for question in self._questions.values()):
            importlib.import_module("regkit.homework.answers.derive")  # so that no check waits
        self._make_data: Callable[[Draws], Mapping] | None = None

    def data(self, student_id: object, make_data: Callable[[Draws], Mapping]) -> SimpleNamespace:
        """This student's data."""
        self._make_data = make_data
        if not normal_id(student_id):
            print("These are the practice data. Fill in your ID above and run again for your own.")
        return student_data(make_data, student_id)

    def check(self, name: str) -> Report | None:
        """Try one answer on the practice cases."""
        if not self.active:
            return None
        if name not in self._questions:
            raise ValueError(f"No self-check is called {name!r}. Try {', '.join(self._questions)}.")
        question, function = self._questions[name], self._namespace.get(name)
        if not callable(function):
            return Report("○", f"There is no function called {name}. Run the cell that defines it.")
        watched = Watched(function, self._namespace)
        if question["kind"] == "implement":
            report = _implement(name, question, watched)
        else:
            report = (_derive if question["kind"] == "derive" else self._analyse)(question, watched)
        report.lines += watched.notes
        return report

    def practice(self, name: str, label: str) -> list:
        """The arguments of one practice case of an Implement question."""
        cases = {case["label"]: case["arguments"] for case in self._questions[name]["cases"]}
        return unpack(cases[label])

    def solved(self, *names: str) -> bool:
        """Whether these answers pass their self-checks; a figure that needs them asks first."""
        reports = [self._quietly(name) for name in names]
        if all(report is None or report.sign == "✓" for report in reports):
            return True
        print(f"This figure appears once the self-check passes for {' and '.join(names)}.")
        return False

    def summary(self) -> Report | None:
        """Every self-check at once, and the ID."""
        if not self.active:
            return None
        signs = {name: report.sign for name in self._questions if (report := self._quietly(name))}
        passed = sum(sign == "✓" for sign in signs.values())
        lines = [f"{sign} {name}" for name, sign in signs.items()]
        verdict = f"{passed} of {len(signs)} self-checks pass."
        student = normal_id(self._namespace.get("STUDENT_ID", ""))
        if not student:
            return Report("✗", f"{verdict} Without your ID at the top, nothing is marked.", lines)
        return Report("✓" if passed == len(signs) else "○", f"{verdict} ID: {student}", lines)

    def _quietly(self, name: str) -> Report | None:
        with redirect_stdout(io.StringIO()):
            return self.check(name)

    def _analyse(self, question: dict, function: Callable) -> Report:
        if self._make_data is None:
            return Report("○", "Run the cell that makes your data first.")
        make_data, student = self._make_data, self._namespace.get("STUDENT_ID", "")

        def reply_for(student: object, whose: str) -> dict:
            with redirect_stdout(io.StringIO()) as printed:
                reply = call(function, "analyse", [pack(student_data(make_data, student))])
            if printed.getvalue():
                print(f"With {whose} data:\n{printed.getvalue().rstrip()}")
            return reply

        reply = reply_for(PRACTICE_ID, "the practice")
        practice = reply.get("value")
        findings = judge_each(Case(**question["cases"][0]), reply, question["tolerance"])
        report = _report(findings, "numbers are right on the practice data")
        if not isinstance(practice, dict):
            [finding] = findings
            problem = Report("✗", finding.message, [finding.detail] if finding.detail else [])
            return problem if report.sign == "✗" else report
        if is_blank(practice):
            return report
        if normal_id(student) in ("", PRACTICE_ID):
            report.lines.append(f"Your numbers: {_show(practice)[1:-1]}")
            return report
        own_reply = reply_for(student, "your own")
        own = own_reply.get("value")
        if not isinstance(own, dict):
            finding = failure(own_reply)
            return Report("✗", f"It fails on your own data. {finding.message}", [finding.detail])
        # A whole number, such as a count, can be the same for both by chance.
        fixed = [
            name
            for name, value in own.items()
            if value == practice.get(name) and not is_blank(value) and not _is_whole(value)
        ]
        advice = "Compute the numbers inside the function, from its argument `data`."
        if own == practice:
            report = Report("?", "The function ignores its argument, so I cannot check it.")
            report.lines.append(advice)
        elif fixed and report.sign == "✗":
            report.lines.append(f"These do not change with the data: {', '.join(fixed)}. {advice}")
        numbers = ", ".join(f"{name} = {_show(value)}" for name, value in own.items())
        report.lines.append(f"On your own data (marked after you hand in): {numbers}")
        return report


def _derive(question: dict, function: Callable) -> Report:
    from regkit.homework.answers.derive import self_check

    reply = call(function, "derive", symbol_arguments(question["symbols"]))
    finding, latex = self_check(question, reply)
    if finding.message == NOT_ANSWERED:
        return Report("○", "Not answered yet.")
    sign = "?" if finding.credit is None else "✓" if finding.credit == 1 else "✗"
    return Report(sign, finding.message, [finding.detail] if finding.detail else [], latex)


def _implement(name: str, question: dict, function: Callable) -> Report:
    cases = [Case(**case) for case in question["cases"]]
    replies = [call(function, "implement", case.arguments, question["forbid"]) for case in cases]
    tolerance = question["tolerance"]
    findings = [judge(case, reply, tolerance) for case, reply in zip(cases, replies, strict=True)]
    report = _report(findings, "practice cases pass")
    for case, reply, finding in zip(cases, replies, findings, strict=True):
        if report.sign == "✗" and not finding.credit and finding.message != BORROWED:
            arguments = f"*homework.practice({name!r}, {case.label!r})"
            report.lines.append(f"Try it yourself: {name}({arguments})")
            if "value" in reply:
                report.lines.append(f"Yours: {_show(reply['value'])}")
                report.lines.append(f"Right: {_show(case.expected)}")
            break
    if report.sign == "✓" and _is_column(replies[0]["value"]) and not _is_column(cases[0].expected):
        report.lines.append(
            "Take care: it returns a column. That counts here, but later answers that call it "
            "need a flat array. Add .ravel()."
        )
    return report


def _is_column(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(row, list) and len(row) == 1 for row in value)


def _is_whole(value: Any) -> bool:
    return isinstance(value, float) and value.is_integer()


def _report(findings: list[Finding], counted: str) -> Report:
    if all(finding.message == NOT_ANSWERED for finding in findings):
        return Report("○", "Not answered yet.")
    passed = sum(bool(finding.credit) for finding in findings)
    lines = [
        f"{message} {detail}".strip() + f" ({'; '.join(labels)})"
        for (credit, message, detail), labels in grouped(findings)
        if not credit
    ]
    return Report("✗" if lines else "✓", f"{passed} of {len(findings)} {counted}.", lines)


def _show(value: Any) -> str:
    """Six digits, on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {_show(part)}" for name, part in value.items()) + "}"
    if isinstance(value, list):
        more = [f"… ({len(value)} in all)"] if len(value) > 20 else []
        return "[" + ", ".join([*map(_show, value[:20]), *more]) + "]"
    if value is None:
        return "..."
    return f"{value:.6g}" if isinstance(value, float) else str(value)
