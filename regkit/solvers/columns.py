"""The way from the caller's inputs to the columns of a fit, and back for its coefficients."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from regkit.solvers import inputs
from regkit.solvers.features import FeatureMap, Polynomial
from regkit.solvers.linalg import Array, power_of_two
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
