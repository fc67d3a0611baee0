"""Names and numbers, and the scripts that any factor may carry."""

import re
from fractions import Fraction

from ..language.expr import Expr, as_expr, number
from ..language.shapes import Size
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
from ..parsing.names import Name
from ..parsing.tex import END, NotRead, Token
from ..parsing.tokens import spelling
from . import functions, subscripts
from .context import ZERO, Context


def typed_subscript(context: Context, value: Expr, f: Factor) -> str:
    """The i,j of X[i, j]."""
    if f.head.kind != "places" or f.joint is not END or value.is_scalar:
        return ""
    text = spelling(f.head.inner)
    return text if subscripts.are_positions(context, text, f.head) else ""


def numeral(context: Context, t: Token, scripts: list[Token]) -> tuple[Expr, list[Token]]:
    sub = next((s for s in scripts if s.is_("script", "_")), None)
    is_transposed = any(raised_text(s) in TRANSPOSES[:3] for s in scripts)
    if t.text in ("0", "1") and sub:
        shape = (*shape(context, sub), 1)[:2]
        return Expr("zeros" if t.text == "0" else "ones", *shape), without(scripts, sub)
    if t.text == "1" and (t.bold or is_transposed):
        return Expr("ones", context.sizes.unknown(t), 1), scripts
    if t.text == "0" and is_transposed:
        return Expr("zeros", *(context.sizes.unknown(t, default=1) for _ in "rc")), scripts
    return as_expr(Fraction(t.text)), scripts


def shape(context: Context, sub: Token) -> list[Size]:
    """The subscript of I_n, 0_{n×d} or 0_{nd}."""
    parts: list[list[Token]] = [[]]
    for t in sub.inner:
        if t.text in ("×", ","):
            parts.append([])
        else:
            parts[-1].append(t)
    if len(parts) == 1 and [t.kind for t in parts[0]] == ["letter"] * 2:
        parts = [[t] for t in parts[0]]
    if len(parts) > 2:
        raise NotRead("a shape has one size or two", sub.at)
    return [context.size(context.of(part, sub), sub) for part in parts]


def name(
    context: Context, t: Token, scripts: list[Token], queue: Factors
) -> tuple[Expr, list[Token]]:
    sub = next((s for s in scripts[:2] if lowered_text(s)), None)
    lower = lowered_text(sub) if sub else ""
    found = subscripts.declared(context, t, scripts)
    is_bare = found is None or sub in found[1]
    if t.text in ("Σ", "Π") and is_bare and re.fullmatch(r"[ijkl]'*(_\d)?|.*=.*", lower) and queue:
        return functions.function(
            context,
            t._replace(text="sum" if t.text == "Σ" else "product", kind="name"),
            scripts,
            queue,
        )
    if sub and is_bare:
        capital = context.find(Name(t.text[0].upper() + t.text[1:], bold=t.bold))
        is_pair = len(subscripts.positions(lower)) > 1
        if found and not found[0].is_scalar and t.text[0].islower() and not is_pair:
            if capital and 1 not in capital.shape and capital.shape[0] == found[0].shape[0]:
                context.doubt(
                    f"{t.text}_{lower} was taken for an entry, not a row of {capital}",
                    t,
                )
        elif t.text[0].islower() and (value := subscripts.picked(context, t, lower)):
            return value, without(scripts, sub)
        if found and (found[0].is_scalar or not subscripts.are_positions(context, lower, t)):
            found = None
        elif found and 1 not in found[0].shape and not is_pair:
            context.doubt(
                f"{t.text}_{lower} was taken for a row, as a column: write X_{{i,:}} for a row",
                t,
            )
    if found is None:
        return constant(context, t, scripts, queue)
    value, scripts = found
    if value.is_a("index"):
        raise NotRead(f"{t.text} is an index, so it can only pick an entry, as in y_{t.text}", t.at)
    if value.is_scalar and any(s.is_("prime", "'") for s in scripts):
        raise NotRead(f"{t.text} is a scalar, so is ' a derivative? Write d/dx", t.at)
    if not scripts and is_call(queue):
        if value.op == "named" and value.args[2:]:
            f = queue.popleft()
            return call(context, value, f), list(f.scripts)
        if not queue[0].head.spaced and _is_lone_name(queue[0]):
            raise NotRead(
                f'is {t.text} a function here? Then say "let {t.text}(…) = …"; if not, write *',
                t.at,
            )
    return value, scripts


def call(context: Context, function: Expr, f: Factor) -> Expr:
    values, parameters = context.arguments(f), list(function.args[2:])
    if values == parameters:
        return function
    if known := context.scope.calls.get((function.args[0], *values)):
        return known
    try:
        pairs = zip(values, parameters, strict=False)
        return function(
            *(Expr("zeros", *p.shape) if v is ZERO and not p.is_scalar else v for v, p in pairs)
        )
    except ValueError as error:
        raise NotRead(str(error), f.head.at) from None


def constant(
    context: Context, t: Token, scripts: list[Token], queue: Factors
) -> tuple[Expr, list[Token]]:
    """The letters that mean something until they are declared."""
    sub = next((s for s in scripts[:2] if s.is_("script", "_")), None)
    if t.text == "I" and sub and spelling(sub.inner)[0] in "·:":
        return Expr("identity", context.sizes.unknown(t)), scripts
    if t.text == "I":
        sizes = set(shape(context, sub)) if sub else {context.sizes.unknown(t)}
        if len(sizes) == 1:
            return Expr("identity", *sizes), without(scripts, sub)
    if t.text == "e" and not scripts and queue and queue[0].head.kind == "places":
        unit = subscripts.picked(context, t, spelling(queue[0].head.inner))
        if unit:
            return unit, list(queue.popleft().scripts)
    if t.text == "π" and not sub:
        return Expr("pi"), scripts
    if (
        t.text == "e"
        and len(scripts) == 1
        and raised_text(scripts[0]) not in ("", "2", *TRANSPOSES)
    ):
        return context.node(t, "exp", context.of(scripts[0].inner, t)), []
    if t.text in ("E", "V") and is_call(queue, "([{"):
        return functions.function(
            context, t._replace(text="expect" if t.text == "E" else "var"), scripts, queue
        )
    raise subscripts.missing(t, scripts, is_call(queue) and not queue[0].head.spaced)


def scripted(context: Context, value: Expr, scripts: list[Token], t: Token) -> Expr:
    sub = next(
        (
            s
            for s in scripts
            if lowered_text(s) and subscripts.are_positions(context, lowered_text(s), s)
        ),
        None,
    )
    if sub and (t.kind == "name" or sub is scripts[0]):  # xᵀᵢ shows as xᵢᵀ does
        is_entry = (
            len(subscripts.positions(lowered_text(sub))) > 1 and lowered_text(sub)[-1] not in "·:"
        )
        if (
            is_entry
            and any(raised_text(s) in ("-1", *TRANSPOSES) for s in scripts)
            and "·" not in lowered_text(sub)
        ):
            raise NotRead("is the entry taken first or last? Put brackets", sub.at)
        value = subscripts.select(context, value, lowered_text(sub), sub)
        scripts = without(scripts, sub)
    for s in scripts:
        if s.is_("script", "_"):
            value = subscripts.select(context, value, lowered_text(s), s)
        else:
            value = raised(context, value, s, t)
    return value


def raised(context: Context, a: Expr, s: Token, t: Token) -> Expr:
    text = raised_text(s)
    power = context.find(Name("t")) if text == "t" else None
    is_square = bool(a.shape) and a.shape[0] == a.shape[1]
    is_power = power and is_square and (power.is_a("integer") or a.is_scalar and power.is_scalar)
    if text in TRANSPOSES and not is_power:
        return context.node(s, "transpose", a)
    if text == "-1":
        return context.node(s, "inverse", a)
    if text[:1] == "-" and text[1:] in TRANSPOSES[:3]:
        return context.node(s, "inverse", a).T
    if t.kind == "name" and re.fullmatch(r"\(.*\)|[*+†-]|[^\W\d]{3,}", text):
        raise subscripts.missing(t, [s])
    return context.node(s, "pow", a, _folded(context.of(s.inner, s)))


def _is_lone_name(f: Factor) -> bool:
    match f.inside:
        case Items([Statement([[(None, [Factor(Token(kind="name"), _, scripts)])]], ())]):
            return not any(raised_text(s) in ("-1", "2", *TRANSPOSES) for s in scripts)
    return False


def _folded(e: Expr) -> Expr:
    """An exponent such as -1/2, as one number."""
    match e.form:
        case "neg", a if _folded(a).op == "number":
            return -_folded(a)
        case "div", a, b if a.op == b.op == "number" and b is not ZERO:
            return number(a.args[0] / b.args[0])
    return e
