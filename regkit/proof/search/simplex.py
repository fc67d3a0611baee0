"""A search for nonnegative combinations, in exact arithmetic. The core checks what it finds."""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from ..language.clock import tick

Vector = Mapping[Any, int | Fraction]


def nonnegative_weights(
    vectors: Sequence[Vector], target: Vector, some_of: list[int] | None = None
) -> list[Fraction] | None:
    """Weights cₖ ≥ 0 with Σ cₖ vectorsₖ = target, and cₖ > 0 for a k in `some_of`, if given."""
    # Homogeneous form: Σ cₖ vectorsₖ − t·target = 0, scaled so that the wanted weights sum to 1.
    t = len(vectors)
    columns = dict(enumerate([*vectors, {key: -c for key, c in target.items()}]))
    while True:  # a column with an entry that no other can cancel has weight 0
        signs = {(key, c > 0) for column in columns.values() for key, c in column.items()}
        useful = {
            k: column
            for k, column in columns.items()
            if all((key, c < 0) in signs for key, c in column.items())
        }
        if len(useful) == len(columns):
            break
        columns = useful
    rows: dict[Hashable, dict[int, Fraction]] = {}
    for k, column in columns.items():
        for key, c in column.items():
            rows.setdefault(key, {})[k] = Fraction(c)
    scaling = {k: Fraction(1) for k in ([t] if some_of is None else some_of) if k in columns}
    solution = _feasible([*rows.values(), {**scaling, _RIGHT: Fraction(1)}])
    if not solution or not solution.get(t):
        return None
    return [solution.get(k, Fraction(0)) / solution[t] for k in range(t)]


_RIGHT = -1  # the key of a row's right-hand side


def _feasible(rows: list[dict[int, Fraction]]) -> dict[int, Fraction] | None:
    """The first phase of the simplex method, with Bland's rule, on sparse rows."""
    basis: dict[int, int] = {}  # row: variable; the other rows hold an artificial variable
    cost: dict[int, Fraction] = {}
    for row in rows:
        _subtract(cost, row, Fraction(-1))
    while cost.get(_RIGHT):
        tick()
        entering = min((k for k, c in cost.items() if c > 0 and k != _RIGHT), default=None)
        if entering is None:
            return None
        *_, r = min(
            (row.get(_RIGHT, 0) / row[entering], basis.get(r, -1), r)
            for r, row in enumerate(rows)
            if row.get(entering, 0) > 0
        )
        basis[r] = entering
        rows[r] = {k: c / rows[r][entering] for k, c in rows[r].items()}
        for row in (*rows[:r], *rows[r + 1 :], cost):
            if entering in row:
                _subtract(row, rows[r], row[entering])
    return {k: rows[r].get(_RIGHT, Fraction(0)) for r, k in basis.items()}


def _subtract(row: dict[int, Fraction], other: dict[int, Fraction], times: Fraction) -> None:
    for k, c in other.items():
        row[k] = row.get(k, 0) - times * c
        if not row[k]:
            del row[k]
