"""A stochastic recursion: a step, and where it starts."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from stochcheck.engine.graph import EXACT_INTEGERS, Kind
from stochcheck.errors import StochcheckError, code_line
from stochcheck.fingerprint import fingerprint

if TYPE_CHECKING:
    from stochcheck.engine.sampling import Recording, Sampler
    from stochcheck.engine.workers import Workers

Step = Callable[[Any, Any, Any], object]
_RUNS_PER_GENERATOR = 64  # making a Generator costs more than most starts do


class Process:
    """`step(s, n, rng)` is plain NumPy for one run, for n = 1, 2, …. It reads and assigns the fields of `s`.

    Each keyword is a field and its starting value: a number, an array, or `lambda rng: …` for a random start.

    >>> def step(s, n, rng):
    ...     s.x = s.x - (s.x + rng.standard_normal(3)) / n
    >>> Process(step, x=np.ones(3))
    Process(step, x: (3,))
    """

    def __init__(self, step: Step, /, **fields: Any) -> None:
        try:
            if inspect.signature(step).bind("s", "n", "rng").arguments.get("rng", "rng") != "rng":
                raise TypeError
        except TypeError:
            raise StochcheckError("sc.Process needs a function step(s, n, rng) as its first argument") from None
        if not fields:
            raise StochcheckError("sc.Process needs at least one field, as in sc.Process(step, x=np.zeros(3))")
        if hidden := [name for name in fields if name.startswith("_")]:
            raise StochcheckError(f"rename the field {hidden[0]}: a leading underscore is kept for the harness")
        self.step = step
        self.fields = {name: start if callable(start) else _as_field(name, start) for name, start in fields.items()}
        self.random_fields = {name for name, start in fields.items() if callable(start)}
        self.example = self.fields | self._draw_start(np.random.default_rng(0))
        for name, again in self._draw_start(np.random.default_rng(0)).items():
            if again.tobytes() != self.example[name].tobytes():
                raise StochcheckError(f"the start of {name} differs under the same seed. Draw from its `rng` alone")

    def __repr__(self) -> str:
        shapes = ", ".join(f"{name}: {start.shape}" for name, start in self.example.items())
        return f"Process({getattr(self.step, '__name__', 'step')}, {shapes})"

    @property
    def where(self) -> str:
        return code_line(inspect.unwrap(self.step).__code__) if hasattr(self.step, "__code__") else repr(self.step)

    def tracking(self, update: Callable[[Any, Any, Any], object], /, **fields: Any) -> Process:
        """The same process with more fields, which `update(before, s, n)` assigns after each step."""
        from stochcheck.engine.probes import ReadOnly

        if taken := fields.keys() & self.fields.keys():
            raise StochcheckError(f"the process already has a field {taken.pop()}")

        def step(s: Any, n: Any, rng: Any) -> None:
            before = ReadOnly(s, [*self.fields, *fields])
            self.step(s, n, rng)
            update(before, s, n)

        return Process(functools.wraps(self.step)(step), **self.fields, **fields)

    def sampler(self, recording: Recording, seed: np.random.SeedSequence, workers: Workers) -> Sampler:
        from stochcheck.engine.sampler import ProcessSampler

        return ProcessSampler(self, recording, seed, workers)

    def random_starts(self, seed: np.random.SeedSequence, runs: range) -> Mapping[str, np.ndarray]:
        """The random fields of some runs. A run's start depends only on the seed and its index."""
        if not self.random_fields:
            return {}
        first = runs.start - runs.start % _RUNS_PER_GENERATOR
        starts = []
        for run in range(first, runs.stop):
            if run % _RUNS_PER_GENERATOR == 0:
                rng = np.random.default_rng(child(seed, 1, run))
            starts.append(self._draw_start(rng))
        for name in self.random_fields:
            if any(start[name].shape != self.example[name].shape for start in starts):
                raise StochcheckError(f"the random start of {name} must have the same shape in every run")
        return {name: np.stack([start[name] for start in starts[runs.start - first :]]) for name in self.random_fields}

    def start_digest(self, seed: np.random.SeedSequence) -> bytes:
        """Tells random starts apart: by what they are made of, and by their first few draws."""
        starts = self.random_starts(seed, range(_RUNS_PER_GENERATOR))
        return fingerprint([(self.fields[name], starts[name]) for name in sorted(starts)])

    def _draw_start(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        return {name: _as_field(name, start(rng)) for name, start in self.fields.items() if callable(start)}


def child(seed: np.random.SeedSequence, *key: int) -> np.random.SeedSequence:
    """An independent seed that depends only on `seed` and `key`."""
    return np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, *key))


def _as_field(name: str, value: Any) -> np.ndarray:
    array = np.asarray(value)
    kind = Kind.of(array)
    if kind is None or isinstance(value, np.ma.MaskedArray):
        raise StochcheckError(f"the field {name} must start as a real number or an array of them, not {value!r:.60}")
    if kind is Kind.INT and np.any(np.abs(array) > EXACT_INTEGERS):
        raise StochcheckError(f"the field {name} starts with an integer beyond 2**53. Use a float")
    return np.array(array, kind.dtype)
