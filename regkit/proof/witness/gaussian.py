"""Exact Gaussian values: polynomials in independent Gaussian sources, each of mean zero."""

from __future__ import annotations

import math
from collections import Counter
from fractions import Fraction
from typing import Any, NamedTuple

import sympy

from ..language.clock import tick


class Source(NamedTuple):
    name: int
    variance: Fraction  # any rational will do, where a standard deviation would be irrational

    def moment(self, k: int) -> Any:
        """E[zᵏ] = 1·3·…·(k − 1) σᵏ for even k."""
        return 0 if k % 2 else math.prod(range(1, k, 2)) * self.variance ** (k // 2)


Terms = dict[tuple[Source, ...], Any]


class Polynomial:
    """Never constant: where the sources cancel, the result is a plain number."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, _COEFFICIENTS):
            return NotImplemented
        return _collected([*self.terms.items(), *terms(other).items()])

    def __mul__(self, other: Any) -> Any:
        if not isinstance(other, _COEFFICIENTS):
            return NotImplemented
        tick()
        pairs = ((a, b) for a in self.terms.items() for b in terms(other).items())
        return _collected([(tuple(sorted(m + n)), c * d) for (m, c), (n, d) in pairs])

    __radd__, __rmul__ = __add__, __mul__

    def __repr__(self) -> str:
        return str(as_sympy(self, sources(self)))


_COEFFICIENTS = (Polynomial, int, Fraction, sympy.Expr)


def _collected(items: list[tuple[tuple[Source, ...], Any]]) -> Any:
    total: Terms = {}
    for product, c in items:
        total[product] = total.get(product, 0) + c
    total = {product: c for product, c in total.items() if c != 0}
    return Polynomial(total) if any(total) else total.get((), 0)


def terms(x: Any) -> Terms:
    return x.terms if isinstance(x, Polynomial) else {(): x}


def sources(*values: Any) -> list[Source]:
    return sorted({z for x in values for product in terms(x) for z in product})


def degree(x: Any) -> int:
    return max(map(len, terms(x)))


def mean(x: Any) -> Any:
    return sum(
        c * math.prod(z.moment(k) for z, k in Counter(product).items())
        for product, c in terms(x).items()
    )


def at_a_point(x: Any) -> Any:
    """The value where the sources take unremarkable values, which no small number equals."""

    def value(z: Source) -> Fraction:
        return (-1) ** z.name * z.variance * Fraction(z.name + 2, int(sympy.prime(z.name + 5)))

    return sum(c * math.prod(map(value, product)) for product, c in terms(x).items())


def as_sympy(x: Any, order: list[Source]) -> Any:
    """In standard Gaussians z1, z2, …, numbered in this order."""

    def standard(z: Source) -> Any:
        return sympy.sqrt(z.variance) * sympy.Symbol(f"z{order.index(z) + 1}")

    return sympy.Add(*(c * sympy.Mul(*map(standard, product)) for product, c in terms(x).items()))
