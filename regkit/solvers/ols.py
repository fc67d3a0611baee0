"""Least squares by the normal equations (lectures 2 and 3)."""

from contextlib import suppress
from typing import Any

import numpy as np

from regkit.solvers.data.design import Design, read
from regkit.solvers.fits.linear import linear_fields
from regkit.solvers.inference import OLSFit
from regkit.solvers.numerics import careful, threads
from regkit.solvers.numerics.centred import Products
from regkit.solvers.numerics.linalg import cholesky, solve
from regkit.solvers.numerics.solution import Solution


def least_squares(design: Design, min_norm: bool = False) -> Solution:
    """Solve X̃ᵀX̃ w = X̃ᵀỹ, where X̃ = X - μ and ỹ = y - ȳ. The intercept is then b = ȳ - μᵀw."""
    with suppress(np.linalg.LinAlgError):  # raised if X̃ᵀX̃ has no inverse
        centred = Products(design)  # centre, and form X̃ᵀX̃ and X̃ᵀỹ
        R = cholesky(centred.XtX)  # Cholesky: X̃ᵀX̃ = RᵀR, with R triangular
        w = solve(R, centred.Xty)

        # The residuals r = ỹ - X̃w should be orthogonal to every column. Whatever rounding has
        # left of X̃ᵀr, the same solve turns into a correction to w.
        r, Xtr = centred.residuals(w)
        w += solve(R, Xtr)

        if solution := careful.finish(centred, R, w, r):
            return solution
    return careful.solve(design, min_norm=min_norm)  # nearly dependent columns: QR (lecture 6)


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

    Dependent columns leave many minimisers. That is an error, unless `min_norm` asks for the
    one with the smallest ‖w‖.

    Derived in lectures/02-normal-equations and 03-offset; the standard errors and intervals in
    05-estimation-error; the minimum-norm solution in 06-singular-designs.
    """
    if min_norm not in (True, False):
        raise ValueError(f"min_norm must be True or False; got {min_norm!r}.")
    design = read(X, y, intercept, weights, features, penalised=False)
    solution = least_squares(design, min_norm)
    log_weights = None if design.weights is None else float(np.log(design.weights).sum())
    return OLSFit(**linear_fields(design, solution), _log_weights=log_weights)
