"""`check`: proved for all sizes, refuted by an exact counterexample, or unknown."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, islice
from typing import Any, Literal

from .core.prover import OPTIMISERS, prove
from .language.clock import OutOfTime, Undecided, tick, time_limit
from .language.convert import FALSE, as_expr, statements
from .language.expr import Expr, TooLarge, size_names, substitute, unfold, unused_name, walk
from .language.shapes import STATEMENT
from .reports import explanation
from .text.name_clashes import check_names
from .witness.arithmetic import Undefined
from .witness.evaluation import Instance
from .witness.sampling import Search

SECONDS = 3.0
# Tried in turn. The first three are quick to evaluate, and large enough to witness a proof.
SIZE_RANGES = [(2, 3), (2, 4), (2, 3), (1, 2), (2, 6), (1, 3), (2, 4), (2, 12)]


@dataclass(frozen=True, repr=False)
class Verdict:
    """What `check` found. True in an `assert` only when proved."""

    status: Literal["proved", "refuted", "unknown"]
    claim: Expr
    given: tuple[Expr, ...]
    assumptions: tuple[Expr, ...] = ()
    """When proved: what had to be invertible, nonzero or positive."""
    instance: Instance | None = None
    why: str = ""
    """When unknown: what stood in the way."""

    @property
    def counterexample(self) -> dict[str, Any] | None:
        """When refuted: each size and symbol, by name, as an exact number or sympy matrix.

        An index counts from 1. A random symbol has a list of equally likely values.
        """
        return None if self.instance is None else explanation.named_values(self.instance)

    def __bool__(self) -> bool:
        return self.status == "proved"

    def __repr__(self) -> str:
        return explanation.verdict(self, explanation.TEXT)

    def _repr_markdown_(self) -> str:
        return explanation.verdict(self, explanation.MARKDOWN)


def check(lhs: Any, rhs: Any = None, given: Any = (), *, seconds: float = SECONDS) -> Verdict:
    """Decide whether lhs = rhs for all sizes and all real values that satisfy `given`.

    With one argument, decide a statement: `check(a >= b)`. The search stops after `seconds`
    of processor time. Raises ShapeError for shapes that do not fit, and ValueError for
    anything that the checker does not support.
    """
    claim = as_expr(lhs) if rhs is None else Expr("eq", as_expr(lhs), as_expr(rhs))
    return decide(claim, statements(given), seconds=seconds)


def decide(
    claim: Expr, given: list[Expr], earlier: Iterable[Expr] = (), seconds: float = SECONDS
) -> Verdict:
    """`earlier` are assumptions made elsewhere, which must be able to hold along with these."""
    _validate(claim, given)
    if FALSE in given:
        why = "a hypothesis is false. sympy's Eq(matrix, 0) always is: use Eq from regkit.proof"
        return Verdict("unknown", claim, tuple(given), why=why)
    trials = _Trials(claim, [*given, *earlier])
    assumptions, why = None, "no proof and no counterexample was found"
    is_late = False
    try:
        with time_limit(seconds):
            with suppress(OutOfTime), time_limit(seconds / 6):
                trials.run(SIZE_RANGES[:3], tries=12, enough=1)
            if not trials.counterexample:
                try:
                    with time_limit(seconds / 2):
                        assumptions = prove(claim, given)
                except Undecided as obstacle:
                    why += f" ({obstacle})"
            if assumptions is not None:
                assumptions = _size_conditions(claim, *given) + assumptions
                trials.find_witness(assumptions)
            elif not trials.counterexample:
                trials.run(SIZE_RANGES, tries=400, enough=400)
            trials.simplify_counterexample()
    except OutOfTime:
        is_late = True
    except (RecursionError, TooLarge):
        why = "the expression is too large"
    if trials.counterexample:
        return Verdict("refuted", claim, tuple(given), instance=trials.counterexample)
    if assumptions is not None and trials.is_witnessed:
        shown = tuple(_with_own_index(a, claim, *given) for a in assumptions)
        return Verdict("proved", claim, tuple(given), shown)
    if assumptions is not None or not trials.agreeing and not trials.is_about_optimisers:
        why = (
            "no instance with every size at least 2 was found in which the hypotheses hold and "
            "all inverses exist; if there is none, the claim is empty"
        ) + " (the time limit was reached)" * is_late
    return Verdict("unknown", claim, tuple(given), why=why)


def _validate(claim: Expr, given: list[Expr]) -> None:
    for statement in (claim, *given):
        if statement.shape != STATEMENT:
            raise ValueError(f"{statement} is not a statement: write Eq(a, b), a >= b or the like")
    sides = [unfold(side) for side in claim.parts]
    allowed = sides if claim.op == "eq" and all(s.op in OPTIMISERS for s in sides) else []
    for e in walk(claim, *given):
        if e.op in OPTIMISERS and e not in allowed:
            raise ValueError(
                f"{e} is not supported here: an argmin or argmax can only be equated with "
                "another. To show that v minimises L, check L(w) >= L(v)"
            )
    check_names(claim, *given)


def _size_conditions(*roots: Expr) -> list[Expr]:
    """What the shapes take for granted: that n − d is at least 1, or that y has a fifth entry."""
    least: dict[Any, int] = {}
    for e in walk(*roots):
        for size in e.shape:
            if not isinstance(size, int):
                least[size] = max(least.get(size, 1), e.args[1] + 1 if e.op == "unit" else 1)
    needed = [(*size.as_coeff_Add(), k) for size, k in least.items() if not _is_at_least(size, k)]
    return [as_expr(rest) >= k - constant for constant, rest, k in needed]


def _is_at_least(size: Any, k: int) -> bool:
    """Whatever whole numbers from 1 up its symbols stand for."""
    terms = size.as_coefficients_dict()
    return all(c > 0 for term, c in terms.items() if term != 1) and sum(terms.values()) >= k


def _with_own_index(assumption: Expr, *roots: Expr) -> Expr:
    """The prover calls its indices k, which the claim may use for something else."""
    if assumption.op != "for_all":
        return assumption
    body, i = assumption.args
    taken = {s.args[0] for e in (*roots, assumption) for s in e.free} | {*size_names(*roots)}
    own = Expr("symbol", unused_name(i.args[0], taken), *i.args[1:])
    return Expr("for_all", _with_own_index(substitute(body, {i: own}), own, *roots), own)


def _written_length(instance: Instance) -> float:
    try:
        return len(str(instance.values))
    except ValueError:  # Python refuses to write out thousands of digits
        return math.inf


class _Trials:
    """Evaluation at exact instances: it refutes false claims, and shows true ones not empty."""

    def __init__(self, claim: Expr, given: list[Expr]) -> None:
        self.claim, self.given, self.search = claim, given, Search(claim, given)
        self.agreeing: list[Instance] = []
        self.counterexample: Instance | None = None
        self.is_witnessed = False
        # Minimisers are computed in one dimension only.
        self.is_about_optimisers = unfold(claim.parts[0]).op in OPTIMISERS

    def _instances(
        self, search: Search, ranges: list[tuple[int, int]]
    ) -> Iterator[Instance | None]:
        for k in count():
            tick()
            yield search.attempt(*ranges[k % len(ranges)], spread=3 if k < 50 else 1 + k % 9)

    def run(self, ranges: list[tuple[int, int]], tries: int, enough: int) -> None:
        if self.is_about_optimisers:
            ranges, tries = [(1, 1)], tries // 6
        for instance in filter(None, islice(self._instances(self.search, ranges), tries)):
            with suppress(Undefined):
                if not instance.holds(self.claim):
                    self.counterexample = instance
                    return
                self.agreeing.append(instance)
                if len(self.agreeing) >= enough:
                    return

    def find_witness(self, assumptions: list[Expr]) -> None:
        """Sizes of 1 do not count: (x xᵀ)⁻¹ exists there, and nowhere else."""

        def admits(instance: Instance | None) -> bool:
            if instance is None or min(instance.sizes.values(), default=2) < 2:
                return False
            with suppress(Undefined):
                instance.check_defined(self.claim)
                return all(map(instance.holds, assumptions))
            return False

        self.is_witnessed = any(map(admits, self.agreeing))
        if not self.is_witnessed:
            search = Search(self.claim, self.given + assumptions)
            ranges = [r for r in SIZE_RANGES if r[0] > 1]
            self.is_witnessed = any(map(admits, islice(self._instances(search, ranges), 400)))

    def simplify_counterexample(self) -> None:
        """Look for one that a reader can redo by hand."""
        if self.counterexample is None or self.is_about_optimisers:
            return
        for largest in (1, 2, 3):
            found = [self.counterexample]
            for _ in range(8):
                with suppress(Undefined):
                    instance = self.search.attempt(1, largest, spread=2)
                    if instance is not None and not instance.holds(self.claim):
                        found.append(instance)
            if len(found) > 1:
                self.counterexample = min(found, key=_written_length)
                return
