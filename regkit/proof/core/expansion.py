"""Expressions that the algebra works out, where `check` only confirms."""

from typing import Any

from ..language.clock import Undecided, time_limit
from ..language.convert import as_expr, statements
from ..language.expr import Expr, number
from .rewriting import Poly
from .theory import Theory


def expand(value: Any, given: Any = (), seconds: float = 1.0) -> Expr:
    """The expression multiplied out, with gradients, sums and expectations worked out."""
    e = as_expr(value)
    result = normal_form(e, statements(given), seconds)[0]
    if result.shape == e.shape:
        return result
    if result is number(0):
        return Expr("zeros", *e.shape)
    identity = Expr("identity", e.shape[0])
    return identity if result is number(1) else result * identity


def normal_form(e: Expr, given: list[Expr], seconds: float = 1.0) -> tuple[Expr, Poly]:
    try:
        with time_limit(seconds):
            theory = Theory(e, given)
            theory.poly(e)
            theory.refine()
            return theory.expression(theory.poly(e)), theory.poly(e)
    except (Undecided, RecursionError) as obstacle:
        raise ValueError(f"cannot expand {e}: {obstacle}") from None
