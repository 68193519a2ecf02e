from typing import Any

from sympy import Function, Sum, symbols

import stochcheck as sc
from stochcheck_claims.sgd.setting import PAPER

n, k = symbols("n k", integer=True, positive=True)
r, delta, q, tau, Q, C = symbols("r delta q tau Q C", positive=True)
alpha, beta, gamma, Z = (Function(name, positive=True)(k) for name in ("alpha", "beta", "gamma", "Z"))
limits = (k, 1, n)


def total(term: Any) -> Sum:
    return Sum(term, limits)


@sc.claim(
    "sgd/lemmas/holder",
    statement=r"\Big(\sum_{k=1}^n \alpha_k\beta_k\Big)^r \le \Big(\sum_{k=1}^n \alpha_k^{\frac{\delta "
    r"r}{r-1}}\Big)^{r-1} \sum_{k=1}^n \alpha_k^{(1-\delta)r}\beta_k^r",
    source=f"{PAPER}, (B.13) to (B.15)",
    covers=["(B.13)", "(B.14)", "(B.15)"],
    expected="proved",
)
def holder() -> dict[str, sc.Law]:
    """The variant of Hölder's inequality, and its use for q > 2 with the paper's α, β, r and δ.

    Z stands for ‖Zₖ‖. The terms are taken to be positive; zeros follow by continuity, which is not machine-checked.
    (B.15) is checked in the form raised to the power q/2.
    """

    def variant(a: Any, b: Any, r: Any, delta: Any) -> sc.facts.Fact:
        return sc.facts.holder(a**delta, a ** (1 - delta) * b, limits, r)

    general = total(alpha ** (delta * r / (r - 1))) ** (r - 1) * total(alpha ** ((1 - delta) * r) * beta**r)
    special = total(gamma) ** (q / 2 - 1) * total(gamma ** (1 + q / 2) * Z**q)
    return {
        "(B.13)": sc.lemma(
            total(alpha * beta) ** r <= general, given=[r > 1, delta < 1], using=[variant(alpha, beta, r, delta)]
        ),
        "(B.14)": sc.lemma(
            total(gamma**2 * Z**2) ** (q / 2) <= special,
            given=[q > 2],
            using=[variant(gamma**2, Z**2, q / 2, (q - 2) / (2 * q))],
        ),
        "(B.15)": sc.lemma((C / tau) ** (q / 2) <= Q / tau, given=[q > 2, C ** (q / 2) <= tau ** (q / 2 - 1) * Q]),
    }
