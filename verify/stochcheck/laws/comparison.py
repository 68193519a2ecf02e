"""Which of several processes does better."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Literal

import numpy as np

from stochcheck.engine.sampling import Samples
from stochcheck.errors import StochcheckError, whole_number
from stochcheck.laws.checks import sample
from stochcheck.laws.expectation import MeanAt, mean_series, means_figure
from stochcheck.laws.law import Law
from stochcheck.laws.observable import healthy
from stochcheck.laws.quantity import Estimate, Quantity
from stochcheck.stats import intervals
from stochcheck.verdict import Evidence, Figure, Health, Want

_WORTH_A_RATIO = 2  # the last number is also given as a multiple of the first, if it is this many times larger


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


@dataclass(frozen=True)
class _Differences:
    """Bounds on each quantity, times the factor, less the next."""

    low: np.ndarray
    high: np.ndarray
    figure: Figure
    checks: tuple[Health, ...]
    doubts: tuple[Health, ...]  # checks that only a refutation must pass
    varied: bool | np.bool = True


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
        remaining = iter(samples)
        parts = [(each, list(islice(remaining, len(each.recordings)))) for each in self._quantities.values()]
        found = [quantity.estimate(part, alpha / len(parts) / 2) for quantity, part in parts]
        means = [(each, part) for each, part in parts if isinstance(each, MeanAt) and each.run_by_run]
        paired = len(means) == len(parts)
        failed = [
            check.but(detail=f"for {name}, {check.detail}")
            for name, estimate in zip(self._quantities, found, strict=True)
            for check in estimate.evidence.health
            if not check.passed and not (check.name == "tails" and paired)
        ]
        evidence = Evidence(window=(1, max(each.steps for each in samples)), health=failed)
        if not healthy(evidence):
            return evidence.blocked()
        differences = self._run_by_run(means, found, alpha / len(parts)) if paired else self._apart(found)
        evidence, seen = self._explained(evidence.checked(*differences.checks), found, differences)
        round_off = np.array([self._factor * a.round_off + b.round_off for a, b in pairwise(found)])
        if np.any(round_off > [abs(a.value) + abs(b.value) for a, b in pairwise(found)]):
            return evidence.inconclusive(f"{seen}; but that is only round-off", "Compare them at an earlier step.")
        if np.all(differences.high < 0):  # a value that is still censored is worth a longer look, to report it
            held = evidence.supported(seen)
            return held if all(np.isfinite(each.value) for each in found) else held.but(wants="steps")
        exact = all(each.deterministic for each in samples)
        if np.any(differences.low > 0) or (np.any(differences.low == 0) and (exact or not paired)):
            return evidence.refuted(seen, *differences.doubts)
        if paired and not np.any(differences.varied):
            return evidence.inconclusive(
                f"{seen}: no run has told them apart", "Use more runs, if they do differ.", "runs"
            )
        wants: Want = "steps" if any(each.wants == "steps" for each in found) else "runs"
        return evidence.inconclusive(f"{seen}, which leaves the order open", f"Use more {wants}.", wants)

    def _run_by_run(
        self, means: list[tuple[MeanAt, list[Samples]]], found: list[Estimate], alpha: float
    ) -> _Differences:
        paths = [mean.paths(part)[0] for mean, part in means]
        values = np.stack(np.broadcast_arrays(*(self._factor * a[-1] - b[-1] for a, b in pairwise(paths))))
        _, low, high = intervals.mean(values, alpha)
        below, above = np.transpose([each.unseen for each in found])
        # A rare draw that both processes meet alike cancels, so only what one has beyond the other counts.
        beyond = self._factor * np.array([-below[:-1], above[:-1]]) - np.array([-below[1:], above[1:]])
        low, high = low + beyond.min(0, initial=0), high + beyond.max(0, initial=0)
        curves = [
            mean_series(name, part[0].n, each, alpha)
            for name, (_, part), each in zip(self._quantities, means, paths, strict=True)
        ]
        doubts = (sample.varied(values[np.argmax(low)]),)
        return _Differences(
            low, high, means_figure("The means", *curves), (sample.light_tails(values),), doubts, values.any()
        )

    def _apart(self, found: list[Estimate]) -> _Differences:
        low, high = np.array(
            [(self._factor * a.low - b.high, self._factor * a.high - b.low) for a, b in pairwise(found)]
        ).T
        curves = [
            each.evidence.figures[0].series[0].but(label=name)
            for name, each in zip(self._quantities, found, strict=True)
        ]
        title = f"The {next(iter(self._quantities.values())).name}, compared"
        doubts = tuple(doubt for each in found for doubt in each.doubts)
        return _Differences(low, high, found[0].evidence.figures[0].but(title=title, series=curves), (), doubts)

    def _explained(self, evidence: Evidence, found: list[Estimate], differences: _Differences) -> tuple[Evidence, str]:
        names, factor, low, high = list(self._quantities), self._factor, differences.low, differences.high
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
            figures=[differences.figure],
        )
        seen = ", ".join(f"{name} gives {value:.4g}" for name, value in zip(names, values, strict=True))
        seen += f"; {evidence.quantity} lies in [{low[worst]:.3g}, {high[worst]:.3g}]"
        if np.all(values > 0) and np.inf > values[-1] > _WORTH_A_RATIO * values[0]:
            seen += f", and the last is {values[-1] / values[0]:,.4g} times the first"
        return evidence, seen
