"""One verdict on a claim of known truth."""

from typing import NamedTuple

from stochcheck.verdict import Verdict


class Trial(NamedTuple):
    case: str
    truth: bool
    rule: str
    verdict: Verdict
