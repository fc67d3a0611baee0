"""The formula that is read is the one that is checked, and every condition on it is shown."""

import pytest
import sympy as sp

from regkit import proof as p
from regkit.proof import Derivation, E, Eq, check, define, grad, log, sqnorm, summation
from regkit.proof.text.printing import abbreviations, latex
from tests.proof.judging import core_proof

n, d, k = p.sizes("n d k")
a, b, c = map(p.scalar, "abc")
e, g = p.scalar("e", random=True), p.scalar("g", random=True)
u, v, w, z = (p.vector(name, d) for name in "uvwz")
y, X, A = p.vector("y", n), p.matrix("X", n, d), p.matrix("A", n, n)
i, j = p.index("i", n), p.index("j", n)
plain_n = sp.Symbol("n")
plain_A = sp.MatrixSymbol("A", plain_n, plain_n)


def test_a_function_keeps_its_name_only_while_it_is_that_function():
    distance = define("L", sqnorm(w - v), w)
    assert str(distance(v)) == "L(v)" and check(distance(v), 0)
    assert abbreviations(distance(v)) == [distance(v)]
    assert str(distance(u).subs({u: z})) == "L(z)"
    assert str(distance(v).subs({v: z})) == "‖z - z‖²"
    with pytest.raises(ValueError, match="not a function"):
        define("f", a * b, a, b)(c, c)(a, b)


def test_an_expectation_does_not_capture_a_random_argument():
    risk = define("R", E((e - a) ** 2), a)
    with pytest.raises(ValueError, match="random argument"):
        risk(g)
    assert str(risk.subs({a: g})) == "E[(e - g)²]"
    assert core_proof(Eq(grad(E(a**2), a, at=g), 2 * E(g)), []) is None
    assert check(grad(a**2 * E(e), a, at=g), 2 * g * E(e))


@pytest.mark.parametrize(
    "build",
    [
        lambda: check(define("H", A) - define("H", A.T), A - A.T),
        lambda: check(define("a", b + 1), a + 1, given=[Eq(a, b)]),
        lambda: check(define("n", 5) - n, 5 - sqnorm(p.ones(n))),
        lambda: check(p.scalar("sigma"), p.scalar(r"\sigma")),
        lambda: check(summation(summation(X[i, p.index("i", d)], p.index("i", d)), i), 0),
        lambda: check(p.argmin(a - p.scalar("a", positive=True), a), p.argmin(a, a)),
        lambda: check(sp.Derivative(sp.Trace(sp.Identity(plain_n)), plain_n), 0),
        lambda: Derivation(define("H", a)).at_most(a + 1, "").equals(define("H", a + 1), ""),
    ],
)
def test_one_name_for_two_things_is_refused(build):
    with pytest.raises(ValueError, match="both named"):
        build()


def test_a_renamed_bound_variable_does_not_look_like_a_free_one():
    total = summation(A[i, j] * y[p.index("k", n)], i)
    assert str(total.subs({j: i})) == "Σ_i' A[i',i] y[k]"
    (assumption,) = check(summation(k / y[i], i), k * summation(1 / y[i], i)).assumptions
    assert str(assumption) == "y[k'] ≠ 0 for all k'"


def test_substitution_for_an_index_or_a_size():
    assert y[i].subs({i: 0}) is y[0]
    with pytest.raises(ValueError, match="gives a shape"):
        (sqnorm(y) / n).subs({n: 3})


@pytest.mark.parametrize(
    "claim, conditions",
    [
        (p.trace(p.identity(n - d)) > 0, ["n - d ≥ 1"]),
        (p.trace(p.identity(n - 1)) > 0, ["n ≥ 2"]),
        (y[4] ** 2 + y[0] ** 2 >= 0, ["n ≥ 5"]),
        (p.vector("v", n + d - 1)[0] ** 2 >= 0, []),
    ],
)
def test_what_a_shape_takes_for_granted_is_listed(claim, conditions):
    verdict = check(claim)
    assert verdict and list(map(str, verdict.assumptions)) == conditions


def test_a_declared_sign_is_shown():
    t = p.as_expr(sp.Symbol("t", negative=True))
    assert repr(check(abs(t), -t)).startswith("Given t < 0:")


def test_sympy_input_keeps_its_meaning():
    t = sp.Symbol("t", positive=True)
    assert check(sp.Q.invertible(plain_A), given=[sp.Q.nonzero(plain_A)]).status == "refuted"
    assert check(sp.log(t, 2, evaluate=False), sp.log(t) / sp.log(2))
    assert check(sp.Float("1.00000000000000000000001", 30), 1).status == "refuted"
    assert check(sp.Float("1e-400") * t, 0).status == "refuted"
    counts, m = sp.IndexedBase("y", nonnegative=True), sp.Symbol("m")
    with pytest.raises(ValueError, match="real or positive"):
        check(sp.Sum(counts[m], (m, 1, plain_n)), 0)


def test_printing_does_not_run_things_together():
    assert str(-log(a) * b) == "(-log a) b"
    assert str(p.ones(1, n)) == "𝟏ᵀ"
    assert latex(2 * (p.as_expr(1) / 2)) == r"2 \cdot \frac{1}{2}"
    assert [latex(x) for x in (A[0, 11], A[p.index("ell", n), j])] == ["A_{1,12}", r"A_{\ell,j}"]
