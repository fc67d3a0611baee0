"""Writing results so that an interruption loses nothing and students' text stays text."""

import csv
import io
import re
import uuid
from collections.abc import Iterable
from pathlib import Path


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step: it holds either all the old text or all the new."""
    path, content = path.resolve(), text.encode(errors="replace")
    if path.exists() and path.read_bytes() == content:
        return  # a spreadsheet may hold it open and locked
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def csv_text(rows: Iterable[Iterable[str]], delimiter: str = ",") -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows(rows)
    return buffer.getvalue()


def inert(text: str) -> str:
    """Text on one line that no spreadsheet takes for a formula, whichever separator it assumes."""
    text = "".join(c for c in " ".join(text.split()) if c.isprintable())
    return re.sub(r"""(^|[;,])(?=[ "]*[=+\-@])""", r"\1'", text)
