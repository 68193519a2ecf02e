"""Appendices A and B.2: the gradient flow, and how SGD is compared with it."""

from typing import Any

import numpy as np

import stochcheck as sc
from stochcheck_claims.sgd.pseudotrajectory import beside_the_flow
from stochcheck_claims.sgd.setting import FAMILY, OBJECTIVES, PAPER, Setting, at_powers_of_two, cases

LANDSCAPES = cases("objective d", ("rotated wells", 3), ("hat", 2), ("ridge", 3), ("ring", 4))


def anywhere(rng: Any, d: int) -> Any:
    """At distances from 0.1 to 100."""
    return 10 ** rng.uniform(-1, 2) * rng.standard_normal(d) / np.sqrt(d)


@sc.claim(
    "sgd/lemmas/flow-converges",
    statement=r"x(t) \to \mathcal{X}^*, \qquad \lVert x(t+\tau) - x(t)\rVert \le G\tau",
    source=f"{PAPER}, Proposition A.1",
    covers=["Proposition A.1", "(A.1)"],
    instances=LANDSCAPES,
)
def flow_converges(objective: str, d: int, dt: float = 0.05, slower: float = 1.0) -> dict[str, sc.Law]:
    """From any start, the gradient flow converges to the critical set. It is integrated by the midpoint rule."""
    f = OBJECTIVES[objective](d)
    Setting.of(objective, d, "uniform", 1, 1, 0).assume(1, 2)
    flow = sc.Process(lambda s, n, rng: setattr(s, "x", sc.descent.flow(f, s.x, dt)), x=lambda rng: anywhere(rng, d))
    moved = sc.every_step(flow, lambda before, after, n: np.linalg.norm(after.x - before.x), steps=1024)
    return {
        "(A.1)": moved.at_most(f.G * dt / slower),
        "converges": sc.almost_surely(flow, lambda s: f.distance(s.x)).tends_to(0),
    }


flow_converges.control("no-A2", objective="hill")
flow_converges.control("G-too-small", slower=1.1)


@sc.claim(
    "sgd/lemmas/returns",
    statement=r"\liminf_{n\to\infty} \operatorname{dist}(X_n, \mathcal{X}^*) = 0 \quad\text{a.s.}",
    source=f"{PAPER}, Lemma B.1",
    covers=["Lemma B.1"],
    instances=[FAMILY[0], FAMILY[3], FAMILY[4]],
)
def returns(objective: str, d: int, noise: str, p: float, gamma: float, m: int = 10, bias: float = 0.0) -> sc.Law:
    """The least distance to the critical set, within each dyadic block, tends to 0."""
    setting = Setting.of(objective, d, noise, p, gamma, m, bias=bias)
    setting.assume(1, 2, 3, 4)

    def note(before: Any, s: Any, n: Any) -> None:
        def close_block() -> None:
            s.last_block, s.so_far = s.so_far, np.inf

        s.so_far = np.minimum(s.so_far, setting.f.distance(s.x))
        at_powers_of_two(s, n, close_block)

    sgd = setting.sgd(setting.f.point(3)).tracking(note, so_far=np.inf, last_block=3.0, due=1)
    return sc.almost_surely(sgd, lambda s: s.last_block).tends_to(0)


returns.control("biased-noise", bias=1.5)


@sc.claim(
    "sgd/lemmas/steep-elsewhere",
    statement=r"\inf_{x\in\mathcal{C}} \lVert\nabla f(x)\rVert > 0 \quad\text{for closed } \mathcal{C} "
    r"\text{ disjoint from } \mathcal{X}^*",
    source=f"{PAPER}, Lemma B.2",
    covers=["Lemma B.2"],
    instances=LANDSCAPES,
)
def steep_elsewhere(objective: str, d: int, tube: float = 0.1) -> sc.Law:
    """Outside a tube of 0.1 around the critical set, the gradient's norm is at least 0.01, at points on all scales.

    The lemma itself is topological; this checks it on each landscape.
    """
    f = OBJECTIVES[objective](d)
    Setting.of(objective, d, "uniform", 1, 1, 0).assume(3)
    points = sc.Process(lambda s, n, rng: setattr(s, "x", anywhere(rng, d)), x=np.zeros(d))
    slope = sc.every_step(points, lambda before, s, n: np.linalg.norm(f.gradient(s.x)), steps=1024)
    return slope.where(lambda before, s, n: f.distance(s.x) >= tube).at_least(tube / 10)


steep_elsewhere.control("no-A3", objective="dimple")


@sc.claim(
    "sgd/lemmas/uniform-decrease",
    statement=r"f(\Phi_\tau(x)) \le \max\{f(x) - \varepsilon,\ a + \varepsilon\} \quad\text{for } \tau = \varepsilon/c",
    source=f"{PAPER}, Lemma B.3",
    covers=["Lemma B.3", "(B.17)", "(B.18)", "(B.19)"],
    instances=sc.grid(objective=["hat", "ridge"], eps=[0.05, 0.5]),
)
def uniform_decrease(objective: str, eps: float, d: int = 3, hurry: float = 1.0) -> sc.Law:
    """In time τ, the flow loses ε or ends within ε of the top critical value a. Above that level, ‖∇f‖² ≥ c."""
    f = OBJECTIVES[objective](d)
    a = max(component.value for component in f.components)
    ray = [f.point(radius, 0) for radius in np.geomspace(0.01, 1000, 2000)]
    tau = eps / min(np.sum(f.gradient(x) ** 2) for x in ray if f.value(x) > a + eps) / hurry

    def flow_from_anywhere(s: Any, n: Any, rng: Any) -> None:
        s.x = s.origin = anywhere(rng, d)
        sc.repeat(32, lambda: setattr(s, "x", sc.descent.flow(f, s.x, tau / 32)))

    flows = sc.Process(flow_from_anywhere, x=np.zeros(d), origin=np.zeros(d))
    after = sc.every_step(flows, lambda _, s, n: f.value(s.x), steps=128)
    return after.at_most(lambda _, s, n: np.maximum(f.value(s.origin) - eps, a + eps))


uniform_decrease.control("half-the-time", hurry=2.0)


@sc.claim(
    "sgd/lemmas/value-along-the-flow",
    statement=r"f(X(t+h)) \le f(\Phi_h(X(t))) + G\delta + \tfrac12 L\delta^2",
    source=f"{PAPER}, Lemma B.4",
    covers=["Lemma B.4", "(B.20)", "(B.22)"],
    instances=FAMILY[:5],
)
def value_along_the_flow(objective: str, d: int, noise: str, p: float, gamma: float, shrink: float = 1.0) -> sc.Law:
    """On every step, with δ the measured deviation from the flow."""
    setting = Setting.of(objective, d, noise, p, gamma, 10)
    setting.assume(1)
    f = setting.f

    def bound(before: Any, s: Any, n: Any) -> Any:
        delta = np.linalg.norm(s.x - s.y)
        return f.value(s.y) + shrink * f.G * delta + f.L * delta**2 / 2

    return sc.every_step(beside_the_flow(setting), lambda _, s, n: f.value(s.x), steps=4096).at_most(bound)


value_along_the_flow.control("without-the-G-term", shrink=0.0)


@sc.claim(
    "sgd/lemmas/descent",
    statement=r"f(X_{n+1}) \le f(X_n) - \gamma_n\langle\nabla f(X_n), V_n\rangle + \tfrac{L}{2}\gamma_n^2\lVert "
    r"V_n\rVert^2",
    source=f"{PAPER}, (B.7)",
    covers=["(B.7)"],
    instances=FAMILY,
)
def descent(objective: str, d: int, noise: str, p: float, gamma: float, shrink: float = 1.0) -> sc.Law:
    """On every step of every run. The last line of (B.7) holds only on a null event, so its first is checked."""
    setting = Setting.of(objective, d, noise, p, gamma, 10)
    setting.assume(1)
    f = setting.f

    def bound(before: Any, after: Any, n: Any) -> Any:
        move = after.x - before.x  # −γₙVₙ
        return f.value(before.x) + f.gradient(before.x) @ move + shrink * f.L / 2 * (move @ move)

    return sc.every_step(setting.sgd(f.point(0.3)), lambda _, s, n: f.value(s.x), steps=4096).at_most(bound)


descent.control("L-halved", shrink=0.5)


@sc.claim(
    "sgd/lemmas/martingale-average",
    statement=r"\tau_n^{-1}\sum_{k\le n}\gamma_k\xi_k \to 0 \quad\text{a.s.}",
    source=f"{PAPER}, (B.9) and (B.10)",
    covers=["(B.9)", "(B.10)"],
    instances=sc.grid(p=[0.3, 0.75]),
)
def martingale_average(p: float, by_elapsed_time: bool = True, drift: float = 0.0) -> sc.Law:
    """The law of large numbers that the term Aₙ of (B.8) needs, for bounded ξ of mean 0."""

    def step(s: Any, n: Any, rng: Any) -> None:
        s.total = s.total + (rng.uniform(-1, 1) + drift) / n**p
        s.tau = s.tau + 1 / n**p

    sums = sc.Process(step, total=0.0, tau=0.0)
    return sc.almost_surely(sums, lambda s, n: s.total / s.tau if by_elapsed_time else s.total * n**p).tends_to(0)


martingale_average.control("mean-not-0", drift=0.5)
