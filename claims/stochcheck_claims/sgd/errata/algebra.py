"""Misprints and slips in the calculations."""

from typing import Any

from sympy import Derivative, Eq, Function, Rational, exp, sqrt, symbols

import stochcheck as sc
from stochcheck_claims.sgd.lemmas.algebra import K, T, Z, alpha, beta, c, g, gamma, laplacian, n, r, t, t0
from stochcheck_claims.sgd.setting import erratum

P, R, m, x = symbols("P R m x", positive=True)


@erratum("chung-exponent", r"a_n \le \frac{R}{P-r}\frac{1}{n} + o\left(\frac1n\right)", "(D.2b)", "lemmas/chung")
def chung_exponent() -> sc.Law:
    """A misprint: 1/n stands where 1/nʳ belongs, which is false for r < 1. The paper uses only r = 1."""
    a: Any = Function("a", positive=True)
    recursion = a(n + 1) <= (1 - P / (n + m)) * a(n) + R / (n + m) ** (1 + r)
    witness = {P: 2, R: 1, m: 2, r: Rational(1, 2), a: lambda n: 1 / (2 * sqrt(n + 2))}
    return sc.lemma(sc.stays_bounded(n * a(n), n), given=[r < P, sc.for_all(recursion, n)], witness=witness)


@erratum(
    "window-maximum", r"\max_{0\le h\le T} |1 - x_2(t_0+h)| = \frac{T}{1+t_0}", "(B.5)", "lemmas/flat-pseudotrajectory"
)
def window_maximum() -> sc.Law:
    """A slip: the fraction is upside down. The true maximum is smaller, so the conclusion stands."""
    return sc.chain(1 - (1 + t0) / (1 + t0 + T), "=", (1 + t0 + T) / (1 + t0) - 1, "=", T / (1 + t0))


@erratum(
    "factor-of-four",
    r"2\gamma_n \cdot \frac{b}{n^p} \cdot 2\alpha K\gamma_n = 4\alpha^2 K^2\gamma_n^3/\beta",
    "(C.31)",
    "lemmas/mean-square-growth",
)
def factor_of_four() -> sc.Law:
    """A slip: with b/nᵖ = 2αKγₙ/β the product has 8, not 4. The final inequality is true all the same."""
    threshold = 2 * alpha * K * gamma / beta
    return sc.chain(2 * gamma * threshold * 2 * alpha * K * gamma, "=", 4 * alpha**2 * K**2 * gamma**3 / beta)


@erratum(
    "missing-factor-of-two",
    r"\lVert \nabla f + Z\rVert^2 \le \lVert \nabla f\rVert^2 + \lVert Z\rVert^2",
    "after (C.26)",
    "lemmas/square-of-a-sum",
)
def missing_factor_of_two() -> sc.Law:
    """A misprint in the middle of a chain. Its two ends are right."""
    return sc.lemma(sc.dot(g + Z, g + Z) <= sc.dot(g, g) + sc.dot(Z, Z))


@erratum("flow-jacobian", r"\nabla_x \Phi_t(x) = e^{-tH(x)}", "the proof of Lemma C.3", "lemmas/unstable-directions")
def flow_jacobian() -> sc.Law:
    """True at critical points, which is the only case used, and false elsewhere. Here f = x⁴/4."""
    flow = x / sqrt(1 + 2 * t * x**2)
    return sc.lemma(Eq(Derivative(flow, x), exp(-3 * x**2 * t)), via=[Eq(Derivative(flow, t), -(flow**3))])


@erratum(
    "shekel-sign",
    r"f(x) = \sum_i \left[\lVert x - a_i\rVert^2 + c_i\right]^{-1} \text{ is to be minimised}",
    "Section 5",
    "lemmas/shekel-has-minima",
)
def shekel_sign() -> sc.Law:
    """A misprint: the minus sign is missing.

    A local minimum needs a Laplacian of at least 0. The corrected claim proves that, as printed, every term's is
    negative everywhere for d ≥ 4, so at d = 500 there is no minimum at all.
    """
    return sc.lemma(laplacian(1 / (r**2 + c)) >= 0, given=[Eq(n, 500)])


@erratum(
    "d-summands",
    r"d \text{ generic summands} \implies \mathbb{E}\,\langle Z, u\rangle^+ \ge c > 0 \text{ for every unit } u",
    "after Assumption 5",
    "avoids-saddles",
)
def d_summands() -> sc.Law:
    """False for every choice of summands: their d errors sum to 0, so they span at most d − 1 dimensions.

    Shown for d = 2, where the error is ±(a, b) and u is at right angles to it. At least d + 1 summands are needed.
    """
    a, b, u, v = symbols("a b u_1 u_2", real=True)
    return sc.lemma(
        abs(a * u + b * v) / 2 > 0, given=[Eq(u**2 + v**2, 1), a > 0, b > 0], witness={a: 3, b: 4, u: 0.8, v: -0.6}
    )
