"""Deciding on an exponent from an interval for its excess: how much faster than claimed something shrinks."""

import math
from dataclasses import dataclass
from enum import Enum

from stochcheck.stats.trends import Trend
from stochcheck.verdict import Want

# Papers argue over 1/4, 2/7 and 1/3, which are 0.036 and 0.048 apart.
SUPPORT = 0.03  # support needs every exponent that is slower than the claimed one by this much to be ruled out
REFUTE = 0.012  # a refutation needs a shortfall of this much, which leaves room for bias that the window did not show
NEGLIGIBLE = 0.004  # an interval that misses the claimed exponent by more than this excludes it
LOOSE = 0.1  # with this much to spare, the instance says little about the claim


class Finding(Enum):
    HOLDS = "holds"
    TOO_SLOW = "too slow"
    TOO_FAST = "too fast"
    OPEN = "open"


@dataclass(frozen=True)
class Excess:
    """`bending` is +1 or −1 if the excess is rising or falling with no sign of an end, and otherwise 0."""

    low: float
    high: float
    bending: int = 0


def decide_exponent(excess: Excess, two_sided: bool) -> Finding:
    if excess.high < -REFUTE and excess.bending <= 0:
        return Finding.TOO_SLOW
    if two_sided and excess.low > REFUTE and excess.bending >= 0:
        return Finding.TOO_FAST
    fast_enough = excess.low > -SUPPORT and excess.high >= -NEGLIGIBLE and excess.bending >= 0
    slow_enough = excess.high < SUPPORT and excess.low <= NEGLIGIBLE and excess.bending <= 0
    return Finding.HOLDS if fast_enough and (slow_enough or not two_sided) else Finding.OPEN


def what_would_decide(excess: Excess, two_sided: bool, trend: Trend) -> Want:
    """More runs narrow an interval towards its estimate. They do not stop it moving."""
    low, high = min(excess.low + trend.noise, trend.late.value), max(excess.high - trend.noise, trend.late.value)
    open_anyway = decide_exponent(Excess(low, high, excess.bending), two_sided) is Finding.OPEN
    return "steps" if ((excess.bending or trend.drift) and open_anyway) or trend.noise < NEGLIGIBLE else "runs"


def tidy(claimed: float) -> float:
    """Without the round-off of fitting it to the envelope."""
    return round(claimed, 9) + 0.0


def looseness(least_excess: float) -> str:
    if not least_excess > LOOSE:
        return ""
    return "; the instance is not tight" + (f", with {least_excess:.2g} to spare" if least_excess < math.inf else "")
