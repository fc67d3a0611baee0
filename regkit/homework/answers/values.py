"""Whatever a function returns, as plain JSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np

MAX_NUMBERS = 100_000
MAX_WORD = 200


class Unreadable(str):
    """What stands for a result that is neither numbers nor a word."""


def plain(value: object) -> Any:
    """Lists and dicts of floats and words; None where nothing is filled in."""
    if value is None or value is Ellipsis:
        return None
    if isinstance(value, Mapping):
        return {str(name): plain(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    try:
        array = np.real_if_close(np.asarray(_evaluated(value)))
        if array.size > MAX_NUMBERS:
            return Unreadable(f"an array of {array.size} numbers")
        if array.dtype.kind != "c":
            return array.astype(float).tolist()
    except (TypeError, ValueError, ArithmeticError):
        pass
    if isinstance(value, str):
        return str(value)[:MAX_WORD]
    return Unreadable(f"an object of type {type(value).__name__}")


def _evaluated(value: Any) -> Any:
    """A Derive answer that is reused on numbers returns a formula without symbols."""
    if not type(value).__module__.startswith("regkit.proof"):
        return value
    from regkit.proof import Example, as_expr

    formula = as_expr(value)
    rows = Example.of({}).floats(formula) if formula.is_scalar and not formula.free else None
    return rows[0][0] if rows else value
