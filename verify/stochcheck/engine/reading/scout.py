"""A few runs of their own, watched at every step, to find the steps at which a mean spikes or dips.

Those steps become checkpoints of the real runs. The scouts' draws are not judged, so the choice costs no error rate.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from stochcheck.engine.probes import Probe
from stochcheck.engine.twins import Runs
from stochcheck.engine.workers import Workers

RUNS = 64
_KEPT = 512  # steps between reports
_STRETCH = 2**15  # steps to take at a time, which bounds the memory
_SHORTEST_BLOCK = 4


@dataclass
class Recent(Probe):
    """Another probe's report after each of the latest steps. An array is reduced to one mix of its entries."""

    probe: Probe
    start = np.zeros(_KEPT)

    def update(self, kept: Any, before: Any, after: Any, n: Any) -> Any:
        value = 1.0 * self.probe.report(None, after, n)
        kept[(n - 1) % _KEPT] = np.sum(value * np.linspace(1, 2, np.size(value)).reshape(np.shape(value)))
        return kept


class Scout:
    def __init__(self, runs: Runs, workers: Workers) -> None:
        self._runs, self._workers = runs, workers
        self._means = np.zeros(0)

    def suspects(self, steps: int) -> list[int]:
        """In each half-octave up to `steps`, the steps whose means lie furthest above and below their trend."""
        self._follow(steps)
        edges = np.unique(np.minimum(np.rint(2 ** (np.arange(2 * steps.bit_length() + 1) / 2)), steps)).astype(int)
        found = []
        for first, last in pairwise(edges):
            means = np.nan_to_num(self._means[first:last], nan=0, posinf=0, neginf=0)
            if len(means) >= _SHORTEST_BLOCK:
                centred = np.linspace(-1, 1, len(means))
                residuals = means - centred * (centred @ means) / (centred @ centred)
                found += [first + 1 + int(residuals.argmax()), first + 1 + int(residuals.argmin())]
        return found

    def _follow(self, steps: int) -> None:
        while (done := self._runs.n) < steps:
            until = min(done + _STRETCH, steps)
            stops = [*range(done - done % _KEPT + _KEPT, until, _KEPT), until]
            (reports,) = self._runs.advance(stops, self._workers).values()
            means = reports.mean(1).ravel()
            self._means = np.concatenate([self._means, means[done % _KEPT :][: until - done]])
