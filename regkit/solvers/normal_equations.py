"""Solve (XᵀX + lam I) w = Xᵀy, for least squares (lam = 0) and ridge.

Derived in lectures/02-normal-equations. `solve` factors XᵀX, improves the answer once and
estimates its rounding error. If that is too large, it starts again in twofold precision
(refinement.py), for the reasons given in lectures/06-singular-designs.
"""

import math
from typing import Any

import numpy as np
from scipy.linalg import lapack

from regkit.solvers.design import Design, Solution, in_range
from regkit.solvers.linalg import (
    EPS,
    Array,
    inverse_triangle,
    norm,
)
from regkit.solvers.refinement import solve_carefully

# The relative error above which a quick answer is thrown away. Large problems are allowed a
# little more, because for them twofold precision takes a time that one would notice.
TOLERANCE, LARGE_TOLERANCE = 5e-14, 1e-12
LARGE = 100_000  # numbers in X


def solve(design: Design, lam: float) -> Solution:
    G = design.gram.copy() if lam else design.gram
    k = len(G) - 1
    if lam:
        G.reshape(-1)[design.ones * (k + 2) : -1 : k + 2] += lam  # not on the intercept
    R, failed = lapack.dpotrf(G[:k, :k])
    if failed or not in_range(G.diagonal()):
        return solve_carefully(design, lam, None)
    T, lengths = inverse_triangle(R), np.sqrt(G.diagonal())
    # The largest variance inflation factor: how much the rounding of XᵀX is magnified.
    deviations = np.sqrt(np.einsum("ij,ij->i", T, T))
    inflation = (deviations * lengths[:k]).max() ** 2
    if not lam and _near_rounding(design, lengths[design.ones : k], deviations[design.ones :]):
        return solve_carefully(design, lam, None)
    if design.n * design.p > LARGE:
        limit = 1e8 if lam else 5e8
    else:  # standard errors need all of R⁻¹ right, and so does multiplying out a polynomial
        limit = 1e6 if lam else 200 if design.columns.origin is None else 0
    quick = _solve_quickly(design, lam, G, T, deviations, inflation) if inflation < limit else None
    return quick or solve_carefully(design, lam, R if inflation < 1e11 else None)


def _near_rounding(design: Design, lengths: Array, deviations: Array) -> bool:
    """Whether what is new in some column could be as small as the rounding of its entries."""
    plain = design.table.single is False and design.columns.origin is None
    if plain and design.root_total * norm(design.shift * deviations) < 1e12:
        return False
    return norm(design.noise(lengths) * deviations) > 0.5


def _solve_quickly(
    design: Design, lam: float, G: Array, T: Array, deviations: Array, inflation: float
) -> Solution | None:
    """Solve with T = R⁻¹ and refine the answer; None if that leaves too few digits."""
    n, ones, shift = design.n, design.ones, design.shift
    theta, lengths = T @ (G[-1, :-1] @ T), np.sqrt(G.diagonal())
    easy = inflation < 2000
    if not (easy or lam):  # factor again, now that the columns are nearly orthonormal
        correction, failed = lapack.dpotrf(design.gram_of(np.vstack([T, 0 * theta])))
        if failed or correction.diagonal().min() < 0.5:
            return None
        T = T @ inverse_triangle(correction)
    for _ in range(2):
        residuals, gradient = design.residuals(theta, lengths[ones:-1] if easy else None)
        if lam:
            gradient[ones:] -= lam * theta[ones:]
        step = gradient @ T
        theta = theta + T @ step
        signal = lengths[-1] + norm(theta * lengths[:-1])
        if norm(step) < 200 * EPS * signal:  # too small to change the residuals
            break

    # Rounding acts like a little more noise in y, of size `blur`, which mostly averages out.
    large = n * design.p > LARGE
    tolerance = LARGE_TOLERANCE if large else TOLERANCE
    misfit = design.length(residuals)
    misfit = math.hypot(misfit, math.sqrt(lam) * norm(theta[ones:])) if lam else misfit
    averaging = 5 if large else math.sqrt(n)  # among many rows, most may be repeats
    blur = EPS * (signal + math.sqrt(inflation) * misfit) / averaging
    noiseless = large and misfit < 1e3 * EPS * signal

    def too_rough(value: Any, error: Any, deviation: Any) -> Any:
        # A value near zero cannot have a small relative error, so it is measured against how
        # far one row's noise would move it; with no noise at all, it may stay as rounding.
        rough = (error > tolerance * abs(value)) & (error > tolerance * misfit * deviation)
        return rough & (abs(value) > 100 * error) if noiseless else rough

    if blur > tolerance * misfit:
        sigma_matters = not (lam or noiseless)
        if sigma_matters or too_rough(theta, blur * deviations, deviations)[ones:].any():
            return None
    if ones:
        terms = shift * theta[1:]
        deviation = norm(T[0] - shift @ T[1:])
        error = EPS * (abs(design.y_shift) + norm(terms)) + blur * deviation
        if too_rough(design.y_shift + theta[0] - terms.sum(), error, deviation):
            return None
    return Solution(shift, design.y_shift, theta, residuals, lengths[ones:-1], T)
