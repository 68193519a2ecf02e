"""Statements about single steps: on every step of every run, or in expectation from every state."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from stochcheck.engine.control import accepts
from stochcheck.engine.frozen import FrozenStates
from stochcheck.engine.probes import Metric, Probe
from stochcheck.engine.process import Process
from stochcheck.engine.sampling import Recording, Samples, Source
from stochcheck.errors import StochcheckError, whole_number
from stochcheck.laws.law import Law, Schedule, doubling, require_source
from stochcheck.stats import intervals
from stochcheck.verdict import Evidence, Figure, Series

Transition = Callable[[Any, Any, Any], Any]  # f(before, after, n)
_RELATIVE, _ABSOLUTE = 1e-9, 1e-12  # round-off; the second is of the largest size yet, and allows for cancellation
TOLERANCE = 0.01  # for an expectation, which may meet its bound exactly


def _as_transition(side: Any) -> Transition:
    return side if callable(side) else lambda before, after, n: side


@dataclass
class _Breaks(Probe):
    """Keeps the first step that breaks it, both sides there, the least slack, their size, and the steps tested."""

    left: Transition
    right: Transition
    premise: Transition
    start = np.array([0.0, 0.0, 0.0, np.inf, 0.0, 0.0])
    looks_back = True

    def update(self, kept: Any, before: Any, after: Any, n: Any) -> Any:
        first, _, _, slack, largest, tested = kept
        applies = self.premise(before, after, n)
        left, right = 1.0 * self.left(before, after, n), 1.0 * self.right(before, after, n)
        if np.ndim(left) or np.ndim(right):
            raise StochcheckError("each side of the inequality must be one number. Take np.max of their difference")
        size = np.minimum(abs(left), 1e300) + np.minimum(abs(right), 1e300)
        holds = left <= right + _RELATIVE * size + _ABSOLUTE * np.maximum(largest, 0.1)
        new = np.logical_and(applies, np.logical_and(first == 0, np.logical_not(holds)))
        return np.stack(
            [
                *(np.where(new, now, old) for now, old in zip((n, left, right), kept[:3], strict=True)),
                np.where(applies, np.fmin(slack, (right - left) / (size + _ABSOLUTE)), slack),
                np.where(np.logical_and(applies, size < 1e300), np.maximum(largest, size), largest),
                tested + np.where(applies, 1, 0),
            ]
        )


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
        return _Pathwise(self, self.value, _as_transition(bound))

    def at_least(self, bound: Transition | float) -> Law:
        return _Pathwise(self, _as_transition(bound), self.value)

    def holds(self) -> Law:
        """For a `value` that is itself a condition. It is taken exactly, with no allowance for round-off."""
        return _Pathwise(self, _as_transition(1.0), lambda *step: self.value(*step) != 0)


def every_step(process: Source, value: Transition, *, steps: int | None = None) -> EveryStep:
    """`value(before, after, n)` on every step of every run. Keep a draw in a field to use it here."""
    require_source(process, value)
    if not accepts(value, 3):
        raise StochcheckError("sc.every_step needs a function of three arguments: `lambda before, after, n: …`")
    return EveryStep(process, value, None if steps is None else whole_number("steps", steps, 1))


class _Pathwise(Law):
    def __init__(self, spec: EveryStep, left: Transition, right: Transition) -> None:
        fixed = () if spec.steps is None else (spec.steps,)
        self.recordings = [Recording(spec.source, {"breaks": _Breaks(left, right, spec.premise)}, also=fixed)]
        self.schedule = Schedule((256, 1024, 4096), fixed or doubling(2**6, 2**14, 4), spec.steps or 2**14)

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        (runs,) = samples
        first, left, right, slack, largest, tested = runs["breaks"][-1].T
        series = [Series.of("least slack so far", runs.n, runs["breaks"][..., 3].min(1))]
        rare = 0.0 if runs.deterministic else intervals.binomial(0, runs.runs, alpha)[1]
        evidence = Evidence(
            quantity="least slack, relative to both sides",
            estimate=float(slack.min()),
            slack=float(slack.min()),
            runs=runs.runs,
            window=(1, runs.steps),
            resolution=f"a break beyond round-off in {rare:.1%} of runs",
            figures=[Figure(title="Slack of the inequality", y_label="relative slack", series=series, log_y=False)],
        )
        undefined = np.isnan(left) | np.isnan(right) | (abs(left) > 1e150) | (abs(right) > 1e150)
        if np.any(broken := (first > 0) & ~undefined):
            run = int(np.argmin(np.where(broken, first, np.inf)))
            witness = {
                "run": str(run),
                "n": f"{first[run]:.0f}",
                "lesser side": f"{left[run]:.10g}",
                "greater side": f"{right[run]:.10g}",
            }
            return evidence.but(witness=witness).refuted(
                f"step {first[run]:,.0f} of run {run} has {left[run]:.6g} > {right[run]:.6g}; {broken.sum():,} "
                f"runs break it"
            )
        if undefined.any():
            reason = (
                f"a side overflows or is NaN in {undefined.sum():,} runs, first at step {first[undefined].min():,.0f}"
            )
            return evidence.inconclusive(
                reason, "Look for a fault with backend='python', or exclude those steps with .where."
            )
        if not tested.any():
            return evidence.inconclusive(
                "the premise never held, so nothing was tested", "Start where it holds.", "runs"
            )
        if 0 < largest.max() < 1e3 * _ABSOLUTE:
            return evidence.inconclusive("both sides are as small as round-off", "Rescale the inequality.")
        enough = runs.runs >= self.schedule.runs[1]
        held = evidence.supported(
            f"it held on all {tested.sum():,.0f} steps tested, with least slack {slack.min():.2g}"
        )
        return held.but(wants=None if enough else "runs")


@dataclass(frozen=True)
class OneStep:
    process: Process
    value: Metric
    n: int

    def at_most(self, bound: Metric | float) -> Law:
        """`bound` is a number, or a function of the state before the step."""
        return _Conditional(self, bound if callable(bound) else lambda s: bound)


def one_step(process: Process, value: Metric, *, n: int = 1) -> OneStep:
    """The expectation of `value` after step `n`, given the state before it, for every state.

    The states are the process's random starts, so make those span all that the statement covers.
    """
    require_source(process, value)
    if not isinstance(process, Process):
        raise StochcheckError("sc.one_step must freeze the state, which only an sc.Process allows")
    return OneStep(process, value, whole_number("n", n, 1))


class _Conditional(Law):
    schedule = Schedule((8192,), doubling(2**14, 2**24, 4), 2**16)  # states screened, and draws for each finalist

    def __init__(self, spec: OneStep, bound: Metric) -> None:
        self._n, self.recordings = spec.n, [Recording(FrozenStates(spec.process, spec.value, bound, spec.n), {})]

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        (search,) = samples
        bound, screened = search["bound"], search["screened"]
        evidence = Evidence(runs=len(screened), window=(self._n, self._n))
        if not (np.isfinite(search["mean"]).all() and np.isfinite(bound).all()):
            return evidence.inconclusive(
                "a side is inf or NaN at some state", "Draw only states where both are defined."
            )
        mean, low, high = intervals.mean(search["mean"], alpha / len(bound))
        size = np.maximum(abs(bound), search["size"]) + 1e-300
        broken = low > bound + _RELATIVE * size + _ABSOLUTE / 10
        worst = int(np.argmax(np.where(broken if broken.any() else True, (mean - bound) / size, -np.inf)))
        shares = np.linspace(0, 1, 51)
        series = [
            Series.of("from 64 draws each", shares, np.quantile(screened, shares)),
            Series.of("claimed", [0, 1], [0, 0], role="claimed"),
        ]
        states = {name[6:]: values[worst] for name, values in search.values.items() if name.startswith("state.")}
        evidence = evidence.but(
            quantity="expectation at the worst state",
            estimate=float(mean[worst]),
            interval=(float(low[worst]), float(high[worst])),
            resolution=f"an excess of {TOLERANCE:.0%}, on {intervals.binomial(0, len(screened), alpha)[1]:.2%} of "
            f"the states drawn",
            slack=float((bound[worst] - mean[worst]) / size[worst]),
            witness={
                name: np.array2string(np.asarray(value), precision=6, threshold=24) for name, value in states.items()
            },
            figures=[
                Figure(
                    title="Excess over the bound, across states",
                    x_label="share of states",
                    y_label="relative excess",
                    series=series,
                    log_x=False,
                    log_y=False,
                )
            ],
        )
        seen = f"at the worst of {len(screened):,} states the expectation is {mean[worst]:.5g}"
        seen += f" [{low[worst]:.5g}, {high[worst]:.5g}] against {bound[worst]:.5g}"
        if broken.any():
            return evidence.refuted(seen)
        if np.all(high <= bound + TOLERANCE * size + _ABSOLUTE / 10):
            return evidence.supported(seen)
        return evidence.inconclusive(f"{seen}, too close to call", "Use more draws.", "steps")
