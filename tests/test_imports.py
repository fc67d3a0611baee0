"""Imports run one way, and the light parts of the package stay light."""

import ast
import subprocess
import sys
from importlib.util import resolve_name

import pytest

from tools.layout import ROOT

# What each part of the package may import from the others. `regkit` itself re-exports the solvers.
MAY_IMPORT = {
    "solvers": set(),
    "proof": set(),
    "datasets": set(),
    "pictures": set(),
    "plots": {"pictures"},
    "course": set(),
    "__init__": {"solvers"},
    "homework": {"__init__", "solvers", "proof"},
    "cli": {"course", "homework"},
}
MAINTAINERS_ONLY = {"tools", "tests", "benchmarks", "lectures"}


def imported(path):
    """The full name of all that a file imports, at its top or inside a function."""
    package = ".".join(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way():
    for path in (ROOT / "regkit").rglob("*.py"):
        part = path.relative_to(ROOT).parts[1].removesuffix(".py")
        for name in imported(path):
            top, second, *_ = [*name.split("."), ""]
            assert top not in MAINTAINERS_ONLY, f"{path} imports {name}"
            if top == "regkit":
                other = second if second in MAY_IMPORT else "__init__"
                assert other in {part, *MAY_IMPORT[part]}, f"{path} imports {name}"


@pytest.mark.parametrize(
    "code",
    [
        "import regkit; repr(regkit.ols([1, 2, 3], [2, 4, 7]))",
        "import regkit.cli",
    ],
)
def test_a_fit_and_the_command_line_load_nothing_of_the_lab_extra(code):
    code += "; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sympy", "matplotlib", "pandas", "nbformat", "IPython"} & set(loaded)
