"""Reviewing a derivation line by line, for the homework and for the lectures' exercises."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from regkit.homework.answers.findings import Cause, Finding
from regkit.proof import Example, Expr, Verdict

WRONG = "The formula is not right."
YOURS = "Yours gives {}; it should be {}."


class Line(NamedTuple):
    number: int  # from 1, as the student counts
    formula: Expr  # an expression that should equal the answer, or a statement that should hold


def review(
    lines: Sequence[Line],
    compare: Callable[[Expr], Finding],
    *,
    shape: Sequence[str],
    barred: Sequence[str],
    steps: int,
    start: Expr | None = None,
    skipped: Sequence[str] = (),
) -> Finding:
    """Full credit for a right last line; half if the lines before it are wrong or too few.

    `barred` is what the last line holds but may not, and `skipped` says why a line was left out.
    A line that restates `start` is not one of the `steps`.
    A finding has a cause only if something is false: work that is just unfinished has none.
    """
    findings = [_wrong_shape(line.formula, shape) or compare(line.formula) for line in lines]
    result = findings[-1]
    unfinished = f"It still has: {', '.join(barred)}." if barred else ""

    def first(credit: int | None, words: str) -> Finding | None:
        for line, finding in zip(lines, findings, strict=True):
            if finding.credit == credit:
                place = words.format(line.number) if lines[-1].number > 1 else ""
                return replace(finding, detail=f"{place} {finding.detail}".strip())
        return None

    if slip := first(0, "Line {} is the first that is wrong."):
        if barred or result.credit == 0:
            return replace(slip, detail=f"{slip.detail} {unfinished}".strip())
        if result.credit == 1:
            message = "The result is right, but a line before it is not."
            named = f" {slip.message}" if slip.cause is Cause.MISTAKE else ""
            return Finding(0.5, message, slip.detail + named, cause=slip.cause)
        return result
    doubt = first(None, "This concerns line {}.")
    if barred:
        progress = "" if doubt else " It is right so far: carry on."
        return Finding(0, "The last line is not yet in the form asked for.", unfinished + progress)
    taken = {outline(line.formula) for line in lines} - {start and outline(start)}
    if result.credit == 1 and len(taken) < steps:
        more = ", besides the start," if start else ""
        wanted = f"Give at least {steps} lines{more} that differ in more than their order."
        detail = " ".join([wanted, *skipped])
        return Finding(0.5, "The result is right, but steps are missing.", detail)
    return doubt or result


def finding_of(verdict: Verdict, symbols: Mapping[str, Expr], sides: str = YOURS) -> Finding:
    """A verdict on one line, with any counterexample in these symbols, by their names."""
    if verdict:
        return Finding(1, "Proved equal to the solution.")
    if verdict.instance is None:
        return Finding(None, "The checker could neither prove nor refute this.", verdict.why)
    example = Example(verdict.instance)
    values = {name: found for name, e in symbols.items() if (found := example.outcomes(e))}
    results = [example.floats(side) for side in verdict.claim.parts if side.shape]
    return Finding(0, WRONG, counterexample(values, results, sides), cause=Cause.WRONG)


def counterexample(values: Mapping[str, list[list]], results: list, sides: str = YOURS) -> str:
    """`values` holds each symbol's equally likely values: one, unless it is random."""
    setting = [
        f"{name} = {' or '.join(map(_matrix, outcomes))}{' (equally likely)' * (len(outcomes) > 1)}"
        for name, outcomes in values.items()
    ]
    words = f"Counterexample: {', '.join(setting)}." if setting else ""
    if len(results) == 2 and all(results):
        words += " " + sides.format(*map(_matrix, results))
    return words.strip()


def outline(e: Expr) -> tuple:
    """A line without its order, signs and transposes: changing only those is not a step."""
    if e.op in ("symbol", "number") or (e.op == "named" and len(e.args) == 2):
        return e.op, e.args[0]
    parts = [outline(part) for part in e.parts]
    if e.op in ("neg", "transpose", "group"):
        return parts[0]
    if e.op not in ("add", "sub", "mul"):
        return e.op, *parts
    op, neutral = ("mul", ("number", 1)) if e.op == "mul" else ("add", ("number", 0))
    flat = [inner for part in parts for inner in (part[1:] if part[0] == op else [part])]
    flat = sorted((part for part in flat if part != neutral), key=repr) or [neutral]
    return flat[0] if len(flat) == 1 else (op, *flat)


def shape_in_words(e: Expr) -> list[str]:
    return [str(size).replace(" ", "") for size in e.shape]


def _wrong_shape(formula: Expr, shape: Sequence[str]) -> Finding | None:
    found = shape_in_words(formula)
    if found in ([], list(shape)) or formula.form == ("number", 0):  # a plain 0 fits any shape
        return None
    detail = f"It is {'×'.join(found)}, and should be {'×'.join(shape)}."
    return Finding(0, "The formula has the wrong shape.", detail, cause=Cause.SHAPE)


def _matrix(rows: list) -> str:
    entries = [[f"{x:.6g}" if isinstance(x, float) else str(x) for x in row] for row in rows]
    if len(rows) == len(rows[0]) == 1:
        return entries[0][0]
    return "[" + "; ".join(" ".join(row) for row in entries) + "]"
