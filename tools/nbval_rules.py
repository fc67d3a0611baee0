"""A pytest plugin: nbval runs a cell as Jupyter does, and lets sympy order terms as it likes."""

import ast
import re
from typing import Any

from nbformat import NotebookNode, from_dict
from nbval.kernel import RunningKernel
from nbval.plugin import IPyNbCell

compare_exactly = IPyNbCell.compare_outputs


def terms(node: ast.AST) -> list[tuple[int, str]]:
    """The terms of a sum, each with its sign."""
    match node:
        case ast.BinOp(left, ast.Add(), right):
            return terms(left) + terms(right)
        case ast.BinOp(left, ast.Sub(), right):
            return terms(left) + terms(ast.UnaryOp(ast.USub(), right))
        case ast.UnaryOp(ast.USub(), operand):
            return [(-sign, term) for sign, term in terms(operand)]
        case ast.BinOp(left, ast.Mult() | ast.Div() as op, right) if len(terms(left)) == 1:
            [(sign, factors)] = terms(left)  # Python ties the sign of -a*b*c to a
            return [(sign, f"{factors} {type(op).__name__} {in_order(right)}")]
        case ast.Name() | ast.Constant():
            return [(1, ast.unparse(node))]
    return [(1, f"{type(node).__name__}({', '.join(map(in_order, ast.iter_child_nodes(node)))})")]


def in_order(node: ast.AST) -> str:
    return "(" + " ".join(f"{sign:+} {term}" for sign, term in sorted(terms(node))) + ")"


def comparable(output: NotebookNode) -> NotebookNode:
    """An output; but for a formula that sympy printed, its plain text with every sum sorted."""
    data = output.get("data", {})
    if "regkit" in output.get("metadata", {}) or r"\displaystyle" not in data.get("text/latex", ""):
        return output
    # `lambda` and `\hat w` are good names of symbols, but not in Python.
    code = re.sub(r"\\(\w+) ?|\b(lambda)\b", r"\1\2_", data["text/plain"])
    try:
        text = in_order(ast.parse(code, mode="eval").body)
    except SyntaxError:
        return output
    return from_dict(output | {"data": {"text/plain": text}})


def compare(cell: IPyNbCell, new: list, stored: list, **options: Any) -> bool:
    sorted_new, sorted_stored = ([*map(comparable, outputs)] for outputs in (new, stored))
    # The second comparison is for its report, which shows the formulas as they were printed.
    return compare_exactly(cell, sorted_new, sorted_stored, **options) or compare_exactly(
        cell, new, stored, **options
    )


def execute(kernel: RunningKernel, source: str, allow_stdin: bool | None = None) -> str:
    """nbval keeps no history, and without it IPython ignores a final `;` and forgets `_`."""
    return kernel.kc.execute(source, allow_stdin=allow_stdin, stop_on_error=False)


def pytest_configure() -> None:
    IPyNbCell.compare_outputs = compare
    RunningKernel.execute_cell_input = execute
