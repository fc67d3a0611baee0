"""The solvers that the lectures call.

A reading order:

1. ols.py: check the data, solve, report.
2. design.py: the centred, weighted data that every linear fit starts from.
3. normal_equations.py: the Cholesky solve, and the test of whether it kept enough digits.
4. inference.py: standard errors and intervals.
5. ridge.py, then spectrum.py: the penalty, and every lam at once from the SVD.
6. lasso.py, then active_set.py: the search for the signs.
7. kernel_ridge.py with kernels.py, and local_regression.py.

The rest can wait until you need it:

Going in:   inputs (checks), features, columns (names and features of a fit)
Coming out: results, display
Hard cases: refinement (ill-conditioned fits), twofold (arithmetic to 32 digits)
Speed:      reduction (fewer rows, the same fit), threads, linalg
"""
