"""Small slips of the pen, made to a claim and its hypotheses."""

from regkit.proof import Expr, ShapeError
from regkit.proof.language.expr import number, walk


def flip_a_sign(e):
    if e.op in ("add", "sub"):
        return Expr("sub" if e.op == "add" else "add", *e.args)
    return e.args[0] if e.op == "neg" else -e if e.op == "number" and e.args[0] else None


def drop_a_transpose(e):
    return e.args[0] if e.op == "transpose" and not e.is_scalar else None


def swap_factors(e):
    if e.op in ("mul", "div") and (e.op == "div" or not any(a.is_scalar for a in e.args)):
        return Expr(e.op, *e.args[::-1])
    return None


def change_a_constant(e):
    return e + 1 if e.is_a("integer") else number(e.args[0] + 1) if e.op == "number" else None


def drop_an_inverse(e):
    return e.args[0] if e.op == "inverse" else None


SLIPS = flip_a_sign, drop_a_transpose, swap_factors, change_a_constant, drop_an_inverse


def replaced(e, old, new):
    if not isinstance(e, Expr):
        return e
    return new if e is old else Expr(e.op, *(replaced(a, old, new) for a in e.args))


def mutants(claim, given, rng):
    """One well-shaped mutant of each kind that applies, as (kind, claim, hypotheses)."""
    places = [(k, e) for k, side in enumerate(claim.args) for e in walk(side)]
    for slip in SLIPS:
        for k, e in rng.sample(places, len(places)):
            try:
                if (new := slip(e)) is None:
                    continue
                sides = list(claim.args)
                sides[k] = replaced(sides[k], e, new)
                mutant = Expr(claim.op, *sides)
            except ShapeError:
                continue
            yield slip.__name__, mutant, given
            break
    if claim.op in ("ge", "le"):
        yield "make_it_strict", Expr(claim.op[0] + "t", *claim.args), given
    if given:
        dropped = rng.choice(given)
        yield "drop_a_hypothesis", claim, [h for h in given if h is not dropped]
