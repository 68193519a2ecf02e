"""What fails in our copy, as we have reconstructed it. The lost parts of the paper may well settle these."""

import numpy as np

import stochcheck as sc
from stochcheck_claims.scsg.algebra import LEAST_G, MOST_G, delta, eps, gamma, m
from stochcheck_claims.scsg.setting import Tuning, claim


@claim(
    "errata/constant-step",
    "Section 6",
    r"\frac{10\,l^2\gamma^2}{L\delta}\left(\frac{b}{n}\right)^{1/3} \le g_{\text{thres}} \le "
    r"\frac{\gamma}{5L}\left(\frac{n}{b}\right)^{1/3}\epsilon^2 \text{ for a } \gamma "
    r"\text{ that does not depend on } \epsilon",
    expected="refuted",
    correction="scsg/lemmas/forced-step",
)
def constant_step() -> sc.Law:
    """In our copy, the two printed constraints leave no room for g_thres once ε is small.

    The first may be a misprint.
    """
    return sc.lemma(LEAST_G <= MOST_G, given=[eps < 1, delta < 1, gamma <= 0.01, m >= 8])


@claim(
    "errata/stop-rule",
    "the description of Algorithm 2",
    r"\text{stop if } f \text{ falls by under } f_{\text{thres}} "
    r"\text{ after a kick; the point is second-order stationary with probability } 1-\delta",
    instances=sc.grid(carriers=[0.125, 0.5]),
    expected="refuted",
    correction="scsg/second-order",
)
def stop_rule(carriers: float, eps: float = 0.01, delta: float = 0.1) -> sc.Law:
    """As we reconstruct it, the rule stops at a saddle whenever its one kick draws a summand that misses the way out.

    CNC bounds a second moment, so a few summands can carry all of it.
    """
    tuning = Tuning(eps)
    f = tuning.flat_saddle(carriers=carriers)
    process = tuning.cnc_scsg(f, f_thres=tuning.f_thres)
    wrongly = sc.probability(process, lambda s: s.stopped & np.logical_not(tuning.is_stationary(f, s.saved)))
    return wrongly.at(tuning.wait + 1).at_most(delta)


@claim(
    "errata/start-of-epoch",
    "Section 6, first regime",
    r"\mathbb{E}[f(\tilde x^{k-1}) - f(\tilde x^k)] "
    r"\ge \frac{\gamma}{5L}\left(\frac{n}{b}\right)^{1/3} \lVert\nabla f(\tilde x^{k-1})\rVert^2",
    expected="refuted",
    correction="scsg/lemmas/one-epoch",
)
def start_of_epoch(n: int = 4096, gamma: float = 1 / 6) -> sc.Law:
    """With the gradient at the epoch's start, as our copy's prose suggests, the decrease lemma fails for large n/b.

    With every summand x²/2 and x = 1, it promises a decrease of 0.53 from a value of 0.5.
    """
    f = sc.finite_sums.linear_model(np.ones((n, 1)), sc.objectives.t**2 / 2)
    scsg = sc.methods.scsg(f, gamma * n ** (-2 / 3)).starting_at([1.0])
    return sc.mean(scsg, lambda s: 0.5 - f.value(s.x)).at(1).at_least(gamma * n ** (1 / 3) / 5)
