"""The plain run: a step on a SimpleNamespace and a real Generator. It defines what a step means."""

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np

from stochcheck.engine.process import Process, child
from stochcheck.errors import StepError, near_matches


def plain_run(
    process: Process, seed: np.random.SeedSequence, run: int, stops: Sequence[int]
) -> list[dict[str, np.ndarray]]:
    """One run's fields after each of `stops`. A step's own exceptions pass through, traceback and all."""
    starts = process.example | {
        name: values[0] for name, values in process.random_starts(seed, range(run, run + 1)).items()
    }
    s = SimpleNamespace(**{name: np.array(start)[()] for name, start in starts.items()})
    rng = np.random.Generator(np.random.SFC64(child(seed, 2, run)))
    states = []
    for done, stop in zip([0, *stops], stops, strict=False):
        for n in range(done + 1, stop + 1):
            process.step(s, n, rng)
            for name, value in vars(s).items():
                if name not in starts:
                    raise StepError(f"s has no field {name!r}\n  at {process.where}\n  {near_matches(name, starts)}")
                if np.shape(value) != starts[name].shape:
                    raise StepError(
                        f"s.{name} starts with shape {starts[name].shape} and has shape {np.shape(value)} after "
                        f"step {n}"
                        f"\n  at {process.where}\n  A field keeps its shape."
                    )
        states.append({name: np.array(value) for name, value in vars(s).items()})
    return states
