"""The one minimiser of a function of one number, and points that rival a supposed minimiser."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise, product

import sympy

from .arithmetic import Matrix, Undefined

STEPS = [Fraction(1, k) for k in (1, 2, 64, 4096)]


def neighbours(point: Matrix) -> Iterator[Matrix]:
    """The point with one entry moved, by less and less."""
    for step, i, j, sign in product(STEPS, range(len(point)), range(len(point[0])), (1, -1)):
        moved = [list(row) for row in point]
        moved[i][j] += sign * step
        yield moved


def minimiser(f: sympy.Expr, t: sympy.Symbol, negate: bool) -> sympy.Expr:
    """The one minimiser of a function that is, or whose logarithm is, piecewise quadratic."""
    if f.has(sympy.exp) and f.is_positive:
        f = sympy.log(f)
    f = sympy.expand_log(-f if negate else f).as_independent(t, as_Add=True)[1]
    corners = [a for a in f.atoms(sympy.Abs) if a.has(t)]
    if not all(a.args[0].diff(t).is_Rational for a in corners):
        raise Undefined
    kinks = sorted({0, *(-a.args[0].subs(t, 0) / a.args[0].diff(t) for a in corners)})
    candidates = set(kinks)
    for low, high in pairwise([-sympy.oo, *kinks, sympy.oo]):
        inside = (max(low, kinks[0] - 1) + min(high, kinks[-1] + 1)) / sympy.S(2)
        piece = f.xreplace({a: a.args[0] * sympy.sign(a.args[0].subs(t, inside)) for a in corners})
        slope = piece.diff(t).expand()
        curvature = slope.diff(t)
        if curvature.is_positive and not curvature.has(t):
            candidates.add(min(max(-slope.subs(t, 0) / curvature, low), high))
        elif curvature != 0 or low == -sympy.oo and slope >= 0 or high == sympy.oo and slope <= 0:
            raise Undefined  # a straight piece is least at a kink, unless it never rises
    (least, best), *others = sorted((f.subs(t, c).evalf(50), c) for c in candidates)
    if others and others[0][0] - least < 1e-30:
        raise Undefined
    return best
