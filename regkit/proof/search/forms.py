"""A search for a sum of weighted squares, c·AᵀPA with c and P semidefinite. The core checks it.

The halves A are read off the ends of the words, alone and in sums and differences of two. Two
columns also give the determinant of their 2×2 Gram matrix, as in Cauchy–Schwarz.
"""

from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement, product
from typing import NamedTuple

from ..algebra.letters import columns, flip, rotations, rows, spell
from ..algebra.matrices import Algebra
from ..algebra.polynomials import ONE, Poly, expression, term
from ..language.expr import Expr, number
from ..language.shapes import SCALAR, Shape
from .simplex import nonnegative_weights

MAX_HALVES, MAX_MULTIPLIERS = 7, 6  # the first is for each shape


class Square(NamedTuple):
    written: Expr
    value: Poly


def weighted_squares(
    algebra: Algebra, target: Poly, shape: Shape, signed: dict[Expr, Poly]
) -> list[Expr]:
    """Squares of which the target is a nonnegative combination; `signed` are semidefinite."""
    algebra = algebra.copy()
    halves, squares = _halves(algebra, target, shape), list[Square]()
    multipliers = _multipliers(algebra, target, signed)
    middles = [Square(number(1), ONE), *(Square(*x) for x in signed.items() if not x[0].is_scalar)]
    for middle in middles:  # the search stops at the fewest that are enough
        for (height, _), group in halves.items():
            if middle.written.is_scalar or middle.written.shape[0] == height:
                for square, c in product(_squares(algebra, group, middle, shape), multipliers):
                    value = algebra.tidy(c * square.value)
                    squares.append(Square(expression(c) * square.written, value))
        values = [algebra.tidy(square.value) for square in squares]
        if weights := nonnegative_weights(values, algebra.tidy(target)):
            return [square.written for square, c in zip(squares, weights, strict=True) if c]
    return []


def _halves(algebra: Algebra, target: Poly, shape: Shape) -> dict[Shape, list[Square]]:
    words = [m.word for m in target]
    for s in sorted(target.letters):
        if s in algebra.inverted and s.meaning.is_scalar:
            words += [
                algebra.inner_products.get(x, ()) for x in sorted(algebra.inverted[s].letters)
            ]
        words += [algebra.inner_products.get(s, ()), *rotations(algebra.traces.get(s, ()))]
    ends = [w[-k:] for x in words for w in (x, flip(x)) for k in range(1, (len(w) + 3) // 2) if w]
    # An inverse Z of BᵀPB is Z BᵀPB Z, so B Z and P B Z are halves too.
    ends += [
        m.word[-k:] + end
        for end in ends
        for m in algebra.inverted.get(end[0], ())
        for k in range(1, max(m.length, 2) if m.word else 0)
    ]
    if shape == SCALAR:
        ends += [
            (x,) for x in algebra.alphabet.matrices() if x.is_column and x.meaning.op == "ones"
        ]
    groups = {} if shape == SCALAR else {shape: [Square(Expr("identity", shape[0]), ONE)]}
    for end in sorted(dict.fromkeys(ends), key=len):
        if shape == SCALAR or columns(end) == shape[1]:
            group, value = groups.setdefault((rows(end), columns(end)), []), algebra.tidy(term(end))
            if len(group) < MAX_HALVES and all(value != known.value for known in group):
                group.append(Square(spell(end), value))
    return groups


def _multipliers(algebra: Algebra, target: Poly, signed: dict[Expr, Poly]) -> list[Poly]:
    """The target's own nonnegative coefficients, and λ and λ² for a λ inside an inverse."""
    usable = {x for e, p in signed.items() if e.is_scalar and len(p) == 1 for x in p.letters}
    usable = {x for x in usable if x.meaning in signed and x not in algebra.inner_products}
    bags = [
        (),
        *(tuple(s for s in m.scalars if s in usable - algebra.traces.keys()) for m in target),
    ]
    inside = sorted({x for p in algebra.inverted.values() if not p.is_scalar for x in p.letters})
    for k in (1, 2):
        bags += combinations_with_replacement([x for x in inside if x in usable], k)
    return [term((), bag) for bag in dict.fromkeys(bags)][:MAX_MULTIPLIERS]


def _squares(
    algebra: Algebra, halves: list[Square], middle: Square, shape: Shape
) -> Iterator[Square]:
    def between(a: Square, b: Square) -> Poly:
        p = algebra.times(a.value.T, middle.value, b.value)
        return algebra.trace(p, a.written.shape[1]) if shape == SCALAR else p

    def written(a: Expr) -> Expr:
        square = a.T * middle.written * a
        return Expr("trace", square) if shape == SCALAR else square

    own = [between(a, a) for a in halves]
    yield from (Square(written(a.written), value) for a, value in zip(halves, own, strict=True))
    for (a, aa), (b, bb) in combinations(zip(halves, own, strict=True), 2):
        ab = between(a, b)
        yield Square(written(a.written - b.written), aa + bb - ab - ab.T)
        yield Square(written(a.written + b.written), aa + bb + ab + ab.T)
        if shape == SCALAR and a.written.shape[1] == 1 != a.written.shape[0]:
            both = Expr("block", 2, a.written, b.written)
            yield Square(Expr("det", both.T * middle.written * both), aa * bb - ab * ab)
