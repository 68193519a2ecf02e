"""Checks on the samples themselves: divergence, heavy tails, the floating-point floor, a live transient."""

import numpy as np

from stochcheck.stats.curves import Curve, Statistic, halves
from stochcheck.stats.tails import effective_share, tail_index
from stochcheck.verdict import Health

ROUND_OFF = 1e-13  # of a curve's own scale
_LEAST_SHARE = 0.1
_LEAST_TAIL_INDEX = 2.0  # under this the metric has no variance, and its standard errors mean nothing
_INDEX_FOR_A_MEAN = 1.2  # near 1 it has no mean either, and the sample's can be wrong by any factor
_MANY_ALIKE = 2**16
_STEADY = 0.97  # the share of its exponent that a decay must keep over two octaves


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


def light_tails(values: np.ndarray, of_log: bool = False) -> Health:
    """Where only the logarithm of the mean is judged, outliers too small to move that do no harm."""
    index, mean = tail_index(values), values.mean(1)
    harmless = of_log and np.all(abs(values - mean[:, None]).max(1) < 0.003 * values.shape[1] * abs(mean))
    passed = bool(index >= _LEAST_TAIL_INDEX or harmless)
    return Health(
        name="tails",
        passed=passed,
        detail=f"tail index {index:.1f}" + ("" if passed else ": a few runs carry the mean, so its error is unknown"),
        remedy="State the claim for a quantile, with sc.quantile.",
        wants="runs" if values.shape[1] < 8192 else None,  # in a small sample, a light tail can look heavy
    )


def carried_by_many(values: np.ndarray) -> np.ndarray:
    """Which checkpoints have a mean that does not rest on a small share of the runs.

    Runs that have all reached 0 count only if no earlier mean was carried by a few: others would be yet to arrive.
    """
    share, zero = effective_share(values), ~values.any(1)
    rare = (share < _LEAST_SHARE) & ~zero
    return ~rare & ~(zero & np.logical_or.accumulate(rare))


def shrank_while_seen(n: np.ndarray, distances: np.ndarray) -> Health:
    """Under multiplicative noise every run seen can die out, while the mean grows in runs too rare to see."""
    end, mean = _seen_until(distances), distances.mean(1)
    passed = end == len(n) or (end >= 4 and mean[end - 1] < mean[(end - 1) // 2])
    return Health(
        name="rare runs",
        passed=bool(passed),
        detail="the mean shrank for as long as many runs carried it"
        if passed
        else f"a few runs carry the mean from step {n[end]:,}, and it was not seen to shrink before that",
        remedy="State the claim for a quantile or a probability, or path by path.",
    )


def _seen_until(distances: np.ndarray) -> int:
    return int(np.argmin([*carried_by_many(distances), False]))


def unseen(n: np.ndarray, values: np.ndarray) -> tuple[float, Health]:
    """How much of the last mean may lie in runs too rare to see, and whether that can be bounded at all."""
    distances = abs(values - np.median(values, 1, keepdims=True))
    if not distances[-1].any():
        # All runs have come to agree. The rest carry at most what they did when last seen, if that was shrinking.
        sizes = distances + abs(np.median(values, 1, keepdims=True) - values[-1, 0]) * distances.any(1, keepdims=True)
        end = _seen_until(sizes)
        return float(sizes[end - 1].mean()) if end < len(n) else 0.0, shrank_while_seen(n, sizes)
    index = tail_index(values[-1:])
    return 0.0, Health(
        name="rare runs",
        passed=index >= _INDEX_FOR_A_MEAN,
        detail="none seen" if index >= _INDEX_FOR_A_MEAN else "a few runs carry the mean, so it may be far larger",
        remedy="State the claim for a quantile or a probability.",
        wants="runs",
    )


def varied(values: np.ndarray) -> Health:
    """Runs that are all alike give an interval of no width, which must not refute until many have been seen."""
    runs = values.shape[-1]
    passed = bool(runs == 1 or runs >= _MANY_ALIKE or np.ptp(values, axis=-1).any())
    return Health(
        name="spread",
        passed=passed,
        detail="enough to refute with" if passed else f"all {runs:,} runs are alike, and a rare one may differ",
        remedy="Use more runs.",
        wants="runs",
    )


def scale_of(level: np.ndarray) -> float:
    """The size that round-off is relative to. An early explosion that later dies away does not count."""
    sizes = abs(level[np.isfinite(level) & (level != 0)])
    return float(min(sizes.max(), 1e3 * sizes[0])) if sizes.size else 0.0


def above_floor(level: np.ndarray) -> tuple[int, Health]:
    """How many leading checkpoints stand clear of round-off."""
    size, floor = abs(level), 1e-280  # just above underflow
    last = size[-4:].max()
    if last <= min(ROUND_OFF * scale_of(level), 1e-9) and (level[-4:].min() <= 0 or size[-1] > 0.9 * size[-5:][0]):
        grain = size[size > 0].min(initial=np.inf)  # a curve that ends at exactly 0 was coarse just before
        floor = max(floor, 1e3 * last, 1e3 * grain if grain < ROUND_OFF * scale_of(level) else 0)
    clear = int(np.max(np.flatnonzero(size > floor), initial=-1)) + 1
    detail = "not reached" if clear == len(level) else "the metric falls to round-off, and the window ends there"
    return clear, Health(name="floating-point floor", passed=True, detail=detail)


def transient_dead(
    values: np.ndarray, curve: Curve, clock: np.ndarray, decay: Statistic, needed: float, z: float = 2.5
) -> Health:
    """Would the error still decay at the `needed` exponent once the start is forgotten?

    While a transient dominates, runs barely change their rank from one checkpoint to a later one. Their churn is the
    fresh noise's share of the state, so if it grows with exponent g, the noise floor of a squared error decays with
    exponent `decay` − 2g, and will take over.
    """
    lag = max(len(values) // 4, 1)
    relative = abs(values) / np.exp(curve.log)[:, None]
    churn = abs(relative[lag:] - relative[:-lag]) / (relative[lag:] + relative[:-lag] + 1e-300)
    if values.shape[1] == 1 or churn.mean(1).min() < 1e-12:
        return Health(name="transient", passed=True, detail="no noise to take over")
    growth = Curve.of_mean(churn).decay(clock[lag:]) * -1
    # The second test allows for metrics of up to fourth degree.
    passed = (decay - growth * 2).low(z) > needed and (decay - growth * 4).high(3) > needed
    noisy = growth.low(4) < 0 or (decay - growth * 2).error > 0.01
    return Health(
        name="transient",
        passed=passed,
        detail="the start no longer sets the decay"
        if passed
        else "a transient may still set the decay, and noise is gaining on it",
        remedy="Start nearer the limit, or use a longer horizon.",
        wants="runs" if noisy else "steps",
    )


def steady_decay(curve: Curve, clock: np.ndarray) -> Health:
    """A distance that is heading for a floor decays ever more slowly, long before it is seen to level off."""
    before, after = (curve[part].decay(clock[part]) for part in halves(clock))
    passed = (before * _STEADY - after).low(2.5) <= 0
    return Health(
        name="floor",
        passed=bool(passed),
        detail="the decay is not slowing"
        if passed
        else f"the exponent has slowed from {before.value:.3f} to {after.value:.3f}, as it would above a floor",
        remedy="Use a longer horizon, or start nearer the limit.",
        wants="steps",
    )
