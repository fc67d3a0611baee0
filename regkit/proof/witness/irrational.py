"""The sign of a number that holds logarithms, exponentials, roots or π.

No count of digits shows that a number is zero: log(1 + 10⁻⁹⁰⁰) is not. So a sign is read from
an interval that holds the number and leaves out zero, and zero only from terms that cancel.
"""

import math
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any

import sympy
from mpmath.ctx_iv import MPIntervalContext

from ..language.clock import tick

# sympy cannot be stopped once it has started on an expression, so these bound what it is given.
MAX_PARTS, MAX_TERMS = 3000, 200
ROUGH_BITS, FINE_BITS = 100, 4000


class Undefined(ArithmeticError):
    """The expression has no value at this instance, or none that can be computed exactly."""


def sign(x: sympy.Expr) -> int:
    if sum(1 for _ in islice(sympy.preorder_traversal(x), MAX_PARTS)) == MAX_PARTS:
        raise Undefined
    if found := _sign_of_interval(x, ROUGH_BITS):
        return found
    if _cancels(x):
        return 0
    if found := _sign_of_interval(x, FINE_BITS):
        return found
    raise Undefined


@cache
def _intervals(bits: int) -> MPIntervalContext:
    context = MPIntervalContext()
    context.prec = bits
    return context


def _sign_of_interval(x: sympy.Expr, bits: int) -> int | None:
    iv = _intervals(bits)

    @cache
    def enclose(e: Any) -> Any:
        tick()
        parts = [enclose(part) for part in e.args]
        match e:
            case sympy.Rational():
                return iv.mpf(e.p) / e.q
            case sympy.Add():
                return sum(parts)
            case sympy.Mul():
                return math.prod(parts)
            case sympy.Pow() if e.exp.is_Integer:
                return parts[0] ** int(e.exp)
            case sympy.Pow() if parts[0].a > 0:
                return iv.exp(parts[1] * iv.log(parts[0]))
            case sympy.log() if parts[0].a > 0:
                return iv.log(parts[0])
            case sympy.exp():
                return iv.exp(parts[0])
            case sympy.Abs():
                return abs(parts[0])
            case _ if e in (sympy.pi, sympy.E):
                return +iv.pi if e == sympy.pi else +iv.e
        raise Undefined

    with suppress(Undefined):
        interval = enclose(x)
        return 1 if interval.a > 0 else -1 if interval.b < 0 else None
    return None


def _cancels(x: sympy.Expr) -> bool:
    """Whether x is zero once it is over one denominator, in logarithms of primes."""
    if _terms(x) > MAX_TERMS:
        return False
    x = x.xreplace({e: _in_primes(e.args[0]) for e in x.atoms(sympy.log) if e.args[0].is_Rational})
    top = x.as_numer_denom()[0]
    return _terms(top) <= MAX_TERMS and sympy.expand(top) == 0


def _in_primes(q: sympy.Rational) -> sympy.Expr:
    """log q. A large factor is left whole."""
    factors = sympy.factorrat(q, limit=1000, use_rho=False, use_pm1=False)
    return sympy.Add(*(k * sympy.log(p) for p, k in factors.items()))


def _terms(x: sympy.Expr) -> int:
    """A bound on the work of multiplying x out."""
    counts = [_terms(part) for part in x.args]
    if x.is_Pow and x.exp.is_Rational:
        terms, power = min(counts[0], MAX_TERMS), min(math.ceil(abs(x.exp)), MAX_TERMS)
        return max(counts[0], math.comb(terms + power - 1, power))
    return sum(counts) if x.is_Add else math.prod(counts)
