"""Step sizes that know their summability."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from stochcheck.verdict import Assumption


@dataclass(frozen=True)
class Steps:
    """γₙ = gamma/(n + m)ᵖ, where n counts from step `after`; until then, γₙ = γ₁."""

    gamma: float
    p: float
    m: float = 0
    after: int = 0

    def __call__(self, n: Any) -> Any:
        return self.gamma / ((np.maximum(n - self.after, 1) if self.after else n) + self.m) ** self.p

    def total(self, power: float = 1.0) -> float:
        """The sum of γₙ to this power, over all n; inf if it diverges."""
        if self.p * power <= 1:
            return np.inf
        return float(self.after * self(1) ** power + self.gamma**power * special.zeta(self.p * power, self.m + 1))

    def suit(self, moments: float) -> Assumption:
        """Σγₙ = ∞, and Σγₙ^(1 + q/2) < ∞ for some q under `moments`: that is, 2/(q + 2) < p ≤ 1."""
        least = 2 / (moments + 2)
        return Assumption.that(
            least < self.p <= 1, "step sizes in range", f"p = {self.p:g}, and the range is ({least:.3g}, 1]"
        )


def power(gamma: float, p: float, m: float = 0) -> Steps:
    """gamma/(n + m)ᵖ."""
    return Steps(gamma, float(p), m)


def constant(gamma: float) -> Steps:
    return Steps(gamma, 0.0)


def cooldown(gamma: float, after: int) -> Steps:
    """Constant through step `after`, then gamma/k for k = 1, 2, …."""
    return Steps(gamma, 1.0, after=after)
