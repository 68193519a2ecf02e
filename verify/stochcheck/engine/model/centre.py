"""Where the runs are heading: the point at which the mean step vanishes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from stochcheck.engine.model import Inapplicable
from stochcheck.engine.model.drift import GROUPS, ULP, Drift, Widths, choose_widths, inverse
from stochcheck.engine.reading.step import WatchedStep

_FOLLOWED = 4  # outlying runs whose flow is followed, beside that of the mean
_FLOW_ITERATIONS = 300  # each kink on the way takes some dozens
_FLOW_MISFIT = 0.3  # the share of a stride by which its linearisation may be wrong
_NARROWEST = 1e-3  # of a coordinate's range, as a scale where the runs have no spread
_ARRIVED = 0.05  # the share of its first distance that a flow may end from the centre
_CLOSEST_TENTH = 0.178  # of the distances between two standard Gaussians
_STRIDES_LEFT = 10  # times Newton's last stride: how far it may be from a root that it is only creeping towards
_REGULAR = 0.25  # the relative misfit allowed over that distance
_WITHIN_A_TREAD = 1e-4
_SURE = 6.0  # standard errors that the centre may be off by
# A minimiser that a user computed is seldom better than half the digits. An exact 0 stays exact.
_COMPUTED, _ROUNDED = np.sqrt(ULP), 2**8 * ULP


@dataclass(frozen=True)
class Centre:
    """`point` is the centre at step `n`. Counters and running sums do not settle, but advance at a `pace`."""

    point: np.ndarray
    n: float
    pace: np.ndarray
    clocks: np.ndarray  # they advance and steer the step; their own noise is negligible
    sums: np.ndarray  # they advance and steer nothing; their noise counts
    scale: np.ndarray  # of each coordinate's movement
    doubt: np.ndarray  # displacements that cannot be ruled out, one in each row

    @property
    def free(self) -> np.ndarray:
        return np.asarray(~self.clocks & ~self.sums)

    def at(self, n: np.ndarray | float) -> np.ndarray:
        return np.asarray(self.steering_at(n) + self.sums * self.pace * np.asarray(n)[..., None])

    def steering_at(self, n: np.ndarray | float) -> np.ndarray:
        """With the sums at 0, which changes no move and keeps their digits."""
        return np.asarray(self.point + self.clocks * self.pace * (np.asarray(n)[..., None] - self.n))

    def doubt_at(self, n: np.ndarray) -> np.ndarray:
        return np.asarray(self.doubt * np.where(self.sums, n[:, None, None], 1))


def first_guess(step: WatchedStep, history: Mapping[int, np.ndarray], drift: Drift) -> Centre:
    """The runs' mean, with their counters and running sums told from the rest."""
    *_, (_, earliest), (before, earlier), (last, latest) = history.items()
    paths = np.stack(list(history.values()))
    scale = np.fmax(paths.std(1).max(0), _NARROWEST * np.ptp(paths.mean(1), axis=0))
    scale = np.where(step.pooled(scale) > 0, step.pooled(scale), np.maximum(abs(latest[0]), 1))
    gain, gain_before = (latest - earlier) / (last - before), (earlier - earliest).mean(0) / (before / 2)
    pace = gain.mean(0)
    advancing = np.all(abs(gain - pace) < abs(pace) / 4, 0) & (abs(pace - gain_before) < abs(pace) / 20)
    point = latest.mean(0) + np.where(advancing, pace * (drift.n - last), 0)
    sums = _steer_nothing(drift, point, scale)
    clocks = advancing & ~sums
    if np.any(~step.continuous & ~clocks & ~sums):
        raise Inapplicable("part of the state is discrete")
    if np.all(clocks | sums):
        raise Inapplicable("nothing pulls the runs towards a point")
    return Centre(point * ~sums, drift.n, np.where(clocks, pace, 0), clocks, sums, scale, np.zeros((1, step.size)))


def _steer_nothing(drift: Drift, point: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """The coordinates of each field that can be changed, by little or by much, with no effect on any move."""
    step, inert = drift.step, np.zeros(len(point), bool)
    sizes = np.array([-1e9, -1e6, -1e3, -1, 1, 1e3, 1e6, 1e9])[:, None] * (scale + abs(point))
    for field in np.unique(step.field_of):
        inside = step.field_of == field
        points = point + np.vstack([0 * point, sizes * inside])
        means = drift.means(points).mean(1)
        inert[inside] = np.all(
            abs(means - means[0]) <= 8 * ULP * (abs(points) + abs(point) + abs(drift.moves(point[None])).max(1))
        )
    return inert


def settle(guess: Centre, runs: np.ndarray, rough: Drift, fine: Drift, finest: Drift) -> tuple[Centre, Widths]:
    """Follow the mean flow from the runs, and then solve for where it ends. Each drift has more draws than the last."""
    free, step = guess.free, rough.step
    starts = np.unique(np.where(free, np.vstack([runs.mean(0), _spread_out(runs, guess)]), guess.point), axis=0)
    # On few draws, a step that jumps has a mean like a staircase, and needs wide differences.
    widths = np.maximum(step.jumps * step.pooled(_spread_in_a_basin(runs)), _NARROWEST * guess.scale)
    rough = rough.corrected_by(finest, starts.mean(0))
    ends = np.array([_follow_flow(rough, start, free, widths, guess.scale) for start in starts])

    point, stride = ends[0].copy(), 0 * guess.point
    chosen = choose_widths(fine, point, guess.scale, free, ~guess.clocks)
    newton = inverse(fine.jacobians(point, chosen.widths).mean(0)[np.ix_(free, free)])
    for drift in (fine, fine, finest, finest):
        stride[free] = -newton @ drift.mean(point)[free]
        point += stride
    centre = _with_doubt(replace(guess, point=point), newton, finest, fine)
    _require_regular(centre, fine, np.vstack([centre.doubt[:GROUPS], _STRIDES_LEFT * stride]), chosen.widths)

    allowed = _ARRIVED * abs(starts - point).max(0) + 2 * (chosen.widths + widths) + abs(centre.doubt).max(0)
    allowed[free] += abs(newton @ rough.mean(point)[free])  # the few draws' own mean has moved the flow's end
    if not np.all(abs(ends - point) <= step.pooled(allowed)):
        raise Inapplicable("the runs are not all heading for one point")
    return centre, chosen


def _spread_in_a_basin(runs: np.ndarray) -> np.ndarray:
    """A standard deviation from the closest tenth of all pairs, which lie in one basin even if there are several."""
    distances = abs(runs[:, None] - runs)[np.triu_indices(len(runs), 1)]
    return np.asarray(np.quantile(distances, 0.1, 0) / _CLOSEST_TENTH if len(distances) else 0 * runs[0])


def _require_regular(centre: Centre, drift: Drift, doubts: np.ndarray, widths: np.ndarray) -> None:
    """The step must be linear wherever the centre could be. At a degenerate minimum, any slope found is an accident."""
    free, doubts = centre.free, doubts * centre.free
    newton = inverse(drift.jacobians(centre.point, widths).mean(0)[np.ix_(free, free)])
    moves = drift.means(centre.point + doubts).mean(1) - drift.mean(centre.point)
    misfit = abs(moves[:, free] @ newton.T - doubts[:, free])
    rounding = abs(centre.doubt[GROUPS:]).max(0)
    if not np.all(misfit <= drift.step.pooled(_REGULAR * (abs(doubts) + widths) + rounding)[:, free]):
        raise Inapplicable("the mean step is not close to linear where the runs settle")


def _with_doubt(centre: Centre, newton: np.ndarray, finest: Drift, fine: Drift) -> Centre:
    """The doubts come of each group of draws, then of rounding, and last of how a user may have computed the point."""
    point, free, moves = centre.point, centre.free, finest.moves(centre.point[None])[0]
    means = moves.reshape(GROUPS, -1, len(point)).mean(1)
    doubt = np.zeros((GROUPS + 2, len(point)))
    doubt[:GROUPS, free] = means[:, free] @ newton.T * _SURE / np.sqrt(GROUPS)
    doubt[GROUPS, free] = abs(newton) @ (4 * ULP * (abs(point) + moves.std(0)))[free]
    doubt[GROUPS, free] += _tread(centre, newton, finest, moves.std(0))
    doubt[GROUPS + 1, free] = (_COMPUTED * abs(point) + _ROUNDED * centre.scale)[free]
    # A sum's pace is as doubtful as what it adds up.
    doubt[:, centre.sums] = (fine.means(point + doubt).mean(1) - fine.mean(point))[:, centre.sums]
    return replace(centre, pace=np.where(free, 0, means.mean(0)), doubt=doubt)


def _tread(centre: Centre, newton: np.ndarray, drift: Drift, noise: np.ndarray) -> np.ndarray:
    """Where the mean step is a staircase, all groups of draws can agree on any point of one tread."""
    free, nudge = centre.free, np.zeros(len(noise))
    tread = abs(newton) @ noise[free] * _SURE * GROUPS / drift.count
    if not drift.step.jumps:
        return 0 * tread
    nudge[free] = tread * _WITHIN_A_TREAD
    response = newton @ (drift.mean(centre.point + nudge) - drift.mean(centre.point))[free]
    return np.asarray(tread * np.any(abs(response - nudge[free]) > _REGULAR * nudge.max()))


def _spread_out(runs: np.ndarray, guess: Centre) -> np.ndarray:
    """A few runs, each as far as can be from those chosen before it."""
    chosen, distances = [], np.linalg.norm(((runs - runs.mean(0)) / guess.scale)[:, guess.free], axis=1)
    for _ in range(_FOLLOWED):
        chosen.append(runs[np.argmax(distances)])
        distances = np.minimum(distances, np.linalg.norm(((runs - chosen[-1]) / guess.scale)[:, guess.free], axis=1))
    return np.array(chosen)


def _follow_flow(
    drift: Drift, point: np.ndarray, free: np.ndarray, widths: np.ndarray, scale: np.ndarray
) -> np.ndarray:
    """Implicit Euler strides, as long as the flow stays nearly linear over each. Newton alone would leave the basin."""
    point, time = point.copy(), 1.0
    now = drift.mean(point)[free]
    jacobian = None
    for _ in range(_FLOW_ITERATIONS):
        if jacobian is None:
            resolved = np.maximum(widths, np.cbrt(ULP) * drift.step.pooled(abs(point)))
            jacobian = drift.jacobians(point, resolved).mean(0)[np.ix_(free, free)]
        if not np.isfinite(jacobian).all():
            raise Inapplicable("the step is not defined all round the runs")
        implicit = np.linalg.pinv((np.eye(len(now)) / time - jacobian) * time, rcond=0) * time
        trial = point.copy()
        trial[free] += (stride := implicit @ now)
        then = drift.mean(trial)[free]
        misfit = implicit @ (then - now - jacobian @ stride)
        near = np.all(abs(trial - point) <= widths)  # within the differences that gave the Jacobian
        if not (near or np.linalg.norm(misfit / scale[free]) <= _FLOW_MISFIT * np.linalg.norm(stride / scale[free])):
            time /= 4
            continue
        if near and time > 1 / ULP:
            return trial
        point, now, time, jacobian = trial, then, time * (64 if near else 8), jacobian if near else None
    return point
