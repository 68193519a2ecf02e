"""Orders of growth: products of powers of n, log n, log log n, and exponentials of unbounded such products.

Two are compared through the logarithm of their ratio, which is a sum of simpler ones.
"""

from fractions import Fraction
from functools import cmp_to_key

from stochcheck.algebra.language.terms import Term, apply
from stochcheck.algebra.prover.known import Known
from stochcheck.algebra.prover.polynomials import Monomial, Polynomial, as_term, raised, split, total

ONE: Monomial = ()


class NoExpansion(Exception):
    """The growth of a term was not found."""


class TurnsOn(Exception):
    """The answer depends on the sign of `args[0]`, which the hypotheses leave open."""


class Scales:
    def __init__(self, known: Known, n: Term) -> None:
        self.known, self.n = known, n
        self._comparisons: dict[Monomial, int] = {}

    def sign(self, fixed: Polynomial) -> int:
        """Of a number that does not change with n."""
        for sign, test in ((0, fixed.term.equals(0)), (1, fixed.term > 0), (-1, fixed.term < 0)):
            if self.known.shows(test):
                return sign
        raise TurnsOn(fixed.term)

    def parts(self, whole: Polynomial) -> dict[Monomial, Polynomial]:
        """Each scale, with its coefficient."""
        found: dict[Monomial, Polynomial] = {}
        for monomial, each in whole:
            scale, fixed = split(monomial, lambda atom: atom.has(self.n))
            found[scale] = found.get(scale, Polynomial()) + Polynomial([(fixed, each)])
        return found

    def leading(self, whole: Polynomial) -> tuple[Monomial, Polynomial, Polynomial] | None:
        """The largest scale whose coefficient is not 0, that coefficient, and the smaller terms. None if all are 0."""
        parts = self.parts(whole)
        while parts:
            largest = max(parts, key=cmp_to_key(self.compare))
            coefficient = total([parts.pop(scale) for scale in list(parts) if not self.compare(scale, largest)])
            if self.sign(coefficient):
                return largest, coefficient, total(each * Polynomial.product(scale) for scale, each in parts.items())
        return None

    def compare(self, a: Monomial, b: Monomial = ONE) -> int:
        """+1 if a/b tends to infinity, −1 if it tends to 0, and 0 if it is 1."""
        ratio = times(a, raised(b, -1))
        if ratio not in self._comparisons:
            depths = {self._depth(atom): each for atom, each in ratio}
            if None in depths:
                lead = self.leading(self.logarithm(ratio))
                self._comparisons[ratio] = self.sign(lead[1]) if lead else 0
            else:
                self._comparisons[ratio] = 0 if not ratio else 1 if depths[min(depths)] > 0 else -1  # type: ignore[type-var]
        return self._comparisons[ratio]

    def _depth(self, atom: Term) -> int | None:
        """How many logarithms of n it is. None for an exponential."""
        return 0 if atom == self.n else None if atom.op == "exp" else 1 + (self._depth(atom.args[0]) or 0)

    def logarithm(self, scale: Monomial) -> Polynomial:
        return total(
            (Polynomial.of(atom.args[0]) if atom.op == "exp" else Polynomial.atom(apply("log", atom))).times(each)
            for atom, each in scale
        )

    def exponential(self, unbounded: Polynomial) -> Monomial:
        inner = [(as_term(monomial), each) for monomial, each in unbounded]
        return times(*(((log.args[0] if log.op == "log" else apply("exp", log), each),) for log, each in inner))

    def summable(self, scale: Monomial) -> bool:
        """By comparison with 1/(n log n log log n), which is not. Expansions have no deeper logarithms."""
        logs = self.n, apply("log", self.n), apply("log", apply("log", self.n))
        return self.compare(scale, tuple((each, Fraction(-1)) for each in logs)) < 0


def times(*scales: Monomial) -> Monomial:
    return next(iter(Polynomial.product(factor for scale in scales for factor in scale)))[0]
