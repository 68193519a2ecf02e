"""Statements about a whole sequence or series, which reduce to a plain condition where sympy can decide them."""

from typing import Any

import sympy
from sympy.logic.boolalg import Boolean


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

    def limits(self) -> list[Any] | None:
        real = sympy.Dummy(positive=True)
        found = [sympy.limit(term.subs(self.args[1], real), real, sympy.oo) for term in self.by_parity()]
        undecided = (sympy.Limit, sympy.AccumBounds, sympy.nan, sympy.zoo, sympy.sign)
        return (
            None
            if any(each.has(*undecided) or (each.has(sympy.oo, -sympy.oo) and not each.is_number) for each in found)
            else found
        )

    def reduced(self) -> Any:
        """An equivalent plain condition, or None."""
        raise NotImplementedError


class TendsTo(SequenceStatement):
    rests_on = "sympy's limits"

    def reduced(self) -> Any:
        limits = self.limits()
        return limits and sympy.And(*(sympy.Eq(limit, self.args[2]) for limit in limits))

    def _latex(self, printer: Any) -> str:
        term, index, limit = map(printer._print, self.args)
        return rf"\lim_{{{index}\to\infty}} {term} = {limit}"


class StaysBounded(SequenceStatement):
    rests_on = "sympy's limits"

    def reduced(self) -> Any:
        limits = self.limits()
        return limits and sympy.sympify(not any(limit.has(sympy.oo, -sympy.oo) for limit in limits))

    def _latex(self, printer: Any) -> str:
        return rf"{printer._print(self.args[0])} = O(1)"


class Summable(SequenceStatement):
    rests_on = "the test for Σ n^a log^b n"

    def reduced(self) -> Any:
        conditions = [_summable(sympy.factor(term), self.args[1]) for term in self.by_parity()]
        return None if None in conditions else sympy.And(*conditions)

    def _latex(self, printer: Any) -> str:
        return rf"\sum_{{{printer._print(self.args[1])}}} \left|{printer._print(self.args[0])}\right| < \infty"


def _summable(term: Any, index: Any) -> Any:
    """For a product of powers of polynomials and of log n."""
    power, logs, nonzero = sympy.S.Zero, sympy.S.Zero, sympy.true
    for factor in sympy.Mul.make_args(sympy.powdenest(sympy.expand_power_base(term))):
        base, exponent = factor.as_base_exp()
        if not factor.has(index):
            nonzero &= sympy.Ne(factor, 0)
        elif exponent.has(index):
            return None
        elif base == sympy.log(index):
            logs += exponent
        elif base.is_polynomial(index) and sympy.LC(base, index).is_positive:
            power += exponent * sympy.degree(base, index)
        else:
            return None
    return ~nonzero | (power < -1) | (sympy.Eq(power, -1) & (logs < -1))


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
