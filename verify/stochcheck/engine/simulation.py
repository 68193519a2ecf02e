"""An ensemble without a law."""

from collections.abc import Iterable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Literal

import numpy as np

from stochcheck.engine.ensemble import Compiled, Ensemble
from stochcheck.engine.plain import plain_run
from stochcheck.engine.probes import Probed
from stochcheck.engine.process import Process
from stochcheck.errors import StochcheckError, whole_number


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
        states = [{name: np.array([s[name] for s in each]) for name in process.fields} for each in zip(*paths, strict=True)]
    elif backend == "compiled":
        ensemble = Ensemble(Compiled(Probed(process, {})), np.random.SeedSequence(seed), range(runs))
        states = []
        for stop in stops:
            ensemble.advance([stop], threads)
            states.append({name: ensemble[name] for name in process.fields})
    else:
        raise StochcheckError(f"backend must be 'compiled' or 'python', not {backend!r}")
    saved = {name: np.array([state[name] for state in states[:-1]]) for name in process.fields}
    return Simulation(SimpleNamespace(**states[-1]), SimpleNamespace(**saved), steps, runs, seed)
