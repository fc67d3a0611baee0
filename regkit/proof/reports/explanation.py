"""Verdicts in words, as Markdown for notebooks and as text for error messages."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import sympy

from ..language.clock import Undecided, time_limit
from ..language.expr import Expr, difference, free_symbols, number, size_names, size_symbol, walk
from ..language.shapes import COMPARISONS
from ..solving import expand
from ..text import printing
from ..witness.arithmetic import Matrix, Undefined
from ..witness.evaluation import Instance
from ..witness.sampling import SIGNS
from . import chain_layout

if TYPE_CHECKING:
    from ..verdict import Verdict


@dataclass(frozen=True)
class Style:
    is_latex: bool

    def math(self, e: Expr) -> str:
        if not self.is_latex:
            return printing.text(e)
        if e.op == "invertible":
            return f"{self.math(e.args[0])} is invertible"
        # A browser breaks lines between formulas, never inside one.
        return " ".join(f"${run}$" for run, _ in chain_layout.runs(e, room=40))

    def displayed(self, e: Expr) -> str:
        return f"$$\n{printing.latex(e)}\n$$" if self.is_latex else f"    {printing.text(e)}"

    def bold(self, words: str) -> str:
        return f"**{words}**" if self.is_latex else words

    def value(self, x: Any) -> str:
        if self.is_latex:
            return sympy.latex(x, mat_str="bmatrix", mat_delim="")
        return str(x.tolist() if isinstance(x, sympy.MatrixBase) else x)

    def equation(self, name: str, x: Any) -> str:
        written = f"{printing.name(name, self.is_latex)} = {self.value(x)}"
        return f"${written}$" if self.is_latex else written

    def hypotheses(self, items: Sequence[Expr]) -> str:
        """What follows "Given": a clause with a verb in it needs "that"."""
        return "that " * any(e.op == "invertible" for e in items) + self.listed(items)

    def listed(self, items: Sequence[Expr]) -> str:
        return in_words([self.math(e) for e in items])


TEXT, MARKDOWN = Style(is_latex=False), Style(is_latex=True)


def in_words(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _sizes(roots: Sequence[Expr]) -> list[str]:
    """The sizes, n first, whether they give a shape or only stand in a formula."""
    counts = (s.args[0] for s in free_symbols(*roots) if s is size_symbol(s.args[0]))
    return sorted({*size_names(*roots), *counts}, key=lambda name: (name != "n", name))


def conditions(roots: Sequence[Expr], given: Sequence[Expr]) -> list[Expr]:
    """The hypotheses, with those that were made when the symbols were declared."""
    declared, sizes = [], _sizes([*roots, *given])
    for s in (e for e in walk(*roots, *given) if e.op == "symbol" and e.args[0] not in sizes):
        if s.is_a("positive"):
            i = Expr("symbol", "i", s.shape[0], 1, ("index",))
            is_vector = s.shape[0] != s.shape[1]
            declared.append(Expr("for_all", s[i] > 0, i) if is_vector else s > 0)
        elif s.is_a("symmetric"):
            declared.append(Expr("eq", s.T, s))
        else:
            declared += [Expr(op, s, number(0)) for kind, op in SIGNS.items() if s.is_a(kind)]
    return list(dict.fromkeys([*given, *declared]))


def standing(roots: Sequence[Expr], assumptions: Sequence[Expr], style: Style) -> str:
    """How far a proof reaches."""
    sizes = [size_symbol(name) for name in _sizes(roots)]
    fixed = any(
        isinstance(k, int) and k > 1 for s in walk(*roots) if s.op == "symbol" for k in s.shape
    )
    scope = f" for all {style.listed(sizes)}" if sizes else ""
    if not sizes and free_symbols(*roots):
        scope = " for all values"
    scope += ", at the fixed sizes given" * fixed
    provided = f", provided that {style.listed(assumptions)}" if assumptions else ""
    return f"✓ {style.bold('Proved')}{scope}{provided}."


def verdict(v: Verdict, style: Style) -> str:
    roots = [v.claim, *v.given]
    given = conditions(roots, v.given)
    lines = [f"Given {style.hypotheses(given)}:"] * bool(given) + [style.displayed(v.claim)]
    if v.status == "proved":
        lines.append(standing(roots, v.assumptions, style))
    elif v.instance is None:
        lines.append(f"? {style.bold('Unknown')}: {v.why}. {_leftover(v, style)}")
    else:
        lines.append(f"✗ {style.bold('Refuted.')} {_leftover(v, style)}")
        lines.append(_counterexample(v.claim, v.instance, style))
    return ("\n\n" if style.is_latex else "\n").join(line.rstrip() for line in lines)


def _leftover(v: Verdict, style: Style) -> str:
    if v.claim.op in COMPARISONS and v.claim.free:
        with suppress(ValueError):
            left = expand(difference(v.claim), v.given, seconds=0.3)
            if left is not number(0) and left.op != "zeros" and printing.width(left) < 400:
                return f"Left side minus right side is {style.math(left)}."
    return ""


def _counterexample(claim: Expr, instance: Instance, style: Style) -> str:
    values = []
    for name, x in named_values(instance).items():
        if isinstance(x, list):
            each = ", ".join(f"${style.value(v)}$" if style.is_latex else style.value(v) for v in x)
            values.append(f"{style.math(size_symbol(name))} equally likely to be each of {each}")
        else:
            values.append(style.equation(name, x))
    sentence = f"Counterexample: {'; '.join(values)}." if values else ""
    with suppress(Undefined, Undecided, StopIteration, ValueError), time_limit(0.3):
        if claim.op in COMPARISONS:
            at = next(i for i in instance.outcomes(claim) if not i.is_true(claim))
            left, right = (style.value(_exact(at.value(side), side)) for side in claim.args)
            left, right = (f"${x}$" if style.is_latex else x for x in (left, right))
            sentence += f" The left side is {left} and the right side is {right}."
    return sentence.lstrip()


def named_values(instance: Instance) -> dict[str, Any]:
    result: dict[str, Any] = dict(sorted(instance.sizes.items(), key=lambda s: s[0] != "n"))
    for s, matrices in instance.values.items():
        values = [_exact(matrix, s) for matrix in matrices]
        if s.is_a("index"):
            values = [matrices[0].index([1]) + 1]
        result.setdefault(s.args[0], values if s.random else values[0])
    return result


def _exact(matrix: Matrix, e: Expr) -> Any:
    return sympy.sympify(matrix[0][0]) if e.is_scalar else sympy.ImmutableMatrix(matrix)
