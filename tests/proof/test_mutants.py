"""Break each step of each lecture in small ways: no false mutant may be proved."""

import random
from collections import Counter
from pathlib import Path

import nbformat
import pytest

from regkit.proof import check
from tests.proof.judging import core_proof, judgements
from tests.proof.mutations import mutants
from tools.claims import claims

LECTURES = sorted((Path(__file__).parents[2] / "lectures").glob("[0-9][0-9]*.ipynb"))


def shown_steps(lecture):
    outputs = (o for cell in nbformat.read(lecture, 4).cells for o in cell.get("outputs", []))
    return sum(len(o.get("metadata", {}).get("regkit", {}).get("steps", [""])) - 1 for o in outputs)


@pytest.mark.parametrize("lecture", LECTURES, ids=lambda path: path.stem)
def test_no_false_mutant_is_proved(lecture):
    steps = [claim for claim in claims(lecture) if claim.status == "proved"]
    assert len(steps) >= shown_steps(lecture), "a derivation depends on data, so it was missed"
    rng, seen = random.Random(0), Counter()
    for step in steps:
        for kind, claim, given in mutants(step.statement, list(step.given), rng):
            # The core goes first and alone: `check` would refute most mutants without asking it.
            assumptions = core_proof(claim, given, seconds=0.01)
            if assumptions is None:
                seen["not proved"] += 1
                continue
            results = judgements(claim, given + assumptions)
            assert all(results), f"{kind}: proved {claim}, given {given}"
            seen["true" if results else "empty"] += 1
            assert results or not check(claim, given=given, seconds=0.2), (claim, given)
    print(dict(seen))  # shown by pytest -s
    assert seen["not proved"] >= len(steps) / 2
