"""Kernels k(x, x'). Calling one on two sets of rows gives the matrix of all its values.

Derived in lectures/11-kernel-ridge.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from regkit.solvers import inputs
from regkit.solvers.features import FeatureMap, Polynomial
from regkit.solvers.linalg import Array
from regkit.solvers.threads import numerical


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


def gaussian_exponents(A: Array, B: Array, h: float) -> Array:
    """-‖aᵢ - bⱼ‖² / (2h²)."""
    if not len(A):
        return np.zeros((0, len(B)))
    centre = A[len(A) // 2]
    a, b = (A - centre) / h, (B - centre) / h
    a2, b2 = np.einsum("ij,ij->i", a, a), np.einsum("ij,ij->i", b, b)
    # aᵀb - ‖a‖²/2 - ‖b‖²/2 is quick, but cancels far from the centre.
    if a2.max() < (200 if A.shape[1] < 5 else 1e10) and b2.max(initial=0.0) < 1e300:
        left = np.column_stack([a, -a2 / 2, np.ones(len(a))])
        exponents = left @ np.column_stack([b, np.ones(len(b)), -b2 / 2]).T
        for i in np.flatnonzero(a2 >= 200):  # there, redo the pairs close enough to matter
            close = np.flatnonzero(exponents[i] > -80)
            offsets = (B[close] - A[i]) / h
            exponents[i, close] = -np.einsum("ij,ij->i", offsets, offsets) / 2
        return exponents
    total = np.zeros((len(A), len(B)))
    for j in range(A.shape[1]):
        difference = np.subtract.outer(A[:, j], B[:, j])
        difference /= h * math.sqrt(2)
        total -= np.square(difference, out=difference)
    return total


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
        polynomial = Polynomial(self.degree)
        Phi = np.column_stack([np.ones(len(values)), polynomial(values)])
        scales = []
        for monomial in [(), *polynomial.monomials(values.shape[1])]:
            powers = [self.degree - len(monomial), *Counter(monomial).values()]
            ways = math.factorial(self.degree) // math.prod(map(math.factorial, powers))
            scales.append(math.sqrt(ways * self.c ** powers[0]))
        return (Phi * scales)[:, np.array(scales) > 0]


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


def rbf(h: float) -> Gaussian:
    """The Gaussian kernel exp(-‖x - x'‖² / (2h²))."""
    return Gaussian(inputs.number(h, "The bandwidth h", positive=True))


def linear_kernel() -> DotProduct:
    """The kernel xᵀx', with which kernel ridge is ridge."""
    return DotProduct(1, 0.0)


def polynomial_kernel(degree: int, c: float = 1.0) -> DotProduct:
    """The kernel (c + xᵀx')^degree."""
    return DotProduct(inputs.whole_number(degree, "degree", 1), inputs.number(c, "c"))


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
