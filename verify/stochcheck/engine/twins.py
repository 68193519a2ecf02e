"""How fast does a process forget? Displace some runs, give them the same draws, and watch the difference."""

from collections.abc import Callable, Sequence
from typing import Protocol, Self

import numpy as np

from stochcheck.engine.outlook import Twins
from stochcheck.engine.workers import Workers

RUNS = 32
STEPS_TAKEN = 200  # by all twins together, for each step of the horizon
_SNAPSHOTS = 9
_LARGEST_STATE = 20_000  # coordinates; beyond this the SVD costs more than the simulation


class Runs(Protocol):
    """What an ensemble and an outside optimizer have in common."""

    runs: range
    n: int

    @property
    def float_fields(self) -> list[str]: ...

    def __getitem__(self, name: str) -> np.ndarray: ...

    def __setitem__(self, name: str, values: np.ndarray) -> None: ...

    def repeated(self, times: int) -> Self: ...

    def advance(self, checkpoints: Sequence[int], workers: Workers) -> dict[str, np.ndarray]: ...


def twin_times(until: int, offset: float) -> tuple[list[int], list[int]]:
    """Two episodes, one after the other and equally long on the clock ln(n + offset).

    The first is read at the end too.
    """
    first = max((until + offset) / 256, min(2 * offset, (until + 2 * offset) / 2), offset + 2)
    times = np.maximum(np.rint(np.geomspace(first, until + offset, 5) - offset), np.arange(2, 7)).astype(int).tolist()
    return [*times[:3], times[4]], times[2:]


def displaced_twins(
    start: Callable[[], Runs], random: bool, seed: np.random.SeedSequence, until: int, offset: float, workers: Workers
) -> tuple[Twins, Twins] | None:
    episodes = []
    ensemble = start()
    for times in twin_times(until, offset):
        if ensemble.n > times[0] // 2:
            ensemble = start()
        history = _history(ensemble, times[0], workers)
        displacement = _displacement(history, random, seed)
        if not displacement:
            return None
        episodes.append(_follow(ensemble, displacement, times, workers))
    return episodes[0], episodes[1]


def _history(ensemble: Runs, until: int, workers: Workers) -> dict[str, np.ndarray]:
    """Each float field at several steps of the last octave, with shape (snapshots, runs, coordinates)."""
    names, snapshots = ensemble.float_fields, []
    for n in np.unique(np.linspace(until // 2, until, _SNAPSHOTS).astype(int)).tolist():
        ensemble.advance([n], workers)
        snapshots.append({name: ensemble[name].reshape(RUNS, -1) for name in names})
    return {name: np.stack([snapshot[name] for snapshot in snapshots]) for name in names}


def _varies_continuously(history: np.ndarray, random: bool) -> bool:
    """Counters, clocks and the states of a Markov chain never forget a displacement, and are not meant to."""
    if not np.all(np.isfinite(history)) or np.all(history == np.rint(history)) or np.all(history == history[0]):
        return False
    return not random or bool(np.ptp(history, 1).any() and len(np.unique(history)) > RUNS)


def _displacement(history: dict[str, np.ndarray], random: bool, seed: np.random.SeedSequence) -> dict[str, np.ndarray]:
    """As large as the last octave's movement, and spread evenly over the directions in which the process moves at all.

    A direction that the noise barely reaches gets its full share, which exposes a hidden slow mode. One in which the
    process never moves gets none, so a table stays consistent with its running mean.
    """
    history = {name: states for name, states in history.items() if _varies_continuously(states, random)}
    if not history or sum(states.shape[2] for states in history.values()) > _LARGEST_STATE:
        return {}
    scales = np.concatenate([np.full(s.shape[2], np.sqrt(np.mean((s - s[0]) ** 2))) for s in history.values()])
    states = np.concatenate(list(history.values()), 2)
    if not np.all((scales > 0) & np.isfinite(scales)):
        return {}
    _, strengths, directions = np.linalg.svd(
        (np.diff(states, axis=0) / scales).reshape(-1, len(scales)), full_matrices=False
    )
    span = directions[strengths > 1e-7 * strengths[0]]
    push = np.random.default_rng(seed).standard_normal((RUNS, len(scales))) @ span.T @ span * scales
    # What has always been positive, such as a second moment, must stay so.
    room = np.where(np.all(states > 0, (0, 1)), states[-1] / (2 * abs(push) + 1e-300), np.inf)
    push *= np.minimum(1, room.min(1, keepdims=True))
    return dict(zip(history, np.split(push, np.cumsum([s.shape[2] for s in history.values()])[:-1], 1), strict=True))


def _follow(ensemble: Runs, displacement: dict[str, np.ndarray], times: list[int], workers: Workers) -> Twins:
    triple = ensemble.repeated(3)
    for name, push in displacement.items():
        triple[name] = triple[name].reshape(3 * RUNS, -1) + np.concatenate([0 * push, push, -push])
    metrics, separations = [], []
    for n in times:
        (reports,) = triple.advance([n], workers).values()
        metrics.append(reports.reshape(3, RUNS, -1).mean(2))
        gaps = [
            np.diff(triple[name].reshape(3, RUNS, -1)[1:], axis=0)[0] / push.std()
            for name, push in displacement.items()
        ]
        separations.append(np.linalg.norm(np.concatenate(gaps, 1), axis=1))
    plain, plus, minus = np.stack(metrics, 1)
    return Twins(np.array(times), plain, plus, minus, np.stack(separations))
