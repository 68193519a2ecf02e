"""Looking for where a claim fails: by search, or over a grid."""

import contextlib
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import hypothesis
import numpy as np
from hypothesis import strategies

from stochcheck.definition import Claim
from stochcheck.parameters import Axis, Choices, Ranges
from stochcheck.results import ClaimResult, InstanceResult, label
from stochcheck.runner.checking import Checker
from stochcheck.runner.settings import Settings
from stochcheck.verdict import Field, Figure, Verdict

_TICKS = 1000
_FRESH = 1_000_003  # added to the seed, for draws that the search has not seen
_BISECTIONS = 4


class _Refuted(Exception):
    pass


def falsify(
    claim: Claim, axes: Mapping[str, Axis], settings: Settings, tries: int, on_try: Callable[[int, str], None]
) -> tuple[ClaimResult, list[Verdict]]:
    """The worst instances found, judged afresh, and the verdicts of all that were tried.

    Among many borderline instances one is likely to be refuted by chance, so the search's own verdicts only nominate.
    """
    drawn = claim.instances if isinstance(claim.instances, Ranges) else None
    space = {
        name: axis for name, axis in {**(drawn.axes if drawn else {}), **axes}.items() if name not in settings.overrides
    }
    bases = Choices([{}] if drawn else list(claim.instances))
    scout, patient = (
        Checker(replace(claim, instances=[{}]), replace(settings, profile=profile, cache=False))
        for profile in ("quick", settings.profile)
    )
    tried: dict[str, tuple[dict[str, Any], InstanceResult]] = {}
    nominated: list[dict[str, Any]] = []

    @hypothesis.seed(settings.seed)
    @hypothesis.settings(
        max_examples=5 * tries,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        print_blob=False,
        verbosity=hypothesis.Verbosity.quiet,
        suppress_health_check=list(hypothesis.HealthCheck),
        phases=[hypothesis.Phase.generate, hypothesis.Phase.target, hypothesis.Phase.shrink],
    )
    @hypothesis.given(strategies.tuples(*[strategies.integers(0, _TICKS)] * (len(space) + 1)))
    def hunt(ticks: tuple[int, ...]) -> None:
        chosen = {name: axis.at(tick / _TICKS) for (name, axis), tick in zip(space.items(), ticks, strict=False)}
        params = {**bases.at(ticks[-1] / _TICKS), **chosen, **scout.overrides}
        key = repr(params)
        if key not in tried and len(tried) < tries:
            on_try(len(tried), label(params))
            found = scout.instance(params)
            too_large = any(each.verdict == Verdict.INCONCLUSIVE and not each.runs for each in found.evidence)
            tried[key] = params, patient.instance(params) if too_large else found
        if key in tried:
            hypothesis.target(-min(max(tried[key][1].slack, -1e9), 1e9))
            if tried[key][1].verdict == Verdict.REFUTED:
                nominated[:] = [params]  # the last is the simplest
                raise _Refuted

    with contextlib.suppress(_Refuted):
        hunt()
    worst, _ = min(tried.values(), key=lambda each: (each[1].verdict != Verdict.REFUTED, each[1].slack))
    # Without a counterexample, an instance that failed or was left open must not pass unseen.
    doubtful = {
        each.verdict: params
        for params, each in sorted(tried.values(), key=lambda each: -each[1].slack)
        if each.verdict in (Verdict.ERROR, Verdict.INCONCLUSIVE, Verdict.UNKNOWN) and not nominated
    }
    finalists = replace(claim, instances=[*nominated, worst, *doubtful.values()], controls=[])
    judge = Checker(finalists, replace(settings, seed=settings.seed + _FRESH))
    result = judge.statement()
    shown = result.telling_instance or result.instances[0]
    return result.but(replay=judge.replay_of(shown.params)), [each.verdict for _, each in tried.values()]


def sweep(
    claim: Claim, axes: Mapping[str, Sequence[Any]], settings: Settings, on_point: Callable[[int, str], None]
) -> tuple[ClaimResult, Figure, list[str]]:
    """Verdicts over a grid, its map, and where they flip. The other parameters are the first instance's.

    A sweep is meant to cross the theorem's assumptions, so it notes them and excludes nothing.
    """
    checker = Checker(replace(claim, instances=[{}], controls=[]), settings)
    (name, along), *rest = axes.items()
    rows = [dict([pair]) for other, values in rest for pair in itertools.product([other], values)] or [{}]
    results: list[InstanceResult] = []

    def at(row: dict[str, Any], value: Any) -> Verdict:
        params = {**claim.instances[0], **checker.overrides, **row, name: value}
        on_point(len(results), label({**row, name: value}))
        results.append(checker.instance(params, despite_assumptions=True))
        return results[-1].verdict

    verdicts = [[at(row, value) for value in along] for row in rows]
    flips = []
    for row, line in zip(rows, verdicts, strict=True):
        decided = [
            (value, verdict)
            for value, verdict in zip(along, line, strict=True)
            if verdict in (Verdict.SUPPORTED, Verdict.PROVED, Verdict.REFUTED)
        ]
        for (low, before), (high, after) in itertools.pairwise(decided):
            if before != after:
                neighbours = list(along).index(high) - list(along).index(low) == 1
                for _ in range(_BISECTIONS if neighbours and not rest and isinstance(low, float) else 0):
                    middle = float(f"{(low + high) / 2:.4g}")
                    if (verdict := at(row, middle)) not in (before, after):
                        break
                    low, high = (middle, high) if verdict == before else (low, middle)
                flips.append(
                    f"{label(row)}{': ' * bool(row)}{before} at {label({name: low})}, {after} at {label({name: high})}"
                )

    def positions(values: Sequence[Any]) -> Any:
        return values if all(isinstance(value, int | float) for value in values) else np.arange(len(values))

    other, across = rest[0] if rest else ("", [0])
    cells = Field.of(positions(along), positions(across), []).but(
        verdicts=[verdict for line in verdicts for verdict in line]
    )
    figure = Figure(title=f"Verdicts on {claim.id}", x_label=name, y_label=other, log_x=False, log_y=False, field=cells)
    summary = checker.summary(results)
    return summary.but(expected=summary.verdict, replay=""), figure, flips
