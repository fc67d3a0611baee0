"""What the solvers return. A result is immutable, and keeps none of the caller's arrays."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from regkit.solvers import inputs, twofold
from regkit.solvers.design import Columns, Design
from regkit.solvers.display import MAX_ROWS, Displayed, Summary, show
from regkit.solvers.features import Polynomial
from regkit.solvers.linalg import EPS, Array, column_norms, norm, power_of_two, row_blocks
from regkit.solvers.normal_equations import Solution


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

    def predict(self, X: Any) -> Array:
        """The fitted function at each row of raw inputs."""
        return self._predict(self._columns.read(X))

    def _predict(self, raw: Array) -> Array:
        shift, y_shift, theta, _, lengths, _, theta_low = self._solution
        Phi, w = self._columns.expand(raw), theta[self._ones :]
        level = y_shift + theta[0] if self._ones else 0.0
        # Take more care only where the terms of the sum are far larger than the sum.
        room = 100 * (self._spread / self._root_total + abs(level))
        if theta_low is not None and norm(lengths * w) / self._root_total > room:
            return y_shift + self._accurately(raw, Phi, theta, theta_low)
        if norm(shift * w) <= room and Phi.dtype == np.float64:
            return Phi @ w + (level - shift @ w)
        result = np.empty(len(Phi))
        for rows in row_blocks(*Phi.shape):
            result[rows] = (Phi[rows] - shift) @ w
        return result + level

    def _accurately(self, raw: Array, Phi: Array, high: Array, low: Array) -> Array:
        """[1, Φ - shift] (high + low) in twofold precision."""
        ones, shift = self._ones, self._solution.shift
        unit = power_of_two(np.append([0.5] * ones, self._solution.lengths / self._root_total))
        result = np.empty(len(Phi))
        for rows in row_blocks(len(Phi), 4 * len(unit), at_least=256):
            A, A_low = np.ones((2, len(Phi[rows]), len(unit)))
            A[:, ones:], A_low[:, ones:] = twofold.two_sum(Phi[rows].astype(float), -shift)
            A_low[:, :ones] = 0
            if (errors := self._columns.rounding_errors(raw[rows], Phi[rows])) is not None:
                A_low[:, ones:] += errors
            sliced = twofold.SlicedMatrix(A / unit, A_low / unit, 3)
            result[rows] = sliced.times(high * unit, low * unit)[0]
        return result

    def _estimates(self) -> list[tuple[str, float]]:
        """The intercept and coefficients by name, with 0 for those that are rounding noise."""
        solution = self._solution
        size = self._spread / self._root_total
        with np.errstate(all="ignore"):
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
    shift, y_shift, theta, residuals, _, _, low = solution
    ones, columns = design.ones, design.columns
    coef, intercept = theta[ones:], 0.0
    if ones and low is None and columns.origin is None:
        intercept = float(y_shift + theta[0] - shift @ coef)
    elif ones:
        low = np.zeros_like(theta) if low is None else low
        unit = power_of_two(shift)  # keeps the exact products clear of overflow
        products = twofold.multiply((-shift / unit, 0 * shift), (coef * unit, low[1:] * unit))
        terms = np.concatenate([[y_shift, theta[0], low[0]], *products]).tolist()
        intercept = math.fsum(terms) if math.isfinite(sum(terms)) else math.nan
        if columns.origin is not None and math.isfinite(intercept):
            assert isinstance(columns.features, Polynomial)
            pair = np.append(intercept, coef), np.append(math.fsum([*terms, -intercept]), low[1:])
            plain = columns.features.multiply_out(pair, columns.origin)
            intercept, coef = float(plain[0]), plain[1:]
    misfit = design.length(residuals)
    if not math.isfinite(intercept + misfit + norm(coef)):
        raise ValueError("The fit overflows a float; rescale X, y or weights nearer to 1.")
    fields = {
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
        fields["residuals"] = everywhere = np.empty(len(design.kept))
        predictions = LinearFit(**fields | {"residuals": residuals})._predict(
            design.table.values[~design.kept]
        )
        everywhere[design.kept] = residuals
        everywhere[~design.kept] = design.all_y[~design.kept] - predictions
    return fields


def _plain_root(fit: LinearFit) -> Array:
    """A square root of (X̄ᵀX̄ + lam I)⁻¹ for the caller's own columns, the intercept first."""
    assert fit._solution.root is not None
    root, columns = fit._solution.root.copy(), fit._columns
    if fit._ones:
        root[0] -= fit._solution.shift @ root[1:]
    if columns.origin is not None:
        assert isinstance(columns.features, Polynomial)
        root = columns.features.multiply_out((root, np.zeros_like(root)), columns.origin)
    return root


class Interval(NamedTuple):
    lower: Any
    upper: Any


@dataclass(frozen=True, repr=False, eq=False)
class OLSFit(LinearFit):
    """A least-squares fit, with the inference of lectures/05-estimation-error."""

    rank: int  # independent columns, the intercept included
    _log_weights: float

    @property
    def dof(self) -> int:
        """Residual degrees of freedom, n - rank."""
        return self.n - self.rank

    @property
    def sigma(self) -> float:
        """The estimated noise level √(RSS / dof), for a row of weight 1."""
        if not self.dof:
            raise ValueError(
                f"With {self.n} row(s) and as many parameters, no residual is left to estimate "
                "the noise from; add rows or drop columns."
            )
        return self._misfit / math.sqrt(self.dof)

    @property
    def log_likelihood(self) -> float:
        """The Gaussian log-likelihood at its maximum, where σ² = RSS / n."""
        if not self._misfit or not self.dof:
            return math.inf
        log_variance = 2 * math.log(self._misfit) - math.log(self.n)
        return (self._log_weights - self.n * (math.log(2 * math.pi) + log_variance + 1)) / 2

    def _require_unique(self) -> None:
        if self.rank < self._ones + len(self.coef):
            raise ValueError(
                "The columns are dependent, so the data do not determine the coefficients and "
                "they have no standard errors or intervals; drop the dependent columns."
            )

    @cached_property
    def _cov_root(self) -> Array:
        self._require_unique()
        return self.sigma * _plain_root(self)

    @cached_property
    def _stderrs(self) -> Array:
        return frozen(column_norms(self._cov_root.T))

    @cached_property
    def _t(self) -> Array:
        estimates = np.append([self.intercept] * self._ones, self.coef)
        with np.errstate(all="ignore"):
            if self._exact:  # a ratio of rounding errors would pass for evidence
                return frozen(np.array([value for _, value in self._estimates()]) / 0.0)
            return frozen(estimates / self._stderrs)

    @property
    def _exact(self) -> bool:
        self._require_unique()
        size = self._spread + abs(self._solution.y_shift) * self._root_total
        return self.sigma * math.sqrt(self.dof) <= 2 * EPS * size + 16 * EPS * self._spread

    @cached_property
    def _p(self) -> Array:
        from scipy.special import stdtr  # slow to import, and most fits never need it

        return frozen(2 * stdtr(self.dof, -np.abs(self._t)))

    @cached_property
    def cov(self) -> Array:
        """The estimated covariance of `coef`: σ² (X̃ᵀX̃)⁻¹."""
        root = self._cov_root[self._ones :]
        return frozen(root @ root.T)

    @property
    def stderr(self) -> Array:
        return self._stderrs[self._ones :]

    @property
    def t_values(self) -> Array:
        return self._t[self._ones :]

    @property
    def p_values(self) -> Array:
        """Two-sided, for the hypothesis that the coefficient is zero."""
        return self._p[self._ones :]

    @property
    def intercept_stderr(self) -> float:
        return float(self._stderrs[0]) if self._ones else 0.0

    @property
    def intercept_t_value(self) -> float:
        return float(self._t[0]) if self._ones else math.nan

    @property
    def intercept_p_value(self) -> float:
        return float(self._p[0]) if self._ones else math.nan

    def _interval(self, centre: Any, stderr: Any, level: float) -> Interval:
        from scipy.special import stdtrit

        if not 0 < inputs.number(level, "level") < 1:
            raise ValueError(f"level must lie between 0 and 1, such as 0.95; got {level}.")
        self._require_unique()
        half_width = -float(stdtrit(self.dof, (1 - level) / 2)) * stderr
        return Interval(centre - half_width, centre + half_width)

    def coef_interval(self, level: float = 0.95) -> Interval:
        """A confidence interval for each coefficient."""
        return self._interval(self.coef, self.stderr, level)

    def intercept_interval(self, level: float = 0.95) -> Interval:
        return self._interval(self.intercept, self.intercept_stderr, level)

    def confidence_interval(self, X: Any, level: float = 0.95) -> Interval:
        """A confidence interval for the mean of y at each row of X."""
        raw = self._columns.read(X)
        return self._interval(self._predict(raw), self.sigma * self._deviations(raw), level)

    def prediction_interval(self, X: Any, level: float = 0.95, *, weights: Any = None) -> Interval:
        """An interval for a new observation, of weight 1 unless given, at each row of X."""
        raw = self._columns.read(X)
        with np.errstate(divide="ignore"):
            noise = 1.0 if weights is None else inputs.row_weights(weights, len(raw), X) ** -0.5
        stderr = self.sigma * np.hypot(self._deviations(raw), noise)
        return self._interval(self._predict(raw), stderr, level)

    def leverage(self, X: Any, *, weights: Any = None) -> Array:
        """weight · x̄ᵀ(X̄ᵀWX̄)⁻¹x̄ for each row: on the fit's own rows, the hat matrix's diagonal."""
        raw = self._columns.read(X)
        if weights is None and self._weighted:
            raise ValueError("This fit is weighted, so leverage needs the rows' weights= too.")
        root = 1.0 if weights is None else np.sqrt(inputs.row_weights(weights, len(raw), X))
        return (root * self._deviations(raw)) ** 2

    @property
    def _weighted(self) -> bool:
        return bool(self._log_weights) or not math.isclose(self._root_total**2, self.n)

    def _deviations(self, raw: Array) -> Array:
        """The standard deviation of the fitted value at each row, in units of σ."""
        Phi, root = self._columns.expand(raw), self._solution.root
        assert root is not None
        result = np.empty(len(Phi))
        for rows in row_blocks(*Phi.shape, at_least=256):
            Q = (Phi[rows] - self._solution.shift) @ root[self._ones :]
            result[rows] = column_norms((Q + root[0] if self._ones else Q).T)
        return result

    def _summary(self) -> Summary:
        title, facts = "Least squares", self._facts()
        if self.rank < self._ones + len(self.coef):
            note = f"Rank {self.rank}: of the many solutions, this one has the smallest norm."
            return self._table(title, facts, note)
        if not self.dof or self._exact:
            return self._table(title, facts, "The fit is exact, so it gives no measure of noise.")
        return self._table(
            title,
            [*facts, f"sigma = {show(self.sigma, 4)}"],
            stderr=[show(value, 4) for value in self._stderrs[:MAX_ROWS]],
            t=[show(value, 3, 1e-9) for value in self._t[:MAX_ROWS]],
            p=["<0.001" if p < 0.001 else show(p, 2) for p in self._p[:MAX_ROWS]],
        )


class Posterior(NamedTuple):
    mean: Array
    cov: Array


@dataclass(frozen=True, repr=False, eq=False)
class RidgeFit(LinearFit):
    lam: float
    _rows: Array | None  # X̃ᵀX̃ = rowsᵀ rows, kept when the solver did not invert X̃ᵀX̃ + lam I

    def posterior(self, sigma: float | None = None) -> Posterior:
        """N(coef, σ² (X̃ᵀX̃ + lam I)⁻¹), for the prior w ~ N(0, σ²/lam I) of lectures/07-ridge.

        Unless given, σ is the value that makes y most likely once w and b are integrated out.
        """
        d = len(self.coef)
        if sigma is None:
            dof = self.n - self._ones - (0 if self.lam else d)
            if not dof:
                raise ValueError("There are too few rows to estimate the noise; give sigma.")
            sigma = math.hypot(self._misfit, math.sqrt(self.lam) * norm(self.coef)) / dof**0.5
        sigma = inputs.number(sigma, "sigma")
        if self._rows is None:
            root = sigma * _plain_root(self)[self._ones :]
        else:
            inputs.reserve(d, d, "The posterior covariance", "use fewer columns")
            R = np.linalg.qr(np.vstack([self._rows, math.sqrt(self.lam) * np.eye(d)]), mode="r")
            root = sigma * np.linalg.inv(R)
        return Posterior(self.coef, root @ root.T)

    def _summary(self) -> Summary:
        return self._table("Ridge", [f"lam = {show(self.lam)}", *self._facts()])


@dataclass(frozen=True, repr=False, eq=False)
class LassoFit(LinearFit):
    lam: float
    gap: float  # the objective exceeds its minimum by at most this fraction of itself

    def _estimates(self) -> list[tuple[str, float]]:
        estimates = super()._estimates()
        if len(estimates) <= MAX_ROWS:
            return estimates
        return estimates[: self._ones] + [pair for pair in estimates[self._ones :] if pair[1]]

    def _summary(self) -> Summary:
        nonzero = f"{np.count_nonzero(self.coef)} of {len(self.coef)} coefficients nonzero"
        gap = "gap < 1e-10" if self.gap < 1e-10 else f"gap = {show(self.gap, 1)}"
        return self._table("Lasso", [f"lam = {show(self.lam)}", *self._facts(), nonzero, gap])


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
    def choose(lams: Array, cv_error: Any) -> float:
        """The lam with the least error; the largest of those that tie to within rounding."""
        if not np.isfinite(cv_error).all():
            raise ValueError("The squared errors overflow a float; rescale y nearer to 1.")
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
            error = show(self.cv_error.min(), 4, 1e-20 * self._best._spread**2 / self._best.n)
            note = f"Least {self._scheme} mean squared error: {error}, at lam = "
            note += show(self._best.lam, 4)
        return Summary(f"{self._method} path", facts, (), note)
