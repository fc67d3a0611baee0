"""The result of least squares: standard errors, tests and intervals.

Derived in lectures/05-estimation-error; the likelihood in 04-maximum-likelihood.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from regkit.solvers import inputs
from regkit.solvers.display import MAX_ROWS, Summary, show
from regkit.solvers.linalg import EPS, Array, column_norms, norm, row_blocks
from regkit.solvers.results import LinearFit, frozen
from regkit.solvers.threads import each, numerical


class Interval(NamedTuple):
    lower: Any
    upper: Any


@dataclass(frozen=True, repr=False, eq=False)
class OLSFit(LinearFit):
    rank: int  # independent columns, the intercept included
    _log_weights: float | None  # Σ log weights; None if there are none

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
        return (
            (self._log_weights or 0.0) - self.n * (math.log(2 * math.pi) + log_variance + 1)
        ) / 2

    def _require_unique(self) -> None:
        if self.rank < self._ones + len(self.coef):
            raise ValueError(
                "The columns are dependent, so the data do not determine the coefficients and "
                "they have no standard errors or intervals; drop the dependent columns."
            )

    @cached_property
    def _cov_root(self) -> Array:
        self._require_unique()
        return self.sigma * self._plain_root()

    @cached_property
    def _stderrs(self) -> Array:
        return frozen(column_norms(self._cov_root.T))

    @cached_property
    @numerical
    def _t(self) -> Array:
        estimates = np.append([self.intercept] * self._ones, self.coef)
        if self._exact:  # a ratio of rounding errors would pass for evidence
            return frozen(np.array([value for _, value in self._estimates()]) / 0.0)
        return frozen(estimates / self._stderrs)

    @property
    def _exact(self) -> bool:
        self._require_unique()
        solution = self._solution
        size = self._spread + abs(solution.y_shift) * self._root_total
        terms = norm(solution.theta[self._ones :] * solution.lengths)
        if solution.correction is None:  # quick residuals also carry the rounding of the terms
            size += 20 * terms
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

    @numerical
    def confidence_interval(self, X: Any, level: float = 0.95) -> Interval:
        """A confidence interval for the mean of y at each row of X."""
        raw = self._columns.read(X)
        return self._interval(self._predict(raw), self.sigma * self._deviations(raw), level)

    @numerical
    def prediction_interval(self, X: Any, level: float = 0.95, *, weights: Any = None) -> Interval:
        """An interval for a new observation, of weight 1 unless given, at each row of X."""
        raw = self._columns.read(X)
        noise = 1.0 if weights is None else inputs.row_weights(weights, len(raw), X) ** -0.5
        stderr = self.sigma * np.hypot(self._deviations(raw), noise)
        return self._interval(self._predict(raw), stderr, level)

    @numerical
    def leverage(self, X: Any, *, weights: Any = None) -> Array:
        """weight · x̄ᵀ(X̄ᵀWX̄)⁻¹x̄ for each row: on the fit's own rows, the hat matrix's diagonal."""
        raw = self._columns.read(X)
        if weights is None and self._log_weights is not None:
            raise ValueError("This fit is weighted, so leverage needs the rows' weights= too.")
        root = 1.0 if weights is None else np.sqrt(inputs.row_weights(weights, len(raw), X))
        return (root * self._deviations(raw)) ** 2

    def _deviations(self, raw: Array) -> Array:
        """The standard deviation of the fitted value at each row, in units of σ."""
        Phi, root, ones = self._columns.expand(raw), self._solution.root, self._ones
        assert root is not None
        shift, correction = self._solution.shift, self._solution.correction
        if correction is not None:
            if np.abs(root[ones:].T * self._solution.lengths).max(initial=0) > 100:  # it cancels
                return column_norms((self._accurately(raw, Phi, root, 0 * root) @ correction).T)
            root = root @ correction
        offset = shift @ root[ones:] - root[0] * ones
        direct = norm(offset) * self._root_total < 100  # a small shift can be taken off last

        def part(rows: slice) -> Array:
            Q = root[ones:].T @ (Phi[rows] if direct else Phi[rows] - shift).T
            Q -= (offset if direct else -root[0] * ones)[:, None]
            return column_norms(Q)

        return each(part, row_blocks(len(Phi), len(root) // 2, at_least=256))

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
