"""What lies around the prover: tiny numbers, floats, limits, names, and what is held fixed."""

from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

from regkit import proof as p
from regkit.proof import Derivation, E, Eq, ShapeError, StepError, as_expr, check, define, exp, log
from regkit.proof.witness.arithmetic import Undefined, sign

n, d = p.sizes("n d")
X, y, r = p.matrix("X", n, d), p.vector("y", n), p.vector("r", n)
w, v, a, b, i = p.vector("w", d), p.vector("v", d), p.scalar("a"), p.scalar("b"), p.index("i", n)
ten = as_expr(10)


@pytest.mark.parametrize(
    "true",
    [
        log(1 + exp(-w.T @ v)) > 0,
        log(1 + exp(-50 * a**2 - 50)) > 0,
        log(1 + ten**-20) > 0,
        p.Ne(log(1 + ten**-900 * ten**-900), 0),
        p.sqrt(1 + ten**-700) > 1,
        exp(ten**-700) > 1 + ten**-700,
        1 / log(1 + ten**-30) < ten**31,
    ],
    ids=str,
)
def test_a_tiny_number_is_not_taken_for_zero(true):
    assert check(true, seconds=0.2).status != "refuted"


def test_a_tiny_number_refutes_and_satisfies_no_equation():
    assert check(log(1 + ten**-20), 0).status == "refuted"
    assert check(a, b, given=[Eq(log(1 + ten**-700), 0)], seconds=0.2).status == "unknown"


def test_a_sign_is_certain_or_not_given():
    assert sign(sp.log(6) - sp.log(2) - sp.log(3)) == 0
    assert sign(1 / (1 + sp.sqrt(2)) + 1 - sp.sqrt(2)) == 0
    assert sign(sp.log(1 - sp.exp(-900))) == -1
    with pytest.raises(Undefined):
        sign(sp.log(1 + sp.Rational(1, 10**2000)))


@pytest.mark.parametrize(
    "value, meant",
    [
        (6.022e23, "6022e20"),
        (98765.4321987, "98765.4321987"),
        (1e23, "1e23"),
        (1e-30, "1e-30"),
        (0.333333, "0.333333"),
        (1 / 3, "1/3"),
        (-22 / 7, "-22/7"),
        (0.1 + 0.2, "0.30000000000000004"),
        (np.float64(0.1), "0.1"),
        (np.float32(0.1), "0.1"),
        (sp.Float(6.022e23), "6022e20"),
        (sp.Float(1 / 3), "1/3"),
        (sp.Float("0.1", 5), "0.1"),
        (sp.Float("0.1234567890123456789012"), "0.1234567890123456789012"),
        (sp.Float("1e400"), "1e400"),
        (sp.Float("1e-400"), "1e-400"),
    ],
    ids=str,
)
def test_a_float_means_what_was_typed(value, meant):
    assert as_expr(value) is as_expr(Fraction(meant))


k, Y = sp.Symbol("k"), sp.IndexedBase("y")
m, N = sp.symbols("m N", integer=True)
count = sp.Symbol("n", integer=True, nonnegative=True)


@pytest.mark.parametrize(
    "claim, listed",
    [
        (sp.Sum(1, (k, 0, count)) <= 2 * count, "n ≥ 1"),
        (sp.Sum(1, (k, 1, count)) + count >= 2, "n ≥ 1"),
        (m * sp.Sum(Y[k] ** 2, (k, m, N)) >= 0, "m ≥ 1"),
        (as_expr(sp.Trace(sp.Identity(m + 1))) + m >= 3, "m ≥ 1"),
        (as_expr(sp.Trace(sp.Identity(count))) + count >= 2, "n ≥ 1"),
    ],
    ids=str,
)
def test_a_symbol_that_is_taken_to_count_from_one_is_listed(claim, listed):
    assert listed in map(str, check(claim).assumptions)


def test_a_limit_that_was_not_declared_whole_is_called_so():
    t = sp.Symbol("t", positive=True)
    assert "for all whole t, provided that t ≥ 1" in repr(check(sp.Sum(1, (k, 1, t)), t))


def test_a_declared_size_is_not_listed_and_a_negative_one_is_refused():
    size = sp.Symbol("n", integer=True, positive=True)
    verdict = check(sp.Sum(1, (k, 0, size)) <= 2 * size)
    assert verdict and not verdict.assumptions
    with pytest.raises(ShapeError, match="declared negative"):
        check(sp.Sum(1, (k, sp.Symbol("m", negative=True), 0)), 1)


def test_an_expansion_may_be_compared_with_its_sympy_source():
    source = sp.Trace(sp.Identity(N)) * N
    assert check(source, p.expand(source))


L, higher = define("L", p.sqnorm(w), w), define("L", p.sqnorm(w) + 1, w)
A, (i1, i2) = sp.MatrixSymbol("A", N, N), (sp.Dummy("i") for _ in "12")


@pytest.mark.parametrize(
    "attempt, name",
    [
        (lambda: check(higher(v) > L, given=[Eq(v, w)]), "L"),
        (lambda: check(higher(2 * v) > L(v + v)), "L"),
        (lambda: check(define("L", p.sqnorm(w), v), L), "L"),  # a constant function of v
        (lambda: Derivation(L + 1, given=[Eq(v, w)]).equals(higher(v), "rename"), "L"),
        (lambda: check(L(define("u", v)), L(-define("u", -v))), "u"),
        (lambda: check(A[i1, i2], A[i2, i1]), "i"),
        (lambda: check(A[i1, i1], A[sp.Symbol("i"), i1]), "i"),
        (lambda: check(p.scalar("d") + p.sqnorm(w) >= 1), "d"),
        (lambda: check(sp.Symbol("N", real=True), sp.Trace(sp.Identity(N))), "N"),
        (lambda: check(p.trace(p.identity(n)), sp.Trace(sp.Identity(sp.Symbol("n")))), "n"),
    ],
)
def test_two_things_of_one_name_clash(attempt, name):
    with pytest.raises(ValueError, match=f"both named {name}"):
        attempt()


def test_a_row_and_an_entry_that_are_typeset_alike_clash_across_lines():
    x = p.vector("x", n)
    with pytest.raises(ValueError, match="typeset like something else"):
        Derivation(0 * (X[i].T @ w)).equals(0, "nothing").equals(0 * x[i], "nothing")


def test_sizes_of_one_name_that_do_not_fit_say_why():
    with pytest.raises(ShapeError, match="declare each size once"):
        X.T @ p.vector("y", sp.Symbol("n"))


def test_one_function_may_stand_at_many_arguments():
    f = define("f", p.summation(define("r", y - X @ w)[i] * X[i].T @ v, i) + a, w, a)
    total = f(v, 0) + f(2 * w, b) + f(0, a) + f + p.grad(f, w).T @ p.grad(f, w, at=v)
    assert check(total, total)


def test_the_lines_and_assumptions_of_a_chain_must_hold_together():
    def divide(start):
        chain = Derivation(start).implies(Eq(a**2 - 1, a - 1), "square")
        return chain.implies(Eq(a + 1, (a - 1) / (a - 1)), "divide")

    with pytest.raises(StepError, match="needs that a - 1 ≠ 0.*first line, a = 1"):
        divide(Eq(a, 1))
    assert divide(Eq(a**2, a)).implies(Eq(a, 0), "cancel").assumptions == (p.Ne(a - 1, 0),)


def test_a_plain_zero_does_not_join_two_shapes():
    with pytest.raises(ShapeError, match="step 2"):
        Derivation(y - y).equals(0, "cancel").equals(w - w, "uncancel")


fitted, eps = p.vector("f", n), p.vector("e", n, random=True)
residual, gradient = Eq(r, y - X @ w), p.grad(p.sqnorm(r), w)


@pytest.mark.parametrize(
    "shown, said",
    [
        (lambda: check(gradient, 0, given=[residual]), "As w varies, r is held fixed."),
        (lambda: check(gradient, -2 * X.T @ r, given=[residual]), "with `define`"),
        (lambda: check(gradient, 0, given=[Eq(r + fitted, y), Eq(fitted, X @ w)]), "r is held"),
        (
            lambda: check(
                p.argmin(p.sqnorm(r) + p.sqnorm(w), w), p.argmin(p.sqnorm(w), w), given=[residual]
            ),
            "r is held fixed",
        ),
        (lambda: Derivation(gradient, given=residual).equals(0, "no w"), "r is held fixed"),
        (lambda: Derivation(residual).implies(Eq(gradient, 0), "no w"), "r is held fixed"),
        (lambda: check(p.summation(a, i), n * a, given=[Eq(a, y[i])]), "As i varies, a is held"),
        (lambda: check(E(y), y, given=[Eq(y, r + eps)]), "As e varies, y is held"),
    ],
)
def test_a_verdict_says_what_it_held_fixed(shown, said):
    assert said in repr(shown())


def test_nothing_is_said_to_be_fixed_where_no_hypothesis_suggests_otherwise():
    loss = p.sqnorm(define("r", y - X @ w))
    chain = Derivation(Eq(p.grad(loss, w), 0)).iff(Eq(X.T @ X @ w, X.T @ y), "differentiate")
    assert "fixed" not in repr(chain)
