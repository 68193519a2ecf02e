"""The shorter calculations of the appendices."""

from typing import Any

import sympy
from sympy import Derivative, Eq, Equivalent, Rational, Sum, exp, log, symbols

import stochcheck as sc
from stochcheck_claims.sgd.setting import PAPER

p, q, t, t0, T, c = symbols("p q t t_0 T c", positive=True)
alpha, beta, gamma, G, sigma, r, K = symbols("alpha beta gamma G sigma r K", positive=True)
b, M, S, xi, lam, w1 = symbols("b M S xi lambda w", real=True)
h, E = symbols("h E", nonnegative=True)
n, k = symbols("n k", integer=True, positive=True)
x, g, Z, V = sc.vectors("x g Z V")  # x is Xₙ − x*, and g is ∇f(Xₙ)


def proved(name: str, statement: str, *covers: str) -> Any:
    return sc.claim(
        f"sgd/lemmas/{name}",
        statement=statement,
        source=f"{PAPER}, {', '.join(covers)}",
        covers=covers,
        expected="proved",
    )


@proved(
    "range-of-p",
    r"\sum \gamma_n = \infty \text{ and } \sum \gamma_n^{1+q/2} < \infty \iff \frac{2}{q+2} < p \le 1",
    "Corollary 1",
    "(B.12)",
)
def range_of_p() -> sc.Law:
    """The step sizes that Proposition 1 allows."""
    allowed = ~sc.summable(gamma / n**p, n) & sc.summable((gamma / n**p) ** (1 + q / 2), n)
    return sc.lemma(Equivalent(allowed, (p > 2 / (q + 2)) & (p <= 1)), given=[q >= 2])


@proved(
    "flat-pseudotrajectory",
    r"\max_{0\le h\le T} |1 - x_2(t_0+h)| = \frac{T}{1+t_0+T} \le \frac{T}{1+t_0}",
    "(B.1)",
    "(B.2)",
    "(B.3)",
    "(B.4)",
    "(B.5)",
)
def flat_pseudotrajectory() -> dict[str, sc.Law]:
    """A pseudotrajectory that stays at height 1, though every solution of the flow falls to 0."""
    solution, through = b / (1 + t), (1 + t0) / (1 + t0 + h)
    return {
        "(B.2) solves (B.1)": sc.lemma(Eq(Derivative(solution, t), -solution / (1 + t))),
        "and tends to 0": sc.lemma(sc.tends_to(solution.subs(t, n), n, 0)),
        "(B.5), corrected": sc.chain(abs(1 - through), "<=", T / (1 + t0 + T), "<=", T / (1 + t0), given=[h <= T]),
        "(B.3)": sc.lemma(sc.tends_to(T / (1 + n), n, 0)),
    }


@proved(
    "squared-steps",
    r"\sum_{k\le n} \gamma_k^2 \Big/ \sum_{k\le n} \gamma_k = O(n^{-p}),\ O(\log n/\sqrt{n}),\ O(n^{p-1}) "
    r"\text{ or } O(1/\log n)",
    "(B.11)",
)
def squared_steps() -> dict[str, sc.Law]:
    """The four cases of (B.11), from bounds on the two sums.

    Machine-checked: the upper bounds on Σk^(−2p), and that Σk^(−p) ≥ n^(1−p), or log(n + 1) if p = 1. Dividing one by
    the other is left to the reader.
    """

    def upper(power: Any, antiderivative: Any, bound: Any, *given: Any) -> sc.Law:
        by_integral = sc.facts.integral_comparison(lambda t: t**-power, antiderivative, (k, 1, n))
        return sc.lemma(Sum(k**-power, (k, 1, n)) <= bound, given=given, using=[by_integral])

    def integral(t: Any) -> Any:
        return t ** (1 - 2 * p) / (1 - 2 * p)

    return {
        "p < 1/2": upper(2 * p, integral, n ** (1 - 2 * p) / (1 - 2 * p), p < Rational(1, 2)),
        "p = 1/2": upper(sympy.S.One, log, 1 + log(n)),
        "p > 1/2": upper(2 * p, integral, 2 * p / (2 * p - 1), p > Rational(1, 2)),
        "τₙ, p < 1": sc.lemma(Sum(k**-p, (k, 1, n)) >= n ** (1 - p), induction=n),
        "τₙ, p = 1": sc.lemma(
            Sum(1 / k, (k, 1, n)) >= log(n + 1), induction=n, using=[sc.facts.tangent(lambda t: -log(t), n + 1, n + 2)]
        ),
    }


@proved(
    "unstable-directions",
    r"\lVert e^{-tH} w\rVert^2 = \sum_i e^{-2t\lambda_i} w_i^2 \ge e^{2ct}\lVert w\rVert^2",
    "Lemma C.3",
    "(C.5)",
    "(C.6)",
)
def unstable_directions() -> dict[str, sc.Law]:
    """At a critical point, the linearised flow stretches each unstable eigenvector.

    Summing over them is not machine-checked.
    """
    along = w1 * exp(-t * lam)
    return {
        "(C.5) solves the linearised flow": sc.lemma(Eq(Derivative(along, t), -lam * along)),
        "(C.6), with λ = −c − h": sc.lemma(along.subs(lam, -c - h) ** 2 >= exp(2 * c * t) * w1**2),
    }


@proved(
    "saddle-energy",
    r"E(x) = \int_0^\tau V(\Phi_{-t}(x))\,dt \implies \langle\nabla E, \nabla f\rangle \le -\beta E",
    "Proposition C.1",
    "(C.13)",
    "(C.15)",
)
def saddle_energy() -> sc.Law:
    """For the saddle (x² − y²)/2 only, where V = |y| and β = 1. The general case is cited, and is not checked.

    By symmetry, y is taken to be positive.
    """
    y = sympy.Symbol("y", positive=True)
    f, backwards = -(y**2) / 2, y * exp(-t)
    energy = sympy.Integral(backwards, (t, 0, T))
    follows_the_flow = Eq(Derivative(backwards, t), f.diff(y).subs(y, backwards))
    return sc.lemma(follows_the_flow & (Derivative(energy, y) * f.diff(y) <= -energy))


@proved("mean-square-growth", r"2\gamma E\,(\beta E - 2\alpha K\gamma) \ge -2\alpha^2 K^2\gamma^3/\beta", "(C.31)")
def mean_square_growth() -> sc.Law:
    """The sharp constant in (C.31), with K = G² + σ². So its final inequality, with 4, is true."""
    loss = alpha**2 * K**2 * gamma**3 / beta
    return sc.chain(2 * gamma * E * (beta * E - 2 * alpha * K * gamma), ">=", -2 * loss, ">=", -4 * loss)


@proved(
    "distance-recursion",
    r"D_{n+1} \le (1-2\alpha\gamma_n) D_n + \gamma_n\xi_n + \tfrac12\gamma_n^2\lVert V_n\rVert^2",
    "Proposition D.1",
    "(D.8)",
)
def distance_recursion() -> dict[str, sc.Law]:
    """The expansion of the square, in every dimension, and that its noise term has mean 0."""
    D, noise, square = sc.dot(x, x) / 2, -sc.dot(Z, x), gamma**2 * sc.dot(g + Z, g + Z) / 2
    after = sc.dot(x - gamma * (g + Z), x - gamma * (g + Z)) / 2
    return {
        "(D.8)": sc.chain(
            after,
            "=",
            D - gamma * sc.dot(g, x) + gamma * noise + square,
            "<=",
            (1 - 2 * alpha * gamma) * D + gamma * noise + square,
            given=[sc.dot(g, x) >= alpha * sc.dot(x, x)],
        ),
        "a martingale difference": sc.lemma(Eq(sc.expectation(noise, Z), 0, evaluate=False)),
    }


@proved(
    "error-increment",
    r"\mathbb{E}[R_n - R_{n-1}] \le [G^2 + (1+r^2)\sigma^2]\,\gamma_n^2",
    "(D.13)",
    "(D.27)",
    "(D.28)",
)
def error_increment() -> dict[str, sc.Law]:
    """The increment of Rₙ = Mₙ² + Sₙ, and the constant that bounds it while ‖Xₙ − x*‖ ≤ r."""
    square = sc.dot(V, V) / 2
    increment = 2 * M * gamma * xi + gamma**2 * xi**2 + gamma**2 * square
    signal, variance = sc.expectation(sc.dot(g + Z, g + Z), Z), sc.expectation(sc.dot(Z, Z), Z)
    return {
        "(D.13)": sc.lemma(Eq((M + gamma * xi) ** 2 + S + gamma**2 * square, M**2 + S + increment)),
        "ξ² by Cauchy–Schwarz": sc.lemma(sc.dot(Z, x) ** 2 <= r**2 * sc.dot(Z, Z), given=[sc.norm(x) <= r]),
        "(D.28)": sc.lemma(
            r**2 * variance + signal / 2 <= G**2 + (1 + r**2) * sigma**2, given=[sc.norm(g) <= G, variance <= sigma**2]
        ),
    }


@proved("square-of-a-sum", r"\lVert g + Z\rVert^2 \le 2\lVert g\rVert^2 + 2\lVert Z\rVert^2", "(C.25)")
def square_of_a_sum() -> sc.Law:
    """The bound on ‖Vₙ‖² that (C.25) needs."""
    return sc.lemma(sc.dot(g + Z, g + Z) <= 2 * sc.dot(g, g) + 2 * sc.dot(Z, Z))


@proved(
    "shekel-has-minima", r"\Delta\left(-\frac{1}{\lVert x\rVert^2 + c}\right) > 0 \quad\text{for } d \ge 4", "Section 5"
)
def shekel_has_minima() -> sc.Law:
    """With its minus sign, each of Shekel's terms has a positive Laplacian, as a function with a minimum needs."""
    return sc.lemma(laplacian(-1 / (r**2 + c)) > 0, given=[n >= 4])


def laplacian(of_radius: Any) -> Any:
    """In n dimensions."""
    return sympy.factor(of_radius.diff(r, 2) + (n - 1) / r * of_radius.diff(r))
