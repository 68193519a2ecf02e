"""What the step says about things that a sample cannot show: rare draws, round-off, and steps beyond the horizon.

All of it is plain data. A law names what it watches, the runner has the step read, and the law finds the outlook
among its samples. A part that could not be read is None.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from stochcheck.engine.probes import Probe

LEAST_REACH = 1e30  # a forecast that round-off spoils sooner says too little


@dataclass(frozen=True)
class Watch:
    """The quantity that an outlook is about. Where it is NaN, the run does not count."""

    probe: Probe
    of_mean: bool = False  # rare draws matter
    open_ended: bool = False  # steps beyond the horizon matter
    modelled: bool = False  # a local model could predict it
    each_step: bool = False  # the steps between checkpoints matter
    forgetting: bool = False  # failing a model, the speed at which runs forget matters
    conditioned: bool = False  # runs that go far astray do not count
    offset: float = 0.0  # forgetting is timed by ln(n + offset)


@dataclass(frozen=True)
class RoundOff:
    """How far rounding may have moved the watched value at some steps: in a typical run, and in the worst."""

    n: np.ndarray
    typical: np.ndarray
    worst: np.ndarray
    chaotic_from: float = np.inf  # by this step, the size of a rounding error no longer says where it leads
    tied_from: float = np.inf  # by this step, some branch turns on a difference that is only round-off
    repels: bool = False  # a rounding error at the horizon would soon grow large


@dataclass(frozen=True)
class Kicks:
    """What one step does to the watched value when a draw is rare.

    `up[k, j]` and `down[k, j]` are the largest moves at step `n[k]` that have a chance of about `chances[j]` or more.
    """

    n: np.ndarray
    chances: np.ndarray
    up: np.ndarray
    down: np.ndarray
    typical: np.ndarray  # the size of an ordinary move, at each step
    compounding: np.ndarray  # like `up`: how many times larger the move is if that draw comes twice running


@dataclass(frozen=True)
class Streaks:
    """The part of the watched mean that rare streaks carry is multiplied by exp(`growth`) at each step near `n`."""

    n: np.ndarray
    growth: np.ndarray


@dataclass(frozen=True)
class Timetable:
    """The values that depend on n alone, such as step sizes."""

    last_change: float = 0.0  # of branch or of power; for a pattern that repeats, its first turn
    switches: tuple[int, ...] = ()  # steps at which a branch on n first goes the other way
    repeats: bool = False


@dataclass(frozen=True)
class Pushes:
    """Runs whose draws were all tilted one way for a while, which shows where luck alone can take them in the end."""

    highest: np.ndarray  # the watched value's maximum under each push of each run: (runs, pushes)
    trail: np.ndarray  # its value after 16, 32, … steps of them
    exhausted: bool  # longer pushing would take the runs no further
    released: np.ndarray | None  # the value long after, without the push and with it: (2, readings, runs)


@dataclass(frozen=True)
class Diffusion:
    """Small steps add up to a Gaussian, afresh in each octave, which in the end reaches any number of deviations."""

    of_the_state: bool  # its spread does not shrink, as under Langevin's dynamics
    of_the_value: bool  # nor does the watched value's, which has no bound near the runs
    keeps_pace: bool  # the watched value is positive as few deviations from the runs as it was earlier


@dataclass(frozen=True)
class FarNoise:
    """The noise at steps far beyond the horizon, from the states that the runs have reached."""

    kick: float  # a move of the watched value that is rare at the horizon
    thinning: float  # its chance falls like n^−thinning. At 1 or less, it recurs for ever
    fading: bool  # kicks have been shrinking as the state moves on, so what n alone does to them says little
    extremes: tuple[float, float]  # the move under an absurdly rare draw, and under a far rarer one
    lasting: bool  # ordinary draws still move what is watched
    diffusion: Diffusion
    pushes: Pushes | None  # None if the steps are by then too small for luck to move a run


@dataclass(frozen=True)
class Projection:
    """The watched value under the local model, with shape (variants, readings, entries).

    The first variant is the best guess. The others bracket what was measured only roughly.
    """

    mean: np.ndarray
    size: np.ndarray  # the mean of its absolute value
    median: np.ndarray  # of its absolute value


@dataclass(frozen=True)
class Forecast:
    """The local model's prediction at the steps `n`, which begin before the horizon and end far beyond it."""

    n: np.ndarray
    whole: Projection
    # The whole in two parts, for its order alone. A mode that is still speeding up has been hastened in them.
    from_start: Projection  # what is left of where the runs stood at the first step
    from_noise: Projection  # all the rest
    recent: Projection  # what the latest half-octave's noise alone adds
    error: np.ndarray  # in the whole's mean, beyond what the variants show; of shape (readings, entries)
    beyond_two_moments: np.ndarray  # the part of that mean which holds only for a Gaussian
    late: np.ndarray  # a sample of the first entry at the three `milestones`
    unseen_floor: float  # a bias that leaves less than this could not be told from none
    in_range: bool  # the runs were already where the model holds, so it must predict their curve
    linear: bool  # the step is linear everywhere, so even a mean that nearly cancels is predicted
    relaxing: bool  # some slow mode is still speeding up at the last step, so the whole is not final
    vanishes: bool  # the value falls faster than any power of n, and `n` ends where it underflows
    freezing: bool = False  # the slowest mode fades ever more slowly, as under summable steps

    @property
    def reach(self) -> float:
        return max(float(self.n[-1]), LEAST_REACH)

    @property
    def milestones(self) -> np.ndarray:
        return milestones(self.n)


def milestones(n: np.ndarray) -> np.ndarray:
    """Three readings that end with the last, equally spaced in ln n over about the last third of its range."""
    return np.maximum(len(n) - 1 - np.array([2, 1, 0]) * max(int(np.log2(n[-1])) // 40, 1), 0)


@dataclass(frozen=True)
class Twins:
    """Runs displaced by +δ and −δ at step n[0], beside undisplaced ones, all with the same draws.

    Arrays have shape (len(n), runs). `separation` is the distance between the displaced states.
    """

    n: np.ndarray
    plain: np.ndarray
    plus: np.ndarray
    minus: np.ndarray
    separation: np.ndarray


@dataclass(frozen=True)
class Outlook:
    round_off: RoundOff | None = None
    kicks: Kicks | None = None
    can_overflow: bool = False  # one rare draw in an early step sends a run to infinity
    streaks: Streaks | None = None
    timetable: Timetable | None = None
    margins: np.ndarray | None = None  # of the step's comparisons over the last octaves: (readings, runs, count)
    event_margins: np.ndarray | None = None  # the same, of the watched value's own comparisons
    drifts: bool = False  # the state moves one way, slowly, at an undiminished pace
    contracts: bool = False  # the runs are drawing together, and the watched value does not rescale them with n
    wanders: bool = False  # the watched value is a slow random walk, whose variance has no bound
    far_noise: FarNoise | None = None
    forecast: Forecast | None = None
    no_forecast: str = ""  # why the local model stepped aside
    still_changing: bool = False  # and whether that reason casts doubt on a simulated slope too
    twins: tuple[Twins, Twins] | None = None  # two episodes, one after the other
    scouted: int = 0  # every step up to this one was searched for spikes and dips
    work: float = 0.0  # the coordinate-steps that were simulated for this outlook
