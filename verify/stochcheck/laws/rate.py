"""O and Θ: the decay of a mean or a quantile against an envelope."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stochcheck.engine.probes import At, Total
from stochcheck.engine.sampling import Samples
from stochcheck.errors import StochcheckError
from stochcheck.laws import health, memory
from stochcheck.laws.envelope import Envelope
from stochcheck.laws.law import Law, Schedule, doubling, require_scalar
from stochcheck.laws.observable import Observable, averages, healthy, log_average
from stochcheck.stats.curves import Curve, Trend, halves
from stochcheck.stats.intervals import critical_value
from stochcheck.verdict import Evidence, Figure, Health, Series

MARGIN = 0.05  # exponents this close count as equal: no finite window tells them apart
_SPANS = np.log(2) * np.array([10, 8, 6, 4])  # windows, back from the horizon; a shorter one escapes a dying transient
_SHORTEST_SPAN = np.log(10)


@dataclass(frozen=True)
class _Decay:
    """What was measured at each checkpoint, beside the envelope and the clock that exponents refer to."""

    n: np.ndarray
    values: np.ndarray
    curve: Curve
    log_envelope: np.ndarray
    clock: np.ndarray

    def __getitem__(self, part: slice) -> "_Decay":
        return _Decay(self.n[part], self.values[part], self.curve[part], self.log_envelope[part], self.clock[part])

    def trend(self, z: float, fading: bool) -> Trend:
        """Of error ÷ envelope. The claim is that this decays with exponent 0, or for O at least 0."""
        return Trend.of(self.curve.over(self.log_envelope), self.clock, z, MARGIN, fading)

    @property
    def claimed(self) -> float:
        return float(-np.polyfit(self.clock, self.log_envelope, 1)[0])

    def exponents(self, pair: np.ndarray) -> tuple[float, float]:
        """The measured and the claimed one, between two steps."""
        measured, claimed, clock = (
            np.diff(np.interp(pair, self.n, each))[0] for each in (self.curve.log, self.log_envelope, self.clock)
        )
        return -measured / clock, -claimed / clock

    def outpacing(self, pair: np.ndarray) -> float:
        """How fast forgetting must be between two steps, for the past to have no say in the slope."""
        return max(self.exponents(pair)) + memory.LEAD


class Rate(Law):
    """`level` is a quantile's, or None for the mean."""

    def __init__(self, observed: Observable, envelope: Any, two_sided: bool, level: float | None = None) -> None:
        self._observed, self._envelope, self._two_sided, self._level = observed, Envelope(envelope), two_sided, level
        with np.errstate(all="ignore"):
            if not np.all(np.isreal(far := self._envelope.log(np.array([1e4, 1e6]))) & np.isfinite(far)):
                raise StochcheckError(f"the envelope {self._envelope} must be positive for large n")
            self._geometric = self._envelope.is_geometric
        # A mean is averaged over the steps between checkpoints, which costs little and removes much of its noise.
        probe = Total(observed.metric) if level is None else At(observed.metric)
        self.recordings = [
            observed.recording({"value": probe}, dense=64 if self._geometric else 16, twin_metric=observed.metric)
        ]
        self.schedule = Schedule(doubling(1024, 2**18), first_steps=2**8) if self._geometric else Schedule()

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        require_scalar(samples[0], "value")
        kept, evidence = self._observed.survivors(samples[0])
        evidence = evidence.checked(health.finite(kept.n, kept["value"]))
        if not healthy(evidence):
            return evidence.blocked()
        decay, of_mean = self._measure(kept), self._level is None
        end, floor = health.above_floor(decay.values.mean(1) if of_mean else np.exp(decay.curve.log))
        vanishes = end < len(kept.n)
        if of_mean and (vanishes or self._geometric):  # such errors soon have their mean in runs too rare to see
            end = int(np.argmin([*health.carried_by_many(decay.values)[:end], False]))
        decay, evidence = decay[:end], evidence.checked(floor)

        z = critical_value(alpha / len(_SPANS), kept.runs)
        starts = self._window_starts(decay, vanishes)
        forgets = bool(starts) and memory.outpaces(kept, int(decay.n[-1]), self._envelope, decay.outpacing)
        fits = [(decay[start:], decay[start:].trend(z, forgets)) for start in starts[: None if forgets else 3]]
        fits = [(window, trend) for window, trend in fits if np.isfinite(trend.width)]
        if not fits:
            return self._without_window(evidence, kept, end)
        window, trend = min(fits, key=lambda fit: fit[1].width)
        claimed = window[halves(window.clock)[1]].claimed
        evidence = evidence.but(
            quantity="decay, as a multiple of the claimed" if self._geometric else "decay exponent",
            estimate=claimed + trend.late.value,
            interval=(claimed + trend.low, claimed + trend.high),
            window=(int(window.n[0]), int(window.n[-1])),
            resolution=f"an exponent wrong by {MARGIN + trend.width / 2:.2g}",
            slack=MARGIN + (-abs(trend.late.value) if self._two_sided else trend.late.value),
            figures=self._figures(decay, window, z),
        )
        if of_mean and not (vanishes or self._geometric):
            evidence = evidence.checked(health.light_tails(window.values, of_log=True))
        if healthy(evidence) and window.curve.errors.max() > 0.25:
            return evidence.inconclusive("the metric's level cannot be told from its noise", "Use more runs.", "runs")
        seen = f"the {'rate' if self._geometric else 'exponent'} is {claimed + trend.late.value:.3f}"
        seen += f" [{claimed + trend.low:.3f}, {claimed + trend.high:.3f}] against {claimed:.3g} claimed"
        gates = _Gates(kept, decay, window, trend, self._envelope, forgets, kept.deterministic or vanishes)

        if trend.high < -MARGIN:
            return evidence.refuted(f"{seen}: too slow", gates.will_not_speed_up())
        if self._two_sided and trend.low > MARGIN:
            return evidence.refuted(f"{seen}: too fast", *gates.lasting(MARGIN, z))
        if trend.low > -MARGIN and not (self._two_sided and trend.high >= MARGIN):
            return evidence.supported(seen, *gates.lasting(-MARGIN))
        if not healthy(evidence):
            return evidence.blocked()
        if min(each.drift for _, each in fits[:2]) > MARGIN / 3 and end == len(kept.n):
            moving = f"it is still moving, from {claimed + trend.early.value:.3f} in the window's first half"
            return evidence.inconclusive(
                f"{seen}, and {moving}", "Use a longer horizon, or state log factors.", "steps"
            )
        if trend.noise < MARGIN / 5:
            edge = f"which is at the edge of the margin of {MARGIN}"
            return evidence.inconclusive(f"{seen}, {edge}", "Use a longer horizon.", "steps")
        return evidence.inconclusive(f"{seen}, too wide an interval", "Use more runs.", "runs")

    def _measure(self, samples: Samples) -> _Decay:
        if self._level is None:
            values = averages(samples, "value")
            curve, log_envelope = Curve.of_mean(values), log_average(self._envelope.log, samples.n)
        else:
            values = abs(samples["value"])
            curve, log_envelope = Curve.of_quantile(values, self._level), self._envelope.log(samples.n)
        clock = -log_envelope if self._geometric else log_average(self._envelope.clock, samples.n)
        return _Decay(
            samples.n, values, curve, log_envelope, clock if self._level is None else self._envelope.clock(samples.n)
        )

    def _window_starts(self, decay: _Decay, vanishes: bool) -> list[int]:
        n, clock = decay.n, decay.clock
        if len(n) < 6:
            return []
        if self._geometric:
            starts = {int(np.searchsorted(n, n[-1] / 8))}
        else:
            earliest = int(np.searchsorted(n, 2 if vanishes else max(16, 3 * self._envelope.offset)))
            starts = {max(earliest, int(np.searchsorted(clock, clock[-1] - span - 0.05))) for span in _SPANS}
        return [start for start in sorted(starts) if start <= len(n) - 6 and clock[-1] - clock[start] >= _SHORTEST_SPAN]

    def _without_window(self, evidence: Evidence, samples: Samples, end: int) -> Evidence:
        if end == len(samples.n):
            return evidence.inconclusive("the horizon leaves under a decade to fit", "Use a longer horizon.", "steps")
        evidence = evidence.but(window=(int(samples.n[end]), samples.steps))
        if samples.deterministic and not self._two_sided:
            return evidence.supported(f"the metric is 0, to round-off, from step {samples.n[end]:,}")
        gone = f"the metric is at round-off, or rests on a few runs, from step {samples.n[end]:,}"
        return evidence.inconclusive(f"{gone}, too soon to fit a rate", "State an explicit bound, with .at_most.")

    def _figures(self, decay: _Decay, window: _Decay, z: float) -> list[Figure]:
        name = "mean" if self._level is None else f"{self._level:.0%} quantile"
        log, error = decay.curve.log, z * decay.curve.errors
        anchored = np.exp(window.log_envelope + window.curve.log[0] - window.log_envelope[0])
        level = Figure(
            title=f"The {name} against {self._envelope}",
            y_label=name,
            series=[
                Series.of(name, decay.n, *np.exp([log, log - error, log + error])),
                Series.of("claimed, scaled to meet it", window.n, anchored, role="claimed"),
            ],
            log_x=not self._geometric,
            window=(float(window.n[0]), float(window.n[-1])),
        )
        stretches = [
            decay[first : first + 7] for first in range(max(len(decay.n) - len(window.n) - 8, 0), len(decay.n) - 5, 2)
        ]
        stretches = [each for each in stretches if np.isfinite(each.log_envelope + each.clock).all()]
        middles, local = [each.n[3] for each in stretches], [each.curve.decay(each.clock) for each in stretches]
        series = [
            Series.of("measured", middles, *zip(*((s.value, s.low(z), s.high(z)) for s in local), strict=True)),
            Series.of("claimed", middles, [each.claimed for each in stretches], role="claimed"),
        ]
        return [level, level.but(title="Local decay exponent", y_label="exponent", series=series, log_y=False)]


@dataclass(frozen=True)
class _Gates:
    """Reasons to doubt that the slope in the window is the final one. `noiseless` errors have no floor to meet."""

    samples: Samples
    decay: _Decay
    window: _Decay
    trend: Trend
    envelope: Envelope
    forgets: bool
    noiseless: bool

    def will_not_speed_up(self) -> Health:
        # Where the window ends at round-off, twins are too coarse to show steadiness. Half way there they are not.
        until = int(self.window.n[-1]) // (2 if self.noiseless and self.envelope.is_geometric else 1)
        return memory.relaxed(self.samples, until, self.envelope, self.decay.outpacing, strict=True)

    def _no_overshoot(self, strict: bool) -> Health:
        """While forgetting with exponent φ speeds up like n^ρ, a slope s is too high by about ρs/(φ − s)."""
        until = int(self.window.n[-1])
        growth = memory.speeding_up(self.samples, until, self.envelope)

        def needed(pair: np.ndarray) -> float:
            slope = self.decay.exponents(pair)[0]
            return slope + max(memory.LEAD, growth * min(slope, 2) / (1.5 * MARGIN))

        return memory.relaxed(self.samples, until, self.envelope, needed, strict)

    def lasting(self, excess: float, *confidence: float) -> list[Health]:
        """Will the exponent stay above the claimed one plus `excess`?"""

        def needed(pair: np.ndarray) -> float:
            return self.decay.exponents(pair)[1] + excess

        late = self.window[halves(self.window.clock)[1]]
        until = int(late.n[-1])
        return [
            *(
                []
                if self.forgets
                else [health.transient_dead(late.values, late.curve, late.clock, self.trend.late, excess, *confidence)]
            ),
            memory.no_slow_mode(self.samples, until, self.envelope, needed),
            *([] if self.noiseless else [self._no_overshoot(strict=excess > 0)]),
        ]
