"""Confidence bounds for a probability, a mean and a quantile."""

from typing import Any

import numpy as np
from scipy import special


def critical_value(alpha: float, runs: int) -> float:
    return float(-special.stdtrit(runs - 1, alpha)) if runs > 1 else 0.0


def binomial(count: Any, runs: int, alpha: float) -> tuple[Any, Any]:
    """Clopper and Pearson's exact bounds."""
    low = np.where(count > 0, special.betaincinv(np.maximum(count, 1), runs - count + 1, alpha), 0.0)
    high = np.where(count < runs, special.betaincinv(count + 1, np.maximum(runs - count, 1), 1 - alpha), 1.0)
    return low[()], high[()]


def mean(values: np.ndarray, alpha: float) -> tuple[Any, Any, Any]:
    """The mean along axis 1 and its bounds. The side of the long tail is widened by Edgeworth's first term."""
    runs = values.shape[1]
    centre = values.mean(1)
    if runs == 1:
        return centre, centre, centre
    spread, z = values.std(1, ddof=1), critical_value(alpha, runs)
    standard = (values - centre[:, None]) / np.where(spread > 0, spread, 1)[:, None]
    shift = np.mean(standard * standard * standard, 1) * (2 * z * z + 1) / (6 * np.sqrt(runs))
    error = spread / np.sqrt(runs)
    return centre, centre - error * (z + 1.5 * np.maximum(-shift, 0)), centre + error * (z + 1.5 * np.maximum(shift, 0))


def quantile(at_least: np.ndarray, at_most: np.ndarray, level: float, alpha: float) -> tuple[float, float]:
    """Exact bounds from order statistics, when each run's value is known only to lie between two numbers."""
    first, last = _ranks(len(at_least), level, alpha)
    low = np.sort(at_least)[first] if first >= 0 else -np.inf
    return float(low), float(np.sort(at_most)[last] if last < len(at_most) else np.inf)


def median(values: np.ndarray, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    """Bounds along axis 1. Too few runs for `alpha` give their extremes."""
    first, last = np.clip(_ranks(values.shape[1], 0.5, alpha), 0, values.shape[1] - 1)
    ordered = np.partition(values, (first, last), axis=1)
    return ordered[:, first], ordered[:, last]


def _ranks(runs: int, level: float, alpha: float) -> tuple[int, int]:
    if runs == 1:
        return 0, 0
    below = special.bdtr(np.arange(runs), runs, level)  # the chance that the quantile lies under each sorted value
    return int(np.searchsorted(below, alpha, "right")) - 1, int(np.searchsorted(below, 1 - alpha))
