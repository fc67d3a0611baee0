"""The formulas, macros and declarations of a LaTeX or Markdown document, in order.

It is scanned as MathJax scans a page, not parsed: authors put displays in the middle of
paragraphs, lists and tables, where Markdown parsers disagree.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from ..parsing.tex import DEFINERS, MAX_CHARACTERS, NotRead
from ..parsing.tokens import tokens
from .findings import Checker, Finding

_DISPLAYS = "equation|align|aligned|alignat|flalign|eqnarray|gather|gathered|multline|split"
_DISPLAYS += "|displaymath|dmath|IEEEeqnarray"
_COMMON = (
    rf"(?P<macro>\\(?:{'|'.join(DEFINERS)})(?![A-Za-z]))"
    rf"|(?P<environment>\\begin\s*\{{(?P<name>(?:{_DISPLAYS})\*?)\}})"
    r"|(?P<display>\$\$|\\\[)|(?P<inline>\$|\\\()"
)
_OPENERS = {
    "tex": re.compile(
        r"(?P<comment>%.*)|\\(?:input|include|usepackage)\s*\{(?P<file>[^{}\n]*)\}"
        r"|\\begin\{(?P<code>verbatim\*?|Verbatim|lstlisting|minted|comment|tikzpicture)\}"
        rf"|\\verb\*?(?P<verb>[^A-Za-z])|(?P<off>\\iffalse\b)|{_COMMON}|\\."
    ),
    "markdown": re.compile(
        r"(?P<html><!--)|^[ \t>]*(?P<fence>`{3,}|~{3,})(?P<info>[^`\n]*)$|(?P<ticks>`+)"
        rf"|{_COMMON}|\\.",
        re.MULTILINE,
    ),
}
_CLOSERS = {"$$": "$$", "\\[": "\\]", "$": "$", "\\(": "\\)"}
_DIRECTIVE = re.compile(r"[ \t%]*(?P<word>let|given|skip)\b:?(?P<rest>.*)")
_RELATION = re.compile(r"[=<>≤≥≠∈∼~⫫]|\\([lg]eq?|neq?|in|succ|succeq|prec|preceq|sim)\b|invertible")
# MyST's directives that hold prose, and not code.
_PROSE = re.compile(r"\{(?!math|code|eval|raw|literal|r\b|python|julia|=)[a-z:-]+\}.*")


class Part(NamedTuple):
    kind: Literal["display", "inline", "macro", "let", "given", "mark", "file", "break", "unclosed"]
    text: str
    line: int


def parts(text: str, language: str) -> Iterator[Part]:
    """`language` is tex or markdown. A break is a blank line."""
    text = _with_plain_delimiters(text)
    line_ends = [m.start() for m in re.finditer("\n", text)]
    at = 0
    while opener := _OPENERS[language].search(text, at):
        line = bisect_left(line_ends, opener.start()) + 1
        if re.search(r"\n[ \t>]*\n", text[at : opener.start()]):
            yield Part("break", "", line)
        found, at = _opened(text, opener, line)
        yield from found


def _with_plain_delimiters(text: str) -> str:
    """Some authors write \\be and \\ee, having defined them as an environment's two ends."""
    shorthand = r"\\(?:newcommand|def)\s*\{?(\\[A-Za-z]+)\}?\s*"
    shorthand += rf"\{{(\\(?:begin|end)\{{(?:{_DISPLAYS})\*?\}})\}}"
    ends = dict(re.findall(shorthand, text))
    plain = re.sub(shorthand, lambda m: "\n" * m[0].count("\n"), text)
    return re.sub(r"\\[A-Za-z]+", lambda m: ends.get(m[0], m[0]), plain) if ends else text


def _opened(text: str, opener: re.Match[str], line: int) -> tuple[list[Part], int]:
    """What starts here, and where it ends."""
    group, start = {k: v for k, v in opener.groupdict().items() if v is not None}, opener.end()

    def until(closer: str, room: int = len(text)) -> tuple[str, int]:
        found = re.compile(closer, re.MULTILINE).search(text, start, start + room)
        return (text[start : found.start()], found.end()) if found else ("", start)

    if "comment" in group:
        return _directives(group["comment"], line), start
    if "file" in group:
        return [Part("file", name.strip(), line) for name in group["file"].split(",")], start
    if "macro" in group:
        end = _definition_end(text, start)
        return [Part("macro", text[opener.start() : end], line)], end
    if "html" in group:
        inside, end = until(r"-->|\Z")
        return _directives(inside, line), end
    if "fence" in group and not _PROSE.fullmatch(group["info"].strip()):
        inside, end = until(rf"^[ \t>]*{group['fence']}+[ \t]*$|\Z")
        if not re.fullmatch(r"math|\{math\}.*", group["info"].strip()):
            return [], end
        return [Part("display", re.sub(r"(?m)^\s*?:\w+:.*$", "", inside), line)], end
    if "ticks" in group:
        inside, end = until(rf"(?<!`){group['ticks']}(?!`)|\n\s*\n", MAX_CHARACTERS)
        return [], end if text[end - 1] == "`" else start
    if group.keys() & {"code", "verb", "off"}:
        closer = f"\\end{{{group['code']}}}" if "code" in group else group.get("verb", "\\fi")
        return [], until(re.escape(closer) + r"(?![a-z])" * ("off" in group) + r"|\Z")[1]
    if "inline" in group:
        inside, end = until(rf"(?<!\\){re.escape(_CLOSERS[opener[0]])}|\n\s*\n", MAX_CHARACTERS)
        is_price = text[end - 1].isspace() or text[end : end + 1].isdigit()
        return ([], start) if end == start or is_price else ([Part("inline", inside, line)], end)
    if group.keys() & {"display", "environment"}:
        closer = (
            rf"\\end\s*\{{{re.escape(group['name'])}\}}"
            if "name" in group
            else rf"(?<!\\){re.escape(_CLOSERS[opener[0]])}"
        )
        inside, end = until(closer + r"|\Z")
        if end == start + len(inside):
            return [Part("unclosed", opener[0], line)], end
        inside = text[opener.start() : end] if "name" in group else inside
        comments = [
            d
            for k, row in enumerate(inside.split("\n"))
            for c in re.findall(r"(?<!\\)%.*", row)
            for d in _directives(c, line + k)
        ]
        return [
            *comments,
            Part(
                "display",
                re.sub(r"\n[ \t]*>", "\n", inside) if _is_quoted(text, opener) else inside,
                line,
            ),
        ], end
    return [], start


def _is_quoted(text: str, opener: re.Match[str]) -> bool:
    return text[text.rfind("\n", 0, opener.start()) + 1 : opener.start()].lstrip().startswith(">")


def _definition_end(text: str, at: int) -> int:
    """After the name, the counts in square brackets and the groups in braces."""
    piece = re.compile(
        r"[ \t]*\n?[ \t]*(?P<group>\{)|[ \t]*(\*|=|#\d|\[[^\]\n]*\]|(?P<name>\\[A-Za-z]+))"
    )
    most = 3 if text[:at].endswith("Delimiter") else 2
    while most and (found := piece.match(text, at)):
        at, depth = found.end(), int(bool(found["group"]))
        most -= bool(found["group"] or found["name"])
        for brace in (
            re.compile(r"\\.|[{}]").finditer(text, at, at + MAX_CHARACTERS) if depth else ()
        ):
            depth, at = depth + {"{": 1, "}": -1}.get(brace[0], 0), brace.end()
            if not depth:
                break
    return at


def _directives(comment: str, line: int) -> list[Part]:
    """A comment such as "let us see" has no colon or relation, so it declares nothing."""
    found = []
    for k, row in enumerate(comment.split("\n")):
        if directive := _DIRECTIVE.fullmatch(row.rstrip()):
            word, rest = directive.groups()
            if word != "let" and (not rest or word == "skip" and directive[0].count("skip:")):
                found.append(Part("mark", word, line + k))
            elif word != "skip" and (":" in rest or _RELATION.search(rest)):
                found.append(Part("let" if word == "let" else "given", rest, line + k))
    return found


class Document:
    """Judges parts in order. A mark covers the next display, or the next paragraph's formulas."""

    def __init__(self, checker: Checker, declarations: Sequence[str] = ()) -> None:
        self.checker, self.mark, self.is_mark_used = checker, "", False
        self.waiting = list(declarations)  # until the macros that they may use are defined

    def take(self, part: Part) -> list[Finding]:
        kind, text, line = part
        while self.waiting and kind != "macro" and (kind == "let" or _RELATION.search(text)):
            for failure in self.checker.declare("let", self.waiting.pop(0), line):
                raise ValueError(f"--let: {failure.message}")
        if kind in ("let", "given"):
            return self.checker.declare(kind, text, line)
        if kind == "unclosed":
            return [
                Finding(line, "not read", f"this {text} is never closed, so the rest is not read")
            ]
        if kind == "mark" or kind == "break" and self.is_mark_used:
            self.mark, self.is_mark_used = text, False
        elif kind == "macro":
            with suppress(NotRead):  # it is reported where it is used
                tokens(text, self.checker.reader.macros)
        elif kind in ("display", "inline"):
            mark = self.mark if kind == "display" or _RELATION.search(text) else ""
            self.is_mark_used |= bool(mark)
            self.mark = "" if kind == "display" else self.mark
            if mark == "skip":
                return [Finding(line, "skipped", "it is marked to be skipped")]
            if mark == "given":
                return list(self.checker.assume(text, line))
            return list(self.checker.formula(text, line, is_inline=kind == "inline"))
        return []
