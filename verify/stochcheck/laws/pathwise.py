"""Almost-sure convergence and boundedness, from maxima over every step of dyadic blocks.

A value at one step shows only convergence in probability: rare excursions can go on for ever between checkpoints.
"""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from stochcheck.engine.outlook import Forecast
from stochcheck.engine.probes import At, Metric, Peak, Total, measure
from stochcheck.engine.sampling import Samples, Source
from stochcheck.laws import fates, forecasts
from stochcheck.laws.checks import forgetting, future, rare, rounding, sample
from stochcheck.laws.exponents import NEGLIGIBLE
from stochcheck.laws.far import fate_of_the_size, renewed_by_a_power
from stochcheck.laws.fates import Fate
from stochcheck.laws.law import Law, Schedule, doubling
from stochcheck.laws.maxima import BULK, FRINGE, Maxima, measure_maxima, none_left_behind, none_run_away
from stochcheck.laws.observable import Observable, diverged, healthy
from stochcheck.laws.settling import SHRINKS, settling
from stochcheck.stats.curves import Curve
from stochcheck.verdict import Evidence, Health, Want, step_name

_SHRUNK = 0.7  # a distance that fell to this share of itself has shown that the noise does not shrink with it


class AlmostSurely(Observable):
    def tends_to(self, value: Any) -> Law:
        """In every run, the metric converges to `value`."""
        return Converges(self, value)

    def is_bounded(self) -> Law:
        """In every run, the metric stays bounded."""
        return StaysBounded(self, 0.0)


def almost_surely(process: Source, metric: Metric) -> AlmostSurely:
    """A metric, path by path."""
    return AlmostSurely(process, metric)


class _Pathwise(Law):
    schedule = Schedule(runs=doubling(1024, 2**16), open_ended=True)

    def __init__(self, observed: Observable, value: Any) -> None:
        self._observed, target = observed, np.asarray(value, float)

        def distance(s: Any, n: Any) -> Any:
            gap = abs(measure(observed.metric, s, n) - target)
            return gap.max() if np.ndim(gap) else gap

        probes = {"value": At(distance), "peak": Peak(distance), "total": Total(distance)}
        self.recordings = [observed.recording(probes, watch=observed.watch(distance, modelled=True, forgetting=True))]

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        return self._of_the_runs(samples, alpha).unless(rare.never_overflows(samples[0].outlook))

    def _of_the_runs(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        kept, evidence = self._observed.survivors(samples[0])
        if not healthy(evidence):
            return evidence.blocked()
        if not (finite := sample.finite(kept.n, kept["value"] + kept["peak"])).passed:
            return diverged(evidence, kept, finite, kept["value"])
        maxima, figure = measure_maxima(kept, alpha)
        evidence = evidence.checked(finite).but(window=(int(maxima.n[0] // 2), kept.steps), figures=[figure])
        if maxima.peaks[-2:].max() <= maxima.floor:
            exact = forecasts.simulated_only(evidence, kept).but(resolution="any excursion")
            reason = "the distance is 0, to round-off, at every step of the last two blocks of every run"
            return exact.supported(reason, *future.nothing_ahead(kept), *self._at_zero(kept))
        trend = maxima.trend
        evidence = evidence.but(
            quantity=f"decay exponent of the {maxima.level:.0%} quantile of block maxima",
            estimate=trend.late.value,
            interval=(trend.low, trend.high),
            slack=trend.late.value,
        )
        forecast = forecasts.believed(kept, of_mean=False)
        if forecast and (found := self._by_forecast(_with_forecast(evidence, kept, forecast), kept, maxima, forecast)):
            return found
        evidence = forecasts.simulated_only(evidence, kept)
        if maxima.grows:
            growing = evidence.but(resolution=f"growth like n^{1 / maxima.clock.mean() + trend.width / 2:.2g}")
            return growing.refuted(
                f"{maxima}: they grow", *future.nothing_ahead(kept), forgetting.never_pulled_back(kept)
            )
        precise = trend.noise < SHRINKS / 3 or -SHRINKS < trend.low < trend.high < SHRINKS
        wants: Want = "steps" if maxima.bend or trend.drift > SHRINKS or precise else "runs"
        unclear = f"{maxima}: neither shrinking nor growing clearly"
        found = self._by_simulation(evidence, kept, maxima)
        return found or evidence.inconclusive(unclear, f"Use more {wants}.", wants)

    def _at_zero(self, samples: Samples) -> list[Health]:
        return []

    @abstractmethod
    def _by_forecast(self, evidence: Evidence, samples: Samples, maxima: Maxima, forecast: Forecast) -> Evidence | None:
        """None if it cannot tell."""

    @abstractmethod
    def _by_simulation(self, evidence: Evidence, samples: Samples, maxima: Maxima) -> Evidence | None:
        """None if it cannot tell."""


class Converges(_Pathwise):
    def _at_zero(self, samples: Samples) -> list[Health]:
        return [future.kicks_die_out(samples.outlook), rounding.truly_at_rest(samples.outlook)]

    def _by_forecast(self, evidence: Evidence, samples: Samples, maxima: Maxima, forecast: Forecast) -> Evidence | None:
        fate = fate_of_the_size(forecast)
        if fate is Fate.UNCLEAR:
            return None
        if fate is not Fate.VANISHES:
            return evidence.refuted(_far_distance(forecast, fate))
        if not renewed_by_a_power(forecast):
            return None
        held = evidence.but(
            resolution=f"a floor of {forecast.unseen_floor:.1g}, or {_unseen_runs(samples)} left behind"
        )
        checks = none_left_behind(maxima), future.kicks_die_out(samples.outlook)
        return _kicked_for_ever(evidence, samples, maxima) or held.supported(_far_distance(forecast, fate), *checks)

    def _by_simulation(self, evidence: Evidence, samples: Samples, maxima: Maxima) -> Evidence | None:
        plateau = np.exp(maxima.curve.log[-1])
        evidence = evidence.but(resolution=f"a plateau above {plateau:.2g}, or {_unseen_runs(samples)} left behind")
        for share in (BULK, FRINGE):
            typical = Curve.of_quantile(maxima.typical, share)
            if (
                typical.log[-1] > np.log(10 * maxima.floor)
                and settling(typical, maxima.clock, maxima.z).fate is Fate.LEVELS_OFF
            ):
                stalls = f"the distance levels off at {np.exp(typical.log[-1]):.3g} or more in {1 - share:.0%} of runs"
                return evidence.refuted(stalls, *future.nothing_ahead(samples), forgetting.relaxed(samples))
        if kicked := _kicked_for_ever(evidence, samples, maxima):
            return kicked
        # Where the step shows that large kicks die out, the rarest runs need only not be seen to grow.
        noise = samples.outlook.far_noise
        fringe = maxima.fringe.high(maxima.z) if noise and not noise.fading else maxima.fringe.low(2)
        if not (maxima.trend.low > SHRINKS and fringe > 0 and maxima.bend >= 0):
            return None
        late = slice(len(maxima.n) // 2, None)
        curve, clock = maxima.curve[late], maxima.clock[late]
        return evidence.supported(
            str(maxima),
            none_left_behind(maxima),
            sample.transient_dead(maxima.peaks[late], curve, clock, curve.decay(clock), 0.0),
            sample.steady_decay(Curve.of_mean(maxima.typical[late]), clock),
            *future.nothing_ahead(samples),
            future.kicks_die_out(samples.outlook),
        )


class StaysBounded(_Pathwise):
    def _by_forecast(self, evidence: Evidence, samples: Samples, maxima: Maxima, forecast: Forecast) -> Evidence | None:
        fate, noise = fate_of_the_size(forecast), samples.outlook.far_noise
        if fate is Fate.GROWS:
            return evidence.refuted(_far_distance(forecast, fate))
        if fate is Fate.UNCLEAR:
            return None
        recent = fates.fate(np.log(forecast.recent.size[0, :, 0]), forecast.milestones)
        if forecast.vanishes or recent is Fate.VANISHES:
            held = evidence.but(resolution=f"{_unseen_runs(samples)} that run away")
            checks = none_run_away(maxima), _no_growing_kicks(samples)
            return _kicked_without_bound(evidence, samples) or held.supported(_far_distance(forecast, fate), *checks)
        if recent is Fate.LEVELS_OFF and noise and not noise.lasting:
            # Many small steps add up to a Gaussian, afresh in each octave: the law of the iterated logarithm.
            return evidence.refuted("the metric keeps a Gaussian spread that is renewed for ever, and so has no bound")
        return None

    def _by_simulation(self, evidence: Evidence, samples: Samples, maxima: Maxima) -> Evidence | None:
        if kicked := _kicked_without_bound(evidence, samples):
            return kicked
        trend, noise = maxima.trend, samples.outlook.far_noise
        # Under bounded noise, maxima creep up towards their bound for longer than any horizon.
        confined = bool(noise and noise.lasting and noise.pushes and noise.pushes.exhausted)
        level = trend.low > -SHRINKS and trend.high >= -NEGLIGIBLE and maxima.bend >= 0
        if not (level or confined) or maxima.fringe.high(maxima.z) <= -SHRINKS - confined * SHRINKS:
            return None
        held = evidence.but(resolution=f"growth like n^{trend.width:.1g}, or {_unseen_runs(samples)} that run away")
        checks = none_run_away(maxima), _no_growing_kicks(samples), future.timetable_settled(samples)
        unconfined = [] if confined else [future.no_threshold_ahead(samples.outlook), _no_lasting_spread(samples)]
        unconfined += [] if confined else [future.not_wandering(samples.outlook)]
        return held.supported(str(maxima), *checks, *unconfined)


def _kicked_for_ever(evidence: Evidence, samples: Samples, maxima: Maxima) -> Evidence | None:
    """By Borel and Cantelli's second lemma, provided that the kicks would not shrink along with the distance."""
    kicks = future.kicks_die_out(samples.outlook, faster_than=1.0)
    shrunk = np.median(maxima.typical[-1]) <= max(_SHRUNK * np.median(maxima.typical[0]), maxima.floor)
    if kicks.passed or not (shrunk or evidence.extrapolated):
        return None
    return evidence.refuted(f"{kicks.detail}, so such kicks recur for ever", future.timetable_settled(samples))


def _kicked_without_bound(evidence: Evidence, samples: Samples) -> Evidence | None:
    if not future.unbounded_kicks(samples.outlook):
        return None
    reason = "one step can carry the metric past any bound, with chances that have an infinite sum"
    unchanging = future.timetable_settled(samples), future.not_drifting(samples.outlook)
    return evidence.but(resolution="any unbounded kick").refuted(reason, *unchanging)


def _no_growing_kicks(samples: Samples) -> Health:
    passed = future.unbounded_kicks(samples.outlook) is False
    detail = "kicks are bounded, or die out" if passed else "ever rarer draws give ever larger kicks, which recur"
    return Health(name="kicks", passed=passed, detail=detail, remedy="Use bounded noise, or steps that shrink.")


def _no_lasting_spread(samples: Samples) -> Health:
    noise = samples.outlook.far_noise
    passed = not (noise and noise.diffusion.of_the_value)
    detail = "it dies out" if passed else "small steps keep up a spread that is renewed for ever, and may have no bound"
    return Health(name="diffusion", passed=passed, detail=detail, remedy="Bound a mean or a probability instead.")


def _unseen_runs(samples: Samples) -> str:
    return f"{0 if samples.deterministic else min(3 / samples.runs, 1):.1%} of runs"  # the rule of three


def _far_distance(forecast: Forecast, fate: Fate) -> str:
    if forecast.vanishes:
        return "the distance falls faster than any power of n"
    distance = forecast.whole.size[0, -1, 0]
    return f"the typical distance {fate.value}, and is {distance:.3g} at n = {step_name(forecast.n[-1])}"


def _with_forecast(evidence: Evidence, samples: Samples, forecast: Forecast) -> Evidence:
    evidence = forecasts.extrapolated(evidence, samples, forecast).but(resolution="any floor")
    simulated, predicted = np.median(samples["value"], 1), forecast.whole.median[..., 0]
    return forecasts.with_figure(evidence, "median distance", samples.n, simulated, forecast, predicted)
