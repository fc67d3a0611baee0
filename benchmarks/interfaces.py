"""What a student waits for: a lecture's run, a slider's redraw, a self-check, a command.

Run as `python -m benchmarks.interfaces`. Times are by the clock.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from regkit.homework.assignment.build import build
from tools.layout import homework_sources, lecture_notebooks

# Run after a lecture's last cell, as a student would move the slider after "Run All".
MOVE_SLIDERS = """
def _redraws():
    import gc, ipywidgets, time
    boxes = [o for o in gc.get_objects() if type(o) is ipywidgets.VBox]
    for box in boxes:
        control, problem, _ = box.children
        for index in [*range(len(control.options)), 0]:
            if index != control.value:
                start = time.perf_counter()
                control.value = index
                yield time.perf_counter() - start
                assert not problem.value, problem.value
print(list(_redraws()))
"""


def run(notebook: nbformat.NotebookNode) -> list[nbformat.NotebookNode]:
    NotebookClient(notebook, timeout=120, store_widget_state=False).execute(
        stderr=subprocess.DEVNULL
    )
    return [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source]


def seconds(cell: nbformat.NotebookNode) -> float:
    marks = cell.metadata.execution
    start, end = (datetime.fromisoformat(marks[f"iopub.status.{k}"]) for k in ("busy", "idle"))
    return (end - start).total_seconds()


def lectures() -> None:
    print("| lecture | runs in (s) | median redraw (ms) | slowest redraw (ms) |\n|---|---|---|---|")
    for path in lecture_notebooks():
        notebook = nbformat.read(path, 4)
        notebook.cells.append(nbformat.v4.new_code_cell(MOVE_SLIDERS))
        start = time.perf_counter()
        sliders = run(notebook)[-1]
        whole = time.perf_counter() - start - seconds(sliders)
        times = [1000 * t for t in json.loads(sliders.outputs[-1].text)]
        redraws = f"{statistics.median(times):.0f} | {max(times):.0f}" if times else " | "
        print(f"| {path.stem} | {whole:.1f} | {redraws} |", flush=True)


def commands(folder: Path) -> None:
    def regkit(*words: str | Path) -> float:
        start = time.perf_counter()
        command = [Path(sys.executable).with_name("regkit"), *words]
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start

    sources = homework_sources()
    solved = [nbformat.read(build(source, folder, solutions=True), 4) for source in sources]
    checks = [seconds(c) for notebook in solved for c in run(notebook) if ".check(" in c.source]
    times = {
        "`regkit --help`": regkit("--help"),
        "`regkit course`": regkit("course", folder / "course"),
        "`regkit homework build`, the slowest": max(
            regkit("homework", "build", source, "--out", folder / "blank") for source in sources
        ),
        f"a self-check, the slowest of {len(checks)}": max(checks),
    }
    print("\n| what | time (s) |\n|---|---|")
    for name, taken in times.items():
        print(f"| {name} | {taken:.2f} |")


if __name__ == "__main__":
    lectures()
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch))
