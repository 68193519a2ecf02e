"""One number about a process, such as a median hitting time: to compare, or to follow in a parameter."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stochcheck.engine.sampling import Recording, Samples
from stochcheck.laws.bound import Relation, excess
from stochcheck.laws.law import Law, Schedule
from stochcheck.laws.observable import healthy
from stochcheck.verdict import Evidence, Health, Want


@dataclass(frozen=True)
class Estimate:
    """`evidence` brings the window, health and figures; `wants` is what would narrow the interval most."""

    value: float
    low: float
    high: float
    evidence: Evidence = field(default_factory=Evidence)
    wants: Want = "runs"
    doubts: tuple[Health, ...] = ()  # checks that only a refutation must pass


class Quantity(ABC):
    name: str
    recordings: Sequence[Recording]
    schedule: Schedule
    tolerance = 0.0  # relative; lets an inequality that holds with equality be supported

    @abstractmethod
    def estimate(self, samples: Sequence[Samples], alpha: float) -> Estimate:
        """Each bound misses with chance `alpha` at most."""

    def at_most(self, bound: float) -> Law:
        return Threshold(self, "at most", bound)

    def at_least(self, bound: float) -> Law:
        return Threshold(self, "at least", bound)

    def equals(self, value: float) -> Law:
        """Supported once the interval lies within 5% of `value`; refuted once it excludes `value`."""
        return Threshold(self, "equal to", value)

    def is_below(self, other: Quantity, **options: Any) -> Law:
        """Strictly less than `other`. The options are those of `sc.increasing`."""
        from stochcheck.laws.comparison import increasing

        return increasing({"the first": self, "the second": other}, **options)


class Threshold(Law):
    def __init__(self, quantity: Quantity, relation: Relation, bound: float) -> None:
        self._quantity, self._relation, self._bound = quantity, relation, float(bound)
        self.recordings, self.schedule = quantity.recordings, quantity.schedule

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        equality, bound = self._relation == "equal to", self._bound
        found = self._quantity.estimate(samples, alpha / (1 + equality))
        if np.isnan(found.low) or np.isnan(found.high):
            return found.evidence.blocked()
        grain = 1e-9 * abs(bound) + (1e-14 if not bound else 0)
        allowed = grain + abs(bound) * (
            0 if samples[0].deterministic else 0.05 if equality else self._quantity.tolerance
        )
        least, most = excess(self._relation, bound, found.low, found.high)
        evidence = found.evidence.but(
            quantity=self._quantity.name,
            estimate=found.value,
            interval=(found.low, found.high),
            resolution=f"an excess of {max(allowed, min(found.high - found.low, abs(bound) or np.inf)):.2g}",
            slack=float(-excess(self._relation, bound, found.value, found.value)[0] / (abs(bound) or 1)),
        )
        if max(least, -most) > 100 * (found.high - found.low):  # then even a badly wrong standard error is harmless
            evidence = evidence.but(
                health=[check for check in evidence.health if check.passed or check.name != "tails"]
            )
        seen = f"the {self._quantity.name} is {found.value:.4g} [{found.low:.4g}, {found.high:.4g}]"
        if least > grain:
            return evidence.refuted(f"{seen}, not {self._relation} {bound:.4g}", *found.doubts)
        if most <= allowed:
            return evidence.supported(f"{seen}, {self._relation} {bound:.4g}")
        if not healthy(evidence):
            return evidence.blocked()
        return evidence.inconclusive(
            f"{seen}, too close to {bound:.4g} to call", f"Use more {found.wants}.", found.wants
        )
