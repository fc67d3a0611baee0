"""Each step of a text, judged: the results as plain data."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from typing import Literal, NamedTuple

from ..checking import SECONDS, decide
from ..language.expr import Expr
from ..language.shapes import ShapeError
from ..parsing.tex import NotRead
from ..reading.reader import Reader, line_of
from ..reports.chain_layout import broken
from ..reports.verdict import Verdict
from ..reports.wording import MARKDOWN, TEXT
from ..text import printing
from .conditions import exchanged, is_condition, relevant, symbols
from .steps import Failure, Skip, Step, steps

Outcome = Literal["proved", "refuted", "ill-shaped", "unknown", "not read", "skipped", "read"]
MAX_TYPED_LINES = 200
_PHONE = 30  # characters across
_RECENT = 4  # how many of the equations stated earlier are tried as a step's missing hypothesis


class Finding(NamedTuple):
    line: int
    verdict: Outcome
    message: str
    latex: str = ""  # the step as it was understood
    text: str = ""  # the same, as text
    pieces: tuple[str, ...] = ()  # `latex` in parts, between which a narrow page may break the line


class Checker:
    """Takes declarations and formulas in the order in which they stand.

    In a document (`is_prose`), an equation may define or assume something instead of claiming it.
    """

    def __init__(
        self,
        reader: Reader,
        *,
        is_prose: bool,
        markdown: bool = False,
        seconds: float | None = SECONDS,
    ) -> None:
        self.reader, self.is_prose, self.seconds = reader, is_prose, seconds
        self.style = MARKDOWN if markdown else TEXT
        self.stated: dict[Expr, int] = {}  # the equations that were skipped, with their lines
        self.unread: dict[Expr, int] = {}  # the symbols of hypotheses that were not read
        self.verdicts: dict[tuple[Expr, ...], Verdict] = {}

    def declare(self, word: str, text: str, line: int) -> list[Finding]:
        """`word` is let or given. Only a failure is reported."""
        try:
            (self.reader.let if word == "let" else self.reader.given)(text)
        except ValueError as error:
            if word == "given":
                self.unread |= dict.fromkeys(symbols(*self.reader.mentioned(text)), line)
            return [_refusal(error, line + (error.line - 1 if isinstance(error, NotRead) else 0))]
        return []

    def assume(self, text: str, line: int) -> Iterator[Finding]:
        """A formula that is marked as given."""
        for item in steps(text, self.reader, is_typed=False):
            where = line + line_of(text, item.at) - 1
            if isinstance(item, Step):
                self.reader.hypotheses.append(item.claim)
                yield _finding(item, where, "skipped", "it is marked as given")
            else:
                self.unread |= dict.fromkeys(symbols(*self.reader.mentioned(text)), where)
                yield (
                    _refusal(item.error, where)
                    if isinstance(item, Failure)
                    else Finding(where, "not read", item.reason)
                )

    def formula(self, text: str, line: int, is_inline: bool = False) -> Iterator[Finding]:
        """`line` is where the text starts."""
        for item in steps(text, self.reader, is_typed=not self.is_prose and "\\\\" not in text):
            where = line + line_of(text, item.at) - 1
            if isinstance(item, Skip):
                yield Finding(where, "skipped", item.reason)
            elif isinstance(item, Failure):
                # A sentence has many a "where y = 3" or "p(x) = …" that was never meant for us.
                is_aside = item.is_between_lone_sides or not isinstance(item.error, ShapeError)
                found = _refusal(item.error, where)
                yield (
                    found._replace(verdict="skipped")
                    if is_inline and is_aside or item.is_example and self.is_prose
                    else found
                )
            else:
                try:
                    verdict, message = self.judged(item, where, is_inline)
                except ValueError as error:  # such as two things with one name
                    verdict, message = "not read", str(error)
                if not item.is_backwards:
                    yield _finding(item, where, verdict, message)
                elif verdict not in ("proved", "read"):
                    yield _finding(item, where, verdict, f"The ⟸ half fails. {message}")

    def judged(self, step: Step, line: int, is_inline: bool) -> tuple[Outcome, str]:
        if self.seconds is None:
            return "read", ""
        given = relevant(self.reader.hypotheses, step.claim, *step.premises)
        excuse = ""
        if step.is_start and (step.is_first or self.is_prose):
            excuse = "it is the starting point"
        elif self.is_prose and is_condition(step, given, is_inline):
            excuse = "it seems to define or assume something"
        if excuse and is_inline and step.claim.op != "eq":  # "λ > 0" is no step, even if it holds
            self.stated[step.claim] = line
            return "skipped", excuse
        # What may be no claim at all gets little time, and what holds anyway needs no premises.
        is_doubtful = bool(excuse or step.premises)
        verdict = self.decide(step.claim, given, self.seconds / (6 if is_doubtful else 1))
        if not verdict and step.premises:
            verdict = self.decide(step.claim, [*step.premises, *given], self.seconds)
        if not verdict and excuse:
            self.stated[step.claim] = line
            return "skipped", excuse
        if self.is_prose and self.is_sometimes_unequal(verdict):
            return "skipped", 'the sides can be equal, so ≠ is taken for "not always equal"'
        if (
            not verdict
            and self.is_prose
            and (used := self.missing_hypotheses(step, self.seconds / 6))
        ):
            listed = " and ".join(f"{e} (line {self.stated.get(e, line)})" for e in used)
            return "unknown", f'it holds if {listed}: if that is meant, mark it "given"'
        unread = [self.unread[s] for s in symbols(step.claim, *given) if s in self.unread]
        doubt = step.doubt or "".join(
            f"the hypothesis on line {k} was not read" for k in unread[:1]
        )
        if verdict.status == "refuted" and doubt:
            return "not read", f"it fails as read, but {doubt}"
        if verdict.status == "refuted" and self.is_prose and (pair := exchanged(step, given)):
            return "unknown", 'it is false unless {} is tied to {}: say how, with "given"'.format(
                *pair
            )
        hypotheses = verdict.hypotheses(self.style)
        return verdict.status, self.style.paragraphs(
            [verdict.outcome(self.style), hypotheses and f"{hypotheses}."]
        )

    def is_sometimes_unequal(self, verdict: Verdict) -> bool:
        """AB ≠ BA says that the sides need not be equal, which is wrong only if they always are."""
        if verdict.claim.op != "ne" or verdict.status != "refuted":
            return False
        equation = Expr("eq", *verdict.claim.parts)
        return not self.decide(equation, list(verdict.given), self.seconds or 0)

    def missing_hypotheses(self, step: Step, seconds: float) -> list[Expr]:
        """Equations stated earlier, such as y = Xβ + ε, from which the step does follow."""
        own = symbols(step.claim)
        near = sorted((e for e in self.stated if symbols(e) & own), key=lambda e: symbols(e) <= own)
        near = near[-_RECENT:]
        indices = sorted((s for s in step.claim.free if s.is_a("index")), key=str)
        near += [Expr("ne", i, j) for i, j in combinations(indices, 2) if i.shape == j.shape]
        for tried in [[e] for e in reversed(near)] + [near] * (len(near) > 1):
            given = [*step.premises, *relevant(self.reader.hypotheses, step.claim, *tried), *tried]
            with suppress(ValueError):  # a name in it has been declared again since
                if self.decide(step.claim, given, seconds):
                    return tried
        return []

    def decide(self, claim: Expr, given: list[Expr], seconds: float) -> Verdict:
        known = self.verdicts.get((claim, *given))
        if known is None or known.status == "unknown":
            known = self.verdicts[claim, *given] = decide(claim, given, seconds=seconds)
        return known


def _finding(step: Step, line: int, verdict: Outcome, message: str) -> Finding:
    pieces = tuple(re.sub(r"^\\q?quad ", "{}", piece) for piece, _ in broken(step.claim, _PHONE))
    latex, text = printing.latex(step.claim), printing.text(step.claim)
    return Finding(line, verdict, message, latex, text, pieces)


def _refusal(error: ValueError, line: int) -> Finding:
    verdict: Outcome = "ill-shaped" if isinstance(error, ShapeError) else "not read"
    return Finding(line, verdict, " ".join(str(error).split()))


def check_text(
    text: str,
    reader: Reader | None = None,
    *,
    markdown: bool = False,
    seconds: float | None = SECONDS,
) -> list[Finding]:
    """Judge each step of typed lines, among which `let …` and `given …` lines declare symbols.

    A blank line starts a new derivation. Each step gets `seconds` of processor time. With None
    nothing is proved, and a step that was understood has the verdict "read". With `markdown`,
    the messages of proved, refuted and unknown steps are typeset.
    """
    lines = text.splitlines()
    if len(lines) > MAX_TYPED_LINES:
        return [Finding(1, "not read", f"at most {MAX_TYPED_LINES} lines are checked at a time")]
    checker = Checker(reader or Reader(), is_prose=False, markdown=markdown, seconds=seconds)
    findings: list[Finding] = []
    block: list[str] = []
    for number, line in enumerate([*lines, ""], 1):
        directive = re.fullmatch(r"\s*(?:%+\s*)?(let|given)\b:?(.*)", line, re.IGNORECASE)
        if directive or not line.strip():
            findings += checker.formula("\n".join(block), number - len(block))
            block = []
        if directive:
            findings += checker.declare(directive[1].lower(), directive[2], number)
        elif line.strip():
            block.append(line)
    return findings
