"""What a student wrote: the ID, the code and the Explain answers in a notebook.

Only the text of the cells is relied on, because editors drop or rewrite the metadata.
"""

import ast
import contextlib
import difflib
import json
import re
import symtable
from dataclasses import dataclass

from regkit.homework.answers.data import PRACTICE_ID, normal_id
from regkit.homework.assignment import handout
from regkit.homework.assignment.source import Assignment

MAX_CODE = 1_000_000
MAX_ANSWER = 50_000

ID_LINE = re.compile(r"^[ \t]*STUDENT_ID[ \t]*(?::[ \t]*\w+[ \t]*)?=(.{0,200})", re.M)
# What Python would refuse or change: a word processor's quotes, or none around 00123.
MISTYPED_ID = re.compile(r"""["'“‘„](.*?)["'”’“]|([\w.@-]*\d[\w.@-]*)\s*(?:#|$)""")
STAMP = re.compile(r"""\bhomework = Homework\(\s*["']([^"'\n]{1,100})["']""")
# A code cell that starts with a comment or a string, or has a sentence in it.
PROSE = re.compile(r"""\A\s*[#"']|(?:\b[^\W\d_]{1,30}[,.]? ){5}""")
LABEL = re.compile(r"^[#*_ \t]{0,9}Your answer to[ `]{1,3}(\w+)`?[:*_ \t]*", re.I | re.M)


class Unusable(Exception):
    """A file that cannot be marked, with its status in the gradebook and its ID, if known."""

    def __init__(self, status: str, student: str = "") -> None:
        super().__init__(status)
        self.student = student


@dataclass(frozen=True)
class Work:
    student: str
    code: list[tuple[int, str]]  # each cell with its position in the notebook
    written: dict[str, str | None]  # Explain answers; None where the question cannot be found
    other_ids: list[str]


class Reader:
    """Reads notebooks that began as one assignment's handout."""

    def __init__(self, assignment: Assignment, cells: list[handout.Cell]) -> None:
        self._assignment = assignment
        self._explain = [q.name for q in assignment.questions if q.kind == "explain"]
        names = "|".join(question.name for question in assignment.questions)
        self._answer_code = re.compile(rf"\bdef ({names})\b")
        self._code = {_squeezed(cell.text) for cell in cells if cell.is_code}
        self._plots = {_squeezed(c.text): _assigned(c.text) for c in cells if c.role == "plot"}
        prose = [cell for cell in cells if cell.role in ("text", "prompt")]
        self._prose = {_squeezed(cell.text) for cell in prose}
        self._lines = [line for cell in prose for line in cell.text.split("\n") if line]
        self._headings = {_heading(c.text): c.question for c in prose if _heading(c.text)}

    def read(self, content: bytes) -> Work:
        cells = _cells(content)
        cells = self._with_stray_answers_as_code(cells)
        code = [(i, text) for i, (kind, text) in enumerate(cells, 1) if kind == "code"]
        all_code = "\n".join(text for _, text in code)
        if len(all_code) > MAX_CODE:
            raise Unusable(f"unreadable: more than {MAX_CODE:,} characters of code")
        student, *others = _ids(all_code) or [""]
        self._check_assignment(cells, all_code, student)
        if not student:
            raise Unusable("no student ID")
        return Work(student, self._without_figures(code), self._written(cells), others)

    def _with_stray_answers_as_code(self, cells: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """One key turns a code cell into text. It is still the answer, if there is no other."""
        code = "\n".join(text for kind, text in cells if kind == "code")
        defined = set(self._answer_code.findall(code))

        def is_answer(text: str) -> bool:
            names = set(self._answer_code.findall(text))
            return bool(names - defined) and "```" not in text and not LABEL.search(text)

        return [
            ("code" if is_answer(text) and _heading(text) not in self._headings else kind, text)
            for kind, text in cells
        ]

    def _check_assignment(self, cells: list[tuple[str, str]], code: str, student: str) -> None:
        ours = self._assignment
        stamp = STAMP.search(code)
        signs = [
            stamp is not None and stamp[1] == ours.name,
            _heading(f"# {ours.title}") in (_heading(text) for _, text in cells),
            self._answer_code.search(code) is not None,
        ]
        # One sign may fail: the instructor renamed the source, or the student deleted a cell.
        if sum(signs) < (2 if stamp else 1):
            which = stamp[1] if stamp else "it has none of these questions"
            raise Unusable(f"another assignment ({which})", student)

    def _without_figures(self, code: list[tuple[int, str]]) -> list[tuple[int, str]]:
        """Drop the handout's figures, which are slow, unless the student uses a name they set."""
        own = (text for _, text in code if _squeezed(text) not in self._code)
        words = {word for text in own for word in re.findall(r"(?<![.\w])\w+", text)}
        unused = {plot for plot, names in self._plots.items() if names.isdisjoint(words)}
        return [(position, text) for position, text in code if _squeezed(text) not in unused]

    def _written(self, cells: list[tuple[str, str]]) -> dict[str, str | None]:
        """Whatever the student added after a question's heading or label, up to the next one."""
        found: dict[str, list[str]] = {}
        in_code: dict[str, list[str]] = {}  # counts only where there is no prose
        current = ""
        for kind, text in cells:
            text = text[:MAX_ANSWER]
            label = LABEL.search(text)
            if label and label[1] in self._explain:
                current, text = label[1], LABEL.sub("", text)
            elif kind == "code":
                known = _squeezed(text) in self._code or self._answer_code.search(text)
                if current in found and PROSE.search(text) and not known:
                    in_code.setdefault(current, []).append(text.strip())
                continue
            elif _heading(text) in self._headings:
                current = self._headings[_heading(text)]
                text = self._added(text) if current in self._explain else ""
            elif _squeezed(text) in self._prose:
                continue
            if current in self._explain:
                pieces = found.setdefault(current, [])
                text = text.replace(handout.PLACEHOLDER.strip("*"), "").strip()
                if text.strip("*_ \n") and text not in pieces:
                    pieces.append(text.removeprefix("**\n").strip())
        answers = {
            name: "\n\n".join(pieces or in_code.get(name, [])).strip()[:MAX_ANSWER]
            for name, pieces in found.items()
        }
        return {name: answers.get(name) for name in self._explain}

    def _added(self, prompt: str) -> str:
        """Lines typed into the question's own cell. A typo fixed in the source is not one."""
        if _squeezed(prompt) in self._prose:
            return ""
        new = [line for line in prompt.strip().split("\n")[1:] if line.strip()]
        return "\n".join(
            line
            for line in new
            if not any(
                len(line) <= len(close) + 20
                for close in difflib.get_close_matches(line, self._lines, cutoff=0.8)
            )
        )


def _cells(content: bytes) -> list[tuple[str, str]]:
    if not content.strip():
        raise Unusable("unreadable: an empty file")
    try:
        cells = json.loads(content)["cells"]
        pairs = [(cell.get("cell_type"), "".join(cell.get("source") or "")) for cell in cells]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise Unusable("unreadable: not a Jupyter notebook, or a damaged one") from None
    return [(kind, text.replace("\r\n", "\n")) for kind, text in pairs]


def _ids(code: str) -> list[str]:
    """The different IDs that are filled in, the last one first."""
    ids = (normal_id(_typed_id(rest.strip())) for rest in reversed(ID_LINE.findall(code)))
    return [student for student in dict.fromkeys(ids) if student not in ("", PRACTICE_ID)]


def _typed_id(text: str) -> str:
    with contextlib.suppress(SyntaxError, ValueError):
        match ast.parse(text).body:
            case [ast.Expr(ast.Constant(str(student))), *_]:
                return student
    mistyped = MISTYPED_ID.match(text)
    return (mistyped[1] or mistyped[2] or "") if mistyped else ""


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _heading(text: str) -> str:
    """A cell's heading without its number and points, which the instructor may still change."""
    first = _squeezed(text.lstrip()[:300].partition("\n")[0])
    match = re.fullmatch(r"#+ (?:\d+\. )?(.*?)(?: \([\d.]+ points?\))?", first)
    return match[1].casefold() if match else ""


def _assigned(code: str) -> set[str]:
    symbols = symtable.symtable(code, "<figure>", "exec").get_symbols()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}
