"""`regkit homework build`: an assignment's source as a notebook."""

import hashlib
import json
from collections import Counter
from pathlib import Path

from nbformat import NotebookNode, v4

from regkit.homework.assignment import handout
from regkit.homework.assignment.key import Key
from regkit.homework.assignment.source import read
from regkit.homework.selfcheck import FORMAT
from regkit.homework.writing import write_whole

# How JupyterLab and VS Code, and then Colab, are told to fold a cell away.
FOLDED = {"jupyter": {"source_hidden": True}, "cellView": "form"}


def build(source: Path, out: Path, solutions: bool = False) -> Path:
    """Write `out/<source's stem>.ipynb`. The same source always gives the same bytes."""
    key = Key(read(Path(source)))
    cells = _notebook_cells(handout.cells(key, solutions))
    metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
        "regkit": {"format": FORMAT, "fingerprint": _fingerprint(cells)},
    }
    target = Path(out) / f"{key.assignment.name}.ipynb"
    if target.exists() and not _is_untouched(target):
        raise FileExistsError(
            f"{target} was edited after it was built, so it may hold someone's work. "
            "Move or delete it, or choose another --out."
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    write_whole(target, v4.writes(v4.new_notebook(cells=cells, metadata=metadata)) + "\n")
    return target


def _notebook_cells(cells: list[handout.Cell]) -> list[NotebookNode]:
    made = []
    seen: Counter[str] = Counter()
    for cell in cells:
        stem = f"{cell.role}-{cell.question.encode('ascii', 'ignore').decode()[:40]}".rstrip("-")
        seen[stem] += 1
        new = v4.new_code_cell if cell.is_code else v4.new_markdown_cell
        metadata = FOLDED if cell.role in ("store", "plot") else {}
        made.append(new(cell.text, id=f"{stem}-{seen[stem]}", metadata=metadata))
    return made


def _fingerprint(cells: list) -> str:
    sources = ["".join(cell["source"]) for cell in cells]
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:16]


def _is_untouched(path: Path) -> bool:
    try:
        notebook = json.loads(path.read_bytes())
        return notebook["metadata"]["regkit"]["fingerprint"] == _fingerprint(notebook["cells"])
    except (ValueError, KeyError, TypeError):
        return False
