"""An event of a process: how it is recorded, and the share of runs in which it holds."""

from typing import Any

import numpy as np

from stochcheck.engine.outlook import Watch
from stochcheck.engine.probes import At, Metric, Probe, happens, unless_lost
from stochcheck.engine.sampling import Recording, Samples, Source
from stochcheck.laws.checks import sample
from stochcheck.laws.events import PathEvent
from stochcheck.laws.law import doubling, require_scalar, require_source
from stochcheck.stats import intervals
from stochcheck.verdict import Evidence, Figure, Series

RUNS = doubling(256, 2**20)


class Chance:
    def __init__(self, source: Source, event: Metric | PathEvent) -> None:
        require_source(source, event.condition if isinstance(event, PathEvent) else event)
        self.source, self.event = source, event

    def recording(self, **options: Any) -> Recording:
        if isinstance(self.event, PathEvent):
            return Recording(self.source, {"event": self.event.probe}, **options)
        event = self.event
        probes: dict[str, Probe] = {"event": At(lambda s, n: unless_lost(happens(event, s, n), s))}
        return Recording(self.source, probes, **options)

    def watch(self, **options: Any) -> Watch:
        """It is 1 after a step at which the event holds, or for `always` and `ever` is settled."""
        event = self.event.probe.event if isinstance(self.event, PathEvent) else self.event
        return Watch(At(lambda s, n: 1.0 * happens(event, s, n)), **options)

    def outcomes(self, samples: Samples) -> np.ndarray:
        require_scalar(samples, "event")
        return self.event.holds(samples["event"]) if isinstance(self.event, PathEvent) else samples["event"] != 0

    def measured(self, samples: Samples, alpha: float) -> tuple[np.ndarray, np.ndarray, np.ndarray, Evidence]:
        counts = self.outcomes(samples).sum(1)
        share = counts / samples.runs
        low, high = (share, share) if samples.deterministic else intervals.binomial(counts, samples.runs, alpha)
        series = [Series.of("share of runs", samples.n, share, low, high)]
        figure = Figure(title="The probability of the event", y_label="probability", series=series, log_y=False)
        evidence = Evidence(runs=samples.runs, window=(1, samples.steps), figures=[figure])
        return share, low, high, evidence.checked(sample.defined(samples.n, samples["event"]))
