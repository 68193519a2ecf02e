from typing import Any

import numpy as np
from scipy import special

import stochcheck as sc
from stochcheck_claims.sgd.setting import PAPER, Setting, cases

# A start on the stable manifold, and which of the objective's radii and coordinates is unstable there.
SADDLES = {"wells": ((0, 0.6), 0), "rotated wells": ((0, 0.6), 0), "ridge": ((1, 0), 0), "ring": ((0.7, 0, 0, 0.5), 1)}


def chance_inside(setting: Setting, curvature: float, radius: float) -> Any:
    """P(|yₙ| ≤ radius) for y ← (1 + μγₙ) y − γₙ z from y = 0, once many draws have made y Gaussian."""

    def chance(n: np.ndarray) -> Any:
        steps = setting.steps(np.arange(1, n[-1] + 1))
        log_growth = np.cumsum(np.log1p(curvature * steps))
        spread = np.sqrt(setting.noise.variance * np.cumsum((steps * np.exp(-log_growth)) ** 2))
        return special.erf(radius * np.exp(-log_growth) / spread / np.sqrt(2))[n - 1]

    return chance


@sc.claim(
    "sgd/avoids-saddles",
    statement=r"\mathbb{P}(X_n \to \mathcal{S}) = 0",
    source=f"{PAPER}, Theorem 3",
    covers=["Theorem 3"],
    instances=cases(
        "objective d p gamma",
        ("wells", 2, 0.1, 0.01),
        ("rotated wells", 4, 0.4, 0.05),
        ("ridge", 3, 0.75, 0.3),
        ("ring", 4, 1.0, 1.0),
        ("ridge", 2, 1.0, 1.0),
    ),
)
def avoids_saddles(
    objective: str, d: int, p: float, gamma: float, m: int = 100, noise: str = "uniform"
) -> dict[str, sc.Law]:
    """Started on the stable manifold of a strict saddle, a point or a manifold, runs do not stay near it.

    No sample can show a probability of 0, so the first law asks for under 1%. The second takes noise so small that the
    saddle is linear, and compares the chance of being near it with the exact law, which for p = 1 falls only as
    n^(−μγ).
    """
    setting, quiet = (Setting.of(objective, d, noise, p, gamma, m, scale) for scale in (1.0, 1e-3))
    setting.assume(1, 2, 3, 4, 5)
    f, (coordinates, unstable) = setting.f, SADDLES[objective]
    start = f.point(*coordinates)
    saddle = f.component(f.nearest(start))
    sc.assume(sc.Assumption.that(setting.noise.bounded, "bounded noise"))
    sc.assume(sc.Assumption.that(saddle.kind == "strict saddle", "a strict saddle", f"of dimension {saddle.dimension}"))

    def within(radius: float) -> Any:
        return lambda s: abs(f.coordinates(s.x)[unstable] - saddle.position[unstable]) <= radius

    exact = chance_inside(quiet, -np.linalg.eigvalsh(f.hessian(saddle.point))[0], 2e-4)
    return {
        "leaves": sc.probability(setting.sgd(start), within(0.1)).at_most(0.01),
        "as the linear law says": sc.probability(quiet.sgd(start), within(2e-4)).equals(exact, start=32, steps=4096),
    }


avoids_saddles.control("no-A5", noise="all but the first axis")
avoids_saddles.control("summable-steps", p=1.5, gamma=1.0)
