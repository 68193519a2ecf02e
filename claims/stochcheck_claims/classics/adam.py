from typing import Any

import numpy as np

import stochcheck as sc
from stochcheck_claims.classics import KNOWN_FALSE

SOURCE = "Reddi, Kale and Kumar (2018), in last-iterate form, on an instance of ours"


def gap_after_descent(beta2: float, alpha: float, keeps_maximum: bool) -> sc.Law:
    """f(x) = x/2 on [−1, 1], whose gradient is 4 with chance 0.3 and otherwise −1."""

    def step(s: Any, n: Any, rng: Any) -> None:
        g = np.where(rng.random() < 0.3, 4.0, -1.0)
        s.v = beta2 * s.v + (1 - beta2) * g**2
        s.w = np.maximum(s.w, s.v) if keeps_maximum else s.v / (1 - beta2**n)
        s.x = np.clip(s.x - alpha / np.sqrt(n) * g / np.sqrt(s.w), -1, 1)

    return sc.mean(sc.Process(step, x=0.0, v=0.0, w=0.0), lambda s: (s.x + 1) / 2).tends_to(0)


@sc.claim(
    "classics/adam",
    statement=r"\mathbb{E} f(x_n) - f^* \to 0",
    source=SOURCE,
    instances=sc.ranges(4, beta2=(0.05, 0.999), alpha=sc.log_range(0.3, 1.0)),
    expected="refuted",
    note=KNOWN_FALSE,
    correction="classics/amsgrad",
)
def adam(beta2: float, alpha: float) -> sc.Law:
    """Adam need not converge on a convex problem: a short memory scales away the rare, informative gradients."""
    return gap_after_descent(beta2, alpha, keeps_maximum=False)


@sc.claim(
    "classics/amsgrad",
    statement=r"\mathbb{E} f(x_n) - f^* \to 0 \quad\text{with } w_n = \max(w_{n-1}, v_n)",
    source=SOURCE,
    instances=sc.ranges(3, beta2=(0.05, 0.95), alpha=sc.log_range(0.3, 1.0)),
)
def amsgrad(beta2: float, alpha: float, keeps_maximum: bool = True) -> sc.Law:
    """Keeping the largest second moment so far restores convergence."""
    return gap_after_descent(beta2, alpha, keeps_maximum)


amsgrad.control("adam", keeps_maximum=False, beta2=0.1, alpha=0.5)
