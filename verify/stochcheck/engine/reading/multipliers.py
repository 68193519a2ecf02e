"""A step that multiplies the state by something random can be stable in every run, and yet unstable in mean square.

Far from the runs the step is often linear, x ← Jx. Second moments then grow by the spectral radius of E[J ⊗ J].
"""

import numpy as np

from stochcheck.engine.reading.draws import Draws
from stochcheck.engine.reading.step import WatchedStep

MOST_COORDINATES = 12  # the work grows with their sixth power
_DRAWS, _WORK = 2**12, 2e7
_FAR = 1e6, -1e9  # times the size of the state, where the step must have one Jacobian
_SAME = 1e-3  # relative differences under this come of the constant terms, or of a repeated eigenvalue
_QUADRATIC = 1.9  # a metric of lower degree may have a mean although the state has no second moment


def hidden_growth(step: WatchedStep, states: np.ndarray, n: int, seed: np.random.SeedSequence) -> float:
    """The logarithm of the factor by which step n multiplies the watched mean, if chance raises that factor.

    It is −∞ otherwise, and wherever it cannot be read.
    """
    if not (0 < step.size <= MOST_COORDINATES and step.continuous.all()):
        return -np.inf
    point, size = states.mean(0), abs(states).max() + 1
    draws = Draws(step.draw_nodes, seed, (1, int(np.clip(_WORK / step.work / step.size, 2**6, _DRAWS))))
    after = step.after(point[None, None], n, draws)
    near, far = (
        (step.after((point + reach * size * np.eye(step.size))[:, None], n, draws) - after) / (reach * size)
        for reach in _FAR
    )
    if not abs(near - far).max() <= _SAME * abs(far).max():
        return -np.inf
    moments = np.einsum("akb,ckd->bdac", far, far, optimize=True) / far.shape[1]
    factors, modes = np.linalg.eig(moments.reshape(step.size**2, -1))
    largest = np.argmax(factors.real)
    if factors[largest].real <= (1 + _SAME) * abs(np.linalg.eigvals(far.mean(1))).max() ** 2:
        return -np.inf
    direction = np.linalg.svd(modes[:, largest].real.reshape(step.size, -1))[0][:, 0]
    nearer, further = abs(step.value((point + np.outer(_FAR, size * direction))[:, None], n)).max((1, 2))
    degree = np.log(further / nearer) / np.log(abs(_FAR[1] / _FAR[0]))
    return float(np.log(factors[largest].real) * degree / 2) if degree > _QUADRATIC else -np.inf
