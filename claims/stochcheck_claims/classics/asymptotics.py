"""SGD with shrinking or constant steps, in the limit."""

from typing import Any

import numpy as np
from scipy import stats

import stochcheck as sc
from stochcheck_claims.classics import KNOWN_FALSE

DIEULEVEUT = "Dieuleveut, Durmus and Bach (2020)"
STEP_SIZES = [0.1, 0.05, 0.025, 0.0125]


@sc.claim(
    "classics/small-step",
    statement=r"\gamma_n = 1/n \implies \mathbb{E}\, x_n^2 = O(1/n)",
    source="Nemirovski, Juditsky, Lan and Shapiro (2009), with noise added",
    expected="refuted",
    note=KNOWN_FALSE,
    correction="classics/fabian",
)
def small_step(curvature: float = 0.2) -> sc.Law:
    """With curvature 0.2, steps of 1/n give only n^(−0.4)."""

    def step(s: Any, n: Any, rng: Any) -> None:
        s.x = s.x - (curvature * s.x + rng.standard_normal()) / n

    return sc.mean(sc.Process(step, x=1.0), lambda s: s.x**2).is_O(1 / sc.n)


@sc.claim("classics/fabian", statement=r"\sqrt{n}\, x_n \Rightarrow N(0, 1/3)", source="Sacks (1958); Fabian (1968)")
def fabian(variance: float = 1 / 3) -> sc.Law:
    """On x², with steps of 1/n, the error is asymptotically normal even though the noise is skewed."""

    def step(s: Any, n: Any, rng: Any) -> None:
        s.x = s.x - (2 * s.x + rng.exponential() - 1) / n

    return sc.distribution(sc.Process(step, x=1.0), lambda s, n: np.sqrt(n) * s.x).tends_to(
        stats.norm(0, variance**0.5)
    )


fabian.control("variance-of-the-average", variance=1 / 2)


@sc.claim(
    "classics/polyak-ruppert",
    statement=r"n\,\mathbb{E}[\bar x_n \bar x_n^\top] \to H^{-1} \Sigma H^{-1}",
    source="Polyak and Juditsky (1992)",
)
def polyak_ruppert(gamma: float = 0.5, m: int = 0, p: float = 0.6) -> sc.Law:
    """The average of the iterates has the best possible covariance, if the steps shrink more slowly than 1/n.

    The averaged noise w has exactly that covariance, so it is subtracted as a control variate. That changes no mean.
    """
    H, B = np.array([[2, 0.5], [0.5, 1]]), np.array([[1, 0], [0.5, 1]])
    root = np.linalg.solve(H, B)

    def step(s: Any, n: Any, rng: Any) -> None:
        z = rng.standard_normal(2)
        s.x = s.x - gamma / (n + m) ** p * (H @ s.x + B @ z)
        s.mean, s.w = s.mean + (s.x - s.mean) / n, s.w + (root @ z - s.w) / n

    averaged, best = sc.Process(step, x=np.zeros(2), mean=np.zeros(2), w=np.zeros(2)), root @ root.T
    return sc.mean(averaged, lambda s, n: n * (np.outer(s.mean, s.mean) - np.outer(s.w, s.w)) + best).tends_to(best)


polyak_ruppert.control("steps-of-1/n", gamma=1.2, m=2, p=1.0)


def stationary_mean(gammas: list[float], weights: list[float], less: float = 0.0) -> Any:
    """Of a weighted sum of constant-step runs that share their noise, on a function with f″(0) = 1 and f‴(0) = 1/2.

    A stationary run has a mean gradient of 0, so its mean is that of x − f′(x), which is far less noisy than x. The
    linear process y has E y² = γ/(2 − γ) exactly, which makes it a control variate.
    """
    gamma = np.array(gammas)

    def gradient(x: Any) -> Any:
        return x + (np.sqrt(1 + x**2) - 1) / 2

    def step(s: Any, n: Any, rng: Any) -> None:
        z = rng.standard_normal()
        s.x, s.y = s.x - gamma * (gradient(s.x) + z), s.y - gamma * (s.y + z)

    def position(s: Any) -> Any:
        return (s.x - gradient(s.x) + (s.y**2 - gamma / (2 - gamma)) / 4) @ weights - less

    return sc.mean(sc.Process(step, x=0 * gamma, y=0 * gamma), position).in_the_long_run(antithetic=True)


@sc.claim("classics/constant-step-bias", statement=r"b(\gamma) = -\gamma/8 + O(\gamma^2)", source=DIEULEVEUT)
def constant_step_bias(slope: float = -1 / 8) -> sc.Law:
    """A constant step leaves a bias b(γ) in the stationary mean. Antithetic pairs make it visible."""
    remainder = sc.across(lambda gamma: stationary_mean([gamma], [1.0], slope * gamma), gamma=STEP_SIZES)
    return remainder.is_O(lambda gamma: gamma**2)


constant_step_bias.control("twice-as-large", slope=-1 / 4)


@sc.claim("classics/richardson", statement=r"|2b(\gamma) - b(2\gamma)| = O(\gamma^2)", source=DIEULEVEUT)
def richardson(second_weight: float = -1.0) -> sc.Law:
    """Extrapolating from two step sizes cancels the first-order bias."""
    bias = sc.across(lambda gamma: stationary_mean([gamma, 2 * gamma], [2.0, second_weight]), gamma=STEP_SIZES)
    return bias.is_O(lambda gamma: gamma**2)


richardson.control("no-extrapolation", second_weight=0.0)


@sc.claim(
    "classics/subgaussian-tail",
    statement=r"\text{finite variance} \implies \mathbb{P}\left(|x_n| > \sqrt{2\log(2/\delta)/n}\right) \le \delta",
    source="Catoni (2012); Sadiev et al. (2023)",
    expected="refuted",
    note=KNOWN_FALSE,
)
def subgaussian_tail(n: int = 50, delta: float = 1e-4) -> sc.Law:
    """A finite variance does not give Gaussian tails. Here the noise is Student's t with 3 degrees of freedom."""

    def step(s: Any, k: Any, rng: Any) -> None:
        s.x = s.x - (s.x + rng.standard_t(3) / np.sqrt(3)) / k

    return (
        sc.probability(sc.Process(step, x=0.0), lambda s: abs(s.x) > np.sqrt(2 * np.log(2 / delta) / n))
        .at(n)
        .at_most(delta)
    )
