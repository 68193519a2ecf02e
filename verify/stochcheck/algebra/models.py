"""Models to try: simple values at random, and values that z3 finds for a small case."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import product

import z3

from stochcheck.algebra.evaluator.model import INDEX, Model
from stochcheck.algebra.language.problem import Problem
from stochcheck.algebra.language.terms import (
    BINDERS,
    ZERO,
    Outside,
    Term,
    Unknown,
    apply,
    every,
    placeholder,
    term,
    where,
)
from stochcheck.algebra.prover.definedness import holds
from stochcheck.algebra.prover.tactics import context_of

Slot = tuple[Unknown, int, int]  # with an axis, and a place among a sequence's numbers
Choices = dict[Slot, int]  # for each, a rank among its values, of which the simplest come first

_MILD = [Fraction(each) for each in ("1", "2", "1/2", "3", "3/2", "1/4", "3/4", "4", "1/3", "5")]
_SIZES = _MILD + [digit * Fraction(10) ** power for power in (-1, 1, -2, 2, -3, 3, -6, 6) for digit in (1, 3)]
_SIZES += [1 + sign * Fraction(1, 10**power) for power in (1, 2, 3) for sign in (-1, 1)]
_COUNTS = [Fraction(each) for each in (1, 2, 3, 4, 5, 6, 7, 10, 20, 50, 100, 300)]
_SKEWS = [Fraction(each) for each in (1, 2, 9, 99)]
_SHAPE, _SKEW = -1, -2  # places that hold no value
_SMALL_CASES, _WORK = 6, 60_000


def _shapes(a: Term, b: Term, c: Term, unknown: Unknown) -> list[Term]:
    """Sequences made of three numbers. Each has the signs of those, and is whole if they are and it must be."""
    k, even = where(INDEX < 1, 1, INDEX), (INDEX - 2 * apply("floor", INDEX / 2)).equals(0)
    whole = [a, where(INDEX <= 1, a, b), where(INDEX <= 1, a, where(INDEX <= 2, b, c)), where(even, b, a), a * k]
    whole += [where(INDEX <= 0, a, where(INDEX <= 1, b, c)), a * term(2) ** k]
    return whole + (
        []
        if unknown.integer
        else [a / k, a / term(2) ** k, a / k**2, a / k ** Fraction(1, 2), where(even, b / k, a / k**2)]
    )


_SHAPES = len(_shapes(ZERO, ZERO, ZERO, Unknown("")))


@dataclass(frozen=True)
class Space:
    problem: Problem
    dimension: int

    @cached_property
    def values(self) -> dict[Slot, list[Fraction]]:
        found = {}
        for unknown in self.problem.unknowns:
            signed = [sign * each for each in (_COUNTS if unknown.integer else _SIZES) for sign in (1, -1)]
            allowed = [
                each for each in (*signed[:2], Fraction(0), *signed[2:]) if (each > 0) - (each < 0) in unknown.signs
            ]
            for axis, place in product(
                range(self.dimension if unknown.vector else 1), range(3 if unknown.sequence else 1)
            ):
                found[unknown, axis, place] = allowed
            if unknown.sequence:
                found[unknown, 0, _SHAPE] = list(map(Fraction, range(_SHAPES)))
            if unknown in self.problem.noises:
                found[unknown, 0, _SKEW] = _SKEWS
        return found

    def drawn(self, rng: random.Random, boldness: float, like: Choices | None = None) -> Choices:
        """Simple values are the likeliest. If it is `like` other choices, a slot or two differ."""
        slots = list(self.values) if like is None else rng.choices(list(self.values), k=2 * bool(self.values))
        reach = {slot: 1.0 if slot[2] == _SHAPE else boldness for slot in slots}
        return (like or {}) | {slot: int(len(self.values[slot]) * reach[slot] * rng.random() ** 1.5) for slot in slots}

    def is_mild(self, choices: Choices) -> bool:
        """With no value so large or small that a limit could be slow to show."""
        values = (self.values[slot][rank] for slot, rank in choices.items() if slot[2] >= 0)
        return all(not each or abs(each) in _MILD for each in values)

    def model(self, choices: Choices) -> Model:
        chosen = {slot: self.values[slot][rank] for slot, rank in choices.items()}

        def formula(unknown: Unknown, axis: int) -> Term:
            if not unknown.sequence:
                return term(chosen[unknown, axis, 0])
            a, b, c = (term(chosen[unknown, axis, place]) for place in range(3))
            shapes = _shapes(a, b, c, unknown)
            return shapes[int(chosen[unknown, 0, _SHAPE]) % len(shapes)]

        values = {each: tuple(formula(each, axis) for axis in self._axes(each)) for each in self.problem.unknowns}
        return self._with_recursions(
            Model(values, self.dimension, {each: chosen[each, 0, _SKEW] for each in self.problem.noises})
        )

    def _axes(self, unknown: Unknown) -> range:
        return range(self.dimension if unknown.vector else 1)

    @cached_property
    def recursions(self) -> dict[Unknown, tuple[Term, Term, Term]]:
        """For each sequence that a hypothesis defines: that hypothesis, the first index defined, and the formula."""
        found: dict[Unknown, tuple[Term, Term, Term]] = {}
        for each in self.problem.given:
            body = each.at(k := placeholder(each)) if each.op == "for_all" and each.args[0].op == "number" else ZERO
            for entry, formula in (body.args, body.args[::-1]) if body.op == "=" else ():
                ahead = _ahead(entry.args[0], k) if entry.op == "entry" else None
                if (
                    ahead is None
                    or entry.data in (*found, *self.problem.noises)
                    or entry.is_integer > formula.is_integer
                ):
                    continue
                own = [_ahead(part.args[0], k) for part in formula.parts() if part.data == entry.data]
                if all(earlier is not None and earlier < ahead for earlier in own):
                    found[entry.data] = each, term(each.args[0].data + ahead), formula.replaced({k: INDEX - ahead})
                    break
        return found

    def _with_recursions(self, model: Model) -> Model:
        defined = {
            unknown: tuple(where(first > INDEX, start, formula) for start in model.values[unknown])
            for unknown, (_, first, formula) in self.recursions.items()
        }
        return replace(model, values=model.values | defined)

    def solved(self, broken: bool) -> Iterator[Model]:
        """With small values for the integers, sums have few terms, and z3 can solve for all the rest."""
        counters = [each for each in self.problem.unknowns if each.integer and not each.sequence]
        cases = sorted(
            product(*(self.values[each, 0, 0][:_SMALL_CASES] for each in counters[:3])),
            key=lambda case: sum(map(abs, case)),
        )
        for case in [*cases[: _SMALL_CASES if counters else 1], *([()] if counters else [])]:
            fixed = {Term("symbol", (), each): term(value) for each, value in zip(counters, case, strict=False)}
            wanted = (*self.problem.given, *([~self.problem.goal] if broken else []))
            whole = every(*(holds(by_axes(each.replaced(fixed), self.dimension), assumed=True) for each in wanted))
            for query in context_of(Problem(ZERO)).queries(whole):
                if query.check(_WORK) == z3.sat:
                    yield self._from(query.solution() | fixed)

    def _from(self, solution: Mapping[Term, Term]) -> Model:
        """An entry beyond those that were solved for repeats the last."""
        simplest = self.model(dict.fromkeys(self.values, 0))

        def formula(unknown: Unknown, axis: int) -> Term:
            part, default = component(unknown, axis), term(self.values[unknown, axis, 0][0])
            own = {atom.args: value for atom, value in solution.items() if atom.data == part}
            own = {at: value for at, value in own.items() if value.is_integer or not unknown.integer}
            if not unknown.sequence:
                return own.get((), default)
            points = [(solution.get(at, at).value, value) for (at,), value in own.items()]
            table = sorted((each for each in points if isinstance(each[0], Fraction)), key=lambda each: -each[0])
            whole = table[0][1] if table else default
            for at, value in table[1:]:
                whole = where(at >= INDEX, value, whole)
            return whole

        values = {each: tuple(formula(each, axis) for axis in self._axes(each)) for each in self.problem.unknowns}
        return self._with_recursions(replace(simplest, values=values))


def _ahead(index: Term, k: Term) -> Fraction | None:
    """By how much an index is ahead of k."""
    rest = [each for each in (index.args if index.op == "+" else [index]) if each != k]
    plain = (
        index.has(k)
        and len(rest) < max(len(index.args), 1)
        and all(each.is_integer and each.op == "number" for each in rest)
    )
    return sum((each.data for each in rest), Fraction(0)) if plain else None


def component(unknown: Unknown, axis: int) -> Unknown:
    return unknown._replace(name=f"{unknown.name}·{axis}", vector=False) if unknown.vector else unknown


def by_axes(whole: Term, dimension: int, model: Model | None = None, axis: int = 0) -> Term:
    """With a number for each axis of a vector, and the two outcomes of a noise in place of an expectation."""
    outcomes = (model or Model({})).outcomes

    def along(part: Term, axis: int, factors: tuple[tuple[Term, Fraction], ...]) -> Term:
        def parts(args: tuple[Term, ...], axis: int) -> list[Term]:
            return [along(arg, axis, factors) for arg in args]

        if part.op == "inner":
            return Term("+", tuple(Term("*", tuple(parts(part.args, each))) for each in range(dimension)))
        if part.op == "=" and any(arg.is_vector for arg in part.args):
            return every(*(part.with_args(*parts(part.args, each)) for each in range(dimension)))
        if part.op == "expectation":
            body, noise, *others = part.args
            if not noise.is_closed and any(each.op in BINDERS for each in body.parts()):
                raise Outside("the index of a noise would be captured")
            body = part.with_args(body, *others) if others else body
            return Term(
                "+",
                tuple(chance * along(body, axis, (*factors, (noise, each))) for chance, each in outcomes(noise.data)),
            )
        if part.op not in ("symbol", "entry"):
            return part.with_args(*parts(part.args, axis))
        plain, factor = Term(part.op, tuple(parts(part.args, 0)), component(part.data, axis)), term(1)
        for noise, each in factors:
            if noise.data == part.data:
                factor = where(plain.args[0].equals(noise.args[0]), each, factor) if part.args else term(each)
        return plain if factor == term(1) else factor * plain

    return along(whole, axis, ())
