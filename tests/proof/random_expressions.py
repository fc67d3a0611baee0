"""Random well-shaped expressions, drawn from every operation that the checker supports."""

from fractions import Fraction

from regkit import proof as p
from regkit.proof.language.expr import Expr, number

SIZES = n, d = p.vector("y", p.sizes("n")).shape[0], p.vector("w", p.sizes("d")).shape[0]
VARIABLES = p.vector("w", d), p.scalar("b"), p.matrix("X", n, d)


def expression(rng, shape, depth, indices=()):
    rows, cols = shape

    def sub(shape=shape, more=()):
        return expression(rng, shape, depth - 1, (*indices, *more))

    if depth <= 0:
        return leaf(rng, shape, indices)
    inner, size = rng.choice([n, d, 1]), rng.choice(SIZES)
    i = p.index(f"i_{len(indices)}", size)
    options = [
        lambda: sub() + sub(),
        lambda: sub() - sub(),
        lambda: sub((rows, inner)) @ sub((inner, cols)),
        lambda: sub((rows, size)) @ sub((size, cols)),
        lambda: sub((1, 1)) * sub(),
        lambda: sub((cols, rows)).T,
        lambda: sub() / sub((1, 1)),
        lambda: p.summation(sub(more=[i]), i),
        lambda: p.E(sub()),
        lambda: (
            p.block([[sub((rows, d)), sub((rows, inner))]])
            @ p.stack(sub((d, cols)), sub((inner, cols)))
        ),
        *(lambda w=w: p.grad(sub((1, 1)), w) for w in VARIABLES if w.shape == shape),
    ]
    if rows == cols:
        options += [
            lambda: sub().I,
            lambda: sub() ** rng.choice([2, -1, 3]),
            lambda: p.diag(sub((rows, 1))),
        ]
    if shape == (1, 1):
        options += [
            lambda: p.trace(sub((size, size))),
            lambda: p.sqnorm(sub((size, inner))),
            lambda: p.norm1(sub((size, 1))),
            lambda: abs(sub()),
            lambda: p.log(sub() ** 2 + 1),
            lambda: p.log(
                p.product(p.exp(leaf(rng, shape, [i])) * p.scalar("s", positive=True), i)
            ),
            lambda: p.sqrt(p.sqnorm(sub((size, 1)))),
            lambda: p.cov(sub(), sub()),
        ]
    return rng.choice(options)()


def leaf(rng, shape, indices):
    rows, cols = shape
    if rows == 1 != cols or (rows, cols) == (d, n):
        return leaf(rng, shape[::-1], indices).T
    y, w, X = p.vector("y", n), p.vector("w", d), p.matrix("X", n, d)
    eps = p.vector("e", n, random=True)
    options = {
        (1, 1): [
            p.scalar("b"),
            p.scalar("s", positive=True),
            p.scalar("g", random=True),
            p.sizes("n"),
            number(2),
            number(Fraction(-1, 2)),
        ],
        (n, 1): [y, eps, eps, p.ones(n), p.vector("a", n, positive=True)],
        (d, 1): [w, w, p.vector("v", d), p.vector("f", d, random=True), p.ones(d)],
        (n, d): [X, X, p.matrix("Z", n, d), p.ones(n, d)],
        (n, n): [p.matrix("A", n, n), p.matrix("P", n, n, positive_definite=True), p.identity(n)],
        (d, d): [p.matrix("B", d, d), p.matrix("S", d, d, symmetric=True), X.T @ X, p.identity(d)],
    }[shape]
    for i in indices:
        entries = [i, y[i], eps[i], X[i]] if i.shape[0] == n else [i, w[i], X[:, i]]
        options += [e for e in entries if e.shape == shape] * 3
    return rng.choice(options)


def any_expression(rng, depth=3) -> Expr:
    return expression(rng, rng.choice([(1, 1), (1, 1), (d, 1), (n, 1), (n, d), (d, d)]), depth)
