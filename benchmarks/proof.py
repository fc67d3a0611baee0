"""The checker beside stock sympy, on every claim in the lectures and on claims from textbooks.

Run as `python -m benchmarks.proof`, or with `textbooks` for those rows alone. Times are processor
time. The targets are 92% of textbook claims proved, a median under 20 ms, and none over 1 s.
"""

import signal
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sympy as sp

from regkit.proof import Expr, check
from regkit.proof.language.expr import difference, unfold
from tests.proof import regression_claims
from tests.proof.textbook import IDENTITIES
from tests.proof.theory_pairs import PAIRS
from tools.claims import claims

PATIENCE = 3  # seconds, the checker's own limit


class NoCounterpart(Exception):
    """Stock sympy has no way to state this for symbolic sizes."""


class Impatient(BaseException):
    pass


def in_sympy(e: Expr) -> Any:
    """The same expression for stock sympy, with 1×1 matrices turned into scalars by a trace."""
    e = unfold(e)
    args = [in_sympy(a) for a in e.parts] if e.op != "symbol" else []
    match e.form:
        case "number", value:
            return sp.Rational(value)
        case ("pi",):
            return sp.pi
        case "symbol", name, rows, cols, kinds if not {"index", "random"} & set(kinds):
            flags = {kind: True for kind in ("positive", "integer") if kind in kinds}
            return sp.Symbol(name, **flags) if e.is_scalar else sp.MatrixSymbol(name, rows, cols)
        case "identity", size:
            return 1 if e.is_scalar else sp.Identity(size)
        case "ones" | "zeros", rows, cols:
            kind = sp.OneMatrix if e.op == "ones" else sp.ZeroMatrix
            return sp.S(int(e.op == "ones")) if e.is_scalar else kind(rows, cols)
        case "add", _, _:
            return args[0] + args[1]
        case "neg", _:
            return -args[0]
        case "mul", a, _:
            return (
                sp.Trace(args[0] * args[1])
                if e.is_scalar and not a.is_scalar
                else args[0] * args[1]
            )
        case "transpose" | "trace", a if a.is_scalar:
            return args[0]
        case "transpose" | "trace", _:
            return args[0].T if e.op == "transpose" else sp.Trace(args[0])
        case "inverse", _:
            return args[0] ** -1
        case "det", a:
            return args[0] if a.is_scalar else sp.Determinant(args[0])
        case "pow", _, _:
            return args[0] ** args[1]
        case "log" | "exp" | "abs", _:
            return {"log": sp.log, "exp": sp.exp, "abs": sp.Abs}[e.op](args[0])
        case "grad", _, w, point if point is w:
            return args[0].diff(args[1])
        case "block", width, *_:
            blocks = [b if b.is_Matrix else b * sp.Identity(1) for b in args]
            return sp.BlockMatrix([blocks[k : k + width] for k in range(0, len(blocks), width)])
    raise NoCounterpart


def stock_closes(gap: Any, given: list[Any]) -> bool:
    """Whether any of sympy's own simplifiers brings left minus right to zero."""
    gap = gap.subs([h.args for h in given if isinstance(h, sp.Equality)])
    for method in (sp.expand, sp.simplify, lambda e: sp.simplify(sp.block_collapse(e).expand())):
        result = method(gap.doit()).doit()
        if result == 0 or getattr(result, "is_ZeroMatrix", False):
            return True
    return False


def stock_on_claim(statement: Expr, given: tuple[Expr, ...]) -> bool:
    hypotheses = [
        sp.Eq(*map(in_sympy, h.args), evaluate=False) if h.args[0].shape == h.args[1].shape
        else sp.Eq(in_sympy(h.args[0]), sp.ZeroMatrix(*h.args[0].shape), evaluate=False)
        for h in given if h.op == "eq"
    ]  # fmt: skip
    return stock_closes(in_sympy(difference(statement)), hypotheses)


def can_be_stated(statement: Expr) -> bool:
    try:
        return statement.op == "eq" and in_sympy(difference(statement)) is not None
    except Exception:
        return False


def timed(decide: Callable[..., Any], *args: Any) -> tuple[bool, float]:
    def give_up(*_: Any) -> None:
        raise Impatient

    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE + 1)
    start = time.thread_time()
    try:
        decided = bool(decide(*args))
    except (Exception, Impatient):
        decided = False
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return decided, time.thread_time() - start


def row(claim_set: str, tool: str, results: list[tuple[bool, float]]) -> None:
    times = [1000 * seconds for _, seconds in results]
    decided = f"{sum(decided for decided, _ in results)} of {len(results)}"
    print(
        f"| {claim_set} | {tool} | {decided} | {statistics.median(times):.1f} | {max(times):.0f} |"
    )


def regression_rows() -> None:
    def proves(claim: Expr, given: list[Expr]) -> bool:
        return check(claim, given=given).status == "proved"

    def refutes(claim: Expr, given: list[Expr]) -> bool:
        return check(claim, given=given).status == "refuted"

    for name, table in regression_claims.TABLES.items():
        row(name, "regkit", [timed(proves, *claim) for claim in table.values()])
    row("one for each rule", "regkit", [timed(proves, *pair[:2]) for pair in PAIRS.values()])
    row("their false neighbours", "regkit", [timed(refutes, *pair[2:]) for pair in PAIRS.values()])


def rows_beside_sympy() -> None:
    lectures = sorted((Path(__file__).parents[1] / "lectures").glob("[0-9][0-9]*.ipynb"))
    course = [claim for lecture in lectures for claim in claims(lecture)]
    plain = [c for c in course if c.status == "proved" and can_be_stated(c.statement)]

    def ours(claim: Any) -> bool:
        return check(claim.statement, given=claim.given).status != "unknown"

    row("all in the lectures", "regkit", [timed(ours, c) for c in course])
    name = "their equations without sums, expectations or arg min"
    row(name, "regkit", [timed(ours, c) for c in plain])
    row(name, "stock sympy", [timed(stock_on_claim, c.statement, c.given) for c in plain])
    name, textbook = "textbook identities", IDENTITIES.values()
    row(name, "regkit", [timed(check, *identity) for identity in textbook])

    def stock(lhs: Any, rhs: Any, given: list[Any]) -> bool:
        one_by_one = [sp.Trace(s) if getattr(s, "shape", None) == (1, 1) else s for s in (lhs, rhs)]
        return stock_closes(one_by_one[0] - one_by_one[1], given)

    row(name, "stock sympy", [timed(stock, *identity) for identity in textbook])


def main() -> None:
    print("| claims | tool | decided | median (ms) | slowest (ms) |\n|---|---|---|---|---|")
    regression_rows()
    if sys.argv[1:] != ["textbooks"]:
        rows_beside_sympy()


if __name__ == "__main__":
    main()
