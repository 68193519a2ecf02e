"""An expectation after one step, from every state."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stochcheck.engine.frozen import FrozenStates
from stochcheck.engine.probes import Metric
from stochcheck.engine.process import Process
from stochcheck.engine.reading.kicks import CHANCES
from stochcheck.engine.sampling import Recording, Samples
from stochcheck.errors import StochcheckError, whole_number
from stochcheck.laws.checks import rare, rounding
from stochcheck.laws.law import Law, Schedule, doubling, require_source
from stochcheck.stats import intervals
from stochcheck.verdict import Evidence, Figure, Series

TOLERANCE = 0.01  # of the claimed change, since an expectation may meet its bound exactly
_OF_A_TYPICAL_CHANGE = 0.3  # is added to the claimed one, which is 0 for a martingale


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


@dataclass(frozen=True)
class _Finalists:
    """At each of the worst states. Excesses are relative to the claimed change."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    bound: np.ndarray
    least: np.ndarray
    likely: np.ndarray
    most: np.ndarray

    @classmethod
    def of(cls, search: Samples, alpha: float) -> "_Finalists":
        bound, alpha = search["bound"], alpha / len(search["bound"])
        mean, low, high = intervals.mean(search["mean"], alpha)
        below, above = (
            rare.missed(search[side], CHANCES, np.ones(len(bound)), search.steps, alpha) for side in ("down", "up")
        )
        high = np.where(high - low > search["size"], np.inf, high)  # then a few draws carry it, and rarer ones may too
        low, high = low - below, high + above
        change = abs(bound - search["before"]) + _OF_A_TYPICAL_CHANGE * search["change"]
        scale = np.minimum(change, np.maximum(abs(bound), search["size"])) + rounding.UNDERFLOW
        round_off = search["round_off"] + rounding.RELATIVE * scale
        least, likely, most = ((each - bound - round_off) / scale for each in (low, mean, high))
        return cls(mean, low, high, bound, least, likely, most)

    @property
    def worst(self) -> int:
        return int(np.argmax(self.least if self.least.max() > 0 else self.most))


class _Conditional(Law):
    schedule = Schedule((8192,), doubling(2**14, 2**24, 4), 2**16)  # states screened, and draws for each finalist

    def __init__(self, spec: OneStep, bound: Metric) -> None:
        self._n, self.recordings = spec.n, [Recording(FrozenStates(spec.process, spec.value, bound, spec.n), {})]

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        (search,) = samples
        evidence = Evidence(runs=len(search["screened"]), window=(self._n, self._n))
        if not (np.isfinite(search["mean"]).all() and np.isfinite(search["bound"]).all()):
            return evidence.inconclusive(
                "a side is inf or NaN at some state", "Draw only states where both are defined."
            )
        found = _Finalists.of(search, alpha)
        evidence, worst = _explained(evidence, search, found, alpha), found.worst
        seen = f"at the worst of {len(search['screened']):,} states the expectation is {found.mean[worst]:.8g}"
        seen += f" [{found.low[worst]:.8g}, {found.high[worst]:.8g}] against {found.bound[worst]:.8g}"
        if found.least.max() > 0:
            return evidence.refuted(seen)
        if found.most.max() == np.inf:
            return evidence.inconclusive(
                f"{seen}, and a few draws carry it", "Use more draws, or noise with lighter tails.", "steps"
            )
        if found.most.max() <= TOLERANCE:  # where that leans on the tolerance, take every draw that the budget allows
            return evidence.supported(seen).but(wants="steps" if found.most.max() > 0 else None)
        return evidence.inconclusive(
            f"{seen}, too close to call", "Use more draws, or make rare branches likelier.", "steps"
        )


def _explained(evidence: Evidence, search: Samples, found: _Finalists, alpha: float) -> Evidence:
    screened, worst, shares = search["screened"], found.worst, np.linspace(0, 1, 51)
    series = [
        Series.of("from a few draws each", shares, np.quantile(screened, shares)),
        Series.of("claimed", [0, 1], [0, 0], role="claimed"),
    ]
    title = "Excess over the bound, across states"
    figure = Figure(
        title=title, x_label="share of states", y_label="relative excess", series=series, log_x=False, log_y=False
    )
    states = {
        name.removeprefix("state."): each[worst] for name, each in search.values.items() if name.startswith("state.")
    }
    unseen_states = intervals.binomial(0, len(screened), alpha)[1]
    width = min(found.most[worst] - found.likely[worst], 9.99)
    return evidence.but(
        quantity="expectation at the worst state",
        estimate=float(found.mean[worst]),
        interval=(float(found.low[worst]), float(found.high[worst])),
        resolution=f"an excess of {100 * width:.2g}% of the claimed change, on {unseen_states:.2%} of the states drawn",
        slack=float(-found.likely[worst]),
        witness={name: np.array2string(np.asarray(value), precision=6, threshold=24) for name, value in states.items()},
        figures=[figure],
    )
