"""What the shapes in a claim take for granted, and a verdict must therefore list."""

from typing import Any

from .convert import size_scalars
from .expr import Expr, as_expr, size_symbol, walk


def size_conditions(*roots: Expr) -> list[Expr]:
    """That n − d is at least 1, that y has a fifth entry, or that a sum's limit m is positive."""
    least: dict[Any, int] = {}
    for e in walk(*roots):
        for size in e.shape:
            if not isinstance(size, int):
                least[size] = max(least.get(size, 1), e.args[1] + 1 if e.op == "unit" else 1)
    needed = [(*size.as_coeff_Add(), k) for size, k in least.items() if not _is_at_least(size, k)]
    conditions = [s >= 1 for s in size_scalars(*roots) if not _goes_without_saying(s, roots)]
    return list(dict.fromkeys(conditions + [as_expr(rest) >= k - c for c, rest, k in needed]))


def _is_at_least(size: Any, k: int) -> bool:
    """Whatever whole numbers from 1 up its symbols stand for."""
    terms = size.as_coefficients_dict()
    return all(c > 0 for term, c in terms.items() if term != 1) and sum(terms.values()) >= k


def _goes_without_saying(s: Expr, roots: tuple[Expr, ...]) -> bool:
    """Whether s was declared to count from 1, or counts the rows or columns of a matrix."""
    if s is size_symbol(s.args[0]):
        return True
    sides = {str(size) for e in walk(*roots) if _is_matrix(e) for size in e.shape}
    return s.args[0] in sides and not s.is_a("nonnegative")


def _is_matrix(e: Expr) -> bool:
    """An index and an indexed symbol only have the length of the sum that they stand in."""
    if e.op == "symbol":
        return not e.is_a("index") and not e.is_a("indexed")
    return e.op in ("identity", "ones", "zeros")
