"""What to record about each run.

A probe is plain NumPy that rides along in the step, so memory does not grow with n.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from stochcheck.engine.control import takes, when
from stochcheck.engine.process import Process
from stochcheck.engine.tracing.state import for_its_effect
from stochcheck.engine.tracing.traced import Traced
from stochcheck.errors import StochcheckError, near_matches

Metric = Callable[..., Any]  # f(s) or f(s, n)
_STRIDE = 13
_EARLY = 20 * _STRIDE


def measure(metric: Metric, s: Any, n: Any) -> Any:
    return metric(s, n) if takes(metric, 2) else metric(s)


def happens(event: Metric, s: Any, n: Any) -> Any:
    outcome = measure(event, s, n)
    if np.dtype(getattr(outcome, "dtype", type(outcome))).kind == "f":
        raise StochcheckError("an event is a condition, as in `lambda s: s.x > 0`, and this one gives a number")
    return outcome != 0


def unless_lost(value: Any, s: Any) -> Any:
    """NaN if the run's own state holds one. Every comparison with NaN is false, so an event alone would hide it."""
    own = [field for field in vars(s).values() if not isinstance(field, Traced) or field.node.per_run]
    return np.where(sum(np.sum(np.isnan(field)) for field in own) > 0, np.nan, value)[()]


class Probe:
    """Keeps one value for each run, which a checkpoint reports."""

    start: Any = 0.0
    restarts = False  # at every checkpoint
    looks_back = False  # needs the state before the step
    ends_run = False  # once its value is finite

    def wanted_at(self, n: Any) -> Any:
        return True

    def update(self, kept: Any, before: Any, after: Any, n: Any) -> Any:
        return kept

    def report(self, kept: Any, s: Any, n: Any) -> Any:
        return kept


@dataclass
class At(Probe):
    """The metric at the checkpoint."""

    metric: Metric

    def wanted_at(self, n: Any) -> Any:
        return False

    def report(self, kept: Any, s: Any, n: Any) -> Any:
        return measure(self.metric, s, n)


@dataclass
class Total(Probe):
    """The sum of the metric since the last checkpoint, over the early steps and then every 13th.

    Neighbouring steps say much the same, and a prime stride does not fall in with an algorithm's epochs.
    """

    metric: Metric
    restarts = True

    def wanted_at(self, n: Any) -> Any:
        return (n <= _EARLY) | (n % _STRIDE == 0)

    @staticmethod
    def count(n: np.ndarray) -> np.ndarray:
        """How many of the steps up to n are counted."""
        return np.minimum(n, _EARLY) + np.maximum(n - _EARLY, 0) // _STRIDE

    @staticmethod
    def step_of(count: np.ndarray) -> np.ndarray:
        return np.minimum(count, _EARLY) + np.maximum(count - _EARLY, 0) * _STRIDE

    def update(self, kept: Any, before: Any, after: Any, n: Any) -> Any:
        return kept + measure(self.metric, after, n)


class FullTotal(Total):
    """The sum of the metric over every step since the last checkpoint."""

    def wanted_at(self, n: Any) -> Any:
        return True

    @staticmethod
    def count(n: np.ndarray) -> np.ndarray:
        return n


@dataclass
class Peak(Probe):
    """The largest value of the metric at any step since the last checkpoint. An overflow outlasts the NaN after it."""

    metric: Metric
    start = -math.inf
    restarts = True

    def update(self, kept: Any, before: Any, after: Any, n: Any) -> Any:
        return np.fmax(kept, measure(self.metric, after, n))


@dataclass
class FirstTime(Probe):
    """The first step after which the event held, or the value of `clock` then.

    Until that happens it is infinite, or NaN if the state is.
    """

    event: Metric
    clock: Metric = lambda s, n: n
    ends_run: bool = False
    start = math.inf

    def update(self, kept: Any, before: Any, after: Any, n: Any) -> Any:
        now = np.logical_and(kept == math.inf, happens(self.event, after, n))
        return np.where(now, measure(self.clock, after, n), kept)[()]

    def report(self, kept: Any, s: Any, n: Any) -> Any:
        return np.where(kept == math.inf, unless_lost(kept, s), kept)[()]


class ReadOnly:
    """The state as a metric sees it: looking must not change the run."""

    def __init__(self, s: Any, names: list[str]) -> None:
        vars(self).update({name: getattr(s, name) for name in names})
        vars(self).update({name: value.copy() for name, value in vars(self).items() if np.ndim(value)})

    def __array__(self, *args: Any, **options: Any) -> Any:
        raise StochcheckError("a metric or event is given the whole state. Name a field, as in `lambda s: s.x @ s.x`")

    __matmul__ = __pow__ = __mul__ = __sub__ = __abs__ = __getitem__ = __lt__ = __gt__ = __array__

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"s has no field {name!r}. {near_matches(name, vars(self))}")

    def __setattr__(self, name: str, value: Any) -> None:
        raise StochcheckError(f"a metric or event assigns s.{name}. Only the step may change the state")


class Probed:
    """A process with its probes: a longer step, and `observe`, which leaves each report in a field.

    The probes' fields begin with an underscore, and take the shape of what is assigned to them.
    """

    def __init__(self, process: Process, probes: Mapping[str, Probe]) -> None:
        self.process, self.probes = process, probes
        self.starts = dict(process.example)
        for name, probe in probes.items():
            self.starts |= {f"_kept_{name}": np.array(probe.start), self.output(name): np.array(0.0)}

    @staticmethod
    def output(name: str) -> str:
        return f"_report_{name}"

    def _view(self, s: Any) -> ReadOnly:
        return ReadOnly(s, list(self.process.fields))

    def step(self, s: Any, n: Any, rng: Any) -> None:
        for name, probe in self.probes.items():
            if probe.ends_run:
                return when(getattr(s, f"_kept_{name}") == math.inf, lambda: self._step(s, n, rng))
        return self._step(s, n, rng)

    def _step(self, s: Any, n: Any, rng: Any) -> None:
        before = self._view(s) if any(probe.looks_back for probe in self.probes.values()) else None
        for_its_effect(lambda: self.process.step(s, n, rng), "the step", self.process.where)
        for name, probe in self.probes.items():

            def update(field: str = f"_kept_{name}", probe: Probe = probe) -> None:
                setattr(s, field, probe.update(getattr(s, field), before, self._view(s), n))

            if (wanted := probe.wanted_at(n)) is True:
                update()
            else:
                when(wanted, update)

    def observe(self, s: Any, n: Any, rng: Any) -> None:
        for name, probe in self.probes.items():
            kept = f"_kept_{name}"
            setattr(s, self.output(name), 1.0 * probe.report(getattr(s, kept), self._view(s), n))
            if probe.restarts:
                setattr(s, kept, np.full_like(getattr(s, kept), probe.start)[()])
