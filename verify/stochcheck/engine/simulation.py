"""An ensemble without a law."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Literal

import numpy as np

from stochcheck.engine.ensemble import Compiled, Ensemble
from stochcheck.engine.plain import plain_runs
from stochcheck.engine.probes import Probed
from stochcheck.engine.process import Process
from stochcheck.errors import StochcheckError, whole_number


@dataclass(frozen=True)
class Simulation:
    """`final.x` is the field x after the last step, with shape (runs, *x.shape)."""

    final: SimpleNamespace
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
    if backend == "python":
        states = list(plain_runs(process, np.random.SeedSequence(seed), runs, steps))
        final = {name: np.array([getattr(s, name) for s in states]) for name in process.fields}
    elif backend == "compiled":
        ensemble = Ensemble(Compiled(Probed(process, {})), np.random.SeedSequence(seed), range(runs))
        ensemble.advance([steps], threads)
        final = {name: ensemble[name] for name in process.fields}
    else:
        raise StochcheckError(f"backend must be 'compiled' or 'python', not {backend!r}")
    return Simulation(SimpleNamespace(**final), steps, runs, seed)
