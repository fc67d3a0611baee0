"""The solvers that the lectures call, on numpy and scipy alone.

Methods:    ols, ridge, lasso, kernel_ridge, local_regression
Going in:   inputs (checks), features, kernels, design (the centred data, block by block)
Coming out: results, display
Numerics:   normal_equations (fast, then careful), spectrum (the SVD), twofold (32 digits), linalg
"""
