"""Appendix C: processes that cannot converge to 0."""

from typing import Any

import numpy as np

import stochcheck as sc
from stochcheck_claims.sgd.setting import PAPER


@sc.claim(
    "sgd/lemmas/avoids-zero",
    statement=r"\mathbb{E}[E_{n+1}^2 - E_n^2 \mid \mathcal{F}_n] \ge C/n^{2p},\ |Y_n| \le a/n^p "
    r"\implies \mathbb{P}(E_n \to 0) = 0",
    source=f"{PAPER}, Lemma C.2, and Lemma C.1 with bounded increments",
    covers=["Lemma C.1", "Lemma C.2"],
    instances=sc.grid(p=[0.3, 0.5, 0.75, 1.0]),
)
def avoids_zero(p: float, floor: float = 1.0) -> sc.Law:
    """A martingale whose increments are between 1/nᵖ and 2/nᵖ in scale ends within 0.002 of 0 in under 1% of runs."""

    def step(s: Any, n: Any, rng: Any) -> None:
        s.E = s.E + rng.uniform(-1, 1) * (floor + np.minimum(abs(s.E), 1)) / n**p

    return sc.probability(sc.Process(step, E=0.0), lambda s: abs(s.E) < 0.002).at_most(0.01)


avoids_zero.control("no-(C.1)", floor=0.0)


@sc.claim(
    "sgd/lemmas/psi-has-a-negative-part",
    statement=r"\mathbb{E}[\psi_n^- \mid \mathcal{F}_n] \ge \beta c \quad\text{for } \psi_n = -\nabla^+ E(X_n)[-Z_n]",
    source=f"{PAPER}, (C.26) and (C.37), corrected",
    covers=["(C.37)"],
)
def psi_has_a_negative_part(as_printed: bool = False) -> sc.Law:
    """On the stable manifold of (x² − y²)/2, where E = β|y| with β = 1 − 1/e, under noise ±1, for which c = 1/2."""
    beta = 1 - np.exp(-1)

    def slope(direction: Any) -> Any:  # ∇⁺E at y = 0
        return beta * abs(direction)

    def draw(s: Any, n: Any, rng: Any) -> None:
        z = rng.choice([-1.0, 1.0])
        s.psi = slope(z) if as_printed else -slope(-z)

    return sc.mean(sc.Process(draw, psi=0.0), lambda s: np.maximum(-s.psi, 0)).at(1).at_least(beta / 2)


psi_has_a_negative_part.control("sign-as-printed", as_printed=True)
