"""Expressions that the algebra works out, where `check` only confirms."""

from typing import Any

from ..algebra.polynomials import Poly, expression
from ..language.clock import Undecided, time_limit
from ..language.convert import as_expr, statements
from ..language.expr import Expr
from .translation import Translation


def expand(value: Any, given: Any = (), seconds: float = 1.0) -> Expr:
    """The expression multiplied out, with gradients, sums and expectations worked out."""
    e = as_expr(value)
    return expression(normal_form(e, statements(given), seconds), e.shape)


def normal_form(e: Expr, given: list[Expr], seconds: float = 1.0) -> Poly:
    try:
        with time_limit(seconds):
            known = Translation(e, given)
            known.poly(e)
            known.refine()
            return known.poly(e)
    except (Undecided, RecursionError) as obstacle:
        raise ValueError(f"cannot expand {e}: {obstacle}") from None
