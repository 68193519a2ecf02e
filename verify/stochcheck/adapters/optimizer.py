"""An optimizer that is fed gradients. The engine still draws the noise and runs the probes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from stochcheck.engine.ensemble import Compiled, Ensemble
from stochcheck.engine.outlook import Outlook
from stochcheck.engine.probes import Probe, Probed
from stochcheck.engine.process import Process, child
from stochcheck.engine.reading.reader import History
from stochcheck.engine.sampler import CohortSampler
from stochcheck.engine.sampling import Recording
from stochcheck.engine.twins import Runs
from stochcheck.engine.workers import Workers
from stochcheck.errors import StochcheckError

Update = Callable[[np.ndarray, np.ndarray], np.ndarray]  # (x, gradient) to the next x, each with a row for each run
Begin = Callable[[np.ndarray, int], Update]  # from the starts and a seed
Oracle = Callable[[Any, Any], Any]
_STEP_OVERHEAD = 65_000  # a Python-level step takes about as long as this many coordinate-steps


@dataclass(frozen=True)
class Optimizer:
    """`begin(x, seed)` starts the optimizer on a batch of runs, and returns its `update(x, gradient)`.

    Unless it is known to keep the rows `independent`, that is tested, and each run gets its own optimizer if not.
    """

    begin: Begin
    independent: bool = False

    def on(self, oracle: Oracle, start: Any, *, project: Callable[[Any], Any] | None = None) -> Driven:
        """Runs of this optimizer, whose state has the field x. `oracle(x, rng)` is one run's stochastic gradient."""
        return Driven(self, oracle, start, project or (lambda x: x))

    @cached_property
    def draws(self) -> bool:
        """Whether it has noise of its own."""
        x = np.ones((2, 2))
        first, second = (self.begin(x.copy(), seed)(x.copy(), x.copy()) for seed in (0, 1))
        return not np.array_equal(first, second, equal_nan=True)

    def couples_runs(self, shape: tuple[int, ...]) -> bool:
        """Does one run's path change with the others' gradients, however large or small, or with their number?"""
        rng = np.random.default_rng(0)
        starts, gradients = rng.standard_normal((3, *shape)), rng.standard_normal((24, 3, *shape))

        def first_path(others: float, rows: int = 3) -> np.ndarray:
            scale = np.array([1.0, others, others])[:rows].reshape(-1, *[1] * len(shape))
            x = starts[:rows] * scale
            update = self.begin(x.copy(), 0)
            return np.array([(x := update(x, gradient[:rows] * scale))[0].copy() for gradient in gradients])

        usual = first_path(1.0)
        others = [first_path(1e-6), first_path(1e6), *([] if self.draws else [first_path(1.0, rows=1)])]
        return not all(np.allclose(usual, other, 1e-12, 0, equal_nan=True) for other in others)


def one_each(begin: Begin) -> Begin:
    def begin_all(x: np.ndarray, seed: int) -> Update:
        updates = [begin(row[None], seed + run) for run, row in enumerate(x)]
        return lambda x, gradient: np.concatenate(
            [update(x[k : k + 1], gradient[k : k + 1]) for k, update in enumerate(updates)]
        )

    return begin_all


@dataclass(frozen=True, eq=False)
class Driven:
    optimizer: Optimizer
    oracle: Oracle
    start: Any
    project: Callable[[Any], Any]

    def sampler(self, recording: Recording, seed: np.random.SeedSequence, workers: Workers) -> _DrivenSampler:
        return _DrivenSampler(self, recording, seed)


class _DrivenSampler(CohortSampler):
    identity, first_steps = None, 2**12
    few_runs = 256  # most of the cost is for each call, however many runs it takes

    def __init__(self, driven: Driven, recording: Recording, seed: np.random.SeedSequence) -> None:
        super().__init__(recording, seed, 1)
        self._driven = driven

        def ask(s: Any, n: Any, rng: Any) -> None:
            s.gradient = driven.oracle(s.x, rng)

        start = Process(ask, x=driven.start).example["x"]
        if not start.ndim:
            raise StochcheckError("an optimizer needs an array to start from, such as np.ones(1)")
        first = driven.start if callable(driven.start) else 1.0 * start
        self.oracle = Compiled(Probed(Process(ask, x=first, gradient=0.0 * start), {}), per_run=["x", "gradient"])
        coupled = not driven.optimizer.independent and driven.optimizer.couples_runs(start.shape)
        self.begin = one_each(driven.optimizer.begin) if coupled else driven.optimizer.begin
        self.project, self.footprint = driven.project, self.compiled.footprint
        self._cost = 4.0 * start.size + _STEP_OVERHEAD / (4 if coupled else 512)

    @property
    def cost(self) -> float:
        return self._cost

    def compile(self, probes: Mapping[str, Probe]) -> Compiled:
        def follow(s: Any, n: Any, rng: Any) -> None:
            s.x = s.moved.copy()

        start = self.oracle.probed.starts["gradient"]
        return Compiled(Probed(Process(follow, x=start, moved=start), probes), per_run=["moved"])

    def start(self, compiled: Compiled, seed: np.random.SeedSequence, runs: range) -> _Batch:
        return _Batch(self, compiled, seed, runs)

    def state_of(self, runs: Runs) -> dict[str, np.ndarray]:
        return {"x": runs["x"], "moved": runs["x"]}

    def read(self, history: History, runs: int) -> Outlook:
        """Only the metric can be read, and that is enough for its round-off."""
        round_off = self.reader.round_off({n: self.reader.step.flattened(each, runs) for n, each in history.items()})
        return Outlook(round_off=round_off, no_forecast="an outside optimizer cannot be read")


class _Batch:
    float_fields = ["x"]

    def __init__(
        self, sampler: _DrivenSampler, watcher: Compiled, seed: np.random.SeedSequence, runs: range, copies: int = 1
    ) -> None:
        self._recipe = sampler, watcher, seed, runs
        self._project, self._copies = sampler.project, copies
        oracle, watching = Ensemble(sampler.oracle, seed, runs, sampler.recording.mirror), Ensemble(watcher, seed, runs)
        self._oracle, self._watcher = (
            (oracle, watching) if copies == 1 else (oracle.repeated(copies), watching.repeated(copies))
        )
        self.runs, self.n, self._x = self._oracle.runs, 0, self._oracle["x"]
        self._watcher["x"] = self._x
        # Copies get an optimizer each, with one seed, so that any noise of its own is shared too.
        own_seed = int(child(seed, 6, runs.start).generate_state(1)[0]) // 2
        self._updates = [sampler.begin(part.copy(), own_seed) for part in np.split(self._x, copies)]

    def __getitem__(self, name: str) -> np.ndarray:
        return self._x.copy()

    def __setitem__(self, name: str, values: np.ndarray) -> None:
        self._x = values.reshape(self._x.shape)
        self._watcher["moved"] = self._x
        self._watcher["x"] = self._x

    def repeated(self, times: int) -> _Batch:
        """An optimizer's state cannot be copied in general, so the runs are made again."""
        copies = _Batch(*self._recipe, times)
        copies.advance([self.n], 1)
        return copies

    def advance(self, checkpoints: Sequence[int], workers: Workers) -> dict[str, np.ndarray]:
        reports = []
        for checkpoint in checkpoints:
            for _ in range(self.n, checkpoint):
                self._oracle["x"] = self._x
                self._oracle.step_once()
                x, gradient, rows = self._x, self._oracle["gradient"], len(self._x) // self._copies
                moved = [
                    update(x[k * rows :][:rows], gradient[k * rows :][:rows]) for k, update in enumerate(self._updates)
                ]
                self._watcher["moved"] = self._x = self._project(np.concatenate(moved))
                self._watcher.step_once()
            self.n = checkpoint
            reports.append(self._watcher.advance([checkpoint], 1))
        return {name: np.concatenate([report[name] for report in reports]) for name in reports[0]}
