"""Change a constant, sign or exponent in each proved lemma of the catalogue. A false mutant must never be proved."""

import copy
import random

import pytest
import sympy
from sympy.core.relational import Relational

from stochcheck.algebra import prover, search
from stochcheck.algebra.sequences import SequenceStatement, TendsTo
from stochcheck.algebra.vectors import Inner, Mean
from stochcheck.runner.discovery import find


def lemmas():
    for claim in find([]).claims.values():
        if claim.expected == "proved":
            laws = claim()
            for name, law in laws.items() if isinstance(laws, dict) else [("", laws)]:
                yield pytest.param(law, id=f"{claim.id} {name}")


def variants(expression):
    """Each differs in one place."""
    if isinstance(expression, sympy.Tuple | Inner | Mean | sympy.Derivative | sympy.core.function.AppliedUndef):
        return
    if expression.is_Rational:
        yield from (expression + 1, expression / 2, -expression - 1)
    elif expression.is_Symbol and not expression.is_integer:
        yield from (2 * expression, expression / 2, expression**2)
    elif expression.is_Mul:
        yield -expression
    for position, arg in enumerate(expression.args[: 1 if isinstance(expression, SequenceStatement) else None]):
        for other in variants(arg):
            yield expression.func(*expression.args[:position], other, *expression.args[position + 1 :])


def surely_false(goal):
    """Mutants that need no search to tell: a conclusion's own denial, and a shifted limit."""
    yield sympy.Not(goal)
    if isinstance(goal, TendsTo):
        yield TendsTo(*goal.args[:2], goal.args[2] + 1)
    if isinstance(goal, Relational) and goal.rel_op == "==":
        yield sympy.Eq(goal.lhs, goal.rhs + 1)


@pytest.mark.parametrize("law", list(lemmas()))
def test_false_mutants_are_not_proved(law, monkeypatch):
    goal = law.steps[-1]
    mutants = [each for each in variants(goal) if each != goal]
    monkeypatch.setattr(search, "_TRIES", 200)
    monkeypatch.setattr(search._Space, "_shrunk", lambda *_: None)
    false = [
        m
        for m in random.Random(0).sample(mutants, min(len(mutants), 8))
        if search.find_counterexample(m, law.given, {})
    ]
    monkeypatch.setattr(search, "find_counterexample", lambda *_: None)  # so that only the prover speaks
    for mutant in [*false, *surely_false(goal)]:
        changed = copy.copy(law)
        changed.steps = [*law.steps[:-1], mutant]
        assert changed.judge([], 0).verdict != "proved", mutant
    assert not prover.contradictory(law.given)
