"""Recursions, lifted conditions, loose variables and lost digits.

An id starts with its truth, which is model-labelled. Any may stay open.
"""

import sympy
from sympy import (
    Abs,
    Derivative,
    Eq,
    Function,
    Implies,
    Integral,
    Max,
    Ne,
    Piecewise,
    Rational,
    Sum,
    exp,
    log,
    sqrt,
    symbols,
)

import stochcheck as sc
from stochcheck import dot, expectation, for_all, lemma, norm, stays_bounded, summable, tends_to

a, b, c, gamma, L = symbols("a b c gamma L", positive=True)

s, t, y, e = symbols("s t y e", real=True)

p = symbols("p", nonnegative=True)

n, k, j = symbols("n k j", integer=True, positive=True)

u, v = (Function("u", positive=True), Function("v", positive=True))

d, f = (Function("d", nonnegative=True), Function("f", nonnegative=True))

r = Function("r", real=True)

x, g, z, w = sc.vectors("x g z w")


def one_if(condition):
    return Piecewise((1, condition), (0, True))


@sc.claim("true/descent-decrease-vanishes")
def _1():
    return lemma(tends_to(d(n), n, 0), given=[for_all(Eq(f(k + 1), f(k) - gamma * d(k)), k)])


@sc.claim("true/descent-decrease-summable")
def _2():
    return lemma(summable(v(n), n), given=[for_all(Eq(u(k + 1), u(k) - v(k)), k)])


@sc.claim("true/constant-decrease-is-zero")
def _3():
    return lemma(Eq(p, 0), given=[for_all(Eq(f(k + 1), f(k) - p), k)])


@sc.claim("true/descent-telescoped")
def _4():
    return lemma(gamma * Sum(d(k), (k, 1, n)) <= f(1), given=[for_all(Eq(f(k + 1), f(k) - gamma * d(k)), k)])


@sc.claim("true/gradient-vanishes")
def _5():
    return lemma(tends_to(g[n], n, 0), given=[for_all(Eq(f(k + 1), f(k) - dot(g[k], g[k]) / (2 * L)), k)])


@sc.claim("true/root-recursion-defined")
def _6():
    return lemma(Eq(p, 0), given=[for_all(Eq(r(k + 1), sqrt(r(k) ** 2 - p)), k)])


@sc.claim("true/positive-affine-recursion")
def _7():
    """Otherwise the iterates fall to the negative fixed point."""
    return lemma(s >= 0, given=[for_all(Eq(u(k + 1), u(k) / 2 + s), k)])


@sc.claim("true/steps-must-be-summable")
def _8():
    return lemma(a > 1, given=[for_all(Eq(u(k + 1), u(k) - c / k**a), k)])


@sc.claim("false/momentum-pair-bounded")
def _9():
    return lemma(stays_bounded(u(n), n), given=[for_all(Eq(u(k + 1), v(k) + 1), k), for_all(Eq(v(k + 1), u(k) + 1), k)])


@sc.claim("true/tail-probabilities")
def _10():
    return lemma(Sum(expectation(one_if(Abs(e) >= k), e), (k, 1, n)) <= expectation(Abs(e), e))


@sc.claim("false/clipped-noise-unbiased")
def _11():
    return lemma(Eq(Sum(expectation(Piecewise((e, Abs(e) <= k), (0, True)), e), (k, 1, n)), 0))


@sc.claim("false/clipped-vector-noise-unbiased")
def _12():
    clipped = Piecewise((dot(g, z[k]), norm(z[k]) <= c), (0, True))
    return lemma(Eq(Sum(expectation(clipped, z[k]), (k, 1, n)), 0))


@sc.claim("true/chebyshev-summed")
def _13():
    return lemma(Sum(expectation(one_if(Abs(e) >= k), e), (k, 1, n)) <= Sum(expectation(e**2, e) / k**2, (k, 1, n)))


@sc.claim("true/indicator-double-sum")
def _14():
    return lemma(Eq(Sum(u(k) * Sum(one_if(j <= k), (j, 1, n)), (k, 1, n)), Sum(k * u(k), (k, 1, n))))


@sc.claim("true/layer-cake")
def _15():
    return lemma(Integral(expectation(one_if(Abs(e) > t), e), (t, 0, 1)) <= expectation(Abs(e), e))


@sc.claim("false/kronecker-double-sum")
def _16():
    """The left side is the sum of u, which is positive; the right says each inner sum is 0 or n."""
    inner = Sum(one_if(Eq(j, k)), (j, 1, 2))
    return lemma(Eq(Sum(u(k) * inner**2, (k, 1, 2)), 2 * Sum(u(k) * inner, (k, 1, 2))))


@sc.claim("false/centred-errors-uncorrelated")
def _17():
    """z[2] = -z[1], as in sampling without replacement."""
    return lemma(Eq(expectation(dot(z[1], z[2]), z[1]), 0), given=[Eq(Sum(z[k], (k, 1, n)), 0), n >= 2])


@sc.claim("false/shared-noise-uncorrelated")
def _18():
    return lemma(Eq(expectation(dot(z[1], z[2]), z[1]), 0), given=[for_all(Eq(z[k], w), k)])


@sc.claim("false/index-chosen-by-noise")
def _19():
    """e = -1/2 or 1/2, and k = 1 or 2."""
    return lemma(Eq(expectation(u(k) * e, e), 0), given=[k > e + 1, k <= e + 2])


@sc.claim("false/adaptive-step-by-implies")
def _20():
    return lemma(Implies(Eq(gamma, 1 / sqrt(1 + e**2)), Eq(expectation(gamma * e, e), 0)))


@sc.claim("true/noise-named-by-summation-index")
def _21():
    return lemma(Eq(expectation(Sum(dot(g, z[k]), (k, 1, n)), z[k]), 0))


@sc.claim("true/sgd-step-by-definition")
def _22():
    return lemma(
        Eq(expectation(dot(w, w), z), norm(x - gamma * g) ** 2 + gamma**2 * expectation(dot(z, z), z)),
        given=[Eq(w, x - gamma * (g + z))],
    )


@sc.claim("true/chain-rule-two-definitions")
def _23():
    return lemma(Eq(Derivative(y, s), 4 * s + 4), given=[Eq(y, 2 * t), Eq(t, (s + 1) ** 2)])


@sc.claim("false/step-two-definitions-bounded")
def _24():
    return lemma(stays_bounded(1 / gamma, n), given=[Eq(gamma, 1 / b), Eq(b, sqrt(n))])


@sc.claim("false/step-implicit-bounded")
def _25():
    return lemma(stays_bounded(1 / gamma, n), given=[Eq(gamma * sqrt(n), 1)])


@sc.claim("false/step-sum-two-definitions")
def _26():
    return lemma(Eq(Sum(gamma, (k, 1, n)), n * gamma), given=[Eq(gamma, 1 / b), Eq(b, L * k)])


@sc.claim("true/loose-index-with-via")
def _27():
    return lemma(Sum(u(k) ** 2, (k, 1, n)) <= n * c**2, given=[u(k) <= c], via=[u(k) ** 2 <= c**2])


@sc.claim("false/limit-value-bounds-base")
def _28():
    return lemma(b <= 2, given=[tends_to(u(n), n, exp(5 * c * log(b))), c <= 1, 2 * c >= 1])


@sc.claim("true/limit-is-a-power")
def _29():
    return lemma(tends_to(2 * a**b + 1 / n, n, 2 * a**b))


@sc.claim("true/limit-is-a-geometric-sum")
def _30():
    return lemma(tends_to((1 - a**n) / (1 - a) * c**b, n, c**b / (1 - a)), given=[a < 1])


@sc.claim("true/averaging-horizon")
def _32():
    return lemma(n >= 1 / (1 - 0.99999), given=[n >= 100000])


@sc.claim("false/averaging-horizon-strict")
def _33():
    return lemma(a > 100000, given=[a >= 1 / (1 - 0.99999)])


@sc.claim("true/bias-correction")
def _34():
    beta = 0.999999
    return lemma(Eq((1 - beta**2) * s / (1 - beta), (1 + beta) * s))


@sc.claim("true/coefficient-of-expansion")
def _35():
    return lemma(Eq(sympy.expand((1 - gamma * L) ** 2).coeff(gamma, 1), -2 * L))


@sc.claim("true/substituted-product")
def _36():
    return lemma(Eq((1 - gamma * L / 2).subs(gamma * L, 1), Rational(1, 2)))


@sc.claim("false/no-linear-term")
def _37():
    return lemma(Eq(((a + b) * (a + c)).expand().coeff(a, 1), 0))


@sc.claim("true/gradient-by-diff")
def _38():
    return lemma(Eq(sympy.diff(L * (a - b) ** 2 / 2, a).subs(a, b + 1), L))


@sc.claim("true/nonzero-slope-hypothesis")
def _39():
    """A hypothesis is defined, so s is not 0."""
    return lemma(s > 0, given=[Ne(Derivative(Piecewise((0, s <= 0), (s + 1, True)), s), 0)])


@sc.claim("true/squared-hinge-derivative")
def _40():
    return lemma(Eq(Derivative(Max(0, 1 - s) ** 2, s), -2 * Max(0, 1 - s)))
