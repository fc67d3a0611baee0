"""`Reader`: declarations in, and then formulas as people write them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ..language.expr import Expr, TooLarge, as_expr, size_names, size_symbol, walk
from ..language.shapes import ShapeError
from ..parsing.lexicon import RELATIONS, USUAL_MACROS
from ..parsing.names import Name, Scope, name_of
from ..parsing.passages import Chain, chains
from ..parsing.tex import END, Macro, NotRead, Token
from ..parsing.tokens import tokens
from ..text import printing
from .context import LAYOUTS, Doubt, Layout
from .declarations import declare, split
from .meaning import Meaning

_ROWS = 'it fits if x_i is a row: then say "let i: index n; x_i = X_{i,:}"'


class Member(NamedTuple):
    """A line of a derivation: one expression, or equations that hold together."""

    line: int
    link: str  # to the member before: "eq", "le", "iff", "implies", …; "" for the first
    exprs: tuple[Expr, ...]


class Reader:
    """Reads LaTeX and keyboard text, in the symbols and definitions that it has been told of.

    >>> Reader().let("X: n x d; y: n").read("(X'X)^-1 X'y")
    (Xᵀ X)⁻¹ Xᵀ y

    Its methods raise NotRead for what is ambiguous or undeclared, and ShapeError for shapes
    that do not fit.
    """

    def __init__(self, *known: Expr) -> None:
        self.scope, self.macros = Scope(), dict[str, Macro]()
        self.hypotheses: list[Expr] = []
        tokens(USUAL_MACROS, self.macros)
        self.know(*known)

    def know(self, *known: Expr) -> Reader:
        """Learn the symbols and definitions in these expressions. Those passed themselves win."""
        roots = list(map(as_expr, known))
        bound = {e.args[1] for e in walk(*roots) if e.op in ("sum", "product", "for_all")}
        free = frozenset().union(*(e.free for e in roots))
        visible = list(walk(*roots, enter=lambda e: e.op != "named"))
        arguments = [a for e in visible if e.op == "named" for a in walk(*e.args[2:])]
        found = [*map(size_symbol, size_names(*roots)), *walk(*roots), *arguments, *visible, *roots]
        for e in found:
            if e.op == "named" or e.op == "symbol" and (e in free or e not in bound):
                with suppress(NotRead):  # a name that no one could type
                    self._learn(name_of(tokens(printing.name(e.args[0], True), {})), e)
        return self

    def _learn(self, name: Name, e: Expr) -> None:
        old = self.scope.get(name)
        if e.op == "named":
            self.scope.calls[e.args[0], *e.args[2:]] = e
        is_call = e.op == "named" and any(a.op != "symbol" for a in e.args[2:])
        if not (old and old.op == "named" and old.args[2:] and is_call):
            self.scope[name] = e

    def let(self, text: str) -> Reader:
        """Declare symbols and definitions: "X: n x d; y: n; σ > 0; H = X (X'X)^-1 X'"."""
        with placed(text):
            for part in split(tokens(text, self.macros), ";", "\n"):
                for name, value, facts in declare(part, self.scope):
                    self.scope.calls.clear()
                    old, self.scope[name] = self.scope.get(name), value
                    kept = [h for h in self.hypotheses if old not in set(walk(h))]
                    self.hypotheses = kept + facts
        return self

    def given(self, text: str) -> Reader:
        """Add to `hypotheses`: "E[ε] = 0; X'X = I". One lasts while its names do."""
        with placed(text):
            for part in split(tokens(text, self.macros), ";", ",", "\n"):
                statement = Reading(self).formula(part)
                if statement.shape:
                    raise NotRead("a hypothesis is a statement, such as X'X = I", part[0].at)
                self.hypotheses.append(statement)
        return self

    def mentioned(self, text: str) -> list[Expr]:
        """What a text that could not be read seems to speak of."""
        with suppress(NotRead):
            letters = {t.text for t in _all(tokens(text, self.macros))}
            return [e for name, e in self.scope.items() if name.stem in letters]
        return list(self.scope.values())

    def read(self, text: str, like: Expr | None = None) -> Expr:
        """One term or statement. A bare I or 0 takes its size from `like`."""
        with placed(text):
            parts = tokens(text, self.macros)
            while parts and (parts[-1].kind in ("stop", "newline") or parts[-1].text == ","):
                parts.pop()
            return Reading(self).formula(parts, like)

    def chain(self, text: str) -> list[Member]:
        """A typed derivation: terms joined by =, ≤, …, or equations joined by ⟹, ⟺ or new lines."""
        with placed(text):
            found = chains(tokens(text, self.macros), is_typed="\\\\" not in text)
            if not found:
                raise NotRead("there is no formula here")
            reading = Reading(self)
            if len(found) == 1:
                return reading.terms(found[0], text)
            members: list[Member] = []
            for chain in found:
                equations = reading.statements(chain)
                if chain.link == "and" and members:
                    members[-1] = members[-1]._replace(exprs=members[-1].exprs + equations)
                else:
                    link = (chain.link or "implies") if members else ""
                    members.append(Member(line_of(text, chain.pieces[0].at), link, equations))
            return members


def line_of(text: str, at: int) -> int:
    return text.count("\n", 0, at) + 1


@contextmanager
def placed(text: str) -> Iterator[None]:
    """A refusal inside learns its line and column."""
    try:
        yield
    except NotRead as error:
        raise error.locate(text) from None
    except (RecursionError, TooLarge):
        raise NotRead("this formula is too long or too deeply nested: split it") from None


class Reading:
    """Formulas that stand together, so that an I or an index has one size throughout."""

    def __init__(self, reader: Reader) -> None:
        self.meaning = Meaning(reader.scope)
        self.sizes = self.meaning.sizes

    @property
    def doubts(self) -> list[Doubt]:
        """About the formula that was read last."""
        return self.meaning.doubts

    def formula(
        self, parts: list[Token], like: Expr | None = None, may_be_open: bool = False
    ) -> Expr:
        def read() -> Expr:
            self.meaning.doubts = []
            e = self.meaning.of(parts, parts[0] if parts else END)
            for size, wanted in zip(e.shape, () if like is None else like.shape, strict=False):
                self.sizes.fit(size, wanted)
            if not may_be_open:
                self.sizes.require_known(e)
            for at in self.sizes.borrowed.intersection(t.at for t in _all(parts)):
                self.doubts.append(
                    Doubt("nothing tells the size of an I or a 1: write I_n or 1_n", at, True)
                )
            return e

        self.meaning.factors_read = 0
        self.meaning.layout, self.meaning.has_choice = LAYOUTS[0], False
        try:
            return self.sizes.settle(read)
        except ShapeError as error:
            for layout in LAYOUTS[1:] if self.meaning.has_choice else ():
                self.meaning.layout = layout
                with suppress(ShapeError):
                    return self.sizes.settle(read)
            if self.meaning.has_choice:
                self.meaning.layout = Layout(False, False, True, small_row=True)
                with suppress(ShapeError):
                    self.sizes.settle(read)
                    self.meaning.doubt(_ROWS, parts[0])
            for doubt in self.doubts:
                if not doubt.affects_value:
                    complaint = str(error).splitlines()[0].rstrip(".")
                    raise NotRead(f"{complaint}; but {doubt.reason}", doubt.at) from None
            raise

    def step(self, before: list[Token], relation: Token, after: list[Token]) -> Expr:
        return self.formula([*before, relation, *after])

    def statements(self, chain: Chain) -> tuple[Expr, ...]:
        first, *rest = chain.pieces
        if not rest:
            alone = self.formula(first.tokens)
            if alone.shape:
                raise NotRead("start this line with =, or make it an equation", first.at)
            return (alone,)
        pairs = zip(chain.pieces, rest, strict=False)
        return tuple(self.step(a.tokens, b.relation or END, b.tokens) for a, b in pairs)

    def terms(self, chain: Chain, text: str) -> list[Member]:
        first, *rest = chain.pieces
        if not rest or rest[0].relation and rest[0].relation.text not in RELATIONS:
            alone = self.statements(chain) if rest else (self.formula(first.tokens),)
            return [Member(line_of(text, first.at), "", alone)]
        if not first.tokens:
            raise NotRead("write the left side first", rest[0].at)
        steps = self.statements(chain)
        if any(step.op not in RELATIONS.values() for step in steps):
            raise NotRead("join terms with =, ≤, ≥, < or >", rest[-1].at)
        members = [Member(line_of(text, first.at), "", steps[0].args[:1])]
        pairs = zip(rest, steps, strict=True)
        return members + [Member(line_of(text, p.at), s.op, s.args[1:]) for p, s in pairs]


def _all(parts: list[Token] | tuple[Token, ...]) -> Iterator[Token]:
    for t in parts:
        yield t
        yield from _all(t.inner)
