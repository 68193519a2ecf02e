"""The limit of a mean, scalar or matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stochcheck.engine.outlook import Forecast
from stochcheck.engine.probes import At, Total
from stochcheck.engine.sampling import Samples
from stochcheck.errors import StochcheckError
from stochcheck.laws import forecasts
from stochcheck.laws.blocks import Blocks, Levels, uneven_steps
from stochcheck.laws.checks import forgetting, future, rare, rounding, sample
from stochcheck.laws.far import FarGap, fate_of_the_size
from stochcheck.laws.fates import Fate
from stochcheck.laws.law import Law, Schedule
from stochcheck.laws.observable import Observable, diverged, healthy
from stochcheck.laws.relations import CLOSELY, TOLERANCE
from stochcheck.laws.settling import last_octaves, settling
from stochcheck.stats import intervals
from stochcheck.stats.curves import Curve, parts
from stochcheck.verdict import Evidence, Figure, Health, Series, Want, step_name

_CLEAR_OF_NOISE = 5, 15  # standard errors: at each point of a window, and at the end of one that was cut short
_WINDOWS = 8, 5  # octaves. The shorter one escapes a fast transient
_EARLIEST_CUT = 1024  # a gap that sinks into the noise sooner than this has shown no trend
_CLOSE_OCTAVES = 4
_COLLAPSE = 1e-30  # of its level when many runs last carried it: a metric that has fallen to this has died out


@dataclass(frozen=True)
class _Gaps:
    """The metric less its limit, of shape (steps, runs, entries)."""

    n: np.ndarray
    values: np.ndarray
    uneven: bool

    @property
    def levels(self) -> Levels:
        return Levels.of_mean(self.values)

    @property
    def along(self) -> np.ndarray:
        """Along the mean gap's own direction, so that the mean of the runs is its length."""
        mean, size = self.values.mean(1), self.levels.size
        return np.asarray(np.einsum("krj,kj->kr", self.values, mean / np.where(size > 0, size, 1)[:, None]))


class Limit(Law):
    schedule = Schedule(open_ended=True, wide=True)

    def __init__(self, observed: Observable, value: Any) -> None:
        self._observed, self._value = observed, np.asarray(value, float)
        if not np.all(np.isfinite(self._value)):
            raise StochcheckError("a limit must be finite")
        watch = observed.watch(of_mean=True, modelled=True, each_step=True, forgetting=True)
        self.recordings = [
            observed.recording({"value": At(observed.metric), "total": Total(observed.metric)}, watch=watch)
        ]

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        return self._of_the_runs(samples, alpha).unless(future.not_wandering(samples[0].outlook))

    def _of_the_runs(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        kept, evidence = self._observed.survivors(samples[0])
        if not healthy(evidence):
            return evidence.blocked()
        if self._value.ndim and self._value.shape != kept["value"].shape[2:]:
            raise StochcheckError(f"the metric has shape {kept['value'].shape[2:]} and its limit {self._value.shape}")
        if not (finite := sample.finite(kept.n, kept["total"] + kept["value"])).passed:
            return diverged(evidence, kept, finite, kept["value"])
        gaps = self._measure(kept)
        evidence = evidence.checked(finite, rare.has_a_mean(kept.outlook), rare.stable_in_mean_square(kept))
        evidence = evidence.but(window=(kept.steps // 2**_CLOSE_OCTAVES, kept.steps), figures=[_figure(gaps)])
        if not healthy(evidence):
            return evidence.blocked()
        forecast = forecasts.believed(kept, of_mean=True)
        if forecast and not gaps.uneven and (found := self._by_forecast(evidence, kept, gaps, forecast)):
            return found
        evidence = forecasts.simulated_only(evidence, kept)
        return self._by_arrival(evidence, kept, gaps) or self._by_simulation(evidence, kept, gaps, alpha)

    def _by_arrival(self, evidence: Evidence, samples: Samples, gaps: _Gaps) -> Evidence | None:
        """None unless every run has reached the limit."""
        distances = np.linalg.norm(self._less_the_limit(samples["value"]), axis=2)
        late, last_seen = samples.n > samples.steps // 4, sample.seen_until(distances)
        floor = rounding.round_off(samples.outlook, samples.n[late], worst=True).max()
        if last_seen < len(samples.n):
            floor = max(floor, _COLLAPSE * distances[last_seen - 1].mean())
        if max(distances[late].max(), abs(gaps.values[gaps.n > samples.steps // 4]).max(initial=0)) > floor:
            return None
        exact = evidence.but(
            quantity="distance", estimate=float(gaps.levels.size[-1]), resolution="any gap beyond round-off"
        )
        reason = "the metric equals the limit, to round-off, in every run over the last two octaves"
        checks = sample.shrank_while_seen(samples.n, distances), rounding.truly_at_rest(samples.outlook)
        return exact.supported(reason, *checks, *self._lasting(samples))

    def _less_the_limit(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(values - self._value).reshape(*values.shape[:2], -1)

    def _measure(self, samples: Samples) -> _Gaps:
        blocks = Blocks.of(samples)
        at_steps, averages = (
            self._less_the_limit(samples["value"]),
            self._less_the_limit(blocks.averages(samples["total"])),
        )
        floor = rounding.round_off(samples.outlook, samples.n)
        rows = uneven_steps(samples, blocks, Levels.of_mean(at_steps), Levels.of_mean(averages), floor)
        return _Gaps(blocks.n, averages, False) if rows is None else _Gaps(samples.n[rows], at_steps[rows], True)

    def _lasting(self, samples: Samples) -> list[Health]:
        return [*future.nothing_ahead(samples), future.nowhere_else(samples.outlook)]

    def _by_forecast(self, evidence: Evidence, samples: Samples, gaps: _Gaps, forecast: Forecast) -> Evidence | None:
        """None if the model cannot tell."""
        limit, own_fate = self._value.ravel(), fate_of_the_size(forecast)
        distances = np.linalg.norm(forecast.whole.mean - limit, axis=2)
        evidence = forecasts.extrapolated(evidence, samples, forecast).but(
            quantity="distance", estimate=float(distances[0, -1])
        )
        evidence = forecasts.with_figure(evidence, "distance", gaps.n, gaps.levels.size, forecast, distances)
        there = f"at n = {step_name(forecast.n[-1])} the distance to the limit is {distances[0, -1]:.3g}"
        if own_fate is Fate.VANISHES and not limit.any():
            seen = "the metric falls faster than any power of n" if forecast.vanishes else f"{there}, and still falling"
            held = evidence.but(resolution=f"a floor of {forecast.unseen_floor:.1g}")
            return held.supported(seen, _kicks_die_out(samples, gaps))
        if forecast.relaxing or (own_fate is Fate.UNCLEAR and not limit.any()):
            return None
        far = FarGap.of(forecast, limit, forecasts.unknown_share(samples))
        evidence = evidence.but(resolution=f"a gap of {(far.high - far.low).max() / 2:.2g}")
        if far.holds is None:
            return None
        if far.holds:
            return evidence.supported(f"{there}, which is within the model's error")
        return evidence.refuted(f"{there}, and {'growing' if far.growing else 'has levelled off'}")

    def _by_simulation(self, evidence: Evidence, samples: Samples, gaps: _Gaps, alpha: float) -> Evidence:
        levels, along, window = gaps.levels, gaps.along, last_octaves(gaps.n, _WINDOWS[0])
        evidence = evidence.checked(sample.light_tails(along[window], of_log=True), rare.sampled(samples))
        # A gap that sinks into the noise is followed for as long as it stands clear of it.
        clear_throughout = np.all(levels.size[window] > _CLEAR_OF_NOISE[0] * levels.error[window])
        clear = np.flatnonzero(levels.size > _CLEAR_OF_NOISE[1] * levels.error)
        end = len(gaps.n) if clear_throughout else int(np.max(clear, initial=0)) + 1
        by_trend = None
        if gaps.n[end - 1] >= min(gaps.n[-1], _EARLIEST_CUT):
            by_trend = self._by_trend(evidence, samples, gaps, end, alpha / 2)
        if by_trend and (by_trend.verdict == "supported" or (by_trend.verdict == "refuted" and end == len(gaps.n))):
            return by_trend
        if by_trend is None or end < len(gaps.n):
            unclear = (
                f"the mean is {levels.size[-1]:.3g} ± {2 * levels.error[-1]:.2g} from the limit, with no clear trend"
            )
            wants: Want = "steps" if gaps.uneven or levels.least[-1] > 0 else "runs"
            by_trend = evidence.inconclusive(unclear, f"Use more {wants}.", wants)
            if any(not (each.passed or each.wants) for each in evidence.health):
                return evidence.blocked()
        return (None if gaps.uneven else self._by_closeness(evidence, samples, gaps, alpha / 2)) or by_trend

    def _by_trend(self, evidence: Evidence, samples: Samples, gaps: _Gaps, end: int, alpha: float) -> Evidence | None:
        """Over the longer window, or else the shorter one. Both are charged."""
        z, levels, found = intervals.critical_value(alpha / len(_WINDOWS), samples.runs), gaps.levels, None
        for octaves in _WINDOWS:
            window = last_octaves(gaps.n[:end], octaves, future.last_switch(samples.outlook))
            if len(gaps.n[window]) >= 4 and np.all(
                levels.size[window] > (_CLEAR_OF_NOISE[0] - 1) * levels.error[window]
            ):
                found = self._in_window(evidence, samples, gaps, window, z)
                if found.verdict != "inconclusive":
                    break
        return found

    def _in_window(self, evidence: Evidence, samples: Samples, gaps: _Gaps, window: slice, z: float) -> Evidence:
        along, clock, levels = gaps.along[window], np.log(gaps.n[window]), gaps.levels
        curve, left = Curve.of_mean(along), levels.size[-1] + z * levels.error[-1]
        found, late = settling(curve, clock, z), parts(clock, 2)[1]
        evidence = evidence.but(
            quantity="decay exponent of the distance to the limit",
            window=(int(gaps.n[window][0]), int(gaps.n[window][-1])),
            estimate=found.trend.late.value,
            interval=(found.trend.low, found.trend.high),
            resolution=f"a plateau above {left:.2g}",
            slack=found.trend.late.value,
        )
        where = "at the worst step of each octave, " if gaps.uneven else ""
        seen = f"{where}the distance to the limit is {np.exp(curve.log[-1]):.3g}, with decay exponent {found.exponent}"
        if found.fate is Fate.UNCLEAR:
            return evidence.inconclusive(
                f"{seen}: neither shrinking nor level", f"Use more {found.wants}.", found.wants
            )
        if found.fate is not Fate.VANISHES:
            stays_positive = not self._value.any() and samples["value"].min() >= 0
            checks = future.nothing_ahead(samples) if stays_positive else self._lasting(samples)
            return evidence.refuted(
                f"{seen}: it {found.fate.value}", *checks, *([] if gaps.uneven else [forgetting.relaxed(samples)])
            )
        if left > TOLERANCE * np.linalg.norm(self._value) > 0:  # a gap that shrinks may yet change its sign
            more: Want = "runs" if z * levels.error[-1] > levels.size[-1] else "steps"
            far = f"{seen}; but it may still be {left:.2g} away, too far to tell this limit from another"
            return evidence.inconclusive(far, f"Use more {more}.", more)
        decay = curve[late].decay(clock[late])
        checks = [sample.transient_dead(along[late], curve[late], clock[late], decay, 0.0)]
        checks += [sample.steady_decay(curve[late], clock[late]), _kicks_die_out(samples, gaps)]
        return evidence.supported(seen, *checks, *self._lasting(samples))

    def _by_closeness(self, evidence: Evidence, samples: Samples, gaps: _Gaps, alpha: float) -> Evidence | None:
        """A gap too small to show a trend must lie within the tolerance for four octaves, and not merely cross it."""
        late, scale = gaps.values[-4 * _CLOSE_OCTAVES :], float(abs(self._value).max())
        if not scale and late.min() < 0 < late.max():
            scale = float(samples["value"][-1].std(0).max())
        octaves = late.reshape(_CLOSE_OCTAVES, 4, *late.shape[1:]).mean(1)
        _, low, high = intervals.mean(octaves, alpha)  # support needs every entry to pass, so alpha is not split
        least, most = np.maximum(low, -high).max(1), np.maximum(high, -low).max(1)
        if most.max() > TOLERANCE * scale or least[-1] > max(least[0] / 2, 0):
            return None
        held = evidence.but(
            quantity="largest gap to the limit",
            estimate=float(abs(octaves[-1].mean(0)).max()),
            interval=(max(float(least[-1]), 0.0), float(most[-1])),
            resolution=f"a gap of {most[-1]:.2g}",
            slack=float(1 - most.max() / (TOLERANCE * scale)),
        ).supported(f"the mean stays within {most.max():.2g} of the limit for four octaves", *self._lasting(samples))
        return held.but(wants=held.wants or ("runs" if most[-1] > CLOSELY * scale else None))


def _kicks_die_out(samples: Samples, gaps: _Gaps) -> Health:
    """A kick is remembered for at most n steps, or n²ᵃ where the gap falls like n⁻ᵃ. Its chance must fall faster."""
    size, window = gaps.levels.size, last_octaves(gaps.n, _WINDOWS[1])
    exponent = np.log(size[window][0] / size[-1]) / np.log(gaps.n[-1] / gaps.n[window][0])
    return future.kicks_die_out(samples.outlook, float(np.clip(2 * np.nan_to_num(exponent), 0, 1)))


def _figure(gaps: _Gaps) -> Figure:
    size, error = gaps.levels.size, 2 * gaps.levels.error
    series = [Series.of("distance", gaps.n, size, np.maximum(size - error, size / 100), size + error)]
    title = f"Distance of the mean from the claimed limit{', at its spikes' * gaps.uneven}"
    return Figure(title=title, y_label="distance", series=series)
