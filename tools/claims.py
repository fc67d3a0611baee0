"""Every claim that a lecture puts to the checker, found by running only its symbolic statements."""

import ast
import contextlib
import io
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import nbformat

from regkit.proof import Expr, Verdict, checking, derivation


class Claim(NamedTuple):
    statement: Expr
    given: tuple[Expr, ...]
    status: str


def claims(notebook: Path) -> list[Claim]:
    found: dict[Claim, None] = {}
    decide = checking.decide

    def record(statement: Expr, given: list[Expr], *args: Any, **options: Any) -> Verdict:
        result = decide(statement, given, *args, **options)
        found[Claim(statement, tuple(given), result.status)] = None
        return result

    cells = [c.source for c in nbformat.read(notebook, 4).cells if c.cell_type == "code"]
    cells = [cell for cell in cells if not cell.startswith("%%")]  # a student's work goes there
    names: dict[str, Any] = {}
    with (
        mock.patch.object(checking, "decide", record),
        mock.patch.object(derivation, "decide", record),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        for node in (node for cell in cells for node in ast.parse(cell).body):
            # Data, fits and figures are never imported, so their statements fail at once.
            # The mutation test compares the count with the page, in case a claim is lost too.
            if not _imports_numerics(node):
                with contextlib.suppress(Exception):
                    exec(compile(ast.Module([node], []), notebook.name, "exec"), names)
    return list(found)


def _imports_numerics(node: ast.stmt) -> bool:
    if isinstance(node, ast.Import | ast.ImportFrom):
        module = getattr(node, "module", None) or node.names[0].name
        return not module.startswith(("regkit.proof", "sympy", "math", "fractions", "itertools"))
    return False
