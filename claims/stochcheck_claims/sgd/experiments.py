"""Section 5."""

import numpy as np
from scipy.optimize import minimize

import stochcheck as sc
from stochcheck_claims.sgd.setting import OBJECTIVES, PAPER


@sc.claim(
    "sgd/shekel",
    statement=r"f(X_N) - f_\infty \text{ is least for } \gamma_n \propto 1/n, \text{ then } 1/\sqrt{n}, "
    r"\text{ then constant}",
    source=f"{PAPER}, Section 5 and Figure 2(a)",
    covers=["Figure 2(a)"],
    reconstructed=True,
)
def shekel(d: int = 500, steps: int = 10_000, runs: int = 1000, gamma: float = 0.25) -> sc.Law:
    """On Shekel's function, 1/n steps end lowest. The paper reports a gap of 2 to 4 orders of magnitude.

    It gives no matrix, offsets, noise, step or start, so these are ours: ten wells at random points of norm about 1,
    noise of norm about 1, and a first step that suits the curvature. The function's missing minus sign is restored.
    It breaks Assumption 3, so this illustrates the local Theorem 4 only.
    """
    centres = np.random.default_rng(1).standard_normal((10, d)) / np.sqrt(d)
    f, start = sc.objectives.shekel(centres, np.linspace(0.5, 1.5, 10)), np.zeros(d)
    least = minimize(f.value, start, jac=f.gradient, method="L-BFGS-B", options={"ftol": 1e-15, "gtol": 1e-10}).fun
    gaps = {}
    for name, p in {"1/n": 1.0, "1/√n": 0.5, "constant": 0.0}.items():
        sgd = sc.descent.sgd(f, sc.noise.gaussian(d**-0.5), sc.schedules.power(gamma, p), start)
        gaps[name] = sc.mean(sgd, lambda s: f.value(s.x) - least).at(steps)
    return sc.increasing(gaps, runs=runs)


shekel.control("steps-too-small-for-1/n", gamma=0.002, steps=1000, runs=64)


@sc.claim(
    "sgd/cooldown",
    statement=r"\mathbb{E}\, f(X_N^{\text{cooled}}) < \mathbb{E}\, f(X_N^{\text{constant}})",
    source=f"{PAPER}, Section 5 and Figure 2(b)",
    covers=["Figure 2(b)"],
    reconstructed=True,
    instances=sc.grid(objective=["hat", "rotated ring"], cutoff=[0.7, 0.8, 0.9, 0.95]),
)
def cooldown(objective: str, cutoff: float, gamma: float = 0.1, steps: int = 2000, start: float = 3.0) -> sc.Law:
    """Ending a run of constant steps with 1/n steps lowers the loss, from each of the paper's cut-offs.

    The paper shows this on a network; these small landscapes are ours. It is a heuristic and not a theorem: as the
    control shows, cooling hurts a run that has yet to arrive.
    """
    f = OBJECTIVES[objective](4)
    least = min(component.value for component in f.components)
    schedules = {
        "cooled": sc.schedules.cooldown(gamma, round(cutoff * steps)),
        "constant": sc.schedules.constant(gamma),
    }
    runs = {name: sc.descent.sgd(f, sc.noise.gaussian(), each, f.point(start)) for name, each in schedules.items()}
    return sc.increasing({name: sc.mean(sgd, lambda s: f.value(s.x) - least).at(steps) for name, sgd in runs.items()})


cooldown.control("still-on-its-way", start=200.0)
