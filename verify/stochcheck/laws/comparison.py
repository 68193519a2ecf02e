"""Which of several processes does better."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import Literal

import numpy as np

from stochcheck.engine.sampling import Samples
from stochcheck.errors import StochcheckError, whole_number
from stochcheck.laws import health
from stochcheck.laws.expectation import MeanAt, mean_series, means_figure
from stochcheck.laws.law import Law
from stochcheck.laws.observable import healthy
from stochcheck.laws.quantity import Quantity
from stochcheck.stats import intervals
from stochcheck.verdict import Evidence, Want


def increasing(
    quantities: Mapping[str, Quantity],
    *,
    by: float = 1.0,
    noise: Literal["common", "independent"] = "common",
    runs: int | None = None,
) -> Law:
    """Each quantity, times `by`, is strictly less than the next.

    With common noise, run k of every process sees the same draws, and means at a step are compared run by run.
    `runs` fixes the sample, to repeat a published experiment.
    """
    if len(quantities) < 2 or not all(isinstance(each, Quantity) for each in quantities.values()):
        raise StochcheckError(
            "compare two or more numbers, such as sc.mean(process, metric).at(1000) or sc.hitting_time(…)"
        )
    if noise not in ("common", "independent") or by <= 0:
        raise StochcheckError(f"noise must be 'common' or 'independent', and `by` positive, not {noise!r} and {by}")
    return Ordering(quantities, by, noise == "common", None if runs is None else whole_number("runs", runs, 32))


class Ordering(Law):
    def __init__(self, quantities: Mapping[str, Quantity], factor: float, common: bool, runs: int | None) -> None:
        self._quantities, self._factor = quantities, factor
        self.recordings = [
            replace(recording, stream=0 if common else number)
            for number, quantity in enumerate(quantities.values())
            for recording in quantity.recordings
        ]
        self.schedule = max((each.schedule for each in quantities.values()), key=lambda schedule: schedule.steps[-1])
        if runs:
            self.schedule = replace(
                self.schedule,
                runs=(max(runs // 16, 32), max(runs // 4, 32), runs),
                prescribed=len(self.schedule.steps) == 1,
            )

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        names, remaining, factor = list(self._quantities), iter(samples), self._factor
        parts = [(each, list(islice(remaining, len(each.recordings)))) for each in self._quantities.values()]
        found = [quantity.estimate(part, alpha / len(parts) / 2) for quantity, part in parts]
        paired = [q.paths(part)[0] for q, part in parts if isinstance(q, MeanAt) and not q.observed.condition]
        failed = [
            check.but(detail=f"for {name}, {check.detail}")
            for name, estimate in zip(names, found, strict=True)
            for check in estimate.evidence.health
            if not check.passed and not (check.name == "tails" and len(paired) == len(parts))
        ]
        evidence = Evidence(window=(1, max(each.steps for each in samples)), health=failed)
        if not healthy(evidence):
            return evidence.blocked()

        if len(paired) == len(parts):
            differences = np.stack(np.broadcast_arrays(*(factor * a[-1] - b[-1] for a, b in pairwise(paired))))
            _, low, high = intervals.mean(differences, alpha / len(parts))
            curves = [
                mean_series(name, part[0].n, paths, alpha)
                for name, (_, part), paths in zip(names, parts, paired, strict=True)
            ]
            evidence = evidence.checked(health.light_tails(differences)).but(
                figures=[means_figure("The means", *curves)]
            )
        else:
            low, high = np.array([(factor * a.low - b.high, factor * a.high - b.low) for a, b in pairwise(found)]).T
            first = found[0].evidence.figures[0]
            curves = [
                each.evidence.figures[0].series[0].but(label=name) for name, each in zip(names, found, strict=True)
            ]
            evidence = evidence.but(figures=[first.but(title=f"The {parts[0][0].name}, compared", series=curves)])

        values = np.array([each.value for each in found])
        room = np.nan_to_num((values[1:] - factor * values[:-1]) / (abs(values[1:]) + factor * abs(values[:-1])), nan=0)
        worst = int(np.argmax(low >= 0)) if np.any(low >= 0) else int(np.argmin(room))
        scaled = f"{factor:g} × {names[worst]}" if factor != 1 else names[worst]
        evidence = evidence.but(
            quantity=f"{scaled} minus {names[worst + 1]}",
            estimate=float(factor * values[worst] - values[worst + 1]),
            interval=(float(low[worst]), float(high[worst])),
            resolution=f"a difference of {(high[worst] - low[worst]) / 2:.2g}",
            slack=float(room[worst]),
        )
        seen = ", ".join(f"{name} gives {value:.4g}" for name, value in zip(names, values, strict=True))
        seen += f"; {evidence.quantity} lies in [{low[worst]:.3g}, {high[worst]:.3g}]"
        if np.all(values > 0) and np.inf > values[-1] > 2 * values[0]:
            seen += f", and the last is {values[-1] / values[0]:,.4g} times the first"
        if np.all(high < 0):  # a value that is still censored is worth a longer look, to report it
            held = evidence.supported(seen)
            return held if np.isfinite(values).all() else held.but(wants="steps")
        if np.any(low >= 0):
            return evidence.refuted(seen)
        censored = any(each.wants == "steps" for each in found)
        wants: Want = "steps" if censored else "runs"
        return evidence.inconclusive(f"{seen}, which leaves the order open", f"Use more {wants}.", wants)
