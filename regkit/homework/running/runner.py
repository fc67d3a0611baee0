"""The process in which a submission runs. It answers one JSON line with one JSON line.

It is told what to run and which functions to call with which arguments, and never what they
should return. A submission can rewrite anything here, so the grader trusts none of the replies.
A Jupyter kernel is not needed: IPython alone runs the magics, and only if there are any.
"""

import __future__

import builtins
import contextlib
import functools
import json
import os
import sys
from types import ModuleType
from typing import Any, TextIO

from regkit.homework import selfcheck
from regkit.homework.answers.calls import call, raised
from regkit.homework.running import statements

# These leave nothing behind that an answer could need, and some would wait for a network.
IGNORED_MAGICS = ("pip", "uv", "conda", "mamba", "micromamba", "matplotlib", "timeit", "debug")


class Runner:
    def __init__(self) -> None:
        self.module = ModuleType("__main__")
        self.questions: list[str] = []
        self.answers: dict[str, object] = {}
        self.given: dict[str, Any] = {}
        self.loan: dict | None = None
        sys.modules["__main__"] = self.module
        sys.path.append(os.getcwd())
        vars(builtins).update(get_ipython=self.shell, display=lambda *args, **kwargs: None)
        selfcheck.Homework.active = False
        # A student's `Pool()` would otherwise pass the limits on a machine with many cores.
        os.cpu_count = lambda: 1

    @functools.cache  # noqa: B019 (there is one runner, which lives as long as the process)
    def shell(self) -> Any:
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config

        config = Config({"HistoryManager": {"enabled": False}})
        shell: Any = InteractiveShell.instance(user_module=self.module, config=config)
        for name in IGNORED_MAGICS:
            shell.register_magic_function(lambda line, cell=None: None, "line_cell", name)
        shell.system = lambda line: None if "pip" in line.split() else shell.system_raw(line)
        return shell

    def ready(self) -> dict:
        return {}

    def start(self, questions: list[str], setup: list[str], memory: int, seconds: int) -> dict:
        """Apply the limits, then run the cells that the assignment itself provides."""
        if sys.platform == "linux":
            import resource

            for limit, value in [
                (resource.RLIMIT_DATA, memory),
                (resource.RLIMIT_CPU, seconds),
                (resource.RLIMIT_FSIZE, memory // 8),
                (resource.RLIMIT_NOFILE, 256),
                (resource.RLIMIT_CORE, 0),
            ]:
                with contextlib.suppress(ValueError):  # a lower limit is already in force
                    resource.setrlimit(limit, (value, value))
        self.questions = questions
        for code in setup:
            if reply := self.run(code):
                return reply
        self.given = dict(vars(self.module))
        return {}

    def split(self, cell: int, text: str, starters: list[str]) -> dict:
        return {"statements": [vars(each) for each in statements.split(cell, text, starters)]}

    def run(self, code: str) -> dict:
        namespace = vars(self.module)
        try:
            # Newer Pythons do not evaluate type hints, and no answer depends on them.
            exec(compile(code, "<cell>", "exec", __future__.annotations.compiler_flag), namespace)
            return {}
        except MemoryError:
            raise
        except BaseException as error:
            return raised(error)
        finally:
            # `slope = slope(x, y)` further down must not cost the function.
            defined = {name: namespace.get(name) for name in self.questions}
            self.answers |= {name: value for name, value in defined.items() if callable(value)}

    def call(
        self, name: str, kind: str, arguments: list, forbid: list[str], loan: dict | None
    ) -> dict:
        if loan and loan != self.loan:
            self.loan = loan
            self.borrow(**loan)
        return call(self.answers.get(name), kind, arguments, forbid)

    def borrow(self, names: list[str], solutions: list[str], redo: list[str]) -> None:
        """Put solutions in the place of these answers, and redo what was built on them."""
        theirs = dict(self.given)
        for solution in solutions:
            exec(solution, theirs)
        vars(self.module).update({name: theirs[name] for name in names})
        for code in redo:
            self.run(code)


def _private_channel() -> tuple[TextIO, TextIO]:
    """Take over stdin and stdout, so that `input` ends at once and `print` goes nowhere."""
    incoming, outgoing = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)

    def disconnect() -> None:
        os.dup2(nowhere, incoming)
        os.dup2(nowhere, outgoing)

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=disconnect)
    return os.fdopen(incoming), os.fdopen(outgoing, "w")


def main() -> None:
    requests, replies = _private_channel()
    runner = Runner()
    # Bound now, so that a notebook which replaces json.dumps for its own ends does no harm.
    loads, dumps = json.loads, json.dumps
    for line in requests:
        request = loads(line)
        try:
            reply = dumps(getattr(runner, request.pop("do"))(**request))
        except MemoryError:
            reply = '{"out_of_memory": true}'
        replies.write(reply + "\n")
        replies.flush()
