"""Two processes are the same recursion."""

from collections.abc import Sequence

import numpy as np

from stochcheck.engine.outlook import Watch
from stochcheck.engine.probes import At, FullTotal, Metric
from stochcheck.engine.process import Process
from stochcheck.engine.sampling import Recording, Samples, Source
from stochcheck.errors import StochcheckError, whole_number
from stochcheck.laws.checks import future, rounding, sample
from stochcheck.laws.law import Law, Schedule, doubling, require_source
from stochcheck.verdict import Evidence, Figure, Health, Series

_RUNS = 64, 4096  # the second for compiled steps, which may differ only where few runs go
_DENSE = 256
_FIRST_HORIZON = 2**10
_ROUND_OFF = 1e-14  # a relative gap that any two orders of the same operations may leave
_JUMP = 300  # an unstable recursion magnifies round-off less than this from one checkpoint to the next
_SAME_KICK = 1e-6


class SameRecursion(Law):
    def __init__(self, first: Source, second: Source, metric: Metric, other: Metric, steps: int | None) -> None:
        fixed = () if steps is None else (steps,)
        # A sum over every step shows a difference that comes and goes between two checkpoints.
        self.recordings = [
            Recording(
                source,
                {"value": At(f), "total": FullTotal(f)},
                _DENSE,
                fixed,
                watch=Watch(At(f), of_mean=True, open_ended=not fixed),
            )
            for source, f in ((first, metric), (second, other))
        ]
        runs = _RUNS if isinstance(first, Process) and isinstance(second, Process) else _RUNS[:1]
        forever = Schedule(runs, doubling(_FIRST_HORIZON, 2**26, 4), _FIRST_HORIZON, open_ended=True)
        self.schedule = Schedule.fixed(fixed[0], runs) if fixed else forever

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        first, second = samples
        if first["value"].shape[2:] != second["value"].shape[2:]:
            raise StochcheckError(
                f"the two metrics have shapes {first['value'].shape[2:]} and {second['value'].shape[2:]}"
            )
        n, gaps = first.n, _relative_gaps(first, second)
        gap = gaps.max(1)
        evidence = _explained(n, gap, runs=gaps.shape[1])
        if gap.max() <= rounding.RELATIVE:
            checks = [sample.finite(n, first["value"] + second["value"])]
            if self.schedule.open_ended:
                checks += [*future.nothing_ahead(first), *future.nothing_ahead(second)]
            held = evidence.supported(
                f"they agree to {gap.max():.1g} under the same draws", *checks, _same_kicks(first, second)
            )
            return held.but(wants=held.wants or ("runs" if first.runs < self.schedule.runs[-1] else None))
        row = int(np.argmax(gap > rounding.RELATIVE))
        run = int(np.argmax(gaps[row]))
        seen = f"they differ by {gap[row]:.2g}, relatively, by step {n[row]:,} of run {run}"
        read = [each.outlook.round_off for each in samples if each.outlook.round_off]
        if any(each.chaotic_from < 2 * n[row] for each in read) or grew_from_round_off(gap[: row + 1]):
            return evidence.inconclusive(
                f"{seen}, but the gap may have grown from round-off", "Compare fewer steps, with steps=."
            )
        ties = (rounding.no_tie_before(each.outlook, n[row]) for each in samples)
        return evidence.but(witness={"run": str(run), "n": str(n[row])}).refuted(seen, *ties)


def grew_from_round_off(gap: np.ndarray) -> bool:
    """Round-off creeps up in an unstable recursion. A different recursion shows as a jump."""
    before = np.maximum.accumulate(np.append(_ROUND_OFF, gap[:-1]))
    return not np.any(gap > _JUMP * before)


def _relative_gaps(first: Samples, second: Samples) -> np.ndarray:
    """At each checkpoint of each run: relative to the values of the last octave, and less their round-off."""
    n, widths = first.n, np.diff(first.n, prepend=0)[:, None, None]
    ours, theirs = (
        np.concatenate(
            [each["value"].reshape(len(n), each.runs, -1), each["total"].reshape(len(n), each.runs, -1) / widths], 2
        )
        for each in (first, second)
    )
    sizes = np.fmax.reduce(np.fmax(abs(ours), abs(theirs)), 2)
    scale = np.array([np.fmax.reduce(sizes[np.searchsorted(n, end / 2) : row + 1]) for row, end in enumerate(n)])
    round_off = sum(rounding.round_off(each.outlook, n, worst=True) for each in (first, second))
    return np.nan_to_num(abs(ours - theirs).max(2) / (scale + round_off[:, None] / rounding.RELATIVE), nan=0)  # type: ignore[index]


def _same_kicks(first: Samples, second: Samples) -> Health:
    """Steps that differ only in a rare branch, or far from the runs, are not compared until a run gets there."""
    ours, theirs = first.outlook.kicks, second.outlook.kicks
    rarest = [np.stack([each.up[:, -1], each.down[:, -1]]) for each in (ours, theirs) if each]
    round_off = 1e3 * max(rounding.round_off(each.outlook, first.n, worst=True).max() for each in (first, second))
    noises = first.outlook.far_noise, second.outlook.far_noise
    trails = [noise.pushes.trail for noise in noises if noise and noise.pushes]
    pairs = [rarest, *(zip(*trails, strict=False) if trails else [])]
    passed = all(
        len(pair) < 2 or np.allclose(pair[0], pair[1], _SAME_KICK, round_off, equal_nan=True) for pair in pairs
    )
    detail = "none seen to differ" if passed else "they differ under draws too rare to have occurred"
    return Health(name="rare draws", passed=passed, detail=detail, remedy="Make the rare branch likelier.")


def _explained(n: np.ndarray, gap: np.ndarray, runs: int) -> Evidence:
    series = [
        Series.of("largest relative gap", n, np.maximum(gap, np.finfo(float).eps / 16)),
        Series.of("round-off allowed", n[[0, -1]], [rounding.RELATIVE] * 2, role="claimed"),
    ]
    return Evidence(
        quantity="largest relative gap",
        estimate=float(gap.max()),
        runs=runs,
        window=(1, int(n[-1])),
        resolution=f"a relative gap of {rounding.RELATIVE:g}",
        slack=float(rounding.RELATIVE - gap.max()),
        figures=[Figure(title="The gap between the two, under the same draws", y_label="relative gap", series=series)],
    )


def same_recursion(
    first: Source, second: Source, metric: Metric, other: Metric | None = None, *, steps: int | None = None
) -> Law:
    """Under the same draws, `metric` of the first equals `other` (by default `metric`) of the second.

    That is at every step, for ever or through `steps`. Both must make the same draws in the same order.
    """
    require_source(first, metric)
    require_source(second, other or metric)
    return SameRecursion(
        first, second, metric, other or metric, None if steps is None else whole_number("steps", steps, 1)
    )
