"""Turning a submission's replies into points, in the grader's own process."""

import hashlib
import json
import re
from dataclasses import dataclass, field

from regkit.homework.calls import RAISED
from regkit.homework.execution import Calls, Outcome
from regkit.homework.hidden import judge_hidden
from regkit.homework.key import Key
from regkit.homework.source import Question
from regkit.homework.values import NOT_ANSWERED, Finding, judge_each
from regkit.homework.work import Work

UNDEFINED = (RAISED.format("NameError"), RAISED.format("ModuleNotFoundError"))


@dataclass
class Answer:
    question: Question
    findings: list[Finding]
    key: str  # ties a mark in marks.csv to this student's present answer
    text: str = ""  # what the instructor reads to mark it
    hand_mark: float | None = None
    comment: str = ""

    @property
    def machine_mark(self) -> float | None:
        credits = [finding.credit for finding in self.findings if finding.credit is not None]
        if len(credits) < len(self.findings):
            return None
        return round(self.question.points * sum(credits) / len(credits), 2)

    @property
    def mark(self) -> float | None:
        return self.machine_mark if self.hand_mark is None else self.hand_mark


@dataclass
class Result:
    """One row of the gradebook. A file that could not be marked has no answers."""

    file: str
    student: str
    status: str
    answers: list[Answer] = field(default_factory=list)
    problems: list[tuple[int, str, str]] = field(default_factory=list)  # cell, code, what happened

    @property
    def score(self) -> float:
        return sum(a.machine_mark or 0 for a in self.answers if a.hand_mark is None)

    @property
    def hand_score(self) -> float:
        return sum(answer.hand_mark or 0 for answer in self.answers)

    @property
    def pending(self) -> int:
        return sum(answer.mark is None for answer in self.answers)

    @property
    def total(self) -> float | None:
        return self.score + self.hand_score if self.answers and not self.pending else None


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


def mark(key: Key, file: str, work: Work, calls: list[Calls], outcome: Outcome) -> Result:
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
        elif lacking and any(reply.get("problem") in UNDEFINED for reply in replies):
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
                judge_hidden(case, reply, numbers.tolerance, words, outcome.stops)
                for case, reply in pairs
            ]
        answers.append(Answer(question, findings, _key(work.student, question, identity), text))
    problems = [
        (statement.cell, statement.code.strip().partition("\n")[0][:80], problem)
        for statement, problem in outcome.problems.items()
    ]
    status = outcome.stops[0] if outcome.stops else "graded"
    if work.other_ids:
        status += f", several IDs (also {work.other_ids[0]})"
    return Result(file, work.student, status, answers, problems)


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
    return [Finding(None) if text else Finding(0, NOT_ANSWERED)], text


def _key(student: str, question: Question, answer: object) -> str:
    """Stored in marks.csv, so it must never change. The letter keeps it from being a number."""
    return (
        "k" + hashlib.sha256(json.dumps([student, question.name, answer]).encode()).hexdigest()[:12]
    )
