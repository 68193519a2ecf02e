"""The one loop that asks for more samples."""

from collections.abc import Sequence

import numpy as np

from stochcheck.engine.sampling import Sampler
from stochcheck.laws.law import Law
from stochcheck.runner.settings import PROFILES
from stochcheck.verdict import Evidence, Verdict, Want

Look = tuple[int, int]  # runs and steps
MOST_NUMBERS = 2**25  # 256 MB of states and samples. It is fixed, so that no verdict depends on the machine
_IDLE_RUNS = 32  # a lone run leaves most of a block, and every other core, idle


def decide(law: Law, samplers: Sequence[Sampler], profile: str, alpha: float) -> Evidence:
    """Look until the law decides or the profile's cap is met.

    Which look comes next depends on the data. That is safe because all possible looks are fixed first, and share
    `alpha`.
    """
    if not samplers:
        return law.judge([], alpha)
    deterministic = all(sampler.deterministic for sampler in samplers)
    cost, cap, schedule = sum(sampler.cost for sampler in samplers), PROFILES[profile], law.schedule
    run_counts, cap = (1,) if deterministic else schedule.runs, cap * (10 if schedule.prescribed else 1)

    def work(looks: Sequence[Look]) -> float:
        """Runs are continued, never restarted, so each is charged once, for its longest horizon."""
        counts = sorted({runs for runs, _ in looks})
        horizons = [max(steps for runs, steps in looks if runs >= count) for count in counts]
        return cost * float(
            np.diff([max(count, _IDLE_RUNS) for count in counts], prepend=0) @ np.array(horizons, float)
        )

    def numbers(runs: int, steps: int) -> int:
        sizes = [
            (*sampler.footprint, len(each.checkpoints(steps)))
            for sampler, each in zip(samplers, law.recordings, strict=True)
        ]
        return runs * sum(state + report * checkpoints for state, report, checkpoints in sizes)

    looks = [(runs, steps) for runs in run_counts for steps in schedule.steps]
    possible = [look for look in looks if work([look]) <= cap and numbers(*look) <= MOST_NUMBERS]
    if not possible and work(looks[:1]) > cap:
        reason = f"the smallest look takes {work(looks[:1]):.1g} coordinate-steps, and the cap is {cap:.0g}"
        return Evidence().inconclusive(reason, _more(profile, "Use a smaller instance."))
    if not possible:
        reason = f"the smallest look keeps {numbers(*looks[0]):,} numbers, and the limit is {MOST_NUMBERS:,}"
        return Evidence().inconclusive(reason, "Use a smaller instance, or a metric with fewer entries.")
    preferred = min(schedule.first_steps, *(sampler.first_steps for sampler in samplers))
    first = max(steps for _, steps in possible if steps <= max(preferred, schedule.steps[0]))
    possible = [max(possible)] if schedule.prescribed else [look for look in possible if look[1] >= first]

    def following(look: Look, wants: Want | None) -> Look | None:
        # A longer horizon starts again from few runs: it may need no more, and the rest can still be continued.
        later = [each for each in possible if each[1] > look[1]] if wants == "steps" else []
        larger = [each for each in possible if each[1] == look[1] and each[0] > look[0]] if wants == "runs" else []
        return next((each for each in sorted(later or larger)[:1] if work([*taken, each]) <= cap), None)

    taken: list[Look] = []
    look: Look | None = min(possible)
    provisional = None
    while look:
        taken.append(look)
        samples = [sampler.sample(*look) for sampler in samplers]
        with np.errstate(all="ignore"):
            evidence = law.judge(samples, alpha / len(possible))
        evidence = evidence.but(error_rate=0.0 if deterministic else alpha, runs=evidence.runs or look[0])
        provisional = evidence if evidence.verdict != Verdict.INCONCLUSIVE else provisional
        look = following(look, evidence.wants)
    if evidence.verdict != Verdict.INCONCLUSIVE or not evidence.wants:
        return evidence.but(wants=None)
    if provisional and evidence.wants == "runs":  # a longer look was only a bonus, and ran out of budget
        return provisional.but(wants=None)
    return evidence.but(remedy=_more(profile, evidence.remedy))


def _more(profile: str, remedy: str) -> str:
    larger = [name for name, cap in PROFILES.items() if cap > PROFILES[profile]]
    return f"{remedy} The {profile} profile's budget is spent" + (f": try --profile {larger[0]}." if larger else ".")
