"""Small pieces of linear algebra that several solvers share."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

Array = NDArray[Any]

EPS = 2.0**-52
CACHE = 2**16  # numbers in a block that stays in the processor's cache


def row_blocks(n: int, width: int, at_least: int = 1) -> Iterator[slice]:
    """Cut n rows of `width` numbers each into blocks of about the cache's size."""
    step = max(CACHE // max(width, 1), at_least)
    return (slice(start, min(start + step, n)) for start in range(0, n, step))


def norm(v: Array) -> float:
    """The length of a vector, even where its square would overflow or underflow."""
    if len(v) > 1000 and 1e-280 < (square := float(np.vdot(v, v))) < 1e280:
        return math.sqrt(square)
    return blas.dnrm2(v) if len(v) else 0.0


def power_of_two(size: Array | float) -> Array:
    """The next power of two above `size`: a unit that divides without rounding."""
    return np.ldexp(1.0, np.clip(np.frexp(size)[1], -1021, 1023))


def column_norms(A: Array) -> Array:
    """The length of each column, even where its square would overflow or underflow."""
    lengths = np.sqrt(np.einsum("ij,ij->j", A, A))
    for j in (~((lengths > 1e-140) & (lengths < 1e140))).nonzero()[0]:
        lengths[j] = norm(A[:, j])
    return lengths


def inverse_triangle(R: Array) -> Array:
    """The inverse of an upper triangular matrix; infinite if there is none."""
    if not R.size:
        return R
    inverse, singular = lapack.dtrtri(R)
    return np.full_like(R, np.inf) if singular else inverse


def qr_triangle(A: Array) -> Array:
    """R of A = QR, by Householder reflections."""
    factored = lapack.dgeqrt(min(16, *A.shape), A)[0]
    return np.triu(factored[: A.shape[1]])


def in_range(squares: Array) -> bool:
    """Whether sums of squares are far enough from overflow and underflow to be multiplied."""
    return bool(squares.min() > 1e-120 and squares.max() < 1e120)
