"""Judging a hidden case in words that cannot quote it.

A function sees the hidden inputs, and whatever it says goes back to its author. So its reply
only chooses among the grader's own sentences.
"""

import builtins
import re
from collections.abc import Mapping

from regkit.homework.answers.calls import BORROWED, RAISED
from regkit.homework.answers.values import NOT_ANSWERED, Case, Finding, judge
from regkit.homework.running.execution import NOT_TRIED, STOPPED

ERRORS = [name for name in vars(builtins) if name.endswith("Error")] + ["LinAlgError", "SystemExit"]
SENTENCES = [NOT_ANSWERED, BORROWED, NOT_TRIED, *map(RAISED.format, ERRORS)]
# A name that was only in the student's old kernel is a slip that their self-check cannot show.
NAMING = re.compile(
    r"name '(\w+)' is not defined|It calls (\w+) from (?:numpy|scipy|regkit|sklearn|statsmodels)\."
)


def judge_hidden(
    case: Case, reply: Mapping, tolerance: float, own_words: set[str], stops: list[str]
) -> Finding:
    """`own_words` are those of the student's code, and `stops` the reasons it was stopped for."""
    finding = judge(case, reply, tolerance)
    message, detail = finding.message, ""
    if "value" not in reply:
        if message not in [*SENTENCES, *map(STOPPED.format, stops)]:
            message = RAISED.format("an error")
        if (named := NAMING.fullmatch(finding.detail)) and (named[1] or named[2]) in own_words:
            detail = finding.detail
    elif re.fullmatch(r"Expected .* but got (an array of shape \(.*\)|one number)\.", message):
        message = "The result has the wrong shape."
    return Finding(finding.credit, message, detail, case.label)
