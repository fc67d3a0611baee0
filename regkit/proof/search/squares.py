"""A search for squares that an expression may be the sum of. The core checks what it finds."""

from fractions import Fraction
from itertools import combinations
from typing import Any, Protocol

from ..language.expr import Expr, number

MAX_ROOTS = 8


class Letters(Protocol):
    """What the search reads of the core's polynomials."""

    loops: dict[str, str]
    traces: dict[str, str]
    mirror: dict[str, str]

    def poly(self, e: Expr) -> dict[tuple[int, str, int, str], Any]: ...
    def spell(self, letters: str) -> Expr: ...
    def flip(self, word: str) -> str: ...


def likely_squares(theory: Letters, e: Expr) -> list[Expr]:
    """Expressions c whose squares, ‖c‖² or cᵀc, are worth trying."""
    if not e.is_scalar:
        return [e]  # a projection is its own square
    roots = list(dict.fromkeys(c for m in theory.poly(e) for c in _roots(theory, m[3])))
    roots = roots[:MAX_ROOTS]
    pairs = [(a, b) for a, b in combinations(roots, 2) if a.shape == b.shape]
    sums = [c for a, b in pairs for c in (a - b, a + b)]
    return roots + sums + _completed(theory, e, roots)


def _roots(theory: Letters, scalars: str) -> list[Expr]:
    """Things whose squares or inner products give this product of scalar letters."""
    half = scalars[::2]
    if half == scalars[1::2]:
        return [theory.spell(half) if half else number(1)]
    found = []
    for letter in scalars:
        others = scalars.replace(letter, "", 1)
        if word := theory.loops.get(letter):  # uᵀMv suggests v and Mv
            for column in (word[-1], word[1:], word[len(word) // 2 :], theory.mirror[word[0]]):
                found.append(theory.spell(column))
            if letter in others:  # (uᵀv)²/n suggests u (uᵀv)/n
                found += [theory.spell(others + end) for end in (word[-1], theory.flip(word[0]))]
        elif word := theory.traces.get(letter):
            found += [
                theory.spell(x) for x in (word[len(word) // 2 :], word[: len(word) // 2]) if x
            ]
    return [c.T if c.op == "transpose" and 1 not in c.shape else c for c in found]


def _completed(theory: Letters, rest: Expr, roots: list[Expr]) -> list[Expr]:
    """Complete the square in one root after another."""

    def weight(a: Expr, b: Expr) -> Fraction:
        product, left = theory.poly(Expr("trace", a.T * b)), theory.poly(rest)
        return (
            Fraction(left.get(max(product), 0)) / product[max(product)] if product else Fraction()
        )

    squares = []
    for k, root in enumerate(roots):
        if (c := weight(root, root)) > 0:
            completed = root
            for other in roots[k + 1 :]:
                if other.shape == root.shape:
                    completed += number(weight(root, other) / (2 * c)) * other
            squares.append(completed)
            rest -= number(c) * Expr("sqnorm", completed)
    return squares
