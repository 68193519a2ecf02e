"""The runs of a compiled process."""

from __future__ import annotations

import copy
import hashlib
import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from stochcheck.engine.codegen.kernel import field_slots
from stochcheck.engine.codegen.streams import WORDS, seed_streams
from stochcheck.engine.graph import EXACT_INTEGERS, Kind, Node
from stochcheck.engine.probes import Probed
from stochcheck.engine.process import child
from stochcheck.engine.tracing.program import trace_program
from stochcheck.engine.workers import Done, Job, Workers, aligned, spread
from stochcheck.errors import StepError

LANES = 16  # runs in a block: two AVX-512 registers or four AVX2 ones, which hides the latency of a step's chain


class Compiled:
    """A process and its probes, ready to run. `per_run` names fields that will be set from outside."""

    def __init__(self, probed: Probed, per_run: Sequence[str] = ()) -> None:
        process = probed.process
        self.probed = probed
        varying = process.random_fields | set(per_run) | (probed.starts.keys() - process.fields.keys())
        self.program = trace_program(probed.step, probed.observe, probed.starts, varying, process.where)
        first, self.slots = field_slots(self.program)
        self.slots_of = {
            name: slice(first[cell], first[cell] + math.prod(cell.shape)) for name, cell in self.program.fields.items()
        }
        self.outputs = {name: self.slots_of[probed.output(name)] for name in probed.probes}
        self.draws = any(isinstance(each, Node) and each.op == "draw" for each in self.program.statements)

    @cached_property
    def digest(self) -> bytes:
        """Of all that decides a run but its seed and its random starts."""
        starts = [self.probed.starts[name].astype(float).tobytes() for name in self.program.fields]
        return hashlib.sha256(
            b"".join([self.program.structure.encode(), self.program.constant_values.tobytes(), *starts])
        ).digest()

    @property
    def footprint(self) -> tuple[int, int]:
        return self.slots, sum(slots.stop - slots.start for slots in self.outputs.values())


class Ensemble:
    """The state of some runs, all at step `n`."""

    def __init__(self, compiled: Compiled, seed: np.random.SeedSequence, runs: range, mirror: bool = False) -> None:
        self.compiled, self.runs, self.mirror, self.n = compiled, runs, mirror, 0
        self.effort = 0.0  # spent on each run so far, in additions
        self._lanes = lanes = LANES // 2 if len(runs) <= LANES // 2 else LANES  # idle lanes cost as much as busy ones
        blocks = -(-len(runs) // lanes)
        self._state = aligned(blocks * compiled.slots * lanes).reshape(blocks, compiled.slots, lanes)
        words = seed_streams(child(seed, 0), np.arange(blocks * lanes) + runs.start)
        self._state[:, :WORDS] = words.view(float).reshape(WORDS, blocks, lanes).swapaxes(0, 1)
        random = compiled.probed.process.random_starts(seed, runs)
        for name, slots in compiled.slots_of.items():
            if name in random:
                self[name] = random[name]
            else:
                self._state[:, slots] = compiled.probed.starts[name].reshape(-1, 1)

    @property
    def float_fields(self) -> list[str]:
        cells = self.compiled.program.fields
        return [
            name for name in self.compiled.probed.process.fields if name in cells and cells[name].kind is Kind.FLOAT
        ]

    def __getitem__(self, name: str) -> np.ndarray:
        """A field, of shape (runs, *shape)."""
        cell = self.compiled.program.fields.get(name)
        if cell is None:
            shared = self.compiled.probed.starts[name]
            return np.broadcast_to(shared, (len(self.runs), *shared.shape))
        by_block = self._state[:, self.compiled.slots_of[name]].swapaxes(1, 2).copy()
        by_run = by_block.reshape(len(by_block) * self._lanes, *cell.shape)[: len(self.runs)]
        # 2**-k and n**5 are integers to the tracer, but not to int64.
        fits = cell.kind is not Kind.FLOAT and np.all((abs(by_run) <= EXACT_INTEGERS) & (by_run == np.floor(by_run)))
        return by_run.astype(cell.kind.dtype) if fits else by_run

    def __setitem__(self, name: str, values: np.ndarray) -> None:
        blocks, _, lanes = self._state.shape
        padded = values if len(values) == blocks * lanes else values[np.arange(blocks * lanes) % len(values)]
        self._state[:, self.compiled.slots_of[name]] = padded.reshape(blocks, lanes, -1).swapaxes(1, 2)

    def repeated(self, times: int) -> Ensemble:
        """Copies of these runs, end to end, that will all see the same draws. The runs must fill whole blocks."""
        copies = copy.copy(self)
        copies.runs = range(times * len(self.runs))
        copies._state = aligned(times * self._state.size).reshape(-1, *self._state.shape[1:])
        copies._state[:] = np.tile(self._state, (times, 1, 1))
        return copies

    def advance(self, checkpoints: Sequence[int], workers: Workers = None) -> dict[str, np.ndarray]:
        """Step on through the checkpoints. Each probe's reports have shape (checkpoints, runs, *shape)."""
        outputs = self.compiled.outputs
        parts = spread(self._job(checkpoints, list(outputs.values())), workers)
        self._finish(parts, checkpoints[-1])
        reports = {}
        for number, name in enumerate(outputs):
            shape = self.compiled.program.fields[self.compiled.probed.output(name)].shape
            joined = np.concatenate([part.reports[number] for part in parts], 1)
            by_run = joined.reshape(len(checkpoints), len(self._state) * self._lanes, *shape)
            reports[name] = by_run[:, : len(self.runs)]
        return reports

    def step_once(self) -> None:
        """On this thread, and with no checkpoint: for a caller that has work of its own between steps."""
        self._finish([self._job([self.n + 1], []).run(observe=False)], self.n + 1)

    def _job(self, checkpoints: Sequence[int], outputs: list[slice]) -> Job:
        return Job(self.compiled.program, self._state, len(self.runs), [self.n, *checkpoints], self.mirror, outputs)

    def _finish(self, parts: list[Done], n: int) -> None:
        first_run = self.runs.start
        for part in parts:
            if part.fault:
                step, run, check = part.fault
                raise StepError(
                    f"at step {step} of run {first_run + run}, {self.compiled.program.checks[check].message}"
                )
            first_run += len(part.state) * self._lanes
        self.n, self.effort = n, self.effort + sum(part.effort for part in parts) / len(self._state)
