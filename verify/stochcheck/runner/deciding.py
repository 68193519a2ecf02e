"""From looks to a verdict. A verdict is provisional until it has survived a second look.

    a long look    few runs, as far as the budget goes, for a statement with no last step
    a longer grid  the same, for a statement about the limit of a parameter
    fresh draws    for a refutation

Each of these has a budget of its own, so that the first verdict cannot spend what would overturn it.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from stochcheck.definition import assumed
from stochcheck.laws.law import Law
from stochcheck.laws.maxima import STRAGGLERS
from stochcheck.laws.observable import healthy
from stochcheck.runner.budget import MOST_NUMBERS, Budget, Look
from stochcheck.runner.looks import Looks, SamplerFor
from stochcheck.runner.settings import PROFILES
from stochcheck.verdict import Assumption, Evidence, Verdict

_SECOND_LOOK_SHARE = 0.4  # of the cap
_FIRST_LOOKS_SHARE = 0.8  # of the error rate; the rest is for verdicts that a second look reaches itself
_DOUBT = 0.002  # a second look is judged at this error rate when it can only take a verdict away
_CONFIRMATION = 0.02  # and at this one when it can only repeat a refutation that has met the real rate
_LONG_STRIDE = 16  # the long look pauses this often, to see whether the runs have come to rest
_GROWTH_OF_A_STEP = 2**22  # numbers in a process, beyond which the next one on a grid is not even built


def decide(law: Law, sampler_for: SamplerFor, profile: str, alpha: float) -> Evidence:
    """The law's verdict within the profile's cap. Sampling error makes it wrong with chance `alpha` at most."""
    if not law.recordings:
        return law.judge([], alpha)
    looks = Looks(law, sampler_for, PROFILES[profile])
    if not looks.possible:
        return _too_large(looks, profile)
    grids = list(_longer_grids(looks, sampler_for))
    evidence = _along_grids([looks, *grids], alpha) if grids else _Inquiry(looks, alpha, Budget(looks.cap)).verdict()
    evidence = evidence.but(error_rate=0.0 if looks.deterministic else alpha)
    if evidence.verdict == Verdict.INCONCLUSIVE and evidence.wants:
        return evidence.but(remedy=_more(profile, evidence.remedy))
    return evidence.but(wants=None)


def casts_doubt(later: Evidence, earlier: Evidence) -> bool:
    """A later look has few runs. To lack power is no doubt, but anything else that it finds amiss is."""
    if later.verdict != Verdict.INCONCLUSIVE:
        return later.verdict != earlier.verdict
    if later.wants != "runs" or later.leaning not in (None, earlier.verdict) or _lost_its_model(later, earlier):
        return True
    if later.quantity != earlier.quantity or not (
        later.interval and earlier.interval and later.slack and earlier.slack
    ):
        return False
    (low, high), (earlier_low, earlier_high) = np.array([later.interval, earlier.interval], float)
    towards_the_other_verdict = (later.slack < earlier.slack) == (earlier.verdict == Verdict.SUPPORTED)
    return bool(towards_the_other_verdict and (low > earlier_high or high < earlier_low))


def _lost_its_model(later: Evidence, earlier: Evidence) -> bool:
    return bool(earlier.extrapolated and not later.extrapolated)


class _Inquiry:
    def __init__(self, looks: Looks, alpha: float, budget: Budget, long_look: bool = True) -> None:
        self._looks, self._budget = looks, budget
        self._alpha = alpha * _FIRST_LOOKS_SHARE / len(looks.possible)
        self._long_alpha = alpha * (1 - _FIRST_LOOKS_SHARE)
        self._long_budget, self._fresh_budget = (Budget(_SECOND_LOOK_SHARE * looks.cap) for _ in range(2))
        self._wants_long_look = long_look and looks.law.schedule.open_ended

    def verdict(self) -> Evidence:
        looks, look, blocked = self._looks, self._looks.first, None
        while True:
            evidence = looks.take(look, self._alpha, self._budget)
            # A verdict that wants more leans on its tolerance, and is looked at more closely while that is possible.
            if evidence.verdict != Verdict.INCONCLUSIVE and not looks.following(look, evidence.wants, self._budget):
                evidence = self._second_looks(evidence.but(wants=None), look)
            following = looks.following(look, evidence.wants, self._budget)
            if following is None:
                break
            if evidence.wants == "steps":
                blocked = None if healthy(evidence) else evidence
            look = following
        if evidence.verdict != Verdict.INCONCLUSIVE or not evidence.wants:
            return evidence
        # If the horizon that a check asked for leaves too few runs to say anything, that check is the cause.
        cause = blocked if blocked and evidence.wants == "runs" and healthy(evidence) else evidence
        return (self._reaches_past(look) and self._by_the_long_look(cause)) or cause

    def _second_looks(self, evidence: Evidence, look: Look) -> Evidence:
        at_rest = self._looks.at_rest
        if evidence.verdict == Verdict.REFUTED:
            evidence = self._confirmed(evidence, look)
        if evidence.verdict == Verdict.INCONCLUSIVE or _is_final(evidence) or not self._wants_long_look:
            return evidence
        if not at_rest and self._long_look.steps > look.steps:
            return self._after_a_long_look(evidence)
        return _survived(evidence, "the state has come to rest") if at_rest else evidence

    def _reaches_past(self, look: Look) -> bool:
        return self._wants_long_look and not self._looks.at_rest and self._long_look.steps > look.steps

    @cached_property
    def _long_look(self) -> Look:
        looks, runs = self._looks, self._looks.few_runs
        looks.trusts_model &= not looks.model_failed  # few runs would only lack the power to see why
        budget = Budget(looks.cap) if looks.deterministic else self._long_budget
        steps = looks.law.schedule.steps[-1]
        while steps > 1 and not budget.affords(looks.parts, Look(runs, steps)):
            steps //= 2
        stop = looks.possible[0].steps * _LONG_STRIDE
        while stop < steps and not self._comes_to_rest(Look(runs, stop)):
            stop *= _LONG_STRIDE
        return Look(runs, min(stop, steps))

    def _comes_to_rest(self, look: Look) -> bool:
        if not all(part.sampler.sample(*look).at_rest for part in self._looks.parts):
            return False
        self._looks.take(look, _DOUBT, self._long_budget)
        return self._looks.at_rest

    def _after_a_long_look(self, evidence: Evidence) -> Evidence:
        look = self._long_look
        later = self._looks.take(look, _DOUBT, self._long_budget)
        seen = f"{look.runs:,} run{'s' * (look.runs > 1)} to step {look.steps:,}"
        if not casts_doubt(later, evidence):
            return _survived(evidence, f"a long look at {seen}")
        if _lost_its_model(later, evidence):
            self._looks.trusts_model = False
        doubt = f"{evidence.reason}; but a long look at {seen} casts doubt on that: {later.reason}"
        remedy = later.remedy or "Use a longer horizon."
        doubted = evidence.inconclusive(doubt, remedy, "steps").but(figures=later.figures)
        return self._by_the_long_look(evidence) or doubted

    def _by_the_long_look(self, earlier: Evidence) -> Evidence | None:
        """Its own verdict, if it has one at the real error rate.

        So few runs cannot support a mean unaided, nor overrule what only many runs could see.
        """
        evidence = self._looks.take(self._long_look, self._long_alpha, self._long_budget)
        if evidence.verdict == Verdict.REFUTED:
            evidence = self._confirmed(evidence, self._long_look)
        too_narrow = self._looks.law.schedule.wide and not (self._looks.deterministic or evidence.extrapolated)
        too_narrow |= any(each.name == STRAGGLERS and not each.passed for each in earlier.health)
        supported = evidence.verdict == Verdict.SUPPORTED and not (evidence.wants or too_narrow)
        return evidence if supported or evidence.verdict == Verdict.REFUTED else None

    def _confirmed(self, evidence: Evidence, look: Look) -> Evidence:
        """A break that a run has shown needs no statistics. An experiment of a prescribed size is not repeated."""
        looks = self._looks
        if looks.deterministic or "run" in evidence.witness or looks.law.schedule.prescribed:
            return evidence
        wider = looks.following(look, "runs", self._fresh_budget)
        fresh = wider if wider and looks.law.schedule.wide else look
        again = looks.take_afresh(fresh, _CONFIRMATION, self._fresh_budget)
        if again.verdict == Verdict.REFUTED:
            return _survived(evidence, f"confirmed on {fresh.runs:,} fresh runs")
        reason = f"{evidence.reason}; but fresh draws do not confirm it: {again.reason}"
        return evidence.inconclusive(reason, again.remedy or "Use more runs.", again.wants or "runs")


def _survived(evidence: Evidence, second_look: str) -> Evidence:
    return evidence.but(second_looks=[*evidence.second_looks, second_look])


def _is_final(evidence: Evidence) -> bool:
    """A refutation at a step that it names cannot be undone by later steps."""
    return evidence.verdict == Verdict.REFUTED and "n" in evidence.witness


def _longer_grids(looks: Looks, sampler_for: SamplerFor) -> Iterator[Looks]:
    """For as long as the user's function works, its assumptions hold, and a look at few runs is affordable."""
    budget = Budget(_SECOND_LOOK_SHARE * looks.cap)
    while _next_size(looks) <= _GROWTH_OF_A_STEP:
        assumptions: list[Assumption] = []
        token, longer = assumed.set(assumptions), None
        with suppress(Exception):
            law = looks.law.continued()
            longer = None if law is None else Looks(law, sampler_for, looks.cap)
        assumed.reset(token)
        if not longer or any(each.status != "holds" for each in assumptions):
            return
        if not longer.possible or not budget.affords(longer.parts, longer.possible[0]):
            return
        budget.charge(longer.parts, longer.possible[0])
        yield (looks := longer)


def _next_size(looks: Looks) -> float:
    """If a step's cost goes on growing along the grid as it has."""
    costs = [part.sampler.cost for part in looks.parts]
    return max(costs) * max(1, (costs[-1] / costs[0]) ** (1 / 3))


def _along_grids(grids: list[Looks], alpha: float) -> Evidence:
    """Each grid ends one value nearer the limit than the last. A verdict must survive a glance at all later ones."""
    glances, budget, evidence = _glances(grids), Budget(grids[0].cap), Evidence()
    for number, grid in enumerate(grids[: max(len(glances), 1)]):
        later = glances[number + 1 :]
        if (
            later
            and glances[number].verdict != Verdict.INCONCLUSIVE
            and any(casts_doubt(each, glances[number]) for each in later)
        ):
            continue
        if evidence.reason and not budget.affords(grid.parts, grid.possible[0]):
            break
        evidence = _Inquiry(grid, alpha / len(grids), budget, long_look=False).verdict()
        if evidence.verdict == Verdict.INCONCLUSIVE:
            if evidence.wants == "runs" and all(_width(each) >= _width(glances[number]) for each in later):
                break  # nearer the limit, the noise is no less
            continue
        doubt = next((each for each in reversed(later) if casts_doubt(each, evidence)), None)
        if doubt is None:
            return _survived(evidence, f"{len(later)} more values towards the limit") if later else evidence
        reason = f"{evidence.reason}; but a longer grid casts doubt on that: {doubt.reason}"
        evidence = evidence.inconclusive(reason, doubt.remedy or "Use values nearer the limit.", "steps")
    return evidence


def _width(evidence: Evidence) -> float:
    return float(np.nan_to_num(np.ptp(np.array(evidence.interval or (0, np.inf), float)), nan=np.inf))


def _glances(grids: list[Looks]) -> list[Evidence]:
    """They stop at the first value for which the user's function fails, or which the budget cannot reach."""
    budget = Budget(_SECOND_LOOK_SHARE * grids[0].cap)
    glances: list[Evidence] = []
    with suppress(Exception):
        for grid in grids:
            look: Look | None = grid.first if budget.affords(grid.parts, grid.first) else grid.possible[0]
            if not look or not budget.affords(grid.parts, look):
                break
            while look:
                evidence = grid.take(look, _DOUBT, budget)
                look = grid.following(look, "steps", budget) if evidence.wants == "steps" else None
            if evidence.wants == "steps" or any(not each.passed and not each.wants for each in evidence.health):
                break
            glances.append(evidence)
    return glances


def _too_large(looks: Looks, profile: str) -> Evidence:
    look = Look(looks.run_counts[0], looks.law.schedule.steps[0])
    work, numbers = sum(part.work([look]) for part in looks.parts), sum(part.numbers(look) for part in looks.parts)
    if work > looks.cap:
        reason = f"the smallest look takes {work:.1g} coordinate-steps, and the cap is {looks.cap:.0g}"
        return Evidence().inconclusive(reason, _more(profile, "Use a smaller instance."))
    reason = f"the smallest look keeps {numbers:,} numbers, and the limit is {MOST_NUMBERS:,}"
    return Evidence().inconclusive(reason, "Use a smaller instance, or a metric with fewer entries.")


def _more(profile: str, remedy: str) -> str:
    larger = [name for name, cap in PROFILES.items() if cap > PROFILES[profile]]
    return f"{remedy} The {profile} profile's budget is spent" + (f": try --profile {larger[0]}." if larger else ".")
