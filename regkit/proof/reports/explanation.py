"""Why a claim fails: what is left over, and a counterexample."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import sympy

from ..core.expansion import expand
from ..language.clock import Undecided, time_limit
from ..language.expr import (
    OPTIMISERS,
    Expr,
    difference,
    number,
    size_names,
    size_symbol,
    unfold,
    walk,
)
from ..language.shapes import COMPARISONS
from ..text import printing
from ..witness.arithmetic import Matrix, Undefined
from ..witness.evaluation import Instance
from ..witness.gaussian import as_sympy
from .held_fixed import held_fixed
from .wording import Style

LONGEST_LEFTOVER, LONGEST_NUMBER = 80, 30  # in characters


def leftover(claim: Expr, given: Sequence[Expr], style: Style) -> str:
    """The difference of the sides, if it is short and in the claim's own symbols."""
    if claim.op not in COMPARISONS or not claim.free:
        return ""
    # With the hypotheses more cancels, but they may bring in symbols of their own.
    for hypotheses in dict.fromkeys([tuple(given), ()]):
        with suppress(ValueError):
            left = expand(difference(claim), hypotheses, seconds=0.3)
            if left is number(0) or left.op == "zeros":
                break
            if _letters(left) <= _letters(claim) and printing.width(left) <= LONGEST_LEFTOVER:
                return f"Left side minus right side is {style.math(left)}."
    return ""


def _letters(e: Expr) -> set[object]:
    """What a reader would notice as new: a name, a logarithm, a sum, or a unit vector."""
    letters: set[object] = {s.args[0] for s in e.free} | {*size_names(e)}
    for x in walk(e):
        if x.op in ("log", "exp"):
            letters.add(x)
        elif x.op in ("sum", "product", "norm1"):
            letters.add("a sum")
        elif x.op in ("mul", "transpose") and any(p.is_a("index") for p in x.parts):
            letters.add("a unit vector")
    return letters


def advice_on_held_fixed(claim: Expr, given: Sequence[Expr], style: Style) -> str:
    said = held_fixed([claim], given, style)
    return said and f"{said} To let one thing follow another, write it with `define`, not `given`."


def counterexample(
    claim: Expr, instance: Instance | None, style: Style, name_claim: bool = False
) -> str:
    """`name_claim` where the claim is one of several equations that are shown."""
    if instance is None:
        return ""
    values = []
    for name, x in named_values(instance).items():
        if isinstance(x, list) and len(x) == 1:
            values.append(style.equation(name, x[0]))
        elif isinstance(x, list):
            each = ", ".join(style.formula(style.value(v)) for v in x)
            values.append(f"{style.math(size_symbol(name))} equally likely to be each of {each}")
        else:
            values.append(style.equation(name, x))
    if instance.sources:
        values.append(f"each {style.math(size_symbol('z_k'))} is an independent standard Gaussian")
    sentence = f"Counterexample: {'; '.join(values)}." if values else ""
    with suppress(Undefined, Undecided, StopIteration, ValueError), time_limit(0.3):
        if any(unfold(side).op in OPTIMISERS for side in claim.parts):
            sentence += _rival(claim, instance, style)
        elif claim.op == "normal":
            sentence += _law(claim.args[0], instance, style)
        elif claim.op == "independent":
            sentence += _correlation(claim, instance, style)
        elif claim.op in COMPARISONS:
            at = next(i for i in instance.outcomes(claim) if not i.is_true(claim))
            left, right = _sides([_exact(at.value(side), at) for side in claim.args], style)
            start = f"In {style.math(claim)}, the" if name_claim else "The"
            sentence += f" {start} left side is {left} and the right side is {right}."
    return sentence.lstrip()


def _rival(claim: Expr, instance: Instance, style: Style) -> str:
    if (rival := instance.rival(claim)) is None:
        return ""
    (f, w), points = rival.optimiser.args, (rival.supposed, rival.other)
    here, there = _sides([_exact(instance.but({w: [x]}).value(f), instance) for x in points], style)
    supposed, other = (style.equation(w.args[0], _exact(x, instance)) for x in points)
    side = "left" if rival.optimiser is unfold(claim.args[0]) else "right"
    return (
        f" The other side gives {supposed}, but the objective on the {side} is {here} there, "
        f"and {there} at {other}."
    )


def _correlation(claim: Expr, instance: Instance, style: Style) -> str:
    cov = _exact(instance.value(Expr("cov", *claim.args)), instance)
    if sympy.Matrix([cov]).is_zero_matrix:
        return " They are uncorrelated, and yet not independent."
    return f" Their covariance is {style.formula(style.value(cov))}."


def _law(v: Expr, instance: Instance, style: Style) -> str:
    moments = (instance.value(e) for e in (Expr("expect", v), Expr("cov", v, v)))
    mean, cov = (style.formula(style.value(_exact(x, instance))) for x in moments)
    own = Expr("normal", v, Expr("expect", v), Expr("cov", v, v))
    return f" The mean is {mean} and the {'variance' if v.is_scalar else 'covariance'} is {cov}" + (
        "." if instance.holds(own) else ", but the law is not Gaussian."
    )


def _sides(values: list[Any], style: Style) -> list[str]:
    """Exactly, unless they are long and four digits tell them apart."""
    rounded = [x.evalf(4) for x in values]
    is_long = any(len(str(entry)) > LONGEST_NUMBER for x in values for entry in sympy.Matrix([x]))
    if is_long and str(rounded[0]) != str(rounded[1]):
        return [f"about {style.formula(style.value(x))}" for x in rounded]
    return [style.formula(style.value(x)) for x in values]


def named_values(instance: Instance) -> dict[str, Any]:
    result: dict[str, Any] = dict(sorted(instance.sizes.items(), key=lambda s: s[0] != "n"))
    for s, matrices in instance.values.items():
        values = [_exact(matrix, instance) for matrix in matrices]
        if s.is_a("index"):
            values = [matrices[0].index([1]) + 1]
        result.setdefault(s.args[0], values if s.random else values[0])
    return result


def _exact(matrix: Matrix, instance: Instance) -> Any:
    written = sympy.ImmutableMatrix(
        [[as_sympy(x, instance.sources) for x in row] for row in matrix]
    )
    return written[0] if written.shape == (1, 1) else written
