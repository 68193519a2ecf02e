"""A solver of which only the answer can be seen."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from stochcheck.engine.outlook import Outlook, RoundOff
from stochcheck.engine.probes import At, Total, measure
from stochcheck.engine.process import child
from stochcheck.engine.sampling import Recording, Samples
from stochcheck.engine.workers import Workers
from stochcheck.errors import StochcheckError

_ROUND_OFF = 1e-13


@dataclass(frozen=True)
class Solver:
    solve: Callable[[int, int], Any]
    cost: float

    def sampler(self, recording: Recording, seed: np.random.SeedSequence, workers: Workers) -> _Calls:
        if recording.mirror or not all(isinstance(probe, At | Total) for probe in recording.probes.values()):
            raise StochcheckError(
                "this law looks at every step, and a solver shows only its answer. Use a mean, a quantile or a "
                "probability"
            )
        return _Calls(self, recording, child(seed, recording.stream))


def from_solver(solve: Callable[[int, int], Any], *, cost: float = 3000.0) -> Solver:
    """`solve(seed, budget)` returns x after that many iterations. It is called afresh for each run and checkpoint.

    `cost` is one iteration's work in coordinate-steps, of which the engine does about 3,000 in a microsecond.
    """
    return Solver(solve, cost)


class _Calls:
    deterministic, identity, first_steps, footprint = False, None, 2**10, (0, 1)
    few_runs = 64

    def __init__(self, solver: Solver, recording: Recording, seed: np.random.SeedSequence) -> None:
        self._solve, self._recording, self._seed = solver.solve, recording, seed
        self._answers: dict[tuple[int, int], list[Any]] = {}
        self._shown: dict[int, np.ndarray] = {}  # one run's x, by budget
        self.cost = solver.cost * (1 if recording.last else 6.3)  # four checkpoints an octave sum to 6.3 horizons

    def sample(self, runs: int, steps: int) -> Samples:
        n, probes = self._recording.checkpoints(steps), self._recording.probes
        n = n[-1:] if self._recording.last else n
        seeds = (child(self._seed, 7).generate_state(1)[0].item() + np.arange(runs)) % 2**31
        for key in ((seed, budget) for budget in n.tolist() for seed in seeds.tolist()):
            if key not in self._answers:
                s = SimpleNamespace(x=np.asarray(self._solve(*key), float))
                self._shown.setdefault(key[1], s.x)
                self._answers[key] = [measure(probe.metric, s, key[1]) for probe in probes.values()]  # type: ignore[attr-defined]
        values = {}
        for number, (name, probe) in enumerate(probes.items()):
            seen = np.array(
                [[self._answers[seed, budget][number] for seed in seeds.tolist()] for budget in n.tolist()], float
            )
            # The answer at a checkpoint stands for the steps since the last.
            values[name] = (seen.T * np.diff(probe.count(n), prepend=0)).T if isinstance(probe, Total) else seen
        return Samples(n, values)

    def outlook(self, steps: int, allowance: float, with_model: bool) -> Outlook:
        """A solver's operands cannot be seen, so its round-off is judged from the size of its first answer too."""
        n = [budget for budget in sorted(self._shown) if budget <= steps]
        metric, sizes = self._recording.watch.probe.metric, []  # type: ignore[union-attr]
        for budget in n:
            x = self._shown[budget]
            nudged = x + _ROUND_OFF * (abs(x) + abs(self._shown[n[0]]))
            before, after = (1.0 * measure(metric, SimpleNamespace(x=each), budget) for each in (x, nudged))
            sizes.append(np.max(abs(after - before)))
        round_off = RoundOff(np.array(n), np.array(sizes), np.array(sizes))
        return Outlook(round_off=round_off, no_forecast="a solver cannot be read")
