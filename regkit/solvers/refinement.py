"""Least squares and ridge to the last digit, however ill-conditioned; or no answer at all.

A QR factorisation (lectures/06-singular-designs) finds dependent columns and gives a first
answer. Its residual, computed in twofold precision, then gives the correction to that answer.
"""

import math

import numpy as np
from scipy.linalg import lapack

from regkit.solvers import threads, twofold
from regkit.solvers.design import Design, Solution
from regkit.solvers.linalg import (
    Array,
    column_norms,
    inverse_triangle,
    norm,
    power_of_two,
    qr_triangle,
    row_blocks,
)


class Dependent(Exception):
    """Some columns are linearly dependent, to within the rounding of the input."""

    def __init__(self, involved: Array) -> None:
        self.involved = involved  # marks them among the columns of [1 X]


def solve_carefully(design: Design, lam: float, R: Array | None) -> Solution:
    """Iterative refinement in twofold precision, preconditioned by a rough R of [1 X] = QR."""
    ones, k = design.ones, design.ones + design.p
    if R is None:
        R = design.householder[:k, :k]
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
    kappa = np.abs(T).max() * design.root_total / exact.weight_unit  # about the condition number
    H = exact.gram(with_y, kappa)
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
        if len(exact.blocks) > 1 and kappa * norm(step) < norm(r):  # the rest needs no care
            r -= exact.fitted(T @ step)
            break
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
    noise = design.qr_error * lengths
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
        self.blocks = list(row_blocks(design.n, max(len(size), 8), at_least=512))
        self.only_block = (
            twofold.SlicedMatrix(*self.block(self.blocks[0])) if len(self.blocks) == 1 else None
        )

    def sliced(self, rows: slice) -> twofold.SlicedMatrix:
        return self.only_block or twofold.SlicedMatrix(*self.block(rows))

    def block(self, rows: slice) -> tuple[Array, Array | None]:
        """Some rows, and their low parts if they have any."""
        design, ones, X = self.design, self.design.ones, self.design.X[rows]
        A = np.ones_like(X, float, shape=(len(X), len(self.unit)))
        A[:, ones:-1], A[:, -1] = X, design.y[rows]
        A, low = twofold.two_sum(A, -self.shift) if self.shift.any() else (A, None)
        if (errors := design.columns.rounding_errors(design.raw[rows], X)) is not None:
            low = np.zeros_like(A) if low is None else low
            low[:, ones:-1] += errors
        for part in (A,) if low is None else (A, low):
            part *= 1 / self.unit
            if self.row_unit is not None:
                part *= self.row_unit[rows, None]
        return A, low

    def fitted(self, theta: Array) -> Array:
        return threads.each(lambda rows: self.block(rows)[0][:, :-1] @ theta, self.blocks)

    def gram(self, T: Array, kappa: float) -> Array:
        """(AT)ᵀ(AT), the penalty included. Nearly all of AT cancels; nothing after it does."""

        def part(rows: slice) -> Array:
            A = self.sliced(rows)
            Q = A.times_rounded(T) if kappa < 1e7 else A.times(T)[0]
            return np.dot((Q if self.rest is None else Q * self.rest[rows, None]).T, Q)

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
