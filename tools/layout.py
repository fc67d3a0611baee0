"""Where things are in the repository."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LECTURES = ROOT / "lectures"
DOCS = ROOT / "docs"
BUILD = ROOT / "build"


def lecture_notebooks(folder: Path = LECTURES) -> list[Path]:
    """The notebook path of every lecture that has either half of its pair, in order."""
    halves = [*folder.glob("[0-9][0-9]*.md"), *folder.glob("[0-9][0-9]*.ipynb")]
    return sorted({half.with_suffix(".ipynb") for half in halves})
