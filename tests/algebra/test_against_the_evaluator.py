import runpy
from collections import Counter
from fractions import Fraction
from pathlib import Path

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import stochcheck as sc
from stochcheck.algebra.evaluator import numbers
from stochcheck.algebra.evaluator.evaluate import Evaluator
from stochcheck.algebra.evaluator.model import Model
from stochcheck.algebra.language import decimals, reading
from stochcheck.algebra.prover import tactics

GRAMMAR = runpy.run_path(str(Path(__file__).with_name("grammar.py")))


def test_a_slice_of_the_grammar():
    outcomes = Counter(map(GRAMMAR["check"], range(600)))
    assert outcomes["disagreement"] == 0 and outcomes["proved"] > 150


@pytest.fixture
def gullible(monkeypatch):
    monkeypatch.setattr(tactics, "prove", lambda *_: tactics.Attempt(True, ["nothing"]))


def test_the_grammar_would_catch_a_false_proof(gullible):
    assert Counter(map(GRAMMAR["check"], range(40)))["disagreement"] >= 10


def test_a_proof_that_the_evaluator_breaks_does_not_stand(gullible, monkeypatch):
    monkeypatch.setattr("stochcheck.algebra.lemma._GLANCE", 0)
    a = sympy.Symbol("a", positive=True)
    evidence = sc.lemma(a**2 >= a).judge([], 0)
    assert evidence.verdict == "unknown" and "the evaluator disagrees at a = " in evidence.reason


@given(st.fractions(-4, 4, max_denominator=8))
def test_the_evaluator_encloses_what_sympy_computes(point):
    s, k = sympy.Symbol("s", real=True), sympy.Symbol("k", integer=True)
    formula = sympy.Sum(sympy.tanh(s * k) * abs(s) ** sympy.Rational(3, 2) + sympy.Mod(s, 3), (k, -1, 3))
    formula += (
        sympy.ceiling(s) * sympy.log(1 + s**2) + sympy.Max(sympy.cos(s), s) + sympy.Derivative(sympy.exp(s) * s, s)
    )
    unknown, at = reading.value(s).data, sympy.Rational(point)
    value = Evaluator(Model({unknown: (reading.value(at),)}), 10**4).value(reading.value(formula))
    assert float(numbers.enclosed(value).mid) == pytest.approx(float(formula.doit().subs(s, at)), abs=1e-9)


@pytest.mark.parametrize(
    ("value", "fraction"),
    [(0.1 + 0.2, "3/10"), (1 - 0.999, "1/1000"), (1 / 3, "1/3"), (0.1**2, "1/100"), (1e-20, "1e-20"), (0.333, "0.333")],
)
def test_a_decimal_is_the_fraction_that_it_plainly_is(value, fraction):
    assert decimals.plain_fraction(value) == Fraction(fraction)


@pytest.mark.parametrize("value", [2**0.5, 0.1 + 0.2 - 0.3, 1 + 1e-13])
def test_a_decimal_that_is_no_plain_fraction_is_enclosed(value):
    low, high = decimals.enclosure(value)
    assert decimals.plain_fraction(value) is None and low < value < high
