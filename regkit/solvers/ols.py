"""Least squares by the normal equations (lectures 2 and 3)."""

from contextlib import suppress
from typing import Any

import numpy as np

from regkit.solvers.data.design import Design, read
from regkit.solvers.fits.linear import linear_fields
from regkit.solvers.inference import OLSFit
from regkit.solvers.numerics import careful, threads
from regkit.solvers.numerics.centred import Products
from regkit.solvers.numerics.linalg import cholesky, cholesky_solve
from regkit.solvers.numerics.solution import Solution


def least_squares(design: Design, min_norm: bool = False) -> Solution:
    """Solve X̃ᵀX̃ w = X̃ᵀỹ, for the centred data X̃ = X - 1μᵀ and ỹ = y - ȳ1. (X̃ᵀỹ equals X̃ᵀy.)

    `design` holds X and y, already checked. The Solution holds w and the offset b = ȳ - μᵀw.
    """
    with suppress(np.linalg.LinAlgError):  # if X̃ᵀX̃ has no inverse, skip to the last line
        centred = Products(design)  # centre the data, and form X̃ᵀX̃ and X̃ᵀỹ
        R = cholesky(centred.XtX)  # X̃ᵀX̃ = RᵀR, with R triangular (lecture 6)
        w = cholesky_solve(R, centred.Xty)  # RᵀRw = X̃ᵀỹ

        # The residuals r = ỹ - X̃w should be orthogonal to every column. Whatever rounding has
        # left of X̃ᵀr, the same solve turns into a correction to w.
        r, Xtr = centred.r_and_Xtr(w)
        w += cholesky_solve(R, Xtr)

        # Add the offset, and see that rounding has left about 13 digits. It usually has.
        if solution := careful.finish(centred, R, w, r):
            return solution
    # The columns are dependent, or nearly so: start again with QR (lecture 6).
    return careful.solve(design, min_norm=min_norm)


@threads.numerical
def ols(
    X: Any,
    y: Any,
    *,
    intercept: bool = True,
    weights: Any = None,
    features: Any = None,
    min_norm: bool = False,
) -> OLSFit:
    """Minimise Σᵢ weightᵢ (yᵢ - b - xᵢᵀw)² over the coefficients w and the intercept b.

    `weights` are those of the rows (lecture 4). Dependent columns leave many minimisers. That is
    an error, unless `min_norm` asks for the one with the smallest ‖w‖.

    Derived in lectures/02-normal-equations and 03-offset; the standard errors and intervals in
    05-estimation-error; the minimum-norm solution in 06-singular-designs.
    """
    if min_norm not in (True, False):
        raise ValueError(f"min_norm must be True or False; got {min_norm!r}.")
    design = read(X, y, intercept, weights, features, penalised=False)
    solution = least_squares(design, min_norm)
    log_weights = None if design.weights is None else float(np.log(design.weights).sum())
    return OLSFit(**linear_fields(design, solution), _log_weights=log_weights)
