"""Which hypotheses bear on a step, and whether an equation in prose is itself one."""

from ..language.expr import Expr, unfold, walk
from ..reports.verdict import Verdict
from ..reports.wording import Style


def _symbols(*roots: Expr) -> set[Expr]:
    """Without sizes and indices, which most formulas share."""
    return {s for e in roots for s in e.free if not s.is_a("integer") and not s.is_a("index")}


def relevant(hypotheses: list[Expr], *roots: Expr) -> list[Expr]:
    """Those that share a symbol with the roots, or with one that does."""
    reached, found = _symbols(*roots), set[Expr]()
    while new := {h for h in hypotheses if not _symbols(h) or _symbols(h) & reached} - found:
        found |= new
        reached |= _symbols(*new)
    return [h for h in dict.fromkeys(hypotheses) if h in found]


def _written(e: Expr) -> set[Expr]:
    """The symbols that stand on the page, and not only inside a definition."""
    shown = list(walk(e, enter=lambda x: x.op != "named"))
    arguments = (a for x in shown if x.op == "named" for a in x.args[2:])
    return _symbols(e) & {*shown, *walk(*arguments)}


def is_condition(
    claim: Expr, given: list[Expr], premises: list[Expr], is_first: bool, is_last: bool
) -> bool:
    """y = Xβ + ε, XᵀX = I and ∇L = 0 tie down a symbol that only one side knows of.

    A slip such as (AB)ᵀ = AᵀBᵀ has the same symbols on both sides.
    """
    if premises:
        return bool(_written(claim) - _symbols(*given))  # it brings in a symbol, such as ŵ for w
    is_lone = is_first and is_last
    if len(claim.parts) != 2:
        return is_lone
    left, right = claim.parts
    if claim.op != "eq" and is_lone:
        return (
            True if not (_symbols(left) and _symbols(right)) else _symbols(left) != _symbols(right)
        )
    if not is_lone:  # a chain may open with a definition, and close by setting something to 0
        opens = is_first and left.op == "symbol" and left not in right.free
        closes = is_last and (right.op == "symbol" and right not in left.free or not right.free)
        is_tied = any(_symbols(h) & _written(left) for h in given)
        return opens or closes and bool(_written(left) - _symbols(right)) and not is_tied
    known = [_symbols(side, *relevant(given, side)) for side in (left, right)]
    if unfold(left).op == "grad" and known[1] and known[1] <= known[0]:
        return False
    is_defined = any(e.op == "named" for e in walk(claim))
    is_property = len(known[0] | known[1]) == 1 and not is_defined and not left.is_scalar  # H² = H
    return is_property or bool(_written(claim) & (known[0] ^ known[1]))


def in_words(verdict: Verdict, style: Style) -> str:
    return verdict._repr_markdown_() if style.is_latex else repr(verdict)
