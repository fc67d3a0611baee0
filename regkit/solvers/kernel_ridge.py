"""Kernel ridge regression, and its path with the exact leave-one-out error."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.linalg
from scipy.linalg import lapack

from regkit.solvers import inputs
from regkit.solvers.columns import Columns
from regkit.solvers.design import Design
from regkit.solvers.display import Summary, show
from regkit.solvers.features import Polynomial
from regkit.solvers.kernels import CustomKernel, DotProduct, Kernel, as_kernel
from regkit.solvers.linalg import EPS, Array, norm, row_blocks
from regkit.solvers.results import Fit, Path
from regkit.solvers.ridge import RidgeFit, ridge, ridge_path
from regkit.solvers.threads import all_threads, numerical

ERROR_LIMIT = 1e-6  # the most that rounding may move a fit, relative to y

# The default lams, in units of n · max k(x, x): 30 from 10 to 1e-8, and more in reserve.
USUAL = 30
GRID = 10.0 ** (1 - np.arange(50) * 9 / (USUAL - 1))


@dataclass(frozen=True, repr=False, eq=False)
class KernelFit(Fit):
    """f(x) = intercept + Σᵢ alphaᵢ k(xᵢ, x)."""

    alpha: Array
    intercept: float
    lam: float
    kernel: Kernel
    _X: Array
    _primal: RidgeFit | None = None  # the same function, where the sum above would cancel

    @numerical
    def predict(self, X: Any) -> Array:
        """The fitted function at each row of X."""
        new = self._columns.read(X).astype(float, copy=False)
        if self._primal is not None:
            return self._primal.predict(new)
        result = np.empty(len(new))
        for rows in row_blocks(len(new), len(self._X), at_least=64):
            result[rows] = self.kernel.matrix(new[rows], self._X) @ self.alpha
        inputs.require_finite(result[:, None], None, "The kernel at X")
        return result + self.intercept

    def _summary(self) -> Summary:
        facts = [f"kernel = {self.kernel}", f"lam = {show(self.lam)}", *self._facts()]
        return Summary("Kernel ridge regression", facts)


@numerical
def kernel_ridge(X: Any, y: Any, lam: float, *, kernel: Any, intercept: bool = True) -> KernelFit:
    """Minimise Σᵢ (yᵢ - b - f(xᵢ))² + lam ‖f‖², where f(x) = Σᵢ αᵢ k(xᵢ, x) and ‖f‖² = αᵀKα.

    The intercept b is not penalised. Derived in lectures/11-kernel-ridge.
    """
    lam, kernel = inputs.number(lam, "lam"), as_kernel(kernel)
    return _fit(Design.read(X, y, intercept, None, None), kernel, lam)


def _fit(design: Design, kernel: Kernel, lam: float) -> KernelFit:
    X, y = design.X.astype(float), design.y - design.y_shift
    K = _kernel_matrix(kernel, X)
    size = K.diagonal().max()
    K[np.diag_indices_from(K)] += lam
    with all_threads(len(K) ** 3 / 3):
        factor, failed = lapack.dpotrf(K, overwrite_a=True, clean=False)
    alpha, b, primal = np.full(design.n, np.nan), 0.0, None
    if not failed:
        alpha, u = lapack.dpotrs(factor, np.column_stack([y, np.ones(design.n)]))[0].T
        if design.ones:  # eliminate b from (K + lam I)α + b1 = y and 1ᵀα = 0
            b = alpha.sum() / u.sum()
            alpha = alpha - b * u
    b += design.y_shift
    error = _rounding_error(size, alpha, y)
    if lam and isinstance(kernel, DotProduct) and _better_as_ridge(kernel, X, error):
        primal = ridge(X, design.y, lam, intercept=bool(design.ones), features=kernel.features)
        terms = np.abs(kernel.features(X)) @ np.abs(primal.coef)
        if kernel.degree > 1 and EPS * norm(terms) > ERROR_LIMIT * norm(design.y):
            raise _unsolvable(lam)
        alpha, b = primal.residuals / lam, primal.intercept
    elif not error < ERROR_LIMIT:
        raise _unsolvable(lam)
    residuals = lam * alpha
    columns = Columns(design.table.names, design.p)
    fit = residuals, design.n, norm(residuals), design.spread(), columns
    return KernelFit(*fit, alpha, float(b), lam, kernel, X, primal)


def _kernel_matrix(kernel: Kernel, X: Array, copies: int = 1) -> Array:
    """The upper triangle of K, which is all that LAPACK reads, a block of columns at a time."""
    n = len(X)
    inputs.reserve(n, copies * n, "The kernel matrix", "use fewer rows, or rk.ridge with features")
    K = np.zeros((n, n), order="F")
    for rows in row_blocks(n, n, at_least=64):
        block = kernel.matrix(X[rows], X[: rows.stop])
        inputs.require_finite(block, None, "The kernel matrix")
        K.T[rows, : rows.stop] = block
        if isinstance(kernel, CustomKernel):
            mirrored = kernel.matrix(X[: rows.stop : 8], X[rows]).T
            square = block[:, rows]
            slack = 1e-6 * np.abs(block).max()
            if max(abs(block[:, ::8] - mirrored).max(), abs(square - square.T).max()) > slack:
                raise ValueError("kernel is not symmetric; k(a, b) must equal k(b, a).")
    return K


def _rounding_error(size: float, alpha: Array, y: Array) -> float:
    """How far the rounding of K, with entries up to `size`, moves the fit, relative to y."""
    return EPS * size * math.sqrt(len(y)) * (norm(alpha) / (norm(y) or 1.0))


def _better_as_ridge(kernel: DotProduct, X: Array, error: float) -> bool:
    """Whether to run ridge on the kernel's features, given the error of working with K."""
    n, d = X.shape
    count = Polynomial(kernel.degree).count(d)
    return not error < (1e-11 if count < 2 * n else ERROR_LIMIT) and count * n < 10**7


def _unsolvable(lam: float) -> ValueError:
    return ValueError(
        f"K + lam I is not positive definite to working precision at lam = {lam:g}; raise lam, "
        "standardise the columns of X, or check that the kernel is positive semidefinite."
    )


@numerical
def kernel_ridge_path(
    X: Any, y: Any, lams: Any = None, *, kernel: Any, intercept: bool = True
) -> Path:
    """Kernel ridge for each lam, with its exact leave-one-out error, from one decomposition.

    Derived in lectures/11-kernel-ridge and 10-cross-validation.
    """
    kernel = as_kernel(kernel)
    lams = None if lams is None else inputs.penalties(lams)
    design = Design.read(X, y, intercept, None, None)
    if design.n < 2:
        raise ValueError("X has one row; leave-one-out needs at least two.")
    X = design.X.astype(float)
    few = isinstance(kernel, DotProduct) and Polynomial(kernel.degree).count(design.p) < design.n
    if not few:
        grid, intercepts, cv_error, errors = _leave_one_out(design, kernel, X, lams)
    if isinstance(kernel, DotProduct) and (few or _better_as_ridge(kernel, X, errors.max())):
        primal = ridge_path(X, design.y, lams, intercept=intercept, features=kernel.features)
        grid, intercepts, cv_error = primal.lams, primal.intercepts, primal.cv_error
    elif not errors.max() < ERROR_LIMIT:
        raise _unsolvable(grid[~(errors < ERROR_LIMIT)].max())
    best = _fit(design, kernel, Path.choose(grid, cv_error, design))
    return Path("Kernel ridge", grid, None, intercepts, cv_error, best, "leave-one-out")


def _leave_one_out(
    design: Design, kernel: Kernel, X: Array, lams: Array | None
) -> tuple[Array, Array, Array, Array]:
    """The lams, and for each the intercept, the leave-one-out error and the rounding error.

    With α = Py, row i's leave-one-out residual is αᵢ / Pᵢᵢ.
    """
    K, y = _kernel_matrix(kernel, X, copies=3), design.y - design.y_shift
    size = K.diagonal().max()
    default = lams is None
    lams = (size or 1.0) * design.n * GRID if lams is None else lams
    with all_threads(len(K) ** 3):
        values, U = scipy.linalg.eigh(
            K, lower=False, overwrite_a=True, check_finite=False, driver="evd"
        )
    inverse = 1 / (values[:, None] + lams)
    alphas, b = U @ (inverse * (y @ U)[:, None]), np.zeros(len(lams))
    u = U @ (inverse * U.sum(axis=0)[:, None])
    diagonal = np.square(U, out=U) @ inverse
    if design.ones:
        b = alphas.sum(axis=0) / u.sum(axis=0)
        alphas -= b * u
        diagonal -= u * (u / u.sum(axis=0))
    errors = np.array([_rounding_error(size, alpha, y) for alpha in alphas.T])
    errors[values[0] + lams <= 1e3 * EPS * values[-1]] = np.inf
    cv_error = np.mean((alphas / diagonal) ** 2, axis=0)
    keep = slice(_grid_length(cv_error, errors) if default else None)
    return lams[keep], design.y_shift + b[keep], cv_error[keep], errors[keep]


def _grid_length(cv_error: Array, errors: Array) -> int:
    """Go past the usual lams while the last one is the best, as far as rounding allows."""
    k = USUAL
    while k < len(GRID) and cv_error[:k].argmin() == k - 1 and errors[k] < ERROR_LIMIT / 2:
        k += 1
    return k
