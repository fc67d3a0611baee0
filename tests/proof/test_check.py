"""The three verdicts, on plain sympy."""

import time

import pytest
import sympy as sp
from sympy import Eq, Identity, MatrixSymbol, Trace, ZeroMatrix

from regkit import proof
from regkit.proof import ShapeError, check
from tests.proof.oracle import Oracle
from tests.proof.textbook import IDENTITIES, A, B, In, X, a, b, d, hat, i, inv, n, u, w, x, y


@pytest.mark.parametrize("name", IDENTITIES)
def test_a_textbook_identity_is_proved_and_its_double_refuted(name):
    lhs, rhs, given = IDENTITIES[name]
    assert check(lhs, rhs, given).status == "proved"
    if not getattr(rhs, "is_ZeroMatrix", False):
        verdict = check(lhs, 2 * rhs, given)
        assert verdict.status == "refuted"
        oracle = Oracle.at(verdict.instance)
        assert all(map(oracle.holds, verdict.given)) and not oracle.holds(verdict.claim)


def test_assumptions_are_what_had_to_be_invertible_or_nonzero():
    verdict = check(Trace(hat(X)) / (a - b), d / (a - b))
    assert set(map(str, verdict.assumptions)) == {"Xᵀ X is invertible", "a - b ≠ 0"}


def test_a_positive_definite_matrix_needs_no_assumption():
    lam = sp.Symbol("lambda", positive=True)
    primal, dual = inv(X.T * X + lam * Identity(d)), inv(X * X.T + lam * In)
    verdict = check(primal * X.T, X.T * dual)
    assert verdict and verdict.assumptions == ()


def test_a_counterexample_can_be_redone_by_hand():
    found = check(A * B, B * A, given=[Eq(A.T, A), Eq(B.T, B)]).counterexample
    assert found["n"] == 2 and found["A"].is_symmetric() and found["B"].is_symmetric()
    assert found["A"] * found["B"] != found["B"] * found["A"]


@pytest.mark.parametrize(
    "lhs, rhs, given",
    [
        (a * A, a * B, [Eq((a - b) * A, (a - b) * B)]),  # a − b may be zero
        (w, x, [Eq(X * w, X * x)]),
        (X * X.T, In, [Eq(X.T * X, Identity(d))]),  # X need not be square
        (Trace(In - hat(X)), 1, []),  # true at 3×2
        (sp.sqrt(a**2), a, []),
        (Trace(A * B * A.T), Trace(A.T * B * A), []),
        (sp.Derivative(Trace(w.T * w), w), ZeroMatrix(d, 1), []),
        (A, ZeroMatrix(n, n), [Eq(A**2, ZeroMatrix(n, n))]),
    ],
)
def test_a_tempting_falsehood_is_refuted(lhs, rhs, given):
    assert check(lhs, rhs, given).status == "refuted"


def test_agreement_at_small_sizes_proves_nothing():
    vanishing = sp.prod(Trace(In) - size for size in range(1, 40))
    assert check(vanishing * A, ZeroMatrix(n, n), seconds=0.5).status != "proved"
    two = MatrixSymbol("A", 2, 2)  # Cayley–Hamilton, true at this size only
    determinant = (Trace(two) ** 2 - Trace(two**2)) / 2
    assert (
        check(two**2, Trace(two) * two - determinant * Identity(2), seconds=0.5).status == "unknown"
    )


@pytest.mark.parametrize(
    "lhs, rhs, given",
    [
        (A, B, [Eq(a, 1), Eq(a, 2)]),
        (A, A, [Eq(1, 2)]),
        (A, B, [Eq(A * B - B * A, In)]),  # the traces differ, at every size
        (w, x, [Eq(Trace(w.T * w), -1)]),
        (sp.MatMul(inv(x * x.T), x, x.T, w), w, []),
        (inv(u * u.T) * u, inv(u * u.T).T * u, []),
        (1 / Trace(A * B - B * A) * Trace(A * B - B * A) * a, a, [a > 0, a < 0]),
    ],
)
def test_an_empty_claim_is_not_proved(lhs, rhs, given):
    verdict = check(lhs, rhs, given, seconds=0.3)
    assert verdict.status == "unknown" and not verdict


def test_fixed_sizes_are_called_that():
    big, target = MatrixSymbol("X", 100, 5), MatrixSymbol("y", 100, 1)
    verdict = check(big.T * (target - hat(big) * target), ZeroMatrix(5, 1))
    assert verdict and "at the fixed sizes given" in repr(verdict)


def nested(depth):
    e = proof.as_expr(A)
    for _ in range(depth):
        e = (e @ e + B).I
    return e


@pytest.mark.parametrize(
    "sides",
    [
        lambda: ((A + B) ** 40, proof.as_expr(A + B) ** 39 * (B + A)),
        lambda: (A ** (10**9), A ** (10**9 - 1)),
        lambda: (
            proof.exp(proof.exp(proof.exp(proof.exp(a)))),
            proof.exp(proof.as_expr(a) * 10**9),
        ),
        lambda: (nested(13), nested(13).T.T),
        lambda: (inv(MatrixSymbol("M", 10**5, 10**5)).T, inv(MatrixSymbol("M", 10**5, 10**5).T)),
        lambda: (a, (((proof.as_expr(a) ** 99) ** 99) ** 99) ** 99),
    ],
)
def test_no_hang(sides):
    start = time.thread_time()
    verdict = check(*sides(), seconds=0.3)
    assert verdict.status in ("proved", "refuted", "unknown") and repr(verdict)
    assert time.thread_time() - start < 3


def test_an_enormous_expression_is_refused():
    with pytest.raises(ValueError, match="split the claim"):
        nested(40)


@pytest.mark.parametrize(
    "build, part",
    [
        (lambda: check(X * y, y), r"cannot multiply X \(n×d\) by y \(n×1\)"),
        (lambda: check(X.T * y, y), "cannot compare"),
        (lambda: check(X.T * y + y, y), "cannot add"),
        (lambda: check(inv(X.T * X), inv(X) * inv(X.T)), r"X \(n×d\) is not square"),
        (lambda: check(Trace(X), 1), "no trace"),
        (lambda: check(proof.block([[X, w]]), X), r"cannot put w \(d×1\) beside X"),
    ],
)
def test_shapes_must_fit_at_symbolic_sizes(build, part):
    with pytest.raises(ShapeError, match=part):
        build()


j = sp.Symbol("j", integer=True)


@pytest.mark.parametrize(
    "lhs, part",
    [
        (sp.Permanent(A), "Permanent"),
        (sp.sin(a), "sin"),
        (Trace(sp.HadamardProduct(A, B)), "HadamardProduct"),
        (sp.I * a, "ImaginaryUnit"),
        (sp.Symbol("q", commutative=False), "q"),
        (sp.Symbol("q", prime=True), "q"),
        (sp.Sum(A[i, j], (j, 0, i), (i, 0, n - 1)), "limits"),
        (sp.Symbol("a", positive=True) - a, "both named a"),
        ("a + b", "not supported"),
        (float("nan"), "not supported"),
    ],
)
def test_an_unsupported_part_is_named(lhs, part):
    with pytest.raises(ValueError, match=part):
        check(lhs, 0)


def test_nested_sums_with_dummies_of_one_name_are_kept_apart():
    p, q = sp.Dummy("i"), sp.Dummy("i")
    double = sp.Sum(sp.Sum(y[p, 0] * y[q, 0], (p, 0, n - 1)), (q, 0, n - 1))
    assert check(double, sp.Sum(y[p, 0], (p, 0, n - 1)) ** 2)
    assert check(double, n * Trace(y.T * y)).status == "refuted"


def test_a_likelihood_in_indexed_symbols():
    target, sigma = sp.IndexedBase("y", real=True), sp.Symbol("sigma", positive=True)
    density = sp.exp(-((target[i] - a) ** 2) / (2 * sigma**2)) / (sigma * sp.sqrt(2 * sp.pi))
    rss = sp.Sum((target[i] - a) ** 2, (i, 1, n))
    expected = -n * sp.log(sigma * sp.sqrt(2 * sp.pi)) - rss / (2 * sigma**2)
    assert check(sp.log(sp.Product(density, (i, 1, n))), expected)


def test_a_hypothesis_about_sizes_can_be_met():
    assert check(Trace(In - hat(X)) / (n - d), 1, given=[n > 30])
    assert check(Trace(In), 30, given=[n > 30]).counterexample["n"] > 30


def test_floats_mean_the_fractions_that_were_typed():
    assert check(proof.as_expr(a) * (1 / 3) + 0.1 * a, 13 * a / 30)
