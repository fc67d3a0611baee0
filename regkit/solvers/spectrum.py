"""The singular value decomposition of the centred design, X̃ = U diag(s) Vᵀ.

It gives the minimum-norm solution (lectures/06-singular-designs) and, along each singular
direction, ridge's shrinkage s² / (s² + lam) for every lam at once (lectures/07-ridge).
"""

from collections.abc import Iterator

import numpy as np
import scipy.linalg
from scipy.linalg import lapack

from regkit.solvers.design import Design, in_range
from regkit.solvers.linalg import Array, column_norms, inverse_triangle, norm
from regkit.solvers.normal_equations import Solution, first_dependent


class Spectrum:
    """s, V and z = Uᵀy. Directions that are only rounding noise count as exactly zero."""

    def __init__(self, design: Design) -> None:
        self.design, ones = design, design.ones
        self.complete = design.p + ones >= design.n  # U and the intercept span all of Rⁿ
        if self.complete:
            M = design.centred()
            self.offsets = design.share @ (design.X - design.shift) * ones
            self.y_offset = design.share @ (design.y - design.y_shift) * ones
        else:
            R = design.triangle()
            M = R[ones:-1, ones:]
            self.offsets, self.y_offset = (
                R[0, ones:-1] / R[0, 0] * ones if ones else np.zeros(design.p),
                (R[0, -1] / R[0, 0] if ones else 0.0),
            )
        self.lengths = column_norms(M[:, :-1])
        self.U, self.s, self.V, self.to_U = _svd(M[:, :-1], self.lengths, design)
        self.rank = len(self.s)
        self.z = M[:, -1] @ self.U

    def coefs(self, lams: Array) -> Array:
        """V diag(s / (s² + lam)) z, one row per lam."""
        return (self.z[: self.rank] / (self.s + lams[:, None] / self.s)) @ self.V.T

    def levels(self, coefs: Array) -> Array:
        """The fitted value at x = shift, less y_shift."""
        return self.y_offset - coefs @ self.offsets

    def left_vectors(self) -> Iterator[tuple[slice, Array, Array]]:
        """Blocks of rows of U, with the weighted and centred y."""
        design = self.design
        if self.complete:
            U = self.U
            if design.ones:
                v = design.mirror()
                U = np.vstack([np.zeros(len(U)), U]) - np.outer(v, v[1:] @ U)
            yield slice(None), U, U @ self.z
            return
        to_U = np.zeros((design.ones + design.p + 1, self.rank + 1))
        to_U[design.ones : -1, :-1], to_U[-1, -1] = self.to_U, 1
        if design.ones:
            to_U[0] = -np.append(self.offsets @ self.to_U, self.y_offset)
        for rows, A in design.blocks():
            product = A @ to_U
            yield rows, product[:, :-1], product[:, -1]

    def solution(self, lam: float) -> Solution:
        design = self.design
        coef = self.coefs(np.array([lam]))[0]
        level = float(self.levels(coef))
        theta, root = coef, self.V / np.hypot(self.s, np.sqrt(lam))
        if design.ones:
            theta = np.append(level, coef)
            first = np.append(1 / design.root_total, -self.offsets @ root)
            root = np.vstack([first, np.pad(root, ((0, 0), (1, 0)))])
        residuals = design.residuals(level, coef)
        return Solution(design.shift, design.y_shift, theta, residuals, self.lengths, root)


def _svd(M: Array, lengths: Array, design: Design) -> tuple[Array, Array, Array, Array]:
    """A square U, the nonzero s, V, and a matrix that M turns into U's leading columns."""
    noise = design.noise(lengths)
    if M.size and in_range(lengths**2) and (lengths > 1e3 * noise).all():
        squares, U = np.linalg.eigh(M @ M.T)
        if squares[0] > max(1e-5 * squares[-1], 100 * norm(noise) ** 2):
            s = np.sqrt(squares)
            V = M.T @ (U / s)
            return U, s, V, V / s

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
