"""What the site and the decks both must get right."""

import re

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
