"""Each run's largest and typical distance in every dyadic block, and how those change across the runs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stochcheck.engine.sampling import Samples
from stochcheck.laws.blocks import Blocks
from stochcheck.laws.checks import future, rounding
from stochcheck.laws.settling import last_octaves
from stochcheck.stats import intervals
from stochcheck.stats.curves import Curve, Statistic
from stochcheck.stats.trends import Trend, bending
from stochcheck.verdict import Figure, Health, Series

STRAGGLERS = "stragglers"
_OCTAVES = 8
BULK, FRINGE = 0.9, 0.99  # the quantiles of the runs that are followed
_TESTS = 4  # that share a look's error rate: growth, and levelling off in each quantile, and decay
_RUNS_FOR_A_BEND = 256  # with fewer, a high quantile rests on a handful, and its error is not known well enough
_FAR_OUTSIDE = 3.0  # times the bulk's block maximum
_NOT_CLOSING, _STILL_GROWING = 0.9, 1.05  # a run's distance, over that two octaves or one octave earlier


@dataclass(frozen=True)
class Maxima:
    """Each run's distance in each dyadic block of the window, and the trend of the maxima."""

    n: np.ndarray
    peaks: np.ndarray
    typical: np.ndarray
    floor: float
    z: float

    @property
    def clock(self) -> np.ndarray:
        return np.log(self.n)

    @property
    def level(self) -> float:
        """Where nine runs in ten have arrived, the rest decide."""
        return BULK if np.quantile(self.peaks[-1], BULK) > self.floor else FRINGE

    @cached_property
    def curve(self) -> Curve:
        return Curve.of_quantile(self.peaks, self.level)

    @cached_property
    def trend(self) -> Trend:
        return Trend.of(self.curve, self.clock, self.z)

    @property
    def bend(self) -> int:
        return 0 if 1 < self.peaks.shape[1] < _RUNS_FOR_A_BEND else bending(self.curve, self.clock)

    @property
    def fringe(self) -> Statistic:
        return Curve.of_quantile(self.peaks, FRINGE).decay(self.clock)

    @property
    def grows(self) -> bool:
        """Faster than log n. Gaussian maxima carry a factor √log n, so milder growth is no sign of divergence."""
        return bool(self.trend.high < -1 / self.clock.mean() and self.bend <= 0)

    def __str__(self) -> str:
        trend = self.trend
        exponent = f"{trend.late.value:.3f} [{trend.low:.3f}, {trend.high:.3f}]"
        return f"block maxima are {np.exp(self.curve.log[-1]):.3g}, with decay exponent {exponent}"


def measure_maxima(samples: Samples, alpha: float) -> tuple[Maxima, Figure]:
    rows = np.flatnonzero(samples.n & (samples.n - 1) == 0)
    blocks = Blocks(samples.n[rows], rows)
    peaks, typical = blocks.reduced(np.maximum, samples["peak"]), blocks.averages(samples["total"])
    window = last_octaves(blocks.n, _OCTAVES, 2 * future.last_switch(samples.outlook))
    floor = float(rounding.round_off(samples.outlook, blocks.n[-2:], worst=True).max())
    z = intervals.critical_value(alpha / _TESTS, samples.runs)
    maxima = Maxima(blocks.n[window], np.maximum(peaks[window], floor), np.maximum(typical[window], floor), floor, z)
    return maxima, _fan(blocks.n, peaks, window)


def _stragglers(late: np.ndarray, what: str) -> Health:
    return Health(
        name=STRAGGLERS,
        passed=not late.any(),
        detail=f"{late.sum():,} of {len(late):,} runs {what}",
        remedy="Use a longer horizon, or state the claim as a probability.",
        wants="steps",
    )


def none_left_behind(maxima: Maxima) -> Health:
    """A quantile cannot see a small minority."""
    typical = maxima.typical
    outside = np.all(typical[-3:] > _FAR_OUTSIDE * np.quantile(maxima.peaks[-1], BULK), 0)
    staying = np.all(typical[-2:] > _NOT_CLOSING * typical[-4:-2], 0)
    return _stragglers(outside & staying, "stay far outside the rest, and are not closing in")


def none_run_away(maxima: Maxima) -> Health:
    typical = maxima.typical
    outside = typical[-1] > _FAR_OUTSIDE * np.quantile(maxima.peaks[-1], BULK)
    growing = np.all(typical[-3:] > _STILL_GROWING * typical[-4:-1], 0)
    return _stragglers(outside & growing, "lie far outside the rest, and keep growing")


def _fan(n: np.ndarray, peaks: np.ndarray, window: slice) -> Figure:
    low, middle, bulk, fringe, top = np.quantile(peaks, [1 - BULK, 0.5, BULK, FRINGE, 1], axis=1)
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
