"""Section 6: what one epoch does, in each of the three regimes."""

from typing import Any

import numpy as np

import stochcheck as sc
from stochcheck_claims.scsg.setting import L, Tuning, claim


def from_anywhere(method: sc.methods.Method) -> sc.Process:
    """One epoch, from starts at all distances from the stationary points. `origin` keeps the start."""

    def start(rng: Any) -> Any:
        return np.pi * rng.integers(2, size=method.f.d) + 10 ** rng.uniform(-2, 0.5) * rng.standard_normal(method.f.d)

    return method.starting_at(start).tracking(
        lambda before, s, n: setattr(s, "origin", before.x), origin=np.zeros(method.f.d)
    )


@claim(
    "lemmas/one-epoch",
    "the analysis of SCSG that it builds on",
    r"\mathbb{E}[f(\tilde x^{k-1}) - f(\tilde x^k)] "
    r"\ge \frac{\gamma}{5L}\left(\frac{n}{b}\right)^{1/3} \mathbb{E}\,\lVert\nabla f(\tilde x^k)\rVert^2",
    instances=[{"b": 4, "gamma": 1 / 6}, {"b": 2, "gamma": 1 / 3}],
)
def one_epoch(b: int, gamma: float, method: str = "scsg") -> sc.Law:
    """From every start, an epoch's expected decrease pays for the squared gradient at its end."""
    tuning, f = Tuning(0.01, b=b, gamma=gamma), sc.finite_sums.tilted_cosines()

    def shortfall(s: Any) -> Any:
        return tuning.gain * np.sum(f.gradient(s.x) ** 2) - (f.value(s.origin) - f.value(s.x))

    return sc.one_step(from_anywhere(getattr(sc.methods, method)(f, tuning.eta, b)), shortfall).at_most(0)


one_epoch.control("no-control-variate", method="sgd")


@claim(
    "lemmas/large-gradient",
    "Section 6, first regime",
    r"\lVert\nabla f\rVert \ge \epsilon \implies \mathbb{E}[\text{decrease}] "
    r"\ge \frac{\gamma}{5L}\left(\frac{n}{b}\right)^{1/3}\epsilon^2",
)
def large_gradient(eps: float = 0.03, method: str = "scsg") -> sc.Law:
    """For a moderate n/b, here 8, it holds from every start. For a large one, see scsg/errata/start-of-epoch."""
    tuning, f = Tuning(eps), sc.finite_sums.tilted_cosines()

    def shortfall(s: Any) -> Any:
        return np.where(
            np.linalg.norm(f.gradient(s.origin)) >= eps, tuning.gain * eps**2 - f.value(s.origin) + f.value(s.x), -1.0
        )

    return sc.one_step(from_anywhere(getattr(sc.methods, method)(f, tuning.eta, tuning.b)), shortfall).at_most(0)


large_gradient.control("no-control-variate", method="sgd")


@claim(
    "lemmas/near-a-saddle",
    "Section 6, second regime",
    r"\lambda_{\min} \le -\epsilon_h \implies \mathbb{E}[\text{decrease in } \mathcal{K} \text{ epochs}] "
    r"\ge f_{\text{thres}}",
    instances=sc.grid(eps=[0.03, 0.003]),
)
def near_a_saddle(eps: float, waits: bool = True) -> sc.Law:
    """A kick and one wait lower f by our f_thres. There is much room, so this catches only a failure to escape."""
    tuning = Tuning(eps)
    f = tuning.flat_saddle()
    decrease = sc.mean(tuning.cnc_scsg(f), lambda s: f.value(f.start) - f.value(s.x))
    return decrease.at(tuning.wait if waits else 1).at_least(tuning.f_thres)


# Not a control without CNC: there every run ends exactly at the saddle, and runs that are alike say little of a mean.
near_a_saddle.control("no-wait", waits=False)


@claim(
    "lemmas/at-a-minimum",
    "Section 6, third regime",
    r"\mathbb{E}[\text{rise in a kick and an epoch}] \le \tfrac12 L r^2\, \mathbb{E}\lVert\nabla f_i\rVert^2",
    instances=sc.grid(eps=[0.03, 0.003]),
)
def at_a_minimum(eps: float, tighten: float = 1.0) -> sc.Law:
    """A kick at a minimum does little harm. This bound is ours, in place of the printed one that forces γ ∝ ε²."""
    tuning = Tuning(eps)
    f = tuning.flat_saddle()
    f.start[0] = np.pi * 1.5 * tuning.eps_h
    spread = np.mean([np.sum(f.batch_gradient(f.start, row[None]) ** 2) for row in f.rows])
    return (
        sc.mean(tuning.cnc_scsg(f), lambda s: f.value(s.x) - f.least_value)
        .at(1)
        .at_most(L * tuning.r**2 * spread / 2 / tighten)
    )


at_a_minimum.control("a-tenth-of-it", tighten=10.0)


@claim(
    "lemmas/sampled-check",
    "Appendix C, replaced by ours",
    r"\mathbb{P}(\text{it passes } \lVert\nabla f\rVert > \epsilon) \le \delta, "
    r"\qquad \mathbb{P}(\text{it fails } \lVert\nabla f\rVert < \epsilon/2) \le \delta",
    instances=sc.grid(slope=[0.49, 1.01]),
)
def sampled_check(slope: float, eps: float = 0.5, delta: float = 0.1, thrift: float = 1.0) -> sc.Law:
    """Just outside the range in which it may go either way, the sampled first-order check is seldom wrong."""
    f, x = sc.finite_sums.tilted_cosines(), np.array([0, np.arcsin(slope * eps), 0, 0])
    variance = np.sum(np.var([f.batch_gradient(x, row[None]) for row in f.rows], 0))
    says_small = sc.methods.sampled_check(f, eps, variance=variance / thrift, delta=delta)
    idle = sc.methods.Method(f, lambda s, rng: None, needs_gradient=False)
    checked = sc.methods.framework(idle, says_small, lambda s, rng: setattr(s, "epochs", -1), x)
    return sc.probability(checked, lambda s: (s.epochs < 0) == (slope > 1)).at(1).at_most(delta)


sampled_check.control("a-hundredth-of-the-samples", thrift=100.0)
