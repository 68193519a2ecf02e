"""No statement of known truth gets the wrong verdict, and only those with a note to that effect stay open."""

from pathlib import Path

import pytest

import stochcheck as sc
from stochcheck.runner.discovery import claims_in
from stochcheck.runner.loading import load_file

FILES = sorted(Path(__file__).with_name("known").glob("*.py"))
CLAIMS = {claim.id: claim for file in FILES for claim in claims_in(load_file(file))}


@pytest.mark.parametrize("name", CLAIMS)
def test_verdict(name):
    right = "supported" if name.startswith("true/") else "refuted"
    outcome = sc.check(CLAIMS[name])
    assert outcome.verdict in ({right, "inconclusive"} if CLAIMS[name].note == "may stay open" else {right}), outcome
    assert outcome.verdict != "inconclusive" or outcome.instances[0].evidence[0].remedy
