"""Events that span a whole run."""

from dataclasses import dataclass

import numpy as np

from stochcheck.engine.probes import FirstTime, Metric, happens
from stochcheck.verdict import Health

_A_FEW = 3  # runs, which show no trend


@dataclass(frozen=True)
class PathEvent:
    """Settled for good by the first step at which `condition` is true (for `ever`) or false (for `always`)."""

    condition: Metric
    always: bool

    @property
    def probe(self) -> FirstTime:
        if self.always:
            return FirstTime(lambda s, n: np.logical_not(happens(self.condition, s, n)))
        return FirstTime(self.condition)

    def holds(self, first_times: np.ndarray) -> np.ndarray:
        """A run lost to NaN is never ruled out, so that the law's health checks see it."""
        return (np.isinf(first_times) == self.always) | np.isnan(first_times)


def always(condition: Metric) -> PathEvent:
    """The event that `condition` holds after every step. A run whose state overflows has left any bounded set."""
    return PathEvent(condition, always=True)


def ever(condition: Metric) -> PathEvent:
    """The event that `condition` holds after some step."""
    return PathEvent(condition, always=False)


def late_changes(first_times: np.ndarray, steps: float) -> int:
    """How many runs settled the event in the two octaves that end at `steps`."""
    return int(np.sum((first_times > steps / 4) & (first_times <= steps)))


def changes_dying_out(first_times: np.ndarray, steps: int) -> Health:
    late, before = late_changes(first_times, steps), late_changes(first_times, steps / 4)
    return Health(
        name="event settled",
        passed=late < _A_FEW or late < before / 2,
        detail=f"the event changed in {late} runs after step {steps // 4:,}, and in {before} in the two octaves before",
        remedy="Use a longer horizon, or an event that runs stop leaving.",
        wants="steps",
    )
