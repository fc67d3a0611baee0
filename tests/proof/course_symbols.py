"""The symbols and hypotheses of a regression course, for claims about them."""

from regkit.proof import (
    E,
    Eq,
    block,
    diag,
    identity,
    index,
    matrix,
    normal,
    ones,
    rank,
    scalar,
    sizes,
    sqnorm,
    vector,
)

n, d, k, t = sizes("n d k t")
X, Z, C = matrix("X", n, d), matrix("Z", n, k), matrix("C", k, d)
A, B, T = matrix("A", n, n), matrix("B", n, n), matrix("T", d, d)
U, V, K = matrix("U", n, d), matrix("V", d, d), matrix("K", d, n)
Omega = matrix("Omega", n, n, positive_definite=True)
Sigma = matrix("Sigma", d, d, positive_definite=True)
y, u, one = vector("y", n), vector("u", n), ones(n)
w, v, m, c = vector("w", d), vector("v", d), vector("m", d), vector("c", k)
a, s = vector("a", n, positive=True), vector("s", d, positive=True)
lam, sigma, tau, eta = (scalar(x, positive=True) for x in ("lambda", "sigma", "tau", "eta"))
b = scalar("b")
i, j = index("i", n), index("j", d)
eps, beta = vector("epsilon", n, random=True), vector("beta", d, random=True)
In, Id = identity(n), identity(d)


def hat(design):
    return design @ (design.T @ design).I @ design.T


G, H, XZ = X.T @ X, hat(X), block([[X, Z]])
R = G + lam * Id
w_hat, ridge, L = G.I @ X.T @ y, R.I @ X.T @ y, sqnorm(y - X @ w)
Y = X @ w + eps
full = Eq(rank(X), d)
white = [Eq(E(eps), 0), Eq(E(eps @ eps.T), sigma**2 * In)]
gaussian = normal(eps, 0, sigma**2 * In)
svd = [Eq(X, U @ diag(s) @ V.T), Eq(U.T @ U, Id), Eq(V.T @ V, Id)]
