"""Where things are in the repository."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LECTURES = ROOT / "lectures"
HOMEWORK = ROOT / "homework"  # the student notebooks: committed, so a wheel needs no source
DOCS = ROOT / "docs"
BUILD = ROOT / "build"


def lecture_notebooks(folder: Path = LECTURES) -> list[Path]:
    """The notebook path of every lecture that has either half of its pair, in order."""
    halves = [*folder.glob("[0-9][0-9]*.md"), *folder.glob("[0-9][0-9]*.ipynb")]
    return sorted({half.with_suffix(".ipynb") for half in halves})


def homework_sources() -> list[Path]:
    return sorted(LECTURES.glob("homework/hw*.md"))


def repository() -> str | None:
    """The repository's public address, once pyproject.toml gives one."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    address = project.get("urls", {}).get("Repository")
    return address.rstrip("/").removesuffix(".git") if address else None
