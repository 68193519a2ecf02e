"""Is a sample mean carried by a few runs?"""

import numpy as np

_FEWEST_IN_A_TAIL = 20  # runs that differ from the rest
_LIGHT = 0.02  # an extreme-value index under this is an exponential tail, or a lighter one


def tail_index(values: np.ndarray) -> tuple[float, float]:
    """The tail index of each run's largest deviation, for `values` of shape (checkpoints, runs), and a lower bound.

    Moments of lower order are finite. This is Dekkers, Einmahl and de Haan's moment estimator, since Hill's takes
    even a squared Gaussian for a heavy tail in a small sample.
    """
    deviations = abs(values - np.median(values, 1, keepdims=True))
    scale = deviations.mean(1, keepdims=True)
    largest = np.sort((deviations / np.where(scale > 0, scale, 1)).max(0))
    if 0 < np.count_nonzero(largest) < min(_FEWEST_IN_A_TAIL, len(largest) / 4):
        return 0.0, 0.0
    largest = largest[largest > 0]  # where most runs are alike, the tail is that of the others
    count = min(int(3 * np.sqrt(len(largest))), len(largest) // 4)
    top = largest[-count - 1 :]
    if count < 2 or top[-1] <= top[1]:
        return np.inf, np.inf
    logs = np.log(top[1:] / top[0])
    shape = max(float(logs.mean() + 1 - np.mean(logs**2) / logs.var() / 2), _LIGHT)
    return 1 / shape, 1 / (shape + 2 * np.sqrt((1 + shape**2) / count))  # two of its standard errors


def effective_share(values: np.ndarray) -> np.ndarray:
    """At each checkpoint, the share of runs that carry the mean of |values|: 1 if all are alike, 0 if all are zero."""
    size = abs(values).mean(1, keepdims=True)
    relative = values / np.where(size > 0, size, 1)
    return np.where(size[:, 0] > 0, 1 / np.maximum(np.mean(relative**2, 1), 1), 0.0)
