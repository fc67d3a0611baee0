"""The assignments' solutions against answers reached another way.

A right answer by a different route must earn full marks, so this also tests that no hidden case
depends on the solution's own rounding, and that the checker proves other spellings of a formula.
"""

from pathlib import Path

import numpy as np
import pytest

import regkit as rk
from regkit.homework.answers.calls import call
from regkit.homework.answers.comparison import judge
from regkit.homework.answers.derive import self_check
from regkit.homework.assignment.key import Key
from regkit.homework.assignment.source import read
from regkit.proof import log

HOMEWORK = Path(__file__).parents[2] / "lectures" / "homework"


def pair(fit):
    return fit.coef, fit.intercept


def without(i, *arrays):
    return [np.delete(array, i, axis=0) for array in arrays]


def pooled_fit(depots):
    X, y = map(np.concatenate, zip(*depots, strict=True))
    return rk.ols(X, y, intercept=False).coef


def descend(X, y, steps):
    w = np.zeros(X.shape[1])
    for _ in range(steps):
        p = X.T @ y - X.T @ X @ w
        w += np.linalg.lstsq((X @ p)[:, None], y - X @ w)[0] * p
    return w


def weighted_fit(X, y, v):
    return pair(rk.ols(X, y, weights=v))


def within_groups(X, y, group):
    design = np.column_stack([X, group[:, None] == np.unique(group)])
    return rk.ols(design, y, intercept=False).coef[: X.shape[1]]


def least_absolute(X, y, rounds):
    fit = rk.ols(X, y)
    for _ in range(rounds):
        fit = rk.ols(X, y, weights=1 / np.abs(fit.residuals).clip(1e-4))
    return pair(fit)


def error_bars(X, y, x_new):
    fit = rk.ols(X, y)
    leverage = fit.leverage([x_new])
    return fit.stderr, fit.sigma * leverage**0.5, fit.sigma * (1 + leverage) ** 0.5


def coverage(X, w_true, noise, q):
    fits = [rk.ols(X, X @ w_true + column, intercept=False) for column in noise.T]
    return np.mean([abs(fit.coef - w_true) < q * fit.stderr for fit in fits], axis=0)


def minimum_norm(X, y, m):
    inverse = np.linalg.pinv(X, rcond=1e-10)
    return inverse @ y + m - inverse @ (X @ m)


def scaled_ridge(X, y, lam):
    spread = np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
    fit = rk.ridge(X / spread, y, lam)
    return fit.coef / spread, fit.intercept


def learn_online(mean, cov, X, y, sigma):
    gain = cov @ X.T @ np.linalg.inv(X @ cov @ X.T + sigma**2 * np.eye(len(y)))
    return mean + gain @ (y - X @ mean), cov - gain @ X @ cov


def elastic_net(X, y, lam1, lam2, sweeps):
    w = np.zeros(X.shape[1])
    for j in [*range(len(w))] * sweeps:
        w[j] = 0
        # The ridge penalty is one more row.
        x, r = np.append(X[:, j], lam2**0.5), np.append(y - X @ w, 0)
        candidates = np.array([0, x @ r - lam1 / 2, x @ r + lam1 / 2]) / (x @ x)
        w[j] = min(candidates, key=lambda c: np.sum((r - x * c) ** 2) + lam1 * abs(c))
    return w


def broken_line(x, y, knots, x_new):
    fit = rk.ols(x, y, features=lambda x: np.column_stack([x, np.abs(x - knots)]))
    inside = np.append(knots - 0.1, 100.0)
    return fit.predict(x_new), (fit.predict(inside) - fit.predict(inside - 0.1)) / 0.1


def quadratic_peak(X, y):
    f, E = rk.ols(X, y, features=rk.polynomial(2)).predict, np.eye(X.shape[1])
    hessian = np.array([f(E + e) - f(E) - f([e]) + f([0 * e]) for e in E])
    return np.linalg.solve(hessian, (f(-E) - f(E)) / 2)


def left_out(X, y, lam):
    if len(y) > 100:  # too many to refit: the penalty is one more row of an ordinary fit
        A = np.vstack([np.column_stack([X, np.ones(len(y))]), [lam**0.5, 0]])
        fit = rk.ols(A, np.append(y, 0), intercept=False)
        return (fit.residuals / (1 - fit.leverage(A)))[:-1]
    return [y[i] - rk.ridge(*without(i, X, y), lam).predict(X[[i]])[0] for i in range(len(y))]


def gaussian_kernel(A, B, h):
    return rk.rbf(h)(A, B)


def kernel_fit(K, y, lam):
    def solve(K, y):
        one = np.ones((len(y), 1))
        system = np.block([[K + lam * np.eye(len(y)), one], [one.T, 0]])
        return np.linalg.solve(system, np.append(y, 0))

    refits = [solve(np.delete(*without(i, K), i, axis=1), *without(i, y)) for i in range(len(y))]
    errors = [y[i] - np.append(np.delete(K[i], i), 1) @ refit for i, refit in enumerate(refits)]
    return solve(K, y)[:-1], solve(K, y)[-1], errors


def smoother(x, queries, h, degree):
    columns = [rk.local_regression(x, e, h, degree=degree).predict(queries) for e in np.eye(len(x))]
    return np.transpose(columns)


FORMULAS = {
    "shared_rate": lambda x, y, u, v: (u.T @ u + x.T @ x).I * (y.T @ x + v.T @ u),
    "gradient": lambda A, X, y, w: 2 * (A @ X).T @ (A @ X @ w - A @ y),
    "best_step": lambda X, y, w, p: ((X @ p).T @ (X @ p)) ** -1 * (y - X @ w).T @ (X @ p),
    "new_offset": lambda w, b, s, a, c: c + a * b + (a * w).T @ s,
    "weighted_offset": lambda X, y, w, V, one: (y - X @ w).T @ V @ one / (one.T @ V @ one),
    "laplace_peak": lambda n, S: n * (log(n) - log(2) - log(S) - 1),
    "omitted_bias": lambda X, Z, v: ((Z @ v).T @ X @ (X.T @ X).I).T,
    "true_covariance": lambda X, S: (X.T @ X).I @ X.T @ S @ ((X.T @ X).I @ X.T).T,
    "fresh_error": lambda n, d, s: n * s * s * (1 + d / n),
    "informed_ridge": lambda X, y, m, lam, Id: m + (X.T @ X / lam + Id).I @ X.T @ (y - X @ m) / lam,
    "positive_update": lambda x, r, a, b: (2 * r.T @ x - a) / (2 * x.T @ x + 2 * b),
    "shrunk_risk": lambda c, t, s, n: s**2 * (1 + c**2 / n) + (c * t - t) ** 2,
    "nearest": lambda X, y, m: X.T @ (X @ X.T).I @ y + m - X.T @ (X @ X.T).I @ X @ m,
    "best_penalty": lambda t, s, n: n * (t**2 + s**2 / n) / t**2 - n,
    "weighted_dual": lambda K, V, y, lam, Id: (K + lam * V.I).I @ y,
    "local_value": lambda s0, s1, s2, t0, t1: (
        (t0 - s1 * (s0 * t1 - s1 * t0) / (s0 * s2 - s1**2)) / s0
    ),
}


@pytest.mark.parametrize("number", range(1, 7))
def test_another_route_earns_full_marks(number):
    key = Key(read(next(HOMEWORK.glob(f"hw{number}-*.md"))))
    for name, numbers in key.numbers.items():
        for case in numbers.practice + numbers.hidden if numbers.hidden else []:
            finding = judge(
                case, call(globals()[name], "analyse", case.arguments), numbers.tolerance
            )
            assert finding.credit == 1, (name, finding)
    for name, formula in key.formulas.items():
        if formula.public["steps"] == 1:  # a chain's result is proved equal to its start
            reply = call(FORMULAS[name], "derive", formula.arguments)
            assert formula.mark(reply).credit == 1, (name, formula.mark(reply))
            assert self_check(formula.public, reply)[0].credit == 1, name
