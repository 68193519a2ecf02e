"""The fields of `s` while a step is traced, and the two kinds of control flow that change them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from stochcheck.engine import graph
from stochcheck.engine.graph import Cell, Kind, Node
from stochcheck.engine.tracing.purity import must_be_pure
from stochcheck.engine.tracing.trace import constant, current, node, read, refuse, require
from stochcheck.engine.tracing.traced import COPY_REMEDY, Memory, Traced, as_node, lift, traced_in
from stochcheck.errors import near_matches, user_line

MOST_ROUNDS = 10**8  # a loop longer than this is taken for one that never ends


class Fields:
    """Assignments are gathered, and reach the cells only at a `commit`, so that one loop can serve them all.

    `wanted` has the fields that turn out to need memory of their own in each run, a wider kind or, for a probe's, a
    shape. Such a trace goes on only to find more of them, and is then made again.
    """

    def __init__(self, cells: dict[str, Cell], shared: dict[str, np.ndarray]) -> None:
        self.cells = cells
        self.wanted: dict[str, Cell] = {}
        self.values = {name: Traced(constant(value), frozenset([Memory(name)])) for name, value in shared.items()}
        self._contents: dict[Cell, Node] = {}
        self._borrowed: set[str] = set()  # fields that may share an array with something else in a later step
        self._changed_in_place: dict[str, str] = {}
        self._reload({name: frozenset([Memory(name)]) for name in cells})

    def get(self, name: str) -> Traced:
        if name not in self.values:
            public = [each for each in self.values if not each.startswith("_")]
            refuse(f"s has no field {name!r}", f"Give it a starting value in sc.Process. {near_matches(name, public)}")
        return self.values[name]

    def set(self, name: str, value: Any) -> None:
        old = self.get(name)
        if type(value) in (list, tuple):
            refuse(f"s.{name} is assigned a {type(value).__name__}", "Make it an array, with np.stack.")
        new = value if type(value) is Traced else Traced(constant(value), frozenset([Memory(captured=True)]))
        if new.shape != old.shape and (old.shape or not name.startswith("_")):
            refuse(
                f"s.{name} starts with shape {old.shape} and is assigned shape {new.shape}",
                "A field keeps its shape: correct the step, or the starting value in sc.Process.",
            )
        if name not in self.cells or new.node.kind > self.cells[name].kind or new.shape != old.shape:
            self.wanted[name] = Cell(new.shape, max(new.node.kind, old.node.kind))
            new = Traced(read(self.wanted[name]))
        self.values[name] = new

    def note_change_in_place(self, array: Traced) -> None:
        for memory in array.memory:
            if memory.captured:
                refuse(
                    "a plain NumPy array is put in a field and then changed in place",
                    "Start it with np.zeros_like(s.x), or write `x = x + …` in place of `x += …`.",
                )
            if memory.field is not None:
                if memory.field not in self.cells:
                    self.wanted.setdefault(memory.field, Cell(self.values[memory.field].shape, array.kind))
                self._changed_in_place[memory.field] = user_line()

    def cell_holding(self, array: Traced) -> Cell:
        """A cell that holds `array` now and may be written: its field's, or else one of its own."""
        cell = next((self.cells[name] for name in self.cells if self.values[name] is array), array.cell)
        if cell is None or cell.kind is not array.kind:
            cell = array.cell = Cell(array.shape, array.kind)
        if self._contents.get(cell) is not array.node:
            current().add(graph.Assign((cell,), (array.node,)))
        return cell

    def note_written(self, cell: Cell, array: Traced) -> None:
        self._contents[cell] = array.node

    def commit(self) -> None:
        groups: dict[graph.Shape, dict[Cell, Node]] = {}
        for name, cell in self.cells.items():
            value = self.values[name]
            if value.node is not self._contents[cell]:
                groups.setdefault(cell.shape, {})[cell] = self._contents[cell] = value.node
            lenders = {other for other, held in self.values.items() if other != name and held.memory & value.memory}
            lenders |= {memory.field for memory in value.memory if memory.field not in (name, None)}
            if lenders or any(memory.captured for memory in value.memory):
                self._borrowed |= {name, *lenders}
        for group in groups.values():
            current().add(graph.Assign(tuple(group), tuple(group.values())))

    def check_sharing(self) -> None:
        for name in sorted(self._borrowed & self._changed_in_place.keys()):
            refuse(
                f"s.{name} is changed in place, but shares its array with another name, which NumPy would change too",
                COPY_REMEDY,
                self._changed_in_place[name],
            )

    def _reload(self, memory: dict[str, frozenset[Memory]]) -> None:
        for name, cell in self.cells.items():
            self._contents[cell] = read(cell)
            self.values[name] = Traced(self._contents[cell], memory[name])

    @contextmanager
    def region(self, statement: type[graph.When | graph.Repeat], control: Node) -> Iterator[None]:
        """A block that runs any number of times. Inside it and after it, each field is read afresh."""
        self.commit()
        before = {name: self.values[name].memory | {Memory(name)} for name in self.cells}
        with current().block() as body:
            self._reload(before)
            yield
            self.commit()
            after = {name: before[name] | self.values[name].memory for name in self.cells}
        if statement is graph.Repeat:
            current().blocks[-1] += graph.take_invariants(body)
        current().add(statement((control,), body))
        self._reload(after)

    def note_loop_reads(self, outer: list[Traced]) -> None:
        """An array from outside a loop is the same array in every round."""
        for value in outer:
            value.check_fresh()
        made = {memory for value in outer for memory in value.memory}
        self._borrowed |= {
            name for name in self.cells if {m for m in self.values[name].memory if m.field != name} & made
        }


class TracedState:
    """`s` inside a traced step."""

    def __getattr__(self, name: str) -> Traced:
        if name.startswith("__"):
            raise AttributeError(name)
        return current().fields.get(name)

    def __setattr__(self, name: str, value: Any) -> None:
        current().fields.set(name, value)


def for_its_effect(function: Callable[[], object], what: str, where: str | None = None) -> None:
    """Returning the new state, in place of assigning it, would leave a process standing still."""
    values = current().fields.values
    before = [(value, value.synced_at) for value in values.values()]
    returned = any(True for _ in traced_in(function()))
    if returned and all(a is b and at == b.synced_at for (a, at), b in zip(before, values.values(), strict=True)):
        refuse(f"{what} returns a value, and changes nothing", "Assign a field, as in `s.x = s.x - …`.", where)


def when(condition: Any, body: Callable[[], object]) -> None:
    fields, test = current().fields, as_node(condition)
    if test.shape:
        refuse(f"the condition of sc.when has shape {test.shape}", "Reduce it with np.any or np.all, or use np.where.")
    if test.value is not None and not test.value:
        return
    with fields.region(graph.When, test), must_be_pure(body, "the body of sc.when"):
        for_its_effect(body, "the body of sc.when")


def _round_number(count: Node) -> Traced:
    index = node("index", (), (), Kind.INT)
    current().below[index] = np.inf if count.value is None else float(count.value)
    return Traced(index)


def repeat(count: Any, body: Callable[[Any], object]) -> None:
    trace, rounds = current(), lift(count)
    if rounds.shape or rounds.kind is Kind.FLOAT:
        refuse("the count of sc.repeat is not a single integer", "Use // for division, or .astype(int).")
    require(np.floor(rounds) == rounds, "the count of sc.repeat is not a whole number", "Round it first.")
    require(
        rounds <= MOST_ROUNDS, f"sc.repeat is asked for more than {MOST_ROUNDS:,} rounds in one step", "Cap its count."
    )
    with trace.fields.region(graph.Repeat, rounds.node), must_be_pure(body, "the body of sc.repeat"):
        trace.reads_in_loops.append([])
        for_its_effect(lambda: body(_round_number(rounds.node)), "the body of sc.repeat")
        reads = trace.reads_in_loops.pop()
        trace.fields.note_loop_reads([value for value in reads if any(value.home is b for b in trace.blocks[:-1])])


def repeat_on(count: int, body: Callable[..., None], *starts: Any) -> list[Any]:
    """A loop for our own use, whose body changes local arrays in place."""
    trace, nodes = current(), [as_node(start) for start in starts]
    cells = [Cell(each.shape, each.kind) for each in nodes]
    for cell, each in zip(cells, nodes, strict=True):
        trace.add(graph.Assign((cell,), (each,)))
    with trace.block() as block:
        arrays = [Traced(read(cell)) for cell in cells]
        for cell, array in zip(cells, arrays, strict=True):
            array.cell = cell
            trace.fields.note_written(cell, array)
        body(_round_number(constant(count)), *arrays)
        for array in arrays:
            trace.fields.cell_holding(array)
    trace.add(graph.Repeat((constant(count),), block))
    return [Traced(read(cell)) for cell in cells]
