"""What the parts of the prover may ask of the hypotheses at hand. `context` answers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from stochcheck.algebra.language.terms import Term
from stochcheck.algebra.prover.polynomials import Polynomial


class Known(Protocol):
    @property
    def hypotheses(self) -> list[Term]: ...

    @property
    def sure(self) -> list[Term]:
        """The hypotheses that hold for every outcome of the noise."""

    def polynomial(self, whole: Term) -> Polynomial:
        """Equal to the term wherever the hypotheses hold."""

    def simplified(self, whole: Term) -> Term:
        """The same, for a formula too."""

    def shows(self, formula: Term) -> bool:
        """Whether it follows, by the cheapest facts."""

    def proves(self, formula: Term) -> bool:
        """Whether it follows, by all of them."""

    def assuming(self, *formulas: Term) -> Known: ...

    def opened(self, first: Term | None = None, last: Term | None = None, integer: bool = True) -> tuple[Term, Known]:
        """A new symbol, and what is known once it lies in this range."""

    def for_another_outcome(self) -> Known:
        """What is still known inside an expectation."""

    def varies(self, whole: Term, noises: Sequence[Term]) -> bool:
        """Whether it may depend on these noises."""

    def note(self, method: str) -> None:
        """Record that a proof may rest on this."""
