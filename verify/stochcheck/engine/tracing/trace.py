"""The recording in progress: the block that new statements go to, and the ways to make a node."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from stochcheck.engine import graph
from stochcheck.engine.graph import EXACT_INTEGERS, Kind, Node, Shape, Strided
from stochcheck.errors import StepError, user_line

if TYPE_CHECKING:
    from stochcheck.engine.tracing.state import Fields
    from stochcheck.engine.tracing.traced import Traced

MOST_STATEMENTS = 5000  # about ten seconds of compilation
active: ContextVar[Trace | None] = ContextVar("trace", default=None)


class Trace:
    fields: Fields

    def __init__(self, checks_bodies: bool = False) -> None:
        self.checks_bodies = checks_bodies  # for purity, which is slow enough to do in one pass only
        self.blocks: list[graph.Block] = [[]]  # the open ones, outermost first
        self.clock = itertools.count(1)
        self.reads_in_loops: list[list[Traced]] = []
        self.tables: dict[int, tuple[Any, Traced]] = {}  # each array is kept, so that its id stays its own
        self.below: dict[Node, float] = {}  # integers that are sure to lie in [0, bound), and need no check as an index
        self.refusal: StepError | None = None
        self._size = 0

    def add(self, statement: graph.Statement) -> None:
        self._size += 1
        if self._size > MOST_STATEMENTS:
            refuse(
                f"the step unrolls into more than {MOST_STATEMENTS:,} operations",
                "Write the Python loop as sc.repeat(count, body), or work on whole arrays.",
            )
        self.blocks[-1].append(statement)

    @contextmanager
    def block(self) -> Iterator[graph.Block]:
        self.blocks.append([])
        try:
            yield self.blocks[-1]
        finally:
            self.blocks.pop()


def current() -> Trace:
    trace = active.get()
    if trace is None:
        raise StepError(
            f"a value from inside a step is used outside it\n  at {user_line()}\n  Keep it in a field of s."
        )
    return trace


def refuse(problem: str, remedy: str, where: str | None = None) -> NoReturn:
    """Refusals are remembered, because NumPy and users' own `except` clauses may swallow the exception."""
    trace = active.get() or Trace()
    trace.refusal = trace.refusal or StepError(f"{problem}\n  at {where or user_line()}\n  {remedy}")
    raise trace.refusal


def node(op: str, args: Sequence[Node], shape: Shape, kind: Kind, detail: Hashable = None, **more: Any) -> Node:
    made = Node(op, tuple(args), shape, kind, detail, **more)
    current().add(made)
    return made


def constant(value: Any) -> Node:
    array = np.asarray(float(value) if type(value) is int and abs(value) > EXACT_INTEGERS else value)
    kind = Kind.of(array)
    if kind is None or isinstance(value, np.ma.MaskedArray | np.matrix):
        refuse(
            f"a step cannot compute with {type(value).__name__} {value!r:.60}",
            "Use real numbers and plain NumPy arrays. Convert a sympy number with float(), and lambdify a formula.",
        )
    return Node("constant", (), array.shape, kind, value=np.array(array, kind.dtype, order="C"))


def known_below(index: Node) -> float:
    below = current().below
    return below.get(index, below.get(index.args[0], np.inf) if index.op == "view" else np.inf)


def read(cell: graph.Cell) -> Node:
    return node("read", (), cell.shape, cell.kind, cell=cell)


def is_strided(array: Node) -> bool:
    return array.op == "view" and len(array.args) == 1


def view(base: Node, shape: Shape, place: Strided) -> Node:
    if shape == base.shape and place == graph.contiguous(shape):
        return base
    return node("view", [base], shape, base.kind, place)


def broadcast(array: Node, shape: Shape) -> Node:
    """Scalars stay as they are: a "map" takes them beside arrays of any shape."""
    if not array.shape or array.shape == shape:
        return array
    base, place = (array.args[0], array.detail) if is_strided(array) else (array, graph.contiguous(array.shape))
    assert isinstance(place, Strided)
    return view(base, shape, Strided(place.start, (0,) * (len(shape) - len(array.shape)) + place.strides))


def mapped(name: str, args: Sequence[Node], kind: Kind) -> Node:
    shape = np.broadcast_shapes(*(arg.shape for arg in args))
    return node("map", [broadcast(arg, shape) for arg in args], shape, kind, name)


def require(holds: Any, problem: str, remedy: str) -> None:
    """Stop the simulation if any element of `holds` is ever false where this line is reached."""
    from stochcheck.engine.tracing.traced import as_node

    condition = as_node(np.all(holds))
    if condition.value is None or not condition.value:
        current().add(graph.Check((condition,), f"{problem}\n  at {user_line()}\n  {remedy}"))
