"""The data of a linear fit: features applied, centred, weighted, and served in blocks.

Centring changes only the intercept (lectures/03-offset), and saves the digits that a large
offset would cost. Weights multiply each row by their square root (lectures/04-maximum-likelihood).
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from regkit.solvers import inputs, reduction, threads
from regkit.solvers.columns import Columns
from regkit.solvers.features import Polynomial, feature_map
from regkit.solvers.linalg import CACHE, EPS, Array, norm, row_blocks

MANY_ROWS = 4_000  # beyond this, the mean of a sample of rows is shift enough
UNEQUAL = 1e6  # a ratio of weights at which the heavy rows' rounding may hide the light rows


class Design:
    """The matrix A = √weights · [1, X - shift, y - y_shift], without the 1 if no intercept.

    X has n rows and p columns, after features are applied and rows of weight 0 are dropped.
    `ones` counts the columns of ones: 1 with an intercept, 0 without.
    """

    def __init__(
        self, table: inputs.Table, y: Array, weights: Array | None, columns: Columns, ones: int
    ) -> None:
        self.table, self.columns, self.ones = table, columns, ones
        self.raw, self.X, self.y = table.values, columns.expand(table.values), y
        self.all_y, self.kept = y, None
        if columns.features is not None:
            columns.features.require_row_by_row(self.raw, self.X)
        if weights is not None and not weights.all():
            self.kept = kept = weights > 0
            self.raw, self.X, self.y, weights = self.raw[kept], self.X[kept], y[kept], weights[kept]
        self.n, self.p = self.X.shape
        self.wide = self.p + ones > self.n
        self.weights = weights
        self.root = None if weights is None else np.sqrt(weights)
        self.root_total = math.sqrt(self.n) if self.root is None else norm(self.root)
        self.shift, self.y_shift = self._centre()

    def _centre(self) -> tuple[Array, float]:
        """The means of X and y, or nearly: the column of ones takes up whatever is left."""
        if not self.ones:
            return np.zeros(self.p), 0.0
        if self.weights is None and self.n > MANY_ROWS:
            shift = self.X[:: self.n // 1000 | 1].mean(axis=0, dtype=float)
        else:
            shift = self.mean(self.X).astype(float)
        y_shift = float(self.mean(self.y))
        if abs(y_shift - self.y[0]) <= 1e-9 * abs(y_shift):  # a constant y must become exactly 0
            y_shift += float(self.mean(self.y - y_shift))
        return shift, y_shift

    @classmethod
    def read(
        cls, X: Any, y: Any, intercept: Any, weights: Any, features: Any, lam: float | None = None
    ) -> "Design":
        """Check a solver's arguments. Solvers that go on to XᵀX pass `lam`; a path passes ∞."""
        # Where XᵀX comes next, it shows up any NaN without a pass over X for the purpose.
        table = inputs.table(X, check_finite=False)
        n, d = table.values.shape
        if lam is None or n <= d + 1 or weights is not None or features is not None:
            inputs.require_finite(table.values, table.names, "X")
        if not n or not d:
            raise ValueError(f"X has no {'columns' if n else 'rows'}; a fit needs at least one.")
        target = inputs.per_row(y, "y", n, X)
        ones = int(inputs.flag(intercept, "intercept"))
        if weights is not None:
            inputs.require_same_order(y=y, weights=weights)
            weights = inputs.row_weights(weights, n, X)
        features = None if features is None else feature_map(features)
        origin = None
        # With an intercept and no penalty, powers of x - mean give the same fit, more accurately.
        if lam == 0 and ones and isinstance(features, Polynomial) and features.degree > 1:
            share = np.ones(n) if weights is None else weights / weights.max()
            origin = (share / share.sum()) @ table.values
        design = cls(table, target, weights, Columns(table.names, d, features, origin), ones)
        if not design.p + ones:
            raise ValueError("With no features and no intercept there is nothing to fit.")
        return design

    def subset(self, rows: Array) -> "Design":
        """The same problem on some of the rows."""
        weights = None if self.weights is None else self.weights[rows]
        table = inputs.Table(self.raw[rows], self.table.names, self.table.single)
        return Design(table, self.y[rows], weights, self.columns, self.ones)

    @cached_property
    def heavy_first(self) -> Array | None:
        """If the weights are very unequal, the order in which a QR keeps the light rows' digits."""
        if self.weights is None or self.weights.max() < UNEQUAL * self.weights.min():
            return None
        return np.argsort(-self.weights, kind="stable")

    def unweighted(self) -> "Design":
        return Design(self.table._replace(values=self.raw), self.y, None, self.columns, self.ones)

    # Weighted sums

    @cached_property
    def share(self) -> Array:
        """Each row's share of the total weight."""
        if self.root is None:
            return np.full(self.n, 1 / self.n)
        return (self.root / self.root_total) ** 2

    def mean(self, values: Array) -> Array:
        if self.root is None and values.ndim == 1:
            return values.sum() / self.n
        return self.share.astype(values.dtype, copy=False) @ values

    def length(self, v: Array) -> float:
        """√(Σ weights · v²)."""
        return norm(v if self.root is None else self.root * v)

    def spread(self) -> float:
        """The square root of the total sum of squares."""
        deviations = self.y - self.y_shift
        if self.ones:
            deviations -= self.mean(deviations)
        return self.length(deviations)

    # The matrix A, and products with it

    @cached_property
    def blocks(self) -> list[slice]:
        """A is built a block of rows at a time, so that X is never copied whole."""
        return list(row_blocks(self.n, self.p // 2 + 1, at_least=min(512, 2**20 // (self.p + 1))))

    @cached_property
    def _shifts(self) -> Array:
        """What `block` subtracts, in its layout: numpy is slow to broadcast a short row."""
        row = np.concatenate(([0.0] * self.ones, self.shift, [self.y_shift]))
        if len(self.blocks) == 1 or self.p > 200:
            return row[None]
        return np.full((self.blocks[0].stop, len(row)), row, order=self._order)

    @property
    def _order(self) -> Any:
        return "F" if self.X.strides[0] < self.X.strides[1] else "C"

    def block(self, rows: slice | Array) -> Array:
        """Some rows of A."""
        X = self.X[rows]
        A = np.empty((len(X), self.ones + self.p + 1), order=self._order)
        A[:, 0] = 1.0
        A[:, self.ones : -1], A[:, -1] = X, self.y[rows]
        A -= self._shifts[: len(A)] if len(A) <= len(self._shifts) else self._shifts[0]
        if self.root is not None:
            A *= self.root[rows, None]
        return A

    @cached_property
    def gram(self) -> Array:
        """AᵀA."""
        G = self.gram_of(None)
        if not math.isfinite(G.trace()):
            inputs.require_finite(self.table.values, self.table.names, "X")
        return G

    def gram_of(self, T: Array | None) -> Array:
        """(AT)ᵀ(AT)."""
        inputs.reserve(self.p, self.p, "XᵀX", "use fewer columns")

        def part(rows: slice) -> Array:
            A = self.block(rows) if T is None else self.block(rows) @ T
            return np.dot(A.T, A)

        # Blocks shorter than they are wide would spend their time adding up the parts.
        blocks = self.blocks if self.p < 200 else row_blocks(self.n, CACHE, self.p + 400)
        return threads.total(part, blocks)

    @cached_property
    def householder(self) -> Array:
        """R of A = QR, stable whatever the condition number (lectures/06-singular-designs)."""
        blocks = row_blocks(self.n, CACHE, self._qr_rows)
        if (order := self.heavy_first) is None:
            return reduction.householder(self.block, blocks)
        return reduction.householder(lambda rows: self.block(order[rows]), blocks)

    @cached_property
    def reduced(self) -> reduction.Reduced:
        """The same problem with no intercept, on at most p + 1 rows."""
        if self.p + self.ones >= self.n:
            return reduction.from_rows(self.block(slice(None)), self.ones, self.share)
        R = reduction.cholesky_if_safe(self.gram)
        return reduction.from_factor(self.householder if R is None else R, self.ones, R is not None)

    @cached_property
    def row_gram(self) -> Array:
        """XXᵀ for the reduced X: the smaller of the two products when the data are wide."""
        X = self.reduced.X
        with threads.all_threads(5 * len(X) * X.size):
            return X @ X.T

    def residuals(self, theta: Array, lengths: Array | None) -> tuple[Array, Array]:
        """r = y - y_shift - [1, X - shift] theta, and [1, X - shift]ᵀ (weights · r).

        Given the columns' lengths, it may skip a shift that is small beside them. Without
        them it takes every care.
        """
        ones, w, r = self.ones, theta[self.ones :], np.empty(self.n)
        direction = np.concatenate((-theta, [1.0]))

        def shifted(rows: slice) -> Array:
            A = self.block(rows)
            gradient = np.dot(np.dot(A, direction, out=r[rows]), A)
            if self.root is not None:
                r[rows] /= self.root[rows]
            return gradient[:-1]

        def unshifted(rows: slice) -> Array:
            X, part = self.X[rows].astype(float, copy=False), r[rows]
            np.subtract(self.y[rows], self.y_shift, out=part)
            part -= X @ w
            part -= (theta[0] - self.shift @ w) * ones
            part = part if self.weights is None else part * self.weights[rows]
            total = part.sum()
            pull = np.dot(part, X) if X.flags.forc else np.einsum("i,ij->j", part, X)  # no copy
            return np.concatenate(([total] * ones, pull - total * self.shift))

        # Over many rows, the little that small offsets add to the rounding averages out.
        offsets = np.abs(self.shift) * self.root_total if self.n > 2000 else None
        direct = offsets is not None and lengths is not None and (offsets <= 20 * lengths).all()
        blocks = self.blocks
        if lengths is None and len(blocks) < 64:  # shorter sums round less
            blocks = list(row_blocks(self.n, CACHE, max(self.n // 64, 256)))
        return r, threads.total(unshifted if direct else shifted, blocks)

    # How much of A is rounding

    @property
    def _qr_rows(self) -> int:
        """The rows that `householder` takes at a time: few, as rounding grows with the height."""
        return 256 + 8 * self.p

    @property
    def qr_error(self) -> float:
        """The relative error that `householder` may leave in a column, with a margin."""
        return EPS * (32 + min(self.n, self._qr_rows) / 6)

    def _uncentred(self, lengths: Array, offsets: Array) -> Array:
        """The lengths of the columns with their offsets, which is the size they were rounded at."""
        root = self.root_total
        if self.root is not None:  # the intercept takes up the error of one row, however heavy
            root = min(root, 2 * norm(np.delete(self.root, self.root.argmax())))
        return np.hypot(lengths, root * offsets)

    def noise(self, lengths: Array) -> Array:
        """How much of each centred column, of these lengths, may be mere rounding."""
        rounding, offsets = np.full(self.p, EPS), np.abs(self.shift)
        features, d = self.columns.features, self.columns.d
        if features is None or (isinstance(features, Polynomial) and features.degree):
            rounding[:d] = EPS if self.table.single is False else inputs.rounding(self.table)
            if self.columns.origin is not None:
                offsets[:d] += np.abs(self.columns.origin)
        return 2 * rounding * self._uncentred(lengths, offsets) + self.qr_error * lengths

    def blur(self, coefs: Array, lengths: Array) -> Array:
        """How far rounding in the columns, of these lengths, moves a fit, relative to y."""
        if self.columns.features is not None:  # they were rounded before they were centred
            lengths = self._uncentred(lengths, self.shift)
        return EPS * (np.abs(coefs) @ lengths) / (self.spread() or 1.0)


class Solution(NamedTuple):
    """The fitted function y_shift + [1, x - shift]ᵀ (theta + theta_low), and what came with it."""

    shift: Array
    y_shift: float
    theta: Array
    residuals: Array
    lengths: Array  # of the columns of X - shift
    root: Array | None = None  # root rootᵀ is the inverse of the matrix of the normal equations
    theta_low: Array | None = None
    correction: Array | None = None  # if given, the root is root @ correction, unrounded
