"""The exact value of an expression at one instance. Shares no algebra with the prover."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import pairwise, product
from typing import Any

import sympy

from ..language.clock import tick
from ..language.expr import Expr, difference, unfold, walk
from ..language.shapes import Size
from . import arithmetic
from .arithmetic import Matrix, Undefined

MAX_ENTRIES = 250_000
_PARTIAL = ("inverse", "div", "log", "pow")


class Instance:
    """A number for each size, and for each symbol a list that holds its matrix.

    A random symbol has 2, 4, 8, … matrices, which it takes in turn over equally likely outcomes.
    """

    def __init__(
        self, sizes: dict[str, int], values: dict[Expr, list[Matrix]], outcome: int = 0
    ) -> None:
        self.sizes, self.values, self.outcome = sizes, values, outcome
        self._memo: dict[Expr, Matrix] = {}
        self._parent: tuple[Instance, frozenset[Expr]] | None = None
        self._depth = 0

    def size(self, size: Size) -> int:
        if isinstance(size, int):
            return size
        if size.is_Symbol:
            return self.sizes[size.name]
        return int(size.xreplace({s: sympy.Integer(self.sizes[s.name]) for s in size.free_symbols}))

    def but(self, changes: dict[Expr, list[Matrix]]) -> Instance:
        changed = Instance(self.sizes, self.values | changes, self.outcome)
        changed._parent, changed._depth = (self, frozenset(changes)), self._depth
        return changed

    def outcomes(self, e: Expr) -> list[Instance]:
        if not e.random:
            return [self]
        random = {s: v for s, v in self.values.items() if s.random}
        each = [self.but(random) for _ in max(random.values(), key=len)]
        for k, instance in enumerate(each):
            instance.outcome = k
        return each

    def holds(self, statement: Expr) -> bool:
        """Whether the statement is true in every outcome."""
        return all(instance.is_true(statement) for instance in self.outcomes(statement))

    def check_defined(self, statement: Expr) -> None:
        """Raise Undefined unless all that is inverted is invertible, and the like."""
        for e in walk(statement, enter=lambda e: e.op not in (*_PARTIAL, "cases")):
            if e.op in (*_PARTIAL, "cases") and e.free <= self.values.keys():
                for instance in self.outcomes(e):
                    instance.value(e)

    def is_true(self, statement: Expr) -> bool:
        match (statement := unfold(statement)).form:
            case "for_all", body, i:
                return all(instance.is_true(body) for instance in self._each(i))
            case "invertible", a:
                return len(arithmetic.echelon(self.value(a))[1]) == self.size(a.shape[0])
            case "eq" | "ne", _, _:
                return arithmetic.is_zero(self.value(difference(statement))) == (
                    statement.op == "eq"
                )
        return arithmetic.is_definite(self.value(difference(statement)), statement.op == "gt")

    def _each(self, i: Expr) -> Iterator[Instance]:
        if (size := self.size(i.shape[0])) > MAX_ENTRIES:
            raise Undefined
        for k in range(size):
            tick()
            yield self.but({i: [arithmetic.unit(size, k)]})

    def value(self, e: Expr) -> Matrix:
        if self._parent and e.free.isdisjoint(self._parent[1]):
            return self._parent[0].value(e)
        if e not in self._memo:
            tick()
            self._memo[e] = self._compute(unfold(e))
        return self._memo[e]

    def scalar(self, e: Expr) -> Any:
        return self.value(e)[0][0]

    def _compute(self, e: Expr) -> Matrix:
        value, (rows, cols) = self.value, map(self.size, e.shape)
        if min(rows, cols) < 1 or rows * cols > MAX_ENTRIES:
            raise Undefined
        match e.form:
            case "number", x:
                return [[x.numerator if x.denominator == 1 else x]]
            case ("pi",):
                return [[sympy.pi]]
            case "symbol", name, *_ if e not in self.values:
                return [[self.sizes[name]]]
            case "symbol", *_:
                return self.values[e][self.outcome % len(self.values[e])]
            case "identity", _:
                return arithmetic.eye(rows)
            case "zeros" | "ones", _, _:
                return [[int(e.op == "ones")] * cols for _ in range(rows)]
            case "unit", _, k if k < rows:
                return arithmetic.unit(rows, k)
            case "add", a, b:
                return arithmetic.add(value(a), value(b))
            case "neg", a:
                return arithmetic.scale(value(a), -1)
            case "mul", a, b if a.is_scalar != b.is_scalar:
                factor, matrix = (a, b) if a.is_scalar else (b, a)
                return arithmetic.scale(value(matrix), self.scalar(factor))
            case "mul", a, b:
                return arithmetic.multiply(value(a), value(b))
            case "transpose", a:
                return arithmetic.transpose(value(a))
            case "inverse", a:
                return arithmetic.inverse(value(a))
            case "trace", a:
                return [[sum(row[k] for k, row in enumerate(value(a)))]]
            case "pow", a, p:
                return self._power(a, self.scalar(p))
            case "log" | "exp" | "abs", a:
                return [[arithmetic.apply(e.op, self.scalar(a))]]
            case "block", width, *blocks:
                bands = [map(value, blocks[k : k + width]) for k in range(0, len(blocks), width)]
                return [sum(row, []) for band in bands for row in zip(*band, strict=True)]
            case "sum", body, i:
                return reduce(arithmetic.add, (instance.value(body) for instance in self._each(i)))
            case "product", body, i:
                return [[math.prod(instance.scalar(body) for instance in self._each(i))]]
            case "expect", a:
                values = [instance.value(a) for instance in self.outcomes(a)]
                return arithmetic.scale(reduce(arithmetic.add, values), Fraction(1, len(values)))
            case "cases", *branches if not self._depth:
                pairs = zip(branches[::2], branches[1::2], strict=False)
                return value(next((v for v, c in pairs if self.is_true(c)), branches[-1]))
            case "grad", f, w, point:
                return self._gradient(f, w, value(point))
            case "argmin" | "argmax", f, w if rows == cols == 1 and not w.args[3]:
                t = sympy.Dummy("t", real=True)
                objective = sympy.sympify(self.but({w: [[[t]]]}).scalar(f))
                return [[_minimiser(objective, t, e.op == "argmax")]]
        raise Undefined

    def _power(self, a: Expr, p: Any) -> Matrix:
        if isinstance(p, int | Fraction) and p.denominator == 1 and -1000 <= p <= 1000:
            base = self.value(a.I if p < 0 else a)
            return reduce(arithmetic.multiply, [base] * abs(int(p)), arithmetic.eye(len(base)))
        if not a.is_scalar:
            raise Undefined
        if self.scalar(a) == 0 and arithmetic.sign(p) > 0:
            return [[0]]
        return [[arithmetic.apply("exp", p * arithmetic.apply("log", self.scalar(a)))]]

    def _gradient(self, f: Expr, w: Expr, point: Matrix) -> Matrix:
        depth, slopes = self._depth + 1, []
        for i, j in product(range(len(point)), range(len(point[0]))):
            moved = [list(row) for row in point]
            moved[i][j] = arithmetic.Dual(depth, point[i][j], 1)
            instance = self.but({w: [moved]})
            instance._depth = depth
            slopes.append(
                [[arithmetic.split(x, depth)[1] for x in row] for row in instance.value(f)]
            )
        if w.is_scalar:
            return slopes[0]
        flat = [x for slope in slopes for row in slope for x in row]
        width = len(flat) // len(point)
        return [flat[k : k + width] for k in range(0, len(flat), width)]


def _minimiser(f: sympy.Expr, t: sympy.Symbol, negate: bool) -> sympy.Expr:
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
