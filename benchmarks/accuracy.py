"""Count the correct digits of least squares, beside other libraries, as Markdown tables.

python -m benchmarks.accuracy                every row
python -m benchmarks.accuracy filip offset   the rows whose name holds one of these words
"""

import argparse
import warnings
from collections.abc import Iterator

import numpy as np
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression

from benchmarks import nist
from benchmarks.nist import Problem, digits
from tests.solvers.oracles import Exact, powers

HEADER = [
    "problem",
    "regkit",
    "its standard errors",
    "regkit, given the peers' columns",
    "numpy `lstsq`",
    "scikit-learn",
    "with `tol=0`",
    "statsmodels `qr`",
    "its standard errors",
]


def own_problems() -> Iterator[tuple[str, Problem]]:
    """Ordinary data that is hard to fit, with answers from exact rational arithmetic."""
    rng = np.random.default_rng(0)
    u, noise = rng.uniform(size=(60, 3)), rng.normal(size=60)
    for name, X, degree in [
        ("well-conditioned", u, 1),
        ("units from 1e-6 to 1e6", u * [1e-6, 1, 1e6], 1),
        ("an offset of 1.7e9", u + [1.7e9, 0, 0], 1),
        ("columns equal to 9 digits", u[:, :1] + 1e-9 * u, 1),
        ("degree 12 on [0, 1]", u[:, :1], 12),
        ("degree 5 in calendar years", np.arange(1961.0, 2021)[:, None], 5),
    ]:
        y = u.sum(axis=1) + 0.1 * noise
        exact = Exact(powers(X[:, 0], degree) if degree > 1 else X, y)
        yield name, Problem(X, y, True, degree, exact.theta, exact.stderrs())


def row(problem: Problem) -> list[float]:
    _, y, intercept, _, estimates, stderrs = problem
    orders = [np.arange(len(y)), *(np.random.default_rng(k).permutation(len(y)) for k in range(20))]
    ours = [nist.solve(problem, order) for order in orders]
    rounded = nist.with_rounded_powers(problem)
    Phi = rounded.X
    try:
        level = digits(nist.solve(rounded)[0], estimates)
    except ValueError:
        level = 0
    A = np.column_stack([np.ones(len(y))] * intercept + [Phi])
    models = [LinearRegression(fit_intercept=intercept, **more) for more in ({}, {"tol": 0})]
    fits = [model.fit(Phi, y) for model in models]
    try:
        fit = sm.OLS(y, A).fit(method="qr")
        statsmodels = [digits(fit.params, estimates), digits(fit.bse, stderrs)]
    except np.linalg.LinAlgError:
        statsmodels = [0, 0]
    return [
        min(digits(found, estimates) for found, _ in ours),
        min(digits(found, stderrs) for _, found in ours),
        level,
        digits(np.linalg.lstsq(A, y)[0], estimates),
        *(digits([*[fit.intercept_] * intercept, *fit.coef_], estimates) for fit in fits),
        *statsmodels,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*")
    words = [word.lower() for word in parser.parse_args().words] or [""]
    warnings.simplefilter("ignore")  # the peers warn about conditioning
    tables = {"Exact answers": list(own_problems())}
    if nist.FOLDER.is_dir():
        tables = {"NIST StRD": [(name, nist.load(name)) for name in nist.NAMES]} | tables
    else:
        print("NIST's sets are left out: set NIST_STRD to the folder of their .dat files.")
    for title, problems in tables.items():
        chosen = [(n, p) for n, p in problems if any(w in f"{title} {n}".lower() for w in words)]
        if chosen:
            print(f"\n### {title}\n\n| {' | '.join(HEADER)} |\n{'|---' * len(HEADER)}|")
        for name, problem in chosen:
            print(f"| {name} | {' | '.join(f'{value:.1f}' for value in row(problem))} |")


if __name__ == "__main__":
    main()
