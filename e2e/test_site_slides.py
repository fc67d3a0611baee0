"""The decks, in a browser."""

import re

import pytest
from playwright.sync_api import expect

from e2e.typesetting import assert_mathematics_is_typeset
from tools.layout import lecture_notebooks

LECTURES = [path.stem for path in lecture_notebooks()]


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
    assert not page.locator(".frame mjx-container:not(:has(math))").count()  # for screen readers


def test_a_derivation_appears_a_step_at_a_time(visit, page):
    open_deck(LECTURES[2], visit, page)
    slide = page.locator(".kind-derivation:has(g.fragment)").first
    slide.evaluate("slide => Reveal.slide(Reveal.getIndices(slide).h)")
    step = slide.locator("g.fragment").first
    expect(step).to_have_css("opacity", "0")
    page.keyboard.press("Space")
    expect(step).to_have_css("opacity", "1")
    expect(slide.locator(".standing")).to_have_css("opacity", "0")


def test_opening_the_notes_keeps_the_step_and_then_they_lead(visit, page):
    open_deck(LECTURES[2], visit, page)
    slide = page.locator(".kind-derivation:has(g[data-fragment-index='1'])").first
    slide.evaluate("slide => Reveal.slide(Reveal.getIndices(slide).h)")
    page.keyboard.press("Space")
    with page.expect_popup() as popup:
        page.keyboard.press("s")
    preview = popup.value.frame_locator("#current-slide iframe")
    expect(preview.locator(".present g.fragment.visible").first).to_be_attached(timeout=60_000)
    page.wait_for_timeout(1000)  # reveal.js waits half a second before it moves the projector
    assert page.evaluate("Reveal.getIndices().f") == 0
    popup.value.keyboard.press("Space")
    page.wait_for_function("Reveal.getIndices().f === 1")


def test_a_slider_moves_and_then_hands_the_keyboard_back(visit, page):
    open_deck(LECTURES[2], visit, page)
    slider = page.locator(".slider").first
    number = slider.evaluate("e => Reveal.getIndices(e.closest('section')).h")
    page.evaluate(f"Reveal.slide({number})")
    slider.locator("input").press("End")
    slider.locator("input").press("ArrowLeft")
    expect(slider.locator("img")).to_have_attribute("src", re.compile(r"\.webp$"))
    assert page.evaluate("Reveal.getIndices().h") == number
    page.keyboard.press("Space")
    assert page.evaluate("Reveal.getIndices().h") == number + 1
