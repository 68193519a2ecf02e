"""The contract between laws, which say what to record, and whatever produces runs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np

from stochcheck.engine.probes import Metric, Probe
from stochcheck.engine.workers import Workers


@runtime_checkable
class Source(Protocol):
    """A process, or an adapter around an outside optimizer."""

    def sampler(self, recording: Recording, seed: np.random.SeedSequence, workers: Workers) -> Sampler: ...


@dataclass(frozen=True)
class Recording:
    """Checkpoints fall on every step up to `dense`, four times an octave after that, and on `also`."""

    source: Source
    probes: Mapping[str, Probe]
    dense: int = 16
    also: tuple[int, ...] = ()
    last: int | None = None  # its own horizon, where that is shorter than the law's
    stream: int = 0  # recordings with the same number see the same draws
    mirror: bool = False  # the antithetic twin of that stream
    twin_metric: Metric | None = None  # what displaced twins are judged by, if the law wants any

    def checkpoints(self, steps: int) -> np.ndarray:
        spaced = np.rint(2 ** (np.arange(4 * steps.bit_length()) / 4))
        every = np.unique(np.concatenate([np.arange(1, self.dense + 1), spaced, self.also])).astype(np.int64)
        return every[every <= min(steps, self.last or steps)]


@dataclass(frozen=True)
class Twins:
    """Runs displaced by +δ and −δ at step n[0], beside undisplaced ones, all with the same draws.

    Arrays have shape (len(n), runs). `separation` is the distance between the displaced states.
    """

    n: np.ndarray
    plain: np.ndarray
    plus: np.ndarray
    minus: np.ndarray
    separation: np.ndarray


@dataclass(frozen=True)
class Samples:
    """`values[name]` has shape (len(n), runs, …): what the probe of that name reported at each checkpoint.

    `twins(until, offset)` gives twins displaced near until/256 and until/16, or None if the state cannot be displaced.
    """

    n: np.ndarray
    values: Mapping[str, np.ndarray]
    deterministic: bool = False
    twins: Callable[[int, float], tuple[Twins, Twins] | None] = field(default=lambda until, offset: None)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[name]

    @property
    def runs(self) -> int:
        return int(next(iter(self.values.values())).shape[1])

    @property
    def steps(self) -> int:
        return int(self.n[-1])


class Sampler(Protocol):
    """Resumable: a larger request continues the runs it has. The answer depends on the request alone."""

    @property
    def cost(self) -> float:
        """Coordinate-steps for one step of one run."""

    @property
    def footprint(self) -> tuple[int, int]:
        """The numbers kept for each run: in all, and at each checkpoint."""

    @property
    def first_steps(self) -> int:
        """The longest horizon to start with. A slow source starts short."""

    @property
    def deterministic(self) -> bool: ...

    @property
    def identity(self) -> Hashable | None:
        """Equal for samplers that give the same samples; None if that cannot be known."""

    def sample(self, runs: int, steps: int) -> Samples: ...
