"""The contract between laws, which say what to record, and whatever produces runs."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np

from stochcheck.engine.outlook import Outlook, Watch
from stochcheck.engine.probes import Probe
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
    mirror: bool = False  # the mirror image of that stream, for antithetic pairs
    watch: Watch | None = None  # what the samples' outlook is about, if the law wants one

    def checkpoints(self, steps: int) -> np.ndarray:
        every = np.concatenate([np.arange(1, self.dense + 1), quarter_octaves(steps), self.also])
        return np.unique(every[every <= self.horizon(steps)]).astype(np.int64)

    def horizon(self, steps: int) -> int:
        return min(steps, self.last or steps)


def quarter_octaves(steps: int) -> np.ndarray:
    return np.rint(2 ** (np.arange(4 * steps.bit_length()) / 4))


@dataclass(frozen=True)
class Samples:
    """`values[name]` has shape (len(n), runs, …): what the probe of that name reported at each checkpoint.

    `outlook` is what the step itself says about the recording's `watch`.
    """

    n: np.ndarray
    values: Mapping[str, np.ndarray]
    deterministic: bool = False
    at_rest: bool = False  # the state is as it was an octave ago
    outlook: Outlook = field(default_factory=Outlook)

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


class WatchingSampler(Sampler, Protocol):
    """The sampler of a recording that has a `watch`."""

    @property
    def few_runs(self) -> int:
        """The runs of a long look. Fewer would be no faster."""

    def outlook(self, steps: int, allowance: float, with_model: bool) -> Outlook:
        """For runs that have been sampled to `steps`. It may simulate about `allowance` coordinate-steps."""
