"""Two processes are the same recursion."""

from collections.abc import Sequence

import numpy as np

from stochcheck.engine.probes import At, Metric
from stochcheck.engine.sampling import Recording, Samples, Source
from stochcheck.errors import StochcheckError, whole_number
from stochcheck.laws import health
from stochcheck.laws.law import Law, Schedule, require_source
from stochcheck.verdict import Evidence, Figure, Series

_AGREE = 1e-9


class SameRecursion(Law):
    def __init__(self, first: Source, second: Source, metric: Metric, other: Metric, steps: int) -> None:
        self.recordings = [
            Recording(source, {"value": At(f)}, dense=min(steps, 256), also=(steps,))
            for source, f in ((first, metric), (second, other))
        ]
        self.schedule = Schedule.fixed(steps, (64,))

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        n, (first, second) = samples[0].n, (each["value"] for each in samples)
        if first.shape[2:] != second.shape[2:]:
            raise StochcheckError(f"the two metrics have shapes {first.shape[2:]} and {second.shape[2:]}")
        first, second = (each.reshape(*each.shape[:2], -1) for each in (first, second))
        scale = np.maximum.accumulate(np.maximum(abs(first), abs(second)).max(2))
        gaps = abs(first - second).max(2) / np.maximum(scale, 1e-300)
        gap = np.where(np.isnan(gaps), 0, gaps).max(1)
        series = [
            Series.of("largest relative gap", n, np.maximum(gap, 1e-17)),
            Series.of("round-off allowed", n[[0, -1]], [_AGREE] * 2, role="claimed"),
        ]
        evidence = Evidence(
            quantity="largest relative gap",
            estimate=float(gap.max()),
            runs=gaps.shape[1],
            window=(1, int(n[-1])),
            resolution=f"a relative gap of {_AGREE:g}",
            slack=float(_AGREE - gap.max()),
            figures=[
                Figure(title="The gap between the two, under the same draws", y_label="relative gap", series=series)
            ],
        )
        if gap.max() <= _AGREE:
            return evidence.supported(
                f"they agree to {gap.max():.1g} under the same draws", health.finite(n, first + second)
            )
        row = int(np.argmax(gap > _AGREE))
        run = int(np.nanargmax(gaps[row]))
        seen = f"they differ by {gap[row]:.2g}, relatively, at step {n[row]:,} of run {run}"
        # Round-off creeps up from 1e-16 in an unstable recursion. A different recursion starts well above that.
        earliest = gap[gap > 1e-14][0]
        if earliest < 1e-11:
            return evidence.inconclusive(
                f"{seen}, but the gap grew from round-off", "Compare fewer steps, with steps=."
            )
        return evidence.but(witness={"run": str(run), "n": str(n[row])}).refuted(seen)


def same_recursion(
    first: Source, second: Source, metric: Metric, other: Metric | None = None, *, steps: int = 1024
) -> Law:
    """Under the same draws, `metric` of the first equals `other` (by default `metric`) of the second, at every step.

    Both must make the same draws in the same order.
    """
    require_source(first, metric)
    require_source(second, other or metric)
    return SameRecursion(first, second, metric, other or metric, whole_number("steps", steps, 1))
