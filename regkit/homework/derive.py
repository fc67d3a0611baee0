"""Reviewing a Derive answer: its form, then each line, by whichever comparison is given.

The self-check compares at stored practice values. The grader (`formula_key`) asks for a proof.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from regkit.homework.formulas import MAX_LINES, NotAFormula, bare_symbol, from_tree
from regkit.homework.values import NOT_ANSWERED, Finding, difference, failure
from regkit.proof import Expr, ShapeError, matrix
from regkit.proof.core.clock import Undecided, time_limit
from regkit.proof.evaluate import Instance
from regkit.proof.exact import Undefined
from regkit.proof.printing import latex

WRONG = "The formula is not right."
NOTATION = "The parameters are symbols, not arrays: write A @ B, A.T and A.I, without numpy."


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
        finding = failure(reply)
        misused = "raised" in finding.message and "ShapeError" not in finding.message
        return replace(finding, detail=f"{finding.detail}\n{NOTATION}") if misused else finding
    if not trees:
        return Finding(0, NOT_ANSWERED)
    try:
        lines = _parsed(question, trees)
    except (NotAFormula, ShapeError) as error:
        return Finding(0, "The answer is not in the form that the question allows.", str(error))
    used = lines[-1][1]
    if extra := [name for name in _spelled(question, used) if name not in question["allow"]]:
        message = "The result uses something that the question does not allow."
        return Finding(0, message, f"It still has: {', '.join(extra)}.")

    def judge(index: int) -> Finding:
        shape = [str(size) for size in lines[index][0].shape]
        if shape == question["shape"]:
            return compare(trees[index])
        detail = f"It is {'×'.join(shape)}, and should be {'×'.join(question['shape'])}."
        return Finding(0, "The formula has the wrong shape.", detail)

    findings = [judge(index) for index in range(len(lines))]
    result, steps = findings[-1], findings[:-1]
    slip = next((i for i, finding in enumerate(steps) if finding.credit == 0), None)
    if slip is not None and result.credit is not None:
        where = f"Line {slip + 1} is the first that is wrong. {steps[slip].detail}"
        if result.credit == 1:
            return Finding(0.5, "The result is right, but a line before it is not.", where)
        return replace(result, detail=where)
    if result.credit != 1:
        return result
    if len({line for line, _ in lines}) < question["steps"]:
        detail = f"Give at least {question['steps']} different lines."
        return Finding(0.5, "The result is right, but steps are missing.", detail)
    return next((finding for finding in steps if finding.credit is None), result)


def written_lines(question: dict, reply: Mapping) -> list[Expr]:
    """The answer's lines in the question's own letters; none if it is not a formula."""
    trees = reply.get("value")
    try:
        return [line for line, _ in _parsed(question, trees)] if isinstance(trees, list) else []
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


def _parsed(question: dict, trees: list) -> list[tuple[Expr, set[str]]]:
    if len(trees) > MAX_LINES:
        raise NotAFormula(f"It has more than {MAX_LINES} lines.")
    symbols = {name: bare_symbol(name, shape) for name, shape in question["symbols"].values()}
    return [from_tree(tree, symbols) for tree in trees]


def _spelled(question: dict, used: set[str]) -> list[str]:
    """Symbols by their parameters' names, which is how `allow` lists them."""
    parameters = {name: parameter for parameter, (name, _) in question["symbols"].items()}
    return sorted(parameters.get(name, name) for name in used)
