"""O and Θ: the decay of a mean or a quantile against an envelope."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stochcheck.engine.outlook import Forecast
from stochcheck.engine.probes import At, Total
from stochcheck.engine.sampling import Samples
from stochcheck.errors import StochcheckError
from stochcheck.laws import exponents, forecasts
from stochcheck.laws.blocks import Blocks
from stochcheck.laws.checks import forgetting, future, rare, rounding, sample
from stochcheck.laws.decay import Decay, Fit, fit_decay, measure_decay
from stochcheck.laws.envelope import Envelope
from stochcheck.laws.exponents import Finding, decide_exponent
from stochcheck.laws.far import STEEPEST_POWER, FarDecay
from stochcheck.laws.law import Law, Schedule, doubling, require_scalar
from stochcheck.laws.observable import Observable, diverged, healthy
from stochcheck.verdict import Evidence, Health

_FIRST_HORIZON = 2**14  # the shortest that holds the longest window, which leaves the most for runs
_HIGH_QUANTILE = 0.9  # above this, as for a mean, a few runs can miss the strays that decide it
_NOISY_LEVEL = 0.25  # a relative error beyond which the logarithm of a mean is no longer nearly linear in it
_FORECAST_RESOLUTION = 0.002  # in the exponent, where the Jacobian is exact


class Rate(Law):
    """`level` is a quantile's, or None for the mean."""

    def __init__(self, observed: Observable, envelope: Any, two_sided: bool, level: float | None = None) -> None:
        self._observed, self._envelope, self._two_sided, self._level = observed, Envelope(envelope), two_sided, level
        with np.errstate(all="ignore"):
            if not np.all(np.isreal(far := self._envelope.log(np.array([1e4, 1e6]))) & np.isfinite(far)):
                raise StochcheckError(f"the envelope {self._envelope} must be positive for large n")
            self._geometric = self._envelope.is_geometric
        of_mean, self._dense = level is None, 64 if self._geometric else 16
        self._name = "mean" if of_mean else f"{level:.0%} quantile"
        # A mean is averaged over the steps between checkpoints, which costs little and removes much of its noise.
        probes = {"value": At(observed.metric)} | ({"total": Total(observed.metric)} if of_mean else {})
        watch = observed.watch(
            of_mean=of_mean, modelled=True, each_step=True, forgetting=True, offset=self._envelope.offset
        )
        self.recordings = [observed.recording(probes, dense=self._dense, watch=watch)]
        runs, first_steps = (doubling(1024, 2**18), 2**8) if self._geometric else (Schedule.runs, _FIRST_HORIZON)
        wide = level is None or level > _HIGH_QUANTILE
        self.schedule = Schedule(runs, first_steps=first_steps, open_ended=True, wide=wide)

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        require_scalar(samples[0], "value")
        return self._of_the_runs(samples, alpha).unless(self._stable(samples[0]))

    def _stable(self, samples: Samples) -> Health:
        allowed = np.diff(self._envelope.log(samples.steps + np.arange(2)))
        return rare.stable_in_mean_square(samples, float(allowed[0]))

    def _of_the_runs(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        kept, evidence = self._observed.survivors(samples[0])
        if not healthy(evidence):
            return evidence.blocked()
        if not (finite := sample.finite(kept.n, kept["value"] + kept.values.get("total", 0))).passed:
            decays = self._level is None and not self._envelope.grows_geometrically
            return diverged(evidence, kept, finite, kept["value"] if decays else None)
        evidence = evidence.checked(finite, rare.has_a_mean(kept.outlook))
        if not healthy(evidence):
            return evidence.blocked()
        blocks = Blocks.of(kept, self._dense)
        decay = measure_decay(kept, blocks, self._envelope, self._level)
        forecast = forecasts.believed(kept, self._level is None)
        if forecast and not decay.uneven and (far := FarDecay.of(forecast, self._envelope, self._level is None)):
            return self._by_forecast(self._with_forecast(evidence, kept, decay, forecast, far), kept, far)
        return self._by_simulation(forecasts.simulated_only(evidence, kept), kept, blocks, decay, alpha)

    def _by_forecast(self, evidence: Evidence, samples: Samples, far: FarDecay) -> Evidence:
        finding, exponent = far.finding(self._two_sided), float(far.exponents[0])
        claimed = "a geometric decay" if self._geometric else f"{exponents.tidy(far.claimed):.3g}"
        measured = f"{exponent:.3f} [{far.exponents.min():.3f}, {far.exponents.max():.3f}]"
        seen = f"far beyond the horizon, the exponent is {measured} against {claimed} claimed"
        if exponent == np.inf:
            seen = f"the {self._name} falls faster than any power of n"
        if finding is Finding.OPEN:
            return evidence.inconclusive(f"{seen}, too close to call", "Move the instance away from the threshold.")
        if finding is Finding.TOO_SLOW:
            return evidence.refuted(f"{seen}: too slow")
        if finding is Finding.TOO_FAST:
            return evidence.refuted(f"{seen}: too fast", *self._kicks_add_less(samples, exponent))
        return evidence.supported(
            seen + exponents.looseness(far.excess.low), *self._kicks_add_less(samples, far.claimed)
        )

    def _with_forecast(
        self, evidence: Evidence, samples: Samples, decay: Decay, forecast: Forecast, far: FarDecay
    ) -> Evidence:
        excess = float(far.exponents[0] - far.claimed)
        resolution = _FORECAST_RESOLUTION + np.nan_to_num(np.ptp(far.exponents), posinf=0)
        evidence = forecasts.extrapolated(evidence, samples, forecast).but(
            quantity="decay exponent",
            estimate=float(far.exponents[0]),
            interval=(float(far.exponents.min()), float(far.exponents.max())),
            resolution=f"an exponent wrong by {resolution:.1g}, or a floor of {forecast.unseen_floor:.1g}",
            slack=-abs(excess) if self._two_sided else excess,
            figures=[decay.figure(self._name, self._envelope)],
        )
        levels = (forecast.whole.mean if self._level is None else forecast.whole.median)[..., 0]
        predicted = np.exp(np.log(abs(levels)) - self._envelope.log(forecast.n))
        what = "ratio to the envelope"
        return forecasts.with_figure(evidence, what, decay.n, np.exp(decay.ratio.log), forecast, predicted)

    def _kicks_add_less(self, samples: Samples, exponent: float) -> list[Health]:
        """A kick adds its chance to the mean at each step that remembers it: at most n, or n²ᵃ at a rate a."""
        if self._level is not None or exponent <= 0:
            return []
        needed = min(exponent, STEEPEST_POWER) + min(1, 2 * exponent) - 2 * exponents.SUPPORT
        return [future.kicks_die_out(samples.outlook, needed)]

    def _by_simulation(
        self, evidence: Evidence, samples: Samples, blocks: Blocks, decay: Decay, alpha: float
    ) -> Evidence:
        evidence = evidence.checked(decay.floor)
        fit = fit_decay(decay, self._envelope, future.last_switch(samples.outlook), alpha)
        if fit is None:
            return self._without_a_window(evidence, samples, decay)
        evidence = self._explained(evidence, samples, decay, fit)
        seen, finding = self._described(decay, fit), decide_exponent(fit.excess, self._two_sided)
        if healthy(evidence) and fit.window.curve.errors.max() > _NOISY_LEVEL:
            return evidence.inconclusive("the metric's level cannot be told from its noise", "Use more runs.", "runs")
        if finding is Finding.OPEN:
            return self._open(evidence, samples, seen, fit)
        checks = [*future.nothing_ahead(samples), *self._final(samples, fit, finding)]
        checks += [] if decay.uneven else [future.same_form(samples.outlook)]
        if finding is not Finding.HOLDS:
            return evidence.refuted(f"{seen}: {finding.value}", *checks)
        if self._two_sided and measure_decay(samples, blocks, self._envelope, self._level, dips=True).uneven:
            return evidence.inconclusive(f"{seen}, but some steps dip far below the rest", "State the claim with is_O.")
        if self._geometric and (factor := fit.polynomial_factor(self._two_sided)):
            settle = evidence.refuted if samples.deterministic else None
            reason = f"{seen}, but their ratio changes like n^{factor:.2g}"
            return settle(reason, *checks) if settle else evidence.inconclusive(reason, "State that factor.")
        return evidence.supported(seen + exponents.looseness(fit.excess.low), *checks)

    def _final(self, samples: Samples, fit: Fit, finding: Finding) -> list[Health]:
        """Reasons to believe that the slope in the window is the last one."""
        clock, late = self._envelope.clock, fit.late
        measured = late.claimed + fit.trend.late.value
        outpacing = max(measured, late.claimed) + forgetting.LEAD
        relaxed = (
            []
            if fit.window.vanishes or fit.window.uneven
            else [forgetting.relaxed(samples, outpacing, clock, for_a_rate=True)]
        )
        if finding is Finding.TOO_SLOW:
            stays_positive = self._level is not None or late.values.min() >= 0
            return [*relaxed, *([] if stays_positive else [future.nowhere_else(samples.outlook)])]
        excess = exponents.REFUTE if finding is Finding.TOO_FAST else -exponents.SUPPORT
        return [
            *([self._stable(samples)] if finding is Finding.TOO_FAST else []),
            sample.transient_dead(late.values, late.curve, late.clock, fit.trend.late, excess),
            forgetting.no_slow_mode(samples, late.claimed + excess, measured, clock),
            *([] if samples.deterministic else relaxed),
            *([] if fit.window.vanishes or self._geometric else self._kicks_add_less(samples, late.claimed + excess)),
            *([] if measured < -exponents.LOOSE else [future.nowhere_else(samples.outlook)]),  # growth swamps any push
            *([rounding.truly_at_rest(samples.outlook)] if not fit.window.above_floor else []),
        ]

    def _explained(self, evidence: Evidence, samples: Samples, decay: Decay, fit: Fit) -> Evidence:
        window, trend, claimed = fit.window, fit.trend, fit.late.claimed
        if self._level is None and not (decay.vanishes or self._geometric):
            evidence = evidence.checked(sample.light_tails(window.values, of_log=True), rare.sampled(samples))
        return evidence.but(
            quantity="decay, as a multiple of the claimed" if self._geometric else "decay exponent",
            estimate=claimed + trend.late.value,
            interval=(claimed + trend.low, claimed + trend.high),
            window=(int(window.n[0]), int(window.n[-1])),
            resolution=f"an exponent wrong by {exponents.REFUTE + trend.width / 2:.2g}",
            slack=-abs(trend.late.value) if self._two_sided else trend.late.value,
            figures=[decay.figure(self._name, self._envelope, window), *decay.exponent_figures(window, fit.z)],
        )

    def _described(self, decay: Decay, fit: Fit) -> str:
        claimed, trend = exponents.tidy(fit.late.claimed), fit.trend
        where = "at the worst step of each octave, " if decay.uneven else ""
        seen = f"{where}the {'rate' if self._geometric else 'exponent'} is {claimed + trend.late.value:.3f}"
        return f"{seen} [{claimed + trend.low:.3f}, {claimed + trend.high:.3f}] against {claimed:.3g} claimed"

    def _open(self, evidence: Evidence, samples: Samples, seen: str, fit: Fit) -> Evidence:
        if not healthy(evidence):
            return evidence.blocked()
        wants = exponents.what_would_decide(fit.excess, self._two_sided, fit.trend)
        if wants == "runs" and not (settled := future.timetable_settled(samples)).passed:
            return evidence.blocked(settled)
        if wants == "runs":
            return evidence.inconclusive(f"{seen}, too wide an interval", "Use more runs.", "runs")
        moving = f"{seen}, and it is still moving, from {fit.late.claimed + fit.trend.early.value:.3f} earlier on"
        if fit.window.vanishes:
            return evidence.inconclusive(moving, "State an explicit bound, with .at_most.")
        return evidence.inconclusive(moving, "Use a longer horizon, or state the offset and any log factor.", "steps")

    def _without_a_window(self, evidence: Evidence, samples: Samples, decay: Decay) -> Evidence:
        evidence = evidence.but(window=(1, samples.steps), figures=[decay.figure(self._name, self._envelope)])
        if not decay.vanishes:
            return evidence.inconclusive("the window is too short to fit a rate", "Use a longer horizon.", "steps")
        gone = (
            f"the metric is at round-off, or rests on a few runs, from step {decay.n[-1] + 1 if len(decay.n) else 1:,}"
        )
        if self._two_sided or self._geometric or decay.above_floor:
            return evidence.inconclusive(f"{gone}, too soon to fit a rate", "State an explicit bound, with .at_most.")
        seen = sample.shrank_while_seen(samples.n, abs(samples["value"])) if self._level is None else decay.floor
        checks = seen, rounding.truly_at_rest(samples.outlook), *future.nothing_ahead(samples)
        return evidence.but(resolution="any error beyond round-off").supported(gone, *checks)
