"""Means and quantiles: the entry points, and a mean taken as one number."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stochcheck.engine.probes import At, FullTotal, Metric
from stochcheck.engine.sampling import Recording, Samples, Source
from stochcheck.errors import StochcheckError, whole_number
from stochcheck.laws.blocks import Blocks
from stochcheck.laws.bound import Bound
from stochcheck.laws.checks import forgetting, future, rare, rounding, sample
from stochcheck.laws.law import Law, Schedule, require_scalar
from stochcheck.laws.limit import Limit
from stochcheck.laws.observable import Observable, healthy
from stochcheck.laws.quantity import Estimate, Quantity
from stochcheck.laws.rate import Rate
from stochcheck.laws.relations import TOLERANCE
from stochcheck.stats import intervals
from stochcheck.stats.trends import Approach
from stochcheck.verdict import Evidence, Figure, Series


class Mean(Observable):
    def is_O(self, envelope: Any) -> Law:
        """The mean decays at least as fast as `envelope`, a sympy expression in `sc.n`."""
        return Rate(self, envelope, two_sided=False)

    def is_Theta(self, envelope: Any) -> Law:
        """The mean decays as fast as `envelope`, and no faster."""
        return Rate(self, envelope, two_sided=True)

    def at_most(self, bound: Any, *, start: int = 1, steps: int | None = None) -> Law:
        """The mean after n steps is at most `bound`, for every n from `start` (to `steps`, if given)."""
        return Bound(self, "at most", bound, start, steps)

    def at_least(self, bound: Any, *, start: int = 1, steps: int | None = None) -> Law:
        return Bound(self, "at least", bound, start, steps)

    def equals(self, curve: Any, *, start: int = 1, steps: int | None = None) -> Law:
        """The mean follows `curve` exactly: a formula, or a Python function of an array of steps."""
        return Bound(self, "equal to", curve, start, steps)

    def tends_to(self, value: Any) -> Law:
        """The mean converges to `value`, a number or an array."""
        return Limit(self, value)

    def at(self, steps: int, *, antithetic: bool = False) -> MeanAt:
        """The mean after `steps` steps, as one number. `antithetic` pairs each run with its mirror image."""
        return MeanAt(self, whole_number("steps", steps, 1), antithetic)

    def in_the_long_run(self, *, antithetic: bool = False) -> Quantity:
        """The stationary mean, as one number."""
        return LongRunMean(self, antithetic)


@dataclass(frozen=True)
class Quantile(Observable):
    level: float = 0.5

    def is_O(self, envelope: Any) -> Law:
        return Rate(self, envelope, two_sided=False, level=self.level)

    def is_Theta(self, envelope: Any) -> Law:
        return Rate(self, envelope, two_sided=True, level=self.level)


def mean(process: Source, metric: Metric) -> Mean:
    """The expectation of `metric`, which is `f(s)` or `f(s, n)`."""
    return Mean(process, metric)


def quantile(process: Source, metric: Metric, level: float = 0.9) -> Quantile:
    """A quantile of |metric| across runs. It suits heavy tails, and says nothing about the mean."""
    if not 0.01 <= level <= 0.99:
        raise StochcheckError(f"a quantile's level must lie between 0.01 and 0.99, not {level}")
    return Quantile(process, metric, level=level)


def _mirrored(recording: Recording, observed: Observable, antithetic: bool) -> list[Recording]:
    if antithetic and observed.condition:
        raise StochcheckError("antithetic pairs cannot be conditioned on an event: its two runs may disagree on it")
    return [recording, replace(recording, mirror=True, watch=None)] if antithetic else [recording]


def mean_series(label: str, n: np.ndarray, values: np.ndarray, alpha: float) -> Series:
    return Series.of(label, n, *intervals.mean(values, alpha))


def means_figure(title: str, *series: Series) -> Figure:
    positive = all(y is not None and y > 0 for each in series for y in each.y)
    return Figure(title=title, y_label="mean", series=list(series), log_y=positive)


class MeanAt(Quantity):
    kind, tolerance = "mean", TOLERANCE

    def __init__(self, observed: Observable, steps: int, antithetic: bool) -> None:
        self.observed, self.steps, self.name = observed, steps, f"mean at n = {steps:,}"
        self.run_by_run = observed.condition is None
        watch = observed.watch(open_ended=False, of_mean=True)
        recording = observed.recording({"value": At(observed.metric)}, also=(steps,), last=steps, watch=watch)
        self.recordings, self.schedule = _mirrored(recording, observed, antithetic), Schedule.fixed(steps, wide=True)

    def paths(self, samples: Sequence[Samples]) -> tuple[np.ndarray, Evidence]:
        require_scalar(samples[0], "value")
        kept, evidence = self.observed.survivors(samples[0], open_ended=False)
        values = np.mean([kept["value"], *(mirror["value"] for mirror in samples[1:])], 0)
        return values, evidence.checked(sample.finite(kept.n[-1:], values[-1:])).but(window=(self.steps, self.steps))

    def estimate(self, samples: Sequence[Samples], alpha: float) -> Estimate:
        (values, evidence), n = self.paths(samples), samples[0].n
        if not healthy(evidence):
            return Estimate(np.nan, np.nan, np.nan, evidence)
        evidence = evidence.but(figures=[means_figure("The mean", mean_series("mean", n, values, alpha))])
        runs = self.observed.survivors(samples[0], open_ended=False)[0]
        return _of_runs(
            samples[0], n, values, _unsampled(runs, runs["value"][-1], alpha, len(samples)), evidence, alpha
        )


class LongRunMean(Quantity):
    name = kind = "long-run mean"
    tolerance = TOLERANCE
    schedule = Schedule(first_steps=2**14, open_ended=True, wide=True)

    def __init__(self, observed: Observable, antithetic: bool) -> None:
        self._observed, self.run_by_run = observed, observed.condition is None
        probes = {"value": At(observed.metric), "total": FullTotal(observed.metric)}
        recording = observed.recording(probes, watch=observed.watch(of_mean=True, forgetting=True))
        self.recordings = _mirrored(recording, observed, antithetic)

    def estimate(self, samples: Sequence[Samples], alpha: float) -> Estimate:
        """The average over the last three quarters of the horizon. A drift that is still going on widens it."""
        require_scalar(samples[0], "total")
        kept, evidence = self._observed.survivors(samples[0])
        rows = np.flatnonzero(kept.n & (kept.n - 1) == 0)
        n, totals = kept.n[rows], np.mean([each["total"] for each in (kept, *samples[1:])], 0)
        octaves = Blocks(n, rows).reduced(np.add, totals) / np.diff(n, prepend=0)[:, None]
        evidence = evidence.checked(sample.finite(n, octaves)).but(window=(kept.steps // 4, kept.steps))
        if not healthy(evidence):
            return Estimate(np.nan, np.nan, np.nan, evidence)
        begun = [*future.nothing_ahead(kept), future.not_wandering(kept.outlook), future.nowhere_else(kept.outlook)]
        begun.append(forgetting.forgotten(kept))
        figure = means_figure("The mean over time", mean_series("mean", n, octaves, alpha))
        late, drift = np.average(octaves[-2:], 0, [1, 2]), Approach.of(octaves[-5:]).still_to_come
        # Each run's average has met the draws of all its steps, so it counts as many runs do at one step.
        stretches = max(kept.steps / rare.memory(kept.outlook.kicks, kept.n[-1:], kept["value"][-1:])[0] / 2, 1)
        margins = _unsampled(kept, kept["value"][-1], alpha, len(samples) * stretches) + np.maximum([-drift, drift], 0)
        evidence = evidence.checked(*begun).but(figures=[figure])
        found = _of_runs(kept, n, np.vstack([octaves[:-1], late]), margins, evidence, alpha)
        if drift:  # then the outliers are the first runs to arrive, and their tail is not the long run's
            later = [each.but(remedy="Use a longer horizon.", wants="steps") for each in found.evidence.health]
            found = replace(found, evidence=found.evidence.but(health=later))
        return replace(found, wants="steps" if drift or samples[0].deterministic else "runs")


def _unsampled(samples: Samples, values: np.ndarray, alpha: float, copies: float) -> np.ndarray:
    runs = int(copies * len(values))
    return np.asarray(rare.unsampled(samples.outlook.kicks, samples.n[-1:], values[None], alpha, runs)[:, 0])


def _of_runs(
    samples: Samples, n: np.ndarray, values: np.ndarray, margins: np.ndarray, evidence: Evidence, alpha: float
) -> Estimate:
    """From the last row of `values`, with `margins` added below and above."""
    allowed_for = rare.explains(samples.outlook, n[-1:], values[-1:])
    in_rare_runs, bounded = sample.in_rare_runs(n, values, allowed_for)
    tails = sample.light_tails(values[-1:], allowed_for=allowed_for)
    evidence = evidence.checked(rare.has_a_mean(samples.outlook), rare.stable_in_mean_square(samples), bounded, tails)
    mean, low, high = (float(each[0]) for each in intervals.mean(values[-1:], alpha))
    below, above = margins + in_rare_runs
    round_off = float(rounding.round_off(samples.outlook, n[-1:])[0])
    doubts = (sample.varied(values[-1]),)
    found = Estimate(mean, low - below, high + above, evidence, doubts=doubts, round_off=round_off)
    return replace(found, by_run=values[-1], unseen=(below, above))
