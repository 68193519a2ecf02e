"""The noise far beyond the horizon: whether large kicks recur, and where a long streak of luck can take a run."""

from collections.abc import Callable

import numpy as np
from scipy import special

from stochcheck.engine.graph import Node
from stochcheck.engine.interpreter import DrawSource, Rounds
from stochcheck.engine.outlook import FarNoise, Pushes, Timetable
from stochcheck.engine.process import child
from stochcheck.engine.reading.draws import Draws
from stochcheck.engine.reading.kicks import STATES, extreme_moves, tail_draws
from stochcheck.engine.reading.step import WatchedStep

# Returns the watched values of some states long after, with shape (readings, runs).
Release = Callable[[np.ndarray], np.ndarray]

_NEAR, _FAR = 2.0**24, 2.0**44  # kicks are compared here, where a chance of 1/n is still far above a float's spacing
_FARTHEST = 1e300  # any power of n has taken a step size to nothing by now
_KICK_DEPTH = np.log(_NEAR * 2**16)  # of a kick that one run in 65,536 meets in an octave
_DEPTHS = np.log(2) * np.arange(1, 100, 0.25)
_ABSURD_DEPTHS = np.array([5e15, 5e31])  # 10⁸ and 10¹⁶ standard deviations
_FADED = 0.8  # steps of n^−0.05 shrink to this share over the eight octaves that are compared
_MOST_RUNS = 0.75  # where the noise is stationary, under half of the runs see it fade
_PUSHES = 0.3, 100.0  # the range of tilts, in standard deviations
_LARGEST_TILT_OF_A_UNIFORM = 4.0  # more would make a heavy-tailed draw overflow
_PUSH_STATEMENTS = 20_000  # to interpret while pushing: about 0.1 s
_PUSH_STEPS = 16, 512
_FELT = 0.1  # a push must move some run by this share of the spread
_STILL_MOVING = 1.1  # the growth of a run's distance, over the second half of the push


def read_far_noise(
    step: WatchedStep,
    early: np.ndarray,
    late: np.ndarray,
    timetable: Timetable,
    seed: np.random.SeedSequence,
    release: Release | None,
) -> FarNoise:
    """`early` and `late` are the same runs, some octaves apart."""
    farthest = _FAR if timetable.repeats else _FARTHEST  # a period needs an exact n
    few = late[:STATES]
    kick, thinning = _recurrence(step, few, seed)
    extremes = np.fmax.reduce(abs(extreme_moves(step, few, farthest, seed, _ABSURD_DEPTHS)), (0, 1), initial=0)
    felt = _felt(step, late, farthest, seed)
    return FarNoise(
        kick=kick,
        thinning=thinning,
        fading=_fading(step, early, late, seed),
        extremes=(float(extremes[0]), float(extremes[1])),
        lasting=bool(felt[step.observed].any()),
        pushes=_pushed(step, late, farthest, seed, release) if felt.any() else None,
    )


def _recurrence(step: WatchedStep, states: np.ndarray, seed: np.random.SeedSequence) -> tuple[float, float]:
    """By Borel and Cantelli, a kick recurs for ever if its chances have an infinite sum."""
    near, far = (
        np.fmax.reduce(abs(extreme_moves(step, states, n, seed, _DEPTHS)), (0, 1), initial=0) for n in (_NEAR, _FAR)
    )
    kick = near[_DEPTHS <= _KICK_DEPTH].max() / 2
    if not 0 < kick <= far.max():
        return float(kick), np.inf
    depth_near, depth_far = (_DEPTHS[np.argmax(moves >= kick)] for moves in (near, far))
    return float(kick), float((depth_far - depth_near) / np.log(_FAR / _NEAR))


def _fading(step: WatchedStep, early: np.ndarray, late: np.ndarray, seed: np.random.SeedSequence) -> bool:
    """Whether the same rare draw, at the same n, moves the observed fields clearly less than some octaves ago."""
    draws, kicks = tail_draws(step, len(late), seed, np.array([_KICK_DEPTH])), []
    for states in (early, late):
        after = step.after(states[:, None], _NEAR, draws)
        after = step.after(after, _NEAR + 1, Draws(step.draw_nodes, seed, (len(late), 1)))[..., step.observed]
        kicks.append(np.fmax.reduce(abs(after - after[:, :1]), (1, 2), initial=0))
    change = kicks[1] - _FADED * kicks[0]
    return bool(np.mean(change < 0) >= _MOST_RUNS)


def _felt(step: WatchedStep, states: np.ndarray, n: float, seed: np.random.SeedSequence) -> np.ndarray:
    """The coordinates to which draws still make a difference, after a few steps in which momentum can pass them on."""
    draws, pairs = _tilted(step, 2 * len(states), seed, 0.0), np.repeat(states[:, None], 2, 0)
    for number in range(_PUSH_STEPS[0] // 4):
        pairs = step.after(pairs, n + number, draws)
    gaps = np.fmax.reduce(abs(pairs[::2] - pairs[1::2]), (0, 1))
    return np.asarray(~(gaps * _PUSH_STEPS[1] * _PUSHES[1] <= _FELT * step.pooled(states.std(0))))


def _pushed(
    step: WatchedStep, states: np.ndarray, n: float, seed: np.random.SeedSequence, release: Release | None
) -> Pushes:
    count = int(np.clip(_PUSH_STATEMENTS / step.statements / 2, *_PUSH_STEPS))
    draws = _tilted(step, len(states), seed, 1.0)
    start = now = halfway = states[:, None]
    highest = np.full(len(states), -np.inf)
    for number in range(count):
        now = step.after(now, n + number, draws)
        highest = np.fmax(highest, step.value(now, n + number).max((1, 2)))
        halfway = now if number < count // 2 else halfway
    distance_then, distance_now = (np.fmax.reduce(abs(each - start), (0, 1)) for each in (halfway, now))
    exhausted = bool(np.all((distance_now <= _STILL_MOVING * distance_then)[step.observed]))
    if release is None:
        return Pushes(highest, exhausted, None)
    calm = _tilted(step, len(states), seed, 0.0)
    for number in range(count, count + count // 2):  # momentum must die down before the steps are large again
        now = step.after(now, n + number, calm)
    survived = np.isfinite(now[:, 0]).all(1, keepdims=True)
    return Pushes(highest, exhausted, np.stack([release(states), release(np.where(survived, now[:, 0], states))]))


def _tilted(step: WatchedStep, runs: int, seed: np.random.SeedSequence, strength: float) -> DrawSource:
    """Fresh draws at each call. Each run has its own strength of tilt, and its own direction."""
    rng = np.random.default_rng(child(seed, 1))
    strengths = strength * np.geomspace(*_PUSHES, runs)[:, None]
    tilts = {node: strengths * rng.choice([-1, 1], (runs, node.size)) for node in step.draw_nodes}

    def draw(node: Node, rounds: Rounds) -> np.ndarray:
        scores = rng.standard_normal((runs, node.size))
        if node.detail == "normal":
            return (scores + tilts[node]).reshape(runs, 1, *node.shape)
        tilt = tilts[node].clip(-_LARGEST_TILT_OF_A_UNIFORM, _LARGEST_TILT_OF_A_UNIFORM)
        return np.asarray(special.ndtr(scores + tilt)).reshape(runs, 1, *node.shape)

    return draw
