"""Submissions graded per minute, beside nbgrader: `python -m benchmarks.grading`.

Both tools get the same answers to homework 1, a mixture of right, mistaken and blank, and the
same tests. Every student spells each formula differently, so no proof can be reused.
`--growth 200 2000` instead grades that many different, untidy submissions with regkit alone.
"""

import argparse
import compileall
import csv
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import nbformat
import psutil
from nbformat.v4 import new_code_cell, new_notebook

from regkit.homework.assignment.build import build
from regkit.homework.assignment.source import Question, read

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "lectures" / "homework" / "hw1-least-squares.md"
ASSIGNMENT = read(SOURCE)
QUESTIONS = [question for question in ASSIGNMENT.questions if question.kind != "explain"]

UNTIDY_CELLS = [
    "%matplotlib inline\n%pip install numpy",
    "import matplotlib.pyplot as plt\nplt.scatter(data.km, data.minutes)\nplt.show()",
    "name = input('Your name? ')",
    "for i in range(100_000): print(i)",
    "undefined_name + 1",
    "def unfinished(:",
]


def renamed(question: Question, new: str) -> str:
    return question.one("solution").text.replace(f"def {question.name}(", f"def {new}(")


def answer(question: Question, student: int) -> str:
    rng, name = random.Random(f"{student} {question.name}"), question.name
    luck = rng.random()
    if luck < 0.1:
        return question.one("starter").text
    code = question.one("solution").text
    if luck < 0.35:
        mistake = rng.choice(question.all("mistake")).text.replace("solution(", f"right_{name}(")
        code = f"{renamed(question, f'right_{name}')}\n{mistake}"
    if question.kind == "derive":
        code += (
            f"\ndef {name}(*symbols, plain={name}):\n"
            "    lines = plain(*symbols)\n"
            "    lines = lines if isinstance(lines, list) else [lines]\n"
            f"    return [{student + 2} * line / {student + 2} for line in lines]"
        )
    return code


def regkit_class(folder: Path, students: int, untidy: bool = False) -> None:
    blank = build(SOURCE, folder / "handout").read_text(encoding="utf-8")
    (folder / "in").mkdir()
    for student in range(students):
        notebook, rng = json.loads(blank), random.Random(student)
        cells = {cell["id"]: cell for cell in notebook["cells"]}
        cells["id-1"]["source"] = f'STUDENT_ID = "s{student}"'
        for question in QUESTIONS:
            cells[f"starter-{question.name}-1"]["source"] = answer(question, student)
        if untidy:
            for code in rng.sample(UNTIDY_CELLS, 2):
                printed = {"output_type": "stream", "name": "stdout", "text": "x" * 100_000}
                cell = {"cell_type": "code", "source": code, "outputs": [printed]}
                notebook["cells"].insert(rng.randrange(len(cells)), cell)
            if student % 5 == 0:
                rng.shuffle(notebook["cells"])
        text = json.dumps(notebook)
        damaged = untidy and student % 30 == 29
        (folder / "in" / f"{student}.ipynb").write_text(text[:999] if damaged else text)


def run_regkit(folder: Path, *options: str) -> tuple[float, float]:
    """The seconds taken, and the peak memory of the grader's own process in MB."""
    shutil.rmtree(folder / "out", ignore_errors=True)  # or the saved runs would be reused
    words = ["homework", "grade", SOURCE, folder / "in", "--out", folder / "out", *options]
    program = "import sys; from regkit.cli import main; sys.exit(main())"
    started, peak = time.perf_counter(), 0
    grader = psutil.Popen([sys.executable, "-c", program, *words], stdout=subprocess.DEVNULL)
    while grader.poll() is None:
        peak = max(peak, grader.memory_info().rss)
        time.sleep(0.05)
    if grader.returncode:
        raise SystemExit("regkit homework grade failed")
    return time.perf_counter() - started, peak / 2**20


def nbgrader_test(question: Question) -> str:
    """The question's hidden test, as an nbgrader user would write it."""
    name, reference = question.name, renamed(question, "reference")
    if question.kind == "analyse":
        return (
            f"{reference}\nfor key, value in reference(data).items():\n"
            f"    assert np.allclose({name}(data)[key], value, rtol=1e-3)"
        )
    if question.kind == "implement":
        return (
            f"{reference}\nrng = Draws('hidden {name}')\ndef case(label, *arguments):\n"
            f"    assert np.allclose({name}(*arguments), reference(*arguments))\n"
            f"{question.one('hidden').text}"
        )
    parameters = reference.partition("(")[2].partition(")")[0]
    return (
        f"from regkit.proof import *\ngiven = []\n{question.one('rules').text}\n{reference}\n"
        f"right = reference({parameters})\n"
        "right = right[-1] if isinstance(right, list) else right\n"
        f"for line in {name}({parameters}):\n    assert check(line, right, given)"
    )


def nbgrader_notebook(student: int) -> nbformat.NotebookNode:
    def cell(code: str, name: str, **flags: object) -> nbformat.NotebookNode:
        flags = {"grade": False, "solution": False, "locked": False, "task": False} | flags
        return new_code_cell(
            code, metadata={"nbgrader": {"schema_version": 3, "grade_id": name, **flags}}
        )

    setup = [block.text for block in ASSIGNMENT.all("given", "data")]
    setup += ["from regkit.homework.answers.data import Draws, student_data"]
    cells = [new_code_cell("\n".join([*setup, f"data = student_data(make_data, 's{student}')"]))]
    for q in QUESTIONS:
        cells.append(cell(answer(q, student), q.name, solution=True))
        cells.append(cell(nbgrader_test(q), f"test_{q.name}", grade=True, points=q.points))
    kernel = {"name": "bench", "display_name": "bench", "language": "python"}
    return new_notebook(cells=cells, metadata={"kernelspec": kernel})


def run_nbgrader(program: Path, folder: Path, students: int) -> tuple[float, dict[str, float]]:
    """The seconds for one `nbgrader autograde` of the whole class, and each student's score."""
    places = {f"submitted/s{student}": student for student in range(students)} | {"source": 0}
    for place, student in places.items():
        (folder / place / "hw").mkdir(parents=True)
        nbformat.write(nbgrader_notebook(student), folder / place / "hw" / "hw.ipynb")
    # The notebooks run in this environment, as regkit's submissions do.
    kernel = folder / "jupyter" / "kernels" / "bench"
    kernel.mkdir(parents=True)
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {"argv": argv, "display_name": "bench", "language": "python"}
    (kernel / "kernel.json").write_text(json.dumps(spec))
    path = f"{program.parent}{os.pathsep}{os.defpath}"  # nbgrader looks for alembic there
    environment = os.environ | {"JUPYTER_PATH": str(folder / "jupyter"), "PATH": path}

    def nbgrader(*words: str) -> None:
        done = subprocess.run([program, *words], cwd=folder, env=environment, capture_output=True)
        if done.returncode:
            raise SystemExit(done.stderr.decode())

    nbgrader("generate_assignment", "hw")
    started = time.perf_counter()
    nbgrader("autograde", "hw")
    seconds = time.perf_counter() - started
    nbgrader("export")
    return seconds, {row["student_id"]: float(row["score"]) for row in rows(folder / "grades.csv")}


def own_nbgrader() -> Path:
    """nbgrader adds its menus to JupyterLab, so it gets an environment of its own."""
    home = ROOT / "build" / "nbgrader"
    if not (home / "bin" / "nbgrader").exists():
        venv.create(home, with_pip=True)
        subprocess.run([home / "bin" / "pip", "install", "--quiet", "nbgrader"], check=True)
    return home / "bin" / "nbgrader"


def rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def side_by_side(folder: Path, students: int, program: Path) -> None:
    regkit_class(folder, students)
    times = {
        "regkit": run_regkit(folder)[0],
        "regkit, `--jobs 1`": run_regkit(folder, "--jobs", "1")[0],
    }
    theirs, scores = run_nbgrader(program, folder / "nbgrader", students)
    version = subprocess.check_output([program, "--version"], text=True).split()[-1]
    times[f"nbgrader {version}"] = theirs
    print(
        f"| {students} submissions | seconds | per minute | against nbgrader |\n|---|---|---|---|"
    )
    for tool, seconds in times.items():
        print(
            f"| {tool} | {seconds:.1f} | {60 * students / seconds:.0f} | {theirs / seconds:.1f}× |"
        )
    # nbgrader gives no partial credit here, so compare the questions that got full marks.
    agreeing = sum(
        scores[row["student"]] == sum(q.points for q in QUESTIONS if float(row[q.name]) == q.points)
        for row in rows(folder / "out" / "gradebook.csv")
    )
    print(f"\nThe two agree on the fully right answers of {agreeing} of {students} students.")


def growth(folder: Path, sizes: list[int]) -> None:
    print("| untidy submissions | seconds | per minute | grader's peak MB |\n|---|---|---|---|")
    for students in sizes:
        regkit_class(folder / str(students), students, untidy=True)
        seconds, peak = run_regkit(folder / str(students))
        print(f"| {students} | {seconds:.1f} | {60 * students / seconds:.0f} | {peak:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=24)
    parser.add_argument("--nbgrader", type=Path, help="default: installed into build/nbgrader")
    parser.add_argument("--growth", type=int, nargs="+", metavar="STUDENTS")
    args = parser.parse_args()
    # As installing would. Otherwise every notebook, under either tool, might compile regkit anew.
    compileall.compile_dir(ROOT / "regkit", quiet=1)
    os.environ["TQDM_DISABLE"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        if args.growth:
            growth(Path(folder), args.growth)
        else:
            side_by_side(Path(folder), args.students, args.nbgrader or own_nbgrader())


if __name__ == "__main__":
    main()
