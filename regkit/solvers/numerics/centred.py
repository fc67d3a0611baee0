"""Products with the centred data, X̃ = X - μ and ỹ = y - ȳ, a block of rows at a time.

Centring changes only the intercept (lecture 3), and saves the digits that a large offset would
cost. With weights, each row of X̃ and ỹ is also multiplied by the square root of its weight.
"""

from functools import reduce
from operator import iadd

import numpy as np
from scipy.linalg import LinAlgError

from regkit.solvers.data.design import Design
from regkit.solvers.data.inputs import reserve
from regkit.solvers.numerics.linalg import HUGE, TINY, Array, cholesky, cholesky_solve, invert
from regkit.solvers.numerics.solution import Solution
from regkit.solvers.numerics.threads import by_blocks

# How many times its rounding error a quick answer may lose: 5e-14 in all. Large problems are
# allowed 1e-12, because for them the careful way takes a time that one would notice.
LOSS, LARGE_LOSS = 225, 4500
SMALL_OFFSET = 20  # standard deviations: over many rows, the rounding that this adds averages out


class Centred:
    """What a solver for w needs in order to finish: the residuals and the intercept."""

    design: Design
    lengths: Array  # of the columns of X - mu
    # The design's means are rounded. These are the tiny means that X - mu and y - y_bar still have.
    x_left: Array
    y_left: float

    def r_and_Xtr(self, w: Array) -> tuple[Array, Array]:
        """r = ỹ - X̃w, unweighted, and X̃ᵀr."""
        design, r = self.design, np.empty(self.design.n)
        small = np.abs(design.mu) * design.root_total <= SMALL_OFFSET * self.lengths
        # Subtracting mu from each row is most of the work, so a small one is taken off afterwards.
        afterwards = design.large and design.X.flags.forc and small.all()
        left = self.x_left + design.mu * afterwards
        level = self.y_left - left @ w

        def part(rows: slice) -> tuple[Array, float]:
            X = design.X[rows]
            X = X.astype(float, copy=False) if afterwards else X - design.mu
            r[rows] = design.y[rows] - design.y_bar - X @ w - level
            weighted = r[rows] if design.weights is None else r[rows] * design.weights[rows]
            # `dot` would copy a slice of columns.
            return np.dot(weighted, X) if X.flags.forc else weighted @ X, weighted.sum()

        Xtr, total = map(sum, zip(*by_blocks(part, design.n, design.d), strict=True))
        return r, Xtr - total * left

    def intercepts(self, coefs: Array) -> Array:
        """b = ȳ - μᵀw, for each row of coefficients."""
        return self.design.y_bar + (self.y_left - coefs @ self.x_left) - coefs @ self.design.mu

    def errors(self, X: Array, y: Array, coefs: Array) -> Array:
        """y - f(x) on other rows, with a column for each row of coefficients."""
        errors = (self.design.mu - X) @ coefs.T
        errors += (y - self.design.y_bar)[:, None] - (self.y_left - coefs @ self.x_left)
        return errors

    def solution(self, w: Array, r: Array, root: Array | None = None) -> Solution:
        """Put back the intercept, in w and in a square root of (X̃ᵀX̃ + lam I)⁻¹."""
        design = self.design
        if design.ones:  # the residuals should have mean 0: what they do have corrects it
            w = np.concatenate(([self.y_left - self.x_left @ w + design.share @ r], w))
        if design.ones and root is not None:
            inner, root = root, np.zeros((len(root) + 1, root.shape[1] + 1), order="F")
            root[0, 0], root[0, 1:] = 1 / design.root_total, -self.x_left @ inner
            root[1:, 1:] = inner
        scales = self.lengths / design.root_total
        return Solution(design.columns, design.mu, design.y_bar, scales, w, r, root)


class Products(Centred):
    """X̃ᵀX̃, X̃ᵀỹ and ỹᵀỹ. It raises LinAlgError where these are no use."""

    def __init__(self, design: Design) -> None:
        if design.wide or not design.d:
            raise LinAlgError("There are more columns than rows, or none.")
        if design.large:
            reserve(design.d, design.d, "XᵀX", "use fewer columns")

        def part(rows: slice) -> tuple:
            one, X, y = design.block(rows)
            return np.dot(X.T, X), np.dot(y, X), y @ y, np.dot(one, X), one @ y

        parts = by_blocks(part, design.n, design.d, at_least=8 * design.d)
        XtX, Xty, yty, x_sum, y_sum = [reduce(iadd, sums) for sums in zip(*parts, strict=True)]
        self.design, self.lengths = design, np.sqrt(XtX.diagonal())
        if not (yty > TINY and XtX.trace() + yty < HUGE):
            raise LinAlgError("y is constant, or the squares leave the range of a float.")
        per_weight = design.ones / design.root_total**2
        self.x_left, self.y_left = x_sum * per_weight, y_sum * per_weight
        XtX -= x_sum[:, None] * self.x_left
        self.XtX, self.Xty, self.yty = XtX, Xty - x_sum * self.y_left, yty - y_sum * self.y_left

    def triangle(self, R: Array, z: Array) -> Array:
        """The R of [1 X y] = QR, from the R of X̃ and z = Qᵀỹ."""
        whole = np.zeros((len(R) + 2, len(R) + 2))
        whole[0] = self.design.root_total * np.concatenate(([1], self.x_left, [self.y_left]))
        whole[1:-1, 1:-1], whole[1:-1, -1], whole[-1, -1] = R, z, max(self.yty - z @ z, 0) ** 0.5
        return whole if self.design.ones else whole[1:, 1:]

    def solve_again(self, root: Array, w: Array) -> Solution:
        """Correct w and root = R⁻¹ by a fit to Q = X̃R⁻¹, which is too near orthonormal to lose."""
        design, r, left = self.design, np.empty(self.design.n), self.x_left @ root

        def part(rows: slice) -> tuple[Array, ...]:
            one, X, y = design.block(rows)
            Q, r[rows] = X @ root, y - X @ w - (self.y_left - self.x_left @ w) * one
            return np.dot(Q.T, Q), np.dot(r[rows], Q), r[rows] @ one

        QtQ, Qtr, total = map(sum, zip(*by_blocks(part, design.n, design.d), strict=True))
        R = cholesky(QtQ - design.root_total**2 * np.outer(left, left))
        step = root @ cholesky_solve(R, Qtr - total * left)
        return self.solution(w + step, r / design.root, root @ invert(R))
