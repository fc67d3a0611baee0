"""The lasso, its path and its k-fold cross-validation.

Once we know which coefficients are nonzero, and their signs, the lasso is a linear system.
An active-set method searches for that set, so its zeros are exact and its answer is exact to
rounding. lectures/08-lasso derives the optimality conditions and the duality gap.
"""

from typing import Any

import numpy as np
import scipy.linalg
from scipy.linalg import lapack

from regkit.solvers import inputs
from regkit.solvers.design import Design
from regkit.solvers.linalg import EPS, Array, column_norms, norm
from regkit.solvers.normal_equations import Solution
from regkit.solvers.ols import unique_solution
from regkit.solvers.results import LassoFit, Path, linear_fields


def lasso(
    X: Any, y: Any, lam: float, *, intercept: bool = True, weights: Any = None, features: Any = None
) -> LassoFit:
    """Minimise Σᵢ weightᵢ (yᵢ - b - xᵢᵀw)² + lam ‖w‖₁. The intercept b is not penalised.

    Derived in lectures/08-lasso.
    """
    lam = inputs.number(lam, "lam")
    with np.errstate(all="ignore"):
        design = Design.read(X, y, intercept, weights, features, recentre=not lam)
        if not lam:
            return LassoFit(**linear_fields(design, unique_solution(design)), lam=lam, gap=0.0)
        problem = _Problem(design)
        coefs, gaps = problem.path(np.array([lam]))
        return problem.fit(lam, coefs[0], gaps[0])


def lasso_path(
    X: Any,
    y: Any,
    lams: Any = None,
    *,
    folds: Any = None,
    intercept: bool = True,
    weights: Any = None,
    features: Any = None,
) -> Path:
    """The lasso for each lam, with its k-fold error if `folds` is given.

    `folds` is a number k, which puts row i in fold i mod k, or one label for each row.
    Derived in lectures/08-lasso and 10-cross-validation.
    """
    with np.errstate(all="ignore"):
        design = Design.read(X, y, intercept, weights, features)
        labels = None if folds is None else _fold_labels(folds, design)
        problem = _Problem(design)
        lams = problem.default_lams() if lams is None else inputs.penalties(lams)
        inputs.reserve(len(lams), design.p, "The path", "use fewer lams")
        coefs, gaps = problem.path(lams)
        intercepts = design.y_shift + problem.levels(coefs) - coefs @ design.shift
        names = design.columns.names(design.p)
        if labels is None:
            return Path("Lasso", lams, coefs, intercepts, None, None, None, names, gaps)
        cv_error = sum(_held_out_error(design, labels == k, lams) for k in np.unique(labels))
        k = int(np.argmax(lams == Path.choose(lams, cv_error)))
        best = problem.fit(float(lams[k]), coefs[k], gaps[k])
    scheme = f"{labels.max() + 1}-fold"
    return Path("Lasso", lams, coefs, intercepts, cv_error, best, scheme, names, gaps)


def _fold_labels(folds: Any, design: Design) -> Array:
    if np.ndim(folds) == 0:
        k = inputs.whole_number(folds, "folds", 2)
        if k > design.n:
            raise ValueError(f"folds is {k}, but X has {design.n} usable rows; use fewer folds.")
        return np.arange(design.n) % k
    labels = np.asarray(folds)
    if labels.shape != design.all_y.shape or any(v is None or v != v for v in set(labels.tolist())):
        raise ValueError(
            f"folds must be a number, or a label for each of {len(design.all_y)} rows."
        )
    labels = np.unique(labels if design.kept is None else labels[design.kept], return_inverse=True)[
        1
    ]
    if not labels.any():
        raise ValueError("folds puts every row in the same fold; use at least two labels.")
    return labels


def _held_out_error(design: Design, held_out: Array, lams: Array) -> Array:
    """One fold's part of the mean squared error."""
    rest = design.subset(~held_out)
    problem = _Problem(rest)
    coefs, _ = problem.path(lams)
    errors = (design.X[held_out] - rest.shift) @ coefs.T + problem.levels(coefs)
    errors -= (design.y[held_out] - rest.y_shift)[:, None]
    return design.share[held_out] @ errors**2


class _Problem:
    """The lasso as ‖y - Zv‖² + 2 Σⱼ boundⱼ |vⱼ|, with y and the columns of Z of length 1."""

    def __init__(self, design: Design) -> None:
        self.design, ones = design, design.ones
        if design.wide:
            M = design.centred()
            self.offsets = design.share @ (design.X - design.shift) * ones
            self.y_offset = design.share @ (design.y - design.y_shift) * ones
        else:  # R of [X y] = QR poses the same problem on d + 1 rows
            R = design.triangle()
            M, offsets = R[ones:, ones:], R[0, ones:] / R[0, 0] if ones else np.zeros(len(R))
            self.offsets, self.y_offset = offsets[:-1], offsets[-1]
        self.lengths, self.y_length = column_norms(M[:, :-1]), norm(M[:, -1]) or 1.0
        noise = design.noise(self.lengths)
        self.unit = np.where(self.lengths > noise, self.lengths, np.inf)  # constants become 0
        self.Z, self.y = M[:, :-1] / self.unit, M[:, -1] / self.y_length
        correlations = np.abs(self.y @ self.Z) * self.lengths
        self.lam_max = 2 * self.y_length * correlations.max(initial=0.0)

    def default_lams(self) -> Array:
        """100 values down from the least lam that gives all zeros, lower if units differ."""
        lengths = self.unit[np.isfinite(self.unit)]
        units = lengths.min() / lengths.max() if len(lengths) else 1.0
        lowest = (1e-2 if self.design.wide else 1e-3) * units
        return (self.lam_max or 1.0) * np.geomspace(1, lowest, 100)

    def levels(self, coefs: Array) -> Array:
        return self.y_offset - coefs @ self.offsets

    def path(self, lams: Array) -> tuple[Array, Array]:
        """Coefficients and relative duality gaps. Each solution starts from the one before."""
        coefs, gaps = np.zeros((len(lams), self.design.p)), np.zeros(len(lams))
        search, reached = _ActiveSet(self.Z, self.y), self.lam_max
        usable = np.isfinite(self.unit)
        for k in np.argsort(-lams):
            lam = lams[k]
            if lam == 0:
                coefs[k] = unique_solution(self.design).theta[self.design.ones :]
            elif lam < self.lam_max:
                # Long strides let in many columns that only have to leave again.
                while lam < 0.3 * reached < np.inf and reached > 1e-30 * self.lam_max:
                    reached *= 0.3
                    search.solve(np.where(usable, reached / 2 / self.y_length / self.unit, 2))
                bound = np.where(usable, lam / 2 / self.y_length / self.unit, 2)
                gaps[k], reached = search.solve(bound), lam
                active = search.active
                coefs[k, active] = search.v * self.y_length / self.unit[active]
        return coefs, gaps

    def fit(self, lam: float, coef: Array, gap: float) -> LassoFit:
        design, level = self.design, float(self.levels(coef))
        theta, residuals = np.append([level] * design.ones, coef), design.residuals(level, coef)
        solution = Solution(design.shift, design.y_shift, theta, residuals, self.lengths)
        return LassoFit(**linear_fields(design, solution), lam=lam, gap=float(gap))


class _ActiveSet:
    """The nonzero coefficients v, their signs, and Z[:, active] = QR, kept up to date.

    Every step lowers the objective, so no set comes up twice and the search ends.
    """

    def __init__(self, Z: Array, y: Array) -> None:
        self.Z, self.y = Z, y
        self.capacity = min(Z.shape)
        self.Q = np.empty((len(Z), self.capacity), order="F")
        self.R = np.zeros((self.capacity, self.capacity), order="F")
        self.active, self.signs, self.v = np.zeros(0, int), np.zeros(0), np.zeros(0)

    def solve(self, bound: Array) -> float:
        """Move to the optimum for these bounds, and return the relative duality gap."""
        for _ in range(100 + 50 * self.capacity):
            r = self._descend(bound)
            correlations = r @ self.Z
            # At the optimum no column has |zⱼᵀr| above its bound.
            excess = np.abs(correlations) - bound
            excess[self.active] = 0
            violators = np.flatnonzero(excess > 16 * EPS * (norm(r) + bound))
            if not len(violators):
                return self._gap(r, correlations, bound)
            worst = violators[np.argsort(-excess[violators])][: 8 + len(self.active) // 2]
            self._admit(worst, np.sign(correlations[worst]), bound)
        raise ValueError("The lasso did not settle; standardise the columns or raise lam.")

    def _solve_R(self, b: Array, transpose: bool = False) -> Array:
        return lapack.dtrtrs(self.R[:, : len(b)], b, trans=transpose)[0] if len(b) else b

    def _descend(self, bound: Array) -> Array:
        """Minimise over the active columns, dropping those that reach zero. Returns y - Zv."""
        while True:
            Q = self.Q[:, : len(self.active)]
            # The optimality conditions: RᵀR v = Zᵀy - bound · signs.
            pull = self._solve_R(bound[self.active] * self.signs, transpose=True)
            z = self.y @ Q
            target = self._solve_R(z - pull)
            wrong = np.flatnonzero(target * self.signs <= 0)
            if not len(wrong):
                self.v = target
                outside = self.y - Q @ z
                return outside + Q @ (pull - outside @ Q)
            self._advance(target - self.v, wrong)

    def _advance(self, direction: Array, shrinking: Array) -> float:
        """Move v along `direction` until a coefficient reaches zero, and drop that one."""
        steps = np.abs(self.v[shrinking]) / np.maximum(np.abs(direction[shrinking]), 1e-300)
        step = steps.min()
        self.v = self.v + step * direction
        leaving = shrinking[steps == step]
        k = len(self.active)
        for position in leaving[::-1]:
            if position < k - 1:
                Q, R = scipy.linalg.qr_delete(
                    self.Q[:, :k], self.R[:k, :k], position, 1, "col", True, False
                )
                self.Q[:, : k - 1], self.R[: k - 1, : k - 1] = Q[:, : k - 1], R[: k - 1]
            k -= 1
        keep = np.ones(len(self.v), bool)
        keep[leaving] = False
        self.active, self.signs, self.v = self.active[keep], self.signs[keep], self.v[keep]
        return step

    def _admit(self, columns: Array, signs: Array, bound: Array) -> None:
        """Add those of the columns that are independent; swap in the first if it is not."""
        for position, (j, sign) in enumerate(zip(columns, signs, strict=True)):
            value = 0.0
            inside, outside = self._split(j)
            while norm(outside) < 1e-13 or len(self.active) == self.capacity:
                # The active columns add up to this one: trading them for it leaves the fit
                # alone and lowers the penalty, until one of them reaches zero.
                direction = -sign * self._solve_R(inside)
                shrinking = np.flatnonzero(direction * self.signs < 0)
                if position or not len(shrinking):
                    return
                value += sign * self._advance(direction, shrinking)
                inside, outside = self._split(j)
            k, length = len(self.active), norm(outside)
            self.Q[:, k], self.R[:k, k], self.R[k, k] = outside / length, inside, length
            self.R[k, :k] = 0
            self.active, self.signs = np.append(self.active, j), np.append(self.signs, sign)
            self.v = np.append(self.v, value)
            if value:
                return

    def _split(self, j: int) -> tuple[Array, Array]:
        """Column j as Q · inside + outside. Gram-Schmidt is accurate if it is done twice."""
        Q = self.Q[:, : len(self.active)]
        inside = self.Z[:, j] @ Q
        outside = self.Z[:, j] - Q @ inside
        again = outside @ Q
        return inside + again, outside - Q @ again

    def _gap(self, r: Array, correlations: Array, bound: Array) -> float:
        """(primal - dual) / primal, with r, scaled back inside the bounds, as the dual point."""
        residuals = self.y - self.Z[:, self.active] @ self.v
        penalty = 2 * bound[self.active] @ np.abs(self.v)
        scale = (bound / np.maximum(np.abs(correlations) - 16 * EPS * norm(r), bound)).min()
        gap = norm(residuals - scale * r) ** 2 + (1 - scale) * penalty
        return gap / (residuals @ residuals + penalty)
