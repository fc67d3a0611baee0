"""New files join a results folder's record, and are judged.

A folder or zip that is given again replaces what came from it. All else stays, and is judged
again, from its stored copy, only if the assignment has changed.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count
from pathlib import Path, PurePosixPath

from tqdm import tqdm

from regkit.homework.assignment.source import Assignment
from regkit.homework.grading.submissions import handed_in, notebook_bytes
from regkit.homework.judging.extraction import Work
from regkit.homework.judging.judge import Judge
from regkit.homework.judging.judgement import Judged
from regkit.homework.judging.notebook import Unusable
from regkit.homework.platforms import moodle
from regkit.homework.results import upgrade
from regkit.homework.results.record import FORMAT_1, Found, Record, Submission, digest
from regkit.homework.results.standing import some

# A blank ID draws the practice data, whose results are in every notebook.
NO_ID = "no-id"


class Intake:
    def __init__(self, record: Record, places: list[Path], assignment: Assignment) -> None:
        """Copies the files into the record's folder, but not the assignment's own data files."""
        paths = [assignment.path, *assignment.files.values()]
        self._source = digest([path.read_bytes().hex() for path in paths], length=16)
        self._record, self._supplied = record, {PurePosixPath(n).name for n in assignment.files}
        arrival = 1 + max((each.arrival for each in record.submissions), default=0)
        copies = (each for place in places for each in self._copied(place, arrival))
        self._new = list({(each.origin, each.content): each for each in copies}.values())
        self._loose_keys = upgrade.loose_keys(record.folder)
        self._related = defaultdict(list)
        for old in record.submissions:
            # Format 1 stored a file's name, but not where it came from.
            for sign in {old.origin or old.name, old.content, old.typed_id} - {""}:
                self._related[sign].append(old)
        whole = {PurePosixPath(place.resolve().as_posix()) for place in places}
        again = {(each.name, each.content) for each in self._new}
        self._kept = [
            replace(old)
            for old in record.submissions
            if whole.isdisjoint(PurePosixPath(old.origin).parents)
            and not (old.origin and (old.name, old.content) in again)
        ]
        stale = [each for each in self._kept if each.source != self._source]
        self.to_judge = [each for each in self._new + stale if each.content]

    def judge(self, judge: Judge, jobs: int | None) -> None:
        def works() -> Iterator[tuple[Submission, Work]]:
            for each in tqdm(self.to_judge, unit="file", disable=None):
                each.source, each.answers, each.problems = self._source, {}, []
                try:
                    work = judge.read(self._record.path(each.content).read_bytes())
                except Unusable as reason:
                    each.typed_id, each.stopped, each.refused = reason.student, str(reason), True
                    continue
                each.typed_id, each.other_ids, each.refused = work.student, work.other_ids, False
                yield each, replace(work, student=work.student or NO_ID)

        for each, _, judgement in judge.judge_all(works(), jobs):
            each.stopped, each.problems = judgement.stopped, judgement.problems
            each.answers = {a.question.name: self._found(each, a) for a in judgement.answers}

    def finish(self) -> list[str]:
        """Put the files into the record, each under a name of its own. Returns notes."""
        pairs = [(old, new) for new in self._new for old in self._earlier(new)]
        replaced = {old.file for old, new in pairs if _is_new_version(old, new)}
        kept = [each for each in self._kept if each.file not in replaced]
        taken = {each.file for each in kept}
        for old, new in pairs:
            same_file = (old.name, old.content) == (new.name, new.content)
            if (same_file or old.origin == new.origin) and old.file not in taken and not new.file:
                new.file, new.name = old.file, old.name
                new.arrival = old.arrival if old.content == new.content else new.arrival
                taken.add(new.file)
        for new in self._new:
            names = chain([new.name], (f"{new.name} ({number})" for number in count(2)))
            new.file = new.file or next(name for name in names if name not in taken)
            taken.add(new.file)
        remain = {each.file for each in kept} | {old.file for old, _ in pairs}
        gone = [old.file for old in self._record.submissions if old.file not in remain]
        self._record.submissions = kept + self._new
        return [f"Taken out, as gone from their folder or zip: {some(gone)}."] if gone else []

    def _copied(self, place: Path, arrival: int) -> Iterator[Submission]:
        with handed_in(place, self._record.folder) as files:
            for file in files:
                if PurePosixPath(file.name).name in self._supplied:
                    continue
                each = Submission("", file.name, file.origin, arrival)
                # Moodle names the student in a folder, which may be the one that was given.
                if not moodle.sender(each.name) and (named := moodle.FILE.search(each.origin)):
                    each.name = each.origin[named.start(1) :]
                try:
                    each.content = self._record.keep(notebook_bytes(file), "ipynb")
                except Unusable as reason:
                    each.stopped, each.refused = str(reason), True
                yield each

    def _earlier(self, new: Submission) -> list[Submission]:
        """The files already in the record of which this one may be a version."""
        signs = (new.origin, new.name, new.content, new.typed_id)
        related = {old.file: old for sign in signs for old in self._related.get(sign, [])}
        return sorted(related.values(), key=lambda old: old.content != new.content)

    def _found(self, each: Submission, judged: Judged) -> Found:
        credits = [finding.credit for finding in judged.findings if finding.credit is not None]
        share = sum(credits) / len(credits) if len(credits) == len(judged.findings) else None
        keep = self._record.keep_picture
        found = Found("", share, judged.findings, judged.text, judged.code)
        found.pictures = {n: kept for n, data in judged.pictures.items() if (kept := keep(data))}
        found.plots = list(filter(None, map(keep, judged.plots)))
        found.elsewhere, found.note = judged.elsewhere, judged.note
        found.study, found.example = judged.study, judged.example
        found.fingerprint = self._fingerprint(each, judged, found)
        return found

    def _fingerprint(self, new: Submission, judged: Judged, now: Found) -> str:
        """The one that this answer had before, if it had any."""
        name = judged.question.name
        for old in self._earlier(new):
            if name in old.answers and self._is_unchanged(old, new, judged, now):
                return old.answers[name].fingerprint
        keys = self._loose_keys and self._loose_keys & self._old_keys(new.typed_id, new, judged)
        return min(keys) if keys else "a" + digest(name, _essence(now), length=12)

    def _is_unchanged(self, old: Submission, new: Submission, judged: Judged, now: Found) -> bool:
        """The same notebook has the same answers, however the assignment has been edited."""
        before = old.answers[judged.question.name]
        if old.content:
            return old.content == new.content or _essence(before) == _essence(now)
        if judged.question.kind == "explain":
            return _words(before.text) == _words(now.text)
        if not before.fingerprint.startswith(FORMAT_1):
            return old.name == new.name and before.share == now.share
        return before.fingerprint in self._old_keys(old.typed_id, new, judged)

    def _old_keys(self, student: str, new: Submission, judged: Judged) -> set[str]:
        return upgrade.keys(student, judged, self._record.path(new.content))


def _is_new_version(old: Submission, new: Submission) -> bool:
    """One path may hold one student's notebook today and another's tomorrow."""
    if old.origin != new.origin and (old.origin or old.name != new.name):
        return False
    marks = [{found.fingerprint for found in each.answers.values()} for each in (old, new)]
    return not old.answers or "" != old.typed_id == new.typed_id or marks[0] == marks[1]


def _essence(found: Found) -> list:
    words = (found.text, found.elsewhere, found.code)
    return [*(text.split() for text in words), sorted(found.pictures.values())]


def _words(text: str) -> list[str]:
    return re.sub(r"!\[[^\]]*\]\([^)]*\)", "", text).split()
