"""Each step of a text, judged: the results as plain data."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..checking import SECONDS, decide
from ..language.expr import Expr
from ..language.shapes import ShapeError
from ..parsing.passages import Chain, Piece, chains
from ..parsing.tex import NotRead
from ..parsing.tokens import tokens
from ..reading.reader import Reader, Reading, line_of, placed
from ..reports.verdict import Verdict
from ..reports.wording import MARKDOWN, TEXT
from ..text import printing
from . import conditions

Outcome = Literal["proved", "refuted", "ill-shaped", "unknown", "not read", "skipped", "read"]
DIRECTIVE = re.compile(r"\s*(?:%+\s*)?(let|given)\b(.*)", re.IGNORECASE | re.DOTALL)


class Finding(NamedTuple):
    line: int
    verdict: Outcome
    message: str  # plain text, or Markdown if that was asked for
    latex: str = ""  # the step as it was understood
    text: str = ""  # the same, as text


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
        self.stated: list[tuple[int, Expr]] = []  # the equations that were skipped, by line
        self.verdicts: dict[tuple[Expr, ...], Verdict] = {}

    def declare(self, word: str, text: str, line: int) -> list[Finding]:
        """`word` is let or given."""
        try:
            (self.reader.let if word.lower() == "let" else self.reader.given)(text)
        except ValueError as error:
            return [_refusal(error, line)]
        return []

    def formula(self, text: str, line: int) -> Iterator[Finding]:
        """`line` is where the text starts."""
        try:
            with placed(text):
                is_typed = not self.is_prose and "\\\\" not in text
                found = chains(tokens(text, self.reader.macros), is_typed)
        except NotRead as error:
            yield _refusal(error, line)
            return
        reading = Reading(self.reader)
        premises: list[Expr] | None = []  # what an arrow argues from; None if that was not read
        current: list[Expr] | None = []
        link = ""
        for k, chain in enumerate(found):
            if chain.link != "and":
                link = chain.link or ("" if self.is_prose or not k else "follows")
                premises = None if current is None or premises is None else premises + current
                premises, last, current = premises if link else [], current, []
            is_premise = not link and any(
                c.link in ("iff", "implies") for c in _same_passage(found[k + 1 :])
            )
            for step in self.steps(chain, reading, text, line):
                if isinstance(step, Finding):
                    current = None
                    yield step
                    continue
                current = None if current is None else [*current, step.claim]
                if not link:
                    is_start = (
                        is_premise
                        or not self.is_prose
                        and len(found) > 1
                        and len(chain.pieces) == 2
                    )
                    yield self.judged(step, [], is_start and "start")
                elif premises is None or not premises:
                    yield step.finding("skipped", "what it follows from was not read")
                else:
                    yield self.judged(step, premises)
            if (
                link == "iff"
                and last
                and current
                and all(c.link != "and" for c in found[k + 1 : k + 2])
            ):
                for claim in last:
                    back = self.judged(step._replace(claim=claim), current)  # type: ignore
                    if back.verdict not in ("proved", "read"):
                        yield back._replace(message=f"Backwards, ⟸: {back.message}")

    def steps(
        self, chain: Chain, reading: Reading, text: str, line: int
    ) -> Iterator["Step | Finding"]:
        """A member that is not read is reported once, and the members beside it are compared."""
        before: Piece | None = None
        relation = None
        for k, piece in enumerate(chain.pieces):
            where = line + line_of(text, piece.at) - 1
            sign = piece.relation
            if sign and sign.text == "≈" or not piece.tokens and not k:
                before = relation = None
                if sign:
                    yield Finding(where, "skipped", "only =, ≤, ≥, <, > and ≠ are checked")
            elif (
                relation and sign and sign.text not in ("=", relation.text) and relation.text != "="
            ):
                before = relation = None
            elif sign and (relation is None or relation.text == "="):
                relation = sign
            if not piece.tokens and not k or len(chain.pieces) == 1 and self.is_prose:
                continue
            try:
                with placed(text):
                    if not (sign and sign.text == "~"):
                        alone = reading.formula(piece.tokens, may_be_open=True)
            except ValueError as error:
                yield _refusal(error, line, where)
                continue
            if len(chain.pieces) == 1:
                step = Step(where, alone, "", True, True)
                yield step.finding("skipped", "there is no = to check") if alone.shape else step
            elif before and relation:
                try:
                    with placed(text):
                        claim = reading.step(before.tokens, relation, piece.tokens)
                    doubts = [d.reason for d in reading.doubts if d.affects_value]
                    doubts += [chain.caveat] * bool(chain.caveat)
                    doubts += ["it is written as a definition"] * (relation.text == ":=")
                    is_first, is_last = before is chain.pieces[0], piece is chain.pieces[-1]
                    yield Step(where, claim, next(iter(doubts), ""), is_first, is_last)
                except ValueError as error:
                    yield _refusal(error, line, where)
            before, relation = piece, None

    def judged(self, step: "Step", premises: list[Expr], role: str | bool = False) -> Finding:
        if self.seconds is None:
            return step.finding("read", "")
        given = premises + conditions.relevant(self.reader.hypotheses, step.claim, *premises)
        try:
            verdict = self.decide(step.claim, given)
            if not verdict:
                if role == "start":
                    return step.finding("skipped", "taken as the starting point")
                if self.is_prose and (excuse := self.excuse(step, given, premises, verdict)):
                    return step.finding("skipped", excuse)
        except ValueError as error:
            return step.finding("not read", str(error))
        if verdict.status == "refuted" and step.doubt:
            return step.finding("not read", f"it fails as read, but {step.doubt}")
        return step.finding(verdict.status, conditions.in_words(verdict, self.style))

    def excuse(
        self, step: "Step", given: list[Expr], premises: list[Expr], verdict: Verdict
    ) -> str:
        """Why a step that was not proved may be no claim that it always holds."""
        if conditions.is_condition(step.claim, given, premises, step.is_first, step.is_last):
            self.stated.append((step.line, step.claim))
            return "it seems to define or assume something"
        recent = [s for s in self.stated if s[1].free & step.claim.free][-4:]
        for tried in [[s] for s in reversed(recent)] + [recent] * (len(recent) > 1):
            more = conditions.relevant(self.reader.hypotheses, step.claim, *(s for _, s in tried))
            try:
                if self.decide(step.claim, [*premises, *more, *(s for _, s in tried)]):
                    used = "; ".join(f"{s} (line {line})" for line, s in tried)
                    return f'it holds given {used}: mark that "given" to have this checked'
            except ValueError:  # the names have been declared again since
                continue
        return ""

    def decide(self, claim: Expr, given: list[Expr]) -> Verdict:
        key = (claim, *given)
        if key not in self.verdicts:
            self.verdicts[key] = decide(claim, given, seconds=self.seconds or SECONDS)
        return self.verdicts[key]


class Step(NamedTuple):
    line: int
    claim: Expr
    doubt: str  # why a counterexample would not show a slip
    is_first: bool
    is_last: bool

    def finding(self, verdict: Outcome, message: str) -> Finding:
        return Finding(
            self.line, verdict, message, printing.latex(self.claim), printing.text(self.claim)
        )


def _same_passage(rest: list[Chain]) -> Iterator[Chain]:
    for chain in rest:
        yield chain
        if chain.link != "and":
            return


def _refusal(error: ValueError, start: int, line: int = 0) -> Finding:
    if isinstance(error, NotRead):
        return Finding(start + error.line - 1, "not read", str(error))
    return Finding(
        line or start,
        "ill-shaped" if isinstance(error, ShapeError) else "not read",
        " ".join(str(error).split()),
    )


def check_text(
    text: str,
    reader: Reader | None = None,
    *,
    markdown: bool = False,
    seconds: float | None = SECONDS,
) -> list[Finding]:
    """Judge each step of typed lines, among which `let …` and `given …` lines declare symbols.

    Each step gets `seconds` of processor time. With None nothing is proved, and a step that was
    understood has the verdict "read". A blank line starts a new derivation.
    """
    checker = Checker(reader or Reader(), is_prose=False, markdown=markdown, seconds=seconds)
    findings: list[Finding] = []
    block: list[str] = []
    for number, line in enumerate([*text.splitlines(), ""], 1):
        directive = DIRECTIVE.fullmatch(line)
        if directive or not line.strip():
            findings += checker.formula("\n".join(block), number - len(block))
            block = []
        if directive:
            findings += checker.declare(directive[1], directive[2], number)
        elif line.strip():
            block.append(line)
    return findings
