"""Every claim that a lecture puts to the checker, found by running only its symbolic statements."""

import ast
import contextlib
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import nbformat

from regkit.proof import Expr, Verdict, checking, derivation


class Claim(NamedTuple):
    statement: Expr
    given: tuple[Expr, ...]
    status: str


def unchecked(statement: Expr, given: list[Expr], *_: Any, **__: Any) -> Verdict:
    """In place of `decide`, where only what the cells state is wanted."""
    return Verdict("proved", statement, tuple(given))


def claims(notebook: Path, decide: Callable[..., Verdict] = checking.decide) -> list[Claim]:
    found: dict[Claim, None] = {}

    def record(statement: Expr, given: list[Expr], *args: Any, **options: Any) -> Verdict:
        result = decide(statement, given, *args, **options)
        found[Claim(statement, tuple(given), result.status)] = None
        return result

    names: dict[str, Any] = {}
    for cell in nbformat.read(notebook, 4).cells:
        run_symbolic(cell, names, record)
    return list(found)


def run_symbolic(cell: Any, names: dict[str, Any], decide: Callable[..., Verdict]) -> None:
    if cell.cell_type != "code" or cell.source.startswith("%%"):  # a student's work goes there
        return
    with (
        mock.patch.object(checking, "decide", decide),
        mock.patch.object(derivation, "decide", decide),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        for node in ast.parse(cell.source).body:
            # Data, fits and figures are never imported, so their statements fail at once.
            # The mutation test compares the count with the page, in case a claim is lost too.
            if not _imports_numerics(node):
                with contextlib.suppress(Exception):
                    exec(compile(ast.Module([node], []), "<cell>", "exec"), names)


def _imports_numerics(node: ast.stmt) -> bool:
    if isinstance(node, ast.Import | ast.ImportFrom):
        module = getattr(node, "module", None) or node.names[0].name
        return not module.startswith(("regkit.proof", "sympy", "math", "fractions", "itertools"))
    return False
