"""marks.csv: the answers that wait for the instructor, and the marks they have given.

A row is tied to an answer by its `key`, which a spreadsheet cannot mangle as it does an ID like
00123. A row that holds anything the instructor typed is never dropped or changed.
"""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from regkit.homework.answers.data import normal_id
from regkit.homework.grading.results import Answer, Result
from regkit.homework.writing import csv_text, inert, write_whole

COLUMNS = ("key", "question", "student", "max", "mark", "comment", "answer", "note", "file")
TYPED = ("mark", "comment")
UNUSED = "Not used: this answer has changed, or is no longer among the submissions."
MAX_CELL = 5000


@dataclass
class Sheet:
    path: Path
    delimiter: str = ","
    preamble: list[list[str]] = field(default_factory=list)  # rows above the header
    header: list[str] = field(default_factory=lambda: list(COLUMNS))
    rows: list[tuple[int, list[str]]] = field(default_factory=list)  # each with its line

    def get(self, row: list[str], column: str) -> str:
        return row[self._index(column)].strip()

    def put(self, row: list[str], **values: str) -> None:
        for column, value in values.items():
            row[self._index(column)] = value

    def mark(self, line: int, row: list[str]) -> float | None:
        text = unicodedata.normalize("NFKC", self.get(row, "mark")).lstrip("'")
        if text and not re.fullmatch(r"(\d+[.,]?\d*|[.,]\d+)([eE][+-]\d\d)?", text):
            raise self.error(line, f"the mark {text!r} is not a number such as 2, 1.5 or 1,5.")
        return float(text.replace(",", ".")) if text else None

    def student(self, row: list[str]) -> str:
        return normal_id(self.get(row, "student").lstrip("'"))

    def is_typed_in(self, row: list[str]) -> bool:
        ours = {self._index(column) for column in COLUMNS if column not in TYPED}
        return any(cell.strip() for index, cell in enumerate(row) if index not in ours)

    def error(self, line: int, message: str) -> ValueError:
        return ValueError(f"{self.path}, line {line}: {message} Nothing was changed.")

    def _index(self, column: str) -> int:
        return _names(self.header).index(column)


def read(path: Path, points: dict[str, float]) -> Sheet:
    """The sheet as the instructor saved it, checked; an empty one if there is none yet."""
    try:
        text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
    except UnicodeDecodeError:
        raise ValueError(f'{path} is not UTF-8. Save it as "CSV UTF-8" and grade again.') from None
    sheet = _parse(path, text) if text.strip() else Sheet(path)
    width = len(sheet.header)
    sheet.header += [column for column in COLUMNS if column not in _names(sheet.header)]
    for line, row in sheet.rows:
        if any(cell.strip() for cell in row[width:]):
            message = "there are more cells than columns. Is a mark like 1,5 missing its quotes?"
            raise sheet.error(line, message)
        row[:] = row[:width] + [""] * (len(sheet.header) - len(row[:width]))
        mark, most = sheet.mark(line, row), points.get(sheet.get(row, "question").casefold())
        if mark is not None and most is not None and mark > most:
            raise sheet.error(line, f"the mark {mark:g} is above the question's {most:g} points.")
    return sheet


def apply(sheet: Sheet, results: list[Result]) -> int:
    """Give answers their marks, and the sheet a row for each that waits. Count the unused marks."""
    by_key: dict[str, list[tuple[Result, Answer]]] = defaultdict(list)
    by_question: dict[str, list[tuple[Result, Answer]]] = defaultdict(list)
    for result in results:
        for answer in result.answers:
            by_key[answer.key].append((result, answer))
            by_question[answer.question.name.casefold()].append((result, answer))

    students = {result.student.lstrip("0") for result in results if result.answers}
    kept, listed, unused = [], set(), 0
    for line, row in sheet.rows:
        mark = sheet.mark(line, row)
        key = sheet.get(row, "key").casefold()
        if not key and mark is not None:
            key = _key_of_added_row(sheet, line, row, by_question)
        if key in by_key:
            if mark is not None:
                _check_owner(sheet, line, row, *by_key[key][0], students)
            for _, answer in by_key[key]:
                _enter(sheet, line, answer, mark, sheet.get(row, "comment"))
            _describe(sheet, row, *by_key[key][0])
            listed.add(key)
        elif not sheet.is_typed_in(row):
            continue
        elif key:
            sheet.put(row, note=UNUSED)
            unused += mark is not None
        kept.append((line, row))

    for pairs in by_question.values():
        for result, answer in pairs:
            if answer.mark is None and answer.key not in listed:
                row = [""] * len(sheet.header)
                _describe(sheet, row, result, answer)
                listed.add(answer.key)
                kept.append((0, row))
    sheet.rows = kept
    return unused


def write(sheet: Sheet) -> None:
    rows = [*sheet.preamble, sheet.header, *(row for _, row in sheet.rows)]
    # The byte-order mark makes Excel open the file as UTF-8, and save it so.
    write_whole(sheet.path, "\ufeff" + csv_text(rows, sheet.delimiter))


def _names(header: list[str]) -> list[str]:
    return [name.strip().casefold() for name in header]


def _parse(path: Path, text: str) -> Sheet:
    """The separator is the one that gives a header with our columns."""
    for delimiter in ",;\t":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        preamble: list[list[str]] = []
        try:
            for row in reader:
                if {"question", "student", "mark"} <= {*_names(row)}:
                    rows = [(reader.line_num, row) for row in reader if row]
                    return Sheet(path, delimiter, preamble, row, rows)
                preamble.append(row)
        except csv.Error:
            continue
    raise ValueError(
        f"{path} has no header with the columns question, student and mark, separated by commas "
        "or semicolons. Restore the header and grade again."
    )


def _key_of_added_row(
    sheet: Sheet, line: int, row: list[str], by_question: dict[str, list[tuple[Result, Answer]]]
) -> str:
    """A row that the instructor added names its answer by question, student and perhaps file."""
    student, question = sheet.student(row), sheet.get(row, "question")
    pairs = by_question.get(question.casefold(), [])
    matches = [pair for pair in pairs if pair[0].student == student]
    matches = matches or [pair for pair in pairs if pair[0].student.lstrip("0") == student]
    if file := sheet.get(row, "file"):
        matches = [pair for pair in matches if inert(pair[0].file) == file] or matches
    keys = {answer.key for _, answer in matches}
    if not keys:
        raise sheet.error(
            line, f"no marked file has student {student!r} and question {question!r}."
        )
    if len(keys) > 1:
        raise sheet.error(line, f"several files have the ID {student!r}. Fill in `file` as well.")
    return keys.pop()


def _check_owner(
    sheet: Sheet, line: int, row: list[str], result: Result, answer: Answer, students: set[str]
) -> None:
    """A row copied to make a new one still has the old key, which would take the new mark."""
    # An ID that is nobody's is one that the spreadsheet has rewritten.
    student, name = sheet.student(row).lstrip("0"), answer.question.name
    another = student in students and student not in ("", result.student.lstrip("0"))
    if another or sheet.get(row, "question").casefold() not in ("", name.casefold()):
        message = (
            f"this key is that of {result.student}'s {name}. In a row you add, leave it empty."
        )
        raise sheet.error(line, message)


def _enter(sheet: Sheet, line: int, answer: Answer, mark: float | None, comment: str) -> None:
    if mark is not None:
        if answer.hand_mark not in (None, mark):
            raise sheet.error(line, "an earlier row gives this answer another mark. Keep one.")
        if mark > answer.question.points:
            raise sheet.error(line, f"the mark is above the {answer.question.points:g} points.")
        answer.hand_mark = mark
    answer.comment = comment or answer.comment


def _describe(sheet: Sheet, row: list[str], result: Result, answer: Answer) -> None:
    undecided = [f"{f.message} {f.detail}" for f in answer.findings if f.credit is None]
    cut = " [The rest is in answers.html.]" if len(answer.text) > MAX_CELL else ""
    sheet.put(
        row,
        key=answer.key,
        question=answer.question.name,
        student=inert(result.student),
        max=f"{answer.question.points:g}".replace(".", "," if sheet.delimiter == ";" else "."),
        answer=inert(answer.text[:MAX_CELL] + cut),
        note=inert(" ".join(undecided)),
        file=inert(result.file),
    )
