"""How a process forgets, for one that has no local model: from displaced runs, beside twins with the same draws.

A slope may be only a phase. While forgetting is slow and still speeding up, it can be too low or too high for decades.
And a curve that decays as claimed may hide a slower mode that the noise has barely stirred.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stochcheck.engine.outlook import Twins
from stochcheck.engine.sampling import Samples
from stochcheck.stats.curves import Curve, Statistic
from stochcheck.stats.trends import CLEAR
from stochcheck.verdict import Health

Clock = Callable[[np.ndarray], np.ndarray]
LEAD = 0.8  # forgetting must outpace the error by this much, for the past to stop shaping the slope
_ROUND_OFF = 1e-11  # of a difference between twins, relative to their values
_AFTER_EFFECT = 0.01  # a trace of the other sign, this faint, is the smaller steps that an adaptive method now takes
_FEWEST_TWINS = 16
_STEADY = 0.004  # the most that forgetting may speed up from one episode to the next. Steps of 1/n^0.998 give 0.006
_NEARLY_STEADY = 0.03  # and steps of 1/n^0.99 give this
_UNSEEN = 0.15  # a speeding up that the twins are too noisy to show must at least be under this, in the exponent
_FORGOTTEN = 0.01  # of a displacement
_RESHUFFLED = 0.3  # the correlation of the runs' order over two octaves, for a process that forgets


@dataclass(frozen=True)
class _Trace:
    """What is left of a displacement at each reading, for each run."""

    n: np.ndarray
    signal: np.ndarray
    round_off: np.ndarray

    @property
    def visible(self) -> np.ndarray:
        runs, mean = self.signal.shape[1], self.signal.mean(1)
        above_round_off = abs(mean) > np.maximum(self.round_off.mean(1), _ROUND_OFF * abs(mean[0]))
        one_sign = np.sum(np.sign(self.signal) * np.sign(mean)[:, None], 1) > CLEAR * np.sqrt(runs)
        above_noise = one_sign | (abs(mean) > CLEAR * self.signal.std(1) / np.sqrt(runs))
        after_effect = (mean * mean[0] < 0) & (abs(mean) < _AFTER_EFFECT * abs(mean[0]))
        return np.asarray(above_round_off & above_noise & ~after_effect)

    def fading(self, reading: int, clock: Clock) -> Statistic | None:
        """The decay exponent from this reading to the next; None if nothing is left by then."""
        pair = slice(reading, reading + 2)
        return Curve.of_mean(self.signal[pair]).decay(clock(self.n[pair])) if self.visible[pair].all() else None


def _ways_to_see(twins: Twins, runs: np.ndarray) -> list[_Trace]:
    """Best first.

    The second difference is exact for a quadratic metric, and blind to motion along a manifold of minima. A metric
    that is linear here needs the first difference; an indicator shows nothing, and leaves only the state.
    """
    plain, plus, minus = twins.plain[:, runs], twins.plus[:, runs], twins.minus[:, runs]
    round_off = _ROUND_OFF * (abs(plain) + abs(plus) + abs(minus))
    return [
        _Trace(twins.n, (plus + minus) / 2 - plain, round_off),
        _Trace(twins.n, abs(plus - minus), round_off),
        _Trace(twins.n, twins.separation[:, runs], 0 * round_off),
    ]


def _traces(samples: Samples, ways: slice = slice(None)) -> tuple[_Trace, _Trace] | None:
    """The earlier and the later episode, by the best signal that shows the displacement as it is made."""
    episodes = samples.outlook.twins
    if episodes is None:
        return None
    finite = np.all([np.isfinite(each.plain + each.plus + each.minus + each.separation).all(0) for each in episodes], 0)
    if finite.sum() < _FEWEST_TWINS:
        return None
    pairs = zip(*(_ways_to_see(twins, finite)[ways] for twins in episodes), strict=True)
    return next(((early, late) for early, late in pairs if early.visible[0] and late.visible[0]), None)


def relaxed(samples: Samples, needed: float = 1.0, clock: Clock = np.log, for_a_rate: bool = False) -> Health:
    """May a slope be taken at its word? Only if forgetting has the `needed` exponent, or is seen to get no faster.

    An exponent is spoilt by the least speeding up. Whether a distance vanishes at all is not, and there the metric's
    curvature has no bearing.
    """
    traces = _traces(samples, slice(None) if for_a_rate else slice(-1, None))
    if traces is None:
        return _reshuffled(samples)
    early, late = traces
    rate = late.fading(1, clock)
    if rate is None or rate.value >= needed:
        return Health(name="relaxation", passed=True, detail="a displacement is quickly forgotten")
    # Both readings, because a fast mode that dies sooner makes the later one look slower.
    allowed = _STEADY if for_a_rate else _NEARLY_STEADY
    passed = all(_no_faster(early.fading(reading, clock), late.fading(reading, clock), allowed) for reading in (0, 1))
    outlook = ", and no faster later on" if passed else " and may still be speeding up, so the process has not relaxed"
    return Health(
        name="relaxation",
        passed=passed,
        detail=f"a displacement fades with exponent {rate.value:.3g}{outlook}",
        remedy="Take larger steps or a smaller offset, start nearer the limit, or use a longer horizon.",
        wants="steps",
    )


def never_pulled_back(samples: Samples) -> Health:
    """For runs that are moving away. That they also move apart is no reason to think that they will turn."""
    traces = _traces(samples, slice(-1, None))
    rate = traces[1].fading(1, np.log) if traces else None
    if rate is not None and rate.high(2) < 0:
        return Health(name="relaxation", passed=True, detail="a displacement grows")
    return relaxed(samples)


def _no_faster(before: Statistic | None, after: Statistic | None, allowed: float) -> bool:
    if before is None or after is None:
        return before is None
    gain = (after - before) * (1 if after.value >= 0 else -1)
    return gain.low(CLEAR) <= allowed * abs(before.value) + _ROUND_OFF and gain.high(1) < _UNSEEN


def _reshuffled(samples: Samples) -> Health:
    """With no state to displace: runs that forget soon lose their order."""
    values = next(iter(samples.values.values())).reshape(len(samples.n), samples.runs, -1)[..., 0]
    then, now = values[np.searchsorted(samples.n, max(samples.steps // 4, 1))], values[-1]
    varies = np.ptp(then) > 0 and np.ptp(now) > 0
    kept = np.nan_to_num(abs(np.corrcoef(then > np.median(then), now > np.median(now))[0, 1])) if varies else 0.0
    passed = samples.at_rest or kept <= _RESHUFFLED
    return Health(
        name="relaxation",
        passed=bool(passed),
        detail=f"no state could be displaced, and the order of the runs is {kept:.0%} kept over two octaves",
        remedy="Use a longer horizon.",
        wants="steps" if kept > _RESHUFFLED + CLEAR / np.sqrt(samples.runs) else "runs",
    )


def no_slow_mode(samples: Samples, needed: float, measured: float, clock: Clock) -> Health:
    """Is every displacement that the metric can see forgotten with the `needed` exponent?

    A mode that is slower than the `measured` decay is seen only roughly, and so must be faster by a margin.
    """
    needed = max(needed, min(needed + _UNSEEN, measured - _UNSEEN))
    traces = _traces(samples, ways=slice(1))
    rate = traces[0].fading(2, clock) if traces else None
    if rate is None or rate.high(CLEAR) >= needed:
        return Health(name="slow mode", passed=True, detail="none seen" if traces else "not tested")
    return Health(
        name="slow mode",
        passed=False,
        detail=f"a displacement fades with exponent only {rate.value:.3g}, so a slow mode may lie under the noise",
        remedy="Start away from the limit in every direction, or use a longer horizon.",
        wants="steps",
    )


def forgotten(samples: Samples) -> Health:
    """Has the start left no trace, as a stationary average needs?"""
    traces = _traces(samples)
    late = traces[1] if traces else None
    left = abs(late.signal[1].mean() / late.signal[0].mean()) if late and late.visible[1] else 0.0
    return Health(
        name="relaxation",
        passed=bool(left < _FORGOTTEN),
        detail=f"{left:.1%} of a displacement remains when the averaging begins",
        remedy="Use a longer horizon.",
        wants="steps",
    )
