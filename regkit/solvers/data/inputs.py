"""Turn what the caller hands over into checked arrays, or say what is wrong with it."""

import math
import numbers
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

Array = NDArray[Any]
norm = partial(scipy.linalg.norm, check_finite=False)  # right even where squares would overflow

EPS = 2.0**-52  # the relative spacing of floats
MEMORY_LIMIT = 4 * 2**30  # bytes in any one matrix that a solver builds

# New rows look their level up among the old. get_dummies on them would take an unseen level, or the
# only level of a single row, for the baseline.
_NEW_DUMMIES = (
    "`new.join(pd.get_dummies(X[[c]]).groupby(X[c]).max(), on=c)` for each such column name c "
    "(a level that X never had gives NaN)"
)
_DUMMIES = (
    "make 0/1 columns with `pd.get_dummies(X, drop_first=True)`, "
    f"and for new rows with {_NEW_DUMMIES}"
)
_NOT_NUMBERS = {
    "text": f"drop it, or {_DUMMIES}",
    "categories": _DUMMIES,
    "complex numbers": "use the real and imaginary parts as separate columns",
    "dates or times": "convert them to numbers, such as days since the first",
}
_KINDS = dict.fromkeys("UST", "text") | dict.fromkeys("Mm", "dates or times")
_KINDS["c"] = "complex numbers"


class Table(NamedTuple):
    values: Array  # n × d finite floats; possibly the caller's own memory, so never written to
    names: tuple[str, ...] | None
    precision: Array | float = EPS  # the relative rounding of each column, as it was given


def default_names(d: int) -> tuple[str, ...]:
    return ("x",) if d == 1 else tuple(f"x{j}" for j in range(d))


def table(X: Any, name: str = "X", *, check_finite: bool = True) -> Table:
    """A list, array, series, frame or dict of columns as a matrix; 1-D input is one column."""
    if type(X).__name__ == "LazyFrame":
        raise ValueError(f"{name} is a lazy frame; pass {name}.collect().")
    if isinstance(X, Mapping) or hasattr(X, "columns"):
        result = _from_columns(X, name)
    else:
        values = _floats(X, name)
        if values.ndim > 2:
            raise ValueError(f"{name} has shape {values.shape}; reshape it to (rows, columns).")
        label = getattr(X, "name", None)
        values = values if values.ndim == 2 else values.reshape(-1, 1)
        names = (label,) if isinstance(label, str) and label else None
        result = Table(values, names, _single_precision(values) if values.itemsize == 4 else EPS)
    if check_finite:
        require_finite(result.values, result.names, name)
    return result


def _from_columns(X: Any, name: str) -> Table:
    labels = list(X if isinstance(X, Mapping) else X.columns)
    names = tuple(map(str, labels))
    if len(set(names)) < len(names):
        twice = next(label for label in names if names.count(label) > 1)
        raise ValueError(f"{name} has two columns named {twice!r}; rename or drop one.")
    if {str(dtype).lower() for dtype in set(getattr(X, "dtypes", ()))} == {"float64"}:
        return Table(X.to_numpy(dtype=float) if hasattr(X, "iloc") else X.to_numpy(), names)
    require_same_order(**{name: X})
    columns = [_floats(X[label], f"{name} column {str(label)!r}") for label in labels]
    if len({column.size for column in columns}) != 1 or any(c.ndim > 1 for c in columns):
        raise ValueError(f"{name} needs one or more columns of numbers, all of the same length.")
    precision = [
        _single_precision(c.reshape(-1, 1))[0] if c.itemsize == 4 else EPS for c in columns
    ]
    return Table(np.array([c.reshape(-1) for c in columns]).T, names, np.array(precision))


def _single_precision(X: Array) -> Array:
    """The rounding of each float32 column. Whole numbers up to 2²⁴ have none."""
    exact = (X[:64] == np.rint(X[:64])).all(axis=0)
    for j in np.flatnonzero(exact):
        exact[j] = (X[:, j] == np.rint(X[:, j]).clip(-(2**24), 2**24)).all()
    return np.where(exact, EPS, 2.0**-23)


def _floats(data: Any, name: str) -> Array:
    """An array of float64, or of float32 if it came so, with NaN wherever a value is missing."""
    if type(data) is np.ndarray and data.dtype == np.float64:
        return data
    if hasattr(data, "toarray"):
        raise ValueError(f"{name} is a sparse matrix; pass {name}.toarray().")
    if type(getattr(data, "dtype", None)).__name__ in ("CategoricalDtype", "Categorical", "Enum"):
        raise _not_numbers(name, "categories")
    try:
        values = np.asarray(data)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths; make them equal.") from None
    if values.dtype.kind in _KINDS:
        raise _not_numbers(name, _KINDS[values.dtype.kind])
    if values.dtype.kind not in "biuf":
        cells = [_float(value, name, where) for where, value in np.ndenumerate(values)]
        values = np.reshape(cells, values.shape)
    if values.dtype.kind in "iu" and values.size:
        _require_representable(values, name)
    if values.dtype != np.float32:
        values = values.astype(float, copy=False)
    if isinstance(data, np.ma.MaskedArray):
        values = np.where(data.mask, np.nan, values)
    return values


def _float(value: Any, name: str, where: tuple[int, ...]) -> float:
    if not where and not hasattr(value, "__float__"):
        raise ValueError(f"{name} must be a list, array or frame, not {type(value).__name__}.")
    if value is None or type(value).__name__ == "NAType":
        return math.nan
    place = name + "".join(f", {a} {i}" for a, i in zip(("row", "column"), where, strict=False))
    if isinstance(value, str | bytes):
        raise _not_numbers(place, "text")
    if isinstance(value, Mapping):
        raise ValueError(f"{name} is a list of records; pass a frame or a dict of columns.")
    if isinstance(value, complex):
        raise _not_numbers(place, "complex numbers")
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{place} holds {value!r}; convert it to a real number.") from None


def _not_numbers(name: str, kind: str) -> ValueError:
    return ValueError(f"{name} holds {kind}; {_NOT_NUMBERS[kind]}.")


def _require_representable(values: Array, name: str) -> None:
    """Refuse integers, such as times in nanoseconds, whose differences a float would blur."""
    if max(int(values.max()), -int(values.min())) <= 2**53:
        return
    for j, column in enumerate(np.atleast_2d(values.T)):
        low, high = int(column.min()), int(column.max())
        size = max(high, -low)
        blurred = size > 2**53 and 0 < high - low < 1e-6 * size
        if blurred and any(int(float(value)) != value for value in column.tolist()):
            place = f"{name} column {j}" if values.ndim == 2 else name
            raise ValueError(f"{place} holds integers too long for a float; subtract {low} first.")


def require_finite(values: Array, names: Sequence[str] | None, name: str) -> None:
    if values.flags.forc:  # one quick pass: a NaN or an infinity anywhere spoils this sum
        flat = values.ravel("K")
        if math.isfinite(np.vdot(flat, flat)):
            return
    finite = np.isfinite(values)
    if finite.all():
        return
    i, j = np.argwhere(~finite)[0]
    what = "a missing value (NaN)" if np.isnan(values[i, j]) else "an infinite value"
    column = f", column {names[j]!r}" if names else f", column {j}" if name == "X" else ""
    raise ValueError(
        f"{name} has {what} in row {i}{column} (counting from 0); drop such rows or fill them in."
    )


def per_row(data: Any, name: str, n: int) -> Array:
    """One number for each of the n rows of X."""
    if isinstance(data, str):
        raise ValueError(f"{name} is the name {data!r}; pass the column itself, frame[{data!r}].")
    values = table(data, name, check_finite=False).values
    if values.shape[1] != 1:
        raise ValueError(f"{name} has shape {values.shape}; pass one column, of length {n}.")
    if len(values) != n:
        raise ValueError(f"X has {n} rows but {name} has {len(values)}; pass one value per row.")
    return values[:, 0].astype(float, copy=False)


def require_same_order(**arguments: Any) -> None:
    """Rows are paired by position, so refuse pandas objects whose labels pair them otherwise."""
    first, index = None, None
    for name, data in arguments.items():
        if isinstance(data, Mapping):
            parts = {f"{name}[{label!r}]": column for label, column in data.items()}
        else:
            parts = {name: data}
        for label, part in parts.items():
            if not hasattr(part, "iloc"):
                continue
            if index is None:
                first, index = label, part.index
            elif not index.equals(part.index) and set(index) == set(part.index):
                raise ValueError(
                    f"{first} and {label} have the same row labels in different orders; pass "
                    f"{label}.loc[{first}.index] to pair them by label, or {label}.to_numpy() "
                    "to pair by position."
                )


def row_weights(weights: Any, n: int) -> Array:
    values = per_row(weights, "weights", n)
    require_finite(values[:, None], None, "weights")
    if values.min() < 0:
        row = np.argmax(values < 0)
        raise ValueError(f"weights is negative in row {row}; use 0 to leave a row out.")
    if not values.any():
        raise ValueError("weights are all zero; give at least one row a positive weight.")
    return values


def new_rows(X: Any, names: tuple[str, ...] | None, d: int, check_finite: bool = True) -> Array:
    """Rows to predict at, with the d columns of the fit: by name, if both sides have names."""
    series = hasattr(X, "iloc") and X.ndim == 1
    if series and (d > 1 or (names and names[0] in X.index)):  # one row of a frame
        X = {label: [value] for label, value in X.items()}
    if names and (isinstance(X, Mapping) or hasattr(X, "columns")):
        labels = list(X if isinstance(X, Mapping) else X.columns)
        given = {str(label): label for label in labels}
        if missing := [name for name in names if name not in given]:
            raise ValueError(
                f"X lacks {listing(missing)}; the fit needs {listing(names)}. If these are dummy "
                f"columns, code the new rows with {_NEW_DUMMIES}."
            )
        if (wanted := [given[name] for name in names]) != labels:
            X = {label: X[label] for label in wanted} if isinstance(X, Mapping) else X[wanted]
    values, found, _ = table(X, check_finite=check_finite)
    if names and found and found != names:
        raise ValueError(f"X holds {listing(found)}, but the fit needs {listing(names)}.")
    if values.shape == (d, 1) and not found and np.ndim(X) == 1:
        return values.T
    if values.shape[1] != d:
        raise ValueError(f"X has {values.shape[1]} column(s); pass the {d} that the fit was given.")
    return values


def number(value: Any, name: str, *, positive: bool = False) -> float:
    """A finite number that is at least 0 or, if `positive`, above 0."""
    try:
        real = not isinstance(value, str | bytes | complex) and np.ndim(value) == 0
        result = float(value) if real else math.nan
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not 0 <= result < math.inf or (positive and result == 0):
        bound = "above 0" if positive else "0 or more"
        raise ValueError(f"{name} must be one finite number, {bound}; got {value}.")
    return result


def whole_number(value: Any, name: str, least: int) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more; got {value!r}.")
    return int(value)


def penalties(lams: Any, d: int) -> Array:
    """The lams of a path that has d coefficients."""
    values = table(lams, "lams").values
    if values.shape[1] != 1 or not len(values) or values.min() < 0:
        raise ValueError("lams must be a list of one or more numbers, none of them negative.")
    reserve(len(values), d, "The path", "use fewer lams")
    return values[:, 0].astype(float)


def reserve(rows: int, columns: int, what: str, way_out: str) -> None:
    """Refuse a matrix that is too large, before any of it is allocated."""
    if 8 * rows * columns > MEMORY_LIMIT:
        raise ValueError(
            f"{what} would hold {rows:,} × {columns:,} numbers, more than the memory limit "
            f"of {MEMORY_LIMIT / 2**30:g} GiB; {way_out}."
        )


def listing(names: Sequence[str]) -> str:
    shown = ", ".join(map(repr, names[:12]))
    return shown if len(names) <= 12 else f"{shown} and {len(names) - 12} more"
