"""Powers, exponentials and logarithms of polynomials. Each rule is used only where its signs are known."""

from fractions import Fraction
from functools import reduce

import sympy

from stochcheck.algebra.language.terms import Term, apply, term
from stochcheck.algebra.prover.known import Known
from stochcheck.algebra.prover.polynomials import Monomial, Polynomial, as_term, raised, split, total

_LARGEST_FACTOR = 1000  # what is left of a number after these is treated as a prime


def power(known: Known, base: Polynomial, exponent: Fraction) -> Polynomial:
    """The base is not 0 if the exponent is negative, and is not negative if it is a fraction."""
    if exponent.denominator == 1 and (exponent >= 0 or len(base) == 1):
        return base ** int(exponent)
    if not base:
        return base
    if exponent.denominator == 1:
        common = base.least_exponents()
        rest = base.over(common)
        if len(rest) > 1:
            scale = rest.content * (1 if next(iter(rest))[1] > 0 else -1)
            return Polynomial.product([*raised(common, exponent), (rest.times(1 / scale).term, exponent)]).times(
                scale ** int(exponent)
            )
        return Polynomial.product(raised(common, exponent)) * power(known, rest, exponent) if rest else rest
    positive, rest = _positive_factors(known, base)
    if rest.constant is not None and rest.constant <= 0:  # the hypotheses contradict each other
        return Polynomial()
    factors = [*positive, *([] if rest.constant == 1 else [(rest.term, Fraction(1))])]
    if len(rest) == 1 and all(known.shows(atom >= 0) for atom in rest.atoms) and next(iter(rest))[1] == 1:
        factors = [*positive, *next(iter(rest))[0]]
    return Polynomial.product(raised(tuple(factors), exponent))


def _positive_factors(known: Known, whole: Polynomial) -> tuple[Monomial, Polynomial]:
    """Primes and atoms that are known to be positive, and what is left."""
    common = split(whole.least_exponents(), lambda atom: known.shows(atom > 0))[0]
    rest = whole.over(common)
    if not rest:
        return (), rest
    primes = sympy.factorrat(sympy.Rational(rest.content), limit=_LARGEST_FACTOR).items()
    return (*common, *((term(int(prime)), Fraction(int(each))) for prime, each in primes)), rest.times(1 / rest.content)


def logarithm(known: Known, argument: Polynomial) -> Polynomial:
    if not known.shows(argument.term > 0):
        return Polynomial() if argument.constant is not None else Polynomial.atom(apply("log", argument.term))
    positive, rest = _positive_factors(known, argument)
    factors = [*positive, *([] if rest.constant is not None else [(rest.term, Fraction(1))])]
    return total(
        (known.polynomial(atom.args[0]) if atom.op == "exp" else Polynomial.atom(apply("log", atom))).times(exponent)
        for atom, exponent in factors
    )


def exponential(known: Known, argument: Polynomial) -> Polynomial:
    """A product with one factor for each monomial, so that bⁿ⁺¹ is b · bⁿ."""
    factors = []
    for monomial, coefficient in _in_lowest_terms(known, argument):
        inner = as_term(monomial)
        if inner.op == "log" and known.shows(inner.args[0] > 0):
            factors.append(known.polynomial(inner.args[0] ** coefficient))
        else:
            factors.append(Polynomial.product([(apply("exp", inner), coefficient)]))
    return reduce(Polynomial.__mul__, factors, Polynomial.number(1))


def _in_lowest_terms(known: Known, whole: Polynomial) -> Polynomial:
    """So that r/(r − 1) − 1/(r − 1) is 1. Each logarithm's coefficient is reduced apart from the others."""
    coefficients: dict[Monomial, Polynomial] = {}
    for monomial, each in whole:
        logs, rest = split(monomial, lambda atom: atom.op == "log")
        coefficients[logs] = coefficients.get(logs, Polynomial()) + Polynomial([(rest, each)])
    return total(Polynomial.product(logs) * _cancelled(known, each) for logs, each in coefficients.items())


def _cancelled(known: Known, whole: Polynomial) -> Polynomial:
    """As a polynomial plus a proper fraction. Cancelling leaves only denominators that were there before."""
    denominator = tuple((atom, -each) for atom, each in whole.least_exponents() if each < 0)
    if not any(atom.op == "+" for atom, _ in denominator):
        return whole
    parts = whole.over(raised(denominator, -1)), Polynomial.product(denominator)
    atoms = sorted({atom for part in parts for atom in part.atoms}, key=str)
    if any(each < 0 or each.denominator > 1 for part in parts for monomial, _ in part for _, each in monomial):
        return whole
    ring = sympy.ring(sympy.symbols(f"x:{len(atoms)}"), sympy.QQ)[0]

    def in_ring(part: Polynomial) -> object:
        return ring(
            {tuple(int(dict(m).get(atom, 0)) for atom in atoms): sympy.QQ(c.numerator, c.denominator) for m, c in part}
        )

    def back(element: dict) -> Polynomial:
        items = element.items()
        return total(
            Polynomial.product(zip(atoms, m, strict=True)).times(Fraction(c.numerator, c.denominator)) for m, c in items
        )

    above, below = in_ring(parts[0]).cancel(in_ring(parts[1]))  # type: ignore[attr-defined]
    quotient, remainder = above.div(below)
    return back(quotient) + back(remainder) * power(known, back(below), Fraction(-1))


def is_whole(number: Term) -> Term:
    return apply("floor", number).equals(number)
