"""The course as a static site, in build/site."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

from tools.layout import BUILD, lecture_notebooks, repository
from tools.publish import common, frames, pdf, slides
from tools.publish.common import ASSETS, MATHJAX, TEMPLATES
from tools.publish.site import checker, downloads, pages, search
from tools.publish.site.pages import Page

# A formula's menu loads these when it is asked for speech, folding or another renderer.
MATHJAX_PARTS = ["tex-svg-full.js", "*/**/*.*"]
FOR_STUDENTS = ["scratchpad", "docs/formulas", "docs/glossary", "install"]


def navigation(site: list[Page]) -> dict[str, list[Page]]:
    notebooks = [page for page in site if page.notebook]
    docs = [page for page in site if page.name.startswith("docs/")]
    return {
        "Lectures": [page for page in notebooks[1:] if "/" not in page.name],
        "At hand": [page for name in FOR_STUDENTS for page in site if page.name == name],
        "Homework": [page for page in notebooks if "/" in page.name],
        "Reference": [page for page in docs if page.name not in FOR_STUDENTS],
    }


def hosted(notebook: Path, address: str | None) -> dict[str, str]:
    """Where a notebook of a public repository can be run."""
    if not address or not address.startswith("https://github.com/"):
        return {}
    project = address.removeprefix("https://github.com/")
    file = f"{notebook.parent.name}/{notebook.name}"
    return {
        "Binder": f"https://mybinder.org/v2/gh/{project}/HEAD?urlpath=lab/tree/course/{file}",
        "Colab": f"https://colab.research.google.com/github/{project}/blob/main/{file}",
    }


def check_anchors(site: list[Page]) -> None:
    anchors = {f"{page.name}.html": set(re.findall(r' id="([^"]*)"', page.body)) for page in site}
    broken = []
    for page in site:
        for link in re.findall(r'<a href="([^":]*#[^"]+)"', page.body):
            url = urlsplit(urljoin(f"{page.name}.html", link))
            if unquote(url.fragment) not in anchors.get(url.path, ()):
                broken.append(f"{page.name} links to {link}, but that page has no such heading.")
    if broken:
        raise ValueError("\n".join(broken))


def write_pages(site: list[Page], out: Path) -> None:
    groups = navigation(site)
    front, order = site[0], [site[0], *groups["Lectures"]]
    for page in site:
        position = order.index(page) if page in order else None
        text = TEMPLATES.get_template("site/page.html").render(
            page=page,
            front=front,
            root=pages.root_of(page.name),
            course=f"{common.TITLE}, {common.SUBTITLE}",
            groups=groups,
            before=order[position - 1] if position else None,
            after=order[position + 1] if position is not None and page != order[-1] else None,
            hosted=hosted(page.notebook, repository()) if page.notebook else {},
            address=downloads.ADDRESS,
            book=pdf.BOOK.name,
        )
        for name in [page.name, "index"] if page is front else [page.name]:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (out / f"{name}.html").write_text(text, encoding="utf-8")


def copy_assets(out: Path) -> None:
    own = [ASSETS / "slider.js", *ASSETS.glob("site/*.css"), *ASSETS.glob("site/*.js")]
    common.copy({file.name: file for file in own}, out)
    parts = [file for pattern in MATHJAX_PARTS for file in MATHJAX.glob(pattern)]
    common.copy({str(file.relative_to(MATHJAX)): file for file in parts}, out / "mathjax")


def write_text(out: Path) -> None:
    """The pages, the notebooks to download and the search index."""
    names = pages.page_names()
    wheel = downloads.write_wheel(out)
    sliders = frames.publish(lecture_notebooks(), out / "slides/frames")
    site = [pages.page(path, names, sliders.get(path, {})) for path in names]
    for name in ("install", "scratchpad", "search"):
        template = TEMPLATES.get_template(f"pages/{name}.md")
        text = template.render(address=downloads.ADDRESS, wheel=wheel)
        site.append(Page(name, pages.to_html(text)))
    check_anchors(site)
    write_pages(site, out)
    locate = pages.locator(names, downloads.ADDRESS)
    for page in site:
        if page.notebook:
            notebook = downloads.standalone(page.notebook, locate, wheel)
            (out / f"{page.name}.ipynb").write_text(notebook, encoding="utf-8")
    listed = [page for group in navigation(site).values() for page in group]
    search.write_index([site[0], *listed], out / "assets/search")


def build() -> Path:
    out = common.emptied(BUILD / "site")
    copy_assets(out / "assets")
    with ThreadPoolExecutor() as pool:  # most of their work is done by other programs
        packed, book = pool.submit(checker.publish, out / "assets/checker"), pool.submit(pdf.build)
        slides.build(out / "slides")
        write_text(out)
        packed.result()
        shutil.copy(book.result(), out)
    return out / "index.html"


if __name__ == "__main__":
    common.run(build)
