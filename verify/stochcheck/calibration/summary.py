"""Many problems of every kind, judged and counted."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from stochcheck.calibration.ingredients import Ingredients
from stochcheck.calibration.questions import FAMILIES, QUESTIONS, rate_claims
from stochcheck.definition import Control, claim
from stochcheck.laws.law import Law
from stochcheck.runner.checking import Checker
from stochcheck.runner.settings import Settings
from stochcheck.stats.intervals import binomial
from stochcheck.verdict import Record, Verdict


class Trial(NamedTuple):
    """One verdict on a statement of known truth."""

    case: str
    truth: bool
    verdict: Verdict
    reason: str

    @property
    def wrong(self) -> bool:
        return self.verdict == (Verdict.REFUTED if self.truth else Verdict.SUPPORTED)

    @property
    def right(self) -> bool:
        return self.verdict == (Verdict.SUPPORTED if self.truth else Verdict.REFUTED)


class Row(Record, kw_only=True):
    case: str
    truth: bool
    right: int
    wrong: int
    trials: int


def trials(kind: str, number: int, ingredients: Ingredients, settings: Settings) -> Iterator[Trial]:
    """On one problem of a family of rates, or of a question. A question's truth alternates with its number."""
    rng = np.random.default_rng([settings.seed, zlib.crc32(kind.encode()), number])
    statements: dict[str, tuple[bool, Law]]
    if kind in FAMILIES:
        statements = {
            f"rate, {kind}: {name}": each for name, each in rate_claims(FAMILIES[kind](rng, ingredients)).items()
        }
    else:
        truth = number % 2 == 0
        statements = {kind: (truth, QUESTIONS[kind](rng, ingredients, truth))}
    # Each is put as a control, so that those on one process share its runs.
    checker = Checker(claim(f"calibration/{rng.integers(2**62)}")(lambda case="": statements[case][1]), settings)
    for case, (truth, _) in statements.items():
        found = checker.instance({}, Control(case, {"case": case}))
        yield Trial(case, truth, found.verdict, found.reason)


def calibrate(
    rate_problems: int,
    law_problems: int,
    ingredients: Ingredients,
    settings: Settings,
    on_progress: Callable[[int, str], None],
) -> list[Row]:
    plan = [(family, number) for family in FAMILIES for number in range(rate_problems)]
    plan += [(question, number) for question in QUESTIONS for number in range(law_problems)]
    found: list[Trial] = []
    for done, (kind, number) in enumerate(plan):
        on_progress(done, kind)
        found += trials(kind, number, ingredients, settings)
    return count(found)


def count(found: Iterable[Trial]) -> list[Row]:
    total, right, wrong = (Counter[tuple[str, bool]]() for _ in range(3))
    for trial in found:
        for counter, counts in ((total, True), (right, trial.right), (wrong, trial.wrong)):
            counter[trial.case, trial.truth] += counts
    return [Row(case=key[0], truth=key[1], right=right[key], wrong=wrong[key], trials=total[key]) for key in total]


def table(rows: list[Row]) -> str:
    """Markdown, in percent, with exact 95% intervals. What is neither right nor wrong was inconclusive."""

    def share(hits: int, trials: int) -> str:
        low, high = binomial(hits, trials, 0.025)
        return f"{100 * hits / trials:.1f} [{100 * low:.1f}, {100 * high:.1f}]"

    lines = ["| Case | Claim is | Trials | Right, % | Wrong, % |", "|---|---|---|---|---|"]
    for row in rows:
        shares = " | ".join(share(hits, row.trials) for hits in (row.right, row.wrong))
        lines.append(f"| {row.case} | {str(row.truth).lower()} | {row.trials} | {shares} |")
    return "\n".join(lines)
