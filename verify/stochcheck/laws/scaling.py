"""How a quantity depends on a parameter: ε, the dimension, the step size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from stochcheck.engine.sampling import Samples
from stochcheck.errors import StochcheckError
from stochcheck.laws.envelope import Envelope
from stochcheck.laws.exponents import LOOSE, REFUTE, Excess, Finding, decide_exponent, looseness, what_would_decide
from stochcheck.laws.grid import FEWEST_VALUES, Grid, sizes, too_noisy
from stochcheck.laws.law import Law
from stochcheck.laws.observable import healthy
from stochcheck.laws.quantity import Estimate, Quantity
from stochcheck.stats.curves import Curve, parts
from stochcheck.stats.trends import Trend, bending
from stochcheck.verdict import Evidence, Series

TOLERANCE = 0.15  # a change over the whole range that is clearly larger than this refutes `is_constant`
_NO_CHANGE = 0.02  # and support needs one this small not to be ruled out
_ENVELOPE_POINTS = 256  # at which an envelope is searched for a pole, before a grid is continued


@dataclass(frozen=True)
class Scaling:
    grid: Grid

    def is_O(self, envelope: Any) -> Law:
        """`envelope` is a sympy formula in a symbol with the parameter's name, or a function of that symbol."""
        return self._power(envelope, two_sided=False)

    def is_Theta(self, envelope: Any) -> Law:
        return self._power(envelope, two_sided=True)

    def is_constant(self) -> Law:
        """The quantity does not depend on the parameter. A change of over 15% refutes that."""
        return _Constant(self.grid)

    def _power(self, formula: Any, two_sided: bool) -> Law:
        if callable(formula) and not hasattr(formula, "free_symbols"):
            formula = formula(Envelope(1, self.grid.name).symbol)
        envelope = Envelope(formula, self.grid.name)
        return _Power(self.grid.towards(envelope.roots), envelope, two_sided)


def across(measure: Callable[[Any], Quantity], /, **parameter: Sequence[float]) -> Scaling:
    """`measure(value)` for each value of one parameter.

    List the values towards the limit, as in eps=[0.1, …, 0.001]. The harness continues them for as long as the budget
    lasts and `measure` works. To stop it at some value, raise an error there, or fail an assumption.
    """
    if len(parameter) != 1:
        raise StochcheckError("name exactly one parameter, as in sc.across(cost, eps=[0.1, 0.03, 0.01, 0.003])")
    ((name, values),) = parameter.items()
    return Scaling(Grid.of(name, values, measure))


@dataclass(frozen=True)
class _Ratios(Curve):
    """Beside the influence of the runs that they share, points have errors of their own."""

    own_errors: np.ndarray

    @classmethod
    def of(
        cls, found: list[Estimate], log_envelope: np.ndarray, z: float, shared: bool, with_spacing: bool = True
    ) -> "_Ratios":
        size, low, high = sizes(found)
        influence = [each.by_run / each.value if shared else np.zeros(1) for each in found]
        curve = Curve(np.log(size) - log_envelope, np.array(influence))
        own = np.maximum(np.log(high / low) / (2 * z) - curve.errors, 0)
        spacing = with_spacing * np.array([each.spacing for each in found]) / size / (2 * z)
        return cls(curve.log, curve.influence, np.hypot(own, spacing))

    @property
    def roughness(self) -> Any:  # type: ignore[override]
        return self.own_errors


class _Power(Law):
    def __init__(self, grid: Grid, envelope: Envelope, two_sided: bool) -> None:
        self._whole, self._envelope, self._two_sided = grid, envelope, two_sided
        self._grid = grid.last(FEWEST_VALUES) if grid.added else grid
        self.recordings, self.schedule = self._grid.recordings, self._grid.schedule

    def continued(self) -> Law | None:
        """Not past a pole or a zero of the envelope, which is the limit that was meant."""
        longer = self._whole.continued()
        if longer is None:
            return None
        with np.errstate(all="ignore"):
            logs = self._envelope.log(np.geomspace(longer.values[-3], longer.values[-1], _ENVELOPE_POINTS))
        regular = np.isreal(logs).all() and np.isfinite(logs).all() and not np.diff(np.sign(np.diff(logs))).any()
        return _Power(longer, self._envelope, self._two_sided) if regular else None

    @property
    def _clock(self) -> np.ndarray:
        """It runs towards the limit."""
        logs = np.log(self._grid.distances)
        return np.asarray(np.sign(logs[-1] - logs[0]) * logs)

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        grid, clock, z = self._grid, self._clock, -special.ndtri(alpha)
        found, evidence = grid.estimates(samples, alpha)
        if not np.all(known := np.isfinite(np.log(sizes(found))).all(0)):
            unknown = f"at {grid.name} = {grid.values[~known][0]:g} the interval reaches 0 or infinity"
            return too_noisy(evidence, unknown, found)
        ratios = _Ratios.of(found, self._envelope.log(grid.values), z, grid.shares_draws)
        trend = Trend.of(ratios, clock, z, age=max(abs(clock[-1]), np.ptp(clock)), rising_only=True)
        room = trend.low if trend.low > LOOSE and not self._two_sided else 0.0
        # An envelope's own log factor bends the ratios too, but by no more than it says.
        bends = {bending(each, clock, FEWEST_VALUES - 1, room) for each in (ratios, self._unscaled(found, z))}
        excess = Excess(trend.low, trend.high, bends.pop() if len(bends) == 1 else 0)
        evidence, seen = self._explained(evidence, trend, ratios)
        finding = decide_exponent(excess, self._two_sided)
        if finding is Finding.HOLDS:
            return evidence.supported(seen + looseness(excess.low))
        if finding is not Finding.OPEN:
            return evidence.refuted(seen, *(doubt for each in found for doubt in each.doubts))
        noise = self._noise(found, z)
        if healthy(evidence) and what_would_decide(excess, self._two_sided, replace(trend, noise=noise)) == "steps":
            return evidence.inconclusive(
                f"{seen}, and it is still moving", f"Use values of {grid.name} nearer the limit."
            )
        return too_noisy(evidence, f"{seen}, too wide an interval", found)

    def _unscaled(self, found: list[Estimate], z: float, with_spacing: bool = True) -> _Ratios:
        return _Ratios.of(found, np.zeros(len(found)), z, self._grid.shares_draws, with_spacing)

    def _noise(self, found: list[Estimate], z: float) -> float:
        """The part of the interval's half-width that more runs would remove."""
        sampled = self._unscaled(found, z, with_spacing=False)
        early, late = (sampled.decay(self._clock, part) for part in parts(self._clock, 2))
        return z * (late * 2 - early).error

    def _explained(self, evidence: Evidence, trend: Trend, ratios: _Ratios) -> tuple[Evidence, str]:
        grid, (figure,), late = self._grid, evidence.figures, parts(self._clock, 2)[1]
        log_envelope, sense = self._envelope.log(grid.values), np.sign(grid.distances[-1] - grid.distances[0])
        claimed = float(np.polyfit(np.log(grid.distances[late]), log_envelope[late], 1)[0])
        exponent = float(claimed - sense * trend.late.value)
        low, high = sorted(float(claimed - sense * bound) for bound in (trend.low, trend.high))
        scaled = np.exp(log_envelope + ratios.log[-1])
        line = Series.of(f"{self._envelope}, scaled", grid.distances, scaled, role="claimed")
        evidence = evidence.but(
            quantity=f"exponent of {grid.distance_name}",
            estimate=exponent,
            interval=(low, high),
            resolution=f"an exponent wrong by {REFUTE + trend.width / 2:.2g}",
            slack=-abs(trend.late.value) if self._two_sided else trend.late.value,
            figures=[figure.but(series=[*figure.series, line])],
        )
        seen = f"the exponent of {grid.distance_name} is {exponent:.3f} [{low:.3f}, {high:.3f}]"
        return evidence, f"{seen} against {claimed:.3g} claimed, for {grid}"


def relative_change(low: np.ndarray, high: np.ndarray) -> tuple[float, float]:
    """Bounds on the range of some signed numbers, over the smallest of their sizes."""
    least_sizes, most_sizes = np.maximum(np.maximum(low, -high), 0), np.maximum(high, -low)
    least, most = max(low.max() - high.min(), 0), high.max() - low.min()
    return float(least and least / most_sizes.min()), float(most and most / least_sizes.min())


class _Constant(Law):
    def __init__(self, grid: Grid) -> None:
        self._grid, self.recordings, self.schedule = grid, grid.recordings, grid.schedule

    def continued(self) -> Law | None:
        longer = self._grid.continued()
        return None if longer is None else _Constant(longer)

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        found, evidence = self._grid.estimates(samples, alpha / len(self._grid.points) / 2)
        values, low, high = np.array([(each.value, each.low, each.high) for each in found]).T
        if np.isnan(low).any():
            return evidence.blocked()
        grain = np.array([each.round_off + each.spacing / 2 for each in found])
        change, _ = relative_change(values, values)
        least, _ = relative_change(low - grain, high + grain)
        _, most = relative_change(low, high)
        evidence = evidence.but(
            quantity="largest relative change",
            estimate=change,
            interval=(least, most),
            resolution=f"a change of {min(most, TOLERANCE):.1%}",
            slack=TOLERANCE - change,
        )
        seen = f"it changes by {change:.1%} [{least:.1%}, {most:.1%}], for {self._grid}"
        if least > TOLERANCE:
            return evidence.refuted(seen)
        if most <= TOLERANCE and least <= _NO_CHANGE:
            closer = most > 2 * _NO_CHANGE and not samples[0].deterministic
            return evidence.supported(seen).but(wants="runs" if closer else None)
        if least > _NO_CHANGE and most <= max(TOLERANCE, 2 * least):
            remedy = "State it with is_Theta(1), if a small change is meant."
            return evidence.inconclusive(f"{seen}, which is real but small", remedy)
        return too_noisy(evidence, f"{seen}, too close to call", found)
