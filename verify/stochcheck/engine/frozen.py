"""One step from frozen states, taken again and again, in search of the state where an expectation is worst."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from stochcheck.engine.ensemble import Compiled, Ensemble
from stochcheck.engine.probes import Metric, Probed, ReadOnly, measure
from stochcheck.engine.process import Process, child
from stochcheck.engine.sampling import Recording, Samples
from stochcheck.engine.workers import Workers

FINALISTS = 8
_COPIES = 256  # of each finalist: their averages are its independent samples
_FIRST_DRAWS = 64


@dataclass(frozen=True)
class FrozenStates:
    """The states are the process's random starts. `value` is read after step `n`, and `bound` before it."""

    process: Process
    value: Metric
    bound: Metric
    n: int

    def sampler(self, recording: Recording, seed: np.random.SeedSequence, workers: Workers) -> _Search:
        return _Search(self, seed, workers)


class _Search:
    """`sample(states, draws)` keeps the worst quarter of the states for four times the draws, until a few are left.

    Those are measured afresh, because the draws that picked them flatter them.
    """

    deterministic, first_steps = False, 2**62

    def __init__(self, frozen: FrozenStates, seed: np.random.SeedSequence, workers: Workers) -> None:
        self._process, self._seed, self._workers = frozen.process, seed, workers
        names = list(self._process.fields)

        def try_and_undo(s: Any, _: Any, rng: Any) -> None:
            before = ReadOnly(s, names)
            frozen.process.step(s, frozen.n, rng)
            value = measure(frozen.value, ReadOnly(s, names), frozen.n)
            s.frozen_total, s.frozen_size = s.frozen_total + value, s.frozen_size + abs(value)
            s.frozen_bound = 1.0 * measure(frozen.bound, before, frozen.n)
            for name in self._changing:
                setattr(s, name, getattr(before, name))

        self._changing = list(Compiled(Probed(self._process, {})).program.fields)
        starts = self._process.example
        self._compiled = Compiled(
            Probed(Process(try_and_undo, **starts, frozen_total=0.0, frozen_size=0.0, frozen_bound=0.0), {})
        )

    footprint = property(lambda self: (self._compiled.slots, 0))
    identity = property(
        lambda self: (
            self._compiled.digest,
            self._process.start_digest(self._seed),
            self._seed.entropy,
            self._seed.spawn_key,
        )
    )

    @cached_property
    def cost(self) -> float:
        # Of states × draws, only about this share is ever simulated.
        return self._process.sampler(Recording(self._process, {}, also=(1,)), self._seed, 1).cost / 256

    def _measure(self, states: dict[str, np.ndarray], count: int, draws: int, stage: int) -> list[np.ndarray]:
        """At each state: the mean of the value, the mean of its size, and the bound."""
        ensemble = Ensemble(self._compiled, child(self._seed, 5, stage), range(count))
        for name, values in states.items():
            ensemble[name] = values
        ensemble.advance([draws], self._workers)
        return [ensemble["frozen_total"] / draws, ensemble["frozen_size"] / draws, ensemble["frozen_bound"]]

    def sample(self, runs: int, steps: int) -> Samples:
        states = dict(self._process.random_starts(self._seed, range(runs)))
        count, draws, stage = runs if states else 1, _FIRST_DRAWS, 1
        screened = np.zeros(count)
        while count > FINALISTS:
            mean, size, bound = self._measure(states, count, draws, stage)
            with np.errstate(all="ignore"):
                excess = np.nan_to_num((mean - bound) / (size + abs(bound) + 1e-300), nan=np.inf)
            screened = excess if stage == 1 else screened
            count, draws, stage = max(count // 4, FINALISTS), draws * 4, stage + 1
            worst = np.argsort(-excess, kind="stable")[:count]
            states = {name: values[worst] for name, values in states.items()}
        copies = {name: np.repeat(values, _COPIES, 0) for name, values in states.items()}
        mean, size, bound = self._measure(copies, count * _COPIES, max(steps // _COPIES, 1), 0)
        values = {"mean": mean.reshape(count, _COPIES), "bound": bound[::_COPIES], "screened": screened}
        values["size"] = size.reshape(count, _COPIES).mean(1)
        return Samples(np.array([steps]), values | {f"state.{name}": each for name, each in states.items()})
