"""A search for B and a simpler M with target = BᵀMB. The core checks what it finds."""

from fractions import Fraction

from ..algebra.letters import Word, flip, rows, spell
from ..algebra.matrices import Algebra
from ..algebra.polynomials import Poly, add, expression, term
from ..language.expr import Expr

MAX_CLEARED = 3


def congruence(algebra: Algebra, target: Poly) -> tuple[Expr, Expr] | None:
    """B and M. B is what all terms end in, or else inverses that M is then free of."""
    algebra = algebra.copy()
    if target.is_scalar:
        found = _quadratic_form(algebra, target)
    else:
        found = _common_end(target) or _without_inverses(algebra, target)
    if found is None:
        return None
    end, middle = found
    return spell(end), expression(algebra.tidy(middle), (rows(end), rows(end)))


def _quadratic_form(algebra: Algebra, target: Poly) -> tuple[Word, Poly] | None:
    ends, terms = set[Word](), []
    for m, c in target.items():
        inner = [s for s in m.scalars if s in algebra.inner_products]
        if len(inner) != 1:
            return None
        word = algebra.inner_products[inner[0]]
        ends |= {word[-1:], flip(word[:1])}
        terms.append(term(word[1:-1], (s for s in m.scalars if s not in inner), Fraction(c, 2)))
    return (ends.pop(), add(terms) + add(terms).T) if len(ends) == 1 else None


def _common_end(target: Poly) -> tuple[Word, Poly] | None:
    start = target.lead.word[:1]
    rest = target.after(start)
    middle = rest and rest.T.after(start)
    return (flip(start), middle) if middle else None


def _without_inverses(algebra: Algebra, target: Poly) -> tuple[Word, Poly] | None:
    """With Z = Q⁻¹, the target is Zᵀ (Qᵀ target Q) Z."""
    end: Word = ()
    while inverses := [x for m in target for x in m.word[-1:] if x in algebra.inverted]:
        if len(end) == MAX_CLEARED:
            return None
        q = algebra.inverted[max(inverses)]
        end, target = (max(inverses), *end), algebra.times(q.T, target, q)
    return (end, target) if end and not target.letters & _matrix_inverses(algebra) else None


def _matrix_inverses(algebra: Algebra) -> set[int]:
    return {z for z, q in algebra.inverted.items() if not q.is_scalar}
