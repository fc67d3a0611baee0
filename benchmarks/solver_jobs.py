"""The jobs that benchmarks.solvers times: the same work for regkit and for each peer."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn import linear_model as sk
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from statsmodels.nonparametric.kernel_regression import KernelReg

import regkit as rk

Call = Callable[[], Any]


def difference(ours: np.ndarray, theirs: np.ndarray) -> str:
    return f"answers differ by {np.abs(ours - theirs).max() / np.abs(ours).max():.0e}"


@dataclass
class Job:
    ours: Call
    peers: dict[str, Call]
    compare: Callable[[Any, Any], str] = difference
    beside: dict[str, Call] = field(default_factory=dict)  # timed, but not part of the ratio


def data(
    n: int, d: int, rho: float = 0.5, order: Any = "C", nonzero: int = 0, equal: bool = False
) -> tuple:
    """Columns with means 1 to 5 and correlation rho^|i - j|, or all rho if `equal`; y linear."""
    rng = np.random.default_rng(n + d)
    X = rng.standard_normal((d, n))
    if equal:
        X = np.sqrt(rho) * rng.standard_normal(n) + np.sqrt(1 - rho) * X
    else:
        for j in range(1, d):
            X[j] = rho * X[j - 1] + np.sqrt(1 - rho**2) * X[j]
    X = np.asarray(X.T + rng.uniform(1, 5, d), order=order)
    w = rng.standard_normal(d) * (rng.permutation(d) < (nonzero or d))
    return X, X @ w + 2 + rng.standard_normal(n)


def curve(n: int, d: int) -> tuple:
    rng = np.random.default_rng(n + d)
    X = rng.uniform(1, 7, (n, d))
    return X, np.sin(X).sum(axis=1) + 0.3 * rng.standard_normal(n)


def ols(n: int, d: int, rho: float = 0.5, order: str = "C", lstsq: bool = True) -> Job:
    X, y = data(n, d, rho, order)
    augmented = np.column_stack([X, np.ones(n)])
    peers = {"scikit-learn": lambda: sk.LinearRegression().fit(X, y).coef_}
    numpy = {"lstsq": lambda: np.linalg.lstsq(augmented, y)[0][:-1]}
    beside = {"XᵀX alone": lambda: X.T @ X} if lstsq else numpy
    return Job(lambda: rk.ols(X, y).coef, peers | numpy if lstsq else peers, beside=beside)


def linear(method: str, n: int, d: int, kind: str = "", rho: float = 0.5, order: str = "C") -> Job:
    """One fit of ols, ridge or lasso, on one kind of input."""
    X, y = data(n, d, rho, order, nonzero=20 if method == "lasso" and kind != "no zeros" else 0)
    weights = np.random.default_rng(0).uniform(0.2, 3, n) if kind == "weights" else None
    if kind == "float32":
        X, y = X.astype(np.float32), y.astype(np.float32)
    if kind == "frame":
        X, y = pd.DataFrame(X).add_prefix("x").round().astype({"x0": int, "x3": int}), pd.Series(y)
    if kind == "a column twice":
        X[:, -1] = X[:, 0]
    rows = n if weights is None else weights.sum()
    model: Any
    if method == "ols":
        ours, model = (
            partial(rk.ols, min_norm=kind in ("wide", "a column twice")),
            sk.LinearRegression(tol=1e-12),
        )
    elif method == "ridge":
        ours, model = partial(rk.ridge, lam=10), sk.Ridge(alpha=10)
    else:
        ours, model = partial(rk.lasso, lam=0.2 * rows), sk.Lasso(alpha=0.1)
    peers = {"scikit-learn": lambda: model.fit(X, y, sample_weight=weights).coef_}
    return Job(lambda: ours(X, y, weights=weights).coef, peers)


def polynomial(n: int, d: int, degree: int) -> Job:
    X, y = curve(n, d)
    expand = PolynomialFeatures(degree, include_bias=False)
    model = make_pipeline(expand, sk.LinearRegression(tol=0))
    return Job(
        lambda: rk.ols(X, y, features=rk.polynomial(degree)).coef,
        {"scikit-learn": lambda: model.fit(X, y)[-1].coef_},
    )


def predict(n: int, d: int, frame: bool = False) -> Job:
    X, y = data(n, d)
    X = pd.DataFrame(X).add_prefix("x") if frame else X
    fit, model = rk.ols(X, y), sk.LinearRegression().fit(X, y)
    return Job(lambda: fit.predict(X), {"scikit-learn": lambda: model.predict(X)})


def inference(n: int, d: int, what: str) -> Job:
    X, y = data(n, d)
    A = sm.add_constant(X)
    fit, model = rk.ols(X, y), sm.OLS(y, A).fit()
    ours, theirs = {
        "stderr": (lambda: rk.ols(X, y).stderr, lambda: sm.OLS(y, A).fit().bse[1:]),
        "intervals": (
            lambda: fit.prediction_interval(X).upper,
            lambda: model.get_prediction(A).conf_int(obs=True)[:, 1],
        ),
        "leverage": (lambda: fit.leverage(X), lambda: model.get_influence().hat_matrix_diag),
        "display": (lambda: repr(rk.ols(X, y)), lambda: str(sm.OLS(y, A).fit().summary())),
    }[what]
    return Job(ours, {"statsmodels": theirs}, (lambda *_: "") if what == "display" else difference)


def ridge_path(n: int, d: int, rho: float = 0.5) -> Job:
    X, y = data(n, d, rho)
    lams = np.geomspace(1e4, 1e-2, 100)
    return Job(
        lambda: rk.ridge_path(X, y, lams).best.coef,
        {"RidgeCV": lambda: sk.RidgeCV(lams).fit(X, y).coef_},
    )


def lasso_gap(X: np.ndarray, y: np.ndarray, lams: np.ndarray, coefs: np.ndarray) -> float:
    """The largest duality gap over the objective, worked out the same way for every solver."""
    X, y = X - X.mean(axis=0), y - y.mean()
    r = y - coefs @ X.T
    primal = (r * r).sum(axis=1) + lams * np.abs(coefs).sum(axis=1)
    theta = r * np.minimum(1, lams / 2 / np.abs(r @ X).max(axis=1))[:, None]
    return (1 - (theta * (2 * y - theta)).sum(axis=1) / primal).max()


def lasso_path(n: int, d: int, rho: float, peer: str = "scikit-learn", equal: bool = False) -> Job:
    X, y = data(n, d, rho, nonzero=20, equal=equal)
    lams = rk.lasso_path(X, y).lams
    alphas = lams / (2 * n)
    Xc, yc = np.asfortranarray(X - X.mean(axis=0)), y - y.mean()  # a head start for the peers

    def theirs() -> np.ndarray:
        if peer == "celer":
            from celer import celer_path

            return celer_path(Xc, yc, "lasso", alphas=alphas, tol=1e-12, max_iter=100)[1].T
        if peer == "adelie":
            import adelie

            options = {"early_exit": False, "progress_bar": False, "max_iters": 10**7}
            if n > d:  # its covariance method is the quicker one for tall data
                A, v = np.asfortranarray(Xc.T @ Xc / n), yc @ Xc / n
                state = adelie.gaussian_cov(A, v, lmda_path=alphas, tol=1e-24, **options)
                return state.betas.toarray()
            glm = adelie.glm.gaussian(yc)
            return adelie.grpnet(Xc, glm, lmda_path=alphas, tol=1e-24, **options).betas.toarray()
        return sk.lasso_path(Xc, yc, alphas=alphas)[1].T

    def gaps(*coefs: np.ndarray) -> str:
        return "gap {:.0e} against {:.0e}".format(*(lasso_gap(X, y, lams, c) for c in coefs))

    return Job(lambda: rk.lasso_path(X, y, lams).coefs, {peer: theirs}, gaps)


def lasso_cv(n: int, d: int) -> Job:
    X, y = data(n, d, 0.8, nonzero=20)
    lams = rk.lasso_path(X, y).lams
    model = sk.LassoCV(alphas=lams / (2 * n), cv=PredefinedSplit(np.arange(n) % 5))
    return Job(
        lambda: rk.lasso_path(X, y, lams, folds=5).cv_error.min(),
        {"LassoCV": lambda: model.fit(X, y).mse_path_.mean(axis=1).min()},
        lambda ours, theirs: f"least error {ours:.3f} and {theirs:.3f}",
    )


def kernel_ridge(n: int, d: int, what: str = "fit") -> Job:
    X, y = curve(n, d)
    ours = partial(rk.kernel_ridge, X, y, 0.1, kernel=rk.rbf(d**0.5), intercept=False)
    model = KernelRidge(alpha=0.1, kernel="rbf", gamma=0.5 / d)
    if what == "fit":
        return Job(lambda: ours().alpha, {"KernelRidge": lambda: model.fit(X, y).dual_coef_})
    fit, model = ours(), model.fit(X, y)
    return Job(lambda: fit.predict(X), {"KernelRidge": lambda: model.predict(X)})


def kernel_ridge_path(n: int, d: int) -> Job:
    X, y = curve(n, d)
    lams, kernel = np.geomspace(10, 1e-4, 30), rk.rbf(d**0.5)
    model = KernelRidge(kernel="rbf", gamma=0.5 / d)
    search = GridSearchCV(model, {"alpha": lams}, scoring="neg_mean_squared_error")
    return Job(
        lambda: rk.kernel_ridge_path(X, y, lams, kernel=kernel, intercept=False).cv_error.min(),
        {"GridSearchCV": lambda: -search.fit(X, y).best_score_},
        lambda ours, theirs: f"least error {ours:.4f} (leave-one-out) and {theirs:.4f} (5-fold)",
    )


def local(n: int, d: int, h: float) -> Job:
    X, y = curve(n, d)
    return Job(
        lambda: rk.local_regression(X, y, h).predict(X),
        {"KernelReg": lambda: KernelReg(y, X, "c" * d, bw=[h] * d).fit(X)[0]},
    )


def bandwidth(n: int) -> Job:
    X, y = curve(n, 1)
    return Job(
        lambda: rk.local_regression(X, y).bandwidth,
        {"KernelReg": lambda: KernelReg(y, X, "c", bw="cv_ls").bw[0]},
        lambda ours, theirs: f"bandwidth {ours:.3f} and {theirs:.3f}",
    )


def first_fit() -> Job:
    def process(code: str) -> Call:
        command = [sys.executable, "-c", f"{code}([[1], [2], [4]], [1, 3, 4])"]
        return lambda: subprocess.run(command, check=True)

    theirs = process("from sklearn.linear_model import LinearRegression as L; L().fit")
    return Job(process("import regkit; regkit.ols"), {"scikit-learn": theirs}, lambda *_: "")


P = partial
TABLES: dict[str, list[tuple[str, float | None, Callable[[], Job]]]] = {
    "Main jobs": [
        ("`ols` 100,000 × 20", 5, P(ols, 100_000, 20)),
        ("`ols` 1,000,000 × 20, ρ 0, column-major", 5, P(ols, 1_000_000, 20, 0, "F")),
        ("`ols` 400,000 × 50, ρ 0.9", 5, P(ols, 400_000, 50, 0.9)),
        ("`ols` 100,000 × 100, ρ 0.99, column-major", 5, P(ols, 100_000, 100, 0.99, "F")),
        ("`ols` 10,000 × 500", 2.5, P(ols, 10_000, 500)),
        ("`ols` 5,000 × 1,000, ρ 0.9", 2.5, P(ols, 5_000, 1_000, 0.9)),
        ("`ols` 100 × 5", 3, P(ols, 100, 5, lstsq=False)),
        ("`ridge` 500,000 × 20", 2, P(linear, "ridge", 500_000, 20)),
        ("`ridge` 200,000 × 100, ρ 0.9", 2, P(linear, "ridge", 200_000, 100, rho=0.9)),
        ("`ridge` 300,000 × 50, column-major", 2, P(linear, "ridge", 300_000, 50, order="F")),
        ("`ridge_path` 20,000 × 50", 20, P(ridge_path, 20_000, 50)),
        ("`ridge_path` 5,000 × 200, ρ 0.9", 20, P(ridge_path, 5_000, 200, 0.9)),
        ("`lasso_path` 200 × 5,000, ρ 0.5", 2, P(lasso_path, 200, 5_000, 0.5)),
        ("`lasso_path` 500 × 2,000, ρ 0.9", 2, P(lasso_path, 500, 2_000, 0.9)),
        ("`lasso_path` 10,000 × 100, ρ 0.9", 2, P(lasso_path, 10_000, 100, 0.9)),
        ("`lasso_path` 5,000 × 500, ρ 0.8", 2, P(lasso_path, 5_000, 500, 0.8)),
        ("`lasso_path` 5,000 × 500, all ρ 0.8", 2, P(lasso_path, 5_000, 500, 0.8, equal=True)),
        ("`kernel_ridge` 2,000 × 3", 2, P(kernel_ridge, 2_000, 3)),
        ("`kernel_ridge` 4,000 × 10", 2, P(kernel_ridge, 4_000, 10)),
        ("`kernel_ridge_path` 1,000 × 5", 10, P(kernel_ridge_path, 1_000, 5)),
        ("`local_regression` and predict, 2,000 × 1", 5, P(local, 2_000, 1, 0.3)),
        ("`local_regression` and predict, 3,000 × 3", 5, P(local, 3_000, 3, 0.8)),
        ("`local_regression`, choosing the bandwidth, 500 × 1", 15, P(bandwidth, 500)),
        ("a new process: import and first fit", 2, first_fit),
    ],
    "Other calls": [
        *(
            (f"`{method}` {n:,} × {d:,}, {kind}", 2, P(linear, method, n, d, kind))
            for method in ("ols", "ridge", "lasso")
            for n, d, kind in (
                (150, 8, "array"),
                (150, 8, "frame"),
                (80_000, 30, "frame"),
                (80_000, 30, "float32"),
                (80_000, 30, "weights"),
                (300, 4_000, "wide"),
            )
        ),
        ("`ols` 3,000 × 300, a column twice", 2, P(linear, "ols", 3_000, 300, "a column twice")),
        ("`lasso` 5,000 × 1,000", 2, P(linear, "lasso", 5_000, 1_000)),
        ("`lasso` 5,000 × 600, no zeros", 2, P(linear, "lasso", 5_000, 600, "no zeros")),
        ("`ols` 200 × 1, degree 8", 2, P(polynomial, 200, 1, 8)),
        ("`ols` 100,000 × 1, degree 8", 2, P(polynomial, 100_000, 1, 8)),
        ("`ols` 50,000 × 6, degree 3", 2, P(polynomial, 50_000, 6, 3)),
        ("`ols` 80,000 × 30, in twofold precision", 2, P(linear, "ols", 80_000, 30, rho=1 - 1e-11)),
        ("`ols` 150 × 8, ill-conditioned", 2, P(linear, "ols", 150, 8, rho=1 - 1e-8)),
        ("`ols` 80,000 × 30, ill-conditioned", 2, P(linear, "ols", 80_000, 30, rho=1 - 1e-8)),
        ("`predict` 10 × 5", 2, P(predict, 10, 5)),
        ("`predict` 300,000 × 30", 2, P(predict, 300_000, 30)),
        ("`predict` 300,000 × 30, frame", 2, P(predict, 300_000, 30, frame=True)),
        ("`ols` and `stderr` 150 × 8", 2, P(inference, 150, 8, "stderr")),
        ("`ols` and its display 150 × 8", 2, P(inference, 150, 8, "display")),
        ("`prediction_interval` 150 × 8", 2, P(inference, 150, 8, "intervals")),
        ("`prediction_interval` 80,000 × 30", 2, P(inference, 80_000, 30, "intervals")),
        ("`leverage` 80,000 × 30", 2, P(inference, 80_000, 30, "leverage")),
        ("`ridge_path` 300 × 4,000, wide", 2, P(ridge_path, 300, 4_000)),
        ("`lasso_path` 5-fold, 300 × 20", 2, P(lasso_cv, 300, 20)),
        ("`lasso_path` 5-fold, 10,000 × 100", 2, P(lasso_cv, 10_000, 100)),
        ("`lasso_path` 5-fold, 100 × 1,000", 2, P(lasso_cv, 100, 1_000)),
        ("`kernel_ridge` 150 × 2", 2, P(kernel_ridge, 150, 2)),
        ("`kernel_ridge` predict 2,000 × 5", 2, P(kernel_ridge, 2_000, 5, "predict")),
    ],
    "Specialist lasso solvers": [
        (f"`lasso_path` {n:,} × {d:,}, ρ {rho}", None, P(lasso_path, n, d, rho, peer))
        for peer in ("adelie", "celer")
        if find_spec(peer)
        for n, d, rho in ((200, 5_000, 0.5), (10_000, 100, 0.9))
    ],
}

GROWTH: list[tuple[str, Callable[[int], Call], str]] = [
    ("`ols` 100,000 × 30", lambda k: P(rk.ols, *data(100_000 * k, 30)), "10×"),
    (
        "`ols` 20,000 × 30, ill-conditioned",
        lambda k: P(rk.ols, *data(20_000 * k, 30, 1 - 1e-8)),
        "10×",
    ),
    ("`ridge_path` 20,000 × 30", lambda k: P(rk.ridge_path, *data(20_000 * k, 30)), "10×"),
    (
        "`lasso_path` 5-fold, 20,000 × 30",
        lambda k: P(rk.lasso_path, *data(20_000 * k, 30), folds=5),
        "10×",
    ),
    (
        "`kernel_ridge` 400 × 3",
        lambda k: P(rk.kernel_ridge, *curve(400 * k, 3), 0.1, kernel=rk.rbf(1)),
        "1,000×",
    ),
    (
        "`local_regression`, choosing the bandwidth, 400 × 1",
        lambda k: P(rk.local_regression, *curve(400 * k, 1)),
        "100×",
    ),
]

MEMORY: list[tuple[str, Callable[[], tuple[Call, int, str]]]] = [
    ("`ols` 500,000 × 20", lambda: (P(rk.ols, *data(500_000, 20)), 8 * 10**7, "X")),
    ("`ridge` 100,000 × 100", lambda: (P(rk.ridge, *data(100_000, 100), 1), 8 * 10**7, "X")),
    (
        "`kernel_ridge` 3,000 × 3",
        lambda: (P(rk.kernel_ridge, *curve(3_000, 3), 0.1, kernel=rk.rbf(1)), 8 * 3_000**2, "n²"),
    ),
    (
        "`local_regression` residuals, 10,000 × 2",
        lambda: (lambda: rk.local_regression(*curve(10_000, 2), 0.5).r2, 8 * 10_000**2, "n²"),
    ),
]
