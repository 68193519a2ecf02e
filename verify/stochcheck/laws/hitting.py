"""How long a process takes, or what it spends, until an event first holds."""

from collections.abc import Sequence

import numpy as np

from stochcheck.engine.probes import At, FirstTime, Metric
from stochcheck.engine.sampling import Recording, Samples, Source
from stochcheck.errors import StochcheckError
from stochcheck.laws.checks import sample
from stochcheck.laws.law import Schedule, doubling, require_scalar, require_source
from stochcheck.laws.quantity import Estimate, Quantity
from stochcheck.stats import intervals
from stochcheck.verdict import Evidence, Figure, Series

_LONG_CEASED = 64  # times the latest arrival, that the other runs have waited


class HittingTime(Quantity):
    """A run yet to arrive is neither dropped nor capped: its cost lies between what it has spent and infinity."""

    def __init__(self, source: Source, event: Metric, cost: Metric | None, level: float) -> None:
        require_source(source, event, cost or event)
        if not 0.01 <= level <= 0.999:
            raise StochcheckError(f"the probability of arriving must lie between 0.01 and 0.999, not {level}")
        self._level, self._unit = level, "cost" if cost else "hitting time"
        self.name = self.kind = f"{'median' if level == 0.5 else f'{level:.0%} quantile of the'} {self._unit}"
        clock = cost or (lambda s, n: n)
        self.recordings = [Recording(source, {"arrival": FirstTime(event, clock, ends_run=True), "spent": At(clock)})]
        self.schedule = Schedule(doubling(64, 2**18), doubling(2**4, 2**30, 4), 2**6)

    def estimate(self, samples: Sequence[Samples], alpha: float) -> Estimate:
        (runs,) = samples
        require_scalar(runs, "arrival")
        arrival = np.nan_to_num(runs["arrival"][-1], nan=np.inf, posinf=np.inf)
        arrived = np.isfinite(arrival)
        at_least = np.where(arrived, arrival, np.nan_to_num(runs["spent"][-1], nan=0))
        low, high = intervals.quantile(at_least, arrival, self._level, alpha)
        value = float(np.quantile(arrival, self._level, method="inverted_cdf"))
        shares = np.linspace(0, arrived.mean(), 41)[1:]
        reached = np.quantile(arrival, shares, method="inverted_cdf") if arrived.any() else at_least[:1].repeat(40)
        figure = Figure(
            title=f"Runs that have arrived ({np.sum(~arrived):,} of {runs.runs:,} had not by step {runs.steps:,})",
            x_label=self._unit,
            y_label="share of runs",
            series=[Series.of("arrived", reached, shares)],
            log_x=bool(np.all(reached > 0)),
            log_y=False,
        )
        evidence = Evidence(runs=runs.runs, window=(1, runs.steps), figures=[figure])
        evidence = evidence.checked(sample.defined(runs.n, runs["arrival"]))
        # Once arrivals have long ceased, waiting cannot move a bound that rests on one of them. More runs can.
        waited, latest = at_least[~arrived].min(initial=np.inf), arrival[arrived].max(initial=-np.inf)
        censored = waited < high and not low <= latest < waited / _LONG_CEASED
        low, one_step = max(low, min(0.0, at_least.min())), float(np.nan_to_num(np.median(runs["spent"][0])))
        return Estimate(value, low, high, evidence, "steps" if censored else "runs", spacing=one_step)


def hitting_time(process: Source, event: Metric, *, cost: Metric | None = None, probability: float = 0.5) -> Quantity:
    """The number of steps by which `event` has held with this `probability`, or the counter `cost` then.

    Arriving once is not the same as staying: in one dimension, runs cross a minimiser by luck.
    """
    return HittingTime(process, event, cost, probability)
