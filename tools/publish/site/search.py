"""The search index: Pagefind reads each section as a document, so a result is a passage."""

import html
import re
import subprocess
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pylatexenc.latex2text import LatexNodes2Text

from tools.publish.common import NODE_MODULES, TEMPLATES
from tools.publish.site.pages import Page

PAGEFIND = NODE_MODULES / ".bin/pagefind"
FORMULA = re.compile(r'<span class="math inline">\\\(([^<]*)\\\)</span>')
PASSAGE = re.compile(r'(?=<(?:h[123]|p) id=")')  # a section, or a term of the glossary
# What would read badly in an excerpt, or give an answer away.
LEFT_OUT = "div.math, .cell-code, .folded-code, .cell-printed, .solution, .exercise, .slider"
TEX = LatexNodes2Text()
SIGNS = {r"\lVert": "‖", r"\rVert": "‖", r"^\top": "ᵀ", "^{-1}": "⁻¹", "^2": "²"}


@cache
def in_plain_text(tex: str) -> str:
    tex = html.unescape(tex)
    for command, sign in SIGNS.items():
        tex = tex.replace(command, f"{{{sign}}}")
    return html.escape(TEX.latex_to_text(tex))


def passages(page: Page) -> Iterator[str]:
    body = FORMULA.sub(lambda formula: in_plain_text(formula[1]), page.body)
    # A search should lead to where a lecture teaches a term, before the places that use it.
    teaches = bool(page.notebook) and "/" not in page.name
    for text in PASSAGE.split(body):
        if head := re.match(r'<\w+ id="([^"]*)">(?:<strong>)?(.*?)</(?:h\d|strong)>', text):
            teaches &= head[1] not in ("recap", "exercises")
            text = text[head.end() :]
            if teaches:  # bold type marks where a term is introduced
                text = text.replace("<strong>", '<strong data-pagefind-weight="7">')
            yield TEMPLATES.get_template("site/passage.html").render(
                page=page, anchor=head[1], heading=head[2], text=text, teaches=teaches
            )


def write_index(pages: list[Page], out: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate(text for page in pages for text in passages(page)):
            Path(folder, f"{number}.html").write_text(text, encoding="utf-8")
        command = [str(PAGEFIND), "--site", folder, "--output-path", str(out)]
        command += ["--exclude-selectors", LEFT_OUT, "--silent"]
        subprocess.run(command, check=True)
    for unused in out.glob("pagefind-*ui.*"):
        unused.unlink()
