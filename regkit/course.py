"""Write a student's copy of the course, and bring it up to date without touching their work."""

import argparse
import hashlib
import json
import shlex
import sys
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

PACKAGE = Path(__file__).resolve().parent
# What a student gets. The wheel's `include` list in pyproject.toml names the same files.
MATERIAL = (
    "lectures/[0-9][0-9]*.ipynb",
    "lectures/[0-9][0-9]*.md",
    "lectures/images/*",
    "homework/hw*.ipynb",
    "docs/*.md",
    "docs/images/*",
)
RECORD = ".regkit-course.json"  # {path: SHA-256 of the file as it was handed out}
INSTALL_LAB = (
    'Install it from the folder of the course with: pip install ".[lab]"\n'
    'or from its address with: pip install "regkit-course[lab] @ git+URL"'
)


class Changes(NamedTuple):
    added: list[str]
    updated: list[str]
    kept: list[str]  # changed by the student, though the course has another version


def material() -> dict[str, Path]:
    """Each file of a student's copy, by its path in that copy."""
    root = PACKAGE / "material" if (PACKAGE / "material").is_dir() else PACKAGE.parent
    found = [path for pattern in MATERIAL for path in sorted(root.glob(pattern)) if path.is_file()]
    files = {path.relative_to(root).as_posix(): path for path in found}
    # The lectures link to the solvers' source. With no regkit/__init__.py beside it, this copy
    # cannot be imported in place of the package.
    for path in sorted((PACKAGE / "solvers").rglob("*.py")):
        files[path.relative_to(PACKAGE.parent).as_posix()] = path
    return files


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _read_record(path: Path) -> dict[str, str]:
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise ValueError(
            f"{path} is damaged. Delete it and run this again: your files will be kept."
        ) from error


def write_copy(folder: Path) -> Changes:
    """Add what `folder` lacks, and update the files that are still as they were handed out."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. Name a folder, new or existing.")
    files = material()
    record = _read_record(folder / RECORD)
    # The halves of a lecture stand or fall together: JupyterLab would load a fresh .md over the
    # cells that a student changed in the .ipynb.
    units = defaultdict(list)
    for name in files:
        units[Path(name).with_suffix("")].append(name)

    changes = Changes([], [], [])
    for names in units.values():
        new = {name: _digest(files[name]) for name in names}
        found = {name: _digest(folder / name) for name in names if (folder / name).exists()}
        edited = any(digest not in (new[name], record.get(name)) for name, digest in found.items())
        if edited or any((folder / name).is_symlink() for name in names):
            if any(record.get(name) != new[name] for name in names):
                changes.kept.extend(found)
            continue
        for name in names:
            if found.get(name) != new[name]:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(files[name].read_bytes())
                (changes.updated if name in found else changes.added).append(name)
        record.update(new)
    (folder / RECORD).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
    return changes


def _run(args: argparse.Namespace) -> int:
    folder = args.folder.expanduser()
    added, updated, kept = write_copy(folder)
    if added or updated:
        print(f"Wrote the course to {folder} (files added: {len(added)}, updated: {len(updated)}).")
    else:
        print(f"Nothing to add to {folder}.")
    if kept:
        print("\nYour own versions of these were kept, though the course's have changed:")
        print(*(f"    {name}" for name in kept), sep="\n")
        print("To get the course's, move yours elsewhere and run this again.")
    if not find_spec("jupyterlab"):
        print(f"\nThe lectures need the lab extra. {INSTALL_LAB}")
    first = next(iter(material()))
    print(f"\nOpen it with this command, then start at {first}:\n")
    print(f"    {shlex.join([sys.executable, '-m', 'jupyterlab', str(folder)])}")
    return 0


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "course",
        help="write a student's copy of the lectures and homework",
        description="Write the lectures and homework into DIR. Run it again to get what is new: "
        "a file that you changed is never overwritten.",
    )
    parser.add_argument("folder", metavar="DIR", type=Path, help="the folder to write to")
    parser.set_defaults(run=_run)
