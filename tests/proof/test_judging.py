"""The soundness tests go red when the prover is dead, out of time, or proves everything."""

import pytest

from regkit import proof as p
from regkit.proof.language.clock import OutOfTime, Undecided
from tests.proof import judging, test_mutants


def dead(claim, given):
    return None


def stuck(claim, given):
    raise Undecided("there is no rule")


def late(claim, given):
    raise OutOfTime("the time limit was reached")


def credulous(claim, given):
    return []


@pytest.mark.parametrize("prover", [dead, stuck, late])
def test_a_broken_prover_does_not_pass_for_one_that_refused(prover, monkeypatch):
    monkeypatch.setattr(judging, "prove", prover)
    with pytest.raises((AssertionError, OutOfTime)):
        judging.core_proof(p.scalar("a") ** 2 > 0, [])


@pytest.mark.parametrize("prover", [dead, stuck, late, credulous])
def test_the_mutants_of_a_lecture_expose_a_broken_prover(prover, monkeypatch):
    monkeypatch.setattr(judging, "prove", prover)
    with pytest.raises((AssertionError, OutOfTime)):
        test_mutants.test_no_false_mutant_is_proved(test_mutants.LECTURES[0])
