"""Lemma D.1, on sequences with aₙ₊₁ ≤ (1 − P/Nᵖ) aₙ + R/N^(p+r), where N = n + m."""

from typing import Any

import sympy
from sympy import Eq, exp, symbols

import stochcheck as sc
from stochcheck_claims.sgd.setting import PAPER

P, R, K, N, p, r, s = symbols("P R K N p r s", positive=True)
alpha, gamma, V, delta, stays = symbols("alpha gamma V delta P_U", positive=True)  # V is G² + σ²
a, a_next, b, b_next, D, error = symbols("a_n a_{n+1} b_n b_{n+1} D error", nonnegative=True)
n = sympy.Symbol("n", integer=True, positive=True)


def advanced(value: Any, p: Any = p) -> Any:
    return (1 - P / N**p) * value + R / N ** (p + r)


@sc.claim(
    "sgd/lemmas/chung",
    statement=r"a_n \le \frac{R}{P}\frac{1}{n^r} + o(n^{-r}) \text{ if } p < 1, \qquad a_n "
    r"\le \frac{R}{P-r}\frac{1}{n^r} + o(n^{-r}) \text{ if } p = 1 \text{ and } P > r",
    source=f"{PAPER}, Lemma D.1 and (D.40) to (D.42)",
    covers=["Lemma D.1", "(D.40)", "(D.41)", "(D.42)"],
    expected="proved",
)
def chung() -> dict[str, sc.Law]:
    """Chung's lemma, by comparison with bₙ = K/Nʳ, and the constants that it gives in Theorem 4.

    Machine-checked: each step listed, for symbolic P, R, p and r. For any K above the stated constant, bₙ satisfies the
    reverse recursion from some N on; the excess aₙ − bₙ then shrinks by exp(−P/Nᵖ) a step; and the product of those
    factors is o(N⁻ʳ). Not machine-checked: joining these steps by induction into the statement about the limit, which
    bounds the sum of P/Nᵖ below by its integral. The range p < 1 is written as p = 1/(1 + s) where sympy needs that.
    """
    convex = sc.facts.tangent(lambda x: x**-r, N, N + 1)
    return {
        "p < 1: a barrier": sc.lemma(
            advanced(K / N**r) <= K / (N + 1) ** r, given=[K * (P - r * N ** (p - 1)) >= R], using=[convex]
        ),
        "p < 1: which holds eventually if K > R/P": sc.lemma(sc.tends_to(K * (P - r * n ** (-s / (1 + s))), n, K * P)),
        "p = 1: a barrier": sc.lemma(
            advanced(K / N**r, 1) <= K / (N + 1) ** r, given=[r < P, R / (P - r) <= K], using=[convex]
        ),
        "the excess shrinks": sc.lemma(
            a_next - b_next <= exp(-P / N**p) * sympy.Max(a - b, 0),
            given=[a_next <= advanced(a), b_next >= advanced(b), N**p >= P],
            using=[sc.facts.exponential(-P / N**p)],
        ),
        "p < 1: and is negligible": sc.lemma(sc.tends_to(n**r * exp(-P * n ** (s / (1 + s)) * (1 + s) / s), n, 0)),
        "p = 1: and is negligible, with P = r + s": sc.lemma(sc.tends_to(n**r * exp(-(r + s) * sympy.log(n)), n, 0)),
        "(D.40)": sc.lemma(
            Eq(
                (1 - 2 * alpha * gamma / N**p) * D + V * (gamma / N**p) ** 2,
                advanced(D).subs({P: 2 * alpha * gamma, R: V * gamma**2, r: p}),
                evaluate=False,
            )
        ),
        "(D.41)": sc.lemma(
            Eq(R / P, V * gamma / (2 * alpha)) & Eq(R / (P - 1), V * gamma**2 / (2 * alpha * gamma - 1)),
            given=[Eq(P, 2 * alpha * gamma), Eq(R, V * gamma**2), 2 * alpha * gamma > 1],
        ),
        "(D.42)": sc.lemma(error / stays <= 2 * D / (1 - delta), given=[error <= 2 * D, stays >= 1 - delta, delta < 1]),
    }


@sc.claim(
    "sgd/lemmas/chung-constants",
    statement=r"n^r a_n \to R/P \text{ if } p < 1, \qquad n^r a_n \to R/(P-r) \text{ if } p = 1",
    source=f"{PAPER}, Lemma D.1",
    covers=["Lemma D.1"],
    instances=sc.grid(p=[0.5, 0.75, 1.0], r=[0.5, 1.0]),
)
def chung_constants(p: float, r: float, P: float = 2.0, R: float = 1.0, m: int = 2, factor: float = 1.0) -> sc.Law:
    """Iterating the recursion with equality gives exactly the lemma's constants."""

    def step(s: Any, n: Any, rng: Any) -> None:
        s.a = (1 - P / (n + m) ** p) * s.a + R / (n + m) ** (p + r)

    return sc.mean(sc.Process(step, a=1.0), lambda s, n: n**r * s.a).tends_to(factor * R / (P if p < 1 else P - r))


chung_constants.control("constant-10%-off", factor=1.1)
