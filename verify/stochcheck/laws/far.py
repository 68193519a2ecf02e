"""Estimates from a forecast, one for each kind of law, and the decisions on them."""

from dataclasses import dataclass

import numpy as np

from stochcheck.engine.outlook import Forecast
from stochcheck.laws import fates
from stochcheck.laws.envelope import Envelope
from stochcheck.laws.exponents import Excess, Finding, decide_exponent
from stochcheck.laws.fates import Fate
from stochcheck.laws.relations import CLOSELY, TOLERANCE, Relation, excess

STEEPEST_POWER = 8  # a forecast that underflows by n = 10³⁰ has fallen faster than this
_CANCELS = 0.1  # a mean under this share of the typical size rests on terms that a local model leaves out
_MORE_THAN_LOGS = 0.02  # the exponent that four factors of log n have near 10¹⁰⁰
_STILL_FALLING = 1e-5  # in a logarithm, over nineteen decades: more than round-off
_SETTLED = 0.25  # the share of its distance from a limit that a forecast may still move, if it is to refute that


def fate_of_the_size(forecast: Forecast) -> Fate:
    """Of the watched value's typical absolute value."""
    if forecast.vanishes:
        return Fate.VANISHES

    def of(logs: np.ndarray) -> Fate:
        found, (_, before, last) = fates.fate(logs, forecast.milestones), forecast.milestones
        # A sum of very slow modes falls ever more slowly, and yet vanishes unless they freeze.
        falling = logs[last] < logs[before] - _STILL_FALLING and not forecast.freezing
        return Fate.UNCLEAR if found is Fate.LEVELS_OFF and falling else found

    parts = forecast.from_start, forecast.from_noise
    return fates.of_a_sum(fates.agreed(of(np.log(size.max(1))) for size in part.size) for part in parts)


def renewed_by_a_power(forecast: Forecast) -> bool:
    """Whether fresh noise shrinks like a power of n. Its peaks stand a power of log n above its typical size."""
    recent = forecast.recent.size[0].max(1)
    return forecast.vanishes or not recent[-1] or bool(_last_exponent(forecast, np.log(recent)) > _MORE_THAN_LOGS)


def _last_exponent(forecast: Forecast, logs: np.ndarray) -> np.ndarray:
    """Over the stretch between the last two milestones."""
    _, before, last = forecast.milestones
    return np.asarray((logs[..., before] - logs[..., last]) / np.log(forecast.n[last] / forecast.n[before]))


@dataclass(frozen=True)
class FarDecay:
    ratio: Fate  # of the error to its envelope
    exponents: np.ndarray  # under each variant of the model
    claimed: float

    @classmethod
    def of(cls, forecast: Forecast, envelope: Envelope, of_mean: bool) -> "FarDecay | None":
        """None where the model has nothing to say about this envelope or this metric."""
        if forecast.vanishes:
            claimed = float(-np.diff(envelope.log(forecast.reach * np.array([1, np.e])))[0])
            return cls(Fate.VANISHES, np.array([np.inf]), claimed) if claimed < STEEPEST_POWER else None
        parts, log_envelope = (forecast.from_start, forecast.from_noise), envelope.log(forecast.n)
        levels = np.array([abs(part.mean if of_mean else part.size)[..., 0] for part in parts])
        cancels = levels[:, 0, -1].sum() < _CANCELS * sum(part.size[0, -1, 0] for part in parts)
        if (cancels and not forecast.linear) or not np.isfinite(log_envelope).all():
            return None
        ratio = fates.of_a_sum(
            fates.agreed(fates.fate_of_a_ratio(logs, forecast.milestones) for logs in part)
            for part in np.log(levels) - log_envelope
        )
        exponents = np.nan_to_num(_last_exponent(forecast, np.log(levels)), nan=np.inf, posinf=np.inf).min(0)
        return cls(ratio, exponents, float(_last_exponent(forecast, log_envelope)))

    @property
    def excess(self) -> Excess:
        return Excess(self.exponents.min() - self.claimed, self.exponents.max() - self.claimed)

    def finding(self, two_sided: bool) -> Finding:
        if self.ratio is Fate.GROWS:
            return Finding.TOO_SLOW
        if self.ratio is Fate.VANISHES and two_sided:
            return Finding.TOO_FAST
        if self.ratio is not Fate.UNCLEAR:
            return Finding.HOLDS
        # A random Jacobian is known only roughly. Then the claim must lie between the variants, and they be close.
        covered = self.excess.low < 0 < self.excess.high
        return decide_exponent(self.excess, two_sided) if covered else Finding.OPEN


@dataclass(frozen=True)
class FarGap:
    """Bounds on the last mean less a claimed limit, in each entry."""

    low: np.ndarray
    high: np.ndarray
    moved: np.ndarray  # over the last stretch
    scale: float
    growing: bool = False

    @classmethod
    def of(cls, forecast: Forecast, limit: np.ndarray, unknown_share: float) -> "FarGap":
        (_, before, last), gaps = forecast.milestones, forecast.whole.mean - limit
        error = forecast.error[last] + unknown_share * abs(forecast.whole.mean[0, last])
        low, high = gaps[:, last].min(0) - error, gaps[:, last].max(0) + error
        distances = np.linalg.norm(gaps, axis=2)
        grows = fates.agreed(fates.fate(np.log(each), forecast.milestones) for each in distances) is Fate.GROWS
        scale = abs(limit).max() or forecast.whole.size[0, last].max()
        moved = abs(gaps[:, last] - gaps[:, before]).max(0)
        return cls(low, high, moved, scale, grows and bool(np.any(np.maximum(low, -high) > error)))

    @property
    def holds(self) -> bool | None:
        least, most = np.maximum(self.low, -self.high), np.maximum(self.high, -self.low)
        if self.growing or np.any((least > 0) & (self.moved <= _SETTLED * least)):
            return False
        return True if np.all(least <= self.moved) and np.all(most + self.moved <= TOLERANCE * self.scale) else None


@dataclass(frozen=True)
class FarExcess:
    """Bounds on a mean's excess over its bound at the readings past the horizon, relative to that bound."""

    n: np.ndarray
    mean: np.ndarray
    bound: np.ndarray
    least: np.ndarray
    most: np.ndarray
    settled: bool  # the excess has stopped rising
    claimed_exponent: float

    @classmethod
    def of(
        cls, forecast: Forecast, relation: Relation, bound: np.ndarray, after: int, unknown_share: float
    ) -> "FarExcess":
        means, size = forecast.whole.mean[..., 0], forecast.whole.size[0, :, 0]
        error = forecast.error[:, 0] + unknown_share * abs(means[0])
        if not forecast.linear:  # the more a mean cancels, the more it owes to terms of second order
            error = error + CLOSELY * abs(means[0]) + TOLERANCE * (size - abs(means[0]))
        scale = np.where(bound != 0, abs(bound), size) + np.finfo(float).tiny
        least, most = (each / scale for each in excess(relation, bound, means.min(0) - error, means.max(0) + error))
        _, before, last = forecast.milestones
        level = not bound.any() or fates.fate(np.log(abs(means[0] / bound)), forecast.milestones) is Fate.LEVELS_OFF
        # A mode that is still speeding up can only lower a mean that is never negative.
        final = not forecast.relaxing or (relation == "at most" and means.min() >= 0)
        settled, later = bool(final and (level or most[last] <= most[before])), forecast.n > after
        exponent = float(np.nan_to_num(_last_exponent(forecast, np.log(abs(bound)))))
        return cls(forecast.n[later], means[0, later], bound[later], least[later], most[later], settled, exponent)

    @property
    def first_break(self) -> int | None:
        return next((int(each) for each in np.flatnonzero(self.least > CLOSELY)), None)

    @property
    def holds(self) -> bool:
        return bool(self.settled and self.least.max() <= 0 and self.most.max() <= TOLERANCE)
