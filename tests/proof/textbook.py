"""Identities that no lecture holds, in plain sympy, as name: (left, right, hypotheses)."""

import sympy as sp
from sympy import BlockMatrix, Eq, Identity, MatrixSymbol, OneMatrix, Trace, ZeroMatrix

n, d, k = sp.symbols("n d k", integer=True, positive=True)
a, b = sp.symbols("a b")
lam = sp.Symbol("lambda", positive=True)
i = sp.Symbol("i", integer=True)
A, B, P = (MatrixSymbol(name, n, n) for name in "ABP")
C, R = MatrixSymbol("C", k, k), MatrixSymbol("R", k, k)
U, V = MatrixSymbol("U", n, k), MatrixSymbol("V", k, n)
X, Q, T = MatrixSymbol("X", n, d), MatrixSymbol("Q", n, d), MatrixSymbol("T", d, d)
u, v, y = (MatrixSymbol(name, n, 1) for name in "uvy")
w, x = MatrixSymbol("w", d, 1), MatrixSymbol("x", d, 1)
In, Ik, Id, one = Identity(n), Identity(k), Identity(d), OneMatrix(n, 1)


def hat(design):
    return design * sp.Inverse(design.T * design) * design.T


def inv(matrix):
    """Unevaluated, since sympy's .I would do part of the work."""
    return sp.Inverse(matrix)


schur_of_a, schur_of_c = inv(C - V * A.I * U), inv(A - U * C.I * V)
gain = P * V.T * inv(V * P * V.T + R)
centring = In - one * one.T / n
gls = inv(X.T * P.I * X) * X.T * P.I
symmetric = [Eq(P.T, P), Eq(R.T, R)]
rho = 1 / (v.T * u)[0, 0]
bfgs = A + rho * v * v.T - A * u * inv(u.T * A * u) * u.T * A

IDENTITIES = {
    "inner product on the right": ((u.T * v) * A, A * (v.T * u), []),
    "square of an outer product": ((u * v.T) ** 2, (v.T * u) * u * v.T, []),
    "entry of a form that holds I": (
        (y.T * centring * y)[0, 0],
        Trace(y.T * y) - Trace(one.T * y) ** 2 / n,
        [],
    ),
    "row of a product": (X[i, :] * w, (X * w)[i, 0], []),
    "column of a product": (A * B[:, i], sp.MatrixSlice(A * B, (0, n), (i, i + 1)), []),
    "blocks of blocks": (
        BlockMatrix([[BlockMatrix([[X, U]]), one]]),
        BlockMatrix([[X, BlockMatrix([[U, one]])]]),
        [],
    ),
    "zero Frobenius norm": (X, ZeroMatrix(n, d), [Eq(Trace(X.T * X), 0)]),
    "whitening": (gls, inv(X.T * B.T * B * X) * X.T * B.T * B, [Eq(B.T * B, P.I)]),
    "Woodbury": (inv(A + U * C * V), A.I - A.I * U * inv(C.I + V * A.I * U) * V * A.I, []),
    "binomial inverse": (
        inv(A + U * C * V),
        A.I - A.I * U * C * inv(C + C * V * A.I * U * C) * C * V * A.I,
        [],
    ),
    "Sherman-Morrison": (
        inv(A + u * v.T),
        A.I - A.I * u * v.T * A.I / (1 + Trace(v.T * A.I * u)),
        [],
    ),
    "push-through": (inv(In + U * V) * U, U * inv(Ik + V * U), []),
    "Hua": (A - inv(A.I + inv(B.I - A)), A * B * A, []),
    "Hua, second form": (inv(A + A * B.I * A) + inv(A + B), A.I, []),
    "parallel sum": (inv(A.I + B.I), A * inv(A + B) * B, []),
    "parallel sum commutes": (A * inv(A + B) * B, B * inv(A + B) * A, []),
    "Searle": (A - A * inv(A + B) * A, B - B * inv(A + B) * B, []),
    "continued fraction": (inv(In + inv(In + A.I)), (A + In) * inv(2 * A + In), []),
    "resolvent": (
        inv(A - a * In) - inv(A - b * In),
        (a - b) * inv(A - a * In) * inv(A - b * In),
        [],
    ),
    "Neumann": (inv(In - A) * (In - A**4), In + A + A**2 + A**3, []),
    "Cayley transform": (
        ((In - A) * inv(In + A)).T * (In - A) * inv(In + A),
        In,
        [Eq(A.T, -A)],
    ),
    "Kalman gain": (inv(P.I + V.T * R.I * V) * V.T * R.I, gain, []),
    "Joseph form": (
        (In - gain * V) * P * (In - gain * V).T + gain * R * gain.T,
        (In - gain * V) * P,
        symmetric,
    ),
    "block inverse": (
        inv(BlockMatrix([[A, U], [V, C]])),
        BlockMatrix([[schur_of_c, -A.I * U * schur_of_a], [-C.I * V * schur_of_c, schur_of_a]]),
        [],
    ),
    "block LDU": (
        BlockMatrix([[In, ZeroMatrix(n, k)], [V * A.I, Ik]])
        * BlockMatrix([[A, ZeroMatrix(n, k)], [ZeroMatrix(k, n), C - V * A.I * U]])
        * BlockMatrix([[In, A.I * U], [ZeroMatrix(k, n), Ik]]),
        BlockMatrix([[A, U], [V, C]]),
        [],
    ),
    "nested projections": (
        hat(BlockMatrix([[X, U]])),
        hat(U) + hat((In - hat(U)) * X),
        [],
    ),
    "rank of two blocks": (Trace(hat(BlockMatrix([[X, U]]))), d + k, []),
    "Jacobi": (
        sum(
            (
                p * (q * r - r * q) - (q * r - r * q) * p
                for p, q, r in [(A, B, P), (B, P, A), (P, A, B)]
            ),
            ZeroMatrix(n, n),
        ),
        ZeroMatrix(n, n),
        [],
    ),
    "cyclic trace": (Trace(A * U * C * V), Trace(V.T * C.T * U.T * A.T), []),
    "similar matrices": (Trace(inv(B) * A**2 * B), Trace(A * A), []),
    "traces of resolvents": (Trace(inv(In + U * V)) - n, Trace(inv(Ik + V * U)) - k, []),
    "centring is a projection": (centring * centring, centring, []),
    "trace of centring": (Trace(centring), n - 1, []),
    "equicorrelation": (inv(In + a * OneMatrix(n, n)), In - a / (1 + a * n) * OneMatrix(n, n), []),
    "Householder": ((In - 2 * u * u.T / Trace(u.T * u)) ** 2, In, []),
    "generalised least squares": (gls * P * gls.T, inv(X.T * P.I * X), symmetric[:1]),
    "reparametrisation": (hat(X * T), hat(X), [sp.Q.invertible(T)]),
    "hat matrix from QR": (hat(X), Q * Q.T, [Eq(X, Q * T), Eq(Q.T * Q, Id)]),
    "idempotent": (inv(In + a * P), In - a / (1 + a) * P, [Eq(P * P, P)]),
    "nilpotent": (inv(In - A), In + A, [Eq(A**2, ZeroMatrix(n, n))]),
    "one-sided inverse": (B * A, In, [Eq(A * B, In)]),
    "BFGS": (inv(bfgs), (In - rho * u * v.T) * A.I * (In - rho * v * u.T) + rho * u * u.T, []),
    "inner products commute": (w.T * x, x.T * w, []),
    "an entry of a product": ((w.T * w)[0, 0], Trace(w * w.T), []),
    "a sum over entries": (sp.Sum(y[i, 0] * u[i, 0], (i, 0, n - 1)), u.T * y, []),
    "partial fractions": (1 / (a * (a + b)) + 1 / (b * (a + b)), 1 / (a * b), []),
    "ridge gradient": (
        sp.Derivative(Trace((y - X * w).T * (y - X * w)) + lam * Trace(w.T * w), w),
        2 * (X.T * X + lam * Id) * w - 2 * X.T * y,
        [],
    ),
}
