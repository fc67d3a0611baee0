"""A student's place to work in a notebook: the cell magics %%answer, for text, and %%attempt."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

from regkit.exercises.parts import NOT_YET, Part
from regkit.homework.answers.report import WAITING, Report

_offered: dict[str, tuple[str, Part]] = {}  # by label: the exercise's name, and the part
_own_names: dict[str, dict[str, Any]] = defaultdict(dict)  # what each exercise's attempts defined


def offer(name: str, parts: Mapping[str, Part]) -> None:
    """Let the cells that follow answer these parts."""
    _offered.update({label: (name, part) for label, part in parts.items()})
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        shell.register_magic_function(answer, "cell")
        shell.register_magic_function(attempt, "cell")


def without_comments(typed: str) -> str:
    return "\n".join(s for s in typed.splitlines() if not s.lstrip().startswith("#")).strip()


def marked(part: Part, typed: str) -> Report:
    typed = without_comments(typed)
    return part.mark(typed) if typed else Report(WAITING, NOT_YET)


def answer(label: str, cell: str) -> None:
    """%%answer 2a: check the text in this cell as the answer to part 2a."""
    from IPython.display import display

    display(marked(_find(label)[1], cell))


def attempt(label: str, cell: str) -> None:
    """%%attempt 3: run this Python for exercise 3, apart from the lecture, and check it."""
    from IPython import get_ipython
    from IPython.display import display

    name, part = _find(label) if label.strip() else ("", Part(""))
    shell = get_ipython()
    with _apart(shell.user_ns, shell.user_ns_hidden, _own_names[name]) as lecture:
        run = shell.run_cell(cell)
        own = {key: value for key, value in shell.user_ns.items() if lecture.get(key) is not value}
        if run.success and (report := part.mark_run(run.result, own)):
            display(report)


def _find(label: str) -> tuple[str, Part]:
    from IPython.core.error import UsageError

    label = label.strip().casefold()
    for key, (name, part) in _offered.items():
        if label == key.casefold():
            return name, part
    if any(label == name.casefold() for name, _ in _offered.values()):
        return label, Part("")  # scratch work for an exercise of several parts
    raise UsageError(
        f"No exercise {label} is set up. Run the folded cell under its question, and keep this "
        f"cell's first line as it was. Set up so far: {', '.join(_offered)}."
    )


@contextmanager
def _apart(
    namespace: dict[str, Any], hidden: Mapping[str, Any], own: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """Lend out copies of the lecture's names, and afterwards move what is new into `own`."""

    def visible() -> dict[str, Any]:
        return {k: v for k, v in namespace.items() if k not in hidden and not k.startswith("_")}

    lecture = visible()
    lent = {name: _copy_of_data(value) for name, value in lecture.items()}
    namespace.update(lent | own)
    try:
        yield lent
    finally:
        for name, value in visible().items():
            del namespace[name]
            if name not in lent or lent[name] is not value:
                own[name] = value
        namespace.update(lecture)


def _copy_of_data(value: Any) -> Any:
    """`X -= 1`, `table.drop(…, inplace=True)` and a draw from `rng` all change a value in place."""
    library = type(value).__module__.partition(".")[0]
    if isinstance(value, list | dict | set):
        return value.copy()
    return deepcopy(value) if library in ("numpy", "pandas") and not callable(value) else value
