"""Statements that a simulation refutes."""

from typing import Any

import numpy as np

import stochcheck as sc
from stochcheck_claims.sgd.lemmas.avoidance import psi_has_a_negative_part
from stochcheck_claims.sgd.lemmas.flow import martingale_average
from stochcheck_claims.sgd.lemmas.stability import ball_of, level, with_errors
from stochcheck_claims.sgd.setting import Setting, at_powers_of_two, erratum


@erratum(
    "unbounded-increments",
    r"\mathbb{E}[E_{n+1}^2 - E_n^2 \mid \mathcal{F}_n] \ge C/n^{2p} \implies \mathbb{P}(E_n \to 0) = 0",
    "Lemma C.1",
    "lemmas/avoids-zero",
)
def unbounded_increments(p: float = 0.5) -> sc.Law:
    """False without a bound on the increments. Theorem 3 is safe, since (C.23) supplies one.

    Jump by ±(n + 1)/nᵖ with chance 1/(n + 1)². Then (C.1) holds with C = 1, yet exactly half of the runs never move.
    """

    def step(s: Any, n: Any, rng: Any) -> None:
        u = rng.uniform(-1, 1)
        s.E = s.E + np.where(abs(u) < 1 / (n + 1) ** 2, np.sign(u) * (n + 1) / n**p, 0.0)

    return sc.probability(sc.Process(step, E=0.0), sc.always(lambda s: s.E == 0)).at_most(0.01)


@erratum(
    "slow-steps",
    r"\mathbb{P}(E_n) \ge 1 - \delta \text{ for all } n, \text{ for any } p > 2/(q+2) \text{ and large } m",
    "Proposition D.2",
    "lemmas/errors-stay-small",
)
def slow_steps(p: float = 0.4, m: int = 10**5) -> sc.Law:
    """A gap in the proof: for p ≤ 1/2 the sum Sₙ diverges, so Eₙ fails in the end whatever m is.

    The simulation shows one large m. The appendix treats p > 1/2, and says that smaller p follows by a modification.
    Theorem 4 itself looks true there: see sgd/stays-near-minimum at p = 0.4.
    """
    ball = ball_of("wells", 1, "uniform", p, m=m)
    return sc.probability(with_errors(ball, level(ball)), sc.always(lambda s: s.small)).at_least(0.5)


@erratum(
    "sign-of-psi",
    r"\mathbb{E}[\psi_n^- \mid \mathcal{F}_n] \ge \beta c \quad\text{for } \psi_n = \nabla^+ E(X_n)[Z_n]",
    "(C.26) and (C.37)",
    "lemmas/psi-has-a-negative-part",
)
def sign_of_psi() -> sc.Law:
    """A repairable slip: ∇⁺E is sublinear, so a sign cannot be pulled out of it.

    On the stable manifold, ψ is never negative.
    """
    return psi_has_a_negative_part(as_printed=True)


@erratum("iterates-converge", r"X_n \text{ converges, with probability } 1", "the introduction", "converges")
def iterates_converge(p: float = 0.3) -> sc.Law:
    """Loosely put: Theorem 2 gives convergence to a set. On a circle of minima, runs wander round it for ever.

    The steps are large enough for runs to go round the circle, and so forget their start, within the horizon.
    """
    setting = Setting.of("hat", 2, "uniform", p, gamma=1.0, m=10)

    def mark(before: Any, s: Any, n: Any) -> None:
        at_powers_of_two(s, n, lambda: setattr(s, "earlier", s.x))

    sgd = setting.sgd([1.0, 0.0]).tracking(mark, earlier=np.zeros(2), due=1)
    return sc.almost_surely(sgd, lambda s: np.linalg.norm(s.x - s.earlier)).tends_to(0)


@erratum(
    "any-1-over-n",
    r"\gamma_n = \Theta(1/n) \implies \mathbb{E}\,\lVert X_n - x^*\rVert^2 = O(1/n)",
    "the abstract",
    "rate",
)
def any_1_over_n(gamma: float = 0.25) -> sc.Law:
    """Loosely put: the rate is n^(−2λγ) when 2λγ < 1. Theorem 4 covers this, by asking for a large enough γ."""
    sgd = Setting.of("quadratic", 2, "gaussian", 1.0, gamma, m=10).sgd(0.0)
    return sc.mean(sgd, lambda s: s.x @ s.x).is_O(1 / (sc.n + 10))


@erratum(
    "normalised-by-the-step",
    r"\gamma_n^{-1}\sum_{k\le n}\gamma_k\xi_k \to 0 \quad\text{a.s.}",
    "after (B.9)",
    "lemmas/martingale-average",
)
def normalised_by_the_step() -> sc.Law:
    """A misprint, made twice: the sum should be divided by τₙ, not by γₙ."""
    return martingale_average(0.75, by_elapsed_time=False)
