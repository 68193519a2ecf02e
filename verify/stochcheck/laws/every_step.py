"""An inequality on every step of every run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from stochcheck.engine.control import accepts
from stochcheck.engine.outlook import Watch
from stochcheck.engine.probes import Probe
from stochcheck.engine.sampling import Recording, Samples, Source
from stochcheck.errors import StochcheckError, whole_number
from stochcheck.laws.checks import future, rounding
from stochcheck.laws.law import Law, Schedule, doubling, require_source
from stochcheck.stats import intervals
from stochcheck.verdict import Evidence, Figure, Health, Series

Transition = Callable[[Any, Any, Any], Any]  # f(before, after, n)
_RUNS = 1024, 4096
_FIRST_HORIZON = 2**14
_SAFETY = 16  # round-off is read from a few runs, and others may have larger operands
_HUGE = 1e150  # a side beyond this has all but overflowed


def _as_transition(side: Any) -> Transition:
    return side if callable(side) else lambda before, after, n: side


@dataclass(frozen=True)
class _Inequality:
    left: Transition
    right: Transition
    premise: Transition

    def sides(self, before: Any, after: Any, n: Any) -> tuple[Any, Any, Any, Any]:
        """Whether it applies, both sides, and the excess of the left one beyond a relative round-off."""
        left, right = 1.0 * self.left(before, after, n), 1.0 * self.right(before, after, n)
        if np.ndim(left) or np.ndim(right):
            raise StochcheckError("each side of the inequality must be one number. Take np.max of their difference")
        excess = left - right - rounding.RELATIVE * np.minimum(abs(left) + abs(right), _HUGE)
        return self.premise(before, after, n), left, right, excess


class _Block(NamedTuple):
    """What is kept of the steps between two checkpoints."""

    first: Any  # the first step that breaks it, or 0
    left: Any  # and the two sides there
    right: Any
    worst: Any  # the step that breaks it by most
    excess: Any  # and by how much
    slack: Any  # the least, relative to both sides
    tested: Any


@dataclass
class _Breaks(Probe):
    inequality: _Inequality
    start = np.array(_Block(first=0.0, left=0.0, right=0.0, worst=0.0, excess=0.0, slack=np.inf, tested=0.0))
    looks_back = restarts = True

    def update(self, kept: Any, before: Any, after: Any, n: Any) -> Any:
        applies, left, right, excess = self.inequality.sides(before, after, n)
        old = _Block(*kept)
        first = np.logical_and(applies, np.logical_and(old.first == 0, np.logical_not(excess <= 0)))
        worst = np.logical_and(applies, excess > old.excess)
        slack = (right - left) / (abs(left) + abs(right) + rounding.UNDERFLOW)
        new = _Block(
            first=np.where(first, n, old.first),
            left=np.where(first, left, old.left),
            right=np.where(first, right, old.right),
            worst=np.where(worst, n, old.worst),
            excess=np.where(worst, excess, old.excess),
            slack=np.where(applies, np.fmin(old.slack, slack), old.slack),
            tested=old.tested + np.where(applies, 1, 0),
        )
        return np.stack(list(new))


@dataclass
class _LatestExcess(Probe):
    """The latest step's. Its sign is tested, which makes it one of the thresholds that the outlook follows."""

    inequality: _Inequality
    looks_back = True

    def update(self, kept: Any, before: Any, after: Any, n: Any) -> Any:
        applies, _, _, excess = self.inequality.sides(before, after, n)
        return np.where(np.logical_and(applies, excess != 0), excess, 0.0)[()]


@dataclass(frozen=True)
class EveryStep:
    source: Source
    value: Transition
    steps: int | None
    premise: Transition = lambda before, after, n: True

    def where(self, premise: Transition) -> Self:
        """Only on the steps for which `premise(before, after, n)` holds."""
        return replace(self, premise=premise)

    def at_most(self, bound: Transition | float) -> Law:
        """Up to round-off. `bound` is a number, or another f(before, after, n)."""
        return _OnEveryStep(self, self.value, _as_transition(bound))

    def at_least(self, bound: Transition | float) -> Law:
        return _OnEveryStep(self, _as_transition(bound), self.value)

    def holds(self) -> Law:
        """For a `value` that is itself a condition. It is taken exactly, with no allowance for round-off."""
        return _OnEveryStep(self, _as_transition(1.0), lambda *step: self.value(*step) != 0, exact=True)


def every_step(process: Source, value: Transition, *, steps: int | None = None) -> EveryStep:
    """`value(before, after, n)` on every step of every run, for ever or through `steps`.

    Keep a draw in a field to use it here.
    """
    require_source(process, value)
    if not accepts(value, 3):
        raise StochcheckError("sc.every_step needs a function of three arguments: `lambda before, after, n: …`")
    return EveryStep(process, value, None if steps is None else whole_number("steps", steps, 1))


class _OnEveryStep(Law):
    def __init__(self, spec: EveryStep, left: Transition, right: Transition, exact: bool = False) -> None:
        inequality, self._exact = _Inequality(left, right, spec.premise), exact
        watch = Watch(_LatestExcess(inequality), open_ended=spec.steps is None)
        fixed = () if spec.steps is None else (spec.steps,)
        self.recordings = [Recording(spec.source, {"breaks": _Breaks(inequality)}, also=fixed, watch=watch)]
        forever = Schedule((256, *_RUNS), doubling(2**6, 2**26, 4), _FIRST_HORIZON, open_ended=True)
        self.schedule = Schedule.fixed(fixed[0], forever.runs) if fixed else forever

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        (runs,) = samples
        blocks = _Block(*np.moveaxis(runs["breaks"], 2, 0))
        allowed = (not self._exact) * _SAFETY * rounding.round_off(runs.outlook, runs.n, worst=True)[:, None]
        evidence = _explained(runs, blocks, alpha)
        undefined = (blocks.first > 0) & ~(np.maximum(abs(blocks.left), abs(blocks.right)) < _HUGE)
        broken = (blocks.excess > allowed) & ~np.logical_or.accumulate(undefined)
        if broken.any():
            found = _refuted(evidence, blocks, broken, allowed)
            return found.refuted(found.reason, rounding.no_tie_before(runs.outlook, int(found.witness["n"])))
        if undefined.any():
            first = blocks.first[undefined].min()
            reason = f"a side overflows or is NaN in {undefined.any(0).sum():,} runs, first at step {first:,.0f}"
            return evidence.inconclusive(
                reason, "Look for a fault with backend='python', or exclude those steps with .where."
            )
        ahead = [*future.nothing_ahead(runs), future.not_wandering(runs.outlook), _beyond_luck(runs, allowed.max())]
        checks = ahead if self.schedule.open_ended else []
        if not blocks.tested.any():
            wants: Any = "steps" if self.schedule.open_ended else "runs"
            return evidence.inconclusive(
                "the premise never held, so nothing was tested", "Start where it holds.", wants
            )
        reason = f"it held on all {blocks.tested.sum():,.0f} steps tested, with least slack {evidence.slack:.2g}"
        held = evidence.supported(reason, *checks)
        return held.but(wants=held.wants or ("runs" if runs.runs * runs.steps < _RUNS[0] * _FIRST_HORIZON else None))


def _beyond_luck(samples: Samples, round_off: float) -> Health:
    noise = samples.outlook.far_noise
    pushes = noise and noise.pushes
    highest = pushes.highest[pushes.highest < _HUGE] if pushes else np.zeros(0)
    passed = not np.any(highest > round_off / np.sqrt(rounding.RELATIVE))  # pushed runs have larger operands
    passed &= not (noise and noise.diffusion.keeps_pace)
    detail = "no streak of rare draws broke it" if passed else "a streak of rare draws breaks it, and one will come"
    return Health(name="long run", passed=passed, detail=detail, remedy="State the range of n, with steps=.")


def _refuted(evidence: Evidence, blocks: _Block, broken: np.ndarray, allowed: np.ndarray) -> Evidence:
    row = int(broken.any(1).argmax())
    first_counts = blocks.left[row] - blocks.right[row] > allowed[row]
    steps = np.where(first_counts, blocks.first[row], blocks.worst[row])
    run = int(np.argmin(np.where(broken[row], steps, np.inf)))
    left, right = blocks.left[row, run], blocks.right[row, run]
    witness = {"run": str(run), "n": f"{steps[run]:.0f}"}
    witness |= {"lesser side": f"{left:.10g}", "greater side": f"{right:.10g}"} if first_counts[run] else {}
    what = f"has {left:.10g} > {right:.10g}" if first_counts[run] else f"is over by {blocks.excess[row, run]:.3g}"
    return evidence.but(witness=witness).refuted(
        f"step {steps[run]:,.0f} of run {run} {what}; {broken.any(0).sum():,} runs break it"
    )


def _explained(samples: Samples, blocks: _Block, alpha: float) -> Evidence:
    slack = np.minimum.accumulate(blocks.slack.min(1))
    rare = 0.0 if samples.deterministic else intervals.binomial(0, samples.runs, alpha)[1]
    series = [Series.of("least slack so far", samples.n, slack)]
    return Evidence(
        quantity="least slack, relative to both sides",
        estimate=float(slack[-1]),
        slack=float(slack[-1]),
        runs=samples.runs,
        window=(1, samples.steps),
        resolution=f"a break beyond round-off in {rare:.1%} of runs",
        figures=[Figure(title="Slack of the inequality", y_label="relative slack", series=series, log_y=False)],
    )
