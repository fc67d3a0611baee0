"""A submission's marks: the machine's, and those given by hand."""

import hashlib
import json
from dataclasses import dataclass, field

from regkit.homework.answers.findings import Finding
from regkit.homework.assignment.source import Question
from regkit.homework.judging.extraction import Work
from regkit.homework.judging.findings import Judged, Judgement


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


def result_of(file: str, work: Work, judgement: Judgement) -> Result:
    def identity(answer: Judged) -> object:
        if answer.question.kind == "explain":
            return answer.text.split()
        return answer.identity or [text.split() for _, text in work.code]

    if not work.student:
        return Result(file, "", "no student ID")
    answers = [
        Answer(a.question, a.findings, _key(work.student, a.question, identity(a)), a.text)
        for a in judgement.answers
    ]
    status = judgement.stopped or "graded"
    if answers and work.other_ids:
        status += f", several IDs (also {work.other_ids[0]})"
    return Result(file, work.student, status, answers, judgement.problems)


def _key(student: str, question: Question, answer: object) -> str:
    """Stored in marks.csv, so it must never change. The letter keeps it from being a number."""
    return (
        "k" + hashlib.sha256(json.dumps([student, question.name, answer]).encode()).hexdigest()[:12]
    )
