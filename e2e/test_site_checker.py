"""The checker in the page: exercises and the scratchpad."""

import re

import pytest
from playwright.sync_api import expect

from regkit.exercises import Choice, Exercise, Formula, Number, Open
from tools.layout import lecture_notebooks
from tools.publish.blocks import Block, load
from tools.publish.site import build, exercises, pages

SLOW = 60_000  # Pyodide's start-up, on a busy machine
LOST_FACTOR = "You lost a factor."
EXERCISE = Exercise(
    1,
    Formula(
        "Find the gradient.",
        let="X: n x d; y: n; w: d",
        start="grad_w ||y - Xw||^2",
        answer="-2 X'(y - Xw)",
        slips={LOST_FACTOR: "-X'(y - Xw)"},
    ),
    Choice("Which line is wrong?", ["$a = a$", "$a = 2a$"], 2, ["That holds.", "It doubles."]),
    Number("How many?", 12, {"One too many.": 13}),
    Open("Why?"),
    difficulty="easy",
    hint="Take a step.\n\nThen expand.",
)


@pytest.fixture(scope="module", autouse=True)
def trial(built_site):
    """A course of its own, with one exercise, whose front page is trial/index.html."""
    parts = EXERCISE._repr_mimebundle_()[1]["regkit"]["exercise"]
    blocks = [
        Block("prose", "# Trial\n\n## Exercises"),
        Block("exercise", "", parts=parts),
        Block("solution", "Solution", children=[Block("prose", "The whole answer.")]),
    ]
    body = pages.to_html("\n\n".join(map(pages.markdown, blocks)))
    notebook = lecture_notebooks()[0]
    front = pages.Page("index", pages.to_html("# Front"), notebook)
    lecture = pages.Page("trial", body, notebook, exercises.ticks(blocks))
    folder = built_site / "trial"
    folder.mkdir()
    (folder / "assets").symlink_to(built_site / "assets")
    build.write_pages([front, lecture], folder)
    yield
    for file in folder.iterdir():
        file.unlink()
    folder.rmdir()


def part(page, label):
    return page.locator(f"form[data-label='{label}']")


def answer(page, label, text):
    part(page, label).get_by_role("textbox").fill(text)
    page.keyboard.press("Shift+Enter")
    expect(part(page, label).locator(".verdict")).to_be_visible(timeout=SLOW)
    return part(page, label).locator(".feedback")


def test_an_exercise_is_typeset_marked_and_remembered(visit, page):
    page.set_viewport_size({"width": 375, "height": 700})
    visit("trial/trial.html")
    for folded in ("The whole answer.", "Then expand."):
        expect(page.get_by_text(folded)).to_be_hidden()

    part(page, "1a").get_by_role("textbox").fill("-X^T (y - X w)")
    expect(part(page, "1a").locator("progress")).to_be_visible()
    expect(part(page, "1a").locator(".preview mjx-container")).to_be_visible(timeout=SLOW)
    expect(answer(page, "1a", "-X^T (y - X w)")).to_contain_text(LOST_FACTOR)
    expect(answer(page, "1a", "2X'Xw - 2X'y")).to_contain_text("✓")
    expect(answer(page, "1c", "13")).to_contain_text("One too many.")
    part(page, "1d").get_by_role("textbox").fill("</textarea><img src=x>")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    page.reload()
    expect(part(page, "1a").get_by_role("textbox")).to_have_value("2X'Xw - 2X'y")
    expect(part(page, "1a").locator(".verdict")).to_contain_text("✓")
    expect(part(page, "1d").get_by_role("textbox")).to_have_value("</textarea><img src=x>")
    visit("trial/index.html")
    expect(page.locator(".progress li")).to_contain_text("1 of 3")

    visit("trial/trial.html")
    part(page, "1a").get_by_role("textbox").press("0")  # the tick was for other text
    expect(part(page, "1a").locator(".verdict")).to_have_count(0)


def test_a_choice_is_made_by_keyboard_with_no_download(visit, page):
    visit("trial/trial.html")
    page.get_by_role("radio").first.focus()
    for key in ("ArrowDown", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(part(page, "1b").locator(".feedback")).to_contain_text("✓ Right.It doubles.")
    assert not page.workers
    page.get_by_text("Solution", exact=True).press("Enter")
    expect(page.get_by_text("The whole answer.")).to_be_visible()


def test_the_page_marks_each_lectures_solutions_and_slips_as_python_does(built_site, visit, page):
    assert sum(f.stat().st_size for f in (built_site / "assets/checker").iterdir()) <= 13e6
    blocks = [block for path in lecture_notebooks() for block in load(path, lambda *_: "").blocks]
    stored = [part for block in blocks if block.kind == "exercise" for part in block.parts["parts"]]
    visit("scratchpad.html")
    ask = "args => Checker.call('mark', args, () => {}, new AbortController().signal)"
    for one in (part for part in stored if part["kind"] in ("formula", "number")):
        right, wrong = str(one["answer"]), str(next(iter(one["slips"].values())))
        assert page.evaluate(ask, [one, right])["sign"] == "✓", one["ask"]
        assert page.evaluate(ask, [one, wrong])["sign"] == "✗", one["ask"]


def test_the_scratchpad_names_the_wrong_line_and_a_link_shares_it_as_text(visit, page):
    visit("scratchpad.html")
    box, steps = page.get_by_label("Your derivation"), page.locator(".steps li")
    page.get_by_role("button", name="Check").click()  # the example, whose last line is wrong
    expect(steps).to_have_text([re.compile(v) for v in ("✓", "✓", "Line 5.*✗")], timeout=SLOW)

    text = "let a: n\na'a = ||a||^2\n\n<img src=x> $\\href{javascript:1}{a}$ & 100% #"
    box.fill(text)
    page.get_by_role("button", name="Share").click()
    link = page.get_by_label("The link").input_value()
    box.fill("my own")
    page.goto(link)
    expect(box).to_have_value(text)
    expect(steps.first).to_contain_text("✓ Proved", timeout=SLOW)
    assert not page.locator(".steps :is(img, a)").count()
    box.fill("their text, changed")
    page.get_by_role("link", name="Your own scratchpad").click()
    expect(box).to_have_value("my own")


def test_a_runaway_check_is_stopped_and_the_next_one_works(visit, page):
    endless = "postMessage({ ready: true }); onmessage = () => { for (;;); };"
    stand_in = {"body": endless, "content_type": "text/javascript"}
    page.route("**/worker.js", lambda route: route.fulfill(**stand_in), times=1)
    page.clock.install()
    visit("scratchpad.html")
    page.get_by_role("button", name="Check").click()
    expect(page.locator(".status")).to_have_text("Checking…")
    page.clock.fast_forward("01:00")
    expect(page.locator(".status")).to_contain_text("Stopped")
    page.get_by_role("button", name="Check").click()
    expect(page.locator(".steps li").first).to_contain_text("✓", timeout=SLOW)


def test_a_failed_download_says_so(visit, page):
    page.route("**/manifest.json", lambda route: route.abort())
    visit("scratchpad.html")
    page.get_by_role("button", name="Check").click()
    expect(page.locator(".status")).to_contain_text("did not load")
