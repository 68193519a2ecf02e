"""Is the window the last phase? A verdict about the limit needs evidence that nothing is still to come."""

import numpy as np

from stochcheck.engine.outlook import Outlook, Timetable
from stochcheck.engine.sampling import Samples
from stochcheck.laws.checks import rounding
from stochcheck.stats.curves import Statistic
from stochcheck.stats.trends import CLEAR, Approach
from stochcheck.verdict import Health

_AFTERMATH = 16  # a window must reach this many times as far as a switch, or as a pattern's first turn
_EDGE = 5.0  # mean absolute deviations from the centre of the runs to their edge: four Gaussian standard deviations
_MOST_FOLLOWED = 16  # margins, of those that shrink fastest
_STILL_TO_CLOSE = 0.25  # of a distance, by its trend. From 64 runs, one that vanishes can look no larger
_OUTER = 0.05  # the share of unpushed runs, at either end, that lie outside their range
_SAME_LEVEL = 0.02  # the share of a mean by which pushed runs may still differ
_RECURS = 1.015  # kicks whose chance falls no faster than this power of n are taken to recur; it is read to ± 0.0125
_DIES_OUT = 1.06  # and they die out if it falls faster than this. 1/(n log n), whose sum is infinite, reads as 1.04
_UNBOUNDED = 1.5  # the growth of a move between an absurdly rare draw and a far rarer one
_BEYOND_ANY_CLIP = 1e6  # a move this many times a rare kick


def settles_by(timetable: Timetable | None) -> float:
    """The least horizon from which the limit can be judged."""
    if timetable is None:
        return 0.0
    return max(
        timetable.last_change * (_AFTERMATH if timetable.repeats else 1), _AFTERMATH * max([0, *timetable.switches])
    )


def last_switch(outlook: Outlook) -> int:
    return max(outlook.timetable.switches, default=0) if outlook.timetable else 0


def nothing_ahead(samples: Samples) -> list[Health]:
    return [timetable_settled(samples), no_threshold_ahead(samples.outlook), not_drifting(samples.outlook)]


def not_drifting(outlook: Outlook) -> Health:
    return Health(
        name="plateau",
        passed=not outlook.drifts,
        detail="the state is still creeping one way, at an undiminished pace" if outlook.drifts else "none seen",
        remedy="Start nearer the limit, take larger steps, or use a longer horizon.",
        wants="steps",
    )


def not_wandering(outlook: Outlook) -> Health:
    return Health(
        name="flat direction",
        passed=not outlook.wanders,
        detail="the metric is a slow random walk, whose steps do not die out" if outlook.wanders else "none seen",
        remedy="Use steps whose squares have a finite sum, or state the claim up to a step.",
        wants="steps",
    )


def clear_of_the_event(outlook: Outlook, crossing: bool = False) -> Health:
    """Runs that are closing in on the edge of an event, or still `crossing` it, do not show where they will end."""
    closing = crossing and outlook.contracts
    if not closing and outlook.event_margins is not None and len(outlook.event_margins) == 5:
        distances = np.moveaxis(abs(outlook.event_margins), 2, 0)[:_MOST_FOLLOWED]
        approaches = [Approach.of(-each) for each in distances if np.isfinite(each).all()]
        closing = any(each.still_to_come > _STILL_TO_CLOSE * -each.last.value for each in approaches)
    return Health(
        name="edge of the event",
        passed=not closing,
        detail="the runs are closing in on the event's edge" if closing else "the runs keep their distance from it",
        remedy="Use a longer horizon, scale the event with n, or state the claim at a step, with .at(n).",
        wants="steps",
    )


def timetable_settled(samples: Samples) -> Health:
    timetable = samples.outlook.timetable
    if timetable is None:
        return Health(name="schedule", passed=True, detail="it could not be read")
    passed = samples.steps >= settles_by(timetable)
    return Health(
        name="schedule",
        passed=passed,
        detail="no change is still to come"
        if passed
        else f"the step changes with n until about {timetable.last_change:.2g}",
        remedy="Use a longer horizon, or make the schedule reach its last phase sooner.",
        wants="steps",
    )


def same_form(outlook: Outlook) -> Health:
    """A noise or a bias that is slowly changing shifts an exponent long after any horizon."""
    detail = outlook.no_forecast if outlook.still_changing else "no change was seen"
    return Health(name="form", passed=not outlook.still_changing, detail=detail, remedy="State a bound up to a step.")


def no_threshold_ahead(outlook: Outlook) -> Health:
    """A clip, kink or threshold that the runs are moving towards is a regime still to come."""
    margins = outlook.margins
    ahead = False
    if margins is not None and len(margins) == 5:
        margins = margins[..., np.isfinite(margins).all((0, 1))]
        margins = margins * np.sign(margins[0].mean(0))
        reach = _EDGE * abs(margins - margins.mean(1, keepdims=True)) - margins
        levels = reach.mean(1)
        lost = np.where(levels[0] < 0, (levels[0] - levels[-1]) / levels[0], 0)
        nearing = [each for each in np.argsort(-lost)[:_MOST_FOLLOWED] if lost[each] > 0]
        ahead = any(each.regular and each.closing_in for each in (Approach.of(reach[..., k]) for k in nearing))
    return Health(
        name="thresholds",
        passed=not ahead,
        detail="the runs are moving towards a clip, kink or threshold" if ahead else "none is being approached",
        remedy="Start nearer the limit, or use a longer horizon.",
        wants="steps",
    )


def nowhere_else(outlook: Outlook) -> Health:
    """While the noise lasts, luck takes every run wherever it can. Runs that were pushed there must come back."""
    pushes = outlook.far_noise and outlook.far_noise.pushes
    if not pushes or pushes.released is None:
        return Health(name="long run", passed=True, detail="the noise dies out" if outlook.far_noise else "not tested")
    plain, pushed = (np.nanmean(each, 0) for each in pushes.released)
    low, high = np.nanquantile(plain, [_OUTER, 1 - _OUTER])
    margin = (high - low) / 4 + _SAME_LEVEL * np.nanmean(abs(plain)) + rounding.final_floor(outlook)
    elsewhere = [np.mean((each < low - margin) | (each > high + margin)) for each in (plain, pushed)]
    passed = bool(elsewhere[1] - elsewhere[0] < 2 * _OUTER)
    return Health(
        name="long run",
        passed=passed,
        detail="runs that were pushed far away came back"
        if passed
        else "runs that a streak of rare draws pushed away did not come back, so the long run has not begun",
        remedy="Use more noise, so that runs cross between basins, or state the claim up to a step.",
        wants="steps",
    )


def kicks_die_out(outlook: Outlook, faster_than: float = _DIES_OUT) -> Health:
    """Kicks of a fixed size must thin out like n^−faster_than, or faster."""
    noise = outlook.far_noise
    if noise is None or noise.fading or noise.thinning > faster_than or noise.kick <= rounding.final_floor(outlook):
        return Health(name="kicks", passed=True, detail="large kicks die out" if noise else "not tested")
    return Health(
        name="kicks",
        passed=False,
        detail=f"the chance of a kick of {noise.kick:.2g} falls only like n^{-noise.thinning + 0:.2g}",
        remedy="Use steps that shrink faster, or noise with lighter tails.",
    )


def unbounded_kicks(outlook: Outlook) -> bool | None:
    """Whether moves of any size recur. None if it seems so, but a far clip could be in the way."""
    noise = outlook.far_noise
    if (
        noise is None
        or noise.fading
        or noise.thinning > _RECURS
        or not noise.extremes[1] > _UNBOUNDED * noise.extremes[0]
    ):
        return False
    return True if noise.extremes[1] > _BEYOND_ANY_CLIP * noise.kick else None


def staying_put(outlook: Outlook) -> bool:
    """Whether the runs keep their distance from each of the thresholds, and so would meet the same chances for ever."""
    if outlook.margins is None or len(outlook.margins) < 5:
        return False
    then, now = abs(outlook.margins[0]), abs(outlook.margins[-1])
    return not any(Statistic.of_mean(each).low(CLEAR) > 0 for each in (now - then).T[: 4 * _MOST_FOLLOWED])
