"""Notation for statements about a whole sequence."""

from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from stochcheck.errors import StochcheckError


class SequenceStatement(Boolean):
    """The first argument is a term, and the second the index, which is bound."""

    def __new__(cls, body: Any, index: Any, *others: Any) -> Any:
        if not isinstance(index, sympy.Symbol):
            raise StochcheckError(f"the index comes second, and is a symbol, not {index!r:.60}")
        return sympy.Basic.__new__(cls, *map(sympy.sympify, (body, index, *others)))

    @property
    def free_symbols(self) -> set[Any]:
        body, index, *others = self.args
        return set(body.free_symbols - {index}).union(*(each.free_symbols for each in others))


class TendsTo(SequenceStatement):
    def _latex(self, printer: Any) -> str:
        term, index, limit = map(printer._print, self.args)
        return rf"\lim_{{{index}\to\infty}} {term} = {limit}"


class StaysBounded(SequenceStatement):
    def _latex(self, printer: Any) -> str:
        return rf"{printer._print(self.args[0])} = O(1)"


class Summable(SequenceStatement):
    def _latex(self, printer: Any) -> str:
        return rf"\sum_{{{printer._print(self.args[1])}}} \left|{printer._print(self.args[0])}\right| < \infty"


class ForAll(SequenceStatement):
    def _latex(self, printer: Any) -> str:
        relation, index, start = map(printer._print, self.args)
        return rf"\forall {index}\ge {start}:\ {relation}"


def tends_to(term: Any, index: Any, limit: Any) -> Any:
    """`term` tends to `limit`, which may be ±`sympy.oo`, as the integer `index` grows."""
    return TendsTo(term, index, limit)


def stays_bounded(term: Any, index: Any) -> Any:
    """`term` is O(1) as the integer `index` grows."""
    return StaysBounded(term, index)


def summable(term: Any, index: Any) -> Any:
    """The series of `term` over the integer `index` converges absolutely, from some index on."""
    return Summable(term, index)


def for_all(relation: Any, index: Any, start: Any = 1) -> Any:
    """`relation` holds at every integer `index` from `start` on, whatever was declared of that symbol."""
    return ForAll(relation, index, start)
