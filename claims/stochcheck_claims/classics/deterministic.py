from typing import Any

import numpy as np

import stochcheck as sc
from stochcheck_claims.classics import KNOWN_FALSE


@sc.claim(
    "classics/heavy-ball",
    statement=r"x_n \to 0 \text{ from every start, under the tuning that is best for quadratics}",
    source="Lessard, Recht and Packard (2016)",
    expected="refuted",
    note=KNOWN_FALSE,
)
def heavy_ball() -> sc.Law:
    """On a smooth, strongly convex function with μ = 1 and L = 25, about one start in eight falls into a cycle."""

    def step(s: Any, n: Any, rng: Any) -> None:
        slope = np.where(s.x < 1, 25 * s.x, np.where(s.x < 2, s.x + 24, 25 * s.x - 24))
        s.move = 4 / 9 * s.move - slope / 9
        s.x = s.x + s.move

    return sc.almost_surely(sc.Process(step, x=lambda rng: rng.uniform(-5, 5), move=0.0), lambda s: s.x).tends_to(0)


@sc.claim(
    "classics/nesterov",
    statement=r"f(x_k) - f^* \le \frac{2L\lVert x_0 - x^*\rVert^2}{(k+1)^2}",
    source="Nesterov (1983); Beck and Teboulle (2009)",
)
def nesterov(d: int = 401, momentum: float = 1.0) -> sc.Law:
    """On the hardest quadratic. The error's own slope is near −1, so it is the bound that must be tested."""
    best = 1 - np.arange(1, d + 1) / (d + 1)

    def times_A(v: Any) -> Any:
        padded = np.concatenate([[0.0], v, [0.0]])
        return (2 * v - padded[2:] - padded[:-2]) / 4

    def step(s: Any, n: Any, rng: Any) -> None:
        x, t = s.y - times_A(s.y - best), (1 + np.sqrt(1 + 4 * s.t**2)) / 2
        s.x, s.y, s.t = x, x + momentum * (s.t - 1) / t * (x - s.x), t

    method = sc.Process(step, x=np.zeros(d), y=np.zeros(d), t=1.0)
    gap = sc.every_step(method, lambda _, s, n: (s.x - best) @ times_A(s.x - best) / 2, steps=4096)
    return gap.at_most(lambda _, s, n: 2 * best @ best / (n + 1) ** 2)


nesterov.control("no-momentum", momentum=0.0)


@sc.claim(
    "classics/gradient-descent",
    statement=r"f(x_N) - f^* \le \frac{LR^2}{4N+2}, \text{ with equality for some } f",
    source="Drori and Teboulle (2014)",
    instances=sc.grid(N=[1, 2, 5, 50]),
)
def gradient_descent(N: int, constant: int = 2) -> dict[str, sc.Law]:
    """The tight bound for smooth convex functions, on the Huber function that attains it.

    Random quadratics come nowhere near.
    """
    knee = 1 / (2 * N + 1)
    descent = sc.Process(lambda s, n, rng: setattr(s, "x", s.x - np.clip(s.x, -knee, knee)), x=1.0)
    gap = sc.mean(descent, lambda s: np.where(abs(s.x) > knee, knee * abs(s.x) - knee**2 / 2, s.x**2 / 2))
    return {
        "the bound": gap.at_most(1 / (4 * sc.n + constant), steps=N),
        "is attained": gap.at(N).equals(1 / (4 * N + constant)),
    }


gradient_descent.control("4N+4", constant=4)


@sc.claim("classics/acceleration", statement=r"T = \Theta(\sqrt{\kappa})", source="Nesterov (2004)")
def acceleration(momentum: float = 1.0) -> sc.Law:
    """The steps to shrink the squared error by 10⁻⁸ grow as the root of the condition number."""

    def steps_needed(kappa: float) -> Any:
        curvatures, beta = np.geomspace(1 / kappa, 1, 20), momentum * (kappa**0.5 - 1) / (kappa**0.5 + 1)

        def step(s: Any, n: Any, rng: Any) -> None:
            x = s.y - curvatures * s.y
            s.x, s.y = x, x + beta * (x - s.x)

        return sc.hitting_time(sc.Process(step, x=np.ones(20), y=np.ones(20)), lambda s: s.x @ s.x <= 20e-8)

    return sc.across(steps_needed, kappa=[1e2, 1e3, 1e4, 1e5]).is_Theta(lambda kappa: kappa**0.5)


acceleration.control("no-momentum", momentum=0.0)
