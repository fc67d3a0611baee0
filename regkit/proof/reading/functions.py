"""Functions and norms, with their operand in brackets or not."""

from fractions import Fraction
from typing import Any

from ..language.expr import Expr, number, walk
from ..language.notation import sqrt
from ..parsing.grammar import (
    TRANSPOSES,
    Factor,
    Factors,
    Items,
    Statement,
    is_call,
    lowered_text,
    raised_text,
    without,
)
from ..parsing.tex import END, NotRead, Token
from ..parsing.tokens import spelling
from . import binders
from .context import ZERO, Context

_PLAIN = (
    "trace",
    "det",
    "rank",
    "diag",
    "log",
    "exp",
    "abs",
    "inverse",
    "transpose",
    "sqnorm",
    "norm1",
)
_SHOWN = {"expect": "E", "trace": "tr"}


def norm(context: Context, t: Token, a: Expr, scripts: list[Token]) -> tuple[Expr, list[Token]]:
    sub = next((s for s in scripts if s.is_("script", "_")), None)
    square = next((s for s in scripts[:2] if raised_text(s) == "2"), None)
    kind = spelling(sub.inner) if sub else ""
    rest = without(without(scripts, sub), square)
    if sub and square and kind not in ("1", "2", "F") and a.shape[1:] == (1,):
        weight = context.of(sub.inner, sub)
        if not weight.is_scalar:
            return context.product(t, [a.T, weight, a]), rest
    return _norm(context, t, a, kind, square is not None), rest


def function(
    context: Context, t: Token, scripts: list[Token], queue: Factors
) -> tuple[Expr, list[Token]]:
    is_python = not scripts and is_call(queue) and queue[0].inside.separators == [","]  # type: ignore[union-attr]
    if t.text in ("sum", "product") and not is_python:
        return binders.big_sum(context, t, scripts, queue), []
    if t.text in ("grad", "partial") and not is_python:
        return binders.derivative(context, t, scripts, queue), []
    if t.text in ("argmin", "argmax") and not is_python:
        if len(scripts) != 1 or not lowered_text(scripts[0]):
            raise NotRead(f"write the variable as a subscript: {t.text}_w", t.at)
        variable = scripts[0].inner[: _domain_start(scripts[0])]
        return context.node(t, t.text, context.whole(queue, t), context.of(variable, t)), []
    if t.text in ("sum", "product"):
        body, i = queue.popleft().inside.statements  # type: ignore[union-attr]
        text = i.sides[0][0].factors[0].head.text
        return binders.binding(context, t, t.text, text, None, lambda: context.statement(body)), []
    if any(s.is_("script", "_") for s in scripts):
        raise NotRead(f"{t.text} is not read with a subscript", t.at)
    if scripts and [raised_text(s) for s in scripts] != ["2"]:
        raise NotRead(f"write the power after the brackets of {t.text}", t.at)
    if is_call(queue, "([{"):
        f = queue.popleft()
        f = f._replace(inside=f.inside or context.items(f.head.inner, f.head.at))
        if t.text == "norm":
            return norm(
                context,
                t._replace(text="‖"),
                context.single(f.inside or Items(()), t),
                list(f.scripts),
            )
        return applied(context, t, f, queue), [*scripts, *f.scripts]
    return _apply(context, t, [bare_operand(context, t, queue)]), scripts


def applied(context: Context, t: Token, f: Factor, queue: Factors) -> Expr:
    assert f.inside
    if t.text in ("identity", "ones"):
        sizes = [context.size(e, t) for e in context.arguments(f)]
        return Expr(t.text, *(sizes[:1] if t.text == "identity" else [*sizes, 1][:2]))
    bars = [k for k, p in enumerate(f.inside.parts) if isinstance(p, Token) and p.text == "|"]
    if bars and t.text in ("expect", "var", "cov"):
        for part in f.inside.parts[bars[0] :]:
            if isinstance(part, Statement) and context.statement(part).random:
                raise NotRead("only what is not random can be conditioned on", t.at)
        f = f._replace(inside=Items(f.inside.parts[: bars[0]]))
    operands = context.arguments(f)
    is_sum = operands[0].op in ("add", "sub")
    is_open = {
        "log": bool(f.scripts),
        "trace": any(raised_text(s) in ("-1", *TRANSPOSES) for s in f.scripts),
        "expect": any(raised_text(s) not in TRANSPOSES for s in f.scripts)
        and (is_sum or f.head.text == "("),
    }.get(t.text, False)
    if t.text in ("expect", "trace") and is_call(queue, f.head.text) and is_sum:
        is_open = is_open or context.factor(queue.copy()).random or t.text == "trace"
    if is_open:
        raise NotRead(
            f"how far does {_SHOWN.get(t.text, t.text)} reach? Put more brackets",
            t.at,
        )
    return _apply(context, t, operands)


def bare_operand(context: Context, t: Token, queue: Factors) -> Expr:
    """tr AB is tr(AB), and log 2π is log(2π); but log x y could be (log x) y."""
    if not queue or queue[0].joint is not END:
        raise NotRead(f"something is missing after {t.text}", t.at)
    values = [context.factor(queue)]
    while (
        t.text != "sqrt"
        and queue
        and queue[0].joint is END
        and queue[0].head.kind not in ("function", "at")
    ):
        values.append(context.factor(queue))
    is_plain = (
        len(values) == 1 or t.text in ("trace", "det", "rank", "expect") or values[0].op == "number"
    )
    if not is_plain or queue and queue[0].joint.kind == "slash" and t.text != "sqrt":
        raise NotRead(
            f"how far does {_SHOWN.get(t.text, t.text)} reach? Put brackets after it", t.at
        )
    return context.product(t, values)


def _apply(context: Context, t: Token, operands: list[Expr]) -> Expr:
    form: Any = t.text, *operands
    match form:
        case op, a if op in _PLAIN:
            return context.node(t, op, a)
        case "sqrt", a:
            return context.node(t, "pow", a, number(Fraction(1, 2)))
        case "sign", a:
            above, below = context.node(t, "gt", a, ZERO), context.node(t, "lt", a, ZERO)
            return context.node(t, "cases", number(1), above, number(-1), below, ZERO)
        case "max" | "min", a, b:
            first = context.node(t, "ge" if t.text == "max" else "le", a, b)
            return context.node(t, "cases", a, first, b)
        case ("expect" | "var" | "cov", a) | ("cov", a, _):
            if not any(e.random for e in walk(*operands)):
                reason = f'nothing in {a} is random: declare what is, as in "let y: n, random"'
                context.doubt(reason, t, affects_value=True)
            pair = (a,) if t.text == "expect" else (a, operands[-1])
            return context.node(t, "expect" if t.text == "expect" else "cov", *pair)
        case "grad", f, w:
            return context.node(t, "grad", f, w, w)
        case "argmin" | "argmax" | "sum" | "product", f, w:
            return context.node(t, t.text, f, w)
    raise NotRead(f"{t.text} is not read with {len(operands)} argument(s)", t.at)


def _norm(context: Context, t: Token, a: Expr, kind: str, is_squared: bool) -> Expr:
    """|a| or ‖a‖, whose subscript is `kind`."""
    if not a.shape:
        raise NotRead("a statement cannot stand between bars", t.at)
    is_vector = 1 in a.shape
    if t.text == "|" and not kind and a.shape[0] == a.shape[1]:
        plain = context.node(t, "abs" if a.is_scalar else "det", a)
    elif kind == "1" and is_vector:
        plain = context.node(t, "norm1", a if a.shape[1] == 1 else a.T)
    elif kind == "F" or is_vector and (kind == "2" or not kind and (t.text == "‖" or is_squared)):
        squared = context.node(t, "sqnorm", a)
        return squared if is_squared else sqrt(squared)
    else:
        choices = "||v||_2 or ||v||_1" if is_vector else "||A||_F"
        raise NotRead(f"which norm is this? The checker has {choices}", t.at)
    return plain**2 if is_squared else plain


def _domain_start(sub: Token) -> int:
    """Where ∈ ℝᵈ starts, in the subscript of an argmin."""
    for k, t in enumerate(sub.inner):
        if (
            t.is_("relation", "≈")
            and spelling(sub.inner[k + 1 :]).startswith(r"\mathbb{R}")
            and "+" not in spelling(sub.inner)
        ):
            return k
    return len(sub.inner)
