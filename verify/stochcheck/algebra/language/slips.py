"""Natural slips in writing a lemma, which would make it say something else than was meant."""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from stochcheck.algebra.language.sequences import ForAll, SequenceStatement
from stochcheck.algebra.language.terms import Outside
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


def _binders(statements: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    """Each bound variable, with what it is bound in."""
    for statement in statements:
        for each in statement.atoms(sympy.Sum, sympy.Product, sympy.Integral, sympy.Derivative):
            yield from ((variable, each.args[0]) for variable in each.variables)
        yield from ((each.args[1], each.args[0]) for each in statement.atoms(SequenceStatement, sympy.Limit))


def loose_index(steps: Sequence[Any], given: Sequence[Any]) -> str:
    """A hypothesis on an index that the goal binds was surely meant for all of its values."""
    bound = {variable for variable, _ in _binders(steps)} - set().union(*(step.free_symbols for step in steps))
    for hypothesis in given:
        for index in sorted(bound & hypothesis.free_symbols, key=str):
            return f"; the hypothesis {hypothesis} is about one value of {index}, since it lacks sc.for_all"
    return ""


def require_plain_definitions(steps: Sequence[Any], given: Sequence[Any]) -> None:
    """After y = s², the derivative of y in s could be meant as 2s, and would be read as 0."""
    equations = [each for hypothesis in given for each in sympy.And.make_args(hypothesis) if isinstance(each, sympy.Eq)]
    for variable, body in _binders([*steps, *given]):
        for equation in (each for each in equations if variable in each.free_symbols):
            for name in (side for side in equation.args if side != variable and side in body.free_symbols):
                raise Outside(
                    f"{name} is one number, so it cannot move with {variable}. Write out {equation} in its place"
                )
