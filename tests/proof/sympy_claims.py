"""Random claims in plain sympy, and their truth at a point, with no help from regkit.

A point gives each symbol any value that its own assumptions allow, 0 and negative ones included.
"""

import operator
from decimal import Decimal

import mpmath
import sympy as sp

DIGITS = 600
SIGNS = [{}, {"positive": True}, {"nonnegative": True}, {"nonzero": True}, {"negative": True}]
FLOATS = [0.1, 0.5, 2.5, 1e-20, 6.022e23, 98765.4321987]
VALUES = [sp.Rational(v) for v in ("-3", "-1", "-1/2", "0", "1/3", "1", "2", "4")]
RELATIONS = {
    "==": operator.eq, "!=": operator.ne, ">": operator.gt,
    ">=": operator.ge, "<": operator.lt, "<=": operator.le,
}  # fmt: skip


class NoValue(Exception):
    """A division by zero, or a root or logarithm that is not real."""


class Vocabulary:
    """The symbols of one claim."""

    def __init__(self, rng):
        self.rng = rng
        self.reals = [sp.Symbol(name, real=True, **rng.choice(SIGNS)) for name in "ab"]
        self.limits = [sp.Symbol(name, integer=True, **rng.choice(SIGNS[:4])) for name in "mN"]
        self.y, self.k = sp.IndexedBase("y", real=True), sp.Symbol("k", integer=True)

    def leaf(self):
        rng = self.rng
        return sp.S(rng.choice([*self.reals * 3, *self.limits, 1, 2, rng.choice(FLOATS)]))

    def range(self):
        (m, N), choice = self.limits, self.rng.choice
        return self.k, choice([0, 1, 1, 2, m, m, -m]), choice([N, N, N, N - 1, N + m, 2 * N, 3])

    def scalar(self, depth):
        if depth == 0:
            return self.leaf()
        s, t = self.scalar(depth - 1), self.scalar(depth - 1)
        return self.rng.choice([
            s + t, s - t, s * t, s**2, sp.Abs(s), s / t if t != 0 else s, sp.sqrt(s**2 + 1),
            sp.log(1 + s**2), sp.log(1 + sp.exp(-self.reals[0] ** 2 - 50)),
        ])  # fmt: skip

    def claim(self):
        """A law, or something that looks like one."""
        rng, over, y = self.rng, self.range(), self.y[self.k]
        s, t = self.scalar(rng.choice([0, 1])), self.scalar(rng.choice([0, 0, 1]))
        m, count = rng.choice(self.limits), over[2] - over[1] + rng.choice([1, 1, 1, 0])
        x = rng.choice(FLOATS)
        typed = sp.Rational(*Decimal(repr(x)).as_integer_ratio())
        near_one = 1 + sp.Rational(1, 10**18)
        lhs, rhs = rng.choice([
            (sp.Sum(s, over), count * s),
            (sp.Sum(1, over), 2 * m),
            (sp.Sum(1, over) + m, rng.choice([1, 2])),
            (m * sp.Sum(y**2, over), 0),
            (s * sp.Sum(y**2, over), 0),
            (sp.Sum(s * y + t, over), s * sp.Sum(y, over) + count * t),
            (sp.log(sp.Product(sp.exp(y), over)), sp.Sum(y, over)),
            (sp.Product(s, over), s**count),
            (sp.Product(1 + y**2, over), 0),
            (sp.log(s * t, evaluate=False), sp.log(s, evaluate=False) + sp.log(t, evaluate=False)),
            (sp.log(1 + s**2 * sp.Rational(1, 10**25)), 0),
            (sp.sqrt(s**2 * t**2), s * t),
            ((s + t) ** 2, s**2 + t**2),
            (x * self.reals[0], typed * self.reals[0] * rng.choice([1, 1, near_one])),
            (s * t, 0),
        ])  # fmt: skip
        return sp.Rel(lhs, rhs, rng.choice(["==", "==", ">=", ">=", ">", "<="]), evaluate=False)

    def point(self):
        point = {}
        for s in (*self.reals, *self.limits):
            allowed = [v for v in VALUES if is_allowed(s, v)]
            point[s] = self.rng.choice(allowed)
        return point | {self.y[k]: self.rng.choice(VALUES) for k in range(-9, 10)}


def is_allowed(s, v):
    return all(getattr(v, f"is_{fact}") == truth for fact, truth in s.assumptions0.items())


def holds(relation, point):
    with mpmath.workdps(DIGITS):
        lhs, rhs = (value(side, point) for side in relation.args)
        # Nothing that is drawn here differs from zero by so little.
        is_level = abs(lhs - rhs) <= mpmath.mpf(10) ** (10 - DIGITS) * max(abs(lhs), abs(rhs), 1)
        return RELATIONS[relation.rel_op](0 if is_level else lhs - rhs, 0)


def value(e, point):
    """By the definitions. A sum whose upper limit is below its lower one is empty."""
    match e:
        case sp.Float():
            return mpmath.mpf(repr(float(e)))
        case sp.Rational():
            return mpmath.mpf(e.p) / e.q
        case sp.Symbol():
            return value(point[e], point)
        case sp.Indexed():
            return value(point[e.base[int(value(e.indices[0], point))]], point)
        case sp.Sum() | sp.Product():
            ((k, start, stop),) = e.limits
            ks = range(int(value(start, point)), int(value(stop, point)) + 1)
            terms = [value(e.function, point | {k: sp.Integer(j)}) for j in ks]
            return mpmath.fsum(terms) if isinstance(e, sp.Sum) else mpmath.fprod(terms)
        case _ if e is sp.E:
            return mpmath.e()
    parts = [value(part, point) for part in e.args]
    operation = {
        sp.Add: lambda *terms: mpmath.fsum(terms),
        sp.Mul: lambda *factors: mpmath.fprod(factors),
        sp.Pow: operator.pow,
        sp.log: mpmath.log,
        sp.exp: mpmath.exp,
        sp.Abs: abs,
    }[type(e)]
    try:
        result = operation(*parts)
    except ZeroDivisionError:
        raise NoValue from None
    if isinstance(result, mpmath.mpc) or not mpmath.isfinite(result):
        raise NoValue
    return result
