"""Sums over an index, and expectations.

Both remove a vector that a term holds twice. The term is rearranged to read P u vᵀ Q, which
is allowed because 1×1 factors commute and equal their transposes. Then Σᵢ P eᵢeᵢᵀ Q = PQ, and
E[P u vᵀ Q] = P E[uvᵀ] Q.
"""

from collections.abc import Callable
from functools import partial

from ..language.clock import Undecided
from ..language.expr import Expr
from .algebra import Algebra
from .rewriting import Poly, add, multiply, scale, term


def sum_over(algebra: Algebra, p: Poly, i: Expr) -> Poly:
    e, size = algebra.letter(i), i.shape[0]
    (one,) = (m[1] for m in algebra.ones(size))
    terms = []
    for (_, word, _, scalars), c in algebra.tidy(p).items():
        varying = [s for s in scalars if i in algebra.meaning[s].free]
        constant = scale(term(scalars="".join(s for s in scalars if s not in varying)), c)
        if (open_ends := _ends(algebra, word, lambda x: i in x.free, {e})) is None:
            raise Undecided("the index of a sum stands inside a matrix inverse or a nested sum")
        # Factors that an outer sum or expectation has to open again are the best to keep.
        varying.sort(
            key=lambda s: -sum(v.is_a("bound") + v.random for v in algebra.meaning[s].free)
        )
        loops = []
        for s in list(varying):
            ends = _ends(algebra, algebra.loops.get(s, s), lambda x: i in x.free, {e})
            if ends and open_ends + ends <= 2:
                loops.append(algebra.loops[s])
                varying.remove(s)
                open_ends += ends
        loops += [algebra.mirror[one] + e] * (2 - open_ends)  # 1ᵀeᵢ = 1
        weights = "".join(_diagonal(algebra, s, i) for s in varying)
        terms.append(multiply(constant, _join(algebra, word, loops, {e}, weights)))
    return algebra.tidy(add(*terms))


def _diagonal(algebra: Algebra, scalar: str, i: Expr) -> str:
    """The letter for the diagonal matrix whose i-th entry is this scalar."""
    entry, e = algebra.meaning[scalar], algebra.letter(i)
    letter = algebra.letter(Expr("sum", entry * (i * i.T), i), symmetric=True)
    if letter not in algebra.diagonals:
        algebra.diagonals[letter] = entry, i
        for other, (_, j) in algebra.diagonals.items():
            if j.shape == i.shape:
                algebra.equate(term(letter + other), term(other + letter))
        if _ends(algebra, algebra.loops.get(scalar, scalar), lambda x: i in x.free, {e}) == 1:
            vector = sum_over(algebra, term(e, scalar), i)
            algebra.equate(multiply(term(letter), algebra.ones(i.shape[0])), vector)
        if scalar in algebra.inverted:
            entries = multiply(algebra.inverted[scalar], term(e + algebra.mirror[e]))
            algebra.equate(multiply(term(letter), sum_over(algebra, entries, i)), term())
    return letter


def expectation(algebra: Algebra, p: Poly) -> Poly:
    vectors = {v for v in algebra.columns if algebra.meaning[v].is_a("random")}

    def ends(word: str) -> int | None:
        return _ends(algebra, word, lambda x: x.random, vectors)

    terms = []
    for (_, word, _, scalars), c in algebra.tidy(p).items():
        random = [s for s in scalars if algebra.meaning[s].random]
        constant = scale(term(scalars="".join(s for s in scalars if s not in random)), c)
        opened = [algebra.loops.get(s, s) for s in random]
        loops = [loop for loop in opened if ends(loop)]
        factors = "".join(s for s, loop in zip(random, opened, strict=True) if not ends(loop))
        count = ends(word + "".join(loops))
        if count == 0 and not factors:
            value = term(word)
        elif count == 1:
            value = algebra.times(*(_means(algebra, factors, w) for w in (word, *loops)))
        elif count == 2:
            value = _join(algebra, word, loops, vectors, partial(_moment, algebra, factors))
        else:
            # Anything else is an unknown of its own, once the fixed factors are taken outside.
            at = [k for k, letter in enumerate(word) if algebra.meaning[letter].random] or [0, -1]
            inside = algebra.spell("".join(random) + word[at[0] : at[-1] + 1])
            moment = algebra.atom(Expr("expect", inside))
            value = algebra.times(term(word[: at[0]]), moment, term(word[at[-1] + 1 :]))
        terms.append(multiply(constant, value))
    return algebra.tidy(add(*terms))


def _means(algebra: Algebra, factors: str, word: str) -> Poly:
    """The word with E[factors·u] for its random vector u, if it has one."""

    def mean(letter: str) -> str:
        if letter in algebra.rows:
            return algebra.mirror[mean(algebra.mirror[letter])]
        return algebra.letter(Expr("expect", algebra.spell(factors + letter)))

    return algebra.tidy(term("".join(mean(x) if algebra.meaning[x].random else x for x in word)))


def _moment(algebra: Algebra, factors: str, u: str, v: str) -> str:
    """The letter for E[factors·uvᵀ]."""
    if u > v:
        return algebra.mirror[_moment(algebra, factors, v, u)]
    moment = Expr("expect", algebra.spell(factors + u + algebra.mirror[v]))
    return algebra.letter(moment, symmetric=u == v)


def _ends(
    algebra: Algebra, word: str, varies: Callable[[Expr], bool], vectors: set[str]
) -> int | None:
    """How often the word holds one of the vectors; None if it also varies in another way."""
    varying = [letter for letter in word if varies(algebra.meaning[letter])]
    plain = all(letter in vectors or algebra.mirror[letter] in vectors for letter in varying)
    return len(varying) if plain else None


def _join(
    algebra: Algebra,
    word: str,
    loops: list[str],
    vectors: set[str],
    middle: str | Callable[[str, str], str],
) -> Poly:
    """The product of word and loops, which holds two vectors u and v, with `middle` for u vᵀ."""

    def between(u: str, v_transposed: str) -> str:
        return middle if isinstance(middle, str) else middle(u, algebra.mirror[v_transposed])

    column, row = algebra.split(word)
    on_left, on_right = column[-1:] in vectors, algebra.flip(row[:1]) in vectors
    if len(loops) == 1 and not on_left and not on_right:  # vᵀAu = tr(A u vᵀ)
        (loop,) = loops
        inside = loop[1:-1] + between(loop[-1], loop[0])
        size = algebra.meaning[loop[0]].shape[1]
        return multiply(algebra.trace(term(inside), size), term(word))
    loops = [loop if loop[-1] in vectors else algebra.flip(loop) for loop in loops]
    left = column if on_left else loops.pop()
    right = row if on_right else algebra.flip(loops.pop())
    joined = left[:-1] + between(left[-1], right[0]) + right[1:]
    if on_left or on_right:
        return term(("" if on_left else column) + joined + ("" if on_right else row))
    return multiply(algebra.tidy(term(joined)), term(word))
