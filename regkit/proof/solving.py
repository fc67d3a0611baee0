"""The solution of a linear equation, worked out by the algebra and confirmed by the checker."""

from typing import Any

from .checking import decide
from .core.expansion import expand, normal_form
from .language.convert import as_expr, statements
from .language.errors import InputError
from .language.expr import Expr, difference


def solve(equation: Any, unknown: Any, given: Any = ()) -> Expr:
    """The solution of an equation that is linear in a vector or a scalar, checked both ways.

    It holds wherever the inverse in it exists.
    """
    equation, x, given = as_expr(equation), as_expr(unknown), statements(given)
    if equation.op != "eq" or difference(equation).shape != x.shape or x.shape[1] != 1:
        raise InputError(f"solve needs one equation whose sides have the shape of a column {x}")
    residual = difference(equation)  # A x − c
    slope, constant = Expr("grad", residual, x, x).T, -residual.subs({x: 0})
    if terms := normal_form(slope, given):
        factor = terms.monic()[0]  # so that 2A x = 2c gives A⁻¹c
        slope, constant = expand(slope / factor, given), expand(constant / factor, given)
    solution = constant / slope if slope.is_scalar else slope.I * constant
    solved = Expr("eq", x, solution)
    both_ways = ((solved, equation), (equation, solved))
    if x in solution.free or not all(decide(a, [*given, b]) for a, b in both_ways):
        raise InputError(f"cannot solve {equation} for {x}: it is not linear with one solution")
    return solution
