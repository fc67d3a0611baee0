"""marks.csv: the answers that wait for the instructor, and the marks they have given.

A row is tied to an answer by its `key`, which a spreadsheet cannot mangle as it does an ID like
00123. The key holds digests of the answer, of its file's name and of its student. The answer and
either of the others must fit, so a mark survives a renamed file and a corrected ID alike.
A row that holds anything the instructor typed is never dropped.
"""

import contextlib
import json
import os
import re
from collections import defaultdict
from pathlib import Path

from regkit.homework.answers.findings import grouped
from regkit.homework.platforms.roster import Roster, comparable
from regkit.homework.results.gradebook import Answer, Result
from regkit.homework.results.record import FORMAT_1, digest
from regkit.homework.spreadsheets import Row, figure, inert, own_table, plain_name

COLUMNS = (
    *("key", "question", "student", "max", "mark", "comment"),
    *("answer", "note", "file", "saved"),
)
TYPED = ("mark", "comment")
UNUSED = "Not used: this answer has changed, or is no longer among the submissions."
MAX_CELL = 5000

Group = list[tuple[Result, Answer]]  # one student's same answer, in all the files that have it


class Answers:
    """The class's answers, found by key."""

    def __init__(self, results: list[Result]) -> None:
        self.results = results
        self._groups: dict[tuple[str, str], Group] = {}
        for result in results:
            file = digest(result.file, length=6)
            student = digest(comparable(result.student) or [result.file], length=6)
            for answer in result.answers:
                what = answer.found.fingerprint or f"q{digest(answer.question.name, length=12)}"
                answer.key = f"{what}-{file}-{student}"
                group = self._groups.setdefault((what, student), [])
                group.insert(0 if result.counts else len(group), (result, answer))
                self._groups[what, file] = group
                if what.startswith(FORMAT_1):
                    self._groups.setdefault((what, ""), group)

    def find(self, key: str) -> Group:
        what, *whose = key.casefold().split("-")
        whose = whose or [""]
        return next((self._groups[what, x] for x in whose if (what, x) in self._groups), [])


class Sheet:
    def __init__(self, folder: Path) -> None:
        self.table = own_table(folder / "marks.csv", COLUMNS, ("question", "student", "mark"))
        self._log = folder / "record" / "marks.jsonl"
        self._saves: list[dict] = []
        self._rivals = 0
        for line in self._log.read_bytes().splitlines() if self._log.exists() else []:
            with contextlib.suppress(ValueError):  # a crash may have cut one short
                self._saves.append(json.loads(line))
        for row in self.table.rows:
            if (self.table.number(row, "mark") or 0) < 0:
                message = "a mark cannot be below 0. A penalty goes in decisions.csv."
                raise self.table.error(row, message)

    def apply(self, answers: Answers, roster: Roster | None) -> list[str]:
        """Give answers their marks, and the sheet a row for each that waits. Returns notes."""
        table, listed, unused = self.table, set(), 0
        people = _People(answers.results, roster)
        for row in table.rows:
            if not row["key"] and (row["mark"] or (row["comment"] and row["student"])):
                row["key"] = self._key_of_added_row(row, people)
        restored = self._restore(answers)
        rows, table.rows = table.rows, []
        for row in rows:
            if group := answers.find(row["key"]):
                self._check_owner(row, *group[0], people)
                for _, answer in group:
                    self._enter(row, answer)
                self._describe(row, *group[0])
                listed.add(group[0][1])
            elif not self._is_typed_in(row):
                continue
            elif row["key"]:
                row["note"] = UNUSED
                unused += bool(row["mark"] or row["comment"])
            table.rows.append(row)
        waiting = [a for r in answers.results if not r.set_aside for a in r.answers]
        waiting = [answer for answer in waiting if answer.mark is None]
        for answer in sorted(waiting, key=lambda answer: answer.question.number):
            result, first = answers.find(answer.key)[0]
            if first not in listed:
                self._describe(table.add(), result, first)
                listed.add(first)
        notes = {
            "Marks not used, as the answer has changed or is gone; marks.csv keeps them": unused,
            "Marks from the marking page put back, as marks.csv was an older copy": restored,
            "Marks typed over others from the marking page; see the column `saved`": self._rivals,
        }
        return [f"{words}: {count}." for words, count in notes.items() if count]

    def rows_of(self, answers: Answers) -> dict[Answer, list[Row]]:
        """The rows of each group of answers, under its first answer."""
        rows = defaultdict(list)
        for row in self.table.rows:
            if group := answers.find(row["key"]):
                rows[group[0][1]].append(row)
        return rows

    def enter(self, answers: Answers, key: str, mark: float | None, comment: str) -> None:
        """Save a mark from the marking page: in the log, and then in the sheet."""
        result, answer = answers.find(key)[0]
        rows = self.rows_of(answers)[answer] or [self.table.add()]
        was = [self.table.number(rows[0], "mark"), rows[0]["comment"]]
        save = {"key": answer.key, "was": was, "now": [mark, comment]}
        with self._log.open("a", encoding="utf-8") as log:
            log.write(f"\n{json.dumps(save)}")
            log.flush()
            os.fsync(log.fileno())
        self._saves.append(save)
        for row in rows:
            self._put(row, len(self._saves))
            self._describe(row, result, answer)
        self.table.save()

    def _put(self, row: Row, number: int) -> None:
        mark, comment = self._saves[number - 1]["now"]
        row["mark"], row["comment"] = self.table.figure(mark), inert(comment)
        row["saved"] = str(number)

    def _restore(self, answers: Answers) -> int:
        """A spreadsheet that was open while marks were saved writes its older copy over them."""
        rows, restored = self.rows_of(answers), set()
        for number, save in enumerate(self._saves, 1):
            if not (group := answers.find(save["key"])):
                continue
            answer = group[0][1]
            if not rows[answer]:
                rows[answer].append(self.table.add())
                rows[answer][0]["key"] = answer.key
            for row in rows[answer]:
                now = [self.table.number(row, "mark"), row["comment"]]
                if number <= int(f"0{re.split(r'[^0-9]', row['saved'])[0]}"):
                    continue
                if now == save["now"]:
                    row["saved"] = str(number)
                elif now in (save["was"], [None, ""]):
                    self._put(row, number)
                    restored.add(answer)
                else:
                    mark, comment = save["now"]
                    row["saved"] = inert(f"{number}: the page had saved {figure(mark)} {comment}")
                    self._rivals += 1
        return len(restored)

    def _is_typed_in(self, row: Row) -> bool:
        ours = {row.columns[column] for column in COLUMNS if column not in TYPED}
        return any(cell.strip() for index, cell in enumerate(row.cells) if index not in ours)

    def _key_of_added_row(self, row: Row, people: "_People") -> str:
        """A row that the instructor added names its answer by question and by student or file."""
        theirs = people.named(row["student"]) or people.by_file.get(plain_name(row["file"]), [])
        theirs = (
            [result for result in theirs if plain_name(result.file) == plain_name(row["file"])]
            or [result for result in theirs if result.counts]
            or theirs
        )
        question = row["question"].casefold()
        found = [a for r in theirs for a in r.answers if a.question.name.casefold() == question]
        if not found:
            message = f"no marked file has student {row['student']!r} and question {question!r}."
            raise self.table.error(row, message)
        if len({answer.found.fingerprint for answer in found}) > 1:
            message = f"several files have the ID {row['student']!r}. Fill in `file` as well."
            raise self.table.error(row, message)
        return found[0].key

    def _check_owner(self, row: Row, result: Result, answer: Answer, people: "_People") -> None:
        """A row copied to make a new one still has the old key, which would take the new mark."""
        name, named = answer.question.name, people.named(row["student"])
        as_written = row["key"].endswith(digest(comparable(row["student"]), length=6))
        # An ID that is nobody's is one that the spreadsheet has rewritten.
        another = named and result not in named and not as_written
        if row["mark"] and (another or row["question"].casefold() not in ("", name.casefold())):
            whose = f"{result.student or result.file}'s {name}"
            message = f"this key is that of {whose}. In a row you add, leave it empty."
            raise self.table.error(row, message)

    def _enter(self, row: Row, answer: Answer) -> None:
        if (mark := self.table.number(row, "mark")) is not None:
            if answer.hand_mark not in (None, mark):
                message = "an earlier row gives this answer another mark. Keep one."
                raise self.table.error(row, message)
            if mark > (most := answer.question.points):
                message = f"the mark {mark:g} is above the question's {most:g} points."
                raise self.table.error(row, message)
            answer.hand_mark = mark
        if row["comment"] not in answer.comment:
            answer.comment = f"{answer.comment}\n\n{row['comment']}".strip()

    def _describe(self, row: Row, result: Result, answer: Answer) -> None:
        found = answer.found
        notes = [
            f"{why} {how}" for (credit, why, how), _ in grouped(found.findings) if credit is None
        ]
        if found.share is not None:
            notes = [f"The machine gives {figure(answer.machine_mark)}."]
        cut = " [The rest is in answers.html.]" if len(found.text) > MAX_CELL else ""
        row["key"], row["question"] = answer.key, answer.question.name
        row["student"], row["file"] = inert(result.student), inert(result.file)
        row["max"] = self.table.figure(answer.question.points)
        row["answer"], row["note"] = inert(found.text[:MAX_CELL] + cut), inert(" ".join(notes))


class _People:
    """The rows of the gradebook, by what a person would type to name them."""

    def __init__(self, results: list[Result], roster: Roster | None) -> None:
        self._roster = roster
        self.by_file = {plain_name(result.file): [result] for result in results if result.file}
        self._by_student = defaultdict(list)
        for result in results:
            if result.student:
                self._by_student[comparable(result.student)].append(result)

    def named(self, student: str) -> list[Result]:
        person = self._roster.find(student) if self._roster else None
        return self._by_student[comparable(person.id if person else student)]
