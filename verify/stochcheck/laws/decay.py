"""Estimating how fast a mean or a quantile decays, beside an envelope."""

from dataclasses import dataclass, replace

import numpy as np

from stochcheck.engine.sampling import Samples
from stochcheck.laws.blocks import Blocks, Levels, uneven_steps
from stochcheck.laws.checks import rounding, sample
from stochcheck.laws.envelope import Envelope
from stochcheck.laws.exponents import Excess
from stochcheck.stats.curves import Curve, parts
from stochcheck.stats.intervals import critical_value
from stochcheck.stats.trends import CLEAR, Trend, bending
from stochcheck.verdict import Figure, Health, Series

_SPANS = np.log(2) * np.array([10, 8, 6, 4])  # windows, back from the horizon; a shorter one escapes a dying transient
_SHORTEST_SPAN = np.log(10)
_FEWEST_POINTS = 4
_FIRST_STEP = 16  # before this, a step is a large share of n, and no slope means much
_OFFSETS = 3  # a window starts this many times the envelope's offset in
_GEOMETRIC_WINDOW = 8  # it is the last seven eighths of the steps
_FACTOR = 0.25  # the least power of n, beside a geometric envelope, that counts as a missing factor
_SPIKE = 3.0  # times the average: a sawtooth reaches twice its own, and no constant factor changes an order
_LOCAL_POINTS = 7  # for each local exponent in a figure


@dataclass(frozen=True)
class Decay:
    """What was measured at some steps, beside the envelope and the clock that exponents refer to."""

    n: np.ndarray
    values: np.ndarray
    curve: Curve
    log_envelope: np.ndarray
    clock: np.ndarray
    floor: Health
    uneven: bool = False  # these are the worst steps of each octave, and not averages
    vanishes: bool = False  # the curve was cut short, at round-off or where its mean came to rest on a few runs
    above_floor: bool = True  # at the horizon

    def __getitem__(self, part: slice) -> "Decay":
        arrays = {name: getattr(self, name)[part] for name in ("n", "values", "curve", "log_envelope", "clock")}
        return replace(self, **arrays)

    @property
    def ratio(self) -> Curve:
        """Error ÷ envelope. The claim is that this decays with exponent 0, or for O at least 0."""
        return self.curve.over(self.log_envelope)

    @property
    def claimed(self) -> float:
        return float(-np.polyfit(self.clock, self.log_envelope, 1)[0])

    def figure(self, name: str, envelope: Envelope, window: "Decay | None" = None) -> Figure:
        log, error = self.curve.log, 2 * self.curve.errors
        anchor = window or self[len(self.n) // 2 :]
        claimed = np.exp(anchor.log_envelope + anchor.ratio.log[:1])
        return Figure(
            title=f"The {name}{' at its spikes' * self.uneven} against {envelope}",
            y_label=name,
            series=[
                Series.of(name, self.n, *np.exp([log, log - error, log + error])),
                Series.of("claimed, scaled to meet it", anchor.n, claimed, role="claimed"),
            ],
            log_x=not envelope.is_geometric,
            window=(float(window.n[0]), float(window.n[-1])) if window else None,
        )

    def exponent_figures(self, window: "Decay", z: float) -> list[Figure]:
        firsts = range(max(len(self.n) - len(window.n) - _LOCAL_POINTS, 0), len(self.n) - _LOCAL_POINTS + 1, 2)
        stretches = [self[first : first + _LOCAL_POINTS] for first in firsts]
        stretches = [each for each in stretches if np.isfinite(each.log_envelope + each.clock).all()]
        if not stretches:
            return []
        middles = [each.n[_LOCAL_POINTS // 2] for each in stretches]
        slopes = [each.curve.decay(each.clock) for each in stretches]
        series = [
            Series.of("measured", middles, *zip(*((s.value, s.low(z), s.high(z)) for s in slopes), strict=True)),
            Series.of("claimed", middles, [each.claimed for each in stretches], role="claimed"),
        ]
        judged = float(window.n[0]), float(window.n[-1])
        return [Figure(title="Local decay exponent", y_label="exponent", series=series, log_y=False, window=judged)]


def measure_decay(
    samples: Samples, blocks: Blocks, envelope: Envelope, level: float | None, dips: bool = False
) -> Decay:
    """Of the mean, or of the quantile at `level`."""
    n, at_steps = samples.n, samples["value"]
    if level is None:
        values = blocks.averages(samples["total"])
        each_step, smooth = Levels.of_mean(at_steps), Levels.of_mean(values)
        log_envelope = blocks.log_average(envelope.log)
        clock = -log_envelope if envelope.is_geometric else blocks.log_average(envelope.clock)
    else:
        at_steps, values = abs(at_steps), abs(at_steps[blocks.rows])
        each_step, smooth = (_quantile_levels(each, level) for each in (at_steps, values))
        log_envelope, clock = envelope.log(blocks.n), envelope.clock(blocks.n)
    rows = uneven_steps(samples, blocks, each_step, smooth, rounding.round_off(samples.outlook, n), _SPIKE, dips)
    if rows is not None:
        values, log_envelope, clock = at_steps[rows], envelope.log(n[rows]), envelope.clock(n[rows])
    n, sizes = (blocks.n, smooth.size) if rows is None else (n[rows], each_step.size[rows])
    end, floor = rounding.above_floor(samples.outlook, n, sizes)
    above_floor = end == len(n)
    if level is None and (not above_floor or envelope.is_geometric):  # such errors soon rest on runs too rare to see
        end = min(end, sample.seen_until(values))
    curve = Curve.of_mean(values) if level is None else Curve.of_quantile(values, level)
    return Decay(n, values, curve, log_envelope, clock, floor, rows is not None, end < len(n), above_floor)[:end]


def _quantile_levels(values: np.ndarray, level: float) -> Levels:
    curve = Curve.of_quantile(values, level)
    return Levels(np.exp(curve.log), np.nan_to_num(np.exp(curve.log) * curve.errors))


@dataclass(frozen=True)
class Fit:
    window: Decay
    trend: Trend
    excess: Excess
    z: float

    @property
    def late(self) -> Decay:
        return self.window[parts(self.window.clock, 2)[1]]

    def polynomial_factor(self, two_sided: bool) -> float:
        """The power of n by which the ratio steadily grows (or, if `two_sided`, shrinks); 0 if there is none."""
        clock = np.log(self.window.n)
        powers = [-self.window.ratio.decay(clock, part).beyond(CLEAR) for part in parts(clock, 2)]
        steady = min(powers) > _FACTOR or (two_sided and max(powers) < -_FACTOR)
        return powers[-1] if steady and abs(powers[-1]) >= abs(powers[0]) * (1 - _FACTOR) else 0.0


def fit_decay(decay: Decay, envelope: Envelope, after: int, alpha: float) -> Fit | None:
    """On the window, of those that begin `after` a step, that gives the narrowest interval. The choice is charged."""
    windows = [decay[start:] for start in _window_starts(decay, envelope, after)]
    z = critical_value(alpha / max(len(windows), 1), decay.values.shape[1])
    age = 0.0 if envelope.is_geometric or not windows else decay.clock[-1]
    fits = [(window, Trend.of(window.ratio, window.clock, z, age)) for window in windows]
    fits = [(window, trend) for window, trend in fits if np.isfinite(trend.width)]
    if not fits:
        return None
    window, trend = min(fits, key=lambda fit: fit[1].width)
    # The shortest window that shows a bend is the latest word on it. Just above round-off, every curve bends.
    bends = [bending(each.ratio, each.clock) for each, _ in reversed(fits) if decay.above_floor]
    return Fit(window, trend, Excess(trend.low, trend.high, next(filter(None, bends), 0)), z)


def _window_starts(decay: Decay, envelope: Envelope, after: int) -> list[int]:
    n, clock = decay.n, decay.clock
    if len(n) < _FEWEST_POINTS:
        return []
    if envelope.is_geometric:
        starts = [int(np.searchsorted(n, n[-1] / _GEOMETRIC_WINDOW))]
    else:
        earliest = int(
            np.searchsorted(n, max(2 * after, 2 if decay.vanishes else max(_FIRST_STEP, _OFFSETS * envelope.offset)))
        )
        starts = sorted({max(earliest, int(start)) for start in np.searchsorted(clock, clock[-1] - _SPANS)})
        starts = [start for start in starts if start < len(n) and clock[-1] - clock[start] >= _SHORTEST_SPAN]
    return [start for start in starts if len(n) - start >= _FEWEST_POINTS]
