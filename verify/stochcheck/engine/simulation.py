"""An ensemble without a law."""

from collections.abc import Iterable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Literal

import numpy as np
import psutil

from stochcheck.engine.ensemble import LANES, Compiled, Ensemble
from stochcheck.engine.plain import plain_run
from stochcheck.engine.probes import Probed
from stochcheck.engine.process import Process
from stochcheck.engine.workers import all_cores
from stochcheck.errors import StochcheckError, whole_number

_CHUNK = 2**21  # numbers of state that are worked on at a time


@dataclass(frozen=True)
class Simulation:
    """`final.x` is the field x after the last step, with shape (runs, *x.shape).

    `saved.x` is the field after each of the steps in `save_at`, with shape (len(save_at), runs, *x.shape).
    """

    final: SimpleNamespace
    saved: SimpleNamespace
    steps: int
    runs: int
    seed: int


def simulate(
    process: Process,
    *,
    steps: int,
    runs: int = 1,
    seed: int = 0,
    threads: int | None = None,
    save_at: Iterable[int] = (),
    backend: Literal["compiled", "python"] = "compiled",
) -> Simulation:
    """Take independent runs through `steps` steps, on every core unless `threads` says otherwise.

    The same seed gives the same bits for any number of threads. `backend="python"` calls the step itself, so that
    `print` and `breakpoint` work; its draws have the same distributions, but other values.
    """
    if not isinstance(process, Process):
        raise StochcheckError(f"sc.simulate needs an sc.Process, not {type(process).__name__}")
    steps, runs, seed = whole_number("steps", steps, 0), whole_number("runs", runs, 1), whole_number("seed", seed, 0)
    threads = None if threads is None else whole_number("threads", threads, 1)
    stops = [*(whole_number("a step in save_at", n, 0) for n in save_at), steps]
    if stops != sorted(stops):
        raise StochcheckError(f"save_at must be in increasing order, and end by step {steps}")
    if backend == "python":
        paths = [plain_run(process, np.random.SeedSequence(seed), run, stops) for run in range(runs)]
        states = [
            {name: np.array([s[name] for s in each]) for name in process.fields} for each in zip(*paths, strict=True)
        ]
    elif backend == "compiled":
        states = _compiled_states(process, np.random.SeedSequence(seed), runs, stops, threads)
    else:
        raise StochcheckError(f"backend must be 'compiled' or 'python', not {backend!r}")
    saved = {name: _stacked([state[name] for state in states[:-1]]) for name in process.fields}
    return Simulation(SimpleNamespace(**states[-1]), SimpleNamespace(**saved), steps, runs, seed)


def _stacked(states: list[np.ndarray]) -> np.ndarray:
    if states and len(states[0]) > 1 and states[0].strides[0] == 0:  # shared data stays stored once
        return np.broadcast_to(states[0], (len(states), *states[0].shape))
    return np.array(states)


def _compiled_states(
    process: Process, seed: np.random.SeedSequence, runs: int, stops: list[int], threads: int | None
) -> list[dict[str, np.ndarray]]:
    compiled = Compiled(Probed(process, {}))
    needed, limit = 8 * runs * compiled.slots * (2 * len(stops) - 1), _memory_limit()
    if needed > limit:
        raise StochcheckError(
            f"the result would take {needed / 1e9:,.1f} GB, and the limit is {limit / 1e9:,.1f} GB, half of the "
            f"memory here. "
            "Use fewer runs, or a law, which keeps only its metric"
        )
    chunk = max(_CHUNK // compiled.slots // LANES, 4 * (threads or all_cores())) * LANES
    states: list[dict[str, np.ndarray]] = [{} for _ in stops]
    for first in range(0, runs, chunk):
        ensemble = Ensemble(compiled, seed, range(first, min(first + chunk, runs)))
        for state, stop in zip(states, stops, strict=True):
            ensemble.advance([stop], threads)
            for name in process.fields:
                values = ensemble[name]
                if len(values) == runs or name not in compiled.slots_of:
                    state[name] = (
                        values if len(values) == runs else np.broadcast_to(values[0], (runs, *values.shape[1:]))
                    )
                    continue
                whole = state[name] if first else np.empty((runs, *values.shape[1:]), values.dtype)
                state[name] = whole.astype(np.result_type(whole, values), copy=False)
                state[name][first : first + chunk] = values
    return states


def _memory_limit() -> int:
    capped = psutil.Process().rlimit(psutil.RLIMIT_AS)[0] if hasattr(psutil, "RLIMIT_AS") else -1
    return int(min(psutil.virtual_memory().total, capped if capped > 0 else np.inf) // 2)
