"""The ingredients that the published error rates come from. No rule may be tuned on them."""

from typing import Any

import numpy as np

from stochcheck.calibration.ingredients import Gradient, Ingredients, Method, Noise, Shape, plain_step

_ROWS = np.array([-2.0, -1.0, -1.0, 0.0, 0.0, 1.0, 3.0]) / np.sqrt(16 / 7)


def _damped_momentum(s: Any, gradient: Gradient, size: Any, n: Any, rng: Any) -> None:
    s.v = s.v + 0.25 * (gradient(s.x, rng) - s.v)
    s.x = s.x - size * s.v


def _extrapolated(s: Any, gradient: Gradient, size: Any, n: Any, rng: Any) -> None:
    ahead = s.x + 0.5 * (s.x - s.before)
    s.x, s.before = ahead - size * gradient(ahead, rng), s.x


def _primal_averaging(s: Any, gradient: Gradient, size: Any, n: Any, rng: Any) -> None:
    s.z = s.z - size * gradient(s.x, rng)
    s.x = 0.8 * s.x + 0.2 * s.z


def _two_step(s: Any, gradient: Gradient, size: Any, n: Any, rng: Any) -> None:
    """Adams and Bashforth's."""
    latest = gradient(s.x, rng)
    s.x, s.v = s.x - size * (1.5 * latest - 0.5 * s.v), latest


def _averaged_momentum(s: Any, gradient: Gradient, size: Any, n: Any, rng: Any) -> None:
    _damped_momentum(s, gradient, size, n, rng)
    s.mean = ((n - 1) * s.mean + s.x) / n


def _summed_midpoints(s: Any, gradient: Gradient, size: Any, n: Any, rng: Any) -> None:
    before = s.x
    plain_step(s, gradient, size, n, rng)
    s.total = s.total + (before + s.x) / 2


def _triangular(g: Any, rng: Any) -> Any:
    return (rng.random(g.shape) - rng.random(g.shape)) * 6**0.5


HELD_OUT = Ingredients(
    schedules=[
        lambda n, p, m: m**-p / (1 + n / m) ** p,
        lambda n, p, m: (np.sqrt(n) + np.sqrt(m)) ** (-2 * p),
        lambda n, p, m: np.where(n < 3 * m, (3 * m) ** -p, n**-p),
        lambda n, p, m: np.tanh(n / 20) * (n + m) ** -p,
    ],
    shapes=[
        Shape(lambda e: e, linear=True),
        Shape(np.arcsinh),
        Shape(lambda e: e / np.sqrt(1 + e * e)),
        Shape(lambda e: np.clip(e, -0.5, 2)),
        Shape(lambda e: e + 0.4 * (1 - np.cos(e))),
    ],
    noises=[
        Noise(lambda g, rng: g + 0.6 * rng.standard_normal(g.shape) + rng.normal(0, 0.8, g.shape), gaussian=True),
        Noise(lambda g, rng: g + _triangular(g, rng), bounded=True),
        Noise(lambda g, rng: g + (rng.standard_normal(g.shape) ** 2 - 1) / 2**0.5),
        Noise(lambda g, rng: g + rng.choice(_ROWS, g.shape), bounded=True),
        Noise(lambda g, rng: g + rng.standard_normal(g.shape) * np.where(rng.random(g.shape) < 0.2, 2.0, 0.5)),
        Noise(lambda g, rng: g + rng.standard_t(8, g.shape) * 0.75**0.5, moments=8),
        Noise(lambda g, rng: g * rng.exponential() + _triangular(g, rng), relative_variance=1.0),
    ],
    methods=[
        Method(plain_step),
        Method(_damped_momentum, lambda start: {"v": 0 * start}),
        Method(_extrapolated, lambda start: {"before": start}, gain=2.0),
        Method(_primal_averaging, lambda start: {"z": start}),
        Method(_two_step, lambda start: {"v": 0 * start}, largest_step=0.25),
        Method(
            _averaged_momentum, lambda start: {"v": 0 * start, "mean": 0 * start}, lambda s, n: s.mean, averages=True
        ),
        Method(_summed_midpoints, lambda start: {"total": 0 * start}, lambda s, n: s.total / n, averages=True),
    ],
    scales=[0.02, 3.0, 500.0],
    minimisers=[0.0, 0.5, 10.0],
    dimensions=[1, 2, 3, 6],
)
