"""What the three editions share: their names, their files, and how a build is run."""

import hashlib
import html
import re
import shutil
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from tools.layout import BUILD, LECTURES, ROOT, repository

TITLE = "Linear regression"
SUBTITLE = "with every step checked"
ASSETS = Path(__file__).parent / "assets"
NODE_MODULES = BUILD / "node_modules"
MATHJAX = NODE_MODULES / "mathjax/es5"
CACHE = BUILD / "cache"
TEMPLATES = Environment(loader=FileSystemLoader(ASSETS), autoescape=True, undefined=StrictUndefined)


def renderer(inline: str, display: str) -> MarkdownIt:
    """Markdown to HTML, with each formula put in place of the % in one of two templates."""

    def math(tex: str, options: dict[str, bool]) -> str:
        return (display if options["display_mode"] else inline).replace("%", html.escape(tex))

    markdown = MarkdownIt("commonmark", {"typographer": True}).enable(["table", "smartquotes"])
    return markdown.use(dollarmath_plugin, double_inline=True, renderer=math)


def coloured(code: str, language: str, _attributes: str) -> str:
    if language != "python":
        return ""
    return highlight(code, PythonLexer(), HtmlFormatter(nowrap=True))


def browser_renderer() -> MarkdownIt:
    """For the site and the slides, where MathJax typesets what stands between these marks."""
    markdown = renderer(r"\(%\)", r"\[%\]")
    markdown.options["highlight"] = coloured
    return markdown


HTML = browser_renderer()


def to_html(markdown: str, using: MarkdownIt = HTML) -> str:
    # A browser would break the line between a formula and the punctuation after it.
    formula_and_stop = r'<span class="math inline">[^<]*</span>[.,:;]'
    return re.sub(formula_and_stop, r'<span class="whole">\g<0></span>', using.render(markdown))


def digest(contents: Iterable[bytes]) -> str:
    """A name for whatever is made from these contents."""
    each = (hashlib.sha256(content).digest() for content in contents)
    return hashlib.sha256(b"".join(each)).hexdigest()[:16]


def is_lecture(path: Path) -> bool:
    return path.parent == LECTURES and path.name[:2].isdigit()


def in_repository(path: Path) -> str | None:
    """The public address of one of the repository's files, if there is one."""
    address = repository()
    if address and path.is_relative_to(ROOT):
        return f"{address}/blob/HEAD/{path.relative_to(ROOT).as_posix()}"
    return None


def emptied(folder: Path) -> Path:
    """An empty folder, so that a page that left the course also leaves what is published."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def copy(files: dict[str, Path], folder: Path) -> None:
    for name, file in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / name)


def run(build: Callable[[], Path]) -> None:
    try:
        print(f"Wrote {build().relative_to(ROOT)}")
    except (ValueError, OSError) as error:
        sys.exit(str(error))
