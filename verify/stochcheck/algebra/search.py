"""Counterexamples: sought in low dimension and on log scales, shrunk by Hypothesis, and then checked exactly."""

import functools
import itertools
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import mpmath
import sympy
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from stochcheck.algebra.limits import attempt
from stochcheck.algebra.prover import evaluated, undefined_part
from stochcheck.algebra.sequences import SequenceStatement
from stochcheck.algebra.vectors import Element, Inner, Mean, Vector

Point = dict[Any, Any]  # a number for each symbol, and three that repeat for each sequence
_PERIOD, _TRIES, _CANDIDATES = 3, 1500, 8
_MOST_BITS = 2**15  # of an exact power. No time limit can interrupt Python in the middle of one huge integer
_SIZES = [Fraction(d) * Fraction(10) ** e for e in (0, -1, 1, -2, 2, -3, 3, -6, 6) for d in (1, 2, 5, 3)]
_SIZES += [1 + sign * Fraction(1, 10**e) for e in (1, 2, 3) for sign in (-1, 1)] + [Fraction(3, 2), Fraction(1, 4)]
_COUNTS = [1, 2, 3, 4, 5, 7, 10, 20, 50, 100, 300]


def find_counterexample(goal: Any, given: Sequence[Any], hint: Point) -> dict[str, str] | None:
    statements = [evaluated(each)[0] for each in (goal, *given)]
    means = set().union(*(each.atoms(Mean) for each in statements))
    # One second moment can be any number ≥ 0. Several expectations constrain each other in ways that we do not model.
    if len(means) == 1 and (mean := next(iter(means))).args[0].is_nonnegative and len(mean.free_symbols) == 1:
        moment = sympy.Symbol(str(mean), nonnegative=True)
        if all(not each.xreplace({mean: moment}).has(*mean.free_symbols) for each in statements) and _is_square(
            mean.args[0]
        ):
            statements = [each.xreplace({mean: moment}) for each in statements]
    if any(each.has(Mean, SequenceStatement, sympy.Limit, sympy.Derivative, sympy.Integral) for each in statements):
        return None
    for dimension in (1, 2, 3) if any(each.has(Inner) for each in statements) else (1,):
        space = _Space([_componentwise(each, dimension) for each in statements])
        for point in space.candidates(hint):
            if attempt(functools.partial(space.confirm, point)):
                return space.describe(point)
    return None


def _is_square(expression: Any) -> bool:
    return isinstance(expression, Inner) or (expression.is_Pow and expression.exp == 2 and expression.base.is_Symbol)


def _componentwise(statement: Any, dimension: int) -> Any:
    def component(vector: Any, axis: int) -> Any:
        suffix = f"_{axis + 1}" * (dimension > 1)
        parts = {
            each: sympy.Function(each.args[0].name + suffix, real=True)(each.args[1]) for each in vector.atoms(Element)
        }
        vector = vector.xreplace(parts)
        return vector.xreplace({each: sympy.Symbol(each.name + suffix, real=True) for each in vector.atoms(Vector)})

    return statement.replace(
        Inner, lambda u, v: sum(component(u, axis) * component(v, axis) for axis in range(dimension))
    )


class _Space:
    """The unknowns of a goal and its hypotheses. A hypothesis `symbol = formula` defines that symbol."""

    def __init__(self, statements: list[Any]) -> None:
        self._defined: dict[Any, Any] = {}
        for position in range(1, len(statements)):
            equation = statements[position]
            if isinstance(equation, sympy.Eq) and equation.lhs.is_Symbol and not equation.rhs.has(equation.lhs):
                self._defined = {s: v.subs(*equation.args) for s, v in self._defined.items()} | dict([equation.args])
                statements = [each.subs(*equation.args) for each in statements]
        self._goal, *self._given = statements
        every = [*statements, *self._defined.values()]
        self._symbols = sorted(set().union(*(each.free_symbols for each in every)), key=str)
        self._sequences = sorted({term.func for each in every for term in each.atoms(AppliedUndef)}, key=str)
        self._choices = [_values_of(symbol) for symbol in self._symbols]
        self._choices += [_values_of(sequence(0)) for sequence in self._sequences for _ in range(_PERIOD)]

    def _point(self, values: Sequence[Fraction]) -> Point:
        exact = [sympy.Rational(value) for value in values]
        rest = exact[len(self._symbols) :]
        return dict(zip(self._symbols, exact, strict=False)) | {
            f: rest[_PERIOD * k :][:_PERIOD] for k, f in enumerate(self._sequences)
        }

    def candidates(self, hint: Point) -> Iterator[Point]:
        """Hypothesis's draws depend on what is imported, so it only simplifies what a fixed search has found."""
        breaks = attempt(self._approximate_test)
        rng = random.Random(0)
        draws = ([each[int(len(each) * rng.random() ** 1.5)] for each in self._choices] for _ in range(_TRIES))
        found = attempt(lambda: list(itertools.islice(filter(breaks, draws), _CANDIDATES))) if breaks else None
        if found and breaks and (simplest := attempt(lambda: self._shrunk(breaks))):
            yield self._point(simplest)
        yield from map(self._point, found or [])
        if not self._sequences and set(self._symbols) <= hint.keys():
            yield {
                symbol: sympy.ceiling(hint[symbol]) if symbol.is_integer else hint[symbol] for symbol in self._symbols
            }

    def _shrunk(self, breaks: Callable[[Sequence[Fraction]], bool]) -> Any:
        import hypothesis
        from hypothesis import strategies

        limits = hypothesis.settings(max_examples=300, database=None, deadline=None, derandomize=True)
        try:
            return hypothesis.find(
                strategies.tuples(*map(strategies.sampled_from, self._choices)), breaks, settings=limits
            )
        except hypothesis.errors.HypothesisException:
            return None

    def _approximate_test(self) -> Callable[[Sequence[Fraction]], bool]:
        names = {sequence: sympy.Function(f"sequence{k}") for k, sequence in enumerate(self._sequences)}
        tables: dict[str, Any] = {}
        lookups = {str(name): lambda index, key=str(name): tables[key][int(index) % _PERIOD] for name in names.values()}

        def compiled(statement: Any) -> Any:
            for sequence, name in names.items():
                statement = statement.replace(sequence, name)
            return sympy.lambdify(self._symbols, statement, [lookups, "mpmath"], dummify=True)

        goal, given = compiled(_loosened(self._goal)), [compiled(_loosened(each)) for each in self._given]

        def breaks(values: Sequence[Fraction]) -> bool:
            with mpmath.workdps(40):
                numbers = [mpmath.mpf(value.numerator) / value.denominator for value in values]
                args = [int(x) if symbol.is_integer else x for symbol, x in zip(self._symbols, numbers, strict=False)]
                tables.update({key: numbers[len(args) + _PERIOD * k :][:_PERIOD] for k, key in enumerate(lookups)})
                try:
                    return all(each(*args) for each in given) and not goal(*args)
                except (ArithmeticError, TypeError, ValueError, NameError):  # undefined there, or complex
                    return False

        return breaks

    def confirm(self, point: Point) -> bool:
        """In exact arithmetic, or to as many digits as it takes to tell the two sides apart."""
        values = {symbol: _at(value, point) for symbol, value in self._defined.items()} | point
        if not all(fits(symbol, value) for symbol, value in values.items() if getattr(symbol, "is_Symbol", False)):
            return False
        statements = [self._goal, *self._given]
        if any(not _at(part, point).is_real for each in statements for part in _numbers_in(each)):
            return False
        return [_truth(_at(each, point)) for each in statements] == [False] + [True] * len(self._given)

    def describe(self, point: Point) -> dict[str, str]:
        shown = {str(symbol): str(point[symbol]) for symbol in self._symbols}
        shown |= {str(symbol): str(_at(value, point)) for symbol, value in self._defined.items()}
        shown |= {f"{f}(0), {f}(1), …": ", ".join(map(str, point[f])) + ", repeating" for f in self._sequences}
        if isinstance(self._goal, Relational):
            shown |= {
                name: f"{float(_at(side, point).evalf(30)):.6g}"
                for name, side in zip(("left", "right"), self._goal.args, strict=True)
            }
        return shown


def _values_of(unknown: Any) -> list[Fraction]:
    """Simplest first."""
    sizes = [Fraction(count) for count in _COUNTS] if unknown.is_integer else _SIZES
    signed = [Fraction(0), *(sign * size for size in sizes for sign in (1, -1))]
    return [value for value in signed if fits(unknown, sympy.Rational(value))]


def fits(unknown: Any, value: Any) -> bool:
    """Whether `value` has all that the unknown was declared to have."""
    declared = ("integer", "positive", "negative", "nonnegative", "nonpositive", "nonzero", "even", "odd", "prime")
    return all(getattr(value, f"is_{name}") for name in declared if getattr(unknown, f"is_{name}"))


def _loosened(statement: Any) -> Any:
    """So that round-off does not pass for a counterexample, and waste an exact check."""

    def loosen(relation: Any) -> Any:
        slack = (abs(relation.lhs) + abs(relation.rhs)) / 10**25
        if relation.rel_op == "==":
            return sympy.Le(abs(relation.lhs - relation.rhs), slack, evaluate=False)
        return sympy.Le(relation.lts, relation.gts + slack, evaluate=False)

    return statement.replace(lambda each: isinstance(each, Relational) and each.rel_op in ("==", "<=", ">="), loosen)


def _numbers_in(statement: Any) -> Iterator[Any]:
    """The parts that must come out real and finite: sympy would cancel an infinity inside a larger one."""
    bound = {k for total in statement.atoms(sympy.Sum, sympy.Product) for k in total.variables}
    sides = [side for relation in statement.atoms(Relational) for side in relation.args]
    return (part for part in (*statement.atoms(sympy.Pow, sympy.log), *sides) if not part.free_symbols & bound)


def _at(expression: Any, point: Mapping[Any, Any]) -> Any:
    def total(each: Any) -> Any:
        ((k, first, last), *outer) = each.limits
        if outer or not (last - first).is_Integer or not -1 <= last - first <= 2000:
            return each.doit()
        return sympy.Add(*(_at(each.function, {**point, k: first + step}) for step in range(last - first + 1)))

    if isinstance(expression, sympy.Sum):
        return total(
            sympy.Sum(expression.function, *((k, _at(a, point), _at(b, point)) for k, a, b in expression.limits))
        )
    if not expression.args:
        return point.get(expression, expression)
    args = [_at(arg, point) for arg in expression.args]
    if isinstance(expression, AppliedUndef):
        return point[expression.func][int(args[0]) % _PERIOD]
    if expression.is_Pow and args[1].is_Rational:
        bits = sum((each.p * each.q).bit_length() for each in args[0].atoms(sympy.Rational))
        if bits * max(abs(args[1].p), args[1].q) > _MOST_BITS:
            raise OverflowError
    return expression.func(*args)


def _truth(statement: Any) -> bool | None:
    statement = statement if statement in (sympy.true, sympy.false) else sympy.simplify(statement)
    return bool(statement) if statement in (sympy.true, sympy.false) else None


def check_witness(goal: Any, given: Sequence[Any], witness: Mapping[Any, Any], prove: Callable[..., Any]) -> str:
    """Why a supplied counterexample fails; empty if it is one. A sequence is given as a function of its index."""
    index = sympy.Dummy("n", integer=True, positive=True)
    numbers = {
        key: sympy.nsimplify(value, rational=True) for key, value in witness.items() if getattr(key, "is_Symbol", False)
    }
    sequences = {key: value for key, value in witness.items() if key not in numbers}

    def at_witness(statement: Any) -> Any:
        for sequence, formula in sequences.items():
            statement = statement.replace(sequence, lambda at, formula=formula: sympy.sympify(formula(at)))
        return statement.subs(numbers)

    values = numbers | {sequence(index): sympy.sympify(formula(index)) for sequence, formula in sequences.items()}
    for unknown, value in values.items():
        if not fits(unknown, value):
            return f"{value} is not known to be all that {unknown} was declared to be"
    statements = [at_witness(each) for each in (*given, sympy.Not(goal))]
    if free := set().union(*(each.free_symbols | each.atoms(AppliedUndef) for each in statements)):
        return f"it gives no value for {free.pop()}"
    for original, statement in zip((*given, "the denial of the conclusion"), statements, strict=True):
        if undefined_part(statement, []) or not prove(statement, []).proved:
            return f"{original} could not be verified for it"
    return ""
