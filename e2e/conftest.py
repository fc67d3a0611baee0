"""End-to-end checks, in a real browser and in fresh environments: `make e2e`."""

import functools
import shutil
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import sync_playwright

from tools.layout import ROOT
from tools.publish.site.build import build


@pytest.fixture(scope="session")
def browser():
    found = filter(None, map(shutil.which, ["google-chrome", "chromium", "chromium-browser"]))
    program = next(found, None)
    if program is None:
        pytest.fail("Chromium is not on PATH. On Debian: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    yield page
    page.close()


@pytest.fixture(scope="session")
def built_site():
    return build().parent


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def server(built_site):
    """The site's address. As on GitHub Pages, it is not at the root of its server."""
    handler = functools.partial(QuietHandler, directory=built_site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}/{built_site.name}"
        httpd.shutdown()


@pytest.fixture
def visit(page, server):
    """Open a page of the site; afterwards, fail on any error or any request that left the site."""
    problems = []

    def keep_inside(route):
        if route.request.url.startswith(server):
            route.continue_()
        else:
            problems.append(f"asked for {route.request.url}")
            route.abort()

    page.route("**/*", keep_inside)
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("response", lambda reply: reply.status < 400 or problems.append(reply.url))
    yield lambda name: page.goto(f"{server}/{name}")
    assert not problems


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A git repository of the working tree as it is now, committed or not."""
    copy = tmp_path_factory.mktemp("checkout")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-q", "--no-gpg-sign", "-m", "Copy"]):
        subprocess.run([*git, *command], cwd=copy, check=True)
    return copy
