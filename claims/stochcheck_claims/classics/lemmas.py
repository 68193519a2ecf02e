"""Steps that turn up in most convergence proofs, and slips that are easy to make in them."""

import sympy
from sympy import Function, Rational, Sum, sqrt, symbols

import stochcheck as sc
from stochcheck_claims.classics import KNOWN_FALSE

a, b, x = sc.vectors("a b x")
n, k = symbols("n k", integer=True, positive=True)
eps, L, gamma, c, d, K, p, beta = symbols("epsilon L gamma c d K p beta", positive=True)
u = Function("u", nonnegative=True)


@sc.claim(
    "classics/lemmas/young",
    statement=r"\langle a, b\rangle \le \frac{\lVert a\rVert^2}{2\epsilon} + \frac{\epsilon \lVert b\rVert^2}{2}",
    expected="proved",
)
def young() -> sc.Law:
    """Young's inequality for inner products, in every dimension."""
    return sc.lemma(sc.dot(a, b) <= sc.dot(a, a) / (2 * eps) + eps * sc.dot(b, b) / 2)


@sc.claim(
    "classics/lemmas/young-slip",
    statement=r"\lVert a+b\rVert^2 \le (1+\epsilon)\lVert a\rVert^2 + \lVert b\rVert^2/\epsilon "
    r"\quad\text{for small } \epsilon",
    expected="refuted",
    note=KNOWN_FALSE,
    correction="classics/lemmas/square-of-a-sum",
)
def young_slip() -> sc.Law:
    """The second factor must be 1 + 1/ε, however small ε is."""
    return sc.lemma(sc.dot(a + b, a + b) <= (1 + eps) * sc.dot(a, a) + sc.dot(b, b) / eps, given=[eps <= 0.1])


@sc.claim(
    "classics/lemmas/square-of-a-sum",
    statement=r"\lVert a+b\rVert^2 \le (1+\epsilon)\lVert a\rVert^2 + (1+1/\epsilon)\lVert b\rVert^2",
    expected="proved",
)
def square_of_a_sum() -> sc.Law:
    """The weighted bound on a squared sum."""
    return sc.lemma(sc.dot(a + b, a + b) <= (1 + eps) * sc.dot(a, a) + (1 + 1 / eps) * sc.dot(b, b))


@sc.claim(
    "classics/lemmas/cauchy-schwarz",
    statement=r"\Big\lVert \sum_{k=1}^n x_k\Big\rVert^2 \le n \sum_{k=1}^n \lVert x_k\rVert^2",
    expected="proved",
)
def cauchy_schwarz() -> sc.Law:
    """For any number of vectors, in any dimension."""
    total = Sum(x[k], (k, 1, n))
    return sc.lemma(sc.dot(total, total) <= n * Sum(sc.dot(x[k], x[k]), (k, 1, n)), induction=n)


@sc.claim(
    "classics/lemmas/descent",
    statement=r"0 < \gamma \le 1/L \implies -\gamma + L\gamma^2/2 \le -\gamma/2",
    expected="proved",
)
def descent() -> sc.Law:
    """The step-size condition of the descent lemma."""
    return sc.lemma(-gamma + L * gamma**2 / 2 <= -gamma / 2, given=[gamma <= 1 / L])


@sc.claim(
    "classics/lemmas/chung-step",
    statement=r"u_n \le \frac{K}{n},\ u_{n+1} \le \left(1-\frac{c}{n}\right)u_n + \frac{d}{n^2},\ K "
    r"\ge \frac{d}{c-1} \implies u_{n+1} \le \frac{K}{n+1}",
    expected="proved",
)
def chung_step() -> sc.Law:
    """The induction step behind the 1/n rate, for n ≥ c > 1."""
    given = [c > 1, n >= c, d / (c - 1) <= K, u(n) <= K / n, u(n + 1) <= (1 - c / n) * u(n) + d / n**2]
    return sc.lemma(u(n + 1) <= K / (n + 1), given=given)


@sc.claim(
    "classics/lemmas/chung-boundary",
    statement=r"c \ge 1,\ u_{n+1} \le (1-c/n)\,u_n + 1/n^2 \implies u_n = O(1/n)",
    expected="refuted",
    note=KNOWN_FALSE,
    correction="classics/lemmas/chung-step",
)
def chung_boundary() -> sc.Law:
    """At c = 1 a logarithm appears."""
    v = Function("u", real=True)
    given = [
        c >= 1,
        sc.for_all(v(n + 1) <= (1 - c / n) * v(n) + 1 / n**2, n, start=2),
        sc.for_all(v(n) >= 0, n, start=2),
    ]
    return sc.lemma(
        sc.stays_bounded(n * v(n), n), given=given, witness={c: 1, v: lambda n: sympy.harmonic(n - 1) / (n - 1)}
    )


@sc.claim("classics/lemmas/power-sum", statement=r"\sum_{k=1}^n k^{-p} \le \frac{n^{1-p}}{1-p}", expected="proved")
def power_sum() -> sc.Law:
    """For every p between 0 and 1."""
    by_integral = sc.facts.integral_comparison(lambda t: t**-p, lambda t: t ** (1 - p) / (1 - p), (k, 1, n))
    return sc.lemma(Sum(k**-p, (k, 1, n)) <= n ** (1 - p) / (1 - p), given=[p < 1], using=[by_integral])


@sc.claim(
    "classics/lemmas/weighted-geometric",
    statement=r"\sum_{k=1}^n \frac{\beta^{n-k}}{\sqrt{k}} \le \frac{1}{(1-\beta)\sqrt{n}}",
    expected="refuted",
    note=KNOWN_FALSE,
)
def weighted_geometric() -> sc.Law:
    """A tempting bound for momentum sums. Earlier terms have larger 1/√k, so it needs a constant factor."""
    return sc.lemma(
        Sum(beta ** (n - k) / sqrt(k), (k, 1, n)) <= 1 / ((1 - beta) * sqrt(n)), given=[beta < 1], induction=n
    )


@sc.claim(
    "classics/lemmas/robbins-siegmund-slip",
    statement=r"\sum \gamma_n = \infty,\ \sum \gamma_n u_n < \infty \implies u_n \to 0",
    expected="refuted",
    note=KNOWN_FALSE,
)
def robbins_siegmund_slip() -> sc.Law:
    """Only the lower limit need be 0. Here the steps are 1/n for even n and 1/n² for odd n, and u marks the odd."""
    steps, v = Function("gamma", real=True), Function("u", real=True)
    given = [sc.for_all((steps(n) > 0) & (v(n) >= 0), n), ~sc.summable(steps(n), n), sc.summable(steps(n) * v(n), n)]

    def odd(n: sympy.Expr) -> sympy.Expr:
        return Rational(1, 2) - (-1) ** n / 2

    return sc.lemma(
        sc.tends_to(v(n), n, 0), given=given, witness={v: odd, steps: lambda n: (1 - odd(n)) / n + odd(n) / n**2}
    )
