"""What `check` returns, and how it reads."""

from dataclasses import dataclass
from typing import Any, Literal

from ..language.expr import Expr
from ..witness.evaluation import Instance
from . import explanation
from .held_fixed import held_fixed
from .wording import MARKDOWN, TEXT, Style, conditions, standing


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
        return _in_words(self, TEXT)

    def _repr_markdown_(self) -> str:
        return _in_words(self, MARKDOWN)


def _in_words(v: Verdict, style: Style) -> str:
    roots = [v.claim, *v.given]
    given = conditions(roots, v.given)
    lines = [f"Given {style.hypotheses(given)}:"] * bool(given) + [style.displayed(v.claim)]
    if v.status == "proved":
        reach = standing(roots, v.assumptions, style)
        return style.paragraphs([*lines, f"{reach} {held_fixed([v.claim], v.given, style)}"])
    outcome = f"? {style.bold('Unknown')}: {style.words(v.why)}."
    if v.status == "refuted":
        outcome = f"✗ {style.bold('Refuted.')}"
    lines.append(f"{outcome} {explanation.leftover(v.claim, v.given, style)}")
    lines.append(explanation.counterexample(v.claim, v.instance, style))
    lines.append(explanation.advice_on_held_fixed(v.claim, v.given, style))
    return style.paragraphs(lines)
