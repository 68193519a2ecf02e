"""No statement of known truth gets the wrong verdict, and only those listed here stay open."""

from pathlib import Path

import pytest

import stochcheck as sc
from stochcheck.runner.discovery import claims_in
from stochcheck.runner.loading import load_file

FILES = sorted(Path(__file__).with_name("known").glob("*.py"))
CLAIMS = {claim.id: claim for file in FILES for claim in claims_in(load_file(file))}
MAY_STAY_OPEN = {
    # The budget holds too few of the rare events.
    "true/one-step-lsvrg-anchor",
    "true/mean-at-outliers",
    "true/increasing-projection-helps",
    "false/prob-double-well",
    # The mean lies in runs that no sample has.
    "false/bound-infinite-variance",
    "false/limit-multiplicative",
    # The start fades like 1/√log n.
    "true/dist-critical-step",
}


@pytest.mark.parametrize("name", CLAIMS)
def test_verdict(name):
    right = "supported" if name.startswith("true/") else "refuted"
    outcome = sc.check(CLAIMS[name])
    assert outcome.verdict in ({right, "inconclusive"} if name in MAY_STAY_OPEN else {right}), outcome
    assert outcome.verdict != "inconclusive" or outcome.instances[0].evidence[0].remedy
