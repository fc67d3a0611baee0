"""Least squares and ridge to the last digit, however ill-conditioned; or no answer at all.

The normal equations' answer is kept if rounding cost it little. Otherwise its residual, computed
in twofold precision, gives the correction to it. Where XᵀX is too inaccurate even for that, the
first answer comes from a QR factorisation (lecture 6), which also finds dependent columns.
"""

import math
from functools import reduce

import numpy as np
from scipy.linalg import lapack

from regkit.solvers.data.design import Design
from regkit.solvers.numerics import rank, reduction, spectrum, threads, twofold
from regkit.solvers.numerics.centred import LARGE_LOSS, LOSS, Products
from regkit.solvers.numerics.linalg import TINY, Array, column_norms, invert, norm, power_of_two
from regkit.solvers.numerics.solution import Solution, exact_rows

TWOFOLD_EPS = 1e-27  # the relative error of a product in twofold precision
USEFUL = 1e11  # the most that XᵀX may lose, if its factor is to have four digits to refine from


def finish(centred: Products, R: Array, w: Array, r: Array, lam: float = 0.0) -> Solution | None:
    """The normal equations' answer, with any lost digits won back; None if they cannot be.

    Each loss is the size of some terms, over the size of what is left when they cancel.
    """
    design, lengths, root = centred.design, centred.lengths, lapack.dtrtri(R)[0]  # R⁻¹
    deviations = np.sqrt(np.einsum("ij,ij->i", root, root))  # standard errors, over σ
    # A column, against the part that the others do not explain. Forming X̃ᵀX̃ squares this loss.
    in_columns = (lengths * deviations).max()
    if not (in_columns**2 < USEFUL and R.diagonal().min() ** 2 > TINY):
        return None

    rss = r @ (r if design.weights is None else design.weights * r)
    misfit = math.sqrt(rss + lam * w @ w) or math.nan
    in_residuals = (design.spread + norm(w * lengths)) / misfit
    # An intercept near 0 is measured against how far the noise could move it.
    noise = misfit * math.hypot(1 / design.root_total, norm(design.mu @ root))
    b = design.y_bar - design.mu @ w
    in_intercept = (abs(design.y_bar) + norm(design.mu * w)) / max(abs(b), noise)
    # Multiplying out a polynomial about its origin takes digits to spare.
    limit = LARGE_LOSS if design.large else LOSS if design.columns.origin is None else 0
    # What is new in a column must be more than the rounding of its entries.
    rounding = np.max(design.table.precision) * design.root_total * design.mu
    if norm(rounding * deviations) < 0.1 and in_residuals < limit and in_intercept < limit:
        # The correction won back the square for w, but not for the standard errors.
        if (in_columns if lam else in_columns**2) < limit:
            return centred.solution(w, r, root)
        if design.large and not lam and in_columns < 5 * limit:  # a second pass does
            return centred.solve_again(root, w)

    if rank.first_dependent(R, rank.noise(design, lengths)) is not None:
        return None
    R = centred.triangle(R, R @ w)[:-1]
    return _refine(design, lam, R, column_norms(R[:, :-1]))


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
            solve(design.redone(None))
            raise rank.lost_in_rounding(design, lam)
        if dependent is None:
            raise rank.too_few_rows(design)
        raise rank.name_dependence(design, R[:k, :k], noise, dependent)
    if design.columns.origin is not None:  # the norm to minimise is that of the plain coefficients
        design, factor = design.redone(design.weights, origin=None), None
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
    kappa = np.abs(rough).max() * design.root_total / exact.weight_unit  # roughly
    r, gradient, H = exact.sweep(theta, rough, kappa)
    correction, failed = lapack.dpotrf(H)
    if failed or correction.diagonal().min() < 0.05:  # they are not
        raise rank.lost_in_rounding(design, lam)
    correction, previous = invert(correction), math.inf
    T = rough @ correction
    while True:
        step = gradient @ T
        theta = twofold.add(theta, (T @ step, zero))
        floor = TWOFOLD_EPS * math.sqrt(design.n) * norm(theta[0])
        if not max(1e-14 * norm(r), floor) < norm(step) < previous / 2:
            break
        if kappa * norm(step) < norm(r) / 16:  # a step so small needs no care, and leaves no error
            r -= exact.times(T @ step)
            break
        (r, gradient, _), previous = exact.sweep(theta), norm(step)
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
        roots = design.root if design.weights is None else power_of_two(design.root)
        self.weight_unit, self.row_unit = roots.max(), roots / roots.max()
        self.rest = (design.root if design.weights is None else design.weights) / roots / roots
        self.penalty = lam / (self.weight_unit * self.unit) / (self.weight_unit * self.unit)
        self.penalty[: design.ones] = self.penalty[-1] = 0

    def _block(self, rows: slice) -> twofold.Pair:
        design = self.design
        data = design.X[rows], design.y[rows, None]
        A = exact_rows(design.columns, design.raw[rows], data, self.means)
        for part in A:
            part *= 1 / self.unit
        if design.weights is None:
            return A
        return A[0] * self.row_unit[rows, None], A[1] * self.row_unit[rows, None]

    def times(self, step: Array) -> Array:
        """[1 X] step, in ordinary precision."""

        def part(rows: slice) -> Array:
            high, low = self._block(rows)
            return high[:, :-1] @ step + low[:, :-1] @ step

        return np.concatenate(threads.by_blocks(part, self.design.n, len(step)))

    def sweep(self, theta: twofold.Pair, T: Array | None = None, kappa: float = 0) -> tuple:
        """r = y - Xθ, Xᵀr - lam θ and, if T is given, Tᵀ(XᵀX + lam I)T, in one pass."""
        r, k = np.empty(self.design.n), len(self.unit)
        direction = np.append(-theta[0], 1.0), np.append(-theta[1], 0.0)
        T = np.zeros((k, 0)) if T is None else np.vstack([T, 0 * T[0]])

        def part(rows: slice) -> tuple[twofold.Pair, Array]:
            A, rest = twofold.SlicedMatrix(*self._block(rows)), self.rest[rows]
            residuals, Q = A.times(*direction), A.times_rounded(T) if kappa < 1e7 else A.times(T)[0]
            r[rows], QtW = residuals[0], Q.T
            if self.design.weights is not None:
                residuals, QtW = twofold.multiply(residuals, (rest, 0 * rest)), Q.T * rest
            return A.times(*residuals, transpose=True), np.dot(QtW, Q)

        parts = threads.by_blocks(part, len(r), 2 * k, at_least=4 * k)
        pull = twofold.multiply(direction, (self.penalty, 0 * self.penalty))
        gradient = reduce(twofold.add, [gradient for gradient, _ in parts], pull)
        return r, gradient[0][:-1], sum(H for _, H in parts) + (T.T * self.penalty) @ T
