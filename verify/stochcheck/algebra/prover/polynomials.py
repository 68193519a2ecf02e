"""Sums of monomials in atoms, with rational exponents.

An atom has a negative exponent only where it is known not to be 0, and a fractional one only where it is not negative.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property, reduce
from math import floor, gcd, lcm

from stochcheck.algebra.language.terms import ONE, ZERO, Outside, Term, term

Monomial = tuple[tuple[Term, Fraction], ...]

_MOST_PRODUCTS = 40_000  # of monomials, in one multiplication: about a second
_MOST_BITS = 2**14  # of a power of a number
_GROUPS = ("+", "*", "**")  # an atom of this kind is multiplied out as soon as its exponent allows


class Polynomial:
    def __init__(self, items: Iterable[tuple[Monomial, Fraction]] = ()) -> None:
        summed: dict[Monomial, Fraction] = {}
        for monomial, coefficient in items:
            summed[monomial] = summed[monomial] + coefficient if monomial in summed else coefficient
        self.coefficients = {monomial: each for monomial, each in summed.items() if each}

    @classmethod
    def number(cls, value: Fraction | int) -> Polynomial:
        return cls([((), Fraction(value))])

    @classmethod
    def product(cls, factors: Iterable[tuple[Term, Fraction | int]]) -> Polynomial:
        merged: dict[Term, Fraction] = {}
        for atom, exponent in factors:
            merged[atom] = merged.get(atom, Fraction(0)) + exponent
        coefficient, groups = Fraction(1), []
        for atom, exponent in merged.items():
            if atom.op == "number":
                coefficient *= power_of_a_number(atom.data, floor(exponent))
                merged[atom] = exponent % 1
            elif atom.op == "alternate":
                merged[atom] = exponent % 2
            elif atom.op in _GROUPS and exponent > 0 and exponent.denominator == 1:
                groups.append(cls.of(atom) ** int(exponent))
                merged[atom] = Fraction(0)
        monomial = tuple(sorted(((atom, each) for atom, each in merged.items() if each), key=lambda pair: pair[0].key))
        return reduce(cls.__mul__, groups, cls([(monomial, coefficient)]))

    @classmethod
    def atom(cls, atom: Term) -> Polynomial:
        return cls([(((atom, Fraction(1)),), Fraction(1))])

    @classmethod
    def of(cls, simplified: Term) -> Polynomial:
        """The inverse of `term`."""
        match simplified.op:
            case "number":
                return cls.number(simplified.data)
            case "+":
                return total(map(cls.of, simplified.args))
            case "*":
                return reduce(cls.__mul__, map(cls.of, simplified.args))
            case "**":
                return cls.product([(simplified.args[0], simplified.args[1].data)])
        return cls.atom(simplified)

    def __iter__(self) -> Iterator[tuple[Monomial, Fraction]]:
        return iter(self._ordered)

    @cached_property
    def _ordered(self) -> list[tuple[Monomial, Fraction]]:
        return sorted(self.coefficients.items(), key=lambda item: [(atom.key, each) for atom, each in item[0]])

    def __len__(self) -> int:
        return len(self.coefficients)

    def __add__(self, other: Polynomial) -> Polynomial:
        return total([self, other])

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + other.times(-1)

    def times(self, factor: Fraction | int) -> Polynomial:
        return Polynomial((monomial, each * factor) for monomial, each in self.coefficients.items())

    def __mul__(self, other: Polynomial) -> Polynomial:
        if (number := self.constant) is not None:
            return other.times(number)
        if (number := other.constant) is not None:
            return self.times(number)
        if len(self) * len(other) > _MOST_PRODUCTS:
            raise Outside("it is too large to multiply out")
        pairs = ((ours, theirs) for ours in self.coefficients.items() for theirs in other.coefficients.items())
        return total(Polynomial.product(a + b).times(c * d) for (a, c), (b, d) in pairs)

    def __pow__(self, exponent: int) -> Polynomial:
        if len(self) == 1:
            ((monomial, coefficient),) = self
            return Polynomial.product(raised(monomial, exponent)).times(power_of_a_number(coefficient, exponent))
        if exponent <= 1:
            return self if exponent else Polynomial.number(1)
        half = self ** (exponent // 2)
        return half * half * self ** (exponent % 2)

    @property
    def constant(self) -> Fraction | None:
        return self.coefficients.get((), Fraction(0)) if self.coefficients.keys() <= {()} else None

    @property
    def atoms(self) -> list[Term]:
        return list(dict.fromkeys(atom for monomial, _ in self for atom, _ in monomial))

    @cached_property
    def term(self) -> Term:
        parts = [as_term(monomial, coefficient) for monomial, coefficient in self]
        return Term("+", tuple(parts)) if parts[1:] else parts[0] if parts else ZERO

    def least_exponents(self) -> Monomial:
        """The monomial that divides all of its own, and leaves no negative exponent."""
        rows = [dict(monomial) for monomial, _ in self]
        least = ((atom, min(row.get(atom, Fraction(0)) for row in rows)) for atom in self.atoms)
        return tuple((atom, each) for atom, each in least if each)

    def over(self, divisor: Monomial) -> Polynomial:
        """Exponents are subtracted before any group is multiplied out."""
        return total(Polynomial.product(monomial + raised(divisor, -1)).times(each) for monomial, each in self)

    @property
    def content(self) -> Fraction:
        """The positive number that leaves whole coefficients with no common factor."""
        values = self.coefficients.values()
        return Fraction(gcd(*(each.numerator for each in values)), lcm(*(each.denominator for each in values)))


def total(parts: Iterable[Polynomial]) -> Polynomial:
    return Polynomial(item for each in parts for item in each.coefficients.items())


def raised(monomial: Monomial, power: Fraction | int) -> Monomial:
    return tuple((atom, exponent * power) for atom, exponent in monomial)


def split(monomial: Monomial, test: Callable[[Term], object]) -> tuple[Monomial, Monomial]:
    """The factors whose atom passes the test, and the rest."""
    passed = tuple(factor for factor in monomial if test(factor[0]))
    return passed, tuple(factor for factor in monomial if factor not in passed)


def as_term(monomial: Monomial, coefficient: Fraction | int = 1) -> Term:
    factors = [term(coefficient)] * (coefficient != 1) + [atom if each == 1 else atom**each for atom, each in monomial]
    return Term("*", tuple(factors)) if factors[1:] else factors[0] if factors else ONE


def power_of_a_number(number: Fraction, exponent: int) -> Fraction:
    if ((abs(number.numerator) * number.denominator).bit_length() - 1) * abs(exponent) > _MOST_BITS:
        raise Outside("a power in it is too large to work out")
    return number**exponent
