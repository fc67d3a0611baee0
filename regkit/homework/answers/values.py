"""Numeric answers as plain JSON, and their comparison with the right and the known wrong ones."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

MAX_NUMBERS = 100_000
NOT_ANSWERED = "Not answered."


@dataclass(frozen=True)
class Finding:
    """The outcome of one test case or formula."""

    credit: float | None  # from 0 to 1; None is for the instructor to decide
    message: str = ""  # the same words for everyone who made this mistake
    detail: str = ""
    label: str = ""


@dataclass(frozen=True)
class Case:
    """One call of a student's function, with what the solution and each mistake return."""

    label: str
    arguments: list
    expected: Any
    mistakes: list[tuple[str, Any]] = field(default_factory=list)


def plain(value: object) -> Any:
    """Lists and dicts of floats; None where nothing is filled in; text for anything else."""
    if value is None or value is Ellipsis:
        return None
    if isinstance(value, Mapping):
        return {str(name): plain(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    try:
        array = np.real_if_close(np.asarray(_evaluated(value)))
        if array.size > MAX_NUMBERS:
            return f"an array of {array.size} numbers"
        if array.dtype.kind != "c":
            return array.astype(float).tolist()
    except (TypeError, ValueError, ArithmeticError):
        pass
    return f"an object of type {type(value).__name__}"


def _evaluated(value: Any) -> Any:
    """A Derive answer that is reused on numbers returns a formula without symbols."""
    if not type(value).__module__.startswith("regkit.proof"):
        return value
    from regkit.proof import as_expr
    from regkit.proof.witness.evaluation import Instance

    formula = as_expr(value)
    if formula.free or not formula.is_scalar:
        return value
    return float(Instance({}, {}).value(formula)[0][0])


def is_blank(value: Any) -> bool:
    """Whether the starter's `...` is all there is."""
    if isinstance(value, dict):
        return all(map(is_blank, value.values()))
    if isinstance(value, list):
        return bool(value) and all(map(is_blank, value))
    return value is None


def difference(got: Any, expected: Any, tolerance: float) -> str:
    """How `got` differs from `expected`, without giving it away; "" if they agree.

    A row, a column and a flat array of the same numbers agree, as do lists and tuples.
    """
    if is_blank(got):
        return NOT_ANSWERED
    if isinstance(expected, dict):
        if not isinstance(got, dict) or not expected.keys() <= got.keys():
            return f"Expected a dict with the keys {', '.join(expected)}."
        return _first_difference([got[name] for name in expected], [*expected.values()], tolerance)
    ours, theirs = _array(expected), _array(got)
    if ours is None or theirs is None:
        if isinstance(got, list) and isinstance(expected, list) and len(got) == len(expected):
            return _first_difference(got, expected, tolerance)
        if ours is None:
            return f"Expected {len(expected)} results, in the order that the question gives."
        return "Expected a number or an array of numbers."
    if theirs.squeeze().shape != ours.squeeze().shape:
        return f"Expected {_shape(ours)} but got {_shape(theirs)}."
    if not np.isfinite(theirs).all():
        return "The result contains NaN or infinity."
    # An entry that should be zero is judged against the size of its neighbours.
    floor = 1e-3 * tolerance * np.abs(ours).max(initial=0) + 1e-10
    close = np.isclose(theirs.squeeze(), ours.squeeze(), rtol=tolerance, atol=floor)
    return "" if close.all() else "The values are not right."


def judge(case: Case, reply: Mapping, tolerance: float) -> Finding:
    """Compare the reply to one call with the solution, then with each known mistake."""
    if "value" not in reply:
        return failure(reply, case.label)
    problem = difference(reply["value"], case.expected, tolerance)
    if not problem:
        return Finding(1, label=case.label)
    for message, mistaken in case.mistakes:
        if not difference(reply["value"], mistaken, tolerance):
            return Finding(0, message, label=case.label)
    return Finding(0, problem, label=case.label)


def judge_each(case: Case, reply: Mapping, tolerance: float) -> list[Finding]:
    """Judge each entry of an Analyse question's dict on its own."""
    got = reply.get("value")
    if not isinstance(got, dict):
        return [judge(case, reply, tolerance)]
    got = {name.strip().casefold(): value for name, value in got.items()}
    findings = []
    for name, expected in case.expected.items():
        mistakes = [(message, wrong[name]) for message, wrong in case.mistakes if name in wrong]
        entry = {"value": got.get(name.casefold())}
        findings.append(judge(Case(name, [], expected, mistakes), entry, tolerance))
    return findings


def failure(reply: Mapping, label: str = "") -> Finding:
    """The finding for a call that gave no value. A reply is the submission's own words."""
    message = str(reply.get("problem", "No result came back."))[:200]
    return Finding(0, message, str(reply.get("detail", ""))[:300], label)


def grouped(findings: list[Finding]) -> list[tuple[tuple[float | None, str, str], list[str]]]:
    """Each distinct (credit, message, detail), with the labels of the cases that share it."""
    groups: dict[tuple[float | None, str, str], list[str]] = {}
    for finding in findings:
        labels = groups.setdefault((finding.credit, finding.message, finding.detail), [])
        labels += [finding.label] if finding.label else []
    return list(groups.items())


def _first_difference(got: list, expected: list, tolerance: float) -> str:
    problems = (difference(a, b, tolerance) for a, b in zip(got, expected, strict=True))
    return next(filter(None, problems), "")


def _array(value: Any) -> np.ndarray | None:
    try:
        return np.array(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        return None


def _shape(array: np.ndarray) -> str:
    return f"an array of shape {array.shape}" if array.ndim else "one number"
