"""The solvers that the lectures call. Start with a method's own file.

Methods:    ols, ridge, lasso, kernel_ridge, local_regression
Going in:   inputs (checks), features, kernels, design (the centred data, block by block)
Coming out: results, inference (standard errors and intervals), display
Algorithms: normal_equations (Cholesky), refinement (when that is not enough),
            spectrum (the SVD, for every lam at once), active_set (the lasso's search)
Tools:      linalg, twofold (arithmetic to 32 digits), threads
"""
