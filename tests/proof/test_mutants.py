"""Break each step of each lecture in small ways: no false mutant may be proved."""

import random
from collections import Counter
from pathlib import Path

import nbformat
import pytest

from regkit.proof import check
from regkit.proof.language.clock import OutOfTime
from tests.proof.judging import judgements, timed_proof
from tests.proof.mutations import mutants
from tools.claims import claims

LECTURES = sorted((Path(__file__).parents[2] / "lectures").glob("[0-9][0-9]*.ipynb"))


def shown_steps(lecture):
    outputs = (o for cell in nbformat.read(lecture, 4).cells for o in cell.get("outputs", []))
    chains = (o.get("metadata", {}).get("regkit", {}) for o in outputs)
    return sum(len(c["steps"]) - 1 for c in chains if "steps" in c and not c.get("cited"))


@pytest.mark.parametrize("lecture", LECTURES, ids=lambda path: path.stem)
def test_no_false_mutant_is_proved(lecture):
    steps = [claim for claim in claims(lecture) if claim.status == "proved"]
    assert len(steps) >= shown_steps(lecture), "a derivation depends on data, so it was missed"
    rng, seen = random.Random(0), Counter()
    for step in steps:
        # The core goes first and alone: `check` would refute most mutants without asking it.
        proof, needed = timed_proof(step.statement, list(step.given), seconds=10)
        assert proof is not None, step
        for kind, claim, given in mutants(step.statement, list(step.given), rng):
            try:  # a search for a false claim need not end, but gets longer than the true one took
                assumptions, _ = timed_proof(claim, given, seconds=0.01 + 2 * needed)
            except OutOfTime:
                seen["cut short"] += 1
                continue
            if assumptions is None:
                seen["not proved"] += 1
                continue
            results = judgements(claim, given + assumptions)
            assert all(results), f"{kind}: proved {claim}, given {given}"
            seen["true" if results else "empty"] += 1
            assert results or not check(claim, given=given, seconds=0.2), (claim, given)
    print(dict(seen))  # shown by pytest -s
    assert seen["not proved"] >= len(steps) / 2  # refusals of its own, not the clock's
