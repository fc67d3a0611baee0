"""True claims from regression textbooks, as name: (claim, hypotheses).

Forty were written (by a model, from memory of the textbooks) before the theories, and split by a
seeded shuffle. The second half was first run when the theories were finished.
"""

# ruff: noqa: F403, F405
from fractions import Fraction

from regkit.proof import *
from tests.proof.course_symbols import *

_marginal, _half = sigma**2 * In + tau**2 * X @ X.T, Omega ** Fraction(-1, 2)

# One for each kind of claim that version 0.1.0 left unknown or could not state.
STANDARD = {
    "Gauss-Markov": (cov(K @ Y) >= cov(G.I @ X.T @ Y), [*white, Eq(K @ X, Id)]),
    "Aitken": (K @ Omega @ K.T >= (X.T @ Omega.I @ X).I, [Eq(K @ X, Id)]),
    "ridge is shorter": (sqnorm(ridge) <= sqnorm(w_hat), [full]),
    "least leverage": (H[i, i] >= 1 / n, [Eq(H @ one, one)]),
    "trace of an inverse diagonal": (Eq(trace(diag(s).I), summation(1 / s[j], j)), []),
    "degrees of freedom": (
        Eq(trace(X @ R.I @ X.T), summation(s[j] ** 2 / (s[j] ** 2 + lam), j)),
        svd,
    ),
    "determinant lemma": (Eq(det(A + u @ y.T), det(A) * (1 + y.T @ A.I @ u)), []),
    "gradient of log det": (Eq(grad(log(det(A)), A), A.I.T), []),
    "marginal likelihood": (
        Eq(
            log(det(_marginal)) + y.T @ _marginal.I @ y,
            2 * n * log(sigma)
            + log(det(Id + tau**2 / sigma**2 * G))
            + (y.T @ y - y.T @ X @ (G + sigma**2 / tau**2 * Id).I @ X.T @ y) / sigma**2,
        ),
        [],
    ),
    "rank of the hat matrix": (Eq(rank(H), d), [full]),
    "powers by eigenvalues": (
        Eq(T**t, V @ diag(s) ** t @ V.T),
        [Eq(T, V @ diag(s) @ V.T), Eq(V.T @ V, Id)],
    ),
    "whitening": (Eq(_half @ Omega @ _half, In), []),
    "the minimiser": (Eq(argmin(L, w), w_hat), [full]),
    "variance of a quadratic form": (
        Eq(cov(eps.T @ A @ eps), 2 * trace(A @ Omega @ A @ Omega)),
        [normal(eps, 0, Omega), Eq(A.T, A)],
    ),
}

FIRST_HALF = {
    "a Gram matrix has the rank of its design": (Eq(rank(G), rank(X)), []),
    "whitened noise is white": (Eq(cov(sqrt(Omega).I @ eps), In), [Eq(cov(eps), Omega)]),
    "total variance by singular values": (Eq(trace(G.I), summation(1 / s[j] ** 2, j)), svd),
    "restricted least squares meets its constraint": (
        Eq(C @ (w_hat - G.I @ C.T @ (C @ G.I @ C.T).I @ (C @ w_hat - c)), c),
        [],
    ),
    "a linear and a quadratic form are uncorrelated": (
        Eq(cov(u.T @ eps, eps.T @ A @ eps), 0),
        [gaussian],
    ),
    "log determinant of a diagonal covariance": (
        Eq(log(det(diag(a))), summation(log(a[i]), i)),
        [],
    ),
    "deleting a row scales the determinant": (
        Eq(det(G - X[i] @ X[i].T), (1 - H[i, i]) * det(G)),
        [full],
    ),
    "variance of the RSS": (Eq(cov(sqnorm((In - H) @ Y)), 2 * sigma**4 * (n - d)), [gaussian]),
    "the covariance of a contrast is invertible": (
        invertible(C @ G.I @ C.T),
        [full, Eq(rank(C), k)],
    ),
    "the GLS matrix is positive definite": (X.T @ Omega.I @ X > 0, [full]),
    "weights are identified": (Eq(w, v), [full, Eq(X @ w, X @ v)]),
    "optimism of a linear smoother": (
        Eq(summation(cov((A @ Y)[i], Y[i]), i), sigma**2 * trace(A)),
        white,
    ),
    "weighted least squares is the minimiser": (
        Eq(
            argmin(summation(a[i] * (y[i] - X[i].T @ w) ** 2, i), w),
            (X.T @ diag(a) @ X).I @ X.T @ diag(a) @ y,
        ),
        [full],
    ),
    "kurtosis of one error": (Eq(E(eps[i] ** 4), 3 * sigma**4), [gaussian]),
    "ridge has less variance": (R.I @ G @ R.I <= G.I, [full]),
    "more columns never raise the RSS": (
        sqnorm(
            y - block([[X, Z]]) @ (block([[X, Z]]).T @ block([[X, Z]])).I @ block([[X, Z]]).T @ y
        )
        <= sqnorm(y - H @ y),
        [],
    ),
    "the residuals are Gaussian": (normal((In - H) @ Y, 0, sigma**2 * (In - H)), [gaussian]),
    "recoding keeps the rank": (Eq(rank(X @ T), rank(X)), [invertible(T)]),
    "the sample mean is Gaussian": (
        normal(one.T @ (b * one + eps) / n, b, sigma**2 / n),
        [gaussian],
    ),
    "the mean minimises the squared error": (Eq(argmin(sqnorm(y - b * one), b), one.T @ y / n), []),
}

TABLES = {"standard results": STANDARD, "textbooks, first half": FIRST_HALF}
