"""The probability of an event, with exact binomial bounds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from stochcheck.engine.probes import At, Metric, Probe, happens, unless_lost
from stochcheck.engine.sampling import Recording, Samples, Source
from stochcheck.errors import StochcheckError, whole_number
from stochcheck.laws import health, memory
from stochcheck.laws.bound import Relation, curve_of, excess
from stochcheck.laws.envelope import Envelope
from stochcheck.laws.events import PathEvent, late_changes
from stochcheck.laws.law import PHASES, Law, Schedule, doubling, require_scalar, require_source
from stochcheck.laws.limit import last_octaves, levels_off, what_it_wants
from stochcheck.laws.observable import healthy
from stochcheck.laws.quantity import Estimate, Quantity
from stochcheck.stats import intervals
from stochcheck.stats.curves import Curve, Trend
from stochcheck.verdict import Evidence, Figure, Series

TOLERANCE = 0.02  # how closely a probability must be pinned to a claimed curve
_RUNS = doubling(256, 2**20)
_ENOUGH_STEPS = 2**18


class Probability:
    """Of an event at one step, or of `sc.always(…)` or `sc.ever(…)` over a whole run."""

    def __init__(self, source: Source, event: Metric | PathEvent) -> None:
        require_source(source, event.condition if isinstance(event, PathEvent) else event)
        self.source, self.event = source, event

    def at(self, steps: int) -> Quantity:
        """After `steps` steps, or for `always` and `ever` through them."""
        return ProbabilityAt(self, whole_number("steps", steps, 1))

    def at_most(self, bound: float) -> Law:
        """In the long run, or for `always` and `ever` over all time."""
        return Eventual(self, "at most", bound)

    def at_least(self, bound: float) -> Law:
        return Eventual(self, "at least", bound)

    def equals(self, curve: Any, *, steps: int, start: int = 1) -> Law:
        """At every checkpoint from `start` to `steps`.

        `curve` is a formula, or a Python function of an array of steps.
        """
        return ExactCurve(self, curve, whole_number("start", start, 1), whole_number("steps", steps, start))

    def recording(self, **options: Any) -> Recording:
        if isinstance(self.event, PathEvent):
            return Recording(self.source, {"event": self.event.probe}, **options)
        event = self.event
        probes: dict[str, Probe] = {"event": At(lambda s, n: unless_lost(happens(event, s, n), s))}
        return Recording(self.source, probes, twin_metric=lambda s, n: happens(event, s, n), **options)

    def outcomes(self, samples: Samples) -> np.ndarray:
        require_scalar(samples, "event")
        return self.event.holds(samples["event"]) if isinstance(self.event, PathEvent) else samples["event"] != 0

    def measured(self, samples: Samples, alpha: float) -> tuple[np.ndarray, np.ndarray, np.ndarray, Evidence]:
        counts = self.outcomes(samples).sum(1)
        share = counts / samples.runs
        low, high = (share, share) if samples.deterministic else intervals.binomial(counts, samples.runs, alpha)
        series = [Series.of("share of runs", samples.n, share, low, high)]
        figure = Figure(title="The probability of the event", y_label="probability", series=series, log_y=False)
        evidence = Evidence(runs=samples.runs, window=(1, samples.steps), figures=[figure])
        return share, low, high, evidence.checked(health.defined(samples.n, samples["event"]))


def probability(process: Source, event: Metric | PathEvent) -> Probability:
    """The probability of `event`: `f(s)`, `f(s, n)`, `sc.always(f)` or `sc.ever(f)`."""
    return Probability(process, event)


class ProbabilityAt(Quantity):
    def __init__(self, chance: Probability, steps: int) -> None:
        self._chance, self.name = chance, f"probability by n = {steps:,}"
        self.recordings, self.schedule = [chance.recording(also=(steps,), last=steps)], Schedule.fixed(steps, _RUNS)

    def estimate(self, samples: Sequence[Samples], alpha: float) -> Estimate:
        share, low, high, evidence = self._chance.measured(samples[0], alpha)
        return Estimate(float(share[-1]), float(low[-1]), float(high[-1]), evidence)


class Eventual(Law):
    """A finite horizon shows only where a probability is so far, so a verdict needs it to have stopped moving."""

    schedule = Schedule(_RUNS[2:], first_steps=2**14)

    def __init__(self, chance: Probability, relation: Relation, bound: float) -> None:
        if not 0 < bound < 1:
            raise StochcheckError(
                f"no sample can support a probability {relation} {bound}. Use a bound between 0 and 1"
            )
        self._chance, self._relation, self._bound = chance, relation, bound
        also = () if isinstance(chance.event, PathEvent) else self.schedule.out_of_phase
        self.recordings = [chance.recording(also=also)]

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        (runs,), bound, event = samples, self._bound, self._chance.event
        share, low, high, evidence = self._chance.measured(runs, alpha)
        if not healthy(evidence):
            return evidence.blocked()
        least, most = excess(self._relation, bound, low[-1], high[-1])
        line = Series.of(f"claimed: {self._relation}", runs.n[[0, -1]], [bound, bound], role="claimed")
        evidence = evidence.but(
            quantity=f"probability by n = {runs.steps:,}",
            estimate=float(share[-1]),
            interval=(float(low[-1]), float(high[-1])),
            resolution=f"an excess of {high[-1] - low[-1]:.2g}",
            slack=float(-excess(self._relation, bound, share[-1], share[-1])[0]),
            figures=[evidence.figures[0].but(series=[*evidence.figures[0].series, line])],
        )
        seen = (
            f"the probability is {share[-1]:.4g} [{low[-1]:.4g}, {high[-1]:.4g}] against {self._relation} {bound:.4g}"
        )
        if least <= 0 < most:
            moving = abs(share[-1] - share[-9]) > high[-1] - low[-1]
            return evidence.inconclusive(f"{seen}, too close to call", "Use more runs.", "steps" if moving else "runs")
        settle = evidence.refuted if least > 0 else evidence.supported
        above = low[-1] > bound
        if isinstance(event, PathEvent):
            if above != event.always:  # it can only move further from the bound
                return settle(seen)
            late, stopped = late_changes(runs["event"][-1], runs.steps)
            if 2 * late / runs.runs > abs(least if least > 0 else most):
                return evidence.inconclusive(f"{seen}, and still moving towards it", "Use a longer horizon.", "steps")
            # Nothing may have happened yet, so look further while that is cheap.
            settled = settle(seen, stopped)
            return settled.but(wants="steps") if runs.steps < _ENOUGH_STEPS else settled
        # The runs that lie on the far side of the bound's claim: for "at most", those in which the event holds.
        against = self._chance.outcomes(runs) == (self._relation == "at most")
        if least <= 0:
            grown = against[-1].astype(float) - against[-9]
            if intervals.mean(grown[None], 0.01)[1][0] > 0:
                return evidence.inconclusive(f"{seen}, but moving towards it", "Use a longer horizon.", "steps")
            if np.any(broken := excess(self._relation, bound, low, high)[0][-PHASES:] > 0):
                there = f"it was {share[-PHASES:][broken][-1]:.4g} at step {runs.n[-PHASES:][broken][-1]:,}"
                return evidence.inconclusive(f"{seen}, but {there}", "Use a longer horizon, unless it cycles.", "steps")
            return evidence.supported(seen)
        window, z = last_octaves(runs.n), intervals.critical_value(alpha, runs.runs)
        trend = Trend.of(Curve.of_mean(against[window] * 1.0), np.log(runs.n[window]), z, 1.0)
        if levels_off(trend, z):
            return evidence.refuted(f"{seen}, and has levelled off", memory.relaxed(runs, runs.steps))
        wants = what_it_wants(trend)
        return evidence.inconclusive(f"{seen}, but may still be moving towards it", f"Use more {wants}.", wants)


class ExactCurve(Law):
    def __init__(self, chance: Probability, curve: Any, start: int, steps: int) -> None:
        self._chance, self._curve, self._start = chance, curve_of(curve), start
        self.recordings, self.schedule = [chance.recording(also=(start, steps))], Schedule.fixed(steps, _RUNS)

    cacheable = property(lambda self: isinstance(self._curve, Envelope))

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        judged = samples[0].n >= self._start
        *bounds, evidence = self._chance.measured(samples[0], alpha / judged.sum() / 2)
        if not healthy(evidence):
            return evidence.blocked()
        n, share, low, high = (each[judged] for each in (samples[0].n, *bounds))
        claimed = np.broadcast_to(self._curve(n), n.shape)
        least, most = excess("equal to", claimed, low, high)
        worst = int(np.argmax(least if least.max() > 1e-12 else most))
        line = Series.of("claimed", n, claimed, role="claimed")
        evidence = evidence.but(
            quantity=f"probability at n = {n[worst]:,}",
            estimate=float(share[worst]),
            interval=(float(low[worst]), float(high[worst])),
            window=(int(n[0]), int(n[-1])),
            resolution=f"a gap of {TOLERANCE}",
            slack=float(TOLERANCE - abs(share - claimed).max()),
            figures=[
                evidence.figures[0].but(series=[*evidence.figures[0].series, line], log_y=bool(0 < claimed[-1] < 0.05))
            ],
        )
        there = f"at n = {n[worst]:,} it is {share[worst]:.4g} [{low[worst]:.4g}, {high[worst]:.4g}]"
        there += f" against {claimed[worst]:.4g}"
        if least.max() > 1e-12:
            return evidence.refuted(f"the probability leaves the claimed curve: {there}")
        if most.max() <= TOLERANCE:
            return evidence.supported(f"the probability follows the curve at all {len(n)} checkpoints; {there}")
        return evidence.inconclusive(f"the probability is not pinned down: {there}", "Use more runs.", "runs")
