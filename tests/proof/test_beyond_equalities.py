"""Gradients, sums, expectations, signs, cases and minimisers: each true, and each a little off."""

import pytest

from regkit.proof import (
    E,
    Eq,
    Ne,
    ShapeError,
    argmax,
    argmin,
    block,
    cases,
    check,
    cov,
    define,
    diag,
    exp,
    expand,
    for_all,
    grad,
    identity,
    index,
    invertible,
    log,
    matrix,
    norm1,
    ones,
    pi,
    product,
    scalar,
    sizes,
    solve,
    sqnorm,
    sqrt,
    summation,
    trace,
    vector,
)  # fmt: skip
from regkit.proof import normal as gaussian_law
from tests.proof.judging import core_proof

n, d = sizes("n d")
X, y, w, v, one = matrix("X", n, d), vector("y", n), vector("w", d), vector("v", d), ones(n)
A, a = matrix("A", d, d), vector("a", n, positive=True)
b, z = scalar("b"), scalar("z")
lam, sigma, tau, t = (scalar(name, positive=True) for name in ("lambda", "sigma", "tau", "t"))
i, k, j = index("i", n), index("k", n), index("j", d)
eps, e = vector("epsilon", n, random=True), scalar("e", random=True)
centred, white = Eq(E(eps), 0), Eq(E(eps @ eps.T), sigma**2 * identity(n))
L = define("L", sqnorm(y - X @ w), w)
w_hat = define(r"\hat w", (X.T @ X).I @ X.T @ y)
estimate, ridge = w_hat.subs({y: X @ w + eps}), X.T @ X + lam * identity(d)
f = define("f", (b - z) ** 2 + lam * abs(b), b)


def normal(value, variance):
    return exp(-(value**2) / (2 * variance)) / sqrt(2 * pi * variance)


def soft(threshold):
    return cases((z - threshold, z > threshold), (z + threshold, z < -threshold), otherwise=0)


def mode(prior):
    return argmax(product(normal(y[i] - X[i].T @ w, sigma**2), i) * product(prior, j), w)


def laplace(rate):
    return rate / 2 * exp(-rate * abs(w[j]))


dual = summation(lam * abs(w[j]) - 2 * w[j] * (X[:, j].T @ y), j) >= 0
ridge_fit, lasso_fit = argmin(L + lam * sqnorm(w), w), argmin(L + lam * norm1(w), w)

# name: (a true claim, its hypotheses, a false neighbour, its hypotheses)
PAIRS = {
    "gradient": (Eq(grad(L, w), -2 * X.T @ (y - X @ w)), [], Eq(grad(L, w), X.T @ (y - X @ w)), []),
    "quadratic form": (
        Eq(grad(w.T @ A @ w, w), (A + A.T) @ w),
        [],
        Eq(grad(w.T @ A @ w, w), 2 * A @ w),
        [],
    ),
    "Jacobian": (Eq(grad(A @ w, w), A.T), [], Eq(grad(A @ w, w), A), []),
    "in a matrix": (
        Eq(grad(trace(A.I), A), -(A.I @ A.I).T),
        [],
        Eq(grad(trace(A.I), A), -(A.I @ A.I)),
        [],
    ),
    "at a point": (Eq(grad(L, w, at=w_hat), 0), [], Eq(grad(L, w, at=v), 0), [Eq(w, w_hat)]),
    "weighted sum": (
        Eq(summation(a[i] * y[i] ** 2, i), y.T @ diag(a) @ y),
        [],
        Eq(summation(a[i] * y[i] ** 2, i), (a.T @ y) * (one.T @ y)),
        [],
    ),
    "a bound index is not the free one": (
        Eq(summation(y[i], i), 0),
        [for_all(Eq(y[i], 0), i)],
        Eq(summation(y[i], i), 0),
        [Eq(y[i], 0)],
    ),
    "a sample mean": (
        Eq(E(sqnorm(eps)), n * t),
        [for_all(Eq(E(eps[i] ** 2), t), i)],
        Eq(E(sqnorm(eps)), n * t),
        [Eq(E(eps[i] ** 2), t)],
    ),
    "a random factor": (
        Eq(E(e * (y.T @ eps)), y.T @ E(e * eps)),
        [],
        Eq(E(e * eps), E(e) * E(eps)),
        [],
    ),
    "cancelling a diagonal": (Eq(y, 0), [Eq(diag(a) @ y, 0)], Eq(y, 0), [Eq(diag(X @ w) @ y, 0)]),
    "distinct indices": (Eq(identity(n)[i, k], 0), [Ne(i, k)], Eq(identity(n)[i, k], 0), []),
    "mean": (Eq(E(estimate), w), [centred], Eq(E(estimate), w), [white]),
    "covariance": (
        Eq(cov(estimate), sigma**2 * (X.T @ X).I),
        [centred, white],
        Eq(cov(estimate), sigma**2 * (X.T @ X).I),
        [centred],
    ),
    "no case split inside an expectation": (
        E(abs(eps[i])) >= 0,
        [],
        Eq(E(abs(eps[i])), 0),
        [centred],
    ),
    "minimum": (L(w_hat) <= L, [], L(w_hat) < L, []),
    "definite": (ridge > 0, [], X.T @ X > 0, []),
    "full rank": (X.T @ X > 0, [invertible(X.T @ X)], X @ X.T > 0, [invertible(X.T @ X)]),
    "definite form": (v.T @ ridge @ v > 0, [Ne(v, 0)], v.T @ ridge @ v > 0, []),
    "invertible": (invertible(ridge), [], invertible(X.T @ X + b * identity(d)), []),
    "soft threshold": (f >= f(soft(lam / 2)), [], f >= f(soft(lam)), []),
    "triangle": (abs(b + z) <= abs(b) + abs(z), [], abs(b + z) >= abs(b) + abs(z), []),
    "logarithm": (log(t) <= t - 1, [], log(t) <= t - 2, []),
    "duality": (
        dual,
        [for_all(abs(X[:, j].T @ y) <= lam / 2, j)],
        dual,
        [abs(X[:, j].T @ y) <= lam / 2],
    ),
    "monotone map": (
        Eq(argmin(L / n + b, w), argmin(L, w)),
        [],
        Eq(argmin(L + b * w.T @ v, w), argmin(L, w)),
        [],
    ),
    "Gaussian prior": (
        Eq(mode(normal(w[j], sigma**2 / lam)), ridge_fit),
        [],
        Eq(mode(normal(w[j], 1 / (2 * lam))), ridge_fit),
        [],
    ),
    "Laplace prior": (
        Eq(mode(laplace(lam / (2 * sigma**2))), lasso_fit),
        [],
        Eq(mode(laplace(lam)), lasso_fit),
        [],
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_the_truth_is_proved_and_its_neighbour_refuted(name):
    true, given, false, weaker = PAIRS[name]
    assert check(true, given=given).status == "proved"
    assert check(false, given=weaker).status == "refuted"
    assert core_proof(false, weaker) is None


@pytest.mark.parametrize(
    "claim, given",
    [
        (Eq(argmax(L, w), argmin(L, w)), []),
        (Eq(argmin(b * L, w), argmin(L, w)), []),  # b may be negative
        (Eq(argmin(L + w.T @ v, w), argmin(L, w)), [Eq(w.T @ v, 0)]),  # says nothing of other w
        (Eq(argmin((b - z) ** 2, b), argmin(b - z, b)), []),
    ],
)
def test_unequal_minimisers_are_not_proved(claim, given):
    assert core_proof(claim, given) is None


def test_a_minimiser_that_is_random_gets_a_verdict():
    x = scalar("x", random=True)
    assert check(argmin((x - b) ** 2, b), x, given=gaussian_law(x, 0, 1)).status != "refuted"


def test_a_kink_and_a_logarithm_bring_their_conditions():
    assert [*map(str, check(grad(abs(b), b), b / abs(b)).assumptions)] == ["b ≠ 0"]
    assert [*map(str, check(exp(log(b)), b).assumptions)] == ["b > 0"]
    (condition,) = check(summation(y[i] / y[i], i), n).assumptions
    assert condition.op == "for_all"


def test_solve():
    assert str(solve(Eq(grad(L, w), 0), w)) == "(Xᵀ X)⁻¹ (Xᵀ y)"
    offset = solve(Eq(one.T @ (y - X @ w - one * b), 0), b)
    assert b not in offset.free and check(offset, (one.T @ y - one.T @ X @ w) / n)
    with pytest.raises(ValueError, match="not linear"):
        solve(Eq(b**2, z), b)


def test_expand_keeps_the_shape():
    assert expand(X @ w - X @ w).shape == y.shape
    assert str(expand(ridge - X.T @ X)) == "λ I"


def test_substitution_does_not_capture_an_index():
    inner = summation(y[i] * b, i).subs({b: y[i]})
    assert check(inner, (one.T @ y) * y[i])


@pytest.mark.parametrize(
    "slip",
    [
        lambda: Eq(X.T @ y, X.T @ X @ w + one.T @ one * b),
        lambda: (block([[X, one]]).T @ block([[X, one]])).I @ block([[X, one]]) @ y,
        lambda: X.I @ X.T.I,
        lambda: y[j],
        lambda: y >= 0,
    ],
)
def test_an_ill_shaped_slip_cannot_be_written(slip):
    with pytest.raises(ShapeError):
        slip()


def test_a_statement_is_not_a_truth_value():
    with pytest.raises(TypeError, match="pass it to check"):
        assert b >= z
