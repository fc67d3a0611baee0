"""The design matrix: the data of a linear fit, ready to be centred and weighted."""

import math
from typing import Any

import numpy as np

from regkit.solvers.data import inputs
from regkit.solvers.data.columns import Columns, feature_map
from regkit.solvers.data.inputs import EPS, Array, Table, norm

LARGE = 100_000  # numbers in X
BLOCK = 2**17  # numbers in a block of rows, which stays in the processor's cache
UNEQUAL = 1e6  # a ratio of weights at which the heavy rows' rounding may hide the light rows


class Design:
    """X, with n rows and d columns, and y; their means mu and y_bar (0 with no intercept).

    X holds the features, if there are any. Rows of weight 0 are left out.
    """

    def __init__(self, table: Table, y: Array, weights: Array | None, columns: Columns) -> None:
        self.table, self.all_y, self.columns, self.ones = table, y, columns, columns.ones
        self.raw = X = table.values
        if columns.features is not None:
            X = columns.expand(self.raw)
            if not columns.features.powers:
                columns.features.require_row_by_row(self.raw, X)

        self.used, self.unequal = None, False  # `used` numbers the rows, if not all and in order
        if weights is not None:
            used = np.flatnonzero(weights)
            self.unequal = weights.max() > UNEQUAL * weights[used].min()
            if self.unequal:  # a QR keeps the light rows' digits only if the heavy rows come first
                used = used[np.argsort(-weights[used], kind="stable")]
            if self.unequal or len(used) < len(y):
                self.used = used
                self.raw, X, y, weights = self.raw[used], X[used], y[used], weights[used]
        self.X, self.y, self.weights = X, y, weights
        self.n, self.d = X.shape
        self.wide, self.large = self.d + self.ones > self.n, X.size > LARGE

        # A weight multiplies its row by its square root (lecture 4).
        self.root = np.ones(self.n) if weights is None else np.sqrt(weights)
        self.root_total = math.sqrt(self.n) if weights is None else norm(self.root)
        # Each row's share of the total weight.
        self.share = self.root / self.n if weights is None else (self.root / self.root_total) ** 2

        means = (self.share.astype(X.dtype, copy=False) @ X).astype(float)
        self.mu, self.y_bar, deviations = np.zeros(self.d), 0.0, y
        if self.ones:  # measured from one of its own values, a constant y is exactly 0
            deviations = y - y[0]
            mean = self.share @ deviations
            deviations -= mean
            self.mu, self.y_bar = means, float(y[0] + mean)
        self.spread = norm(deviations if weights is None else self.root * deviations)  # √TSS
        # These sums show up a NaN in any row used, with no pass over the data for the purpose.
        if self.used is not None or not math.isfinite(means.sum() + self.spread):
            inputs.require_finite(table.values, table.names, "X")
            inputs.require_finite(self.all_y[:, None], None, "y")
        # numpy is slow to take one short row from many, so `block` takes a block from a block.
        self._means = np.tile(self.mu, (BLOCK // self.d, 1)) if self.large else self.mu[None]

    def block(self, rows: slice) -> tuple[Array, Array, Array]:
        """Some rows of 1, X - mu and y - y_bar, weighted. X is never copied whole."""
        X, y, root = self.X[rows], self.y[rows] - self.y_bar, self.root[rows]
        tiled = X.flags.c_contiguous and len(X) <= len(self._means)
        X = X - (self._means[: len(X)] if tiled else self.mu)
        if self.weights is not None:
            X *= root[:, None]
            y *= root
        return root, X, y

    def subset(self, rows: Array) -> "Design":
        """The same problem on some of the rows."""
        weights = None if self.weights is None else self.weights[rows]
        table = self.table._replace(values=self.raw[rows])
        return Design(table, self.y[rows], weights, self.columns)

    def redone(self, weights: Array | None, **columns: Any) -> "Design":
        """The same rows with other weights, and perhaps with changes to their Columns."""
        table = self.table._replace(values=self.raw)
        return Design(table, self.y, weights, self.columns._replace(**columns))

    def precision(self) -> Array:
        """How far each column may lie, relatively, from the numbers that it was rounded from."""
        precision, features = np.full(self.d, EPS), self.columns.features
        if features is None or features.degree:
            precision[: self.columns.input_count] = self.table.precision
        return precision


def read(
    X: Any, y: Any, intercept: Any, weights: Any, features: Any, penalised: bool = True
) -> Design:
    """Check a solver's arguments."""
    table = inputs.table(X, check_finite=features is not None)
    n, d = table.values.shape
    if not n or not d:
        raise ValueError(f"X has no {'columns' if n else 'rows'}; a fit needs at least one.")
    if intercept not in (True, False):
        raise ValueError(f"intercept must be True or False; got {intercept!r}.")
    inputs.require_same_order(X=X, y=y, weights=weights)
    y = inputs.per_row(y, "y", n)
    weights = None if weights is None else inputs.row_weights(weights, n)
    features = None if features is None else feature_map(features)
    origin = None
    # With an intercept and no penalty, powers of x - mean give the same fit, more accurately.
    if intercept and not penalised and features is not None and features.degree > 1:
        share = np.ones(n) if weights is None else weights / weights.max()
        origin = (share / share.sum()) @ table.values
    design = Design(table, y, weights, Columns(table.names, d, int(intercept), features, origin))
    if not design.d + design.ones:
        raise ValueError("With no features and no intercept there is nothing to fit.")
    return design
