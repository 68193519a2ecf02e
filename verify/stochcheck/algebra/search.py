"""Counterexamples, and examples of the hypotheses. The evaluator judges each; what it cannot finish must be proved."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count, cycle

from stochcheck.algebra.evaluator.evaluate import Evaluator, Truth
from stochcheck.algebra.evaluator.model import INDEX, Model
from stochcheck.algebra.language.problem import Problem, exists, free_unknowns, has_signs
from stochcheck.algebra.language.terms import TRUE, Term, Unknown, bind, symbol
from stochcheck.algebra.models import Choices, Space, by_axes, component
from stochcheck.algebra.prover import tactics
from stochcheck.algebra.timeouts import attempt

_WORK_AT_A_POINT = 40_000  # operations, of which the evaluator does about 300,000 a second
_LEAST_CHARGE = 60  # for making a model
_MOST_CERTIFICATES = 6  # that are sought for one lemma
_BOLDNESS = 0.15, 0.35, 1.0  # the share of each list of values that a draw reaches
_DIMENSIONS = 1, 2, 1, 2, 3


@dataclass(frozen=True)
class Trial:
    """The hypotheses, which begin with what was declared, and then the denial of the goal."""

    problem: Problem
    model: Model
    formulas: list[Term]
    truths: list[Truth]
    work: int

    @classmethod
    def of(cls, problem: Problem, model: Model) -> "Trial":
        """It stops at the first formula that does not hold."""
        evaluator, truths = Evaluator(model, _WORK_AT_A_POINT), []
        formulas = [*_declared(model), *problem.given, ~problem.goal]
        for each in formulas[:-1]:
            truths.append(evaluator.surely(each, _noises_in(each, problem, model) if problem.noises else []))
            if truths[-1] <= Truth.UNSURE:
                break
        else:
            truths.append(Truth(-evaluator.truth(problem.goal)))
        return cls(problem, model, formulas, truths, _WORK_AT_A_POINT - evaluator.work)

    @property
    def is_an_example(self) -> bool:
        return len(self.truths) == len(self.formulas)

    @property
    def breaks(self) -> Truth:
        """How surely the hypotheses hold and the goal fails."""
        return min(self.truths) if self.is_an_example else Truth.FALSE

    def unproved(self) -> Term | None:
        """The first formula that the evaluator could not finish, and that cannot be proved of this model."""
        model, problem = self.model, self.problem
        for formula, truth in zip(self.formulas, self.truths, strict=True):
            if truth == Truth.TRUE:
                continue
            # One outcome does not speak for the others, and a recursion would be taken as fixed.
            defined = any(part.unknowns - {INDEX.data} for each in model.values.values() for part in each)
            random = problem.noises and (
                defined or (formula is not self.formulas[-1] and _noises_in(formula, problem, model))
            )
            if random or not attempt(partial(_proved_of, model, formula, formula not in _declared(model))):
                return formula
        return None


def _proved_of(model: Model, formula: Term, by_recursion: bool) -> bool:
    """That a recursion stays defined and keeps its sign is the step of an induction, which must not assume it."""
    recursive = [each for each in model.values if by_recursion and model.is_recursive(each)]
    facts = tuple(fact for each in recursive for fact in _recursion(each, model))
    return tactics.prove(Problem(_closed(formula, model), facts)).proved


def _declared(model: Model) -> Iterator[Term]:
    """That each value which a recursion or z3 gave has the signs that were declared of it."""
    k = symbol("·k", integer=True)
    for unknown, (formula, *_) in model.values.items():
        if unknown.sequence and formula.op == "if" and formula.args[0].op == "<" and formula.args[0].args[0] == INDEX:
            value = formula.args[2].replaced({INDEX: k})
            yield bind("for_all", k, formula.args[0].args[1], exists(value) & has_signs(value, unknown))
        elif not unknown.sequence and formula.op != "number" and (signs := has_signs(formula, unknown)) != TRUE:
            yield signs


def _recursion(unknown: Unknown, model: Model) -> Iterator[Term]:
    """What is true by construction of a sequence that is defined by its own earlier entries."""
    k = symbol("·k", integer=True)
    entry, (condition, _, formula) = Term("entry", (k,), unknown), model.values[unknown][0].args
    first = condition.args[1]
    defining = bind("for_all", k, first, entry.equals(formula.replaced({INDEX: k})))
    yield _closed(defining, model)
    for axis, whole in enumerate(model.values[unknown]):
        for at in (first - 1, first - 2):
            yield Term("entry", (at,), component(unknown, axis)).equals(whole.args[1].replaced({INDEX: at}))


def _noises_in(formula: Term, problem: Problem, model: Model) -> list[Unknown]:
    """The noises that it has outside an expectation, itself or through a sequence that a hypothesis defines."""
    found = free_unknowns(formula)
    for _ in model.values:
        found = found.union(*(part.unknowns for each in found for part in model.values.get(each, ())))
    return [noise for noise in problem.noises if noise in found]


def _closed(formula: Term, model: Model) -> Term:
    """With the model's values put in, but for sequences that are defined by recursion."""
    values = {
        component(unknown, axis): (each, axis)
        for unknown, formulas in model.values.items()
        for axis, each in enumerate(formulas)
        if not model.is_recursive(unknown)
    }

    def change(part: Term) -> Term | None:
        if part.op not in ("symbol", "entry") or part.data not in values:
            return None
        value, axis = values[part.data]
        value = by_axes(value, model.dimension, model, axis)
        return (value.plugged(INDEX, part.args[0]) if part.args else value).replaced(change)

    return by_axes(formula, model.dimension, model).replaced(change)


class Search:
    """It is the same on every machine, and each call goes on from where the last one stopped."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._rng = problem, random.Random(0)
        vectors = any(each.vector for each in problem.unknowns)
        self._spaces = [Space(problem, each) for each in (_DIMENSIONS if vectors else (1,))]
        self._trials = self._at_random()
        self._certificates = 0
        self.example: Model | None = None  # of the hypotheses
        self.counterexample: Model | None = None
        self.doubt: Model | None = None  # very likely a counterexample, though that was not proved

    def run(self, work: int) -> Model | None:
        while work > 0 and not self.counterexample:
            space, choices, trial = next(self._trials)
            work -= trial.work + _LEAST_CHARGE * (1 if choices else work)
            if self._judge(trial, space.is_mild(choices)):
                self.counterexample = self._shrunk(space, choices, trial).model
        return self.counterexample

    def solve(self, broken: bool = True) -> Model | None:
        """With z3's help: for a counterexample, or if not `broken`, for an example."""
        for space in self._spaces[:2]:
            for model in attempt(lambda space=space: list(space.solved(broken))) or []:  # type: ignore[misc]
                if not self.counterexample and self._judge(Trial.of(self._problem, model), mild=False):
                    self.counterexample = model
            if self.counterexample or (self.example and not broken):
                break
        return self.counterexample

    def _at_random(self) -> Iterator[tuple[Space, Choices, Trial]]:
        """Every second draw changes a little of the one that has met most hypotheses."""
        best: dict[int, tuple[int, Choices]] = {}
        for number, space in zip(count(), cycle(self._spaces)):
            met, like = best.get(space.dimension, (0, None))
            choices = space.drawn(self._rng, self._rng.choice(_BOLDNESS), like if number % 2 else None)
            trial = Trial.of(self._problem, space.model(choices))
            if len(trial.truths) >= met:
                best[space.dimension] = len(trial.truths), choices
            yield space, choices, trial

    def _judge(self, trial: Trial, mild: bool) -> bool:
        self.example = self.example or (trial.model if trial.is_an_example else None)
        if trial.breaks == Truth.TRUE:
            return True
        if trial.breaks <= Truth.UNSURE or self._certificates >= _MOST_CERTIFICATES:
            return False
        self._certificates += 1
        if trial.unproved() is None:
            return True
        if trial.breaks == Truth.LIKELY and mild:
            self.doubt = self.doubt or trial.model
        return False

    def _shrunk(self, space: Space, choices: Choices, trial: Trial) -> Trial:
        """Each slot in turn takes the simplest value that still breaks the lemma."""
        found = trial
        for slot in choices:
            for rank in range(min(choices[slot], _MOST_CERTIFICATES)):
                other = Trial.of(self._problem, space.model(choices | {slot: rank}))
                if other.breaks >= trial.breaks:
                    choices, found = choices | {slot: rank}, other
                    break
        return found if found is trial or found.unproved() is None else trial
