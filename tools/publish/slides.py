"""A reveal.js deck for each lecture, in build/slides."""

import html
import re
import shutil
from dataclasses import replace
from pathlib import Path

from jinja2 import Template
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from tools.layout import BUILD, lecture_notebooks
from tools.publish import common
from tools.publish.blocks import load
from tools.publish.deck import Slide, deck

HTML = common.renderer(r"\(%\)", r"\[%\]")
HTML.options["highlight"] = lambda code, language, _: (
    highlight(code, PythonLexer(), HtmlFormatter(nowrap=True)) if language == "python" else ""
)
FILES = [
    common.MATHJAX,
    common.NODE_MODULES / "reveal.js/dist/reveal.js",
    common.NODE_MODULES / "reveal.js/dist/reveal.css",
    common.NODE_MODULES / "reveal.js/plugin/notes/notes.js",
    common.ASSETS / "slides/slides.css",
    common.ASSETS / "slides/slides.js",
]


def to_html(markdown: str) -> str:
    # A browser would break the line between a formula and the punctuation after it.
    formula_and_stop = r"\\\((?:(?!\\\)).)*\\\)[.,:;]"
    return re.sub(formula_and_stop, r'<span class="whole">\g<0></span>', HTML.render(markdown))


def rendered(slide: Slide) -> Slide:
    return replace(
        slide,
        heading=HTML.renderInline(slide.heading),
        body=list(map(to_html, slide.body)),
        key=to_html(slide.key),
        notes=list(map(to_html, slide.notes)),
    )


def locate(target: Path, _fragment: str) -> str | None:
    return f"{target.stem}.html" if common.is_lecture(target) else common.in_repository(target)


def build() -> Path:
    out = common.emptied(BUILD / "slides")
    (out / "assets").mkdir()
    for file in FILES:
        shutil.copy(file, out / "assets")
    template = Template((common.ASSETS / "slides/deck.html").read_text(encoding="utf-8"))
    course = f"{common.TITLE}, {common.SUBTITLE}"

    def write(name: str, title: str, slides: list[Slide]) -> None:
        text = template.render(
            title=html.escape(title), course=html.escape(course), slides=map(rendered, slides)
        )
        (out / f"{name}.html").write_text(text, encoding="utf-8")

    links = []
    for path in lecture_notebooks():
        lecture = load(path, locate)
        write(path.stem, lecture.title, deck(lecture))
        links.append(f"[{lecture.title}]({path.stem}.html)")
    write("index", course, [Slide("index", course, links)])
    return out / "index.html"


if __name__ == "__main__":
    common.run(build)
