"""Replace the rows of a design by fewer rows that give the same fits.

An orthogonal matrix changes no sum of squares, so R of A = QR can stand in for A
(lectures/06-singular-designs). Only its first row involves the intercept. Setting that row aside
leaves a centred problem for ridge or the lasso to penalise.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from regkit.solvers import threads
from regkit.solvers.linalg import Array, in_range, inverse_triangle, qr_triangle

SAFE_INFLATION = 1e4  # below this variance inflation factor, R from AᵀA keeps 12 digits


class Reduced(NamedTuple):
    """The centred, weighted [X y] on as few rows as leave every sum of squares unchanged."""

    X: Array
    y: Array
    means: Array  # of X - shift and y - y_shift: what the shifts left over
    well_conditioned: bool
    mirror: Array | None = None  # v, if the rows were reflected by I - vvᵀ

    def levels(self, coefs: Array) -> Array:
        """The fitted value at x = shift, less y_shift."""
        return self.means[-1] - coefs @ self.means[:-1]

    def restore_rows(self, M: Array) -> Array:
        """Undo `from_rows`, on vectors with one entry for each of the reduced rows."""
        v = self.mirror
        return M if v is None else np.insert(M, 0, 0.0, axis=0) - np.multiply.outer(v, v[1:] @ M)


def from_factor(R: Array, ones: int, well_conditioned: bool) -> Reduced:
    """Set aside the intercept's row and column."""
    means = R[0, 1:] / R[0, 0] if ones else np.zeros(R.shape[1])
    return Reduced(R[ones:, ones:-1], R[ones:, -1], means, well_conditioned)


def from_rows(A: Array, ones: int, share: Array) -> Reduced:
    """Wide data has no rows to spare, so it takes only the first reflection of a QR."""
    if not ones:
        return from_factor(A, ones, False)
    v = np.sqrt(share)
    v[0] += 1
    v /= math.sqrt(v[0])
    if A.flags.f_contiguous:  # A -= v (vᵀA), in place
        A = blas.dger(-1, v, v @ A, a=A, overwrite_a=True)
    else:
        A = blas.dger(-1, v @ A, v, a=A.T, overwrite_a=True).T
    return from_factor(A, ones, False)._replace(mirror=v)


def cholesky_if_safe(G: Array) -> Array | None:
    """R from G = AᵀA, the quick way; None if forming G has cost too many digits."""
    R, failed = lapack.dpotrf(G)
    if failed not in (0, len(G)) or not in_range(G.diagonal()):
        return None
    if failed:  # at the last column, so y is fitted exactly
        R[:-1, :-1], R[-1, -1] = lapack.dpotrf(G[:-1, :-1])[0], 0.0
        R[:-1, -1] = lapack.dtrtrs(R[:-1, :-1], G[-1, :-1], trans=True)[0]
    T = inverse_triangle(R[:-1, :-1])
    inflation = (np.einsum("ij,ij->i", T, T) * G.diagonal()[:-1]).max()
    return R if inflation < SAFE_INFLATION else None


def householder(block: Callable[[slice], Array], blocks: Iterable[slice]) -> Array:
    """A square R by reflections: factor each block of rows, then their factors, eight at a time."""
    stack = threads.total(lambda rows: [qr_triangle(block(rows))], blocks)
    while len(stack) > 1:
        stack = [qr_triangle(np.vstack(stack[k : k + 8])) for k in range(0, len(stack), 8)]
    height, width = stack[0].shape
    return np.vstack([stack[0], np.zeros((width - height, width))])
