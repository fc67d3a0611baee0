"""Plain sympy and Python numbers, turned into expressions and shape-checked on the way."""

import math
import numbers
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from .errors import InputError
from .expr import (
    Expr,
    TooLarge,
    as_expr,
    chain,
    number,
    select,
    size_symbol,
    symbol,
    unfold,
    unused_name,
    walk,
)
from .shapes import SCALAR, ShapeError, Size

MAX_DIGITS = 600
FALSE = Expr("eq", number(0), number(1))
_SIGNS = ("positive", "negative", "nonnegative", "nonpositive", "nonzero")
_DECLARED = "declared as "
_RELATIONS = {"==": "eq", "!=": "ne", ">=": "ge", ">": "gt", "<=": "le", "<": "lt"}
_FUNCTIONS = {
    sp.Transpose: "transpose",
    sp.Adjoint: "transpose",
    sp.Inverse: "inverse",
    sp.Trace: "trace",
    sp.Determinant: "det",
    sp.DiagMatrix: "diag",
    sp.log: "log",
    sp.exp: "exp",
    sp.Abs: "abs",
}


@as_expr.register(bool)
@as_expr.register(sp.logic.boolalg.BooleanAtom)
def _truth_value(value: Any) -> Expr:
    raise InputError(
        f"got {value} where mathematics was expected. Python's == and sympy's Eq can "
        "collapse to True or False as they are typed (Eq does when shapes differ, as in "
        "Eq(matrix, 0)): use Eq from regkit.proof"
    )


@as_expr.register(numbers.Rational)
@as_expr.register(sp.Rational)
def _fraction(value: Any) -> Expr:
    exact = Fraction(int(value.numerator), int(value.denominator))
    if max(abs(exact.numerator), exact.denominator) > 10**MAX_DIGITS:
        raise TooLarge(f"a number may have {MAX_DIGITS} digits: use a symbol in its place")
    return number(exact)


@as_expr.register(numbers.Real)
@as_expr.register(sp.Float)
def _decimal(value: Any) -> Expr:
    """The decimal that was typed: 0.1 is 1/10, not the binary number nearest to it."""
    if isinstance(value, sp.Float):  # it prints fewer digits than a double has
        is_double = math.isfinite(value) and sp.Rational(value) == Fraction(float(value))
        value = float(value) if is_double and value == sp.Float(float(value)) else value
    elif not math.isfinite(value):
        raise InputError(f"{value} is not supported: the checker knows only finite numbers")
    typed = Decimal(str(value))
    # A float with all its digits was computed, as 1/3 is. A short fraction has fewer digits
    # than that, so it does not round to the same float by chance.
    if isinstance(value, float) and len(typed.normalize().as_tuple().digits) > 15:
        short = Fraction(value).limit_denominator(10**6)
        if float(short) == value and abs(short.numerator) * short.denominator < 10**9:
            return number(short)
    return _fraction(Fraction(typed))


@as_expr.register(sp.Basic)
@as_expr.register(sp.MatrixBase)
def _symbolic(value: Any) -> Expr:
    return _from_sympy(value, {})


def statements(given: Any) -> list[Expr]:
    """One statement or several, as a list. sympy's Eq may have collapsed to true or false."""
    several = given.args if isinstance(given, sp.And) else () if given is None else given
    items = several if isinstance(several, Iterable) and not isinstance(given, str) else [given]
    return [FALSE if h is sp.false else as_expr(h) for h in items if h is not sp.true]


def _from_sympy(e: Any, bound: dict[sp.Symbol, tuple[Expr, Any]]) -> Expr:
    """`bound` gives the index, and the lower limit, of each enclosing Sum."""

    def visit(part: Any) -> Expr:
        return _from_sympy(part, bound)

    def position(i: Any, size: Size) -> Any:
        if i in bound and bound[i][1] == 0:
            return bound[i][0]
        if i.is_Symbol and i not in bound:
            return symbol(i.name, (size, 1), "index", *_identity(i))
        return int(i) if i.is_Integer else _unsupported(e, "sum a matrix's index from 0 to n - 1")

    match e:
        case sp.Rational() | sp.Float():
            return as_expr(e)
        case sp.Symbol():
            return _unsupported(e, "an index can only select entries") if e in bound else _scalar(e)
        case sp.MatrixSymbol():
            return symbol(e.name, _shape(e))
        case sp.Identity():
            return Expr("identity", dimension(e.rows))
        case sp.ZeroMatrix() | sp.OneMatrix():
            return Expr("zeros" if e.is_ZeroMatrix else "ones", *_shape(e))
        case sp.BlockMatrix():
            return Expr("block", e.blocks.cols, *map(visit, e.blocks))
        case sp.MatrixBase() if 0 not in e.shape:
            return visit(e[0]) if e.shape == SCALAR else Expr("block", e.cols, *map(visit, e))
        case sp.log() if len(e.args) == 2:
            return visit(sp.log(e.args[0], evaluate=False)) / Expr("log", visit(e.args[1]))
        case _ if type(e) in _FUNCTIONS:
            return Expr(_FUNCTIONS[type(e)], visit(e.args[0]))
        case sp.Add():  # MatAdd too
            result = visit(e.args[0])
            for part in e.args[1:]:
                negative = part.could_extract_minus_sign()
                result = result - visit(-part) if negative else result + visit(part)
            return result
        case sp.Mul():  # MatMul too
            below = [f for f in e.args if f.is_Pow and f.is_commutative and f.exp.is_negative]
            above = [visit(g) for f in e.args if f not in below for g in _unpowered(f)]
            above = above or [number(1)]
            if above[0] is number(-1) and len(above) > 1:
                above[:2] = [-above[1]]
            top = _product(above)
            return top / chain("mul", [visit(f.base**-f.exp) for f in below]) if below else top
        case sp.Pow() | sp.MatPow():
            return visit(e.base).I if e.exp == -1 else visit(e.base) ** visit(e.exp)
        case MatrixElement():
            parent = visit(e.parent)
            return select(parent, tuple(map(position, e.indices, parent.shape)))
        case sp.KroneckerDelta() if len(e.args) == 3 and e.args[2][0] == 0:  # an entry of I
            return visit(MatrixElement(sp.Identity(e.args[2][1] + 1), *e.indices))
        case sp.MatrixSlice() if e.shape == (e.parent.rows, 1) and e.rowslice[::2] == (0, 1):
            parent = visit(e.parent)
            return parent[:, position(e.colslice[0], parent.shape[1])]
        case sp.MatrixSlice() if e.shape == (1, e.parent.cols) and e.colslice[::2] == (0, 1):
            parent = visit(e.parent)
            return parent[position(e.rowslice[0], parent.shape[0])].T
        case sp.Indexed() if len(e.indices) == 1 and e.indices[0] in bound:
            if set(_kinds(e)) - {"positive"} or not _is_understood(e):
                return _unsupported(e, "an indexed symbol may be real or positive, no more")
            i, start = bound[e.indices[0]]
            kinds = ["indexed", f"counted from {start}", *_kinds(e), *_identity(e.base.label)]
            return symbol(e.base.name, i.shape, *kinds)[i]
        case sp.Sum() | sp.Product():
            *inner, (variable, start, stop) = e.limits
            if not bound.keys().isdisjoint(start.free_symbols | stop.free_symbols):
                return _unsupported(e, "its limits must not depend on another sum's index")
            # sympy tells dummies of one name apart, which a reader cannot.
            taken = {i.args[0] for i, _ in bound.values()}
            taken |= {s.name for s in e.free_symbols if s.is_Symbol}
            i = symbol(unused_name(variable.name, taken), (dimension(stop - start + 1), 1), "index")
            body = e.func(e.function, *inner) if inner else e.function
            op = "sum" if isinstance(e, sp.Sum) else "product"
            return Expr(op, _from_sympy(body, {**bound, variable: (i, start)}), i)
        case sp.Derivative() if all(count.is_Integer for _, count in e.variable_count):
            result = visit(e.expr)
            for variable in map(visit, e.variables):
                result = Expr("grad", result, variable, variable)
            return result
        case sp.Piecewise() if e.args[-1].cond == sp.true:
            return Expr("cases", *map(visit, [p for pair in e.args for p in pair.args][:-1]))
        case sp.Max() | sp.Min():
            a, b = visit(e.args[0]), visit(e.func(*e.args[1:]))
            return Expr("cases", a, a >= b if isinstance(e, sp.Max) else a <= b, b)
        case sp.sign():
            a = visit(e.args[0])
            return Expr("cases", number(1), a > 0, number(-1), a < 0, number(0))
        case sp.core.relational.Relational():
            return Expr(_RELATIONS[e.rel_op], visit(e.lhs), visit(e.rhs))
        case sp.AppliedPredicate() if len(e.arguments) == 1:
            return _predicate(e, visit(e.arguments[0]))
        case _ if e in (sp.pi, sp.E):
            return Expr("pi") if e == sp.pi else Expr("exp", number(1))
    return _unsupported(e, "docs/checker.md lists what it takes")


def _unpowered(factor: Any) -> list[Any]:
    """sympy turns the u·u in (vᵀu)·u into u², although u is not square."""
    is_false_power = isinstance(factor, sp.MatPow) and factor.rows != factor.cols
    return [factor.base] * 2 if is_false_power and factor.exp == 2 else [factor]


def _product(factors: list[Expr]) -> Expr:
    """sympy drops the parentheses of A·(uᵀv). Put them back where nothing else would fit."""
    groups = factors[:1]
    for factor in factors[1:]:
        last = groups[-1]
        if factor.shape[0] == 1 != last.shape[1] and not factor.is_scalar:
            groups.append(factor)
        else:
            groups[-1] = last * factor
        if len(groups) > 1 and groups[-1].is_scalar:
            groups[-2:] = [groups[-2] * groups[-1]]
    return chain("mul", groups)


def _unsupported(e: Any, advice: str) -> Expr:
    raise InputError(f"{e} ({type(e).__name__}) is not supported by the checker: {advice}")


def _kinds(s: Any) -> list[str]:
    signs = [sign for sign in _SIGNS if getattr(s, f"is_{sign}")]
    return signs[:1] + ["integer"] * bool(s.is_integer)


def _is_understood(s: Any) -> bool:
    """Whether its kinds say all that sympy assumes of it."""
    understood = sp.Symbol("s", real=True, **dict.fromkeys(_kinds(s), True)).assumptions0
    return bool(s.assumptions0.items() <= understood.items())


def _identity(s: sp.Symbol) -> list[str]:
    """sympy tells dummies of one name apart. With this kind, so does the check of names."""
    return [f"dummy {s.dummy_index}"] if s.is_Dummy else []


def _scalar(s: sp.Symbol) -> Expr:
    for fact in s.assumptions0:
        if fact.startswith(_DECLARED):
            return symbol(s.name, SCALAR, *fact.removeprefix(_DECLARED).split())
    if not _is_understood(s):
        return _unsupported(s, "a symbol may be real or integer and may have a sign, no more")
    return symbol(f"{s.name}_{s.dummy_index}" if s.is_Dummy else s.name, SCALAR, *_kinds(s))


def _as_size(s: Expr) -> sp.Symbol:
    """A whole number from 1 up, which remembers what else it was declared as.

    So `as_expr` of a size gives back the scalar that it was made from, and no other of its name.
    """
    name, _, _, kinds = s.args
    if {"negative", "nonpositive", "random"} & set(kinds):
        raise ShapeError(
            f"{s} is declared {kinds[-1]}, but a symbol in a shape or in the limits of a sum "
            "stands for a whole number from 1 up"
        )
    declared = {} if s is size_symbol(name) else {_DECLARED + " ".join(kinds): True}
    return sp.Symbol(name, integer=True, positive=True, **declared)


def size_scalars(*roots: Expr) -> list[Expr]:
    """The scalars from which the shapes were made."""
    sizes = {size for e in walk(*roots) for size in e.shape if not isinstance(size, int)}
    symbols = {s for size in sizes for s in size.free_symbols}
    return sorted(map(_scalar, symbols), key=lambda s: s.args)


def _predicate(e: Any, a: Expr) -> Expr:
    match e.function.name:
        case "symmetric":
            return Expr("eq", a.T, a)
        case "orthogonal" if a.shape[0] == a.shape[1]:
            return Expr("eq", a.T * a, Expr("identity", a.shape[0]))
        case "invertible":
            return Expr("invertible", a)
        case "nonzero":
            return Expr("ne", a, number(0))
        case "positive" | "positive_definite" as name if a.is_scalar or name != "positive":
            return a > 0
    return _unsupported(e, "state it as an equation or an inequality")


def _shape(e: Any) -> tuple[Size, Size]:
    return dimension(e.rows), dimension(e.cols)


def dimension(size: Any) -> Size:
    """A number of rows or columns, in the one form in which sizes are compared."""

    def polynomial(e: Expr) -> Any:
        match (e := unfold(e)).form:
            case "number", value if value.denominator == 1:
                return sp.Integer(value)
            case "symbol", _, 1, 1, _:
                return _as_size(e)
            case "neg", a:
                return -polynomial(a)
            case "add" | "mul", a, b:
                return (sp.Add if e.op == "add" else sp.Mul)(polynomial(a), polynomial(b))
        raise ShapeError(f"{size} is not a size: use whole numbers, symbols, +, - and *")

    result = polynomial(as_expr(size))
    result = result if result.is_Atom else result.expand()
    if result.is_positive is False:
        raise ShapeError(f"a size must be at least 1, not {size}")
    return int(result) if result.is_Integer else result
