"""Which columns are independent.

There is one test: a column is dependent if what the others leave of it is no more than their
rounding errors. It does not depend on the columns' units.
"""

import numpy as np
import scipy.linalg

from regkit.solvers.data.design import Design
from regkit.solvers.data.inputs import listing
from regkit.solvers.numerics.linalg import EPS, Array, column_norms, invert, norm
from regkit.solvers.numerics.reduction import qr_height

WAY_OUT = "use rk.ridge with lam > 0, or rk.ols with min_norm=True"


class NotUnique(ValueError):
    """Least squares has many solutions. The arguments are the cause and the way out."""

    def __str__(self) -> str:
        return "{}, so the fit is not unique; {}.".format(*self.args)


def qr_error(design: Design) -> float:
    """The relative error that a QR may leave in a column, with a margin."""
    return EPS * (32 + min(design.n, qr_height(design)) / 6)


def uncentred(design: Design, lengths: Array) -> Array:
    """The lengths of the columns with their offsets, which is the size they were rounded at."""
    offsets = np.abs(design.mu)
    if design.columns.origin is not None:
        offsets[: design.columns.input_count] += np.abs(design.columns.origin)
    # The intercept takes up the error of one row, however heavy.
    total = min(design.root_total, 2 * norm(design.root[1:])) if design.unequal else None
    return np.hypot(lengths, (total or design.root_total) * offsets)


def noise(design: Design, lengths: Array) -> Array:
    """How much of each centred column, of these lengths, may be mere rounding."""
    return 2 * design.precision() * uncentred(design, lengths) + qr_error(design) * lengths


def first_dependent(R: Array, noise: Array) -> int | None:
    """The first column of R that the earlier ones give, to within each column's noise."""
    vanishing = np.flatnonzero(np.abs(R.diagonal()) <= noise[: min(R.shape)])
    k = int(vanishing[0]) if len(vanishing) else min(R.shape)
    doubtful = np.flatnonzero(~(column_norms(invert(R[:k, :k] / noise[:k])) < 1))
    return int(doubtful[0]) if len(doubtful) else k if len(vanishing) else None


def independent_columns(M: Array, lengths: Array, noise: Array) -> Array:
    """A largest set of columns that are independent beyond their noise, longest first."""
    keep = np.flatnonzero(lengths > noise)
    while len(keep):
        R, order = scipy.linalg.qr(M[:, keep], mode="r", pivoting=True, check_finite=False)
        keep = keep[order]
        if (k := first_dependent(R, noise[keep])) is None:
            break
        # Column k goes, and with it every later one that the first k give.
        Z = invert(R[:k, :k]) @ R[:k, k + 1 :]
        bound = np.hypot(noise[keep[k + 1 :]], column_norms(noise[keep[:k], None] * Z))
        later = keep[k + 1 :][column_norms(R[k:, k + 1 :]) > bound]
        keep = np.append(keep[:k], later)
        if not len(later):
            break
    return keep[: len(M)]


def too_few_rows(design: Design) -> NotUnique:
    counts = f"{design.n} usable row(s) for {design.d + design.ones} parameters"
    return NotUnique(f"X has {counts}, and its columns are linearly dependent", WAY_OUT)


def name_dependence(design: Design, R: Array, noise: Array, k: int) -> NotUnique:
    """The error that names the columns of [1 X] = QR which combine to give column k."""
    ones, lengths, v = design.ones, column_norms(R), np.zeros(len(R))
    v[:k], v[k] = invert(R[:k, :k]) @ R[:k, k], -1
    doubt = 10 * norm(v * noise)
    involved = np.abs(v) * lengths > max(1e-7 * lengths[k], doubt)
    involved[k] = True
    names = np.array(design.columns.names(design.d))[involved[ones:]].tolist()
    if len(names) == 1:
        state = "constant, and so linearly dependent on the intercept" if ones else "all zero"
        cause = f"Column {names[0]!r} of X is {state}"
    else:  # undo the centring: is the combination zero, or a constant?
        doubt *= 1 / design.root_total + norm((design.mu / lengths[ones:])[involved[ones:]])
        also = " and the intercept" if ones and abs(v[0] - design.mu @ v[1:]) > doubt else ""
        cause = f"Columns {listing(names)} of X{also} are linearly dependent"
    features = design.columns.features
    less = "lower the degree" if features is not None and features.degree else "drop a column"
    return NotUnique(f"{cause} (to within rounding)", f"{less}, {WAY_OUT}")


def lost_in_rounding(design: Design, lam: float) -> ValueError:
    if design.unequal:
        return ValueError(
            "The weights are so unequal that rounding in the heavy rows hides the light ones; "
            "bring the weights closer together, or standardise the columns of X."
        )
    return ValueError(
        f"At lam = {lam:g} the fit would rest on rounding errors in nearly dependent columns; "
        "standardise the inputs, lower the degree or raise lam."
    )


def variation(design: Design) -> float:
    """The size against which an error in a fit is judged. An offset in y must not hide one."""
    y = design.y - design.share @ design.y
    return max(norm(design.root * y), 1e-6 * design.spread) or 1.0
