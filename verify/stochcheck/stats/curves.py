"""Slopes of curves that are all measured on the same runs.

Points of such a curve are strongly correlated, so a textbook regression's errors are far too small. Here every
statistic carries each run's influence on it (the delta method), and the runs are independent.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Statistic:
    value: float
    influence: np.ndarray

    def __add__(self, other: Statistic) -> Statistic:
        return Statistic(self.value + other.value, self.influence + other.influence)

    def __sub__(self, other: Statistic) -> Statistic:
        return self + other * -1

    def __mul__(self, factor: float) -> Statistic:
        return Statistic(self.value * factor, self.influence * factor)

    @property
    def error(self) -> float:
        runs = len(self.influence)
        return float(self.influence.std(ddof=1) / np.sqrt(runs)) if runs > 1 else 0.0

    def low(self, z: float) -> float:
        return self.value - z * self.error

    def high(self, z: float) -> float:
        return self.value + z * self.error


@dataclass(frozen=True)
class Curve:
    """The logarithm of a positive quantity at each checkpoint, and the influence of each run on that."""

    log: np.ndarray
    influence: np.ndarray

    @classmethod
    def of_mean(cls, values: np.ndarray) -> Curve:
        """Of the mean's absolute value."""
        level = values.mean(1)
        return cls(np.log(abs(level)), values / level[:, None] - 1)

    @classmethod
    def of_quantile(cls, values: np.ndarray, level: float) -> Curve:
        reach = min(level, 1 - level) * min(0.5, 2 * values.shape[1] ** -0.25)
        low, middle, high = np.log(
            np.quantile(values, [level - reach, level, level + reach], axis=1, method="inverted_cdf")
        )
        above = np.log(values) > middle[:, None]
        return cls(middle, (above - above.mean(1, keepdims=True)) * ((high - low) / (2 * reach))[:, None])

    def __getitem__(self, points: Any) -> Curve:
        return Curve(self.log[points], self.influence[points])

    def over(self, log_envelope: np.ndarray) -> Curve:
        return Curve(self.log - log_envelope, self.influence)

    @property
    def errors(self) -> np.ndarray:
        runs = self.influence.shape[1]
        return self.influence.std(1) / np.sqrt(max(runs - 1, 1))

    def decay(self, clock: np.ndarray) -> Statistic:
        """Minus the least-squares slope against `clock`."""
        centred = clock - clock.mean()
        weights = -centred / (centred @ centred)
        return Statistic(float(weights @ self.log), weights @ self.influence)


@dataclass(frozen=True)
class Trend:
    """A decay exponent that may still be moving: its value in each half of a window, and where it is heading.

    [low, high] covers both the early exponent and the projected one, so drift widens it as noise does.
    """

    early: Statistic
    late: Statistic
    whole: Statistic
    low: float
    high: float
    noise: float  # the part of the half-width that more runs would shrink
    drift: float  # the least part of the width that they would not

    @classmethod
    def of(cls, curve: Curve, clock: np.ndarray, z: float, margin: float, fading: bool = False) -> Trend:
        """`fading` says that any bias dies like a power of n. A small drift is then history, and needs less reach."""
        first, second = halves(clock)
        early, late = curve[first].decay(clock[first]), curve[second].decay(clock[second])
        fading = fading and abs((late - early).value) - 2 * (late - early).error <= margin
        # The slowest bias that we allow for fades like 1/ln n. This reach makes margin and drift together cover it.
        product = min(margin * (clock[second].mean() - clock[first].mean()), 1)
        projected = late + (late - early) * (max(1, (1 - product) ** 2 / (4 * product)) / (2 if fading else 1))
        past = late if fading else early
        low, high = min(past.low(z), projected.low(z)), max(past.high(z), projected.high(z))
        if len(clock[second]) >= 9:  # a change in the last quarter alone would hide in the late half's slope
            end = halves(clock[second])[1]
            last = curve[second][end].decay(clock[second][end])
            low, high = min(low, last.high(2)), max(high, last.low(2))
        spread = projected - past
        return cls(
            early,
            late,
            curve.decay(clock),
            low,
            high,
            z * projected.error,
            max(abs(spread.value) - 3.5 * spread.error, 0),
        )

    @property
    def width(self) -> float:
        return self.high - self.low


def halves(clock: np.ndarray) -> tuple[slice, slice]:
    """The two halves of a window, which share their middle point."""
    middle = int(np.clip(np.argmin(abs(clock - (clock[0] + clock[-1]) / 2)), 1, len(clock) - 2))
    return slice(None, middle + 1), slice(middle, None)
