"""What rare draws do. A draw or two at a time are set far out, which finds rare branches and heavy tails."""

from itertools import combinations, product
from typing import Any

import numpy as np
from scipy import special

from stochcheck.engine.graph import Node
from stochcheck.engine.interpreter import DrawSource, Rounds, TooLong
from stochcheck.engine.process import child
from stochcheck.engine.reading.draws import LARGEST_UNIFORM, Draws
from stochcheck.engine.reading.step import WatchedStep

CHANCES = 2.0 ** -np.array([*range(3, 28), *range(28, 101, 8)])  # finely down to what a budget could sample
STATES = 8
_MOST_DRAWS_TRIED = 12  # of a step's draws, the first few are set to extremes; an unrolled loop only repeats them
_MOST_DRAWS_PAIRED = 3  # a branch may need two of these to be rare at once
_WORK = 2_000_000  # numbers to compute at each step that is read: about 10 ms
_ORDINARY_DRAWS = 2**8, 2**16


def ordinary_moves(
    step: WatchedStep, states: np.ndarray, n: Any, seed: np.random.SeedSequence, follow: bool
) -> np.ndarray:
    """Moves of the watched value under evenly spread draws, of shape (states, draws), about each state's median.

    These find a rare outcome in the middle of a draw's range, such as one index among thousands.
    """
    count = int(np.clip(_WORK / step.work, *_ORDINARY_DRAWS)) // len(states)
    values = _following(step, states, n, Draws(step.draw_nodes, seed, (len(states), count)), seed, follow)
    return _largest(values - np.median(values, 1, keepdims=True))


def extreme_moves(
    step: WatchedStep, states: np.ndarray, n: Any, seed: np.random.SeedSequence, depths: np.ndarray, follow: bool = True
) -> np.ndarray:
    """Moves of shape (states, tails, depths), when one draw lies at the quantile exp(−depth) from either end."""
    values = _following(step, states, n, tail_draws(step, len(states), seed, depths), seed, follow)
    return _largest(values[:, 1:] - values[:, :1]).reshape(len(states), -1, len(depths))


def largest_moves(
    step: WatchedStep, states: np.ndarray, n: Any, seed: np.random.SeedSequence, follow: bool = True
) -> tuple[np.ndarray, np.ndarray, float]:
    """For each of the `CHANCES`, the largest move up and down that is at least so likely; and a typical move."""
    ordinary = np.sort(np.nan_to_num(ordinary_moves(step, states, n, seed, follow)), None)
    ranks = (CHANCES * len(ordinary)).astype(int)
    up, down = ordinary[-1 - ranks], -ordinary[ranks]
    try:
        extreme = extreme_moves(step, states, n, seed, _depths(step), follow)
        up, down = (np.fmax(old, np.fmax.reduce(new, (0, 1))) for old, new in ((up, extreme), (down, -extreme)))
    except TooLong:  # the draw sets the length of a loop
        pass
    up, down = (np.maximum.accumulate(np.maximum(each, 0)) for each in (up, down))
    return up, down, float(np.median(abs(ordinary)))


def tail_draws(step: WatchedStep, points: int, seed: np.random.SeedSequence, depths: np.ndarray) -> DrawSource:
    """Column 0 has ordinary draws. Each further column has a tail of one number at a depth, or of two at half of it."""
    ordinary, tried = Draws(step.draw_nodes, seed, (points, 1)), step.draw_nodes[:_MOST_DRAWS_TRIED]
    tails: list[dict[Node, int]] = [{node: end} for node in tried for end in (0, 1)]
    for pair in combinations(tried[:_MOST_DRAWS_PAIRED], 2):
        tails += [dict(zip(pair, ends, strict=True)) for ends in product((0, 1), repeat=2)]

    def draw(node: Node, rounds: Rounds) -> np.ndarray:
        if node not in tried or any(rounds) or not node.size:
            return ordinary(node, rounds)
        drawn = np.repeat(ordinary(node, rounds).reshape(points, 1, -1), 1 + len(tails) * len(depths), 1)
        elements = np.arange(points) * max(node.size // points, 1) % node.size  # another for each state
        for number, tail in enumerate(tails):
            if node in tail:
                columns = slice(1 + number * len(depths), 1 + (number + 1) * len(depths))
                drawn[np.arange(points), columns, elements] = _both_ends(node, depths / len(tail))[tail[node]]
        return drawn.reshape(points, -1, *node.shape)

    return draw


def compounding(step: WatchedStep, states: np.ndarray, n: Any, seed: np.random.SeedSequence) -> np.ndarray:
    """For each of the `CHANCES`: how many times further the watched value moves if the same rare draw comes twice."""
    draws, moves, states = tail_draws(step, len(states), seed, _depths(step)), [], states[:, None]
    for number in range(2):
        try:
            states = step.after(states, n + number, draws)
        except TooLong:  # the draw sets the length of a loop
            return 0 * CHANCES
        values = step.value(states, n + number)
        sizes = abs(_largest(values[:, 1:] - values[:, :1])).reshape(len(states), -1, len(CHANCES))
        moves.append(np.fmax.reduce(sizes, (0, 1), initial=0))
    return np.where(moves[0] > 0, moves[1] / moves[0], 0)


def _depths(step: WatchedStep) -> np.ndarray:
    """Any one element of an array of draws may be the rare one."""
    return np.asarray(-np.log(CHANCES / max(node.size for node in step.draw_nodes[:_MOST_DRAWS_TRIED])))


def _both_ends(node: Node, depths: np.ndarray) -> np.ndarray:
    if node.detail == "normal":
        low = special.ndtri_exp(-depths)
        return np.stack([low, -low])
    # Past the range of a float, depths are squeezed into what is left of it, and so keep their order.
    deepest = -np.log(np.finfo(float).tiny)
    low = np.exp(-np.where(depths < deepest / 2, depths, deepest * np.log(depths) / np.log(depths.max())))
    return np.stack([low, np.minimum(1 - low, LARGEST_UNIFORM)])


def _following(
    step: WatchedStep, states: np.ndarray, n: Any, draws: DrawSource, seed: np.random.SeedSequence, follow: bool
) -> np.ndarray:
    """The watched entries after this step. Momentum passes a kick on late, so it may `follow` an ordinary one more."""
    after = step.after(states[:, None], n, draws)
    if not follow:
        return step.value(after, n)
    later = step.after(after, n + 1, Draws(step.draw_nodes, child(seed, 0), (len(states), 1)))
    return np.concatenate(np.broadcast_arrays(step.value(after, n), step.value(later, n + 1)), 2)


def _largest(moves: np.ndarray) -> np.ndarray:
    """Of each set of entries, the one that moved most."""
    most = np.nan_to_num(abs(moves), nan=-1).argmax(2, keepdims=True)
    return np.take_along_axis(moves, most, 2)[..., 0]
