"""Ordinary and weighted least squares."""

from typing import Any

import numpy as np

from regkit.solvers.design import Design, Solution
from regkit.solvers.features import Polynomial
from regkit.solvers.inference import OLSFit
from regkit.solvers.inputs import flag, listing
from regkit.solvers.linalg import Array
from regkit.solvers.normal_equations import solve
from regkit.solvers.refinement import Dependent
from regkit.solvers.results import linear_fields
from regkit.solvers.spectrum import Spectrum, weights_too_unequal
from regkit.solvers.threads import numerical

WAY_OUT = "use rk.ridge with lam > 0, or rk.ols with min_norm=True"


@numerical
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
    min_norm = flag(min_norm, "min_norm")
    design = Design.read(X, y, intercept, weights, features, lam=0.0)
    rank = design.ones + design.p
    try:
        solution = unique_solution(design)
    except NotUnique:
        if not min_norm:
            raise
        if design.columns.origin is not None:  # the norm is that of the plain coefficients
            design = Design.read(X, y, intercept, weights, features)
        spectrum = Spectrum(design)
        solution, rank = spectrum.solution(0.0), design.ones + spectrum.rank
    log_weights = None if design.weights is None else float(np.log(design.weights).sum())
    fields = linear_fields(design, solution)
    return OLSFit(**fields, rank=rank, _log_weights=log_weights)


class NotUnique(ValueError):
    """Least squares has many solutions."""


def unique_solution(design: Design) -> Solution:
    """The least-squares solution, or an error that says why there is more than one."""
    if design.wide:
        raise NotUnique(
            f"X has {design.n} usable row(s) for {design.p + design.ones} parameters, so its "
            f"columns are linearly dependent and the fit is not unique; {WAY_OUT}."
        )
    try:
        return solve(design, 0.0)
    except Dependent as dependent:
        involved = dependent.involved
    if design.heavy_first is not None:  # positive weights cannot make columns dependent
        unique_solution(design.unweighted())
        raise weights_too_unequal()
    raise NotUnique(_explain(design, involved))


def _explain(design: Design, involved: Array) -> str:
    """Name the dependent columns, which `involved` marks among those of [1 X]."""
    names = np.array(design.columns.names(design.p))[involved[design.ones :]].tolist()
    if len(names) == 1:
        cause = f"Column {names[0]!r} of X is " + (
            "constant, and so linearly dependent on the intercept" if design.ones else "all zero"
        )
    else:
        also = " and the intercept" if design.ones and involved[0] else ""
        cause = f"Columns {listing(names)} of X{also} are linearly dependent"
    less = (
        "lower the degree" if isinstance(design.columns.features, Polynomial) else "drop a column"
    )
    return f"{cause} (to within rounding), so the fit is not unique; {less}, {WAY_OUT}."
