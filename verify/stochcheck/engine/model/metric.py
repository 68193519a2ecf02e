"""The watched value of a Gaussian cloud round the centre, however small the cloud is.

Floating point cannot hold c + e once e is tiny. So such a cloud is magnified until it can, and the value is scaled
back: near c it is a constant, plus a linear term, plus an even term that is homogeneous of some degree.
"""

import numpy as np
from scipy import special

from stochcheck.engine.model import Inapplicable
from stochcheck.engine.model.centre import Centre
from stochcheck.engine.model.moments import Moments
from stochcheck.engine.outlook import Projection
from stochcheck.engine.reading.draws import stratified
from stochcheck.engine.reading.round_off import nudging
from stochcheck.engine.reading.step import WatchedStep

_MAGNITUDES = 4.0 ** -np.arange(-2, 12)  # tried for the magnified cloud, as multiples of each coordinate's scale
_CLEAR_OF_DOUBT = 30  # the cloud must be this much wider than the doubt about its centre
_SAME_DEGREE = 0.02
_MINOR = 0.2  # an odd part this small beside the even one comes of the centre's error
_ROUND_OFF = 1e-6  # and an even part this small beside the odd one, of rounding
_CLOUD, _FINE_CLOUD = 128, 2048  # mirrored pairs of points, for a quadratic and for any other metric
_QUADRATIC = 1e-3  # of its size, by which a mean may differ between two clouds of one covariance


def gaussian_points(count: int, size: int, seed: np.random.SeedSequence) -> np.ndarray:
    """Mirrored, and with exactly unit covariance, so that the mean of a quadratic is exact."""
    strata = np.floor(count * stratified(np.random.default_rng(seed), 1, count, size)[0])
    return _whitened(special.ndtri((strata + 0.5) / count))


def _whitened(points: np.ndarray) -> np.ndarray:
    points = points @ np.linalg.inv(np.linalg.cholesky(points.T @ points / len(points))).T
    return np.concatenate([points, -points])


def cloud(mean: np.ndarray, covariance: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Of shape (…, points, D). Coordinates differ in scale by any factor, so it is correlations that are factorised."""
    spread = np.sqrt(np.maximum(np.einsum("...ii->...i", covariance), 0))
    inverse = np.where(spread > 0, 1 / spread, 0)
    strengths, directions = np.linalg.eigh(np.nan_to_num(covariance * inverse[..., None] * inverse[..., None, :]))
    # The symmetric root, since it changes little when the covariance does.
    root = spread[..., None] * (
        directions * np.sqrt(np.maximum(strengths, 0))[..., None, :] @ directions.swapaxes(-1, -2)
    )
    return np.asarray(mean[..., None, :] + points @ root.swapaxes(-1, -2))


class LocalMetric:
    """`constant` is the value at the centre for each of the steps `n`, and `doubt` is what that may be off by."""

    def __init__(self, step: WatchedStep, centre: Centre, n: np.ndarray, seed: np.random.SeedSequence) -> None:
        self._step, self._n, self._seed = step, n, seed
        self._centres = centre.at(n)[:, None]
        self._at_centre = self._value(0 * self._centres)
        self._points = gaussian_points(_CLOUD, step.size, seed)
        doubts = centre.doubt_at(n)
        # A running sum is read as a mean, so its unit grows with n.
        unit = np.where(centre.sums, n[:, None] * centre.scale[centre.free].max(), centre.scale)
        moving = step.observed & ~centre.clocks
        least = np.max(_CLEAR_OF_DOUBT * abs(doubts).max(1) / unit, where=moving, initial=0)
        self._reach = self._magnitude(unit * moving, least) * unit * moving
        self._gradient, self._degree = self._shape()
        self._doubt_at_centre = self._doubts(doubts)
        self.constant, self.doubt = self._constant(self._doubt_at_centre)

    def _value(self, deviations: np.ndarray, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        return self._step.value(self._centres[rows] + deviations, self._n[rows])

    def _cloud(self, mean: np.ndarray, covariance: np.ndarray, points: np.ndarray) -> np.ndarray:
        """In the observed coordinates alone. The variance of another, such as a velocity, may be all round-off."""
        return cloud(mean, covariance * np.outer(self._step.observed, self._step.observed), points)

    def _parts(self, deviations: np.ndarray, rows: slice | np.ndarray = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """The odd and the even part."""
        above, below = self._value(deviations, rows), self._value(-deviations, rows)
        return (above - below) / 2, (above + below) / 2 - self._at_centre[rows]

    def _magnitude(self, unit: np.ndarray, least: float) -> float:
        """The size of cloud at which the value is most nearly a pure power: above round-off, and below curvature."""
        magnitudes = _MAGNITUDES * max(1, least / _MAGNITUDES[4])
        magnitudes = magnitudes[magnitudes >= least]
        first = slice(1)
        sizes = [np.abs(self._parts(each * unit[:1, None] * self._points, first)).sum() for each in magnitudes]
        degrees = np.diff(np.log(sizes)) / np.diff(np.log(magnitudes))
        change = np.nan_to_num(abs(np.diff(degrees)) + (degrees[1:] < 0.25), nan=np.inf)
        if not change.size or change.min() > 4 * _SAME_DEGREE:
            raise Inapplicable("the metric is not close to a power of the distance from where the runs settle")
        # Of sizes that are all as good, the smallest has the least bias.
        return float(magnitudes[1:-1][np.flatnonzero(change <= max(2 * change.min(), 1e-6))[-1]])

    def _shape(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradient at each step, and the even part's degree in each entry (0 where there is none)."""
        axes = self._reach[:, None] * np.eye(self._step.size)
        odd, even = self._parts(axes)
        slopes = np.where(abs(odd) > _MINOR * abs(even), odd, 0)
        gradient = np.where(self._reach[..., None] > 0, slopes / self._reach[..., None], 0)

        first = slice(1)
        probes = np.concatenate([axes[:1], self._reach[:1, None] * self._points], 1)
        (odd, near), (_, middle), (_, far) = (self._parts(probes * factor, first) for factor in (1 / 2, 1, 2))
        present = abs(far) > _ROUND_OFF * np.maximum(abs(odd).max(1), abs(far).max(1))
        degrees = np.where(present, np.log2((far - middle) / (middle - near)), np.nan)[0]
        degree = np.nan_to_num(np.ma.median(np.ma.masked_invalid(degrees), 0).filled(0))
        on_axes = abs(degrees[: self._step.size] - degree) > 10 * _SAME_DEGREE
        unexplained = abs(odd[0] - probes[0] @ gradient[0] / 2).mean(0)
        if on_axes.any() or np.any(unexplained > 2 * _MINOR * (abs(odd[0]) + abs(near[0])).mean(0)):
            raise Inapplicable("the metric mixes several powers of the distance")
        simple = np.round(2 * degree) / 2
        return gradient, np.where(abs(degree - simple) < _SAME_DEGREE, simple, degree)

    def _doubts(self, displacements: np.ndarray) -> np.ndarray:
        around = np.concatenate([displacements, -displacements], 1)
        nudged = self._step.value(self._centres + 0 * around, self._n, nudging(self._seed))
        return np.asarray(abs(self._value(around) - self._at_centre).max(1) + abs(nudged - self._at_centre).max(1))

    def _constant(self, doubt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A value that cannot be told from 0 is 0. One that is lost in its doubt only later on keeps its last value."""
        value = self._at_centre[:, 0]
        clear = abs(value) > doubt
        known = np.maximum.accumulate(np.where(clear, np.arange(len(value))[:, None], 0))
        held, held_doubt = (np.take_along_axis(each, known, 0) for each in (np.where(clear, value, 0), doubt))
        if np.any(~clear & (held != 0) & (abs(held - held[0]) > held_doubt)):
            raise Inapplicable("the metric's value where the runs settle is soon too small to measure")
        return held, np.where(held != 0, held_doubt, doubt[0])

    def deviations(self, mean: np.ndarray, covariance: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
        """The value less its constant, at each point of the clouds at the readings `rows`."""
        linear, rest = self._terms(mean, covariance, rows, gaussian_points(count, self._step.size, self._seed))
        return np.asarray(linear + rest)

    def is_quadratic(self, mean: np.ndarray, covariance: np.ndarray, rows: np.ndarray) -> bool:
        """Whether two moments decide its mean. If so, a cloud of quite another shape gives the same."""
        clouds = self._points, _whitened(np.sign(self._points[:_CLOUD]))
        gaussian, other = (self._terms(mean, covariance, rows, points)[1] for points in clouds)
        return bool(np.all(abs(gaussian.mean(1) - other.mean(1)) <= _QUADRATIC * abs(gaussian).mean(1)))

    def _terms(
        self, mean: np.ndarray, covariance: np.ndarray, rows: np.ndarray, points: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A part that is linear in the noise, whose mean is exactly 0, and the rest."""
        noise = self._cloud(0 * mean[rows], covariance[rows], points)
        deviations, reach = noise + mean[rows, None], self._reach[rows, None]
        size = np.max(abs(deviations) / reach, (1, 2), where=reach > 0, initial=0, keepdims=True) / 2
        linear, shifted = noise @ self._gradient[rows], mean[rows, None] @ self._gradient[rows]
        magnified = np.where(reach > 0, deviations / np.where(size > 0, size, 1), 0)
        # The difference of two sizes drops the constant that an error in the centre adds.
        even = self._parts(magnified, rows)[1] - self._parts(magnified / 2, rows)[1]
        even = np.where(self._degree > 0, even * size**self._degree / (1 - 2.0**-self._degree), 0)
        direct = self._value(deviations, rows) - self._at_centre[rows] - linear
        return linear, np.where(size < 1, shifted + even, direct)

    def require_agreement(self, mean: np.ndarray, covariance: np.ndarray, size: np.ndarray) -> None:
        """Wherever the cloud is large enough to be evaluated as it is, that must give the same `size`."""
        direct = abs(self._value(self._cloud(mean, covariance, self._points))).mean(1)
        if np.any(
            abs(direct - size)
            > _MINOR * np.maximum(direct, size) + _CLEAR_OF_DOUBT * self._doubt_at_centre + np.finfo(float).tiny
        ):
            raise Inapplicable("the metric is not a power of the distance at every scale that the runs pass through")

    def project(self, moments: Moments, with_constant: bool, finely: bool = False) -> Projection:
        points = gaussian_points(_FINE_CLOUD, self._step.size, self._seed) if finely else self._points
        means, sizes, medians, rows = [], [], [], np.arange(len(self._n))
        for mean, covariance in zip(moments.mean, moments.covariance, strict=True):
            linear, rest = self._terms(mean, covariance, rows, points)
            rest = rest + with_constant * self.constant[:, None]
            means.append(rest.mean(1))
            sizes.append(abs(linear + rest).mean(1))
            medians.append(np.median(abs(linear + rest), 1))
        return Projection(np.array(means), np.array(sizes), np.array(medians))
