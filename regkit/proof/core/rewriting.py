"""Noncommutative polynomials over the rationals, and their reduction by known relations.

A monomial is a word of matrix letters, whose order matters, times a bag of scalar letters,
whose order does not. The empty word is the identity. Nothing here divides by anything but a
nonzero rational, so a polynomial that reduces to zero is zero wherever the relations hold.
"""

import heapq
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from ..language.clock import Undecided, tick

# (length, word, degree, sorted scalars): tuples then compare in a monomial order.
Monomial = tuple[int, str, int, str]
Coefficient = Any  # an int or a Fraction
Poly = dict[Monomial, Coefficient]

MAX_DEGREE = 1000


def monomial(word: str, scalars: str) -> Monomial:
    return len(word), word, len(scalars), "".join(sorted(scalars))


def term(word: str = "", scalars: str = "") -> Poly:
    return {monomial(word, scalars): 1}


def add(*polys: Poly) -> Poly:
    result: Poly = {}
    for p in polys:
        _accumulate(result, p, 1)
    return result


def scale(p: Poly, c: Coefficient) -> Poly:
    products = ((m, a * c) for m, a in p.items() if c)
    return {m: a.numerator if a.denominator == 1 else a for m, a in products}


def subtract(p: Poly, q: Poly) -> Poly:
    return add(p, scale(q, -1))


def multiply(p: Poly, q: Poly) -> Poly:
    result: Poly = {}
    for (length, word, degree, scalars), c in p.items():
        tick()
        if max(length, degree, c.numerator.bit_length(), c.denominator.bit_length()) > MAX_DEGREE:
            raise Undecided("the expression expands beyond the checker's limit")
        _accumulate(result, {monomial(word + m[1], scalars + m[3]): a for m, a in q.items()}, c)
    return result


def monic(p: Poly) -> tuple[Coefficient, Poly]:
    """p as a number times a polynomial whose leading coefficient is 1."""
    c = p[max(p)]
    return c, scale(p, 1 / Fraction(c))


def _accumulate(result: Poly, p: Poly, c: Coefficient) -> None:
    for m, a in p.items():
        result[m] = result.get(m, 0) + a * c
        if not result[m]:
            del result[m]


def _without(scalars: str, others: str) -> str:
    for letter in others:
        scalars = scalars.replace(letter, "", 1)
    return scalars


def _divides(lead: Monomial, m: Monomial) -> bool:
    return lead[1] in m[1] and len(_without(m[3], lead[3])) == m[2] - lead[2]


def _overlaps(a: Monomial, b: Monomial) -> Iterator[tuple[Monomial, int]]:
    """The monomials that start with a and hold b, sharing a letter with it, at some position."""
    scalars = a[3] + _without(b[3], a[3])
    if not b[1] and len(scalars) < a[2] + b[2]:
        yield monomial(a[1], scalars), 0
    for at in range(a[0] if b[1] else 0):
        if a[1].startswith(b[1][: a[0] - at], at):
            yield monomial(a[1] + b[1][a[0] - at :], scalars), at


class Rules:
    """Relations, each solved for its largest monomial, and Buchberger's completion of them."""

    def __init__(self) -> None:
        self.rules: dict[Monomial, Poly] = {}
        self.pairs: list[tuple[int, Monomial, Monomial, Monomial, int]] = []

    def reduce(self, p: Poly) -> Poly:
        """Rewrite p until no rule applies. Every rewrite lowers a monomial, so this ends."""
        todo, done = dict(p), {}
        while todo:
            tick()
            m = max(todo)
            c = todo.pop(m)
            for lead in self.rules:
                if lead[1] in m[1] and lead[3][-1:] in m[3] and _divides(lead, m):  # quickest first
                    _accumulate(todo, self._rewrite(m, lead, m[1].find(lead[1])), c)
                    break
            else:
                done[m] = c
        return done

    def relate(self, *zeros: Poly) -> None:
        """Record that each of these polynomials is zero."""
        pending = list(zeros)
        while pending:
            if not (p := self.reduce(pending.pop())):
                continue
            lead = max(p)
            for old in [old for old in self.rules if _divides(lead, old)]:
                pending.append(subtract({old: 1}, self.rules.pop(old)))
            self.rules[lead] = subtract({lead: 1}, monic(p)[1])
            for other in self.rules:
                for a, b in {(lead, other), (other, lead)}:
                    for m, at in _overlaps(a, b):
                        heapq.heappush(self.pairs, (m[0] + m[2], m, a, b, at))

    def complete(self, steps: int) -> None:
        """Where two rules rewrite one monomial, record that the results are equal."""
        while self.pairs and steps:
            _, m, a, b, at = heapq.heappop(self.pairs)
            if a in self.rules and b in self.rules:
                self.relate(subtract(self._rewrite(m, a, 0), self._rewrite(m, b, at)))
                steps -= 1

    def _rewrite(self, m: Monomial, lead: Monomial, at: int) -> Poly:
        left, right, scalars = m[1][:at], m[1][at + lead[0] :], _without(m[3], lead[3])
        return {
            monomial(left + word + right, scalars + more): c
            for (_, word, _, more), c in self.rules[lead].items()
        }
