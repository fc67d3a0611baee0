"""The step that sums and expectations share: removing a vector that a term holds twice.

A term is a word times some inner products. If two of its letters, u and v, are special, it can
be rearranged to read P u vᵀ Q, since 1×1 factors commute and equal their transposes. Then
Σᵢ P eᵢeᵢᵀ Q = P I Q and E[P u vᵀ Q] = P E[uvᵀ] Q: something else takes the place of u vᵀ.
"""

from collections.abc import Callable

from ..language.expr import Expr
from .letters import Letter, Word, flip, split_outer
from .matrices import Algebra
from .polynomials import Poly, term


def occurrences(word: Word, varies: Callable[[Expr], bool], vectors: set[Letter]) -> int | None:
    """How often the word holds one of the vectors; None if it also varies in another way."""
    varying = [letter for letter in word if varies(letter.meaning)]
    return len(varying) if all(x in vectors or x.T in vectors for x in varying) else None


def contract(
    algebra: Algebra,
    word: Word,
    inner_products: list[Word],
    vectors: set[Letter],
    middle: Callable[[Letter, Letter], Poly],
) -> Poly:
    """The term, which holds two of the vectors, with `middle(u, v)` in the place of u vᵀ.

    Each of the inner products holds at least one of the two.
    """

    def joined(left: Word, right: Word) -> Poly:
        """For the columns left = P u and right = Qᵀv: P middle(u, v) Q."""
        return term(left[:-1]) * middle(left[-1], right[-1]) * term(flip(right[:-1]))

    # A vector can only stand where the word narrows to 1: it reads (… u)(vᵀ …) = column · rowᵀ.
    column, rest = split_outer(word)
    row = flip(rest)
    in_column, in_row = (bool(part) and part[-1] in vectors for part in (column, row))
    # Turned, if need be, to end in their vector.
    turned = [x if x[-1] in vectors else flip(x) for x in inner_products]

    if in_column and in_row:  # P u vᵀ Q
        return joined(column, row)
    if in_column:  # P u (qᵀv) R = P u vᵀq R
        return joined(column, turned[0]) * term(rest)
    if in_row:  # R (pᵀu) vᵀ Q = R pᵀu vᵀ Q
        return term(column) * joined(turned[0], row)
    if len(turned) == 2:  # (pᵀu)(qᵀv) R = (pᵀu vᵀq) R
        return algebra.tidy(joined(*turned)) * term(word)
    v_transposed, *between, u = turned[0]  # (vᵀA u) R = tr(A u vᵀ) R
    inside = term(tuple(between)) * middle(u, v_transposed.T)
    return algebra.trace(inside, v_transposed.meaning.shape[1]) * term(word)
