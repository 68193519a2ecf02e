"""The plain run: a step on a SimpleNamespace and a real Generator. It defines what a step means."""

from collections.abc import Iterator
from types import SimpleNamespace

import numpy as np

from stochcheck.engine.process import Process, child
from stochcheck.errors import StepError, near_matches


def plain_runs(process: Process, seed: np.random.SeedSequence, runs: int, steps: int) -> Iterator[SimpleNamespace]:
    """Each run's last state. A step's own exceptions pass through, traceback and all, for the debugger."""
    random = process.random_starts(seed, range(runs))
    for run in range(runs):
        starts = process.example | {name: values[run] for name, values in random.items()}
        s = SimpleNamespace(**{name: np.array(start)[()] for name, start in starts.items()})
        rng = np.random.Generator(np.random.SFC64(child(seed, 2, run)))
        for n in range(1, steps + 1):
            process.step(s, n, rng)
            for name, value in vars(s).items():
                if name not in starts:
                    raise StepError(f"s has no field {name!r}\n  at {process.where}\n  {near_matches(name, starts)}")
                if np.shape(value) != starts[name].shape:
                    raise StepError(
                        f"s.{name} starts with shape {starts[name].shape} and has shape {np.shape(value)} after step {n}"
                        f"\n  at {process.where}\n  A field keeps its shape."
                    )
        yield s
