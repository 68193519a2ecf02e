"""A program evaluated with NumPy, where a kernel cannot go: at any n, on chosen draws, and in high precision.

Every value has two leading axes, one for states and one for draws. An axis that a value does not vary along has
length 1, so what depends on the state alone is computed once for all draws. Arrays of mpmath numbers work too.
"""

import math
from collections.abc import Callable, Collection
from functools import cache
from typing import Any, cast

import mpmath
import numpy as np
from scipy import special

from stochcheck.engine import graph
from stochcheck.engine.graph import Cell, Node, Shape, Statement, Strided

Rounds = tuple[int, ...]  # the round of each enclosing loop
DrawSource = Callable[[Node, Rounds], np.ndarray]
Disturbance = Callable[[Node, np.ndarray], np.ndarray]

# At some microseconds each, a step of more statements than this would take seconds to read.
MOST_STATEMENTS = 20_000

_ON_OBJECTS = {"add", "subtract", "multiply", "negative", "positive", "absolute", "maximum", "minimum"}
_ON_OBJECTS |= {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}
_IN_MPMATH: dict[str, Callable[..., Any]] = {
    "divide": lambda a, b: a / b,
    "remainder": lambda a, b: a % b,
    "fmod": lambda a, b: mpmath.sign(a) * (abs(a) % abs(b)),
    "floor_divide": lambda a, b: mpmath.floor(a / b),
    "trunc": lambda x: mpmath.sign(x) * mpmath.floor(abs(x)),
    "rint": mpmath.nint,
    "cbrt": lambda x: mpmath.sign(x) * mpmath.cbrt(abs(x)),
    "fmax": max,
    "fmin": min,
    "copysign": lambda a, b: abs(a) if b >= 0 else -abs(a),
    "heaviside": lambda x, half: half if x == 0 else mpmath.mpf(x > 0),
    "exp2": lambda x: 2**x,
    "log2": lambda x: mpmath.log(x, 2),
    "logaddexp": lambda a, b: mpmath.log(mpmath.exp(a) + mpmath.exp(b)),
    "expit": mpmath.sigmoid,
}
_REDUCTIONS: dict[str, np.ufunc] = {"sum": np.add, "prod": np.multiply, "max": np.maximum, "min": np.minimum}


class TooLong(Exception):
    """The step's loops run for too many rounds to be interpreted."""


class Interpreter:
    """Runs the `wanted` statements, and changes `cells`. `work` counts the numbers computed for one run."""

    def __init__(
        self,
        wanted: Collection[Statement | Cell],
        cells: dict[Cell, np.ndarray],
        n: np.ndarray,
        draws: DrawSource | None = None,
        disturbance: Disturbance | None = None,
    ) -> None:
        self.cells = cells
        self.values: dict[Node, np.ndarray] = {}
        self.work = 0
        self.statements = 0
        self._wanted, self._n, self._draws, self._disturbance = wanted, n, draws, disturbance
        self._rounds: Rounds = ()

    def run(self, block: graph.Block, active: np.ndarray | None = None) -> None:
        """`active` marks the runs that take part; None means all of them."""
        for statement in block:
            if statement not in self._wanted:
                continue
            self.statements += 1
            match statement:
                case Node():
                    self._define(statement)
                case graph.Assign():
                    for cell, node in zip(statement.cells, statement.args, strict=True):
                        if cell in self._wanted:
                            self._store(cell, self[node], active)
                case graph.Write():
                    self._write(statement, active)
                case graph.When():
                    self.run(statement.body, _within(active, self[statement.args[0]] != 0))
                case graph.Repeat():
                    self._repeat(statement, active)

    def __getitem__(self, node: Node) -> np.ndarray:
        if node not in self.values:
            self.values[node] = np.asarray(node.value, float)[None, None]
        return self.values[node]

    def margin(self, node: Node) -> np.ndarray:
        """What a comparison or a kink turns on: its first argument, less its second if that is a rival."""
        first = _padded(self[node.args[0]], node.shape)
        rivals = len(node.args) == 2 and node.detail != "heaviside"
        return first - _padded(self[node.args[1]], node.shape) if rivals else first

    def _define(self, node: Node) -> None:
        value = self._compute(node)
        self.values[node] = self._disturbance(node, value) if self._disturbance else value
        if node.per_run:
            self.work += node.args[0].size if node.op == "reduce" else node.size

    def _compute(self, node: Node) -> np.ndarray:
        match node.op:
            case "n":
                return self._n
            case "index":
                return np.full((1, 1), float(self._rounds[-1]))
            case "read":
                return self.cells[cast(Cell, node.cell)]
            case "draw":
                return cast(DrawSource, self._draws)(node, self._rounds)
            case "map":
                return _mapped(str(node.detail), [_padded(self[arg], node.shape) for arg in node.args])
            case "view":
                return self._viewed(node)
            case "reduce":
                return self._reduced(node)
            case "cumsum":
                return np.cumsum(self[node.args[0]], 2)
        return joined([self[arg] for arg in node.args]).reshape(*_batch(*map(self.__getitem__, node.args)), *node.shape)

    def _reduced(self, node: Node) -> np.ndarray:
        name, axes = cast(tuple[str, Shape], node.detail)
        terms = self[node.args[0]]
        if name == "dot":
            name, terms = "sum", terms * _padded(self[node.args[1]], node.args[0].shape)
        return _REDUCTIONS[name].reduce(terms, tuple(axis + 2 for axis in axes))

    def _viewed(self, view: Node) -> np.ndarray:
        base = _flat(self[view.args[0]])
        positions = self._positions(view.shape, cast(Strided, view.detail), view.args[1:], base.shape[2])
        if positions.shape[:2] == (1, 1):
            taken = base[:, :, positions[0, 0]]
        else:
            taken = np.take_along_axis(base, _flat(positions), 2)
            taken = taken.reshape(*taken.shape[:2], *positions.shape[2:])
        return np.broadcast_to(taken, (*taken.shape[:2], *view.shape))

    def _positions(self, shape: Shape, place: Strided, offsets: tuple[Node, ...], size: int) -> np.ndarray:
        if not offsets:
            return _regular(shape, place)
        moved = _regular(shape, place) + _padded(self[offsets[0]], shape).astype(float)
        return np.nan_to_num(moved).clip(0, size - 1).round().astype(int)  # a run that takes no part may hold anything

    def _store(self, cell: Cell, value: np.ndarray, active: np.ndarray | None) -> None:
        value = _padded(value, cell.shape)
        if active is not None and cell in self.cells:
            value = np.where(_padded(active, cell.shape), value, self.cells[cell])
        self.cells[cell] = np.broadcast_to(value, (*value.shape[:2], *cell.shape))

    def _write(self, write: graph.Write, active: np.ndarray | None) -> None:
        (cell,) = write.cells
        old, value = _flat(self.cells[cell]), _padded(self[write.args[0]], write.shape)
        positions = self._positions(write.shape, write.place, write.args[1:], old.shape[2])
        batch = _batch(old, value, positions)
        new = np.broadcast_to(old, (*batch, old.shape[2])).astype(np.result_type(old, value))
        positions, value = (_flat(np.broadcast_to(each, (*batch, *write.shape))) for each in (positions, value))
        np.put_along_axis(new, positions, value, 2)
        self._store(cell, new.reshape(*batch, *cell.shape), active)
        self.work += new.shape[2]

    def _repeat(self, repeat: graph.Repeat, active: np.ndarray | None) -> None:
        count, outer = self[repeat.args[0]].astype(float), self._rounds
        rounds = np.max(count, where=_within(active, count > 0).any(_unused(count), keepdims=True), initial=0)
        for number in range(int(min(rounds, MOST_STATEMENTS))):
            if self.statements + (rounds - number) * len(repeat.body) / 2 > MOST_STATEMENTS:
                raise TooLong
            self._rounds = (*outer, number)
            self.run(repeat.body, _within(active, number < count))
        self._rounds = outer


def joined(parts: list[np.ndarray]) -> np.ndarray:
    """The parts, flattened and end to end."""
    batch = _batch(*parts)
    return np.concatenate([np.broadcast_to(part, (*batch, part.shape[2])) for part in map(_flat, parts)], 2)


def _batch(*values: np.ndarray) -> Shape:
    return np.broadcast_shapes(*(value.shape[:2] for value in values))


def _unused(value: np.ndarray) -> Shape:
    return tuple(axis for axis in (0, 1) if value.shape[axis] == 1)


def _flat(value: np.ndarray) -> np.ndarray:
    return value.reshape(*value.shape[:2], math.prod(value.shape[2:]))


def _padded(value: np.ndarray, shape: Shape) -> np.ndarray:
    """A scalar, with the axes that let it meet arrays of `shape`."""
    return value.reshape(*value.shape, *[1] * (len(shape) + 2 - value.ndim))


def _within(active: np.ndarray | None, condition: np.ndarray) -> np.ndarray:
    return condition if active is None else active & condition


def _regular(shape: Shape, place: Strided) -> np.ndarray:
    """The flat position of each element. An axis that only repeats keeps length 1."""
    lengths = [size if stride else min(size, 1) for size, stride in zip(shape, place.strides, strict=True)]
    steps = (index * stride for index, stride in zip(np.indices(lengths, sparse=True), place.strides, strict=True))
    return np.asarray(sum(steps, place.start))[None, None]


def _mapped(name: str, args: list[np.ndarray]) -> np.ndarray:
    if name == "where":
        return np.where(args[0] != 0, args[1], args[2])
    if name.startswith("logical"):
        args = [arg != 0 for arg in args]
    if name in _ON_OBJECTS or all(arg.dtype != object for arg in args):
        result = (getattr(np, name, None) or getattr(special, name))(*args)
        return result.astype(float) if result.dtype == bool else result
    return cast(np.ndarray, _in_high_precision(name, len(args))(*args))


@cache
def _in_high_precision(name: str, count: int) -> np.ufunc:
    function = _IN_MPMATH.get(name) or getattr(mpmath, name.replace("arc", "a"))

    def real(*args: Any) -> Any:
        """mpmath raises, or turns complex, where NumPy gives NaN."""
        try:
            return mpmath.mpf(function(*map(mpmath.mpf, args)))
        except (ArithmeticError, TypeError, ValueError):
            return mpmath.nan

    return np.frompyfunc(real, count, 1)
