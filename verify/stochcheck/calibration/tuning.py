"""The ingredients that the rules were developed on."""

from typing import Any

import numpy as np

from stochcheck.calibration.ingredients import Gradient, Ingredients, Method, Noise, Shape, plain_step

_ROWS = np.array([-1.0, -1.0, -1.0, 0.0, 0.5, 2.5]) / np.sqrt(9.5 / 6)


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


TUNING = Ingredients(
    schedules=[
        lambda n, p, m: (n + m) ** -p,
        lambda n, p, m: np.minimum(m**-p, n**-p),
    ],
    shapes=[
        Shape(lambda e: e, linear=True),
        Shape(np.tanh),
        Shape(lambda e: e + (np.sqrt(1 + e * e) - 1) / 2),
    ],
    noises=[
        Noise(lambda g, rng: g + rng.standard_normal(g.shape), gaussian=True),
        Noise(lambda g, rng: g + rng.uniform(-(3**0.5), 3**0.5, g.shape), bounded=True),
        Noise(lambda g, rng: g + rng.exponential(size=g.shape) - 1),
        Noise(lambda g, rng: g + rng.standard_t(6, g.shape) / 1.5**0.5, moments=6),
        Noise(lambda g, rng: g + rng.choice(_ROWS, (2, *g.shape)).sum(0) / 2**0.5, bounded=True),
        Noise(lambda g, rng: g * rng.uniform(0, 2) + rng.standard_normal(g.shape), relative_variance=1 / 3),
    ],
    methods=[
        Method(plain_step),
        Method(_momentum, lambda start: {"v": 0 * start}, gain=10.0),
        Method(_heavy_ball, lambda start: {"before": start}, gain=2.5),
        Method(_averaged, lambda start: {"mean": 0 * start}, lambda s, n: s.mean, averages=True),
        Method(_summed, lambda start: {"total": 0 * start}, lambda s, n: s.total / n, averages=True),
    ],
    scales=[1.0, 1e-3, 100.0],
    minimisers=[0.0, 1.0],
    dimensions=[1, 2, 4],
)
