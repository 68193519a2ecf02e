"""The mean and covariance of the linear model, carried across up to 10¹⁰⁰ steps.

The coefficients are held fixed over up to half an octave, and that many steps are taken at once, by repeated squaring.
"""

import copy
from dataclasses import dataclass

import numpy as np

from stochcheck.engine.model.coefficients import Coefficients
from stochcheck.engine.model.drift import inverse
from stochcheck.engine.model.precision import graded

# How often an octave is halved to give each of its jumps. A fast mode sees only the last few before a reading.
_ELSEWHERE, _NEAR_A_READING, _BEFORE_A_READING = (1, 1), (2, 2, 2, 2), (3, 3, 3, 3, 3, 3, 4, 4, 4, 5, 6, 6)
_SMALL = 1e-7  # up to this size, a power of I + A is its first-order term
_SPENT = 1e-14  # and under this one, it is 0
_SURE = 4.0  # standard errors by which the slow and the fast variant differ from the best one
_PULLS = np.array([[1], [1.03], [0.97], [1]])  # second differences are less sure than first ones
_SAME_POWER = 1e-7
_ROUND_OFF = 1e-13  # of a variance


@dataclass(frozen=True)
class Moments:
    """Of the deviation from the centre, with shapes (variants, readings, D) and (variants, readings, D, D)."""

    mean: np.ndarray
    covariance: np.ndarray

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.mean + other.mean, self.covariance + other.covariance)


@dataclass(frozen=True)
class Carried:
    """The variants are: the best guess; a slow and noisy one; a fast and quiet one; the best, stirred by round-off."""

    from_start: Moments
    from_noise: Moments
    recent: Moments


def jumps(first: int, readings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each jump begins, and the base-2 logarithm of its length. `readings` are octaves, as `first` is."""
    starts, doublings = [], []
    for octave in range(first, readings[-1]):
        halvings = (
            _BEFORE_A_READING if octave + 1 in readings else _NEAR_A_READING if octave + 2 in readings else _ELSEWHERE
        )
        lengths = np.array(halvings if octave >= max(halvings) else _NEAR_A_READING)
        starts += list(2.0**octave * (1 + np.cumsum(2.0**-lengths) - 2.0**-lengths))
        doublings += list(octave - lengths)
    return np.array(starts), np.array(doublings)


def span(drift: np.ndarray, noise: np.ndarray, doublings: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For L = 2^doublings steps of each: (I + A)ᴸ − I, the noise that they gather, and the sum of (I + A)ᵏ.

    Leaving out the identity keeps the digits of a tiny A.
    """
    identity = np.eye(drift.shape[-1])
    skipped = np.clip(np.floor(np.log2(_SMALL / abs(drift).max((1, 2)))), 0, doublings)
    factor = 2.0 ** skipped[:, None, None]
    change, noise, total = drift * factor, noise * factor, identity * factor
    left = doublings - skipped
    while (going := np.flatnonzero(left > 0)).size:
        before, gathered = change[going], noise[going]
        power = identity + before
        noise[going] = gathered + power @ gathered @ power.swapaxes(1, 2)
        total[going] += power @ total[going]
        change[going] = before + before @ power
        left[going] = np.where(abs(power).max((1, 2)) > _SPENT, left[going] - 1, 0)
    return change, noise, total


class Model:
    """The coefficients in graded coordinates, for the coordinates that are `kept`."""

    def __init__(self, coefficients: Coefficients, kept: np.ndarray) -> None:
        self.coefficients, self._kept = coefficients, kept
        self.change, self._drifts = graded(coefficients.constant, coefficients.varying)
        self.into = self.change[kept]
        self.back = np.linalg.inv(self.change)[:, kept] * kept[:, None]

    def graded_drift(self, n: float) -> np.ndarray:
        """With graded rows, for the original coordinates."""
        return np.asarray(self.coefficients.at(self._drifts, np.array([n]))[0])

    def drift(self, n: np.ndarray) -> np.ndarray:
        return np.asarray(self.coefficients.at(self._drifts, n)[:, self._kept] @ self.back)

    def slowest_rates(self, n: float, free: np.ndarray) -> np.ndarray:
        """The exponent with which each mode fades at step n. The slowest come first, and only they are accurate."""
        drift = self.drift(np.array([n]))[0][np.ix_(free, free)] * n
        times = np.linalg.eigvals(inverse(drift))
        return np.asarray(abs((1 / times[np.argsort(-abs(times))]).real))

    def hastened(self, factor: float, after: float) -> "Model":
        """From step `after` on, every row that shrinks more slowly than 1/n is sped up by `factor`.

        Such a row outpaces any power of n in the end, so its constant has no say in an order of decay.
        """
        nodes, sizes = self.coefficients.nodes, abs(self._drifts).max(2)
        powers = np.log(sizes[-4] / sizes[-3]) / np.log(nodes[-3] / nodes[-4])
        faster = copy.copy(self)
        rows = (nodes >= after)[:, None] & (powers < 1 - _SAME_POWER) & (factor * sizes < _SMALL)
        faster._drifts = self._drifts * np.where(rows, factor, 1)[..., None]
        return faster

    def noise(self, n: np.ndarray) -> np.ndarray:
        scaled = self.into * self.coefficients.at(self.coefficients.noise_scale, n)[:, None]
        return np.asarray(scaled @ self.coefficients.covariance @ scaled.swapaxes(1, 2))

    def spread_after(self, n: float, doublings: int) -> np.ndarray:
        """The variance of each coordinate, 2^doublings steps after a start at the centre at step n."""
        middle = np.array([n + 2.0**doublings / 2])
        gathered = span(self.drift(middle), self.noise(middle), np.array([doublings]))[1][0]
        return np.diag(self.back @ gathered @ self.back.T)

    def carry(self, deviations: np.ndarray, start_error: float, first: int, readings: np.ndarray) -> Carried:
        """From the runs' `deviations` at step 2^first, whose size is known to within a factor `start_error`."""
        coefficients = self.coefficients
        starts, doublings = jumps(first, readings)
        lengths = 2.0**doublings
        middles = lengths / np.log1p(lengths / starts) + 0.5  # where 1/n takes its mean over the jump
        slower, louder = _SURE * coefficients.drift_error, _SURE * coefficients.noise_error
        speeds = [1, 1 / (1 + slower), 1 + slower] if slower else [1]
        drifts, noises = self.drift(middles), self.noise(middles)
        spans = [span(drifts * speed, noises, doublings) for speed in speeds]
        changes, gathered, totals = (
            np.stack(each, 1)[:, np.array([0, 1, 2, 0]) % len(spans)] for each in zip(*spans, strict=True)
        )
        gathered = gathered * np.array([1, 1 + louder, 1 / (1 + louder), 1])[:, None, None]
        forces = coefficients.at(coefficients.force, middles)[:, self._kept]
        curvature, curvature_scales = coefficients.curvature, coefficients.at(coefficients.curvature_scale, middles)
        halfway = span(drifts, noises, np.maximum(doublings - 1, 0)) if curvature.rows.any() else None

        sizes = np.array([1, start_error, 1 / start_error, 1])
        deviations = deviations @ self.into.T
        covariance = np.atleast_2d(np.cov(deviations.T, ddof=0))
        mean = np.stack([np.outer(sizes, deviations.mean(0)), np.zeros((4, len(covariance)))])
        covariances = np.stack([sizes[:, None, None] ** 2 * covariance, 0 * gathered[0], 0 * gathered[0]])
        identity, read = np.eye(len(covariance)), []
        for jump, end in enumerate(starts + lengths):
            power = identity + changes[jump]
            if np.frexp(starts[jump])[0] in (0.5, 0.75):
                covariances[2] = 0
            force = forces[jump]
            if halfway:
                half = identity + halfway[0][jump]
                midway = self.back @ (half @ covariances[1] @ half.T + halfway[1][jump]) @ self.back.T
                force = force + _PULLS * curvature.pull(midway) * curvature_scales[jump] @ self.into.T
            covariances = power @ covariances @ power.swapaxes(1, 2)
            covariances[1:] += gathered[jump]
            covariances[:, 3] *= 1 + _ROUND_OFF * identity
            mean = (power @ mean[..., None])[..., 0]
            mean[1] += (totals[jump] @ force[..., None])[..., 0]
            if np.frexp(end)[0] == 0.5 and round(np.log2(end)) in readings:
                read.append((mean @ self.back.T, self.back @ covariances @ self.back.T))
        means, spreads = (np.stack(each, 2) for each in zip(*read, strict=True))
        return Carried(Moments(means[0], spreads[0]), Moments(means[1], spreads[1]), Moments(0 * means[0], spreads[2]))
