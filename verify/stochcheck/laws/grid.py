"""One number for each value of a parameter, on a grid that can be continued towards the parameter's limit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Integral
from typing import Any, Self

import numpy as np

from stochcheck.engine.sampling import Recording, Samples
from stochcheck.errors import StochcheckError
from stochcheck.laws.law import Schedule
from stochcheck.laws.observable import healthy
from stochcheck.laws.quantity import Estimate, Quantity
from stochcheck.verdict import Evidence, Figure, Series

FEWEST_VALUES = 4  # which give three slopes, and so show whether a slope's change is dying out
_MOST_ADDED = 10
_NEAREST = 1e-10  # to the limit. A smaller threshold meets the round-off of a difference such as f − f*
_LEAST_STRIDE = 4.0  # the factor between added values, unless the user's own was larger


@dataclass(frozen=True)
class _Point:
    value: Any
    quantity: Quantity
    recordings: list[Recording]


@dataclass(frozen=True)
class Grid:
    name: str
    measure: Callable[[Any], Quantity]
    points: tuple[_Point, ...] = ()
    added: int = 0  # by the harness
    origin: float = 0.0  # exponents are those of the distance from it

    @classmethod
    def of(cls, name: str, values: Sequence[float], measure: Callable[[Any], Quantity]) -> Self:
        steps = np.diff(np.array(values, float))
        if len(values) < FEWEST_VALUES or min(values) <= 0 or not (np.all(steps > 0) or np.all(steps < 0)):
            raise StochcheckError(f"give at least four positive values of {name}, in order, ending nearest the limit")
        grid = cls(name, measure)
        for value in values:
            grid = grid._with(value)
        return grid

    def _with(self, value: Any) -> Self:
        """Means share their draws, which steadies their ratios. Other numbers get draws of their own."""
        quantity = self.measure(value)
        if not isinstance(quantity, Quantity):
            raise StochcheckError(
                "sc.across needs one number for each value, such as sc.hitting_time(…) or sc.mean(…).at(n)"
            )
        stream = 0 if quantity.run_by_run else 1 + len(self.points)
        recordings = [replace(each, stream=stream) for each in quantity.recordings]
        return replace(self, points=(*self.points, _Point(value, quantity, recordings)))

    def continued(self) -> Self | None:
        """With one more value, towards the origin or infinity. Values that rise towards 1 are not taken past it."""
        before, last = (point.value - self.origin for point in self.points[-2:])
        stride = max(last / before, before / last, _LEAST_STRIDE)
        value = last * stride if last / before > 1 else last / stride
        whole = isinstance(self.points[-1].value, Integral)
        if self.added == _MOST_ADDED or abs(value) < (1 if whole else _NEAREST) or last < 1 <= value:
            return None
        value += self.origin
        return replace(self._with(round(value) if whole else value), added=self.added + 1)

    def towards(self, candidates: Sequence[float]) -> Self:
        """With its origin at the one of these, if any, that it closes in on faster than its values change."""
        first, last = self.values[[0, -1]]
        ahead = [each for each in candidates if (each - last) * (last - first) > 0]
        nearest = min(ahead, key=lambda each: abs(each - last), default=0.0)
        closing = (first - nearest) / (last - nearest) > max(first / last, last / first)
        return replace(self, origin=nearest) if closing else self

    def last(self, count: int) -> Self:
        return replace(self, points=self.points[-count:])

    @property
    def values(self) -> np.ndarray:
        return np.array([point.value for point in self.points], float)

    @property
    def distances(self) -> np.ndarray:
        return np.asarray(abs(self.values - self.origin))

    @property
    def distance_name(self) -> str:
        return f"|{self.name} − {self.origin:g}|" if self.origin else self.name

    @property
    def shares_draws(self) -> bool:
        return all(point.quantity.run_by_run for point in self.points)

    @property
    def recordings(self) -> list[Recording]:
        return [recording for point in self.points for recording in point.recordings]

    @property
    def schedule(self) -> Schedule:
        return max((point.quantity.schedule for point in self.points), key=lambda schedule: schedule.steps[-1])

    def __str__(self) -> str:
        return f"{self.name} from {self.values[0]:g} to {self.values[-1]:g}"

    def estimates(self, samples: Sequence[Samples], alpha: float) -> tuple[list[Estimate], Evidence]:
        remaining = iter(samples)
        found = [each.quantity.estimate(list(islice(remaining, len(each.recordings))), alpha) for each in self.points]
        failed = [
            check.but(detail=f"at {self.name} = {point.value:g}, {check.detail}")
            for point, estimate in zip(self.points, found, strict=True)
            for check in estimate.evidence.health
            if not check.passed
        ]
        name = self.points[0].quantity.kind
        size, low, high = sizes(found)
        series = [Series.of(name, self.distances, size, low, high, role="points")]
        figure = Figure(
            title=f"The {name} against {self.name}", x_label=self.distance_name, y_label=name, series=series
        )
        window = 1, max(each.steps for each in samples)
        return found, Evidence(runs=samples[0].runs, window=window, health=failed, figures=[figure])


def sizes(found: list[Estimate]) -> np.ndarray:
    """Each absolute value, with its bounds."""
    return np.array([(abs(each.value), max(each.low, -each.high, 0), max(each.high, -each.low)) for each in found]).T


def too_noisy(evidence: Evidence, reason: str, found: list[Estimate]) -> Evidence:
    """It asks for what the roughest estimate wants."""
    if not healthy(evidence):
        return evidence.blocked()
    _, low, high = sizes(found)
    wants = found[int(np.argmax(np.nan_to_num(high / low, nan=np.inf)))].wants
    return evidence.inconclusive(reason, f"Use more {wants}.", wants)
