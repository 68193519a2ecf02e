"""A centre that moves with n, as under a bias that fades."""

import numpy as np

from stochcheck.engine.model import Inapplicable
from stochcheck.engine.model.drift import GROUPS
from stochcheck.engine.model.precision import (
    FINAL_NODES,
    NEGLIGIBLE,
    FewDraws,
    constant_part,
    digits_for,
    graded,
    precise,
)

_POLISHES = 10  # of the final centre, by Newton's method: each gains up to 15 digits
_RESOLVED = 2.0**12  # times its error, for a distance from that centre to count
_SAME_POWER = 1e-4


def moving_centre(
    few: FewDraws, nodes: np.ndarray, constant: np.ndarray, varying: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Under symmetric noise, mirrored draws give the mean move exactly, and so a bias that changes with n.

    Returns the force at each node, and the shift of the centre to where it ends.
    """
    free = few.centre.free
    change, jacobians = graded(constant, varying)
    fast = abs(change @ constant).max(1) > NEGLIGIBLE

    def rest_points(chosen: slice, offset: np.ndarray) -> np.ndarray:
        moves = np.array([change @ few.mean(n, offset) for n in nodes[chosen]])
        # In a slow row, a constant force is what rounded weights leave, as when β and 1 − β do not add up to 1.
        forces = (moves - np.where(fast, 0, constant_part(*moves[-2:]))).astype(float)[:, free]
        square = jacobians[chosen][:, free][:, :, free]
        rows = np.maximum(abs(square).max(2), np.finfo(float).tiny)
        points = np.zeros((len(forces), len(free)))
        points[:, free] = -(np.linalg.pinv(square / rows[..., None]) @ (forces / rows)[..., None])[..., 0]
        return points

    with digits_for(FINAL_NODES[-1]):
        shift, error = precise(np.zeros(len(free))), np.inf * few.centre.scale
        for _ in range(_POLISHES):
            stride = rest_points(slice(-2, None), shift)[0]
            if not np.linalg.norm(stride) < np.linalg.norm(error) / 2:
                break
            shift, error = shift + stride, stride
        path = rest_points(slice(None), shift)
    if np.all(abs(path) <= few.step.pooled(few.centre.doubt[GROUPS:].max(0))):
        path[:] = 0
    path = _continued(nodes, path, _RESOLVED * few.step.pooled(abs(path[-2])))
    return -np.einsum("nij,nj->ni", jacobians, path), shift.astype(float)


def _continued(nodes: np.ndarray, path: np.ndarray, resolution: np.ndarray) -> np.ndarray:
    """Each coordinate's way to 0. One that sinks under the `resolution` as a pure power of n keeps that power."""
    clock = np.log(nodes)
    for values, least in zip(path.T, resolution, strict=True):
        end = int(np.max(np.flatnonzero(abs(values) > least), initial=-1)) + 1
        values[end:] = 0
        if 3 <= end < len(nodes) - 2:
            powers = np.diff(np.log(abs(values[end - 3 : end]))) / np.diff(clock[end - 3 : end])
            guess = values[end - 1] * np.exp(powers[-1] * (clock[end:] - clock[end - 1]))
            if abs(guess[0]) > _RESOLVED * least:  # it has ended, and not faded
                continue
            if not abs(powers[1] - powers[0]) < _SAME_POWER:
                raise Inapplicable("the point where the mean step vanishes moves too subtly to follow")
            values[end:] = guess
    return path
