"""The lasso, its path and its k-fold cross-validation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from regkit.solvers import inputs
from regkit.solvers.active_set import ActiveSet, CholeskyFactor, QRFactor
from regkit.solvers.design import Columns, Design, Solution
from regkit.solvers.display import MAX_ROWS, Summary, show
from regkit.solvers.linalg import EPS, Array, column_norms, norm, row_blocks
from regkit.solvers.ols import unique_solution
from regkit.solvers.results import LinearFit, Path, linear_fields
from regkit.solvers.spectrum import too_ill_conditioned
from regkit.solvers.threads import numerical, total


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
        gap = "gap < 1e-10"  # or there would be no fit; its digits are rounding noise
        return self._table("Lasso", [f"lam = {show(self.lam)}", *self._facts(), nonzero, gap])


@numerical
def lasso(
    X: Any, y: Any, lam: float, *, intercept: bool = True, weights: Any = None, features: Any = None
) -> LassoFit:
    """Minimise Σᵢ weightᵢ (yᵢ - b - xᵢᵀw)² + lam ‖w‖₁. The intercept b is not penalised.

    Derived in lectures/08-lasso.
    """
    lam = inputs.number(lam, "lam")
    design = Design.read(X, y, intercept, weights, features, lam=None if lam else 0.0)
    if not lam:
        return LassoFit(**linear_fields(design, unique_solution(design)), lam=lam, gap=0.0)
    solution, gap = _screened(design, lam) if design.p > 200 else _Problem(design).solve(lam)
    return LassoFit(**linear_fields(design, solution), lam=lam, gap=gap)


def _screened(design: Design, lam: float) -> tuple[Solution, float]:
    """Solve on the most promising columns, adding more until no other has 2|xⱼᵀr| above lam."""
    chosen, r = np.zeros(design.p, bool), design.y - design.y_shift
    while (pull := np.where(chosen, 0, _pull(design, r))).max() > lam / 2 or not chosen.any():
        if chosen.any() and not design.wide and np.sum(pull > lam / 2) > design.p / 4:
            return _Problem(design).solve(lam)  # too few zeros for screening to pay
        chosen[np.argsort(-pull)[: max(100, chosen.sum())]] = True
        single = design.table.single if design.columns.features is None else False
        table = inputs.Table(design.X[:, chosen], None, np.broadcast_to(single, design.p)[chosen])
        part = Design(table, design.y, design.weights, Columns(None, chosen.sum()), design.ones)
        solution, gap = _Problem(part).solve(lam)
        r = solution.residuals
    theta, (shift, lengths) = np.zeros(design.ones + design.p), np.zeros((2, design.p))
    theta[np.insert(chosen, 0, [True] * design.ones)] = solution.theta
    shift[chosen], lengths[chosen] = solution.shift, solution.lengths
    return Solution(shift, solution.y_shift, theta, r, lengths), gap


def _pull(design: Design, r: Array) -> Array:
    """|x̃ⱼᵀr| for every column, rounded up by what a large offset may have cost."""
    r = r if design.weights is None else r * design.weights
    products = total(lambda rows: r[rows] @ design.X[rows], design.blocks)
    doubt = 8 * EPS * np.abs(r).sum() * np.abs(design.shift)
    return np.abs(products - r.sum() * design.shift) + doubt


@numerical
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
    design = Design.read(X, y, intercept, weights, features, lam=np.inf)
    inputs.require_same_order(X=X, y=y, weights=weights, folds=folds)
    labels = None if folds is None else _fold_labels(folds, design)
    problem = _Problem(design)
    lams = problem.default_lams() if lams is None else inputs.penalties(lams)
    inputs.reserve(len(lams), design.p, "The path", "use fewer lams")
    coefs, gaps = problem.path(lams)
    intercepts = design.y_shift + problem.reduced.levels(coefs) - coefs @ design.shift
    names = design.columns.names(design.p)
    if labels is None:
        return Path("Lasso", lams, coefs, intercepts, None, None, None, names, gaps)
    errors = [_held_out_error(design, labels == k, lams) for k in range(labels.max() + 1)]
    cv_error = np.sum(errors, axis=0)
    lam = Path.choose(lams, cv_error, design)
    k = np.argmax(lams == lam)
    best = LassoFit(**linear_fields(design, problem.solution(coefs[k])), lam=lam, gap=gaps[k])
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
    used = labels if design.kept is None else labels[design.kept]
    labels = np.unique(used, return_inverse=True)[1]
    if not labels.any():
        raise ValueError("folds puts every row in the same fold; use at least two labels.")
    return labels


def _held_out_error(design: Design, held_out: Array, lams: Array) -> Array:
    """One fold's part of the mean squared error."""
    rest = design.subset(~held_out)
    problem = _Problem(rest)
    coefs, _ = problem.path(lams)
    levels, test = problem.reduced.levels(coefs), np.flatnonzero(held_out)

    def part(block: slice) -> Array:
        rows = test[block]
        errors = (design.X[rows] - rest.shift) @ coefs.T
        errors += levels
        errors -= (design.y[rows] - rest.y_shift)[:, None]
        return design.share[rows] @ np.square(errors, out=errors)

    return total(part, row_blocks(len(test), max(design.p, len(lams)), at_least=256))


class _Problem:
    """The lasso as ‖y - Zv‖² + 2 lam Σⱼ priceⱼ |vⱼ|, with y and the columns of Z of length 1."""

    def __init__(self, design: Design) -> None:
        self.design, self.reduced = design, design.reduced
        X, y = self.reduced.X, self.reduced.y
        self.lengths, self.y_length = column_norms(X), norm(y) or 1.0
        # A constant column can do nothing that the intercept does not do for free.
        self.usable = np.flatnonzero(self.lengths > design.noise(self.lengths))
        self.unit = self.lengths[self.usable]
        self.Z = (X if len(self.unit) == design.p else X[:, self.usable]) / self.unit
        self.y = y / self.y_length
        self.lam_max = 2 * self.y_length * (np.abs(self.y @ self.Z) * self.unit).max(initial=0.0)

    def default_lams(self) -> Array:
        """100 values down from the least lam that gives all zeros, lower if units differ."""
        units = self.unit.min() / self.unit.max() if len(self.unit) else 1.0
        lowest = (1e-2 if self.design.wide else 1e-3) * units
        return (self.lam_max or 1.0) * np.geomspace(1, lowest, 100)

    def solve(self, lam: float) -> tuple[Solution, float]:
        coefs, gaps = self.path(np.array([lam]))
        return self.solution(coefs[0]), float(gaps[0])

    def solution(self, coef: Array) -> Solution:
        design = self.design
        theta = np.append([self.reduced.levels(coef)] * design.ones, coef)
        residuals, _ = design.residuals(theta, self.lengths)
        return Solution(design.shift, design.y_shift, theta, residuals, self.lengths)

    def path(self, lams: Array) -> tuple[Array, Array]:
        """Coefficients and relative duality gaps. Each solution starts from the one before."""
        Z, y, easy = self.Z, self.y, self.reduced.well_conditioned
        factor = CholeskyFactor(Z, y) if easy else QRFactor(Z, y)
        search, reached = ActiveSet(factor), self.lam_max
        price = 0.5 / self.y_length / self.unit
        V, duals = np.zeros((len(lams), len(price))), np.zeros((len(lams), len(y)))
        solved = np.flatnonzero((lams > 0) & (lams < self.lam_max))
        for k in solved[np.argsort(-lams[solved])]:
            # Long strides let in many columns that only have to leave again.
            while not easy and 1e-30 * self.lam_max + lams[k] < 0.3 * reached < np.inf:
                search.solve(reached := 0.3 * reached, price)
            search.solve(reached := lams[k], price)
            V[k, search.active] = search.v
            if isinstance(factor, QRFactor):
                duals[k] = factor.r

        used = np.flatnonzero(V.any(axis=0))
        V = V[:, used]
        V[np.abs(V) < 64 * EPS * np.abs(V).max(1, initial=0, keepdims=True)] = 0  # exact ties
        gaps, coefs = np.zeros(len(lams)), np.zeros((len(lams), self.design.p))
        bounds = lams[solved, None] * price[used]
        gaps[solved] = _gaps(Z[:, used], y, V[solved], bounds, None if easy else duals[solved])
        coefs[:, self.usable[used]] = V * self.y_length / self.unit[used]
        if not gaps.max() < 1e-10:
            raise too_ill_conditioned(lams[~(gaps < 1e-10)].max())
        if not lams.all():
            coefs[lams == 0] = unique_solution(self.design).theta[self.design.ones :]
        return coefs, gaps


def _gaps(Z: Array, y: Array, V: Array, bounds: Array, duals: Array | None) -> Array:
    """(primal - dual) / primal for each row of V, on the columns that were ever nonzero.

    The dual point is the residual (or a more accurate copy of it), scaled back until every
    |zⱼᵀr| is within its bound, give or take the rounding of that product.
    """
    residuals = y - V @ Z.T
    slack = 16 * EPS * (1 + np.abs(V).sum(axis=1) if duals is None else column_norms(duals.T))
    duals = residuals if duals is None else duals
    pull, slack = duals @ Z, slack[:, None]
    scale = (bounds / np.maximum(np.abs(pull) - slack, bounds)).min(1, initial=1.0, keepdims=True)
    unearned = np.maximum(bounds - scale * pull * np.sign(V) - slack, 0)
    gaps = np.square(residuals - scale * duals).sum(axis=1) + 2 * (unearned * np.abs(V)).sum(axis=1)
    penalty = 2 * (bounds * np.abs(V)).sum(axis=1)
    # In an exact fit the objective itself is only rounding.
    return gaps / np.maximum(np.square(residuals).sum(axis=1) + penalty, 1e-16)
