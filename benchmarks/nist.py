"""NIST's Statistical Reference Datasets for linear least squares, read from their .dat files.

The files are not part of the project. Set NIST_STRD to the folder that holds them.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

import regkit as rk

FOLDER = Path(os.environ.get("NIST_STRD", Path(__file__).parents[2] / "shared" / "nist"))
NAMES = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
NAMES += [f"Wampler{k}" for k in range(1, 6)]


class Problem(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    intercept: bool
    degree: int
    estimates: np.ndarray  # certified, the intercept first
    stderrs: np.ndarray


def load(name: str) -> Problem:
    lines = (FOLDER / f"{name}.dat").read_text().splitlines()
    parameters = [line.split() for line in lines if re.fullmatch(r"\s+B\d+(\s+\S+){2}\s*", line)]
    data = np.loadtxt(lines[60:])
    intercept = parameters[0][0] == "B0"
    degree = len(parameters) - intercept if data.shape[1] == 2 else 1
    certified = np.array([row[1:] for row in parameters], float).T
    return Problem(data[:, 1:], data[:, 0], intercept, degree, *certified)


def solve(problem: Problem, rows: np.ndarray | slice = slice(None)) -> tuple[list, list]:
    """regkit's estimates and standard errors, with the rows in the given order."""
    features = rk.polynomial(problem.degree) if problem.degree > 1 else None
    fit = rk.ols(problem.X[rows], problem.y[rows], intercept=problem.intercept, features=features)
    first = 0 if problem.intercept else 1
    return [fit.intercept, *fit.coef][first:], [fit.intercept_stderr, *fit.stderr][first:]


def with_rounded_powers(problem: Problem) -> Problem:
    """The problem as other libraries must take it: with each power worked out as a column."""
    if problem.degree == 1:
        return problem
    return problem._replace(X=problem.X ** np.arange(1, problem.degree + 1), degree=1)


def digits(found: list | np.ndarray, right: np.ndarray) -> float:
    """Correct digits of the worst entry, from 0 to 15; absolute where the right value is 0."""
    error = np.abs(found - right) / np.where(right == 0, 1, np.abs(right))
    return abs(float(np.log10(np.clip(np.nan_to_num(error.max(), nan=1), 1e-15, 1))))
