"""Least squares and ridge to the last digit, however ill-conditioned; or no answer at all.

A QR factorisation (lecture 6) finds dependent columns and gives a first answer. Its residual,
computed in twofold precision, then gives the correction to that answer.
"""

import math
from functools import reduce

import numpy as np
from scipy.linalg import lapack

from regkit.solvers.data.design import Design
from regkit.solvers.numerics import rank, reduction, spectrum, threads, twofold
from regkit.solvers.numerics.linalg import Array, column_norms, invert, norm, power_of_two
from regkit.solvers.numerics.solution import Solution, exact_rows

TWOFOLD_EPS = 1e-27  # the relative error of a product in twofold precision


def solve(design: Design, lam: float = 0.0, min_norm: bool = False) -> Solution:
    """Solve what the normal equations could not, or say why there is no one answer."""
    ones, k = design.ones, design.ones + design.d
    factor = dependent = None
    if not design.wide:
        R = factor = reduction.householder(design)
        if lam:  # ridge is least squares with one more row for each weight
            R = reduction.qr_triangle(np.vstack([R, math.sqrt(lam) * np.eye(k, k + 1)[ones:]]))
        lengths = column_norms(R[:k, :k])
        noise = rank.qr_error(design) * lengths
        if not lam:  # a penalty makes the answer unique, however the inputs were rounded
            noise[ones:] = rank.noise(design, lengths[ones:])
        if (dependent := rank.first_dependent(R[:k, :k], noise)) is None:
            return _refine(design, lam, R[:k], lengths)

    if not (lam or min_norm):
        if design.unequal:  # positive weights cannot make columns dependent
            solve(design.unweighted(design.columns))
            raise rank.lost_in_rounding(design, lam)
        if dependent is None:
            raise rank.too_few_rows(design)
        raise rank.name_dependence(design, R[:k, :k], noise, dependent)
    if design.columns.origin is not None:  # the norm to minimise is that of the plain coefficients
        design, factor = design.subset(slice(None), design.columns._replace(origin=None)), None
    data = reduction.Reduced(design, factor)
    return (lam and spectrum.solve_wide(data, lam)) or spectrum.Spectrum(data).solution(lam)


def _refine(design: Design, lam: float, R: Array, lengths: Array) -> Solution:
    """Iterative refinement, from a rough R of [1 X y] = QR. It works in the units of `exact`."""
    k, exact = len(R), _ExactDesign(design, lam, lengths)
    unit, y_unit, zero = exact.unit[:k], exact.unit[k], np.zeros(k)
    R = R / exact.weight_unit / exact.unit
    if design.ones:
        R[0, 1:] += R[0, 0] * unit[0] * (exact.restored / exact.unit[1:])
    rough = invert(R[:, :k])
    theta = rough @ R[:, k], zero

    # [1 X] R⁻¹ has nearly orthonormal columns, so it can be factored again with no loss.
    r, gradient, H = exact.sweep(theta, rough)
    correction, failed = lapack.dpotrf(H)
    if failed or correction.diagonal().min() < 0.05:  # they are not
        raise rank.lost_in_rounding(design, lam)
    correction, previous = invert(correction), math.inf
    T = rough @ correction
    while True:
        step = gradient @ T
        theta = twofold.add(theta, (T @ step, zero))
        floor = TWOFOLD_EPS * math.sqrt(design.n) * norm(theta[0])
        if not max(exact.tolerance * norm(r), floor) < norm(step) < previous / 2:
            break
        (r, gradient, _), previous = exact.sweep(theta, T[:, :0]), norm(step)
    if norm(r) <= 4 * floor and not lam:  # an exact fit: let zeros be zeros
        r[:] = 0
        for part in theta:
            part[np.abs(part) <= floor * column_norms(T.T)] = 0

    high, low = (np.ldexp(part, np.frexp(y_unit)[1] - np.frexp(unit)[1]) for part in theta)
    if not lam and (np.abs(high) < 1e-305)[theta[0] != 0].any():
        raise ValueError("The coefficients underflow a float; rescale X or y nearer to 1.")
    scales, r = lengths[design.ones :] / design.root_total, y_unit * r / exact.row_unit
    mu, y_bar, root = exact.means[:-1], exact.means[-1], rough / unit[:, None] / exact.weight_unit
    return Solution(design.columns, mu, y_bar, scales, high, r, root, low, correction)


class _ExactDesign:
    """A = [1 X y], centred and rescaled to columns of like size with no rounding at all."""

    def __init__(self, design: Design, lam: float, lengths: Array) -> None:
        self.design, size = design, np.append(lengths, design.spread) / design.root_total
        self.unit, means = power_of_two(size), np.append(design.mu, design.y_bar)
        self.restored = means * (np.abs(means) <= 8 * size[design.ones :])  # too small to matter
        self.means = means - self.restored
        # A weight is split into the square of a power of two, which scales the row, and a rest.
        roots = power_of_two(design.root)
        self.weight_unit, self.row_unit = roots.max(), roots / roots.max()
        self.rest = (design.root if design.weights is None else design.weights) / roots / roots
        self.penalty = lam / (self.weight_unit * self.unit) / (self.weight_unit * self.unit)
        self.penalty[: design.ones] = self.penalty[-1] = 0
        self.tolerance = 1e-12 if design.large else 1e-14  # of a step, beside the residuals

    def sweep(self, theta: twofold.Pair, T: Array) -> tuple[Array, Array, Array]:
        """r = y - Xθ, Xᵀr - lam θ and Tᵀ(XᵀX + lam I)T, in one pass over the rows."""
        design, r = self.design, np.empty(self.design.n)
        direction = np.append(-theta[0], 1.0), np.append(-theta[1], 0.0)
        T = np.vstack([T, 0 * T[0]])
        kappa = np.abs(T).max(initial=0) * design.root_total / self.weight_unit  # roughly

        def part(rows: slice) -> tuple[twofold.Pair, Array]:
            data = design.X[rows], design.y[rows, None]
            high, low = exact_rows(design.columns, design.raw[rows], data, self.means)
            scale, rest = self.row_unit[rows] / self.unit[:, None], self.rest[rows]
            A = twofold.SlicedMatrix(high * scale.T, low * scale.T)
            residuals, Q = A.times(*direction), A.times_rounded(T) if kappa < 1e7 else A.times(T)[0]
            r[rows] = residuals[0]
            weighted = twofold.multiply(residuals, (rest, 0 * rest))
            return A.times(*weighted, transpose=True), np.dot(Q.T * rest, Q)

        parts = threads.by_blocks(part, design.n, len(T), at_least=4 * len(T))
        pull = twofold.multiply(direction, (self.penalty, 0 * self.penalty))
        gradient = reduce(twofold.add, [gradient for gradient, _ in parts], pull)
        return r, gradient[0][:-1], sum(H for _, H in parts) + (T.T * self.penalty) @ T
