"""A reveal.js deck for each lecture, in build/slides."""

from dataclasses import replace
from pathlib import Path

from tools.layout import BUILD, lecture_notebooks
from tools.publish import common, frames
from tools.publish.blocks import load
from tools.publish.common import ASSETS, HTML, MATHJAX, NODE_MODULES, TEMPLATES, to_html
from tools.publish.deck import Slide, deck

FILES = [
    NODE_MODULES / "reveal.js/dist/reveal.js",
    NODE_MODULES / "reveal.js/dist/reveal.css",
    NODE_MODULES / "reveal.js/plugin/notes/notes.js",
    ASSETS / "slides/slides.css",
    ASSETS / "slides/slides.js",
    ASSETS / "slider.js",
]
# MathJax without its menu, whose stored choice of renderer would undo what slides.js relies on.
MATHJAX_PARTS = [
    "startup.js",
    "core.js",
    "input/tex-full.js",
    "output/svg.js",
    "output/svg/fonts/tex.js",
    "a11y/assistive-mml.js",
]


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


def build(out: Path = BUILD / "slides") -> Path:
    common.emptied(out)
    common.copy({file.name: file for file in FILES}, out / "assets")
    common.copy({part: MATHJAX / part for part in MATHJAX_PARTS}, out / "assets/mathjax")
    sliders = frames.publish(lecture_notebooks(), out / "frames")
    course = f"{common.TITLE}, {common.SUBTITLE}"

    def write(name: str, title: str, slides: list[Slide]) -> None:
        template = TEMPLATES.get_template("slides/deck.html")
        text = template.render(title=title, course=course, slides=map(rendered, slides))
        (out / f"{name}.html").write_text(text, encoding="utf-8")

    links = []
    for path in lecture_notebooks():
        lecture = load(path, locate)
        frames.add_sliders(lecture.blocks, sliders[path], "frames")
        write(path.stem, lecture.title, deck(lecture))
        links.append(f"[{lecture.title}]({path.stem}.html)")
    write("index", course, [Slide("index", course, links)])
    return out / "index.html"


if __name__ == "__main__":
    common.run(build)
