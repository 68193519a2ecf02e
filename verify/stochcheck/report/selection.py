"""What a reader is shown of a claim."""

from collections.abc import Iterator
from typing import NamedTuple

from stochcheck.results import ClaimResult, label
from stochcheck.verdict import Figure, Verdict


class Shown(NamedTuple):
    figure: Figure
    context: str  # which instance or control, and which law


def figures_of(claim: ClaimResult) -> Iterator[Shown]:
    """All the figures of the telling instance, then the one that decided each control. The rest stay in the JSON."""
    if instance := claim.telling_instance:
        for evidence in instance.evidence:
            context = "; ".join(filter(None, [evidence.name, label(instance.params)]))
            yield from (
                Shown(figure, context) for figure in evidence.figures[: 1 if len(instance.evidence) > 2 else None]
            )
    for control in claim.controls:
        deciding = [each for each in control.instance.evidence if each.verdict == control.verdict and each.figures]
        yield from (Shown(each.figures[0], f"control {control.name}: {control.verdict}") for each in deciding[:1])


def is_finding(claim: ClaimResult) -> bool:
    return claim.expected == claim.verdict == Verdict.REFUTED


def family(claim: ClaimResult) -> str:
    return claim.id.split("/")[0]


def summary_of(claim: ClaimResult) -> str:
    return " ".join(claim.description.split("\n\n")[0].split())
