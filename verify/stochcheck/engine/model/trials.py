"""What a model must show before it has a say. Each trial raises `Inapplicable` if it fails."""

from collections.abc import Callable

import numpy as np

from stochcheck.engine.model import Inapplicable, StillChanging
from stochcheck.engine.model.centre import Centre
from stochcheck.engine.model.drift import ULP, Drift
from stochcheck.engine.model.metric import cloud, gaussian_points
from stochcheck.engine.model.moments import Model
from stochcheck.engine.reading.kicks import STATES, tail_draws
from stochcheck.engine.reading.step import WatchedStep

# Takes states on by some steps from step n, in the compiled kernel.
Simulate = Callable[[np.ndarray, int, int], np.ndarray]

NEARLY_LINEAR, LINEAR = 0.05, 1e-6  # misfits, relative to the size of a move
_RUNS, _DOUBLINGS = 1024, 10
_SPREAD_TOLERANCE = 0.3  # in a variance, which 1,024 runs give to 4.4%
_SCALE_TOLERANCE = 0.02  # in the ratio of the noise's variance at two steps, under the same draws
_SETTLING_STEPS = 64  # in which a fast variable, such as momentum, is seen to calm down
_CALMER = 0.9  # the share of its size that whatever is dying out keeps from one reading to the next
_RARE = 2.0 ** -np.array([24, 36, 48])  # chances at which a tail is read
_CLOUD = 64


def require_attracting(model: Model, centre: Centre) -> None:
    """A mode that only rotates is no better known than one that repels: round-off would decide its fate."""
    free = centre.free[~centre.clocks]
    rates = np.linalg.eigvals(model.drift(np.array([centre.n]))[0][np.ix_(free, free)])
    damping = -(2 * rates.real + abs(rates) ** 2)  # 1 − |1 + λ|²
    if not np.all(damping > (LINEAR + model.coefficients.drift_error) * abs(rates)):
        raise Inapplicable("the point where the mean step vanishes does not attract")


def require_a_variance(step: WatchedStep, centre: Centre, seed: np.random.SeedSequence) -> None:
    """Ever rarer draws must add ever less to it."""
    points = np.tile(centre.point, (STATES, 1, 1))
    after = step.after(points, centre.n, tail_draws(step, STATES, seed, -np.log(_RARE)))[..., ~centre.clocks]
    moves = abs(after[:, 1:] - after[:, :1]).reshape(STATES, -1, len(_RARE), after.shape[2])
    added = np.fmax.reduce(moves, (0, 1), initial=0) ** 2 * _RARE[:, None]
    if np.any(np.all(added[1:] > _CALMER * added[:-1], 0)):
        raise Inapplicable("the noise has no finite variance")


def require_same_form(model: Model, centre: Centre, here: Drift, there: Drift) -> None:
    """The model's change with n comes from a few draws. Many draws must bear it out, at another step."""
    failure = StillChanging if there.n > here.n else Inapplicable
    coefficients, points = model.coefficients, centre.steering_at(np.array([here.n, there.n]))
    spreads = np.array([drift.moves(point[None])[0].std(0) for drift, point in zip((here, there), points, strict=True)])
    scales = coefficients.at(coefficients.noise_scale, np.array([here.n, there.n]))
    rounding = 2**6 * ULP * abs(points).max(0) * scales.sum(0)
    misfit = abs(spreads[1] * scales[0] - spreads[0] * scales[1])
    if np.any((misfit > _SCALE_TOLERANCE * spreads[0] * scales[1] + rounding) & ~centre.clocks):
        raise failure("the noise changes its form with n")
    if coefficients.exact_mean:
        return
    # Under skewed noise, a centre that moves with n can be noticed, but not followed.
    means = there.means(points[1] + np.vstack([0 * centre.point, centre.doubt]))
    allowed = abs(means[1:] - means[0]).mean(1).max(0) + 3 * means[0].std(0) + 16 * ULP * abs(points[1])
    if not np.all((abs(means[0].mean(0) - centre.pace) <= allowed)[~centre.clocks]):
        raise failure("the point where the mean step vanishes moves with n")


def require_confirmed(model: Model, centre: Centre, step: WatchedStep, simulate: Simulate, n: int) -> None:
    """The compiled step, started at the centre, must spread as the model says. Noise with a memory does not."""
    start = np.tile(centre.steering_at(float(n)), (_RUNS, 1))
    variances = simulate(start, n, 2**_DOUBLINGS).var(0), model.spread_after(n, _DOUBLINGS)
    seen, predicted = (np.bincount(step.field_of, each * ~centre.clocks) for each in variances)
    rounding = np.bincount(step.field_of, (2**_DOUBLINGS * ULP * start[0]) ** 2)
    allowed = (_SPREAD_TOLERANCE + 5 * model.coefficients.noise_error) * predicted + rounding
    if not np.all(abs(seen - predicted) <= allowed):
        raise Inapplicable("runs started where they settle do not spread as a linear model says")


def require_flowing(far: Drift, centre: Centre, states: np.ndarray) -> None:
    """Runs follow the mean flow only by small steps. Large ones can hold a cycle that the flow knows nothing of."""
    distance, moves = far.step.pooled(abs(states - centre.point).max(0)), []
    for _ in range(_SETTLING_STEPS):
        moves.append(far.means(states).mean(1) * centre.free)
        states = states + moves[-1]
    before, after = (far.step.pooled(abs(half).max((0, 1))) for half in np.split(np.array(moves), 2))
    if not np.all(after <= np.maximum(_CALMER * before, LINEAR * distance)):
        raise Inapplicable("the runs are far from any point where they could settle, and their steps do not shrink")


def require_local(
    model: Model, centre: Centre, near: Drift, far: Drift, recent: np.ndarray, seed: np.random.SeedSequence
) -> None:
    """Whatever never stops fluctuating must enter the step linearly, or a rare excursion could lead anywhere.

    `recent` has the covariance that half an octave's noise adds, at each reading.
    """
    restless = (np.diag(recent[-1]) > _CALMER * np.diag(recent[-2])) & centre.free
    if not restless.any():
        return
    points = gaussian_points(_CLOUD, len(restless), seed)
    shaken = cloud(0 * centre.point, recent[-1] * np.outer(restless, restless), points)
    wide = np.geomspace(1, 1e6, len(shaken))[:, None] * shaken
    if (
        misfit(near, centre, model, shaken).max() >= NEARLY_LINEAR
        or misfit(far, centre, model, wide).max() >= LINEAR
        # Langevin's drift is lost beside its noise at far n, and yet it shapes the limit.
        or misfit(near, centre, model, wide, of_mean=True)[restless].max() >= LINEAR
    ):
        raise Inapplicable("the noise never dies out, and the step is not linear")


def misfit(drift: Drift, centre: Centre, model: Model, deviations: np.ndarray, of_mean: bool = False) -> np.ndarray:
    """How far each row of the step is from the model, at the worst of these deviations.

    It is judged in graded rows, where a slow mode is not swamped. `of_mean` ignores any effect on the noise.
    """
    step, point, deviations = drift.step, centre.steering_at(drift.n), deviations * centre.free
    change, jacobian = model.change, model.graded_drift(drift.n)
    moves = drift.moves(point + np.vstack([0 * point, deviations]))
    rounding = (2**6 * ULP * (abs(point) + abs(deviations) + moves[0].std(0)) @ abs(change).T)[:, None]
    moves = moves @ change.T
    residuals, noise = moves[1:] - moves[0] - (deviations @ jacobian.T)[:, None], moves[0].std(0)
    if of_mean:
        scatter = residuals.std(1, keepdims=True) + step.jumps * noise / np.sqrt(drift.count)
        rounding = rounding + 4 * scatter / np.sqrt(drift.count)
        residuals, noise = residuals.mean(1, keepdims=True), 0 * noise
    excess = step.pooled(np.maximum(abs(residuals) - rounding, 0).mean(1))
    size = step.pooled(abs(deviations) @ abs(jacobian).T + noise)
    return np.nan_to_num(np.max(excess / size, 0, where=(excess != 0) & ~centre.clocks, initial=0), nan=np.inf)
