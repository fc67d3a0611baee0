"""On random expressions, the checker agrees with exact evaluation by stock sympy."""

import random
from contextlib import suppress

import pytest

from regkit.proof import Eq, check, expand
from tests.proof.judging import core_proof, judgements
from tests.proof.mutations import mutants
from tests.proof.oracle import Oracle
from tests.proof.random_expressions import any_expression, expression


def expansions(seed, count, depth):
    rng = random.Random(seed)
    for _ in range(count):
        e = any_expression(rng, depth)
        with suppress(ValueError):
            yield e, expand(e, seconds=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_normal_form_has_the_value_of_its_expression(seed):
    judged = 0
    for e, normal in expansions(seed, 50, depth=2):
        results = judgements(Eq(e, normal))
        assert all(results), f"{e} is not {normal}"
        judged += len(results)
    assert judged > 80


def test_proofs_and_counterexamples_of_perturbed_identities_are_real():
    rng, seen = random.Random(0), {"proved": 0, "refuted": 0, "unknown": 0}
    for e, normal in expansions(10, 60, depth=2):
        for _, claim, _ in [("", Eq(e, normal), []), *mutants(Eq(e, normal), [], rng)]:
            verdict = check(claim, seconds=0.3)
            seen[verdict.status] += 1
            if verdict.status == "proved":
                assert all(judgements(claim, verdict.assumptions)), verdict
            elif verdict.status == "refuted":
                assert not Oracle.at(verdict.instance).holds(claim), verdict
    assert seen["proved"] > 40 and seen["refuted"] > 40


def test_what_the_core_proves_under_random_hypotheses_and_about_signs_is_true():
    rng, proved = random.Random(1), 0
    for _ in range(150):
        a, b = (any_expression(rng, 1) for _ in "ab")
        s, t = (expression(rng, (1, 1), rng.choice([0, 1])) for _ in "st")
        other = expression(rng, a.shape, 0)
        claim, given = rng.choice([
            (Eq(a.T @ a, other.T @ a), [Eq(a, other)]),
            (Eq(a, other), [Eq(s * a, s * other)]),
            (Eq(a, other), [Eq(a.T @ a, a.T @ other)]),
            (s * t >= 0, [s >= 0]),
            (s * t > 0, [s > t, t >= 0]),
            (s * (b.T @ b) >= 0, []),
            (b.T @ b + t**2 * (b.T @ b) > 0, []),
            (abs(s) + t**2 >= s * t, [t >= 1]),
        ])  # fmt: skip
        if (assumptions := core_proof(claim, given)) is not None:
            proved += 1
            assert all(judgements(claim, given + assumptions)), (claim, given)
    assert proved > 30
