"""Hypotheses, and what follows from them. A formula follows if z3 finds its denial impossible, given some facts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import z3

from stochcheck.algebra.language.terms import (
    ANY,
    FALSE,
    LIMITS,
    RELATIONS,
    TRUE,
    Term,
    Unknown,
    conjuncts,
    symbol,
)
from stochcheck.algebra.prover import averages, basics, elementary, limits, ranges, simplify
from stochcheck.algebra.prover.atoms import Atoms
from stochcheck.algebra.prover.known import Known
from stochcheck.algebra.prover.polynomials import Polynomial
from stochcheck.algebra.prover.signs import from_here_on, plainly
from stochcheck.algebra.prover.smt import Query

Source = Callable[[Known, Atoms], Iterable[Term]]

# Each stage adds its facts to those before it. Few facts give z3 its best chance, so the rest come only if needed.
_STAGES: list[list[Source]] = [
    [
        basics.quantifiers,
        basics.congruence,
        ranges.signs_of_totals,
        averages.signs_of_expectations,
        basics.inner_products,
        elementary.signs_and_constants,
        basics.integers,
    ],
    [limits.by_cases, averages.of_hypotheses, ranges.ends, ranges.closed_forms, ranges.series],
    [elementary.through_logarithms, elementary.monotony, basics.gram_minors, elementary.trigonometry],
    [averages.cauchy_schwarz, averages.jensen, ranges.by_integrals, ranges.telescopes, ranges.products_as_sums],
    [elementary.convexity],
]
_ROUNDS = 2  # a fact brings new atoms, which get facts in turn
_QUICK_WORK, _WORK = 40_000, 1_500_000  # in z3's units
_MOST_QUERIES = 2000  # for one lemma
_DEEPEST = 4  # questions that are asked in the course of answering one
_FORMULAS = {*RELATIONS, *LIMITS, "and", "or", "not", "for_all"}


@dataclass
class Session:
    """What all the contexts of one lemma share. A fresh z3 context keeps other lemmas from changing its work."""

    dependents: Mapping[Unknown, frozenset[Unknown]] = field(default_factory=dict)
    methods: dict[str, None] = field(default_factory=dict)
    solver: z3.Context = field(default_factory=z3.Context)
    queries: int = 0
    depth: int = 0


class Context:
    """`added` holds beside all that the `parent` knows: for every outcome of the noise, if `surely`."""

    def __init__(
        self, session: Session, parent: Context | None = None, added: Term = TRUE, surely: bool = False
    ) -> None:
        self.session, self._parent, self._added, self._surely = session, parent, added, surely
        self._opened: int = parent._opened if parent else 0
        self._children: dict[tuple[object, ...], Context] = {}
        self._polynomials: dict[Term, Polynomial] = {}
        self._formulas: dict[Term, Term] = {}
        self._shown: dict[Term, bool] = {}
        self._proved: dict[Term, bool] = {}

    @cached_property
    def _chain(self) -> list[Context]:
        return [*self._parent._chain, self] if self._parent else []

    @property
    def hypotheses(self) -> list[Term]:
        return [each._added for each in self._chain]

    @property
    def sure(self) -> list[Term]:
        return [each._added for each in self._chain if each._surely]

    def note(self, method: str) -> None:
        self.session.methods[method] = None

    def assuming(self, *formulas: Term, surely: bool = False) -> Context:
        context = self
        for each in (part for whole in formulas for part in conjuncts(whole)):
            key = each, surely
            context = context._children.setdefault(key, Context(self.session, context, each, surely))
        return context

    def opened(self, first: Term | None = None, last: Term | None = None, integer: bool = True) -> tuple[Term, Context]:
        variable = symbol(f"#{self._opened}", from_here_on(first) if first else ANY, integer)
        inside = self._children.setdefault((), Context(self.session, self))
        inside._opened = self._opened + 1
        bounds = [*([first <= variable] if first else []), *([variable <= last] if last else [])]
        return variable, inside.assuming(*bounds)

    def for_another_outcome(self) -> Context:
        return self._another_outcome

    @cached_property
    def _another_outcome(self) -> Context:
        dependents = self.session.dependents
        random = {*dependents, *(each for group in dependents.values() for each in group)}
        kept = [each for each in self._chain if each._surely or not each._added.unknowns & random]
        if kept == self._chain:
            return self
        context = Context(self.session)
        context._opened = self._opened
        for each in kept:
            context = context.assuming(each._added, surely=each._surely)
        return context

    def varies(self, whole: Term, noises: Sequence[Term]) -> bool:
        if whole.op == "expectation":  # what it has averaged over is gone, though an index of that may vary
            indices = [index for noise in whole.args[1:] for index in noise.args]
            others = [each for each in noises if each not in whole.args[1:]]
            return self.varies(whole.args[0], others) or any(self.varies(each, noises) for each in indices)
        if whole.op in ("symbol", "entry") and any(self._may_be(whole, noise) for noise in noises):
            return True
        return any(self.varies(arg, noises) for arg in whole.args)

    def _may_be(self, unknown: Term, noise: Term) -> bool:
        if (tied := unknown.data in self.session.dependents.get(noise.data, ())) or unknown.data != noise.data:
            return tied
        return unknown.op == "symbol" or not unknown.is_closed or not self.shows(~unknown.args[0].equals(noise.args[0]))

    def polynomial(self, whole: Term) -> Polynomial:
        if whole not in self._polynomials:
            self._polynomials[whole] = simplify.number(self, whole)
        return self._polynomials[whole]

    def simplified(self, whole: Term) -> Term:
        if whole.op not in _FORMULAS:
            return self.polynomial(whole).term
        if whole not in self._formulas:
            self._formulas[whole] = simplify.formula(self, whole)
        return self._formulas[whole]

    def shows(self, formula: Term) -> bool:
        if formula not in self._shown:
            relation = formula.args[0] if formula.op == "not" else formula
            plain = plainly(relation) if relation.op in RELATIONS and not relation.args[0].is_vector else None
            if formula in self.hypotheses or plain is not None:
                return formula in self.hypotheses or plain == (relation is formula)
            if formula.op == "and":
                return all(map(self.shows, formula.args))
            if self.session.depth > _DEEPEST:
                return False
            self._shown[formula] = False  # for a question that leads back to itself
            self._shown[formula] = self._refutes(~formula, _STAGES[:1], _QUICK_WORK)
        return self._shown[formula]

    def proves(self, formula: Term) -> bool:
        if formula not in self._proved:
            self._proved[formula] = False
            self._proved[formula] = self._by_parts(formula)
        return self._proved[formula]

    def _by_parts(self, formula: Term) -> bool:
        args = formula.args
        if formula in self.hypotheses:
            return True
        if formula.op == "and":
            return all(self.assuming(*args[:count]).proves(each) for count, each in enumerate(args))
        if formula.op == "or" and args:
            *others, main = sorted(args, key=lambda each: len(each.key))
            return self.assuming(*(~each for each in others)).proves(main)
        if formula.op == "for_all":
            index, inside = self.opened(args[0], integer=formula.data)
            return inside.proves(formula.at(index))
        if self.session.depth > _DEEPEST:
            return False
        if self._refutes(~formula, _STAGES[:2], _WORK):
            return True
        return (formula.op in RELATIONS and averages.term_by_term(self, formula)) or self._refutes(
            ~formula, _STAGES, _WORK, 2
        )

    def _refutes(self, denial: Term, stages: list[list[Source]], work: int, skipped: int = 0) -> bool:
        self.session.queries += 1
        self.session.depth += 1
        try:
            if (simplified := self.simplified(denial)) == FALSE:
                return True
            if (simplified == TRUE and len(stages) == 1) or self.session.queries > _MOST_QUERIES:
                return False
            return any(query.check(work) == z3.unsat for query in self.queries(denial, stages, skipped))
        finally:
            self.session.depth -= 1

    def queries(self, denial: Term, stages: list[list[Source]] = _STAGES[:1], skipped: int = 0) -> Iterator[Query]:
        """After each stage that has added a fact."""
        near = self._related(denial) if len(stages) == 1 else self._chain
        stated = [*(each._parent.simplified(each._added) for each in near if each._parent), self.simplified(denial)]
        atoms, query, facts = Atoms(stated), Query(self.session.solver), dict.fromkeys(stated)
        facts |= dict.fromkeys(basics.as_written(self, [*(each._added for each in near), denial]))
        told = 0
        for stage in range(len(stages)):
            for source in [each for earlier in reversed(stages[: stage + 1]) for each in earlier] * _ROUNDS:
                atoms.add(found := list(source(self, atoms)))
                facts |= dict.fromkeys(found)
            query.add(list(facts)[told:])
            if len(facts) > told and stage >= skipped:
                yield query
            told = len(facts)

    def _related(self, formula: Term) -> list[Context]:
        """The hypotheses that share an unknown with it, or with another of these."""
        unknowns, count = set(formula.unknowns), -1
        while count < len(unknowns):
            count = len(unknowns)
            unknowns.update(*(each._added.unknowns for each in self._chain if each._added.unknowns & unknowns))
        return [each for each in self._chain if each._added.unknowns & unknowns or not unknowns]
