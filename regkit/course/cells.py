"""Telling the course's cells from a student's, in a notebook read as plain JSON.

A notebook is handed out with a stamp in its metadata, which gives a digest of each cell. The stamp
travels with the file, so it stays true when an old version is saved over a newer one.
"""

import hashlib
import re
from typing import Any, NamedTuple

Cell = dict[str, Any]
STAMP = "regkit_course"
# What names the question that a cell answers, in a lecture's exercise or in homework.
QUESTION = re.compile(
    r"^%%(?:answer|attempt) +\S+|^STUDENT_ID\b|^def \w+|Your answer to `\w+`", re.MULTILINE
)


class Original(NamedTuple):
    """A cell as it was handed out."""

    digest: str
    lines: int


def text(cell: Cell) -> str:
    return "".join(cell["source"]).replace("\r\n", "\n").strip()


def digest(source: str) -> str:
    # This is also how a lecture's cell gets its id, so an unchanged one is known even unstamped.
    return hashlib.sha256(f"1{source.strip()}".encode(errors="replace")).hexdigest()[:8]


def stamp(cells: list[Cell]) -> dict[str, str]:
    return {cell["id"]: f"{digest(text(cell))} {len(text(cell).splitlines())}" for cell in cells}


def originals(stamped: dict[str, str]) -> dict[str, Original]:
    pairs = ((name, *entry.split()) for name, entry in stamped.items())
    return {name: Original(source, int(lines)) for name, source, lines in pairs}


def question(cell: Cell) -> str | None:
    """For a cell of the course that a student is to fill in, the words that name its question."""
    to_fill_in = cell["id"].startswith(("starter-", "answer-", "id-")) or text(cell)[:2] == "%%"
    found = QUESTION.search(text(cell))
    return found[0] if to_fill_in and found else None


def addition(cell: Cell, original: Original) -> str | None:
    """The lines that a student put into a cell in one place, if they changed nothing else."""
    lines = text(cell).splitlines()
    extra = len(lines) - original.lines
    for start in reversed(range(original.lines + 1) if extra > 0 else []):
        if digest("\n".join(lines[:start] + lines[start + extra :])) == original.digest:
            return "\n".join(lines[start : start + extra]).strip("\n")
    return None
