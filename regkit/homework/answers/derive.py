"""A reply to a Derive question, as lines to review.

The self-check compares at stored practice values. The grader (`formula_key`) asks for a proof.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

from regkit.homework.answers import chains
from regkit.homework.answers.chains import Line
from regkit.homework.answers.comparison import difference
from regkit.homework.answers.findings import BLANK, Cause, Finding, failure
from regkit.homework.answers.formulas import MAX_LINES, NotAFormula, bare_symbol, from_tree, to_tree
from regkit.proof import Example, Expr, ShapeError, latex, matrix

NOTATION = (
    "The parameters are symbols, not arrays: write A @ B, A.T and A.I. Write a power as a**2.\n"
    "numpy's and sympy's functions do not work on these symbols, and a formula cannot choose with "
    "if, max or min. If the question allows log, exp or sqrt, take it from regkit.proof."
)
SELF_EXPLAINING = ("ShapeError", "NameError")


def self_check(question: dict, reply: Mapping) -> tuple[Finding, str]:
    """The finding, and the student's formula as LaTeX."""
    finding = review(question, reply, lambda line: on_practice_values(question, line))
    if finding.credit == 1:
        finding = Finding(1, "The formula is right at the practice values.")
    return finding, as_latex(question, reply)


def as_latex(question: dict, reply: Mapping) -> str:
    """Empty if the answer is not a formula."""
    lines = [latex(line) for line in written_lines(question, reply)]
    if len(lines) > 1:
        return r"\begin{aligned} &= " + r" \\ &= ".join(lines) + r"\end{aligned}"
    return "".join(lines)


def review(question: dict, reply: Mapping, compare: Callable[[Expr], Finding]) -> Finding:
    trees = reply.get("value")
    if not isinstance(trees, list):
        return _without_a_value(reply)
    if not trees:
        return BLANK
    try:
        lines, skipped = _parsed(question, trees)
    except (NotAFormula, ShapeError) as error:
        return Finding(0, "The answer is not in the form that the question allows.", str(error))
    return chains.review(
        lines,
        compare,
        shape=question["shape"],
        barred=_barred(question, trees[-1]),
        steps=question["steps"],
        skipped=skipped,
    )


def written_lines(question: dict, reply: Mapping) -> list[Expr]:
    """The answer's lines in the question's own letters; none if it is not a formula."""
    trees = reply.get("value")
    try:
        lines = _parsed(question, trees)[0] if isinstance(trees, list) else []
    except (NotAFormula, ShapeError):
        return []
    return [line.formula for line in lines]


def on_practice_values(question: dict, line: Expr) -> Finding:
    pairs = [(case, _value_at(question, case, line)) for case in question["cases"]]
    pairs = [(case, value) for case, value in pairs if value is not None]
    if not pairs:
        return Finding(
            None, "The formula has no value at the practice values. Does each inverse exist?"
        )
    for case, value in pairs:
        if difference(value, case["expected"], 1e-8):
            values = {name: [rows] for name, rows in case["values"].items()}
            detail = chains.counterexample(values, [value, case["expected"]])
            for k, message in enumerate(question["mistakes"]):
                if not any(difference(got, at["mistakes"][k], 1e-8) for at, got in pairs):
                    return Finding(0, message, detail, cause=Cause.MISTAKE)
            return Finding(0, chains.WRONG, detail, cause=Cause.WRONG)
    return Finding(1)


def _value_at(question: dict, case: dict, line: Expr) -> list[list[float]] | None:
    """The formula at one case's numbers, computed exactly; None where it is undefined."""
    symbols, values = {}, {}
    for parameter, rows in case["values"].items():
        name = question["symbols"][parameter][0]
        symbols[name] = matrix(name, len(rows), len(rows[0]))
        values[symbols[name]] = rows
    return Example.of(values).floats(from_tree(to_tree(line), symbols)[0])


def _without_a_value(reply: Mapping) -> Finding:
    finding = failure(reply)
    if reply.get("error") == "NotRead":  # a person may well read what the reader cannot
        return Finding(None, "A line of text could not be read.", finding.detail, cause=Cause.DOUBT)
    if finding.cause is Cause.RAISED and reply.get("error") not in SELF_EXPLAINING:
        return replace(finding, detail=f"{finding.detail}\n{NOTATION}".strip())
    return finding


def _symbols(question: dict) -> dict[str, Expr]:
    return {name: bare_symbol(name, shape) for name, shape in question["symbols"].values()}


def _parsed(question: dict, trees: list) -> tuple[list[Line], list[str]]:
    """The lines, and why any were skipped.

    Working often starts from the question itself, such as grad(L, w). Such a line cannot be read,
    so it does not count as a step, but only the last line has to be readable.
    """
    if len(trees) > MAX_LINES:
        raise NotAFormula(f"It has more than {MAX_LINES} lines.")
    symbols, lines, skipped = _symbols(question), [], []
    for number, tree in enumerate(trees, 1):
        try:
            lines.append(Line(number, from_tree(tree, symbols)[0]))
        except NotAFormula as error:
            if number == len(trees):
                raise
            skipped.append(f"Line {number} does not count. {error}")
    return lines, skipped


def _barred(question: dict, tree: list) -> list[str]:
    """What the line uses against `allow`, which lists symbols by their parameters' names."""
    parameters = {name: parameter for parameter, (name, _) in question["symbols"].items()}
    used = {parameters.get(name, name) for name in from_tree(tree, _symbols(question))[1]}
    return sorted(used - set(question["allow"]))
