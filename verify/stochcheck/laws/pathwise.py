"""Almost-sure convergence and boundedness, from maxima over every step of dyadic blocks.

A value at one step shows only convergence in probability: rare excursions can go on for ever between checkpoints.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stochcheck.engine.probes import At, Metric, Peak, Total, measure
from stochcheck.engine.sampling import Samples, Source
from stochcheck.laws import health, memory
from stochcheck.laws.law import Law, Schedule, doubling
from stochcheck.laws.limit import levels_off
from stochcheck.laws.observable import Observable, healthy
from stochcheck.stats import intervals
from stochcheck.stats.curves import Curve, Trend
from stochcheck.verdict import Evidence, Figure, Health, Series

MARGIN = 0.03
_LEVEL = 0.008  # averages over a block are precise, so levelling off can be asked for more strictly
_BLOCKS = 9
_BULK, _FRINGE = 0.9, 0.99


class AlmostSurely(Observable):
    def tends_to(self, value: Any) -> Law:
        """In every run, the metric converges to `value`."""
        return Pathwise(self, value, converges=True)

    def is_bounded(self) -> Law:
        """In every run, the metric stays bounded. Growth like log n cannot be told from this."""
        return Pathwise(self, 0.0, converges=False)


def almost_surely(process: Source, metric: Metric) -> AlmostSurely:
    """A metric, path by path."""
    return AlmostSurely(process, metric)


class Pathwise(Law):
    schedule = Schedule(runs=doubling(1024, 2**16))

    def __init__(self, observed: Observable, value: Any, converges: bool) -> None:
        self._observed, self._converges, target = observed, converges, np.asarray(value, float)
        self._scale = float(abs(target).max())

        def distance(s: Any, n: Any) -> Any:
            gap = abs(measure(observed.metric, s, n) - target)
            return gap.max() if np.ndim(gap) else gap

        probes = {"peak": Peak(distance), "total": Total(distance), "value": At(distance)}
        self.recordings = [observed.recording(probes, twin_metric=distance)]

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        kept, evidence = self._observed.survivors(samples[0])
        if not healthy(evidence):
            return evidence.blocked()
        finite = health.finite(kept.n, kept["value"] + kept["peak"])
        if not finite.passed:
            return _diverged(evidence, kept, finite)
        ends = np.flatnonzero(kept.n & (kept.n - 1) == 0)
        firsts, n = np.concatenate([[0], ends[:-1] + 1]), kept.n[ends]
        peaks = np.maximum.reduceat(kept["peak"], firsts)
        typical = np.add.reduceat(kept["total"], firsts) / np.diff(Total.count(n), prepend=0)[:, None]
        window = slice(max(len(n) - _BLOCKS, 3), None)
        evidence = evidence.checked(finite).but(
            window=(int(n[window][0] // 2), kept.steps), figures=[_fan(n, peaks, window)]
        )

        grain = min(health.ROUND_OFF * max(health.scale_of(peaks.max(1)), 100 * self._scale), 1e-9) + 1e-280
        if peaks[-2:].max() <= grain:
            exact = evidence.but(
                quantity="largest distance", estimate=float(peaks[-1].max()), resolution="any excursion"
            )
            return exact.supported("the distance is 0, to round-off, at every step of the last two blocks of every run")
        n, peaks, typical = n[window], np.maximum(peaks[window], grain), np.maximum(typical[window], grain)
        z, clock = intervals.critical_value(alpha / 3, kept.runs), np.log(n)
        # Where nine runs in ten have arrived, the rest decide.
        level = _BULK if np.quantile(peaks[-1], _BULK) > grain else _FRINGE
        curve = Curve.of_quantile(peaks, level)
        trend = Trend.of(curve, clock, z, 1.0)
        fringe = Curve.of_quantile(peaks, _FRINGE).decay(clock)
        evidence = evidence.but(
            quantity=f"decay exponent of the {level:.0%} quantile of block maxima",
            estimate=trend.late.value,
            interval=(trend.low, trend.high),
            slack=trend.late.value + (0 if self._converges else MARGIN),
        )
        seen = f"block maxima are {np.exp(curve.log[-1]):.3g}, with decay exponent {trend.late.value:.3f}"
        seen += f" [{trend.low:.3f}, {trend.high:.3f}]"

        def relaxed() -> Health:
            return memory.relaxed(kept, kept.steps)

        # Gaussian maxima carry a factor √log n, so mild growth is no sign of divergence.
        if trend.high < -1 / clock.mean():
            growing = evidence.but(resolution=f"growth like n^{1 / clock.mean() + trend.width / 2:.2g}")
            return growing.refuted(f"{seen}: they grow", relaxed())
        rare = float(intervals.binomial(0, kept.runs, alpha)[1]) if not kept.deterministic else 0.0
        if self._converges:
            evidence = evidence.but(
                resolution=f"a plateau above {np.exp(curve.log[-1]):.2g}, or {rare:.1%} of runs left behind"
            )
            for share in (_BULK, _FRINGE):
                settled = Curve.of_quantile(typical, share)
                if settled.log[-1] > np.log(10 * grain) and levels_off(Trend.of(settled, clock, z, 1.0), z, _LEVEL):
                    stalls = (
                        f"the distance levels off at {np.exp(settled.log[-1]):.3g} or more in {1 - share:.0%} of runs"
                    )
                    return evidence.refuted(stalls, relaxed())
            if trend.low > MARGIN and fringe.high(z) > 0:
                half = slice(len(n) // 2, None)
                transient = health.transient_dead(peaks[half], curve[half], clock[half], trend.late, 0.0)
                steady = health.steady_decay(Curve.of_quantile(typical, level)[half], clock[half])
                return evidence.supported(seen, _none_left_behind(peaks, typical), transient, steady)
        elif trend.low > -MARGIN and fringe.high(z) > -MARGIN:
            bounded = evidence.but(resolution=f"growth like n^{MARGIN}, or {rare:.1%} of runs that run away")
            return bounded.supported(seen, _none_run_away(peaks, typical))
        wants: Any = "steps" if trend.drift > MARGIN or trend.noise < MARGIN / 3 else "runs"
        return evidence.inconclusive(
            f"{seen}: neither shrinking nor growing clearly", f"Use more {wants}, or faster-shrinking steps.", wants
        )


def _stragglers(late: np.ndarray, what: str) -> Health:
    return Health(
        name="stragglers",
        passed=not late.any(),
        detail=f"{late.sum():,} of {len(late):,} runs {what}",
        remedy="Use a longer horizon, or state the claim as a probability.",
        wants="steps",
    )


def _none_left_behind(peaks: np.ndarray, typical: np.ndarray) -> Health:
    """A quantile cannot see a small minority."""
    outside = np.all(typical[-3:] > 3 * np.quantile(peaks[-1], _BULK), 0)
    return _stragglers(
        outside & np.all(typical[-2:] > 0.9 * typical[-4:-2], 0), "stay far outside the rest, and are not closing in"
    )


def _none_run_away(peaks: np.ndarray, typical: np.ndarray) -> Health:
    outside = typical[-1] > np.quantile(peaks[-1], _BULK) * 3
    return _stragglers(
        outside & np.all(typical[-3:] > 1.05 * typical[-4:-1], 0), "lie far outside the rest, and keep growing"
    )


def _diverged(evidence: Evidence, samples: Samples, finite: Health) -> Evidence:
    """Overflow refutes, unless the growth was slowing: too large a first step can overflow, yet converge exactly."""
    for run in np.flatnonzero((samples["peak"] > 1e150).any(0))[:64]:
        path = samples["value"][:, run]
        last = int(np.argmin(np.isfinite(path) & (path < 1e150))) if not np.all(path < 1e150) else len(path)
        growth = (np.diff(np.log(path[:last] + 1e-300)) / np.diff(samples.n[:last]))[-3:]
        if not (len(growth) == 3 and np.all(growth > 0) and np.all(growth[1:] < 0.99 * growth[:-1])):
            found = evidence.but(window=(1, samples.steps), witness={"run": str(run)}, resolution="any overflow")
            return found.refuted(f"{finite.detail}, after growing at an undiminished pace")
    return evidence.blocked(finite)


def _fan(n: np.ndarray, peaks: np.ndarray, window: slice) -> Figure:
    low, middle, bulk, fringe, top = np.quantile(peaks, [0.1, 0.5, _BULK, _FRINGE, 1], axis=1)
    return Figure(
        title="Largest distance in each dyadic block, across runs",
        y_label="block maximum",
        series=[
            Series.of("median, with 10% to 90%", n, middle, low, bulk),
            Series.of("99% quantile", n, fringe, role="reference"),
            Series.of("worst run", n, top, role="reference"),
        ],
        window=(float(n[window][0]), float(n[-1])),
    )
