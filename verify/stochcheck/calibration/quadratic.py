"""SGD on a quadratic with Gaussian noise, whose state can be drawn many steps ahead in one jump."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from stochcheck.engine.probes import At, Total
from stochcheck.engine.process import Process, child
from stochcheck.engine.sampling import Recording, Samples, Twins
from stochcheck.engine.twins import RUNS, twin_times
from stochcheck.engine.workers import Workers
from stochcheck.laws.law import Schedule
from stochcheck.laws.observable import counted_steps

_SLICES = 16  # a long jump holds the step size constant on this many slices; the variance is then right to 1e-6


def squared_norm(s: Any) -> Any:
    return s.x @ s.x


@dataclass(frozen=True)
class Quadratic:
    """x ← x − γₙ (λx + σz), coordinate by coordinate, with γₙ = 1/(n + m)ᵖ. As a source, it reports |x|²."""

    p: float
    curvatures: tuple[float, ...]
    m: float = 10
    start: float = 0.0
    noise: tuple[float, ...] | float = 1.0

    @property
    def exponent(self) -> float:
        """E|x|² is Θ(n^−exponent), but for a factor log n when p = 1 and 2λ = 1."""
        return self.p if self.p < 1 else min(1.0, 2 * min(self.curvatures))

    @property
    def process(self) -> Process:
        curvatures, noise = np.array(self.curvatures), np.array(self.noise)

        def step(s: Any, n: Any, rng: Any) -> None:
            s.x = s.x - 1 / (n + self.m) ** self.p * (curvatures * s.x + noise * rng.standard_normal(len(curvatures)))

        return Process(step, x=np.full(len(curvatures), float(self.start)))

    def jumps(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From each time to the next, x becomes `shrink` x + `spread` z."""
        edges = np.rint(np.linspace(times[:-1], times[1:], _SLICES + 1))[..., None]
        shrink, variance = np.ones((len(times) - 1, len(self.curvatures))), np.zeros((len(times) - 1, 1))
        for first, last in itertools.pairwise(edges):
            size = ((first + 1 + last) / 2 + self.m) ** -self.p
            factor = 1 - size * np.array(self.curvatures)
            kept = factor ** (last - first)
            shrink, variance = shrink * kept, variance * kept**2 + size**2 * (1 - kept**2) / (1 - factor**2)
        return shrink, np.sqrt(variance) * np.array(self.noise)

    def sampler(self, recording: Recording, seed: np.random.SeedSequence, workers: Workers) -> _Jumping:
        return _Jumping(self, recording, seed, workers)


class _Jumping:
    """Stands in for the engine under a rate law, and is charged the engine's cost.

    It averages at most 64 steps between checkpoints, so it is noisier than the engine, never less noisy.
    """

    deterministic, first_steps, footprint = False, 2**62, (0, 1)

    def __init__(
        self, problem: Quadratic, recording: Recording, seed: np.random.SeedSequence, workers: Workers
    ) -> None:
        self._problem, self._recording, self._seed = problem, recording, seed
        self.cost, self.identity = problem.process.sampler(recording, seed, workers).cost, problem
        n = recording.checkpoints(Schedule().steps[-1])
        parts = counted_steps(n)
        sizes = np.array([len(part) for part in parts])
        self._ends, self._scale = np.cumsum(sizes), np.diff(Total.count(n), prepend=0) / sizes
        shrink, spread = problem.jumps(np.concatenate([[0], *parts]))
        goes_on = np.ones(len(shrink))
        goes_on[self._ends[:-1]] = 0

        def jump(s: Any, k: Any, rng: Any) -> None:
            s.x = s.shrink[k - 1] * s.x + s.spread[k - 1] * rng.standard_normal(len(s.x))
            s.total = s.goes_on[k - 1] * s.total + squared_norm(s)

        process = Process(
            jump, x=problem.process.example["x"], total=0.0, shrink=shrink, spread=spread, goes_on=goes_on
        )
        totals = Recording(process, {"total": At(lambda s: s.total)}, dense=0, also=tuple(self._ends.tolist()))
        self._inner, self._twins = process.sampler(totals, seed, workers), cache(self._make_twins)

    def sample(self, runs: int, steps: int) -> Samples:
        n = self._recording.checkpoints(steps)
        inner = self._inner.sample(runs, int(self._ends[len(n) - 1]))
        totals = inner["total"][np.searchsorted(inner.n, self._ends[: len(n)])] * self._scale[: len(n), None]
        return Samples(n, {"value": totals}, twins=self._twins)

    def _make_twins(self, until: int, offset: float) -> tuple[Twins, Twins]:
        episodes = []
        for times in twin_times(until, offset):
            rng = np.random.default_rng(child(self._seed, 4))
            marks = [0, times[0] // 2, *times]
            grid = np.unique(np.concatenate([marks, np.rint(np.geomspace(1, times[-1], 200))]))
            x = np.full((RUNS, len(self._problem.curvatures)), float(self._problem.start))
            direction, push, states = rng.standard_normal(x.shape), 0 * x, dict[int, Any]()
            for n, shrink, spread in zip(grid[1:], *self._problem.jumps(grid), strict=True):
                x, push = shrink * x + spread * rng.standard_normal(x.shape), shrink * push
                if n == times[0]:
                    push = direction * np.sqrt(np.mean((x - states[times[0] // 2][0]) ** 2) / 2)
                states[n] = np.stack([x, x + push, x - push, 2 * push])
            plain, plus, minus, gap = np.stack([(states[n] ** 2).sum(2) for n in times], 1)
            episodes.append(Twins(np.array(times), plain, plus, minus, np.sqrt(gap)))
        return episodes[0], episodes[1]
