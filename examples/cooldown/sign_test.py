"""A law of our own, for when runs are so costly that there can be only a dozen."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import stats

import stochcheck as sc


class UsuallyLower(sc.Law):
    """After `steps` steps, the first number of `pair(s)` is below the second in more than half of all runs."""

    def __init__(self, source: Any, pair: Callable[[Any], Any], steps: int) -> None:
        self.recordings = [sc.Recording(source, {"pair": sc.At(pair)}, also=(steps,), last=steps)]
        self.schedule = sc.Schedule.fixed(steps, runs=(12, 24))

    def judge(self, samples: Sequence[sc.Samples], alpha: float) -> sc.Evidence:
        (runs,) = samples
        first, second = runs["pair"][-1].T
        wins = int(np.sum(first < second))
        low, high = stats.binomtest(wins, runs.runs).proportion_ci(1 - 2 * alpha)
        ends = [np.nanmin([first, second]), np.nanmax([first, second])]
        series = [
            sc.Series.of("a run", second, first, role="points"),
            sc.Series.of("equal", ends, ends, role="claimed"),
        ]
        evidence = sc.Evidence(
            quantity="chance that the first is lower",
            estimate=wins / runs.runs,
            interval=(low, high),
            window=(runs.steps, runs.steps),
            resolution=f"a chance {(high - low) / 2:.2g} from one half",
            figures=[sc.Figure(title="The pairs", x_label="second", y_label="first", series=series)],
        )
        seen = f"the first is lower in {wins} of {runs.runs} runs"
        seen += f", with medians {np.median(first):.3g} and {np.median(second):.3g}"
        if np.isnan(first + second).any():
            return evidence.inconclusive("a run gave NaN", "Take smaller steps.")
        if low > 0.5:
            return evidence.supported(seen)
        return evidence.refuted(seen) if high <= 0.5 else evidence.inconclusive(seen, "Use more runs.", "runs")
