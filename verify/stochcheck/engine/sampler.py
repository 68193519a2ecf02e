"""Samples from a compiled process, extended in runs and in steps as they are asked for."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from stochcheck.engine.codegen.ir import LANES
from stochcheck.engine.ensemble import Compiled, Ensemble
from stochcheck.engine.probes import At, Probed
from stochcheck.engine.process import Process, child
from stochcheck.engine.sampling import Recording, Samples, Twins
from stochcheck.engine.twins import displaced_twins

_ADDITIONS_PER_COORDINATE = 12  # in a step of plain SGD with Gaussian noise, and its metric
_PILOT_STEPS = 26


@dataclass
class _Cohort:
    """Runs that were added together."""

    ensemble: Ensemble
    reports: list[dict[str, np.ndarray]] = field(default_factory=list)


class ProcessSampler:
    def __init__(self, process: Process, recording: Recording, seed: np.random.SeedSequence, threads: int | None) -> None:
        self._process, self._recording, self._threads = process, recording, threads
        self._seed = child(seed, recording.stream)
        self._compiled = Compiled(Probed(process, recording.probes))
        self._cohorts: list[_Cohort] = []
        self._twins = cache(self._make_twins)
        self.deterministic = not (self._compiled.draws or process.random_fields)

    @cached_property
    def cost(self) -> float:
        pilot = Ensemble(self._compiled, child(self._seed, 3), range(LANES))
        steps = min([_PILOT_STEPS, *self._recording.also])  # never past a horizon that the law has fixed
        pilot.advance([steps], 1)
        return max(1.0, pilot.effort / steps / _ADDITIONS_PER_COORDINATE)

    @cached_property
    def identity(self) -> Hashable | None:
        if self._process.random_fields:
            return None
        recording, digest = self._recording, hashlib.sha256()
        for compiled in (self._compiled, *([self._twin_program] if recording.twin_metric else [])):
            digest.update(compiled.program.structure.encode() + compiled.program.constant_values.tobytes())
            for name in compiled.program.fields:
                digest.update(compiled.probed.starts[name].astype(float).tobytes())
        plan = (*recording.probes, recording.dense, recording.also, recording.last, recording.mirror)
        return digest.digest(), self._seed.entropy, self._seed.spawn_key, plan

    def sample(self, runs: int, steps: int) -> Samples:
        have = self._cohorts[-1].ensemble.runs.stop if self._cohorts else 0
        while have < runs:
            # Cohorts double, so that a longer horizon can go on with the first few alone.
            more = range(have, min(runs, max(2 * have, 256)))
            self._cohorts.append(_Cohort(Ensemble(self._compiled, self._seed, more, self._recording.mirror)))
            have = more.stop
        n = self._recording.checkpoints(steps)
        cohorts = [cohort for cohort in self._cohorts if cohort.ensemble.runs.start < runs]
        for cohort in cohorts:
            if ahead := n[n > cohort.ensemble.n].tolist():
                cohort.reports.append(cohort.ensemble.advance(ahead, self._threads))
        values = {
            name: np.concatenate([np.concatenate([part[name] for part in c.reports])[: len(n)] for c in cohorts], 1)[:, :runs]
            for name in self._recording.probes
        }
        return Samples(n, values, self.deterministic, self._twins)

    @cached_property
    def _twin_program(self) -> Compiled:
        assert self._recording.twin_metric is not None
        return Compiled(Probed(self._process, {"metric": At(self._recording.twin_metric)}))

    def _make_twins(self, until: int, offset: float) -> tuple[Twins, Twins] | None:
        if self._recording.twin_metric is None:
            return None
        return displaced_twins(self._twin_program, child(self._seed, 4), until, offset, self._threads)
