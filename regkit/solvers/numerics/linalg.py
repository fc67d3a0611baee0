"""Small pieces of linear algebra that several solvers share."""

from functools import partial

import numpy as np
import scipy.linalg
from scipy.linalg import lapack

from regkit.solvers.data.inputs import EPS as EPS
from regkit.solvers.data.inputs import Array as Array
from regkit.solvers.data.inputs import norm as norm

cholesky = partial(scipy.linalg.cholesky, check_finite=False)  # the solvers check their own results

# Sums of squares between these are far enough from overflow and underflow to be multiplied.
TINY, HUGE = 1e-120, 1e120


def cholesky_solve(R: Array, b: Array) -> Array:
    """The w for which RᵀRw = b, by two triangular solves."""
    return lapack.dpotrs(R, b)[0]


def power_of_two(size: Array | float) -> Array:
    """The next power of two above `size`: a unit that divides without rounding."""
    return np.ldexp(1.0, np.clip(np.frexp(size)[1], -1021, 1023))


def column_norms(A: Array) -> Array:
    """The length of each column, even where its square would overflow or underflow."""
    squares = np.einsum("ij,ij->j", A, A)
    lengths = np.sqrt(squares)
    for j in np.flatnonzero(~((squares > TINY) & (squares < HUGE))):
        lengths[j] = norm(A[:, j])
    return lengths


def invert(R: Array) -> Array:
    """The inverse of an upper triangular matrix; infinite if there is none."""
    inverse, singular = lapack.dtrtri(R) if R.size else (R, False)
    return np.full_like(R, np.inf) if singular else inverse
