"""One step from frozen states, taken again and again, in search of the state where an expectation is worst."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from stochcheck.engine.ensemble import Compiled, Ensemble
from stochcheck.engine.interpreter import TooLong
from stochcheck.engine.probes import At, Metric, Probed, ReadOnly, measure
from stochcheck.engine.process import Process, child
from stochcheck.engine.reading.kicks import CHANCES, extreme_moves, largest_moves
from stochcheck.engine.reading.poles import has_a_pole
from stochcheck.engine.reading.round_off import round_off
from stochcheck.engine.reading.step import WATCHED, WatchedStep
from stochcheck.engine.sampling import Recording, Samples
from stochcheck.engine.workers import Workers

FINALISTS = 8
_COPIES = 256  # of each finalist: their averages are its independent samples
_STATES_KICKED, _KICKING_WORK = 128, 1e7
_RARE = 2.0 ** -np.arange(12, 41, 4)  # chances that the screening does not meet
_FIRST_DRAWS = 32  # mirrored pairs


@dataclass(frozen=True)
class FrozenStates:
    """The states are the process's random starts. `value` is read after step `n`, and `bound` before it."""

    process: Process
    value: Metric
    bound: Metric
    n: int

    def sampler(self, recording: Recording, seed: np.random.SeedSequence, workers: Workers) -> _Search:
        return _Search(self, child(seed, recording.stream), workers)


class _Search:
    """`sample(states, draws)` keeps the worst quarter of the states for four times the draws, until a few are left.

    Those are measured afresh, because the draws that picked them flatter them.
    """

    deterministic, first_steps = False, 2**62

    def __init__(self, frozen: FrozenStates, seed: np.random.SeedSequence, workers: Workers) -> None:
        self._process, self._seed, self._workers = frozen.process, seed, workers
        names = list(self._process.fields)

        def try_and_undo(s: Any, _: Any, rng: Any) -> None:
            before = ReadOnly(s, names)
            frozen.process.step(s, frozen.n, rng)
            value = measure(frozen.value, ReadOnly(s, names), frozen.n)
            s.frozen_before = 1.0 * measure(frozen.value, before, frozen.n)
            s.frozen_bound = 1.0 * measure(frozen.bound, before, frozen.n)
            # Sums of the excess keep the digits that sums of the value would lose.
            s.frozen_sums += np.stack([value - s.frozen_bound, abs(value), abs(value - s.frozen_before)])
            for name in self._changing:
                setattr(s, name, getattr(before, name))

        self._changing = list(Compiled(Probed(self._process, {})).program.fields)
        starts = self._process.example
        trial = Process(try_and_undo, **starts, frozen_sums=np.zeros(3), frozen_before=0.0, frozen_bound=0.0)
        self._compiled = Compiled(Probed(trial, {}), per_run=sorted(self._process.random_fields))
        self._frozen, self._finalists = frozen, dict[int, Any]()

    footprint = property(lambda self: (self._compiled.slots, 0))
    identity = property(
        lambda self: (
            self._compiled.digest,
            self._process.start_digest(self._seed),
            self._seed.entropy,
            self._seed.spawn_key,
        )
    )

    @cached_property
    def cost(self) -> float:
        # Of states × draws, only about this share is ever simulated.
        return self._process.sampler(Recording(self._process, {}, also=(1,)), self._seed, 1).cost / 256

    def _measure(self, states: dict[str, np.ndarray], count: int, draws: int, stage: int) -> dict[str, np.ndarray]:
        """At each state: the value's mean, size and change over mirrored draws; and it and the bound beforehand."""
        sums = np.zeros((count, 3))
        for mirror in (False, True):
            ensemble = Ensemble(self._compiled, child(self._seed, 5, stage), range(count), mirror)
            for name, values in states.items():
                ensemble[name] = values
            ensemble.advance([draws], self._workers)
            sums += ensemble["frozen_sums"]
        (excess, size, change), bound = sums.T / (2 * draws), ensemble["frozen_bound"]
        return {
            "mean": bound + excess,
            "size": size,
            "change": change,
            "bound": bound,
            "before": ensemble["frozen_before"],
        }

    def _screen(self, runs: int) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """The worst states; and what is known of the search and of those states before they are measured."""
        states = dict(self._process.random_starts(self._seed, range(runs)))
        count, draws, stage = runs if states else 1, _FIRST_DRAWS, 1
        screened, riskiest = np.zeros(count), self._riskiest(states) if count > FINALISTS else {}
        while count > FINALISTS:
            found = self._measure(states, count, draws, stage)
            scale = np.minimum(
                abs(found["bound"] - found["before"]) + found["change"], abs(found["bound"]) + found["size"]
            )
            excess = np.nan_to_num((found["mean"] - found["bound"]) / (scale + np.finfo(float).tiny), nan=np.inf)
            screened = excess if stage == 1 else screened
            count, draws, stage = max(count // 4, FINALISTS), draws * 4, stage + 1
            worst = np.argsort(-excess, kind="stable")[:count]
            states = {name: values[worst] for name, values in states.items()}
        for name, value in riskiest.items():
            states[name][-1] = value
        return states, {"screened": screened, **self._read(states, count)}

    @cached_property
    def _step(self) -> WatchedStep:
        return WatchedStep(Compiled(Probed(self._process, {WATCHED: At(self._frozen.value)})))

    def _riskiest(self, states: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The state at which draws too rare for the screening could add most, if there is one."""
        rows = self._step.flattened({name: each[:_STATES_KICKED] for name, each in states.items()}, _STATES_KICKED)
        with suppress(TooLong):
            if self._step.draw_nodes and rows.size * self._step.work <= _KICKING_WORK:
                moves = extreme_moves(self._step, rows, self._frozen.n, self._seed, -np.log(_RARE), follow=False)
                added = np.fmax.reduce(moves * _RARE, (1, 2), initial=0)
                size = abs(self._step.value(rows[:, None], self._frozen.n)).max((1, 2)) + np.finfo(float).tiny
                return {name: each[np.argmax(added / size)] for name, each in states.items()}
        return {}

    def _read(self, states: dict[str, np.ndarray], count: int) -> dict[str, np.ndarray]:
        """At each state: the value's round-off, and its moves under rare draws."""
        step, n = self._step, self._frozen.n
        rows, seed = step.flattened(states, count), child(self._seed, 8)
        read = {
            "round_off": np.zeros(count),
            "up": np.zeros((count, len(CHANCES))),
            "down": np.zeros((count, len(CHANCES))),
        }
        with suppress(TooLong):
            read["round_off"] = round_off(step, rows, n, seed)
            for number in range(count if step.draw_nodes else 0):
                read["up"][number], read["down"][number], _ = largest_moves(
                    step, rows[number : number + 1], n, seed, follow=False
                )
            if step.draw_nodes and has_a_pole(step, rows[0], n, seed):
                read["up"][0] = np.inf
        return read

    def sample(self, runs: int, steps: int) -> Samples:
        with np.errstate(all="ignore"):
            if runs not in self._finalists:
                self._finalists[runs] = self._screen(runs)
            states, known = self._finalists[runs]
            count = len(known["round_off"])
            copies = {name: np.repeat(values, _COPIES, 0) for name, values in states.items()}
            found = self._measure(copies, count * _COPIES, max(steps // _COPIES // 2, 1), 0)
            by_state = {name: each.reshape(count, _COPIES) for name, each in found.items()}
            values = {name: each.mean(1) for name, each in by_state.items()} | {
                "mean": by_state["mean"],
                "bound": found["bound"][::_COPIES],
            }
        return Samples(np.array([steps]), values | known | {f"state.{name}": each for name, each in states.items()})
