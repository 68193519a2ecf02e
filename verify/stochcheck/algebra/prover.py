"""Proofs. Nothing here samples: a proof is only by simplification, or by z3 showing its denial impossible."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import sympy
import z3
from sympy.core.relational import Relational

from stochcheck.algebra.facts import Fact
from stochcheck.algebra.growth import nothing_can_cancel
from stochcheck.algebra.limits import attempt
from stochcheck.algebra.sequences import ForAll, SequenceStatement, alternates
from stochcheck.algebra.solver import Problem, canonical


@dataclass
class Attempt:
    """`rests_on` lists the methods if it is proved. Otherwise `obstacle` says why not, and `hint` may refute it."""

    proved: bool
    rests_on: list[str] = field(default_factory=list)
    obstacle: str = ""
    hint: dict[Any, Any] = field(default_factory=dict)


def prove(goal: Any, given: Sequence[Any], using: Sequence[Fact] = ()) -> Attempt:
    """First, that everything written is defined; then the side conditions of the facts; then the goal."""
    if undefined := undefined_part(goal, given):
        return Attempt(False, obstacle=undefined)
    known, names = list(given), []
    for fact in using:
        for condition in fact.conditions:
            if not (attempted := prove(condition, given)).proved:
                return Attempt(False, obstacle=f"{fact.name} needs {condition}, and {attempted.obstacle}")
        known.append(fact.conclusion)
        names.append(fact.name)
    result = _entails(goal, known)
    result.rests_on = [*names, *result.rests_on]
    return result


def prove_by_induction(goal: Any, given: Sequence[Any], using: Sequence[Fact], index: Any) -> Attempt:
    """From 1 if the index is positive, and otherwise from 0.

    The facts are taken at the index, for the step beyond it.
    """
    first = 1 if index.is_positive else 0
    given = [_at_index(each, index) for each in given]
    universal, plain = ([each for each in given if isinstance(each, ForAll) == wanted] for wanted in (True, False))
    at_first = [_unrolled(each.subs(index, first)) for each in _instances(given)]
    base = prove(_unrolled(goal.subs(index, first)), at_first)
    if not base.proved:
        return Attempt(False, obstacle=f"the induction fails at {index} = {first}: {base.obstacle}")
    hypothesis = sympy.Implies(sympy.And(*plain), goal)
    step = prove(_advanced(goal, index), [*(_advanced(each, index) for each in plain), *universal, hypothesis], using)
    if not step.proved:
        return Attempt(
            False, obstacle=f"the induction step fails, which refutes the proof and not the lemma: {step.obstacle}"
        )
    return Attempt(True, list(dict.fromkeys([f"induction on {index}", *base.rests_on, *step.rests_on])))


def _at_index(hypothesis: Any, index: Any) -> Any:
    """A hypothesis for every k is one for every value of the induction's index."""
    alike = isinstance(hypothesis, ForAll) and hypothesis.args[1].assumptions0 == index.assumptions0
    if alike and not hypothesis.has(index):
        return hypothesis.xreplace({hypothesis.args[1]: index})
    return hypothesis


def _unrolled(statement: Any) -> Any:
    return statement.replace(
        lambda each: isinstance(each, sympy.Sum) and each.limits[0][2].is_Integer, lambda each: each.doit()
    )


def _advanced(statement: Any, index: Any) -> Any:
    """At index + 1, with the last term split off every sum, so that what remains is the induction hypothesis's."""

    def splits(each: Any) -> bool:
        return isinstance(each, sympy.Sum) and len(each.limits) == 1 and each.limits[0][2].has(index)

    def split(total: Any) -> Any:
        ((k, first, last),) = total.limits
        # By sympy's convention this holds for an empty range too.
        return sympy.Sum(total.function, (k, first, last - 1)) + total.function.subs(k, last)

    return statement.subs(index, index + 1).replace(splits, split)


def contradictory(given: Sequence[Any]) -> bool:
    return bool(given) and Problem().solve(_instances(given)) == z3.unsat


def undefined_part(statement: Any, given: Sequence[Any]) -> str:
    """Why part of `statement` may be undefined under the hypotheses; empty if none can be."""
    for needed, extra, what in _side_conditions(statement, ()):
        if needed is not sympy.true and not _entails(needed, [*given, *extra]).proved:
            return f"{what} is not known to be defined: add {needed} to the hypotheses"
    return ""


def _side_conditions(expression: Any, ranges: tuple[Any, ...]) -> Iterator[tuple[Any, tuple[Any, ...], Any]]:
    """Innermost first, so that each may rely on those before it."""
    if isinstance(expression, sympy.Sum | sympy.Product | sympy.Integral):
        ranges += tuple(bound for k, *ends in expression.limits if ends for bound in (k >= ends[0], k <= ends[1]))
    elif isinstance(expression, ForAll):
        ranges += (expression.args[1] >= expression.args[2],)
    elif isinstance(expression, SequenceStatement):
        ranges += (expression.args[1] >= 3,)  # only the tail matters
    for arg in expression.args:
        yield from _side_conditions(arg, ranges)
    if isinstance(expression, sympy.log):
        yield expression.args[0] > 0, ranges, expression
    elif isinstance(expression, sympy.Pow):
        base, exponent = expression.args
        if exponent.is_integer:
            yield sympy.Ne(base, 0) | (exponent >= 0), ranges, expression
        else:
            yield (base > 0) | (False if base.is_positive else (base >= 0) & (exponent > 0)), ranges, expression
    elif isinstance(
        expression, sympy.tan | sympy.cot | sympy.asin | sympy.acos | sympy.acosh | sympy.atanh | sympy.gamma
    ):
        yield sympy.sympify(bool(expression.is_real)), ranges, expression
    elif expression in (sympy.zoo, sympy.nan, sympy.I):
        yield sympy.false, ranges, expression


def _instances(given: Sequence[Any]) -> list[Any]:
    """A hypothesis for every index is used at the index itself, and at the next."""
    plain = []
    for each in given:
        if isinstance(each, ForAll):
            relation, index, start = each.args
            plain += [sympy.Implies(at >= start, relation.subs(index, at)) for at in (index, index + 1)]
        else:
            plain.append(each)
    return plain


def _entails(goal: Any, given: Sequence[Any]) -> Attempt:
    if isinstance(goal, ForAll):
        # The index is bound, so what the hypotheses say of a free one with the same name must not apply to it.
        relation, index, start = goal.args
        others = [each for each in given if index not in each.free_symbols]
        half = sympy.Dummy("j", integer=True, nonnegative=True)
        cases = [2 * half, 2 * half + 1] if alternates(relation, index) else [index]
        attempts = [_entails(relation.subs(index, case), [*others, case >= start]) for case in cases]
        return min(attempts, key=lambda each: each.proved)
    goal, methods = evaluated(goal)
    if goal is sympy.true:
        return Attempt(True, methods or ["sympy's arithmetic"])
    problem = Problem()
    answer = problem.solve([*(evaluated(each)[0] for each in _instances(given)), sympy.Not(goal)])
    if answer == z3.unsat:
        return Attempt(True, [*methods, *sorted(problem.reductions), "z3"])
    hint = problem.solution() if answer == z3.sat else {}
    allows_equality = isinstance(goal, Relational) and goal.rel_op in ("==", "<=", ">=")
    # simplify would take a limit for generic parameters.
    if (
        allows_equality
        and not goal.has(sympy.Limit)
        and attempt(lambda: sympy.simplify(canonical(goal.lhs - goal.rhs))) == 0
    ):
        return Attempt(True, [*methods, "sympy's simplification"])
    obstacle = "it does not follow by polynomial reasoning" if answer == z3.sat else "z3 reached its limit"
    if goal.has(SequenceStatement, sympy.Limit):
        obstacle = "its limit was not found for all values of its symbols. Declare their signs, as with positive=True"
    return Attempt(False, obstacle=obstacle, hint=hint)


def _worth_closing(part: Any) -> bool:
    if isinstance(part, sympy.Limit):
        return nothing_can_cancel(*part.args[:2])
    if isinstance(part, sympy.Sum) and part.atoms(sympy.core.function.AppliedUndef):
        return bool(part.function.is_Add)  # a sum over an unknown sequence closes only if it telescopes
    return True


def evaluated(statement: Any) -> tuple[Any, list[str]]:
    """With derivatives, limits and statements about sequences worked out, where sympy can."""
    methods = []
    for kind, name in (
        (sympy.Derivative, "derivatives"),
        (sympy.Limit, "limits"),
        (sympy.Integral, "integrals"),
        (sympy.Sum, "sums"),
    ):
        for part in sorted(statement.atoms(kind), key=sympy.default_sort_key):
            closed = attempt(part.doit) if _worth_closing(part) else None
            if closed is not None and not closed.has(kind, sympy.AccumBounds, sympy.harmonic, sympy.zeta):
                statement = statement.xreplace({part: closed})
                methods.append(f"sympy's {name}")
    for part in statement.atoms(SequenceStatement):
        if not isinstance(part, ForAll) and (condition := attempt(part.reduced)) is not None:
            statement = statement.xreplace({part: condition})
            methods.append(part.rests_on)
    return statement, list(dict.fromkeys(methods))
