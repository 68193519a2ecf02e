"""Stochastic approximation on a strongly convex function near its minimiser, for which theory gives every limit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from stochcheck.calibration.ingredients import Ingredients, Method, Noise, Shape, log_uniform, pick
from stochcheck.engine.process import Process


@dataclass(frozen=True)
class Problem:
    """Steps tend to c·n^−p, net of the method's gain. The Hessian has `curvatures` along the `rotation`'s rows."""

    schedule: Callable[[Any, float, float], Any]
    shape: Shape
    noise: Noise
    method: Method
    scale: float
    minimiser: np.ndarray
    rotation: np.ndarray
    curvatures: np.ndarray
    loudness: np.ndarray  # of the noise along each row
    start: float  # its distance along each row
    c: float
    p: float
    m: float

    def but(self, **changes: Any) -> Problem:
        return replace(self, **changes)

    def step_size(self, n: Any) -> Any:
        return self.c / self.method.gain * (self.schedule(n, self.p, self.m) if self.p else 1.0)

    def distances(self, x: Any) -> Any:
        """Along each row, in units of the scale."""
        return self.rotation @ (x - self.minimiser) / self.scale

    def error(self, s: Any, n: Any) -> Any:
        return np.sum((self.method.output(s, n) - self.minimiser) ** 2)

    def first(self, s: Any, n: Any) -> Any:
        return self.distances(self.method.output(s, n))[0]

    @property
    def process(self) -> Process:
        def gradient(x: Any, rng: Any) -> Any:
            exact = self.curvatures * self.shape.function(self.distances(x))
            return self.scale * (self.loudness * self.noise.perturb(exact / self.loudness, rng)) @ self.rotation

        def step(s: Any, n: Any, rng: Any) -> None:
            self.method.update(s, gradient, self.step_size(n), n, rng)

        start = self.minimiser + self.scale * self.start * self.rotation.sum(0)
        return Process(step, x=start, **self.method.fields(start))

    @property
    def exponent(self) -> float:
        """The mean squared error is Θ(n^−exponent). An average needs p > 1/2, and p = 1 needs 2λc ≠ 1."""
        if self.p == 1:
            return float(min(1, 2 * self.c * self.curvatures.min()))
        return 0.0 if self.p > 1 else 1.0 if self.method.averages else self.p

    @property
    def variances(self) -> np.ndarray:
        """The limit of n^exponent times the variance along each row, for p < 1 or for plain steps with 2λc > 1."""
        if self.method.averages:
            return np.asarray((self.loudness / self.curvatures) ** 2)
        return np.asarray((self.c * self.loudness) ** 2 / (2 * self.c * self.curvatures - (self.p == 1)))

    def exact_moments(self, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """The output's mean and variance along each row after each step, for a linear shape and additive noise.

        The method is then linear, so its response to each field and to the noise is read from the plain update.
        """
        starts = {"x": self.start, **self.method.fields(np.float64(self.start))}  # type: ignore[arg-type]
        size, rows = len(starts), len(self.curvatures)
        mean, covariance = np.tile(list(starts.values()), (rows, 1)), np.zeros((rows, size, size))
        units, means, variances = np.eye(size + 1)[..., None] + np.zeros(rows), [], []
        for n in range(1, steps + 1):
            s = SimpleNamespace(**dict(zip(starts, units, strict=False)))
            self.method.update(
                s, lambda x, _: self.curvatures * x + self.loudness * units[-1], self.step_size(n), n, None
            )
            response = np.transpose([getattr(s, name) for name in starts], (2, 0, 1))
            carried, noise = response[..., :-1], response[..., -1:]
            mean = (carried @ mean[..., None])[..., 0]
            covariance = carried @ covariance @ carried.swapaxes(1, 2) + noise @ noise.swapaxes(1, 2)
            weights = self.method.output(SimpleNamespace(**dict(zip(starts, np.eye(size), strict=True))), n)
            means.append(mean @ weights)
            variances.append(covariance @ weights @ weights)
        return np.array(means), np.array(variances)

    def exact_errors(self, steps: int) -> np.ndarray:
        means, variances = self.exact_moments(steps)
        return np.asarray(self.scale**2 * np.sum(means**2 + variances, 1))


def benign(rng: np.random.Generator, ingredients: Ingredients, averages: bool | None = None) -> Problem:
    """Well conditioned, soon relaxed, and started near the minimiser."""
    method = pick(rng, ingredients.methods, lambda each: averages in (None, each.averages))
    d, scale = pick(rng, ingredients.dimensions), pick(rng, ingredients.scales)
    p = rng.uniform(0.55, 0.8) if method.averages else 1.0 if rng.random() < 1 / 3 else rng.uniform(0.4, 0.8)
    return _stable(
        Problem(
            schedule=pick(rng, ingredients.schedules),
            shape=pick(rng, ingredients.shapes),
            noise=pick(rng, ingredients.noises),
            method=method,
            scale=scale,
            minimiser=scale * pick(rng, ingredients.minimisers) * rng.standard_normal(d),
            rotation=np.linalg.qr(rng.standard_normal((d, d)))[0],
            curvatures=rng.uniform(1, 2, d),
            loudness=np.ones(d),
            start=rng.uniform(0, 1),
            c=1.0,
            p=p,
            m=10.0,
        )
    )


def hard(rng: np.random.Generator, ingredients: Ingredients) -> Problem:
    """Each of five difficulties is present with chance 0.4, and at least one always is."""
    while not (present := rng.random(5) < 0.4).any():
        pass
    near_one, critical, offset, far, ill_conditioned = present
    problem = _with_two_rows(rng, ingredients) if ill_conditioned else benign(rng, ingredients)
    p = 1.0 if critical else rng.uniform(0.9, 1) if near_one else min(problem.p, 0.8)
    curvature = rng.uniform(0.4, 0.65) if critical else log_uniform(rng, 0.3, 2)
    condition = log_uniform(rng, 10, 1e4) if ill_conditioned else 1.0
    return _stable(
        problem.but(
            p=p,
            curvatures=curvature * np.geomspace(1, 1 / condition, len(problem.curvatures)),
            m=log_uniform(rng, 100, 1e4) if offset else 10.0,
            start=log_uniform(rng, 10, 1e3) if far else 1.0,
        )
    )


def hidden_slow_mode(rng: np.random.Generator, ingredients: Ingredients) -> Problem:
    """A slow direction that the noise barely reaches, so that no affordable horizon shows it."""
    problem = _with_two_rows(rng, ingredients)
    curvatures = np.append(problem.curvatures[:-1], rng.uniform(0.1, 0.4))
    loudness = np.append(problem.loudness[:-1], 10 ** rng.uniform(-5, -3))
    return _stable(problem.but(p=1.0, curvatures=curvatures, loudness=loudness, start=0.0))


def _with_two_rows(rng: np.random.Generator, ingredients: Ingredients) -> Problem:
    return benign(rng, replace(ingredients, dimensions=[d for d in ingredients.dimensions if d > 1]))


def _stable(problem: Problem) -> Problem:
    """With an offset that makes the first step small enough."""
    least = (problem.c * problem.curvatures.max() / problem.method.largest_step) ** (1 / problem.p)
    return problem.but(m=max(problem.m, least))
