"""A search for small exact instances that satisfy the hypotheses.

It only proposes: an instance is returned once every hypothesis has been evaluated and holds.
"""

import random
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import permutations
from typing import Any

from ..language.expr import Expr, difference, dummy, free_symbols, number, size_names, unfold, walk
from . import arithmetic
from .arithmetic import Matrix, Undefined
from .evaluation import MAX_ENTRIES, Instance

SIGNS = {
    "positive": "gt",
    "nonnegative": "ge",
    "negative": "lt",
    "nonpositive": "le",
    "nonzero": "ne",
}


class Search:
    def __init__(self, claim: Expr, given: list[Expr]) -> None:
        self.rng = random.Random(0)  # the same counterexample on every run
        self.size_names = size_names(claim, *given)
        self.symbols = free_symbols(claim, *given)
        self.unknowns = [s for s in self.symbols if s.args[0] not in self.size_names]
        self.dimensions = {size for e in walk(claim, *given) for size in e.shape}
        self.claim = claim
        self.hypotheses = [h for s in self.symbols for h in _declared(s)]
        # QᵀQ = I has to be met before X = QR, which is then met by choosing X.
        self.hypotheses += sorted(map(unfold, given), key=lambda h: len(h.free))
        self.about_sizes = [h for h in given if h.free and h.free.isdisjoint(self.unknowns)]

    def attempt(self, smallest: int, largest: int, spread: int = 3) -> Instance | None:
        """One try, with most sizes in this range and most entries between -spread and spread."""
        self.spread = spread
        sizes = {name: self.rng.randint(smallest, largest) for name in self.size_names}
        if len(sizes) > 1 and smallest > 1 and self.rng.random() < 0.6:
            # Full column rank needs a tall matrix: [X Z 1] needs n ≥ d + k + 1.
            tall = self.rng.choice(self.size_names + ["n"] * 4 * ("n" in sizes))
            sizes[tall] = sum(sizes.values()) - sizes[tall] + 1
        instance = self._sized(sizes)
        for h in self.about_sizes:  # n > 30 is met near a number that it names
            numbers = [abs(int(e.args[0])) for e in walk(h) if e.op == "number"]
            if max(numbers, default=0) >= largest and not _all_hold(instance, [h]):
                name = self.rng.choice(free_symbols(h)).args[0]
                sizes[name] = max(
                    1, self.rng.choice(numbers) + self.rng.randint(0, 1) * sizes[name]
                )
                instance = self._sized(sizes)
        entries = (instance.size(s.shape[0] * s.shape[1]) for s in self.symbols)
        if min(map(instance.size, self.dimensions)) < 1 or max(entries, default=0) > MAX_ENTRIES:
            return None
        special = self.rng.random() < 0.25 and bool(self.hypotheses)
        instance = instance.but({s: self._draw(s, instance, special) for s in self.unknowns})
        try:  # hypotheses are costly to meet, and seldom make a singular matrix invertible
            instance.check_defined(self.claim)
        except Undefined:
            if self.rng.random() < 0.9:
                return None
        for k in range(len(self.hypotheses)):
            if not _all_hold(instance, self.hypotheses[k : k + 1]):
                repaired = self._repair(instance, self.hypotheses[: k + 1])
                if repaired is None:
                    return None
                instance = repaired
        return instance

    def _sized(self, sizes: dict[str, int]) -> Instance:
        as_scalars = {s: [[[sizes[s.args[0]]]]] for s in self.symbols if s not in self.unknowns}
        return Instance(sizes, as_scalars)

    def _repair(self, instance: Instance, hypotheses: list[Expr]) -> Instance | None:
        """Change some symbols so that the last hypothesis holds, and the others still do."""
        involved = [s for s in self.unknowns if s in hypotheses[-1].free]
        self.rng.shuffle(involved)
        linear = [s for s in involved if not s.is_a("index")]
        # An equation that defines a symbol is best solved for that symbol.
        linear.sort(key=lambda s: s not in hypotheses[-1].args)
        vectors = [s for s in self.unknowns if s.shape[1] == 1 and not s.args[3]]
        if any(s.random for s in involved):  # moments are met by drawing, more often than not
            involved, linear = [s for s in involved if s.random] * 2, linear[:1]
        for side, other in permutations(hypotheses[-1].args) if hypotheses[-1].op == "eq" else []:
            if side.op == "inverse" and side.args[0] in linear and side.shape == other.shape:
                with suppress(Undefined):  # W⁻¹ = BᵀB is not linear in W, but gives it
                    solved = instance.but({side.args[0]: [instance.value(other.I)]})
                    if _all_hold(solved, hypotheses):
                        return solved
        for group in [[s] for s in linear] + [vectors] if hypotheses[-1].op == "eq" else []:
            with suppress(Undefined):
                if _all_hold(solved := self._solve(instance, group, hypotheses), hypotheses):
                    return solved
        for s in involved * 6:
            changed = instance.but({s: self._draw(s, instance, special=True)})
            if _all_hold(changed, hypotheses[::-1]):
                return changed
        return None

    def _solve(self, instance: Instance, group: list[Expr], hypotheses: list[Expr]) -> Instance:
        """Solve the equations for these symbols' entries, on the guess that they are linear."""
        sides = [difference(h) for h in hypotheses if h.op == "eq" and not h.free.isdisjoint(group)]
        cells = [
            (s, k, i, j)
            for s in group
            for k, matrix in enumerate(instance.values[s])
            for i, row in enumerate(matrix)
            for j in range(len(row))
        ]
        self.rng.shuffle(cells)

        def moved(steps: dict[tuple[Expr, int, int, int], Any]) -> Instance:
            values = {s: [[list(row) for row in m] for m in instance.values[s]] for s in group}
            for (s, k, i, j), step in steps.items():
                values[s][k][i][j] += step
            return instance.but(values)

        def residual(at: Instance) -> list[Any]:
            return [x for e in sides for o in at.outcomes(e) for row in o.value(e) for x in row]

        if not (base := residual(instance)) or not cells:
            raise Undefined
        slopes = [
            arithmetic.add([residual(moved({c: 1}))], arithmetic.scale([base], -1))[0]
            for c in cells
        ]
        reduced, pivots = arithmetic.echelon(arithmetic.transpose([*slopes, base]))
        if len(cells) in pivots:
            raise Undefined
        return moved({cells[j]: -row[-1] for row, j in zip(reduced, pivots, strict=False)})

    def _draw(self, s: Expr, instance: Instance, special: bool) -> list[Matrix]:
        rng, (rows, cols) = self.rng, map(instance.size, s.shape)
        if s.is_a("index"):
            return [arithmetic.unit(rows, rng.choice(range(rows)))]
        if s.is_a("random") and not s.is_a("positive") and special and rows < 16:
            # Walsh functions: mean zero, uncorrelated, and all of one variance.
            scales = [
                v[0][0][0] for t, v in instance.values.items() if t.is_scalar and not t.random
            ]
            outcomes = 2 ** (rows.bit_length() + (sum(t.random for t in self.symbols) > 1))
            scale, waves = rng.choice([1, *scales, *scales]), rng.sample(range(1, outcomes), rows)
            return [
                [[scale * (-1) ** (k & wave).bit_count()] for wave in waves]
                for k in range(outcomes)
            ]
        if s.is_a("random"):
            return [self._entries(s, rows, cols, special) for _ in range(2)]
        if special and not s.args[3] and not s.is_scalar:
            with suppress(Undefined):
                return [self._structured(rows, cols)]
        a = self._entries(s, rows, cols, special)
        if s.is_a("symmetric") and s.is_a("positive"):
            return [
                arithmetic.add(
                    arithmetic.multiply(a, arithmetic.transpose(a)), arithmetic.eye(rows)
                )
            ]
        if s.is_a("symmetric"):
            return [[[a[min(i, j)][max(i, j)] for j in range(cols)] for i in range(rows)]]
        return [a]

    def _entries(self, s: Expr, rows: int, cols: int, special: bool) -> Matrix:
        def entry() -> Any:
            x: Any = self.rng.randint(-self.spread, self.spread)
            if special and not s.is_a("integer"):
                x *= self.rng.choice([1, 1, 4, Fraction(1, 2), Fraction(1, 4)])
            if s.is_a("positive") and cols == 1 or s.is_a("nonnegative"):
                return abs(x) or int(s.is_a("positive"))
            return x

        return [[entry() for _ in range(cols)] for _ in range(rows)]

    def _structured(self, rows: int, cols: int) -> Matrix:
        """A matrix of a kind that nonlinear hypotheses ask for and chance never gives."""
        rng, size = self.rng, max(rows, cols)
        if size * size > MAX_ENTRIES:
            raise Undefined
        a = [[rng.randint(-1, 2) for _ in range(size)] for _ in range(size)]
        mask = [[int(i == j and rng.random() < 0.6) for j in range(size)] for i in range(size)]
        v = arithmetic.transpose(a[:1])
        mirror = arithmetic.scale(
            arithmetic.multiply(v, a[:1]), -2 * arithmetic.reciprocal(sum(x * x for x in a[0]))
        )
        orthogonal = rng.sample(arithmetic.add(arithmetic.eye(size), mirror), size)
        factors = rng.choice([
            [orthogonal], [orthogonal], [mask], [a, arithmetic.transpose(a)], [a, mask, a],
            [orthogonal, mask, arithmetic.transpose(orthogonal)],  # an orthogonal projection
            [a, mask, arithmetic.inverse(a)] if rng.random() < 0.3 else [a],  # an oblique one
            [[[x * (i < j) for j, x in enumerate(row)] for i, row in enumerate(a)]],  # nilpotent
        ])  # fmt: skip
        return [row[:cols] for row in reduce(arithmetic.multiply, factors)[:rows]]


def _declared(s: Expr) -> list[Expr]:
    """What a symbol's declaration says about it, as hypotheses."""
    e, i = s, None
    if s.is_a("positive") and s.shape[0] != s.shape[1]:
        i = dummy(s.shape, ("index",))
        e = s[i]
    signs = [unfold(Expr(op, e, number(0))) for kind, op in SIGNS.items() if s.is_a(kind)]
    symmetric = [Expr("eq", s.T, s)] if s.is_a("symmetric") else []
    return symmetric + [h if i is None else Expr("for_all", h, i) for h in signs]


def _all_hold(instance: Instance, hypotheses: list[Expr]) -> bool:
    try:
        integers = (v[0][0][0] for s, v in instance.values.items() if s.is_a("integer"))
        return all(x == int(x) for x in integers) and all(map(instance.holds, hypotheses))
    except Undefined:
        return False
