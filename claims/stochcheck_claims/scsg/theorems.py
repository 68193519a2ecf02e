from typing import Any

import sympy

import stochcheck as sc
from stochcheck_claims.scsg.setting import Tuning, claim


@claim(
    "second-order",
    "Theorem 6",
    r"\mathbb{P}\left(\lVert\nabla f(x)\rVert \le \epsilon,\ \lambda_{\min}(\nabla^2 f(x)) "
    r"\ge -\sqrt{\rho}\,\epsilon^{2/5}\right) \ge 1-\delta",
    instances=[{"eps": 0.03}, {"eps": 0.003}, {"eps": 0.03, "carriers": 0.5}],
)
def second_order(eps: float, carriers: float = 1.0, tau: float = 1.0, kick: float = 1.0, delta: float = 0.1) -> sc.Law:
    """From a strict saddle, a uniformly chosen snapshot of CNC-SCSG is second-order stationary.

    The horizon is 30 waits, over the share of summands that carry the escape direction. That is far less than
    the theorem allows.
    """
    tuning = Tuning(eps)
    f = tuning.flat_saddle(carriers=carriers, tau=tau)
    stationary = sc.probability(tuning.cnc_scsg(f, r=kick * tuning.r), lambda s: tuning.is_stationary(f, s.chosen))
    return stationary.at(round(30 * tuning.wait / carriers)).at_least(1 - delta)


second_order.control("no-kick", kick=0.0)
second_order.control("no-CNC", tau=0.0)


def calls_on_the_ramp(eps: float, n: int) -> Any:
    tuning, f = Tuning(eps, n, b=n // 8), sc.finite_sums.tilted_cosines(n, ramp=eps)
    return sc.hitting_time(tuning.cnc_scsg(f), lambda s: tuning.is_stationary(f, s.x), cost=lambda s: s.calls)


@claim("complexity", "after Theorem 6", r"\text{oracle calls} = O\left(n\,\epsilon^{-2}\log(1/\epsilon)\right)")
def complexity(power: float = 2.0, logs: float = 1.0, in_n: float = 1.0) -> dict[str, sc.Law]:
    """The calls until the first second-order stationary point, with n/b fixed, on a slope that makes ε⁻² necessary.

    On a generic saddle the cost barely grows as ε shrinks, and any bound would pass. The log factor is not exercised.
    """
    by_eps = sc.across(lambda eps: calls_on_the_ramp(eps, 32), eps=[0.05, 0.03, 0.02, 0.015, 0.01])
    by_n = sc.across(lambda n: calls_on_the_ramp(0.05, n), n=[16, 32, 64, 128])
    return {
        "in ε": by_eps.is_O(lambda eps: eps**-power * sympy.log(1 / eps) ** logs),
        "in n": by_n.is_O(lambda n: n**in_n),
    }


complexity.control("ε^-1.7", power=1.7, logs=0.0)
complexity.control("n^0.7", in_n=0.7)


@claim("dimension-free", "Theorem 6", r"\text{at fixed } \tau, \text{ the time to escape does not grow with } d")
def dimension_free(isotropic: bool = False, diluted: bool = False, r: float = 0.01, mu: float = 0.5) -> sc.Law:
    """After one kick, the epochs to leave a saddle do not depend on the dimension. That comes wholly from fixing τ."""

    def epochs_to_leave(d: int) -> Any:
        tuning, f = Tuning(0.01), sc.finite_sums.tilted_cosines(d=d, mu=mu, tau=1 / d if diluted else 1.0)
        kick = sc.methods.ball_kick(r) if isotropic else sc.methods.cnc_kick(f, r)
        kicked = sc.methods.with_kicks(
            sc.methods.scsg(f, tuning.eta, tuning.b), kick, f.start, eps=tuning.eps, wait=10**6
        )
        return sc.hitting_time(kicked, lambda s: abs(s.x[0]) >= mu)

    return sc.across(epochs_to_leave, d=[2, 8, 32, 128]).is_constant()


dimension_free.control("isotropic-noise", isotropic=True)
dimension_free.control("τ=1/d", diluted=True)


@claim("epoch-cost", "after Theorem 6", r"\mathbb{E}[n + bN_k] = 2n", instances=[{"n": 32, "b": 4}, {"n": 200, "b": 1}])
def epoch_cost(n: int, b: int, evaluations: float = 3.0, epochs: int = 50) -> dict[str, sc.Law]:
    """An epoch costs 2n calls if a summand's two gradients count once, and so 3n gradient evaluations."""
    f = sc.finite_sums.tilted_cosines(n)
    scsg = sc.methods.scsg(f, Tuning(0.01, n, b).eta, b).starting_at(f.start + 1)
    return {
        "calls": sc.mean(scsg, lambda s: s.calls / (n * epochs)).at(epochs).equals(2),
        "evaluations": sc.mean(scsg, lambda s: s.evaluations / (n * epochs)).at(epochs).equals(evaluations),
    }


epoch_cost.control("2n-evaluations", evaluations=2.0)


@claim(
    "framework",
    "Theorem 10",
    r"\text{epochs} = O\left(\frac{f(x_0) - f^*}{\delta \min(D_{\mathcal{A}}, D_e)}\right) "
    r"\text{ with probability } 1-\delta",
    instances=sc.grid(method=["gd", "svrg", "scsg"], eps=[0.03, 0.01]),
)
def framework(method: str, eps: float, tau: float = 1.0, delta: float = 0.1) -> sc.Law:
    """Any first-order method, with the escape routine at small gradients, reaches a second-order stationary point.

    The theorem's bound is loose here by a factor of hundreds, so we ask for the lesser of it and five waits.
    """
    tuning = Tuning(eps)
    f = tuning.flat_saddle(tau=tau)
    first_order = sc.methods.gd(f, 0.5) if method == "gd" else getattr(sc.methods, method)(f, tuning.eta, tuning.b)
    escape = sc.methods.escape(f, eta=tuning.eta, b=tuning.b, r=tuning.r, wait=tuning.wait)
    process = sc.methods.framework(first_order, sc.methods.exact_check(f, eps), escape, f.start + [0, 1, -1, 1])  # noqa: RUF005
    bound = (f.value(process.example["x"]) - f.least_value) / (
        delta * min(tuning.gain * eps**2, tuning.f_thres / tuning.wait)
    )
    epochs = sc.hitting_time(
        process, lambda s: tuning.is_stationary(f, s.x), cost=lambda s: s.epochs, probability=1 - delta
    )
    return epochs.at_most(min(bound, 5 * tuning.wait))


framework.control("no-CNC", tau=0.0)
