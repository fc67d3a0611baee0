"""The solvers that the lectures call. They may import data/, fits/ and numerics/.

Each method's file opens with its lecture's algorithm. Start with ols.py, then inference.py,
ridge.py, lasso.py, kernel_ridge.py and local_regression.py. The folders can wait: data/ checks
what goes in, fits/ is what comes out, and numerics/ is the care that rounding and speed call for.
"""
