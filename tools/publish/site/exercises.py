"""An exercise as a form, which assets/checker/exercises.js brings to life."""

import json
import re
from typing import Any

from regkit.exercises import mark
from tools.publish.blocks import Block
from tools.publish.common import HTML, TEMPLATES, digest, to_html

CHECKED = ("formula", "number", "choice")  # a function needs a notebook, and "open" has no key


def version(part: dict[str, Any]) -> str:
    """Changes with the question or its key, so that a tick is not kept for another question."""
    return digest([json.dumps(part, sort_keys=True).encode()])


def ticks(blocks: list[Block]) -> dict[str, str]:
    """The label and the version of each part that can earn a tick on the site."""
    parts = [part for block in blocks if block.kind == "exercise" for part in block.parts["parts"]]
    return {part["label"]: version(part) for part in parts if part["kind"] in CHECKED}


def verdicts(part: dict[str, Any]) -> dict[str, Any]:
    """A choice has few answers. They are marked now, and nobody waits for the checker."""
    numbers = map(str, range(1, len(part["options"]) + 1))
    return {number: mark(part, number) for number in numbers}


def form(exercise: dict[str, Any]) -> str:
    markup = TEMPLATES.get_template("site/exercise.html").render(
        exercise,
        CHECKED=CHECKED,
        version=version,
        verdicts=verdicts,
        blocks=to_html,
        inline=HTML.renderInline,
    )
    return re.sub(r"\n(?=\s*\n)", "&#10;", markup)  # a blank line would end HTML inside Markdown
