"""Exact numbers and small matrices of them, for evaluating an expression at one instance.

A number is an int or a Fraction; a sympy number once a logarithm, root or π has entered; or a
dual number inside a gradient. A matrix is a list of rows.
"""

from dataclasses import dataclass
from fractions import Fraction
from operator import mul
from typing import Any

import mpmath
import sympy

from ..language.clock import tick
from . import gaussian, irrational
from .irrational import Undefined

Matrix = list[list[Any]]
_HUGE = 2**20_000  # the limit on a fraction


@dataclass(frozen=True)
class Dual:
    """value + slope·t with t² = 0, which carries a derivative through any calculation."""

    depth: int  # nested gradients each have their own t
    value: Any
    slope: Any

    def _parts(self, other: Any) -> tuple[int, Any, Any, Any, Any]:
        depth = max(self.depth, getattr(other, "depth", 0))
        return depth, *split(self, depth), *split(other, depth)

    def __add__(self, other: Any) -> "Dual":
        depth, a, da, b, db = self._parts(other)
        return Dual(depth, a + b, da + db)

    def __mul__(self, other: Any) -> "Dual":
        depth, a, da, b, db = self._parts(other)
        return Dual(depth, a * b, a * db + da * b)

    __radd__, __rmul__ = __add__, __mul__


def split(x: Any, depth: int) -> tuple[Any, Any]:
    return (x.value, x.slope) if isinstance(x, Dual) and x.depth == depth else (x, 0)


def sign(x: Any) -> int:
    """-1, 0 or 1, for certain. Raises Undefined where it cannot be certain."""
    if isinstance(x, Dual):
        return sign(x.value)
    if isinstance(x, gaussian.Polynomial):
        return _sign_almost_surely(x)
    if isinstance(x, sympy.Expr) and not x.is_Rational:
        return irrational.sign(x)
    return bool(x > 0) - bool(x < 0)


def _sign_almost_surely(x: gaussian.Polynomial) -> int:
    """Of a semidefinite quadratic, such as a sum of squares of Gaussians."""
    if gaussian.degree(x) == 2:
        basis = [(), *((z,) for z in gaussian.sources(x))]
        form = [
            [x.terms.get(tuple(sorted(a + b)), 0) * (2 if a == b else 1) for b in basis]
            for a in basis
        ]
        for s in (1, -1):
            if is_definite(scale(form, s), strictly=False):
                return s
    raise Undefined


def reciprocal(x: Any) -> Any:
    if isinstance(x, Dual):
        r = reciprocal(x.value)
        return Dual(x.depth, r, -1 * x.slope * r * r)
    if isinstance(x, gaussian.Polynomial) or not sign(x):
        raise Undefined
    return 1 / x if isinstance(x, sympy.Expr) else x if x in (1, -1) else 1 / Fraction(x)


def apply(function: str, x: Any) -> Any:
    """log, exp or abs."""
    if isinstance(x, Dual):
        value = apply(function, x.value)
        slope = value if function == "exp" else reciprocal(x.value)
        return Dual(x.depth, value, x.slope * (slope * value if function == "abs" else slope))
    if isinstance(x, gaussian.Polynomial) and function != "abs":
        raise Undefined
    if not getattr(x, "free_symbols", None):
        if function == "abs":
            return sign(x) * x
        if sign(x) < 1 if function == "log" else sign(x * x - 10**6) > 0:
            raise Undefined
    elif function == "log" and not x.is_positive:
        raise Undefined
    result = {"log": sympy.log, "exp": sympy.exp, "abs": sympy.Abs}[function](x)
    return Fraction(result.p, result.q) if result.is_Rational else result


def eye(size: int) -> Matrix:
    return [[int(i == j) for j in range(size)] for i in range(size)]


def unit(size: int, k: int) -> Matrix:
    return [[int(i == k)] for i in range(size)]


def transpose(a: Matrix) -> Matrix:
    return [list(column) for column in zip(*a, strict=True)]


def add(a: Matrix, b: Matrix) -> Matrix:
    return [[x + y for x, y in zip(r, s, strict=True)] for r, s in zip(a, b, strict=True)]


def subtract(a: Matrix, b: Matrix) -> Matrix:
    return add(a, scale(b, -1))


def scale(a: Matrix, c: Any) -> Matrix:
    return [[c * x for x in row] for row in a]


def multiply(a: Matrix, b: Matrix) -> Matrix:
    columns, result = transpose(b), []
    for row in a:
        tick()
        result.append([sum(map(mul, row, column)) for column in columns])
    corner = result[0][0]
    if isinstance(corner, int | Fraction) and abs(corner.numerator) + corner.denominator > _HUGE:
        raise Undefined
    return result


def echelon(a: Matrix) -> tuple[Matrix, list[int]]:
    """The reduced row echelon form, and its pivot columns."""
    a, pivots = list(a), list[int]()
    for j in range(len(a[0])):
        k = len(pivots)
        i = next((i for i in range(k, len(a)) if sign(a[i][j])), None)
        if i is not None:
            tick()
            a[i], a[k] = a[k], scale([a[i]], reciprocal(a[i][j]))[0]
            for i, row in enumerate(a):
                if i != k and row[j] != 0:
                    a[i] = add([row], scale([a[k]], -1 * row[j]))[0]
            pivots.append(j)
    return a, pivots


def inverse(a: Matrix) -> Matrix:
    size = len(a)
    reduced, pivots = echelon([row + unit for row, unit in zip(a, eye(size), strict=True)])
    if pivots != list(range(size)):
        raise Undefined
    return [row[size:] for row in reduced]


def rank(a: Matrix) -> int:
    return len(echelon(a)[1])


def trace(a: Matrix) -> Any:
    return sum(row[k] for k, row in enumerate(a))


def determinant(a: Matrix) -> Any:
    """By Faddeev and LeVerrier, who divide by no entry, so that any kind of number will do."""
    m, c = scale(a, 0), Fraction(1)
    for k in range(1, len(a) + 1):
        m = multiply(a, add(m, scale(eye(len(a)), c)))
        c = Fraction(-1, k) * trace(m)
    return (-1) ** len(a) * c


def root(a: Matrix) -> Matrix:
    """The semidefinite root, if a is diagonal or 2×2, or the root is rational and simple."""
    if not all(isinstance(x, int | Fraction) for row in a for x in row):
        raise Undefined
    if not is_definite(a, strictly=False):
        raise Undefined
    if not any(x for i, row in enumerate(a) for j, x in enumerate(row) if i != j):
        return [[_square_root(x) for x in row] for row in a]
    if len(a) == 2:
        s = _square_root(determinant(a))
        return scale(add(a, scale(eye(2), s)), reciprocal(_square_root(trace(a) + 2 * s)))
    with mpmath.workdps(40):
        values, q = mpmath.eigsy(mpmath.matrix([[mpmath.mpmathify(x) for x in row] for row in a]))
        rough = q * mpmath.diag([mpmath.sqrt(abs(x)) for x in values]) * q.T
        guess = [[Fraction(str(x)).limit_denominator(10**8) for x in row] for row in rough.tolist()]
    if multiply(guess, guess) != a or not is_definite(guess, strictly=False):
        raise Undefined
    return guess


def _square_root(x: Any) -> Any:
    result = sympy.sqrt(x)
    return Fraction(result.p, result.q) if result.is_Rational else result


def is_zero(a: Matrix) -> bool:
    """One entry that is certainly not zero decides, whatever is known of the others."""
    doubt = None
    for x in (c for row in a for entry in row for c in gaussian.terms(entry).values()):
        try:
            if sign(x):
                return False
        except Undefined as error:
            doubt = error
    if doubt:
        raise doubt
    return True


def is_definite(a: Matrix, strictly: bool) -> bool:
    """Whether a is symmetric and positive (semi)definite, by repeated Schur complements."""
    if not is_zero(subtract(a, transpose(a))):
        return False
    while a:
        (pivot, *row), rest = a[0], [r[1:] for r in a[1:]]
        if sign(pivot) < strictly or not sign(pivot) and not is_zero([row]):
            return False
        a = rest
        if rest and sign(pivot):
            a = add(rest, scale(multiply(transpose([row]), [row]), -1 * reciprocal(pivot)))
    return True
