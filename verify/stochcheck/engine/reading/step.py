"""A step and its watched value as functions on flat states, cut down to what that value depends on."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from stochcheck.engine import graph
from stochcheck.engine.ensemble import Compiled
from stochcheck.engine.graph import Cell, Kind, Node, Statement
from stochcheck.engine.interpreter import Disturbance, DrawSource, Interpreter, joined

WATCHED = "watched"  # the name of the one probe
COMPARISONS = {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}
CHOICES = COMPARISONS | {"maximum", "minimum", "fmax", "fmin"}  # these turn on which argument is larger
KINKS = {"absolute", "sign", "heaviside"}  # and these on the sign of the first
_JUMPS = COMPARISONS | {"sign", "heaviside", "copysign", "floor", "ceil", "trunc", "rint", "floor_divide"}


class WatchedStep:
    """States have shape (points, draws, coordinates), where either leading axis may have length 1."""

    def __init__(self, compiled: Compiled) -> None:
        self.compiled, self.program = compiled, compiled.program
        self._output = self.program.fields[compiled.probed.output(WATCHED)]
        self._wanted = _needed_for(self._output, self.program.step + self.program.observe)
        fields = {name: cell for name, cell in self.program.fields.items() if cell in self._wanted}
        # A counter, or a rate that each step scales, is n under another name: part of the schedule, not of the state.
        rules = {name: _rule(cell, self.program.step) for name, cell in fields.items() if cell is not self._output}
        random = compiled.probed.process.random_fields
        self._rules = {name: rule for name, rule in rules.items() if rule and name not in random}
        self.fields = {name: fields[name] for name in rules if name not in self._rules}
        sizes = [math.prod(cell.shape) for cell in self.fields.values()]
        self.size = sum(sizes)
        self.field_of = np.repeat(np.arange(len(sizes)), sizes)  # for each coordinate
        self.work = 1  # the most numbers computed for one run, in any call so far
        self.statements = 1

    def nodes(self, block: graph.Block) -> list[Node]:
        return [each for each in graph.walk(block) if isinstance(each, Node) and each in self._wanted]

    @cached_property
    def sources(self) -> dict[Node, frozenset[str]]:
        """Which of "n", "index", "draw" and "read" each value depends on."""
        found: dict[Node, frozenset[str]] = dict.fromkeys(self.program.constants, frozenset())
        for node in self.nodes(self.program.step + self.program.observe):
            own = frozenset(["n" if node.cell in self.counter_cells(0) else node.op])
            found[node] = frozenset().union(*(found[arg] for arg in node.args)) if node.args else own
        return found

    def counters(self, n: Any) -> dict[str, Any]:
        """Their values after step n."""
        return {name: rule(self.compiled.probed.starts[name].item(), n) for name, rule in self._rules.items()}

    def counter_cells(self, n: Any) -> dict[Cell, Any]:
        return {self.program.fields[name]: value for name, value in self.counters(n).items()}

    @cached_property
    def draw_nodes(self) -> list[Node]:
        return [node for node in self.nodes(self.program.step) if node.op == "draw"]

    @cached_property
    def jumps(self) -> bool:
        """Whether a small change of the state can change the step's outcome by much, as under sign(x + noise)."""
        nodes = self.nodes(self.program.step)
        return any(node.detail in _JUMPS and "read" in self.sources[node] for node in nodes if node.op == "map")

    @cached_property
    def observed(self) -> np.ndarray:
        """Which coordinates the watched value reads."""
        cells = {node.cell for node in self.nodes(self.program.observe)}
        return np.array([cell in cells for cell in self.fields.values()], bool)[self.field_of]

    @cached_property
    def continuous(self) -> np.ndarray:
        return np.array([cell.kind is Kind.FLOAT for cell in self.fields.values()], bool)[self.field_of]

    def flattened(self, fields: Mapping[str, np.ndarray], runs: int) -> np.ndarray:
        """Some runs' fields as rows. A field that is not given is at its start."""
        starts = self.compiled.probed.starts
        parts = [fields[name] if name in fields else starts[name][None] for name in self.fields]
        return joined([np.zeros((runs, 1, 0)), *(1.0 * part[:, None] for part in parts)])[:, 0]

    def split(self, states: np.ndarray) -> dict[str, np.ndarray]:
        return {
            name: states[..., self.field_of == number].reshape(*states.shape[:-1], *cell.shape)
            for number, (name, cell) in enumerate(self.fields.items())
        }

    def interpret(
        self,
        block: graph.Block,
        states: np.ndarray,
        n: Any,
        draws: DrawSource | None = None,
        disturbance: Disturbance | None = None,
    ) -> Interpreter:
        """`n` is one number, or one for each point."""
        cells = {self.fields[name]: value for name, value in self.split(states).items()}
        n = 1.0 * np.reshape(n, (-1, 1))
        cells |= self.counter_cells(n if block is self.program.observe else n - 1)
        interpreter = Interpreter(self._wanted, cells, n, draws, disturbance)
        interpreter.run(block)
        self.work = max(self.work, interpreter.work)
        self.statements = max(self.statements, interpreter.statements)
        return interpreter

    def after(
        self, states: np.ndarray, n: Any, draws: DrawSource, disturbance: Disturbance | None = None
    ) -> np.ndarray:
        """The states after step n."""
        cells = self.interpret(self.program.step, states, n, draws, disturbance).cells
        return joined([states[..., :0], *(cells[cell] for cell in self.fields.values())])

    def value(self, states: np.ndarray, n: Any, disturbance: Disturbance | None = None) -> np.ndarray:
        """The watched value, with its entries along the last axis."""
        cells = self.interpret(self.program.observe, states, n, None, disturbance).cells
        return joined([states[..., :0], cells[self._output]])

    def pooled(self, sizes: np.ndarray) -> np.ndarray:
        """For each coordinate, the largest of `sizes` in its field."""
        largest = [sizes[..., self.field_of == number].max(-1, initial=0) for number in range(len(self.fields))]
        return np.stack(largest, -1)[..., self.field_of]


def _rule(cell: Cell, block: graph.Block) -> Callable[[float, Any], Any] | None:
    """A scalar's value from its start and n, if each step only adds a constant to it, or shrinks it by a factor."""
    match [each for each in graph.walk(block) if cell in getattr(each, "cells", ())]:
        case [graph.Assign(cells, args) as change] if change in block and not cell.shape:
            node = args[cells.index(cell)]
            constants = [float(arg.value) for arg in node.args if arg.value is not None and not arg.shape]
            if constants and any(arg.cell is cell for arg in node.args) and cell in _read_by_others(node, block):
                if node.detail == "add":
                    return lambda start, n: start + constants[0] * n
                if node.detail == "multiply" and 0 < constants[0] < 1:
                    return lambda start, n: start * constants[0] ** n
    return None


def _read_by_others(update: Node, block: graph.Block) -> set[Cell | None]:
    """The cells whose value, before or after `update`, steers some other value of the step."""
    users = [each for each in graph.walk(block) if isinstance(each, Node) and each is not update]
    return {read.cell for user in users for arg in user.args for read in (update.args if arg is update else [arg])}


def _needed_for(output: Cell, block: graph.Block) -> set[Statement | Cell]:
    needed: set[Statement | Cell] = {output}

    def visit(block: graph.Block) -> None:
        for statement in reversed(block):
            match statement:
                case Node() if statement in needed:
                    needed.update(statement.args, [statement.cell] if statement.cell else [])
                case graph.Assign() if used := [cell for cell in statement.cells if cell in needed]:
                    needed.update([statement], (statement.args[statement.cells.index(cell)] for cell in used))
                case graph.Write() if statement.cells[0] in needed:
                    needed.update([statement], statement.args)
                case graph.When() | graph.Repeat():
                    visit(statement.body)
                    if not needed.isdisjoint(statement.body):
                        needed.update([statement], statement.args)

    count = 0
    while count < len(needed):  # a field that is read at the top makes its assignment further down needed
        count = len(needed)
        visit(block)
    return needed
