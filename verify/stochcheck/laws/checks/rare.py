"""What a mean may owe to draws too rare to have been sampled: a branch seldom taken, or a heavy tail.

Say that a draw of chance q moves the metric by M, and that the move is remembered for m steps. It adds qmM to the mean.
Among R runs it is missed altogether with chance exp(−qmR). So, but for a chance α, what has been missed is at most
M · min(qm, ln(1/α)/R). This is the second term of Bernstein's inequality, with M read from the step.
"""

import numpy as np

from stochcheck.engine.outlook import Kicks, Outlook
from stochcheck.engine.sampling import Samples
from stochcheck.stats import intervals
from stochcheck.verdict import Health

MOST_UNSAMPLED = 0.25  # of a mean whose trend is judged. A larger share could itself have a trend
_SAFETY = 4.0  # the memory is only estimated, and neighbouring chances add up
_ORDINARY = 8.0  # typical moves, or 5.4 Gaussian standard deviations. The standard error covers moves up to this
_MET = 0.1  # the expected count of a kick, over all steps and runs, from which it may have occurred
_BEYOND_ADDING = 32  # two kicks that add up move a metric of degree 5 this many times as far as one
_HIDDEN = 5.0  # the logarithm of a growth that a sample can miss
_READ_TO = 0.1  # the relative error in the logarithm of a factor that is read from the step
_FINITE_MEAN = 0.8  # the share of q·M that may be left when q falls by 2⁸; a tail index of 1.04 leaves this much


def unsampled(kicks: Kicks | None, n: np.ndarray, values: np.ndarray, alpha: float, runs: int = 0) -> np.ndarray:
    """How far below and above the sample's mean the true one may lie on that account. Shape (2, checkpoints)."""
    if kicks is None:
        return np.zeros((2, len(n)))
    sides = (
        np.maximum(moves - _ORDINARY * kicks.typical[:, None], 0)[_around(kicks, n)].max(0)
        for moves in (kicks.down, kicks.up)
    )
    remembered = memory(kicks, n, values)
    bounds = np.array([missed(moves, kicks.chances, remembered, runs or values.shape[1], alpha) for moves in sides])
    # A kick that multiplies the value by g multiplies its mean by 1 + qg at each step, with no run the wiser.
    growth = kicks.compounding[_around(kicks, n)].min(0)
    multiplies = np.any((growth > _BEYOND_ADDING) & (growth * kicks.chances * remembered[:, None] >= 1), 1)
    return np.where(multiplies & (bounds > 0) & (n > 1), np.inf, bounds)


def memory(kicks: Kicks | None, n: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The steps for which a move is remembered: as many as a random walk needs to spread as far as the runs have."""
    typical = kicks.typical[_around(kicks, n)].min(0) if kicks else np.zeros(len(n))
    spread = values.reshape(*values.shape[:2], -1).std(1).max(1)
    moves = np.divide(spread, typical, out=np.full(len(n), np.inf), where=typical > 0)
    return np.asarray(np.clip(moves**2, 1, n))


def _around(kicks: Kicks, n: np.ndarray) -> np.ndarray:
    """The readings on either side of each step."""
    after = np.searchsorted(kicks.n, n).clip(max=len(kicks.n) - 1)
    return np.stack([np.maximum(after - 1, 0), after])


def missed(moves: np.ndarray, chances: np.ndarray, memory: np.ndarray, runs: int, alpha: float) -> np.ndarray:
    """For each row of `moves`. It is infinite where they have no mean."""
    weights = np.minimum(_SAFETY * memory[:, None] * chances, -np.log(alpha) / runs)
    return np.where(_without_a_mean(moves, chances), np.inf, np.max(moves * weights, 1))


def mean_bounds(
    outlook: Outlook, n: np.ndarray, values: np.ndarray, alpha: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean at each checkpoint, and bounds that allow for what has not been sampled."""
    mean, low, high = intervals.mean(values, alpha)
    below, above = unsampled(outlook.kicks, n, values, alpha)
    return mean, low - below, high + above


def explains(outlook: Outlook, n: np.ndarray, values: np.ndarray) -> bool:
    """Whether single kicks account for the outlying runs. Then `unsampled` has allowed for their tail.

    Under multiplicative noise they do not: an outlier is the product of many ordinary steps.
    """
    kicks = outlook.kicks
    if kicks is None:
        return False
    met = kicks.chances * n[:, None] * values.shape[1] >= _MET
    largest = np.max(np.maximum(kicks.up, kicks.down)[_around(kicks, n)].min(0), 1, where=met, initial=0)
    deviations, spread = (
        abs(values - np.median(values, 1, keepdims=True)),
        np.subtract(*np.quantile(values, [0.75, 0.25], 1)),
    )
    return bool(np.all(deviations.max(1) <= _SAFETY * (largest + 2 * spread)))


def stable_in_mean_square(samples: Samples, allowed: float = 0.0, start: float = np.inf) -> Health:
    """At the horizon, and at every step from `start`. The claim lets each step multiply the mean by exp(`allowed`)."""
    streaks, gained, most = samples.outlook.streaks, 0.0, 0.0
    if streaks:
        excess = np.maximum(streaks.growth[1:], streaks.growth[:-1]) - allowed - _READ_TO * abs(allowed)
        for n, gain in zip(streaks.n[1:], excess * np.diff(streaks.n), strict=True):
            gained = max(gained + gain, 0)
            most = max(most, gained) if n >= min(start, streaks.n[-1]) else 0
    passed = bool(most < _HIDDEN)
    return Health(
        name="rare streaks",
        passed=passed,
        detail="none seen" if passed else "the step is unstable in mean square, so rare streaks may carry the mean",
        remedy="Take smaller steps, or state the claim for a quantile or a probability.",
    )


def has_a_mean(outlook: Outlook) -> Health:
    if outlook.can_overflow:
        return never_overflows(outlook)
    kicks = outlook.kicks
    infinite = kicks is not None and bool(_without_a_mean(np.maximum(kicks.up, kicks.down), kicks.chances).any())
    return Health(
        name="finite mean",
        passed=not infinite,
        detail="one step's tail is so heavy that the metric has no finite mean" if infinite else "no tail is too heavy",
        remedy="State the claim for a quantile or a probability.",
    )


def never_overflows(outlook: Outlook) -> Health:
    return Health(
        name="rare divergence",
        passed=not outlook.can_overflow,
        detail=f"one rare draw in an early step {'sends a' if outlook.can_overflow else 'sent no'} run to infinity",
        remedy="Take smaller first steps, keep denominators away from 0, or condition with .given(sc.always(…)).",
    )


def share_unsampled(samples: Samples, runs: int) -> float:
    """Of the typical size of the last "value", for a sample of `runs`."""
    values = samples["value"][-1:]
    missed = float(unsampled(samples.outlook.kicks, samples.n[-1:], values, np.exp(-1), runs).max())
    return missed and float(missed / abs(values).mean())


def sampled(samples: Samples) -> Health:
    share = share_unsampled(samples, samples.runs)
    return Health(
        name="rare draws",
        passed=share <= MOST_UNSAMPLED,
        detail=f"draws too rare to have been sampled could carry {share:.0%} of the mean",
        remedy="Use more runs, or make the rare branch likelier.",
        wants="runs",
    )


def _without_a_mean(moves: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """At each step, whether the rarest kicks add as much to the mean as those before them, twice running."""
    weighted = moves[:, -3:] * chances[-3:]
    return np.asarray(np.all(weighted[:, 1:] >= _FINITE_MEAN * weighted[:, :-1], 1) & (weighted[:, 0] > 0))
