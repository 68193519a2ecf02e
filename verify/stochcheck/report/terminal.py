"""Results as plain text."""

import textwrap
from collections import Counter

from stochcheck.results import ClaimResult, InstanceResult, Results, label
from stochcheck.verdict import Evidence, Verdict, step_name


def scope(evidence: Evidence) -> str:
    """What a simulated verdict rests on: its window, its error rate and its power."""
    parts = []
    if evidence.window:
        first, last = evidence.window
        steps = f"steps {first:,} to {last:,}" if first < last else f"step {last:,}"
        parts.append(f"{steps}, {evidence.runs:,} run{'s' * (evidence.runs != 1)}")
    if evidence.extrapolated:
        parts.append(f"a local model carried on to n = {step_name(evidence.extrapolated)}")
    parts += evidence.second_looks
    if evidence.error_rate:
        parts.append(f"error rate {100 * evidence.error_rate:.2g}%")
    if evidence.resolution:
        parts.append(f"could see {evidence.resolution}")
    return "; ".join(parts)


def headline(claim: ClaimResult) -> str:
    mark = "ok  " if claim.as_expected else "FAIL"
    notes = ["reconstructed"] * claim.reconstructed
    if claim.verdict != claim.expected:
        notes.append(f"expected {claim.expected}")
    elif claim.verdict == Verdict.REFUTED:
        notes.append("as expected")
    if claim.controls:
        refuted = sum(control.verdict == Verdict.REFUTED for control in claim.controls)
        notes.append(f"{refuted} of {len(claim.controls)} controls refuted")
    return f"{mark} {claim.id}: {claim.verdict}" + (f" ({', '.join(notes)})" if notes else "")


def detail(claim: ClaimResult, only_surprises: bool = False) -> str:
    surprising = [each for each in claim.instances if each.verdict == claim.verdict != claim.expected]
    shown = surprising if only_surprises else claim.instances
    if claim.verdict == Verdict.ERROR:  # the same mistake tends to show in every instance
        shown = list({each.reason: each for each in reversed(shown)}.values())[::-1]
    lines = [headline(claim), *instance_lines(shown)]
    for control in claim.failed_controls if only_surprises else claim.controls:
        lines += _instance(f"control {control.name}", control.instance)
    if claim.replay and not claim.as_expected:
        lines.append(f"     replay: {claim.replay}")
    return "\n".join(lines)


def instance_lines(instances: list[InstanceResult]) -> list[str]:
    return [line for instance in instances for line in _instance(label(instance.params), instance)]


def _instance(name: str, instance: InstanceResult) -> list[str]:
    lines = [f"{name}: {instance.verdict}" if name else str(instance.verdict)]
    several = len(instance.evidence) > 1
    for evidence in instance.evidence:
        reason = f"{evidence.name} ({evidence.verdict}): {evidence.reason}" if several else instance.reason
        witness = ", ".join(f"{key} = {value}" for key, value in evidence.witness.items())
        lines += [
            f"  {line}"
            for line in (reason, several and evidence.remedy, witness and f"at {witness}", scope(evidence))
            if line
        ]
    if not instance.evidence:
        lines.append(textwrap.indent(instance.reason, "  "))
    return [textwrap.indent(line, "     ") for line in lines]


def tally(results: Results) -> str:
    counts = Counter(claim.verdict for claim in results.claims)
    total, surprises = len(results.claims), sum(not claim.as_expected for claim in results.claims)
    verdicts = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    ending = f"{surprises} not as expected" if surprises else "all as expected"
    return (
        f"{total} claim{'s' * (total != 1)}"
        + (f": {verdicts}; {ending}" if total else "")
        + (" (interrupted)" * results.partial)
    )
