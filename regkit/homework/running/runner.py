"""The process in which a submission runs. It answers one JSON line with one JSON line.

It is told what to run and which functions to call with which arguments, and never what they
should return. A submission can rewrite anything here, so the grader trusts none of the replies.
A Jupyter kernel is not needed: IPython alone runs the magics, and only if there are any.
"""

import ast
import builtins
import contextlib
import functools
import gc
import json
import os
import sys
from types import ModuleType
from typing import Any, TextIO

from regkit.homework import selfcheck
from regkit.homework.answers.calls import call

# These leave nothing behind that an answer could need, and some would wait for a network.
IGNORED_MAGICS = ("pip", "uv", "conda", "mamba", "micromamba", "matplotlib", "timeit", "debug")


class Runner:
    def __init__(self) -> None:
        self.module = ModuleType("__main__")
        self.questions: list[str] = []
        self.answers: dict[str, object] = {}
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
        gc.freeze()
        gc.enable()
        return {}

    def split(self, cell: str) -> dict:
        """A cell's top-level statements, each with whether it is sure to be quick."""
        try:
            try:
                tree = ast.parse(cell)
            except SyntaxError:
                from IPython.core.inputtransformer2 import TransformerManager

                tree = ast.parse(TransformerManager().transform_cell(cell))
            return {"statements": [[ast.unparse(node), _is_quick(node)] for node in tree.body]}
        except Exception as error:
            return _describe(error)

    def run(self, code: str) -> dict:
        namespace = vars(self.module)
        try:
            exec(compile(code, "<cell>", "exec"), namespace)
            return {}
        except MemoryError:
            raise
        except BaseException as error:
            return _describe(error)
        finally:
            # `slope = slope(x, y)` further down must not cost the function.
            defined = {name: namespace.get(name) for name in self.questions}
            self.answers |= {name: value for name, value in defined.items() if callable(value)}

    def call(self, name: str, kind: str, arguments: list, forbid: list[str]) -> dict:
        return call(self.answers.get(name), kind, arguments, forbid)


def _is_quick(statement: ast.stmt) -> bool:
    slow = ast.Call | ast.For | ast.While | ast.comprehension
    definition = isinstance(statement, ast.FunctionDef | ast.ClassDef)
    return definition or not any(isinstance(node, slow) for node in ast.walk(statement))


def _describe(error: BaseException) -> dict:
    return {"error": type(error).__name__, "detail": str(error)[:300]}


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
