"""Values for the unknowns of a lemma."""

from dataclasses import dataclass, field
from fractions import Fraction

from stochcheck.algebra.language.terms import Term, Unknown, symbol

INDEX = symbol("·", integer=True)


@dataclass(frozen=True)
class Model:
    """Each unknown has a term for each axis, or just one if it is a number. That of a sequence may use `INDEX`.

    Noise with the value v has two outcomes, v and −sv, with the chances that give it mean 0. s is its skew.
    """

    values: dict[Unknown, tuple[Term, ...]]
    dimension: int = 1
    skews: dict[Unknown, Fraction] = field(default_factory=dict)

    def outcomes(self, noise: Unknown) -> list[tuple[Fraction, Fraction]]:
        """Each chance, with the factor on the value."""
        skew = self.skews.get(noise, Fraction(1))
        return [(skew / (1 + skew), Fraction(1)), (1 / (1 + skew), -skew)]

    def is_recursive(self, unknown: Unknown) -> bool:
        return any(unknown in each.unknowns for each in self.values[unknown])
