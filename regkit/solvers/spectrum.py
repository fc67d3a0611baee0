"""The singular value decomposition of the centred design, X̃ = U diag(s) Vᵀ.

It gives the minimum-norm solution (lectures/06-singular-designs) and, along each singular
direction, ridge's shrinkage s² / (s² + lam) for every lam at once (lectures/07-ridge).
"""

from typing import Any

import numpy as np
import scipy.linalg
from scipy.linalg import lapack

from regkit.solvers.design import Design, Solution
from regkit.solvers.linalg import Array, column_norms, in_range, inverse_triangle, norm
from regkit.solvers.refinement import first_dependent
from regkit.solvers.threads import all_threads

BLUR_LIMIT = 1e-5  # the most that rounding may move a fit, relative to y
SAFE_TO_SQUARE = 1e-5  # the least s² / max s² at which the eigenvalues of MMᵀ keep 11 digits
GRADED = 1e-4  # the least s / max s at which the usual SVD keeps 12


def too_ill_conditioned(lam: float) -> ValueError:
    return ValueError(
        f"At lam = {lam:g} the fit would rest on rounding errors in nearly dependent columns; "
        "standardise the inputs, lower the degree or raise lam."
    )


def weights_too_unequal() -> ValueError:
    return ValueError(
        "The weights are so unequal that rounding in the heavy rows hides the light ones; "
        "bring the weights closer together, or centre the columns of X."
    )


class Spectrum:
    """s, V and z = Uᵀy. Directions that are only rounding noise count as exactly zero."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.complete = design.p + design.ones >= design.n  # U and the intercept span all of Rⁿ
        self.reduced = design.reduced
        M, y = self.reduced.X, self.reduced.y
        if not self.complete:
            M, y = M[:-1], y[:-1]  # the last row of R holds only what no column can fit
        self.lengths = column_norms(M)
        noise = design.noise(self.lengths)
        svd = _quick_svd(design, M, self.lengths, noise, self.complete)
        self.U, self.s, self.V, self.to_U = svd or _careful_svd(design, M, self.lengths, noise)
        self.rank = len(self.s)
        self.z = y @ self.U
        # A direction that only the weights have hidden is real: lam must shrink it away too.
        self.least_lam = 0.0
        suspect = design.heavy_first is not None and self.rank < min(M.shape)
        if suspect and Spectrum(design.unweighted()).rank > self.rank:
            self.least_lam = (norm(noise) / BLUR_LIMIT) ** 2

    def coefs(self, lams: Array) -> Array:
        """V diag(s / (s² + lam)) z, one row per lam."""
        return (self.z[: self.rank] / (self.s + lams[:, None] / self.s)) @ self.V.T

    def trustworthy_coefs(self, lams: Array) -> Array:
        if lams.min() < self.least_lam:
            raise weights_too_unequal()
        coefs = self.coefs(lams)
        if (lost := ~(self.design.blur(coefs, self.lengths) < BLUR_LIMIT)).any():
            raise too_ill_conditioned(lams[lost].max())
        return coefs

    def left_vectors(self, rows: slice) -> tuple[Array, Array]:
        """Some rows of U, and of the weighted and centred y."""
        design = self.design
        if self.complete:
            U = self.reduced.restore_rows(self.U)[rows]
            return U, U @ self.z
        A, means = design.block(rows), self.reduced.means
        to_U = np.vstack([-means[:-1] @ self.to_U] * design.ones + [self.to_U])
        return A[:, :-1] @ to_U, A[:, -1] - means[-1] * A[:, 0]

    def solution(self, lam: float) -> Solution:
        design = self.design
        theta = self.trustworthy_coefs(np.array([lam]))[0]
        root = self.V / np.hypot(self.s, np.sqrt(lam))
        if design.ones:
            theta = np.append(self.reduced.levels(theta), theta)
            first = np.append(1 / design.root_total, -self.reduced.means[:-1] @ root)
            root = np.vstack([first, np.column_stack([np.zeros(design.p), root])])
        residuals, _ = design.residuals(theta, self.lengths)
        return Solution(design.shift, design.y_shift, theta, residuals, self.lengths, root)


# A square U, the nonzero s, V, and (for tall data) the matrix that turns M into U's columns.
SVD = tuple[Array, Array, Array, Any]


def _quick_svd(design: Design, M: Array, lengths: Array, noise: Array, wide: bool) -> SVD | None:
    """From the eigenvectors of MMᵀ; None if squaring would cost too many digits."""
    if not M.size or not in_range(lengths.max(keepdims=True) ** 2):
        return None
    if not wide and _ratio(M.diagonal()) ** 2 < SAFE_TO_SQUARE:
        return None
    with all_threads(len(M) ** 3):
        squares, U = np.linalg.eigh(design.row_gram if wide else M @ M.T)
    if not squares[0] > max(SAFE_TO_SQUARE * squares[-1], 100 * norm(noise) ** 2):
        return None
    s = np.sqrt(squares)
    with all_threads(len(M) * M.size * 5):
        V = M.T @ (U / s)
    return U, s, V, None if wide else inverse_triangle(M) @ U


def _ratio(sizes: Array) -> float:
    """Least over greatest. For a triangle's diagonal or any column lengths, s's is no larger."""
    return np.abs(sizes).min() / np.abs(sizes).max()


def _careful_svd(design: Design, M: Array, lengths: Array, noise: Array) -> SVD:
    """For columns that may be dependent, or of very different sizes."""
    # M = Q [R 0]ᵀ C, where C writes every column in terms of the independent ones.
    basis = _independent_columns(M, lengths, noise)
    rank = len(basis)
    if not rank:
        return np.eye(len(M)), np.zeros(0), np.zeros((len(noise), 0)), np.zeros((len(noise), 0))
    order = np.argsort(-column_norms(M.T))  # long rows first, or they would swamp the short ones
    Q, R = np.linalg.qr(M[order][:, basis], mode="complete")
    Q = Q[np.argsort(order)]
    R, coordinates = R[:rank], Q[:, :rank].T @ M
    C = scipy.linalg.solve_triangular(R, coordinates)
    # A coordinate within its rounding is really 0: left in, it would tie large columns to small.
    doubt = np.hypot(noise, column_norms(noise[basis, None] * C))
    if design.root is not None and design.heavy_first is not None:  # light rows round less
        roots = design.root[design.heavy_first[design.ones :][:rank]]
        doubt = np.outer(roots / roots[0], doubt)
    coordinates[np.abs(coordinates) <= doubt / 2] = 0
    C = scipy.linalg.solve_triangular(R, coordinates)
    C[:, basis] = np.eye(rank)
    L = np.linalg.cholesky(C @ C.T)
    left, s, right = _graded_svd(R @ L)
    Q[:, :rank] = Q[:, :rank] @ left
    V = C.T @ scipy.linalg.solve_triangular(L.T, right)
    to_U = np.zeros_like(V)
    to_U[basis] = inverse_triangle(R) @ left
    return Q, s, V, to_U


def _independent_columns(M: Array, lengths: Array, noise: Array) -> Array:
    """A largest set of columns that are independent beyond their noise, longest first."""
    keep = np.flatnonzero(lengths > noise)
    while len(keep):
        R, order = scipy.linalg.qr(M[:, keep], mode="r", pivoting=True)
        keep = keep[order]
        k = first_dependent(R, noise[keep])
        if k is None:
            break
        Z = inverse_triangle(R[:k, :k]) @ R[:k, k:]
        bound = np.hypot(noise[keep[k:]], column_norms(noise[keep[:k], None] * Z))
        independent = column_norms(R[k:, k:]) > bound
        independent[0] = False
        keep = np.append(keep[:k], keep[k:][independent])
        if not independent.any():
            break
    return keep[: len(M)]


def _graded_svd(F: Array) -> tuple[Array, Array, Array]:
    """An SVD whose small singular values are right even if the columns differ greatly in size."""
    if _ratio(column_norms(F)) > GRADED:
        left, s, right = np.linalg.svd(F)
        if _ratio(s) > GRADED:
            return left, s, right.T
    s, left, right, scale, _, _ = lapack.dgejsv(F, joba=0, jobr=0, jobp=0)  # Jacobi's method
    return left, s * (scale[0] / scale[1]), right
