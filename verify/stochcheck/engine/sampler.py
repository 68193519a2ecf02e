"""Samples, extended in runs and in steps as they are asked for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable
from functools import cached_property

import numpy as np

from stochcheck.engine.ensemble import LANES, Compiled, Ensemble
from stochcheck.engine.probes import At, Probed
from stochcheck.engine.process import Process, child
from stochcheck.engine.sampling import Recording, Samples, Twins
from stochcheck.engine.twins import RUNS, Runs, displaced_twins
from stochcheck.engine.workers import Workers
from stochcheck.fingerprint import fingerprint

_ADDITIONS_PER_COORDINATE = 12  # in a step of plain SGD with Gaussian noise, and its metric
_PILOT_STEPS = 26


class CohortSampler(ABC):
    """Runs are added in cohorts that double in size, so that a longer horizon can go on with the first few alone."""

    smallest_cohort = 256
    first_steps = 2**62

    def __init__(self, recording: Recording, seed: np.random.SeedSequence, workers: Workers) -> None:
        self.recording, self.seed, self.workers = recording, child(seed, recording.stream), workers
        self.deterministic, self.draws = False, True
        self._cohorts: list[tuple[Runs, list[dict[str, np.ndarray]]]] = []
        self._twins: dict[tuple[int, float], tuple[Twins, Twins] | None] = {}

    @abstractmethod
    def start(self, runs: range) -> Runs:
        """These runs at step 0, with the recording's probes."""

    @abstractmethod
    def start_twins(self, seed: np.random.SeedSequence, runs: range) -> Runs:
        """Runs at step 0 whose one probe, "metric", is the recording's `twin_metric`."""

    def sample(self, runs: int, steps: int) -> Samples:
        have = self._cohorts[-1][0].runs.stop if self._cohorts else 0
        while have < runs:
            self._cohorts.append((self.start(range(have, min(runs, max(2 * have, self.smallest_cohort)))), []))
            have = self._cohorts[-1][0].runs.stop
        n = self.recording.checkpoints(steps)
        cohorts = [(cohort, reports) for cohort, reports in self._cohorts if cohort.runs.start < runs]
        for cohort, reports in cohorts:
            if ahead := n[n > cohort.n].tolist():
                reports.append(cohort.advance(ahead, self.workers))
        values = {}
        for name in self.recording.probes:
            values[name] = whole = np.empty((len(n), cohorts[-1][0].runs.stop, *cohorts[0][1][0][name].shape[2:]))
            for cohort, reports in cohorts:
                np.concatenate(
                    _first_rows([part[name] for part in reports], len(n)),
                    out=whole[:, cohort.runs.start : cohort.runs.stop],
                )
        return Samples(n, {name: each[:, :runs] for name, each in values.items()}, self.deterministic, self._displaced)

    def _displaced(self, until: int, offset: float) -> tuple[Twins, Twins] | None:
        if self.recording.twin_metric is not None and (until, offset) not in self._twins:
            seed = child(self.seed, 4)
            self._twins[until, offset] = displaced_twins(
                lambda: self.start_twins(seed, range(RUNS)), self.draws, seed, until, offset, self.workers
            )
        return self._twins.get((until, offset))


def _first_rows(parts: list[np.ndarray], count: int) -> list[np.ndarray]:
    starts = np.cumsum([0, *map(len, parts)])
    return [part[: count - start] for part, start in zip(parts, starts, strict=False) if start < count]


class ProcessSampler(CohortSampler):
    def __init__(self, process: Process, recording: Recording, seed: np.random.SeedSequence, workers: Workers) -> None:
        super().__init__(recording, seed, workers)
        self._process, self._compiled = process, Compiled(Probed(process, recording.probes))
        self.draws, self.footprint = self._compiled.draws, self._compiled.footprint
        self.deterministic = not (self.draws or process.random_fields)

    def start(self, runs: range) -> Ensemble:
        return Ensemble(self._compiled, self.seed, runs, self.recording.mirror)

    def start_twins(self, seed: np.random.SeedSequence, runs: range) -> Ensemble:
        return Ensemble(self._twin_program, seed, runs)

    @cached_property
    def _twin_program(self) -> Compiled:
        metric = self.recording.twin_metric
        return Compiled(Probed(self._process, {"metric": At(metric)})) if metric else self._compiled

    @cached_property
    def cost(self) -> float:
        pilot = Ensemble(self._compiled, child(self.seed, 3), range(1 if self.deterministic else LANES))
        steps = min(_PILOT_STEPS, max(self.recording.also, default=_PILOT_STEPS))  # never past a fixed horizon
        pilot.advance([steps], 1)
        return max(1.0, pilot.effort / steps / _ADDITIONS_PER_COORDINATE)

    @cached_property
    def identity(self) -> Hashable | None:
        recording = self.recording
        plan = (*recording.probes, recording.dense, recording.also, recording.last, recording.mirror)
        # The twins' metric is made from the one that the probes have traced, so tracing it too would add nothing.
        digests = self._compiled.digest, fingerprint(recording.twin_metric), self._process.start_digest(self.seed)
        return *digests, self.seed.entropy, self.seed.spawn_key, plan
