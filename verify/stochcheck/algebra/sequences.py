"""Statements about a whole sequence or series, which reduce to a plain condition where sympy can decide them."""

from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from stochcheck.algebra.growth import Order, limit_of, order_of


def alternates(expression: Any, index: Any) -> bool:
    return any(power.base == -1 and power.exp.has(index) for power in expression.atoms(sympy.Pow))


class SequenceStatement(Boolean):
    """The first argument is a term, and the second the index, which is bound."""

    rests_on = ""

    def __new__(cls, *args: Any) -> Any:
        return sympy.Basic.__new__(cls, *map(sympy.sympify, args))

    @property
    def free_symbols(self) -> set[Any]:
        return set().union(*(arg.free_symbols for arg in self.args)) - {self.args[1]}

    def by_parity(self) -> list[Any]:
        """The term, or if it alternates, its even and its odd subsequence."""
        term, index = self.args[:2]
        return [term.subs(index, 2 * index + parity) for parity in (0, 1)] if alternates(term, index) else [term]

    def reduced(self) -> Any:
        """An equivalent plain condition, or None."""
        conditions = [self._condition(term, order_of(term, self.args[1])) for term in self.by_parity()]
        return None if None in conditions else sympy.And(*conditions)

    def _condition(self, term: Any, order: Order | None) -> Any:
        raise NotImplementedError


class TendsTo(SequenceStatement):
    rests_on = "orders of growth and sympy's limits"

    def _condition(self, term: Any, order: Order | None) -> Any:
        if order and self.args[2] == 0:
            return order.below(0, order.logs < 0)
        limit = limit_of(term, self.args[1])
        return None if limit is None else sympy.Eq(limit, self.args[2])

    def _latex(self, printer: Any) -> str:
        term, index, limit = map(printer._print, self.args)
        return rf"\lim_{{{index}\to\infty}} {term} = {limit}"


class StaysBounded(SequenceStatement):
    rests_on = "orders of growth and sympy's limits"

    def _condition(self, term: Any, order: Order | None) -> Any:
        if order:
            return order.below(0, order.logs <= 0)
        limit = limit_of(term, self.args[1])
        return None if limit is None else sympy.sympify(not limit.is_infinite)

    def _latex(self, printer: Any) -> str:
        return rf"{printer._print(self.args[0])} = O(1)"


class Summable(SequenceStatement):
    rests_on = "the test for Σ cⁿ nᵃ logᵇ n"

    def _condition(self, term: Any, order: Order | None) -> Any:
        return order and order.below(-1, order.logs < -1)

    def _latex(self, printer: Any) -> str:
        return rf"\sum_{{{printer._print(self.args[1])}}} \left|{printer._print(self.args[0])}\right| < \infty"


class ForAll(SequenceStatement):
    """As a hypothesis: the relation holds at every index from the third argument on."""

    def _latex(self, printer: Any) -> str:
        relation, index, start = map(printer._print, self.args)
        return rf"\forall {index}\ge {start}:\ {relation}"


def tends_to(term: Any, index: Any, limit: Any) -> Any:
    """`term` tends to `limit` as the integer `index` grows."""
    return TendsTo(term, index, limit)


def stays_bounded(term: Any, index: Any) -> Any:
    """`term` is O(1) as the integer `index` grows."""
    return StaysBounded(term, index)


def summable(term: Any, index: Any) -> Any:
    """The series converges absolutely."""
    return Summable(term, index)


def for_all(relation: Any, index: Any, start: int = 1) -> Any:
    """`relation` holds at every integer `index` from `start` on."""
    return ForAll(relation, index, start)
