"""The singular value decomposition of the centred design, X̃ = U diag(s) Vᵀ.

It gives the minimum-norm solution (lecture 6) and, along each singular direction, ridge's
shrinkage s² / (s² + lam) for every lam at once (lecture 7), with its leave-one-out error.
"""

import numpy as np
from scipy.linalg import lapack, solve_triangular

from regkit.solvers.data.design import Design
from regkit.solvers.numerics import rank
from regkit.solvers.numerics.linalg import EPS, HUGE, TINY, Array, column_norms, invert, norm
from regkit.solvers.numerics.reduction import Reduced
from regkit.solvers.numerics.solution import Solution
from regkit.solvers.numerics.threads import all_threads, by_blocks

BLUR_LIMIT = 1e-5  # the most that rounding may move a fit, relative to y
NUDGE_LIMIT = 1e-9  # the most that it may be seen to move coefficients, under unequal weights
SAFE_TO_SQUARE = 1e-5  # the least s² / max s² at which the eigenvalues of MMᵀ keep 11 digits
GRADED = 1e-4  # the least s / max s at which the usual SVD keeps 12
HALF_THE_DIGITS = 1e-8

SVD = tuple[Array, Array, Array]  # a square U, the nonzero s, and V


class Spectrum:
    """U, s, V and z = Uᵀy, on the reduced rows. Directions that are only noise count as zero."""

    def __init__(self, reduced: Reduced) -> None:
        self.reduced, self.design = reduced, reduced.design
        M, y, design = reduced.X, reduced.y, reduced.design
        if not reduced.complete:
            M, y = M[:-1], y[:-1]  # the last row of R holds only what no column can fit
        noise = rank.noise(design, reduced.lengths)
        self.basis = np.arange(design.d)  # independent columns that span the rest
        # The diagonal of a triangle varies no more than its singular values do.
        squares = M.diagonal() ** 2
        hopeful = reduced.complete or (squares > SAFE_TO_SQUARE * squares.max(initial=0)).all()
        quick = _by_squaring(M, norm(noise)) if hopeful else None
        self.U, self.s, self.V = quick or self._within_rank(M, noise)
        self.rank, self.z = len(self.s), y @ self.U
        self.z += (y - self.U @ self.z) @ self.U  # or heavy rows would leak into the small entries
        self.least_lam = self._least_lam(noise)

    def _least_lam(self, noise: Array) -> float:
        """Rounding in heavy rows or high powers is harmless only where s² + lam is clear of it."""
        design, columns = self.design, self.design.columns
        powers = columns.features is not None and columns.features.powers and columns.origin is None
        if self.rank < min(len(self.U), design.d) and (design.unequal or powers):
            # Neither weights nor the origin of a polynomial can change the true rank.
            centred = {"ones": 1, "origin": design.raw.mean(axis=0, dtype=float)} if powers else {}
            if Spectrum(Reduced(design.redone(None, **centred))).rank > self.rank:
                return (norm(noise) / BLUR_LIMIT) ** 2
        if design.root[0] * HALF_THE_DIGITS < design.root[-1]:  # the lightest row keeps its digits
            return 0.0
        return (EPS * norm(self.reduced.lengths) / BLUR_LIMIT) ** 2 - min(self.s, default=0) ** 2

    def _within_rank(self, M: Array, noise: Array) -> SVD:
        """The SVD for columns that may be dependent, or of very different sizes."""
        design = self.design
        self.basis = basis = rank.independent_columns(M, self.reduced.lengths, noise)
        k = len(basis)
        if not k:
            return np.eye(len(M)), np.zeros(0), np.zeros((design.d, 0))
        # M = Q [R 0]ᵀ C, where C writes every column in terms of the independent ones.
        order = np.argsort(-column_norms(M.T))  # long rows first, or they would swamp the short
        Q, R = np.linalg.qr(M[order][:, basis], mode="complete")
        Q, R = Q[np.argsort(order)], R[:k]
        rest = np.setdiff1d(np.arange(design.d), basis)
        coordinates = Q[:, :k].T @ M[:, rest]
        # A coordinate within its rounding is really 0: left in, it ties large columns to small.
        carried = noise[basis, None] * solve_triangular(R, coordinates)
        doubt = np.hypot(noise[rest], column_norms(carried))
        if design.unequal:  # light rows round less
            roots = design.root[design.ones :][:k]
            doubt = np.outer(roots / roots[0], doubt)
        coordinates[np.abs(coordinates) <= doubt / 2] = 0
        C = np.empty((k, design.d))
        C[:, basis], C[:, rest] = np.eye(k), solve_triangular(R, coordinates)
        L = np.linalg.cholesky(C @ C.T)
        F = R @ L
        left, s, right = _by_squaring(F, 0.0) or _graded_svd(F)
        Q[:, :k] = Q[:, :k] @ left
        return Q, s, C.T @ solve_triangular(L.T, right)

    def coefs(self, lams: Array) -> Array:
        """V diag(s / (s² + lam)) z, one row per lam."""
        return (self.z[: self.rank] / (self.s + lams[:, None] / self.s)) @ self.V.T

    def lost(self, lams: Array, coefs: Array, margin: float = 1.0) -> Array:
        """Whether rounding in the columns moves each of these fits too far."""
        design, lengths = self.design, self.reduced.lengths
        if design.columns.features is not None:  # they were rounded before they were centred
            lengths = rank.uncentred(design, lengths)
        blur = EPS * (np.abs(coefs) @ lengths) / rank.variation(design)
        lost = ~(margin * blur < BLUR_LIMIT) | (lams < self.least_lam)
        if design.unequal:  # a nudge to the weights changes the rounding, but not the true fits
            nudged = design.redone(design.root**2 * (1 + 1e-13 * np.cos(np.arange(design.n))))
            change = column_norms((Spectrum(Reduced(nudged)).coefs(lams) - coefs).T)
            lost |= ~(margin * change <= NUDGE_LIMIT * column_norms(coefs.T))
        return lost

    def trusted_coefs(self, lams: Array) -> Array:
        coefs = self.coefs(lams)
        if (lost := self.lost(lams, coefs)).any():
            raise rank.lost_in_rounding(self.design, lams[lost].max())
        return coefs

    def solution(self, lam: float) -> Solution:
        reduced, w = self.reduced, self.trusted_coefs(np.array([lam]))[0]
        root = self.V / np.hypot(self.s, np.sqrt(lam))
        solution = reduced.solution(w, reduced.r_and_Xtr(w)[0], root)
        return solution._replace(rows=reduced.X if lam else None)


def _by_squaring(M: Array, noise: float) -> SVD | None:
    """From the eigenvectors of MMᵀ; None if squaring would cost too many digits."""
    K = all_threads(5 * len(M) * M.size, np.matmul, M, M.T)
    if not TINY < K.trace() < HUGE:
        return None
    squares, U = all_threads(len(M) ** 3, np.linalg.eigh, K)
    if not squares[0] > max(SAFE_TO_SQUARE * squares[-1], 100 * noise**2):
        return None
    s = np.sqrt(squares)
    return U, s, all_threads(5 * len(M) * M.size, np.matmul, M.T, U / s)


def _graded_svd(F: Array) -> SVD:
    """An SVD whose small singular values are right even if the columns differ greatly in size."""
    left, s, right = np.linalg.svd(F)
    if s[-1] > GRADED * s[0]:
        return left, s, right.T
    s, left, right, scale, _, failed = lapack.dgejsv(F, joba=0, jobr=0, jobp=0)  # Jacobi's method
    if failed:
        raise ValueError("The SVD of X did not converge; standardise the columns of X.")
    return left, s * (scale[0] / scale[1]), right


def solve_wide(reduced: Reduced, lam: float) -> Solution | None:
    """One lam needs no SVD: w = X̃ᵀα, where (X̃X̃ᵀ + lam I)α = ỹ (lecture 11). None if unsafe."""
    X, y = reduced.X, reduced.y
    if reduced.design.unequal or not (reduced.complete and TINY < y @ y < HUGE):
        return None
    K = all_threads(5 * len(X) * X.size, np.matmul, X, X.T) + lam * np.eye(len(y))
    R, failed = lapack.dpotrf(K)
    if failed or not TINY < K.trace() < HUGE:
        return None
    if lapack.dpocon(R, np.abs(K).sum(axis=0).max())[0] < HALF_THE_DIGITS:  # 1 / condition number
        return None
    alpha = lapack.dpotrs(R, y)[0]
    w = alpha @ X
    correction = lapack.dpotrs(R, y - X @ w - lam * alpha)[0]
    r = reduced.restore_rows(lam * (alpha + correction)) / reduced.design.root
    return reduced.solution(w + correction @ X, r)._replace(rows=X)


def leave_one_out(svd: Spectrum, lams: Array) -> Array:
    """The weighted mean of (rᵢ / (1 - hᵢᵢ))², for each lam.

    Both r and 1 - h are built from the share of each direction that ridge leaves unfitted,
    lam / (s² + lam), so that neither is a difference of nearly equal numbers.
    """
    design, s, roots = svd.design, svd.s[:, None], np.sqrt(lams)
    if svd.reduced.complete and svd.rank == len(svd.z):  # only ratios matter: avoid underflow
        unfitted = (np.hypot(s.min(), roots) / np.hypot(s, roots)) ** 2
    else:
        unfitted = (roots / np.hypot(s, roots)) ** 2
    parts = _wide_errors(svd, unfitted) if svd.reduced.complete else _tall_errors(svd, unfitted)
    error = np.sum([(lengths / design.root_total) ** 2 for lengths, _ in parts], axis=0)
    # With a leverage of almost 1 the formula is 0/0, so those rows are really left out.
    for i in np.flatnonzero(np.concatenate([doubtful for _, doubtful in parts])):
        error += (np.sqrt(design.share[i]) * _left_out(design, int(i), lams)) ** 2
    return error


def _errors(r: Array, room: Array, doubtful: Array) -> tuple[Array, Array]:
    """The length of r / (1 - h) for each lam, without the doubtful rows; and those rows."""
    r /= room
    r[doubtful] = 0
    return column_norms(r), doubtful


def _wide_errors(svd: Spectrum, unfitted: Array) -> list:
    """Here U spans every direction. Those beyond the rank are wholly unfitted."""
    U = svd.reduced.restore_rows(svd.U)
    unfitted = np.vstack([unfitted, np.ones((len(svd.z) - svd.rank, unfitted.shape[1]))])
    r, room = U @ (unfitted * svd.z[:, None]), (U * U) @ unfitted
    return [_errors(r, room, ~(room > HALF_THE_DIGITS * unfitted.max(axis=0)).all(axis=1))]


def _tall_errors(svd: Spectrum, unfitted: Array) -> list:
    """Here U is made a block at a time. A last column adds what lies outside its span."""
    design, reduced, k = svd.design, svd.reduced, svd.rank
    Q, R = np.linalg.qr(reduced.X[:-1, svd.basis])
    to_U = np.zeros((design.d, k + 1))
    to_U[svd.basis, :k] = invert(R) @ (Q.T @ svd.U[:, :k])
    # 1 - hᵢᵢ must stand eight digits clear of the rounding in U.
    kappa = (reduced.lengths * column_norms(to_U.T)).max(initial=1.0)
    doubt = min(EPS * (kappa**2 if reduced.products else kappa) / HALF_THE_DIGITS, 1e-2)
    unfitted = np.vstack([unfitted, np.ones(unfitted.shape[1])])
    missed, least = unfitted * np.append(svd.z[:k], 1)[:, None], unfitted.sum(axis=0).argmin()

    def part(rows: slice) -> tuple[Array, Array]:
        one, X, y = design.block(rows)
        U = X @ to_U
        U -= np.outer(one, reduced.x_left @ to_U)
        squares = U * U
        squares[:, k] = 1 - design.ones * design.share[rows] - np.einsum("ij,ij->i", U, U)
        U[:, k] = y - reduced.y_left * one - U[:, :k] @ svd.z[:k]
        r, room = U @ missed, squares @ unfitted
        return _errors(r, room, room[:, least] < doubt)

    return by_blocks(part, design.n, max(design.d, unfitted.shape[1]) // 2)


def _left_out(design: Design, i: int, lams: Array) -> Array:
    """Row i's error, for each lam, in a fit to all the other rows."""
    rest = Reduced(design.subset(np.arange(design.n) != i))
    svd = Spectrum(rest)
    if svd.rank < design.d and not lams.all():
        row = i if design.used is None else design.used[i]
        raise ValueError(
            f"Without row {row} the fit at lam = 0 is not unique (the row has leverage 1), so it "
            "has no leave-one-out error; use lams above 0."
        )
    return rest.errors(design.X[[i]], design.y[[i]], svd.trusted_coefs(lams))[0]
