"""The symbolic lemmas."""

from sympy import Eq, Function, Rational, Sum, symbols

import stochcheck as sc
from stochcheck_claims.scsg.setting import claim

q, c, L, ell, gamma, delta, eps, m, g, T, Delta = symbols("q c L l gamma delta epsilon m g T Delta", positive=True)
j, last = symbols("j N", integer=True, nonnegative=True)
i, n, M, k = symbols("i n M k", integer=True, positive=True)

# The two constraints on g_thres that survive in our copy, with m = n/b.
MOST_G = gamma * m ** Rational(1, 3) * eps**2 / (5 * L)
LEAST_G = 10 * ell**2 * gamma**2 / (m ** Rational(1, 3) * L * delta)


@claim(
    "lemmas/geometrization",
    "the analysis of SCSG that it builds on",
    r"\mathbb{E}[D_N - D_{N+1}] = \left(\frac1q - 1\right)(D_0 - \mathbb{E} D_N) "
    r"\quad\text{for } \mathbb{P}(N=j) = (1-q)q^j",
    expected="proved",
)
def geometrization() -> sc.Law:
    """For every partial sum, with its remainder. That this vanishes when E|D_N| is finite is not machine-checked."""
    D = Function("D", real=True)

    def mean(term: object) -> Sum:
        return Sum((1 - q) * q**j * term, (j, 0, last))

    remainder = (1 - q) * q**last * D(last + 1)
    return sc.lemma(
        Eq(mean(D(j) - D(j + 1)), (1 / q - 1) * (D(0) - mean(D(j))) - remainder), given=[q < 1], induction=last
    )


@claim(
    "lemmas/without-replacement",
    "the analysis of SCSG that it builds on",
    r"\mathbb{E}\Big\lVert \frac1k \sum_{i\in I} x_i\Big\rVert^2 = \frac{M-k}{(M-1)k}\cdot\frac1M\sum_i\lVert "
    r"x_i\rVert^2",
    expected="proved",
)
def without_replacement() -> sc.Law:
    """For M vectors that sum to 0, and k of them drawn without replacement.

    Q is the sum of their squares, and X that of their cross terms. Taken as given: one index is drawn with probability
    k/M, and two with probability k(k − 1)/(M(M − 1)).
    """
    Q, X = symbols("Q", nonnegative=True), symbols("X", real=True)
    expanded = (k / M * Q + k * (k - 1) / (M * (M - 1)) * X) / k**2
    return sc.chain(
        expanded, "=", (M - k) / ((M - 1) * k) * Q / M, "<=", Q / (M * k), given=[Eq(Q + X, 0), k <= M, M > 1]
    )


@claim(
    "lemmas/half-spaces",
    "the CNC condition that it builds on",
    r"|\varphi''| \le c|\varphi'|,\ \lVert z_i\rVert \le 1 \implies \frac1n\sum_i \langle v, \nabla f_i\rangle^2 "
    r"\ge (\lambda/c)^2",
    expected="proved",
)
def half_spaces() -> dict[str, sc.Law]:
    """Learning half-spaces has the CNC property, for a unit eigenvector v with eigenvalue λ = mean φ″⟨z, v⟩².

    Each term of λ is bounded by c|φ′⟨z, v⟩|, and the square of a mean by the mean of the squares. Summing the first
    over i is not machine-checked. The lemma does not cover an added regulariser.
    """
    (z, v), (first, second), a = sc.vectors("z v"), symbols("phi_1 phi_2", real=True), Function("a", real=True)
    given = [abs(second) <= c * abs(first), sc.dot(z, z) <= 1, Eq(sc.dot(v, v), 1)]
    return {
        "each term": sc.lemma(abs(second) * sc.dot(z, v) ** 2 <= c * abs(first) * abs(sc.dot(z, v)), given=given),
        "their mean": sc.lemma(Sum(a(i), (i, 1, n)) ** 2 <= n * Sum(a(i) ** 2, (i, 1, n)), induction=n),
    }


@claim(
    "lemmas/forced-step",
    "Section 6",
    r"\gamma \le \frac{\delta\,\epsilon^2 m^{2/3}}{50\,l^2}, \qquad mT "
    r"\ge \frac{500\,L\,l^2\Delta}{\delta^2\epsilon^4}",
    expected="proved",
)
def forced_step() -> dict[str, sc.Law]:
    """The two constraints on g_thres force γ ∝ ε². With T ≥ 2Δ/(δ g_thres), the inner steps then number ε⁻⁴."""
    given = [g >= LEAST_G, g <= MOST_G]
    step = gamma <= delta * eps**2 * m ** Rational(2, 3) / (50 * ell**2)
    return {
        "the step": sc.lemma(step, given=given),
        "the cost": sc.lemma(
            m * T >= 500 * L * ell**2 * Delta / (delta**2 * eps**4),
            given=[*given, 2 * Delta / (delta * g) <= T],
            via=[step],
        ),
    }
