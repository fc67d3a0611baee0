"""Turning a submission's replies into findings, in the grader's own process."""

import re
from dataclasses import dataclass, field

from regkit.homework.answers.comparison import judge, judge_each
from regkit.homework.answers.findings import BLANK, Finding
from regkit.homework.assignment.key import Key
from regkit.homework.assignment.source import Question
from regkit.homework.judging.extraction import Work
from regkit.homework.judging.hidden_cases import discreet, without_shape
from regkit.homework.running.execution import Calls, Outcome

UNDEFINED = ("NameError", "ModuleNotFoundError")


@dataclass(frozen=True)
class Judged:
    """What was found of one answer. A finding with no credit leaves it to a person."""

    question: Question
    findings: list[Finding]
    text: str  # what a person reads to mark it, as Markdown
    identity: object  # JSON that changes when the answer does; hand marks are tied to it


@dataclass(frozen=True)
class Judgement:
    """What was found in one notebook. One that could not be judged has no answers."""

    answers: list[Judged]
    problems: list[tuple[int, str, str]] = field(default_factory=list)  # cell, code, what happened
    stopped: str = ""  # why it did not run to its end, or could not be judged


def calls_for(key: Key, student: str) -> list[Calls]:
    """The inputs that go to this student's process."""
    data = [key.data(student)] if key.assignment.all("data") else []
    calls = []
    for question in key.assignment.questions:
        name, kind = question.name, question.kind
        if kind == "derive":
            calls.append(Calls(name, kind, [key.formulas[name].arguments]))
        elif kind == "analyse":
            calls.append(Calls(name, kind, [data]))
        elif kind == "implement":
            inputs = [case.arguments for case in key.numbers[name].hidden]
            calls.append(Calls(name, kind, inputs, key.numbers[name].forbid))
    # What the other answers say is quoted in the feedback, so they must not see a hidden case.
    return sorted(calls, key=lambda call: call.kind == "implement")


def judgement(key: Key, work: Work, calls: list[Calls], outcome: Outcome) -> Judgement:
    inputs = {call.name: call.inputs for call in calls}
    code = [text.split() for _, text in work.code]
    words = {word for _, text in work.code for word in re.findall(r"\w+", text)}
    lacking = _lacking(outcome, words)
    answers = []
    for question in key.assignment.questions:
        replies, text = outcome.replies.get(question.name), ""
        identity: object = code
        if question.kind == "explain":
            findings, text = _explain(work.written[question.name])
            identity = text.split()
        elif replies is None:
            findings = [Finding(None, "The notebook's time ran out before this was marked.")]
        elif lacking and any(reply.get("error") in UNDEFINED for reply in replies):
            findings = [Finding(None, "This may need a package that the grader lacks.", lacking)]
        elif question.kind == "derive":
            formula = key.formulas[question.name]
            findings, text = [formula.mark(replies[0])], formula.text(replies[0])
            identity = replies[0]["value"] if text else code
        elif question.kind == "analyse":
            case = key.case(question, f"the data of {work.student}", inputs[question.name][0])
            findings = judge_each(case, replies[0], key.numbers[question.name].tolerance)
        else:
            numbers = key.numbers[question.name]
            pairs = zip(numbers.hidden, replies, strict=True)
            findings = [
                without_shape(judge(case, discreet(reply, words, outcome.stops), numbers.tolerance))
                for case, reply in pairs
            ]
        answers.append(Judged(question, findings, text, identity))
    problems = [
        (statement.cell, statement.code.strip().partition("\n")[0][:80], problem)
        for statement, problem in outcome.problems.items()
    ]
    return Judgement(answers, problems, outcome.stops[0] if outcome.stops else "")


def _lacking(outcome: Outcome, own_words: set[str]) -> str:
    """A package that the student had and the grader has not, which is no fault of theirs."""
    replies = (reply for replies in outcome.replies.values() for reply in replies)
    errors = [*outcome.problems.values(), *(str(reply.get("detail")) for reply in replies)]
    names = set(re.findall(r"No module named '(\w+)", " ".join(errors)))
    # Colab's own package only reaches files, and no answer may need those.
    return ", ".join(sorted(names & own_words - {"google"}))


def _explain(text: str | None) -> tuple[list[Finding], str]:
    if text is None:
        return [Finding(None, "This question is missing from the notebook.")], ""
    return [Finding(None) if text else BLANK], text
