"""Feature maps φ (lecture 9). With features=φ, a fit is the same linear fit to Φ = φ(X)."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regkit.solvers.data.columns import FeatureMap, Function, monomial_steps, monomials
from regkit.solvers.data.inputs import Array, reserve, whole_number


def polynomial(degree: int) -> "Polynomial":
    """Every monomial of the inputs up to `degree`, once, without the constant: x, x², ..."""
    return Polynomial(whole_number(degree, "degree", 0))


@dataclass(frozen=True, repr=False)
class Polynomial(FeatureMap):
    degree: int
    powers = True

    def expand(self, X: Array) -> Array:
        """Each monomial is an input times a monomial of the degree below."""
        n, d = X.shape
        reserve(max(n, 64), self.count(d), f"{self} of X", "use a lower degree or fewer columns")
        Phi = np.empty((n, self.count(d)), order="F")
        if self.degree:
            Phi[:, :d] = X
        for new, j, old in monomial_steps(d, self.degree):
            np.multiply(Phi[:, j, None], Phi[:, old], out=Phi[:, new])
        return Phi

    def count(self, d: int) -> int:
        return math.comb(d + self.degree, d) - 1

    def labels(self, inputs: Sequence[str], count: int) -> tuple[str, ...]:
        return tuple(
            "*".join(inputs[j] + (f"^{k}" if k > 1 else "") for j, k in Counter(m).items())
            for m in monomials(len(inputs), self.degree)
        )

    def __repr__(self) -> str:
        return f"polynomial({self.degree})"


def basis(*functions: Callable[[Array], Any], **named: Callable[[Array], Any]) -> "Basis":
    """Each function applied to each input: basis(np.log, inverse=lambda x: 1 / x)."""
    labels = [getattr(function, "__name__", "") for function in functions]
    labels = [label if label.isidentifier() else f"f{k}" for k, label in enumerate(labels)]
    labels = [f"{label}{k}" if labels.count(label) > 1 else label for k, label in enumerate(labels)]
    pairs = (*zip(labels, functions, strict=True), *named.items())
    if not pairs or not all(callable(function) for _, function in pairs):
        raise ValueError("basis takes one or more functions, as in basis(np.log, np.sqrt).")
    return Basis(tuple(Function(function, name) for name, function in pairs))


@dataclass(frozen=True, repr=False)
class Basis(FeatureMap):
    functions: tuple[Function, ...]

    def expand(self, X: Array) -> Array:
        n, d = X.shape
        reserve(n, d * len(self.functions), f"{self} of X", "use fewer functions or columns")
        Phi = np.empty((n, d * len(self.functions)), order="F")
        for k, f in enumerate(self.functions):
            for j in range(d):
                column = f.expand(X[:, j])
                if column.shape[1] != 1:
                    raise ValueError(f"The feature {f.name} must return one number for each row.")
                Phi[:, k * d + j] = column[:, 0]
        return Phi

    def labels(self, inputs: Sequence[str], count: int) -> tuple[str, ...]:
        return tuple(f"{f.name}({column})" for f in self.functions for column in inputs)

    def __repr__(self) -> str:
        return f"basis({', '.join(f.name for f in self.functions)})"
