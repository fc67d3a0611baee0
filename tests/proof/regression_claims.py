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

SECOND_HALF = {
    "estimate and residuals are independent": (
        independent(G.I @ X.T @ Y, (In - H) @ Y),
        [gaussian],
    ),
    "a projection equals its powers": (Eq(H**t, H), []),
    "boosting's residual": (
        Eq((In - A) ** (t + 1) @ y, (In - A) ** t @ y - A @ (In - A) ** t @ y),
        [],
    ),
    "the posterior mode with a prior mean": (
        Eq(argmin(L + (w - m).T @ Sigma.I @ (w - m), w), (G + Sigma.I).I @ (X.T @ y + Sigma.I @ m)),
        [],
    ),
    "slope of the ridge log determinant": (Eq(grad(log(det(R)), lam), trace(R.I)), []),
    "the residual maker has rank n - d": (Eq(rank(In - H), n - d), [full]),
    "Scheffe's inequality": ((v.T @ w) ** 2 <= (v.T @ G.I @ v) * (w.T @ G @ w), [full]),
    "the ridge estimate is Gaussian": (
        normal(R.I @ X.T @ Y, R.I @ G @ w, sigma**2 * R.I @ G @ R.I),
        [gaussian],
    ),
    "a part of a full-rank design has full rank": (
        invertible(G),
        [Eq(rank(block([[X, Z]])), d + k)],
    ),
    "marginal law of the targets": (
        normal(X @ beta + eps, 0, tau**2 * X @ X.T + sigma**2 * In),
        [gaussian, normal(beta, 0, tau**2 * Id), independent(beta, eps)],
    ),
    "determinant by singular values": (Eq(det(G), product(s[j] ** 2, j)), svd),
    "the centring matrix has rank n - 1": (Eq(rank(In - one @ one.T / n), n - 1), []),
    "Sylvester's determinant identity": (Eq(det(In + X @ X.T), det(Id + G)), []),
    "ridge has fewer degrees of freedom": (trace(X @ R.I @ X.T) < d, []),
    "a new row never raises a variance": (v.T @ (G + m @ m.T).I @ v <= v.T @ G.I @ v, [full]),
    "generalised variance of the estimate": (
        Eq(det(sigma**2 * G.I), sigma ** (2 * d) / det(G)),
        [],
    ),
    "determinant of equicorrelation": (Eq(det(In + tau * one @ one.T), 1 + n * tau), []),
    "determinant of a partitioned Gram matrix": (
        Eq(det(block([[G, X.T @ Z], [Z.T @ X, Z.T @ Z]])), det(G) * det(Z.T @ (In - H) @ Z)),
        [],
    ),
    "Frobenius norm by singular values": (Eq(sqnorm(X), summation(s[j] ** 2, j)), svd),
    "ridge fit by the SVD": (
        Eq(X @ ridge, summation(U[:, j] * (s[j] ** 2 / (s[j] ** 2 + lam)) * (U[:, j].T @ y), j)),
        svd,
    ),
}

TABLES = {
    "standard results": STANDARD,
    "textbooks, first half": FIRST_HALF,
    "textbooks, second half": SECOND_HALF,
}
