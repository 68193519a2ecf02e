"""Lemmas of known truth, which is model-labelled. A name starts with that truth, and ends in ? if it may stay open."""

from pathlib import Path

import pytest
from sympy import (
    Derivative,
    Eq,
    Function,
    Implies,
    Limit,
    Min,
    Mod,
    Piecewise,
    Product,
    Rational,
    Sum,
    cos,
    exp,
    log,
    oo,
    sin,
    sqrt,
    symbols,
)

import stochcheck as sc
from stochcheck import chain, dot, expectation, for_all, lemma, norm, stays_bounded, summable, tends_to
from stochcheck.runner.discovery import claims_in
from stochcheck.runner.loading import load_file

a, b, c, gamma, L, mu = symbols("a b c gamma L mu", positive=True)
s, t, y, e = symbols("s t y e", real=True)
p, q = symbols("p q", nonnegative=True)
n, k, j, m = symbols("n k j m", integer=True, positive=True)
N, i = symbols("N i", integer=True, nonnegative=True)
u, v = (Function("u", positive=True), Function("v", positive=True))
r = Function("r", real=True)
x, g, z, w, h = sc.vectors("x g z w h")

LEMMAS = {
    "false/forall-induction": lambda: lemma(for_all(n**2 <= 2 * n, n), induction=n),
    "false/induction-hyp-has-n": lambda: lemma(u(k) <= 1, given=[for_all(u(k) <= n, k)], induction=n),
    "false/forall-from-zero-3": lambda: lemma(for_all(1 / (k + 1) <= Rational(1, 2), k, 0)),
    "false/sum-from-zero-root": lambda: lemma(Sum(sqrt(k), (k, 0, n - 1)) > 0),
    "false/sum-from-zero-undefined?": lambda: lemma(Sum(1 / k, (k, 0, n)) > 0),
    "true/witness-bound-index": lambda: lemma(tends_to(1 / n, n, 0), witness={n: 2}),
    "false/power-ratio-given": lambda: lemma(tends_to(n**a / (n**a + n), n, 0), given=[Eq(a, 2)]),
    "false/compound-bounded": lambda: lemma(stays_bounded((1 + n ** (-a)) ** n, n)),
    "false/piecewise-limit": lambda: lemma(tends_to(Piecewise((1, Eq(Mod(n, 2), 0)), (0, True)), n, 0)),
    "true/two-rates-root": lambda: lemma(stays_bounded(sqrt(n) * (n ** (-a) + 1 / sqrt(n)), n), given=[2 * a >= 1]),
    "true/contraction-product": lambda: lemma(tends_to((1 - n ** (-a) / 2) ** n, n, 0), given=[a < 1]),
    "false/decimal-strict": lambda: lemma(0.1 * a + 0.2 * a > 0.3 * a),
    "false/young-float-anything": lambda: lemma(a >= 100, given=[Eq(a, 1)], using=[sc.facts.young(a, a, 1.5)]),
    "true/decimal-momentum": lambda: chain(norm(0.9 * x + 0.1 * g) ** 2, "<=", 0.9 * dot(x, x) + 0.1 * dot(g, g)),
    "true/decimal-square": lambda: lemma((0.1 * a) ** 2 <= 0.01 * a**2),
    "false/expect-same-index": lambda: lemma(Eq(expectation(dot(z[j], z[k]), z[k]), 0)),
    "false/expect-which-noise": lambda: lemma(Eq(expectation(dot(z, w) ** 2, z), expectation(dot(z, w) ** 2, w))),
    "false/expect-defined-by-given": lambda: lemma(Eq(expectation(y * e, e), 0), given=[Eq(y, s - gamma * e)]),
    "false/adaptive-step-leaves-the-expectation": lambda: lemma(
        expectation(gamma * dot(g, g + z), z) >= expectation(gamma, z) * dot(g, g),
        given=[Eq(gamma, 1 / sqrt(1 + dot(g + z, g + z)))],
    ),
    "true/defined-root-2": lambda: lemma(y**2 + s >= 0, given=[Eq(y, sqrt(s))]),
    "false/derivative-jump": lambda: lemma(Eq(Derivative(Piecewise((0, s < 0), (1, True)), s), 0)),
    "true/reversed-k": lambda: lemma(Sum(k, (k, m + 1, n)) >= 0),
    "true/log-bound": lambda: lemma(log(1 + a) <= a),
    "true/log-monotone": lambda: lemma(log(a) <= log(b), given=[a <= b]),
    "true/contraction-power": lambda: lemma((1 - a) ** n <= 1, given=[a <= 1]),
    "true/power-exp": lambda: lemma((1 - a) ** n <= exp(-a * n), given=[a < 1], using=[sc.facts.exponential(-a)]),
    "true/geometric-infinite": lambda: lemma(Eq(Sum(a**i, (i, 0, oo)), 1 / (1 - a)), given=[a < 1]),
    "true/sum-termwise": lambda: lemma(Sum(u(k), (k, 1, n)) <= Sum(v(k), (k, 1, n)), given=[for_all(u(k) <= v(k), k)]),
    "true/forall-other-index": lambda: lemma(u(n) <= 1, given=[for_all(u(k) <= 1, k)]),
    "true/min-limit": lambda: lemma(tends_to(Min(1, 10 / n), n, 0)),
    "true/sum-squares-bounded": lambda: lemma(stays_bounded(Sum(1 / k**2, (k, 1, n)), n)),
    "true/integer-gap": lambda: lemma(n >= m + 1, given=[n > m]),
    "true/guarded-implies": lambda: lemma(Implies(s > 0, s + 1 / s >= 2)),
    "true/expect-jensen": lambda: lemma(expectation(norm(z), z) ** 2 <= expectation(dot(z, z), z)),
    "false/seq-bounded": lambda: lemma(stays_bounded(u(n), n)),
    "false/harmonic-bounded": lambda: lemma(stays_bounded(Sum(1 / k, (k, 1, n)), n)),
    "false/product-const": lambda: lemma(Eq(2 * Product(u(k), (k, 1, n)), Product(2 * u(k), (k, 1, n)))),
    "true/adagrad-sum": lambda: lemma(
        Sum(u(k) / sqrt(1 + Sum(u(j), (j, 1, k))), (k, 1, n)) <= 2 * sqrt(1 + Sum(u(j), (j, 1, n))), induction=n
    ),
    "false/bounded-gradient-sum": lambda: lemma(
        Sum(u(k) / sqrt(k), (k, 1, n)) <= 2 * c * sqrt(Sum(u(k) ** 2, (k, 1, n))), given=[for_all(u(k) <= c, k)]
    ),
    "false/contraction-with-a-long-step": lambda: lemma(
        norm(x - gamma * g) ** 2 <= (1 - gamma * mu) * dot(x, x),
        given=[dot(g, x) >= (mu * L * dot(x, x) + dot(g, g)) / (mu + L), gamma < 2 / L, mu <= L],
    ),
    "false/sum-from-zero-unevaluated": lambda: chain(Sum(sqrt(k), (k, 0, n - 1)), ">", 0),
    "true/decimal-square-unevaluated": lambda: chain((0.1 * a) ** 2, "<=", 0.01 * a**2),
    "true/last-digits?": lambda: chain(2**0.5 * a, "=", sqrt(2) * a),
    "true/well-clear-of-the-last-digits": lambda: chain(2**0.5 * a, "<", 3 * a / 2),
    "true/p-series": lambda: lemma(Sum(1 / k**2, (k, 1, oo)) <= 2),
    "true/harmonic-sum": lambda: lemma(Sum(1 / k, (k, 1, n)) <= 1 + log(n)),
    "true/root-sum": lambda: lemma(Sum(1 / sqrt(k), (k, 1, n)) <= 2 * sqrt(n)),
    "true/telescoping-fractions": lambda: lemma(Sum(1 / (k * (k + 1)), (k, 1, n)) <= 1),
    "true/weighted-geometric-series": lambda: lemma(Eq(Sum(k * a**k, (k, 1, oo)), a / (1 - a) ** 2), given=[a < 1]),
    "true/signed-geometric-sum": lambda: lemma(Eq(Sum(s**i, (i, 0, n - 1)) * (1 - s), 1 - s**n)),
    "true/descent-sum": lambda: lemma(Sum(v(k), (k, 1, n)) <= u(1), given=[for_all(u(k + 1) <= u(k) - v(k), k)]),
    "true/linear-rate": lambda: lemma(u(n) <= a ** (n - 1) * u(1), given=[for_all(u(k + 1) <= a * u(k), k)]),
    "true/product-of-contractions": lambda: lemma(
        Product(1 - u(k), (k, 1, n)) <= exp(-Sum(u(k), (k, 1, n))), given=[for_all(u(k) < 1, k)]
    ),
    "true/adagrad-logarithm": lambda: lemma(
        Sum(u(k) / (1 + Sum(u(j), (j, 1, k))), (k, 1, n)) <= log(1 + Sum(u(j), (j, 1, n)))
    ),
    "true/cauchy-schwarz-for-sums": lambda: lemma(
        Sum(r(k) * u(k), (k, 1, n)) ** 2 <= Sum(r(k) ** 2, (k, 1, n)) * Sum(u(k) ** 2, (k, 1, n))
    ),
    "true/log-to-a-base": lambda: lemma(log(1 + a, 4, evaluate=False) <= a),
    "true/bounded-wave": lambda: lemma(stays_bounded(cos(n - u(n + 1)), n)),
    "true/bernoulli": lambda: lemma((1 + a) ** n >= 1 + n * a),
    "true/e-as-a-limit": lambda: lemma(tends_to((1 + s / n) ** n, n, exp(s))),
    "true/cancelling-roots": lambda: lemma(tends_to(sqrt(n**2 + n) - n, n, Rational(1, 2))),
    "true/warm-up-schedule": lambda: lemma(summable(Piecewise((a, n <= 100), (a / n, True)) ** 2, n)),
    "true/squeezed": lambda: lemma(tends_to(u(n), n, 0), given=[for_all(u(k) <= c / k, k)]),
    "true/diverging": lambda: lemma(tends_to(Sum(1 / k, (k, 1, n)), n, oo)),
    "true/limit-at-zero": lambda: lemma(Eq(Limit(sin(t) / t, t, 0), 1)),
    "true/vector-equation": lambda: lemma(
        Eq(dot(h, h), dot(x, x) - 2 * gamma * dot(x, g) + gamma**2 * dot(g, g)), given=[Eq(h + gamma * g, x)]
    ),
    "true/vector-recursion": lambda: lemma(
        norm(x[n + 1] - x[n]) <= gamma * c,
        given=[for_all(Eq(x[k + 1], x[k] - gamma * g[k]), k), for_all(norm(g[k]) <= c, k)],
    ),
    "false/recursion-that-overshoots": lambda: lemma(
        abs(r(n + 1)) <= abs(r(n)), given=[for_all(Eq(r(k + 1), (1 - gamma) * r(k) + 1), k)]
    ),
    "true/tower-rule": lambda: lemma(
        Eq(expectation(expectation(dot(z + w, z + w), z), w), expectation(dot(z, z), z) + expectation(dot(w, w), w))
    ),
    "true/expectation-of-an-inequality": lambda: lemma(expectation(dot(z, z), z) <= c**2, given=[norm(z) <= c]),
    "true/expectation-of-a-projection": lambda: lemma(
        expectation(dot(x, z) ** 2, z) <= c * dot(x, x), given=[expectation(dot(z, z), z) <= c]
    ),
    "true/jensen-for-exp": lambda: lemma(expectation(exp(s + e), e) >= exp(s)),
    "true/cauchy-schwarz-for-noise": lambda: lemma(
        expectation(dot(z, w), [z, w]) ** 2 <= expectation(dot(z, z), z) * expectation(dot(w, w), w)
    ),
    "false/noises-of-one-list?": lambda: lemma(Eq(expectation(dot(z, w), [z, w]), 0)),
    "false/one-outcome-is-not-all": lambda: lemma(Implies(e > 0, expectation(abs(e), e) <= 0)),
    "false/vectors-in-a-witness": lambda: lemma(
        dot(x, g) ** 2 >= dot(x, x) * dot(g, g), witness={x: [1, 0], g: [0, 1]}
    ),
}


@pytest.mark.parametrize("name", LEMMAS)
def test_verdict(name):
    (evidence,) = sc.check(sc.claim("lemma")(LEMMAS[name])).instances[0].evidence
    right = "proved" if name.startswith("true/") else "refuted"
    assert evidence.verdict in ({right, "unknown"} if name.endswith("?") else {right}), evidence.reason
    assert "disagrees" not in evidence.reason


FILES = sorted(Path(__file__).with_name("known").glob("*.py"))
HARD = {claim.id: claim for file in FILES for claim in claims_in(load_file(file))}


@pytest.mark.parametrize("name", HARD)
def test_a_hard_lemma_never_gets_the_wrong_verdict(name):
    assert sc.check(HARD[name]).verdict in ("proved" if name.startswith("true/") else "refuted", "unknown")


def test_a_sequence_is_not_one_noise():
    with pytest.raises(sc.StochcheckError, match="its entries are different things"):
        lemma(Eq(expectation(dot(z[k], g), z), 0))
