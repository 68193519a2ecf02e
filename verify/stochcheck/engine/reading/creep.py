"""Motion too slow for any horizon, that does not die out: along a plateau, or at random in a flat direction."""

import numpy as np

OCTAVES = 8
CONTRACTED = 0.7  # of the runs' spread, in four octaves. Steps of n^−0.3 leave 0.66
_UNDIMINISHED = 0.8  # over those octaves. Steps of n^−0.55 leave a random walk's moves 0.76 of their size
# Of its own size. Whatever moves more than this in an octave is plain to see, or is a sum that is meant to grow.
_SLOW_DRIFT, _SLOW_WALK = 0.01, 0.3
_ROUND_OFF = 1e-12
# The correlation of one octave's move with the next is 1 for a drift, 0 for a random walk, and −1/2 at equilibrium.
_DRIFT, _WALK = 0.9, -0.2


def drifts(paths: np.ndarray) -> bool:
    """Whether any column of `paths`, of shape (octaves, runs, columns), keeps moving one way."""
    return bool(np.any(_persistence(np.diff(paths, axis=0), paths[-1], _SLOW_DRIFT) > _DRIFT))


def wanders(paths: np.ndarray) -> bool:
    """Whether any column is a random walk whose variance has no bound."""
    moves = np.diff(paths, axis=0)
    persistence = _persistence(moves - moves.mean(1, keepdims=True), paths[-1], _SLOW_WALK)
    return bool(np.any((persistence > _WALK) & (persistence <= _DRIFT)))


def _persistence(moves: np.ndarray, last: np.ndarray, most: float) -> np.ndarray:
    """For each column, that correlation; or −1 if the moves are large, or are dying out."""
    sizes, level = np.sqrt(np.mean(moves**2, 1)), np.sqrt(np.mean(last**2, 0))
    slow = (sizes[-1] > _ROUND_OFF * level) & (sizes[-1] < most * level)
    lasting = sizes[-2:].mean(0) >= _UNDIMINISHED * np.maximum(sizes[:2].mean(0), sizes.mean(0))
    correlations = np.mean(moves[1:] * moves[:-1], 1) / (sizes[1:] * sizes[:-1])
    return np.where(slow & lasting, correlations.mean(0), -1)
