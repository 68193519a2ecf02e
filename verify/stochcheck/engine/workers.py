"""Where blocks of runs are advanced: on this machine's threads, or on a cluster."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from stochcheck.engine.codegen.jit import kernel_for
from stochcheck.engine.graph import Program

_TASKS_PER_WORKER = 2
_WORTH_A_THREAD = 200_000  # numbers computed: below this, a second thread costs more than it saves
_WORTH_A_CLUSTER = 50_000_000


class Cluster(Protocol):
    @property
    def size(self) -> int: ...

    def map(self, function: Callable[[Any], Any], jobs: Sequence[Any]) -> list[Any]: ...


Workers = int | Cluster | None  # a number of threads, a cluster, or every core


class Done(NamedTuple):
    state: np.ndarray
    reports: list[np.ndarray]  # for each output, of shape (checkpoints, blocks, lanes, slots)
    fault: tuple[int, int, int] | None  # the step, the run within the job, and the check that failed
    effort: int


@dataclass
class Job:
    """Plain data, so it can be sent to another machine: the user's Python is not needed to run it."""

    program: Program
    state: np.ndarray
    runs: int
    steps: Sequence[int]  # where the runs are now, and then each checkpoint
    mirror: bool
    outputs: Sequence[slice]

    @property
    def lanes(self) -> int:
        return self.state.shape[-1]

    def run(self, stop: np.ndarray | None = None, observe: bool = True) -> Done:
        """Changes the state in place."""
        kernel, stop = kernel_for(self.program, self.lanes), np.zeros(1, np.int64) if stop is None else stop
        state = self.state if self.state.flags.writeable else self.state.copy()
        scratch, tally = aligned(kernel.scratch_size), np.zeros(4, np.int64)
        pointers = [array.ctypes.data for array in (state, self.program.constant_values, scratch, stop, tally)]
        reports = [
            np.empty((len(self.steps) - 1, len(state), self.lanes, slots.stop - slots.start)) for slots in self.outputs
        ]
        for row, (done, until) in enumerate(pairwise(self.steps)):
            kernel.call(*pointers, self.runs, done, until, self.mirror, observe)
            if tally[0]:
                stop[0] = 1
                return Done(state, reports, (int(tally[1]), int(tally[2]), int(tally[0]) - 1), 0)
            for report, slots in zip(reports, self.outputs, strict=True):
                report[row] = state[:, slots].swapaxes(1, 2)
        return Done(state, reports, None, int(tally[3]))

    def split(self, parts: int) -> list[Job]:
        edges = np.linspace(0, len(self.state), min(parts, len(self.state)) + 1).astype(int).tolist()
        return [
            Job(
                self.program,
                self.state[a:b],
                min(self.runs, b * self.lanes) - a * self.lanes,
                self.steps,
                self.mirror,
                self.outputs,
            )
            for a, b in pairwise(edges)
        ]


def _run_a_copy(job: Job) -> Done:
    """A cluster may run a job twice, after losing a worker, so its input must stay as it was."""
    job = job.split(1)[0]
    job.state = job.state.copy()
    return job.run()


def spread(job: Job, workers: Workers) -> list[Done]:
    """The job's parts, in order. Runs are independent, so how they are split never changes a bit."""
    size = job.state.size * (job.steps[-1] - job.steps[0])
    if not isinstance(workers, int | None) and size > _WORTH_A_CLUSTER:
        parts = job.split(workers.size * _TASKS_PER_WORKER)
        results = workers.map(_run_a_copy, parts)
        for part, done in zip(parts, results, strict=True):
            part.state[:] = done.state
        return results
    threads = (workers if isinstance(workers, int) else all_cores()) if size > _WORTH_A_THREAD else 1
    kernel_for(job.program, job.lanes)
    stop = np.zeros(1, np.int64)
    # The main thread only waits, so that Ctrl-C reaches it at once.
    with ThreadPoolExecutor(threads) as pool:
        try:
            tasks = [
                pool.submit(part.run, stop) for part in job.split(threads * _TASKS_PER_WORKER if threads > 1 else 1)
            ]
            while wait(tasks, timeout=0.2).not_done:
                pass
        finally:
            stop[0] = 1
    return [task.result() for task in tasks]


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def aligned(size: int) -> np.ndarray:
    """Doubles that start on a cache line, so that no vector straddles two."""
    memory = np.empty(size + 8)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + size]
