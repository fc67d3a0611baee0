"""The data of a linear fit: features applied, centred, weighted, and served in blocks.

Centring changes only the intercept (lectures/03-offset), and saves the digits that a large
offset would cost. Weights multiply each row by their square root (lectures/04-maximum-likelihood).
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from regkit.solvers import inputs, threads
from regkit.solvers.features import FeatureMap, Polynomial, feature_map
from regkit.solvers.linalg import (
    CACHE,
    EPS,
    Array,
    inverse_triangle,
    norm,
    power_of_two,
    qr_triangle,
    row_blocks,
)
from regkit.solvers.twofold import Pair, SlicedMatrix, add


@dataclass(frozen=True)
class Columns:
    """How raw inputs become the columns of a fit. A fit keeps this, and none of the data."""

    given_names: tuple[str, ...] | None
    d: int
    features: FeatureMap | None = None
    origin: Array | None = None  # polynomials are taken of x - origin

    def read(self, X: Any) -> Array:
        return inputs.new_rows(X, self.given_names, self.d)

    def expand(self, raw: Array) -> Array:
        if self.features is None:
            return raw
        moved = raw if self.origin is None else raw - self.origin
        return self.features.apply(moved, self.given_names)

    def rounding_errors(self, raw: Array, Phi: Array) -> Array | None:
        if not isinstance(self.features, Polynomial):
            return None
        return self.features.rounding_errors(raw, 0.0 if self.origin is None else self.origin, Phi)

    def plain(self, theta: Pair, shift: Array, y_shift: float = 0.0) -> Array:
        """Coefficients of [1, φ(x)], from those of [1, φ(x - origin) - shift]."""
        high, low = theta[0].copy(), theta[1].copy()
        row = np.append(1.0, -shift)
        unit = power_of_two(row) * (row != 0)
        at_zero = SlicedMatrix(np.frexp(row)[0][None], None)
        intercept = at_zero.times((high.T * unit).T, (low.T * unit).T)
        high[:1], low[:1] = add(intercept, (np.array(y_shift), np.zeros(1)))
        if self.origin is None or not isinstance(self.features, Polynomial):
            return high
        return self.features.multiply_out((high, low), self.origin)

    def names(self, count: int) -> tuple[str, ...]:
        names = self.given_names or inputs.default_names(self.d)
        return names if self.features is None else self.features._labels(names, count)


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


class Reduced(NamedTuple):
    """The centred, weighted [X y] on as few rows as leave every sum of squares unchanged."""

    X: Array
    y: Array
    means: Array  # of X - shift and y - y_shift: what the shifts left over
    well_conditioned: bool

    def levels(self, coefs: Array) -> Array:
        """The fitted value at x = shift, less y_shift."""
        return self.means[-1] - coefs @ self.means[:-1]


class Design:
    """The matrix A = √weights · [1, X - shift, y - y_shift], without the 1 if no intercept."""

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
        self.weights = weights
        self.root = None if weights is None else np.sqrt(weights)
        self.n, self.p = self.X.shape
        self.root_total = math.sqrt(self.n) if self.root is None else norm(self.root)
        self.wide = self.p + ones > self.n
        self.shift, self.y_shift = np.zeros(self.p), 0.0
        if ones and weights is None and self.n > 20_000:  # any shift near the mean will do
            self.shift = self.X[:: self.n // 1000 | 1].mean(axis=0, dtype=float)
        elif ones:
            self.shift = self.mean(self.X).astype(float)
        if ones:
            self.y_shift = float(self.mean(self.y))
            if abs(self.y_shift - self.y[0]) <= 1e-9 * abs(self.y_shift):  # exact if y is constant
                self.y_shift += float(self.mean(self.y - self.y_shift))

    @classmethod
    def read(
        cls, X: Any, y: Any, intercept: Any, weights: Any, features: Any, lam: float | None = None
    ) -> "Design":
        """Check a solver's arguments. Solvers that go on to the normal equations pass `lam`."""
        # Where XᵀX comes next, it shows up any NaN without a pass over X for the purpose.
        table = inputs.table(X, check_finite=False)
        n, d = table.values.shape
        if lam is None or n <= d or weights is not None or features is not None:
            inputs.require_finite(table.values, table.names, "X")
        if not n or not d:
            raise ValueError(f"X has no {'columns' if n else 'rows'}; a fit needs at least one.")
        y = inputs.per_row(y, "y", n, X)
        ones = int(inputs.flag(intercept, "intercept"))
        weights = None if weights is None else inputs.row_weights(weights, n, X)
        features = None if features is None else feature_map(features)
        origin = None
        # With an intercept and no penalty, powers of x - mean give the same fit, more accurately.
        if lam == 0 and ones and isinstance(features, Polynomial) and features.degree > 1:
            share = np.ones(n) if weights is None else weights / weights.max()
            origin = (share / share.sum()) @ table.values
        design = cls(table, y, weights, Columns(table.names, d, features, origin), ones)
        if not design.p + ones:
            raise ValueError("With no features and no intercept there is nothing to fit.")
        return design

    def subset(self, rows: Array) -> "Design":
        """The same problem on some of the rows."""
        weights = None if self.weights is None else self.weights[rows]
        table = inputs.Table(self.raw[rows], self.table.names, self.table.single)
        return Design(table, self.y[rows], weights, self.columns, self.ones)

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

    def block(self, rows: slice) -> Array:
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
        blocks = row_blocks(self.n, CACHE, 256 + 8 * self.p)  # short, as rounding grows with height
        stack = threads.total(lambda rows: [qr_triangle(self.block(rows))], blocks)
        while len(stack) > 1:
            stack = [qr_triangle(np.vstack(stack[k : k + 8])) for k in range(0, len(stack), 8)]
        R = np.zeros((self.ones + self.p + 1,) * 2)
        R[: len(stack[0])] = stack[0]
        return R

    @cached_property
    def reduced(self) -> Reduced:
        """R of a QR factorisation; or, for wide data, the rows themselves less the intercept."""
        ones, well_conditioned = self.ones, False
        if self.p + ones >= self.n:
            R = self.block(slice(None))
            if ones:  # a reflection gathers all that involves the intercept in the first row
                v = self._mirror()
                if self._order == "F":  # R -= v (vᵀR), in place
                    R = blas.dger(-1, v, v @ R, a=R, overwrite_a=True)
                else:
                    R = blas.dger(-1, v @ R, v, a=R.T, overwrite_a=True).T
        else:
            G = self.gram
            R, failed = lapack.dpotrf(G)
            if failed == len(G):  # y is fitted exactly
                R[:-1, :-1], R[-1, -1] = lapack.dpotrf(G[:-1, :-1])[0], 0.0
                R[:-1, -1] = lapack.dtrtrs(R[:-1, :-1], G[-1, :-1], trans=True)[0]
            if failed in (0, len(G)) and in_range(G.diagonal()):
                T = inverse_triangle(R[:-1, :-1])
                well_conditioned = (np.einsum("ij,ij->i", T, T) * G.diagonal()[:-1]).max() < 1e4
            if not well_conditioned:
                R = self.householder
        means = R[0, 1:] / R[0, 0] if ones else np.zeros(self.p + 1)
        return Reduced(R[ones:, ones:-1], R[ones:, -1], means, well_conditioned)

    def restore_rows(self, M: Array) -> Array:
        """Undo that reflection, on vectors with one entry for each of the reduced rows."""
        if not self.ones:
            return M
        v = self._mirror()
        return np.insert(M, 0, 0.0, axis=0) - np.multiply.outer(v, v[1:] @ M)

    def _mirror(self) -> Array:
        """v such that I - vvᵀ reflects the intercept's column onto the first axis."""
        v = np.sqrt(self.share)
        v[0] += 1
        return v / math.sqrt(v[0])

    @property
    def qr_error(self) -> float:
        """The relative error that `householder` may leave in a column, with a margin."""
        return EPS * (32 + min(self.n, 256 + 8 * self.p) / 6)

    def noise(self, lengths: Array) -> Array:
        """How much of each centred column, of these lengths, may be mere rounding."""
        rounding, offset = np.full(self.p, EPS), np.abs(self.shift)
        features, d = self.columns.features, self.columns.d
        if features is None or (isinstance(features, Polynomial) and features.degree):
            rounding[:d] = EPS if self.table.single is False else inputs.rounding(self.table)
            if self.columns.origin is not None:
                offset[:d] += np.abs(self.columns.origin)
        return 2 * rounding * np.hypot(lengths, self.root_total * offset) + self.qr_error * lengths

    def blur(self, coefs: Array, lengths: Array) -> Array:
        """How far rounding in the columns, of these lengths, moves a fit, relative to y."""
        if self.columns.features is not None:  # they were rounded before they were centred
            lengths = np.hypot(lengths, self.root_total * self.shift)
        return EPS * (np.abs(coefs) @ lengths) / (self.spread() or 1.0)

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


def in_range(squares: Array) -> bool:
    """Whether sums of squares are far enough from overflow and underflow to be multiplied."""
    return bool(squares.min() > 1e-120 and squares.max() < 1e120)
