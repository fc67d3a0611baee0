"""Write the one archive that the page's Python imports from: its own library, sympy and regkit.

Compiling would take longer than all else at start-up, so what a check imports goes in compiled.
The rest goes in as source, which is smaller, for the rare check that imports more.
"""

import marshal
import re
import sys
from importlib import import_module
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from zipfile import ZipFile, ZipInfo

WORK = Path(__file__).parent
UNCHECKED = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)  # PEP 552: no source to compare
# Large, and about nothing that a check could come to need. One that is imported stays all the same.
UNRELATED = re.compile(
    r"(_pyrepl|email|http|multiprocessing|pydoc|unittest|wsgiref|xml|xmlrpc)\b"
    r"|sympy/(categories|crypto|diffgeom|holonomic|liealgebras|stats|testing|vector)/"
    r"|sympy/(parsing/\w+|physics/(?!units)\w+)/"
)


def compiled(name: str, source: bytes) -> bytes:
    # The libraries lose their docstrings, a third of their size. regkit keeps its assertions.
    optimize = 0 if name.startswith("regkit/") else 2
    code = compile(source, name, "exec", optimize=optimize, dont_inherit=True)
    return UNCHECKED + marshal.dumps(code)


def main() -> None:
    library = next(entry for entry in sys.path if entry.endswith(".zip"))
    with ZipFile(library) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    files |= {str(path.relative_to(WORK)): path.read_bytes() for path in WORK.rglob("*.*")}

    sys.dont_write_bytecode = True
    sys.path.append(str(WORK))
    import_module("in_page").rehearse()
    imported = {getattr(module, "__file__", None) for module in list(sys.modules.values())}

    with ZipFile(WORK / "python_stdlib.zip", "w") as archive:
        for name, content in sorted(files.items()):
            if {f"{library}/{name}", f"{WORK}/{name}"} & imported:
                archive.writestr(ZipInfo(f"{name}c"), compiled(name, content))
            elif not UNRELATED.match(name):
                archive.writestr(ZipInfo(name), content)


if __name__ == "__main__":
    main()
