"""Is a sample mean carried by a few runs?"""

import numpy as np


def tail_index(values: np.ndarray) -> float:
    """Hill's index of each run's largest deviation, for `values` of shape (checkpoints, runs).

    Moments of lower order are finite. Light tails give a large number.
    """
    deviations = abs(values - np.median(values, 1, keepdims=True))
    scale = deviations.mean(1, keepdims=True)
    largest = np.sort((deviations / np.where(scale > 0, scale, 1)).max(0))
    if 0 < np.count_nonzero(largest) < min(20, len(largest) / 4):
        return 0.0
    largest = largest[largest > 0]  # where most runs are alike, the tail is that of the others
    count = min(int(2 * np.sqrt(len(largest))), len(largest) // 4)
    top = largest[-count - 1 :]
    return float(1 / np.mean(np.log(top[1:] / top[0]))) if count and top[-1] > top[0] else np.inf


def effective_share(values: np.ndarray) -> np.ndarray:
    """At each checkpoint, the share of runs that carry the mean of |values|: 1 if all are alike, 0 if all are zero."""
    size = abs(values).mean(1, keepdims=True)
    relative = values / np.where(size > 0, size, 1)
    return np.where(size[:, 0] > 0, 1 / np.maximum(np.mean(relative**2, 1), 1), 0.0)
