"""Reviewing a Derive answer: its form, then each line, by whichever comparison is given.

The self-check compares at stored practice values. The grader (`formula_key`) asks for a proof.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from regkit.homework.answers.comparison import difference
from regkit.homework.answers.findings import BLANK, Cause, Finding, failure
from regkit.homework.answers.formulas import MAX_LINES, NotAFormula, bare_symbol, from_tree
from regkit.proof import Expr, ShapeError, matrix
from regkit.proof.language.clock import Undecided, time_limit
from regkit.proof.text.printing import latex
from regkit.proof.witness.arithmetic import Undefined
from regkit.proof.witness.evaluation import Instance

WRONG = "The formula is not right."
NOTATION = "The parameters are symbols, not arrays: write A @ B, A.T and A.I, without numpy."
# What to say in place of NOTATION, by the error's text.
ADVICE = {
    r"ShapeError|NameError": "",
    r"for \^": "Write a power as a**2.",
    r"ufunc|[Ss]ympify|'Expr' object has no attribute": (
        "numpy's and sympy's functions do not work on these symbols. Work on paper and type the "
        "result. If the question allows log, exp or sqrt, take it from regkit.proof."
    ),
    r"not True or False": "A formula cannot choose with if, max or min. Give the case asked for.",
    r"is not supported": "Return the formula itself, or a list of formulas.",
}


def self_check(question: dict, reply: Mapping) -> tuple[Finding, str]:
    """The finding, and the student's formula as LaTeX."""
    finding = review(question, reply, lambda tree: on_practice_values(question, tree))
    if finding.credit == 1:
        finding = Finding(1, "The formula is right at the practice values.")
    lines = [latex(line) for line in written_lines(question, reply)]
    if len(lines) > 1:
        return finding, r"\begin{aligned} &= " + r" \\ &= ".join(lines) + r"\end{aligned}"
    return finding, "".join(lines)


def review(question: dict, reply: Mapping, compare: Callable[[Any], Finding]) -> Finding:
    """Full credit for a right last line; half if the lines before it are wrong or too few."""
    trees = reply.get("value")
    if not isinstance(trees, list):
        return _advised(failure(reply))
    if not trees:
        return BLANK
    try:
        lines, skipped = _parsed(question, trees)
    except (NotAFormula, ShapeError) as error:
        return Finding(0, "The answer is not in the form that the question allows.", str(error))

    def judge(index: int) -> Finding:
        shape = [str(size) for size in lines[index].shape]
        if shape == question["shape"]:
            return compare(trees[index])
        detail = f"It is {'×'.join(shape)}, and should be {'×'.join(question['shape'])}."
        return Finding(0, "The formula has the wrong shape.", detail)

    findings = {index: judge(index) for index in lines}
    result = findings[len(trees) - 1]
    slip = next((index for index, finding in findings.items() if finding.credit == 0), None)
    where = ""
    if slip is not None and len(trees) > 1:
        where = f"Line {slip + 1} is the first that is wrong. {findings[slip].detail}"

    if barred := _barred(question, trees[-1]):
        progress = where or ("It is not right, either." if result.credit == 0 else "")
        if all(finding.credit == 1 for finding in findings.values()):
            progress = "It is right so far: carry on."
        message = "The result uses something that the question does not allow."
        return Finding(0, message, f"It still has: {', '.join(barred)}. {progress}".rstrip())
    if where and result.credit == 1:
        return Finding(0.5, "The result is right, but a line before it is not.", where)
    if where and result.credit == 0:
        return replace(result, detail=where)
    if result.credit != 1:
        return result
    if len({_outline(trees[index]) for index in lines}) < question["steps"]:
        wanted = f"Give at least {question['steps']} lines that differ in more than their order."
        detail = " ".join([wanted, *skipped])
        return Finding(0.5, "The result is right, but steps are missing.", detail)
    return next((finding for finding in findings.values() if finding.credit is None), result)


def written_lines(question: dict, reply: Mapping) -> list[Expr]:
    """The answer's lines in the question's own letters; none if it is not a formula."""
    trees = reply.get("value")
    try:
        return [*_parsed(question, trees)[0].values()] if isinstance(trees, list) else []
    except (NotAFormula, ShapeError):
        return []


def on_practice_values(question: dict, tree: Any) -> Finding:
    cases = question["cases"]
    pairs = [(case, value_at(question, case, tree)) for case in cases]
    pairs = [(case, value) for case, value in pairs if value is not None]
    if not pairs:
        return Finding(
            None, "The formula has no value at the practice values. Does each inverse exist?"
        )

    def agrees(reference: Callable[[dict], Any]) -> bool:
        return not any(difference(value, reference(case), 1e-8) for case, value in pairs)

    for case, value in pairs:
        if difference(value, case["expected"], 1e-8):
            named = (
                message
                for index, message in enumerate(question["mistakes"])
                if agrees(lambda case: case["mistakes"][index])  # noqa: B023 (used at once)
            )
            detail = counterexample(case["values"], value, case["expected"])
            return Finding(0, next(named, WRONG), detail)
    return Finding(1)


def value_at(question: dict, case: dict, tree: Any) -> list[list[float]] | None:
    """The formula at one case's numbers, computed exactly; None where it is undefined."""
    symbols, values = {}, {}
    for parameter, rows in case["values"].items():
        name = question["symbols"][parameter][0]
        symbols[name] = matrix(name, len(rows), len(rows[0]))
        values[symbols[name]] = [[[Fraction(entry) for entry in row] for row in rows]]
    return evaluate(Instance({}, values), from_tree(tree, symbols)[0])


def evaluate(instance: Instance, e: Expr) -> list[list[float]] | None:
    try:
        with time_limit(0.3):
            return [[float(entry) for entry in row] for row in instance.value(e)]
    except (Undefined, Undecided, OverflowError):
        return None


def counterexample(values: Mapping[str, list], yours: list | None, right: list | None) -> str:
    setting = ", ".join(f"{name} = {_matrix(rows)}" for name, rows in values.items())
    sides = (
        f" Yours gives {_matrix(yours)}; it should be {_matrix(right)}." if yours and right else ""
    )
    return f"Counterexample: {setting}.{sides}"


def _matrix(rows: list) -> str:
    entries = [[f"{x:.6g}" if isinstance(x, float) else str(x) for x in row] for row in rows]
    if len(rows) == len(rows[0]) == 1:
        return entries[0][0]
    return "[" + "; ".join(" ".join(row) for row in entries) + "]"


def _advised(finding: Finding) -> Finding:
    if finding.cause is not Cause.RAISED:
        return finding
    error = f"{finding.message} {finding.detail}"
    advice = next((words for sign, words in ADVICE.items() if re.search(sign, error)), NOTATION)
    return replace(finding, detail=f"{finding.detail}\n{advice}".rstrip())


def _symbols(question: dict) -> dict[str, Expr]:
    return {name: bare_symbol(name, shape) for name, shape in question["symbols"].values()}


def _parsed(question: dict, trees: list) -> tuple[dict[int, Expr], list[str]]:
    """The lines by position, and why any were skipped.

    Working often starts from the question itself, such as grad(L, w). Such a line cannot be read,
    so it does not count as a step, but only the last line has to be readable.
    """
    if len(trees) > MAX_LINES:
        raise NotAFormula(f"It has more than {MAX_LINES} lines.")
    symbols, lines, skipped = _symbols(question), {}, []
    for index, tree in enumerate(trees):
        try:
            lines[index] = from_tree(tree, symbols)[0]
        except NotAFormula as error:
            if index == len(trees) - 1:
                raise
            skipped.append(f"Line {index + 1} does not count. {error}")
    return lines, skipped


def _outline(tree: list) -> tuple:
    """A line without its order, signs and transposes: changing only those is not a step."""
    op, *operands = tree
    if op in ("symbol", "number"):
        return (op, *operands)
    parts = [_outline(operand) for operand in operands]
    if op in ("neg", "transpose", "group"):
        return parts[0]
    if op not in ("add", "sub", "mul"):
        return (op, *parts)
    op, neutral = ("mul", ("number", 1, 1)) if op == "mul" else ("add", ("number", 0, 1))
    flat = [inner for part in parts for inner in (part[1:] if part[0] == op else [part])]
    flat = sorted((part for part in flat if part != neutral), key=repr) or [neutral]
    return flat[0] if len(flat) == 1 else (op, *flat)


def _barred(question: dict, tree: list) -> list[str]:
    """What the line uses against `allow`, which lists symbols by their parameters' names."""
    parameters = {name: parameter for parameter, (name, _) in question["symbols"].items()}
    used = {parameters.get(name, name) for name in from_tree(tree, _symbols(question))[1]}
    return sorted(used - set(question["allow"]))
