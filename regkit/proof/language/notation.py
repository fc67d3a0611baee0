"""The course's notation: what is written on the blackboard, as Python.

Every function takes plain sympy and Python numbers as well as its own expressions.
"""

from fractions import Fraction
from typing import Any

from .convert import as_expr, dimension
from .expr import Expr, size_symbol, symbol
from .shapes import SCALAR, ShapeError

pi = Expr("pi")


def sizes(names: str) -> Any:
    """`n, d = sizes("n d")`: whole numbers from 1 up, for use in shapes and in formulas."""
    made = tuple(map(size_symbol, names.replace(",", " ").split()))
    return made[0] if len(made) == 1 else made


def scalar(name: str, *, positive: bool = False, random: bool = False) -> Expr:
    """A real number. The name is LaTeX, or the name of a Greek letter."""
    return symbol(name, SCALAR, *_kinds(positive=positive, random=random))


def vector(name: str, size: Any, *, positive: bool = False, random: bool = False) -> Expr:
    """A column vector. `positive` means that each entry is."""
    return symbol(name, (dimension(size), 1), *_kinds(positive=positive, random=random))


def matrix(
    name: str, rows: Any, cols: Any, *, symmetric: bool = False, positive_definite: bool = False
) -> Expr:
    """A real matrix. `positive_definite` includes `symmetric`."""
    shape = dimension(rows), dimension(cols)
    kinds = _kinds(symmetric=symmetric or positive_definite, positive=positive_definite)
    if kinds and shape[0] != shape[1]:
        raise ShapeError(f"{name} ({rows}×{cols}) is not square, so it cannot be symmetric")
    return symbol(name, shape, *kinds)


def _kinds(**flags: bool) -> list[str]:
    return [kind for kind, wanted in flags.items() if wanted]


def index(name: str, size: Any) -> Expr:
    """An index from 1 to `size`, for `y[i]`, `X[i]` and sums. Alone, it is the unit vector eᵢ."""
    return symbol(name, (dimension(size), 1), "index")


def define(name: str, value: Any, *parameters: Any) -> Expr:
    """An abbreviation: shown as its name, checked as its value.

    `L = define("L", sqnorm(y - X @ w), w)` is shown as L(w), and `L(v)` puts v for w.
    """
    return Expr("named", name, as_expr(value), *map(as_expr, parameters))


def identity(size: Any) -> Expr:
    return Expr("identity", dimension(size))


def ones(rows: Any, cols: Any = 1) -> Expr:
    return Expr("ones", dimension(rows), dimension(cols))


def zeros(rows: Any, cols: Any = 1) -> Expr:
    return Expr("zeros", dimension(rows), dimension(cols))


def block(rows: list[list[Any]]) -> Expr:
    """`block([[A, B], [C, D]])`, or `block([[X, one]])` for two blocks side by side."""
    if not all(isinstance(row, list | tuple) for row in rows) or len(set(map(len, rows))) != 1:
        raise ShapeError("block takes a list of rows, each a list of equally many blocks")
    return Expr("block", len(rows[0]), *(as_expr(b) for row in rows for b in row))


def stack(*blocks: Any) -> Expr:
    """Blocks on top of each other."""
    return block([[b] for b in blocks])


def _node(op: str, *args: Any) -> Expr:
    return Expr(op, *map(as_expr, args))


def group(a: Any) -> Expr:
    """The same value, shown in parentheses."""
    return _node("group", a)


def sqnorm(a: Any) -> Expr:
    """‖a‖², the sum of the squares of the entries."""
    return _node("sqnorm", a)


def norm1(a: Any) -> Expr:
    """‖a‖₁, the sum of the absolute values of a vector's entries."""
    return _node("norm1", a)


def trace(a: Any) -> Expr:
    return _node("trace", a)


def det(a: Any) -> Expr:
    return _node("det", a)


def rank(a: Any) -> Expr:
    """For X of size n×d, `Eq(rank(X), d)` says that it has full column rank."""
    return _node("rank", a)


def diag(a: Any) -> Expr:
    """The diagonal matrix that holds a vector."""
    return _node("diag", a)


def log(a: Any) -> Expr:
    return _node("log", a)


def exp(a: Any) -> Expr:
    return _node("exp", a)


def sqrt(a: Any) -> Expr:
    """Of a positive semidefinite matrix: its one root that is positive semidefinite too."""
    return as_expr(a) ** Fraction(1, 2)


def summation(term: Any, i: Expr) -> Expr:
    return _node("sum", term, i)


def product(factor: Any, i: Expr) -> Expr:
    return _node("product", factor, i)


def grad(f: Any, w: Any, at: Any = None) -> Expr:
    """The gradient of f with respect to w, which has the shape of w."""
    return _node("grad", f, w, w if at is None else at)


def E(a: Any) -> Expr:
    """The expectation over the symbols declared random. All others are fixed."""
    return _node("expect", a)


def cov(a: Any, b: Any = None) -> Expr:
    """E[(a − E[a])(b − E[b])ᵀ]. With one argument, its covariance matrix or variance."""
    return _node("cov", a, a if b is None else b)


def argmin(f: Any, w: Any) -> Expr:
    """The set of minimisers of f over w, to equate with another such set or with its one member."""
    return _node("argmin", f, w)


def argmax(f: Any, w: Any) -> Expr:
    return _node("argmax", f, w)


def cases(*branches: tuple[Any, Any], otherwise: Any) -> Expr:
    """`cases((z - t, z > t), (z + t, z < -t), otherwise=0)`: the first case that holds decides."""
    return _node("cases", *(part for branch in branches for part in branch), otherwise)


def Eq(lhs: Any, rhs: Any) -> Expr:
    """The statement lhs = rhs. A plain 0 fits any shape."""
    return _node("eq", lhs, rhs)


def Ne(lhs: Any, rhs: Any) -> Expr:
    return _node("ne", lhs, rhs)


def invertible(a: Any) -> Expr:
    return _node("invertible", a)


def normal(v: Any, mean: Any, cov: Any) -> Expr:
    """The statement that v is Gaussian, perhaps degenerate. A plain 0 fits any shape."""
    return _node("normal", v, mean, cov)


def independent(a: Any, b: Any) -> Expr:
    """The statement that two random scalars or columns are independent."""
    return _node("independent", a, b)


def for_all(statement: Any, i: Expr) -> Expr:
    return _node("for_all", statement, i)
