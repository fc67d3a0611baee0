"""A display or a few typed lines, cut into chains such as a = b ≤ c, before any is parsed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from . import lexicon
from .tex import END, NotRead, Token
from .tokens import spelling

MAX_ROW = 2000
_LAYOUT = ("align", "gap", "newline")


@dataclass
class Piece:
    """A member of a chain, with the relation that comes before it."""

    relation: Token | None = None
    tokens: list[Token] = field(default_factory=list)

    @property
    def at(self) -> int:
        return self.tokens[0].at if self.tokens else self.relation.at if self.relation else 0


@dataclass
class Chain:
    link: str  # to the chain before: "implies", "iff", "and", or "" if it starts a line of its own
    pieces: list[Piece] = field(default_factory=lambda: [Piece()])
    caveat: str = ""  # why the text may claim less than the chain says


def chains(tokens: Sequence[Token], is_typed: bool) -> list[Chain]:
    """In typed text the end of a line counts, as `\\\\` does in LaTeX."""
    found = [Chain("")]
    for row in _rows(tokens, is_typed):
        if len(row) > MAX_ROW:
            raise NotRead(f"a row may have {MAX_ROW:,} symbols: split it", row[0][1].at)
        row, caveat = _without_remarks(_without_opening_words(row))
        if all(t.kind in _LAYOUT for _, t in row):
            continue
        if found[-1].pieces[-1].tokens and not _continues(row):
            if not any(t.kind == "relation" for _, t in row) and not is_typed:
                found[-1].caveat = "the next row may be more of this formula"
            found.append(Chain(""))
        start = len(found) - 1
        _extend(found, row)
        for chain in found[start:] if caveat else ():
            chain.caveat = caveat
    result: list[Chain] = []
    for chain in found:
        if len(chain.pieces) > 1 or chain.pieces[0].tokens:
            result.append(chain)
    return result


Row = list[tuple[int, Token]]  # each token with its depth in brackets


def _rows(tokens: Sequence[Token], is_typed: bool) -> Iterator[Row]:
    row: Row = []
    depth = 0
    for t in _opened(tokens):
        depth = max(0, depth - (t.kind == "close"))
        if not depth and (t.kind == "row" or is_typed and t.kind == "newline"):
            yield row
            row = []
        elif t.kind != "newline":
            row.append((depth, t))
        depth += t.kind == "open"
    yield row


def _opened(tokens: Sequence[Token]) -> Iterator[Token]:
    """Without the braces of {=}, \\boxed{a = b} and \\text{two words}."""
    for before, t in zip([END, *tokens], tokens, strict=False):
        is_loose = t.kind == "group" and before.kind != "script"
        has_relation = any(x.kind in ("relation", "arrow") for x in t.inner)
        is_cases = any(x.is_("separator", ";") for x in t.inner)
        if is_loose and not is_cases and (has_relation or not t.inner):
            yield from _opened(t.inner)
        else:
            yield t


def _words(t: Token) -> list[str]:
    return [x.text.lower() for x in t.inner or [t] if x.kind == "word" and x.text.isalpha()]


def _without_opening_words(row: Row) -> Row:
    """\\text{and so} goes, and \\text{Bias} stays."""
    for k, (_, t) in enumerate(row):
        words = _words(t)
        is_foreign = any(word[0] > "\u03ff" and word[0].isalpha() for word in words)
        if is_foreign or words and words[0] in lexicon.CONNECTIVES:
            return row[k + 1 :]
        if t.kind not in _LAYOUT:
            break
    return row


def _without_remarks(row: Row) -> tuple[Row, str]:
    """A row may end in punctuation, or in words that are set apart: \\quad \\text{by symmetry}."""
    shown = [k for k, (_, t) in enumerate(row) if t.kind not in _LAYOUT]
    caveat = ""
    for last, k in pairwise(shown):
        (depth, t), before = row[k], row[last][1]
        if depth or before.kind in ("relation", "sign", "arrow", "times"):
            continue
        is_apart = k > last + 1 or before.is_("separator", ",")
        is_aside = k > last + 1 and t.text == "(" and _is_one_bracket(row[k:])
        words = _words(row[k + 1][1] if is_aside else t)
        is_prose = bool(words) and words != ["and"] and words[0] not in lexicon.FUNCTIONS
        if t.is_("separator", "for all") or words == ["for", "all"]:
            is_restricted = any(x.kind == "relation" for _, x in row[k:])
        elif is_apart and is_prose:
            is_restricted = words[0] in lexicon.CONDITIONS
        elif is_aside and any(x.kind == "gap" for _, x in row[last:k]):  # (3.2), or (n × 1)
            is_restricted = (
                not spelling(x for _, x in row[k:]).strip("().,* ").replace(".", "").isdigit()
            )
        else:
            continue
        row, caveat = row[:k], "the remark beside it was left out" * is_restricted
        break
    while row and (row[-1][1].kind in (*_LAYOUT, "stop") or row[-1][1].is_("separator", ",", ";")):
        row.pop()
    return row, caveat


def _is_one_bracket(rest: Row) -> bool:
    outside = [
        t for depth, t in rest if not depth and t.kind not in (*_LAYOUT, "stop", "separator")
    ]
    return len(outside) == 2


def _continues(row: Row) -> bool:
    """Whether the row goes on with the chain above."""
    lead = list(takewhile(lambda t: t.kind in _LAYOUT, (t for _, t in row)))
    first = row[len(lead)][1]
    is_equation = any(t.kind == "relation" and not depth for depth, t in row)
    if first.is_("sign", "-"):
        return bool(lead) or not is_equation
    return first.kind in ("relation", "arrow", "sign", "times", "slash")


def _extend(found: list[Chain], row: Row) -> None:
    shown = [(depth, t) for depth, t in row if t.kind != "align"]
    for k, (depth, t) in enumerate(shown):
        chain, piece = found[-1], found[-1].pieces[-1]
        is_complete = len(chain.pieces) > 1 and bool(piece.tokens)
        is_and = t.is_("separator", ",", ";") or _words(t) == ["and"]
        if depth:
            piece.tokens.append(t)
        elif t.kind == "relation":
            chain.pieces.append(Piece(t))
        elif t.kind == "arrow":
            found.append(Chain(t.text))
        elif is_and or t.kind == "gap" and is_complete and _starts_equation(shown[k + 1 :]):
            if is_complete or piece.tokens:
                found.append(Chain("and"))
        elif t.kind != "gap":
            piece.tokens.append(t)


def _starts_equation(rest: Row) -> bool:
    shown = [t for depth, t in rest if t.kind != "gap"]
    is_operand = bool(shown) and shown[0].kind not in ("relation", "sign", "times", "arrow")
    return is_operand and any(t.kind == "relation" for t in shown)
