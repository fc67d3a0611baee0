"""Each rule of each theory proves a claim that needs it, and stops short of what is false."""

import random
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
import sympy as sp

from regkit import proof as p
from regkit.proof import E, Eq, argmin, check, det, grad, independent, normal, rank
from regkit.proof.language.clock import OutOfTime
from tests.proof.course_symbols import (
    G,
    H,
    Id,
    L,
    X,
    a,
    b,
    d,
    eps,
    full,
    gaussian,
    i,
    lam,
    w,
    w_hat,
    white,
    y,
)
from tests.proof.judging import core_proof, judgements, timed_proof
from tests.proof.mutations import mutants
from tests.proof.oracle import Oracle
from tests.proof.regression_claims import TABLES
from tests.proof.theory_pairs import H1, PAIRS, THEORIES, full_xz, x, z


def brief_proof(claim, given, needed):
    """A search for a false claim need not end, but gets longer than the true one took."""
    with suppress(OutOfTime):
        return timed_proof(claim, given, seconds=0.01 + needed)[0]
    return None


@pytest.mark.parametrize("name", PAIRS)
def test_the_truth_is_proved_and_its_neighbour_refuted(name):
    true, given, false, weaker = PAIRS[name]
    assert check(true, given=given).status == "proved"
    verdict = check(false, given=weaker)
    assert verdict.status == "refuted" and "✗" in repr(verdict)
    # The core alone, since `check` asks the evaluator first. It may only prove more by assuming.
    assumptions = brief_proof(false, weaker, 0.02)
    assert assumptions is None or not all(map(verdict.instance.holds, assumptions))
    assert all(map(Oracle.at(verdict.instance).holds, weaker))


@pytest.mark.parametrize("theory", THEORIES)
def test_no_false_mutant_is_proved(theory):
    rng, seen = random.Random(0), Counter()
    for true, given, *_ in (pair for name, pair in PAIRS.items() if name.startswith(theory)):
        proof, needed = timed_proof(true, given, seconds=10)
        assert proof is not None
        options = list(mutants(true, given, rng))
        for kind, claim, hypotheses in rng.sample(options, min(2, len(options))):
            assumptions = brief_proof(claim, hypotheses, min(needed, 0.05))
            seen[assumptions is not None] += 1
            if assumptions is not None:
                assert all(judgements(claim, hypotheses + assumptions, 1)), (kind, claim)
    assert seen[False] > 10


@pytest.mark.parametrize(
    "claim, given, listed",
    [
        (Eq(H @ H, H), [], ["Xᵀ X is invertible"]),
        (Eq(H @ H, H), [full], []),
        (Eq(H1 @ H, H), [full_xz], []),
        (Eq(((X.T @ p.diag(a) @ X).I).T, (X.T @ p.diag(a) @ X).I), [full], []),
        (Eq(y.T @ y / (y.T @ y), 1), [p.for_all(p.Ne(y[i], 0), i)], []),
        (Eq((G - X[i] @ X[i].T).I @ X[i], G.I @ X[i] / (1 - H[i, i])), [full, H[i, i] < 1], []),
        (Eq(det(G.I), 1 / det(G)), [], ["Xᵀ X is invertible"]),
        (Eq(p.sqrt(G - Id) ** 2, G - Id), [], ["Xᵀ X - I ⪰ 0"]),
    ],
    ids=str,
)
def test_only_what_does_not_follow_is_assumed(claim, given, listed):
    verdict = check(claim, given=given)
    assert verdict and [str(c).replace("_d", "") for c in verdict.assumptions] == listed


def test_a_chain_keeps_the_condition_that_a_sum_has_a_term():
    m, k = sp.Symbol("m", integer=True, nonnegative=True), sp.Symbol("k", integer=True)
    total = sp.Sum(sp.IndexedBase("y")[k], (k, 1, m))
    chain = p.Derivation(m + total, given=[total >= 0]).at_least(1, "there is a term")
    assert [*map(str, chain.assumptions)] == ["m ≥ 1"]


@pytest.mark.parametrize("table", TABLES)
def test_textbook_claims_are_proved(table):
    unproved = [
        name for name, (claim, given) in TABLES[table].items() if not check(claim, given=given)
    ]
    assert not unproved


def test_the_time_limit_needs_no_clock_for_threads_and_no_numpy():
    """As in a browser."""
    code = """
import sys, time, types
del time.thread_time
sys.modules["numpy"] = None
sys.modules["regkit"] = types.ModuleType("regkit")
sys.modules["regkit"].__path__ = [sys.argv[1]]
from regkit.proof import E, check, normal, scalar
x = scalar("x", random=True)
assert check(E(x**4), 3, given=normal(x, 0, 1))
assert "time limit" in check(E(x**20), 654729075, given=normal(x, 0, 1), seconds=0.1).why
"""
    subprocess.run([sys.executable, "-c", code, Path(p.__file__).parents[1]], check=True)


@pytest.mark.parametrize(
    "integrand", [abs(x - b), p.sqrt((x - b) ** 2), (x - b) ** 2 / abs(x - b)], ids=str
)
def test_a_slope_that_jumps_does_not_pass_through_an_expectation(integrand):
    # For a standard Gaussian x this second derivative is 0.798 at b = 0.
    assert core_proof(Eq(grad(grad(E(integrand), b), b), 0), []) is None


def test_a_slope_that_is_bounded_by_moments_does():
    assert check(grad(E(abs(x - b)), b), E(abs(x - b) / (b - x)))
    assert check(grad(E((x - b) ** 2 / lam), lam), -E((x - b) ** 2) / lam**2)
    # For x uniform on (0, 1) the expectation is b·exp(−b²), whose slope at 0 is 1.
    spike = b**3 * p.exp(-(b**2) / x) / x**2
    assert core_proof(Eq(grad(E(spike), b, at=0), 0), [x > 0]) is None


@pytest.mark.parametrize(
    "claim, given",
    [
        (Eq(argmin(E((b - x) ** 2), b), x), []),  # the minimiser is E[x]
        (Eq(det(p.ones(d)[0] * Id[:, 0] @ Id[:, 0].T), 0), []),  # false for d = 1
        (normal(p.summation(eps[i], i), 0, p.cov(p.summation(eps[i], i))), [normal(eps[i], 0, 1)]),
        (normal(eps, 0, p.cov(eps)), [p.for_all(normal(eps[i], 0, 1), i)]),
        (independent(x, z), [normal(x, 0, 1), normal(z, 0, 1), Eq(p.cov(x, z), 0)]),
        (normal(x * z, 0, 1), [normal(x, 0, 1), normal(z, 0, 1), independent(x, z)]),
        (Eq(E(x**2 * z**2), 1), [normal(x, 0, 1), normal(z, 0, 1), Eq(E(x * z), 0)]),
        (Eq(E(eps[i] ** 3), 0), white),
        (Eq(grad(rank(b * Id), b), 0), []),
    ],
    ids=str,
)
def test_the_core_does_not_prove_a_near_miss(claim, given):
    assert core_proof(claim, given) is None


def test_a_refutation_says_what_is_wrong():
    assert "but the objective on the left is" in repr(check(p.argmax(L, w), w_hat))
    assert "Their covariance is" in repr(check(independent(x, x + z)))
    assert "the law is not Gaussian" in repr(check(normal(x * x, 1, 2), given=normal(x, 0, 1)))
    wrong = check(normal(eps, 0, lam * p.cov(eps)), given=gaussian)
    assert "independent standard Gaussian" in repr(wrong) and "The mean is" in repr(wrong)


def test_sympy_has_determinants_too():
    A, B = (sp.MatrixSymbol(name, *sp.symbols("n n")) for name in "AB")
    assert check(sp.Determinant(A * B), sp.Determinant(A) * sp.Determinant(B))
    assert check(sp.Determinant(A + B), sp.Determinant(A)).status == "refuted"


def test_a_fact_about_a_product_does_not_send_the_search_in_circles():
    assert check(p.exp(p.log(p.product(y[i], i))), p.product(y[i], i), given=b > 0)


def test_instances_are_found_for_indicator_columns():
    m, g = p.vector("m", d, positive=True), p.index("g", d)
    indicators = [Eq(G, p.diag(m)), Eq(X @ p.ones(d), p.ones(y.shape[0]))]
    assert check(m[g], m[g], given=indicators)
    assert check(w_hat[g], X[:, g].T @ y / m[g], given=indicators)
    assert check(w_hat[g], X[:, g].T @ y, given=indicators).status == "refuted"


@pytest.mark.parametrize(
    "slip",
    [
        lambda: det(X),
        lambda: G**b,
        lambda: G ** (1 / 3),
        lambda: normal(X, 0, 0),
        lambda: normal(eps, 0, lam),
        lambda: normal(eps, w, 0),
        lambda: normal(x, z, 1),
        lambda: independent(X, x),
    ],
)
def test_what_has_no_meaning_cannot_be_written(slip):
    with pytest.raises(p.ShapeError):
        slip()
