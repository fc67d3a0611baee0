"""Proofs that a scalar is nonnegative or positive, or a matrix positive (semi)definite.

An expression has a sign by its form (a square, BᵀAB, a sum of such), or because it equals a
nonnegative combination of things known to have one. A search proposes the combination, and
the algebra confirms it.
"""

from __future__ import annotations

from itertools import combinations, combinations_with_replacement, permutations
from typing import NamedTuple, Protocol

from ..language.expr import BINDERS, Expr, dummy, number, substitute, unfold, walk
from ..search.simplex import nonnegative_weights
from .rewriting import Poly, add, scale

UNKNOWN, NONNEGATIVE, POSITIVE = range(3)


class Fact(NamedTuple):
    """value ≥ 0, or value > 0 if strict."""

    value: Expr
    strict: bool


class Known(Protocol):
    """What a proof of a sign needs of the theory."""

    facts: list[Fact]

    def poly(self, e: Expr) -> Poly: ...
    def reduce(self, p: Poly) -> Poly: ...
    def equal(self, a: Expr, b: Expr) -> bool: ...
    def is_size(self, s: Expr) -> bool: ...
    def known_inverse(self, p: Poly) -> Poly | None: ...


class Signs:
    def __init__(self, theory: Known) -> None:
        self.theory = theory
        self.known: dict[Expr, int] = {}

    def forget_failures(self) -> None:
        self.known = {e: sign for e, sign in self.known.items() if sign == POSITIVE}

    def of(self, e: Expr) -> int:
        if e.shape[0] != e.shape[1]:
            return UNKNOWN
        if e not in self.known:
            self.known[e] = UNKNOWN  # so that nothing is proved from itself
            sign = self._by_form(unfold(e))
            if sign < POSITIVE and self.theory.facts:
                sign = max(sign, self._by_combination(e, self._basic_facts(e)))
            if sign == NONNEGATIVE and self.theory.known_inverse(self.theory.poly(e)) is not None:
                sign = POSITIVE
            self.known[e] = sign
        return self.known[e]

    def of_each(self, body: Expr, i: Expr) -> int:
        """The sign that `body` has for every value of the index i."""
        body = substitute(body, {i: dummy(i.shape, ("index",), Expr("sum", body, i))})
        return self.of(body) or self.search(body)

    def search(self, e: Expr) -> int:
        """As `of`, but also try the squares that e suggests, and products of two facts."""
        if (sign := self.of(e)) == POSITIVE or e.shape[0] != e.shape[1]:
            return sign
        facts = self._basic_facts(e) + self._suggested_facts(e)
        if found := max(sign, self._by_combination(e, facts)):
            return found
        products = [
            Fact(a.value * b.value, a.strict and b.strict)
            for a, b in combinations_with_replacement(facts, 2)
            if a.value.is_scalar or b.value.is_scalar
        ]
        return self._by_combination(e, facts + products)

    def by_squares(self, e: Expr, roots: list[Expr]) -> int:
        """The sign of e as a combination of basic facts and of the squares of any `roots`."""
        squares = (Expr("sqnorm", c) if e.is_scalar else c.T * c for c in roots)
        facts = self._basic_facts(e) + [Fact(square, False) for square in squares]
        divisors = [x.args[1] for x in walk(e, enter=_is_transparent) if x.op == "div"]
        positive = [b for b in divisors if self.of(b) == POSITIVE]
        facts += [Fact(f.value / b, f.strict) for f in facts for b in positive]
        return self._by_combination(e, facts)

    def declared(self, s: Expr) -> int:
        if s.is_a("positive") or self.theory.is_size(s):
            return POSITIVE
        return NONNEGATIVE if s.is_a("nonnegative") else UNKNOWN

    def _by_form(self, e: Expr) -> int:
        match e.form:
            case "number", value:
                return POSITIVE if value > 0 else NONNEGATIVE if value == 0 else UNKNOWN
            case "symbol", *_:
                return self.declared(e)
            case "pi" | "exp" | "identity", *_:
                return POSITIVE
            case "abs" | "zeros" | "ones", *_:
                return NONNEGATIVE
            case "add", a, b:
                return max(self.of(a), self.of(b)) if self.of(a) and self.of(b) else UNKNOWN
            case "transpose" | "trace" | "expect", a:
                return self.of(a)
            case "inverse", a:
                return POSITIVE if self.of(a) else UNKNOWN
            case "pow", a, p:
                whole = p.op == "number" and p.args[0].denominator == 1
                even = whole and p.args[0] % 2 == 0 and self.theory.equal(a, a.T)
                root = p.op == "number" and not whole
                if self.of(a) == POSITIVE or p.op == "number" and self.of(a):
                    return self.of(a)
                return NONNEGATIVE if even or root else UNKNOWN
            case "sum", body, i if self._is_diagonal(e):
                return self.of_each(body.args[0], i)
            case "sum" | "product", body, i:
                return self.of_each(body, i)
            case "mul", _, _:
                return self._of_product(_factors(e))
        return UNKNOWN

    def _is_diagonal(self, e: Expr) -> bool:
        body, i = e.args
        return body.op == "mul" and body.args[0].is_scalar and body.args[1] is i * i.T

    def _of_product(self, factors: list[Expr]) -> int:
        if len(factors) == 1:
            return self.of(factors[0])
        for k, factor in enumerate(factors):
            if factor.is_scalar and self.of(factor):
                return min(self.of(factor), self._of_product(factors[:k] + factors[k + 1 :]))
        first, *middle, last = factors
        is_entry = first.op == "transpose" and first.args[0].is_a("index") and not middle
        if is_entry and last.is_a("positive") and last.shape[1] == 1:
            return POSITIVE
        if self.theory.equal(first.T, last):  # BᵀAB
            inner = self._of_product(middle) if middle else POSITIVE
            polys = map(self.theory.poly, (last, first * last))
            full_rank = any(self.theory.known_inverse(p) is not None for p in polys)
            return inner if full_rank else min(inner, NONNEGATIVE)
        return UNKNOWN

    def _basic_facts(self, e: Expr) -> list[Fact]:
        roots = [e, *(fact.value for fact in self.theory.facts)]
        nodes = list(walk(*roots, enter=_is_transparent))
        signed = [s for s in nodes if s.op == "symbol" and s.is_scalar and self.declared(s)]
        facts = [Fact(s, self.declared(s) == POSITIVE) for s in signed]
        # A size is at least 1.
        facts += [Fact(s - 1, False) for s in signed if self.theory.is_size(s)]
        return [Fact(number(1), True), *self.theory.facts, *facts]

    def _suggested_facts(self, e: Expr) -> list[Fact]:
        facts, squared, logged = [], [], [number(1)]
        for node in walk(e, *(fact.value for fact in self.theory.facts), enter=_is_transparent):
            if node.shape in (e.shape, (1, 1)) and node.op != "number" and self.of(node):
                facts.append(Fact(node, self.of(node) == POSITIVE))
            match node.form:
                case "abs", a:
                    facts += [Fact(node - a, False), Fact(node + a, False)]
                case "log", a:
                    logged.append(a)
                case "sqnorm", a:
                    squared.append(a)
                case "pow", a, p if a.is_scalar and p is number(2):
                    squared.append(a)
        for a, b in permutations(logged, 2):  # log t ≤ t − 1
            facts.append(Fact(a / b - 1 - Expr("log", a) + Expr("log", b), False))
        for a, b in combinations(squared, 2):
            if a.shape == b.shape:
                facts += [Fact(Expr("sqnorm", c), False) for c in (a - b, a + b)]
        return facts

    def _by_combination(self, e: Expr, facts: list[Fact]) -> int:
        # A scalar fact stands for that multiple of the identity.
        facts = [f for f in dict.fromkeys(facts) if f.value.is_scalar or f.value.shape == e.shape]
        target = self.theory.poly(e)
        polys = [self.theory.poly(fact.value) for fact in facts]
        target, *polys = map(self.theory.reduce, (target, *polys))
        for sign in (POSITIVE, NONNEGATIVE):
            wanted = [k for k, fact in enumerate(facts) if fact.strict]
            weights = nonnegative_weights(polys, target, wanted if sign == POSITIVE else None)
            if weights and min(weights) >= 0 and add(*map(scale, polys, weights)) == target:
                return POSITIVE if any(weights[k] for k in wanted) else NONNEGATIVE
        return UNKNOWN


def _is_transparent(e: Expr) -> bool:
    """Whether the parts of e have a value wherever e has one."""
    return e.op not in BINDERS and e.op != "cases"


def _factors(e: Expr) -> list[Expr]:
    """The factors of a product, through transposes. A 1×1 group in it stays whole."""

    def visit(part: Expr, is_whole: bool) -> list[Expr]:
        match (u := unfold(part)).form:
            case "mul", a, b if is_whole or not u.is_scalar or a.is_scalar:
                return visit(a, False) + visit(b, False)
            case "transpose", a if unfold(a).op in ("mul", "transpose"):
                return [f.args[0] if f.op == "transpose" else f.T for f in visit(a, False)[::-1]]
        return [part]

    return visit(e, True)
