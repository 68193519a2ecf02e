"""A metric between checkpoints. Its average over a block of steps is precise, but hides cycles, restarts and spikes.

So the average stands for the steps only where the checkpoints, which include the steps that scouts found suspect, agree
with it. Otherwise the worst step of each octave is judged.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stochcheck.engine.probes import Total
from stochcheck.engine.sampling import Samples, quarter_octaves

_UNEVEN = 1.5  # the factor by which a step must differ from the averages on both sides of it
_SURE = 5.0  # standard errors, since there are hundreds of checkpoints
_DENSE = 16  # up to here, every step is a block
_LASTING_OCTAVES = 4  # spikes have ended if none is seen in this many of the last octaves that were scouted
_MOST_COUNTED = 64  # steps of a block, at which an envelope is averaged


@dataclass(frozen=True)
class Blocks:
    """Quarters of octaves, which end at the steps `n`. `rows` are those checkpoints' places in the samples."""

    n: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, samples: Samples, dense: int = _DENSE) -> "Blocks":
        rows = np.flatnonzero((samples.n <= dense) | np.isin(samples.n, quarter_octaves(samples.steps)))
        return cls(samples.n[rows], rows)

    def reduced(self, reduction: np.ufunc, values: np.ndarray) -> np.ndarray:
        return np.asarray(reduction.reduceat(values[: self.rows[-1] + 1], np.append(0, self.rows[:-1] + 1)))

    def averages(self, totals: np.ndarray) -> np.ndarray:
        """From the reports of a `Total` probe."""
        counts = np.diff(Total.count(self.n), prepend=0)
        return np.asarray(self.reduced(np.add, totals) / counts.reshape(-1, *[1] * (totals.ndim - 1)))

    def average(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """A function of n, averaged over the steps that a `Total` probe counts in each block."""
        n, starts, sizes = self._counted
        return np.asarray(np.add.reduceat(function(n), starts) / sizes)

    def log_average(self, log_function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """The same, in logarithms throughout."""
        n, starts, sizes = self._counted
        return np.asarray(np.logaddexp.reduceat(log_function(n), starts) - np.log(sizes))

    @cached_property
    def _counted(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """An even spread of each block's counted steps, end to end; where each block's begin; and how many it has."""
        counts = np.diff(Total.count(self.n), prepend=0)
        sizes = np.minimum(counts, _MOST_COUNTED)
        spreads = [np.ceil((np.arange(size) + 0.5) * count / size) for size, count in zip(sizes, counts, strict=True)]
        numbers = np.repeat(np.cumsum(counts) - counts, sizes) + np.concatenate(spreads).astype(int)
        return Total.step_of(numbers), np.cumsum(sizes) - sizes, sizes

    def octaves(self, count: int = 5) -> np.ndarray:
        """The last few blocks that are an octave apart."""
        return np.arange(len(self.n) - 1, -1, -4)[:count][::-1]


@dataclass(frozen=True)
class Levels:
    """The size of a mean at some steps, and its standard error."""

    size: np.ndarray
    error: np.ndarray

    @classmethod
    def of_mean(cls, values: np.ndarray) -> "Levels":
        values = values.reshape(*values.shape[:2], -1)
        return cls(np.linalg.norm(values.mean(1), axis=1), np.sqrt(values.var(1).sum(1) / values.shape[1]))

    @property
    def least(self) -> np.ndarray:
        return self.size - _SURE * self.error

    @property
    def most(self) -> np.ndarray:
        return self.size + _SURE * self.error


def uneven_steps(
    samples: Samples,
    blocks: Blocks,
    at_steps: Levels,
    averaged: Levels,
    floor: np.ndarray,
    factor: float = _UNEVEN,
    dips: bool = False,
) -> np.ndarray | None:
    """The rows of the worst spike (or dip) in each octave that has one; None if they have ended, or never began."""
    block = np.searchsorted(blocks.n, samples.n)
    around = np.stack([block - 1, block, block + 1]).clip(0, len(blocks.n) - 1)
    if dips:
        # The last block has no neighbour below it.
        uneven = (factor * at_steps.most < averaged.least[around].min(0) - floor) & (block < len(blocks.n) - 1)
    else:
        uneven = at_steps.least > factor * averaged.most[around].max(0) + floor
    rows = np.flatnonzero(uneven & (samples.n > _DENSE))
    searched = samples.outlook.scouted or samples.steps
    if not np.any(samples.n[rows] > searched / 2**_LASTING_OCTAVES):
        return None
    rows = rows[samples.n[rows] <= searched] if np.any(samples.n[rows] <= searched) else rows
    return worst_of_each_octave(samples.n, rows, at_steps.size * (-1 if dips else 1))


def worst_of_each_octave(n: np.ndarray, rows: np.ndarray, badness: np.ndarray) -> np.ndarray:
    octaves = np.ceil(np.log2(n[rows]))
    groups = [rows[octaves == each] for each in np.unique(octaves)]
    return np.array([group[badness[group].argmax()] for group in groups])
