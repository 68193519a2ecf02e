import numpy as np

import stochcheck as sc
from stochcheck_claims.sgd.setting import FAMILY, PAPER, Setting


@sc.claim(
    "sgd/bounded",
    statement=r"\sup_{t\ge 0} \lVert X(t)\rVert < \infty \quad\text{a.s.}",
    source=f"{PAPER}, Theorem 1",
    covers=["Theorem 1"],
    instances=FAMILY,
)
def bounded(objective: str, d: int, noise: str, p: float, gamma: float, m: int = 10, bias: float = 0.0) -> sc.Law:
    """Every run stays bounded."""
    setting = Setting.of(objective, d, noise, p, gamma, m, bias=bias)
    setting.assume(1, 2, 3, 4)
    return sc.almost_surely(setting.sgd(setting.f.point(3)), lambda s: np.linalg.norm(s.x)).is_bounded()


bounded.control("no-A1", objective="quartic", gamma=1.0, m=0)
bounded.control("no-A2", objective="hill")
bounded.control("no-A3", objective="dimple", d=10, gamma=1.0)
bounded.control("no-A4", bias=1.5)
bounded.control("tails-too-heavy-for-p", noise="t3", p=0.1, gamma=1.0)
