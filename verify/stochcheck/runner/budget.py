"""Work, counted in coordinate-steps and never in seconds, so that no verdict depends on the machine."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stochcheck.engine.outlook import Outlook
from stochcheck.engine.sampling import Recording, Sampler

MOST_NUMBERS = 2**25  # 256 MB of states and samples
_IDLE_RUNS = 32  # a lone run leaves most of a block, and every other core, idle
_COST_OF_THE_TIMETABLE = 48  # step sizes are worked out once for all runs, which is most of the work if they are few


class Look(NamedTuple):
    runs: int
    steps: int


class Part(NamedTuple):
    """One of a law's recordings, and where its samples come from."""

    recording: Recording
    sampler: Sampler

    def work(self, looks: Sequence[Look]) -> float:
        """Runs are continued, never restarted, so each is charged once, for its longest horizon."""
        counts = sorted({look.runs for look in looks})
        horizons = [self.recording.horizon(max(each.steps for each in looks if each.runs >= count)) for count in counts]
        added = np.diff([max(count, _IDLE_RUNS) for count in counts], prepend=0)
        return float(self.sampler.cost * added @ np.array(horizons, float) + _COST_OF_THE_TIMETABLE * horizons[0])

    def numbers(self, look: Look) -> int:
        state, report = self.sampler.footprint
        scouted = 4 * look.steps.bit_length() if self.recording.watch and self.recording.watch.each_step else 0
        return look.runs * (state + report * (len(self.recording.checkpoints(look.steps)) + scouted))


class Budget:
    def __init__(self, cap: float) -> None:
        self.cap = cap
        self._taken: dict[int, tuple[Part, list[Look]]] = {}
        self._outlooks: dict[tuple[int, int], float] = {}

    def affords(self, parts: Sequence[Part], look: Look) -> bool:
        if sum(part.numbers(look) for part in parts) > MOST_NUMBERS:
            return False
        taken = self._with(parts, look).values()
        return sum(self._outlooks.values()) + sum(part.work(looks) for part, looks in taken) <= self.cap

    def charge(self, parts: Sequence[Part], look: Look, outlooks: Sequence[Outlook] = ()) -> None:
        self._taken = self._with(parts, look)
        self._outlooks |= {
            (id(part.sampler), look.steps): each.work for part, each in zip(parts, outlooks, strict=False)
        }

    def _with(self, parts: Sequence[Part], look: Look) -> dict[int, tuple[Part, list[Look]]]:
        earlier = {key: looks for key, (_, looks) in self._taken.items()}
        return self._taken | {id(part.sampler): (part, [*earlier.get(id(part.sampler), []), look]) for part in parts}
