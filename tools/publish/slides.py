"""A reveal.js deck for each lecture, in build/slides."""

import html
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from jinja2 import Template
from markdown_it.tree import SyntaxTreeNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from tools.conventions import MARKDOWN
from tools.layout import BUILD, lecture_notebooks
from tools.publish import captions, common
from tools.publish.blocks import Block, Lecture, aligned, load, wrap

HTML = common.renderer(r"\(%\)", r"\[%\]")
HTML.options["highlight"] = lambda code, language, _: (
    highlight(code, PythonLexer(), HtmlFormatter(nowrap=True)) if language == "python" else ""
)
FILES = [
    common.MATHJAX,
    common.NODE_MODULES / "reveal.js/dist/reveal.js",
    common.NODE_MODULES / "reveal.js/dist/reveal.css",
    common.NODE_MODULES / "reveal.js/plugin/notes/notes.js",
    common.ASSETS / "slides.css",
    common.ASSETS / "slides.js",
]
# How much one slide holds before its type would be too small for the back of a room.
ROWS = 8
ROW_WORDS = 15
EQUATIONS = 2
LIST_WORDS = 100
EQUATION_WORDS = 65


@dataclass
class Slide:
    kind: str
    heading: str
    body: list[str] = field(default_factory=list)  # Markdown, as are the key and the notes
    key: str = ""
    notes: list[str] = field(default_factory=list)


def elements(block: Block) -> Iterator[tuple[str, str]]:
    """The kind and the Markdown of each paragraph, heading, equation and so on of a block."""
    if block.kind != "prose":
        yield block.kind, block.markdown
        return
    lines = block.markdown.split("\n")
    for node in SyntaxTreeNode(MARKDOWN.parse(block.markdown)).children:
        text = "\n".join(lines[slice(*node.map or ())]).strip()
        kinds = {"math_block": "math", "bullet_list": "list", "ordered_list": "list"}
        yield "figure" if text.startswith("<img") else kinds.get(node.type, node.type), text


def shared_out(items: list[str], sizes: list[int], most: int) -> list[list[str]]:
    """Consecutive groups of about equal size, as few as keep each near `most` or under."""
    count = -(-sum(sizes) // most)
    groups: list[list[str]] = [[] for _ in range(count)]
    done = 0
    for item, size in zip(items, sizes, strict=True):
        groups[int((done + size / 2) * count / sum(sizes))].append(item)
        done += size
    return [group for group in groups if group]


def height(step: str) -> int:
    """About how many rows a step takes: a fraction or a sum takes two."""
    rows = step.split(r"\\")
    return sum(2 if re.search(r"\\(frac|sum|prod|underset)", row) else 1 for row in rows)


def derivation_slides(block: Block, context: str) -> Iterator[list[str]]:
    steps = block.derivation["steps"]
    sizes = list(map(height, steps))
    sizes[0] += round(captions.word_count(context) / ROW_WORDS)
    if sum(sizes) > ROWS:
        sizes[-1] += 2  # the last slide also holds a repeated line and the verdict
    groups = shared_out(steps, sizes, ROWS)
    for number, group in enumerate(groups, 1):
        head = block.derivation["head"]
        if number == 1:
            body = [wrap('<div class="context">', context), head] if context else [head]
        else:  # go on from the line that the last slide ended with
            title = head.partition(" Given ")[0]
            body, group = [f"{title} *(continued)*"], [groups[number - 2][-1], *group]
        # slides.js finds these marks in the typeset rows, and reveals the rows a step at a time.
        body.append(aligned([rf"\class{{step}}{{}}{step}" for step in group]))
        if number == len(groups):
            body.append(wrap('<div class="standing">', block.derivation["standing"]))
        yield body


def list_slides(text: str) -> Iterator[list[str]]:
    items = re.split(r"\n+(?=(?:[-*+]|\d+[.)]) )", text)
    for group in shared_out(items, list(map(captions.word_count, items)), LIST_WORDS):
        yield ["\n".join(group)]


def fits(body: list[str]) -> bool:
    """Whether some equations and the words that introduce them can share a slide."""
    prose = [part for part in body if not part.startswith("$$")]
    words = sum(map(captions.word_count, prose))
    return len(body) - len(prose) <= EQUATIONS and words <= EQUATION_WORDS


class Deck:
    """Slides that grow as a lecture is read: exhibits go on a slide and prose into the notes."""

    def __init__(self, title: str) -> None:
        self.slides = [Slide("title", title)]
        self.heading = title
        self.section_start = 0
        self.waiting: list[str] = []  # prose read since the last exhibit

    def add(self, kind: str, body: list[str]) -> None:
        last = self.slides[-1]
        in_section = len(self.slides) > self.section_start
        if in_section and len(self.waiting) > 1:
            last.notes += self.waiting[:-1]  # all but the last paragraph discuss what came before
            del self.waiting[:-1]
        follows = in_section and kind == last.kind == "math" and not last.key
        if follows and (not self.waiting or fits(last.body + body)):
            last.body += body
            last.notes += self.waiting
        else:
            self.slides.append(Slide(kind, self.heading, body, notes=self.waiting))
        self.waiting = []

    def lead_in(self) -> list[str]:
        text = captions.lead_in(self.waiting[-1]) if self.waiting else ""
        return [text] if text else []

    def context(self, block: Block) -> str:
        """What the room must be told before a derivation, so that it knows every symbol."""
        setting = captions.setting(self.waiting[-1]) if self.waiting else ""
        shown = [part for slide in self.slides for part in (*slide.body, slide.key)]
        shown += [setting, block.derivation["head"]]
        new = captions.new_definitions(block.derivation["conditions"], "$".join(shown))
        return f"{setting} {new}".strip()

    def quote(self, text: str) -> None:
        last = self.slides[-1]
        if len(self.slides) > self.section_start and not last.key:
            last.key = text
            last.notes += self.waiting
        else:
            self.slides.append(Slide("statement", self.heading, key=text, notes=self.waiting))
        self.waiting = []

    def start_section(self, heading: str) -> None:
        if len(self.slides) == self.section_start and self.waiting:
            # A section argued wholly in words still gets a slide to speak from.
            self.quote(f"> {' '.join(captions.lead_in(self.waiting[0]).split())}")
        self.slides[-1].notes += self.waiting
        self.heading, self.section_start, self.waiting = heading, len(self.slides), []

    def read(self, block: Block, kind: str, text: str) -> None:
        match kind:
            case "heading" if not text.startswith("# "):
                self.start_section(text.lstrip("# "))
            case "paragraph":
                self.waiting.append(text)
            case "blockquote":
                self.quote(text)
            case "figure":
                self.add(kind, [text])
            case "math" | "table" | "result" | "verdict":
                self.add(kind, [*self.lead_in(), text])
            case "list":
                for body in list_slides(text):
                    self.add(kind, self.lead_in() + body)
            case "derivation":
                for body in derivation_slides(block, self.context(block)):
                    self.add(kind, body)
            case "code" if "slide" in block.tags:
                self.add(kind, [*self.lead_in(), text])
            case "printed" if "slide" in block.tags:
                self.slides[-1].body.append(text)


def deck(lecture: Lecture) -> list[Slide]:
    slides = Deck(lecture.title)
    for block in lecture.blocks:
        if block.kind == "prose" and re.match(r"## Exercises\s*$", block.markdown, re.I | re.M):
            break
        for kind, text in elements(block) if "no-slide" not in block.tags else ():
            slides.read(block, kind, text)
    slides.start_section("")
    return slides.slides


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
    template = Template((common.ASSETS / "deck.html").read_text(encoding="utf-8"))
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
