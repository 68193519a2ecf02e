"""The limit of a mean, scalar or matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stochcheck.engine.probes import At, Total, measure
from stochcheck.engine.sampling import Samples
from stochcheck.errors import StochcheckError
from stochcheck.laws import health, memory
from stochcheck.laws.law import Law
from stochcheck.laws.observable import Observable, averages, healthy
from stochcheck.stats import intervals
from stochcheck.stats.curves import Curve, Trend, halves
from stochcheck.verdict import Evidence, Figure, Series, Want

SHRINKS = 0.05  # the least decay exponent that counts as tending to 0
LEVEL = 0.03  # and the most that counts as levelling off
TOLERANCE = 0.05
_NEAR = 0.1  # a gap that still shrinks must also be this small, beside a limit that is not 0
_OCTAVES, _FEW_OCTAVES = 8, 5


def last_octaves(n: np.ndarray, octaves: int = _OCTAVES) -> slice:
    return slice(int(np.searchsorted(n, max(n[-1] / 2**octaves, min(8, n[-1] / 8)))), len(n))


def levels_off(trend: Trend, z: float, level: float = LEVEL) -> bool:
    """Growing, flat or slowing to a halt. Decay that is slow but measurable and steady may yet reach the limit."""
    halting = trend.late.high(z) < level and (trend.early * 0.7 - trend.late).low(2) > 0
    return halting or (min(trend.whole.high(z), trend.late.high(z)) < level and trend.late.low(2) <= 1e-4)


def what_it_wants(trend: Trend, level: float = LEVEL) -> Want:
    return "steps" if trend.late.low(3.5) > 0 or trend.noise < level / 4 else "runs"


class Limit(Law):
    def __init__(self, observed: Observable, value: Any) -> None:
        self._observed, self._value = observed, np.asarray(value, float)
        metric, target = observed.metric, self._value
        if not np.all(np.isfinite(target)):
            raise StochcheckError("a limit must be finite")

        def gap(s: Any, n: Any) -> Any:
            return np.sum((measure(metric, s, n) - target) ** 2) ** 0.5

        self.recordings = [observed.recording({"total": Total(metric), "value": At(metric)}, twin_metric=gap)]

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        kept, evidence = self._observed.survivors(samples[0])
        evidence = evidence.checked(health.finite(kept.n, kept["total"]))
        if not healthy(evidence):
            return evidence.blocked()
        if self._value.ndim and self._value.shape != kept["value"].shape[2:]:
            raise StochcheckError(f"the metric has shape {kept['value'].shape[2:]} and its limit {self._value.shape}")
        n, window = kept.n, last_octaves(kept.n)
        gaps = (averages(kept) - self._value).reshape(len(n), kept.runs, -1)
        mean = gaps.mean(1)
        size = np.linalg.norm(mean, axis=1)
        # Along the mean gap's own direction, the mean of the runs is its length.
        along = np.einsum("krj,kj->kr", gaps, mean / np.where(size > 0, size, 1)[:, None])
        noise = np.sqrt(gaps.var(1).sum(1) / kept.runs)
        z = intervals.critical_value(alpha / 2, kept.runs)
        evidence = evidence.but(
            window=(int(n[window][0]), kept.steps), figures=[self._figure(n, size, z * noise, window)]
        )

        grain = health.ROUND_OFF * max(health.scale_of(size), float(abs(self._value).max()))
        if abs(gaps[-8:]).max() <= min(grain, 1e-9):
            exact = evidence.but(quantity="distance", estimate=float(size[-1]), resolution="any gap beyond round-off")
            reason = "the metric equals the limit, to round-off, in every run over the last two octaves"
            return exact.supported(reason, health.shrank_while_seen(n, np.linalg.norm(gaps, axis=2)))
        evidence = evidence.checked(health.light_tails(along[window], of_log=True))
        # A gap that sinks into the noise is followed for as long as it stands clear of it.
        clear = (
            int(
                np.max(
                    np.flatnonzero(size > (5 if np.all(size[window] > 5 * noise[window]) else 15) * noise), initial=0
                )
            )
            + 1
        )
        window = last_octaves(n[:clear], _OCTAVES if clear == len(n) else _FEW_OCTAVES)
        by_trend = None
        if n[clear - 1] >= min(n[-1], 1024) and np.all(size[window] > 4 * noise[window]):
            by_trend = self._by_trend(evidence, kept, along, window, z)
            left = size[-1] + z * noise[-1]
            if by_trend.verdict == "supported" and left > _NEAR * np.linalg.norm(self._value) > 0:
                far = f"{by_trend.reason}; but it may still be {left:.2g} away, too far to tell this limit from another"
                more: Want = "runs" if z * noise[-1] > size[-1] else "steps"
                return by_trend.inconclusive(far, f"Use more {more}.", more)
            if by_trend.verdict == "supported":
                return by_trend.but(resolution=f"a plateau above {left:.2g}")
            if by_trend.verdict == "refuted" and clear == len(n):
                return by_trend
        if by_trend is None or clear < len(n):
            window = last_octaves(n)
            wants: Any = (
                "steps" if size[window][0] > 5 * noise[window][0] and size[-1] < size[window][0] / 2 else "runs"
            )
            unclear = f"the mean is {size[-1]:.3g} ± {z * noise[-1]:.2g} from the limit, and shows no clear trend"
            by_trend = evidence.inconclusive(unclear, "Use more runs.", "runs" if z * noise[-1] > size[-1] else wants)
        return self._by_closeness(evidence, kept, gaps, alpha / 2) or by_trend

    def _by_trend(self, evidence: Evidence, samples: Samples, along: np.ndarray, window: slice, z: float) -> Evidence:
        clock, curve = np.log(samples.n[window]), Curve.of_mean(along[window])
        trend, late = Trend.of(curve, clock, z, SHRINKS), halves(clock)[1]
        evidence = evidence.but(
            quantity="decay exponent of the distance to the limit",
            window=(int(samples.n[window][0]), int(samples.n[window][-1])),
            estimate=trend.late.value,
            interval=(trend.low, trend.high),
            resolution=f"a plateau above {np.exp(curve.log[-1]):.2g}",
            slack=trend.late.value - LEVEL,
        )
        seen = f"the distance to the limit is {np.exp(curve.log[-1]):.3g}, with decay exponent {trend.late.value:.3f}"
        seen += f" [{trend.low:.3f}, {trend.high:.3f}]"
        if trend.low > SHRINKS:
            transient = health.transient_dead(along[window][late], curve[late], clock[late], trend.late, LEVEL)
            return evidence.supported(seen, transient, health.steady_decay(curve[late], clock[late]))
        if levels_off(trend, z):
            decay = min(trend.whole, trend.late, key=lambda each: each.high(z))
            evidence = evidence.but(estimate=decay.value, interval=(decay.low(z), decay.high(z)))
            shape = "grows to" if decay.high(z) < -SHRINKS else "levels off at"
            seen = f"the distance to the limit {shape} {np.exp(curve.log[-1]):.3g}"
            seen += f", with decay exponent {decay.value:.3f} [{decay.low(z):.3f}, {decay.high(z):.3f}]"
            return evidence.refuted(seen, memory.relaxed(samples, samples.steps))
        # A fast transient early in the window looks like a decay that slows. It has ended if the rest is steady.
        shorter = last_octaves(samples.n[: window.stop], _FEW_OCTAVES)
        if shorter.start > window.start and min(trend.early.low(z), trend.late.low(z)) > SHRINKS:
            rest = self._by_trend(evidence, samples, along, shorter, z)
            if rest.verdict == "supported":
                return rest
        wants = what_it_wants(trend)
        return evidence.inconclusive(f"{seen}: neither shrinking nor level", f"Use more {wants}.", wants)

    def _by_closeness(self, evidence: Evidence, samples: Samples, gaps: np.ndarray, alpha: float) -> Evidence | None:
        """A gap too small to show a trend must lie within the tolerance for four octaves, and not merely cross it."""
        scale = float(abs(self._value).max())
        if not scale and gaps[-16:].min() < 0 < gaps[-16:].max():
            scale = float(samples["value"][-1].std(0).max())
        octaves = gaps[-16:].reshape(4, 4, *gaps.shape[1:]).mean(1)
        _, low, high = intervals.mean(octaves, alpha)  # support needs every entry to pass, so alpha is not split
        least, most = np.maximum(low, -high).max(1), np.maximum(high, -low).max(1)
        if most.max() > TOLERANCE * scale or least[-1] > max(least[0] * 0.9, 0):
            return None
        return evidence.but(
            quantity="largest gap to the limit",
            estimate=float(abs(octaves[-1].mean(0)).max()),
            interval=(max(float(least[-1]), 0.0), float(most[-1])),
            window=(int(samples.n[-17]), samples.steps),
            resolution=f"a gap of {TOLERANCE * scale:.2g}",
            slack=float(1 - most.max() / (TOLERANCE * scale)),
        ).supported(f"the mean stays within {most.max():.2g} of the limit for four octaves")

    def _figure(self, n: np.ndarray, size: np.ndarray, error: np.ndarray, window: slice) -> Figure:
        series = [Series.of("distance", n, size, np.maximum(size - error, size / 100), size + error)]
        judged = float(n[window][0]), float(n[-1])
        return Figure(
            title="Distance of the mean from the claimed limit", y_label="distance", series=series, window=judged
        )
