"""What the solvers return. A result is immutable, and keeps none of the caller's arrays."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from regkit.solvers import twofold
from regkit.solvers.columns import Columns
from regkit.solvers.design import Design, Solution
from regkit.solvers.display import MAX_ROWS, Displayed, Summary, show
from regkit.solvers.linalg import Array, norm, power_of_two, row_blocks
from regkit.solvers.threads import all_threads, each, numerical


def frozen(array: Array) -> Array:
    array.setflags(write=False)
    return array


def r_squared(misfit: float, spread: float) -> float:
    return 1 - (misfit / spread) ** 2 if spread else math.nan


class Immutable(Displayed):
    def __post_init__(self) -> None:
        for value in vars(self).values():
            if type(value) is np.ndarray:
                value.setflags(write=False)


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Immutable):
    residuals: Array  # y - predict(X), unweighted
    n: int  # rows with a positive weight
    _misfit: float  # √RSS
    _spread: float  # √(total sum of squares)
    _columns: Columns

    @property
    def rss(self) -> float:
        """The (weighted) residual sum of squares."""
        return self._misfit * self._misfit

    @property
    def r2(self) -> float:
        """1 - RSS / TSS, with TSS taken about the mean only if there is an intercept."""
        return r_squared(self._misfit, self._spread)

    def predict(self, X: Any) -> Array:
        raise NotImplementedError

    def _facts(self) -> list[str]:
        return [f"n = {self.n}", f"R² = {show(self.r2, 4, 1e-9)}"]


@dataclass(frozen=True, repr=False, eq=False)
class LinearFit(Fit):
    """f(x) = intercept + φ(x)ᵀcoef."""

    coef: Array
    intercept: float
    _solution: Solution
    _ones: int
    _root_total: float  # √(Σ weights)

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each coefficient."""
        return self._columns.names(len(self.coef))

    @numerical
    def predict(self, X: Any) -> Array:
        """The fitted function at each row of raw inputs."""
        return self._predict(self._columns.read(X))

    def _predict(self, raw: Array) -> Array:
        shift, y_shift, theta, _, lengths, _, theta_low, _ = self._solution
        Phi, w = self._columns.expand(raw), theta[self._ones :]
        level = y_shift + theta[0] if self._ones else 0.0
        # Take more care only where the terms of the sum are far larger than the sum.
        room = 100 * (self._spread / self._root_total + abs(level))
        if theta_low is not None and norm(lengths * w) / self._root_total > room:
            return y_shift + self._accurately(raw, Phi, theta, theta_low)
        if norm(shift * w) <= room and Phi.dtype == np.float64:
            with all_threads(500 * Phi.size):
                return Phi @ w + (level - shift @ w)
        return level + each(lambda rows: (Phi[rows] - shift) @ w, row_blocks(*Phi.shape))

    def _accurately(self, raw: Array, Phi: Array, high: Array, low: Array) -> Array:
        """[1, Φ - shift] (high + low) in twofold precision."""
        ones, shift = self._ones, self._solution.shift
        unit = power_of_two(np.append([0.5] * ones, self._solution.lengths / self._root_total))
        high, low = (high.T * unit).T, (low.T * unit).T

        def part(rows: slice) -> Array:
            A, A_low = np.zeros((2, len(Phi[rows]), len(unit)))
            A[:, 0] = 1
            A[:, ones:], A_low[:, ones:] = twofold.two_sum(Phi[rows].astype(float), -shift)
            if (errors := self._columns.rounding_errors(raw[rows], Phi[rows])) is not None:
                A_low[:, ones:] += errors
            # Each row gets a unit too, so that a distant one takes no digits from the others.
            size = power_of_two(np.abs(A / unit).max(axis=1, keepdims=True))
            product = twofold.SlicedMatrix(A / unit / size, A_low / unit / size).times(high, low)
            return (product[0].T * size[:, 0]).T

        return each(part, row_blocks(len(Phi), 4 * len(unit), at_least=256))

    def _plain_root(self) -> Array:
        """A square root of (X̄ᵀX̄ + lam I)⁻¹ for the caller's own columns, the intercept first."""
        solution = self._solution
        root, shift, correction = solution.root, solution.shift, solution.correction
        assert root is not None
        if self._ones and correction is None and self._columns.origin is None:
            root = root.copy()
            root[0] -= shift @ root[1:]
        elif self._ones:
            root = self._columns.plain((root, 0 * root), shift)
        return root if correction is None else root @ correction

    @numerical
    def _estimates(self) -> list[tuple[str, float]]:
        """The intercept and coefficients by name, with 0 for those that are rounding noise."""
        solution = self._solution
        size = self._spread / self._root_total
        reach = solution.lengths / self._root_total
        if self._columns.origin is not None:
            reach = reach + np.abs(self._columns.expand(2 * self._columns.origin[None])[0])
        coef = np.where(np.abs(self.coef) * reach > 1e-12 * size, self.coef, 0.0)
        small = abs(self.intercept) <= 1e-12 * (size + abs(solution.y_shift))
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
    shift, y_shift, theta, residuals = solution[:4]
    ones, columns, low = design.ones, design.columns, solution.theta_low
    coef, intercept = theta[ones:], 0.0
    if ones and low is None and columns.origin is None:
        intercept = float(y_shift + theta[0] - shift @ coef)
    elif ones:
        plain = columns.plain((theta, 0 * theta if low is None else low), shift, y_shift)
        intercept, coef = float(plain[0]), plain[1:]
    misfit = design.length(residuals)
    if not math.isfinite(intercept + misfit + norm(coef)):
        raise ValueError("The fit overflows a float; rescale X, y or weights nearer to 1.")
    fields: dict[str, Any] = {
        "residuals": residuals,
        "n": design.n,
        "_misfit": misfit,
        "_spread": design.spread(),
        "_columns": columns,
        "coef": coef,
        "intercept": intercept,
        "_solution": solution,
        "_ones": ones,
        "_root_total": design.root_total,
    }
    if design.kept is not None:  # rows of weight zero have residuals too
        fit, everywhere = LinearFit(**fields), design.all_y.copy()
        everywhere[design.kept] = residuals
        everywhere[~design.kept] -= fit._predict(design.table.values[~design.kept])
        fields["residuals"] = everywhere
    return fields


@dataclass(frozen=True, repr=False, eq=False)
class Path(Immutable):
    """One method fitted at many values of lam."""

    _method: str
    lams: Array
    _coefs: Array | None
    intercepts: Array
    _cv_error: Array | None
    _best: Any
    _scheme: str | None
    names: tuple[str, ...] = ()
    gaps: Array | None = None

    @staticmethod
    def choose(lams: Array, cv_error: Array, design: Design) -> float:
        """The lam with the least error; the largest of those that tie to within rounding."""
        if not np.isfinite(cv_error).all() or 0 < design.spread() / design.root_total < 1e-152:
            raise ValueError("The squared errors do not fit in a float; rescale y nearer to 1.")
        return float(lams[cv_error <= cv_error.min() * (1 + 1e-12)].max())

    @property
    def coefs(self) -> Array:
        """One row of coefficients for each lam."""
        if self._coefs is None:
            raise AttributeError("A kernel path has no coefs; see best.alpha.")
        return self._coefs

    @property
    def cv_error(self) -> Array:
        """The mean squared error on held-out rows, for each lam."""
        if self._cv_error is None:
            raise ValueError("This path was not cross-validated; pass folds=, such as folds=10.")
        return self._cv_error

    @property
    def best(self) -> Any:
        """The fit to all the rows at the lam with the least cv_error."""
        if self._best is None:
            raise ValueError("This path was not cross-validated; pass folds=, such as folds=10.")
        return self._best

    def _summary(self) -> Summary:
        span = f"from {show(self.lams[0], 4)} to {show(self.lams[-1], 4)}"
        many = f"{len(self.lams)} values of lam {span}"
        facts, note = [many if len(self.lams) > 1 else f"lam = {show(self.lams[0], 4)}"], ""
        if self._best is not None:
            floor = 1e-20 * self._best._spread**2 / self._best.n  # below this it is rounding
            error = show(self.cv_error.min(), 4, floor)
            note = f"Least {self._scheme} mean squared error: {error}, at lam = "
            note += show(self._best.lam, 4) + self._edge(floor)
        return Summary(f"{self._method} path", facts, (), note)

    def _edge(self, floor: float) -> str:
        """A warning if the error is still falling, by over 1% a step, where the lams end."""
        errors = self.cv_error[np.argsort(self.lams)]
        for end, inner, side in ((0, 1, "smaller"), (-1, -2, "larger")):
            least = len(errors) > 2 and errors[end] == errors.min() > floor
            if least and errors[end] < 0.99 * errors[inner] and self._best.lam:
                return f". It is still falling there, so the best lam is {side}."
        return ""
