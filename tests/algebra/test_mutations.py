"""Change a constant, sign or exponent in each proved lemma of the catalogue. A false mutant must never be proved."""

import random

import pytest

from stochcheck.algebra import lemma
from stochcheck.algebra.language import reading
from stochcheck.algebra.language.problem import Problem
from stochcheck.algebra.language.terms import BINDERS, term
from stochcheck.algebra.prover import tactics
from stochcheck.algebra.search import Search
from stochcheck.runner.discovery import find


def lemmas():
    for claim in find([]).claims.values():
        if claim.expected == "proved":
            laws = claim()
            for name, law in laws.items() if isinstance(laws, dict) else [("", laws)]:
                yield pytest.param(law, id=f"{claim.id} {name}")


def variants(whole):
    """Each differs in one place."""
    if whole.op == "number":
        yield from map(term, (whole.data + 1, whole.data / 2, -whole.data - 1))
    elif whole.op == "symbol" and not whole.is_integer:
        yield from (2 * whole, whole / 2)
    places = (
        [len(whole.args) - 1] if whole.op in BINDERS else range(1 if whole.op == "expectation" else len(whole.args))
    )
    for place in places if whole.op != "entry" else ():
        for other in variants(whole.args[place]):
            yield whole.with_args(*whole.args[:place], other, *whole.args[place + 1 :])


@pytest.mark.parametrize("law", list(lemmas()))
def test_false_mutants_are_not_proved(law):
    problem = Problem.of(reading.formula(law.steps[-1]), [reading.formula(each) for each in law.given])
    using = [lemma._theorem(each, problem) for each in law._using]
    mutants = [problem.asking(each) for each in variants(problem.goal)]
    false = [each for each in random.Random(0).sample(mutants, min(len(mutants), 4)) if Search(each).run(5000)]
    for mutant in [*false, problem.asking(~problem.goal)]:
        assert not tactics.prove(mutant, using).proved, mutant.goal
