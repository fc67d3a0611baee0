"""Ridge's leave-one-out error for many lams from one SVD (lecture 10)."""

import math

import numpy as np

from regkit.solvers.data.design import Design
from regkit.solvers.numerics.linalg import EPS, Array, column_norms, invert
from regkit.solvers.numerics.reduction import Reduced
from regkit.solvers.numerics.spectrum import HALF_THE_DIGITS, Spectrum
from regkit.solvers.numerics.threads import by_blocks


def cv_error(svd: Spectrum, lams: Array) -> Array:
    """The weighted mean of (rᵢ / (1 - hᵢᵢ))², for each lam.

    Both r and 1 - h are built from the share of each direction that ridge leaves unfitted,
    lam / (s² + lam), so that neither is a difference of nearly equal numbers.
    """
    design, s, roots = svd.design, svd.s[:, None], np.sqrt(lams)
    if svd.reduced.complete and svd.rank == len(svd.z):  # only ratios matter: avoid underflow
        unfitted = (np.hypot(s.min(), roots) / np.hypot(s, roots)) ** 2
    else:
        unfitted = (roots / np.hypot(s, roots)) ** 2
    parts = _wide(svd, unfitted) if svd.reduced.complete else _tall(svd, unfitted)
    error = np.sum([(lengths / design.root_total) ** 2 for lengths, _ in parts], axis=0)
    # With a leverage of almost 1 the formula is 0/0, so those rows are really left out.
    for i in np.flatnonzero(np.concatenate([doubtful for _, doubtful in parts])):
        error += (math.sqrt(design.share[i]) * _left_out(design, int(i), lams)) ** 2
    return error


def _errors(r: Array, room: Array, doubtful: Array) -> tuple[Array, Array]:
    """The length of r / (1 - h) for each lam, without the doubtful rows; and those rows."""
    r /= room
    r[doubtful] = 0
    return column_norms(r), doubtful


def _wide(svd: Spectrum, unfitted: Array) -> list:
    """Here U spans every direction. Those beyond the rank are wholly unfitted."""
    U = svd.reduced.restore_rows(svd.U)
    unfitted = np.vstack([unfitted, np.ones((len(svd.z) - svd.rank, unfitted.shape[1]))])
    r, room = U @ (unfitted * svd.z[:, None]), (U * U) @ unfitted
    return [_errors(r, room, ~(room > HALF_THE_DIGITS * unfitted.max(axis=0)).all(axis=1))]


def _tall(svd: Spectrum, unfitted: Array) -> list:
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
