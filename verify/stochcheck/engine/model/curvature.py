"""The mean step's second derivatives, through which the runs' spread pulls on their mean."""

from dataclasses import dataclass

import numpy as np

from stochcheck.engine.model.centre import Centre
from stochcheck.engine.model.drift import GROUPS, Drift

_SIGNIFICANT = 5.0  # standard errors
_WORK = 3e7  # numbers to compute for all mixed differences
_DIRECTIONS = 2  # in which a row must be straight, to be taken for linear


@dataclass(frozen=True)
class Curvature:
    """Half of each row's Hessian, with what it may be off by. Both have shape (rows, D, D)."""

    half: np.ndarray
    doubt: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        return np.asarray(self.half.any((1, 2)))

    def pull(self, covariance: np.ndarray) -> np.ndarray:
        """The mean move that each of a stack of covariances adds. One that cannot be told from 0 is 0."""
        spread = np.sqrt(abs(np.einsum("vii->vi", covariance)))
        pull, doubt = np.tensordot(covariance, self.half, ([1, 2], [1, 2])), self.doubt @ spread.T
        return np.where(abs(pull) > np.einsum("rjv,vj->vr", doubt, spread), pull, 0)


def measure_curvature(
    drift: Drift, centre: Centre, widths: np.ndarray, rounding: np.ndarray, rows: np.ndarray, noise_draws: int
) -> Curvature:
    """In these `rows`. A covariance that it meets comes from `noise_draws`, so a correlation of 0 is not exactly 0."""
    size, widths = len(widths), widths * centre.free
    directions = widths * np.random.default_rng(0).uniform(-1, 1, (_DIRECTIONS, size))
    bends = _second_differences(drift, centre.point, directions)
    rows = rows & np.any(abs(bends.mean(1)) > _doubt(bends, rounding), 0)
    half, doubt = np.zeros((2, size, size, size))
    if rows.any():
        first, second = np.flatnonzero(centre.free)[np.array(np.triu_indices(int(centre.free.sum())))]
        drift = drift.with_at_most(_WORK / drift.step.work / len(first) / 4)
        along, across = (np.diag(widths)[first] + sign * np.diag(widths)[second] for sign in (1, -1))
        mixed = _second_differences(drift, centre.point, along / 2) - _second_differences(
            drift, centre.point, across / 2
        )
        for tensor, entries in ((half, mixed.mean(1)), (doubt, _doubt(mixed, 2 * rounding))):
            tensor[:, first, second] = tensor[:, second, first] = (entries * rows).T / (
                2 * widths[first] * widths[second]
            )
    return Curvature(half, doubt + _SIGNIFICANT / np.sqrt(noise_draws) * abs(half) * (1 - np.eye(size)))


def _second_differences(drift: Drift, point: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Of shape (offsets, groups, rows)."""
    return np.asarray(drift.means(point + offsets) + drift.means(point - offsets) - 2 * drift.means(point[None]))


def _doubt(differences: np.ndarray, rounding: np.ndarray) -> np.ndarray:
    return np.asarray(_SIGNIFICANT * differences.std(1) / np.sqrt(GROUPS) + rounding)
