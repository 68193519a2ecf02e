"""The looks that one law may take within a cap. All simulation for a verdict is asked for here."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from stochcheck.engine.sampling import Recording, Sampler, Samples, WatchingSampler
from stochcheck.laws.law import Law
from stochcheck.runner.budget import Budget, Look, Part
from stochcheck.verdict import Evidence, Want

SamplerFor = Callable[[Recording], Sampler]

_FRESH_STREAMS = 2**16  # added to each stream's number, for draws that no look has seen
_PRESCRIBED = 10  # times the cap, which the repeat of a published experiment may spend
_WIDE_RUNS = 2**14  # a mean's first look has this many runs, if they take no more than this share of the cap:
_WIDE_SHARE = 0.03
_OUTLOOK_SHARE = 0.1  # for the runs that one outlook simulates


class Looks:
    """Which look comes next depends on the data. That is safe because all are fixed first, and share the error rate."""

    def __init__(self, law: Law, sampler_for: SamplerFor, cap: float) -> None:
        self.law, self._sampler_for, schedule = law, sampler_for, law.schedule
        self.cap = cap * (_PRESCRIBED if schedule.prescribed else 1)
        self.parts = [Part(recording, sampler_for(recording)) for recording in law.recordings]
        self.deterministic = all(part.sampler.deterministic for part in self.parts)
        self.trusts_model = True
        self.model_failed = False  # in the latest look
        self._fresh_looks = 0
        self.at_rest = False  # as of the latest look, for good
        self.run_counts = (1,) if self.deterministic else schedule.runs
        self.possible = self._possible()

    def _possible(self) -> list[Look]:
        schedule, budget = self.law.schedule, Budget(self.cap)
        looks = [Look(runs, steps) for runs in self.run_counts for steps in schedule.steps]
        looks = [look for look in looks if budget.affords(self.parts, look)]
        if not looks or schedule.prescribed:
            return sorted(looks)[-1:]
        preferred = min(schedule.first_steps, *(part.sampler.first_steps for part in self.parts))
        first = max(look.steps for look in looks if look.steps <= max(preferred, schedule.steps[0]))
        return sorted(look for look in looks if look.steps >= first)

    @property
    def first(self) -> Look:
        """A statement about a mean starts wide, since a rare outcome can carry it."""
        least, wide = self.possible[0], Budget(_WIDE_SHARE * self.cap)
        if not self.law.schedule.wide:
            return least
        looks = (look for look in self.possible if look.steps == least.steps and look.runs <= _WIDE_RUNS)
        return max((look for look in looks if wide.affords(self.parts, look)), default=least)

    @property
    def few_runs(self) -> int:
        watching = [cast(WatchingSampler, part.sampler) for part in self.parts if part.recording.watch]
        return 1 if self.deterministic else max((each.few_runs for each in watching), default=self.run_counts[0])

    def following(self, look: Look, wants: Want | None, budget: Budget) -> Look | None:
        # A longer horizon starts again from few runs: it may need no more, and the rest can still be continued.
        later = [each for each in self.possible if each.steps > look.steps] if wants == "steps" else []
        wider = [each for each in self.possible if each.steps == look.steps and each > look] if wants == "runs" else []
        return next((each for each in (later or wider)[:1] if budget.affords(self.parts, each)), None)

    def take(self, look: Look, alpha: float, budget: Budget) -> Evidence:
        return self._judged([part.sampler.sample(*look) for part in self.parts], look, alpha, budget)

    def take_afresh(self, look: Look, alpha: float, budget: Budget) -> Evidence:
        """On draws that no other look has seen. The step is the same, so its outlook is not read again."""
        self._fresh_looks += 1
        offset = self._fresh_looks * _FRESH_STREAMS
        recordings = [replace(part.recording, stream=part.recording.stream + offset) for part in self.parts]
        return self._judged([self._sampler_for(each).sample(*look) for each in recordings], look, alpha, budget)

    def _judged(self, samples: Sequence[Samples], look: Look, alpha: float, budget: Budget) -> Evidence:
        evidence, watched = self._with_outlooks(samples, look, alpha, budget, self.trusts_model)
        self.model_failed = any(each.outlook.forecast for each in watched) and not evidence.extrapolated
        if self.model_failed:
            # The law has set the model aside, and may need twins in its place.
            evidence, watched = self._with_outlooks(samples, look, alpha, budget, with_model=False)
        timetables = [each.outlook.timetable for each in watched if each.outlook.timetable]
        unchanging = all(not each.repeats and each.last_change < look.steps / 2 for each in timetables)
        self.at_rest = unchanging and all(each.at_rest for each in watched)
        return evidence.but(runs=evidence.runs or look.runs)

    def _with_outlooks(
        self, samples: Sequence[Samples], look: Look, alpha: float, budget: Budget, with_model: bool
    ) -> tuple[Evidence, list[Samples]]:
        allowance = _OUTLOOK_SHARE * self.cap / len(self.parts)
        watched = [
            replace(each, outlook=cast(WatchingSampler, part.sampler).outlook(look.steps, allowance, with_model))
            if part.recording.watch
            else each
            for part, each in zip(self.parts, samples, strict=True)
        ]
        budget.charge(self.parts, look, [each.outlook for each in watched])
        with np.errstate(all="ignore"):
            return self.law.judge(watched, alpha), watched
