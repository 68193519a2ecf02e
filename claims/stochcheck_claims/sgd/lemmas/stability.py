"""Appendix D, along real trajectories."""

from typing import Any

import numpy as np

import stochcheck as sc
from stochcheck_claims.sgd.local import Ball
from stochcheck_claims.sgd.setting import PAPER, Setting, cases

NEAR = cases(
    "objective d noise p", ("wells", 1, "uniform", 0.6), ("rotated wells", 3, "gaussian", 0.75), ("ridge", 4, "t8", 1.0)
)


def ball_of(objective: str, d: int, noise: str, p: float, gamma: float = 0.2, m: int = 10, scale: float = 1.0) -> Ball:
    ball = Ball(Setting.of(objective, d, noise, p, gamma, m, scale), radius=0.25)
    ball.assume()
    return ball


def with_errors(ball: Ball, eps: float) -> sc.Process:
    """SGD from the minimiser, with Mₙ, Sₙ, the event Eₙ that every Rₖ = Mₖ² + Sₖ was at most ε, and R̃ₙ = Rₙ 1[Eₙ₋₁]."""

    def add_up(before: Any, s: Any, n: Any) -> None:
        s.M = s.M - ball.setting.steps(n) * (s.z @ (before.x - ball.centre))
        s.S = s.S + np.sum((s.x - before.x) ** 2) / 2
        s.R_tilde = np.where(s.small, s.M**2 + s.S, 0.0)
        s.small = s.small & (eps >= s.M**2 + s.S)

    return ball.setting.sgd(ball.centre).tracking(add_up, M=0.0, S=0.0, R_tilde=0.0, small=True)


def level(ball: Ball) -> float:
    """The largest ε that (D.17) allows: 4ε + 2√ε = radius²."""
    return float((np.sqrt(1 + 4 * ball.radius**2) - 1) ** 2 / 16)


def growth(ball: Ball) -> float:
    """R*."""
    return ball.G**2 + (1 + ball.radius**2) * ball.variance


@sc.claim(
    "sgd/lemmas/strongly-monotone",
    statement=r"\alpha\lVert x-x^*\rVert^2 \le \langle\nabla f(x), x-x^*\rangle \le \beta\lVert x-x^*\rVert^2",
    source=f"{PAPER}, Lemma D.2",
    covers=["Lemma D.2", "(D.3)"],
    instances=NEAR,
)
def strongly_monotone(objective: str, d: int, noise: str, p: float, tighten: float = 1.0) -> dict[str, sc.Law]:
    """In a ball around a regular minimiser, with α and β the extremes of the Hessian there."""
    ball = ball_of(objective, d, noise, p)
    (alpha, beta), f = ball.curvatures, ball.setting.f
    pull = sc.every_step(
        ball.setting.sgd(ball.centre), lambda _, s, n: f.gradient(s.x) @ (s.x - ball.centre), steps=1024
    )
    pull = pull.where(lambda _, s, n: ball.contains(s))
    return {
        "α": pull.at_least(lambda _, s, n: tighten * alpha * ball.squared_distance(s)),
        "β": pull.at_most(lambda _, s, n: beta / tighten * ball.squared_distance(s)),
    }


strongly_monotone.control("20%-tighter", tighten=1.2)


@sc.claim(
    "sgd/lemmas/contraction",
    statement=r"D_{n+1} \le (1-2\alpha\gamma_n) D_n + \gamma_n\xi_n + \tfrac12\gamma_n^2\lVert V_n\rVert^2",
    source=f"{PAPER}, Proposition D.1",
    covers=["Proposition D.1", "(D.7)"],
    instances=NEAR,
)
def contraction(objective: str, d: int, noise: str, p: float, tighten: float = 1.0) -> sc.Law:
    """On every step that starts inside the ball."""
    ball = ball_of(objective, d, noise, p)
    alpha, steps = tighten * ball.curvatures[0], ball.setting.steps

    def bound(before: Any, after: Any, n: Any) -> Any:
        xi = -after.z @ (before.x - ball.centre)
        return (
            (1 - 2 * alpha * steps(n)) * ball.squared_distance(before) / 2
            + steps(n) * xi
            + np.sum((after.x - before.x) ** 2) / 2
        )

    distance = sc.every_step(ball.setting.sgd(ball.centre), lambda _, s, n: ball.squared_distance(s) / 2, steps=4096)
    return distance.where(lambda before, _, n: ball.contains(before)).at_most(bound)


contraction.control("α-30%-too-large", tighten=1.3)


@sc.claim(
    "sgd/lemmas/small-noise",
    statement=r"E_{n-1} \subseteq \Omega_n, \qquad \mathbb{E}[\tilde R_n] \le R_* \sum_{k\le n} \gamma_k^2",
    source=f"{PAPER}, Lemma D.3",
    covers=["Lemma D.3", "(D.20)", "(D.22)", "(D.32)"],
    instances=NEAR,
)
def small_noise(
    objective: str, d: int, noise: str, p: float, looser: float = 1.0, tighten: float = 1.0
) -> dict[str, sc.Law]:
    """While the summed errors stay small, the run stays in the ball; and their mean obeys (D.20), summed over n."""
    ball = ball_of(objective, d, noise, p, m=100)
    sgd, steps = with_errors(ball, looser * level(ball)), ball.setting.steps
    inside = sc.every_step(sgd, lambda _, s, n: ball.squared_distance(s), steps=4096).where(lambda _, s, n: s.small)

    def bound(n: np.ndarray) -> Any:
        return growth(ball) / tighten * np.cumsum(steps(np.arange(1, n[-1] + 1)) ** 2)[n - 1]

    return {
        "inclusion": inside.at_most(ball.radius**2),
        "mean": sc.mean(sgd, lambda s: s.R_tilde).at_most(bound, steps=1024),
    }


small_noise.control("R*-a-quarter", tighten=4.0)


@sc.claim(
    "sgd/lemmas/errors-stay-small",
    statement=r"\mathbb{P}(E_n) \ge 1 - R_*\Gamma/\varepsilon \quad\text{for all } n, "
    r"\text{ where } \Gamma = \sum \gamma_n^2 < \infty",
    source=f"{PAPER}, Proposition D.2, for p > 1/2",
    covers=["Proposition D.2", "(D.33)"],
    instances=cases(
        "objective d noise p m", ("wells", 1, "uniform", 0.75, 10**5), ("rotated wells", 3, "gaussian", 1.0, 10**4)
    ),
)
def errors_stay_small(objective: str, d: int, noise: str, p: float, m: int, louder: float = 1.0) -> sc.Law:
    """With the paper's explicit bound on the chance of failure, for an offset m at which that bound says something."""
    ball = ball_of(objective, d, noise, p, m=m)
    delta = growth(ball) * ball.setting.steps.total(2) / level(ball)
    sc.assume(sc.Assumption.that(delta < 1, "R*Γ/ε < 1", f"it is {delta:.3g}"))
    sgd = with_errors(ball_of(objective, d, noise, p, m=m, scale=louder), level(ball))
    return sc.probability(sgd, sc.always(lambda s: s.small)).at_least(1 - min(delta, 0.999))


errors_stay_small.control("noise-30-times-σ", louder=30.0)
