"""Linear regression, with every step checked."""

from regkit.solvers.features import basis, polynomial
from regkit.solvers.kernel_ridge import kernel_ridge, kernel_ridge_path
from regkit.solvers.kernels import linear_kernel, polynomial_kernel, rbf
from regkit.solvers.lasso import lasso, lasso_path
from regkit.solvers.local_regression import local_regression
from regkit.solvers.ols import ols
from regkit.solvers.ridge import ridge, ridge_path

__all__ = [
    "basis",
    "kernel_ridge",
    "kernel_ridge_path",
    "lasso",
    "lasso_path",
    "linear_kernel",
    "local_regression",
    "ols",
    "polynomial",
    "polynomial_kernel",
    "rbf",
    "ridge",
    "ridge_path",
]
