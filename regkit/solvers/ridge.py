"""Ridge regression, and its path with the exact leave-one-out error."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from regkit.solvers.design import Design, Solution
from regkit.solvers.display import Summary, show
from regkit.solvers.inputs import number, penalties, reserve
from regkit.solvers.linalg import EPS, Array, column_norms, in_range, norm, row_blocks
from regkit.solvers.normal_equations import solve
from regkit.solvers.ols import unique_solution
from regkit.solvers.refinement import Dependent
from regkit.solvers.results import LinearFit, Path, linear_fields
from regkit.solvers.spectrum import BLUR_LIMIT, Spectrum
from regkit.solvers.threads import numerical, total

HALF_THE_DIGITS = 1e-8  # a shortcut must keep at least eight of a float's sixteen


@numerical
def ridge(
    X: Any, y: Any, lam: float, *, intercept: bool = True, weights: Any = None, features: Any = None
) -> "RidgeFit":
    """Minimise Σᵢ weightᵢ (yᵢ - b - xᵢᵀw)² + lam ‖w‖². The intercept b is not penalised.

    Derived in lectures/07-ridge.
    """
    lam = number(lam, "lam")
    return _fit(Design.read(X, y, intercept, weights, features, lam), lam)


def _fit(design: Design, lam: float) -> "RidgeFit":
    """Solve whichever system is smaller; if rounding defeats it, use the SVD."""
    rows = None
    if not lam:
        solution = unique_solution(design)
    elif design.wide:
        solution = _solve_dual(design, lam) or Spectrum(design).solution(lam)
        rows = design.reduced.X
    else:
        try:
            solution = solve(design, lam)
        except Dependent:  # lam is too small to tell the columns apart in XᵀX + lam I
            solution, rows = Spectrum(design).solution(lam), design.reduced.X
    return RidgeFit(**linear_fields(design, solution), lam=lam, _rows=rows)


def _solve_dual(design: Design, lam: float) -> Solution | None:
    """w = Xᵀ(XXᵀ + lam I)⁻¹y, the smaller system when d > n (lectures/11-kernel-ridge)."""
    reduced = design.reduced
    X, y = reduced.X, reduced.y
    if not len(y):
        return None
    K = design.row_gram + lam * np.eye(len(y))
    R, failed = lapack.dpotrf(K)
    if failed or not in_range(np.append(K.diagonal(), y @ y)):
        return None
    if lapack.dpocon(R, np.abs(K).sum(axis=0).max())[0] < HALF_THE_DIGITS:  # 1 / condition number
        return None
    alpha = lapack.dpotrs(R, y)[0]
    coef = alpha @ X
    correction = lapack.dpotrs(R, y - X @ coef - lam * alpha)[0]  # one step of refinement
    coef += correction @ X
    theta = np.append([reduced.levels(coef)] * design.ones, coef)
    residuals = reduced.restore_rows(lam * (alpha + correction))
    residuals = residuals if design.root is None else residuals / design.root
    return Solution(design.shift, design.y_shift, theta, residuals, column_norms(X))


class Posterior(NamedTuple):
    mean: Array
    cov: Array


@dataclass(frozen=True, repr=False, eq=False)
class RidgeFit(LinearFit):
    lam: float
    _rows: Array | None  # X̃ᵀX̃ = rowsᵀ rows, kept when the solver did not invert X̃ᵀX̃ + lam I

    @numerical
    def posterior(self, sigma: float | None = None) -> Posterior:
        """N(coef, σ² (X̃ᵀX̃ + lam I)⁻¹), for the prior w ~ N(0, σ²/lam I) of lectures/07-ridge.

        Unless given, σ is the value that makes y most likely once w and b are integrated out.
        """
        d = len(self.coef)
        if sigma is None:
            dof = self.n - self._ones - (0 if self.lam else d)
            if not dof:
                raise ValueError("There are too few rows to estimate the noise; give sigma.")
            sigma = math.hypot(self._misfit, math.sqrt(self.lam) * norm(self.coef)) / dof**0.5
        sigma = number(sigma, "sigma")
        if self._rows is None:
            root = sigma * self._plain_root()[self._ones :]
        else:
            reserve(d, d, "The posterior covariance", "use fewer columns")
            R = np.linalg.qr(np.vstack([self._rows, math.sqrt(self.lam) * np.eye(d)]), mode="r")
            root = sigma * np.linalg.inv(R)
        return Posterior(self.coef, root @ root.T)

    def _summary(self) -> Summary:
        return self._table("Ridge", [f"lam = {show(self.lam)}", *self._facts()])


@numerical
def ridge_path(
    X: Any,
    y: Any,
    lams: Any = None,
    *,
    intercept: bool = True,
    weights: Any = None,
    features: Any = None,
) -> Path:
    """Ridge for each lam, with its exact leave-one-out error, from one decomposition.

    Derived in lectures/07-ridge and 10-cross-validation.
    """
    design = Design.read(X, y, intercept, weights, features, lam=np.inf)
    if design.n < 2:
        raise ValueError("X has one usable row; leave-one-out needs at least two.")
    spectrum = Spectrum(design)
    lams = _default_lams(spectrum) if lams is None else penalties(lams)
    reserve(len(lams), design.p, "The path", "use fewer lams")
    if not lams.all():
        unique_solution(design)
    coefs = spectrum.trustworthy_coefs(lams)
    intercepts = design.y_shift + spectrum.reduced.levels(coefs) - coefs @ design.shift
    cv_error = _leave_one_out(spectrum, lams)
    best = _fit(design, Path.choose(lams, cv_error, design))
    return Path("Ridge", lams, coefs, intercepts, cv_error, best, "leave-one-out", best.names)


def _default_lams(spectrum: Spectrum) -> Array:
    """100 values, from where every direction is shrunk away down to where none is."""
    s = spectrum.s
    top, bottom = (s.max(), s.min()) if len(s) else (1.0, 1.0)
    if not (bottom > 1e-152 and top < 1e152):
        raise ValueError("X is too large or too small to choose lams for; rescale it or give lams.")
    lams = np.geomspace(1e3 * top**2, 1e-4 * bottom**2, 100)
    lost = spectrum.design.blur(spectrum.coefs(lams), spectrum.lengths) > BLUR_LIMIT / 10
    lost |= lams < spectrum.least_lam
    return np.geomspace(lams[0], lams[lost.argmax() - 1], 100) if lost.any() else lams


def _leave_one_out(spectrum: Spectrum, lams: Array) -> Array:
    """The weighted mean of (rᵢ / (1 - hᵢᵢ))², for each lam."""
    design, rank = spectrum.design, spectrum.rank
    # Working with the share of each direction that ridge leaves unfitted avoids 1 - (almost 1).
    s, roots = spectrum.s[:, None], np.sqrt(lams)
    unfitted = (roots / np.hypot(s, roots)) ** 2
    z = spectrum.z[:rank]
    if spectrum.complete:
        z = spectrum.z
        unfitted = np.vstack([unfitted, np.ones((len(z) - rank, len(lams)))])
        if len(z) == rank:  # only ratios matter here, so keep them clear of underflow
            unfitted = (np.hypot(s.min(), roots) / np.hypot(s, roots)) ** 2
    else:  # 1 - hᵢᵢ must stand eight digits clear of the rounding in U
        kappa = (spectrum.lengths * column_norms(spectrum.to_U.T)).max(initial=1.0)
        rounding = EPS * (kappa**2 if spectrum.reduced.well_conditioned else kappa)
        doubt = min(rounding / HALF_THE_DIGITS, 1e-2)

    refits: list[int] = []

    def part(rows: slice) -> Array:
        """`errors` holds rᵢ and `room` holds 1 - hᵢᵢ, with a column for each lam."""
        U, y = spectrum.left_vectors(rows)
        if spectrum.complete:
            errors, room = U @ (unfitted * z[:, None]), (U * U) @ unfitted
            doubtful = ~(room > 1e-12 * unfitted.max(axis=0)).all(axis=1)
        else:  # a last column adds what lies outside the span of U, the same for every lam
            outside = 1 - design.ones * design.share[rows] - np.einsum("ij,ij->i", U, U)
            factors = np.vstack([unfitted, np.ones(len(lams))])
            errors = np.column_stack([U, y - U @ z]) @ (factors * np.append(z, 1)[:, None])
            room = np.column_stack([U * U, outside]) @ factors
            doubtful = room[:, lams.argmin()] < doubt
        errors /= room
        errors[doubtful] = 0
        refits.extend(rows.start + np.flatnonzero(doubtful))
        return (column_norms(errors) / design.root_total) ** 2

    at_least = design.n if spectrum.complete else 256
    error = total(part, row_blocks(design.n, max(rank, len(lams)) // 2 + 1, at_least))
    # With a leverage of almost 1 the formula is 0/0, so those rows are really left out.
    for i in sorted(refits):
        error += (math.sqrt(design.share[i]) * _left_out(design, i, lams)) ** 2
    return error


def _left_out(design: Design, i: int, lams: Array) -> Array:
    """Row i's error, for each lam, in a fit to all the other rows."""
    rest = design.subset(np.arange(design.n) != i)
    spectrum = Spectrum(rest)
    if spectrum.rank < design.p and not lams.all():
        raise ValueError(
            f"Without row {i} the fit at lam = 0 is not unique (the row has leverage 1), so it "
            "has no leave-one-out error; use lams above 0."
        )
    coefs = spectrum.coefs(lams)
    predictions = spectrum.reduced.levels(coefs) + coefs @ (design.X[i] - rest.shift)
    return design.y[i] - rest.y_shift - predictions
