"""Natural slips in writing a lemma, which would make it say something else than was meant."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from stochcheck.algebra.language.sequences import ForAll, SequenceStatement
from stochcheck.algebra.language.terms import Outside
from stochcheck.algebra.language.vectors import Expectation
from stochcheck.errors import StochcheckError


def require_distinct_names(statements: Sequence[Any]) -> None:
    seen: dict[tuple[str, bool], Any] = {}
    for statement in statements:
        for each in (*statement.atoms(sympy.Symbol), *(term.func for term in statement.atoms(AppliedUndef))):
            if seen.setdefault((each.name, isinstance(each, sympy.Symbol)), each) != each:
                raise StochcheckError(f"two different symbols are both named {each.name}. Make it once, or rename one")


def has_been_decided(statement: Any) -> bool:
    """By sympy, as it was written."""
    bodies = [statement, *(each.args[0] for each in statement.atoms(ForAll))]
    return any(each is sympy.true or each is sympy.false for each in bodies)


def says_nothing(hypothesis: Any) -> bool:
    """sympy found it true by what was declared."""
    for_all = isinstance(hypothesis, ForAll) and hypothesis.args[2].is_positive
    return (hypothesis.args[0] if for_all else hypothesis) is sympy.true


def evaluated(expression: Any) -> Any:
    """As sympy would have built it."""
    return expression.func(*map(evaluated, expression.args)) if expression.args else expression


def _binders(statements: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    """Each bound variable, with what it is bound in."""
    for statement in statements:
        for each in statement.atoms(sympy.Sum, sympy.Product, sympy.Integral, sympy.Derivative):
            yield from ((variable, each.args[0]) for variable in each.variables)
        yield from ((each.args[1], each.args[0]) for each in statement.atoms(SequenceStatement, sympy.Limit))


def loose_index(steps: Sequence[Any], given: Sequence[Any]) -> str:
    """A hypothesis on an index that a step binds was surely meant for all of its values."""
    bound = {variable for step in steps for variable, _ in _binders([step]) if variable not in step.free_symbols}
    for hypothesis in given:
        for index in sorted(bound & hypothesis.free_symbols, key=str):
            return f"; the hypothesis {hypothesis} is about one value of {index}, since it lacks sc.for_all"
    return ""


def require_clear_binding(steps: Sequence[Any], given: Sequence[Any]) -> None:
    """Raises `Outside` where a variable was meant to be bound, and is not."""
    statements = [*steps, *given]
    equations = [
        each.free_symbols for whole in given for each in sympy.And.make_args(whole) if isinstance(each, sympy.Eq)
    ]
    for variable, body in _binders(statements):
        moving = {variable}
        while more := set().union(*(each for each in equations if each & moving)) - moving:
            moving |= more
        for name in sorted(moving & body.free_symbols - {variable}, key=str):
            raise Outside(
                f"{name} is one number, so it cannot move with {variable}. Write out its formula in its place"
            )
    for whole in (each for statement in statements for each in statement.atoms(sympy.Piecewise, Expectation)):
        is_a_choice = isinstance(whole, sympy.Piecewise)
        inside, outside = zip(*whole.args, strict=True) if is_a_choice else (whole.args[:1], whole.args[1:])
        free = set().union(*(each.free_symbols for each in outside))
        for variable in (each for each, _ in _binders(inside) if each in free):
            cause = (
                "sympy lifts a Piecewise out of an inner sum or derivative"
                if is_a_choice
                else "a noise is named outside the sum"
            )
            raise Outside(f"{variable} is both free and bound, as when {cause}. Write that part another way")
