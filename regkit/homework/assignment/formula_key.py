"""The answer key of a Derive question. Its answers are marked by proof."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from regkit.homework.answers import derive
from regkit.homework.answers.calls import call, symbol_arguments, unpack
from regkit.homework.answers.comparison import difference
from regkit.homework.answers.findings import Finding
from regkit.homework.answers.formulas import WORDS, from_tree, to_trees
from regkit.proof import Eq, Expr, as_expr, check, sqnorm
from regkit.proof.language.convert import statements
from regkit.proof.text.printing import latex, text
from regkit.proof.witness.evaluation import Instance
from regkit.proof.witness.sampling import Search

PRACTICE_CASES = 2
PROOF_SECONDS = 3.0  # for one answer, however many lines it has


class FormulaKey:
    def __init__(
        self,
        parameters: Mapping[str, object],
        solution: Callable,
        mistakes: list[tuple[str, Callable]],
        allow: list[str],
        given: object = (),
        start: object = None,
        steps: int = 1,
    ) -> None:
        self._parameters = {name: as_expr(value) for name, value in parameters.items()}
        self._meanings = {_letter(value): value for value in self._parameters.values()}
        if len(self._meanings) < len(parameters):
            raise ValueError("two parameters are written with the same letter")
        if unknown := [word for word in allow if word not in (*parameters, *WORDS)]:
            raise ValueError(
                f"`allow` lists {unknown[0]}, which is not a parameter or one of {', '.join(WORDS)}"
            )
        symbols = {
            name: [_letter(value), [str(size).replace(" ", "") for size in value.shape]]
            for name, value in self._parameters.items()
        }
        self.arguments = symbol_arguments(symbols)
        self._given = statements(given)
        self._start = None if start is None else as_expr(start)
        self._marked: dict[str, Finding] = {}

        right, *wrong = (
            to_trees(function(*unpack(self.arguments)))[-1:]
            for function in (solution, *(function for _, function in mistakes))
        )
        if not right or not all(wrong):
            raise ValueError("the solution and each mistake must return a formula")
        self._answer = self._meaning(right[0])
        # All that the student's notebook is told.
        self.public: dict[str, Any] = {
            "symbols": symbols,
            "allow": allow if set(allow) - set(WORDS) else [*parameters, *allow],
            "steps": int(steps),
            "shape": [str(size).replace(" ", "") for size in self._answer.shape],
            "mistakes": [message for message, _ in mistakes],
        }
        self.public["cases"] = self._practice_cases([self._meaning(tree) for [tree] in wrong])
        self._try_out(solution)

    def mark(self, reply: Mapping) -> Finding:
        """A class gives few distinct answers, so each is proved once."""
        same = json.dumps(reply)
        if same not in self._marked:
            lines = len(derive.written_lines(self.public, reply)) or 1
            seconds = PROOF_SECONDS * min(1, 4 / lines)
            self._marked[same] = derive.review(
                self.public, reply, lambda t: self._prove(t, seconds)
            )
        return self._marked[same]

    def text(self, reply: Mapping) -> str:
        return "\n= ".join(text(line) for line in derive.written_lines(self.public, reply))

    def rules_in_words(self) -> str:
        allow, steps = self.public["allow"], self.public["steps"]
        letters = ", ".join(f"`{word}`" for word in allow if word not in WORDS)
        extras = "".join(f", `{'.I' if w == 'inverse' else w}`" for w in allow if w in WORDS)
        tools = f"only {letters}{extras}, arithmetic and transposes"
        if steps == 1:
            return f"*Your formula may use {tools}.*"
        start = f"Start from\n\n$${latex(self._start)}$$\n\n" if self._start is not None else ""
        return (
            f"{start}*Return a list of at least {steps} different lines, each equal to the one "
            f"before. The last may use {tools}.*"
        )

    def _meaning(self, tree: Any) -> Expr:
        return from_tree(tree, self._meanings)[0]

    def _prove(self, tree: Any, seconds: float) -> Finding:
        try:
            theirs = self._meaning(tree)
            verdict = check(theirs, self._answer, self._given, seconds=seconds)
        except (ValueError, ArithmeticError) as error:
            return Finding(None, "The checker could not take this formula.", str(error))
        proved = Finding(1, "Proved equal to the solution.")
        if verdict.status == "proved" and not verdict.assumptions:
            return proved
        # The practice values name the mistake, and can refute what the checker could not.
        practice = derive.on_practice_values(self.public, tree)
        if verdict.status == "proved":
            # A proof takes each inverse to exist, even (XᵀX)⁻¹ in a question about a wide X.
            return proved if practice.credit == 1 else practice
        if verdict.instance is not None:
            sides = (derive.evaluate(verdict.instance, e) for e in (theirs, self._answer))
            values = self._values(verdict.instance) or {}
            message = practice.message if practice.credit == 0 else derive.WRONG
            return Finding(0, message, derive.counterexample(values, *sides))
        if practice.credit == 0:
            return practice
        return Finding(None, "The checker could neither prove nor refute this.", verdict.why)

    def _values(self, instance: Instance) -> dict[str, list] | None:
        """Each parameter's exact value, as text. A claim may leave some parameters unset."""
        known = {n: e for n, e in self._parameters.items() if e.free <= instance.values.keys()}
        known = {n: e for n, e in known.items() if _sizes(e) <= instance.sizes.keys()}
        if any(derive.evaluate(instance, e) is None for e in known.values()):
            return None
        return {n: [[*map(str, row)] for row in instance.value(e)] for n, e in known.items()}

    def _practice_cases(self, mistakes: list[Expr]) -> list[dict]:
        """Small exact instances at which the solution and all the mistakes differ."""
        formulas = [self._answer, *mistakes]
        everything = sum(map(sqnorm, [*formulas, *self._parameters.values()]), as_expr(0))
        search = Search(Eq(everything, 0), self._given)
        cases: list[dict] = []
        for attempt in range(2000):
            instance = search.attempt(2, 3 if attempt < 1000 else 4, spread=4)
            values = instance and self._values(instance)
            if instance is None or not values or not _is_typical(instance, values, attempt):
                continue
            results = [derive.evaluate(instance, e) for e in formulas]
            if None in results or not all(
                difference(a, b, 1e-4) for i, a in enumerate(results) for b in results[:i]
            ):
                continue
            cases.append({"values": values, "expected": results[0], "mistakes": results[1:]})
            if len(cases) == PRACTICE_CASES:
                return cases
        raise ValueError(
            "no practice values tell the solution and the mistakes apart. "
            "Are two of them equal, or can `given` never hold?"
        )

    def _try_out(self, solution: Callable) -> None:
        finding = self.mark(call(solution, "derive", self.arguments))
        if finding.credit != 1:
            raise ValueError(f"the solution fails: {finding.message} {finding.detail}".rstrip(". "))
        if self._start is not None and not check(self._start, self._answer, self._given):
            raise ValueError("the solution is not proved equal to `start`")


def _letter(e: Expr) -> str:
    return e.args[0] if e.op in ("symbol", "named") else latex(e)


def _sizes(e: Expr) -> set[str]:
    return {s.name for size in e.shape if not isinstance(size, int) for s in size.free_symbols}


def _is_typical(instance: Instance, values: dict[str, list], attempt: int) -> bool:
    """Prefer values at which a wrong formula is unlikely to be right by luck."""
    scalars = [rows[0][0].lstrip("-") for rows in values.values() if len(rows) == 1]
    distinct_sizes = len(set(instance.sizes.values())) == len(instance.sizes)
    tall = instance.sizes.get("n", 99) >= max(instance.sizes.values(), default=0)
    return attempt >= 500 or (distinct_sizes and tall and {"0", "1"}.isdisjoint(scalars))
