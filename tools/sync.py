"""Bring both halves of each edited lecture up to date, and run it."""

import argparse
import subprocess
import sys
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from tools import pairs
from tools.layout import lecture_notebooks


def formatted(notebook: NotebookNode, path: Path) -> NotebookNode:
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(path)]
    text = nbformat.writes(notebook)
    result = subprocess.run(command, input=text, capture_output=True, encoding="utf-8")
    if result.returncode:
        raise ValueError(result.stderr)
    return nbformat.reads(result.stdout, 4)


def sync(path: Path, *, run: bool = True, format_code: bool = False) -> None:
    notebook = pairs.latest(path)
    if format_code:
        notebook = formatted(notebook, path)
    # The halves agree before the run starts, so a cell that fails leaves no conflict behind.
    pairs.write_pair(path, pairs.stored(notebook, executed=False))
    if run:
        pairs.execute(path)


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.sync", description=__doc__)
    parser.add_argument("lectures", nargs="*", type=Path, help="run these, edited or not")
    parser.add_argument("--format", action="store_true", help="format the code cells with ruff")
    args = parser.parse_args(argv)

    failed = False
    for path in [half.with_suffix(".ipynb") for half in args.lectures] or lecture_notebooks():
        try:
            if args.lectures or not pairs.is_current(path):
                print(f"Running {path.stem}", flush=True)
                sync(path, format_code=args.format)
        except (ValueError, OSError) as error:
            print(error, file=sys.stderr)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
