"""The course as one book, in build/pdf: Markdown to HTML, pandoc to Typst, Typst to PDF."""

import html
import json
import re
import subprocess
from pathlib import Path

import matplotlib
import pypandoc
import typst

from tools.formulas import SHEET
from tools.layout import BUILD, ROOT, lecture_notebooks
from tools.publish import common
from tools.publish.blocks import Block, Lecture, load, relink, wrap

BOOK = BUILD / "pdf/linear-regression.pdf"
# book.lua turns this code into mathematics. Pandoc's own form, a script, would end bold type.
HTML = common.renderer(
    '<code class="InlineMath">%</code>', '<p><code class="DisplayMath">%</code></p>'
)


def locate(target: Path, _fragment: str) -> str | None:
    """A place in the book, else on the web, else a path that book.lua prints as a footnote."""
    if common.is_lecture(target) or target == SHEET:
        return f"#at-{target.stem}"
    return common.in_repository(target) or f"path:{target.relative_to(ROOT).as_posix()}"


def styled(style: str, markdown: str) -> str:
    """Markdown that book.lua hands to the function of book.typ named `style`."""
    return wrap(f'<div data-style-name="{style}">', markdown)


def heading(level: int, text: str, label: str) -> str:
    return f'<h{level} id="{html.escape(label)}">{HTML.renderInline(text)}</h{level}>'


def markdown(block: Block) -> str:
    if block.kind == "code" and "hide-input" in block.tags:
        return ""
    if block.kind == "prose":
        return block.markdown
    return styled(f"cell-{block.kind}", block.markdown)


def chapter(lecture: Lecture) -> tuple[list[str], list[str]]:
    """A lecture's text, and its part of the appendix of solutions."""
    name = lecture.path.stem
    text, solutions = [heading(1, lecture.title, f"at-{name}")], []
    exercise = ""
    for number, block in enumerate(lecture.blocks):
        if block.kind == "solution":
            label = f"solution-{name}-{number}"
            text.append(f'<div data-style-name="solution-page">{label}</div>')
            solutions += [heading(3, exercise, label), *map(markdown, block.children)]
        elif block.kind == "prose" and block.markdown.startswith("# "):
            text.append(block.markdown.partition("\n")[2])
        else:
            text.append(markdown(block))
            if match := re.match(r"###? +(.*)", block.markdown):
                exercise = match[1]
    return text, [heading(2, lecture.title, f"solutions-{name}"), *solutions] if solutions else []


def manuscript(lectures: list[Lecture]) -> str:
    chapters = [chapter(lecture) for lecture in lectures]
    title, _, sheet = relink(SHEET.read_text(encoding="utf-8"), SHEET, locate).partition("\n")
    parts = [
        *(part for text, _ in chapters for part in text),
        styled("formula-sheet", heading(1, title.lstrip("# "), f"at-{SHEET.stem}") + "\n" + sheet),
        heading(1, "Solutions to the exercises", "solutions"),
        *(part for _, solutions in chapters for part in solutions),
    ]
    return HTML.render("\n\n".join(parts))


def to_typst(markup: str, folder: Path) -> str:
    """Typst for some HTML, whose pictures are written into `folder`."""
    command = [pypandoc.get_pandoc_path(), "--from=html-auto_identifiers", "--to=typst"]
    command += ["--wrap=none", "--extract-media=figures", "--fail-if-warnings"]
    command += ["--lua-filter", str(common.ASSETS / "book/book.lua")]
    done = subprocess.run(command, input=markup, capture_output=True, encoding="utf-8", cwd=folder)
    if done.returncode:
        raise ValueError(f"pandoc cannot set this for the book:\n{done.stderr}")
    return done.stdout


def build() -> Path:
    source = common.emptied(BUILD / "pdf-source")
    body = to_typst(manuscript([load(path, locate) for path in lecture_notebooks()]), source)
    style = (common.ASSETS / "book/book.typ").read_text(encoding="utf-8")
    names = ", ".join(json.dumps(s, ensure_ascii=False) for s in (common.TITLE, common.SUBTITLE))
    main = source / "book.typ"
    main.write_text(f"{style}\n#show: book.with({names})\n\n{body}", encoding="utf-8")
    common.emptied(BOOK.parent)
    # Only fonts that come with Typst and matplotlib, so that every machine sets the same pages.
    fonts = [str(Path(matplotlib.get_data_path(), "fonts/ttf"))]
    try:
        typst.compile(str(main), str(BOOK), font_paths=fonts, ignore_system_fonts=True)
    except typst.TypstError as error:
        raise ValueError(f"Typst cannot set the book:\n{error.diagnostic}") from error
    return BOOK


if __name__ == "__main__":
    common.run(build)
