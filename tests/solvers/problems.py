"""Small data sets, and seeded random problems that are hard in everyday ways."""

import os

import numpy as np
import pytest

import regkit as rk

x = np.arange(1.0, 9.0)
y = np.array([3.0, 4, 8, 7, 12, 11, 16, 18])
e = np.array([1.0, -1, -1, 1, 1, -1, -1, 1])
area = np.array([850, 1100, 1400, 1750, 2100, 2600, 3200, 4100])
baths = np.array([1, 2, 1, 3, 2, 2, 4, 3])

LINEAR = {
    "ols": rk.ols,
    "ridge": lambda X, y, **more: rk.ridge(X, y, 0.5, **more),
    "lasso": lambda X, y, **more: rk.lasso(X, y, 0.5, **more),
    "ridge_path": lambda X, y, **more: rk.ridge_path(X, y, [0.5], **more).best,
    "lasso_path": lambda X, y, **more: rk.lasso_path(X, y, [0.5], folds=2, **more).best,
}
METHODS = LINEAR | {
    "kernel_ridge": lambda X, y: rk.kernel_ridge(X, y, 0.5, kernel=rk.rbf(2)),
    "kernel_ridge_path": lambda X, y: rk.kernel_ridge_path(X, y, [0.5], kernel=rk.rbf(2)).best,
    "local_regression": lambda X, y: rk.local_regression(X, y, 2),
}
every_linear_method = pytest.mark.parametrize("method", LINEAR.values(), ids=LINEAR)
every_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


def seeds(count):
    """Run a test on `count` seeds; SOLVER_SEEDS=20 runs twenty times as many."""
    return pytest.mark.parametrize("seed", range(count * int(os.environ.get("SOLVER_SEEDS", 1))))


def hard_problem(seed, n, d, dependent=False):
    """X, y and the keywords of a fit, with a random mix of difficulties."""
    rng = np.random.default_rng(seed)

    def sometimes(chance=0.3):
        return rng.random() < chance

    X = rng.normal(size=(n, d))
    if sometimes():
        X = X[:, :1] + X * 10 ** rng.uniform(-5, -1)
    if sometimes(0.15):
        X[0] *= 1e3
    if dependent:
        if sometimes():
            X[:, -1] = X[:, 0]
        if sometimes():
            X[:, rng.integers(d)] = 0.1
        if sometimes():
            X[:, rng.integers(d)] = np.arange(n) == rng.integers(n)
        if sometimes(0.2):
            X[-1] = X[-2]
    y = X @ rng.normal(size=d) + 10 ** rng.uniform(-6, 1) * rng.normal(size=n)
    intercept = sometimes(0.8)
    if intercept and sometimes():
        X = X + 10 ** rng.uniform(0, 4)
    if intercept and sometimes():
        y = y + 10 ** rng.uniform(0, 8)
    if sometimes(0.4):
        X = X * 2.0 ** rng.integers(-20, 20, d)
    weights = 10 ** rng.uniform(-1, 1, n) if sometimes(0.4) else None
    if weights is not None and sometimes():
        weights = weights**4
    return (
        np.asarray(X, order="F" if sometimes() else "C"),
        y,
        {"intercept": intercept, "weights": weights},
    )


def parameters(fit, intercept=True):
    return np.append([fit.intercept] * intercept, fit.coef)
