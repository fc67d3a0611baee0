"""Means, Gaussian laws and independence, for values given in each equally likely outcome."""

from collections import Counter
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import Any

from . import arithmetic, gaussian
from .arithmetic import Dual, Matrix, Undefined, add, is_zero, multiply, scale, subtract, transpose


def mean(outcomes: list[Matrix]) -> Matrix:
    def over_sources(x: Any) -> Any:
        if isinstance(x, Dual):
            return Dual(x.depth, over_sources(x.value), over_sources(x.slope))
        return gaussian.mean(x)

    total = scale(reduce(add, outcomes), Fraction(1, len(outcomes)))
    return [[over_sources(x) for x in row] for row in total]


def covariance(a: list[Matrix], b: list[Matrix]) -> Matrix:
    second = mean([multiply(x, transpose(y)) for x, y in zip(a, b, strict=True)])
    return subtract(second, multiply(mean(a), transpose(mean(b))))


def is_normal(outcomes: list[Matrix], centre: Matrix, spread: Matrix) -> bool:
    """A mixture is Gaussian only if each part is that Gaussian; no higher polynomial is one."""
    for v in outcomes:
        higher = [c for (x,) in v for m, c in gaussian.terms(x).items() if len(m) > 1]
        gaps = subtract(mean([v]), centre), subtract(covariance([v], [v]), spread)
        if not all(map(is_zero, ([higher], *gaps))):
            return False
    return True


def are_independent(a: list[Matrix], b: list[Matrix]) -> bool:
    """Raises Undefined if it can neither show it nor find correlated powers."""
    entries = [[x for v in outcomes for (x,) in v] for outcomes in (a, b)]
    in_a, in_b = ({*gaussian.sources(*x)} for x in entries)
    if in_a.isdisjoint(in_b) and _outcomes_pair_freely(a, b):
        return True
    if not is_zero(covariance(a, b)):
        return False
    is_affine = all(gaussian.degree(x) <= 1 for x in entries[0] + entries[1])
    if is_affine and len({*map(_key, a)}) == len({*map(_key, b)}) == 1:
        return True  # jointly Gaussian, and uncorrelated
    if not is_zero(covariance(*map(_with_squares, (a, b)))):
        return False
    raise Undefined


def _with_squares(outcomes: list[Matrix]) -> list[Matrix]:
    """Each column with the squares of its entries below it, where these are quick to take."""
    is_quick = all(gaussian.degree(x) <= 1 for v in outcomes for (x,) in v)
    return [v + [[x * x] for (x,) in v if is_quick] for v in outcomes]


def _outcomes_pair_freely(a: list[Matrix], b: list[Matrix]) -> bool:
    xs, ys = [*map(_key, a)], [*map(_key, b)]
    of_a, of_b, of_both = Counter(xs), Counter(ys), Counter(zip(xs, ys, strict=True))
    return all(of_both[x, y] * len(a) == of_a[x] * of_b[y] for x, y in product(of_a, of_b))


def _key(v: Matrix) -> tuple[Any, ...]:
    return tuple(frozenset(gaussian.terms(x).items()) for (x,) in v)


def with_moments(centre: Matrix, spread: Matrix, first_name: int) -> Matrix:
    """A Gaussian column: Lz + centre, where spread = LDLᵀ and the sources z have variances D."""
    if not arithmetic.is_definite(spread, strictly=False):
        raise Undefined
    v = centre
    for k in range(len(spread)):
        if not isinstance(pivot := spread[k][k], int | Fraction):
            raise Undefined
        if pivot:
            column = scale(transpose([spread[k]]), 1 / Fraction(pivot))
            z = gaussian.Polynomial({(gaussian.Source(first_name + k, Fraction(pivot)),): 1})
            v = add(v, scale(column, z))
            spread = subtract(spread, multiply(column, [spread[k]]))
    return v
