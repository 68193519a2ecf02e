"""Where a slope or a level that is still moving may end up."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from stochcheck.stats.curves import Curve, Statistic, parts

CLEAR = 3.5  # standard errors at which a change is taken to be real: a false alarm once in 2,000
_NEGLIGIBLE = 1e-7  # a change of slope that round-off could give
_UNDIMINISHED = 0.9  # a rise that keeps this share of the one before may go on for ever, as a logarithm's does
_REACH = 8  # a rise that has not been ruled out must leave room for this many more like it: 32 octaves
_OVERSHOOT = (
    1.5  # what is left of a rise must exceed the room by this factor; a rise that only closes the gap never does
)


@dataclass(frozen=True)
class Trend:
    """A decay exponent in each half of a window, and an interval [low, high] for its final value."""

    early: Statistic
    late: Statistic
    low: float
    high: float
    noise: float  # the part of the half-width that more runs would shrink
    drift: float  # the part of the width that they would not

    @classmethod
    def of(cls, curve: Curve, clock: np.ndarray, z: float, age: float = 0.0, rising_only: bool = False) -> Trend:
        """The interval covers the late slope, and as much change again as there was between the halves.

        Change that is clearly real is followed further, as if it faded only like 1/ln n, where ln n is `age` now.
        A factor log n makes an exponent rise in that way; one that falls so is rare.
        """
        first, second = parts(clock, 2)
        early, late = curve.decay(clock, first), curve.decay(clock, second)
        change, gap = late - early, clock[second].mean() - clock[first].mean()
        projected, tail = late + change, change.beyond(2) * max(age / gap - 2, 0)
        tail = max(tail, 0) if rising_only else tail
        low, high = min(late.low(z), projected.low(z) + tail), max(late.high(z), projected.high(z) + tail)
        if len(clock[second]) >= 5:  # a change in the last quarter alone would hide in the late half's slope
            last = curve.decay(clock, parts(clock, 4)[-1])
            low, high = min(low, last.high(CLEAR)), max(high, last.low(CLEAR))
        return cls(early, late, low, high, z * projected.sampling_error, abs(change.beyond(CLEAR)) + abs(tail))

    @property
    def width(self) -> float:
        return self.high - self.low


def bending(curve: Curve, clock: np.ndarray, count: int = 4, room: float = 0.0) -> int:
    """+1 if the decay is speeding up at an undiminished pace, −1 if it is slowing so, and otherwise 0.

    A term that is taking over bends the curve in this way long before it moves the slope by much. If it is to use up
    some `room` in the exponent, its bend must be seen to grow with that exponent too.
    """
    if len(clock) <= count:
        return 0
    stretches = parts(clock, count)
    slopes, middles = [curve.decay(clock, part) for part in stretches], [clock[part].mean() for part in stretches]
    *before, last = ((b - a) * (1 / gap) for (a, b), gap in zip(pairwise(slopes), np.diff(middles), strict=True))
    real, sign = abs(last.beyond(CLEAR)) > _NEGLIGIBLE, int(np.sign(np.nan_to_num(last.value)))
    growth = (last - before[-1] * (_UNDIMINISHED * np.exp(room * (middles[-1] - middles[-2])))) * sign
    return sign if real and (growth.low(1) if room else growth.value) >= 0 else 0


@dataclass(frozen=True)
class Approach:
    """A mean that must stay under 0, read at five steps that are an octave apart."""

    last: Statistic
    early: Statistic  # its rise over the first two octaves
    late: Statistic  # and over the last two
    regular: bool  # each octave's rise is about the same multiple of the one before, unlike readings of a sawtooth

    @classmethod
    def of(cls, values: np.ndarray) -> Approach:
        """`values` has shape (5, runs)."""
        levels = [Statistic.of_mean(row) for row in values]
        low, high = np.array([((b - a).low(CLEAR), (b - a).high(CLEAR)) for a, b in pairwise(levels)]).T
        low = np.maximum(low, 0)
        between = (low[1:-1] ** 2 <= 2 * high[:-2] * high[2:]) & (2 * high[1:-1] ** 2 >= low[:-2] * low[2:])
        return cls(levels[4], levels[2] - levels[0], levels[4] - levels[2], bool(np.all(high >= 0) and between.all()))

    @property
    def still_to_come(self) -> float:
        """The rest of a clear rise or fall, if it goes on dying out as it has. If it is not dying out, infinity."""
        total, sign = self.early + self.late, np.sign(self.late.value)
        clear = max(sign * total.beyond(CLEAR), sign * self.late.beyond(CLEAR))
        if clear <= _NEGLIGIBLE * abs(self.last.value) or not self.late.beyond(2):
            return 0.0
        if sign * self.late.value >= _UNDIMINISHED * sign * self.early.value:
            return float(sign * np.inf)
        return self.late.value**2 / (self.early.value - self.late.value)

    @property
    def closing_in(self) -> bool:
        return self.still_to_come > _OVERSHOOT * max(-self.last.value, 0)

    def may_close_in(self, tolerance: float) -> bool:
        """A rise that cannot be seen has not been ruled out either, unless it would be small or leave much room."""
        unseen = self.late.low(CLEAR) <= 0 < self.late.high(2)
        return unseen and (self.early + self.late).high(2) > max(-self.last.value / _REACH, tolerance)
