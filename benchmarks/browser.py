"""The checker in a page, beside bare Pyodide. Run `make site` first; it needs Chromium on PATH.

Each trial has an empty browser cache, and a local server that compresses nothing.
"""

import functools
import shutil
import statistics
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import Browser, sync_playwright

from tools.layout import BUILD

TRIALS = 5
BARE = """async () => {
    const module = new URL("/node_modules/pyodide/pyodide.mjs", location);
    const code = `import { loadPyodide } from "${module}";
                  postMessage((await loadPyodide()).runPython("1 + 1"));`;
    const script = URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
    const start = performance.now();
    await new Promise((resolve) => (new Worker(script, { type: "module" }).onmessage = resolve));
    return (performance.now() - start) / 1000;
}"""
# From the press of the button until the verdict stands typeset on the page.
VERDICT = """async (text) => {
    const form = document.getElementById("pad");
    const steps = form.querySelector(".steps");
    steps.replaceChildren();
    form.elements.text.value = text;
    const start = performance.now();
    form.requestSubmit();
    while (!steps.querySelector("mjx-container")) await new Promise((r) => setTimeout(r, 5));
    if (!/[✓✗]/.test(steps.textContent)) throw new Error(steps.textContent);
    return (performance.now() - start) / 1000;
}"""
SYMBOLS = "let X: n x d; y: n; w: d; lambda > 0\n"
FIRST = "grad_w ||y - Xw||^2 = -2 X'(y - Xw)"
LATER = [
    "tr(X (X'X)^-1 X') = d",
    "(X'X + lambda I)^-1 X'y = X'(XX' + lambda I)^-1 y",
    "||y - Xw||^2 = y'y - w'X'y + w'X'Xw",
]


class Handler(SimpleHTTPRequestHandler):
    sent = 0

    def send_header(self, keyword: str, value: str) -> None:
        if keyword == "Content-Length":
            Handler.sent += int(value)
        super().send_header(keyword, value)

    def log_message(self, *_: object) -> None:
        pass


def trial(browser: Browser, address: str, script: str, texts: list[str]) -> tuple[list[float], int]:
    """The seconds that each text takes, and the bytes fetched for them."""
    with browser.new_page() as page:
        page.goto(f"{address}/site/scratchpad.html")
        page.evaluate("MathJax.startup.promise")
        Handler.sent = 0
        return [page.evaluate(script, SYMBOLS + text) for text in texts], Handler.sent


def main() -> None:
    handler = functools.partial(Handler, directory=BUILD)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        program = shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(executable_path=program)
        bare, first, later = [], [], []
        for _ in range(TRIALS):
            bare += trial(browser, address, BARE, [""])[0]
            seconds, size = trial(browser, address, VERDICT, [FIRST, *LATER])
            first.append(seconds[0])
            later += seconds[1:]
        server.shutdown()
    start_up, verdict = statistics.median(bare), statistics.median(first)
    print(f"Medians of {TRIALS} trials")
    print(f"bare Pyodide starts in  {start_up:.2f} s")
    print(f"first verdict           {verdict:.2f} s, {verdict / start_up:.2f} times that")
    print(f"later verdicts          {statistics.median(later):.2f} s, at most {max(later):.2f} s")
    print(f"fetched for the checker {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
