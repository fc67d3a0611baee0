"""`regkit course`: write or update a copy, say what changed, and open it."""

import argparse
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from regkit.course.copies import RECORD, Action, Change, material, write_copy

INSTALL_LAB = (
    'Install it from the folder of the course with: pip install ".[lab]"\n'
    'or from its address with: pip install "regkit-course[lab] @ git+URL"'
)
HEADINGS = {
    Action.ADDED: "Added:",
    Action.UPDATED: "Updated:",
    Action.REMOVED: "Removed, since the course no longer has them:",
    Action.MERGED: "Updated, with your notes and answers kept:",
    Action.REPLACED: "Replaced, since your changes could not be merged:",
    Action.LEFT: "Left alone, since the course did not write them. Move them to get the course's:",
}


def _described(change: Change) -> str:
    notes = []
    if change.kept:
        notes.append(f"cells of yours: {change.kept}")
    if change.clashes:
        notes.append(f"to compare with the course's new version beside them: {change.clashes}")
    if change.previous:
        notes.append(f"your file as it was: {change.previous}")
    return "\n        ".join([f"    {change.name}", *notes])


def _report(changes: list[Change], folder: Path, is_new: bool) -> None:
    if is_new:
        print(f"Wrote the course to {folder}.")
        changes = [change for change in changes if change.action is not Action.ADDED]
    elif not changes:
        print(f"{folder} is up to date.")
    for action, heading in HEADINGS.items():
        if lines := [_described(change) for change in changes if change.action is action]:
            print(heading, *lines, sep="\n")
    if any(change.action in (Action.UPDATED, Action.MERGED) for change in changes):
        print("\nIf one of these is open in JupyterLab, choose File > Reload Notebook from Disk.")


def _open(folder: Path) -> None:
    from jupyterlab.labapp import main

    front_page = next(iter(material()))
    main([f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{front_page}"])


def _run(args: argparse.Namespace) -> int:
    folder = args.folder.expanduser()
    is_new = not (folder / RECORD).exists()
    _report(write_copy(folder), folder, is_new)
    if args.open:
        _open(folder.resolve())
    elif find_spec("jupyterlab"):
        # No command is spelt out, because each shell quotes a path in its own way.
        print("\nTo open the course in JupyterLab, run this again with --open at the end.")
    else:
        print(f"\nThe lectures need the lab extra. {INSTALL_LAB}")
    return 0


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "course",
        help="write, update or open a student's copy of the lectures and homework",
        description="Write the lectures and homework into DIR. Run it again to get corrections "
        "and new homework: your notes and answers are kept.",
    )
    parser.add_argument("folder", metavar="DIR", type=Path, help="the folder to write to")
    parser.add_argument("--open", action="store_true", help="then open it in JupyterLab")
    parser.set_defaults(run=_run)
