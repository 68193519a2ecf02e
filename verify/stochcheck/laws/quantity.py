"""One number about a process, such as a median hitting time: to compare, or to follow in a parameter."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stochcheck.engine.sampling import Recording, Samples
from stochcheck.laws.checks import rounding
from stochcheck.laws.law import Law, Schedule
from stochcheck.laws.observable import healthy
from stochcheck.laws.relations import CLOSELY, TOLERANCE, Relation, excess, looseness
from stochcheck.verdict import Evidence, Health, Want

_FAR_FROM_THE_BOUND = 100  # widths of the interval, at which even a badly wrong standard error is harmless


@dataclass(frozen=True)
class Estimate:
    """`evidence` brings the window, health and figures; `wants` is what would narrow the interval most."""

    value: float
    low: float
    high: float
    evidence: Evidence = field(default_factory=Evidence)
    wants: Want = "runs"
    doubts: tuple[Health, ...] = ()  # checks that only a refutation must pass
    round_off: float = 0.0
    by_run: np.ndarray = field(default_factory=lambda: np.zeros(0))  # the values that it is the mean of, if it is one
    unseen: tuple[float, float] = (0.0, 0.0)  # what runs too rare to see add to the interval, below and above
    spacing: float = 0.0  # of the values that it can take, as for a count of steps


class Quantity(ABC):
    name: str
    kind: str  # the name, without the step that it is read at
    run_by_run = False  # it is a mean over all runs, so the same draws in another can cancel its noise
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
        round_off = rounding.RELATIVE * abs(bound) + found.round_off
        least, most = (each - round_off for each in excess(self._relation, bound, found.low, found.high))
        tolerance = 0 if samples[0].deterministic else TOLERANCE if equality else self._quantity.tolerance
        evidence = self._explained(
            found, harmless_tails=max(least, -most) > _FAR_FROM_THE_BOUND * (found.high - found.low)
        )
        seen = f"the {self._quantity.name} is {found.value:.4g} [{found.low:.4g}, {found.high:.4g}]"
        if least > 0:
            return evidence.refuted(f"{seen}, not {self._relation} {bound:.4g}", *found.doubts)
        if most <= tolerance * abs(bound):
            spare = -most / abs(bound) if bound else 0
            held = evidence.supported(f"{seen}, {self._relation} {bound:.4g}{looseness(spare)}")
            return held.but(wants=held.wants or (found.wants if most > CLOSELY * abs(bound) else None))
        if not healthy(evidence):
            return evidence.blocked()
        why = f"too close to {bound:.4g} to call" if np.isfinite(found.high - found.low) else "and not yet bounded"
        return evidence.inconclusive(f"{seen}, {why}", f"Use more {found.wants}.", found.wants)

    def _explained(self, found: Estimate, harmless_tails: bool) -> Evidence:
        likely = excess(self._relation, self._bound, found.value, found.value)[0]
        width = min(found.high - found.low, abs(self._bound) or np.inf)
        return found.evidence.but(
            quantity=self._quantity.name,
            estimate=found.value,
            interval=(found.low, found.high),
            resolution=f"an excess of {max(width, found.round_off):.2g}",
            slack=float(-likely / (abs(self._bound) or 1)),
            health=[
                each for each in found.evidence.health if each.passed or each.name != "tails" or not harmless_tails
            ],
        )
