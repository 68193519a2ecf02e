"""A step that multiplies the state by something random can be stable in every run, and yet unstable in mean square.

Far from the runs the step is often linear, x ← Jx. Second moments then grow by the spectral radius of E[J ⊗ J].
"""

from collections.abc import Sequence

import numpy as np

from stochcheck.engine.outlook import Streaks
from stochcheck.engine.reading.draws import Draws
from stochcheck.engine.reading.step import WatchedStep

MOST_COORDINATES = 12  # the work grows with their sixth power
_DRAWS, _WORK = (2**6, 2**12), 2e7
_FAR = 1e6, -1e9  # times the size of the state, where the step must have one Jacobian
_SAME = 1e-3  # relative differences under this come of the constant terms, or of a repeated eigenvalue
_UNBOUNDED = 0.9  # the least degree of a metric that grows along with the state
_READINGS = 24


def read_streaks(
    step: WatchedStep, states: np.ndarray, horizon: int, switches: Sequence[int], seed: np.random.SeedSequence
) -> Streaks | None:
    """None if chance does not raise the growth of the watched mean, or if that cannot be read."""
    if not (0 < step.size <= MOST_COORDINATES and step.continuous.all()):
        return None
    draws = Draws(step.draw_nodes, seed, (1, int(np.clip(_WORK / step.work / step.size, *_DRAWS))))
    turns = sorted({1, horizon, *(at + side for at in switches for side in (-1, 0, 1) if 1 < at < horizon)})
    if not any(_growth(step, states, n, draws)[1] for n in turns):
        return None
    steps = np.union1d(turns, np.geomspace(1, horizon, _READINGS).round())
    return Streaks(steps, np.array([_growth(step, states, n, draws)[0] for n in steps]))


def _growth(step: WatchedStep, states: np.ndarray, n: float, draws: Draws) -> tuple[float, bool]:
    """The logarithm of the factor by which step n may multiply the watched mean, and whether chance has raised it."""
    point, size = states.mean(0), abs(states).max() + 1
    after = step.after(point[None, None], n, draws)
    near, far = (
        (step.after((point + reach * size * np.eye(step.size))[:, None], n, draws) - after) / (reach * size)
        for reach in _FAR
    )
    if not abs(near - far).max() <= _SAME * abs(far).max():
        return -np.inf, False
    moments = np.einsum("akb,ckd->bdac", far, far, optimize=True) / far.shape[1]
    factors, modes = np.linalg.eig(moments.reshape(step.size**2, -1))
    factor, mode = factors.real.max(), modes[:, np.argmax(factors.real)].real
    direction = np.linalg.svd(mode.reshape(step.size, -1))[0][:, 0]
    nearer, further = abs(step.value((point + np.outer(_FAR, size * direction))[:, None], n)).max((1, 2))
    degree = np.log(further / nearer) / np.log(abs(_FAR[1] / _FAR[0]))
    if not degree > _UNBOUNDED:
        return -np.inf, False
    without_chance = abs(np.linalg.eigvals(far.mean(1))).max() ** 2
    images = np.einsum("a,akb->kb", direction, far)
    along = images @ direction
    invariant = abs(images - np.outer(along, direction)).max() <= _SAME * abs(along).max()
    # Along a line that the step only stretches, a moment of any order can be read.
    growth = np.log(max(factor ** (degree / 2), invariant * np.mean(abs(along) ** degree)))
    return float(growth), bool(factor > (1 + _SAME) * without_chance)
