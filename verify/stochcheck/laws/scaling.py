"""How a quantity depends on a parameter: ε, the dimension, the step size."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from scipy import special

from stochcheck.engine.sampling import Samples
from stochcheck.errors import StochcheckError
from stochcheck.laws.envelope import Envelope
from stochcheck.laws.law import Law
from stochcheck.laws.observable import healthy
from stochcheck.laws.quantity import Estimate, Quantity
from stochcheck.verdict import Evidence, Figure, Series

MARGIN = 0.1  # in the exponent: a parameter spans fewer decades than n does
TOLERANCE = 0.15  # the change, over the whole range, that still counts as none


class Scaling:
    def __init__(self, name: str, values: Sequence[float], measure: Callable[[Any], Quantity]) -> None:
        self.name, self.values = name, np.array(values, float)
        steps = np.diff(self.values)
        if len(values) < 4 or np.any(self.values <= 0) or not (np.all(steps > 0) or np.all(steps < 0)):
            raise StochcheckError(f"give at least four positive values of {name}, in order, ending nearest the limit")
        self.quantities = [measure(value) for value in values]
        if not all(isinstance(each, Quantity) for each in self.quantities):
            raise StochcheckError(
                "sc.across needs one number for each value, such as sc.hitting_time(…) or sc.mean(…).at(n)"
            )

    def is_O(self, envelope: Any) -> Law:
        """`envelope` is a sympy formula in a symbol with the parameter's name, or a function of that symbol."""
        return _Power(self, envelope, two_sided=False)

    def is_Theta(self, envelope: Any) -> Law:
        return _Power(self, envelope, two_sided=True)

    def is_constant(self) -> Law:
        """The quantity does not depend on the parameter: over the whole range it changes by under 15%."""
        return _Constant(self)


def across(measure: Callable[[Any], Quantity], /, **parameter: Sequence[float]) -> Scaling:
    """`measure(value)` for each value of one parameter.

    List the values towards the limit, as in eps=[0.1, …, 0.001].
    """
    if len(parameter) != 1:
        raise StochcheckError("name exactly one parameter, as in sc.across(cost, eps=[0.1, 0.03, 0.01, 0.003])")
    ((name, values),) = parameter.items()
    return Scaling(name, values, measure)


class _InParameter(Law):
    def __init__(self, scaling: Scaling) -> None:
        self._scaling = scaling
        self.recordings = [
            replace(recording, stream=number)
            for number, quantity in enumerate(scaling.quantities)
            for recording in quantity.recordings
        ]
        self.schedule = max((each.schedule for each in scaling.quantities), key=lambda schedule: schedule.steps[-1])

    def _estimates(self, samples: Sequence[Samples], alpha: float) -> tuple[list[Estimate], np.ndarray, Evidence]:
        """Each value's estimate; the logarithms of |value|, its low and its high; and the evidence so far."""
        scaling, remaining = self._scaling, iter(samples)
        found = [each.estimate(list(islice(remaining, len(each.recordings))), alpha) for each in scaling.quantities]
        sizes = np.array([(abs(e.value), max(e.low, -e.high, 0), max(e.high, -e.low)) for e in found]).T
        failed = [
            check.but(detail=f"at {scaling.name} = {value:g}, {check.detail}")
            for value, estimate in zip(scaling.values, found, strict=True)
            for check in estimate.evidence.health
            if not check.passed
        ]
        name = scaling.quantities[0].name
        series = [Series.of(name, scaling.values, sizes[0], sizes[1], sizes[2], role="points")]
        figure = Figure(title=f"The {name} against {scaling.name}", x_label=scaling.name, y_label=name, series=series)
        evidence = Evidence(
            runs=samples[0].runs, window=(1, max(each.steps for each in samples)), health=failed, figures=[figure]
        )
        return found, np.log(sizes), evidence

    def _undecided(self, evidence: Evidence, reason: str, found: list[Estimate], logs: np.ndarray) -> Evidence:
        if not healthy(evidence):
            return evidence.blocked()
        wants = found[int(np.argmax(np.nan_to_num(logs[2] - logs[1], nan=np.inf)))].wants
        return evidence.inconclusive(
            reason, f"Use more {wants}, or values of {self._scaling.name} nearer the limit.", wants
        )


class _Power(_InParameter):
    def __init__(self, scaling: Scaling, envelope: Any, two_sided: bool) -> None:
        super().__init__(scaling)
        if callable(envelope) and not hasattr(envelope, "free_symbols"):
            envelope = envelope(Envelope(1, scaling.name).symbol)
        self._envelope, self._two_sided = Envelope(envelope, scaling.name), two_sided

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        values, name = self._scaling.values, self._scaling.name
        found, logs, evidence = self._estimates(samples, alpha)
        if not np.all(np.isfinite(logs)):
            unknown = values[~np.isfinite(logs).all(0)][0]
            return self._undecided(evidence, f"at {name} = {unknown:g} the interval reaches 0 or infinity", found, logs)
        z, sense = -special.ndtri(alpha), np.sign(values[-1] - values[0])
        clock, errors = sense * np.log(values), (logs[2] - logs[1]) / (2 * z)
        ratio = logs[0] - self._envelope.log(values)
        early, late = np.zeros((2, len(values)))
        for weights, half in ((early, slice(None, len(values) // 2 + 1)), (late, slice((len(values) - 1) // 2, None))):
            centred = clock[half] - clock[half].mean()
            weights[half] = centred / (centred @ centred)
        # The growth of quantity ÷ envelope towards the limit: now, and if its drift goes on for as long again.
        ends = [(each @ ratio, z * np.linalg.norm(each * errors)) for each in (late, 2 * late - early)]
        low, high = min(slope - error for slope, error in ends), max(slope + error for slope, error in ends)
        claimed, exponent = sense * late @ self._envelope.log(values), sense * late @ logs[0]
        interval = sorted(float(claimed + sense * bound) for bound in (low, high))
        line = Series.of(
            f"{self._envelope}, scaled", values, np.exp(self._envelope.log(values) + ratio[0]), role="claimed"
        )
        evidence = evidence.but(
            quantity=f"exponent of {name}",
            estimate=float(exponent),
            interval=(interval[0], interval[1]),
            resolution=f"an exponent wrong by {MARGIN + (high - low) / 2:.2g}",
            slack=float(MARGIN - (abs(ends[0][0]) if self._two_sided else ends[0][0])),
            figures=[evidence.figures[0].but(series=[*evidence.figures[0].series, line])],
        )
        seen = f"the exponent of {name} is {exponent:.3f} [{interval[0]:.3f}, {interval[1]:.3f}]"
        seen += f" against {claimed:.3g} claimed, for {name} from {values[0]:g} to {values[-1]:g}"
        if low > MARGIN or (self._two_sided and high < -MARGIN):
            return evidence.refuted(seen)
        if high < MARGIN and (low > -MARGIN or not self._two_sided):
            return evidence.supported(seen)
        undecided = self._undecided(evidence, f"{seen}, too wide an interval", found, logs)
        return undecided.but(wants=None) if healthy(evidence) and ends[1][1] < MARGIN / 10 else undecided


class _Constant(_InParameter):
    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        values, name = self._scaling.values, self._scaling.name
        found, logs, evidence = self._estimates(samples, alpha / len(values) / 2)
        if np.isnan(logs).any():
            return evidence.blocked()
        least, most = np.exp(max(logs[1].max() - logs[2].min(), 0)) - 1, np.exp(logs[2].max() - logs[1].min()) - 1
        change = float(np.exp(np.ptp(logs[0])) - 1)
        evidence = evidence.but(
            quantity="largest relative change",
            estimate=change,
            interval=(float(least), float(most)),
            resolution=f"a change of {TOLERANCE:.0%}",
            slack=TOLERANCE - change,
        )
        seen = (
            f"it changes by {change:.1%} [{least:.1%}, {most:.1%}] as {name} goes from {values[0]:g} to {values[-1]:g}"
        )
        if least > TOLERANCE:
            return evidence.refuted(seen)
        if most <= TOLERANCE:
            return evidence.supported(seen)
        return self._undecided(evidence, f"{seen}, too close to {TOLERANCE:.0%} to call", found, logs)
