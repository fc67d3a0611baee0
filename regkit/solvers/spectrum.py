"""The singular value decomposition of the centred design, X̃ = U diag(s) Vᵀ.

It gives the minimum-norm solution (lectures/06-singular-designs) and, along each singular
direction, ridge's shrinkage s² / (s² + lam) for every lam at once (lectures/07-ridge).
"""

from typing import Any

import numpy as np
import scipy.linalg
from scipy.linalg import lapack

from regkit.solvers.design import Design, Solution, in_range
from regkit.solvers.linalg import Array, column_norms, inverse_triangle, norm
from regkit.solvers.refinement import first_dependent
from regkit.solvers.threads import all_threads

BLUR_LIMIT = 1e-5


def too_ill_conditioned(lam: float) -> ValueError:
    return ValueError(
        f"At lam = {lam:g} the fit would rest on rounding errors in nearly dependent columns; "
        "standardise the inputs, lower the degree or raise lam."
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
        self.U, self.s, self.V, self.to_U = _svd(M, self.lengths, noise, not self.complete)
        self.rank = len(self.s)
        self.z = y @ self.U

    def coefs(self, lams: Array) -> Array:
        """V diag(s / (s² + lam)) z, one row per lam."""
        return (self.z[: self.rank] / (self.s + lams[:, None] / self.s)) @ self.V.T

    def trustworthy_coefs(self, lams: Array) -> Array:
        coefs = self.coefs(lams)
        if (lost := ~(self.design.blur(coefs, self.lengths) < BLUR_LIMIT)).any():
            raise too_ill_conditioned(lams[lost].max())
        return coefs

    def left_vectors(self, rows: slice) -> tuple[Array, Array]:
        """Some rows of U, and of the weighted and centred y."""
        design = self.design
        if self.complete:
            U = design.restore_rows(self.U)[rows]
            return U, U @ self.z
        A, means = design.block(rows), self.reduced.means
        to_U = np.vstack([-means[:-1] @ self.to_U] * design.ones + [self.to_U])
        return A[:, :-1] @ to_U, A[:, -1] - means[-1] * A[:, 0]

    def solution(self, lam: float) -> Solution:
        design = self.design
        theta, root = (
            self.trustworthy_coefs(np.array([lam]))[0],
            self.V / np.hypot(self.s, np.sqrt(lam)),
        )
        if design.ones:
            theta = np.append(self.reduced.levels(theta), theta)
            first = np.append(1 / design.root_total, -self.reduced.means[:-1] @ root)
            root = np.vstack([first, np.column_stack([np.zeros(design.p), root])])
        residuals, _ = design.residuals(theta, self.lengths)
        return Solution(design.shift, design.y_shift, theta, residuals, self.lengths, root)


def _svd(
    M: Array, lengths: Array, noise: Array, triangular: bool
) -> tuple[Array, Array, Array, Any]:
    """A square U, the nonzero s, V, and (if M is triangular) what M turns into U's columns."""
    if M.size:
        squares, U = np.zeros(1), M
        if in_range(lengths.max(keepdims=True) ** 2):
            with all_threads(len(M) * M.size * 5):
                K = M @ M.T
            with all_threads(len(M) ** 3):
                squares, U = np.linalg.eigh(K)
        if squares[0] > max(1e-5 * squares[-1], 100 * norm(noise) ** 2):
            s = np.sqrt(squares)
            with all_threads(len(M) * M.size * 5):
                V = M.T @ (U / s)
            return U, s, V, inverse_triangle(M) @ U if triangular else None

    # M = Q [R 0]ᵀ C, where C writes every column in terms of the independent ones.
    basis = _independent_columns(M, lengths, noise)
    rank = len(basis)
    if not rank:
        return np.eye(len(M)), np.zeros(0), np.zeros((len(noise), 0)), np.zeros((len(noise), 0))
    Q, R = np.linalg.qr(M[:, basis], mode="complete")
    R, coordinates = R[:rank], Q[:, :rank].T @ M
    C = scipy.linalg.solve_triangular(R, coordinates)
    coordinates[
        np.abs(coordinates) <= np.hypot(noise, column_norms(noise[basis, None] * C)) / 2
    ] = 0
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
    left, s, right = np.linalg.svd(F)
    if s[-1] > 1e-4 * s[0]:
        return left, s, right.T
    s, left, right, scale, _, _ = lapack.dgejsv(F, joba=0, jobr=0, jobp=0)  # Jacobi's method
    return left, s * (scale[0] / scale[1]), right
