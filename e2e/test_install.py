"""The course installed outside the checkout, from a wheel and from a git URL."""

import json
import os
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest

from regkit import course
from tools.layout import ROOT, homework_sources

UV = [ROOT / ".venv/bin/uv", "--quiet", "--system-certs"]
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet"]


def content(path):
    return json.loads(path.read_bytes())["cells"] if path.suffix == ".ipynb" else path.read_bytes()


class Environment:
    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "venv/bin"
        venv.create(self.bin.parent, symlinks=True)

    def install(self, *requirements):
        python = ["--python", self.bin / "python"]
        pins = ["--constraints", ROOT / "pins.txt", "--build-constraints", ROOT / "pins.txt"]
        subprocess.run([*UV, "pip", "install", *python, *pins, *requirements], check=True)

    def run(self, program, *arguments):
        variables = os.environ | {"PATH": f"{self.bin}:{os.defpath}", "OPENBLAS_NUM_THREADS": "1"}
        command = [self.bin / program, *arguments]
        return subprocess.run(
            command, cwd=self.folder, env=variables, capture_output=True, text=True
        )

    def course(self, name):
        """Write a student's copy, and return what its files hold."""
        done = self.run("regkit", "course", name)
        assert done.returncode == 0, done.stderr
        root = self.folder / name
        files = [path for path in root.rglob("*") if path.is_file() and path.name != course.RECORD]
        return {path.relative_to(root).as_posix(): content(path) for path in files}


@pytest.fixture
def fresh(tmp_path):
    environment = Environment(tmp_path)
    yield environment
    shutil.rmtree(environment.bin.parent)  # it is large, and pytest keeps its temporary folders


@pytest.fixture(scope="module")
def wheel(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", folder, checkout], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def material():
    return {name: content(path) for name, path in course.material().items()}


def test_the_wheel_holds_the_students_files_and_no_homework_source(wheel, material):
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if not name.startswith("regkit_course-")]
        contents = [archive.read(name) for name in names]
    other = {name.removeprefix("regkit/material/") for name in names if "/material/" in name}
    assert other == {name for name in material if not name.endswith(".py")}
    assert all(name.startswith("regkit/") for name in names)
    assert not any(source.read_bytes() in contents for source in homework_sources())


def test_the_plain_install_fits_and_asks_for_the_extra(wheel, material, fresh):
    fresh.install(wheel)
    fit = "import regkit as rk; print(round(rk.ols([0, 1, 2], [1, 3, 5]).coef[0], 9))"
    assert fresh.run("python", "-c", fit).stdout == "2.0\n"
    for module in ("proof", "plots", "datasets"):
        assert "lab extra" in fresh.run("python", "-c", f"import regkit.{module}").stderr
    built = fresh.run("regkit", "homework", "build", homework_sources()[0], "--out", "out")
    assert "lab extra" in built.stderr and "Traceback" not in built.stderr
    assert fresh.course("copy") == material
    assert "lab extra" in fresh.run("regkit", "course", "copy").stdout


def test_from_a_git_url_the_students_lectures_pass(checkout, material, fresh):
    fresh.install(f"regkit-course[lab] @ git+file://localhost{checkout}", "pytest-xdist")
    assert fresh.course("copy") == material
    assert "regkit.course.saving" in fresh.run("jupyter", "server", "extension", "list").stdout
    shutil.copy(ROOT / "tools/nbval_rules.py", fresh.folder)
    options = ["-p", "nbval_rules", "--nbval", "-n", "2", "--dist", "loadscope"]
    done = fresh.run("python", "-m", "pytest", *options, "copy/lectures")
    assert done.returncode == 0, done.stdout[-5000:]
