"""Judging a hidden case in words that cannot quote it.

A function sees the hidden inputs, or an earlier question's solution, and whatever it says goes
back to its author. So its reply only chooses among the grader's own sentences.
"""

import builtins
from collections.abc import Collection, Mapping
from dataclasses import replace

from regkit.homework.answers.calls import READY_MADE
from regkit.homework.answers.findings import Finding

ERRORS = [name for name in vars(builtins) if name.endswith("Error")]
ERRORS += ["LinAlgError", "AxisError", "SystemExit"]
LIBRARIES = ["numpy", "scipy", "sys", *(package.partition(".")[0] for package in READY_MADE)]


def discreet(reply: Mapping, own_words: Collection[str], stops: Collection[str]) -> Mapping:
    """The reply without any word that the submission could choose while it ran.

    `own_words` are those of the student's code, and `stops` the reasons it was stopped for.
    """
    if "value" in reply:
        return {"value": reply["value"]}
    error, name = str(reply.get("error")), str(reply.get("name"))
    error = error if error in (*ERRORS, *LIBRARIES, *stops) else ""
    name = name if name in own_words else ""
    # A name that was only in the student's old kernel is a slip that their self-check cannot show.
    detail = f"name {name!r} is not defined" if name and error == "NameError" else ""
    return {**reply, "error": error, "name": name, "detail": detail}


def unquoted(finding: Finding, reply: Mapping) -> Finding:
    """The finding for a discreet reply, without the values or the shape that came back."""
    return replace(finding, detail="") if "value" in reply else finding
