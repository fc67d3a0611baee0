"""Ridge regression, and its path with the exact leave-one-out error."""

import math
from typing import Any

import numpy as np
from scipy.linalg import lapack

from regkit.solvers.design import Design, in_range
from regkit.solvers.inputs import number, penalties, reserve
from regkit.solvers.linalg import EPS, Array, column_norms
from regkit.solvers.normal_equations import Dependent, Solution, solve
from regkit.solvers.ols import unique_solution
from regkit.solvers.results import Path, RidgeFit, linear_fields
from regkit.solvers.spectrum import Spectrum


def ridge(
    X: Any, y: Any, lam: float, *, intercept: bool = True, weights: Any = None, features: Any = None
) -> RidgeFit:
    """Minimise Σᵢ weightᵢ (yᵢ - b - xᵢᵀw)² + lam ‖w‖². The intercept b is not penalised.

    Derived in lectures/07-ridge.
    """
    lam = number(lam, "lam")
    with np.errstate(all="ignore"):
        return _fit(Design.read(X, y, intercept, weights, features, recentre=not lam), lam)


def _fit(design: Design, lam: float) -> RidgeFit:
    rows = None
    if not lam:
        solution = unique_solution(design)
    elif design.wide:
        rows = design.centred()
        solution = _solve_dual(design, rows, lam) or Spectrum(design).solution(lam)
    else:
        try:
            solution = solve(design, lam)
        except Dependent:  # lam is too small to tell the columns apart in XᵀX + lam I
            solution, rows = Spectrum(design).solution(lam), design.triangle()
            rows = rows[design.ones :, design.ones :]
    rows = None if rows is None else rows[:, :-1]
    return RidgeFit(**linear_fields(design, solution), lam=lam, _rows=rows)


def _solve_dual(design: Design, centred: Array, lam: float) -> Solution | None:
    """w = Xᵀ(XXᵀ + lam I)⁻¹y, the smaller system when d > n (lectures/11-kernel-ridge)."""
    X, y = centred[:, :-1], centred[:, -1]
    if not len(y):
        return None
    K = X @ X.T
    K[np.diag_indices_from(K)] += lam
    R, failed = lapack.dpotrf(K)
    if failed or not in_range(np.append(K.diagonal(), y @ y)):
        return None
    if lapack.dpocon(R, np.abs(K).sum(axis=0).max())[0] < 1e-8:
        return None
    alpha = lapack.dpotrs(R, y)[0]
    coef = alpha @ X
    coef += lapack.dpotrs(R, y - X @ coef - lam * alpha)[0] @ X  # one step of refinement
    residuals = design.residuals(0.0, coef)
    level = float(design.share @ residuals) * design.ones
    theta = np.append([level] * design.ones, coef)
    return Solution(design.shift, design.y_shift, theta, residuals - level, column_norms(X))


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
    with np.errstate(all="ignore"):
        design = Design.read(X, y, intercept, weights, features)
        if design.n < 2:
            raise ValueError("X has one usable row; leave-one-out needs at least two.")
        spectrum = Spectrum(design)
        lams = default_lams(spectrum.s) if lams is None else penalties(lams)
        reserve(len(lams), design.p, "The path", "use fewer lams")
        if not lams.all():
            unique_solution(design)
        coefs = spectrum.coefs(lams)
        intercepts = design.y_shift + spectrum.levels(coefs) - coefs @ design.shift
        cv_error = _leave_one_out(spectrum, lams)
        best = _fit(design, Path.choose(lams, cv_error))
    return Path("Ridge", lams, coefs, intercepts, cv_error, best, "leave-one-out", best.names)


def default_lams(s: Array) -> Array:
    """100 values, from where every direction is shrunk away down to where none is."""
    top, bottom = (s.max(), s.min()) if len(s) else (1.0, 1.0)
    if not (bottom > 1e-152 and top < 1e152):
        raise ValueError("X is too large or too small to choose lams for; rescale it or give lams.")
    return np.geomspace(1e3 * top**2, 1e-4 * bottom**2, 100)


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
    inflation = (spectrum.lengths * column_norms(spectrum.to_U.T)).max(initial=1.0)
    doubt = min(EPS * max(inflation, min(inflation**2, 1e4)) * 1e10, 1e-2)

    total, refits = np.zeros(len(lams)), []
    for rows, U, y in spectrum.left_vectors():
        squares = U * U
        errors, room = U @ (unfitted * z[:, None]), squares @ unfitted
        if spectrum.complete:
            doubtful = ~(room > 1e-12 * unfitted.max(axis=0)).all(axis=1)
        else:
            outside = 1 - design.ones * design.share[rows] - squares.sum(axis=1)
            errors += (y - U @ z)[:, None]
            room += outside[:, None]
            doubtful = room[:, lams.argmin()] < doubt
        errors /= room
        errors[doubtful] = 0
        errors /= design.root_total
        total += np.einsum("ij,ij->j", errors, errors)
        refits += ((rows.start or 0) + np.flatnonzero(doubtful)).tolist()
    for i in refits:  # with a leverage of almost 1 the formula is 0/0, so really leave the row out
        total += (math.sqrt(design.share[i]) * _left_out(design, i, lams)) ** 2
    return total


def _left_out(design: Design, i: int, lams: Array) -> Array:
    rest = design.subset(np.arange(design.n) != i)
    spectrum = Spectrum(rest)
    if spectrum.rank < design.p and not lams.all():
        raise ValueError(
            f"Without row {i} the fit at lam = 0 is not unique (the row has leverage 1), so it "
            "has no leave-one-out error; use lams above 0."
        )
    coefs = spectrum.coefs(lams)
    return design.y[i] - rest.y_shift - spectrum.levels(coefs) - coefs @ (design.X[i] - rest.shift)
