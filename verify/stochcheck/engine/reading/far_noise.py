"""The noise far beyond the horizon: whether large kicks recur, and where a long streak of luck can take a run."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy import special

from stochcheck.engine.graph import Node
from stochcheck.engine.interpreter import DrawSource, Rounds
from stochcheck.engine.outlook import FarNoise, Pushes, Timetable
from stochcheck.engine.process import child
from stochcheck.engine.reading.diffusion import read_diffusion
from stochcheck.engine.reading.draws import Draws, stratified
from stochcheck.engine.reading.kicks import STATES, extreme_moves, tail_draws
from stochcheck.engine.reading.step import WatchedStep

# Returns the watched values of some states long after, with shape (readings, runs).
Release = Callable[[np.ndarray], np.ndarray]

_OCTAVES = 8  # between the early and the late states that are compared
_NEAR, _FAR = 2.0**24, 2.0**44  # kicks are compared here, where a chance of 1/n is still far above a float's spacing
_STILL_LARGE = 2.0**10  # a diffusion is pushed at this step, since later ones only take longer to go as far
_FARTHEST = 1e300  # any power of n has taken a step size to nothing by now
_KICK_DEPTH = np.log(_NEAR * 2**16)  # of a kick that one run in 65,536 meets in an octave
_DEPTHS = np.log(2) * np.arange(1.125, 100, 0.25)  # not from 1, where a normal draw is exactly 0
_ABSURD_DEPTHS = np.array([5e15, 5e31])  # 10⁸ and 10¹⁶ standard deviations
_FADED = 0.8  # steps of n^−0.05 shrink to this share over the eight octaves that are compared
_MOST_RUNS = 0.75  # where the noise is stationary, under half of the runs see it fade
_PUSHES = 0.3, 100.0  # the range of tilts, in standard deviations
_TILT_OF_A_UNIFORM = 4.0  # more would make a heavy-tailed draw overflow
_PUSH_STATEMENTS = 20_000  # to interpret while pushing: about 0.1 s
_PUSH_STEPS = 16, 512
_MOST_PUSHES, _PUSH_WORK = 8, 2e7  # for each run, as far as this many numbers allow
_FELT = 0.1  # a push must move some run by this share of the spread
_STILL_MOVING = 1.1  # the growth of a run's distance, over the second half of the push


def read_far_noise(
    step: WatchedStep,
    history: Mapping[int, np.ndarray],
    timetable: Timetable,
    seed: np.random.SeedSequence,
    release: Release | None,
) -> FarNoise:
    horizon = max(history)
    earlier = min(n for n in history if n >= horizon >> _OCTAVES)
    early, late = history[earlier], history[horizon]
    farthest = _FAR if timetable.repeats else _FARTHEST  # a period needs an exact n
    few = late[:STATES]
    kick, thinning = _recurrence(step, few, seed)
    extremes = np.fmax.reduce(abs(extreme_moves(step, few, farthest, seed, _ABSURD_DEPTHS)), (0, 1), initial=0)
    felt = _felt(step, late, farthest, seed)
    diffusion = read_diffusion(step, (earlier, early), (horizon, late), timetable, seed)
    pushable_at = farthest if felt.any() else _STILL_LARGE if diffusion.of_the_state else None
    return FarNoise(
        kick=kick,
        thinning=thinning,
        fading=_fading(step, early, late, seed),
        extremes=(float(extremes[0]), float(extremes[1])),
        lasting=bool(felt[step.observed].any()),
        diffusion=diffusion,
        pushes=_pushed(step, late, pushable_at, seed, release) if pushable_at else None,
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
    draws, pairs = _ordinary(step, 2 * len(states), seed), np.repeat(states[:, None], 2, 0)
    for number in range(_PUSH_STEPS[0] // 4):
        pairs = step.after(pairs, n + number, draws)
    gaps = np.fmax.reduce(abs(pairs[::2] - pairs[1::2]), (0, 1))
    return np.asarray(~(gaps * _PUSH_STEPS[1] * _PUSHES[1] <= _FELT * step.pooled(states.std(0))))


def _pushed(
    step: WatchedStep, states: np.ndarray, n: float, seed: np.random.SeedSequence, release: Release | None
) -> Pushes:
    count = int(np.clip(_PUSH_STATEMENTS / step.statements / 2, *_PUSH_STEPS))
    pushes = int(np.clip(_PUSH_WORK / step.work / count / len(states), 2, _MOST_PUSHES)) // 2 * 2
    draws = _streaks(step, len(states), pushes, seed)
    start = now = halfway = states[:, None]
    highest, trail = np.full((len(states), pushes), -np.inf), []
    for taken in range(1, count + 1):
        now = step.after(now, n + taken, draws)
        values = np.broadcast_to(step.value(now, n + taken).max(2), highest.shape)
        highest = np.fmax(highest, values)
        halfway = now if taken == count // 2 else halfway
        if taken >= _PUSH_STEPS[0] and taken.bit_count() == 1:
            trail.append(values)
    distance_then, distance_now = (np.fmax.reduce(abs(each - start), (0, 1)) for each in (halfway, now))
    exhausted = bool(np.all((distance_now <= _STILL_MOVING * distance_then)[step.observed]))
    if release is None:
        return Pushes(highest, np.array(trail), exhausted, None)
    now, calm = _one_for_each_run(now, start), _ordinary(step, len(states), seed)
    for taken in range(count, count + count // 2):  # momentum must die down before the steps are large again
        now = step.after(now, n + taken + 1, calm)
    survived = np.isfinite(now[:, 0]).all(1, keepdims=True)
    released = np.stack([release(states), release(np.where(survived, now[:, 0], states))])
    return Pushes(highest, np.array(trail), exhausted, released)


def _one_for_each_run(pushed: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Half are the ends of the tilts, taken in turn. The rest are those of the held draws that went furthest."""
    runs, half = np.arange(len(pushed) // 2) * 2, pushed.shape[1] // 2
    if not half:
        return pushed
    distances = np.nan_to_num(abs(pushed[:, half:] - start).sum(2), nan=0, posinf=0)
    furthest = np.argsort(-distances, None)[: len(pushed) - len(runs)]
    held = pushed[:, half:].reshape(distances.size, -1)[furthest]
    return np.concatenate([pushed[runs, runs // 2 % half], held])[:, None]


def _ordinary(step: WatchedStep, runs: int, seed: np.random.SeedSequence) -> DrawSource:
    """Fresh draws at each call."""
    rng = np.random.default_rng(child(seed, 1))
    return lambda node, _: (rng.standard_normal if node.detail == "normal" else rng.random)((runs, 1, *node.shape))


def _streaks(step: WatchedStep, runs: int, pushes: int, seed: np.random.SeedSequence) -> DrawSource:
    """Half of a run's pushes tilt every draw, from weakly to strongly, and each the other way from the last.

    The others hold each draw at one value, as when the same example comes up again and again.
    """
    rng, half = np.random.default_rng(child(seed, 1)), pushes // 2
    strengths = np.geomspace(*_PUSHES, runs * half).reshape(half, runs).T * (-1) ** np.arange(half)
    tilts = {node: strengths[..., None] * rng.choice([-1, 1], (runs, 1, node.size)) for node in step.draw_nodes}
    held = {node: stratified(rng, 1, runs * half, node.size).reshape(runs, half, -1) for node in step.draw_nodes}

    def draw(node: Node, rounds: Rounds) -> np.ndarray:
        scores = rng.standard_normal((runs, 1, node.size))
        if node.detail == "normal":
            parts = scores + tilts[node], special.ndtri(held[node])
        else:
            parts = special.ndtr(scores + tilts[node].clip(-_TILT_OF_A_UNIFORM, _TILT_OF_A_UNIFORM)), held[node]
        return np.concatenate(parts, 1).reshape(runs, pushes, *node.shape)

    return draw
