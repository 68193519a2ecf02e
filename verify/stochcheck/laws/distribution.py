"""Convergence in distribution."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from stochcheck.engine.probes import At, Metric, Probe
from stochcheck.engine.sampling import Samples, Source
from stochcheck.errors import StochcheckError
from stochcheck.laws import health, memory
from stochcheck.laws.law import PHASES, Law, Schedule, doubling, require_scalar
from stochcheck.laws.observable import Observable, healthy
from stochcheck.stats import intervals
from stochcheck.verdict import Evidence, Figure, Series

_CLIP = 4.5  # convergence in distribution says nothing about moments, so only bounded functions are compared
_LEVELS = np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])
# What is compared, with the finite-n bias that is tolerated in each.
_FEATURES = {"the location, in standard deviations,": 0.05, "the variance, relatively,": 0.04}
_FEATURES |= {f"the share below the {level:.0%} point": min(0.02, level / 2, (1 - level) / 2) for level in _LEVELS}


class Distribution(Observable):
    def tends_to(self, limit: Any) -> Law:
        """`limit` is a continuous distribution with a `cdf`, such as scipy.stats.norm(0, 2)."""
        return LimitDistribution(self, limit)


def distribution(process: Source, metric: Metric) -> Distribution:
    """The law of a metric across runs. Scale it yourself, as in `lambda s, n: np.sqrt(n) * s.x`."""
    return Distribution(process, metric)


class LimitDistribution(Law):
    """A plain goodness-of-fit test rejects a true limit once there are enough runs to see the bias at finite n.

    So support needs every discrepancy within a tolerance, and refutation needs one that has stopped shrinking.
    """

    schedule = Schedule(doubling(4096, 2**20), doubling(2**10, 2**26, 4), 2**12)

    def __init__(self, observed: Observable, limit: Any) -> None:
        if not hasattr(limit, "cdf") or hasattr(getattr(limit, "dist", limit), "pmf"):
            raise StochcheckError(
                "the limit must be a continuous distribution with a cdf, such as scipy.stats.norm(0, 1)"
            )
        self._observed, self._limit = observed, limit
        probes: dict[str, Probe] = {"value": At(observed.metric)}
        also = self.schedule.out_of_phase
        self.recordings = [observed.recording(probes, dense=0, also=also, twin_metric=observed.metric)]

    cacheable = property(lambda self: type(getattr(self._limit, "dist", self._limit)).__module__.startswith("scipy."))

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        require_scalar(samples[0], "value")
        kept, evidence = self._observed.survivors(samples[0])
        evidence = evidence.checked(health.finite(kept.n, kept["value"])).but(window=(kept.steps // 64, kept.steps))
        if not healthy(evidence):
            return evidence.blocked()
        rows = np.searchsorted(kept.n, [kept.steps // 64, kept.steps // 4, kept.steps])
        rows = np.append(rows, np.arange(-PHASES, -1))
        shares = self._limit.cdf(kept["value"][rows])
        scores = np.clip(special.ndtri(shares), -_CLIP, _CLIP)  # standard normal, if the claim is exact
        features = np.concatenate([np.stack([scores, scores**2 - 1], 2), (shares[..., None] < _LEVELS) - _LEVELS], 2)
        gap, low, high = intervals.mean(features, alpha / (6 * len(_FEATURES)))
        tolerances = np.array(list(_FEATURES.values()))
        least, most = np.maximum(np.maximum(low, -high), 0), np.maximum(high, -low)
        stuck = least[2] > np.maximum(tolerances / 2, 0.8 * most[0])
        worst = int(np.argmax(np.where(stuck if stuck.any() else True, abs(gap[2]) / tolerances, 0)))
        name = list(_FEATURES)[worst]
        evidence = evidence.but(
            quantity=f"error in {name.rstrip(',')}",
            estimate=float(gap[2, worst]),
            interval=(float(low[2, worst]), float(high[2, worst])),
            resolution="a shift of 0.05 standard deviations, 4% in the variance, or 0.02 in probability",
            slack=float(1 - abs(gap[2, worst]) / tolerances[worst]),
            figures=[_figure(scores[:3], kept.n[rows])],
        )
        seen = f"{name} is off by {gap[2, worst]:.3g} [{low[2, worst]:.3g}, {high[2, worst]:.3g}]"
        if stuck.any():
            relaxed = memory.relaxed(kept, kept.steps)
            return evidence.refuted(f"{seen}, and has not shrunk since step {kept.n[rows[0]]:,}", relaxed)
        if np.all(most[1:3] <= tolerances):
            if np.any(away := np.any(least[3:] > tolerances, 1)):
                cycling = f"it fits at step {kept.steps:,} but not at step {kept.n[rows[3:]][away][-1]:,}"
                return evidence.inconclusive(cycling, "If the process cycles, make each step a whole cycle.")
            return evidence.supported(f"every discrepancy is within tolerance; at worst, {seen}")
        shrinking = np.any((least[1] > tolerances / 2) & (0.9 * least[0] > most[2]))
        wants: Any = "steps" if shrinking else "runs"
        return evidence.inconclusive(
            seen + (", and shrinking" if shrinking else ", too noisy to call"), f"Use more {wants}.", wants
        )


def _figure(scores: np.ndarray, n: np.ndarray) -> Figure:
    expected = np.linspace(-3, 3, 25)
    seen = np.quantile(scores, special.ndtr(expected), axis=1).T
    return Figure(
        title="Quantiles against the claimed limit's, as normal scores",
        x_label="claimed",
        y_label="measured",
        series=[
            Series.of(f"n = {n[2]:,}", expected, seen[2], role="points"),
            Series.of(f"n = {n[0]:,}", expected, seen[0], role="reference"),
            Series.of("claimed", expected, expected, role="claimed"),
        ],
        log_x=False,
        log_y=False,
    )
