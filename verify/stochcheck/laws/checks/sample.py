"""Checks on the runs themselves: divergence, heavy tails, a mean that few runs carry, a live transient."""

import numpy as np

from stochcheck.stats.curves import Curve, Statistic, parts
from stochcheck.stats.tails import effective_share, tail_index
from stochcheck.stats.trends import CLEAR
from stochcheck.verdict import Health

_LEAST_SHARE = 0.1  # of the runs, that must carry a mean. A squared Gaussian has 1/3
_LEAST_TAIL_INDEX = 1.7  # at the low end of its interval. Under 2 there is no variance, and the estimate runs low
_INDEX_FOR_A_MEAN = 1.1  # near 1 there is no mean either, and the sample's can be wrong by any factor
_RUNS_FOR_A_TAIL = 8192  # in a smaller sample, a light tail can look heavy
_RUNS_FOR_A_DECAY = 1024  # with fewer, the mean of even a martingale seems to shrink as its runs die out
_HARMLESS = 0.003  # one run's share of a mean that is too small to move its logarithm
MANY_ALIKE = 2**16  # runs that must all agree before they count as having no spread
_FEWEST_DIFFERENT = 20  # runs that differ from the rest, for their mean to have a standard error
_STEADY, _NEARLY_STEADY = 0.97, 0.6  # shares of its exponent that a decay keeps: not seen to lose, and seen to keep
_OVERFLOW = 1e150  # the square of anything larger is infinite
_SLOWING = 0.99  # the share of its pace that a growth keeps from one checkpoint to the next


def finite(n: np.ndarray, values: np.ndarray) -> Health:
    bad = ~np.isfinite(values.reshape(*values.shape[:2], -1)).all(2)
    if not bad.any():
        return Health(name="divergence", passed=True, detail="every run stayed finite")
    return Health(
        name="divergence",
        passed=False,
        detail=f"{bad.any(0).sum():,} of {bad.shape[1]:,} runs gave inf or NaN, the first by step {n[bad.any(1)][0]:,}",
        remedy="Look for a fault with backend='python', take smaller first steps, or condition on staying near.",
    )


def defined(n: np.ndarray, values: np.ndarray) -> Health:
    """For values that may rightly be infinite."""
    return finite(n, np.where(np.isnan(values), np.nan, 0.0))


def runaway(n: np.ndarray, sizes: np.ndarray, peaks: np.ndarray) -> int | None:
    """A run that overflowed while growing at an undiminished pace.

    Too large a first step can overflow and yet converge in exact arithmetic, but then its growth slows.
    """
    for run in np.flatnonzero((peaks > _OVERFLOW).any(0))[:64]:
        last = int(np.argmin([*(sizes[:, run] < _OVERFLOW), False]))
        growth = (np.diff(np.log(sizes[:last, run] + np.finfo(float).tiny)) / np.diff(n[:last]))[-3:]
        if not (len(growth) == 3 and np.all(growth > 0) and np.all(growth[1:] < _SLOWING * growth[:-1])):
            return int(run)
    return None


def light_tails(values: np.ndarray, of_log: bool = False, allowed_for: bool = False) -> Health:
    """Outliers do no harm if the interval has `allowed_for` them, or if they cannot move a logarithm that is judged."""
    (index, least), mean, runs = tail_index(values), values.mean(1), values.shape[1]
    harmless = of_log and np.all(abs(values - mean[:, None]).max(1) < _HARMLESS * runs * abs(mean))
    passed = bool(least >= _LEAST_TAIL_INDEX or harmless or allowed_for)
    return Health(
        name="tails",
        passed=passed,
        detail=f"tail index {index:.1f}" + ("" if passed else ": a few runs carry the mean, so its error is unknown"),
        remedy="State the claim for a quantile, with sc.quantile.",
        wants="runs" if runs < _RUNS_FOR_A_TAIL or not index else None,
    )


def carried_by_many(values: np.ndarray) -> np.ndarray:
    """Which checkpoints have a mean that does not rest on a small share of the runs.

    Runs that have all reached 0 count only if no earlier mean was carried by a few: others would be yet to arrive.
    """
    share, zero = effective_share(values), ~values.any(1)
    rare = (share < _LEAST_SHARE) & ~zero
    return np.asarray(~rare & ~(zero & np.logical_or.accumulate(rare)))


def seen_until(sizes: np.ndarray) -> int:
    """The number of leading checkpoints whose mean many runs carry."""
    return int(np.argmin([*carried_by_many(sizes), False]))


def shrank_while_seen(n: np.ndarray, distances: np.ndarray) -> Health:
    """Under multiplicative noise every run seen can die out, while the mean stays in runs too rare to see."""
    end = seen_until(distances)
    passed = end == len(n)
    if not passed and end >= 4 and distances.shape[1] >= _RUNS_FOR_A_DECAY:
        last, earlier = (Statistic.of_mean(distances[row]) for row in (end - 1, (end - 1) // 2))
        passed = (last - earlier).high(CLEAR) < 0
    return Health(
        name="rare runs",
        passed=passed,
        detail="the mean shrank for as long as many runs carried it"
        if passed
        else f"a few runs carry the mean from step {n[end]:,}, and it was not seen to shrink before that",
        remedy="State the claim for a quantile or a probability, or path by path.",
        wants="runs" if distances.shape[1] < _RUNS_FOR_A_DECAY else None,
    )


def in_rare_runs(n: np.ndarray, values: np.ndarray, allowed_for: bool) -> tuple[float, Health]:
    """How much of the last mean may lie in runs too rare to see, and whether that can be bounded at all."""
    middle = np.median(values, 1, keepdims=True)
    distances = abs(values - middle)
    if not distances[-1].any():
        # All runs have come to agree. The rest carry at most what they did when last seen, if that was shrinking.
        sizes = distances + abs(middle - values[-1, 0]) * distances.any(1, keepdims=True)
        end = seen_until(sizes)
        return float(sizes[end - 1].mean()) if end < len(n) else 0.0, shrank_while_seen(n, sizes)
    passed = allowed_for or tail_index(values[-1:])[1] >= _INDEX_FOR_A_MEAN
    return 0.0, Health(
        name="rare runs",
        passed=passed,
        detail="none seen" if passed else "a few runs carry the mean, so it may be far larger",
        remedy="State the claim for a quantile or a probability.",
        wants="runs",
    )


def varied(values: np.ndarray) -> Health:
    """Runs that are nearly all alike give an interval of next to no width, which must not refute."""
    values = np.atleast_2d(values)
    runs = values.shape[1]
    different = int(np.sum(values != np.median(values, 1, keepdims=True), 1).max())
    passed = runs == 1 or different >= _FEWEST_DIFFERENT or (not different and runs >= MANY_ALIKE)
    return Health(
        name="spread",
        passed=passed,
        detail="enough to refute with" if passed else f"{runs - different:,} of {runs:,} runs are alike",
        remedy="Use more runs.",
        wants="runs",
    )


def transient_dead(values: np.ndarray, curve: Curve, clock: np.ndarray, decay: Statistic, needed: float) -> Health:
    """Would the error still decay at the `needed` exponent once the start is forgotten?

    While a transient dominates, runs hardly move relative to their mean from one checkpoint to a later one. That
    movement is the fresh noise's share of the state. If it grows with exponent g, the noise floor of a squared error
    decays with exponent `decay` − 2g, and will take over.
    """
    lag = max(len(values) // 4, 1)
    relative = abs(values) / np.exp(curve.log)[:, None]
    movement = abs(relative[lag:] - relative[:-lag]) / (relative[lag:] + relative[:-lag] + np.finfo(float).tiny)
    if values.shape[1] == 1 or len(movement) < 2 or movement.mean(1).min() < 2**12 * np.finfo(float).eps:
        return Health(name="transient", passed=True, detail="no noise to take over")
    growth = Curve.of_mean(movement).decay(clock[lag:])
    growth = Statistic(-growth.value, -growth.influence)
    # The second test allows for metrics of up to fourth degree.
    passed = (decay - growth * 2).low(2) > needed and (decay - growth * 4).high(CLEAR) > needed
    return Health(
        name="transient",
        passed=passed,
        detail="the start no longer sets the decay"
        if passed
        else "a transient may still set the decay, and noise is gaining on it",
        remedy="Start nearer the limit, or use a longer horizon.",
        wants="steps" if growth.low(CLEAR) > 0 else "runs",
    )


def steady_decay(curve: Curve, clock: np.ndarray) -> Health:
    """A distance that is heading for a floor decays ever more slowly, long before it is seen to level off."""
    before, after = (curve.decay(clock, part) for part in parts(clock, 2))
    slowing = (before * _STEADY - after).low(CLEAR) > 0
    passed = not slowing and (after - before * _NEARLY_STEADY).low(2) > 0
    return Health(
        name="floor",
        passed=bool(passed),
        detail="the decay is not slowing"
        if passed
        else f"the exponent has gone from {before.value:.3f} to {after.value:.3f}, as it might above a floor",
        remedy="Use a longer horizon, or start nearer the limit." if slowing else "Use more runs.",
        wants="steps" if slowing else "runs",
    )
