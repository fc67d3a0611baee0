"""The course as a static site, in build/site."""

import html
import os
import shutil
from pathlib import Path
from typing import Any

from sphinx.cmd.build import build_main

from tools.layout import BUILD, DOCS, HOMEWORK, ROOT, lecture_notebooks, repository
from tools.publish import pdf, slides
from tools.publish.blocks import Block, Locate, aligned, fenced, load, relink, wrap
from tools.publish.common import ASSETS, MATHJAX, emptied, in_repository, is_lecture, run

SOLVERS = ROOT / "regkit/solvers"


def page_names() -> dict[Path, str]:
    """The page that shows each file, as Sphinx names it."""
    lectures = lecture_notebooks()
    names = {path: path.stem for path in lectures}
    for path in [*sorted(HOMEWORK.glob("hw*.ipynb")), *sorted(DOCS.glob("*.md"))]:
        names[path] = f"{path.parent.name}/{path.stem}"
    for path in sorted(SOLVERS.rglob("*.py")):
        names[path] = f"source/{path.relative_to(SOLVERS).with_suffix('').as_posix()}"
    names[ROOT / "README.md"] = "docs/readme"
    return names


def locator(page: str, names: dict[Path, str]) -> Locate:
    def locate(target: Path, fragment: str) -> str | None:
        name = names.get(target.with_suffix(".ipynb") if is_lecture(target) else target)
        if name is None:
            return in_repository(target)
        address = Path(os.path.relpath(name, Path(page).parent)).as_posix() + ".md"
        return f"{address}#{fragment}" if fragment and target.suffix == ".md" else address

    return locate


def reason_below(step: str) -> str:
    """A step of a derivation with its reason under it, not beside it."""
    rows = [row.partition("&&") for row in step.split(" \\\\\n")]
    formulas = [formula for formula, _, _ in rows if formula.strip("& ")]
    reasons = [rf"&\quad \class{{reason}}{{\small {words}}}" for _, _, words in rows if words]
    return " \\\\\n".join(formulas + reasons)


def derivation(parts: dict[str, Any]) -> str:
    """Two layouts, of which site.css shows the one that suits the screen."""
    wide = wrap('<div class="wide">', aligned(parts["steps"]))
    narrow = wrap('<div class="narrow">', aligned(list(map(reason_below, parts["steps"]))))
    return "\n\n".join([parts["head"], wide, narrow, parts["standing"]])


def markdown(block: Block) -> str:
    if block.kind == "prose":
        return block.markdown
    if block.kind == "solution":
        summary = f'<details class="solution"><summary>{html.escape(block.markdown)}</summary>'
        return wrap(summary, "\n\n".join(map(markdown, block.children)))
    if block.kind == "derivation":
        return wrap('<div class="cell-derivation">', derivation(block.parts))
    if block.kind == "code" and "hide-input" in block.tags:
        return wrap('<details class="folded-code"><summary>Show the code</summary>', block.markdown)
    return wrap(f'<div class="cell-{block.kind}">', block.markdown)


def toolbar(path: Path, address: str | None) -> str:
    """The row of links under a notebook's title."""
    links = [f'<a href="{path.name}" download>Download the notebook</a>']
    if is_lecture(path):
        links.append(f'<a href="slides/{path.stem}.html">Slides</a>')
        links.append(f'<a href="{pdf.BOOK.name}">The book (PDF)</a>')
    note = ""
    if address and address.startswith("https://github.com/"):
        project = html.escape(address.removeprefix("https://github.com/"))
        file = f"{path.parent.name}/{path.name}"
        binder = f"https://mybinder.org/v2/gh/{project}/HEAD?urlpath=lab/tree/course/{file}"
        colab = f"https://colab.research.google.com/github/{project}/blob/main/{file}"
        links += [f'<a href="{binder}">Run on Binder</a>', f'<a href="{colab}">Run on Colab</a>']
        install = f'%pip install "regkit-course[lab] @ git+{html.escape(address)}"'
        note = f'<p class="colab">On Colab, first run <code>{install}</code></p>'
    return f'<nav class="toolbar" aria-label="This notebook">{"".join(links)}</nav>{note}'


def page(path: Path, locate: Locate) -> str:
    if path.suffix == ".py":
        source = fenced(path.read_text(encoding="utf-8"), "python")
        return f"---\norphan: true\n---\n\n# `{path.relative_to(ROOT).as_posix()}`\n\n{source}"
    if path.suffix == ".md":
        return relink(path.read_text(encoding="utf-8"), path, locate)
    lecture = load(path, locate)
    body = "\n\n".join(map(markdown, lecture.blocks))
    links = toolbar(path, repository())
    return body.replace(lecture.title, f"{lecture.title}\n\n{links}\n", 1)


def contents(names: list[str]) -> str:
    """The navigation, which Sphinx reads from the front page."""
    docs = [name for name in names if name.startswith("docs/") and name != "docs/readme"]
    parts = {
        "Lectures": [name for name in names[1:] if "/" not in name],
        "Homework": [name for name in names if name.startswith("homework/")],
        "Reference": ["Install and run <docs/readme>", *docs],
    }
    return "".join(
        "\n\n" + fenced("\n".join([":hidden:", f":caption: {caption}", "", *pages]), "{toctree}")
        for caption, pages in parts.items()
        if pages
    )


def build() -> Path:
    source, out = emptied(BUILD / "site-source"), emptied(BUILD / "site")
    names = page_names()
    front = next(iter(names.values()))
    for path, name in names.items():
        text = page(path, locator(name, names))
        if name == front:
            text += contents(list(names.values()))
        (source / name).parent.mkdir(exist_ok=True)
        (source / f"{name}.md").write_text(text + "\n", encoding="utf-8")
    (source / "_static").mkdir()
    for file in (MATHJAX, ASSETS / "site/site.css"):
        shutil.copy(file, source / "_static")
    shutil.copy(Path(__file__).with_name("sphinx_conf.py"), source / "conf.py")

    options = ["-q", "-W", "-j", "auto", "-D", f"root_doc={front}", "-d", str(source / "doctrees")]
    if build_main([*options, str(source), str(out)]):
        raise ValueError("Sphinx found the problems above in the site's pages.")
    shutil.copy(out / f"{front}.html", out / "index.html")
    for path, name in names.items():
        if path.suffix == ".ipynb":
            shutil.copy(path, out / f"{name}.ipynb")
    shutil.copytree(slides.build().parent, out / "slides")
    shutil.copy(pdf.build(), out)
    return out / "index.html"


if __name__ == "__main__":
    run(build)
