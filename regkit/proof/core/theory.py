"""Hypotheses and expressions, translated to polynomials.

Whatever the translation needs and cannot prove (that a matrix is invertible, that the argument
of a logarithm is positive) goes on the list of assumptions, which the verdict reports.
"""

from contextlib import suppress
from fractions import Fraction
from itertools import combinations, product

import sympy

from ..language.clock import Undecided
from ..language.expr import (
    Expr,
    difference,
    dummy,
    free_symbols,
    number,
    size_names,
    size_symbol,
    substitute,
    unfold,
)
from ..language.shapes import partitions
from .algebra import Algebra
from .calculus import gradient
from .contraction import expectation, sum_over
from .rewriting import Poly, add, monic, multiply, scale, subtract, term
from .signs import NONNEGATIVE, POSITIVE, Fact, Signs

MAX_POWER = MAX_PARTITION = 100


class Theory(Algebra):
    def __init__(self, claim: Expr, given: list[Expr], name_blocks: bool = False) -> None:
        super().__init__()
        self.name_blocks = name_blocks  # whether blocks side by side get a letter of their own
        self.assumptions: list[Expr] = []
        self.facts: list[Fact] = []
        self.functions: dict[str, tuple[tuple[object, ...], Poly]] = {}  # letter: name, argument
        self.signs = Signs(self)
        self._polys: dict[Expr, Poly] = {}
        symbols = free_symbols(claim, *given)
        self.indices = [s for s in symbols if s.is_a("index")]
        self.sizes = size_names(claim, *given)
        symbols = [*map(size_symbol, self.sizes), *symbols]
        for s in symbols:  # first, so that rules rewrite towards them
            self.poly(s)
        for s in symbols:
            if s.is_a("nonzero") or s.shape[0] == s.shape[1] and self.signs.declared(s) == POSITIVE:
                self.inverse(self.poly(s))
            elif s.is_a("negative") or s.is_a("nonpositive"):
                self.assume(s < 0 if s.is_a("negative") else s <= 0)
        used: set[Expr] = set()
        for s, value in (h.args for h in given if h.op == "eq"):
            # X = QR is best used by putting QR for X; as a rule it would put X for QR.
            is_plain = s.op == "symbol" and not s.args[3] and not s.is_scalar
            if is_plain and s.shape == value.shape and s not in used | value.free:
                self._polys[s] = self.poly(value)
                used |= value.free | {s}
        for hypothesis in given:
            self.assume(hypothesis)

    def assume(self, statement: Expr) -> None:
        statement = unfold(statement)
        match statement.form:
            case "eq", _, _:
                self.equate(self.poly(difference(statement)), {})
            case "ne", i, j if i.is_a("index") and j.is_a("index"):
                self.equate(self.poly(i.T * j), {})
            case "ne", _, _:
                e = difference(statement)
                self.inverse(self.poly(e if e.is_scalar else Expr("sqnorm", e)))
            case "invertible", e:
                self.inverse(self.poly(e))
            case "ge" | "gt", _, _:
                e, strict = difference(statement), statement.op == "gt"
                self.facts.append(Fact(e, strict))
                self.equate(self.poly(e), self.poly(e.T))  # "definite" includes symmetric
                if strict and self.poly(e):
                    self.inverse(self.poly(e))
            case "for_all", body, i:
                if body.op == "eq" and (gap := difference(body)).is_scalar:
                    with suppress(Undecided):  # first, while the terms do not yet reduce to zero
                        self.equate(self.poly(Expr("sum", gap * i, i)), {})
                        self.equate(self.poly(Expr("sum", gap, i)), {})
                k = dummy(i.shape, ("index",), statement)
                for j in (k, *(j for j in self.indices if j.shape == i.shape)):
                    self.assume(substitute(body, {i: j}))

    def require(self, condition: Expr) -> None:
        self.assume(condition)
        for variable in free_symbols(condition):
            if variable.is_a("bound"):
                if not variable.is_a("index"):
                    raise Undecided(f"the objective needs {condition} for every {variable}")
                condition = Expr("for_all", condition, variable)
        if condition not in self.assumptions:
            self.assumptions.append(condition)

    def is_size(self, s: Expr) -> bool:
        return s.is_scalar and s.args[0] in self.sizes and not s.is_a("bound")

    def poly(self, e: Expr) -> Poly:
        if e not in self._polys:
            self._polys[e] = self._translate(unfold(e))
        self._polys[e] = self.tidy(self._polys[e])
        return self._polys[e]

    def equal(self, a: Expr, b: Expr) -> bool:
        return a.shape == b.shape and not self.poly(a - b)

    def _translate(self, e: Expr) -> Poly:
        poly = self.poly
        match e.form:
            case "number", value:
                return scale(term(), value)
            case ("pi",):
                return self.atom(e)
            case "symbol", name, _, _, kinds:
                if "index" in kinds:
                    return self._unit_vector(e)
                return self.atom(size_symbol(name) if self.is_size(e) else e, "symmetric" in kinds)
            case "identity", _:
                return term()
            case "zeros", _, _:
                return {}
            case "ones", rows, cols:
                return multiply(self.ones(rows), self.transpose(self.ones(cols)))
            case "unit", size, k:
                if isinstance(size, int) and size <= MAX_PARTITION:
                    return self.partition([1] * size)[k]
                return self.embedding(size, k, 1)
            case "add", a, b:
                return add(poly(a), poly(b))
            case "neg", a:
                return scale(poly(a), -1)
            case "mul", a, b:
                return multiply(poly(a), poly(b))
            case "transpose", a:
                return self.transpose(poly(a))
            case "trace", a:
                return self.trace(poly(a), a.shape[0])
            case "inverse", a:
                return self._inverse(a)
            case "block", width, *blocks:
                return self._block(e, width, blocks)
            case "sum", body, i:
                k = dummy(i.shape, ("index",), e)
                summand = poly(substitute(body, {i: k}))
                self._unit_vector(k)
                return summand if k.is_scalar else sum_over(self, summand, k)
            case "expect", a:
                return expectation(self, poly(a))
            case "grad", f, w, point:
                poly(substitute(f, {w: point}))  # for the conditions under which f is defined
                return poly(gradient(e))
            case "pow", a, p:
                return self._power(a, p)
            case "exp", a:
                return self._exp(poly(a))
            case "log", a:
                return self._log(a)
            case "product", _, _ if self.signs.of(e) == POSITIVE:
                return self._exp(self._log(e))
            case "abs", a:
                return self._abs(a)
        raise Undecided(f"the checker has no rule for {e}")

    def _unit_vector(self, i: Expr) -> Poly:
        if i.is_scalar:
            return term()
        e = self.atom(i)
        self.equate(multiply(self.transpose(e), e), term())
        self.equate(multiply(self.transpose(e), self.ones(i.shape[0])), term())
        return e

    def _block(self, e: Expr, width: int, blocks: list[Expr]) -> Poly:
        rows, cols = map(self.partition, partitions(width, blocks))
        places = zip(product(rows, cols), map(self.poly, blocks), strict=True)
        parts = add(*(self.times(r, b, self.transpose(c)) for (r, c), b in places))
        # A letter for [X 1] keeps the rules short, but sums and expectations cannot see into it.
        is_fixed = not any(s.random or s.is_a("bound") for s in e.free)
        if self.name_blocks and is_fixed and len(rows) == 1 < len(cols) and e.shape[0] != 1:
            self.equate(self.atom(e), parts)
            return self.atom(e)
        return parts

    def _inverse(self, a: Expr) -> Poly:
        if (known := self.known_inverse(self.poly(a))) is not None:
            return known
        match unfold(a).form:
            case "mul", b, c if b.is_scalar or c.is_scalar:
                return self.poly(b.I * c.I)
            case "pow", b, k if k.op == "number" and k.args[0] >= 1 and b.is_scalar:
                self.poly(b.I)
            case "abs" | "neg", b:
                self.poly(b.I)
            case _ if self.signs.of(a) < POSITIVE:
                self.require(Expr("ne", a, number(0)) if a.is_scalar else Expr("invertible", a))
        return self.inverse(self.poly(a))

    def _repeated(self, p: Poly, times: int) -> Poly:
        if times > MAX_POWER:
            raise Undecided(f"powers above {MAX_POWER} are not expanded")
        return self.times(*[p] * times)

    def _power(self, base: Expr, exponent: Expr) -> Poly:
        p = self.poly(exponent)
        if p.keys() <= term().keys():
            k = Fraction(sum(p.values()))
            if k.denominator == 1:
                return self._repeated(self.poly(base.I if k < 0 else base), abs(k.numerator))
            if k > 0 and self.signs.of(base) < POSITIVE:
                return self._repeated(self._root(base, k.denominator), k.numerator)
        return self._exp(self.times(p, self._log(base)))

    def _root(self, base: Expr, degree: int) -> Poly:
        if self.signs.of(base) < NONNEGATIVE:
            self.require(base >= 0)
        root = self._function(self.poly(base), "pow", number(Fraction(1, degree)))
        self.equate(self._repeated(root, degree), self.poly(base))
        return root

    def _function(self, argument: Poly, op: str, *more: Expr) -> Poly:
        meaning = Expr(op, self.expression(argument), *more)
        self.functions[self.letter(meaning)] = (op, *more), argument
        return self.atom(meaning)

    def _exp(self, p: Poly) -> Poly:
        """exp(Σ (a/b) m) = Π exp(m/b)ᵃ."""
        factors = []
        for m, c in p.items():
            name, argument = self.functions.get(m[3], ((), {}))
            whole = argument if name == ("log",) else self._function({m: 1}, "exp")
            root = whole
            if c.denominator > 1:
                root = self._function({m: Fraction(1, c.denominator)}, "exp")
                self.equate(self._repeated(root, c.denominator), whole)
            factors.append(self._repeated(root if c > 0 else self.inverse(root), abs(c.numerator)))
        return self.times(*factors)

    def _log(self, a: Expr) -> Poly:
        if self.signs.of(a) < POSITIVE:
            self.require(a > 0)
        positive = (self.signs.of(b) == POSITIVE for b in unfold(a).parts if b.is_scalar)
        match (a := unfold(a)).form:
            case "exp", b:
                return self.poly(b)
            case "inverse", b:
                return scale(self._log(b), -1)
            case "mul", b, c if b.is_scalar and c.is_scalar and all(positive):
                return add(self._log(b), self._log(c))
            case "pow", b, p if next(positive):
                return self.times(self.poly(p), self._log(b))
            case "product", b, i if self.signs.of_each(b, i) == POSITIVE:
                return self.poly(Expr("sum", Expr("log", b), i))
        if not (p := self.poly(a)):
            raise Undecided("the argument of a logarithm is zero")
        c = Fraction(abs(monic(p)[0]))
        primes = sympy.factorrat(sympy.Rational(c), limit=1000).items()
        logs = [scale(self._function(scale(term(), int(q)), "log"), int(k)) for q, k in primes]
        rest = scale(p, 1 / c)
        return add(*logs, {} if rest == term() else self._function(rest, "log"))

    def _abs(self, a: Expr) -> Poly:
        if not (p := self.poly(a)):
            return p
        for sign in (1, -1):
            if self.signs.of(sign * a) >= NONNEGATIVE:
                return scale(p, sign)
        match (a := unfold(a)).form:
            case "mul", b, c if b.is_scalar and c.is_scalar:
                return self.poly(abs(b) * abs(c))
            case "inverse", b:
                return self.inverse(self.poly(abs(b)))
        c, p = monic(p)
        size = self._function(p, "abs")
        self.equate(multiply(size, size), multiply(p, p))
        return scale(size, abs(c))

    def refine(self) -> None:
        super().refine()
        self.signs.forget_failures()
        for (s, (f, p)), (t, (g, q)) in combinations(self.functions.items(), 2):
            if f == g and not self.reduce(subtract(p, q)):
                self.equate(term(scalars=s), term(scalars=t))
        for letter, (entry, k) in list(self.diagonals.items()):
            if entry.op != "inverse" and self.signs.of(entry) == POSITIVE:
                self.inverse(term(letter))
            for i in (i for i in self.indices if i.shape == k.shape):  # D eᵢ = Dᵢᵢ eᵢ
                scaled = self.poly(substitute(entry, {k: i}) * i)
                self.equate(multiply(term(letter), self.poly(i)), scaled)
