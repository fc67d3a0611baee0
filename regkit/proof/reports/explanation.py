"""Why a claim fails: what is left over, and a counterexample."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import sympy

from ..core.expansion import expand
from ..language.clock import Undecided, time_limit
from ..language.expr import Expr, difference, number, size_symbol
from ..language.shapes import COMPARISONS
from ..text import printing
from ..witness.arithmetic import Matrix, Undefined
from ..witness.evaluation import Instance
from .wording import Style


def leftover(claim: Expr, given: Sequence[Expr], style: Style) -> str:
    if claim.op in COMPARISONS and claim.free:
        with suppress(ValueError):
            left = expand(difference(claim), given, seconds=0.3)
            if left is not number(0) and left.op != "zeros" and printing.width(left) < 400:
                return f"Left side minus right side is {style.math(left)}."
    return ""


def counterexample(claim: Expr, instance: Instance, style: Style) -> str:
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
