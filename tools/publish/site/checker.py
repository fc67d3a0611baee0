"""The checker for a browser: Pyodide, with the course's own code and sympy in one archive."""

import gzip
import json
import shutil
import subprocess
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from tools.layout import ROOT
from tools.publish import common
from tools.publish.common import ASSETS, CACHE, NODE_MODULES

PYODIDE = NODE_MODULES / "pyodide"
LIBRARIES = ["sympy", "mpmath", "lark"]
SCRIPTS = Path(__file__).parent / "pyodide"
COURSE_CODE = ["proof", "exercises", "homework/answers"]


def sources() -> dict[str, Path]:
    """Each file that the page's Python may need, by its path in the archive."""
    folders = {f"regkit/{name}": ROOT / "regkit" / name for name in COURSE_CODE}
    for name in LIBRARIES:
        spec = find_spec(name)
        assert spec and spec.origin
        folders[name] = Path(spec.origin).parent
    files = {"in_page.py": SCRIPTS / "in_page.py"}
    for name, folder in folders.items():
        for file in sorted(folder.rglob("*.py")):
            within = file.relative_to(folder)
            if not {"tests", "benchmarks"} & set(within.parts):
                files[f"{name}/{within.as_posix()}"] = file
    return files


def write_archive(files: dict[str, Path], folder: Path) -> None:
    """Only Pyodide's own Python can compile for itself, so pack.py runs there, under Node.js."""
    work = common.emptied(CACHE / "pyodide-work")
    common.copy({**files, "pack.py": SCRIPTS / "pack.py"}, work)
    for package in ("regkit", "regkit/homework"):  # the real regkit imports numpy, for the solvers
        (work / package / "__init__.py").touch()
    command = ["node", str(SCRIPTS / "run.mjs"), (PYODIDE / "pyodide.mjs").as_uri(), str(work)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise ValueError(f"The checker does not run in Pyodide:\n{done.stderr}")
    # Packed here, so that the download is small from a host that does not compress.
    large = [work / "python_stdlib.zip", PYODIDE / "pyodide.asm.wasm", PYODIDE / "pyodide.asm.mjs"]
    sizes = {}
    for file in large:
        packed = gzip.compress(file.read_bytes(), compresslevel=6, mtime=0)
        sizes[file.name] = (folder / f"{file.name}.packed").write_bytes(packed)
    shutil.copy(PYODIDE / "pyodide.mjs", folder / "pyodide.js")  # not all hosts know .mjs
    lock = json.loads((PYODIDE / "pyodide-lock.json").read_bytes()) | {"packages": {}}
    manifest = {"version": folder.name, "sizes": sizes, "lock": lock}
    (folder / "manifest.json").write_text(json.dumps(manifest), encoding="utf-8")
    shutil.rmtree(work)


def publish(out: Path) -> None:
    files = sources()
    own = [file for name, file in files.items() if name.startswith("regkit/")]
    own += [*sorted(SCRIPTS.glob("*.*")), Path(__file__), PYODIDE / "package.json"]
    versions = [version(name).encode() for name in LIBRARIES]
    folder = CACHE / "checker" / common.digest([*map(Path.read_bytes, own), *versions])
    if not (folder / "manifest.json").exists():
        common.emptied(folder.parent)
        write_archive(files, common.emptied(folder))
    shutil.copytree(folder, out, dirs_exist_ok=True)
    shutil.copytree(ASSETS / "checker", out, dirs_exist_ok=True)
