"""Many seeds of every case, counted."""

from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np

from stochcheck.calibration import others, rates
from stochcheck.calibration.trial import Trial
from stochcheck.stats.intervals import binomial
from stochcheck.verdict import Record, Verdict


class Row(Record, kw_only=True):
    case: str
    rule: str
    truth: bool
    right: int
    wrong: int
    trials: int


def calibrate(
    rate_seeds: int, law_seeds: int, seed: int, profile: str, on_progress: Callable[[int, str], None]
) -> list[Row]:
    """Every rate seed draws a new problem. The other laws keep theirs, and draw new noise."""
    plan = [(family, k) for family in rates.FAMILIES for k in range(rate_seeds)] + [("", k) for k in range(law_seeds)]
    trials: list[Trial] = []
    for done, (family, k) in enumerate(plan):
        on_progress(done, family or "other laws")
        stream = np.random.SeedSequence(seed, spawn_key=(len(family), k))
        trials += rates.trials(family, stream, profile) if family else others.trials(stream, profile)
    return count(trials)


def count(trials: Iterable[Trial]) -> list[Row]:
    verdicts: dict[tuple[str, str, bool], Counter[Verdict]] = {}
    for trial in trials:
        verdicts.setdefault((trial.case, trial.rule, trial.truth), Counter())[trial.verdict] += 1
    rows = []
    for (case, rule, truth), seen in verdicts.items():
        right, wrong = (Verdict.SUPPORTED, Verdict.REFUTED)[:: 1 if truth else -1]
        rows.append(Row(case=case, rule=rule, truth=truth, right=seen[right], wrong=seen[wrong], trials=seen.total()))
    return rows


def table(rows: list[Row]) -> str:
    """Markdown, in percent, with exact 95% intervals. What is neither right nor wrong was inconclusive."""

    def share(hits: int, trials: int) -> str:
        low, high = binomial(hits, trials, 0.025)
        return f"{100 * hits / trials:.1f} [{100 * low:.1f}, {100 * high:.1f}]"

    lines = ["| Case | Claim is | Rule | Trials | Right, % | Wrong, % |", "|---|---|---|---|---|---|"]
    lines += [
        f"| {row.case} | {str(row.truth).lower()} | {row.rule} | {row.trials} | {share(row.right, row.trials)} | "
        f"{share(row.wrong, row.trials)} |"
        for row in rows
    ]
    return "\n".join(lines)
