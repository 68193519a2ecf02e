"""The parts of a problem. Each knows the few facts about itself that the truth depends on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
Gradient = Callable[[Any, Any], Any]  # g(x, rng)


@dataclass(frozen=True)
class Shape:
    """A coordinate's gradient over its curvature, as a function of its distance. It rises, with slope 1 at 0."""

    function: Callable[[Any], Any]
    linear: bool = False


@dataclass(frozen=True)
class Noise:
    """`perturb(gradient, rng)` adds noise of mean 0, whose variance is 1 in each coordinate where the gradient is 0."""

    perturb: Callable[[Any, Any], Any]
    moments: float = np.inf  # are finite below this order
    bounded: bool = False
    gaussian: bool = False
    relative_variance: float = 0.0  # added to the variance, times the squared gradient


@dataclass(frozen=True)
class Method:
    """`update(s, gradient, step_size, n, rng)` changes the field x and the others, which `fields(start)` gives."""

    update: Callable[[Any, Gradient, Any, Any, Any], None]
    fields: Callable[[np.ndarray], dict[str, Any]] = lambda start: {}
    output: Callable[[Any, Any], Any] = lambda s, n: s.x
    gain: float = 1.0  # on the step size, as momentum has
    averages: bool = False
    largest_step: float = 0.5  # times the curvature, at which it is safely stable


@dataclass(frozen=True)
class Ingredients:
    """A schedule is `f(n, p, m)`, and tends to n^−p. The offset m says how soon."""

    schedules: Sequence[Callable[[Any, float, float], Any]]
    shapes: Sequence[Shape]
    noises: Sequence[Noise]
    methods: Sequence[Method]
    scales: Sequence[float]
    minimisers: Sequence[float]  # their size, in units of the scale
    dimensions: Sequence[int]


def plain_step(s: Any, gradient: Gradient, size: Any, n: Any, rng: Any) -> None:
    s.x = s.x - size * gradient(s.x, rng)


def pick(rng: np.random.Generator, choices: Sequence[T], wanted: Callable[[T], bool] = lambda _: True) -> T:
    fitting = [each for each in choices if wanted(each)]
    return fitting[rng.integers(len(fitting))]


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
