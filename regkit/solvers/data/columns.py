"""The way from the caller's inputs to the columns of a fit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np

from regkit.solvers.data import inputs
from regkit.solvers.data.inputs import Array


class FeatureMap:
    """φ, which turns each row of inputs into a row of features."""

    degree = 0  # above 0 only for a polynomial, whose first features are the inputs themselves
    powers = False  # whether the features are monomials, of any scale

    def __call__(self, X: Any) -> Array:
        """The matrix Φ: one row for each row of X, one column for each feature."""
        values, names, _ = inputs.table(X)
        return self.apply(values, names)

    def names(self, inputs: str | Sequence[str] = "x") -> tuple[str, ...]:
        """The name of each feature, given the names of the inputs."""
        return self.labels([inputs] if isinstance(inputs, str) else list(map(str, inputs)), 0)

    def labels(self, inputs: Sequence[str], count: int) -> tuple[str, ...]:
        return tuple(f"phi{j}" for j in range(count))

    def expand(self, X: Array) -> Array:
        raise NotImplementedError

    @np.errstate(all="ignore")
    def apply(self, X: Array, names: Sequence[str] | None) -> Array:
        Phi = self.expand(X.astype(float, copy=False))
        if not np.isfinite(Phi).all():
            i, j = np.argwhere(~np.isfinite(Phi))[0]
            feature = self.labels(names or inputs.default_names(X.shape[1]), Phi.shape[1])[j]
            raise ValueError(
                f"The feature {feature} is undefined or overflows in row {i} of X; "
                "drop that row, shift or rescale the column, or choose other features."
            )
        return Phi

    def require_row_by_row(self, X: Array, Phi: Array) -> None:
        """Refuse a map such as x - x.mean(), which would mean something else on new rows."""
        typical = np.abs(Phi[:: len(X) // 16 + 1]).max(axis=0)
        for row in (0, len(X) - 1):
            alone = self.expand(X[row : row + 1].astype(float))[0]
            slack = 1e-6 * typical + 1e-6 * np.abs(Phi[row])
            if alone.shape != slack.shape or not (np.abs(alone - Phi[row]) <= slack).all():
                raise ValueError(
                    "The features of a row depend on the other rows, so predict would be wrong; "
                    "compute any mean, scale or knots first, and use them as fixed numbers."
                )


@dataclass(frozen=True)
class Function(FeatureMap):
    """Any function from an n × d array to an n × p array."""

    function: Callable[[Array], Any]
    name: str = "map"
    powers: bool = False

    def expand(self, X: Array) -> Array:
        feature = f"The feature {self.name}"
        try:
            values = np.ma.filled(self.function(X.copy()), np.nan)  # it may write to its argument
        except TypeError as error:
            raise ValueError(
                f"{feature} must work on a whole array (np.log, not math.log): {error}"
            ) from error
        if values.dtype.kind not in "biuf" or values.ndim not in (1, 2) or len(values) != len(X):
            raise ValueError(f"{feature} must return real numbers, with one row per row of X.")
        return (values if values.ndim == 2 else values[:, None]).astype(float, copy=False)


def feature_map(features: Any) -> FeatureMap:
    if isinstance(features, FeatureMap):
        return features
    # rk.polynomial and rk.basis are functions too, but they make the map.
    if not callable(features) or getattr(features, "__module__", "") == "regkit.solvers.features":
        raise ValueError("features must be rk.polynomial(degree), rk.basis(...) or a function.")
    return Function(features)


def monomials(d: int, degree: int) -> list[tuple[int, ...]]:
    """The monomials of d inputs, lowest degree first, without 1. (0, 0, 1) is x0² x1."""
    return [m for k in range(1, degree + 1) for m in combinations_with_replacement(range(d), k)]


def monomial_steps(d: int, degree: int) -> Iterator[tuple[slice, int, slice]]:
    """The steps Φ[:, new] = X[:, j] * Φ[:, old] that make all the monomials from the inputs."""
    starts, end = list(range(d)), d
    for _ in range(degree - 1):
        old_end = end
        for j in range(d):
            old = slice(starts[j], old_end)
            starts[j], end = end, end + old_end - starts[j]
            yield slice(starts[j], end), j, old


class Columns(NamedTuple):
    """How raw inputs become the columns of a fit. A fit keeps this, and none of the data."""

    input_names: tuple[str, ...] | None
    input_count: int
    ones: int  # columns of ones: 1 with an intercept, 0 without
    features: FeatureMap | None = None
    origin: Array | None = None  # if given, a polynomial is taken of x - origin

    def read(self, X: Any, check_finite: bool = True) -> Array:
        return inputs.new_rows(X, self.input_names, self.input_count, check_finite)

    def expand(self, raw: Array) -> Array:
        if self.features is None:
            return raw
        moved = raw if self.origin is None else raw - self.origin
        return self.features.apply(moved, self.input_names)

    def names(self, count: int) -> tuple[str, ...]:
        names = self.input_names or inputs.default_names(self.input_count)
        return names if self.features is None else self.features.labels(names, count)
