"""Models as users write and read them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import sympy

from stochcheck.algebra.evaluator import numbers
from stochcheck.algebra.evaluator.evaluate import Evaluator, Truth
from stochcheck.algebra.evaluator.model import INDEX, Model
from stochcheck.algebra.language import reading
from stochcheck.algebra.language.problem import Problem, has_signs
from stochcheck.algebra.language.terms import RELATIONS, Outside, Term, Unknown, apply, bind, every, symbol
from stochcheck.algebra.language.writing import written
from stochcheck.algebra.search import Trial

_N = sympy.Symbol("n", integer=True, positive=True)
_WORK = 100_000
_LISTED = 100  # indices, among which the first that fails is named


def supplied(problem: Problem, witness: Mapping[Any, Any]) -> Model:
    """Raises `Outside` if it leaves something out. A value for noise is one of two outcomes, ± that value."""
    by_name = {(key.name, not isinstance(key, sympy.Symbol)): value for key, value in witness.items()}
    values = {}
    for unknown in problem.unknowns:
        key = unknown.name, unknown.sequence and not unknown.vector
        if key not in by_name:
            raise Outside(f"it gives no value for {unknown.name}")
        value = by_name[key](_N) if callable(by_name[key]) and unknown.sequence else by_name[key]
        parts = list(value) if hasattr(value, "__iter__") else [value]
        values[unknown] = tuple(_of_the_index(sympy.sympify(each)) for each in parts)
    dimensions = {len(each) for unknown, each in values.items() if unknown.vector}
    if len(dimensions) > 1 or any(len(each) != 1 for unknown, each in values.items() if not unknown.vector):
        raise Outside("give a number for each symbol, and lists of one length for the vectors")
    return Model(values, max(dimensions, default=1), dict.fromkeys(problem.noises, numbers.Fraction(1)))


def _of_the_index(expression: Any) -> Term:
    if others := expression.free_symbols - {_N}:
        raise Outside(f"its values must be numbers, and one has {others.pop()} in it")
    return reading.value(expression).replaced({reading.value(_N): INDEX})


def flaw(problem: Problem, model: Model) -> str:
    """Why a supplied model is no counterexample; empty if it is one."""
    declared, trial = _tried(problem, model)
    failed = trial.formulas[len(trial.truths) - 1] if trial.breaks <= Truth.UNSURE else trial.unproved()
    if failed is None:
        return ""
    if failed in declared:
        return f"the value of {declared[failed].name} is not known to be all that it was declared to be"
    what = "the denial of the conclusion" if failed is trial.formulas[-1] else written(failed)
    return f"{what} could not be verified for it"


def is_an_example(problem: Problem, model: Model) -> bool:
    return _tried(problem, model)[1].is_an_example


def _tried(problem: Problem, model: Model) -> tuple[dict[Term, Unknown], Trial]:
    declared = {_as_declared(unknown, value, problem): unknown for unknown, (value, *_) in model.values.items()}
    return declared, Trial.of(Problem(problem.goal, (*declared, *problem.given)), model)


def _as_declared(unknown: Unknown, value: Term, problem: Problem) -> Term:
    """For a sequence: from 1 on, and at whatever other entries the lemma names."""
    whole = apply("floor", value).equals(value) if unknown.integer and not value.is_integer else every()
    fits = whole & has_signs(value, unknown)
    if not unknown.sequence or fits == every():
        return fits
    k = symbol("·k", integer=True)
    parts = [part for each in (problem.goal, *problem.given) for part in each.parts()]
    named = [part.args[0] for part in parts if part.data == unknown and part.is_closed]
    starts = [part.args[0].value for part in parts if part.op in ("sum", "product", "series", "for_all")]
    first = min([1, *(each for each in starts if each < 1)])
    return every(bind("for_all", k, first, fits.replaced({INDEX: k})), *(fits.replaced({INDEX: at}) for at in named))


def described(problem: Problem, model: Model) -> dict[str, str]:
    shown = {}
    for unknown, values in model.values.items():
        text = _listed([_formula(each) for each in values], unknown.vector)
        if unknown in model.skews:
            (chance, _), (_, factor) = model.outcomes(unknown)
            text += f" with chance {chance}, and otherwise {factor} times that"
        name = unknown.name + ("[n]" if unknown.vector else "(n)") * unknown.sequence
        shown[name] = text
    goal = problem.goal
    while goal.op == "for_all" and (index := _first_failure(goal, model)) is not None:
        shown[f"the {'inner ' * ('the index' in shown)}index"], goal = str(index), goal.at(index)
    sides = dict(zip(("lesser side", "greater side") if goal.op != "=" else ("left", "right"), goal.args, strict=False))
    computed = {str(written(name)): meaning for name, meaning in problem.defined.items()}
    for name, whole in (computed | (sides if goal.op in RELATIONS else {})).items():
        with suppress(numbers.Undefined, numbers.TooHard, KeyError):
            axes = range(model.dimension if whole.is_vector else 1)
            parts = [numbers.shown(Evaluator(model, _WORK).value(whole, (), axis)) for axis in axes]
            shown[name] = _listed(parts, whole.is_vector)
    return shown


def _first_failure(whole: Term, model: Model) -> int | None:
    with suppress(numbers.Undefined, numbers.TooHard):
        evaluator = Evaluator(model, _WORK)
        first = int(evaluator.value(whole.args[0]))
        return next((k for k in range(first, first + _LISTED) if evaluator.truth(whole.at(k)) < Truth.UNSURE), None)
    return None


def _listed(parts: Sequence[str], vector: bool) -> str:
    return f"({', '.join(parts)})" if vector else parts[0]


def _formula(value: Term) -> str:
    if value.op == "if":
        condition, then, otherwise = value.args
        return f"{_formula(then)} if {_formula(condition)}, else {_formula(otherwise)}"
    whole = written(value.replaced(lambda part: symbol("n") if part == INDEX else _from_one(part)))
    return str(whole.canonical if value.op in RELATIONS else whole)


def _from_one(part: Term) -> Term | None:
    """Shapes hold the index at 1 or more."""
    return symbol("n") if part.op == "if" and part.args[0] == (INDEX < 1) and part.args[2] == INDEX else None
