"""The reduction of polynomials by known relations, and Buchberger's completion of these.

Nothing here divides by anything but a nonzero rational, so a polynomial that reduces to zero
is zero wherever the relations hold.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from typing import NamedTuple

from ..language.clock import tick
from .letters import Letter, Word
from .polynomials import Monomial, Poly, monomial


class Overlap(NamedTuple):
    """A monomial that two rules rewrite: the first at its start, the second at a position."""

    size: int  # small overlaps are resolved first
    whole: Monomial
    first: Monomial
    second: Monomial
    position: int


class Rules:
    """Relations, each solved for its largest monomial, which is called its lead."""

    def __init__(self) -> None:
        self.values: dict[Monomial, Poly] = {}
        self.overlaps: list[Overlap] = []  # a heap of those not yet resolved
        self._leads: dict[Letter | None, list[Monomial]] = {}  # by the letter of `_key`
        self._irreducible: set[Monomial] = set()

    def copy(self) -> Rules:
        """The same rules, with no overlaps left to resolve."""
        other = Rules()
        other.values = dict(self.values)
        other._leads = {key: list(leads) for key, leads in self._leads.items()}
        return other

    def reduce(self, p: Poly) -> Poly:
        """Rewrite p until no rule applies. Every rewrite lowers a monomial, so this ends."""
        if self._irreducible.issuperset(p):
            return p
        todo, done = Poly(p), Poly()
        while todo:
            tick()
            m = todo.lead
            c = todo.pop(m)
            if m not in self._irreducible and (found := self._rule_for(m)):
                todo.accumulate(self._rewrite(m, *found), c)
            else:
                self._irreducible.add(m)
                done[m] = c
        return done

    def relate(self, *zeros: Poly) -> None:
        """Record that each of these polynomials is zero."""
        pending = list(zeros)
        while pending:
            if not (p := self.reduce(pending.pop())):
                continue
            lead, letters = p.lead, {*p.lead.word, *p.lead.scalars}
            for old in list(self.values):
                if lead.word + lead.scalars and letters.isdisjoint(old.word + old.scalars):
                    continue
                if _divides(lead, old):  # the old rule is rewritten by the new
                    self._leads[_key(old)].remove(old)
                    pending.append(Poly({old: 1}) - self.values.pop(old))
                else:
                    self._note_overlaps(lead, old)
                    self._note_overlaps(old, lead)
            self._note_overlaps(lead, lead)
            self.values[lead] = Poly({lead: 1}) - p.monic()[1]
            self._leads.setdefault(_key(lead), []).append(lead)
            self._irreducible.clear()

    def complete(self, steps: int) -> None:
        """Where two rules rewrite one monomial, record that the results are equal."""
        while self.overlaps and steps:
            _, m, first, second, position = heapq.heappop(self.overlaps)
            if first in self.values and second in self.values:
                self.relate(self._rewrite(m, first, 0) - self._rewrite(m, second, position))
                steps -= 1

    def _note_overlaps(self, a: Monomial, b: Monomial) -> None:
        for m, position in _overlaps(a, b):
            heapq.heappush(self.overlaps, Overlap(m.length + m.degree, m, a, b, position))

    def _rule_for(self, m: Monomial) -> tuple[Monomial, int] | None:
        """A lead that divides m, and where its word stands in that of m."""
        for position, key in (*enumerate(m.word), *((0, s) for s in (*m.scalars, None))):
            for lead in self._leads.get(key, ()):
                if m.word[position : position + lead.length] == lead.word and _within(lead, m):
                    return lead, position
        return None

    def _rewrite(self, m: Monomial, lead: Monomial, position: int) -> Poly:
        left, right = m.word[:position], m.word[position + lead.length :]
        scalars = _without(m.scalars, lead.scalars)
        return Poly({
            monomial(left + n.word + right, scalars + n.scalars): c
            for n, c in self.values[lead].items()
        })  # fmt: skip


def _key(lead: Monomial) -> Letter | None:
    return lead.word[0] if lead.word else lead.scalars[-1] if lead.scalars else None


def _without(scalars: Word, others: Word) -> Word:
    rest = list(scalars)
    for letter in others:
        if letter in rest:
            rest.remove(letter)
    return tuple(rest)


def _within(a: Monomial, b: Monomial) -> bool:
    """Whether the scalars of a are among those of b."""
    return not a.degree or len(_without(b.scalars, a.scalars)) == b.degree - a.degree


def _divides(a: Monomial, b: Monomial) -> bool:
    starts = range(b.length - a.length + 1)
    return any(b.word[k : k + a.length] == a.word for k in starts) and _within(a, b)


def _overlaps(a: Monomial, b: Monomial) -> Iterator[tuple[Monomial, int]]:
    """The monomials that start with a and hold b, sharing a letter with it, at some position."""
    scalars = a.scalars + _without(b.scalars, a.scalars)
    if not b.word and len(scalars) < a.degree + b.degree:
        yield monomial(a.word, scalars), 0
    for k in range(a.length if b.word else 0):
        if a.word[k : k + b.length] == b.word[: a.length - k]:
            yield monomial(a.word + b.word[a.length - k :], scalars), k
