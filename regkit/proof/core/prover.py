"""Proofs of statements: equations, inequalities, cases, and equal sets of minimisers."""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any

from ..language.expr import BINDERS, OPTIMISERS, Expr, difference, dummy, substitute, unfold, walk
from ..search.squares import likely_squares
from .rewriting import Poly, monomial, multiply, subtract
from .signs import NONNEGATIVE, POSITIVE
from .theory import Theory

OPPOSITE = {"eq": "ne", "ne": "eq", "ge": "lt", "lt": "ge", "gt": "le", "le": "gt"}


def prove(claim: Expr, given: list[Expr]) -> list[Expr] | None:
    """The assumptions under which the hypotheses imply the claim, or None if no proof is found.

    The proof is empty if nothing satisfies them: the caller must exhibit something that does.
    """
    claim = unfold(claim)
    if claim.op == "for_all":
        body, i = claim.args
        fresh = dummy(i.shape, ("index", "arbitrary"), claim, *given)
        return prove(substitute(body, {i: fresh}), given)
    if (node := _find("cases", claim, *given)) is not None:
        return _by_cases(claim, given, node, node.args)
    theory = Theory(claim, given, name_blocks=True)
    if _saturate(theory, _goal(theory, claim)):
        return theory.assumptions
    if (node := _find("abs", claim, *given)) is not None:
        (a,) = node.args
        return _by_cases(claim, given, node, (a, a >= 0, -a))
    return None


def restates(condition: Expr, earlier: list[Expr]) -> bool:
    """Whether a matrix said to be invertible is one of the earlier ones, written another way."""
    if condition.op != "invertible" or not earlier:
        return False
    theory = Theory(condition, earlier)
    return theory.known_inverse(theory.poly(condition.args[0])) is not None


def _saturate(theory: Theory, reached: Callable[[], bool]) -> bool:
    """Draw consequences of the relations, more in each round, until the goal is among them."""
    steps = 4
    while not reached():
        rules = set(theory.rules)
        theory.refine()
        theory.complete(steps)
        steps += steps // 2
        if not theory.pairs and rules == set(theory.rules):
            return reached()
    return True


def _goal(theory: Theory, claim: Expr) -> Callable[[], bool]:
    def sign(e: Expr) -> int:
        return theory.signs.search(e)

    def impossible() -> bool:  # happens within a case that cannot occur
        return any(sign(-fact.value) >= POSITIVE - fact.strict for fact in theory.facts)

    if all(side.op in OPTIMISERS for side in map(unfold, claim.args)) and claim.op == "eq":
        return lambda: _same_minimisers(theory, *map(unfold, claim.args))
    e = claim.args[0] if claim.op == "invertible" else difference(claim)
    theory.poly(e)
    if claim.op == "eq":
        return lambda: (
            not theory.poly(e)
            or len(theory.poly(e)) <= 8 and _square_vanishes(theory, e)
            or bool(theory.facts) and (bool(sign(e) and sign(-e)) or impossible())
        )  # fmt: skip
    if claim.op in ("ge", "gt"):
        needed = POSITIVE if claim.op == "gt" else NONNEGATIVE
        return lambda: (
            sign(e) >= needed
            or impossible()
            or theory.signs.by_squares(e, likely_squares(theory, e)) >= needed
        )
    return lambda: (
        theory.known_inverse(theory.poly(e)) is not None or POSITIVE in (sign(e), sign(-e))
    )


def _square_vanishes(theory: Theory, e: Expr) -> bool:
    """Over the reals, EᵀE, EEᵀ or their trace is zero only if E is."""
    p, q = theory.poly(e), theory.transpose(theory.poly(e))
    squares = [multiply(q, p), multiply(p, q)]
    if theory.traces:
        squares.append(theory.trace(squares[0], e.shape[1]))
    return not all(map(theory.reduce, squares))


def _find(op: str, *statements: Expr) -> Expr | None:
    """A node that has one value throughout the statement: not under a sum, and not random."""
    nodes = walk(*statements, enter=lambda e: e.op not in BINDERS)
    return next((e for e in nodes if e.op == op and not e.random), None)


def _by_cases(
    claim: Expr, given: list[Expr], node: Expr, branches: tuple[Expr, ...]
) -> list[Expr] | None:
    """Branches are value, condition, …, last value: the first condition that holds decides."""
    assumptions: list[Expr] = []
    for k in range(0, len(branches), 2):
        earlier = [Expr(OPPOSITE[c.op], *c.args) for c in branches[1:k:2]]

        @cache
        def chosen(e: Any, value: Expr = branches[k]) -> Any:
            if not isinstance(e, Expr) or e.op in BINDERS:
                return e
            return value if e is node else Expr(e.op, *map(chosen, e.args))

        here, *hypotheses = map(chosen, (claim, *given))
        found = prove(here, [*hypotheses, *earlier, *branches[k + 1 : k + 2]])
        if found is None:
            return None
        assumptions += found
    return list(dict.fromkeys(assumptions))


def _same_minimisers(theory: Theory, left: Expr, right: Expr) -> bool:
    """Whether one objective is an increasing function of the other."""
    if left.args[1] is not right.args[1]:
        return False
    # A fresh variable, so that no hypothesis about the old name can be used on it.
    w = dummy(left.args[1].shape, left.args[1].args[3], left, right)

    def forms(e: Expr) -> list[Poly]:
        f = substitute(e.args[0], {e.args[1]: w})
        increasing = [Expr("log", f)] if theory.signs.of(f) == POSITIVE else []
        increasing += [f, f**2] if unfold(f).op in ("pow", "abs") and theory.signs.of(f) else [f]
        return [theory.poly(g if e.op == "argmin" else -g) for g in increasing]

    def by_variable(p: Poly) -> dict[tuple[str, str], Poly]:
        """The terms that hold w, grouped so that what multiplies each is a constant scalar."""
        groups: dict[tuple[str, str], Poly] = {}
        for (_, word, _, scalars), c in theory.tidy(p).items():
            if varying := "".join(s for s in scalars if w in theory.meaning[s].free):
                constant = "".join(s for s in scalars if s not in varying)
                groups.setdefault((word, varying), {})[monomial("", constant)] = c
        return groups

    for f, g in product(forms(left), forms(right)):
        in_f, in_g = by_variable(f), by_variable(g)
        for key in sorted(in_f.keys() & in_g.keys()):
            a, b = in_f[key], in_g[key]  # b·f − a·g constant, with ab > 0
            varies = by_variable(subtract(theory.times(b, f), theory.times(a, g)))
            if not varies and theory.signs.of(theory.expression(theory.times(a, b))) == POSITIVE:
                return True
    return False
