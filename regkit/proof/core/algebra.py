"""The letters of the polynomials, and the facts of matrix algebra that relate them.

Every letter stands for an expression, its meaning. Every relation recorded here is true of
those meanings at all sizes, provided that whatever was inverted is invertible.
"""

from collections.abc import Hashable, Iterator
from fractions import Fraction
from itertools import permutations

import sympy

from ..language.clock import Undecided
from ..language.expr import Expr, chain, number, size_symbol
from ..language.shapes import Size, total
from .rewriting import Poly, Rules, add, monic, multiply, scale, subtract, term


class Algebra(Rules):
    def __init__(self) -> None:
        super().__init__()
        self.letters: dict[Hashable, str] = {}
        self.meaning: dict[str, Expr] = {}
        self.mirror: dict[str, str] = {}  # each letter's transpose
        self.columns: set[str] = set()  # the letters that are column vectors
        self.rows: set[str] = set()
        self.loops: dict[str, str] = {}  # scalar letter: the 1×1 word that it names
        self.traces: dict[str, str] = {}  # scalar letter: the word that it is the trace of
        self.inverted: dict[str, Poly] = {}  # letter: the polynomial that it is the inverse of
        self.diagonals: dict[str, tuple[Expr, Expr]] = {}  # letter: its i-th entry, and i
        self.embeddings: dict[str, tuple[Size, Size, Size]] = {}

    def letter(self, meaning: Expr, symmetric: bool = False) -> str:
        if meaning not in self.letters:
            own = symmetric or meaning.is_scalar
            new = [chr(0x100 + len(self.meaning) + k) for k in range(1 if own else 2)]
            self.letters[meaning] = new[0]
            for letter, other, e in zip(new, new[::-1], (meaning, meaning.T), strict=False):
                self.meaning[letter], self.mirror[letter] = e, other
                if not e.is_scalar and 1 in e.shape:
                    (self.columns if e.shape[1] == 1 else self.rows).add(letter)
        return self.letters[meaning]

    def atom(self, meaning: Expr, symmetric: bool = False) -> Poly:
        letter = self.letter(meaning, symmetric)
        return term(scalars=letter) if meaning.is_scalar else term(letter)

    def flip(self, word: str) -> str:
        return "".join(self.mirror[letter] for letter in reversed(word))

    def transpose(self, p: Poly) -> Poly:
        return {(m[0], self.flip(m[1]), m[2], m[3]): c for m, c in p.items()}

    def equate(self, p: Poly, q: Poly) -> None:
        """Record p = q, and so pᵀ = qᵀ."""
        zero = subtract(p, q)
        self.relate(self.transpose(zero), zero)

    def times(self, *factors: Poly) -> Poly:
        product = term()
        for factor in factors:
            product = self.tidy(multiply(product, factor))
        return product

    def tidy(self, p: Poly) -> Poly:
        """Reduce p, naming each 1×1 stretch of a word by a scalar letter, so that it commutes."""
        while True:
            p = self.reduce(p)
            loop = next((loop for m in p for loop in self._loops_in(m[1])), None)
            if loop is None:
                return p
            name = self.letter(self.spell(loop))
            self.loops[name] = loop
            self.equate(term(loop), term(scalars=name))

    def _loops_in(self, word: str) -> Iterator[str]:
        start = None
        for k, letter in enumerate(word):
            if letter in self.rows:
                start = k
            elif letter in self.columns and start is not None:
                yield word[start : k + 1]

    def split(self, word: str) -> tuple[str, str]:
        """A word as its first column vector and the rest. The column is empty if there is none."""
        k = next((k + 1 for k, letter in enumerate(word) if letter in self.columns), 0)
        return word[:k], word[k:]

    def size(self, size: Size) -> Poly:
        if isinstance(size, int):
            return scale(term(), size)
        names = {s: self.letter(size_symbol(s.name)) for s in sorted(size.free_symbols, key=str)}
        return add(*(
            scale(term(scalars="".join(map(str.__mul__, names.values(), powers))), int(c))
            for powers, c in sympy.Poly(size, *names).terms()
        ))  # fmt: skip

    def ones(self, size: Size) -> Poly:
        if size == 1:
            return term()
        is_new = Expr("ones", size, 1) not in self.letters
        ones = self.atom(Expr("ones", size, 1))
        if is_new:
            self.equate(multiply(self.transpose(ones), ones), self.size(size))
        return ones

    def embedding(self, whole: Size, start: Size, size: Size) -> Poly:
        """The columns of I that pick out one block: `size` of them, from column `start`."""
        if size == whole:
            return term()
        blocks = [("zeros", start, size), ("identity", size)]
        blocks.append(("zeros", total([whole, -start, -size]), size))
        meaning = Expr("block", 1, *(Expr(*b) for b in blocks if b[1] != 0))
        if meaning not in self.letters:
            letter = self.letter(meaning)
            self.embeddings[letter] = whole, start, size
            self.equate(term(self.mirror[letter] + letter), term())
            self.equate(multiply(term(self.mirror[letter]), self.ones(whole)), self.ones(size))
            for other, (whole2, start2, size2) in self.embeddings.items():
                gaps = start - start2 - size2, start2 - start - size
                if whole2 == whole and any(sympy.S(gap).is_nonnegative for gap in gaps):
                    self.equate(term(self.mirror[other] + letter), {})
        return self.atom(meaning)

    def partition(self, sizes: list[Size]) -> list[Poly]:
        """The embeddings Eₖ of the blocks of a partition. They satisfy Σ EₖEₖᵀ = I."""
        parts = [self.embedding(total(sizes), total(sizes[:k]), s) for k, s in enumerate(sizes)]
        self.equate(add(*(multiply(e, self.transpose(e)) for e in parts)), term())
        return parts

    def trace(self, p: Poly, size: Size) -> Poly:
        terms = (
            multiply(
                scale(term(scalars=scalars), c), self._trace(word) if word else self.size(size)
            )
            for (_, word, _, scalars), c in self.tidy(p).items()
        )
        return self.tidy(add(*terms))

    def _trace(self, word: str) -> Poly:
        """The trace is cyclic and unchanged by transposing, and a 1×1 matrix is its own."""
        column, rest = self.split(word)
        if column:
            return self.tidy(term(rest + column))
        word = min(_rotations(word) + _rotations(self.flip(word)))
        name = self.letter(Expr("trace", self.spell(word)))
        self.traces[name] = word
        return term(scalars=name)

    def known_inverse(self, p: Poly) -> Poly | None:
        if not (p := self.tidy(p)):
            return None
        c, p = monic(p)
        if p == term():
            return scale(p, 1 / Fraction(c))
        for letter, q in list(self.inverted.items()):
            inverse, q = self.atom(self.meaning[letter]), self.tidy(q)
            if inverse == p:
                return scale(q, 1 / Fraction(c))
            if q == p:
                return scale(inverse, 1 / Fraction(c))
            if self.tidy(self.transpose(q)) == p:
                return scale(self.transpose(inverse), 1 / Fraction(c))
        return None

    def inverse(self, p: Poly) -> Poly:
        """A letter Z with Zp = pZ = I. The caller answers for p being invertible."""
        if not (p := self.tidy(p)):
            raise Undecided("something that is inverted is zero")
        if (known := self.known_inverse(p)) is not None:
            return known
        c, p = monic(p)
        length, _, degree, scalars = max(p)
        if len(p) == 1 and not length and degree > 1:
            inverse = self.times(*(self.inverse(term(scalars=s)) for s in scalars))
        else:
            meaning, symmetric = self.expression(p).I, self.tidy(self.transpose(p)) == p
            self.inverted[self.letter(meaning, symmetric)] = p
            inverse = self.atom(meaning)
            self.equate(multiply(inverse, p), term())
            self.equate(multiply(p, inverse), term())
        return scale(inverse, 1 / Fraction(c))

    def refine(self) -> None:
        """Record what follows from the present rules but not by rewriting alone."""
        for (_, word, degree, _), value in list(self.rules.items()):
            if len(value) == 1 and not degree and not max(value)[0] and not max(value)[2]:
                # For square A and B, AB = cI with c ≠ 0 gives BA = cI.
                for turned in _rotations(word):
                    if self._height(turned) == self._height(word) != 1:
                        self.equate(term(turned), value)
        for (a, outer), (b, inner) in permutations(list(self.embeddings.items()), 2):
            if outer[2] == inner[0]:  # a block of a block is a block
                both = self.embedding(outer[0], total([outer[1], inner[1]]), inner[2])
                self.equate(term(a + b), both)
        if not self.traces:
            return
        for (_, word, _, scalars), value in list(self.rules.items()):
            if word and self._height(word) == self._height(self.flip(word)) != 1:
                left = multiply(term(scalars=scalars), self._trace(word))
                self.equate(left, self.trace(value, self._height(word)))
        for name, word in list(self.traces.items()):
            for turned in _rotations(word) + _rotations(self.flip(word)):
                self.equate(term(scalars=name), self.trace(term(turned), self._height(turned)))

    def _height(self, word: str) -> Size:
        return self.meaning[word[0]].shape[0]

    def spell(self, letters: str) -> Expr:
        return chain("mul", [self.meaning[letter] for letter in letters])

    def expression(self, p: Poly) -> Expr:
        """The polynomial as an expression: a scalar if no term of it holds a matrix."""
        size = self._height(max(p)[1]) if p and max(p)[0] else 1
        result = number(0)
        for (_, word, _, scalars), c in sorted(p.items(), key=lambda t: (t[1] > 0, t[0]))[::-1]:
            above = [number(abs(c.numerator))] * (abs(c.numerator) != 1)
            below = [number(c.denominator)] * (c.denominator != 1)
            for letter in dict.fromkeys(scalars):
                e, power = self.meaning[letter], scalars.count(letter)
                side, e = (below, e.args[0]) if e.op == "inverse" else (above, e)
                side.append(e if power == 1 else e**power)
            if below:
                above = [chain("mul", above or [number(1)]) / chain("mul", below)]
            matrices = [self.meaning[x] for x in word] or [Expr("identity", size)] * (size != 1)
            product = chain("mul", above + matrices or [number(1)])
            if result is number(0):
                result = product if c > 0 else -product
            else:
                result = result + product if c > 0 else result - product
        return result


def _rotations(word: str) -> list[str]:
    return [word[k:] + word[:k] for k in range(len(word))]
