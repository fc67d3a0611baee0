"""Kernels k(x, x') (lecture 11). Called on two sets of rows, one gives all its values."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from regkit.solvers.data import inputs
from regkit.solvers.data.columns import FeatureMap, Function, monomials
from regkit.solvers.features import Polynomial
from regkit.solvers.numerics.gaussian import gaussian_exponents
from regkit.solvers.numerics.linalg import Array
from regkit.solvers.numerics.threads import numerical


def rbf(h: float) -> "Gaussian":
    """The Gaussian kernel exp(-‖x - x'‖² / (2h²))."""
    return Gaussian(inputs.number(h, "The bandwidth h", positive=True))


def linear_kernel() -> "DotProduct":
    """The kernel xᵀx', with which kernel ridge is ridge."""
    return DotProduct(1, 0.0)


def polynomial_kernel(degree: int, c: float = 1.0) -> "DotProduct":
    """The kernel (c + xᵀx')^degree."""
    return DotProduct(inputs.whole_number(degree, "degree", 1), inputs.number(c, "c"))


class Kernel:
    @numerical
    def __call__(self, A: Any, B: Any = None) -> Array:
        """The matrix of k(aᵢ, bⱼ); B is A unless given."""
        left, names, _ = inputs.table(A)
        right = left if B is None else inputs.new_rows(B, names, left.shape[1])
        inputs.reserve(len(left), len(right), "The kernel matrix", "use fewer rows")
        return self.matrix(left.astype(float), right.astype(float))

    def matrix(self, A: Array, B: Array) -> Array:
        raise NotImplementedError


@dataclass(frozen=True, repr=False)
class Gaussian(Kernel):
    h: float

    def __repr__(self) -> str:
        return f"rbf({self.h:.6g})"

    def matrix(self, A: Array, B: Array) -> Array:
        exponents = gaussian_exponents(A, B, self.h)
        return np.exp(exponents, out=exponents)


@dataclass(frozen=True, repr=False)
class DotProduct(Kernel):
    degree: int
    c: float

    def __repr__(self) -> str:
        linear = (self.degree, self.c) == (1, 0)
        return "linear_kernel()" if linear else f"polynomial_kernel({self.degree}, c={self.c:.6g})"

    def matrix(self, A: Array, B: Array) -> Array:
        base = A @ B.T + self.c
        return math.prod([base] * (self.degree - 1), start=base)

    def features(self, X: Any) -> Array:
        """The rescaled monomials φ, the constant first, for which k(x, x') = φ(x)ᵀφ(x')."""
        values = inputs.table(X).values
        Phi = np.column_stack([np.ones(len(values)), Polynomial(self.degree)(values)])
        scales = []
        for monomial in [(), *monomials(values.shape[1], self.degree)]:
            powers = [self.degree - len(monomial), *Counter(monomial).values()]
            ways = math.factorial(self.degree) // math.prod(map(math.factorial, powers))
            scales.append(math.sqrt(ways * self.c ** powers[0]))
        return (Phi * scales)[:, np.array(scales) > 0]

    @property
    def phi(self) -> FeatureMap:
        return Function(self.features, powers=self.degree > 1)


@dataclass(frozen=True, repr=False)
class CustomKernel(Kernel):
    function: Callable[[Array, Array], Any]

    def __repr__(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    def matrix(self, A: Array, B: Array) -> Array:
        expected = (
            "kernel(A, B) must return the real matrix of k(a, b), with a row for each row of A "
            "and a column for each row of B"
        )
        try:
            K = np.asarray(self.function(A.copy(), B.copy()))
        except (TypeError, ValueError) as error:
            raise ValueError(f"{expected}, but it raised: {error}") from error
        if K.shape != (len(A), len(B)) or K.dtype.kind not in "biuf":
            raise ValueError(f"{expected}; got {K.dtype} of shape {K.shape}.")
        return K.astype(float)


def as_kernel(kernel: Any) -> Kernel:
    if isinstance(kernel, Kernel):
        return kernel
    unfinished = kernel in (rbf, linear_kernel, polynomial_kernel) if callable(kernel) else True
    if unfinished or isinstance(kernel, FeatureMap):
        raise ValueError(
            "kernel must be rk.rbf(h), rk.linear_kernel(), rk.polynomial_kernel(degree) or a "
            "function of two arrays of rows."
        )
    return CustomKernel(kernel)
