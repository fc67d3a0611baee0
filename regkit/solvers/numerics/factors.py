"""Z = QR for the lasso's k active columns Z, kept up to date as columns come and go.

With it, ZᵀZ v = Zᵀy - (lam/2) s becomes Rv = Qᵀy - (lam/2) R⁻ᵀs.
"""

import numpy as np
from scipy.linalg import blas, lapack, qr_delete

from regkit.solvers.numerics.linalg import Array, norm
from regkit.solvers.numerics.reduction import Reduced


class QR:
    """Works on the columns themselves, so it loses nothing when they are nearly dependent."""

    def __init__(self, data: Reduced) -> None:
        self.data, self.r, size = data, data.y, min(data.X.shape)
        self.Q = np.empty((len(data.y), size), order="F")
        self.R = np.zeros((size, size), order="F")

    def solve_R(self, b: Array, transpose: bool = False) -> Array:
        return lapack.dtrtrs(self.R[:, : len(b)], b, 0, transpose)[0] if len(b) else b

    def project(self, held_back: Array) -> Array:
        """Qᵀy. It also prepares `pulls` for the signs s that give this R⁻ᵀs."""
        Q, y = self.Q[:, : len(held_back)], self.data.y
        Qty = y @ Q
        # The residuals are outside + (lam/2) inside, which cannot cancel as y - Zv can.
        outside = y - Q @ Qty if len(Qty) < len(y) else 0 * y
        self.outside, self.inside = outside - Q @ (outside @ Q), Q @ held_back
        return Qty

    def pulls(self, lam: float, Rv: Array) -> tuple[Array, float]:
        """Xᵀr at the solution, and the length of the vector whose rounding it carries."""
        self.r = self.outside + lam / 2 * self.inside
        return self.r @ self.data.X, norm(self.r)

    def remove(self, position: int, k: int) -> None:
        if position < k - 1:
            Q, R = qr_delete(self.Q[:, :k], self.R[:k, :k], position, 1, "col", True, False)
            self.Q[:, : k - 1], self.R[: k - 1, : k - 1] = Q[:, : k - 1], R[: k - 1]

    def extend(self, new: Array, k: int) -> int:
        """Add columns until one depends on those before it; say how many went in."""
        Q, A = self.Q[:, :k], self.data.X[:, new[: len(self.R) - k]]
        if not A.size:
            return 0
        inside = Q.T @ A  # Gram-Schmidt is accurate if it is done twice
        A -= Q @ inside
        again = Q.T @ A
        A -= Q @ again
        factored, tau = lapack.dgeqrf(A, lwork=64 * A.shape[1])[:2]
        # Stop at a column that the active ones give, or that cancels against the other new ones.
        left, lengths = np.abs(factored.diagonal()), self.data.lengths[new[: len(tau)]]
        sound = (left > 1e-14 * lengths) & (left > 1e-2 * np.abs(A).max(0))
        count = len(left) if sound.all() else int(sound.argmin())
        if count:
            end = k + count
            self.Q[:, k:end] = lapack.dorgqr(factored[:, :count], tau[:count], 64 * count)[0]
            self.R[:k, k:end] = (inside + again)[:, :count]
            self.R[k:end, k:end] = factored[:count, :count]  # only the triangle is ever read
        return count


class Cholesky(QR):
    """The same R from XᵀX, in a third of the time, for columns that are far from dependent.

    In place of Q it keeps [X y]ᵀQ, which is all that the search needs of it.
    """

    def __init__(self, data: Reduced) -> None:
        super().__init__(data)
        assert data.products is not None
        self.XtX, self.Xty, self.size = data.products.XtX, data.products.Xty, norm(data.y)

    def project(self, held_back: Array) -> Array:
        return self.Q[-1, : len(held_back)]

    def pulls(self, lam: float, Rv: Array) -> tuple[Array, float]:
        return self.Xty - self.Q[:, : len(Rv)].dot(Rv)[:-1], self.size

    def extend(self, new: Array, k: int) -> int:
        end, inside = k + len(new), self.Q[new, :k].T
        left = self.Q[:, k:end]  # products with what the active columns leave of the new ones
        left[:-1], left[-1] = self.XtX[new].T, self.Xty[new]
        left -= self.Q[:, :k].dot(inside)
        self.R[:k, k:end], self.R[k:end, k:end] = inside, (corner := lapack.dpotrf(left[new])[0])
        left[:] = blas.dtrsm(1, corner, left, side=1)
        return len(new)
