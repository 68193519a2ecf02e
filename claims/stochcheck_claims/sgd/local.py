"""Theorem 4, around a regular minimiser."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

import stochcheck as sc
from stochcheck_claims.sgd.setting import PAPER, Setting, cases


@dataclass(frozen=True)
class Ball:
    """The neighbourhood U of a minimiser, with the constants of Lemma D.2 on it."""

    setting: Setting
    radius: float

    @cached_property
    def centre(self) -> np.ndarray:
        return next(each.point for each in self.setting.f.components if each.kind == "regular minimum")

    @property
    def curvatures(self) -> tuple[float, float]:
        """α and β."""
        return self.setting.f.curvature_near(self.centre, self.radius)

    @property
    def G(self) -> float:
        return self.curvatures[1] * self.radius

    @property
    def variance(self) -> float:
        """σ²."""
        return self.setting.f.d * self.setting.noise.variance

    def squared_distance(self, s: Any) -> Any:
        return np.sum((s.x - self.centre) ** 2)

    def contains(self, s: Any) -> Any:
        return self.squared_distance(s) <= self.radius**2

    def assume(self) -> None:
        self.setting.assume(4)
        sc.assume(sc.Assumption.that(self.curvatures[0] > 0, "a regular minimiser", f"α = {self.curvatures[0]:.3g}"))


@sc.claim(
    "sgd/stays-near-minimum",
    statement=r"\mathbb{P}(X_n \in \mathcal{U} \text{ for all } n) \ge 1 - \delta \quad\text{for large enough } m",
    source=f"{PAPER}, Theorem 4, part 1",
    covers=["Theorem 4"],
    instances=cases(
        "objective d noise p gamma",
        ("wells", 1, "uniform", 0.4, 0.1),
        ("rotated wells", 3, "gaussian", 0.75, 0.5),
        ("wells", 2, "t5", 1.0, 1.5),
    ),
)
def stays_near_minimum(objective: str, d: int, noise: str, p: float, gamma: float, m: int = 100) -> dict[str, sc.Law]:
    """The larger the offset m, the surer a run is to stay within 0.5 of the minimiser for ever.

    The theorem says only that some m will do for each δ. We ask for δ = 0.1 at m, and δ = 0.01 at 10m.
    """
    laws = {}
    for offset, delta in ((m, 0.1), (10 * m, 0.01)):
        ball = Ball(Setting.of(objective, d, noise, p, gamma, offset), radius=0.5)
        stays = sc.probability(ball.setting.sgd(ball.centre), sc.always(ball.contains))
        laws[f"m = {offset}, δ = {delta}"] = stays.at_least(1 - delta)
    ball.assume()
    return laws


stays_near_minimum.control("small-m", m=0, gamma=2.0)
stays_near_minimum.control("constant-steps", p=0.0, noise="gaussian")


@sc.claim(
    "sgd/rate",
    statement=r"\mathbb{E}\left[\lVert X_n - x^*\rVert^2 \mid \Omega_{\mathcal{U}}\right] = O(1/n^p)",
    source=f"{PAPER}, Theorem 4, part 2",
    covers=["Theorem 4", "(D.41)"],
    instances=cases(
        "objective d noise p gamma",
        ("wells", 4, "gaussian", 0.5, 0.5),
        ("rotated wells", 4, "skewed", 0.75, 1.0),
        ("wells", 4, "uniform", 1.0, 2.0),
        ("wells", 1, "uniform", 0.2, 0.1),
        ("wells", 2, "t8", 0.4, 0.2),
        ("ridge", 10, "minibatch", 0.6, 0.2),
    ),
)
def rate(
    objective: str, d: int, noise: str, p: float, gamma: float, m: int = 20, excess: float = 0.0
) -> dict[str, sc.Law]:
    """Near a regular minimiser of a non-convex function, the mean squared error shrinks as fast as the steps do.

    The second law is the explicit constant of (D.41), doubled as in (D.42). It is asymptotic, so it starts
    at n = 1,000.
    """
    ball = Ball(Setting.of(objective, d, noise, p, gamma, m, scale=0.1), radius=0.25)
    ball.assume()
    alpha, K = ball.curvatures[0], ball.G**2 + ball.variance
    sc.assume(sc.Assumption.that(p < 1 or 2 * alpha * gamma > 1, "2αγ > 1 if p = 1", f"2αγ = {2 * alpha * gamma:.3g}"))
    constant = K * gamma / (2 * alpha) if p < 1 else K * gamma**2 / (2 * alpha * gamma - 1)

    error = sc.mean(ball.setting.sgd(ball.centre), ball.squared_distance).given(sc.always(ball.contains))
    return {
        "rate": error.is_O((sc.n + m) ** -(p + excess)),
        "constant": error.at_most(2 * constant / sc.n**p, start=1000, steps=2**15),
    }


rate.control("faster-than-its-steps", excess=0.1)
rate.control("2αγ-under-1", p=1.0, gamma=0.3)
