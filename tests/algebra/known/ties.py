"""Ties to the noise, earlier steps, estimates and declarations.

An id starts with its truth, which is model-labelled. Any may stay open.
"""

from sympy import (
    Abs,
    Derivative,
    Eq,
    Function,
    Integral,
    Limit,
    Max,
    Min,
    Mod,
    Piecewise,
    Rational,
    Sum,
    cos,
    exp,
    oo,
    sin,
    sqrt,
    symbols,
)

import stochcheck as sc
from stochcheck import chain, dot, expectation, for_all, lemma, stays_bounded

a, b, c, gamma = symbols("a b c gamma", positive=True)

s, t, y, e = symbols("s t y e", real=True)

n, k, j, m = symbols("n k j m", integer=True, positive=True)

N, i = symbols("N i", integer=True, nonnegative=True)

u, r = (Function("u", positive=True), Function("r", real=True))

B = Function("B", integer=True, positive=True)

x, g, z, w = sc.vectors("x g z w")

E, R = (expectation, Rational)


@sc.claim("false/via-basel-large-n")
def f1():
    """The sum is over 1.64."""
    return lemma(Sum(1 / k**2, (k, 1, n)) <= R(3, 2) - 1 / n, given=[n >= 1000], via=[1 / n <= R(1, 1000)])


@sc.claim("false/via-basel-small-n")
def f2():
    return lemma(Sum(1 / k**2, (k, 1, n)) <= R(3, 2) - 1 / n, given=[n >= 100], via=[1 / n <= R(1, 100)])


@sc.claim("false/chain-burn-in")
def f3():
    """At n = 500 the second step says H <= 0."""
    H = Sum(1 / k, (k, 1, n))
    return chain(H + 500, "<=", H + n, "<=", 2 * n - 500, given=[n >= 500])


@sc.claim("false/via-monotone-reaches-eps")
def f4():
    """u = 1 breaks it."""
    return lemma(
        u(n) <= R(1, 100),
        given=[for_all(u(k + 1) <= u(k), k), n >= 1000],
        via=[1 / n <= R(1, 1000)],
        example={n: 1000, u: lambda k: 1 / k},
    )


@sc.claim("false/via-stepsizes-sum")
def f5():
    """The sum is about 2 sqrt(n)."""
    return lemma(Sum(1 / sqrt(k), (k, 1, n)) <= n / 1000, given=[n >= 10**6], via=[sqrt(n) >= 1000], example={n: 10**6})


@sc.claim("false/reused-minibatch")
def f6():
    """It is E|z|^2."""
    return lemma(Eq(E(dot(z[k + 1], z[k]), z[k]), 0), given=[Eq(z[k + 1], z[k])])


@sc.claim("false/antithetic-variance")
def f7():
    """The left side is 0."""
    return lemma(E(dot(z[1] + z[2], z[1] + z[2]), z[1]) >= E(dot(z[1], z[1]), z[1]), given=[Eq(z[2], -z[1])])


@sc.claim("false/autoregressive-noise")
def f8():
    return lemma(Eq(E(r(n + 1) * r(n), r(n)), 0), given=[for_all(Eq(r(k + 1), r(k) / 2), k)])


@sc.claim("false/adaptive-batch-size")
def f9():
    """m = 4 if e = 1, and m = 1 if e = -1."""
    return lemma(Eq(E(e / m, e), 0), given=[m >= (1 + e) ** 2])


@sc.claim("false/integer-defined-by-noise")
def f10():
    """e = 2 or -1, with chances 1/3 and 2/3, gives 2."""
    return lemma(Eq(E(m * e, e), 0), given=[Eq(m, 1 + e**2)])


@sc.claim("false/relu-equation-held-fixed")
def f11():
    """y is a function of e, and not its mean."""
    return lemma(E(Max(0, e), e) <= 2 * y, given=[Eq(Max(0, e), 2 * y)])


@sc.claim("false/partial-expectation-is-total")
def f12():
    """With t in {-1, 0, 1}, at the outcome 0."""
    f = sqrt(1 + e**2 + t**2)
    return lemma(E(f, [e, t]) <= E(f, e), given=[Eq(E(t**3, t), 0)])


@sc.claim("false/partial-expectation-vectors")
def f13():
    """w may be 0 at this outcome."""
    return lemma(E(dot(z, w) ** 2, [z, w]) <= E(dot(z, w) ** 2, z))


@sc.claim("true/chain-step-without-expectation")
def t16():
    """|g| = |E(g + z)| <= c."""
    return chain(dot(g, g) - E(dot(z, z), z), "<=", dot(g, g), "<=", c**2, given=[dot(g + z, g + z) <= c**2])


@sc.claim("true/chain-upper-bound-of-noise")
def t17():
    return chain(E(e, e), "=", 0, "<=", s, given=[e <= s])


@sc.claim("true/derivative-of-defined")
def t18():
    return lemma(Eq(Derivative(y, s), a * s), given=[Eq(y, a * s**2 / 2)])


@sc.claim("false/defined-is-concave")
def f19():
    return lemma(Derivative(y, s, 2) <= 0, given=[Eq(y, s**2)])


@sc.claim("true/limit-of-defined-step")
def t20():
    return lemma(Eq(Limit(gamma, n, oo), 0), given=[Eq(gamma, 1 / sqrt(n))])


@sc.claim("false/defined-stays-bounded")
def f21():
    return lemma(stays_bounded(y, n), given=[Eq(y, n**2)])


@sc.claim("true/integral-of-defined")
def t22():
    return lemma(Eq(Integral(y, (t, 0, 1)), R(1, 2)), given=[Eq(y, t)])


@sc.claim("true/gaussian-integral-lower")
def t23():
    return lemma(Integral(exp(-(t**2)), (t, 0, a)) >= R(1, 2), given=[a >= 1])


@sc.claim("true/gradient-flow-integral")
def t24():
    return lemma(Eq(Integral(exp(-a * t), (t, 0, b)), (1 - exp(-a * b)) / a))


@sc.claim("true/huber-is-integral-of-clip")
def t25():
    return lemma(Eq(Integral(Min(1, t), (t, 0, a)), a - R(1, 2)), given=[a >= 1])


@sc.claim("true/hinge-area")
def t26():
    return lemma(Integral(Max(0, 1 - t), (t, 0, a)) > 0)


@sc.claim("true/softplus-area")
def t27():
    """Over [0, 1] alone it is 0.38."""
    return lemma(Integral(1 / (1 + exp(t)), (t, 0, a)) >= R(1, 4), given=[a >= 1])


@sc.claim("true/holder-derivative")
def t28():
    return lemma(Eq(Derivative(s * sqrt(Abs(s)), s), 3 * sqrt(Abs(s)) / 2))


@sc.claim("true/chain-rule-fast-wave")
def t29():
    return lemma(Eq(Derivative(sin(2**n * s), s), 2**n * cos(2**n * s)))


@sc.claim("true/series-doubling-epoch")
def t30():
    return lemma(Sum(Piecewise((1 / k, (k > n) & (k <= 2 * n)), (0, True)), (k, 1, oo)) >= R(1, 2))


@sc.claim("true/series-gaussian-weights")
def t31():
    return lemma(Sum(exp(-((k - n) ** 2)), (k, 1, oo)) >= 1)


@sc.claim("true/series-of-restarts")
def t32():
    return lemma(Sum(Piecewise((1 / k**2, Eq(Mod(k, n), 0)), (0, True)), (k, 1, oo)) >= 1 / n**2)


@sc.claim("true/batch-squares-gap")
def t33():
    return lemma(B(k) ** 2 >= 16, given=[B(k) ** 2 >= 10])


@sc.claim("true/batch-pairs-whole")
def t34():
    return lemma(Eq(Mod(B(k) * (B(k) + 1), 2), 0, evaluate=False))


@sc.claim("true/batch-log-gap")
def t35():
    """B >= 3, since 2^2 < 5."""
    return lemma(1 / B(k) <= R(1, 3) + a, given=[B(k) ** 2 >= 5])


@sc.claim("true/witness-negative-at-zero")
def t36():
    return lemma(Sum(u(k - 1), (k, 1, n)) >= u(n - 1), witness={n: 2, u: lambda k: 2 * k - 1})


@sc.claim("true/witness-symbolic-start")
def t37():
    return lemma(Sum(u(i), (i, N, N + n)) >= u(N + n), witness={N: 0, n: 1, u: lambda k: 2 * k - 1})


@sc.claim("false/underflow-rate")
def f38():
    """e^-1000 is 2^-1443."""
    return chain(exp(-0.1 * 10**4) * a, "<=", a / 2**2000)


@sc.claim("true/underflow-positive")
def t39():
    return chain(0, "<", ((1 - gamma) ** n).subs({gamma: 0.1, n: 10**4}) * a)
