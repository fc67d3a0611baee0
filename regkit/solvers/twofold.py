"""Arithmetic to about 32 digits, on numbers held as the sum of two floats (high, low).

Lecture 06 (lectures/06-singular-designs) shows why an ill-conditioned fit needs it.
"""

import math

import numpy as np

from regkit.solvers.linalg import Array, power_of_two

Pair = tuple[Array, Array]


def two_sum(a: Array, b: Array) -> Pair:
    """a + b, and the rounding error of that sum (Knuth)."""
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


def two_product(a: Array, b: Array) -> Pair:
    """a * b, and the rounding error of that product (Dekker)."""
    (a1, a2), (b1, b2) = _halves(a), _halves(b)
    product = a * b
    return product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2


def _halves(a: Array) -> Pair:
    """Two numbers of 26 bits that add up to a, so that their products are exact."""
    stretched = a * (2.0**27 + 1)
    high = stretched - (stretched - a)
    return high, a - high


def add(a: Pair, b: Pair) -> Pair:
    high, error = two_sum(a[0], b[0])
    return two_sum(high, error + a[1] + b[1])


def multiply(a: Pair, b: Pair) -> Pair:
    high, error = two_product(a[0], b[0])
    return high, error + (a[0] * b[1] + a[1] * b[0])


class SlicedMatrix:
    """A matrix cut into slices of so few bits that BLAS multiplies them without rounding.

    This is Ozaki's scheme. Every slice beyond the first adds about six digits to a product,
    measured against the matrix's largest entry, so its columns should be of like size.
    """

    def __init__(self, high: Array, low: Array | None, count: int) -> None:
        self.bits = (53 - math.ceil(math.log2(max(high.shape)))) // 2
        self.slices, rests = self._cut(high, max(high.max(), -high.min()), count)
        self.slices.append(rests[-1] if low is None else rests[-1] + low)

    def _cut(self, A: Array, size: Array, count: int) -> tuple[list[Array], list[Array]]:
        """The leading slices of A, and what is left of A after none, one, two... of them."""
        slices, rests = [], [A]
        # Adding a huge number and taking it away again rounds off the low bits.
        huge = power_of_two(size) * 1.5 * 2.0 ** (52 - self.bits)
        for _ in range(count - 1):
            leading = rests[-1] + huge
            leading -= huge
            slices.append(leading)
            rests.append(rests[-1] - leading)
            huge = huge * 2.0**-self.bits
        return slices, rests

    def times(self, high: Array, low: Array | float = 0.0, *, transpose: bool = False) -> Pair:
        """This matrix, or its transpose, times the vector or matrix high + low."""
        slices, rests = self._cut(high, np.abs(high).max(axis=0), len(self.slices))
        exact, small = [], 0.0
        for depth, A in enumerate(reversed(self.slices)):
            A = A.T if transpose else A
            exact += [A @ B for B in slices[:depth]]
            small = small + A @ (rests[depth] + low)
        total = exact.pop()
        for term in exact:
            total, error = two_sum(total, term)
            small = small + error
        return two_sum(total, np.asarray(small))
