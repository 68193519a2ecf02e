"""Does a distance shrink to 0, level off or grow? Decided from its decay exponent over a window."""

from dataclasses import dataclass

import numpy as np

from stochcheck.laws.fates import Fate
from stochcheck.stats.curves import Curve
from stochcheck.stats.trends import CLEAR, Trend, bending
from stochcheck.verdict import Want

SHRINKS = 0.03  # the least decay exponent that counts as tending to 0
LEVEL = 0.02  # and the most that counts as levelling off, if it cannot be told from 0 or is dying out
_HALTING = 0.7  # the share of its exponent that a decay keeps from one half of the window to the next
_NEGLIGIBLE = 1e-6  # an exponent that round-off could give
_FIRST_STEP = 8


@dataclass(frozen=True)
class Settling:
    fate: Fate
    trend: Trend
    wants: Want

    @property
    def exponent(self) -> str:
        return f"{self.trend.late.value:.3f} [{self.trend.low:.3f}, {self.trend.high:.3f}]"


def last_octaves(n: np.ndarray, octaves: int, after: int = 0) -> slice:
    first = max(n[-1] / 2**octaves, min(_FIRST_STEP, n[-1] / 8), min(2 * after, n[-1] / 8))
    return slice(int(np.searchsorted(n, first)), len(n))


def settling(curve: Curve, clock: np.ndarray, z: float) -> Settling:
    trend, bend = Trend.of(curve, clock, z), bending(curve, clock)
    fate = decide_fate(trend, curve.decay(clock).high(z), bend, z)
    moving = bend or trend.drift or trend.late.low(CLEAR) > 0 or trend.noise < LEVEL / 4
    return Settling(fate, trend, "steps" if moving else "runs")


def decide_fate(trend: Trend, most_overall: float, bend: int, z: float) -> Fate:
    """Decay that is slow, but measurable and steady, may yet reach the limit. So may a curve that is bending down."""
    if trend.low > SHRINKS and bend >= 0:
        return Fate.VANISHES
    if bend > 0:
        return Fate.UNCLEAR
    if trend.late.high(z) < -SHRINKS:
        return Fate.GROWS
    halting = trend.late.high(z) < LEVEL and (trend.early * _HALTING - trend.late).low(2) > 0
    flat = min(most_overall, trend.late.high(z)) < LEVEL and trend.late.low(2) <= _NEGLIGIBLE
    return Fate.LEVELS_OFF if halting or flat else Fate.UNCLEAR
