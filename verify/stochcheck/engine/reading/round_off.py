"""How much of the watched value may be round-off: take a step again with every result nudged, and compare."""

from collections.abc import Callable

import numpy as np

from stochcheck.engine.graph import Kind, Node
from stochcheck.engine.interpreter import Disturbance
from stochcheck.engine.reading.draws import Draws
from stochcheck.engine.reading.step import WatchedStep

_ULP = 2.0**-52
_ULPS_IN_A_STEP = 256  # generous for one step's operations, and still under 10⁻¹³
FRESH = _ULPS_IN_A_STEP * _ULP
_MOST_ULPS = 2**24  # a state that stalls later than this was hardly converging
_TRIALS = 4
LARGER = 256.0


def round_off(step: WatchedStep, states: np.ndarray, n: int, seed: np.random.SeedSequence) -> np.ndarray:
    """For each run, the most that rounding may have moved its value by step n.

    Where noise keeps a coordinate moving, old errors are lost in it. Where there is none, or the coordinate has
    stalled because its steps are too small to register, errors can add up over all n steps.
    """
    states = np.repeat(states[:, None], _TRIALS, 1)
    draws = Draws(step.draw_nodes, seed, (len(states), 1))
    exact = step.after(states, n, draws)
    stalled = (abs(exact - states) <= FRESH * abs(states)) | (not step.draw_nodes)
    accumulated = np.where(stalled, np.clip(n, _ULPS_IN_A_STEP, _MOST_ULPS) / _ULPS_IN_A_STEP, 1)
    error = accumulated * _response(lambda size: step.after(states, n, draws, nudging(seed, size)) - exact)
    value = step.value(exact, n)
    moved = _response(lambda size: step.value(exact + size * error, n, nudging(seed, size)) - value)
    return np.asarray(np.fmax.reduce(abs(moved), (1, 2), initial=0))


def _response(change: Callable[[float], np.ndarray]) -> np.ndarray:
    return in_proportion(change(1), change(LARGER))


def in_proportion(small: np.ndarray, large: np.ndarray) -> np.ndarray:
    """The change under a nudge, if it grows with the nudge. One that does not comes of chaos, or of a broken tie."""
    return np.where(abs(large) > np.sqrt(LARGER) * abs(small), small, 0)


def nudging(seed: np.random.SeedSequence, size: float = 1.0) -> Disturbance:
    """The same seed nudges each result the same way."""
    rng = np.random.default_rng(seed)

    def nudged(node: Node, value: np.ndarray) -> np.ndarray:
        if node.kind is not Kind.FLOAT or not node.per_run or node.op not in ("read", "map", "reduce"):
            return value
        return np.asarray(value * (1 + size * FRESH * rng.standard_normal(value.shape)))

    return nudged
