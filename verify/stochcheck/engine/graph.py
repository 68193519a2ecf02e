"""The small typed program that a step is traced into. It knows neither NumPy's dispatch nor any target.

Nodes are pure values for one run; statements change cells. Every number is held as a float64, whatever its kind.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

Shape = tuple[int, ...]
EXACT_INTEGERS = 2.0**53

# The ufuncs that a "map" node may name, besides "where". Every target implements them all.
OPERATIONS = frozenset(
    """add subtract multiply divide negative positive absolute remainder fmod floor_divide power sqrt cbrt hypot
    less less_equal greater greater_equal equal not_equal isnan isinf isfinite
    logical_and logical_or logical_xor logical_not maximum minimum fmax fmin sign copysign heaviside floor ceil trunc
    rint exp exp2 expm1 log log2 log10 log1p logaddexp expit erf erfc
    sin cos tan arcsin arccos arctan arctan2 sinh cosh tanh arcsinh arccosh arctanh""".split()  # noqa: SIM905
)


class Kind(IntEnum):
    BOOL = 0
    INT = 1
    FLOAT = 2

    @property
    def dtype(self) -> np.dtype:
        return np.dtype((np.bool_, np.int64, np.float64)[self])

    @classmethod
    def of(cls, array: np.ndarray) -> Kind | None:
        return {"b": cls.BOOL, "i": cls.INT, "u": cls.INT, "f": cls.FLOAT}.get(array.dtype.kind)


class Strided(NamedTuple):
    """Element `index` lies at `start + index · strides` in a flat array."""

    start: int
    strides: Shape


def contiguous(shape: Shape) -> Strided:
    return Strided(0, tuple(math.prod(shape[axis + 1 :]) if size > 1 else 0 for axis, size in enumerate(shape)))


@dataclass(eq=False)
class Cell:
    """Memory of one run: a field, or a local array that is written by index."""

    shape: Shape
    kind: Kind


@dataclass(eq=False, repr=False)
class Node:
    """A value. `op` is one of:

    constant   `value`, handed to the kernel as an argument
    n, index   the step's number; the round of a `Repeat`
    read       what `cell` holds at this point
    map        the element-wise operation `detail`, on scalars and on arrays of this shape
    view       args[0], flattened, at the `Strided` in `detail`, plus the offsets args[1] if there are any
    reduce     `detail` is (operation, axes); "dot" sums the product of two arguments
    cumsum     running sums of a vector
    join       the arguments, flattened, end to end
    draw       fresh "uniform", "magnitude" or "normal" numbers, by `detail`
    """

    op: str
    args: tuple[Node, ...]
    shape: Shape
    kind: Kind
    detail: Hashable = None
    value: np.ndarray | None = None
    cell: Cell | None = None
    per_run: bool = field(init=False)

    def __post_init__(self) -> None:
        self.per_run = self.op in ("read", "draw") or any(arg.per_run for arg in self.args)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(eq=False)
class Assign:
    """Set several cells of one shape at once."""

    cells: tuple[Cell, ...]
    args: tuple[Node, ...]


@dataclass(eq=False)
class Write:
    """Put args[0] into part of a cell, addressed like a view: by `place` and the offsets args[1], if any."""

    cells: tuple[Cell]
    args: tuple[Node, ...]
    shape: Shape
    place: Strided


@dataclass(eq=False)
class Check:
    """Stop with `message` unless the scalar args[0] holds."""

    args: tuple[Node]
    message: str


@dataclass(eq=False)
class When:
    args: tuple[Node]
    body: Block


@dataclass(eq=False)
class Repeat:
    args: tuple[Node]
    body: Block


Statement = Node | Assign | Write | Check | When | Repeat
Block = list[Statement]


def walk(block: Block) -> Iterator[Statement]:
    """Every statement, in the order written."""
    for statement in block:
        yield statement
        if isinstance(statement, When | Repeat):
            yield from walk(statement.body)


def take_invariants(body: Block) -> Block:
    """Remove and return the values of a loop's body that are the same in every round."""
    varying, invariants = set[Statement](), Block()
    for statement in body:
        if (
            isinstance(statement, Node)
            and statement.op not in ("read", "draw", "index")
            and varying.isdisjoint(statement.args)
        ):
            invariants.append(statement)
        else:
            varying.add(statement)
    body[:] = [statement for statement in body if statement in varying]
    return invariants


@dataclass(eq=False)
class Program:
    """`step` runs for each n, and `observe` once, after the last step of a call."""

    fields: dict[str, Cell]
    step: Block
    observe: Block

    @cached_property
    def statements(self) -> list[Statement]:
        return [*walk(self.step), *walk(self.observe)]

    @cached_property
    def constants(self) -> list[Node]:
        return list({arg: None for statement in self.statements for arg in statement.args if arg.op == "constant"})

    @cached_property
    def checks(self) -> list[Check]:
        return [statement for statement in self.statements if isinstance(statement, Check)]

    @cached_property
    def constant_values(self) -> np.ndarray:
        return np.concatenate([np.zeros(0), *(np.ravel(node.value) for node in self.constants)])  # type: ignore[arg-type]

    @cached_property
    def structure(self) -> str:
        """All that code generation may depend on: programs of equal structure share a kernel."""
        numbers: dict[object, int] = {}

        def name(thing: Cell | Node) -> tuple[int, Shape, int]:
            return numbers.setdefault(thing, len(numbers)), thing.shape, int(thing.kind)

        def describe(statement: Statement) -> object:
            args = [name(arg) for arg in statement.args]
            match statement:
                case Node():
                    return (
                        name(statement),
                        statement.op,
                        statement.detail,
                        statement.cell and name(statement.cell),
                        args,
                    )
                case Assign():
                    return "assign", [name(cell) for cell in statement.cells], args
                case Write():
                    return "write", name(statement.cells[0]), statement.shape, statement.place, args
                case Check():
                    return "check", args
            return type(statement).__name__, args, [describe(inner) for inner in statement.body]

        fields = [name(cell) for cell in self.fields.values()]
        return repr((fields, [[describe(statement) for statement in block] for block in (self.step, self.observe)]))
