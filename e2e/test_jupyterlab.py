"""JupyterLab, started by `make lab` in a copy of the checkout."""

import os
import re
import secrets
import shutil
import signal
import subprocess

import pytest
from playwright.sync_api import expect

from tools import pairs
from tools.layout import ROOT, lecture_notebooks

PATIENCE = 120_000  # milliseconds
KERNEL_IS_IDLE = (
    "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
)


@pytest.fixture
def lab(checkout, tmp_path, page):
    """The copy's folder, with `page` at the address that JupyterLab opens."""
    root = shutil.copytree(checkout, tmp_path / "course")
    (root / ".venv").symlink_to(ROOT / ".venv")
    token = secrets.token_hex()
    environment = os.environ | {"JUPYTER_TOKEN": token}
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        environment[name] = str(tmp_path / name)
    options = "--no-browser --allow-root --ip=127.0.0.1 --expose-app-in-browser"
    server = subprocess.Popen(
        ["make", "--old-file=.venv/.has-lab", "lab", f"ARGS={options}"],
        cwd=root,
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    try:
        found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr)
        address = next(filter(None, found))[0]
        page.set_default_timeout(PATIENCE)
        page.goto(f"{address}/?token={token}")
        yield root
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.communicate(timeout=60)


def command(page, name, **arguments):
    page.evaluate(
        "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }",
        [name, arguments],
    )


def test_saving_a_lecture_that_was_only_read_changes_no_byte(lab, page):
    page.wait_for_function(KERNEL_IS_IDLE)
    command(page, "docmanager:save")
    changed = subprocess.check_output(["git", "diff"], cwd=lab, text=True)
    assert not changed


def test_a_link_on_the_front_page_opens_the_docs_rendered(lab, page):
    expect(page.locator(".jp-Notebook h1")).to_be_visible(timeout=PATIENCE)
    page.evaluate(
        """() => {
            const notebook = jupyterapp.shell.currentWidget.content;
            const links = cell => cell.model.sharedModel.getSource().includes("docs/formulas.md");
            return notebook.scrollToItem(notebook.widgets.findIndex(links), "end");
        }"""
    )
    page.locator(".jp-Notebook a[href*='formulas.md']").first.click()
    expect(page.locator(".jp-MarkdownViewer h1")).to_contain_text("Formula sheet", timeout=PATIENCE)


def test_a_lecture_runs_its_slider_redraws_and_saving_updates_the_pair(lab, page):
    tab = page.locator(".lm-TabBar-tab.jp-mod-current")
    expect(tab).to_contain_text(lecture_notebooks()[0].name, timeout=PATIENCE)
    path = lab / "lectures/03-offset.ipynb"
    command(page, "docmanager:open", path="lectures/03-offset.ipynb")
    expect(tab).to_contain_text(path.name)
    page.wait_for_function(KERNEL_IS_IDLE)
    command(page, "notebook:run-all-cells")

    cells = page.evaluate(
        """jupyterapp.shell.currentWidget.content.widgets.map(
            cell => ({...cell.model.toJSON(), hidden: cell.isHidden}))"""
    )
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    assert all(cell["execution_count"] for cell in code)
    assert all(output["output_type"] != "error" for cell in code for output in cell["outputs"])
    answers = [i + 1 for i, cell in enumerate(cells) if cell["source"] == "#### Solution"]
    assert answers and all(cells[i]["hidden"] for i in answers)

    index = next(i for i, cell in enumerate(cells) if "widget-view" in str(cell.get("outputs")))
    page.evaluate("i => jupyterapp.shell.currentWidget.content.scrollToItem(i, 'start')", index)
    widget = page.locator(".jupyter-widgets:has(.noUi-handle):has(img)").first
    before = widget.locator("img").screenshot()
    source = widget.locator("img").get_attribute("src")
    widget.locator(".noUi-handle").press("ArrowRight")
    expect(widget.locator("img")).not_to_have_attribute("src", source, timeout=PATIENCE)
    assert widget.locator("img").screenshot() != before

    page.evaluate(
        """() => {
            const cell = jupyterapp.shell.currentWidget.content.model.cells.get(0).sharedModel;
            cell.setSource(cell.getSource() + "\\n\\nTyped in the browser.");
        }"""
    )
    command(page, "docmanager:save")
    markdown = path.with_suffix(".md")
    assert all("Typed in the browser." in half.read_text() for half in (markdown, path))
    assert "widget-view" not in path.read_text()

    # The save was recorded, so a further edit to one half is no conflict.
    shutil.rmtree(path.parent / ".ipynb_checkpoints")
    markdown.write_text(markdown.read_text().replace("in the browser", "in an editor"))
    assert "Typed in an editor." in pairs.latest(path).cells[0].source
