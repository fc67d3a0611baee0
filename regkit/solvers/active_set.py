"""The search behind the lasso: minimise ‖y - Zv‖² + 2 lam Σⱼ priceⱼ |vⱼ|.

Once we know which coefficients are nonzero, and their signs, the lasso is a linear system
(lectures/08-lasso). An active-set method searches for that set, so its zeros are exact and the
rest are right to rounding. It keeps a triangular factor R of the active columns up to date.
"""

import numpy as np
import scipy.linalg
from scipy.linalg import lapack

from regkit.solvers.linalg import EPS, Array, norm


class Factor:
    """R, with RᵀR = Z[:, active]ᵀ Z[:, active], in the top left corner of a larger array."""

    def __init__(self, Z: Array, y: Array) -> None:
        self.Z, self.y, self.capacity = Z, y, min(Z.shape)
        self.R = np.zeros((self.capacity, self.capacity), order="F")
        self.pull = y @ Z  # Zᵀr, for the latest residual r
        self.noise = 16 * EPS  # the rounding error in that

    def solve_R(self, b: Array, transpose: bool = False) -> Array:
        return lapack.dtrtrs(self.R[:, : len(b)], b, 0, transpose)[0] if len(b) else b


class CholeskyFactor(Factor):
    """Works from ZᵀZ alone: quick, and right when the columns are far from dependent."""

    def __init__(self, Z: Array, y: Array) -> None:
        super().__init__(Z, y)
        self.G, self.c = Z.T @ Z, self.pull
        self.rows = np.empty_like(self.G)  # the active columns' rows of G

    def minimise(self, active: Array, force: Array) -> Array:
        """Solve the optimality conditions RᵀR v = Zᵀy - force."""
        return self.solve_R(self.solve_R(self.c[active] - force, True))

    def update_pull(self, v: Array) -> None:
        self.pull = self.c - v @ self.rows[: len(v)]

    def extend(self, active: Array, columns: Array) -> int:
        k, end = len(active), len(active) + len(columns)
        self.rows[k:end] = rows = self.G.take(columns, axis=0)
        self.R[:k, k:end] = above = self.solve_R(rows.take(active, axis=1).T, True)
        self.R[k:end, k:end] = lapack.dpotrf(rows.take(columns, axis=1) - above.T @ above)[0]
        return len(columns)

    def remove(self, position: int, k: int) -> None:
        R, later = self.R, slice(position + 1, k)
        if position < k - 1:  # fold the leaving row into the triangle below it
            row = R[position : position + 1, later]
            below = lapack.dtpqrt(0, min(8, row.size), R[later, later], row)[0]
            R[:position, position : k - 1] = R[:position, later]
            R[position : k - 1, position : k - 1] = below
            self.rows[position : k - 1] = self.rows[later]


class QRFactor(Factor):
    """Keeps Q too, so that wide, nearly dependent or badly scaled columns cost no accuracy."""

    def __init__(self, Z: Array, y: Array) -> None:
        super().__init__(Z, y)
        self.Q = np.empty((len(Z), self.capacity), order="F")

    def minimise(self, active: Array, force: Array) -> Array:
        self.z, self.held_back = self.y @ self.Q[:, : len(active)], self.solve_R(force, True)
        return self.solve_R(self.z - self.held_back)

    def update_pull(self, v: Array) -> None:
        Q = self.Q[:, : len(v)]
        outside = self.y - Q @ self.z if len(v) < len(Q) else 0 * self.y
        self.r = outside + Q @ (self.held_back - outside @ Q)
        self.pull, self.noise = self.r @ self.Z, 16 * EPS * norm(self.r)

    def split(self, j: int, k: int) -> tuple[Array, Array]:
        """Column j as Q · inside + outside. Gram-Schmidt is accurate if it is done twice."""
        Q, column = self.Q[:, :k], self.Z[:, j].copy()
        inside = column @ Q
        outside = column - Q @ inside
        again = outside @ Q
        return inside + again, outside - Q @ again

    def extend(self, active: Array, columns: Array) -> int:
        """Append columns until one depends on those before it, and say how many went in."""
        for count, j in enumerate(columns):
            k = len(active) + count
            inside, outside = self.split(j, k)
            if (length := norm(outside)) < 1e-14 or k == self.capacity:
                return count
            self.Q[:, k], self.R[:k, k], self.R[k, k] = outside / length, inside, length
            self.R[k, :k] = 0
        return len(columns)

    def remove(self, position: int, k: int) -> None:
        if position < k - 1:
            Q, R = self.Q[:, :k], self.R[:k, :k]
            Q, R = scipy.linalg.qr_delete(Q, R, position, 1, "col", True, False)
            self.Q[:, : k - 1], self.R[: k - 1, : k - 1] = Q[:, : k - 1], R[: k - 1]


class ActiveSet:
    """The nonzero coefficients v and their signs. Every step lowers the objective."""

    def __init__(self, factor: CholeskyFactor | QRFactor) -> None:
        self.factor = factor
        self.active, self.signs, self.v = np.zeros(0, int), np.zeros(0), np.zeros(0)
        self.history: list[tuple[float, Array]] = []  # lam and Zᵀr at the last two solutions

    def solve(self, lam: float, price: Array) -> None:
        factor, bound = self.factor, lam * price
        if len(self.history) == 2 and self.history[0][0] > self.history[1][0]:
            # Zᵀr is piecewise linear in lam, so we can guess which columns come in next.
            (earlier, before), (last, pull) = self.history
            guess = pull + (pull - before) * ((lam - last) / (last - earlier))
            self._admit(guess, bound + factor.noise, False)
        seen, doubt = set(), 1.0
        while True:
            self._descend(bound)
            factor.update_pull(self.v)
            if not self._admit(factor.pull, bound + doubt * factor.noise, True):
                break
            if (state := hash(np.sort(self.active).tobytes())) in seen:
                doubt *= 2  # only rounding can bring a set back, so allow for more of it
            seen.add(state)
        self.history = [*self.history[-1:], (lam, factor.pull)]

    def _descend(self, bound: Array) -> None:
        """Minimise over the active columns, dropping those that reach zero on the way."""
        while True:
            target = self.factor.minimise(self.active, bound[self.active] * self.signs)
            wrong = (target * self.signs <= 0).nonzero()[0]
            if not len(wrong):
                self.v = target
                return
            self._advance(target - self.v, wrong)

    def _advance(self, direction: Array, shrinking: Array) -> float:
        """Move v along `direction` until a coefficient reaches zero, and drop that one."""
        steps = np.abs(self.v[shrinking]) / np.maximum(np.abs(direction[shrinking]), 1e-300)
        step, keep = steps.min(), np.ones(len(self.v), bool)
        leaving = shrinking[steps == step]
        for gone, position in enumerate(leaving[::-1]):
            self.factor.remove(position, len(keep) - gone)
        keep[leaving] = False
        self.v = (self.v + step * direction)[keep]
        self.active, self.signs = self.active[keep], self.signs[keep]
        return step

    def _admit(self, pull: Array, bound: Array, must: bool) -> bool:
        """Let in columns whose |zⱼᵀr| is above its bound. At the optimum there are none."""
        factor = self.factor
        excess = np.abs(pull) - bound
        excess[self.active] = 0
        columns = (excess > 0).nonzero()[0]
        if not len(columns):
            return False
        if len(columns) > 1:
            columns = columns[(-excess[columns]).argsort()[: 8 + len(self.active) // 2]]
        signs, values = np.sign(pull[columns]), np.zeros(len(columns))
        count = factor.extend(self.active, columns)
        while must and not count and isinstance(factor, QRFactor):
            # The active columns add up to the first one. Trading them for it leaves the fit
            # alone and lowers the penalty, until one of them reaches zero.
            direction = -signs[0] * factor.solve_R(factor.split(columns[0], len(self.v))[0])
            shrinking = (direction * self.signs < 0).nonzero()[0]
            if not len(shrinking):
                return False
            values[0] += signs[0] * self._advance(direction, shrinking)
            count = factor.extend(self.active, columns[:1])
        self.active = np.concatenate((self.active, columns[:count]))
        self.signs = np.concatenate((self.signs, signs[:count]))
        self.v = np.concatenate((self.v, values[:count]))
        return True
