"""A lemma as a law: "for all …, given …, then …", in one step or in several."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, cast

import sympy

from stochcheck.algebra import timeouts, witnesses
from stochcheck.algebra.evaluator.model import Model
from stochcheck.algebra.facts import Fact
from stochcheck.algebra.language import reading, slips
from stochcheck.algebra.language.problem import Problem
from stochcheck.algebra.language.terms import Outside, Term, every
from stochcheck.algebra.language.writing import latex
from stochcheck.algebra.prover import tactics
from stochcheck.algebra.prover.tactics import Attempt, Theorem
from stochcheck.algebra.search import Search
from stochcheck.engine.sampling import Samples
from stochcheck.errors import StochcheckError
from stochcheck.laws.law import Law
from stochcheck.verdict import Evidence, ProofStep, Verdict

_LINKS = {"=": sympy.Eq, "==": sympy.Eq, "<=": sympy.Le, "<": sympy.Lt, ">=": sympy.Ge, ">": sympy.Gt}
# The evaluator's work: before a proof is sought, against one that was found, and in place of one that was not.
_GLANCE, _ATTACK, _HUNT = 8_000, 30_000, 300_000
_MORE_HELP = "Add steps with via=, a classical inequality with using=, or a witness."


def lemma(
    then: Any,
    *,
    given: Sequence[Any] = (),
    using: Sequence[Fact] = (),
    via: Sequence[Any] = (),
    induction: Any = None,
    witness: Mapping[Any, Any] | None = None,
    example: Mapping[Any, Any] | None = None,
) -> Law:
    """For all real values of its symbols that meet their own assumptions and `given`, `then` is defined and holds.

    Args:
        then: A sympy relation, a statement about a sequence, or a combination of these.
        given: The hypotheses.
        using: Classical inequalities, from `sc.facts`.
        via: Statements to prove on the way.
        induction: An integer symbol.
        witness: A counterexample to confirm: numbers for symbols, lists for vectors, functions for sequences.
        example: Values in the same form that meet the hypotheses, in case the search finds none.
    """
    if induction is not None and not (getattr(induction, "is_integer", None) and induction.is_nonnegative):
        raise StochcheckError("induction needs a symbol declared integer=True, and positive=True or nonnegative=True")
    return Lemma([*via, then], given, using, induction, witness, example)


def chain(*links: Any, given: Sequence[Any] = (), using: Sequence[Fact] = ()) -> Law:
    """A calculation, as in `sc.chain(a, "<=", b, "=", c)`. It is refuted at the first step that is false."""
    signs = links[1::2]
    if len(links) < 3 or len(links) % 2 == 0 or not all(isinstance(sign, str) and sign in _LINKS for sign in signs):
        raise StochcheckError(f"a chain alternates formulas with the signs {', '.join(_LINKS)}")
    steps = [_LINKS[sign](a, b, evaluate=False) for a, sign, b in zip(links[::2], signs, links[2::2], strict=False)]
    return Lemma(steps, given, using, every_step_counts=True)


class Lemma(Law):
    def __init__(
        self,
        steps: Sequence[Any],
        given: Sequence[Any],
        using: Sequence[Fact] = (),
        induction: Any = None,
        witness: Mapping[Any, Any] | None = None,
        example: Mapping[Any, Any] | None = None,
        every_step_counts: bool = False,
    ) -> None:
        given = given if isinstance(given, Sequence) else [given]
        self.steps, self.given = list(steps), [each for each in given if not slips.says_nothing(each)]
        self._using, self._induction, self._every_step_counts = using, induction, every_step_counts
        self._witness, self._example = witness, example
        for each in (*self.steps, *self.given):  # a statement with no meaning is an error at once
            try:
                reading.formula(each)
            except Outside:
                continue
        slips.require_distinct_names([*self.steps, *self.given])

    def as_written(self, build: Callable[[], Law]) -> Law:
        """If sympy has decided a statement already, the claim is built again while sympy evaluates nothing."""
        if any(slips.has_been_decided(each) for each in (*self.steps, *self.given)):
            with suppress(Exception):  # a claim's own code may need evaluation, and fail or go astray without it
                with sympy.evaluate(False):
                    again = cast(Lemma, build())
                steps, given = ([*map(slips.evaluated, each)] for each in (again.steps, again.given))
                if steps == self.steps and [each for each in given if not slips.says_nothing(each)] == self.given:
                    return again
        return self

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        notes: list[bool] = []
        token = timeouts.timed_out.set(notes)
        try:
            evidence = self._judge()
        except Outside as cause:
            evidence = _unknown(str(cause), "Restate it: the page on algebra lists what a lemma may contain.")
        finally:
            timeouts.timed_out.reset(token)
        if notes and evidence.verdict == Verdict.UNKNOWN:
            evidence = evidence.but(reason=f"{evidence.reason}; the prover also ran out of time")
        steps = evidence.steps or [ProofStep(statement=latex(self.steps[-1]), verdict=evidence.verdict, method="")]
        return evidence.but(steps=[steps[0].but(given=self._hypotheses_shown()), *steps[1:]])

    def _judge(self) -> Evidence:
        if sympy.false in self.given:
            return _CONTRADICTORY
        slips.require_clear_binding(self.steps, self.given)
        goals, given = [*map(reading.formula, self.steps)], [*map(reading.formula, self.given)]
        if not self._witness:
            return self._step_by_step(goals, given)
        checked = self._by_the_witness(Problem(goals[-1], tuple(given)))
        found = checked if checked.verdict == Verdict.REFUTED else self._step_by_step(goals, given)
        if found.verdict == Verdict.UNKNOWN:
            return checked
        return found if found is checked else found.but(reason=f"{found.reason}; {checked.reason}")

    def _step_by_step(self, goals: list[Term], given: list[Term]) -> Evidence:
        index = None if self._induction is None else reading.value(self._induction)
        whole = Problem.of(every(*goals), given, keep=[index] if index else [])
        using = [_theorem(each, whole) for each in self._using]
        done: list[ProofStep] = []
        rests_on, stuck = [], ""
        for number, goal in enumerate(map(whole.expanded, goals), 1):
            last, where = number == len(goals), f"step {number} of {len(goals)}" if goals[1:] else "it"
            problem = whole.asking(goal)
            attempt, search = self._decide(problem, using, index if last else None)
            verdict, method = Verdict.PROVED, ", ".join(attempt.rests_on)
            if search.counterexample and (last or self._every_step_counts):
                return self._refuted(done, problem, search.counterexample, f"{where} fails at a point that was checked")
            if search.counterexample:
                verdict, method = Verdict.REFUTED, "it is false, which refutes the proof and not the lemma"
                stuck = stuck or f"at {where}, {method}"
            elif attempt.proved:
                rests_on += attempt.rests_on
                using.append(Theorem("an earlier step", whole.given, goal))
            else:
                verdict, method = Verdict.UNKNOWN, attempt.obstacle
                stuck = stuck or f"{where} was neither proved nor refuted: {method}"
            done.append(ProofStep(statement=latex(self.steps[number - 1]), verdict=verdict, method=method))
        if done[-1].verdict != Verdict.PROVED or (stuck and self._every_step_counts):
            return _unknown(stuck + slips.loose_index(self.steps, self.given), _MORE_HELP).but(steps=done)
        return self._vacuous(problem, search) or _proved(whole, rests_on).but(steps=done)

    def _decide(self, problem: Problem, using: list[Theorem], index: Term | None) -> tuple[Attempt, Search]:
        """A proof stands only if the search then fails to break it."""
        search = Search(problem)
        if search.run(_GLANCE):
            return Attempt(False), search
        attempt = timeouts.attempt(lambda: tactics.prove(problem, using, index))
        attempt = attempt or Attempt(False, obstacle="it is too large for the prover")
        if not (search.run(_ATTACK) or search.solve() or attempt.proved):
            search.run(_HUNT)
        if attempt.proved and (model := search.counterexample or search.doubt):
            values = ", ".join(f"{name} = {each}" for name, each in witnesses.described(problem, model).items())
            return Attempt(False, obstacle=f"a proof was found, but the evaluator disagrees at {values}"), Search(
                problem
            )
        if not attempt.proved and any(
            part.op == "about" for each in (problem.goal, *problem.given) for part in each.parts()
        ):
            attempt.obstacle += "; it has a decimal that is no plain fraction, and may turn on the last digits"
        return attempt, search

    def _vacuous(self, problem: Problem, search: Search) -> Evidence | None:
        """Unless something meets the hypotheses, a proof may show only that they contradict each other."""
        if self._example:
            plain = Problem(every(), tuple(map(reading.formula, self.given)))
            if witnesses.is_an_example(plain, witnesses.supplied(plain, self._example)):
                return None
            return _unknown("the example does not meet the hypotheses", "Correct it.")
        if search.example is None:
            search.solve(broken=False)
        if search.example is None and timeouts.attempt(lambda: tactics.contradictory(problem)):
            return _CONTRADICTORY
        if search.example is None:
            search.run(_HUNT)
        reason = (
            "it follows from the hypotheses, but nothing was found that meets them, so they may contradict each other"
        )
        return None if search.example else _unknown(reason, "Correct them, or give values that do, with example=.")

    def _by_the_witness(self, problem: Problem) -> Evidence:
        try:
            model = witnesses.supplied(problem, self._witness or {})
            flaw = witnesses.flaw(problem, model)
        except Outside as cause:
            flaw = str(cause)
        if flaw:
            return _unknown(f"the witness was not confirmed: {flaw}", "Correct it.")
        return self._refuted(
            [], problem, model, "the supplied witness meets every hypothesis and breaks the conclusion"
        )

    def _refuted(self, done: list[ProofStep], problem: Problem, model: Model, reason: str) -> Evidence:
        if loose := slips.loose_index(self.steps, self.given):
            return _unknown(f"as written it is false{loose}", "Wrap that hypothesis in sc.for_all.")
        step = self.steps[len(done)] if not self._witness else self.steps[-1]
        steps = [*done, ProofStep(statement=latex(step), verdict=Verdict.REFUTED, method="a counterexample")]
        return Evidence(
            verdict=Verdict.REFUTED, reason=reason, witness=witnesses.described(problem, model), steps=steps
        )

    def _hypotheses_shown(self) -> str:
        symbols = sorted(set().union(*(each.free_symbols for each in (*self.given, *self.steps))), key=str)
        signs = [f"{latex(each)} {'>' if each.is_positive else '≥'} 0" for each in symbols if each.is_nonnegative]
        return r",\quad ".join([*signs, *map(latex, self.given)])


def _unknown(reason: str, remedy: str) -> Evidence:
    return Evidence(verdict=Verdict.UNKNOWN, reason=reason, remedy=remedy)


_CONTRADICTORY = _unknown("the hypotheses contradict each other, so anything would follow", "Correct them.")


def _proved(problem: Problem, methods: list[str]) -> Evidence:
    methods = list(dict.fromkeys(sorted(methods, key="z3".__eq__)))
    fixed = {noise.name: problem.held_fixed(noise) for noise in problem.noises}
    assumed = [f"the independence of {noise} from {', '.join(names)}" for noise, names in fixed.items() if names]
    reason = f"by {', '.join(methods)}" + "".join(f"; it assumes {each}" for each in assumed)
    return Evidence(verdict=Verdict.PROVED, reason=reason, rests_on=[*methods, *assumed])


def _theorem(fact: Fact, problem: Problem) -> Theorem:
    *conditions, conclusion = (problem.expanded(reading.formula(each)) for each in (*fact.conditions, fact.conclusion))
    return Theorem(fact.name, tuple(conditions), conclusion)
