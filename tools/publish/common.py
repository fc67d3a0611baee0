"""What the three editions share: their names, their files, and how a build is run."""

import html
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from tools.layout import BUILD, LECTURES, ROOT, repository

TITLE = "Linear regression"
SUBTITLE = "with every step checked"
ASSETS = Path(__file__).parent / "assets"
NODE_MODULES = BUILD / "node_modules"
MATHJAX = NODE_MODULES / "mathjax/es5/tex-svg-full.js"


def renderer(inline: str, display: str) -> MarkdownIt:
    """Markdown to HTML, with each formula put in place of the % in one of two templates."""

    def math(tex: str, options: dict[str, bool]) -> str:
        return (display if options["display_mode"] else inline).replace("%", html.escape(tex))

    markdown = MarkdownIt("commonmark", {"typographer": True}).enable(["table", "smartquotes"])
    return markdown.use(dollarmath_plugin, double_inline=True, renderer=math)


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


def run(build: Callable[[], Path]) -> None:
    try:
        print(f"Wrote {build().relative_to(ROOT)}")
    except (ValueError, OSError) as error:
        sys.exit(str(error))
