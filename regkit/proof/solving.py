"""Expressions that the algebra works out, where `check` only confirms."""

from typing import Any

from .convert import as_expr
from .core.clock import Undecided, time_limit
from .core.theory import Theory
from .expr import Expr, difference, number


def expand(value: Any, given: Any = (), seconds: float = 1.0) -> Expr:
    """The expression multiplied out, with gradients, sums and expectations worked out."""
    from .verdict import statements

    e = as_expr(value)
    try:
        with time_limit(seconds):
            theory = Theory(e, statements(given))
            theory.poly(e)
            theory.refine()
            result = theory.expression(theory.poly(e))
    except Undecided as obstacle:
        raise ValueError(f"cannot expand {e}: {obstacle}") from None
    if result.shape == e.shape:
        return result
    if result is number(0):
        return Expr("zeros", *e.shape)
    identity = Expr("identity", e.shape[0])
    return identity if result is number(1) else result * identity


def solve(equation: Any, unknown: Any, given: Any = ()) -> Expr:
    """The solution of an equation that is linear in a vector or a scalar, checked both ways.

    It holds wherever the inverse in it exists.
    """
    from .verdict import decide, statements

    equation, x, given = as_expr(equation), as_expr(unknown), statements(given)
    if equation.op != "eq" or difference(equation).shape != x.shape or x.shape[1] != 1:
        raise ValueError(f"solve needs one equation whose sides have the shape of a column {x}")
    residual = difference(equation)
    # residual = A x − c
    slope, constant = Expr("grad", residual, x, x).T, -residual.subs({x: 0})
    if str(expand(slope, given)).startswith("-"):
        slope, constant = -slope, -constant
    slope, constant = expand(slope, given), expand(constant, given)
    solution = constant / slope if slope.is_scalar else slope.I * constant
    solved = Expr("eq", x, solution)
    both_ways = ((solved, equation), (equation, solved))
    if x in solution.free or not all(decide(a, [*given, b]) for a, b in both_ways):
        raise ValueError(f"cannot solve {equation} for {x}: it is not linear with one solution")
    return solution
