"""Slopes of curves that are all measured on the same runs.

Points of such a curve are strongly correlated, so a textbook regression's errors are far too small. Here every
statistic carries each run's influence on it (the delta method), and the runs are independent.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

_ROUGHNESS_ORDER = 4  # differences of this order leave next to nothing of a smooth curve
_MEDIAN_OF_A_NORMAL = 0.6745  # of its absolute value


@dataclass(frozen=True)
class Statistic:
    """`influence` has a term for each run. `scatter` has one for each point of a curve that is rough in itself."""

    value: float
    influence: np.ndarray
    scatter: np.ndarray | float = 0.0

    @classmethod
    def of_mean(cls, values: np.ndarray) -> Statistic:
        return cls(float(values.mean()), values)

    def __add__(self, other: Statistic) -> Statistic:
        return Statistic(self.value + other.value, self.influence + other.influence, self.scatter + other.scatter)

    def __sub__(self, other: Statistic) -> Statistic:
        return self + other * -1

    def __mul__(self, factor: float) -> Statistic:
        return Statistic(self.value * factor, self.influence * factor, self.scatter * factor)

    @property
    def sampling_error(self) -> float:
        runs = len(self.influence)
        return float(self.influence.std(ddof=1) / np.sqrt(runs)) if runs > 1 else 0.0

    @property
    def error(self) -> float:
        return float(np.hypot(self.sampling_error, np.linalg.norm(self.scatter)))

    def beyond(self, z: float) -> float:
        """What is left of the value once z errors are taken off it, towards 0."""
        return float(np.sign(self.value) * max(abs(self.value) - z * self.error, 0))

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

    @cached_property
    def roughness(self) -> float:
        """The scatter of the true curve about a smooth one, as under cycles or a staircase of step sizes."""
        order = _ROUGHNESS_ORDER
        if len(self.log) < 2 * order:
            return 0.0
        differences = Curve(np.diff(self.log, order), np.diff(self.influence, order, axis=0))
        variance = (np.median(abs(differences.log)) / _MEDIAN_OF_A_NORMAL) ** 2 - 2 * np.median(differences.errors) ** 2
        return float(np.sqrt(max(variance, 0) / math.comb(2 * order, order)))

    def decay(self, clock: np.ndarray, part: slice = slice(None)) -> Statistic:
        """Minus the least-squares slope against `clock`, over a part of the curve."""
        centred, weights = clock[part] - clock[part].mean(), np.zeros(len(clock))
        weights[part] = -centred / (centred @ centred)
        influence = weights[part] @ self.influence[part]
        return Statistic(float(weights[part] @ self.log[part]), influence, weights * self.roughness)


def parts(clock: np.ndarray, count: int) -> list[slice]:
    """A window in `count` stretches of about equal length. Neighbours share a point."""
    if count == 2 and len(clock) == 4:  # two points alone would give a needlessly noisy slope
        return [slice(0, 3), slice(1, 4)]
    edges = abs(clock[:, None] - np.linspace(clock[0], clock[-1], count + 1)).argmin(0)
    if np.any(np.diff(edges) < 1):
        edges = np.linspace(0, len(clock) - 1, count + 1).round().astype(int)
    return [slice(first, last + 1) for first, last in pairwise(edges)]
