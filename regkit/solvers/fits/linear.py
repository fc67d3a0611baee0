"""What every fit has, and what a linear fit adds. A fit keeps none of the caller's arrays."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from regkit.solvers.data.columns import Columns
from regkit.solvers.data.design import Design
from regkit.solvers.fits.display import MAX_ROWS, Displayed, Summary, show
from regkit.solvers.numerics.linalg import Array, norm
from regkit.solvers.numerics.solution import Solution
from regkit.solvers.numerics.threads import numerical


def frozen(array: Array) -> Array:
    array.setflags(write=False)
    return array


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Displayed):
    n: int  # rows with a positive weight
    _spread: float  # √(total sum of squares)
    _columns: Columns

    @cached_property
    def _misfit(self) -> float:
        """√RSS."""
        return norm(self.residuals)  # type: ignore[attr-defined]

    @property
    def rss(self) -> float:
        """The (weighted) residual sum of squares."""
        return self._misfit * self._misfit

    @property
    def r2(self) -> float:
        """1 - RSS / TSS, with TSS taken about the mean only if there is an intercept."""
        return 1 - (self._misfit / self._spread) ** 2 if self._spread else math.nan

    def _facts(self) -> list[str]:
        name = "R²" if self._columns.ones else "uncentred R²"
        return [f"n = {self.n}", f"{name} = {show(self.r2, 4, 1e-9)}"]


@dataclass(frozen=True, repr=False, eq=False)
class LinearFit(Fit):
    """f(x) = intercept + φ(x)ᵀcoef."""

    coef: Array
    intercept: float
    residuals: Array  # y - predict(X), unweighted
    _misfit: float = field()  # weighted
    _solution: Solution
    _root_total: float  # √(Σ weights)

    @property
    def _ones(self) -> int:
        return self._columns.ones

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each coefficient."""
        return self._columns.names(len(self.coef))

    @numerical
    def predict(self, X: Any) -> Array:
        """The fitted function at each row of raw inputs."""
        values = self._predict(self._columns.read(X, self._columns.features is not None))
        if not np.isfinite(values).all():  # a NaN in X shows up here, with no pass to look for it
            self._columns.read(X, check_finite=True)
        return values

    def _predict(self, raw: Array) -> Array:
        size = self._spread / self._root_total + abs(self._solution.y_bar)
        return self._solution.predict(raw, size)

    @numerical
    def _estimates(self) -> list[tuple[str, float]]:
        """The intercept and coefficients by name, with 0 for those that are rounding noise."""
        size, reach = self._spread / self._root_total, self._solution.scales
        if self._columns.origin is not None:
            reach = reach + np.abs(self._columns.expand(2 * self._columns.origin[None])[0])
        coef = np.where(np.abs(self.coef) * reach > 1e-12 * size, self.coef, 0.0)
        small = abs(self.intercept) <= 1e-12 * (size + abs(self._solution.y_bar))
        first = [("(intercept)", 0.0 if small else self.intercept)] * self._ones
        return first + list(zip(self.names, coef.tolist(), strict=True))

    def _table(self, title: str, facts: list[str], note: str = "", **more: list[str]) -> Summary:
        estimates = self._estimates()
        rows = [
            [name, show(value), *(column[j] for column in more.values())]
            for j, (name, value) in enumerate(estimates[:MAX_ROWS])
        ]
        if len(estimates) > MAX_ROWS:
            note = f"... and {len(estimates) - MAX_ROWS} more in .coef. {note}".strip()
        return Summary(title, facts, [["", "coef", *more], *rows], note)


def linear_fields(design: Design, solution: Solution) -> dict[str, Any]:
    """The fields of a LinearFit, in terms of the caller's own columns and rows."""
    theta, low, r = solution.theta, solution.theta_low, solution.residuals
    w, b = theta[design.ones :], 0.0
    if design.ones and low is None and solution.columns.origin is None:
        b = solution.y_bar + theta[0] - solution.mu @ w  # b = ȳ - μᵀw; theta[0] is nearly 0
    elif design.ones:
        plain = solution.plain((theta, 0 * theta if low is None else low), solution.y_bar)
        b, w = plain[0], plain[1:]
    misfit = norm(r if design.weights is None else design.root * r)
    if not math.isfinite(b + misfit + norm(w)):
        raise ValueError("The fit overflows a float; rescale X, y or weights nearer to 1.")
    if design.used is not None:  # rows of weight zero have residuals too
        unused = np.setdiff1d(np.arange(len(design.all_y)), design.used)
        r, size = design.all_y.copy(), design.spread / design.root_total + abs(design.y_bar)
        r[design.used] = solution.residuals
        r[unused] -= solution.predict(design.table.values[unused], size)
    w.flags.writeable = r.flags.writeable = False
    return {
        "n": design.n,
        "_spread": design.spread,
        "_columns": solution.columns,
        "coef": w,
        "intercept": float(b),
        "residuals": r,
        "_misfit": misfit,
        "_solution": solution,
        "_root_total": design.root_total,
    }
