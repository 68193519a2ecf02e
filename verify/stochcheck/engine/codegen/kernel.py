"""A program's statements as one function, which takes some blocks of runs through some steps."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from stochcheck.engine import graph
from stochcheck.engine.codegen.arrays import Arrays, flat
from stochcheck.engine.codegen.ir import Array, Function, Operand, Value
from stochcheck.engine.codegen.plan import Plan, in_order
from stochcheck.engine.codegen.streams import WORDS, Stream
from stochcheck.engine.graph import Cell, Node, Program, contiguous

PARAMETERS = {
    "state": "ptr",  # (blocks, slots, lanes): the generators' words, then the fields
    "constants": "ptr",
    "scratch": "ptr",
    "stop": "ptr",  # another thread sets this to end the call
    "tally": "ptr",  # the number of a failed check (from 1), its step and its run; then the work done so far
    "runs": "i64",
    "done": "i64",  # steps taken before this call
    "until": "i64",
    "mirror": "i64",
    "observe": "i64",
}
_LINE = 8  # doubles in a cache line
_STRETCH = 512  # steps for which the values that depend on n alone are tabulated at a time


def field_slots(program: Program) -> tuple[dict[Cell, int], int]:
    """The first slot of each field in a block's state, and the number of slots."""
    first, slots = {}, WORDS
    for cell in program.fields.values():
        first[cell], slots = slots, slots + math.prod(cell.shape)
    return first, slots


class KernelWriter:
    """`code` is the function, and `scratch_size` the number of doubles of working memory that a call needs."""

    def __init__(self, program: Program, lanes: int) -> None:
        self.code = Function(lanes, **PARAMETERS)
        self.scratch_size = 0
        self._program, self._plan = program, Plan(program)
        self._arrays = Arrays(self.code)
        self._given = given = self.code.parameters
        self._cells: dict[Cell | None, Array] = {}
        self._rounds: list[Value] = []
        self._bind_constants()
        tally = Array(given["tally"], 1, "i64")
        self._work = self.code.variable(tally.load(3))

        # At least one stretch, even of no steps, so that `observe` can look at a state without changing it.
        with self.code.loop(given["done"], lambda n: (n < given["until"]) | n.equals(given["done"]), _STRETCH) as done:
            until = (done + _STRETCH).apply("smin", given["until"])
            self._tables = self._tabulate(done, until)
            self._advance(done, until)
        tally.store(self._work.load(), 3)

    def _allocate(self, size: int, width: int, scalar: str = "double") -> Array:
        array = Array(Array(self._given["scratch"]).at(self.scratch_size).pointer, width, scalar)
        self.scratch_size += -(-size * width // _LINE) * _LINE
        return array

    def _bind_constants(self) -> None:
        start = 0
        for node in self._program.constants:
            array = Array(self._given["constants"]).at(start)
            if node.shape:
                self._arrays.memory[node] = array
            else:
                self._arrays.scalars[node] = array.load()
            start += node.size

    def _tabulate(self, done: Value, until: Value) -> dict[Node, Array]:
        tables = {node: self._allocate(_STRETCH, 1) for node in self._plan.tabulated}
        with self.code.loop(done + 1, until + 1) as self._n:
            for node in self._plan.scheduled:
                self._arrays.scalars[node] = self._scalar(node)
            for node, table in tables.items():
                table.store(self._arrays.element(node, ()), self._n - done - 1)
        return tables

    def _advance(self, done: Value, until: Value) -> None:
        """Each block takes all the steps of a stretch, while it is in the cache."""
        self._cells |= {cell: self._allocate(math.prod(cell.shape), self.code.lanes) for cell in self._plan.local_cells}
        with self._each_block(0, self._given["runs"]):
            with self.code.loop(done + 1, until + 1) as self._n:
                self._step(self._program.step, done)
            self._observe(until)

    @contextmanager
    def _each_block(self, start: Operand, stop: Value) -> Iterator[Value]:
        """Yields the block's first run."""
        (first, slots), lanes = field_slots(self._program), self.code.lanes
        with self.code.loop(start, stop, lanes) as first_run:
            block = Array(self._given["state"]).at(first_run * slots).pointer
            self._stream = Stream(Array(block, lanes, "i64"), self._given["mirror"])
            self._cells |= {cell: Array(block, lanes).at(slot) for cell, slot in first.items()}
            self._runs = first_run + self.code.lane_numbers("i64")
            yield first_run
            self._stream.save()

    def _step(self, statements: graph.Block, done: Value) -> None:
        self._leave_if_stopped()
        self._arrays.scalars |= {node: table.load(self._n - done - 1) for node, table in self._tables.items()}
        self._block(statements, None)

    def _observe(self, until: Value) -> None:
        with self.code.only_if(until.equals(self._given["until"]) & self._given["observe"].differs(0)):
            self._n = until
            self._block(self._program.observe, None)

    def _leave_if_stopped(self) -> None:
        stop = self.code.emit(f"load volatile i64, {self._given['stop']}", "i64")
        with self.code.only_if(stop.differs(0), rare=True):
            self.code.jump("ret void")

    def _block(self, block: graph.Block, active: Value | None) -> None:
        """`active` marks the runs that take part; None means all of them."""
        self._work.store(self._work.load() + sum(map(self._plan.effort, block)))
        for statement in in_order(block):
            match statement:
                case Node():
                    self._node(statement, active)
                case graph.Assign():
                    self._assign(statement, active)
                case graph.Write():
                    self._write(statement, active)
                case graph.Check():
                    self._check(statement, active)
                case graph.When():
                    self._when(statement, active)
                case graph.Repeat():
                    self._repeat(statement, active)

    def _scalar(self, node: Node) -> Value:
        if node.op in ("n", "index"):
            return (self._n if node.op == "n" else self._rounds[-1]).cast("sitofp", "double")
        return self._arrays.element(node, ())

    def _node(self, node: Node, active: Value | None) -> None:
        arrays, width = self._arrays, self.code.lanes if node.per_run else 1
        if node.op == "read":
            arrays.memory[node] = self._cells[node.cell]
        if node not in self._plan.stored or node in self._plan.scheduled:
            return
        if not node.shape and node.op not in ("draw", "reduce"):
            arrays.scalars[node] = self._scalar(node)
            if node.per_run and node.detail in ("divide", "sqrt"):
                # LLVM would put it off until it is used. Begun now, the divider works while other units draw.
                self.code.pin(arrays.scalars[node])
            return
        scalar = "float" if node.op == "draw" and node.detail == "normal" else "double"  # widened as they are used
        zero = self.code.constant(0.0, scalar, width)
        out = self._allocate(node.size, width, scalar) if node.shape else self.code.variable(zero)
        earlier = self._stream.state() if node.op == "draw" and active else None
        arrays.fill(node, out, self._stream)
        if earlier and active:
            self._stream.rewind(earlier, active)
        if node.shape:
            arrays.memory[node] = out
        else:
            arrays.scalars[node] = out.load().as_number()

    def _assign(self, assign: graph.Assign, active: Value | None) -> None:
        shape = assign.cells[0].shape
        with self._arrays.each(shape) as index:
            known: dict[Node, Value] = {}
            values = [self._arrays.element(node, index, known) for node in assign.args]
            for cell, value in zip(assign.cells, values, strict=True):
                _store(self._cells[cell].at(flat(index, contiguous(shape))), value, active)

    def _write(self, write: graph.Write, active: Value | None) -> None:
        cell = self._cells[write.cells[0]]
        with self._arrays.each(write.shape) as index:
            value, *offset = (self._arrays.element(node, index) for node in write.args)
            position = self._arrays.position(index, write.place, offset[0] if offset else None)
            if isinstance(position, Value) and position.width > 1:
                cell.scatter(value, position, active)
            else:
                _store(cell.at(position), value, active)

    def _check(self, check: graph.Check, active: Value | None) -> None:
        failed = _within(active, ~self._arrays.element(check.args[0], ()).as_truth())
        with self.code.only_if(failed.any(), rare=True):
            culprits = failed.spread().choose(self._runs, self._given["runs"])
            run = self.code.call(f"llvm.vector.reduce.smin.{culprits.suffix}", [culprits], "i64")
            with self.code.only_if(run < self._given["runs"]):  # and not one that only pads the last block
                number = self.code.constant(self._program.checks.index(check) + 1)
                for position, value in enumerate((number, self._n, run)):
                    Array(self._given["tally"], 1, "i64").store(value, position)
                self.code.jump("ret void")

    def _when(self, when: graph.When, active: Value | None) -> None:
        taken = _within(active, self._arrays.element(when.args[0], ()).as_truth())
        with self.code.only_if(taken.any()):
            self._block(when.body, taken if taken.width > 1 else None)

    def _repeat(self, repeat: graph.Repeat, active: Value | None) -> None:
        count = self._arrays.element(repeat.args[0], ())

        def taking_part(number: Value) -> Value:
            return _within(active, number.cast("sitofp", "double") < count)

        with self.code.loop(0, lambda number: taking_part(number).any()) as number:
            self._leave_if_stopped()
            self._rounds.append(number)
            taken = taking_part(number)
            self._block(repeat.body, taken if taken.width > 1 else None)
            self._rounds.pop()


def _within(active: Value | None, condition: Value) -> Value:
    return condition if active is None else active & condition


def _store(place: Array, value: Value, active: Value | None) -> None:
    place.store(value if active is None else active.choose(value, place.load()))
