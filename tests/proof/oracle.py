"""Exact evaluation by stock sympy on explicit matrices: a judge that shares no code with regkit.

It reads each operation from its definition (‖v‖² adds squares, X[i] takes a row, a gradient
differentiates entry by entry), not from the checker's own `unfold`.
"""

import random
from functools import reduce

import mpmath
import sympy as sp

OPTIMISERS = ("argmin", "argmax")


class NoValue(Exception):
    """An inverse or a logarithm that does not exist at this instance."""


class Oracle:
    def __init__(self, sizes, values, outcome=0):
        self.sizes, self.values, self.outcome, self.memo = sizes, values, outcome, {}

    @classmethod
    def at(cls, instance):
        def matrix(rows):
            return sp.Matrix([[_number(x) for x in row] for row in rows])

        values = {s: [matrix(m) for m in each] for s, each in instance.values.items()}
        return cls(instance.sizes, values)

    def size(self, size):
        size = sp.S(size)
        return int(size.subs({s: self.sizes[s.name] for s in size.free_symbols}))

    def with_value(self, symbol, value):
        return Oracle(self.sizes, {**self.values, symbol: [value]}, self.outcome)

    def outcomes(self, e):
        count = max(map(len, self.values.values())) if e.random else 1
        return [Oracle(self.sizes, self.values, k) for k in range(count)] if e.random else [self]

    def over(self, i):
        unit = sp.eye(self.size(i.shape[0]))
        return [self.with_value(i, unit[:, k]) for k in range(unit.cols)]

    def holds(self, statement):
        return all(oracle.is_true(statement) for oracle in self.outcomes(statement))

    def is_true(self, statement):
        op, args = statement.op, statement.args
        if op == "for_all":
            return all(oracle.is_true(args[0]) for oracle in self.over(args[1]))
        if op == "invertible":
            return self(args[0]).det() != 0
        if op == "normal":
            return self.has_gaussian_moments(*args)
        if op == "independent":
            return self.moments_factor(*args)
        if args[0].op in OPTIMISERS and args[1].op in OPTIMISERS:
            return self.ranking(args[0]) == self.ranking(args[1])
        if args[0].op in OPTIMISERS:
            return self.beats_points_around_it(*args)
        a, b = (self(side) for side in (args[::-1] if op in ("le", "lt") else args))
        gap = a - b if a.shape == b.shape else a if b.shape == (1, 1) else -b
        if gap.free_symbols:  # Gaussian: zero if its mean square is, and otherwise not ordered
            if op not in ("eq", "ne"):
                raise NoValue
            gap = _mean([gap.multiply_elementwise(gap)])
        gap = gap.applyfunc(_rounded)
        if op in ("eq", "ne"):
            return gap.is_zero_matrix == (op == "eq")
        definite = gap.is_positive_definite if op in ("gt", "lt") else gap.is_positive_semidefinite
        return gap.is_symmetric() and definite

    def mixed(self, *columns):
        """In each outcome, one fixed combination of the entries of each column."""
        each = self.outcomes(next((v for v in columns if v.random), columns[0]))
        return [[sum((k + 1) * x for k, x in enumerate(o(v))) for v in columns] for o in each]

    def has_gaussian_moments(self, v, mean, cov):
        weights = sp.Matrix(range(1, self.size(v.shape[0]) + 1))
        centre = 0 if self(mean).is_zero_matrix else weights.dot(self(mean))
        variance = 0 if self(cov).is_zero_matrix else weights.dot(self(cov) * weights)
        found = [_average([(x - centre) ** k for (x,) in self.mixed(v)]) for k in (1, 2, 3, 4)]
        wanted = 0, variance, 0, 3 * variance**2
        return all(_rounded(a - b) == 0 for a, b in zip(found, wanted, strict=True))

    def moments_factor(self, a, b):
        pairs = self.mixed(a, b)
        return all(
            _rounded(
                _average([x**k * y**k for x, y in pairs])
                - _average([x**k for x, _ in pairs]) * _average([y**k for _, y in pairs])
            )
            == 0
            for k in (1, 2)
        )

    def beats_points_around_it(self, e, v):
        (f, w), rng, at = e.args, random.Random(0), self(v)
        steps = [sp.Matrix(*at.shape, lambda *_: rng.randint(1, 9)) / 10**k for k in (0, 1, 3, 6)]
        points = [
            at + sign * step for step in [*steps, *steps[0].T.nullspace()] for sign in (1, -1)
        ]
        points = [x for x in points if not w.is_a("positive") or x[0] > 0]
        best, *others = (self.with_value(w, x)(f)[0] for x in (at, *points))
        return all(_rounded(x - best if e.op == "argmin" else best - x) > 0 for x in others)

    def ranking(self, e):
        """Some points from best to worst. The checker claims that both objectives agree on it."""
        (f, w), rng = e.args, random.Random(0)
        rows, cols = map(self.size, w.shape)
        low = 1 if w.is_a("positive") else -40
        points = [sp.Matrix(rows, cols, lambda *_: rng.randint(low, 40)) / 13 for _ in range(6)]
        values = [self.with_value(w, point)(f)[0].evalf(30) for point in points]
        values = values if e.op == "argmin" else [-value for value in values]
        return [[bool(a - b > 1e-20 * abs(a)) for a in values] for b in values]

    def __call__(self, e):
        if e not in self.memo:
            value = self.compute(e)
            self.memo[e] = value if isinstance(value, sp.MatrixBase) else sp.Matrix([value])
        return self.memo[e]

    def compute(self, e):
        rows, cols = map(self.size, e.shape)
        match e.form:
            case "number", x:
                return sp.Rational(x)
            case ("pi",):
                return sp.pi
            case "symbol", name, *_ if name in self.sizes and e.is_scalar:
                return self.sizes[name]
            case "symbol", *_:
                return self.values[e][self.outcome % len(self.values[e])]
            case ("named", _, a, *_) | ("group", a):
                return self(a)
            case "identity" | "ones" | "zeros", *_:
                return {"identity": sp.eye, "ones": sp.ones, "zeros": sp.zeros}[e.op](rows, cols)
            case "unit", _, k:
                return sp.eye(rows)[:, k]
            case "block", width, *blocks:
                bands = (blocks[k : k + width] for k in range(0, len(blocks), width))
                return sp.Matrix.vstack(*(sp.Matrix.hstack(*map(self, band)) for band in bands))
            case "sum" | "product", body, i:
                terms = [oracle(body) for oracle in self.over(i)]
                return reduce(lambda a, b: a + b if e.op == "sum" else a * b, terms)
            case "expect", a:
                return _mean([oracle(a) for oracle in self.outcomes(a)])
            case "cov", a, b:
                each = self.outcomes(a if a.random else b)
                means = _mean([o(a) for o in each]) * _mean([o(b) for o in each]).T
                return _mean([o(a) * o(b).T for o in each]) - means
            case "cases", *branches:
                pairs = zip(branches[::2], branches[1::2], strict=False)
                return self(next((v for v, c in pairs if self.is_true(c)), branches[-1]))
            case "grad", f, w, point:
                at, t = self(point), sp.Dummy(real=True)
                slopes = []
                for k in range(len(at)):
                    moved = sp.Matrix(at)
                    moved[k] += t
                    slopes.append(self.with_value(w, moved)(f).diff(t).subs(t, 0))
                if any(slope.has(sp.nan, sp.zoo) for slope in slopes):
                    raise NoValue
                return (
                    slopes[0] if w.is_scalar else sp.Matrix(rows, cols, sum(map(list, slopes), []))
                )
        return self.operate(e, *map(self, e.args))

    def operate(self, e, a, b=None, c=None):
        match e.op:
            case "add" | "sub":
                return a + b if e.op == "add" else a - b
            case "neg":
                return -a
            case "mul":
                return (
                    a[0] * b if e.args[0].is_scalar else a * b[0] if e.args[1].is_scalar else a * b
                )
            case "div":
                return a * _inverse(b)[0]
            case "transpose":
                return a.T
            case "inverse":
                return _inverse(a)
            case "pow" if b[0].is_Integer:
                return (_inverse(a) if b[0] < 0 else a) ** abs(b[0])
            case "pow" if a.shape != (1, 1):
                return _root(_inverse(a) if b[0] < 0 else a) ** abs(b[0].p)
            case "det":
                return a.det(method="berkowitz")
            case "rank":
                return a.rank(iszerofunc=lambda x: _rounded(x) == 0)
            case "pow" | "log" if a[0].is_negative or a[0] == 0 and (b is None or b[0] < 0):
                raise NoValue
            case "pow":
                return a[0] ** b[0]
            case "log" | "exp" | "abs":
                return {"log": sp.log, "exp": sp.exp, "abs": sp.Abs}[e.op](a[0])
            case "trace":
                return a.trace()
            case "sqnorm" | "norm1":
                return sum(x**2 if e.op == "sqnorm" else abs(x) for x in a)
            case "diag":
                return sp.diag(*a)
            case "entry":
                return a[list(b).index(1), 0 if c is None else list(c).index(1)]
            case "row":
                return a[list(b).index(1), :].T
            case "column":
                return a[:, list(b).index(1)]
        raise NotImplementedError(e.op)


def _mean(matrices):
    return (reduce(lambda a, b: a + b, matrices) / len(matrices)).applyfunc(_integrated)


def _average(numbers):
    return _integrated(sum(numbers) / len(numbers))


def _number(x):
    """A Gaussian value arrives as its terms. Each source becomes a symbol named by its variance."""
    terms = getattr(x, "terms", {(): x}).items()
    return sum(c * sp.Mul(*(sp.Symbol(f"z{k}:{v}", real=True) for k, v in m)) for m, c in terms)


def _integrated(x):
    """The mean over those symbols, by Stein's E[z f(z)] = σ² E[f′(z)]."""
    sources = sorted((z for z in sp.S(x).free_symbols if ":" in z.name), key=str)
    if not sources:
        return x
    if not x.is_polynomial(*sources):
        raise NoValue

    def moment(z, k):
        return 1 - k if k < 2 else (k - 1) * sp.Rational(z.name.split(":")[1]) * moment(z, k - 2)

    terms = sp.poly(x, *sources).terms()
    return sum(c * sp.Mul(*map(moment, sources, powers)) for powers, c in terms)


def _rounded(x):
    x = sp.S(x)
    x = x if x.is_Rational else x.evalf(60, chop=1e-50)
    return sp.S.Zero if x.is_Float and abs(x) < 1e-50 else x


def _root(a):
    if not a.is_symmetric() or not a.is_positive_definite:
        raise NoValue
    with mpmath.workdps(90):
        root = mpmath.sqrtm(mpmath.matrix(a.evalf(90).tolist()))
        return sp.Matrix(*a.shape, lambda i, j: sp.Float(root[min(i, j), max(i, j)].real, 90))


def _inverse(a):
    determinant = a.det(method="berkowitz")
    if determinant == 0:
        raise NoValue
    return a.adjugate() / determinant
