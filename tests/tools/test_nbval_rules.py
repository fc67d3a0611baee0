import pytest
from nbformat.v4 import new_output

from tools.nbval_rules import comparable


def printed(text, **metadata):
    data = {"text/plain": text, "text/latex": rf"$\displaystyle {text}$"}
    return comparable(new_output("display_data", data, metadata=metadata))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("(-w*x[i] + y[i])**2/(2*lambda)", "(y[i] - w*x[i])**2/(2*lambda)"),
        (r"Eq(\hat w, -a*b*c/2 + 1)", r"Eq(\hat w, 1 - a*b*c/2)"),
        ("Matrix([\n[-4 + pi, 1]])", "Matrix([\n[pi - 4,  1]])"),
    ],
)
def test_sympy_may_reorder_terms_but_the_checker_may_not(one, other):
    assert printed(one) == printed(other)
    assert printed(one, regkit={}) != printed(other, regkit={})


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a - b", "b - a"),
        ("a - (b + c)", "a - b + c"),
        ("a/b", "b/a"),
        ("(-a)**2", "-a**2"),
        ("a + b*c", "(a + b)*c"),
        ("Matrix([[1, 2]])", "Matrix([[2, 1]])"),
        ("2*x + 3", "3*x + 2"),
        ("x_{1} + 1", "x_{2} + 1"),
    ],
)
def test_a_different_formula_still_differs(one, other):
    assert printed(one) != printed(other)
