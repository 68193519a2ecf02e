"""A term as n grows: a few scales with their coefficients, and bounds on what was left out."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from math import factorial, prod
from typing import NamedTuple

from stochcheck.algebra.language.terms import RELATIONS, Term, apply, conjuncts, placeholder
from stochcheck.algebra.prover import ranges
from stochcheck.algebra.prover.polynomials import Monomial, Polynomial, as_term, raised, total
from stochcheck.algebra.prover.scales import ONE, NoExpansion, Scales, times


class Error(NamedTuple):
    """O(scale), or if `little`, o(scale)."""

    scale: Monomial
    little: bool = False


@dataclass(frozen=True)
class Expansion:
    terms: Polynomial
    errors: tuple[Error, ...] = ()

    def __add__(self, other: Expansion) -> Expansion:
        return Expansion(self.terms + other.terms, tuple(dict.fromkeys(self.errors + other.errors)))


def _only(*errors: Error) -> Expansion:
    return Expansion(Polynomial(), errors)


class Expander(Scales):
    """`order` is how many terms of each Taylor series are kept. It raises `NoExpansion` or `TurnsOn`."""

    order = 1

    def expand(self, whole: Term) -> Expansion:
        """Of a simplified term."""
        args = whole.args
        if not whole.has(self.n):
            return Expansion(self.known.polynomial(whole))
        match whole.op:
            case "symbol":
                return Expansion(Polynomial.atom(whole))
            case "+" | "*":
                return reduce(Expansion.__add__ if whole.op == "+" else self._product, map(self.expand, args))
            case "**":
                return self._power(self.expand(args[0]), args[1].data)
            case "exp" | "log":
                return (self._exp if whole.op == "exp" else self._log)(self.expand(args[0]))
            case "if":
                return self._choice(*args)
            case "floor":
                return self.expand(args[0]) + _only(Error(ONE))
            case "sin" | "cos" | "alternate":
                return self._wave(whole)
            case "sum":
                return self._sum(whole)
            case "entry":
                return self._entry(whole)
        raise NoExpansion

    def sizes(self, expansion: Expansion) -> list[Error]:
        """Bounds on all of it."""
        return [*map(Error, self.parts(expansion.terms)), *expansion.errors]

    def under(self, error: Error, scale: Monomial = ONE) -> bool:
        """Whether the error is o(scale)."""
        return self.compare(error.scale, scale) < error.little

    def lead(self, expansion: Expansion) -> tuple[Monomial, Polynomial, Expansion] | None:
        """It is the scale, times the coefficient, times 1 plus something that vanishes. None if it is exactly 0."""
        found = self.leading(expansion.terms)
        if found is None and not expansion.errors:
            return None
        if found is None or not all(self.under(each, found[0]) for each in expansion.errors):
            raise NoExpansion
        scale, coefficient, rest = found
        inverse = self.known.polynomial(coefficient.term**-1) * Polynomial.product(raised(scale, -1))
        return scale, coefficient, self._product(Expansion(rest, expansion.errors), Expansion(inverse))

    def eventually(self, formula: Term) -> bool:
        """Whether a simplified formula holds from some n on. Otherwise it fails from some n on."""
        if self.known.shows(formula):
            return True
        if formula.op == "not":
            return not self.eventually(formula.args[0])
        if formula.op in ("and", "or"):
            return (all if formula.op == "and" else any)(map(self.eventually, formula.args))
        if formula.op not in RELATIONS or formula.args[0].is_vector:
            raise NoExpansion
        lead = self.lead(self.expand(self.known.simplified(formula.args[0] - formula.args[1])))
        sign = self.sign(lead[1]) if lead else 0
        return {"<": sign < 0, "<=": sign <= 0, "=": sign == 0}[formula.op]

    def _product(self, a: Expansion, b: Expansion) -> Expansion:
        pairs = [*((x, y) for x in a.errors for y in self.sizes(b)), *((x, y) for x in self.sizes(a) for y in b.errors)]
        errors = (Error(times(x.scale, y.scale), x.little or y.little) for x, y in pairs)
        return Expansion(a.terms * b.terms, tuple(dict.fromkeys(errors)))

    def _taylor(self, small: Expansion, coefficients: list[Fraction]) -> Expansion:
        """The first `order` + 1 of the coefficients are used."""
        powers = (
            small.terms**power * Polynomial.number(each) for power, each in enumerate(coefficients[: self.order + 1])
        )
        beyond = (Error(raised(scale, self.order + 1)) for scale in self.parts(small.terms))
        return Expansion(total(powers), (*small.errors, *beyond))

    def _power(self, base: Expansion, exponent: Fraction) -> Expansion:
        if exponent > 0 and exponent.denominator == 1 and len(base.terms) ** exponent <= 4**4:
            return reduce(self._product, [base] * int(exponent))
        if exponent > 0 and not base.terms:
            return _only(*(Error(raised(each.scale, exponent), each.little) for each in base.errors))
        if (lead := self.lead(base)) is None or (exponent.denominator > 1 and self.sign(lead[1]) < 0):
            return _only()
        scale, coefficient, small = lead
        binomials = [Fraction(prod(exponent - i for i in range(j))) / factorial(j) for j in range(self.order + 1)]
        front = self.known.polynomial(coefficient.term**exponent) * Polynomial.product(raised(scale, exponent))
        return self._product(Expansion(front), self._taylor(small, binomials))

    def _log(self, argument: Expansion) -> Expansion:
        if (lead := self.lead(argument)) is None or self.sign(lead[1]) < 0:
            return _only()
        scale, coefficient, small = lead
        if any((self._depth(atom) or 0) > 1 for atom, _ in scale):
            raise NoExpansion
        front = self.known.polynomial(apply("log", coefficient.term)) + self.logarithm(scale)
        return Expansion(front) + self._taylor(
            small, [Fraction(-((-1) ** j), j) if j else Fraction(0) for j in range(9)]
        )

    def _exp(self, argument: Expansion) -> Expansion:
        by_size = {-1: Polynomial(), 0: Polynomial(), 1: Polynomial()}
        for scale, each in self.parts(argument.terms).items():
            size = self.compare(scale)
            by_size[size] += each * Polynomial.product(scale if size else ONE)
        if all(self.under(each) for each in argument.errors):
            front = self.known.polynomial(apply("exp", by_size[0].term)) * Polynomial.product(
                self.exponential(by_size[1])
            )
            small = Expansion(by_size[-1], argument.errors)
            return self._product(Expansion(front), self._taylor(small, [Fraction(1, factorial(j)) for j in range(9)]))
        if all(self.compare(each.scale) <= 0 for each in argument.errors):
            return _only(Error(self.exponential(by_size[1])))
        lead = self.lead(argument)
        if lead is None or self.sign(lead[1]) > 0:
            raise NoExpansion
        return _only(Error(self.exponential((lead[1] * Polynomial.product(lead[0])).times(Fraction(1, 2)))))

    def _choice(self, condition: Term, then: Term, otherwise: Term) -> Expansion:
        try:
            return self.expand(then if self.eventually(condition) else otherwise)
        except NoExpansion:
            return _only(*self.sizes(self.expand(then)), *self.sizes(self.expand(otherwise)))

    def _wave(self, whole: Term) -> Expansion:
        try:
            inner = self.expand(whole.args[0])
        except NoExpansion:
            return _only(Error(ONE))
        if whole.op == "alternate" or not all(map(self.under, self.sizes(inner))):
            return _only(Error(ONE))
        cycle = (0, 1, 0, -1) if whole.op == "sin" else (1, 0, -1, 0)
        return self._taylor(inner, [Fraction(cycle[j % 4], factorial(j)) for j in range(9)])

    def _grows(self, index: Term) -> bool:
        lead = self.lead(self.expand(index))
        return bool(lead and self.compare(lead[0]) > 0 and self.sign(lead[1]) > 0)

    def _sum(self, whole: Term) -> Expansion:
        """A closed form; or a bound, if the series converges; or else the integral of its leading term."""
        (first, last, body), n, known = whole.args, self.n, self.known
        if (closed := ranges.closed_form(known, whole)) and self.eventually(known.simplified(closed[0])):
            return self.expand(known.simplified(closed[1]))
        if first.has(n) or body.has(n) or not self._grows(last):
            raise NoExpansion
        terms = self.expand(known.simplified(whole.at(n)))
        if all(self.summable(each.scale) for each in self.sizes(terms)):
            return _only(Error(ONE))
        if (lead := self.lead(terms)) is None or self.summable(lead[0]):
            return _only(Error(ONE))
        logs = [n, apply("log", n), apply("log", apply("log", n))]
        powers = {as_term(scale): each for scale, each in self.parts(self.logarithm(lead[0])).items()}
        if not powers.keys() <= set(logs[1:]):
            raise NoExpansion
        primitive = lead[1].term * as_term(lead[0])
        for variable, log in zip(logs, [*logs[1:], None], strict=True):  # ∫ xᵖ dx, in x = n, log n or log log n
            primitive *= variable
            if self.sign(raised_power := powers.get(log, Polynomial()) + Polynomial.number(1)):  # type: ignore[arg-type]
                break
        found = self.lead(self.expand(known.simplified((primitive / raised_power.term).replaced({n: last}))))
        if found is None:
            raise NoExpansion
        return Expansion(found[1] * Polynomial.product(found[0]), (Error(found[0], little=True),))

    def _entry(self, whole: Term) -> Expansion:
        """From what a hypothesis says of the whole sequence."""
        (index,), known = whole.args, self.known
        if whole.is_vector or not index.is_integer or not self._grows(index):
            raise NoExpansion
        about_it = [each for each in known.hypotheses if whole.data in each.unknowns and each.data is True]
        for each in sorted(about_it, key=lambda each: each.op != "tends_to"):
            own = whole.with_args(k := placeholder(each))
            if each.op in ("tends_to", "summable", "bounded") and each.at(k) == own:
                limit = known.polynomial(each.args[0]) if each.op == "tends_to" else Polynomial()
                return Expansion(limit, (Error(ONE, little=each.op != "bounded"),))
            for relation in conjuncts(each.at(k)) if each.op == "for_all" and not each.args[0].has(self.n) else ():
                if relation.op in RELATIONS and not any(part.op == "entry" for part in relation.args[1].parts()):
                    bound = relation.args[1].replaced({k: index})
                    if known.assuming(index >= each.args[0]).shows(abs(whole) <= bound):
                        size = self.expand(known.simplified(bound))
                        exact = relation.op == "=" and relation.args[0] == own
                        return size if exact else _only(*self.sizes(size))
        raise NoExpansion
