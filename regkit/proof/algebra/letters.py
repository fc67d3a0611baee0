"""Letters, each of which stands for an expression, and words, which stand for their products."""

from __future__ import annotations

from ..language.expr import Expr, chain
from ..language.shapes import Size


class Letter(int):
    """As a number, a letter is its place in the alphabet. Rules rewrite towards earlier letters."""

    meaning: Expr
    T: Letter  # the letter of the transpose: itself for a scalar or a symmetric matrix
    is_column: bool
    is_row: bool

    def __new__(cls, place: int, meaning: Expr) -> Letter:
        self = super().__new__(cls, place)
        rows, cols = meaning.shape
        self.meaning, self.T = meaning, self
        self.is_column, self.is_row = cols == 1 != rows, rows == 1 != cols
        return self

    def __repr__(self) -> str:
        return f"[{self.meaning}]"


Word = tuple[Letter, ...]


class Alphabet(dict[Expr, Letter]):
    def letter(self, meaning: Expr, symmetric: bool = False) -> Letter:
        """The letter with this meaning. A new matrix takes two places: one for its transpose."""
        if meaning not in self:
            letter = self[meaning] = Letter(2 * len(self), meaning)
            if not symmetric and not meaning.is_scalar:
                letter.T = Letter(letter + 1, meaning.T)
                letter.T.T = letter
        return self[meaning]

    def matrices(self) -> list[Letter]:
        """All letters but the scalars, with their transposes."""
        own = (letter for letter in self.values() if not letter.meaning.is_scalar)
        return list(dict.fromkeys(x for letter in own for x in (letter, letter.T)))


def flip(word: Word) -> Word:
    """(AB)ᵀ = BᵀAᵀ."""
    return tuple([letter.T for letter in reversed(word)])


def rotations(word: Word) -> list[Word]:
    return [word[k:] + word[:k] for k in range(len(word))]


def rows(word: Word) -> Size:
    return word[0].meaning.shape[0]


def columns(word: Word) -> Size:
    return word[-1].meaning.shape[1]


def split_outer(word: Word) -> tuple[Word, Word]:
    """A word as its first column vector and the rest. The column is empty if there is none."""
    k = next((k + 1 for k, letter in enumerate(word) if letter.is_column), 0)
    return word[:k], word[k:]


def spell(word: Word) -> Expr:
    return chain("mul", [letter.meaning for letter in word])
