import pytest

from regkit.proof import (
    Definitions,
    Derivation,
    Eq,
    ShapeError,
    StepError,
    check,
    define,
    grad,
    index,
    log,
    matrix,
    ones,
    scalar,
    sizes,
    sqnorm,
    summation,
    vector,
)  # fmt: skip
from regkit.proof.reports.chain_layout import PAGE
from regkit.proof.text.printing import latex

n, d = sizes("n d")
X, y, w, one, i = matrix("X", n, d), vector("y", n), vector("w", d), ones(n), index("i", n)
a, b = scalar("a"), scalar("b")
L = define("L", sqnorm(y - X @ w), w)


def markdown(derivation):
    return derivation._repr_mimebundle_()[0]["text/markdown"]


def test_the_page_shows_what_was_written_with_its_reasons_and_standing():
    page = markdown(Derivation((X.T @ X).I @ X.T @ X @ w, title="Cancel").equals(w, "invert $X$"))
    assert r"(X^\top X)^{-1} X^\top X w &= w && \text{invert }{X}" in page
    assert page.startswith("**Cancel.**")
    assert page.endswith(r"**Proved** for all $n$ and $d$, provided that $X^\top X$ is invertible.")


def test_a_wrong_step_names_itself_and_teaches():
    start = Derivation(grad(L, w), title="Gradient").equals(-2 * X.T @ (y - X @ w), "chain rule")
    with pytest.raises(StepError) as error:
        start.equals(2 * X.T @ X @ w - X.T @ y, "multiply out")
    message = str(error.value)
    assert message.startswith('step 2 (multiply out) of "Gradient" is wrong')
    assert "-2 Xᵀ (y - X w) = 2 Xᵀ X w - Xᵀ y" in message
    assert "Left side minus right side is -Xᵀ y" in message
    assert "Counterexample: n = 1; d = 1" in message


def test_an_unknown_step_raises_too():
    with pytest.raises(StepError, match="could not be proved"):
        Derivation(a, given=[Eq(b, 1), Eq(b, 2)]).equals(b, "anything follows")


def test_an_ill_shaped_step_names_itself():
    with pytest.raises(ShapeError, match=r"step 1 \(oops\): cannot compare"):
        Derivation(X @ w).equals(w, "oops")


def test_iff_is_checked_both_ways():
    start = Derivation(Eq(X @ w, y))
    assert start.implies(Eq(X.T @ X @ w, X.T @ y), "multiply").result is Eq(X.T @ X @ w, X.T @ y)
    with pytest.raises(StepError, match="is wrong"):
        start.iff(Eq(X.T @ X @ w, X.T @ y), "multiply")


def test_the_result_has_the_relation_that_the_steps_add_up_to():
    chain = Derivation(a**2 + 1).equals(1 + a**2, "swap").at_least(1, "a square")
    assert chain.result is (a**2 + 1 >= 1)
    assert chain.exceeds(0, "count").result is (a**2 + 1 > 0)
    with pytest.raises(ValueError, match="both up and down"):
        chain.at_most(2, "count")


def test_assumptions_of_different_steps_must_hold_together():
    chain = Derivation(0 * log(a)).equals(0, "a > 0")
    with pytest.raises(StepError, match="could not be proved"):
        chain.equals(0 * log(-a), "a < 0")


def test_a_reason_stays_text():
    assert r"\text{100}\%\text{ }\&\text{ }\}" in markdown(Derivation(a).equals(a, "100% & }"))


def test_a_long_sum_is_broken_between_its_terms():
    terms = [scalar(f"c_{k}") * y.T @ X @ w for k in range(PAGE // 4)]
    rows = Derivation(a - a).equals(sum(t - t for t in terms), "cancel")._repr_mimebundle_()[1]
    assert rows["regkit"]["steps"][0].count(r"\qquad") >= 3


@pytest.mark.parametrize(
    "e, written",
    [
        (X.T @ one @ one.T @ X, r"X^\top \mathbf{1} \mathbf{1}^\top X"),
        (a - (b - a), "a - (b - a)"),
        (a * -b, "a (-b)"),
        ((-a) ** 2, "(-a)^2"),
        (-(a**2), "-a^2"),
        (-(a + b), "-(a + b)"),
        (2 * (a / b) * 3, r"2 \frac{a}{b} \cdot 3"),
        ((X.T @ X).inv().T, r"((X^\top X)^{-1})^\top"),
        ((y.T @ y) * X, r"(y^\top y) X"),
        (log(a) * b, r"(\log a) b"),
        (log(a * b), r"\log (a b)"),
        (summation(y[i] + a, i), r"\sum_{i=1}^{n} (y_{i} + a)"),
        (summation(y[i], i) * a, r"\left(\sum_{i=1}^{n} y_{i}\right) a"),
        (a * summation(y[i], i) * b, r"\left(a \sum_{i=1}^{n} y_{i}\right) b"),
        (X[i].T @ w, r"x_{i}^\top w"),
        (matrix("Phi", n, d)[i].T, r"\phi_{i}^\top"),
        (define("k(x_i, x_0)", a), "k(x_i, x_0)"),
        (vector("w^*", d).T, r"{w^{\ast}}^\top"),
        (L(2 * w), "L(2 w)"),
        (L.subs({y: 2 * y}), r"\lVert 2 y - X w \rVert^2"),  # no longer L
    ],
)
def test_brackets_keep_the_meaning(e, written):
    assert latex(e) == written


def test_definitions_show_name_and_value():
    assert r"L(w) = \lVert y - X w \rVert^2" in Definitions(L)._repr_markdown_()


def test_a_verdict_shows_its_declared_conditions():
    lam = scalar("lambda", positive=True)
    assert check(lam + a**2 > 0)._repr_markdown_().startswith(r"Given $\lambda > 0$")
