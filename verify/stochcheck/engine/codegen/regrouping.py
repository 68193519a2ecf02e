"""Kernels for steps with an inner loop whose length differs from run to run.

A block waits for its longest loop, which for 16 geometric lengths is 3.4 times the mean. So just before such a loop,
the runs of neighbouring blocks are sorted by its length. Runs share nothing, so where they sit changes no bit.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import TypeGuard

from stochcheck.engine.codegen.ir import Array, Value
from stochcheck.engine.codegen.kernel import KernelWriter, field_slots
from stochcheck.engine.graph import Cell, Node, Repeat, Statement, walk

_GROUP = 16  # blocks that are sorted together. Ranking takes time in proportion, for each run
_RANKING, _MOVING = 1000, 80  # what a sort must save to pay, in additions: once, and for each slot


def is_uneven(statement: Statement) -> TypeGuard[Repeat]:
    return isinstance(statement, Repeat) and statement.args[0].per_run


class RegroupingWriter(KernelWriter):
    """The step is cut before each uneven loop. A whole group takes one part before any of it takes the next.

    What a later part needs moves with its run, as luggage: the run's number in slot 0, and then values and cells.
    """

    def _advance(self, done: Value, until: Value) -> None:
        code, step = self.code, self._program.step
        cuts = [0, *(position for position, statement in enumerate(step) if is_uneven(statement)), len(step)]
        parts = [step[start:stop] for start, stop in pairwise(cuts)]
        self._pack(parts)
        with code.loop(0, self._given["runs"], _GROUP * code.lanes) as self._first:
            self._size = (self._given["runs"] - self._first).apply("smin", _GROUP * code.lanes)
            with self._positions() as (start, positions):
                self._luggage_at(start).store((self._first + positions).cast("sitofp", "double"))
            with code.loop(done + 1, until + 1) as self._n:
                for number, part in enumerate(parts):
                    if part and is_uneven(part[0]):
                        self._sort_if_it_pays(part[0])
                    with self._each_block_after([each for earlier in parts[:number] for each in earlier]):
                        self._step(part, done)
            self._sort_by(0)
            with self._each_block_after([]):
                self._observe(until)

    def _pack(self, parts: list[list[Statement]]) -> None:
        plan, carried = self._plan, list[Node]()
        computed = plan.stored - plan.scheduled.keys()
        for part in parts:
            within = set(walk(part))
            stored = [each for each in part if isinstance(each, Node) and each in computed]
            carried += [node for node in stored if plan.used_in(node) - within]
        self._homes = {node: self._allocate(node.size, 1) for node in carried if not node.per_run}
        self._slot_of: dict[Node | Cell, int] = {}
        self._slots = 1
        things: list[Node | Cell] = [*(node for node in carried if node.per_run), *plan.local_cells]
        for thing in things:
            self._slot_of[thing], self._slots = self._slots, self._slots + math.prod(thing.shape)
        self._luggage = self._allocate(_GROUP * self._slots, self.code.lanes)

    def _luggage_at(self, start: Value) -> Array:
        return Array(Array(self._luggage.pointer).at(start * self._slots).pointer, self.code.lanes)

    @contextmanager
    def _positions(self) -> Iterator[tuple[Value, Value]]:
        """For each block, where in the group it starts, and where each of its runs is."""
        with self.code.loop(0, self._size, self.code.lanes) as start:
            yield start, start + self.code.lane_numbers("i64")

    @contextmanager
    def _each_block_after(self, earlier: list[Statement]) -> Iterator[None]:
        with self._each_block(self._first, self._first + self._size) as first_run:
            luggage, arrays = self._luggage_at(first_run - self._first), self._arrays
            self._runs = luggage.load().cast("fptosi", "i64")
            for thing, slot in self._slot_of.items():
                if isinstance(thing, Node):
                    self._homes[thing] = luggage.at(slot)
                else:
                    self._cells[thing] = luggage.at(slot)
            for node in (each for each in earlier if isinstance(each, Node)):
                if node in self._homes and node.shape:
                    arrays.memory[node] = self._homes[node]
                elif node in self._homes:
                    arrays.scalars[node] = self._homes[node].load()
                elif node.op == "read":
                    arrays.memory[node] = self._cells[node.cell]
            yield

    def _node(self, node: Node, active: Value | None) -> None:
        super()._node(node, active)
        if node in self._homes:
            self._arrays.copy(node, self._homes[node])

    def _sort_if_it_pays(self, loop: Repeat) -> None:
        slot, cost = self._slot_of[loop.args[0]], _RANKING + _MOVING * (self._slots + field_slots(self._program)[1])
        long_enough = cost / max(1, sum(map(self._plan.effort, walk(loop.body))))
        pays = self.code.variable(self.code.constant(0, "i64"))
        with self._positions() as (start, _):
            pays.store(
                (self._luggage_at(start).load(slot) > long_enough).any().choose(self.code.constant(1), pays.load())
            )
        with self.code.only_if(pays.load().differs(0)):
            self._sort_by(slot)

    def _sort_by(self, slot: int) -> None:
        code, lanes = self.code, self.code.lanes
        keys, origins, moved = (Array(self._allocate(_GROUP, lanes).pointer) for _ in range(3))

        def block(row: Array, start: Value) -> Array:
            return Array(row.at(start).pointer, lanes)

        with self._positions() as (start, positions):
            # Whole and distinct whatever the slot holds, so that the ranks are a permutation.
            key = self._luggage_at(start).load(slot)
            key = (abs(key) < 2.0**40).choose(key.apply("floor"), 0.0)
            block(keys, start).store(key * (_GROUP * lanes) + positions.cast("sitofp", "double"))
        with self._positions() as (start, positions):
            key, rank = block(keys, start).load(), code.variable(code.constant(0, "i64", lanes))
            with code.loop(0, (self._size + (lanes - 1)) & -lanes) as other:
                rank.store(rank.load() + (keys.load(other) < key).cast("zext", "i64"))
            origins.scatter(positions.cast("bitcast", "double"), rank.load(), None)

        state_slots = field_slots(self._program)[1]
        state = Array(self._given["state"]).at(self._first * state_slots)
        for memory, slots in ((state, state_slots), (Array(self._luggage.pointer), self._slots)):
            with code.loop(0, slots * lanes, lanes) as offset:
                with self._positions() as (start, _):
                    origin = block(origins, start).load().cast("bitcast", "i64")
                    block(moved, start).store(
                        memory.at(offset).gather((origin & -lanes) * slots + (origin & (lanes - 1)))
                    )
                with self._positions() as (start, _):
                    block(memory, start * slots + offset).store(block(moved, start).load())
