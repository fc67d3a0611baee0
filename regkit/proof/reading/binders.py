"""Sums, products and derivatives: how far each reaches, and what it runs over."""

import re
from collections import deque
from collections.abc import Callable

from ..language.expr import Expr, free_symbols
from ..language.shapes import Size
from ..parsing.grammar import (
    Factors,
    is_call,
    raised_text,
)
from ..parsing.tex import END, NotRead, Token
from ..parsing.tokens import spelling
from . import subscripts
from .context import ZERO, Context


def big_sum(context: Context, t: Token, scripts: list[Token], queue: Factors) -> Expr:
    limits = {s.text: s for s in scripts}
    lower = spelling(limits["_"].inner) if "_" in limits else ""
    size = context.size(context.of(limits["^"].inner, t), t) if "^" in limits else None
    if not re.fullmatch(r"(\w'*(_\w)?(,\w)?(=1)?)?", lower) or len(limits) < len(scripts):
        raise NotRead("a sum is read if its index runs from 1 over a whole size", t.at)
    rest = queue.copy()

    def over(texts: list[str]) -> Expr:
        if not texts:
            return context.whole(queue, t)
        return binding(context, t, t.text, texts[0], size, lambda: over(texts[1:]))

    result = over((lower.removesuffix("=1") or only_index(context, t, rest)).split(","))
    body, i = result.args
    is_trailing = t.text == "product" and body.op == "mul" and i not in body.args[1].free
    if (
        is_trailing
        and len(rest) > 1
        or t.kind == "name"
        and size is None
        and "=" not in lower
        and i not in body.free
    ):
        raise NotRead(f"how far does the {t.text} reach? Put brackets", t.at)
    return result


def only_index(context: Context, t: Token, queue: Factors) -> str:
    outer = context.open_indices
    context.open_indices = "ijkt"
    try:
        body = context.whole(queue.copy(), t)
    finally:
        context.open_indices = outer
    bound = context.bound.values()
    found = {s.args[0] for s in free_symbols(body) if s.is_a("index") and s not in bound}
    if len(found) != 1:
        raise NotRead("write what the sum runs over, as in sum_i", t.at)
    return found.pop()


def binding(
    context: Context, t: Token, op: str, text: str, size: Size, body: Callable[[], Expr]
) -> Expr:
    name = subscripts.index_name(text)
    if size is None:
        known = context.scope.find(name)
        default = known.shape[0] if known and known.is_a("index") else None
        size = context.sizes.unknown(t, default)
    i, outer = subscripts.new_index(context.scope, text, size), context.bound
    context.bound = {**outer, name: i}
    try:
        value = body()
    finally:
        context.bound = outer
    for s in value.free:  # a definition may hold an index of this name
        if s is not i and s.is_a("index") and s.args[0] == i.args[0]:
            context.sizes.fit(size, s.shape[0])
            raise NotRead(f"{text} runs over {s.shape[0]} in a definition, but not here", t.at)
    return context.node(t, op, value, i)


def at_point(context: Context, e: Expr, queue: Factors) -> Expr:
    """The derivative e, evaluated where the bar at the head of the queue says."""
    at = queue.popleft()
    where = context.of(at.head.inner, at.head)
    is_plain = e.op == "grad" and e.args[1] is e.args[2] and not at.scripts and not queue
    if not is_plain or where.op != "eq" or where.args[0] is not e.args[1]:
        raise NotRead(
            "only a derivative can be evaluated at a point, as in ∇_w f |_{w = v}", at.head.at
        )
    f, w, point = *e.args[:2], where.args[1]
    return context.node(
        at.head,
        "grad",
        f,
        w,
        Expr("zeros", *w.shape) if point is ZERO and not w.is_scalar else point,
    )


def derivative(context: Context, t: Token, scripts: list[Token], queue: Factors) -> Expr:
    variables = [context.of(s.inner, s) for s in scripts if s.is_("script", "_")]
    orders = [raised_text(s) for s in scripts if not s.is_("script", "_")]
    if orders not in ([], ["2"]):
        raise NotRead("first and second derivatives are read", t.at)
    head = queue[0].head if queue else END
    found = (
        subscripts.declared(context, head, list(queue[0].scripts)) if head.kind == "name" else None
    )
    point = None
    if found and found[0].op == "named" and found[0].args[2:]:  # ∇L(v) is the gradient at v
        function, parameters = found[0], list(found[0].args[2:])
        variables = variables or parameters[:1] * (len(parameters) == 1)
        after = queue[1] if len(queue) > 1 and is_call(deque([queue[1]])) else None
        more = list(queue)[1 + (after is not None) :]
        if (
            (after or queue[0]).scripts
            and after
            or more
            and more[0].head.kind != "at"
            and more[0].joint.kind != "slash"
        ):
            raise NotRead("how far does the derivative reach? Put brackets", t.at)
        values = context.arguments(after) if after else parameters
        if after and len(values) == len(parameters) and variables and variables[0] in parameters:
            k = parameters.index(variables[0])
            if variables[0] not in values[k].free and not more:
                point, values[k] = values[k], variables[0]
                f = function if values == parameters else function(*values)
                queue.clear()
    if not variables:
        raise NotRead("write the variable as a subscript, as in ∇_w", t.at)
    if point is None:
        f = context.whole(queue, t)
    variables *= 1 + len(orders)
    if point is ZERO and not variables[-1].is_scalar:
        point = Expr("zeros", *variables[-1].shape)
    for k, w in enumerate(variables, 1):
        at_end = point if point is not None and k == len(variables) else w
        f = _by(context, t, f, w, at_end)
    return at_point(context, f, queue) if queue else f


def _by(context: Context, t: Token, f: Expr, w: Expr, point: Expr) -> Expr:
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
