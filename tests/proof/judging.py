"""The two sides of a soundness test: what the core proves, and what is true."""

from contextlib import suppress

from regkit.proof.core.prover import prove
from regkit.proof.language.clock import Undecided, time_limit
from regkit.proof.witness.sampling import Search
from tests.proof.oracle import NoValue, Oracle


def core_proof(claim, given, seconds=0.03):
    """The core alone, since `check` would hide its errors by evaluating first."""
    with suppress(Undecided), time_limit(seconds):
        return prove(claim, given)
    return None


def judgements(claim, given=(), wanted=3):
    """Whether the claim holds, at each of several instances where it has a value."""
    search, results = Search(claim, list(given)), []
    for sizes in [(1, 1), (2, 2), (1, 3)] + [(2, 3)] * 20:
        if len(results) < wanted and (instance := search.attempt(*sizes)):
            oracle = Oracle.at(instance)
            with suppress(NoValue):
                if all(map(oracle.holds, given)):
                    results.append(oracle.holds(claim))
    return results
