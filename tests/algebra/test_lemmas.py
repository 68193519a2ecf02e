import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Eq, Function, Rational, Sum, exp, log, sqrt, symbols

import stochcheck as sc
from stochcheck.algebra import timeouts
from stochcheck.fingerprint import fingerprint

x, y = symbols("x y", real=True)
a, b, r = symbols("a b r", positive=True)
n, k = symbols("n k", integer=True, positive=True)
u, v, w = sc.vectors("u v w")
seq = Function("s", positive=True)


def judged(law):
    return law.judge([], 0)


mu = symbols("mu", nonnegative=True)

PROVED = {
    "a geometric limit": sc.lemma(sc.tends_to(n * (1 - a) ** n, n, 0), given=[a < 1]),
    "a limit with parameters": sc.lemma(sc.tends_to(x + y * (a * n + 1) / (b * n + r), n, x + y * a / b)),
    "a geometric series": sc.lemma(Sum(a**k, (k, 0, n)) <= 1 / (1 - a), given=[a < 1]),
    "a Bertrand series": sc.lemma(sc.summable(1 / (n * log(n + 1) ** 2), n)),
    "a telescoping sum": sc.lemma(Sum(seq(k) - seq(k + 1), (k, 1, n)) <= seq(1)),
    "an unrolled recursion": sc.lemma(
        seq(n) <= seq(1) / 2 ** (n - 1), given=[sc.for_all(seq(k + 1) <= seq(k) / 2, k)], induction=n
    ),
    "triangle inequality": sc.lemma(sc.norm(u + v) <= sc.norm(u) + sc.norm(v)),
    "radicals": sc.lemma(sqrt(a * b) <= (a + b) / 2),
    "closed sum": sc.lemma(Eq(Sum(k, (k, 1, n)), n * (n + 1) / 2)),
    "trigonometric identity": sc.lemma(Eq(sympy.sin(x) ** 2 + sympy.cos(x) ** 2, 1)),
    "Young": sc.lemma(a * b <= a**3 / 3 + 2 * b ** Rational(3, 2) / 3, using=[sc.facts.young(a, b, 3)]),
    "Jensen": sc.lemma(
        log(a) + log(b) <= 2 * log(a / 2 + b / 2), using=[sc.facts.jensen(lambda t: -log(t), [0.5, 0.5], [a, b])]
    ),
    "exponential": sc.lemma(1 - a <= exp(-a), using=[sc.facts.exponential(-a)]),
    "zero-mean terms": sc.lemma(sc.expectation(sc.dot(u + w, u + w), w) >= sc.dot(u, u)),
    "guarded division": sc.lemma((x**2 - 1) / (x - 1) >= x, given=[sympy.Ne(x, 1)]),
    "symbols with no assumptions": sc.lemma(sympy.Symbol("z") ** 2 + 1 >= 2 * sympy.Symbol("z")),
}
REFUTED = {
    "needs two dimensions": sc.lemma(sc.dot(u, v) ** 2 >= sc.dot(u, u) * sc.dot(v, v)),
    "only on a small scale": sc.lemma(a**2 >= a / 10**5),
    "only in a narrow gap": sc.lemma((x - Rational(737, 100)) ** 2 >= Rational(1, 10**6)),
    "true for the first n": sc.lemma(Sum(1 / k, (k, 1, n)) <= 3, induction=n),
    "a sequence": sc.lemma(Sum(seq(k), (k, 1, n)) ** 2 <= Sum(seq(k) ** 2, (k, 1, n))),
    "a second moment": sc.lemma(sc.expectation(sc.dot(u + w, u + w), w) <= sc.dot(u, u)),
}
UNKNOWN = {
    "true, but beyond the rules": (sc.lemma(sympy.sin(a) >= a - a**3 / 6), "does not follow"),
    "true, but the induction is too weak": (
        sc.lemma(sympy.Product(1 + seq(k) / 2**k, (k, 1, n)) <= 3, given=[sc.for_all(seq(k) <= 1, k)], induction=n),
        "step was not decided",
    ),
    "true, but a step on the way is false": (
        sc.lemma(sympy.sin(a) >= a - a**3 / 6, via=[a >= 1]),
        "the proof and not the lemma",
    ),
    "outside the language": (sc.lemma(sympy.erf(x) <= x**2 + 1), "erf, in erf(x), is outside"),
    "decided by sympy": (sc.lemma(a > 0), "evaluate=False"),
    "a hypothesis on an index": (sc.lemma(Sum(seq(k), (k, 1, n)) <= n, given=[seq(k) <= 1]), "lacks sc.for_all"),
    "hypotheses that no finite check contradicts": (
        sc.lemma(seq(2) <= seq(1), given=[sc.for_all(seq(k + 1) <= seq(k) - 1, k)]),
        "contradict",
    ),
    "division by what may be 0": (sc.lemma((x**2 - 1) / (x - 1) >= x), "not known to be defined"),
    "root of what may be negative": (sc.lemma(sqrt(x) * sqrt(y) <= (x**2 + y**2 + 2) / 2), "not known to be defined"),
    "side condition of a fact": (
        sc.lemma(
            a * b <= a**r / r + b ** (r / (r - 1)) * (r - 1) / r, given=[r > 1], using=[sc.facts.young(a, b, r / 2)]
        ),
        "Young's inequality needs",
    ),
    "contradictory hypotheses": (sc.lemma(x > 5, given=[x > 1, x < 0]), "contradict"),
    "a witness that breaks a hypothesis": (
        sc.lemma(sympy.sin(x) >= x - x**3 / 6, given=[x > 0], witness={x: -1}),
        "not confirmed",
    ),
    "a witness outside the domain": (sc.lemma(sympy.sin(a) >= a - a**3 / 6, witness={a: -1}), "not confirmed"),
}


@pytest.mark.parametrize("name", PROVED)
def test_proved(name):
    evidence = judged(PROVED[name])
    assert (evidence.verdict, bool(evidence.rests_on)) == ("proved", True), evidence.reason


@pytest.mark.parametrize("name", REFUTED)
def test_refuted(name):
    evidence = judged(REFUTED[name])
    assert (evidence.verdict, bool(evidence.witness)) == ("refuted", True), evidence.reason


@pytest.mark.parametrize("name", UNKNOWN)
def test_unknown(name):
    law, reason = UNKNOWN[name]
    evidence = judged(law)
    assert evidence.verdict == "unknown"
    assert reason in evidence.reason


@pytest.mark.parametrize(
    "statement",
    [
        sc.tends_to(1 / (1 + mu * n), n, 0),
        sc.stays_bounded(n / (1 + mu * n), n),
        sc.tends_to(1 / (1 + (a - 1) ** 2 * n), n, 0),
        sc.tends_to(1 / (1 + (a * n - b * sqrt(n**2 + 1)) ** 2), n, 0),
        sc.tends_to(1 / (1 + n * log(a + 1 / n) ** 2), n, 0),
        sc.tends_to((1 - mu / (1 + mu)) ** n, n, 0),
        sc.summable(n**-1 * (1 + mu) ** -n, n),
        Eq(sympy.Limit(1 / (1 + mu * n), n, sympy.oo), 0),
    ],
    ids=str,
)
def test_a_limit_that_fails_for_one_value_of_a_parameter_is_not_proved(statement):
    assert judged(sc.lemma(statement)).verdict != "proved"


def test_a_concave_function_cannot_be_passed_off_as_convex():
    assert judged(sc.lemma(log(a) >= a - 1, using=[sc.facts.tangent(log, 1, a)])).verdict == "refuted"


def test_a_chain_names_its_first_false_step():
    evidence = judged(sc.chain((x + y) ** 2, "=", x**2 + 2 * x * y + y**2, "<=", x**2 + y**2, "<=", 0))
    assert "step 2 of 3" in evidence.reason
    assert [step.verdict for step in evidence.steps] == ["proved", "refuted"]


@settings(max_examples=40)
@given(*[st.integers(-4, 4)] * 3)
def test_quadratic_forms_against_their_discriminant(p, q, s):
    form = p * sc.dot(u, u) + q * sc.dot(u, v) + s * sc.dot(v, v)
    truth = p >= 0 and s >= 0 and q * q <= 4 * p * s
    assert judged(sc.lemma(sympy.Ge(form, 0, evaluate=False))).verdict == ("proved" if truth else "refuted")


def test_a_hang_ends_in_none(monkeypatch):
    def hang():
        while True:
            pass

    monkeypatch.setattr(timeouts, "SECONDS", 0.05)
    assert timeouts.attempt(hang) is None
    assert timeouts.attempt(lambda: 7) == 7


@pytest.mark.parametrize(
    ("statement", "message"), [(x == y, "sympy.Eq"), (x + 1, "relations"), (u <= v, "compares vectors")]
)
def test_bad_lemma(statement, message):
    with pytest.raises(sc.StochcheckError, match=message):
        sc.lemma(statement)


def test_two_symbols_of_one_name_are_an_error():
    with pytest.raises(sc.StochcheckError, match="both named a"):
        sc.lemma(a <= sympy.Symbol("a", real=True))


def test_a_proof_lists_the_independence_that_it_assumed():
    evidence = judged(sc.lemma(Eq(sc.expectation(a * sc.dot(u, w), w), 0)))
    assert "the independence of w from a, u" in evidence.rests_on


def test_the_statement_is_shown_as_read():
    (step,) = judged(sc.chain(0.1 * a + 0.2 * a, "<=", a / 3.0)).steps
    assert step.statement == r"\frac{3}{10} a \leq \frac{1}{3} a"


def test_an_example_shows_that_hypotheses_can_be_met():
    given = [Eq(exp(x), 7)]
    assert "example=" in judged(sc.lemma(x > 1, given=given)).remedy
    assert judged(sc.lemma(x > 1, given=given, example={x: log(7)})).verdict == "proved"


def test_the_cache_knows_what_was_declared_of_a_sequence():
    def key(**declared):
        term = Function("u", **declared)(k)
        return fingerprint(sc.lemma((term + 1) ** 2 >= 1 + term**2))

    assert key(positive=True) == key(positive=True) != key(real=True)


def test_a_fact_cannot_capture_the_index_of_its_sum():
    with pytest.raises(sc.StochcheckError, match="its index k"):
        sc.facts.integral_comparison(lambda t: k / sqrt(t), lambda t: 2 * k * sqrt(t), (k, 1, n))
