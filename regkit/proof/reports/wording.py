"""Hypotheses and the reach of a proof in words, as Markdown for notebooks or as text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy

from ..language.convert import size_scalars
from ..language.expr import Expr, free_symbols, number, size_names, size_symbol, walk
from ..text import printing
from ..witness.sampling import SIGNS
from . import chain_layout, prose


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

    def symbol(self, s: Expr) -> str:
        """By its name, even if it is an index, which a formula would show as a unit vector."""
        return self.math(size_symbol(s.args[0]))

    def words(self, words: str) -> str:
        return prose.escaped(words) if self.is_latex else prose.plain(words)

    def paragraphs(self, items: Sequence[str]) -> str:
        return ("\n\n" if self.is_latex else "\n").join(item.rstrip() for item in items if item)

    def bold(self, words: str) -> str:
        return f"**{words}**" if self.is_latex else words

    def value(self, x: Any) -> str:
        if self.is_latex:
            return sympy.latex(x, mat_str="bmatrix", mat_delim="")
        return str(x.tolist() if isinstance(x, sympy.MatrixBase) else x)

    def equation(self, name: str, x: Any) -> str:
        return self.formula(f"{printing.name(name, self.is_latex)} = {self.value(x)}")

    def formula(self, written: str) -> str:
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


def standing(
    roots: Sequence[Expr], assumptions: Sequence[Expr], style: Style, cited: int = 0
) -> str:
    """How far a proof reaches, with this many of its steps cited."""
    sizes = [size_symbol(name) for name in _sizes(roots)]
    fixed = any(
        isinstance(k, int) and k > 1 for s in walk(*roots) if s.op == "symbol" for k in s.shape
    )
    # The limit of a sum is a whole number, whatever sympy was told.
    whole = any(not s.is_a("integer") and (s >= 1) in assumptions for s in size_scalars(*roots))
    scope = f" for all {'whole ' * whole}{style.listed(sizes)}" if sizes else ""
    if not sizes and free_symbols(*roots):
        scope = " for all values"
    scope += ", at the fixed sizes given" * fixed
    provided = f", provided that {style.listed(assumptions)}" if assumptions else ""
    if cited:
        outcome = style.bold("Proved, given the cited step" + "s" * (cited > 1)) + " (†)"
        return f"✓ {outcome}{',' * bool(scope)}{scope}{provided}."
    return f"✓ {style.bold('Proved')}{scope}{provided}."
