"""The probability of an event, with exact binomial bounds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from stochcheck.engine.probes import Metric
from stochcheck.engine.sampling import Samples, Source
from stochcheck.errors import StochcheckError, whole_number
from stochcheck.laws.chance import RUNS, Chance
from stochcheck.laws.envelope import Envelope
from stochcheck.laws.events import PathEvent
from stochcheck.laws.law import Law, Schedule
from stochcheck.laws.long_run import InTheLongRun, OverAllTime
from stochcheck.laws.observable import healthy
from stochcheck.laws.quantity import Estimate, Quantity
from stochcheck.laws.relations import Relation, curve_of, excess
from stochcheck.verdict import Evidence, Series

TOLERANCE = 0.02  # how closely a probability must be pinned to a claimed curve
_CLOSELY = 0.01  # and how closely it is, if the budget allows
_EXACTLY = 1e-12  # a claimed curve's own round-off


class Probability(Chance):
    """Of an event at one step, or of `sc.always(…)` or `sc.ever(…)` over a whole run."""

    def at(self, steps: int) -> Quantity:
        """After `steps` steps, or for `always` and `ever` through them."""
        return ProbabilityAt(self, whole_number("steps", steps, 1))

    def at_most(self, bound: float) -> Law:
        """In the long run, or for `always` and `ever` over all time."""
        return self._eventually("at most", bound)

    def at_least(self, bound: float) -> Law:
        return self._eventually("at least", bound)

    def _eventually(self, relation: Relation, bound: float) -> Law:
        if not 0 < bound < 1:
            raise StochcheckError(
                f"no sample can support a probability {relation} {bound}. Use a bound between 0 and 1"
            )
        return (OverAllTime if isinstance(self.event, PathEvent) else InTheLongRun)(self, relation, bound)

    def equals(self, curve: Any, *, steps: int, start: int = 1) -> Law:
        """At every checkpoint from `start` to `steps`.

        `curve` is a formula, or a Python function of an array of steps.
        """
        return ExactCurve(self, curve, whole_number("start", start, 1), whole_number("steps", steps, start))


def probability(process: Source, event: Metric | PathEvent) -> Probability:
    """The probability of `event`: `f(s)`, `f(s, n)`, `sc.always(f)` or `sc.ever(f)`."""
    return Probability(process, event)


class ProbabilityAt(Quantity):
    kind = "probability"

    def __init__(self, chance: Probability, steps: int) -> None:
        self._chance, self.name = chance, f"probability by n = {steps:,}"
        self.recordings, self.schedule = [chance.recording(also=(steps,), last=steps)], Schedule.fixed(steps, RUNS)

    def estimate(self, samples: Sequence[Samples], alpha: float) -> Estimate:
        share, low, high, evidence = self._chance.measured(samples[0], alpha)
        return Estimate(float(share[-1]), float(low[-1]), float(high[-1]), evidence)


class ExactCurve(Law):
    def __init__(self, chance: Probability, curve: Any, start: int, steps: int) -> None:
        self._chance, self._curve, self._start = chance, curve_of(curve), start
        watch = None if isinstance(chance.event, PathEvent) else chance.watch(each_step=True)
        self.recordings, self.schedule = (
            [chance.recording(also=(start, steps), watch=watch)],
            Schedule.fixed(steps, RUNS),
        )

    cacheable = property(lambda self: isinstance(self._curve, Envelope))

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        judged = samples[0].n >= self._start
        *bounds, evidence = self._chance.measured(samples[0], alpha / judged.sum() / 2)
        if not healthy(evidence):
            return evidence.blocked()
        n, share, low, high = (each[judged] for each in (samples[0].n, *bounds))
        claimed = np.broadcast_to(self._curve(n), n.shape)
        least, most = excess("equal to", claimed, low, high)
        worst = int(np.argmax(least if least.max() > _EXACTLY else most))
        line = Series.of("claimed", n, claimed, role="claimed")
        evidence = evidence.but(
            quantity=f"probability at n = {n[worst]:,}",
            estimate=float(share[worst]),
            interval=(float(low[worst]), float(high[worst])),
            window=(int(n[0]), int(n[-1])),
            resolution=f"a gap of {(high - low).max() / 2:.2g}",
            slack=float(TOLERANCE - abs(share - claimed).max()),
            figures=[
                evidence.figures[0].but(series=[*evidence.figures[0].series, line], log_y=bool(0 < claimed[-1] < 0.05))
            ],
        )
        there = f"at n = {n[worst]:,} it is {share[worst]:.4g} [{low[worst]:.4g}, {high[worst]:.4g}]"
        there += f" against {claimed[worst]:.4g}"
        if least.max() > _EXACTLY:
            return evidence.refuted(f"the probability leaves the claimed curve: {there}")
        if most.max() <= TOLERANCE:
            held = evidence.supported(f"the probability follows the curve at all {len(n)} checkpoints; {there}")
            return held.but(wants="runs" if most.max() > _CLOSELY else None)
        return evidence.inconclusive(f"the probability is not pinned down: {there}", "Use more runs.", "runs")
