"""A goal with its hypotheses: what they define, and what they tie to the noise."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from stochcheck.algebra.language.terms import TRUE, Term, Unknown, apply, conjuncts, either, every, where


@dataclass(frozen=True)
class Problem:
    """The hypotheses hold for every outcome of the noise. `defined` has what was substituted away."""

    goal: Term
    given: tuple[Term, ...] = ()
    defined: Mapping[Term, Term] = field(default_factory=dict)
    whole: Term = TRUE  # all the steps of the lemma, if the goal is only one. What is random in one is so in all

    @classmethod
    def of(cls, goal: Term, given: Sequence[Term], keep: Collection[Term] = ()) -> Problem:
        """With each hypothesis `unknown = formula` substituted, but for the symbols to `keep`."""
        problem = cls(goal, tuple(part for each in given for part in conjuncts(each)))
        for position in range(len(problem.given)):
            equation = problem.given[position]
            for name, meaning in (equation.args, equation.args[::-1]) if equation.op == "=" else ():
                if name not in keep and problem._can_define(name, meaning):
                    problem = problem._with_definition(position, name, meaning)
                    break
        return problem

    def _can_define(self, name: Term, meaning: Term) -> bool:
        if name.op not in ("symbol", "entry") or name.data in self.noises or name.is_integer > meaning.is_integer:
            return False
        own = [part for part in meaning.parts() if part.data == name.data and part.op == name.op]
        plain_index = all(name.data not in index.unknowns for index in name.args)
        return plain_index and all(part.op == "entry" and _offset(part, name) for part in own)

    def _with_definition(self, position: int, name: Term, meaning: Term) -> Problem:
        given = [_substituted(each, name, meaning) for each in self.given]
        given[position] = every(exists(meaning), has_signs(meaning, name.data))
        defined = {each: _substituted(value, name, meaning) for each, value in self.defined.items()}
        return Problem(_substituted(self.goal, name, meaning), tuple(given), defined | {name: meaning})

    def expanded(self, whole: Term) -> Term:
        """With the definitions put in."""
        for name, meaning in self.defined.items():
            whole = _substituted(whole, name, meaning)
        return whole

    def asking(self, goal: Term) -> Problem:
        return replace(self, goal=goal, whole=self.whole & self.goal)

    @cached_property
    def unknowns(self) -> list[Unknown]:
        return sorted(frozenset().union(*(each.unknowns for each in (self.goal, *self.given)), self.noises))

    @cached_property
    def expectations(self) -> list[Term]:
        statements = self.goal, self.whole, *self.given
        return [part for each in statements for part in each.parts() if part.op == "expectation"]

    @cached_property
    def noises(self) -> list[Unknown]:
        return sorted({noise.data for each in self.expectations for noise in each.args[1:]})

    @cached_property
    def dependents(self) -> dict[Unknown, frozenset[Unknown]]:
        """For each noise, the unknowns that may depend on it. The rest are held fixed.

        These are all that share an equation with it, and those inside an expectation that share any other hypothesis.
        """
        return {noise: self._dependents_of(noise) for noise in self.noises}

    def _dependents_of(self, noise: Unknown) -> frozenset[Unknown]:
        averaged = frozenset().union(*(each.args[0].unknowns for each in self.expectations))
        premises = [part.args[0] for part in self.goal.parts() if part.op == "not" and part.args[0].op == "="]
        ties = [part for each in (*self.given, *premises) for part in conjuncts(each) if not _says_it_exists(part)]
        random = {noise}
        for _ in ties:
            for each in (tie for tie in ties if free_unknowns(tie) & random):
                tied = _quantities(each) & free_unknowns(each) - self._indices
                random |= tied if any(part.op == "=" for part in each.parts()) else tied & averaged
        # The entries of a sequence are tied to each other by anything but a bound on one at a time.
        parts = [part for each in ties if noise in free_unknowns(each) for part in each.parts()]
        entries = {part for part in parts if part.data == noise}
        several = any(not each.is_closed for each in entries)
        shared = several and (len(random) > 1 or any(part.op in ("sum", "product", "series") for part in parts))
        return frozenset(random if len(entries) > 1 or shared else random - {noise})

    @cached_property
    def _indices(self) -> frozenset[Unknown]:
        """Those of the noises."""
        indices = (index for each in self.expectations for noise in each.args[1:] for index in noise.args)
        return frozenset().union(*(each.unknowns for each in indices))

    def held_fixed(self, noise: Unknown) -> list[str]:
        """What is assumed to be independent of this noise."""
        over = [each for each in self.expectations if any(part.data == noise for part in each.args[1:])]
        near = [*over, *(each for each in self.given if noise in free_unknowns(each))]
        jointly = {part.data for each in over if len(each.args) > 2 for part in each.args[1:]}
        fixed = set().union(*map(_quantities, near)) - self.dependents[noise] - jointly - self._indices - {noise}
        entries = {part for each in over for part in each.parts() if part.data == noise}
        others = ["its other entries"] * (len(entries) > 1 and noise not in self.dependents[noise])
        return [*sorted(each.name for each in fixed), *others]


def has_signs(value: Term, unknown: Unknown) -> Term:
    """That `value` has one of the signs that were declared of the unknown."""
    if len(unknown.signs) == 3:
        return every()
    usual = {(0, 1): value >= 0, (-1, 0): value <= 0}
    each_sign = {-1: value < 0, 0: value.equals(0), 1: value > 0}
    return usual.get(unknown.signs, either(*(each_sign[sign] for sign in unknown.signs)))  # type: ignore[arg-type]


def _quantities(whole: Term) -> set[Unknown]:
    """Its unknowns, less those that only say which entries are meant."""
    return {whole.data} if whole.op in ("symbol", "entry") else set().union(*map(_quantities, whole.args))


def _says_it_exists(formula: Term) -> bool:
    return formula.op == "=" and formula.args[0].op == "*" and formula == exists(formula.args[0].args[0])


def exists(value: Term) -> Term:
    """That it is defined, and no more."""
    return (0 * (apply("inner", value, value) if value.is_vector else value)).equals(0)


def free_unknowns(whole: Term) -> set[Unknown]:
    """Its unknowns, less each noise inside an expectation over it."""
    if whole.op == "expectation":
        averaged = {noise.data for noise in whole.args[1:] if noise.op == "symbol" or _only_entry(whole, noise)}
        return free_unknowns(whole.args[0]) - averaged
    own = [whole.data] if whole.op in ("symbol", "entry") else []
    return set(own).union(*map(free_unknowns, whole.args))


def _only_entry(whole: Term, noise: Term) -> bool:
    return all(part == noise for part in whole.parts() if part.op == "entry" and part.data == noise.data)


def _offset(entry: Term, other: Term) -> bool:
    """Whether their indices plainly differ, as k and k + 1 do."""

    def split(index: Term) -> tuple[list[str], object]:
        parts = index.args if index.op == "+" else [index]
        numbers = [each.data for each in parts if each.op == "number"]
        return sorted(each.key for each in parts if each.op != "number"), sum(numbers)

    (ours, our_shift), (theirs, their_shift) = split(entry.args[0]), split(other.args[0])
    return ours == theirs and our_shift != their_shift


def _substituted(whole: Term, name: Term, meaning: Term) -> Term:
    """Another entry of the same sequence is that one wherever their indices meet."""

    def change(part: Term) -> Term | None:
        if part == name:
            return meaning
        if part.op != "entry" or part.data != name.data or _offset(part, name):
            return None
        index = part.args[0].replaced(change)
        return where(index.equals(name.args[0]), meaning, part.with_args(index))

    return whole.replaced(change)
