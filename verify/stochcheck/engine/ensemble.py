"""Runs of a compiled process, advanced in blocks on threads."""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from stochcheck.engine.codegen.ir import LANES
from stochcheck.engine.codegen.jit import kernel_for
from stochcheck.engine.codegen.kernel import field_slots
from stochcheck.engine.codegen.streams import WORDS, seed_streams
from stochcheck.engine.graph import EXACT_INTEGERS, Kind, Node
from stochcheck.engine.probes import Probed
from stochcheck.engine.process import child
from stochcheck.engine.tracing.program import trace_program
from stochcheck.errors import StepError

_TASKS_PER_THREAD = 2
_WORTH_A_THREAD = 200_000  # numbers computed: below this, starting threads costs more than they save


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Compiled:
    """A process and its probes, ready to run."""

    def __init__(self, probed: Probed) -> None:
        process = probed.process
        self.probed = probed
        per_run = process.random_fields | (probed.starts.keys() - process.fields.keys())
        self.program = trace_program(probed.step, probed.observe, probed.starts, per_run, process.where)
        self.first_slot, self.slots = field_slots(self.program)
        self.draws = any(isinstance(each, Node) and each.op == "draw" for each in self.program.statements)


class Ensemble:
    """The state of some runs, all at step `n`."""

    def __init__(self, compiled: Compiled, seed: np.random.SeedSequence, runs: range, mirror: bool = False) -> None:
        self.compiled, self.runs, self.mirror, self.n = compiled, runs, mirror, 0
        self.effort = 0.0  # spent on each run so far, in additions
        blocks = -(-len(runs) // LANES)
        self._state = _aligned(blocks * compiled.slots * LANES).reshape(blocks, compiled.slots, LANES)
        words = seed_streams(child(seed, 0), np.arange(blocks * LANES) + runs.start)
        self._state[:, :WORDS] = words.view(float).reshape(WORDS, blocks, LANES).swapaxes(0, 1)
        random = compiled.probed.process.random_starts(seed, runs)
        for name in compiled.program.fields:
            if name in random:
                self[name] = random[name]
            else:
                self._slots(name)[:] = compiled.probed.starts[name].reshape(-1, 1)

    def _slots(self, name: str) -> np.ndarray:
        cell = self.compiled.program.fields[name]
        first = self.compiled.first_slot[cell]
        return self._state[:, first : first + math.prod(cell.shape)]

    def __getitem__(self, name: str) -> np.ndarray:
        """A field, of shape (runs, *shape)."""
        cell = self.compiled.program.fields.get(name)
        if cell is None:
            shared = self.compiled.probed.starts[name]
            return np.broadcast_to(shared, (len(self.runs), *shared.shape))
        by_run = self._slots(name).swapaxes(1, 2).copy().reshape(len(self._state) * LANES, *cell.shape)[: len(self.runs)]
        # 2**-k and n**5 are integers to the tracer, but not to int64.
        fits = cell.kind is not Kind.FLOAT and np.all((abs(by_run) <= EXACT_INTEGERS) & (by_run == np.floor(by_run)))
        return by_run.astype(cell.kind.dtype) if fits else by_run

    def __setitem__(self, name: str, values: np.ndarray) -> None:
        slots = self._slots(name)
        padded = values[np.arange(len(slots) * LANES) % len(values)]
        slots[:] = padded.reshape(len(slots), LANES, -1).swapaxes(1, 2)

    def repeated(self, times: int) -> Ensemble:
        """Copies of these runs, end to end, that will all see the same draws. The runs must fill whole blocks."""
        copies = copy.copy(self)
        copies.runs = range(times * len(self.runs))
        copies._state = _aligned(times * self._state.size).reshape(-1, *self._state.shape[1:])
        copies._state[:] = np.tile(self._state, (times, 1, 1))
        return copies

    def advance(self, checkpoints: Sequence[int], threads: int | None = None) -> dict[str, np.ndarray]:
        """Step on through the checkpoints. Each probe's reports have shape (checkpoints, runs, *shape)."""
        program, probed, blocks = self.compiled.program, self.compiled.probed, len(self._state)
        kernel, constants = kernel_for(program), program.constant_values
        outputs = {name: self._slots(probed.output(name)) for name in probed.probes}
        reports = {name: np.empty((len(checkpoints), blocks, LANES, slots.shape[1])) for name, slots in outputs.items()}
        stop, tallies = np.zeros(1, np.int64), []

        def work(first: int, last: int) -> tuple[int, int, str] | None:
            scratch, tally = _aligned(kernel.scratch_size), np.zeros(4, np.int64)
            tallies.append(tally)
            pointers = [array.ctypes.data for array in (self._state[first], constants, scratch, stop, tally)]
            runs = min(len(self.runs), last * LANES) - first * LANES
            for row, (done, until) in enumerate(zip([self.n, *checkpoints], checkpoints, strict=False)):
                kernel.call(*pointers, runs, done, until, self.mirror)
                if tally[0]:
                    stop[0] = 1
                    return tally[1], self.runs[first * LANES + tally[2]], program.checks[tally[0] - 1].message
                for name, slots in outputs.items():
                    reports[name][row, first:last] = slots[first:last].swapaxes(1, 2)
            return None

        size = self._state.size * (checkpoints[-1] - self.n)
        workers = min(threads or all_cores(), blocks) if size > _WORTH_A_THREAD else 1
        edges = np.linspace(0, blocks, min(blocks, workers * _TASKS_PER_THREAD if workers > 1 else 1) + 1).astype(int)
        # The main thread only waits, so that Ctrl-C reaches it at once.
        with ThreadPoolExecutor(workers) as pool:
            try:
                tasks = [pool.submit(work, int(a), int(b)) for a, b in zip(edges, edges[1:], strict=False)]
                while wait(tasks, timeout=0.2).not_done:
                    pass
            finally:
                stop[0] = 1
        if faults := [fault for task in tasks if (fault := task.result())]:
            n, run, message = min(faults)
            raise StepError(f"at step {n} of run {run}, {message}")
        self.n = checkpoints[-1]
        self.effort += sum(int(tally[3]) for tally in tallies) / blocks
        shapes = {name: program.fields[probed.output(name)].shape for name in reports}
        return {
            name: values.reshape(len(checkpoints), blocks * LANES, *shapes[name])[:, : len(self.runs)]
            for name, values in reports.items()
        }


def _aligned(size: int) -> np.ndarray:
    """Doubles that start on a cache line, so that no vector straddles two."""
    memory = np.zeros(size + 8)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + size]
