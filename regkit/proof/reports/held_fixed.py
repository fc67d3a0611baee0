"""What a gradient, a sum or an expectation holds fixed, where a hypothesis suggests otherwise.

Given r = y − Xw, a reader takes r for a function of w. To the checker r is a symbol that has
this value at one point, so the gradient of ‖r‖² is 0. The verdict has to say so.
"""

from collections.abc import Iterator, Sequence

from ..language.expr import BINDERS, Expr, free_symbols, size_names, walk
from .wording import Style


def held_fixed(roots: Sequence[Expr], given: Sequence[Expr], style: Style) -> str:
    """A sentence for each variable that an equation ties to something held fixed."""
    # ∇L(w) = 0 picks a point. It does not make the data functions of w.
    equations = [h for h in given if _is_equation(h) and all(e.op != "grad" for e in walk(h))]
    sizes, fixed = size_names(*roots, *given), dict[Expr, dict[Expr, None]]()
    for body, variable in _variations(*roots, *given):
        tied = _tied(variable, equations)
        for s in free_symbols(body):
            if s in tied and not s.is_a("index") and s.args[0] not in sizes:
                fixed.setdefault(variable, {})[s] = None
    return " ".join(
        f"As {style.symbol(variable)} varies, {style.listed(list(symbols))} "
        f"{'is' if len(symbols) == 1 else 'are'} held fixed."
        for variable, symbols in fixed.items()
    )


def _is_equation(h: Expr) -> bool:
    return _is_equation(h.args[0]) if h.op == "for_all" else h.op == "eq"


def _variations(*roots: Expr) -> Iterator[tuple[Expr, Expr]]:
    random = [s for s in free_symbols(*roots) if s.random]
    for e in walk(*roots):
        if e.op in BINDERS:
            yield e.args[0], e.args[1]
        elif e.op in ("expect", "cov"):
            yield from ((part, s) for part in e.parts for s in random)


def _tied(variable: Expr, equations: list[Expr]) -> set[Expr]:
    """The symbols that would seem to follow the variable, through one equation or several."""
    found = {variable}
    while new := {s for h in equations for s in _followers(h, variable, found)} - found:
        found |= new
    return {s for s in found if s is not variable and not s.random}


def _followers(h: Expr, variable: Expr, moving: set[Expr]) -> set[Expr]:
    if h.free.isdisjoint(moving) or variable.random and not h.random:
        return set()
    if variable.random or variable.is_a("index"):
        # X does not follow i because an equation holds xᵢ. Only r = … makes r do so.
        return {side for side in h.args if side.op == "symbol"}
    return set(h.free)
