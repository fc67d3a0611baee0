"""The data of a linear fit: features applied, centred, weighted, and served in blocks.

Centring changes only the intercept (lectures/03-offset), and saves the digits that a large
offset would cost. Weights multiply each row by their square root (lectures/04-maximum-likelihood).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack

from regkit.solvers import inputs
from regkit.solvers.features import FeatureMap, Polynomial, feature_map
from regkit.solvers.linalg import (
    CACHE,
    EPS,
    Array,
    column_norms,
    inverse_triangle,
    norm,
    qr_triangle,
    row_blocks,
)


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

    def names(self, count: int) -> tuple[str, ...]:
        names = self.given_names or inputs.default_names(self.d)
        return names if self.features is None else self.features._labels(names, count)


class Design:
    """The matrix A = √weights · [1, X - shift, y - y_shift], without the 1 if no intercept."""

    def __init__(
        self, table: inputs.Table, y: Array, weights: Array | None, columns: Columns, ones: int
    ) -> None:
        self.table, self.columns, self.ones = table, columns, ones
        self.raw, self.X, self.y = table.values, columns.expand(table.values), y
        self.all_X, self.all_y, self.kept = self.X, y, None
        if weights is not None and not weights.all():
            self.kept = kept = weights > 0
            self.raw, self.X, self.y, weights = self.raw[kept], self.X[kept], y[kept], weights[kept]
        self.weights = weights
        self.root = None if weights is None else np.sqrt(weights)
        self.n, self.p = self.X.shape
        self.root_total = math.sqrt(self.n) if self.root is None else norm(self.root)
        self.share = (
            np.full(self.n, 1 / self.n) if self.root is None else (self.root / self.root_total) ** 2
        )
        if ones:
            self.shift = (self.share.astype(self.X.dtype, copy=False) @ self.X).astype(float)
            self.y_shift = mean(self.y, self.share)
        else:
            self.shift, self.y_shift = np.zeros(self.p), 0.0
        self._only_block: Array | None = None

    @classmethod
    def read(
        cls, X: Any, y: Any, intercept: Any, weights: Any, features: Any, recentre: bool = False
    ) -> "Design":
        """Check a solver's arguments. With `recentre`, polynomials are taken about the middle."""
        table, y = inputs.training_data(X, y)
        n, d = table.values.shape
        ones = int(inputs.flag(intercept, "intercept"))
        weights = None if weights is None else inputs.row_weights(weights, n, X)
        features = None if features is None else feature_map(features)
        origin = None
        if recentre and ones and isinstance(features, Polynomial) and features.degree > 1:
            share = np.ones(n) if weights is None else weights / weights.max()
            origin = (share / share.sum()) @ table.values
        design = cls(table, y, weights, Columns(table.names, d, features, origin), ones)
        if not design.p + ones:
            raise ValueError("With no features and no intercept there is nothing to fit.")
        if features is not None:
            features.require_row_by_row(table.values, design.all_X)
        return design

    def subset(self, rows: Array) -> "Design":
        """The same problem on some of the rows."""
        weights = None if self.weights is None else self.weights[rows]
        table = inputs.Table(self.raw[rows], self.table.names, self.table.single)
        return Design(table, self.y[rows], weights, self.columns, self.ones)

    @property
    def wide(self) -> bool:
        return self.p + self.ones > self.n

    def block(self, rows: slice = slice(None), out: Array | None = None) -> Array:
        """Some rows of A."""
        X = self.X[rows]
        if out is None:
            order: Any = "F" if X.strides[0] < X.strides[1] else "C"
            out = np.empty((len(X), self.ones + self.p + 1), order=order)
        A = out[: len(X)]
        A[:, 0] = 1.0
        np.subtract(X, self.shift, out=A[:, self.ones : -1])
        np.subtract(self.y[rows], self.y_shift, out=A[:, -1])
        if self.root is not None:
            A *= self.root[rows, None]
        return A

    def blocks(self) -> Iterator[tuple[slice, Array]]:
        """All of A, a block at a time in one buffer, so that X is never copied whole."""
        if self.n * self.p <= CACHE:
            if self._only_block is None:
                self._only_block = self.block()
            yield slice(None), self._only_block
            return
        A = None
        for rows in row_blocks(self.n, self.p + 2, at_least=max(512, 2 * self.p)):
            A = self.block(rows, A)
            yield rows, A

    def gram(self) -> Array:
        """AᵀA."""
        inputs.reserve(self.p, self.p, "XᵀX", "use fewer columns")
        products = (A.T @ A for _, A in self.blocks())
        G = next(products)
        for product in products:
            G += product
        return G

    def householder(self) -> Array:
        """R of A = QR, stable whatever the condition number (lectures/06-singular-designs)."""
        stack = [qr_triangle(A) for _, A in self.blocks()]
        while len(stack) > 1:
            stack = [qr_triangle(np.vstack(stack[k : k + 8])) for k in range(0, len(stack), 8)]
        return np.pad(stack[0], ((0, self.ones + self.p + 1 - len(stack[0])), (0, 0)))

    def triangle(self) -> Array:
        """R of A = QR, from AᵀA where squaring the condition number does no harm."""
        G = self.gram()
        R, failed = lapack.dpotrf(G[:-1, :-1])
        if failed or not in_range(G.diagonal()):
            return self.householder()
        T = inverse_triangle(R)
        if not (np.einsum("ij,ij->i", T, T) * G.diagonal()[:-1]).max() < 1e4:
            return self.householder()
        z = G[-1, :-1] @ T
        return np.block([[R, z[:, None]], [np.zeros(len(z)), math.sqrt(max(G[-1, -1] - z @ z, 0))]])

    def centred(self) -> Array:
        """[X y] centred and weighted, on one row fewer: a reflection takes out the intercept."""
        A = self.block()
        if not self.ones:
            return A
        v = self.mirror()
        A[1:, 1:] -= v[1:, None] * (v @ A)[1:]
        return A[1:, 1:]

    def mirror(self) -> Array:
        """v such that I - vvᵀ reflects the intercept's column onto the first axis."""
        v = np.sqrt(self.share)
        v[0] += 1
        return v / math.sqrt(v[0])

    def noise(self, lengths: Array) -> Array:
        """How much of each centred column, of these lengths, may be mere rounding."""
        rounding, offset = np.full(self.p, EPS), np.abs(self.shift)
        features, d = self.columns.features, self.columns.d
        if features is None or (isinstance(features, Polynomial) and features.degree):
            rounding[:d] = inputs.rounding(self.table)
        if self.columns.origin is not None:
            offset[:d] += np.abs(self.columns.origin)
        return 2 * rounding * np.hypot(lengths, self.root_total * offset) + 32 * EPS * lengths

    def lengths(self) -> Array:
        """The length of each centred column of X."""
        parts = [column_norms(A[:, self.ones : -1]) for _, A in self.blocks()]
        return column_norms(np.array(parts))

    def residuals(self, level: float, coef: Array) -> Array:
        """y - y_shift - level - (X - shift) coef."""
        direction = np.concatenate(([-level] * self.ones, -coef, [1.0]))
        r = np.concatenate([A @ direction for _, A in self.blocks()])
        return r if self.root is None else r / self.root

    def length(self, v: Array) -> float:
        """√(Σ weights · v²)."""
        return norm(v if self.root is None else self.root * v)

    def spread(self) -> float:
        """The square root of the total sum of squares."""
        deviations = self.y - self.y_shift
        return self.length(deviations - self.share @ deviations if self.ones else deviations)


def mean(y: Array, share: Array) -> float:
    """The weighted mean; exactly y's value if y is constant."""
    rough = float(share @ y)
    return rough + float(share @ (y - rough)) if abs(rough - y[0]) <= 1e-9 * abs(rough) else rough


def in_range(squares: Array) -> bool:
    """Whether sums of squares are far enough from overflow and underflow to be multiplied."""
    return bool(squares.min() > 1e-120 and squares.max() < 1e120)
