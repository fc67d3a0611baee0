"""The state of one reading: it builds expressions, and fits open sizes as it does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ..language.convert import dimension
from ..language.expr import Expr, number
from ..language.shapes import COMPARISONS, ShapeError, Size
from ..parsing.grammar import Factor, Factors, Items, Statement
from ..parsing.names import Name, Scope
from ..parsing.tex import END, NotRead, Token
from .sizes import Sizes

ZERO = number(0)
Scripted = tuple[Expr, list[Token]]  # a value, and the scripts that are yet to be applied to it
# When one of these fails the formula is wrong. When another does, as in the log of a vector, it
# may be notation that the checker lacks.
_STRICT = ("add", "sub", "mul", "inverse", "trace", "det", "eq", "ne", "block")


class Layout(NamedTuple):
    """Authors differ on which of these are transposed. The shapes show what one of them meant."""

    gradient: bool  # ∂f/∂w is a row
    jacobian: bool  # ∂v/∂w has a row for each entry of v
    row: bool  # Xᵢ is a row
    small_row: bool = False  # xᵢ is one too, which looks just like a dropped transpose


LAYOUTS = [
    Layout(g, j, row)
    for row in (False, True)
    for g, j in ((False, False), (False, True), (True, True))
]


class Doubt(NamedTuple):
    """A convention was followed that the author may not share, so a failure is not their slip."""

    reason: str
    at: int
    affects_value: bool = False  # and not the shapes alone


class Context(ABC):
    """`Meaning` adds the recursion, through which names and functions read their parts."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.sizes = scope, Sizes()
        self.bound: dict[Name, Expr] = {}  # the indices of the sums that we are inside
        self.open_indices = ""  # the letters that a sum with no subscript might run over
        self.has_iterates = False  # whether a w^{t+1} was met, after which w^t is no transpose
        self.doubts: list[Doubt] = []
        self.layout, self.has_choice = LAYOUTS[0], False

    @abstractmethod
    def items(self, tokens: Sequence[Token], at: int) -> Items: ...

    @abstractmethod
    def single(self, items: Items, t: Token) -> Expr: ...

    @abstractmethod
    def statement(self, statement: Statement) -> Expr: ...

    @abstractmethod
    def term(self, queue: Factors) -> Expr: ...

    @abstractmethod
    def factor(self, queue: Factors) -> Expr: ...

    def of(self, tokens: Sequence[Token], t: Token) -> Expr:
        """A term or a statement. `t` is the place to blame."""
        return self.single(self.items(tokens, t.at), t)

    def whole(self, queue: Factors, t: Token) -> Expr:
        """The rest of the term, as the operand of `t`."""
        if not queue or queue[0].joint is not END:
            raise NotRead(f"something is missing after {t.text}", t.at)
        return self.term(queue)

    def arguments(self, f: Factor) -> list[Expr]:
        assert f.inside
        if set(f.inside.separators) - {",", ";"}:
            return [self.single(f.inside, f.head)]
        return [self.statement(s) for s in f.inside.statements]

    def size(self, e: Expr, t: Token) -> Size:
        try:
            if all(s.is_a("integer") for s in e.free):
                return dimension(e)
        except ShapeError:
            pass
        raise NotRead(f"{e} is not a size", t.at)

    def doubt(self, reason: str, t: Token, affects_value: bool = False) -> None:
        self.doubts.append(Doubt(reason, t.at, affects_value))

    def find(self, name: Name) -> Expr | None:
        return self.bound.get(name) or self.scope.find(name)

    def node(self, t: Token, op: str, *parts: Expr) -> Expr:
        """`t` is the place to blame."""
        if op in ("add", "sub"):
            a, b = parts
            parts = shaped(a, b), shaped(b, a)
        if op in ("add", "sub", *COMPARISONS) and ZERO not in parts:
            for one, other in zip(*(part.shape for part in parts), strict=False):
                self.sizes.fit(one, other)
        if op in ("inverse", "trace", "det", "invertible", "pow") and parts[0].shape:
            self.sizes.fit(*parts[0].shape)
        try:
            return Expr(op, *parts)
        except ShapeError as error:
            differ = op in COMPARISONS and ZERO not in parts and parts[0].shape != parts[1].shape
            if (op in _STRICT or differ) and all(part.shape for part in parts):
                raise
            raise NotRead(str(error), t.at) from None

    def product(self, t: Token, factors: list[Expr]) -> Expr:
        """Left to right, but a run such as uᵀv is a scalar, and may stand anywhere."""
        groups = factors[:1]
        for factor in factors[1:]:
            last = groups[-1]
            if not last.shape or not factor.shape:
                raise NotRead("a statement cannot be a factor", t.at)
            if factor.shape[0] == 1 != last.shape[1] and not factor.is_scalar:
                groups.append(factor)
                continue
            if not last.is_scalar and not factor.is_scalar:
                self.sizes.fit(last.shape[1], factor.shape[0])
            groups[-1] = last * factor
            if len(groups) > 1 and groups[-1].is_scalar:
                groups[-2:] = [groups[-2] * groups[-1]]
        result = groups[0]
        for group in groups[1:]:
            result = result * group
        return result

    def is_scalar_product(self, t: Token, factors: list[Expr]) -> bool:
        with suppress(ShapeError):
            return self.product(t, factors).is_scalar
        return False


def shaped(e: Expr, like: Expr) -> Expr:
    """A plain 0 fits any shape."""
    return Expr("zeros", *like.shape) if e is ZERO and like.shape and not like.is_scalar else e
