"""A metric of a process, over all runs or over those in which an event holds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from stochcheck.engine.outlook import Watch
from stochcheck.engine.probes import At, Metric, Probe, happens, measure
from stochcheck.engine.sampling import Recording, Samples, Source
from stochcheck.errors import StochcheckError
from stochcheck.laws.checks import future, sample
from stochcheck.laws.events import PathEvent, changes_dying_out
from stochcheck.laws.law import require_source
from stochcheck.verdict import Evidence, Health

_FEWEST_SURVIVORS = 128  # or half of the runs, if there are few


@dataclass(frozen=True)
class Observable:
    source: Source
    metric: Metric
    condition: PathEvent | None = None

    def __post_init__(self) -> None:
        require_source(self.source, self.metric)

    def given(self, event: PathEvent) -> Self:
        """Keep only the runs in which `event` holds through the horizon: the same runs at every checkpoint."""
        if not isinstance(event, PathEvent):
            raise StochcheckError("condition on a whole run, as in .given(sc.always(lambda s: s.x @ s.x < 1))")
        return replace(self, condition=event)

    def recording(self, probes: Mapping[str, Probe], **options: Any) -> Recording:
        return Recording(
            self.source, dict(probes) | ({"event": self.condition.probe} if self.condition else {}), **options
        )

    def watch(self, metric: Metric | None = None, open_ended: bool = True, **options: Any) -> Watch:
        """Of this metric, or another. A run that is outside an event that must always hold does not count."""
        metric, event = metric or self.metric, self.condition
        if event is None or not event.always:
            return Watch(At(metric), open_ended=open_ended, **options)

        def inside(s: Any, n: Any) -> Any:
            return np.where(happens(event.condition, s, n), 1.0 * measure(metric, s, n), np.nan)[()]

        return Watch(At(inside), open_ended=open_ended, conditioned=True, **options)

    def survivors(self, samples: Samples, open_ended: bool = True) -> tuple[Samples, Evidence]:
        """The samples to judge, and evidence so far. If its health has failed, there is too little to go on."""
        if self.condition is None:
            return samples, Evidence(runs=samples.runs)
        first_times = samples["event"][-1]
        kept = self.condition.holds(first_times)
        checks = [
            Health(
                name="conditioning",
                passed=kept.sum() >= min(_FEWEST_SURVIVORS, len(kept) / 2),
                detail=f"the event held in {kept.sum():,} of {len(kept):,} runs through step {samples.steps:,}",
                remedy="Condition on a likelier event.",
                wants="runs",
            ),
            *([changes_dying_out(first_times, samples.steps)] if open_ended else []),
        ]
        chosen = replace(samples, values={name: values[:, kept] for name, values in samples.values.items()})
        return chosen, Evidence(runs=samples.runs, health=checks)


def healthy(evidence: Evidence) -> bool:
    return all(check.passed for check in evidence.health)


def diverged(evidence: Evidence, samples: Samples, finite: Health, values: np.ndarray | None) -> Evidence:
    """Runs have overflowed. That refutes a statement about the limit of `values`, unless infinities could cancel."""
    if values is None or (samples.runs > 1 and np.any(values < 0)):
        return evidence.blocked(finite)
    sizes = abs(values).reshape(*values.shape[:2], -1).max(2)
    run = sample.runaway(samples.n, sizes, samples.values.get("peak", sizes))
    if run is None:
        return evidence.blocked(finite)
    found = evidence.but(window=(1, samples.steps), witness={"run": str(run)}, resolution="any overflow")
    return found.refuted(f"{finite.detail}, after growing at an undiminished pace", future.timetable_settled(samples))
