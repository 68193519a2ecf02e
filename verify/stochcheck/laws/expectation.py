"""Means and quantiles: the entry points, and a mean taken as one number."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stochcheck.engine.probes import At, FullTotal, Metric
from stochcheck.engine.sampling import Samples, Source
from stochcheck.errors import StochcheckError, whole_number
from stochcheck.laws import health, memory
from stochcheck.laws.bound import TOLERANCE, Bound
from stochcheck.laws.law import Law, Schedule, require_scalar
from stochcheck.laws.limit import Limit
from stochcheck.laws.observable import Observable, healthy
from stochcheck.laws.quantity import Estimate, Quantity
from stochcheck.laws.rate import Rate
from stochcheck.stats import intervals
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


def _mirrored(recording: Any, observed: Observable, antithetic: bool) -> list[Any]:
    if antithetic and observed.condition:
        raise StochcheckError("antithetic pairs cannot be conditioned on an event: its two runs may disagree on it")
    return [recording, replace(recording, mirror=True)] if antithetic else [recording]


def mean_series(label: str, n: np.ndarray, values: np.ndarray, alpha: float) -> Series:
    return Series.of(label, n, *intervals.mean(values, alpha))


def means_figure(title: str, *series: Series) -> Figure:
    positive = all(y is not None and y > 0 for each in series for y in each.y)
    return Figure(title=title, y_label="mean", series=list(series), log_y=positive)


class MeanAt(Quantity):
    tolerance = TOLERANCE

    def __init__(self, observed: Observable, steps: int, antithetic: bool) -> None:
        self.observed, self.steps, self.name = observed, steps, f"mean at n = {steps:,}"
        self.recordings = _mirrored(
            observed.recording({"value": At(observed.metric)}, also=(steps,), last=steps), observed, antithetic
        )
        self.schedule = Schedule.fixed(steps)

    def paths(self, samples: Sequence[Samples]) -> tuple[np.ndarray, Evidence]:
        require_scalar(samples[0], "value")
        kept, evidence = self.observed.survivors(samples[0], open_ended=False)
        values = np.mean([kept["value"], *(mirror["value"] for mirror in samples[1:])], 0)
        return values, evidence.checked(health.finite(kept.n[-1:], values[-1:])).but(window=(self.steps, self.steps))

    def estimate(self, samples: Sequence[Samples], alpha: float) -> Estimate:
        values, evidence = self.paths(samples)
        if not healthy(evidence):
            return Estimate(np.nan, np.nan, np.nan, evidence)
        unseen, bounded = health.unseen(samples[0].n, values)
        evidence = evidence.checked(bounded, health.light_tails(values[-1:]))
        evidence = evidence.but(figures=[means_figure("The mean", mean_series("mean", samples[0].n, values, alpha))])
        centre, low, high = (float(each[0]) for each in intervals.mean(values[-1:], alpha))
        return Estimate(centre, low - unseen, high + unseen, evidence, doubts=(health.varied(values[-1]),))


class LongRunMean(Quantity):
    name, tolerance = "long-run mean", TOLERANCE
    schedule = Schedule(first_steps=2**14)

    def __init__(self, observed: Observable, antithetic: bool) -> None:
        self._observed = observed
        recording = observed.recording({"total": FullTotal(observed.metric)}, twin_metric=observed.metric)
        self.recordings = _mirrored(recording, observed, antithetic)

    def estimate(self, samples: Sequence[Samples], alpha: float) -> Estimate:
        """The average over the last three quarters of the horizon. Any change from the stretch before widens it."""
        require_scalar(samples[0], "total")
        kept, evidence = self._observed.survivors(samples[0])
        widths = np.diff(kept.n, prepend=0)
        values = np.mean([each["total"] for each in (kept, *samples[1:])], 0) / widths[:, None]
        evidence = evidence.checked(health.finite(kept.n, values)).but(window=(kept.steps // 4, kept.steps))
        if not healthy(evidence):
            return Estimate(np.nan, np.nan, np.nan, evidence)
        late, early = (np.average(values[part], 0, widths[part]) for part in (slice(-8, None), slice(-16, -8)))
        centre, low, high = intervals.mean(np.stack([late, late - early]), alpha)
        drift = abs(centre[1]) if low[1] > 0 or high[1] < 0 else 0.0
        forgotten = memory.forgotten(kept, kept.steps)
        unseen, bounded = health.unseen(kept.n, np.vstack([values[:-1], late]))
        evidence, drift = evidence.checked(bounded, health.light_tails(late[None]), forgotten), drift + unseen
        evidence = evidence.but(
            figures=[means_figure("The mean over time", mean_series("mean", kept.n, values, alpha))]
        )
        doubts = (health.varied(late),)
        return Estimate(float(centre[0]), float(low[0] - drift), float(high[0] + drift), evidence, "steps", doubts)
