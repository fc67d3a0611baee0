"""Expressions that the algebra works out, where `check` only confirms."""

from typing import Any

from .core.rewriting import Poly, monic
from .core.theory import Theory
from .language.clock import Undecided, time_limit
from .language.convert import as_expr, statements
from .language.expr import Expr, difference, number


def expand(value: Any, given: Any = (), seconds: float = 1.0) -> Expr:
    """The expression multiplied out, with gradients, sums and expectations worked out."""
    e = as_expr(value)
    result = _normal_form(e, statements(given), seconds)[0]
    if result.shape == e.shape:
        return result
    if result is number(0):
        return Expr("zeros", *e.shape)
    identity = Expr("identity", e.shape[0])
    return identity if result is number(1) else result * identity


def _normal_form(e: Expr, given: list[Expr], seconds: float = 1.0) -> tuple[Expr, Poly]:
    try:
        with time_limit(seconds):
            theory = Theory(e, given)
            theory.poly(e)
            theory.refine()
            return theory.expression(theory.poly(e)), theory.poly(e)
    except (Undecided, RecursionError) as obstacle:
        raise ValueError(f"cannot expand {e}: {obstacle}") from None


def solve(equation: Any, unknown: Any, given: Any = ()) -> Expr:
    """The solution of an equation that is linear in a vector or a scalar, checked both ways.

    It holds wherever the inverse in it exists.
    """
    from .verdict import decide  # whose reports use `expand`

    equation, x, given = as_expr(equation), as_expr(unknown), statements(given)
    if equation.op != "eq" or difference(equation).shape != x.shape or x.shape[1] != 1:
        raise ValueError(f"solve needs one equation whose sides have the shape of a column {x}")
    residual = difference(equation)  # A x − c
    slope, constant = Expr("grad", residual, x, x).T, -residual.subs({x: 0})
    if terms := _normal_form(slope, given)[1]:
        factor = monic(terms)[0]  # so that 2A x = 2c gives A⁻¹c
        slope, constant = expand(slope / factor, given), expand(constant / factor, given)
    solution = constant / slope if slope.is_scalar else slope.I * constant
    solved = Expr("eq", x, solution)
    both_ways = ((solved, equation), (equation, solved))
    if x in solution.free or not all(decide(a, [*given, b]) for a, b in both_ways):
        raise ValueError(f"cannot solve {equation} for {x}: it is not linear with one solution")
    return solution
