"""One name, one thing: or the formula that is read is not the one that is checked."""

from ..language.expr import BINDERS, Expr, free_symbols, size_names, unfold, walk
from . import printing


def check_names(*roots: Expr) -> None:
    """Raise ValueError if two different things would be shown alike."""
    sizes, seen = size_names(*roots), dict[str, Expr]()
    for s in free_symbols(*roots):
        if s.args[0] in sizes:
            _refuse_if(not s.is_scalar or s.random, s)
            seen[_shown(s)] = s
        else:
            _refuse_if(seen.setdefault(_shown(s), s) is not s, s)
    for e in walk(*roots):
        if e.op in BINDERS:
            body, variable = e.args[:2]
            others = {_shown(s) for s in body.free - {variable}}
            is_size = variable.args[0] in sizes and not variable.is_a("index")
            _refuse_if(is_size or _shown(variable) in others, variable)
    # What an abbreviation hides is not on the page, so it may use the abbreviation's name.
    visible = list(walk(*roots, enter=lambda e: e.op != "named"))
    seen = {name: s for name, s in seen.items() if s in visible and not s.is_a("index")}
    for e in visible:
        if e.op == "named":
            _refuse_if(unfold(seen.setdefault(printing.latex(e), e)) is not unfold(e), e)


def _shown(s: Expr) -> str:
    return printing.name(s.args[0], True)


def _refuse_if(clash: bool, e: Expr) -> None:
    if clash:
        raise ValueError(
            f"two different things are both named {printing.name(e.args[0], False)}: they differ "
            "in shape, in value or in what was declared (positive, symmetric, …). Declare it "
            "once, or rename one"
        )
