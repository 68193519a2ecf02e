from typing import Any

import numpy as np

import stochcheck as sc
from stochcheck_claims.sgd.setting import FAMILY, PAPER, Setting


def beside_the_flow(setting: Setting, window: float = 1.0) -> sc.Process:
    """SGD with a copy y of the flow, which restarts from x after each window, so that windows cover every step."""

    def follow(before: Any, s: Any, n: Any) -> None:
        restarts = s.elapsed >= window
        s.y = sc.descent.flow(setting.f, np.where(restarts, before.x, s.y), setting.steps(n))
        s.elapsed = np.where(restarts, 0.0, s.elapsed) + setting.steps(n)

    start = setting.f.point(1.5)
    return setting.sgd(start).tracking(follow, y=start, elapsed=0.0)


@sc.claim(
    "sgd/pseudotrajectory",
    statement=r"\lim_{t\to\infty} \sup_{0\le h\le T} \lVert X(t+h) - \Phi_h(X(t))\rVert = 0 \quad\text{a.s.}",
    source=f"{PAPER}, Proposition 1 and Corollary 1",
    covers=["Proposition 1", "Corollary 1", "Definition 1"],
    instances=FAMILY,
)
def pseudotrajectory(
    objective: str, d: int, noise: str, p: float, gamma: float, m: int = 10, bias: float = 0.0
) -> sc.Law:
    """SGD follows the gradient flow ever more closely, over every window of flow time 1."""
    setting = Setting.of(objective, d, noise, p, gamma, m, bias=bias)
    setting.assume(1, 4)
    return sc.almost_surely(beside_the_flow(setting), lambda s: np.linalg.norm(s.x - s.y)).tends_to(0)


pseudotrajectory.control("tails-too-heavy-for-p", noise="t3", p=0.1)
pseudotrajectory.control("constant-steps", p=0.0)
