"""Solve (XᵀX + lam I) w = Xᵀy, for least squares (lam = 0) and ridge.

Derived in lectures/02-normal-equations. `solve` factors XᵀX, improves the answer once and
estimates its rounding error. If that is too large, it starts again in twofold precision, for
the reasons given in lectures/06-singular-designs.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from regkit.solvers import twofold
from regkit.solvers.design import Design, in_range
from regkit.solvers.linalg import (
    EPS,
    Array,
    column_norms,
    inverse_triangle,
    norm,
    power_of_two,
    qr_triangle,
    row_blocks,
)

TOLERANCE = 5e-14  # the relative error above which a fast answer is thrown away
LARGE = 100_000  # numbers in X from which standard errors may have 12 digits, not 13


class Solution(NamedTuple):
    """The fitted function y_shift + [1, x - shift]ᵀ (theta + theta_low), and what came with it."""

    shift: Array
    y_shift: float
    theta: Array
    residuals: Array
    lengths: Array  # of the columns of X - shift
    root: Array | None = None  # root rootᵀ is the inverse of the matrix of the normal equations
    theta_low: Array | None = None


class Dependent(Exception):
    """Some columns are linearly dependent, to within the rounding of the input."""

    def __init__(self, involved: Array) -> None:
        self.involved = involved  # marks them among the columns of [1 X]


def solve(design: Design, lam: float) -> Solution:
    G = design.gram()
    k = len(G) - 1
    if lam:
        G.reshape(-1)[design.ones * (k + 2) : -1 : k + 2] += lam  # not on the intercept
    R, failed = lapack.dpotrf(G[:k, :k])
    if failed or not in_range(G.diagonal()):
        return _solve_carefully(design, lam, None, math.inf)
    T = inverse_triangle(R)
    lengths = np.sqrt(G.diagonal()[:k])
    # The largest variance inflation factor: how much the rounding of XᵀX is magnified.
    deviations = np.sqrt(np.einsum("ij,ij->i", T, T))
    inflation = (deviations * lengths).max() ** 2
    large = design.n * design.p > LARGE
    limit = 1e6 if lam else 5000 if large else 200
    if inflation < limit and (large or design.columns.origin is None):
        solution = _solve_quickly(design, lam, G, T, lengths, deviations, inflation)
        if solution is not None:
            return solution
    return _solve_carefully(design, lam, T if inflation < 1e11 else None, inflation)


def _solve_quickly(
    design: Design,
    lam: float,
    G: Array,
    T: Array,
    lengths: Array,
    deviations: Array,
    inflation: float,
) -> Solution | None:
    """Cholesky and one step of refinement, or None if that leaves too few digits."""
    n, ones, shift = design.n, design.ones, design.shift
    if not lam and _near_rounding(design, lengths, deviations):
        return None
    theta = T @ (G[-1, :-1] @ T)
    direction = np.concatenate((-theta, [1.0]))
    r, gradient = np.empty(n), np.zeros(len(G))
    for rows, A in design.blocks():
        gradient += np.dot(A, direction, out=r[rows]) @ A
    if lam:
        gradient[ones:-1] -= lam * theta[ones:]
    theta += T @ (gradient[:-1] @ T)

    # Rounding in the n residuals averages out. A coefficient near zero cannot have a small
    # relative error, so it is measured against how far one row's noise would move it.
    signal, misfit = math.sqrt(G[-1, -1]) + norm(theta * lengths), norm(r)
    blur = EPS * (signal + math.sqrt(inflation) * misfit) / math.sqrt(n)
    if blur > TOLERANCE * misfit:
        exact_fit = n * design.p > LARGE and misfit < 1e3 * EPS * signal
        if not (exact_fit or lam) or (blur * deviations > TOLERANCE * np.abs(theta))[ones:].any():
            return None
    if ones:
        terms = shift * theta[1:]
        intercept = design.y_shift + theta[0] - terms.sum()
        deviation = norm(T[0] - shift @ T[1:])
        error = EPS * (abs(design.y_shift) + norm(terms)) + blur * deviation
        if error > TOLERANCE * max(abs(intercept), misfit * deviation):
            return None
    residuals = r if design.root is None else r / design.root
    return Solution(shift, design.y_shift, theta, residuals, lengths[ones:], T)


def _near_rounding(design: Design, lengths: Array, deviations: Array) -> bool:
    """Whether what is new in some column could be as small as the rounding of its entries."""
    eps = EPS if design.table.single is False else 2.0**-23
    offset = design.shift if design.columns.origin is None else design.columns.origin
    return eps * design.root_total * norm(offset) * norm(deviations[design.ones :]) > 0.01 and bool(
        norm(design.noise(lengths[design.ones :]) * deviations[design.ones :]) > 0.1
    )


class _ExactDesign:
    """[1 X y] shifted and rescaled with no rounding at all, so that entries are at most 1."""

    def __init__(self, design: Design, lam: float) -> None:
        self.design, ones = design, design.ones
        low = np.append(_column_extreme(design.X, np.minimum), design.y.min())
        high = np.append(_column_extreme(design.X, np.maximum), design.y.max())
        # x - s is exact when x lies between s/2 and 2s; any other offset is small and can stay.
        middle = np.clip(np.append(design.shift, design.y_shift), low, high)
        narrow = (
            np.abs(middle) / 2 <= np.minimum(low * np.sign(middle), high * np.sign(middle))
        ) & (np.maximum(np.abs(low), np.abs(high)) / 2 <= np.abs(middle))
        self.shift = np.where(narrow, middle, 0.0) * ones
        size = np.concatenate(([0.5] * ones, np.maximum(high - self.shift, self.shift - low)))
        # A weight is split into the square of a power of two, which scales the row, and a rest.
        self.row_unit, self.weight_unit, self.rest = None, 1.0, None
        if design.root is not None and design.weights is not None:
            unit = power_of_two(design.root)
            self.weight_unit, self.rest = unit.max(), design.weights / unit / unit
            self.row_unit = unit / self.weight_unit
        self.penalty_root = np.array([0.0] * ones + [math.sqrt(lam) / self.weight_unit] * design.p)
        size[:-1] = np.maximum(size[:-1], self.penalty_root)
        self.unit = power_of_two(size)
        self.penalty_root /= self.unit[:-1]
        self.penalty = (
            lam / (self.weight_unit * self.unit[:-1]) / (self.weight_unit * self.unit[:-1])
        )
        self.penalty[:ones] = 0

    def blocks(self) -> Iterator[tuple[slice, Array, Array | None]]:
        design, ones = self.design, self.design.ones
        for rows in row_blocks(design.n, 4 * len(self.unit), at_least=512):
            X = design.X[rows]
            A = np.ones((len(X), len(self.unit)), order="F")
            A[:, ones:-1], A[:, -1] = X, design.y[rows]
            A[:, ones:] -= self.shift
            A *= 1 / self.unit
            low = errors = design.columns.rounding_errors(design.raw[rows], X)
            if errors is not None:
                low = np.zeros_like(A)
                low[:, ones:-1] = errors / self.unit[ones:-1]
            if self.row_unit is not None:
                A *= self.row_unit[rows, None]
                low = None if low is None else low * self.row_unit[rows, None]
            yield rows, A, low


def _column_extreme(X: Array, pick: np.ufunc) -> Array:
    return pick.reduce(X, axis=0).astype(float)


def _solve_carefully(design: Design, lam: float, T: Array | None, inflation: float) -> Solution:
    """Iterative refinement, with residuals and gradients computed in twofold precision.

    T is a rough inverse of R, so that the columns of [1 X] T are nearly orthonormal.
    """
    ones, k = design.ones, design.ones + design.p
    if T is None:
        R = design.householder()[:k, :k]
        if lam:
            R = qr_triangle(np.vstack([R, math.sqrt(lam) * np.eye(k)[ones:]]))
        lengths = column_norms(R)
        T = _invert_or_refuse(design, R, lengths, lam)
    else:
        R = inverse_triangle(T)
        lengths = column_norms(R)
        _invert_or_refuse(design, R, lengths, lam)
    exact = _ExactDesign(design, lam)
    unit, y_unit = exact.unit[:-1], exact.unit[-1]
    T = T * exact.weight_unit
    if ones:
        T[0] += (exact.shift[:-1] - design.shift) @ T[1:]
    T *= unit[:, None]

    # Rounding T does no harm, so long as A T is then multiplied out accurately.
    count = 2 if inflation < 1e11 else 3
    padded = np.vstack([T, np.zeros(k)])
    penalised = exact.penalty_root[:, None] * T
    H, c = penalised.T @ penalised, np.zeros(k)
    for rows, A, low in exact.blocks():
        Q = twofold.SlicedMatrix(A, low, count).times(padded)[0]
        weighted = Q if exact.rest is None else Q * exact.rest[rows, None]
        H += weighted.T @ Q
        c += A[:, -1] @ weighted
    correction, failed = lapack.dpotrf(H)
    if failed or correction.diagonal().min() < 0.05:
        raise Dependent(np.ones(k, bool))
    T = T @ (correction := inverse_triangle(correction))

    theta = T @ (c @ correction), np.zeros(k)
    previous = math.inf
    for _ in range(40):
        r, gradient = _residuals_and_gradient(exact, theta)
        step = gradient @ T
        theta = twofold.add(theta, (T @ step, np.zeros(k)))
        floor = 1e-27 * math.sqrt(design.n) * norm(theta[0])
        if norm(step) <= max(4 * EPS * norm(r), floor) or norm(step) > previous / 2:
            break
        previous = norm(step)
    if norm(r) <= 4 * floor and not lam:
        r[:] = 0
        theta[0][np.abs(theta[0]) <= floor * column_norms(T.T)] = 0
        theta[1][np.abs(theta[1]) <= floor * column_norms(T.T)] = 0

    residuals = y_unit * (r if exact.row_unit is None else r / exact.row_unit)
    high, low = (np.ldexp(part, np.frexp(y_unit)[1] - np.frexp(unit)[1]) for part in theta)
    root = T / unit[:, None] / exact.weight_unit
    return Solution(exact.shift[:-1], exact.shift[-1], high, residuals, lengths[ones:], root, low)


def _residuals_and_gradient(exact: _ExactDesign, theta: twofold.Pair) -> tuple[Array, Array]:
    """r = y - Xθ and Xᵀr - lam θ, in which nearly every digit cancels."""
    direction = np.append(-theta[0], 1.0), np.append(-theta[1], 0.0)
    penalty = np.append(exact.penalty, 0.0)
    gradient = twofold.multiply(direction, (penalty, 0 * penalty))
    residuals = np.empty(exact.design.n)
    for rows, A, low in exact.blocks():
        sliced = twofold.SlicedMatrix(A, low, 3)
        r = sliced.times(*direction)
        residuals[rows] = r[0]
        if exact.rest is not None:
            r = twofold.multiply(r, (exact.rest[rows], np.zeros(1)))
        gradient = twofold.add(gradient, sliced.times(*r, transpose=True))
    return residuals, gradient[0][:-1]


def _invert_or_refuse(design: Design, R: Array, lengths: Array, lam: float) -> Array:
    """R⁻¹, unless some combination of columns is no longer than their rounding errors."""
    ones = design.ones
    noise = 32 * EPS * lengths
    if not lam:
        noise[ones:] = design.noise(lengths[ones:])
    k = first_dependent(R, noise)
    if k is None:
        return inverse_triangle(R)
    # Column k is this combination of the earlier ones.
    v = np.zeros(len(R))
    v[:k], v[k] = inverse_triangle(R[:k, :k]) @ R[:k, k], -1
    involved = np.abs(v) * lengths > max(1e-7 * lengths[k], 10 * norm(v * noise))
    involved[k] = True
    if ones:
        terms = design.shift * v[1:]
        offset = abs(v[0] - terms.sum()) * design.root_total
        involved[0] = offset > 10 * norm(v * noise) or involved.sum() == 1
    raise Dependent(involved)


def first_dependent(R: Array, noise: Array) -> int | None:
    """The first column of R that the earlier ones give, to within each column's noise."""
    vanishing = np.flatnonzero(np.abs(R.diagonal()) <= noise[: min(R.shape)])
    k = int(vanishing[0]) if len(vanishing) else min(R.shape)
    doubtful = np.flatnonzero(~(column_norms(inverse_triangle(R[:k, :k] / noise[:k])) < 1))
    return int(doubtful[0]) if len(doubtful) else k if len(vanishing) else None
