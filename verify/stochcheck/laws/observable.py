"""A metric of a process, over all runs or over those in which an event holds."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from stochcheck.engine.probes import Metric, Probe, Total
from stochcheck.engine.sampling import Recording, Samples, Source
from stochcheck.errors import StochcheckError
from stochcheck.laws.events import PathEvent, late_changes
from stochcheck.laws.law import require_source
from stochcheck.verdict import Evidence, Health

_FEWEST_SURVIVORS = 128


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

    def recording(self, probes: dict[str, Probe], **options: Any) -> Recording:
        return Recording(self.source, probes | ({"event": self.condition.probe} if self.condition else {}), **options)

    def survivors(self, samples: Samples, open_ended: bool = True) -> tuple[Samples, Evidence]:
        """The samples to judge, and evidence so far. If its health has failed, there is too little to go on."""
        if self.condition is None:
            return samples, Evidence(runs=samples.runs)
        first_times = samples["event"][-1]
        kept = self.condition.holds(first_times)
        checks = [
            Health(
                name="conditioning",
                passed=kept.sum() >= min(_FEWEST_SURVIVORS, len(kept)),
                detail=f"the event held in {kept.sum():,} of {len(kept):,} runs through step {samples.steps:,}",
                remedy="Condition on a likelier event.",
                wants="runs",
            ),
            *([late_changes(first_times, samples.steps)[1]] if open_ended else []),
        ]
        chosen = replace(samples, values={name: values[:, kept] for name, values in samples.values.items()})
        return chosen, Evidence(runs=samples.runs, health=checks)


def healthy(evidence: Evidence) -> bool:
    return all(check.passed for check in evidence.health)


def averages(samples: Samples, name: str = "total") -> np.ndarray:
    """A `Total` probe as averages over the steps since each previous checkpoint."""
    totals = samples[name]
    return totals / np.diff(Total.count(samples.n), prepend=0).reshape(-1, *[1] * (totals.ndim - 1))


def log_average(log_function: Any, n: np.ndarray) -> np.ndarray:
    """The logarithm of a function's average over the steps that a `Total` probe counts, by checkpoint."""
    parts = counted_steps(n)
    sizes = np.array([len(part) for part in parts])
    return np.logaddexp.reduceat(log_function(np.concatenate(parts)), np.cumsum(sizes) - sizes) - np.log(sizes)


def counted_steps(n: np.ndarray, most: int = 64) -> list[np.ndarray]:
    """For each checkpoint, the steps that a `Total` probe counts since the last; if many, an evenly spread few."""
    ends = Total.count(n)
    parts = []
    for first, last in zip([0, *ends], ends, strict=False):
        count = min(last - first, most)
        parts.append(Total.step_of(first + np.ceil((np.arange(count) + 0.5) * (last - first) / count).astype(int)))
    return parts
