from typing import Any

import numpy as np

import stochcheck as sc
from stochcheck_claims.sgd.setting import FAMILY, PAPER, Setting, at_powers_of_two, cases


@sc.claim(
    "sgd/converges",
    statement=r"X_n \to \mathcal{X}^*_\infty \quad\text{and}\quad f(X_n) \to f(\mathcal{X}^*_\infty) \quad\text{a.s.}",
    source=f"{PAPER}, Theorem 2 and Corollary 2",
    covers=["Theorem 2", "Corollary 2"],
    instances=FAMILY,
)
def converges(
    objective: str, d: int, noise: str, p: float, gamma: float, m: int = 10, bias: float = 0.0
) -> dict[str, sc.Law]:
    """Every run converges to one connected component of the critical set, on which f is constant.

    Through each dyadic block, the run is measured against the component that was nearest when the block began.
    """
    setting = Setting.of(objective, d, noise, p, gamma, m, bias=bias)
    setting.assume(1, 2, 3, 4)
    f, start = setting.f, setting.f.point(1.6, -0.4)

    def choose(before: Any, s: Any, n: Any) -> None:
        at_powers_of_two(s, n, lambda: setattr(s, "home", f.nearest(s.x)))

    sgd = setting.sgd(start).tracking(choose, home=f.nearest(start), due=1)
    arrives = sc.almost_surely(sgd, lambda s: f.distance(s.x, s.home)).tends_to(0)
    return {
        "to one component": arrives.showing(lambda: sc.descent.paths_figure(f, sgd)) if d == 2 else arrives,
        "in value": sc.almost_surely(sgd, lambda s: f.value(s.x) - f.critical_value(s.home)).tends_to(0),
    }


converges.control("biased-noise", bias=0.15)
converges.control("summable-steps", p=1.5)
converges.control("constant-steps", p=0.0, gamma=0.05)


@sc.claim(
    "sgd/threshold",
    statement=r"p > 1/q \quad\Longrightarrow\quad X_n \to \mathcal{X}^* \quad\text{a.s.}",
    source=f"{PAPER}, beyond Theorem 2",
    instances=cases("p nu", (0.24, 6.0), (0.28, 5.0), (0.33, 4.0)),
)
def threshold(p: float, nu: float) -> sc.Law:
    """With Student-t noise, runs converge for p > 1/ν, which is wider than the paper's p > 2/(ν + 2).

    This is our conjecture, not the paper's claim, and every instance lies outside the paper's range. Below 1/ν, the
    Borel–Cantelli lemma gives kicks that never die out.
    """
    setting = Setting.of("quadratic", 1, f"t{nu}", p, gamma=1.0, m=10)
    return sc.almost_surely(setting.sgd(0.0), lambda s: np.abs(s.x[0])).tends_to(0)


threshold.control("below-1/nu", p=0.1, nu=3.0)
