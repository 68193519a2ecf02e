"""Samples, extended in runs and in steps as they are asked for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

import numpy as np

from stochcheck.engine import twins
from stochcheck.engine.ensemble import LANES, Compiled, Ensemble
from stochcheck.engine.outlook import Outlook, Twins, Watch
from stochcheck.engine.probes import Probe, Probed
from stochcheck.engine.process import Process, child
from stochcheck.engine.reading import scout
from stochcheck.engine.reading.reader import History, Reader
from stochcheck.engine.reading.step import WATCHED
from stochcheck.engine.sampling import Recording, Samples
from stochcheck.engine.workers import Workers
from stochcheck.fingerprint import fingerprint

_ADDITIONS_PER_COORDINATE = 12  # in a step of plain SGD with Gaussian noise, and its metric
_PILOT_STEPS = 26
_SECOND_COHORT = 256
_FOLLOWED_RUNS = 64  # whose whole state is kept at each power of two, for the outlook
_MOST_FOLLOWED = 2**20  # numbers that this may take, each time
_SCOUTING = 2.5e8  # coordinate-steps that scouts may spend
_COST_OF_A_REPORT = 6  # that is, of reporting every step of a run
_UNDERFLOW = 1e-290  # a state that moves by less than this is at rest


@dataclass
class _Cohort:
    runs: twins.Runs
    reports: list[dict[str, np.ndarray]] = field(default_factory=list)


class CohortSampler(ABC):
    """Runs are added in cohorts that double in size, so that a longer horizon can go on with the first few alone."""

    few_runs = 64  # four blocks
    first_steps = 2**62

    def __init__(self, recording: Recording, seed: np.random.SeedSequence, workers: Workers) -> None:
        self.recording, self.seed, self.workers = recording, child(seed, recording.stream), workers
        self.deterministic, self.draws = False, True
        self._cohorts: list[_Cohort] = []
        self._history: dict[int, dict[str, np.ndarray]] = {}
        self._outlooks: dict[int, Outlook] = {}
        self._twins: dict[int, tuple[Twins, Twins] | None] = {}

    @property
    @abstractmethod
    def cost(self) -> float: ...

    @abstractmethod
    def compile(self, probes: Mapping[str, Probe]) -> Compiled: ...

    @abstractmethod
    def start(self, compiled: Compiled, seed: np.random.SeedSequence, runs: range) -> twins.Runs:
        """These runs at step 0."""

    @abstractmethod
    def state_of(self, runs: twins.Runs) -> dict[str, np.ndarray]:
        """The fields that differ between runs or steps."""

    @abstractmethod
    def read(self, history: History, runs: int) -> Outlook: ...

    @cached_property
    def compiled(self) -> Compiled:
        return self.compile(self.recording.probes)

    @property
    def watch(self) -> Watch:
        return cast(Watch, self.recording.watch)

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.compile({WATCHED: self.watch.probe}), self.watch, child(self.seed, 8), self.workers)

    def sample(self, runs: int, steps: int) -> Samples:
        have = self._cohorts[-1].runs.runs.stop if self._cohorts else 0
        while have < runs:
            more = range(have, min(runs, max(2 * have, _SECOND_COHORT) if have else self.few_runs))
            self._cohorts.append(_Cohort(self.start(self.compiled, self.seed, more)))
            have = more.stop
        n = self._checkpoints(steps)
        cohorts = [cohort for cohort in self._cohorts if cohort.runs.runs.start < runs]
        if self.recording.watch:
            self._follow(cohorts[0], n)
        for cohort in cohorts:
            self._advance(cohort, n)
        values = {name: _gathered(cohorts, name, len(n))[:, :runs] for name in self.recording.probes}
        return Samples(n, values, self.deterministic, self._at_rest(int(n[-1])))

    def _advance(self, cohort: _Cohort, n: np.ndarray) -> None:
        if ahead := n[n > cohort.runs.n].tolist():
            cohort.reports.append(cohort.runs.advance(ahead, self.workers))

    def _follow(self, cohort: _Cohort, n: np.ndarray) -> None:
        count = np.clip(_MOST_FOLLOWED // self.compiled.slots, 1, _FOLLOWED_RUNS)
        for stop in (0, *n[(n & (n - 1) == 0) | (n == n[-1])].tolist()):
            if stop not in self._history:
                self._advance(cohort, n[n <= stop])
                self._history[stop] = {name: each[:count].copy() for name, each in self.state_of(cohort.runs).items()}

    def _at_rest(self, steps: int) -> bool:
        if steps // 2 not in self._history:
            return False
        then, now = self._history[steps // 2], self._history[steps]
        return all(np.allclose(then[name], now[name], 0, _UNDERFLOW, equal_nan=True) for name in now)

    def _checkpoints(self, steps: int) -> np.ndarray:
        n = self.recording.checkpoints(steps)
        if not (self.recording.watch and self.watch.each_step):
            return n
        suspects = np.array([*self._scout.suspects(self._scouted(steps)), *self.switches()], np.int64)
        return np.union1d(n, suspects[(suspects >= 1) & (suspects <= n[-1])])

    def switches(self) -> list[int]:
        """The steps round those at which a branch on n turns."""
        return []

    @cached_property
    def _scout(self) -> scout.Scout:
        compiled = self.compile({WATCHED: scout.Recent(self.watch.probe)})
        runs = range(1 if self.deterministic else scout.RUNS)
        return scout.Scout(self.start(compiled, child(self.seed, 9), runs), self.workers)

    def _scouted(self, steps: int) -> int:
        affordable = _SCOUTING / (LANES // 2 if self.deterministic else self.few_runs) / (self.cost + _COST_OF_A_REPORT)
        return min(self.recording.horizon(steps), 2 ** int(np.log2(max(affordable, 1))))

    def outlook(self, steps: int, allowance: float, with_model: bool) -> Outlook:
        steps = self.recording.horizon(steps)
        if steps not in self._outlooks:
            history = {n: fields for n, fields in self._history.items() if n <= steps}
            simulated = self.reader.simulated
            outlook = self.read(history, runs=max(map(len, history[0].values()), default=1))
            work, scouted = (self.reader.simulated - simulated) * self.cost, self._scouted(steps) * self.watch.each_step
            self._outlooks[steps] = replace(outlook, scouted=scouted, work=work)
        outlook = self._outlooks[steps] if with_model else replace(self._outlooks[steps], forecast=None)
        if outlook.forecast or not self.watch.forgetting:
            return outlook
        until = min(steps, 4 ** int(np.log2(max(allowance / self.cost / twins.STEPS_TAKEN, 4)) / 2))
        return replace(outlook, twins=self._displaced(until), work=outlook.work + until * twins.STEPS_TAKEN * self.cost)

    def _displaced(self, until: int) -> tuple[Twins, Twins] | None:
        if until not in self._twins:
            seed, compiled = child(self.seed, 4), self.reader.step.compiled
            with np.errstate(all="ignore"):
                self._twins[until] = twins.displaced_twins(
                    lambda: self.start(compiled, seed, range(twins.RUNS)),
                    self.draws,
                    seed,
                    until,
                    self.watch.offset,
                    self.workers,
                )
        return self._twins[until]


def _gathered(cohorts: list[_Cohort], name: str, rows: int) -> np.ndarray:
    whole = np.empty((rows, cohorts[-1].runs.runs.stop, *cohorts[0].reports[0][name].shape[2:]))
    for cohort in cohorts:
        runs = cohort.runs.runs
        np.concatenate(_first_rows([part[name] for part in cohort.reports], rows), out=whole[:, runs.start : runs.stop])
    return whole


def _first_rows(parts: list[np.ndarray], count: int) -> list[np.ndarray]:
    starts = np.cumsum([0, *map(len, parts)])
    return [part[: count - start] for part, start in zip(parts, starts, strict=False) if start < count]


class ProcessSampler(CohortSampler):
    def __init__(self, process: Process, recording: Recording, seed: np.random.SeedSequence, workers: Workers) -> None:
        super().__init__(recording, seed, workers)
        self._process = process
        self.draws, self.footprint = self.compiled.draws, self.compiled.footprint
        self.deterministic = not (self.draws or process.random_fields)

    def compile(self, probes: Mapping[str, Probe]) -> Compiled:
        return Compiled(Probed(self._process, probes))

    def start(self, compiled: Compiled, seed: np.random.SeedSequence, runs: range) -> Ensemble:
        return Ensemble(compiled, seed, runs, self.recording.mirror)

    def state_of(self, runs: twins.Runs) -> dict[str, np.ndarray]:
        return {name: runs[name] for name in self._process.fields if name in self.compiled.slots_of}

    def read(self, history: History, runs: int) -> Outlook:
        return self.reader.outlook(history, runs)

    def switches(self) -> list[int]:
        return [at + side for at in self.reader.timetable.switches for side in (-1, 0, 1)]

    @cached_property
    def cost(self) -> float:
        pilot = Ensemble(self.compiled, child(self.seed, 3), range(1 if self.deterministic else LANES))
        steps = min(_PILOT_STEPS, max(self.recording.also, default=_PILOT_STEPS))  # never past a fixed horizon
        pilot.advance([steps], 1)
        return max(1.0, pilot.effort / steps / _ADDITIONS_PER_COORDINATE)

    @cached_property
    def identity(self) -> Hashable | None:
        recording = self.recording
        plan = (*recording.probes, recording.dense, recording.also, recording.last, recording.mirror)
        # The watched value is made from what the probes have traced, so tracing it too would add nothing.
        digests = self.compiled.digest, fingerprint(recording.watch), self._process.start_digest(self.seed)
        return *digests, self.seed.entropy, self.seed.spawn_key, plan
