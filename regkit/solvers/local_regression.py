"""Local regression (lecture 12): a weighted least-squares fit of its own at every query."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from regkit.solvers.data import inputs
from regkit.solvers.data.design import Design, read
from regkit.solvers.features import Polynomial
from regkit.solvers.fits.display import Summary, show
from regkit.solvers.fits.linear import Fit, frozen
from regkit.solvers.numerics.gaussian import fit_carefully, gaussian_exponents, solve_each
from regkit.solvers.numerics.linalg import Array, norm, power_of_two
from regkit.solvers.numerics.rank import NotUnique
from regkit.solvers.numerics.threads import by_blocks, numerical
from regkit.solvers.ols import least_squares


def local_fits(X: Array, y: Array, x_0: Array, h: float, phi: Callable, own: Array | None) -> Array:
    """Solve ΦᵀAΦ w = ΦᵀAy for each of several nearby queries x_0, and return φ₀ᵀw.

    A = diag(a) holds that query's weights. `own` names a row to leave out for each query.
    """
    a = np.exp(gaussian_exponents(x_0, X, h).clip(min=-200))  # a row for each query
    if own is not None:
        a[np.arange(len(own)), own] = 0
    centre = x_0[len(x_0) // 2]  # one centre for them all, so that they can share Φ
    Phi, phi_0 = phi(X - centre), phi(x_0 - centre)
    PhiAPhi = np.tensordot(a, Phi[:, :, None] * Phi[:, None, :], axes=1)  # Σᵢ aᵢ φᵢφᵢᵀ
    PhiAy = a @ (Phi * y[:, None])
    w = solve_each(PhiAPhi, PhiAy)  # NaN where rounding would spoil it
    return (phi_0 * w).sum(axis=1)


@numerical
def local_regression(
    X: Any, y: Any, bandwidth: float | None = None, *, degree: int = 1
) -> "LocalFit":
    """At each x₀, minimise Σᵢ exp(-‖xᵢ - x₀‖² / (2 bandwidth²)) (yᵢ - p(xᵢ))² and report p(x₀).

    p is a polynomial of the given degree; degree 0 is the Nadaraya-Watson average. Without a
    bandwidth, the one with the least leave-one-out error is chosen.
    Derived in lectures/12-local-regression.
    """
    polynomial = Polynomial(inputs.whole_number(degree, "degree", 0))
    if bandwidth is not None:
        bandwidth = inputs.number(bandwidth, "bandwidth", positive=True)
    design = read(X, y, True, None, None)
    size = 1 + polynomial.count(design.d)
    inputs.reserve(design.n, size * size, "The local fits", "lower the degree or drop columns")
    # The weights are all positive, so the local fits are unique if the global one is.
    unit = power_of_two(np.abs(design.X).max(axis=0))
    origin = design.mu / unit if degree else None
    columns = design.columns._replace(features=polynomial, origin=origin)
    try:
        least_squares(
            Design(design.table._replace(values=design.X / unit), design.y, None, columns)
        )
    except NotUnique as error:
        raise NotUnique(error.args[0], "drop a column or lower the degree") from None
    smoother = _Smoother(design, polynomial)
    bandwidth = bandwidth or _best_bandwidth(smoother)
    return LocalFit(design.n, design.spread, design.columns, bandwidth, degree, smoother)


@dataclass(frozen=True, repr=False, eq=False)
class LocalFit(Fit):
    """A local fit is its data. The work is done by `predict`, and by `residuals` when asked."""

    bandwidth: float
    degree: int
    _smoother: "_Smoother"

    def predict(self, X: Any) -> Array:
        """The local fit at each row of X."""
        values = self._smoother.at(self._columns.read(X).astype(float), self.bandwidth)
        if not np.isfinite(values).all():
            row = np.argmin(np.isfinite(values))
            raise ValueError(f"Row {row} of X is too far from the data; use a larger bandwidth.")
        return self._smoother.y_bar + values

    @cached_property
    def residuals(self) -> Array:
        return frozen(self._smoother.residuals(self.bandwidth, leave_out=False))

    @cached_property
    def cv_error(self) -> float:
        """The mean squared leave-one-out error at this bandwidth."""
        error = self._smoother.left_out_error(self.bandwidth)
        return error * error

    def _summary(self) -> Summary:
        facts = [f"degree = {self.degree}", f"bandwidth = {show(self.bandwidth, 4)}"]
        return Summary("Local regression", [*facts, *self._facts()])


REACH = 13  # bandwidths; a row further away has a weight below 1e-36
MOST_WEIGHTS = 2**18  # held at once


class _Smoother:
    """The centred data, sorted along the widest column so that neighbours are adjacent."""

    def __init__(self, design: Design, polynomial: Polynomial) -> None:
        self.width = np.ptp(design.X.astype(float), axis=0)
        self.axis = int(self.width.argmax())
        self.order = np.argsort(design.X[:, self.axis], kind="stable")
        self.X = np.asfortranarray(design.X[self.order], dtype=float)
        self.y, self.y_bar = design.y[self.order] - design.y_bar, design.y_bar
        self.polynomial = polynomial

    def residuals(self, h: float, leave_out: bool) -> Array:
        r = np.empty(len(self.y))
        r[self.order] = self.y - self.at(self.X, h, leave_out)
        return r

    def left_out_error(self, h: float) -> float:
        """The root mean square of the leave-one-out residuals."""
        r = self.residuals(h, leave_out=True)
        if not np.isfinite(r).all():
            raise ValueError(
                f"Without row {np.argmin(np.isfinite(r))} of X the local fit is not unique, so "
                "there is no leave-one-out error; give a bandwidth or lower the degree."
            )
        return norm(r) / math.sqrt(len(r))

    def _phi(self, offsets: Array, h: float = np.inf) -> Array:
        """1 and the monomials of the offsets, in units that keep them of moderate size."""
        scaled = offsets.reshape(-1, len(self.width)) / np.minimum(self.width, h)
        Phi = np.column_stack([np.ones(len(scaled)), self.polynomial.expand(scaled)])
        return Phi.reshape(*offsets.shape[:-1], -1)

    @numerical
    def at(self, queries: Array, h: float, leave_out: bool = False) -> Array:
        """The fit at each query. With `leave_out` they are the sorted data, each without itself."""
        X, y, k = self.X, self.y, 1 + self.polynomial.count(len(self.width))
        order = np.argsort(queries[:, self.axis], kind="stable")
        along, values, start = queries[order, self.axis], np.full(len(queries), np.nan), 0
        while start < len(queries):  # take a run of nearby queries, and the rows in their reach
            stop = np.searchsorted(along, along[start] + 16 * h / k, side="right")
            stop = max(min(stop, start + MOST_WEIGHTS // len(y)), min(start + 16, len(along)))
            first = np.searchsorted(X[:, self.axis], along[start] - REACH * h)
            last = np.searchsorted(X[:, self.axis], along[stop - 1] + REACH * h, side="right")
            run, near, start = order[start:stop], slice(first, last), stop
            if first < last:
                phi, own = partial(self._phi, h=h), run - first if leave_out else None
                values[run] = local_fits(X[near], y[near], queries[run], h, phi, own)

        def redo(rows: slice) -> None:
            run = hard[rows]
            values[run] = fit_carefully(
                X, y, queries[run], h, self._phi, run if leave_out else None
            )

        if len(hard := np.flatnonzero(~np.isfinite(values))):
            by_blocks(redo, len(hard), len(y) * k, at_least=1)
        return values


def _best_bandwidth(smoother: _Smoother) -> float:
    """Scan from wider than the data down to its spacing, then close in on the least error."""
    extent, n = norm(smoother.width), len(smoother.y)
    if n < 2 or not extent:
        raise ValueError("X needs at least two different rows to choose a bandwidth; give one.")
    errors: dict[float, float] = {}
    tie = 1e-11 * norm(smoother.y) / math.sqrt(n)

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
