"""Calling a student's function, the same way in the self-check and in the grader's runner."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from regkit.homework.answers.data import Data
from regkit.homework.answers.findings import Cause
from regkit.homework.answers.values import plain

# An Implement question may call nothing in these, whatever else its rules forbid.
READY_MADE = ("regkit.solvers", "sklearn", "statsmodels")
# Errors that another machine might not give: it has other packages and files, and a keyboard.
OF_THE_MACHINE = (ImportError, OSError, EOFError, SyntaxError)


def pack(argument: object) -> Any:
    """An argument as JSON. Unpacking it gives every call a fresh copy."""
    if isinstance(argument, Data):
        return {"data": {name: pack(array) for name, array in vars(argument).items()}}
    if isinstance(argument, np.ndarray | np.generic):
        if np.ndim(argument) == 0:
            return argument.item()
        return {"array": argument.tolist()}
    if isinstance(argument, list | tuple):
        return [pack(part) for part in argument]
    if argument is None or isinstance(argument, int | float | str):
        return argument
    raise TypeError(f"arguments must be numbers, text or arrays, not {type(argument).__name__}")


def symbol_arguments(symbols: dict[str, list]) -> list:
    """The packed arguments of a Derive answer, from each parameter's letter and shape."""
    return [{"symbol": symbol, "parameter": name} for name, symbol in symbols.items()]


def unpack(packed: Any) -> Any:
    match packed:
        case {"data": arrays}:
            return Data(**{name: unpack(array) for name, array in arrays.items()})
        case {"array": rows}:
            return np.array(rows)
        case {"symbol": [name, shape]}:
            from regkit.homework.answers.formulas import bare_symbol

            return bare_symbol(name, shape)
        case list():
            return [unpack(part) for part in packed]
    return packed


def call(function: object, kind: str, arguments: list, forbid: Sequence[str] = ()) -> dict:
    """The reply to one call: {"value": ...}, or a {"cause": ...} for `findings.failure`."""
    if not callable(function):
        return {"cause": Cause.MISSING}
    encode: Callable[[Any], Any] = _named if kind == "analyse" else plain
    unpacked = unpack(arguments)
    if kind == "derive":
        from regkit.homework.answers.formulas import to_trees

        names = (argument["parameter"] for argument in arguments)
        encode = partial(to_trees, parameters=dict(zip(names, unpacked, strict=True)))
    with _watching([*READY_MADE, *forbid] if kind == "implement" else []) as borrowed:
        try:
            reply = {"value": encode(function(*unpacked))}
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            reply = raised(error)
    if borrowed:
        library, name = borrowed[0]
        return {"cause": Cause.BORROWED, "error": library, "name": name}
    return reply


def raised(error: BaseException) -> dict:
    """The reply for an error. `name` is the variable or package that was not found, if any."""
    # A library's versions differ in what they offer.
    in_library = isinstance(error, AttributeError) and isinstance(error.obj, ModuleType)
    not_found = in_library or isinstance(error, NameError | ImportError)
    name = getattr(error, "name", "") if not_found else ""
    return {
        "cause": Cause.RAISED,
        "error": type(error).__name__,
        "detail": str(error)[:300],
        "name": str(name or "").partition(".")[0],
        "of_the_machine": in_library or isinstance(error, OF_THE_MACHINE),
    }


def _named(value: Any) -> Any:
    """Anything with named entries, such as a pandas Series, is as good as a dict."""
    names = list(value.keys()) if hasattr(value, "keys") else [None]
    return plain(dict(value) if all(isinstance(name, str) for name in names) else value)


@contextmanager
def _watching(forbidden: Sequence[str]) -> Iterator[list[tuple[str, str]]]:
    """Record calls into forbidden packages or library functions, under whatever alias."""
    borrowed: list[tuple[str, str]] = []  # the library, and its function
    if not forbidden:
        yield borrowed
        return

    def on_call(frame: FrameType, event: str, argument: object) -> None:
        module, name = str(frame.f_globals.get("__name__")), frame.f_code.co_name
        in_package = any(f"{module}.".startswith(f"{package}.") for package in forbidden)
        # The student's own helper may be called `lstsq`; only a library's is forbidden.
        in_library = name in forbidden and module.startswith(("numpy.", "scipy."))
        if (in_package or in_library) and not borrowed and not _importing(frame):
            public = name.isidentifier() and name[0] != "_"
            borrowed.append((module.partition(".")[0], name if public else ""))

    previous, in_threads = sys.gettrace(), threading.gettrace()
    sys.settrace(on_call)
    threading.settrace(on_call)
    try:
        yield borrowed
    finally:
        if sys.gettrace() is not on_call:
            borrowed.append(("sys", "settrace"))  # which hides what else it calls
        sys.settrace(previous)
        threading.settrace(in_threads)


def _importing(frame: FrameType | None) -> bool:
    """Importing a package runs some of its code, but is not using it."""
    while frame is not None and frame.f_code is not call.__code__:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return True
        frame = frame.f_back
    return False
