"""Feature maps φ. A fit with features=φ is the same linear fit, with Φ = φ(X) in place of X.

Derived in lectures/09-features.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from regkit.solvers import twofold
from regkit.solvers.inputs import default_names, reserve, table, whole_number
from regkit.solvers.linalg import Array, row_blocks
from regkit.solvers.threads import numerical


class FeatureMap:
    @numerical
    def __call__(self, X: Any) -> Array:
        """The matrix Φ: one row for each row of X, one column for each feature."""
        values, names, _ = table(X)
        return self.apply(values, names)

    def apply(self, X: Array, names: Sequence[str] | None) -> Array:
        Phi = self._expand(X.astype(float, copy=False))
        if not np.isfinite(Phi).all():
            i, j = np.argwhere(~np.isfinite(Phi))[0]
            feature = self._labels(names or default_names(X.shape[1]), Phi.shape[1])[j]
            raise ValueError(
                f"The feature {feature} is undefined or overflows in row {i} of X; "
                "drop that row, shift or rescale the column, or choose other features."
            )
        return Phi

    def require_row_by_row(self, X: Array, Phi: Array) -> None:
        """Refuse a map such as x - x.mean(), which would mean something else on new rows."""
        if isinstance(self, Polynomial):
            return
        sample = Phi[:: len(X) // 16 + 1]
        for row in (0, len(X) - 1):
            alone = self._expand(X[row : row + 1].astype(float))[0]
            slack = 1e-6 * np.abs(sample).max(axis=0) + 1e-6 * np.abs(Phi[row])
            if alone.shape != slack.shape or not (np.abs(alone - Phi[row]) <= slack).all():
                raise ValueError(
                    "The features of a row depend on the other rows, so predict would be wrong; "
                    "compute any mean, scale or knots first, and use them as fixed numbers."
                )

    def names(self, inputs: str | Sequence[str] = "x") -> tuple[str, ...]:
        """The name of each feature, given the names of the inputs."""
        return self._labels([inputs] if isinstance(inputs, str) else list(map(str, inputs)), 0)

    def _labels(self, inputs: Sequence[str], count: int) -> tuple[str, ...]:
        raise NotImplementedError

    def _expand(self, X: Array) -> Array:
        raise NotImplementedError


@dataclass(frozen=True, repr=False)
class Polynomial(FeatureMap):
    degree: int

    def __repr__(self) -> str:
        return f"polynomial({self.degree})"

    def monomials(self, d: int) -> list[tuple[int, ...]]:
        """Each monomial as the inputs that it multiplies: (0, 0, 1) is x0² x1."""
        degrees = range(1, self.degree + 1)
        return [m for k in degrees for m in combinations_with_replacement(range(d), k)]

    def count(self, d: int) -> int:
        return math.comb(d + self.degree, d) - 1

    def _labels(self, inputs: Sequence[str], count: int) -> tuple[str, ...]:
        return tuple(
            "*".join(inputs[j] + (f"^{k}" if k > 1 else "") for j, k in Counter(m).items())
            for m in self.monomials(len(inputs))
        )

    def _steps(self, d: int) -> list[tuple[slice, int, slice]]:
        """The recipe for all higher monomials: Φ[:, new] = X[:, j] * Φ[:, old]."""
        steps, starts, end = [], list(range(d)), d
        for _ in range(self.degree - 1):
            old_end = end
            for j in range(d):
                old = slice(starts[j], old_end)
                starts[j], end = end, end + old_end - starts[j]
                steps.append((slice(starts[j], end), j, old))
        return steps

    def _expand(self, X: Array) -> Array:
        n, d = X.shape
        reserve(max(n, 64), self.count(d), f"{self} of X", "use a lower degree or fewer columns")
        Phi = np.empty((n, self.count(d)), order="F")
        if self.degree:
            for rows in row_blocks(n, d):
                Phi[rows, :d] = X[rows]
        for new, j, old in self._steps(d):
            np.multiply(Phi[:, j, None], Phi[:, old], out=Phi[:, new])
        return Phi

    def rounding_errors(self, X: Array, origin: Array | float, Phi: Array) -> Array:
        """The exact monomials of X - origin, less their rounded values Φ."""
        d = X.shape[1]
        low = np.zeros_like(Phi)
        if self.degree:
            low[:, :d] = twofold.two_sum(X.astype(float), -np.asarray(origin))[1]
        for new, j, old in self._steps(d):
            factor = Phi[:, j, None], low[:, j, None]
            low[:, new] = twofold.multiply(factor, (Phi[:, old], low[:, old]))[1]
        return np.nan_to_num(low, copy=False, posinf=0.0, neginf=0.0)

    def multiply_out(self, coefs: twofold.Pair, origin: Array) -> Array:
        """Coefficients of 1 and the monomials of x, from those of x - origin (Horner's rule)."""
        high, low = coefs[0].copy(), coefs[1].copy()
        monomials = [(), *self.monomials(len(origin))]
        position = {m: i for i, m in enumerate(monomials)}
        for j, centre in enumerate(origin):
            having = [m for m in monomials if j in m]
            upper = np.array([position[m] for m in having])
            lower = np.array([position[m[: m.index(j)] + m[m.index(j) + 1 :]] for m in having])
            powers = np.array([m.count(j) for m in having])
            for k in range(self.degree, 0, -1):
                source, target = upper[powers >= k], lower[powers >= k]
                term = twofold.multiply((high[source], low[source]), (-centre, 0 * centre))
                high[target], low[target] = twofold.add((high[target], low[target]), term)
        return high


@dataclass(frozen=True, repr=False)
class Basis(FeatureMap):
    functions: tuple[tuple[str, Callable[[Array], Any]], ...]

    def __repr__(self) -> str:
        return f"basis({', '.join(name for name, _ in self.functions)})"

    def _labels(self, inputs: Sequence[str], count: int) -> tuple[str, ...]:
        return tuple(f"{name}({column})" for name, _ in self.functions for column in inputs)

    def _expand(self, X: Array) -> Array:
        n, d = X.shape
        reserve(n, d * len(self.functions), f"{self} of X", "use fewer functions or columns")
        Phi = np.empty((n, d * len(self.functions)), order="F")
        for k, (name, function) in enumerate(self.functions):
            for j in range(d):
                column = _evaluate(function, X[:, j], name)
                if column.shape[1] != 1:
                    raise ValueError(f"The feature {name} must return one number for each row.")
                Phi[:, k * d + j] = column[:, 0]
        return Phi


@dataclass(frozen=True)
class Custom(FeatureMap):
    """Any function from an n × d array to an n × p array."""

    function: Callable[[Array], Any]

    def _labels(self, inputs: Sequence[str], count: int) -> tuple[str, ...]:
        return tuple(f"phi{j}" for j in range(count))

    def _expand(self, X: Array) -> Array:
        return _evaluate(self.function, X, "map")


def _evaluate(function: Callable[[Array], Any], X: Array, name: str) -> Array:
    """Call the caller's function, on a copy in case it writes to its argument."""
    try:
        values = np.ma.filled(function(X.copy()), np.nan)
    except TypeError as error:
        raise ValueError(
            f"The feature {name} must work on a whole array (np.log, not math.log): {error}"
        ) from error
    if values.dtype.kind not in "biuf" or values.ndim not in (1, 2) or len(values) != len(X):
        raise ValueError(f"The feature {name} must return real numbers, with one row per row of X.")
    return (values if values.ndim == 2 else values[:, None]).astype(float, copy=False)


def polynomial(degree: int) -> Polynomial:
    """Every monomial of the inputs up to `degree`, once, without the constant: x, x², ..."""
    return Polynomial(whole_number(degree, "degree", 0))


def basis(*functions: Callable[[Array], Any], **named: Callable[[Array], Any]) -> Basis:
    """Each function applied to each input: basis(np.log, inverse=lambda x: 1 / x)."""
    labels = [getattr(function, "__name__", "") for function in functions]
    labels = [label if label.isidentifier() else f"f{k}" for k, label in enumerate(labels)]
    labels = [f"{label}{k}" if labels.count(label) > 1 else label for k, label in enumerate(labels)]
    pairs = (*zip(labels, functions, strict=True), *named.items())
    if not pairs or not all(callable(function) for _, function in pairs):
        raise ValueError("basis takes one or more functions, as in basis(np.log, np.sqrt).")
    return Basis(pairs)


def feature_map(features: Any) -> FeatureMap:
    if isinstance(features, FeatureMap):
        return features
    if not callable(features) or features in (polynomial, basis):
        raise ValueError("features must be rk.polynomial(degree), rk.basis(...) or a function.")
    return Custom(features)
