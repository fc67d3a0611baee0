"""Norms, functions, derivatives and blocks, applied to operands that are already read."""

from fractions import Fraction
from typing import Any

from ..language.expr import Expr, number, walk
from ..language.notation import sqrt
from ..parsing.tex import NotRead, Token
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


def apply(context: Context, t: Token, operands: list[Expr]) -> Expr:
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


def norm(context: Context, t: Token, a: Expr, kind: str, is_squared: bool) -> Expr:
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


def derivative(context: Context, t: Token, f: Expr, w: Expr, point: Expr) -> Expr:
    """∇ has one layout. With ∂, authors differ on which way a vector of derivatives lies."""
    is_by_row = w.op == "transpose"
    if is_by_row:
        w, point = w.args[0], point.args[0] if point.op == "transpose" else point
    if t.text == "partial" and not w.is_scalar:
        if not f.is_scalar and not is_by_row and f.op != "grad":
            raise NotRead("∂ of a vector by a vector has two layouts: write ∇ or ∂/∂wᵀ", t.at)
        context.doubt(f"the derivative by {w} was taken to have its shape: transpose it if not", t)
    if f.shape and w not in f.free and w.op == "symbol":
        context.doubt(f"as declared, {f} does not depend on {w}", t, affects_value=True)
    result = context.node(t, "grad", f, w, point)
    return result.T if is_by_row else result


def block(context: Context, t: Token, rows: list[list[Expr]]) -> Expr:
    if len(set(map(len, rows))) > 1:
        raise NotRead("each row of a block matrix needs as many blocks", t.at)
    zero = t._replace(text="0")
    sizes = context.sizes

    def filled(e: Expr) -> Expr:
        if not e.shape:
            raise NotRead("a statement cannot be a block", t.at)
        shape = (
            (sizes.unknown(zero, default=1), sizes.unknown(zero, default=1)) if e is ZERO else ()
        )
        return Expr("zeros", *shape) if shape and shape != (1, 1) else e

    rows = [list(map(filled, row)) for row in rows]
    for row in rows:
        for b, top in zip(row, rows[0], strict=True):
            sizes.fit(b.shape[0], row[0].shape[0])
            sizes.fit(b.shape[1], top.shape[1])
    if any(b is number(1) for row in rows for b in row):
        context.doubt("1 was taken for a number: write 1_n for a vector of ones", t)
    return Expr("block", len(rows[0]), *(b for row in rows for b in row))
