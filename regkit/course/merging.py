"""Carry a student's work from their notebook into the course's newer one.

The result has the cells of the new notebook, in its order, so it runs however much was revised.
The student's cells go in beside those that they stood next to.
"""

import ast
import re
import uuid
from collections import defaultdict
from typing import NamedTuple

from regkit.course.cells import QUESTION, Cell, Original, addition, digest, question, text

ALIKE = 0.4  # the share of words that a revised cell has in common with the one that it replaces
YOUR_VERSION = "**Your version of a cell that the course has since changed:**"
NEW_STARTER = "**The course has changed the cell above, which now starts out as:**"


class Traced(NamedTuple):
    """A cell of the student's notebook, and where it came from."""

    cell: Cell
    original: Original | None  # None for a cell that the student made
    is_work: bool


class Merged(NamedTuple):
    cells: list[Cell]
    clashes: int  # cells that both the student and the course changed, for the student to compare


def trace(mine: list[Cell], handed_out: dict[str, Original], new: list[Cell]) -> list[Traced]:
    known = {original.digest for original in handed_out.values()} | {digest(text(c)) for c in new}
    # Where an editor dropped the ids, the text alone tells. Where it did not, a twin is a copy.
    known -= {digest(text(cell)) for cell in mine if cell.get("id") in handed_out}
    traced = []
    for cell in filter(text, mine):
        now = Original(digest(text(cell)), len(text(cell).splitlines()))
        original = handed_out.get(cell.get("id", ""))
        if now.digest in known or now.digest == cell.get("id"):
            original = now
        traced.append(Traced(cell, original, is_work=original != now))
    return traced


def merge(mine: list[Traced], new: list[Cell], *, graded: bool) -> Merged:
    places = _places(mine, new)
    filled: dict[int, Cell] = {}  # the student's cells that stand in for the course's
    after: dict[int, list[Cell]] = defaultdict(list)
    clashes = 0
    for k, ((cell, original, is_work), place) in enumerate(zip(mine, places, strict=True)):
        if not is_work:
            continue
        if original and place is not None and place not in filled:
            unchanged = original.digest == digest(text(new[place]))
            if unchanged or question(new[place]):
                filled[place] = cell | {"id": new[place]["id"]}
                if not unchanged and cell["cell_type"] == "code":
                    after[place].append(_quoted(new[place], NEW_STARTER))
                    clashes += 1
                continue
        position = _beside(k, mine, places, len(new)) if place is None else place
        if original and (added := _standing_alone(cell, original)):
            cell = added
        elif original and graded and cell["cell_type"] == "code":
            # An answer may need it, so it still runs, but first: the course's has the last word.
            position -= place is not None
            clashes += 1
        elif original:
            cell = _quoted(cell, YOUR_VERSION)
            clashes += 1
        after[position].append(cell)

    # An answer typed into a new cell must not be overruled by its blank starter coming back.
    answered = {name for cells in after.values() for name in _questions(cells)}
    results = {text(t.cell): t.cell for t in mine if t.cell.get("outputs")}
    cells = _as_own(after[-1])
    for place, cell in enumerate(new):
        if place in filled:
            cells.append(filled[place])
        elif place in places or question(cell) not in answered:
            cells.append(_with_outputs(cell, results.get(text(cell))))
        cells += _as_own(after[place])
    return Merged(cells, clashes)


def _places(mine: list[Traced], new: list[Cell]) -> list[int | None]:
    """For each of the student's cells that came from the course, the new cell that succeeds it."""
    digests = [digest(text(cell)) for cell in new]
    words = [_words(cell) for cell in new]
    questions = {question(cell): place for place, cell in enumerate(new)}
    ids = {cell["id"]: place for place, cell in enumerate(new)}

    def successor(cell: Cell, original: Original, last: int) -> int | None:
        if same := [place for place, each in enumerate(digests) if each == original.digest]:
            return next((place for place in same if place > last), same[0])
        namesake = ids.get(cell.get("id"))
        if namesake is not None and question(new[namesake]):
            return namesake
        if (asked := QUESTION.match(text(cell))) and asked[0] in questions:
            return questions[asked[0]]
        own = _words(cell)
        shares = {
            place: len(own & other) / max(len(own | other), 1)
            for place, other in enumerate(words)
            if new[place]["cell_type"] == cell["cell_type"] and not question(new[place])
        }
        best = max(shares, key=shares.__getitem__, default=None)
        return best if best is not None and shares[best] >= ALIKE else namesake

    places: list[int | None] = []
    last = -1
    for cell, original, _ in mine:
        places.append(place := successor(cell, original, last) if original else None)
        last = last if place is None else place
    return places


def _words(cell: Cell) -> set[str]:
    return set(re.findall(r"\w+", text(cell).casefold()))


def _questions(cells: list[Cell]) -> list[str]:
    live = (cell for cell in cells if not text(cell).startswith((YOUR_VERSION, NEW_STARTER)))
    return [name for cell in live for name in QUESTION.findall(text(cell))]


def _beside(k: int, mine: list[Traced], places: list[int | None], size: int) -> int:
    """The new cell for the student's k-th to follow: the successor of the course's cell above it.

    If that one is gone, it goes before the next that is left, below all that it may depend on.
    """
    above = next((j for j in range(k, -1, -1) if mine[j].original), None)
    if above is None:
        return -1 if any(traced.original for traced in mine) else size - 1
    if (place := places[above]) is not None:
        return place
    earlier = next((place for place in reversed(places[:k]) if place is not None), -1)
    return next((place for place in places[k:] if place is not None and place > earlier), size) - 1


def _standing_alone(cell: Cell, original: Original) -> Cell | None:
    """The student's part of a cell as a cell of its own, if it makes sense alone."""
    if text(cell).startswith("%%"):  # the answer to an exercise that is gone
        return None
    added = addition(cell, original)
    if added and cell["cell_type"] == "code":
        try:
            ast.parse(added)
        except SyntaxError:
            return None
        cell = cell | {"outputs": [], "execution_count": None}
    return cell | {"source": added, "metadata": {}} if added else None


def _quoted(cell: Cell, label: str) -> Cell:
    if cell["cell_type"] == "markdown":
        return cell | {"source": f"{label}\n\n{text(cell)}", "metadata": {}}
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text(cell))))
    source = f"{label}\n\n{fence}python\n{text(cell)}\n{fence}"
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def _as_own(cells: list[Cell]) -> list[Cell]:
    """With ids that no cell of the course has, so that later updates only carry them along."""
    return [_not_stopping(cell) | {"id": str(uuid.uuid4())} for cell in cells]


def _not_stopping(cell: Cell) -> Cell:
    """The student's code may use a name that the course no longer has. Run All is to go past it."""
    if cell["cell_type"] != "code":
        return cell
    tags = sorted({*cell.get("metadata", {}).get("tags", []), "raises-exception"})
    return cell | {"metadata": cell.get("metadata", {}) | {"tags": tags}}


def _with_outputs(cell: Cell, run: Cell | None) -> Cell:
    """Homework is handed out unrun, so there the student's results are the only ones."""
    if run is None or cell["cell_type"] != "code" or cell["execution_count"]:
        return cell
    return cell | {"outputs": run["outputs"], "execution_count": run.get("execution_count")}
