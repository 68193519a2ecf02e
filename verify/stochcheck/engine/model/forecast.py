"""Build the local model for some runs, and carry it far beyond the horizon."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from stochcheck.engine.model import Inapplicable, trials
from stochcheck.engine.model.centre import Centre, first_guess, settle
from stochcheck.engine.model.coefficients import measure
from stochcheck.engine.model.drift import GROUPS, Drift
from stochcheck.engine.model.metric import LocalMetric
from stochcheck.engine.model.moments import Carried, Model
from stochcheck.engine.model.precision import FEW_DRAWS, FINAL_NODES
from stochcheck.engine.model.trials import LINEAR, NEARLY_LINEAR, Simulate, misfit
from stochcheck.engine.outlook import LEAST_REACH, Forecast, Projection, Timetable, milestones
from stochcheck.engine.process import child
from stochcheck.engine.reading.step import WatchedStep

MOST_COORDINATES = 64  # the work grows with their cube
_FEW_COORDINATES = 16  # up to this many are carried to 10¹⁰⁰, and more to 10⁴⁰
_OCTAVES, _FEWER_OCTAVES = 333, 133
_MODERATE_N = 2.0**20  # steps of 1/n still register here, and terms in their square hardly do
_WORK = 1e7  # numbers to compute for one Jacobian
_DRAWS = 2**8, 160_000
_ROUGH_DRAWS = 2**7, 2**10  # for following the flow, of a smooth step and of one that jumps
_MOST_PRECISE_WORK = 60_000  # operations in high precision at each node: about 0.15 s
_LOOKBACK = 4  # octaves before the horizon at which the forecast begins
_EARLIEST = 4  # octave
_START_ERROR, _ROUGH_START_ERROR = 1.3, 10.0  # for 64 runs in the model's range, and for runs that have yet to reach it
DISCRETISATION = 0.015  # the error of holding the coefficients fixed over half an octave
_SPOILT = 0.01  # the share by which round-off may change a reading
_FAST = 1e4  # a mode that fades with this exponent is slaved to the noise, to four digits
_UNDERFLOW = 1e-250
_LATE_POINTS = 2**13


@dataclass(frozen=True)
class _Place:
    centre: Centre
    drift: Drift  # on few draws
    model: Model
    linear: bool

    def deviations(self, states: np.ndarray, octave: int) -> np.ndarray:
        """A coordinate that only round-off keeps from the centre is at it."""
        deviations = states - self.centre.at(2.0**octave)
        return deviations * np.any(abs(deviations) > self.centre.doubt[GROUPS], 0)

    def covers(self, states: np.ndarray, octave: int) -> bool:
        deviations = self.deviations(states, octave)
        return bool(misfit(self.drift, self.centre, self.model, deviations, of_mean=True).max() < NEARLY_LINEAR)


class Forecaster:
    """The model is built once, and serves later horizons too for as long as the runs stay in its range."""

    def __init__(
        self, step: WatchedStep, timetable: Timetable, simulate: Simulate, seed: np.random.SeedSequence
    ) -> None:
        self._step, self._timetable, self._simulate, self._seed = step, timetable, simulate, seed
        self._octaves = _OCTAVES if step.size <= _FEW_COORDINATES else _FEWER_OCTAVES
        self._place: _Place | None = None

    def forecast(self, history: Mapping[int, np.ndarray]) -> Forecast:
        """`history` has the runs' states at each power of two up to the horizon. Raises `Inapplicable`."""
        first = max(history).bit_length() - 1 - _LOOKBACK
        self._require_tractable(first)
        states, place = history[2**first], self._place
        if place is None or place.centre.clocks.any() or not place.covers(states, first):
            place = self._place = self._build(history, first)
        in_range, readings = place.covers(states, first), self._readings(first)
        far = Drift(self._step, 2.0**self._octaves, _ROUGH_DRAWS[0], self._seed)
        if not in_range:
            trials.require_flowing(far, place.centre, history[max(history)])
        start = place.deviations(states, first), _START_ERROR if in_range else _ROUGH_START_ERROR, first, readings
        carried = place.model.carry(*start)
        if not np.isfinite(recent := carried.recent.covariance[0]).all():
            raise Inapplicable("the runs spread without bound")
        if not place.linear:
            trials.require_local(place.model, place.centre, place.drift, far, recent, self._seed)
        free, halfway = place.centre.free[~place.centre.clocks], 2.0 ** (self._octaves / 2)
        then, now = (place.model.slowest_rates(n, free) for n in (halfway, 2.0**self._octaves))
        hastened = _hastened(place.model, then, now, np.sqrt(halfway))
        metric = LocalMetric(self._step, place.centre, 2.0**readings, self._seed)
        forecast = _projected(metric, carried, hastened.carry(*start) if hastened else carried, readings)
        forecast = replace(forecast, freezing=bool(now[0] < then[0] * (1 - LINEAR)))
        return replace(forecast, in_range=in_range, linear=place.linear, relaxing=hastened is not None)

    def _require_tractable(self, first: int) -> None:
        step = self._step
        if self._timetable.repeats:
            raise Inapplicable("the step repeats a pattern in n")
        if first < _EARLIEST:
            raise Inapplicable("the runs are too short to start from")
        if not 0 < step.size <= MOST_COORDINATES or step.work * (step.size + 3 * FEW_DRAWS) > _MOST_PRECISE_WORK:
            raise Inapplicable("the step is too large to follow in high precision")
        if self._timetable.last_change > LEAST_REACH:
            raise Inapplicable("the step changes too late to be followed")

    def _readings(self, first: int) -> np.ndarray:
        """Every octave near the horizon, and then fewer."""
        return np.unique([*range(first + 1, first + 16), *range(self._octaves, first + 16, -8)])

    def _nodes(self, first: int) -> np.ndarray:
        """Close together for as long as the timetable changes."""
        settled = int(np.log2(max(self._timetable.last_change, 2.0**first))) + 1
        far = np.append(np.geomspace(settled + 12, self._octaves, 7), self._octaves * np.array([0.6, 0.8, 0.9]))
        octaves = np.array([*range(first, settled + 5), settled + 6, settled + 8, *far.round()])
        switches = [at + side for at in self._timetable.switches for side in (-1, 0, 1) if at > 2**first + 1]
        return np.unique([*2.0**octaves, *switches, *FINAL_NODES])

    def _build(self, history: Mapping[int, np.ndarray], first: int) -> _Place:
        step, horizon = self._step, max(history)
        n = max(_MODERATE_N, 4.0 * max(self._timetable.switches, default=0))
        rough = Drift(step, n, _ROUGH_DRAWS[step.jumps], child(self._seed, 0))
        guess = first_guess(step, history, rough)
        if guess.clocks.any() and horizon > n:  # a clock cannot be turned back
            rough = Drift(step, horizon, _ROUGH_DRAWS[step.jumps], child(self._seed, 0))
            guess = first_guess(step, history, rough)
        fine = Drift(step, rough.n, np.clip(_WORK / step.work / step.size, *_DRAWS), child(self._seed, 1))
        finest = Drift(step, rough.n, np.clip(3 * _WORK / step.work, *_DRAWS), child(self._seed, 4))
        centre, widths = settle(guess, history[horizon], rough, fine, finest)
        coefficients = measure(fine, finest, centre, widths, self._nodes(first), child(self._seed, 2))
        model = Model(coefficients, ~centre.clocks)
        trials.require_attracting(model, centre)
        if step.draw_nodes:
            trials.require_a_variance(step, centre, self._seed)
            for other in (fine.n * 2**10, 2.0**first):
                trials.require_same_form(model, centre, fine, Drift(step, other, fine.count, child(self._seed, 1)))
            trials.require_confirmed(model, centre, step, self._simulate, horizon)
        centre = replace(centre, point=centre.point + coefficients.shift)
        everywhere = np.geomspace(1e-3, 1e9, 13)[:, None] * centre.scale * ~centre.clocks
        linear = bool(misfit(rough, centre, model, np.vstack([everywhere, -everywhere])).max() < LINEAR)
        return _Place(centre, Drift(step, rough.n, fine.count / GROUPS, child(self._seed, 3)), model, linear)


def _hastened(model: Model, then: np.ndarray, now: np.ndarray, after: float) -> Model | None:
    """From each mode's exponent at two steps. None if every mode has either become fast, or speeds up no more."""
    slow = then[then < min(_FAST, then[0] / LINEAR)]
    if np.all(now[: len(slow)] <= slow * (1 + LINEAR)):
        return None
    return model.hastened(_FAST / slow[0], after)


def _projected(metric: LocalMetric, carried: Carried, hastened: Carried, readings: np.ndarray) -> Forecast:
    moments = carried.from_start + carried.from_noise
    whole = metric.project(moments, with_constant=True)
    metric.require_agreement(moments.mean[0], moments.covariance[0], whole.size[0])
    best, stirred = whole.size[0].max(1), whole.size[3].max(1)
    vanished = best < _UNDERFLOW
    sound = ~vanished & (abs(stirred - best) <= _SPOILT * best) & np.isfinite(whole.size).all((0, 2))
    count = int(np.argmin([*sound, False]))
    vanishes = bool(count == 0 or 2.0 ** readings[count - 1] < LEAST_REACH)
    if vanishes and not vanished[count:].all():
        raise Inapplicable("round-off would decide what the runs do in the end")
    n = 2.0 ** readings[: max(count, 1)]

    def cut(projection: Projection) -> Projection:
        return Projection(*(each[:3, : len(n)] for each in (projection.mean, projection.size, projection.median)))

    best_moments = moments.mean[0], moments.covariance[0]
    quadratic = metric.is_quadratic(*best_moments, np.array([0, len(n) - 1]))
    whole = cut(whole if quadratic else metric.project(moments, with_constant=True, finely=True))
    constant, doubt = metric.constant[: len(n)], metric.doubt[: len(n)]
    late = metric.deviations(*best_moments, milestones(n), _LATE_POINTS)
    varying = abs(whole.mean[0] - constant)
    # The share by which a still finer cloud differs, doubled for that cloud's own error.
    coarseness = 2 * abs(late[-1].mean(0) + constant[-1] - whole.mean[0, -1]) / (varying[-1] + _UNDERFLOW)
    return Forecast(
        n=n,
        whole=whole,
        from_start=cut(metric.project(hastened.from_start, with_constant=False)),
        from_noise=cut(metric.project(hastened.from_noise, with_constant=True)),
        recent=cut(metric.project(carried.recent, with_constant=False)),
        error=(DISCRETISATION + (not quadratic) * coarseness) * varying + doubt * (constant != 0),
        beyond_two_moments=(not quadratic) * abs(whole.size[0] - abs(constant)),
        late=(late + constant[milestones(n), None])[..., 0],
        unseen_floor=float(doubt[0].max()),
        in_range=False,
        linear=False,
        relaxing=False,
        vanishes=vanishes,
    )
