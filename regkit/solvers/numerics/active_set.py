"""The bookkeeping of the lasso's search (lasso.py), and the certificate of its answer.

It keeps Z = QR up to date as the active columns Z come and go. With it, ZᵀZ v = Zᵀy - (lam/2) γ
becomes Rv = Qᵀy - (lam/2) R⁻ᵀγ.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import blas, lapack, qr_delete

from regkit.solvers.data.columns import Columns
from regkit.solvers.data.design import Design
from regkit.solvers.data.inputs import Table
from regkit.solvers.numerics import rank
from regkit.solvers.numerics.linalg import EPS, Array, column_norms, norm
from regkit.solvers.numerics.reduction import Reduced
from regkit.solvers.numerics.solution import Solution
from regkit.solvers.numerics.threads import by_blocks

GAP_LIMIT = 1e-10
STRIDE = 0.3  # among near-dependent columns, a longer stride in lam lets in many that must leave
SCREEN = 100  # columns to try first


class QR:
    """Works on the columns themselves, so it loses nothing when they are nearly dependent."""

    def __init__(self, data: Reduced) -> None:
        self.data, self.r, size = data, data.y, min(data.X.shape)
        self.Q = np.empty((len(data.y), size), order="F")
        self.R = np.zeros((size, size), order="F")

    def solve_R(self, b: Array, transpose: bool = False) -> Array:
        return lapack.dtrtrs(self.R[:, : len(b)], b, 0, transpose)[0] if len(b) else b

    def project(self, held_back: Array) -> Array:
        """Qᵀy. It also prepares `correlations` for the signs that give this R⁻ᵀγ."""
        Q, y = self.Q[:, : len(held_back)], self.data.y
        Qty = y @ Q
        # The residuals are outside + (lam/2) inside, which cannot cancel as y - Zv can.
        outside = y - Q @ Qty if len(Qty) < len(y) else 0 * y
        self.outside, self.inside = outside - Q @ (outside @ Q), Q @ held_back
        return Qty

    def correlations(self, lam: float, Rv: Array) -> tuple[Array, float]:
        """Xᵀr at the solution, and the length of the vector whose rounding it carries."""
        self.r = self.outside + lam / 2 * self.inside
        return self.r @ self.data.X, norm(self.r)

    def remove(self, position: int, k: int) -> None:
        if position < k - 1:
            Q, R = qr_delete(self.Q[:, :k], self.R[:k, :k], position, 1, "col", True, False)
            self.Q[:, : k - 1], self.R[: k - 1, : k - 1] = Q[:, : k - 1], R[: k - 1]

    def extend(self, new: Array, k: int) -> int:
        """Add columns until one depends on those before it; say how many went in."""
        Q, A = self.Q[:, :k], self.data.X[:, new[: len(self.R) - k]]
        if not A.size:
            return 0
        inside = Q.T @ A  # Gram-Schmidt is accurate if it is done twice
        A -= Q @ inside
        again = Q.T @ A
        A -= Q @ again
        factored, tau = lapack.dgeqrf(A, lwork=64 * A.shape[1])[:2]
        # Stop at a column that the active ones give, or that cancels against the other new ones.
        left, lengths = np.abs(factored.diagonal()), self.data.lengths[new[: len(tau)]]
        sound = (left > 1e-14 * lengths) & (left > 1e-2 * np.abs(A).max(0))
        count = len(left) if sound.all() else int(sound.argmin())
        if count:
            end = k + count
            self.Q[:, k:end] = lapack.dorgqr(factored[:, :count], tau[:count], 64 * count)[0]
            self.R[:k, k:end] = (inside + again)[:, :count]
            self.R[k:end, k:end] = factored[:count, :count]  # only the triangle is ever read
        return count


class Cholesky(QR):
    """The same R from XᵀX, in a third of the time, for columns that are far from dependent.

    In place of Q it keeps [X y]ᵀQ, which is all that the search needs of it.
    """

    def __init__(self, data: Reduced) -> None:
        super().__init__(data)
        assert data.products is not None
        self.XtX, self.Xty, self.size = data.products.XtX, data.products.Xty, norm(data.y)

    def project(self, held_back: Array) -> Array:
        return self.Q[-1, : len(held_back)]

    def correlations(self, lam: float, Rv: Array) -> tuple[Array, float]:
        return self.Xty - self.Q[:, : len(Rv)].dot(Rv)[:-1], self.size

    def extend(self, new: Array, k: int) -> int:
        end, inside = k + len(new), self.Q[new, :k].T
        left = self.Q[:, k:end]  # products with what the active columns leave of the new ones
        left[:-1], left[-1] = self.XtX[new].T, self.Xty[new]
        left -= self.Q[:, :k].dot(inside)
        self.R[:k, k:end], self.R[k:end, k:end] = inside, (corner := lapack.dpotrf(left[new])[0])
        left[:] = blas.dtrsm(1, corner, left, side=1)
        return len(new)


class ActiveSet:
    """The columns with nonzero weights v and signs γ, and the correlations g = Xᵀr of all."""

    def __init__(self, data: Reduced, factor: type[QR] = QR) -> None:
        self.data, self.factor, self.lengths = data, factor(data), data.lengths
        self.stride = 0.0 if data.products else STRIDE
        self.columns, self.signs, self.v = np.zeros(0, int), np.zeros(0), np.zeros(0)
        self.g = data.y @ data.X
        # A constant column can do nothing that the intercept does not do for free.
        self.varying = self.lengths > rank.noise(data.design, self.lengths)
        self.slack = np.where(self.varying, 16 * EPS * self.lengths, np.inf)
        self.rounding = self.slack * norm(data.y)  # in each entry of g
        self.lam = self.lam_max = 2 * np.abs(self.g[self.varying]).max(initial=0.0)
        self.slope, self.seen, self.prepared = 0 * self.g, set[bytes](), np.zeros(0)

    def approach(self, lam: float) -> Iterator[float]:
        """The lams at which to search, on the way down to this one."""
        while lam < (last := self.lam):
            far = lam + 1e-30 * self.lam_max < self.stride * last < np.inf
            self.lam, g = STRIDE * last if far else lam, self.g
            # g is piecewise linear in lam, so we can guess which columns come in next.
            guess = g + self.slope * (self.lam - last)
            self.admit(np.abs(guess) > self.lam / 2 + self.rounding, guess, guessed=True)
            self.seen.clear()
            yield self.lam
            self.slope = (self.g - g) / (self.lam - last)

    def solve(self, lam: float) -> Array:
        if self.signs is not self.prepared:  # this much holds until the signs change
            self.prepared, self.held_back = self.signs, self.factor.solve_R(self.signs, True)
            self.Qty = self.factor.project(self.held_back)
        self.Rv = self.Qty - lam / 2 * self.held_back
        return self.factor.solve_R(self.Rv)

    def move_to(self, v: Array) -> None:
        """Take the weights that `solve` gave, and find g there."""
        self.g, size = self.factor.correlations(self.lam, self.Rv)
        self.v, self.rounding = v, self.slack * size

    def move_towards(self, target: Array, crossing: Array) -> float:
        """Move until a weight reaches zero, and drop its column. Return the share of the way."""
        direction, crossing = target - self.v, np.flatnonzero(crossing)
        steps = np.abs(self.v[crossing]) / np.maximum(np.abs(direction[crossing]), 1e-300)
        step, keep, k = steps.min(), np.ones(len(self.v), bool), len(self.v)
        for position in crossing[steps == step][::-1]:
            self.factor.remove(position, k)
            keep[position], k = False, k - 1
        self.v = (self.v + step * direction)[keep]
        self.columns, self.signs = self.columns[keep], self.signs[keep]
        return step

    def admit(self, wanted: Array, g: Array, guessed: bool = False) -> bool:
        """Let in some of the wanted columns, those most over the limit first. False if none."""
        wanted[self.columns] = False
        new = wanted.nonzero()[0]
        if not len(new):
            return False
        if not guessed:
            if (state := np.sort(self.columns).tobytes()) in self.seen:
                self.slack *= 2  # only rounding can bring a set back, so allow for more of it
            self.seen.add(state)
        if len(new) > 1:
            excess = (np.abs(g[new]) - self.lam / 2) / self.lengths[new]
            new = new[np.argsort(-excess)[: 8 + len(self.signs) // 2]]
        s, v = np.sign(g[new]), np.zeros(len(new))
        while not (count := self.factor.extend(new, len(self.signs))) and not guessed:
            # The active columns add up to the first new one. Trading them for it leaves the fit
            # alone and lowers the penalty, until one of them reaches zero.
            inside = self.data.X[:, new[0]] @ self.factor.Q[:, : len(self.signs)]
            direction = -s[0] * self.factor.solve_R(inside)
            if not (shrinking := direction * self.signs < 0).any():
                return False
            v[0] += s[0] * self.move_towards(self.v + direction, shrinking)
        self.columns = np.concatenate((self.columns, new[:count]))
        self.signs = np.concatenate((self.signs, s[:count]))
        self.v = np.concatenate((self.v, v[:count]))
        return True

    def follow(self, lams: Array, search: Callable) -> tuple[Array, Array]:
        """The weights and the duality gap at each lam. Each search starts where the last ended."""
        X, y = self.data.X, self.data.y
        coefs, duals = np.zeros((len(lams), X.shape[1])), np.zeros((len(lams), len(y)))
        for k in np.argsort(-lams)[: np.count_nonzero(lams)]:
            for stop in self.approach(lams[k]):
                search(self, stop)
            coefs[k, self.columns], duals[k] = self.v, self.factor.r

        gaps, solved = np.zeros(len(lams)), (lams > 0) & (lams < self.lam_max)
        used, size = np.flatnonzero(coefs.any(axis=0)), norm(y) or 1.0
        unit = self.lengths[used]
        V = coefs[:, used] * unit / size
        # Zero the weights that only rounding kept from zero.
        ties = np.abs(V) < 64 * EPS * np.abs(V).max(axis=1, initial=0, keepdims=True)
        V[ties], coefs[:, used] = 0, np.where(ties, 0, coefs[:, used])
        Z, bounds = X[:, used] / unit, lams[solved, None] / 2 / size / unit
        exact = None if isinstance(self.factor, Cholesky) else duals[solved] / size
        gaps[solved] = duality_gaps(Z, y / size, V[solved], bounds, exact)
        return coefs, gaps


def certified(data: Reduced, lams: Array, search: Callable) -> tuple[Array, Array]:
    """The weights and the duality gap at each lam above 0, by the quickest factor that will do."""
    for factor in (Cholesky, QR) if data.products else (QR,):
        coefs, gaps = ActiveSet(data, factor).follow(lams, search)
        if gaps.max() < GAP_LIMIT:
            return coefs, gaps
    raise rank.lost_in_rounding(data.design, lams[~(gaps < GAP_LIMIT)].max())


def duality_gaps(Z: Array, y: Array, V: Array, bounds: Array, duals: Array | None) -> Array:
    """(primal - dual) / primal for ‖y - Zv‖² + 2 Σⱼ boundⱼ |vⱼ|, for each row v of V.

    The dual point is the residual, or a more accurate copy in `duals`, scaled back until every
    |zⱼᵀr| is within its bound, give or take its rounding. y and the columns have length 1.
    """
    r = y - V @ Z.T
    duals = r if duals is None else duals
    g, slack = duals @ Z, 16 * EPS * column_norms(duals.T)[:, None]
    scale = (bounds / np.maximum(np.abs(g) - slack, bounds)).min(1, initial=1.0, keepdims=True)
    unearned = np.maximum(bounds - scale * g * np.sign(V) - slack, 0)
    gaps = np.square(r - scale * duals).sum(axis=1) + 2 * (unearned * np.abs(V)).sum(axis=1)
    primal = np.square(r).sum(axis=1) + 2 * (bounds * np.abs(V)).sum(axis=1)
    return gaps / np.maximum(primal, 1e-16)  # in an exact fit, the objective is only rounding


def screened(design: Design, lam: float, search: Callable) -> tuple[Solution, float]:
    """Solve on the most promising columns, adding more until no other has |g| above lam/2."""

    def solve(part: Design) -> tuple[Solution, float]:
        data = Reduced(part)
        (w,), (gap,) = certified(data, np.array([lam]), search)
        return data.solution(w, data.r_and_Xtr(w)[0]), float(gap)

    if design.d <= 2 * SCREEN:
        return solve(design)
    chosen, r = np.zeros(design.d, bool), design.y - design.y_bar
    while (g := _correlations(design, r) * ~chosen).max() > lam / 2 or not chosen.any():
        if chosen.any() and not design.wide and np.sum(g > lam / 2) > design.d / 4:
            return solve(design)  # too few zeros for screening to pay
        chosen[np.argsort(-g)[: max(SCREEN, chosen.sum())]] = True
        table = Table(design.X[:, chosen], None, design.precision()[chosen])
        columns = Columns(None, chosen.sum(), design.ones)
        solution, gap = solve(Design(table, design.y, design.weights, columns))
        r = solution.residuals
    theta, (mu, scales) = np.zeros(design.ones + design.d), np.zeros((2, design.d))
    theta[np.insert(chosen, 0, [True] * design.ones)] = solution.theta
    mu[chosen], scales[chosen] = solution.mu, solution.scales
    return Solution(design.columns, mu, solution.y_bar, scales, theta, r), gap


def _correlations(design: Design, r: Array) -> Array:
    """|X̃ᵀr|, rounded up by what a large offset may have cost."""
    r = r if design.weights is None else r * design.weights
    Xtr = sum(by_blocks(lambda rows: np.dot(r[rows], design.X[rows]), design.n, design.d // 8))
    return np.abs(Xtr - r.sum() * design.mu) + 8 * EPS * np.abs(r).sum() * np.abs(design.mu)
