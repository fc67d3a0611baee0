"""The site, the slides and the book."""

import re
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from tools import pairs
from tools.conventions import heading
from tools.layout import HOMEWORK, lecture_notebooks
from tools.publish import pdf, site

LECTURES = [path.stem for path in lecture_notebooks()]
PAGES = [name for name in site.page_names().values() if not name.startswith("source/")]
RAW_TEX = r"\\[a-zA-Z]{2,}|\$\$|\$[a-zA-Z\\][^$\n]*\$"


def assert_mathematics_is_typeset(page, within):
    page.evaluate("window.MathJax?.startup?.promise")
    errors = page.locator("[data-mjx-error]").evaluate_all(
        "all => all.map(e => e.dataset.mjxError)"
    )
    assert not errors
    prose = page.locator(within).evaluate(
        """root => {
            const copy = root.cloneNode(true);
            copy.querySelectorAll("mjx-container, pre, code").forEach(e => e.remove());
            return copy.textContent;
        }"""
    )
    assert not re.findall(rf"{RAW_TEX}|\\[(\[]", prose)


@pytest.mark.parametrize("name", PAGES)
def test_a_page_renders_and_fits_a_phone(name, visit, page):
    page.set_viewport_size({"width": 375, "height": 700})
    visit(f"{name}.html")
    assert_mathematics_is_typeset(page, "article.bd-article")
    page.locator("details").evaluate_all("all => all.forEach(e => e.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.locator("article img").evaluate_all(
        "all => all.every(e => e.naturalWidth && e.alt)"
    )
    assert page.get_by_role("heading", name=re.compile("^Checks")).count() == 0


class Addresses(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.links, self.ids = [], {""}
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.links += [value for name, value in attrs if name in ("href", "src")]
        self.ids |= {value for name, value in attrs if name == "id"}


def test_no_link_is_broken(built_site):
    files = [path for path in built_site.rglob("*.html") if "_static" not in path.parts]
    pages = {path: Addresses(path.read_text(encoding="utf-8")) for path in files}
    for path, found in pages.items():
        for url in map(urlsplit, found.links):
            if not url.scheme:
                target = (path.parent / unquote(url.path)).resolve() if url.path else path
                assert target.exists(), f"{path} links to {url.geturl()}"
                assert not url.fragment or url.fragment in pages[target].ids, (path, url)


def test_search_finds_schur(visit, page):
    visit("search.html?q=Schur")
    expect(page.locator("#search-results a[href^='03-offset.html']").first).to_be_visible()


def test_on_a_phone_the_menu_leads_to_another_lecture(visit, page):
    page.set_viewport_size({"width": 375, "height": 700})
    visit("index.html")
    page.locator(".primary-toggle:visible").click()
    page.locator(".bd-links a[href='03-offset.html']").click()
    expect(page).to_have_url(re.compile("03-offset.html$"))


def test_a_solution_is_folded_until_clicked(visit, page):
    visit("03-offset.html")
    solution = page.locator("details.solution").first
    answer = solution.locator("> :not(summary)").first
    expect(answer).to_be_hidden()
    solution.locator("> summary").click()
    expect(answer).to_be_visible()


def test_the_homework_on_the_site_is_the_students(built_site):
    published = {path.name: path.read_bytes() for path in built_site.glob("homework/*.ipynb")}
    assert published == {path.name: path.read_bytes() for path in HOMEWORK.glob("*.ipynb")}
    assert not list(built_site.rglob("*.md*"))


def open_deck(name, visit, page):
    page.set_viewport_size({"width": 1280, "height": 720})
    visit(f"slides/{name}.html")
    page.wait_for_selector(".reveal.ready")


@pytest.mark.parametrize("name", LECTURES)
def test_every_slide_fits_in_type_that_a_room_can_read(name, visit, page):
    open_deck(name, visit, page)
    assert_mathematics_is_typeset(page, ".slides")
    faults = page.evaluate(
        """() => Reveal.getSlides().flatMap((slide, i) => {
            Reveal.slide(i);
            const body = slide.querySelector(".body");
            const overflows = [...slide.querySelectorAll(".frame, .room")].some(
                e => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1);
            const size = body ? parseFloat(body.style.fontSize) : Infinity;
            return overflows || size < 18 ? [{slide: i + 1, overflows, size}] : [];
        })"""
    )
    assert not faults


def test_a_derivation_appears_a_step_at_a_time(visit, page):
    open_deck("03-offset", visit, page)
    slide = page.locator(".kind-derivation:has(g.fragment)").first
    slide.evaluate("slide => Reveal.slide(Reveal.getIndices(slide).h)")
    step = slide.locator("g.fragment").first
    expect(step).to_have_css("opacity", "0")
    page.keyboard.press("Space")
    expect(step).to_have_css("opacity", "1")
    expect(slide.locator(".standing")).to_have_css("opacity", "0")


def test_the_speakers_window_shows_the_notes(visit, page):
    open_deck("03-offset", visit, page)
    opening = page.locator("aside.notes p").first.text_content()[:20]
    with page.expect_popup() as popup:
        page.keyboard.press("s")
    expect(popup.value.locator(".speaker-controls-notes")).to_contain_text(opening, timeout=30_000)


def test_the_book_has_every_solution_a_one_page_formula_sheet_and_no_raw_tex(built_site):
    book = PdfReader(built_site / pdf.BOOK.name)
    pages = [page.extract_text() for page in book.pages]
    starts = {
        entry.title: book.get_destination_page_number(entry)
        for entry in book.outline
        if not isinstance(entry, list)
    }
    assert len(starts) >= len(LECTURES) + 2
    appendix = starts["Solutions to the exercises"]
    assert appendix - starts["Formula sheet"] == 1

    headings = [heading(cell) for path in lecture_notebooks() for cell in pairs.read(path).cells]
    solutions = sum(head.is_solution for head in headings if head)
    assert "".join(pages[:appendix]).count("Solution on page") == solutions
    assert len(re.findall(r"^Exercise \d+:", "\n".join(pages[appendix:]), re.M)) == solutions
    assert "$$" not in "".join(pages)


def test_binder_and_colab_links_appear_once_the_address_is_set():
    path = Path("lectures/13-splines.ipynb")
    assert "https://" not in site.toolbar(path, None)
    links = site.toolbar(path, "https://github.com/a/b")
    assert "mybinder.org/v2/gh/a/b/HEAD?urlpath=lab/tree/course/lectures/13-splines.ipynb" in links
    assert "colab.research.google.com/github/a/b/blob/main/lectures/13-splines.ipynb" in links
