"""I, 0, 1 and indices take their size from where they stand.

Each starts with an unknown size. When an operation shows what one must be, that is noted and the
formula is read again, until nothing more is learnt.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

import sympy

from ..language.expr import Expr, walk
from ..language.shapes import Size
from ..parsing.tex import NotRead, Token

T = TypeVar("T")
MAX_UNKNOWNS = 200


class _Learnt(Exception):
    """Read again."""


class Sizes:
    def __init__(self) -> None:
        self.unknowns: dict[Any, sympy.Symbol] = {}
        self.origins: dict[sympy.Symbol, Token] = {}
        self.known: dict[sympy.Symbol, Size] = {}
        self.defaults: dict[sympy.Symbol, Size] = {}
        self.borrowed: set[int] = (
            set()
        )  # where an I or 1 took its size from another, for want of better
        self.made: Counter[int] = Counter()

    def unknown(self, origin: Token, default: Size = None, shared_as: str = "") -> Size:
        """The size of what stands at `origin`, as far as it is known."""
        self.made[origin.at] += not shared_as  # all that a macro holds has one place
        key = shared_as or (origin.at, self.made[origin.at])
        if key not in self.unknowns:
            if len(self.unknowns) == MAX_UNKNOWNS:
                raise NotRead("too many sizes are left to be worked out: split this", origin.at)
            new = sympy.Symbol(f"?{len(self.unknowns) or ''}", integer=True, positive=True)
            self.unknowns[key], self.origins[new] = new, origin
            if default is not None:
                self.defaults[new] = default
        return self.known.get(self.unknowns[key], self.unknowns[key])

    def fit(self, a: Size, b: Size) -> None:
        """The two are to be equal. If they cannot be, the operation itself will say so."""
        if a == b or not self.unknowns:
            return
        gap = sympy.expand(a - b)
        left_open = sorted(gap.free_symbols & self.origins.keys(), key=str)
        if len(left_open) > 1 and not (a in self.origins or b in self.origins):
            return
        for unknown in [s for s in (a, b) if s in self.origins] or left_open:
            size = sympy.expand(unknown - gap * gap.coeff(unknown))
            may_be_one = self.origins[unknown].text == "0"
            if not size.has(unknown) and size.is_positive and (size != 1 or may_be_one):
                self.learn(unknown, size)

    def learn(self, unknown: sympy.Symbol, size: Size) -> None:
        for s, value in {**self.known, unknown: unknown}.items():
            value = sympy.sympify(value).xreplace({unknown: sympy.sympify(size)})
            self.known[s] = int(value) if value.is_Integer else value
            if s in self.defaults and value in self.origins:
                self.defaults.setdefault(value, self.defaults[s])
        raise _Learnt

    def settle(self, read: Callable[[], T]) -> T:
        while True:
            self.made.clear()
            try:
                return read()
            except _Learnt:
                continue

    def require_known(self, *roots: Expr) -> None:
        """To be called inside `settle`, when the formula has no more to tell."""
        if not self.unknowns:
            return
        sizes = (size for e in walk(*roots) for size in e.shape if not isinstance(size, int))
        left_open = {s for size in sizes for s in size.free_symbols} & self.origins.keys()
        for unknown in sorted(left_open & self.defaults.keys(), key=str):
            self.learn(unknown, self.defaults[unknown])
        for unknown in sorted(left_open, key=str):
            origin = self.origins[unknown]
            others = {size for s, size in self.known.items() if self.origins[s].text == origin.text}
            if origin.text in ("I", "1") and len(others := others - self.origins.keys()) == 1:
                self.borrowed.add(origin.at)
                self.learn(unknown, *others)
            example = (
                "I_n"
                if origin.text == "I"
                else "1_n"
                if origin.text == "1"
                else "sum_{i=1}^n or let i: index n"
            )
            raise NotRead(f"nothing here tells the size: write it, as in {example}", origin.at)
