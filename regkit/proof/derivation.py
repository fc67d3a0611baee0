"""Chains of steps, each checked as it is written and displayed from what was checked."""

from __future__ import annotations

from copy import copy
from typing import Any

from .checking import decide
from .core.prover import restates
from .language.clock import Undecided, time_limit
from .language.convert import as_expr, statements
from .language.expr import Expr
from .language.shapes import STATEMENT, ShapeError
from .reports import chain_layout, wording
from .reports.chain_layout import Step
from .reports.verdict import Verdict
from .text import printing
from .text.name_clashes import check_names


class StepError(ValueError):
    """A step of a derivation that was not proved. `verdict` holds the details."""

    def __init__(self, message: str, verdict: Verdict) -> None:
        super().__init__(message)
        self.verdict = verdict

    def _render_traceback_(self) -> list[str]:
        # Jupyter shows this in place of a traceback, which would only show the checker's insides.
        return f"StepError: {self}".splitlines()


class Derivation:
    """A chain that starts from an expression, or from one or several equations.

    From an expression, go on with `equals`, `at_least`, `exceeds` and `at_most`; from
    equations, with `iff` and `implies`. Each returns the longer chain, or raises StepError.
    `key=True` puts the result on the course's formula sheet.
    """

    def __init__(
        self, start: Any, *, given: Any = (), title: str | None = None, key: bool = False
    ) -> None:
        self.steps: tuple[Step, ...] = (Step("", _line(start), ""),)
        self.given = tuple(statements(given))
        self.assumptions: tuple[Expr, ...] = ()
        self.title, self.key = title, key

    def equals(self, value: Any, reason: str) -> Derivation:
        return self._then("eq", value, reason)

    def at_least(self, value: Any, reason: str) -> Derivation:
        """≥. For matrices: the difference is positive semidefinite."""
        return self._then("ge", value, reason)

    def exceeds(self, value: Any, reason: str) -> Derivation:
        """>. For matrices: the difference is positive definite."""
        return self._then("gt", value, reason)

    def at_most(self, value: Any, reason: str) -> Derivation:
        return self._then("le", value, reason)

    def implies(self, equations: Any, reason: str) -> Derivation:
        return self._then("implies", equations, reason)

    def iff(self, equations: Any, reason: str) -> Derivation:
        """Checked in both directions."""
        return self._then("iff", equations, reason)

    def _then(self, link: str, value: Any, reason: str) -> Derivation:
        before, after = self.steps[-1].line, _line(value)
        where = f"step {len(self.steps)} ({reason})" + (f' of "{self.title}"' if self.title else "")
        is_logical = link in ("iff", "implies")
        if any((e.shape == STATEMENT) != is_logical for e in before + after):
            raise ValueError(
                f"{where}: join equations with iff or implies, and expressions with equals, "
                "at_least, exceeds or at_most"
            )
        links = {link, *(step.link for step in self.steps)}
        if "le" in links and links & {"ge", "gt"}:
            raise ValueError(f"{where}: a chain that goes both up and down shows nothing")
        if is_logical:
            claims = [(claim, before) for claim in after]
            claims += [(claim, after) for claim in before if link == "iff"]
        else:
            try:
                claims = [(Expr(link, before[0], after[0]), ())]
            except ShapeError as error:
                raise ShapeError(f"{where}: {error}") from None
        check_names(*self._expressions, *after)
        longer = copy(self)
        for claim, hypotheses in claims:
            verdict = decide(claim, [*self.given, *hypotheses], longer.assumptions)
            if not verdict:
                outcome = "is wrong" if verdict.status == "refuted" else "could not be proved"
                raise StepError(f"{where} {outcome}.\n{verdict!r}", verdict)
            for new in verdict.assumptions:
                if new not in longer.assumptions and not _restates(new, longer.assumptions):
                    longer.assumptions += (new,)
        longer.steps += (Step(link, after, reason),)
        return longer

    @property
    def _ends(self) -> tuple[Step, Step]:
        """The chain with its middle left out, joined by the relation that the steps add up to."""
        links = {step.link for step in self.steps}
        link = next((k for k in ("gt", "ge", "le", "implies", "iff") if k in links), "eq")
        return self.steps[0], Step(link, self.steps[-1].line, "")

    @property
    def result(self) -> Any:
        """What was shown, to pass on as `given`: first line = last line, or the last equations."""
        first, last = self._ends
        if first.line[0].shape == STATEMENT:
            return last.line[0] if len(last.line) == 1 else list(last.line)
        return Expr(last.link, first.line[0], last.line[0])

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        head, standing = self._head(wording.MARKDOWN), self._standing(wording.MARKDOWN)
        rows = chain_layout.aligned_rows(self.steps)
        body = " \\\\\n".join(rows)
        markdown = f"{head}\n\n$$\n\\begin{{aligned}}\n{body}\n\\end{{aligned}}\n$$\n\n{standing}"
        shown = [e for step in self._ends for e in step.line]
        terms = printing.abbreviations(*shown, *self._conditions, *self.assumptions)
        clauses = {
            "Given": wording.MARKDOWN.hypotheses([*self._conditions, *self.assumptions]),
            "Here": wording.MARKDOWN.listed([printing.spelled_out(e) for e in terms]),
        }
        # Slides and the formula sheet are built from these parts.
        parts = {
            "title": self.title,
            "head": head,
            "steps": rows,
            "standing": standing,
            "statement": chain_layout.statement(*self._ends),
            "conditions": " ".join(f"{word} {rest}." for word, rest in clauses.items() if rest),
            "key": self.key,
        }
        return {"text/markdown": markdown.lstrip(), "text/plain": repr(self)}, {"regkit": parts}

    def __repr__(self) -> str:
        lines = (
            self._head(wording.TEXT),
            *chain_layout.text_rows(self.steps),
            self._standing(wording.TEXT),
        )
        return "\n".join(filter(None, lines))

    @property
    def _expressions(self) -> list[Expr]:
        return [*(e for step in self.steps for e in step.line), *self.given]

    @property
    def _conditions(self) -> list[Expr]:
        return wording.conditions(self._expressions, self.given)

    def _head(self, style: wording.Style) -> str:
        title = style.bold(self.title.rstrip(".") + ".") if self.title else ""
        given = f" Given {style.hypotheses(self._conditions)}:" if self._conditions else ""
        return (title + given).strip()

    def _standing(self, style: wording.Style) -> str:
        if len(self.steps) == 1:
            return "No step has been taken yet."
        return wording.standing(self._expressions, self.assumptions, style)


def _restates(new: Expr, earlier: tuple[Expr, ...]) -> bool:
    try:
        with time_limit(0.5):
            return restates(new, list(earlier))
    except Undecided:
        return False


def _line(value: Any) -> tuple[Expr, ...]:
    if not isinstance(value, list | tuple):
        return (as_expr(value),)
    line = tuple(map(as_expr, value))
    if not line or any(e.shape != STATEMENT for e in line):
        raise ValueError("a list in a derivation must hold equations, as in [Eq(a, b), Eq(c, d)]")
    return line


class Definitions:
    """Displays abbreviations made by `define`, each with its value."""

    def __init__(self, *named: Expr) -> None:
        self.equations = [printing.spelled_out(as_expr(e)) for e in named]

    def __repr__(self) -> str:
        return "\n".join(map(printing.text, self.equations))

    def _repr_markdown_(self) -> str:
        return f"$$\n{chain_layout.side_by_side(self.equations)}\n$$"
