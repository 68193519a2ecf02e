"""Convergence in distribution."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from stochcheck.engine.model.forecast import DISCRETISATION
from stochcheck.engine.outlook import Forecast
from stochcheck.engine.probes import At, Metric
from stochcheck.engine.sampling import Samples, Source
from stochcheck.errors import StochcheckError
from stochcheck.laws import forecasts
from stochcheck.laws.checks import forgetting, future, sample
from stochcheck.laws.law import Law, Schedule, doubling, require_scalar
from stochcheck.laws.observable import Observable, healthy
from stochcheck.stats import intervals
from stochcheck.verdict import Evidence, Figure, Series, step_name

_CLIP = 4.5  # convergence in distribution says nothing about moments, so only bounded functions are compared
_LEVELS = np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])
# What is compared, with the finite-n bias that is tolerated in each.
_FEATURES = {"the location, in standard deviations,": 0.05, "the variance, relatively,": 0.04}
_FEATURES |= {f"the share below the {level:.0%} point": min(0.02, level / 2, (1 - level) / 2) for level in _LEVELS}
_TOLERANCES = np.array(list(_FEATURES.values()))
_EARLIER = 64, 4, 1  # the horizon over each of the steps that are compared
_LASTING = 0.9  # of a discrepancy, over those six octaves. One that fades like 1/√log n keeps less until n = 10¹⁰
_SMALL = 0.25  # of a tolerance: a discrepancy that is clearly larger must be seen to shrink
_PHASES = 3  # steps before each horizon, which tell a limit from one phase of a cycle


class Distribution(Observable):
    def tends_to(self, limit: Any) -> Law:
        """`limit` is a continuous distribution with a `cdf`, such as scipy.stats.norm(0, 2)."""
        return LimitDistribution(self, limit)


def distribution(process: Source, metric: Metric) -> Distribution:
    """The law of a metric across runs. Scale it yourself, as in `lambda s, n: np.sqrt(n) * s.x`."""
    return Distribution(process, metric)


@dataclass(frozen=True)
class Discrepancies:
    """Bounds on each feature's error, in units of its tolerance, at an early, a middle and the last step."""

    gap: np.ndarray
    least: np.ndarray
    most: np.ndarray
    lost: np.ndarray  # the most that each may have shrunk by, from the early step to the last

    @classmethod
    def of_a_model(cls, gap: np.ndarray, spread_error: float) -> "Discrepancies":
        """A spread that is off by a share e is a variance off by 2e. The shares have a finite cloud's error too."""
        location, variance = 1 + abs(gap[-1, :2]) * _TOLERANCES[:2]
        moments = spread_error * np.array([location, 2 * variance]) / _TOLERANCES[:2]
        error = np.append(moments, np.full(len(_LEVELS), 2 * _SMALL + moments[1] / 2))
        return cls(gap, np.maximum(abs(gap) - error, 0), abs(gap) + error, np.sign(gap[-1]) * (gap[0] - gap[-1]))

    @property
    def stuck(self) -> np.ndarray:
        """A bounded feature can sit at its extreme while the distribution is still on its way, so all must be still."""
        moving = np.any(self.shrinking & (self.least[-1] > 1))
        return np.asarray((self.least[-1] > 2 * _SMALL) & (self.lost < (1 - _LASTING) * self.least[-1]) & ~moving)

    @property
    def shrinking(self) -> np.ndarray:
        return np.asarray(self.most[-1] < _LASTING * self.least[0])

    @property
    def fits(self) -> bool:
        return bool(np.all(self.most[1:] <= 1) and np.all((self.least[-1] <= _SMALL) | self.shrinking))

    @property
    def worst(self) -> int:
        return int(np.argmax(np.where(self.stuck if self.stuck.any() else True, abs(self.gap[-1]), 0)))

    def __str__(self) -> str:
        worst, tolerance = self.worst, _TOLERANCES[self.worst]
        error = (self.most[-1, worst] - abs(self.gap[-1, worst])) * tolerance
        return f"{list(_FEATURES)[worst]} is off by {self.gap[-1, worst] * tolerance:.3g} ± {error:.2g}"


class LimitDistribution(Law):
    """A plain goodness-of-fit test rejects a true limit once there are enough runs to see the bias at finite n.

    So support needs every discrepancy within a tolerance, and refutation needs one that has stopped shrinking.
    """

    schedule = Schedule(doubling(4096, 2**20), doubling(2**10, 2**26, 4), 2**12, open_ended=True)

    def __init__(self, observed: Observable, limit: Any) -> None:
        if not hasattr(limit, "cdf") or hasattr(getattr(limit, "dist", limit), "pmf"):
            raise StochcheckError(
                "the limit must be a continuous distribution with a cdf, such as scipy.stats.norm(0, 1)"
            )
        self._observed, self._limit = observed, limit
        phases = tuple(horizon - back for horizon in self.schedule.steps for back in range(1, _PHASES + 1))
        watch = observed.watch(of_mean=True, modelled=True, forgetting=True, each_step=True)
        self.recordings = [observed.recording({"value": At(observed.metric)}, dense=0, also=phases, watch=watch)]

    cacheable = property(lambda self: type(getattr(self._limit, "dist", self._limit)).__module__.startswith("scipy."))

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        require_scalar(samples[0], "value")
        kept, evidence = self._observed.survivors(samples[0])
        evidence = evidence.checked(sample.finite(kept.n, kept["value"])).but(
            window=(kept.steps // _EARLIER[0], kept.steps)
        )
        if not healthy(evidence):
            return evidence.blocked()
        rows = np.searchsorted(kept.n, kept.steps // np.array(_EARLIER))
        evidence = evidence.but(figures=[_figure(self._scores(kept["value"][rows]), kept.n[rows])])
        forecast = forecasts.believed(kept, of_mean=False)
        if forecast and forecasts.is_gaussian(forecast, kept.outlook.far_noise):
            return self._by_forecast(forecasts.extrapolated(evidence, kept, forecast), forecast)
        found = self._discrepancies(kept["value"][rows], alpha / len(rows) / 2)
        if forecast and not forecast.vanishes and _still_moves(forecast, kept.steps):
            evidence = _explained(forecasts.extrapolated(evidence, kept, forecast), found)
            reason = f"{found}; but the local model shows that it is still changing, and keeps a trace of the start"
            return evidence.inconclusive(reason, "Start at the limit, or use a longer horizon.", "steps")
        return self._by_simulation(_explained(forecasts.simulated_only(evidence, kept), found), kept, found, alpha)

    def _scores(self, values: np.ndarray) -> np.ndarray:
        """Standard normal, if the claim is exact."""
        return np.asarray(np.clip(special.ndtri(self._limit.cdf(values)), -_CLIP, _CLIP))

    def _features(self, values: np.ndarray) -> np.ndarray:
        scores = self._scores(values)[..., None]
        return np.concatenate([scores, scores**2 - 1, (scores < special.ndtri(_LEVELS)) - _LEVELS], 2) / _TOLERANCES

    def _discrepancies(self, values: np.ndarray, alpha: float) -> Discrepancies:
        features, alpha = self._features(values), alpha / len(_FEATURES)
        gap, low, high = intervals.mean(features, alpha)
        runs, shares = values.shape[1], np.s_[:, -len(_LEVELS) :]
        counts = np.rint((gap[shares] * _TOLERANCES[shares[1]] + _LEVELS) * runs)
        low[shares], high[shares] = (np.array(intervals.binomial(counts, runs, alpha)) - _LEVELS) / _TOLERANCES[
            shares[1]
        ]
        lost = intervals.mean(np.sign(gap[-1]) * (features[0] - features[-1])[None], alpha)[2][0]
        lost += -np.log(alpha) / runs / _TOLERANCES  # for a change that no run has happened to show
        return Discrepancies(gap, np.maximum(np.maximum(low, -high), 0), np.maximum(high, -low), lost)

    def _by_forecast(self, evidence: Evidence, forecast: Forecast) -> Evidence:
        gap, sizes = self._features(forecast.late).mean(1), forecast.whole.size[:, -1, 0]
        spread_error = (np.ptp(sizes) / sizes[0] + DISCRETISATION) / 2
        found = Discrepancies.of_a_model(gap, spread_error)
        evidence, seen = _explained(evidence, found), f"at n = {step_name(forecast.n[-1])}, {found}"
        if np.any(found.stuck & (found.lost < DISCRETISATION * abs(gap[-1]))):
            return evidence.refuted(f"{seen}, and is not shrinking")
        if np.all(abs(gap[1:]) <= 1) and not found.least[-1].any() and spread_error <= _TOLERANCES[1]:
            return evidence.supported(f"every discrepancy is within tolerance; at worst, {seen}")
        rough = spread_error > _TOLERANCES[1]
        remedy = "Use noise with lighter tails." if rough else "State the limit exactly, or start nearer to it."
        return evidence.inconclusive(f"{seen}, which is too close to call", remedy)

    def _by_simulation(self, evidence: Evidence, samples: Samples, found: Discrepancies, alpha: float) -> Evidence:
        begun = [*future.nothing_ahead(samples), future.nowhere_else(samples.outlook)]
        if found.stuck.any():
            reason = f"{found}, and has not shrunk since step {samples.steps // _EARLIER[0]:,}"
            return evidence.refuted(reason, *begun, forgetting.relaxed(samples))
        if not found.fits:
            gross = found.least[-1].max() > 1 / (1 - _LASTING) and samples.runs >= self.schedule.runs[0]
            moving = gross or np.any((found.least[1] > 2 * _SMALL) & found.shrinking)
            wants: Any = "steps" if moving else "runs"
            return evidence.inconclusive(
                f"{found}, {'and moving' if moving else 'too noisy to call'}", f"Use more {wants}.", wants
            )
        late = np.flatnonzero(samples.n > samples.steps / 2)
        away = [row for row in late if self._discrepancies(samples["value"][[row]], alpha / len(late)).least.max() > 1]
        if away:
            cycling = f"it fits at step {samples.steps:,} but not at step {samples.n[away[-1]]:,}"
            return evidence.inconclusive(cycling, "If the process cycles, make each step a whole cycle.")
        return evidence.supported(
            f"every discrepancy is within tolerance; at worst, {found}", *begun, future.not_wandering(samples.outlook)
        )


def _still_moves(forecast: Forecast, horizon: int) -> bool:
    later = forecast.n >= horizon
    mean, size = forecast.whole.mean[0, later, 0], forecast.whole.size[0, later, 0]
    return forecast.relaxing or bool(max(np.ptp(mean), np.ptp(size)) > DISCRETISATION * size[0])


def _explained(evidence: Evidence, found: Discrepancies) -> Evidence:
    worst, tolerance = found.worst, _TOLERANCES[found.worst]
    gap, error = found.gap[-1, worst] * tolerance, (found.most[-1, worst] - abs(found.gap[-1, worst])) * tolerance
    return evidence.but(
        quantity=f"error in {list(_FEATURES)[worst].rstrip(',')}",
        estimate=float(gap),
        interval=(float(gap - error), float(gap + error)),
        resolution="a shift of 0.05 standard deviations, 4% in the variance, or 0.02 in probability",
        slack=float(1 - abs(found.gap[-1, worst])),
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
