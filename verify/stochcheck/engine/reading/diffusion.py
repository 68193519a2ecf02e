"""Noise that dies out step by step, and yet keeps its reach."""

import numpy as np

from stochcheck.engine.outlook import Diffusion, Timetable
from stochcheck.engine.reading.draws import Draws
from stochcheck.engine.reading.step import WatchedStep

Reading = tuple[int, np.ndarray]  # a step, and the runs' states after it

_OCTAVES = 8
_SETTLED, _LATEST = 16, 2**30  # times the schedule's last change; but a step of 1/n must still register
_SLOW = 0.25  # of its spread, that one step moves a coordinate which is the sum of many
_RENEWED = 0.7  # a correlation over eight octaves; runs in different basins keep more
_MAGNIFIED = np.geomspace(1, 1e3, 64)
_SOME_RUNS = 0.15
_SHRINKS = 1.6  # steps of n^−0.3 shrink a spread 2.3-fold in eight octaves, and 64 runs tell that to 20%
_UNCONFINED = 5.0  # the least growth of the value's range, when the runs' spread is magnified a thousand times


def read_diffusion(
    step: WatchedStep, early: Reading, late: Reading, timetable: Timetable, seed: np.random.SeedSequence
) -> Diffusion:
    """It must have been so in the runs, and stay so once the schedule has settled."""
    (_, then), (horizon, now) = early, late
    centre, draws = now.mean(0), Draws(step.draw_nodes, seed, (len(now), 2), paired=True)
    moves = step.after(now[:, None], horizon + 1, draws)[:, 0] - now
    correlation = np.mean((then - then.mean(0)) * (now - centre), 0) / (then.std(0) * now.std(0))
    slow = (moves.std(0) > 0) & (moves.std(0) < _SLOW * now.std(0)) & (abs(correlation) < _RENEWED)
    if not slow.any():
        return Diffusion(of_the_state=False, of_the_value=False, keeps_pace=False)

    def balance(n: int) -> np.ndarray:
        """The noise's variance over the drift, which is what a stationary variance is in proportion to."""
        moves = step.after(now[:, None], n, draws) - now[:, None]
        return np.asarray(moves.var(1).mean(0) / moves.mean(1).std(0))

    settled = int(np.clip(_SETTLED * timetable.last_change, horizon, max(_LATEST, horizon)))
    later = settled << _OCTAVES
    narrowed = centre + (now - centre) * np.nan_to_num(np.sqrt(balance(later) / balance(settled)), nan=1, posinf=1)
    pairs = (early, late), ((settled, now), (later, np.where(slow, narrowed, now)))
    return Diffusion(*np.all([_compared(step, *pair, slow, draws) for pair in pairs], 0).tolist())


def _compared(step: WatchedStep, early: Reading, late: Reading, slow: np.ndarray, draws: Draws) -> list[bool]:
    def magnified(n: int, states: np.ndarray) -> np.ndarray:
        """The watched value, of shape (runs, magnifications). It is read after a step, so that any clip has acted."""
        wider = states[:, None] + (_MAGNIFIED[:, None] - 1) * slow * (states - states.mean(0))[:, None]
        return np.asarray(step.value(step.after(wider, n + 1, lambda *node: draws(*node)[:, :1]), n + 1).max(2))

    before, after = magnified(*early), magnified(*late)
    needed = [np.min(_MAGNIFIED, where=np.mean(each > 0, 0) >= _SOME_RUNS, initial=np.inf) for each in (before, after)]
    unconfined = not np.ptp(after[:, -1]) <= _UNCONFINED * np.ptp(after[:, 0])
    return [
        bool(np.any(slow & step.observed & (_SHRINKS * late[1].std(0) > early[1].std(0)))),
        bool(unconfined and _SHRINKS * after[:, 0].std() > before[:, 0].std()),
        bool(needed[1] < _SHRINKS * min(needed[0], _MAGNIFIED[-1])),
    ]
