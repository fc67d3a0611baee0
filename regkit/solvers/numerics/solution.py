"""A fitted linear function, held in the form that loses fewest digits."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from regkit.solvers.data.columns import Columns, monomial_steps, monomials
from regkit.solvers.numerics import twofold
from regkit.solvers.numerics.linalg import Array, column_norms
from regkit.solvers.numerics.threads import by_blocks

CANCELS = 100  # a sum needs care if its terms are this many times its own size


class Solution(NamedTuple):
    """f(x) = y_bar + [1, φ(x) - mu] theta. Without an intercept there is no 1."""

    columns: Columns
    mu: Array
    y_bar: float
    scales: Array  # the standard deviation of each column
    theta: Array
    residuals: Array
    root: Array | None = None  # root rootᵀ is the inverse of the matrix of the normal equations
    theta_low: Array | None = None  # from refinement: the digits of theta beyond the sixteenth
    correction: Array | None = None  # from refinement: the root is root @ correction, unrounded
    rows: Array | None = None  # where the root spans only the rows of X̃: those rows

    def predict(self, raw: Array, size: float) -> Array:
        """f at each row of inputs, where its values are of about this size."""
        low = 0 * self.theta if self.theta_low is None else self.theta_low
        return self.y_bar + self._times(raw, (self.theta, low), size, lambda values: values)

    def deviations(self, raw: Array, size: float) -> Array:
        """The standard deviation of f at each row, in units of σ."""
        assert self.root is not None

        def lengths(Q: Array) -> Array:
            return column_norms((Q if self.correction is None else Q @ self.correction).T)

        return self._times(raw, (self.root, 0 * self.root), size, lengths)

    def _times(self, raw: Array, M: twofold.Pair, size: float, finish: Callable) -> Array:
        """finish([1, φ(x) - mu] M) for each row, with as much care as the product needs."""
        ones, Phi = self.columns.ones, self.columns.expand(raw)
        first, rest = M[0][:ones].sum(axis=0), M[0][ones:]
        at_zero = first - self.mu @ rest
        large_terms = np.abs(rest.T * self.scales).max(initial=0) > CANCELS * size
        large_offset = np.abs(rest.T * self.mu).max(initial=0) > CANCELS * size

        def part(rows: slice) -> Array:
            if large_terms:
                A = exact_rows(self.columns, raw[rows], [Phi[rows]], self.mu)
                return finish(twofold.product(A, M, np.append([0.5] * ones, self.scales))[0])
            block = Phi[rows] - self.mu if large_offset else Phi[rows]
            product = (rest.T @ block.T).T  # in whole columns, which numpy adds to more quickly
            product += first if large_offset else at_zero
            return finish(product)

        return np.concatenate(by_blocks(part, *Phi.shape))

    def plain(self, M: twofold.Pair, y_bar: float = 0.0) -> Array:
        """Coefficients of [1, φ(x)], from those of [1, φ(x - origin) - mu]."""
        high, low = M[0].copy(), M[1].copy()
        at_zero = np.append(1.0, -self.mu)[None]
        intercept = twofold.product((at_zero, 0 * at_zero), M, at_zero[0])
        high[:1], low[:1] = twofold.add(intercept, (np.array(y_bar), np.zeros(1)))
        features, origin = self.columns.features, self.columns.origin
        if features is None or origin is None:
            return high
        return _multiply_out((high, low), origin, features.degree)

    def plain_root(self) -> Array:
        """The root for the caller's own columns, the intercept first."""
        root = self.root
        assert root is not None
        if self.columns.ones and self.correction is None and self.columns.origin is None:
            root = np.vstack([root[0] - self.mu @ root[1:], root[1:]])
        elif self.columns.ones:
            root = self.plain((root, 0 * root))
        return root if self.correction is None else root @ self.correction


def exact_rows(columns: Columns, raw: Array, data: Sequence[Array], means: Array) -> twofold.Pair:
    """[1, data - means] in twofold precision. The data begin with the rounded φ of `raw`."""
    ones, features, d = columns.ones, columns.features, data[0].shape[1]
    high = np.empty_like(data[0], float, shape=(len(raw), ones + len(means)))
    high[:, :ones] = 1
    np.concatenate(data, axis=1, out=high[:, ones:])
    low = np.zeros((1, high.shape[1]))  # one row stands for all, until there is more to hold
    if means.any():
        high, low = twofold.two_sum(high, np.append([0.0] * ones, -means))
    if features is not None and features.degree:
        origin = np.zeros(1) if columns.origin is None else columns.origin
        low = low + np.zeros_like(high)
        low[:, ones : ones + d] += _rounding_errors(raw, origin, features.degree, data[0])
    return high, low


def _rounding_errors(X: Array, origin: Array, degree: int, Phi: Array) -> Array:
    """The exact monomials of X - origin, less their rounded values Φ."""
    d, low = X.shape[1], np.zeros_like(Phi)
    low[:, :d] = twofold.two_sum(X.astype(float), -origin)[1]
    for new, j, old in monomial_steps(d, degree):
        factor = Phi[:, j, None], low[:, j, None]
        low[:, new] = twofold.multiply(factor, (Phi[:, old], low[:, old]))[1]
    return np.where(np.isfinite(low), low, 0.0)


def _multiply_out(coefs: twofold.Pair, origin: Array, degree: int) -> Array:
    """Coefficients of 1 and the monomials of x, from those of x - origin (Horner's rule)."""
    high, low = coefs[0].copy(), coefs[1].copy()
    terms = [(), *monomials(len(origin), degree)]
    position = {m: i for i, m in enumerate(terms)}
    for j, centre in enumerate(origin):
        having = [m for m in terms if j in m]
        upper = np.array([position[m] for m in having])
        lower = np.array([position[m[: m.index(j)] + m[m.index(j) + 1 :]] for m in having])
        powers = np.array([m.count(j) for m in having])
        for k in range(degree, 0, -1):
            source, target = upper[powers >= k], lower[powers >= k]
            term = twofold.multiply((high[source], low[source]), (-centre, 0 * centre))
            high[target], low[target] = twofold.add((high[target], low[target]), term)
    return high
