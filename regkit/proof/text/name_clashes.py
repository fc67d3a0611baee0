"""One name, one thing: or the formula that is read is not the one that is checked."""

from itertools import combinations

from ..language.convert import size_scalars
from ..language.errors import InputError
from ..language.expr import BINDERS, Expr, free_symbols, size_symbol, unfold, walk
from . import printing

_Pairs = frozenset[tuple[Expr, Expr]]


def check_names(*roots: Expr) -> None:
    """Raise InputError if two different things would be shown alike."""
    sizes, seen = size_scalars(*roots), dict[str, Expr]()
    counts = {size_symbol(s.args[0]) for s in sizes}  # as `expand` writes the sizes
    for s in [*sizes, *(s for s in free_symbols(*roots) if s not in counts)]:
        _refuse_if(seen.setdefault(_shown(s), s) is not s, s)
    for e in walk(*roots):
        if e.op in BINDERS:
            body, variable = e.args[:2]
            others = {_shown(s) for s in body.free - {variable}}
            is_size = size_symbol(variable.args[0]) in counts and not variable.is_a("index")
            _refuse_if(is_size or _shown(variable) in others, variable)
    # What an abbreviation hides is not on the page, so it may use the abbreviation's name.
    visible = list(_visible(*roots))
    on_page = {*visible, *sizes}
    seen = {name: s for name, s in seen.items() if s in on_page and not s.is_a("index")}
    functions: dict[tuple[str, int], list[Expr]] = {}
    for e in visible:
        if e.op == "named":
            _refuse_if(unfold(seen.setdefault(printing.latex(e), e)) is not unfold(e), e)
            functions.setdefault((_shown(e), len(e.args)), []).append(e)
    for uses in functions.values():
        for f, g in combinations(uses, 2):
            arguments = frozenset(zip(f.args[2:], g.args[2:], strict=True))
            _refuse_if(not _one_formula(f.args[1], g.args[1], arguments), f)
    if (alike := printing.shown_alike(*roots)) is not None:
        raise InputError(
            f"{alike} would be typeset like something else on another line: rename one of them"
        )


def _visible(*roots: Expr) -> list[Expr]:
    """A function's arguments are on the page, though its value is not."""
    found = list(walk(*roots, enter=lambda e: e.op != "named"))
    arguments = [a for e in found if e.op == "named" for a in e.args[2:] if not _is_alias(a)]
    return list(dict.fromkeys(found + _visible(*arguments))) if arguments else found


def _is_alias(e: Expr) -> bool:
    """`substitute` marks an argument that the function also holds as a constant."""
    return e.op == "named" and e.args[1].op == "symbol" and e.args[0] == e.args[1].args[0]


def _one_formula(a: Expr, b: Expr, arguments: _Pairs) -> bool:
    """Whether a and b are one formula, filled with the first and the second of each pair."""
    a, b = _value(a), _value(b)
    if any(a is _value(p) and b is _value(q) for p, q in arguments):
        return True
    if a is b and not any(p is not q and {p, q} & a.free for p, q in arguments):
        return True
    if a.op != b.op or len(a.args) != len(b.args) or not a.parts:
        return False
    within = [arguments] * len(a.args)
    if a.op in BINDERS:
        u, v = a.args[1], b.args[1]
        within[:2] = [
            frozenset({(p, q) for p, q in arguments if p is not u and q is not v} | {(u, v)})
        ] * 2
    return all(
        _one_formula(p, q, pairs) if isinstance(p, Expr) else p == q
        for p, q, pairs in zip(a.args, b.args, within, strict=True)
    )


def _value(e: Expr) -> Expr:
    return _value(e.args[1]) if e.op == "named" else e


def _shown(s: Expr) -> str:
    return printing.name(s.args[0], True)


def _refuse_if(clash: bool, e: Expr) -> None:
    if clash:
        raise InputError(
            f"two different things are both named {printing.name(e.args[0], False)}: they differ "
            "in shape, in value or in what was declared (positive, symmetric, …). Declare it "
            "once, or rename one"
        )
