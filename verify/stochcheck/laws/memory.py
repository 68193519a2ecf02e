"""Checks on how a process forgets, from twins that were displaced and then given the same draws.

A curve's slope may be only a phase: while forgetting is slow and still speeding up, the slope can be too low or too
high for decades. And a curve that decays as claimed may hide a slower mode that the noise has barely stirred. Twins
show both, for a process that declares nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stochcheck.engine.sampling import Samples, Twins
from stochcheck.laws.envelope import Envelope
from stochcheck.stats.curves import Curve, Statistic
from stochcheck.verdict import Health

Clock = Callable[[np.ndarray], np.ndarray]
Exponent = Callable[[np.ndarray], float]  # between two steps
LEAD = 0.8  # forgetting must outpace the error by this much, for the past to stop shaping the slope
_GRAIN = 1e-11
_PLAIN = Envelope(1)  # its clock is ln n
# The most that forgetting may speed up over four octaves and count as steady. Steps of 1/n^0.99 give 0.028.
_PROVABLY_STEADY, _NEARLY_STEADY = 0.001, 0.02


@dataclass(frozen=True)
class _Trace:
    """What is left of a displacement at each reading, for each run."""

    n: np.ndarray
    signal: np.ndarray
    grain: np.ndarray  # its round-off

    @property
    def above_round_off(self) -> np.ndarray:
        mean = abs(self.signal.mean(1))
        return mean > np.maximum(self.grain.mean(1), _GRAIN * mean[0])

    @property
    def visible(self) -> np.ndarray:
        runs, mean = self.signal.shape[1], self.signal.mean(1)
        one_sign = np.sum(np.sign(self.signal) * np.sign(mean)[:, None], 1) > 3.5 * np.sqrt(runs)
        # What remains of a displacement keeps its sign. A faint trace of the other sign is an after-effect, such as
        # the smaller steps that an adaptive method takes once it has seen larger gradients.
        echo = (mean * mean[0] < 0) & (abs(mean) < 0.01 * abs(mean[0]))
        return self.above_round_off & ~echo & (one_sign | (abs(mean) > 4 * self.signal.std(1) / np.sqrt(runs)))

    def fading(self, reading: int, clock: Clock) -> Statistic | None:
        """The decay exponent from this reading to the next; None if nothing is left by then."""
        pair = slice(reading, reading + 2)
        return Curve.of_mean(self.signal[pair]).decay(clock(self.n[pair])) if self.visible[pair].all() else None


def _ways_to_see(twins: Twins, runs: np.ndarray) -> list[_Trace]:
    """Best first.

    The second difference is exact for a quadratic metric, and blind to motion along a manifold of minima. A metric
    that is linear here needs the first difference; an indicator shows nothing, and leaves only the state.
    """
    plain, plus, minus, separation = (
        each[:, runs] for each in (twins.plain, twins.plus, twins.minus, twins.separation)
    )
    grain = _GRAIN * (abs(plain) + abs(plus) + abs(minus))
    signals = [((plus + minus) / 2 - plain, grain), (abs(plus - minus), grain), (separation, 0 * grain)]
    return [_Trace(twins.n, *each) for each in signals]


def _traces(samples: Samples, until: int, offset: float = 0.0, ways: int = 3) -> tuple[_Trace, _Trace] | None:
    """The earlier and the later episode, by the best signal that shows the displacement as it is made."""
    episodes = samples.twins(until, offset)
    if episodes is None:
        return None
    finite = np.all([np.isfinite(t.plain + t.plus + t.minus + t.separation).all(0) for t in episodes], 0)
    pairs = zip(*(_ways_to_see(twins, finite)[:ways] for twins in episodes), strict=True) if finite.sum() >= 16 else ()
    return next(((early, late) for early, late in pairs if early.visible[0] and late.visible[0]), None)


def _too_slow(traces: tuple[_Trace, _Trace], clock: Clock, needed: Exponent, z: float) -> list[float]:
    """The exponents of forgetting that fall short of those `needed`."""
    slow = []
    for trace, reading in ((traces[0], 1), (traces[1], 1), (traces[0], 2)):
        pair, rate = trace.n[reading : reading + 2], trace.fading(reading, clock)
        if rate is not None and rate.high(z) < needed(pair):
            slow.append(rate.value)
        elif rate is None and needed(pair) > -np.log(_GRAIN) / np.ptp(clock(trace.n[[0, reading + 1]])) + LEAD > 4:
            slow.append(np.inf)  # the error falls as fast as twins can be followed
    return slow


def speeding_up(samples: Samples, until: int, envelope: Envelope) -> float:
    """The power of n by which the exponent of forgetting grows: 1 − p, for steps of 1/nᵖ on a quadratic."""
    traces = _traces(samples, until, envelope.offset)
    before, after = (trace.fading(1, envelope.clock) for trace in traces) if traces else (None, None)
    if traces is None or before is None or before.value <= 0:
        return 0.0
    if after is None:
        return 0.0 if traces[1].above_round_off[2] else 0.5  # lost in noise, or too fast to follow
    growth = np.log1p(max((after - before).low(2), 0) / before.value) / np.ptp(envelope.clock(traces[1].n))
    return float(min(growth, 1))


def outpaces(samples: Samples, until: int, envelope: Envelope, needed: Exponent) -> bool:
    """Whether forgetting is seen to have the `needed` exponent."""
    traces = _traces(samples, until, envelope.offset)
    return traces is not None and not _too_slow(traces, envelope.clock, needed, 0)


def relaxed(
    samples: Samples, until: int, envelope: Envelope = _PLAIN, needed: Exponent = lambda _: 1.0, strict: bool = False
) -> Health:
    """May the slope be taken at its word? Only if forgetting has the `needed` exponent, or will never get faster.

    A `strict` check wants steadiness shown; otherwise it is enough that no speeding up is seen.
    """
    traces, clock = _traces(samples, until, envelope.offset), envelope.clock
    if traces is None:
        return _reshuffled(samples, until)
    early, late = traces
    slow = _too_slow(traces, clock, needed, 0 if strict else 2)
    if not slow:
        return Health(name="relaxation", passed=True, detail="a displacement is quickly forgotten")

    def steady(reading: int) -> bool:
        before, after = early.fading(reading, clock), late.fading(reading, clock)
        if before is None or after is None:
            return before is None and np.isfinite(slow[0])
        gain = (after - before) * (1 if after.value >= 0 else -1)
        if strict:
            return gain.high(3) <= _PROVABLY_STEADY * abs(before.value) + 1e-9
        return gain.low(3) <= _NEARLY_STEADY * abs(before.value) + 1e-9

    # Both readings, because a fast mode that dies sooner makes the later one look slower.
    passed = steady(0) and steady(1)
    return Health(
        name="relaxation",
        passed=passed,
        detail=f"a displacement fades with exponent {slow[0]:.3g}"
        + (", and no faster later on" if passed else " and may still be speeding up, so the process has not relaxed"),
        remedy="Take larger steps or a smaller offset, start nearer the limit, or use a longer horizon.",
        wants="steps",
    )


def _reshuffled(samples: Samples, until: int) -> Health:
    """With no state to displace: runs that forget soon lose their order."""
    values = next(iter(samples.values.values()))
    then, now = (
        values[np.searchsorted(samples.n, n, "right") - 1].reshape(samples.runs, -1)[:, 0]
        for n in (max(until // 4, 1), until)
    )
    varies = np.ptp(then) > 0 and np.ptp(now) > 0
    agreement = abs(np.corrcoef(then > np.median(then), now > np.median(now))[0, 1]) if varies else 0.0
    return Health(
        name="relaxation",
        passed=not agreement > 0.3,
        detail=f"no state could be displaced, and the order of the runs is {np.nan_to_num(agreement):.0%} kept "
        f"over two octaves",
        remedy="Use a longer horizon.",
        wants="steps",
    )


def no_slow_mode(samples: Samples, until: int, envelope: Envelope, needed: Exponent) -> Health:
    """Is every displacement that the metric can see forgotten with the `needed` exponent?"""
    traces = _traces(samples, until, envelope.offset, ways=1)
    rate = traces[0].fading(2, envelope.clock) if traces else None
    if traces is None or rate is None or rate.high(3) >= needed(traces[0].n[2:]):
        return Health(name="slow mode", passed=True, detail="none seen" if traces else "not tested")
    return Health(
        name="slow mode",
        passed=False,
        detail=f"a displacement fades with exponent only {rate.value:.3g}, so a slow mode may lie under the noise",
        remedy="Start away from the limit in every direction, or use a longer horizon.",
        wants="steps",
    )


def forgotten(samples: Samples, until: int) -> Health:
    """Has the start left no trace, as a stationary average needs?"""
    traces = _traces(samples, until)
    left = abs(traces[1].signal[1].mean() / traces[1].signal[0].mean()) if traces and traces[1].visible[1] else 0.0
    return Health(
        name="relaxation",
        passed=bool(left < 0.01),
        detail=f"{left:.1%} of a displacement remains when the averaging begins",
        remedy="Use a longer horizon.",
        wants="steps",
    )
