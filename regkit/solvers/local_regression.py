"""Local regression: a weighted least-squares fit of its own at every point of prediction."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from regkit.solvers import inputs
from regkit.solvers.columns import Columns
from regkit.solvers.design import Design
from regkit.solvers.display import Displayed, Summary, show
from regkit.solvers.features import Polynomial
from regkit.solvers.kernels import gaussian_exponents
from regkit.solvers.linalg import EPS, Array, column_norms, norm, power_of_two, row_blocks
from regkit.solvers.ols import NotUnique, unique_solution
from regkit.solvers.results import frozen, r_squared
from regkit.solvers.threads import numerical

REACH = 13  # bandwidths; a row further away has a weight below 1e-36


@dataclass(frozen=True, repr=False, eq=False)
class LocalFit(Displayed):
    """A local fit is its data. The work is done by `predict`, and by `residuals` when asked."""

    bandwidth: float
    degree: int
    n: int
    _smoother: "_Smoother"
    _columns: Columns
    _spread: float

    def predict(self, X: Any) -> Array:
        """The local fit at each row of X."""
        return self._smoother.at(self._columns.read(X).astype(float), self.bandwidth)

    @cached_property
    def residuals(self) -> Array:
        return frozen(self._smoother.residuals(self.bandwidth, leave_out=False))

    @property
    def rss(self) -> float:
        return norm(self.residuals) * norm(self.residuals)

    @property
    def r2(self) -> float:
        return r_squared(norm(self.residuals), self._spread)

    @cached_property
    def cv_error(self) -> float:
        """The mean squared leave-one-out error at this bandwidth."""
        error = self._smoother.left_out_error(self.bandwidth)
        return error * error

    def _summary(self) -> Summary:
        facts = [f"degree = {self.degree}", f"bandwidth = {show(self.bandwidth, 4)}"]
        return Summary(
            "Local regression", [*facts, f"n = {self.n}", f"R² = {show(self.r2, 4, 1e-9)}"]
        )


@numerical
def local_regression(
    X: Any, y: Any, bandwidth: float | None = None, *, degree: int = 1
) -> LocalFit:
    """At each x₀, minimise Σᵢ exp(-‖xᵢ - x₀‖² / (2 bandwidth²)) (yᵢ - p(xᵢ))² and report p(x₀).

    p is a polynomial of the given degree; degree 0 is the Nadaraya-Watson average. Without a
    bandwidth, the one with the least leave-one-out error is chosen.
    Derived in lectures/12-local-regression.
    """
    degree = inputs.whole_number(degree, "degree", 0)
    if bandwidth is not None:
        bandwidth = inputs.number(bandwidth, "bandwidth", positive=True)
    design = Design.read(X, y, True, None, None)
    size = 1 + Polynomial(degree).count(design.p)
    inputs.reserve(design.n, size * size, "The local fits", "lower the degree or drop columns")
    unit = power_of_two(np.abs(design.X).max(axis=0))
    scaled = design.table._replace(values=design.X / unit)
    global_fit = Columns(scaled.names, design.p, Polynomial(degree), design.shift / unit)
    try:
        unique_solution(Design(scaled, design.y, None, global_fit, 1))
    except NotUnique as error:
        cause = str(error).rpartition(";")[0]
        raise ValueError(f"{cause}; drop a column or lower the degree.") from None
    smoother = _Smoother(design.raw, design.y, design.y_shift, degree)
    bandwidth = bandwidth or _best_bandwidth(smoother)
    columns = Columns(design.table.names, design.columns.d)
    return LocalFit(bandwidth, degree, design.n, smoother, columns, design.spread())


class _Smoother:
    """The data, sorted along its widest column so that a point's neighbours are adjacent."""

    def __init__(self, X: Array, y: Array, level: float, degree: int) -> None:
        self.axis = int(np.ptp(X, axis=0).argmax())
        self.order = np.argsort(X[:, self.axis], kind="stable")
        self.X, self.y = np.asfortranarray(X[self.order], dtype=float), y[self.order] - level
        self.level, self.polynomial = level, Polynomial(degree)
        self.width = np.ptp(self.X, axis=0)

    @numerical
    def at(self, points: Array, h: float) -> Array:
        order = np.argsort(points[:, self.axis])
        result = np.empty(len(points))
        result[order] = self._smooth(points[order], h, leave_out=False) + self.level
        if not np.isfinite(result).all():
            row = np.argmin(np.isfinite(result))
            raise ValueError(f"Row {row} of X is too far from the data; use a larger bandwidth.")
        return result

    @numerical
    def residuals(self, h: float, leave_out: bool) -> Array:
        result = np.empty(len(self.y))
        result[self.order] = self.y - self._smooth(self.X, h, leave_out)
        return result

    def left_out_error(self, h: float) -> float:
        """The root mean square of the leave-one-out residuals."""
        residuals = self.residuals(h, leave_out=True)
        if not np.isfinite(residuals).all():
            raise ValueError(
                f"Without row {np.argmin(np.isfinite(residuals))} of X the local fit is not "
                "unique, so there is no leave-one-out error; give a bandwidth or lower the degree."
            )
        return norm(residuals) / math.sqrt(len(residuals))

    def _monomials(self, offsets: Array, h: float) -> Array:
        """1 and the monomials of the offsets, in units that keep them of moderate size."""
        scaled = offsets.reshape(-1, len(self.width)) / np.minimum(self.width, h)
        Phi = np.column_stack([np.ones(len(scaled)), self.polynomial._expand(scaled)])
        return Phi.reshape(*offsets.shape[:-1], -1)

    def _smooth(self, points: Array, h: float, leave_out: bool) -> Array:
        """The fit at sorted points. With `leave_out` they are the data, each without itself."""
        n, k = len(self.y), 1 + self.polynomial.count(len(self.width))
        result, along, start = np.empty(len(points)), points[:, self.axis], 0
        own = np.arange(len(points)) if leave_out else None
        while start < len(points):
            stop = int(np.searchsorted(along, along[start] + 16 * h / k, side="right"))
            rows = slice(start, min(max(stop, start + 16), start + max(2**18 // n, 16)))
            result[rows] = self._quickly(points[rows], h, None if own is None else own[rows])
            start = rows.stop
        hard = np.flatnonzero(~np.isfinite(result))
        for rows in row_blocks(len(hard), n * k):
            some = hard[rows]
            result[some] = self._carefully(points[some], h, some if leave_out else None)
        return result

    def _quickly(self, points: Array, h: float, own: Array | None) -> Array:
        """The normal equations of nearby points from one product; NaN where they lose digits."""
        along = self.X[:, self.axis]
        first = np.searchsorted(along, points[0, self.axis] - REACH * h)
        last = np.searchsorted(along, points[-1, self.axis] + REACH * h, side="right")
        if first == last:
            return np.full(len(points), np.nan)
        X, y, centre = self.X[first:last], self.y[first:last], points[len(points) // 2]
        W = gaussian_exponents(points, X, h)
        np.exp(np.maximum(W, -200, out=W), out=W)
        if own is not None:
            W[np.arange(len(own)), own - first] = 0
        Phi, phi = self._monomials(X - centre, h), self._monomials(points - centre, h)
        k = Phi.shape[1]
        products = Phi[:, :, None] * np.column_stack([Phi, y])[:, None, :]
        sums = (W @ products.reshape(len(X), -1)).reshape(-1, k, k + 1)
        # Gaussian elimination on all the systems at once; no pivoting, as they are definite.
        diagonal = np.einsum("qjj->qj", sums[:, :, :k]).copy()
        result, sound = np.zeros(len(points)), np.ones(len(points), bool)
        for j in range(k):
            pivot = sums[:, j, j]
            sound &= pivot > 1e-4 * diagonal[:, j] + 1e-16
            row = sums[:, j, j + 1 :] / pivot[:, None]
            result += phi[:, j] * row[:, -1]
            phi[:, j + 1 :] -= phi[:, j, None] * row[:, :-1]
            sums[:, j + 1 :, j + 1 :] -= sums[:, j + 1 :, j, None] * row[:, None, :]
        return np.where(sound, result, np.nan)

    def _carefully(self, points: Array, h: float, own: Array | None) -> Array:
        """The same fit where the weights differ by more than a float can hold.

        Elimination recombines the monomials so that each vanishes on all the rows that are far
        heavier than its own pivot row. Each normal equation is then divided by that row's
        weight, so only ratios of weights appear, as differences of logarithms.
        """
        each, h = np.arange(len(points)), max(h, 1e-100 * self.width.max())
        X, points = self.X[None], points[:, None]
        distances = np.square((X - points) / np.abs(X - points).max((1, 2), keepdims=True)).sum(2)
        if own is not None:
            distances[each, own] = np.inf
        nearest = self.X[np.nan_to_num(distances, posinf=np.inf).argmin(axis=1)][:, None]
        offsets = X - nearest
        log_w = -(offsets / h * ((offsets + 2 * (nearest - points)) / h)).sum(axis=2) / 2
        log_w = np.clip(np.nan_to_num(log_w), -1e300, 1e300)
        L = self._monomials(offsets, np.inf)
        phi = self._monomials(points - nearest, np.inf)[:, 0]
        if own is not None:
            L[each, own] = 0
        noise, k = 16 * EPS * np.abs(L), L.shape[2]
        tests = np.empty_like(L)
        for j in range(k):
            column = np.where(np.abs(L[:, :, j]) > noise[:, :, j], L[:, :, j], 0)
            pivot = (log_w / 2 + np.log(np.abs(column))).argmax(axis=1)
            size = column[each, pivot][:, None]
            L[:, :, j], phi[:, j] = column / size, phi[:, j] / size[:, 0]
            row = L[each, pivot, j + 1 :]
            L[:, :, j + 1 :] -= L[:, :, j, None] * row[:, None]
            phi[:, j + 1 :] -= phi[:, j, None] * row
            noise[:, :, j + 1 :] += np.abs(L[:, :, j, None]) * noise[each, pivot, j + 1 :][:, None]
            noise[:, :, j + 1 :] += noise[:, :, j, None] * np.abs(row / size)[:, None]
            ratios = np.exp(np.clip(log_w - log_w[each, pivot][:, None], -600, 200))
            tests[:, :, j] = ratios * L[:, :, j]
        tests = tests.transpose(0, 2, 1)
        systems = tests @ L
        unique = np.isfinite(systems).all(axis=(1, 2))
        systems[~unique] = np.eye(k)
        theta = np.linalg.solve(systems, (tests @ self.y)[:, :, None])[:, :, 0]
        return np.where(unique, (phi * theta).sum(axis=1), np.nan)


def _best_bandwidth(smoother: _Smoother) -> float:
    """Scan from wider than the data down to its spacing, then close in on the least error."""
    extent, n = norm(smoother.width), len(smoother.y)
    if n < 2 or not extent:
        raise ValueError("X needs at least two different rows to choose a bandwidth; give one.")
    errors: dict[float, float] = {}
    tie = 1e-11 * column_norms(smoother.y[:, None])[0] / math.sqrt(n)

    def best_of(octaves: list[float]) -> float:
        for octave in octaves:
            if octave not in errors:
                errors[octave] = smoother.left_out_error(extent * 2**octave)
        least = min(errors.values())
        return max(octave for octave, error in errors.items() if error <= least + tie)

    gaps = np.diff(smoother.X[:, smoother.axis])
    spacing = np.median(gaps[gaps > 0])
    octave = best = best_of([2.0])
    while extent * 2**octave > spacing / 2:
        octave -= 1
        best = best_of([octave])
        if best - octave >= 3 and errors[octave] > 1.25 * errors[best]:
            break
    for step in 0.5 ** np.arange(1, 7):
        best = best_of([o for o in (best - step, best + step) if octave <= o <= 2])
    return float(extent * 2**best)
