"""Checks the algebra in a lecture's prose, in the symbols of its own code cells.

python -m tools.prose lectures/07-ridge.md
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import jupytext

from regkit.check_command import report
from regkit.proof import Expr, Finding, Reader
from regkit.proof.notes.documents import Document, Part, parts
from regkit.proof.notes.findings import Checker
from tools.claims import run_symbolic, unchecked


def findings(lecture: Path) -> Iterator[Finding]:
    """A name means what the code above last made it, or else what the code below first does."""
    text = lecture.read_text(encoding="utf-8")
    cells = jupytext.reads(text, "md:myst").cells
    names: dict[str, object] = {}
    made: list[list[Expr]] = []
    for cell in cells:
        before = dict(names)
        run_symbolic(cell, names, unchecked)
        new = (value for name, value in names.items() if before.get(name) is not value)
        made.append([e for e in new if isinstance(e, Expr) and e.op in ("symbol", "named")])
    reader = Reader()
    for symbols in reversed(made):
        reader.know(*symbols)
    document, at = Document(Checker(reader, is_prose=True)), 0
    for cell, symbols in zip(cells, made, strict=True):
        reader.know(*symbols)
        if cell.cell_type == "markdown":
            at = max(at, text.find(cell.source, at))
            for part in [*parts(cell.source, "markdown"), Part("break", "", 0)]:
                yield from document.take(part._replace(line=part.line + text.count("\n", 0, at)))


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        for finding in findings(path):
            print(report(path, finding))
