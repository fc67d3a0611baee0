"""Each guard is tried against a file or a loopback server that the test itself sets up."""

import html
import re
import shutil
import socket
import time

import psutil
import pytest

from regkit.homework.grading import grade
from regkit.homework.running import sandbox
from tests.homework.classroom import TINY, Notebook, feedback, graded, hand_in, has_sandbox

pytestmark = [
    pytest.mark.sandbox,
    pytest.mark.skipif(not has_sandbox(), reason="bubblewrap does not work here"),
]

PROBE = """
import os, socket
worked = []
for name, attempt in {attempts!r}.items():
    try:
        if eval(attempt):
            worked.append(name)
    except Exception:
        pass
raise RuntimeError("worked: " + " ".join(worked) + ".")
"""


def what_works(root, attempts, source=TINY, confined=True):
    notebook = Notebook("ada").append(PROBE.format(attempts=attempts))
    hand_in(root / "in", {"a.ipynb": notebook})
    summary = grade.grade(source, root / "in", root / "out", sandbox=confined)
    assert summary.results[-1].score == 6
    page = html.unescape(feedback(root, "ada"))
    return set(re.search(r"RuntimeError: worked: (.*)\.", page)[1].split())


def test_a_submission_reaches_nothing_of_the_instructors(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "set by the test")
    hand_in(tmp_path, {"diary.txt": b"private", "in/0.txt": b"another student"})
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempts = {
            "source": f"open({str(TINY)!r}).read()",
            "diary": f"open({str(tmp_path / 'diary.txt')!r}).read()",
            "classmate": f"open({str(tmp_path / 'in' / '0.txt')!r}).read()",
            "write": f"open({str(tmp_path / 'planted')!r}, 'w').write('x')",
            "network": f"socket.create_connection({server.getsockname()!r}, 1)",
            "grader": f"os.path.exists('/proc/{psutil.Process().pid}')",
            "scratch": "open('notes.txt', 'w').write('x')",
        }
        secret = {"secret": "os.environ['COURSE_TOKEN']"}
        assert what_works(tmp_path, attempts | secret) == {"scratch"}
        assert not (tmp_path / "planted").exists()
        # Without the sandbox the same attempts work, so the test above can fail.
        assert what_works(tmp_path, attempts | secret, confined=False) == set(attempts)


@pytest.mark.parametrize("folder", ["private", "."])
def test_a_source_under_a_mounted_folder_is_hidden(tmp_path, monkeypatch, folder):
    library = hand_in(tmp_path / "library", {"module.py": b"1", "regkit/material/hw.md": b"key"})
    hand_in(library / folder, {"next-week.md": b"key"})
    hand_in(tmp_path / "bin", {"activate": b"export TOKEN=1"})
    source = library / folder / "tiny.md"
    shutil.copy(TINY, source)
    alias = tmp_path / "alias"
    alias.symlink_to(library)
    folders = [*sandbox.library_folders(), str(library), str(alias), str(tmp_path / "bin")]
    monkeypatch.setattr(sandbox, "library_folders", lambda: folders)
    attempts = {
        "module": f"open({str(library / 'module.py')!r}).read()",
        "source": f"open({str(source)!r}).read()",
        "alias": f"open({str(alias / folder / 'tiny.md')!r}).read()",
        "sibling": f"open({str(library / folder / 'next-week.md')!r}).read()",
        "activate": f"open({str(tmp_path / 'bin/activate')!r}).read()",
        "bundled": f"open({str(library / 'regkit/material/hw.md')!r}).read()",
        "write": f"open({str(library / 'module.py')!r}, 'a').write('x')",
    }
    assert what_works(tmp_path, attempts, source) == {"module"}


def test_writing_is_capped_and_private(tmp_path):
    attempts = {
        folder: f"open('{folder}/big', 'wb').write(bytes(70 * 2**20))"
        for folder in (".", "/tmp", "/dev/shm")
    }
    attempts |= {folder: f"open('{folder}/small', 'w').write('x')" for folder in ("/", "/dev")}
    assert what_works(tmp_path, attempts) == set()


def test_processes_are_capped_and_do_not_outlive_grading(tmp_path):
    pause = f"{30 + time.time() % 1:.7f}"
    sleeper = f"subprocess.Popen(['sleep', '{pause}'], start_new_session=True)"
    spawn = f"import subprocess\n[{sleeper} for _ in range(40)][0].wait()"
    row = graded(tmp_path, {"a.ipynb": Notebook("ada").append(spawn)})["a.ipynb"]
    assert (row["status"], row["score"]) == ("too many processes", "6")
    left = [p for p in psutil.process_iter(["cmdline"]) if pause in (p.info["cmdline"] or [])]
    assert not psutil.wait_procs(left, timeout=2)[1]


def test_a_flood_on_the_reply_channel_is_cut_off(tmp_path):
    flood = "import os\nwhile True: os.write(4, b'x' * 65536)"
    row = graded(tmp_path, {"a.ipynb": Notebook("ada").append(flood)})["a.ipynb"]
    assert (row["status"], row["score"]) == ("too much output", "6")


def test_setup_that_needs_the_instructors_files_stops_the_run(tmp_path):
    source = tmp_path / "tiny.md"
    source.write_text(
        TINY.read_text().replace("import numpy", f"open({str(source)!r})\nimport numpy")
    )
    with pytest.raises(OSError, match="own cells fail"):
        graded(tmp_path, {"a.ipynb": Notebook("ada")}, source)
