"""The ingredients that the rules were developed on."""

from typing import Any

import numpy as np

from stochcheck.calibration.ingredients import Gradient, Ingredients, Method, Noise, Shape, plain_step

_ROWS = np.array([-1.0, -1.0, -1.0, 0.0, 0.5, 2.5]) / np.sqrt(9.5 / 6)
_LOGNORMAL_MEAN, _LOGNORMAL_SPREAD = np.exp(1 / 8), np.sqrt(np.exp(1 / 4) * np.expm1(1 / 4))


def _momentum(s: Any, gradient: Gradient, size: Any, n: Any, rng: Any) -> None:
    s.v = 0.9 * s.v + gradient(s.x, rng)
    s.x = s.x - size * s.v


def _heavy_ball(s: Any, gradient: Gradient, size: Any, n: Any, rng: Any) -> None:
    s.x, s.before = 1.6 * s.x - 0.6 * s.before - size * gradient(s.x, rng), s.x


def _averaged(s: Any, gradient: Gradient, size: Any, n: Any, rng: Any) -> None:
    plain_step(s, gradient, size, n, rng)
    s.mean = s.mean + (s.x - s.mean) / n


def _summed(s: Any, gradient: Gradient, size: Any, n: Any, rng: Any) -> None:
    plain_step(s, gradient, size, n, rng)
    s.total = s.total + s.x


def _nesterov(s: Any, gradient: Gradient, size: Any, n: Any, rng: Any) -> None:
    s.v = 0.8 * s.v - size * gradient(s.x + 0.8 * s.v, rng)
    s.x = s.x + s.v


def _quasi_hyperbolic(s: Any, gradient: Gradient, size: Any, n: Any, rng: Any) -> None:
    latest = gradient(s.x, rng)
    s.v = 0.95 * s.v + 0.05 * latest
    s.x = s.x - size * (0.3 * latest + 0.7 * s.v)


def _optimistic(s: Any, gradient: Gradient, size: Any, n: Any, rng: Any) -> None:
    latest = gradient(s.x, rng)
    s.x, s.v = s.x - size * (2 * latest - s.v), latest


def _delayed(s: Any, gradient: Gradient, size: Any, n: Any, rng: Any) -> None:
    s.x, s.before = s.x - size * gradient(s.before, rng), s.x


def _averaged_nesterov(s: Any, gradient: Gradient, size: Any, n: Any, rng: Any) -> None:
    _nesterov(s, gradient, size, n, rng)
    s.mean = (1 - 1 / n) * s.mean + s.x / n


def _summed_before_the_step(s: Any, gradient: Gradient, size: Any, n: Any, rng: Any) -> None:
    s.total = s.total + s.x
    _delayed(s, gradient, size, n, rng)


def _signs(g: Any, rng: Any) -> Any:
    return 2.0 * rng.integers(2, size=g.shape) - 1


TUNING = Ingredients(
    schedules=[
        lambda n, p, m: (n + m) ** -p,
        lambda n, p, m: np.minimum(m**-p, n**-p),
        lambda n, p, m: 1 / (m**p + n**p),
        lambda n, p, m: np.hypot(n, m) ** -p,
        lambda n, p, m: np.minimum(n / 50, 1) * (n + m) ** -p,
        lambda n, p, m: (8 * np.ceil(n / 8) + m) ** -p,
    ],
    shapes=[
        Shape(lambda e: e, linear=True),
        Shape(np.tanh),
        Shape(lambda e: e + (np.sqrt(1 + e * e) - 1) / 2),
        Shape(np.arctan),
        Shape(lambda e: np.clip(e, -1, 1)),
        Shape(lambda e: 0.7 * e + 0.3 * np.sin(e)),
        Shape(lambda e: 2 * np.logaddexp(0, e) - 2 * np.log(2)),
    ],
    noises=[
        Noise(lambda g, rng: g + rng.standard_normal(g.shape), gaussian=True),
        Noise(lambda g, rng: g + rng.uniform(-(3**0.5), 3**0.5, g.shape), bounded=True),
        Noise(lambda g, rng: g + rng.exponential(size=g.shape) - 1),
        Noise(lambda g, rng: g + rng.standard_t(6, g.shape) / 1.5**0.5, moments=6),
        Noise(lambda g, rng: g + rng.choice(_ROWS, (2, *g.shape)).sum(0) / 2**0.5, bounded=True),
        Noise(lambda g, rng: g * rng.uniform(0, 2) + rng.standard_normal(g.shape), relative_variance=1 / 3),
        Noise(lambda g, rng: g + _signs(g, rng), bounded=True),
        Noise(lambda g, rng: g + _signs(g, rng) * rng.exponential(size=g.shape) / 2**0.5),
        Noise(lambda g, rng: g + (1.0 * (rng.random(g.shape) < 0.1) - 0.1) / 0.3, bounded=True),
        Noise(lambda g, rng: g + (np.exp(rng.normal(0, 0.5, g.shape)) - _LOGNORMAL_MEAN) / _LOGNORMAL_SPREAD),
        Noise(lambda g, rng: g + _signs(g, rng) * (1 - rng.random(g.shape)) ** -0.2 * 0.6**0.5, moments=5),
        Noise(lambda g, rng: g * (rng.random(g.shape) < 0.8) / 0.8 + _signs(g, rng), relative_variance=1 / 4),
    ],
    methods=[
        Method(plain_step),
        Method(_momentum, lambda start: {"v": 0 * start}, gain=10.0),
        Method(_heavy_ball, lambda start: {"before": start}, gain=2.5),
        Method(_averaged, lambda start: {"mean": 0 * start}, lambda s, n: s.mean, averages=True),
        Method(_summed, lambda start: {"total": 0 * start}, lambda s, n: s.total / n, averages=True),
        Method(_nesterov, lambda start: {"v": 0 * start}, gain=5.0),
        Method(_quasi_hyperbolic, lambda start: {"v": 0 * start}),
        Method(_optimistic, lambda start: {"v": 0 * start}, largest_step=0.2),
        Method(_delayed, lambda start: {"before": start}, largest_step=0.2),
        Method(_averaged_nesterov, lambda start: {"v": 0 * start, "mean": 0 * start}, lambda s, n: s.mean, 5.0, True),
        Method(
            _summed_before_the_step,
            lambda start: {"before": start, "total": 0 * start},
            lambda s, n: s.total / n,
            averages=True,
            largest_step=0.2,
        ),
    ],
    scales=[1.0, 1e-3, 100.0, 1e4],
    minimisers=[0.0, 1.0, 30.0],
    dimensions=[1, 2, 4, 5],
)
