"""When two expressions are the same claim: they differ only in what printing does not show."""

from fractions import Fraction

from regkit.proof.language.expr import Expr
from regkit.proof.text.printing import name


def form(e):
    """Without brackets, the grouping of products, or the place of a product's minus sign."""
    if not isinstance(e, Expr):
        return e
    sign, factors = _factors(e)
    return factors[0] if sign == 1 and len(factors) == 1 else (sign, *factors)


def _factors(e):
    match e.form:
        case "group", a:
            return _factors(a)
        case "neg", a:
            sign, factors = _factors(a)
            return -sign, factors
        case "mul" | "div", a, b:
            (s, left), (t, right) = _factors(a), _factors(b)
            return s * t, left + (right if e.op == "mul" else [("over", *right)])
        case "number", value if value:
            below = [("over", Fraction(value.denominator))] * (value.denominator > 1)
            return (1 if value > 0 else -1), [Fraction(abs(value.numerator)), *below]
        case ("number", _) | ("zeros", _, _):
            return 1, [0]
        case "ones", rows, cols if cols != 1:
            return 1, [("ones", rows, 1)] * (rows != 1) + [("transpose", ("ones", cols, 1))]
        case "pow", a, p if p.args == (-1,):
            return _factors(a.I)
        case "named", _, value if value.op == "mul" and value.args[1].is_a("index"):
            return _factors(value)  # φ_i, defined as the row of Φ that prints so
        case "row", a, i:
            return _factors(a.T * i)
        case "symbol", raw, *rest:
            return 1, [(name(raw, is_latex=False), *rest)]
        case "column", a, i if a.op == "identity":
            return _factors(i)
        case "transpose", a if a.op == "transpose":
            return _factors(a.args[0])
    return 1, [(e.op, *map(form, e.args))]
