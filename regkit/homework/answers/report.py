"""What a self-check shows. It needs no numpy."""

import html
from dataclasses import dataclass, field

from regkit.homework.answers.findings import Cause, Finding, grouped

PASSED, FAILED, UNSURE, WAITING = "✓", "✗", "?", "○"
COLOURS = {PASSED: "#009e73", FAILED: "#d55e00", UNSURE: "#e69f00", WAITING: "#888888"}


@dataclass
class Report:
    """What a self-check shows: a verdict, then a line for each thing worth knowing."""

    sign: str
    verdict: str
    lines: list[str] = field(default_factory=list)
    latex: str = ""

    def __repr__(self) -> str:
        return "\n".join([f"{self.sign} {self.verdict}", *(f"  {line}" for line in self.lines)])

    def _repr_html_(self) -> str:
        colour = COLOURS[self.sign]
        lines = "".join(
            f'<div style="white-space: pre-wrap">{html.escape(line)}</div>' for line in self.lines
        )
        formula = f"<div>$${html.escape(self.latex)}$$</div>" if self.latex else ""
        return (
            f'<div style="border-left: 4px solid {colour}; padding: 0.2em 0.8em">'
            f"<b>{self.sign} {html.escape(self.verdict)}</b>{lines}{formula}</div>"
        )


def tally(findings: list[Finding], counted: str) -> Report:
    """How many findings pass, and what is wrong with the others."""
    if all(finding.cause is Cause.BLANK for finding in findings):
        return Report(WAITING, "Not answered yet.")
    passed = sum(bool(finding.credit) for finding in findings)
    lines = [
        f"{message} {detail}".strip() + f" ({'; '.join(labels)})"
        for (credit, message, detail), labels in grouped(findings)
        if not credit
    ]
    return Report(FAILED if lines else PASSED, f"{passed} of {len(findings)} {counted}.", lines)
