import dataclasses
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

import regkit as rk
from tests.solvers.problems import area, baths, e, every_method, x, y


@every_method
def test_a_fit_neither_changes_nor_keeps_its_inputs(method):
    X, target = np.column_stack([x, baths]), y.copy()
    fit, expected = method(X, target), method(X.copy(), y)
    assert_array_equal(X, np.c_[x, baths])
    assert_array_equal(target, y)
    X[:], target[:] = 0, 0
    alive = [weakref.ref(X), weakref.ref(target)]
    del X, target
    gc.collect(0)
    assert [reference() for reference in alive] == [None, None]
    assert_array_equal(fit.residuals, expected.residuals)
    assert_array_equal(fit.predict([[2, 2]]), expected.predict([[2, 2]]))


@every_method
def test_a_fit_is_immutable_and_can_be_pickled(method):
    fit = method(x, y)
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.residuals = y
    for name in dir(fit):
        if not name.startswith("_") and isinstance(value := getattr(fit, name), np.ndarray):
            assert not value.flags.writeable, name
    assert_array_equal(pickle.loads(pickle.dumps(fit)).predict(x), fit.predict(x))


def test_a_path_copies_its_lams():
    lams = np.array([1.0, 2.0])
    path = rk.ridge_path(x, y, lams)
    lams[:] = 0
    assert path.lams.tolist() == [1, 2]
    assert not path.coefs.flags.writeable


def test_the_text_display():
    assert repr(rk.ols(pd.Series(x, name="age"), y)).splitlines() == [
        "Least squares: n = 8, R² = 0.9401, sigma = 1.423",
        "                 coef  stderr      t       p",
        "(intercept)  0.285714   1.109  0.258    0.81",
        "age           2.13095  0.2196    9.7  <0.001",
    ]


@every_method
def test_displays_do_not_depend_on_rounding(method):
    X = np.c_[x / 10, e]
    for target in (y, 0.3 * x, 0.015625 * x + 1, (x - 4.5) ** 2):
        nudged = target * (1 + 2e-16 * np.sign(np.sin(x)))
        fit, other = method(X, target), method(X, nudged)
        assert repr(fit) == repr(other)
        assert fit._repr_html_() == other._repr_html_()
        assert "e-1" not in repr(fit).replace("< 1e-10", "")


def test_names_stay_text_in_html():
    html = rk.ols(pd.DataFrame({"<script>": area, "$a$": baths}), y)._repr_html_()
    assert "&lt;script&gt;" in html and "<script>" not in html and "$a$" not in html


def test_a_long_table_is_cut_short():
    X = np.random.default_rng(0).normal(size=(8, 500))
    assert "471 more" in repr(rk.ridge(X, y, 1))
    assert len(repr(rk.lasso(X, y, 1)).splitlines()) <= 10
    assert "Least 4-fold mean squared error" in repr(rk.lasso_path(X, y, folds=4))


def test_threads_give_the_same_fit_and_are_handed_back():
    rng = np.random.default_rng(0)
    X, target = rng.normal(size=(60_000, 12)), rng.normal(size=60_000)
    with threadpool_limits(1):
        expected = rk.ols(X, target)
    with threadpool_limits(2), ThreadPoolExecutor(3) as pool:
        before = threadpool_info()
        for fit in pool.map(lambda _: rk.ols(X, target), range(4)):
            assert_allclose(fit.residuals, expected.residuals, atol=1e-13)
        with pytest.raises(ValueError, match="dependent"):
            rk.ols(np.c_[X, X], target)
        assert threadpool_info() == before


def test_a_distant_row_does_not_change_the_other_predictions():
    t = np.linspace(100, 101, 40)
    fit = rk.ols(t, np.sin(6 * t), features=rk.polynomial(5), intercept=False)
    assert_allclose(fit.predict([100.5, 1e6])[0], fit.predict(100.5), 1e-13)
    assert_allclose(fit.leverage([100.5, 1e6])[0], fit.leverage(100.5), 1e-13)


def test_a_path_says_when_its_lams_stop_too_soon():
    assert "best lam is smaller" in repr(rk.ridge_path(x, y, [1000, 100, 300]))
    assert "best lam is larger" in repr(rk.ridge_path(x, e, [1, 10, 100]))
    assert "falling" not in repr(rk.ridge_path(x, y)) + repr(rk.ridge_path(x, e))
