"""Solve (XᵀX + lam I) w = Xᵀy, for least squares (lam = 0) and ridge.

Derived in lectures/02-normal-equations. `solve` factors XᵀX, improves the answer once and
estimates its rounding error. If that is too large, it starts again in twofold precision, for
the reasons given in lectures/06-singular-designs.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from regkit.solvers import threads, twofold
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

TOLERANCE = 5e-14  # the relative error above which a quick answer is thrown away
LARGE = 100_000  # numbers in X from which rounding errors can be trusted to average out


class Solution(NamedTuple):
    """The fitted function y_shift + [1, x - shift]ᵀ (theta + theta_low), and what came with it."""

    shift: Array
    y_shift: float
    theta: Array
    residuals: Array
    lengths: Array  # of the columns of X - shift
    root: Array | None = None  # root rootᵀ is the inverse of the matrix of the normal equations
    theta_low: Array | None = None
    correction: Array | None = None  # if given, the root is root @ correction, unrounded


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
        return _solve_carefully(design, lam, None)
    T, lengths = inverse_triangle(R), np.sqrt(G.diagonal())
    # The largest variance inflation factor: how much the rounding of XᵀX is magnified.
    deviations = np.sqrt(np.einsum("ij,ij->i", T, T))
    inflation = (deviations * lengths[:k]).max() ** 2
    if not lam and _near_rounding(design, lengths[design.ones : k], deviations[design.ones :]):
        return _solve_carefully(design, lam, None)
    if design.n * design.p > LARGE:
        limit = 1e8 if lam else 1e10
    else:
        limit = 1e6 if lam else 200 if design.columns.origin is None else 0
    if inflation < limit:
        theta = T @ (G[k, :k] @ T)
        if solution := _solve_quickly(design, lam, theta, T, lengths, deviations, inflation):
            return solution
    return _solve_carefully(design, lam, R if inflation < 1e12 else None)


def _near_rounding(design: Design, lengths: Array, deviations: Array) -> bool:
    """Whether what is new in some column could be as small as the rounding of its entries."""
    plain = design.table.single is False and design.columns.origin is None
    if plain and design.root_total * norm(design.shift * deviations) < 1e12:
        return False
    return norm(design.noise(lengths) * deviations) > 0.5


def _solve_quickly(
    design: Design,
    lam: float,
    theta: Array,
    T: Array,
    lengths: Array,
    deviations: Array,
    inflation: float,
) -> Solution | None:
    """One step of refinement from theta, or None if that leaves too few digits. T is R⁻¹."""
    n, ones, shift = design.n, design.ones, design.shift
    if inflation > 2000 and not lam:  # factor again, now that the columns are nearly orthonormal
        T = T @ inverse_triangle(lapack.dpotrf(design.gram(np.vstack([T, 0 * theta])))[0])
    for _ in range(2):
        residuals, gradient = design.residuals(theta, lengths[ones:-1])
        if lam:
            gradient[ones:] -= lam * theta[ones:]
        step = gradient @ T
        theta = theta + T @ step
        signal = lengths[-1] + norm(theta * lengths[:-1])
        if norm(step) < 200 * EPS * signal:  # too small to change the residuals
            break

    # Rounding in the n residuals averages out. A coefficient near zero cannot have a small
    # relative error, so it is measured against how far one row's noise would move it.
    misfit = design.length(residuals)
    blur = EPS * (signal + math.sqrt(inflation) * misfit) / math.sqrt(n)
    if blur > TOLERANCE * misfit:
        no_noise_to_measure = lam or (n * design.p > LARGE and misfit < 1e3 * EPS * signal)
        if not no_noise_to_measure or (blur * deviations > TOLERANCE * np.abs(theta))[ones:].any():
            return None
    if ones:
        terms = shift * theta[1:]
        intercept = design.y_shift + theta[0] - terms.sum()
        deviation = norm(T[0] - shift @ T[1:])
        error = EPS * (abs(design.y_shift) + norm(terms)) + blur * deviation
        if error > TOLERANCE * max(abs(intercept), misfit * deviation):
            return None
    return Solution(shift, design.y_shift, theta, residuals, lengths[ones:-1], T)


class _ExactDesign:
    """[1 X y], shifted and rescaled to columns of like size with no rounding at all."""

    def __init__(self, design: Design, lam: float, lengths: Array) -> None:
        self.design, ones = design, design.ones
        size = np.append(lengths, design.spread()) / design.root_total
        shift = np.concatenate(([0.0] * ones, design.shift, [design.y_shift]))
        self.shift = np.where(np.abs(shift) > 8 * size, shift, 0.0)  # small offsets can stay
        self.unit = power_of_two(size)
        # A weight is split into the square of a power of two, which scales the row, and a rest.
        self.row_unit, self.weight_unit, self.rest = None, 1.0, None
        if design.root is not None and design.weights is not None:
            unit = power_of_two(design.root)
            self.weight_unit, self.rest = unit.max(), design.weights / unit / unit
            self.row_unit = unit / self.weight_unit
        self.penalty = lam / (self.weight_unit * self.unit) / (self.weight_unit * self.unit)
        self.penalty[:ones] = self.penalty[-1] = 0
        self.blocks = list(row_blocks(design.n, 2 * len(size), at_least=512))
        self.only_block = self._slice(self.blocks[0]) if len(self.blocks) == 1 else None

    def sliced(self, rows: slice) -> twofold.SlicedMatrix:
        return self.only_block or self._slice(rows)

    def _slice(self, rows: slice) -> twofold.SlicedMatrix:
        design, ones, X = self.design, self.design.ones, self.design.X[rows]
        A = np.ones((len(X), len(self.unit)), order="F")
        A[:, ones:-1], A[:, -1] = X, design.y[rows]
        A, low = twofold.two_sum(A, -self.shift) if self.shift.any() else (A, None)
        if (errors := design.columns.rounding_errors(design.raw[rows], X)) is not None:
            low = np.zeros_like(A) if low is None else low
            low[:, ones:-1] += errors
        for part in (A,) if low is None else (A, low):
            part *= 1 / self.unit
            if self.row_unit is not None:
                part *= self.row_unit[rows, None]
        return twofold.SlicedMatrix(A, low)

    def gram(self, T: Array) -> Array:
        """(AT)ᵀ(AT), the penalty included. Nearly all of AT cancels; nothing after it does."""

        def part(rows: slice) -> Array:
            Q = self.sliced(rows).times(T)[0]
            return (Q if self.rest is None else Q * self.rest[rows, None]).T @ Q

        return threads.total(part, self.blocks) + (T.T * self.penalty) @ T

    def residuals(self, theta: twofold.Pair) -> tuple[Array, Array]:
        """r = y - Xθ and Xᵀr - lam θ."""
        direction = np.append(-theta[0], 1.0), np.append(-theta[1], 0.0)
        residuals = np.empty(self.design.n)

        def part(rows: slice) -> twofold.Pair:
            A = self.sliced(rows)
            r = A.times(*direction)
            residuals[rows] = r[0]
            if self.rest is not None:
                r = twofold.multiply(r, (self.rest[rows], np.zeros(1)))
            return A.times(*r, transpose=True)

        gradient = threads.total(part, self.blocks, twofold.add)
        if self.penalty.any():
            gradient = twofold.add(
                gradient, twofold.multiply(direction, (self.penalty, np.zeros(1)))
            )
        return residuals, gradient[0][:-1]


def _solve_carefully(design: Design, lam: float, R: Array | None) -> Solution:
    """Iterative refinement in twofold precision, preconditioned by a rough R of [1 X] = QR."""
    ones, k = design.ones, design.ones + design.p
    if R is None:
        R = design.householder()[:k, :k]
        if lam:
            R = qr_triangle(np.vstack([R, math.sqrt(lam) * np.eye(k)[ones:]]))
    lengths = column_norms(R)
    T = _invert_or_refuse(design, R, lengths, lam)
    exact = _ExactDesign(design, lam, lengths)
    unit, y_unit, shift = exact.unit[:-1], exact.unit[-1], exact.shift[ones:-1]
    if ones:
        T[0] += (shift - design.shift) @ T[1:]
    T = T * exact.weight_unit * unit[:, None]

    # [1 X] T has nearly orthonormal columns, so it can be factored again with no loss.
    with_y = np.eye(k + 1)
    with_y[:k, :k] = T
    H = exact.gram(with_y)
    correction, failed = lapack.dpotrf(H[:k, :k])
    if failed or correction.diagonal().min() < 0.05:
        raise Dependent(np.ones(k, bool))
    correction = inverse_triangle(correction)
    root, T = T / unit[:, None] / exact.weight_unit, T @ correction

    theta, previous = (T @ (H[k, :k] @ correction), np.zeros(k)), math.inf
    while True:
        r, gradient = exact.residuals(theta)
        step = gradient @ T
        theta = twofold.add(theta, (T @ step, np.zeros(k)))
        floor = 1e-27 * math.sqrt(design.n) * norm(theta[0])  # the limit of twofold precision
        if not max(1e-14 * norm(r), floor) < norm(step) < previous / 2:
            break
        previous = norm(step)
    if norm(r) <= 4 * floor and not lam:  # an exact fit: let zeros be zeros
        r[:] = 0
        for part in theta:
            part[np.abs(part) <= floor * column_norms(T.T)] = 0

    residuals = y_unit * (r if exact.row_unit is None else r / exact.row_unit)
    high, low = (np.ldexp(part, np.frexp(y_unit)[1] - np.frexp(unit)[1]) for part in theta)
    if not lam and (np.abs(high) < 1e-305)[theta[0] != 0].any():
        raise ValueError("The coefficients underflow a float; rescale X or y nearer to 1.")
    y_shift = exact.shift[-1]
    return Solution(shift, y_shift, high, residuals, lengths[ones:], root, low, correction)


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
    doubt = 10 * norm(v * noise)
    involved = np.abs(v) * lengths > max(1e-7 * lengths[k], doubt)
    involved[k] = True
    if ones and involved[1:].sum() > 1:  # undo the shift: is the combination zero, or a constant?
        doubt *= 1 / design.root_total + norm((design.shift / lengths[1:])[involved[1:]])
        involved[0] = abs(v[0] - design.shift @ v[1:]) > doubt
    raise Dependent(involved)


def first_dependent(R: Array, noise: Array) -> int | None:
    """The first column of R that the earlier ones give, to within each column's noise."""
    vanishing = np.flatnonzero(np.abs(R.diagonal()) <= noise[: min(R.shape)])
    k = int(vanishing[0]) if len(vanishing) else min(R.shape)
    doubtful = np.flatnonzero(~(column_norms(inverse_triangle(R[:k, :k] / noise[:k])) < 1))
    return int(doubtful[0]) if len(doubtful) else k if len(vanishing) else None
