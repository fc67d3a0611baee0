"""Which I, 0 and 1 in a formula need their size written, because nothing beside them tells it."""

from typing import Any

from ..language.expr import Expr
from ..language.shapes import COMPARISONS

_CONSTANTS = ("identity", "zeros", "ones")
_TOLD = "told"


def untold(root: Expr) -> set[Expr]:
    """The shape of the whole is taken as told, by the line before or by the sentence around it."""
    same: dict[Any, Any] = {}  # a union-find of the sizes of each occurrence
    occurrences: list[tuple[Expr, Any]] = []

    def find(size: Any) -> Any:
        while size in same:
            size = same[size]
        return size

    def join(*sizes: Any) -> None:
        distinct = set(map(find, sizes))
        head = _TOLD if _TOLD in distinct else next(iter(distinct))
        same.update(dict.fromkeys(distinct - {head}, head))

    def visit(e: Expr) -> Any:
        """Its rows and columns."""
        if e.op in _CONSTANTS:
            rows, cols = (_TOLD if size == 1 and e.op == "ones" else object() for size in e.shape)
            cols = rows if e.op == "identity" else cols
            occurrences.extend((e, size) for size in (rows, cols)[: 1 + (e.shape[1] != 1)])
            return rows, cols
        parts = list(e.args[2:]) if e.op == "named" else e.parts
        shapes = list(map(visit, parts))
        match e.op, *shapes:
            case op, a, b if op in ("add", "sub", *COMPARISONS):
                if parts[0].shape == parts[1].shape:
                    join(a[0], b[0])
                    join(a[1], b[1])
                return a
            case "mul", a, b if not parts[0].is_scalar and not parts[1].is_scalar:
                join(a[1], b[0])
                return a[0], b[1]
            case "mul", a, b:
                return b if parts[0].is_scalar else a
            case "transpose", a:
                return a[::-1]
            case "neg" | "group" | "expect" | "div" | "sum" | "cases", a, *_:
                return a
            case "inverse" | "pow", a, *_:
                join(*a)
                return a
            case "diag", a:
                return a[0], a[0]
            case "cov", a, b:
                return a[0], b[0]
            case "grad", a, *_ if parts[1].is_scalar:
                return a
            case "grad", a, *_ if not parts[0].is_scalar:
                return _TOLD, a[0]
            case "trace" | "det" | "invertible", a:
                join(*a)
            case "normal", v, mean, spread:
                join(v[0], mean[0], *spread)
            case "entry", a, *_:
                join(_TOLD, *a)
            case "row" | "column", a, _:
                join(_TOLD, a[e.op == "column"])
                return a[e.op == "row"], _TOLD
            case "block", *blocks:
                width = e.args[0]
                for k, block in enumerate(blocks):
                    join(block[0], blocks[k - k % width][0])
                    join(block[1], blocks[k % width][1])
        return _TOLD, _TOLD

    whole = visit(root)
    if root.shape:
        join(_TOLD, *whole)
    found = {e for e, size in occurrences if find(size) != _TOLD}
    # In ‖y - b1‖² = … + b² 1ᵀ1 there is one 1, and one place that tells its size is enough.
    for op in ("identity", "ones"):
        sizes = {size for e, _ in occurrences if e.op == op for size in e.shape} - {1}
        if len(sizes) == 1 and any(
            e.op == op and e.shape[0] != 1 and find(size) == _TOLD for e, size in occurrences
        ):
            found = {e for e in found if e.op != op}
    return found
