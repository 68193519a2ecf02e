"""What becomes of old rounding errors. Shadows of a few runs are nudged in each octave, and given the same draws.

Most processes forget such errors. One that conserves something, as SAGA does its table's mean, keeps them for ever.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from stochcheck.engine.ensemble import LANES, Ensemble
from stochcheck.engine.outlook import RoundOff
from stochcheck.engine.reading.round_off import FRESH, LARGER, in_proportion
from stochcheck.engine.reading.step import WATCHED, WatchedStep

Place = Callable[[np.ndarray, int, int], Ensemble]  # runs at these states after step n, for so many steps more

_WORK = 1e6  # numbers that one shadow may compute
_SHORTEST = 64
_TINY = 1e-290  # moves a coordinate that has underflowed
_MOST_KEPT = 64  # times the largest error ever made. What has grown beyond that is no floor
_KEPT = 0.5  # of an error, from one octave to the next
_MAGNIFIED = 1e6  # times the largest error ever made
_TRIAL_STEPS = 2 ** np.arange(9)


class Shadows:
    def __init__(self, step: WatchedStep, place: Place, seed: np.random.SeedSequence) -> None:
        self._step, self._place, self._seed = step, place, seed
        self._followed: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def with_history(self, fresh: RoundOff, history: Mapping[int, np.ndarray]) -> RoundOff:
        """The round-off of single steps, and what the earlier ones have left."""
        if not self._step.size:
            return fresh
        states = np.concatenate(list(history.values()))
        inexact = np.any(states != np.rint(states), 0)  # a counter has no rounding error
        last = min(max(history), max(_WORK // self._step.work, _SHORTEST))
        n = fresh.n[fresh.n <= last]
        if n[-1] not in self._followed:
            self._followed[n[-1]] = self._follow(history[0], n, inexact)
        small, large = self._followed[n[-1]]
        ever = np.fmax.accumulate(fresh.worst)
        carried = np.minimum(in_proportion(small, large), _MOST_KEPT * ever[: len(n), None])
        lasts = len(n) > 2 and carried[-1].mean() > _KEPT * carried[-2].mean()
        carried = np.vstack([carried, np.tile(lasts * carried[-1], (len(fresh.n) - len(n), 1))])
        magnified = small.max(1) > _MAGNIFIED * ever[: len(n)]
        return replace(
            fresh,
            typical=fresh.typical + carried.mean(1),
            worst=fresh.worst + carried.max(1),
            chaotic_from=float(np.min(1.0 * n, where=magnified, initial=np.inf)),
            repels=self._soon_after(history[max(history)], max(history), inexact) > _MAGNIFIED * ever[-1],
        )

    def _copies(self, states: np.ndarray, n: int, steps: int) -> Ensemble:
        """A block of plain runs, one that is to be nudged, and one that is to be nudged further."""
        return self._place(states[np.arange(LANES) % len(states)], n, 3 * steps).repeated(3)

    def _follow(self, starts: np.ndarray, n: np.ndarray, inexact: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        copies, gaps = self._copies(starts, 0, int(n[-1])), [np.zeros((2, LANES))]
        for stop in n[1:].tolist():
            self._nudge(copies, inexact)
            gaps.append(_gaps(copies, [stop])[0])
        small, large = np.stack(gaps, 1)
        return small, large

    def _soon_after(self, states: np.ndarray, n: int, inexact: np.ndarray) -> float:
        copies = self._copies(states, n, int(_TRIAL_STEPS[-1]))
        self._nudge(copies, inexact)
        return float(_gaps(copies, (n + _TRIAL_STEPS).tolist())[:, 0].max())

    def _nudge(self, copies: Ensemble, inexact: np.ndarray) -> None:
        step, rng = self._step, np.random.default_rng([*self._seed.generate_state(1), copies.n])
        states = step.flattened({name: copies[name] for name in step.fields}, 3 * LANES).reshape(3, LANES, -1)
        errors = inexact * (FRESH * states * rng.standard_normal(states.shape[1:]) + _TINY)
        nudged = states + np.array([0, 1, LARGER])[:, None, None] * errors
        for name, values in step.split(nudged.reshape(3 * LANES, -1)).items():
            copies[name] = values


def _gaps(copies: Ensemble, stops: list[int]) -> np.ndarray:
    """Between the watched values of the shadows and the plain runs, of shape (stops, 2, runs)."""
    values = copies.advance(stops, 1)[WATCHED].reshape(len(stops), 3, LANES, -1)
    return np.asarray(np.nan_to_num(abs(values[:, 1:] - values[:, :1]), nan=0, posinf=0).max(3))
