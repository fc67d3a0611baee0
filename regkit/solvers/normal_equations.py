"""Solve (XᵀX + lam I) w = Xᵀy, for least squares (lam = 0) and ridge.

Derived in lectures/02-normal-equations. `solve` factors XᵀX, improves the answer once and
estimates its rounding error. If that is too large, it starts again in twofold precision
(refinement.py), for the reasons given in lectures/06-singular-designs.
"""

import math
from typing import Any

import numpy as np
from scipy.linalg import lapack

from regkit.solvers.design import Design, Solution
from regkit.solvers.linalg import EPS, Array, in_range, inverse_triangle, norm
from regkit.solvers.refinement import solve_carefully

# A quick answer is thrown away if its relative error may be above the tolerance. Large problems
# are allowed a little more, because for them twofold precision takes a time that one would notice.
LARGE = 100_000  # numbers in X
TOLERANCE, LARGE_TOLERANCE = 5e-14, 1e-12

# Rounding XᵀX leaves a relative error of about EPS times the largest variance inflation factor.
# These are the largest factors at which:
INVERSE_IS_ACCURATE = 200  # (XᵀX)⁻¹, and so each standard error, is within TOLERANCE
ONE_FACTORING_IS_ENOUGH = 2000  # it is within LARGE_TOLERANCE
RIDGE_IS_ACCURATE = 1e6  # one correction of w squares its error to well below EPS
LARGE_IS_ACCURATE = 1e8  # the same, to about EPS
TWO_FACTORINGS_ARE_ENOUGH = 5e8  # the error after a second, EPS √factor, is near LARGE_TOLERANCE
FACTOR_IS_USEFUL = 1e11  # R has four digits, enough for refinement.py to start from


def solve(design: Design, lam: float) -> Solution:
    """Factor XᵀX + lam I = RᵀR, then take the quick way if R is good enough."""
    G = design.gram  # [1 X y]ᵀ[1 X y], so its last row holds Xᵀy
    ones, k = design.ones, len(G) - 1
    if lam:
        G = G.copy()
        np.einsum("ii->i", G)[ones:k] += lam  # the diagonal, but not the intercept's entry
    R, failed = lapack.dpotrf(G[:k, :k])
    if failed or not in_range(G.diagonal()):
        return solve_carefully(design, lam, None)

    T, lengths = inverse_triangle(R), np.sqrt(G.diagonal())
    deviations = np.sqrt(np.einsum("ij,ij->i", T, T))  # standard errors, in units of σ
    inflation = (deviations * lengths[:k]).max() ** 2
    if not lam and _near_rounding(design, lengths[ones:k], deviations[ones:]):
        return solve_carefully(design, lam, None)
    if inflation < _quick_limit(design, lam):
        solution = _solve_quickly(design, lam, G[-1, :-1], T, lengths, inflation)
        if solution and _accurate(design, lam, solution, lengths, deviations, inflation):
            return solution
    return solve_carefully(design, lam, R if inflation < FACTOR_IS_USEFUL else None)


def _solve_quickly(
    design: Design, lam: float, Xty: Array, T: Array, lengths: Array, inflation: float
) -> Solution | None:
    """θ = TTᵀXᵀy with T = R⁻¹; then the same solve on the residuals, to correct it."""
    ones, theta = design.ones, T @ (Xty @ T)
    easy = inflation < ONE_FACTORING_IS_ENOUGH
    if not (easy or lam):  # factor again: the columns of XT are nearly orthonormal
        correction, failed = lapack.dpotrf(design.gram_of(np.vstack([T, 0 * theta])))
        if failed or correction.diagonal().min() < 0.5:  # they are not
            return None
        T = T @ inverse_triangle(correction)
    for _ in range(2):
        residuals, gradient = design.residuals(theta, lengths[ones:-1] if easy else None)
        if lam:
            gradient[ones:] -= lam * theta[ones:]
        step = gradient @ T
        theta = theta + T @ step
        if norm(step) < 200 * EPS * _signal(theta, lengths):  # too small to change the residuals
            break
    return Solution(design.shift, design.y_shift, theta, residuals, lengths[ones:-1], T)


# The rest of this file decides whether the quick way can be trusted.


def _quick_limit(design: Design, lam: float) -> float:
    """The variance inflation factor up to which the quick way is worth a try."""
    if design.n * design.p > LARGE:
        return LARGE_IS_ACCURATE if lam else TWO_FACTORINGS_ARE_ENOUGH
    if design.columns.origin is not None:  # multiplying out a polynomial needs spare digits
        return 0
    return RIDGE_IS_ACCURATE if lam else INVERSE_IS_ACCURATE


def _near_rounding(design: Design, lengths: Array, deviations: Array) -> bool:
    """Whether what is new in some column could be as small as the rounding of its entries."""
    plain = design.table.single is False and design.columns.origin is None
    if plain and design.root_total * norm(design.shift * deviations) < 1e12:
        return False  # in double precision, only a larger offset could hide it
    return norm(design.noise(lengths) * deviations) > 0.5


def _signal(theta: Array, lengths: Array) -> float:
    """The size of the terms in y - Xθ, which sets the size of its rounding error."""
    return lengths[-1] + norm(theta * lengths[:-1])


def _accurate(
    design: Design, lam: float, fit: Solution, lengths: Array, deviations: Array, inflation: float
) -> bool:
    """Whether σ, the coefficients and the intercept are all within the tolerance."""
    ones, shift, theta, T = design.ones, design.shift, fit.theta, fit.root
    assert T is not None
    large = design.n * design.p > LARGE
    tolerance = LARGE_TOLERANCE if large else TOLERANCE
    signal, misfit = _signal(theta, lengths), design.length(fit.residuals)
    misfit = math.hypot(misfit, math.sqrt(lam) * norm(theta[ones:])) if lam else misfit
    # Rounding acts like a little more noise in y, of size `blur`, which mostly averages out.
    averaging = 5 if large else math.sqrt(design.n)  # among many rows, most may be repeats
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
            return False
    if ones:
        terms = shift * theta[1:]
        deviation = norm(T[0] - shift @ T[1:])
        error = EPS * (abs(design.y_shift) + norm(terms)) + blur * deviation
        if too_rough(design.y_shift + theta[0] - terms.sum(), error, deviation):
            return False
    return True
