"""Replace the rows of a design by fewer rows that give the same fits.

An orthogonal matrix changes no sum of squares, so R of [1 X y] = QR can stand in for the data
(lecture 6). Only its first row involves the intercept; the rest is a centred problem.
"""

import math
from contextlib import suppress

import numpy as np
from scipy.linalg import LinAlgError, blas, lapack, qr

from regkit.solvers.data.design import Design
from regkit.solvers.numerics.centred import LARGE_LOSS, Centred, Products
from regkit.solvers.numerics.linalg import TINY, Array, cholesky, column_norms, invert, norm
from regkit.solvers.numerics.threads import by_blocks


class Reduced(Centred):
    """X̃ and ỹ on at most d + 1 rows. R is that of `householder`, if it is at hand."""

    X: Array
    y: Array
    mirror: Array | None = None  # the v of `_reflect`
    products: Products | None = None  # if they were accurate enough to start from

    def __init__(self, design: Design, R: Array | None = None) -> None:
        self.design = design
        self.complete = design.d + design.ones >= design.n  # there are no rows to spare
        if self.complete:
            self._reflect()
        elif design.unequal:  # light rows keep their digits only if the longest columns go first
            self._reflect()
            Q, R, order = qr(self.X, mode="economic", pivoting=True, check_finite=False)
            z = self.y @ Q
            self.X = np.vstack([R[:, np.argsort(order)], np.zeros(design.d)])
            self.y = np.append(z, norm(self.y - Q @ z))
        else:
            R = self._factor() if R is None else R
            self._set_aside_intercept(R[:, 0], R[:, design.ones : -1], R[:, -1])
        self.lengths = column_norms(self.X)

    def _set_aside_intercept(self, one: Array, X: Array, y: Array) -> None:
        ones = self.design.ones
        self.X, self.y = X[ones:], y[ones:]
        self.x_left, self.y_left = (X[0] / one[0], y[0] / one[0]) if ones else (0 * X[0], 0.0)

    def _factor(self) -> Array:
        """R from X̃ᵀX̃ = RᵀR; or by reflections, if forming that costs too many digits."""
        with suppress(LinAlgError):
            centred = Products(self.design)
            R = cholesky(centred.XtX)
            inflation = (column_norms(invert(R).T) * centred.lengths).max() ** 2
            if inflation < LARGE_LOSS and R.diagonal().min() ** 2 > TINY:
                self.products = centred
                return centred.triangle(R, lapack.dtrtrs(R, centred.Xty, trans=True)[0])
        return householder(self.design)

    def _reflect(self) -> None:
        """Only the first reflection of a QR, I - vvᵀ, which takes the ones to the first row."""
        one, X, y = self.design.block(slice(None))
        if self.design.ones:
            self.mirror = v = one / self.design.root_total
            v[0] += 1
            v /= math.sqrt(v[0])
            one, y = one - v * (v @ one), y - v * (v @ y)
            if X.flags.f_contiguous:  # X -= v (vᵀX), in place
                X = blas.dger(-1, v, v @ X, a=X, overwrite_a=True)
            else:
                X = blas.dger(-1, v @ X, v, a=X.T, overwrite_a=True).T
        self._set_aside_intercept(one, X, y)

    def restore_rows(self, M: Array) -> Array:
        """Undo the reflection, on vectors with one entry for each of the reduced rows."""
        v = self.mirror
        return M if v is None else np.insert(M, 0, 0.0, axis=0) - np.multiply.outer(v, v[1:] @ M)


def qr_height(design: Design) -> int:
    """The rows that `householder` takes at a time: few, as rounding grows with the height."""
    return 256 + 8 * design.d


def householder(design: Design) -> Array:
    """A square R by reflections: factor each block of rows, then their factors, eight at a time."""
    height = qr_height(design)

    def part(rows: slice) -> list[Array]:
        A = np.column_stack(design.block(rows)[1 - design.ones :])
        return [qr_triangle(A[k : k + height]) for k in range(0, len(A), height)]

    stack = [R for factors in by_blocks(part, design.n, design.d, height) for R in factors]
    while len(stack) > 1:
        stack = [qr_triangle(np.vstack(stack[k : k + 8])) for k in range(0, len(stack), 8)]
    rows, width = stack[0].shape
    return np.vstack([stack[0], np.zeros((width - rows, width))])


def qr_triangle(A: Array) -> Array:
    """R of A = QR, by Householder reflections."""
    factored = lapack.dgeqrt(min(16, *A.shape), A)[0]
    return np.triu(factored[: A.shape[1]])
