"""An explicit bound on a mean, or its exact value, at every step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stochcheck.engine.probes import At, Total
from stochcheck.engine.sampling import Samples
from stochcheck.errors import StochcheckError, whole_number
from stochcheck.laws import forecasts
from stochcheck.laws.blocks import Blocks
from stochcheck.laws.checks import future, rare, rounding, sample
from stochcheck.laws.envelope import Envelope
from stochcheck.laws.far import FarExcess
from stochcheck.laws.law import Law, Schedule, doubling, require_scalar
from stochcheck.laws.observable import Observable, healthy
from stochcheck.laws.relations import CLOSELY, LOOSE, TOLERANCE, Relation, curve_of, excess, looseness
from stochcheck.stats.tails import effective_share
from stochcheck.stats.trends import Approach
from stochcheck.verdict import Evidence, Figure, Health, Series, Want, step_name

_DENSE = 64
_FIRST_HORIZON = 2**8  # short, so that a tight bound can have many runs; the long look goes on from there
_FEWEST_CHECKPOINTS = 8
_FEWEST_CARRYING = 20  # runs that must carry a mean, for it to be trusted far under its bound


@dataclass(frozen=True)
class Standing:
    """The mean and the bound at each checkpoint. Excesses are relative to the bound, and negative if it holds."""

    n: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    bound: np.ndarray
    least: np.ndarray
    likely: np.ndarray
    most: np.ndarray
    seen: np.ndarray  # many runs carry the mean
    broken: np.ndarray

    @property
    def worst(self) -> int:
        candidates = self.broken if self.broken.any() else self.seen
        return int(np.argmax(np.where(candidates, np.nan_to_num(self.likely, nan=-np.inf), -np.inf)))

    @property
    def end(self) -> int:
        """One past the last checkpoint that can be judged."""
        return int(np.max(np.flatnonzero(self.seen), initial=-1)) + 1

    def __str__(self) -> str:
        n, mean, bound = (each[self.worst] for each in (self.n, self.mean, self.bound))
        return f"at n = {n:,} the mean is {mean:.4g} against {bound:.4g}"


class Bound(Law):
    """For every n from `start` to `steps`; without `steps`, for ever."""

    def __init__(self, observed: Observable, relation: Relation, bound: Any, start: int, steps: int | None) -> None:
        self._observed, self._relation, self._bound = observed, relation, curve_of(bound)
        self._start, self._open_ended = whole_number("start", start, 1), steps is None
        last = () if steps is None else (whole_number("steps", steps, self._start),)
        probes = {"value": At(observed.metric)} | ({} if last else {"total": Total(observed.metric)})
        watch = observed.watch(open_ended=not last, of_mean=True, modelled=True, each_step=True)
        self.recordings = [observed.recording(probes, dense=_DENSE, also=(self._start, *last), watch=watch)]
        horizons = tuple(each for each in doubling(2**6, 2**30, 4) if each >= 16 * self._start)[:11] or (2**32,)
        first = max(_FIRST_HORIZON, horizons[0])
        forever = Schedule(doubling(256, 2**19), horizons, first, open_ended=True, wide=True)
        self.schedule = Schedule.fixed(last[0], wide=True) if last else forever

    cacheable = property(lambda self: isinstance(self._bound, Envelope))

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        require_scalar(samples[0], "value")
        kept, evidence = self._observed.survivors(samples[0], self._open_ended)
        if not healthy(evidence):
            return evidence.blocked()
        values = kept["value"][kept.n >= self._start]
        standing = self._measure(kept, values, alpha)
        evidence = self._explained(evidence, kept, standing)
        if standing.broken.any():
            found = evidence.but(witness={"n": str(standing.n[standing.worst])})
            too_large = standing.mean[standing.worst] > standing.bound[standing.worst]
            doubts = [sample.varied(values[standing.broken]), *([] if too_large else [self._stable(kept, standing)])]
            return found.refuted(f"{standing}, so not {self._relation} it", *doubts)
        evidence = evidence.checked(sample.finite(standing.n, values))
        if not healthy(evidence):
            return evidence.blocked()
        evidence = evidence.checked(*self._tails(kept, values, standing))
        return self._held(evidence, kept, standing) if standing.end else evidence.blocked()

    def _bound_at(self, n: np.ndarray) -> np.ndarray:
        bound = np.broadcast_to(np.asarray(self._bound(n), float), n.shape)
        if np.isnan(bound).any():
            raise StochcheckError(f"the bound is undefined at n = {n[np.isnan(bound)][0]}. Begin later, with start=")
        return bound

    def _measure(self, samples: Samples, values: np.ndarray, alpha: float) -> Standing:
        n = samples.n[samples.n >= self._start]
        bound, sides = self._bound_at(n), 2 if self._relation == "equal to" else 1
        mean, low, high = rare.mean_bounds(samples.outlook, n, values, alpha / len(n) / sides)
        finite_bound = np.where(np.isfinite(bound), abs(bound), 0)
        round_off = rounding.RELATIVE * finite_bound + rounding.round_off(samples.outlook, n)
        scale = np.where(bound != 0, finite_bound, values.std(1)) + round_off
        least, most = ((each - round_off) / scale for each in excess(self._relation, bound, low, high))
        # Where a few runs carry the mean, the sample can show it to be too large, but never too small.
        far_under = (effective_share(values) * samples.runs >= _FEWEST_CARRYING) & (most < -LOOSE)
        seen = sample.carried_by_many(values) | far_under
        broken = (least > 0) & (seen | ((mean > bound) & (values.min(1) >= 0)))
        likely = excess(self._relation, bound, mean, mean)[0] / scale
        return Standing(n, mean, low, high, bound, least, likely, most, seen, broken)

    def _stable(self, samples: Samples, standing: Standing) -> Health:
        """Rare streaks may make the mean far larger than it looks."""
        allowed = np.diff(np.log(abs(standing.bound[-2:]))) / np.diff(standing.n[-2:])
        allowed = 0 * allowed if self._relation != "at most" else np.nan_to_num(allowed, posinf=0, neginf=0)
        return rare.stable_in_mean_square(samples, float(allowed.sum()), self._start)

    def _tails(self, samples: Samples, values: np.ndarray, standing: Standing) -> list[Health]:
        unbounded = np.any(standing.most == np.inf) or (samples.outlook.can_overflow and self._relation != "at least")
        checks = [rare.has_a_mean(samples.outlook)] if unbounded else []
        checks += [] if self._relation == "at least" else [self._stable(samples, standing)]
        if standing.end < min(len(standing.n), _FEWEST_CHECKPOINTS):
            detail = f"a few runs carry the mean from step {standing.n[standing.end]:,}"
            wants: Want | None = "runs" if values.shape[1] < sample.MANY_ALIKE else None
            return [
                *checks,
                Health(
                    name="rare runs", passed=False, detail=detail, remedy="Bound a probability instead.", wants=wants
                ),
            ]
        close = standing.most > -LOOSE
        if standing.end < len(standing.n) or not close.any():
            return checks
        return [
            *checks,
            sample.light_tails(
                values[close], allowed_for=rare.explains(samples.outlook, standing.n[close], values[close])
            ),
        ]

    def _held(self, evidence: Evidence, samples: Samples, standing: Standing) -> Evidence:
        """No checkpoint breaks the bound. Are they all sure to meet it, and will later steps?"""
        checks = [] if standing.end == len(standing.n) else self._final_while_seen(samples, standing)
        if self._open_ended:
            evidence, ahead = self._looking_ahead(evidence, samples, standing)
            if evidence.verdict == "refuted":
                return evidence
            checks += ahead
        most = standing.most[standing.seen].max()
        if most > (0 if samples.deterministic else TOLERANCE):
            close = f"{standing}, too close to call"
            return evidence.blocked(
                *checks, Health(name="power", passed=False, detail=close, remedy="Use more runs.", wants="runs")
            )
        reason = f"{self._relation} the bound at {standing.seen.sum()} of {len(standing.n)} checkpoints"
        reason += f"; at its closest, {standing}"
        reason += "" if standing.seen.all() else "; at the others a few runs carry the mean, which cannot be judged"
        held = evidence.supported(reason + looseness(-most), *checks)
        return held.but(wants="runs") if held.verdict == "supported" and most > CLOSELY else held

    def _looking_ahead(self, evidence: Evidence, samples: Samples, standing: Standing) -> tuple[Evidence, list[Health]]:
        """By the forecast, where its level can be believed and the bound is a formula. Otherwise by the trend."""
        forecast = forecasts.believed(samples, of_mean=True) if isinstance(self._bound, Envelope) else None
        if forecast and forecast.in_range and not forecast.vanishes:
            bound = self._bound(forecast.n)
            far = FarExcess.of(forecast, self._relation, bound, samples.steps, forecasts.unknown_share(samples))
            modelled = forecasts.extrapolated(evidence, samples, forecast).but(window=evidence.window)
            ratios = standing.mean / standing.bound, forecast.whole.mean[..., 0] / bound
            modelled = forecasts.with_figure(modelled, "ratio to the bound", standing.n, ratios[0], forecast, ratios[1])
            if (row := far.first_break) is not None:
                there = f"by n = {step_name(far.n[row])} the mean is {far.mean[row]:.3g} against {far.bound[row]:.3g}"
                return modelled.but(slack=float(-far.least[row])).refuted(
                    f"it holds through step {samples.steps:,}, but {there}"
                ), []
            if far.holds and future.kicks_die_out(samples.outlook, 1 + far.claimed_exponent).passed:
                return modelled, []
        checks = [*future.nothing_ahead(samples), future.nowhere_else(samples.outlook)]
        checks += [future.not_wandering(samples.outlook)] if standing.bound[-1] <= standing.bound[-2] else []
        checks += [self._not_closing_in(samples)] if standing.end == len(standing.n) else []
        return forecasts.simulated_only(evidence, samples), checks

    def _signed(self, values: np.ndarray, bound: np.ndarray) -> list[np.ndarray]:
        """Each run's excess, relative to the bound: once for each side that is claimed."""
        over = (values - bound[:, None]) / np.where(bound != 0, abs(bound), 1)[:, None]
        return {"at most": [over], "at least": [-over], "equal to": [over, -over]}[self._relation]

    def _not_closing_in(self, samples: Samples) -> Health:
        """There must be evidence that the mean is not rising towards the bound, or has room to."""
        blocks = Blocks.of(samples, _DENSE)
        rows, values = blocks.octaves(), blocks.averages(samples["total"])
        bound = blocks.average(lambda n: self._bound_at(np.maximum(n, self._start)))[rows]
        at_round_off = abs(values[rows[-1]]).max() <= rounding.round_off(samples.outlook, blocks.n[-1:])[0]
        sides = [] if at_round_off or not np.isfinite(bound).all() else self._signed(values[rows], bound)
        approaches = [Approach.of(side - CLOSELY * (self._relation == "equal to")) for side in sides]
        closing = any(each.closing_in for each in approaches)
        tolerance = TOLERANCE * (1 if bound.all() else values[rows[-1]].std())
        unsure = any(each.may_close_in(tolerance) for each in approaches)
        return Health(
            name="closing in",
            passed=not (closing or unsure),
            detail="it is still closing in" if closing else "it may be closing in" if unsure else "it is not",
            remedy="State the range of n, with steps=.",
            wants="steps" if closing else "runs",
        )

    def _final_while_seen(self, samples: Samples, standing: Standing) -> list[Health]:
        """Past the last checkpoint that many runs carry, nothing can be seen, and a mean may grow geometrically."""
        last = standing.end - 1
        then = min(int(np.searchsorted(standing.n, standing.n[last] / 4)), last)
        passed = self._relation == "equal to" or standing.least[last] <= standing.most[then] + rounding.RELATIVE
        detail = "it was not" if passed else "it was still closing in when a few runs came to carry the mean"
        timetable, remedy = samples.outlook.timetable, f"End the range of n by {standing.n[last]:,}, with steps=."
        changes = timetable is not None and (
            timetable.repeats or future.last_switch(samples.outlook) > standing.n[last]
        )
        unjudged = (
            "the step changes with n after a few runs come to carry the mean" if changes else "it does not change"
        )
        return [
            Health(name="closing in", passed=bool(passed), detail=detail, remedy=remedy),
            Health(name="schedule", passed=not changes, detail=unjudged, remedy=remedy),
        ]

    def _explained(self, evidence: Evidence, samples: Samples, standing: Standing) -> Evidence:
        n, worst = standing.n, standing.worst
        last = n[-1] if standing.broken.any() else n[max(standing.end - 1, 0)]
        name = self._bound if isinstance(self._bound, Envelope) else "a given curve"
        figure = Figure(
            title=f"The mean, claimed to be {self._relation} {name}",
            y_label="mean",
            series=[
                Series.of("mean", n, standing.mean, standing.low, standing.high),
                Series.of("claimed", n, standing.bound, role="claimed"),
            ],
            log_y=bool(np.all(standing.bound >= 0) and np.all(standing.mean >= 0) and standing.mean.any()),
            window=(float(n[0]), float(last)),
        )
        unseen = max(standing.most[worst] - standing.likely[worst], 0)
        return evidence.but(
            quantity=f"mean at n = {n[worst]:,}",
            estimate=float(standing.mean[worst]),
            interval=(float(standing.low[worst]), float(standing.high[worst])),
            window=(int(n[0]), int(last)),
            resolution="any excess beyond round-off"
            if samples.deterministic
            else f"an excess of {min(unseen, 9.99):.1%}",
            slack=float(-standing.likely[worst]),
            figures=[figure],
        )
