"""What a page may ask of the checker."""

import json
from collections.abc import Callable
from typing import Any

from regkit.exercises import mark, understood
from regkit.proof import check_text


def check_lines(text: str) -> list[dict[str, Any]]:
    return [finding._asdict() for finding in check_text(text, markdown=True)]


def read_lines(text: str) -> list[dict[str, Any]]:
    return [finding._asdict() for finding in check_text(text, markdown=True, seconds=None)]


CALLS: dict[str, Callable[..., Any]] = {
    function.__name__: function for function in (mark, understood, check_lines, read_lines)
}


def call(request: str) -> str:
    asked = json.loads(request)
    return json.dumps(CALLS[asked["name"]](*asked["args"]))


def rehearse() -> None:
    """Prove and refute once, so that pack.py sees what a check imports."""
    text = "let X: n x d; y: n; s > 0\n(X'y)' = y'X\n\nlog(s^2) + sqrt(s) y'y = 1"
    if (verdicts := [f["verdict"] for f in check_lines(text)]) != ["proved", "refuted"]:
        raise RuntimeError(f"A true step and a false one came out as {verdicts}.")
