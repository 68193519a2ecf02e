"""A probability in the long run, or over all time.

A finite horizon shows only where a probability is so far, so a verdict needs evidence that it will stay there.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stochcheck.engine.sampling import Samples
from stochcheck.laws.blocks import worst_of_each_octave
from stochcheck.laws.chance import RUNS, Chance
from stochcheck.laws.checks import forgetting, future
from stochcheck.laws.events import PathEvent, changes_dying_out, late_changes
from stochcheck.laws.fates import Fate
from stochcheck.laws.law import Law, Schedule
from stochcheck.laws.observable import healthy
from stochcheck.laws.relations import Relation, excess
from stochcheck.laws.settling import last_octaves, settling
from stochcheck.stats import intervals
from stochcheck.stats.curves import Curve
from stochcheck.stats.trends import CLEAR, Approach
from stochcheck.verdict import Evidence, Health, Series, Want

_OCTAVES = 8
_STILL_CROSSING = 0.05  # the share of runs that have changed sides over two octaves
_MORE_TO_COME = 2  # times the latest two octaves' changes, which is their sum if they halve from here on


@dataclass(frozen=True)
class _SoFar:
    """At each checkpoint: the share of runs, and bounds on its excess over the claim."""

    share: np.ndarray
    least: np.ndarray
    most: np.ndarray
    seen: str


class _Eventual(Law):
    schedule = Schedule(RUNS, first_steps=2**14, open_ended=True, wide=True)

    def __init__(self, chance: Chance, relation: Relation, bound: float) -> None:
        self._chance, self._relation, self._bound = chance, relation, bound
        at_a_step = not isinstance(chance.event, PathEvent)
        watch = chance.watch(open_ended=True, forgetting=True, of_mean=at_a_step, each_step=at_a_step)
        self.recordings = [chance.recording(watch=watch)]

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        (runs,), relation, bound = samples, self._relation, self._bound
        alpha /= 2  # the other half is for the trend
        share, low, high, evidence = self._chance.measured(runs, alpha / self._chances_to_break(runs))
        if not healthy(evidence):
            return evidence.blocked()
        line = Series.of(f"claimed: {relation}", runs.n[[0, -1]], [bound, bound], role="claimed")
        evidence = evidence.but(
            quantity=f"probability by n = {runs.steps:,}",
            estimate=float(share[-1]),
            interval=(float(low[-1]), float(high[-1])),
            resolution=f"an excess of {high[-1] - low[-1]:.2g}",
            slack=float(-excess(relation, bound, share[-1], share[-1])[0]),
            figures=[evidence.figures[0].but(series=[*evidence.figures[0].series, line])],
        )
        seen = f"the probability is {share[-1]:.4g} [{low[-1]:.4g}, {high[-1]:.4g}] against {relation} {bound:.4g}"
        least, most = excess(relation, bound, low, high)
        return self._decide(evidence, runs, _SoFar(share, least, most, seen), alpha)

    def _chances_to_break(self, samples: Samples) -> int:
        return 1

    @abstractmethod
    def _decide(self, evidence: Evidence, samples: Samples, so_far: _SoFar, alpha: float) -> Evidence: ...


class OverAllTime(_Eventual):
    """`always` can only become less likely as the horizon grows, and `ever` likelier."""

    def _decide(self, evidence: Evidence, samples: Samples, so_far: _SoFar, alpha: float) -> Evidence:
        always, seen = isinstance(self._chance.event, PathEvent) and self._chance.event.always, so_far.seen
        time_helps = always == (self._relation == "at most")
        by_time = evidence.supported if time_helps else evidence.but(witness={"n": str(samples.steps)}).refuted
        if so_far.most[-1] <= 0 if time_helps else so_far.least[-1] > 0:
            return by_time(seen)
        if _within_reach(samples).all() and _stationary(samples):  # such a process takes every chance that it has
            luck = f"a streak of rare draws can {'break' if always else 'bring about'} the event"
            return by_time(f"{seen}; but the noise never dies out, and {luck}, so one will")
        first_times, room = samples["event"][-1], so_far.least[-1] if time_helps else -so_far.most[-1]
        dying_out = changes_dying_out(first_times, samples.steps)
        if room <= 0:
            wants: Want = "runs" if dying_out.passed else "steps"
            return evidence.inconclusive(f"{seen}, too close to call", f"Use more {wants}.", wants)
        if _MORE_TO_COME * late_changes(first_times, samples.steps) / samples.runs > room:
            return evidence.inconclusive(f"{seen}, and still moving towards it", "Use a longer horizon.", "steps")
        checks = [
            dying_out,
            *future.nothing_ahead(samples),
            future.kicks_die_out(samples.outlook),
            future.clear_of_the_event(samples.outlook),
            future.not_wandering(samples.outlook),
            _out_of_reach(samples),
        ]
        return (evidence.refuted if time_helps else evidence.supported)(seen, *checks)


class InTheLongRun(_Eventual):
    def _chances_to_break(self, samples: Samples) -> int:
        return int(np.sum(samples.n > samples.steps / 4))

    def _decide(self, evidence: Evidence, samples: Samples, so_far: _SoFar, alpha: float) -> Evidence:
        least, most, seen, late = so_far.least, so_far.most, so_far.seen, samples.n > samples.steps / 4
        rows = np.flatnonzero(samples.n & (samples.n - 1) == 0)
        if cycles := least[late].max() > max(most[late].min(), 0):  # then the worst phase counts
            rows = worst_of_each_octave(samples.n, np.arange(len(least)), least)
            seen += f", and {so_far.share[rows[-1]]:.4g} at step {samples.n[rows[-1]]:,}"
        # The runs that count against the claim: for "at most", those in which the event holds.
        against = 1.0 * (self._chance.outcomes(samples)[rows] == (self._relation == "at most"))
        begun = [*future.nothing_ahead(samples), future.nowhere_else(samples.outlook)]
        crossing = np.mean(against[-1] != against[max(len(against) - 3, 0)]) > _STILL_CROSSING
        begun += [future.clear_of_the_event(samples.outlook, bool(crossing)), future.not_wandering(samples.outlook)]
        if least[rows[-1]] > 0:
            window, z = last_octaves(samples.n[rows], _OCTAVES), intervals.critical_value(alpha, samples.runs)
            found = settling(Curve.of_mean(against[window]), np.log(samples.n[rows][window]), z)
            level = _stationary(samples) and not found.trend.late.beyond(CLEAR)
            if level or found.fate in (Fate.LEVELS_OFF, Fate.GROWS):
                return evidence.refuted(f"{seen}, and it is not moving towards it", *begun, forgetting.relaxed(samples))
            return evidence.inconclusive(
                f"{seen}, but may be moving towards it", f"Use more {found.wants}.", found.wants
            )
        approach = Approach.of(against[-5:] - (self._bound if self._relation == "at most" else 1 - self._bound))
        if approach.closing_in or cycles:
            return evidence.inconclusive(f"{seen}, but it is still moving", "Use a longer horizon.", "steps")
        if most[-1] > 0 or least[late].max() > 0:
            wants: Want = "steps" if approach.still_to_come and approach.last.value > 0 else "runs"
            return evidence.inconclusive(f"{seen}, too close to call", f"Use more {wants}.", wants)
        return evidence.supported(seen, *begun, *([] if samples.outlook.timetable else [forgetting.relaxed(samples)]))


def _noise_lasts(samples: Samples) -> bool:
    noise = samples.outlook.far_noise
    return bool(noise and noise.lasting and not noise.fading)


def _within_reach(samples: Samples) -> np.ndarray:
    """For each of some runs, whether luck can still settle the event at steps far beyond the horizon."""
    noise = samples.outlook.far_noise
    if not (_noise_lasts(samples) and noise and noise.pushes):
        return np.array([False])
    return np.asarray((noise.pushes.highest.max(1) > 0) | (noise.extremes[0] > 0))


def _stationary(samples: Samples) -> bool:
    """The noise lasts, the step has stopped changing, and the runs forget their past and go nowhere."""
    unchanging = future.timetable_settled(samples).passed and future.staying_put(samples.outlook)
    unchanging &= not samples.outlook.drifts
    forgets = samples.outlook.twins is not None and forgetting.forgotten(samples).passed
    return _noise_lasts(samples) and unchanging and forgets


def _out_of_reach(samples: Samples) -> Health:
    """That nothing has happened so far is no evidence that nothing will."""
    noise = samples.outlook.far_noise
    if samples.outlook.margins is None:
        passed, detail = False, "the step cannot be read, so nothing shows that the noise dies out"
    elif noise and noise.diffusion.keeps_pace and not noise.lasting:
        passed, detail = False, "the event narrows as fast as the noise dies out, so luck may yet change it"
    elif not (_noise_lasts(samples) and noise and noise.pushes):
        passed, detail = True, "the noise dies out"
    else:
        passed = noise.pushes.exhausted and not _within_reach(samples).any()
        detail = f"the noise lasts, and a long streak of rare draws {'cannot' if passed else 'may'} change the event"
    return Health(name="long run", passed=passed, detail=detail, remedy="State the claim up to a step, with .at(n).")
