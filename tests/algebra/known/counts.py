"""Random counts, large decimals and lifted kinks.

An id starts with its truth, which is model-labelled. Any may stay open.
"""

from sympy import (
    Derivative,
    Eq,
    Function,
    Implies,
    Ne,
    Piecewise,
    Sum,
    exp,
    oo,
    sqrt,
    symbols,
)

import stochcheck as sc
from stochcheck import chain, dot, for_all, lemma, tends_to
from stochcheck import expectation as E

a, b, c, gamma, L = symbols("a b c gamma L", positive=True)

s, t, y, e = symbols("s t y e", real=True)

n, k, j, m = symbols("n k j m", integer=True, positive=True)

u, r = (Function("u", positive=True), Function("r", real=True))

x, g, z, w = sc.vectors("x g z w")


def POS():
    return for_all(u(k) > 0, k)


@sc.claim("false/random-horizon-sum")
def _1():
    return lemma(Eq(E(Sum(e, (k, 1, n)), e), 0), given=[n <= 3 + e])


@sc.claim("false/random-horizon-explicit")
def _2():
    return lemma(Eq(E(n * e, e), 0), given=[n <= 3 + e], induction=n)


@sc.claim("false/random-horizon-second-moment")
def _5():
    return lemma(Eq(E(Sum(e**2, (k, 1, n)), e), E(n, e) * E(e**2, e)), given=[n * e**2 <= c])


@sc.claim("false/random-horizon-is-its-mean")
def _6():
    return lemma(Eq(E(Sum(1, (k, 1, n)), e), n), given=[n <= 3 + e])


@sc.claim("false/induction-one-outcome")
def _9():
    return lemma(Implies(e**2 <= 1, E(e**2, e) <= 1), given=[e**2 <= n], induction=n)


@sc.claim("true/momentum-cubed")
def _11():
    return lemma(a / (1 - 0.9999) ** 3 <= b, given=[10**12 * a <= b])


@sc.claim("false/momentum-cubed-strict")
def _12():
    return lemma(a > 10**12, given=[a >= 1 / (1 - 0.9999) ** 3])


@sc.claim("true/exp-twenty")
def _15():
    return chain(exp(0.1 * 200) * a, "=", exp(20) * a)


@sc.claim("true/root-of-horizon")
def _17():
    return chain(a * 1000000000000000.0**0.5, "=", a * sqrt(10**15))


@sc.claim("true/horizon-eight-nines")
def _18():
    return lemma(a >= 10**8, given=[a >= 1 / (1 - 0.99999999)])


PHI = Piecewise(((exp(s) - 1) / s, Ne(s, 0)), (1, True))


@sc.claim("false/summed-zero-one-loss-is-flat")
def _31():
    return lemma(Eq(Sum(Derivative(Piecewise((1, s * r(k) <= 0), (0, True)), s), (k, 1, n)), 0))


@sc.claim("false/summed-hinge-differentiable")
def _32():
    return lemma(Sum(Derivative(Piecewise((k - s, s < k), (0, True)), s), (k, 1, n)) <= 0)


@sc.claim("true/vector-diverges")
def _34():
    return lemma(tends_to(x - n * gamma * g, n, oo), given=[dot(g, g) > 0])
