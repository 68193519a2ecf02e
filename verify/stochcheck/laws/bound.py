"""An explicit bound on a mean, or its exact value, at every checkpoint at once."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from stochcheck.engine.probes import At
from stochcheck.engine.sampling import Samples
from stochcheck.errors import StochcheckError, whole_number
from stochcheck.laws import health
from stochcheck.laws.envelope import Envelope
from stochcheck.laws.law import Law, Schedule, doubling, require_scalar
from stochcheck.laws.observable import Observable, healthy
from stochcheck.stats import intervals
from stochcheck.stats.tails import effective_share
from stochcheck.verdict import Evidence, Figure, Series

Relation = Literal["at most", "at least", "equal to"]
TOLERANCE = 0.05  # a bound that holds with equality could never be supported without one
_ENOUGH_STEPS = 2**14
_FEWEST_CHECKPOINTS = 8


def curve_of(formula: Any) -> Any:
    """A sympy formula or a number, or else a Python function of an array of steps."""
    return formula if callable(formula) and not hasattr(formula, "free_symbols") else Envelope(formula)


def excess(relation: Relation, claimed: Any, low: Any, high: Any) -> tuple[Any, Any]:
    """The least and the most by which a value in [low, high] breaks the relation. Negative means it holds."""
    over, under = (low - claimed, high - claimed), (claimed - high, claimed - low)
    if relation == "equal to":
        return np.maximum(over[0], under[0]), np.maximum(over[1], under[1])
    return over if relation == "at most" else under


class Bound(Law):
    """For every n from `start` to `steps`; without `steps`, to a horizon that the harness chooses."""

    def __init__(self, observed: Observable, relation: Relation, bound: Any, start: int, steps: int | None) -> None:
        self._observed, self._relation, self._bound = observed, relation, curve_of(bound)
        self._start, self._open_ended = whole_number("start", start, 1), steps is None
        last = () if steps is None else (whole_number("steps", steps, self._start),)
        self.recordings = [observed.recording({"value": At(observed.metric)}, dense=64, also=(self._start, *last))]
        horizons = tuple(each for each in doubling(2**6, 2**26, 4) if each >= 4 * self._start)
        self.schedule = Schedule.fixed(last[0]) if last else Schedule(doubling(1024, 2**19), horizons, horizons[0])

    cacheable = property(lambda self: isinstance(self._bound, Envelope))

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        require_scalar(samples[0], "value")
        kept, evidence = self._observed.survivors(samples[0], self._open_ended)
        if not healthy(evidence):
            return evidence.blocked()
        n, values = kept.n[kept.n >= self._start], kept["value"][kept.n >= self._start]
        bound = np.broadcast_to(np.asarray(self._bound(n), float), n.shape)
        if np.isnan(bound).any():
            raise StochcheckError(f"the bound is undefined at n = {n[np.isnan(bound)][0]}. Begin later, with start=")
        sides = 2 if self._relation == "equal to" else 1
        mean, low, high = intervals.mean(values, alpha / len(n) / sides)
        grain = 1e-9 * np.where(np.isfinite(bound), abs(bound), 0) + health.ROUND_OFF * health.scale_of(mean)
        least, most = excess(self._relation, bound, low - grain, high + grain)
        size = np.where(bound != 0, abs(bound), values.std(1))
        size_or_grain = size + grain + 1e-300
        allowed = 2 * grain + (0 if kept.deterministic else TOLERANCE * size)

        # Where a few runs carry the mean, the sample can show it to be too large, but never too small.
        seen = health.carried_by_many(values) | ((effective_share(values) * kept.runs >= 20) & (most < -size / 2))
        end = int(np.max(np.flatnonzero(seen), initial=-1)) + 1
        broken = (least > 0) & (seen | ((mean > bound) & (values.min(1) >= 0)))
        strain = np.nan_to_num(excess(self._relation, bound, mean, mean)[0] / size_or_grain, nan=-np.inf)
        worst = int(np.argmax(np.where(broken if broken.any() else seen, strain, -np.inf)))
        evidence = evidence.but(
            quantity=f"mean at n = {n[worst]:,}",
            estimate=float(mean[worst]),
            interval=(float(low[worst]), float(high[worst])),
            window=(int(n[0]), int(n[-1] if broken.any() else n[max(end - 1, 0)])),
            resolution="any excess beyond round-off" if kept.deterministic else f"an excess of {TOLERANCE:.0%}",
            slack=float(-strain[worst]),
            figures=[self._figure(n, mean, low, high, bound, end)],
        )
        there = f"at n = {n[worst]:,} the mean is {mean[worst]:.4g} against {bound[worst]:.4g}"
        if broken.any():
            found = evidence.but(witness={"n": str(n[worst])})
            return found.refuted(f"{there}, so not {self._relation} it", health.varied(values[broken]))
        evidence = evidence.checked(health.finite(n, values))
        if healthy(evidence) and end < min(len(n), _FEWEST_CHECKPOINTS):
            return evidence.inconclusive(
                f"a few runs carry the mean from step {n[end]:,}", "Bound a probability instead."
            )
        if end == len(n) and np.any(close := most > -size / 2):
            evidence = evidence.checked(health.light_tails(values[close]))
        if not healthy(evidence):
            return evidence.blocked()
        if np.any(most[seen] > allowed[seen]):
            return evidence.inconclusive(f"{there}, too close to call", "Use more runs.", "runs")
        reason = f"{self._relation} the bound at {seen.sum()} of {len(n)} checkpoints; at its closest, {there}"
        held = self._looking_ahead(evidence, reason, n, least / size_or_grain, most / size_or_grain, end)
        if held.verdict == "supported" and not seen.all():
            rest = "at the others a few runs carry the mean, which cannot be judged"
            return held.but(reason=f"{reason}; {rest}", wants="runs" if kept.runs < 2**14 else None)
        return held

    def _looking_ahead(
        self, evidence: Evidence, reason: str, n: np.ndarray, least: np.ndarray, most: np.ndarray, end: int
    ) -> Evidence:
        """The bound held in the window. Is the mean closing in on it as the window ends?"""
        cut = end < len(n)
        if self._relation != "equal to" and (self._open_ended or cut):
            then = min(int(np.searchsorted(n, n[end - 1] / 4)), end - 1)
            gain = (1 + least[end - 1]) / max(1 + most[then], 1e-300)  # of the mean on the bound, in two octaves
            # Past a cut nothing can be seen, and a mean that rests on rare runs may grow geometrically.
            if gain > 1.001 and (cut or (1 + least[end - 1]) * gain**5 > 1 + TOLERANCE):
                remedy = "State the range of n, with steps=."
                return evidence.inconclusive(f"{reason}; but it is still closing in", remedy, None if cut else "steps")
        return evidence.supported(reason).but(wants="steps" if self._open_ended and n[-1] < _ENOUGH_STEPS else None)

    def _figure(self, n: np.ndarray, mean: Any, low: Any, high: Any, bound: np.ndarray, end: int) -> Figure:
        return Figure(
            title=f"The mean, claimed to be {self._relation} "
            f"{self._bound if isinstance(self._bound, Envelope) else 'a given curve'}",
            y_label="mean",
            series=[Series.of("mean", n, mean, low, high), Series.of("claimed", n, bound, role="claimed")],
            log_y=bool(np.all(bound >= 0) and np.all(mean >= 0) and mean.any()),
            window=(float(n[0]), float(n[max(end - 1, 0)])),
        )
