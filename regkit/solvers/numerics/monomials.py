"""The monomials of d inputs up to some degree, lowest degree first, without the constant."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np

from regkit.solvers.numerics import twofold
from regkit.solvers.numerics.linalg import Array


def factors(d: int, degree: int) -> list[tuple[int, ...]]:
    """Each monomial as the inputs that it multiplies: (0, 0, 1) is x0² x1."""
    return [m for k in range(1, degree + 1) for m in combinations_with_replacement(range(d), k)]


def recipe(d: int, degree: int) -> Iterator[tuple[slice, int, slice]]:
    """The steps Φ[:, new] = X[:, j] * Φ[:, old] that make all the monomials from the inputs."""
    starts, end = list(range(d)), d
    for _ in range(degree - 1):
        old_end = end
        for j in range(d):
            old = slice(starts[j], old_end)
            starts[j], end = end, end + old_end - starts[j]
            yield slice(starts[j], end), j, old


def rounding_errors(X: Array, origin: Array, degree: int, Phi: Array) -> Array:
    """The exact monomials of X - origin, less their rounded values Φ."""
    d, low = X.shape[1], np.zeros_like(Phi)
    low[:, :d] = twofold.two_sum(X.astype(float), -origin)[1]
    for new, j, old in recipe(d, degree):
        factor = Phi[:, j, None], low[:, j, None]
        low[:, new] = twofold.multiply(factor, (Phi[:, old], low[:, old]))[1]
    return np.where(np.isfinite(low), low, 0.0)


def multiply_out(coefs: twofold.Pair, origin: Array, degree: int) -> Array:
    """Coefficients of 1 and the monomials of x, from those of x - origin (Horner's rule)."""
    high, low = coefs[0].copy(), coefs[1].copy()
    monomials = [(), *factors(len(origin), degree)]
    position = {m: i for i, m in enumerate(monomials)}
    for j, centre in enumerate(origin):
        having = [m for m in monomials if j in m]
        upper = np.array([position[m] for m in having])
        lower = np.array([position[m[: m.index(j)] + m[m.index(j) + 1 :]] for m in having])
        powers = np.array([m.count(j) for m in having])
        for k in range(degree, 0, -1):
            source, target = upper[powers >= k], lower[powers >= k]
            term = twofold.multiply((high[source], low[source]), (-centre, 0 * centre))
            high[target], low[target] = twofold.add((high[target], low[target]), term)
    return high
