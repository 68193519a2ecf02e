"""Loops over the elements of arrays. Each element is a whole block of runs, so these loops are the outer ones."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import cast

from stochcheck.engine.codegen import target
from stochcheck.engine.codegen.ir import Array, Function, Operand, Value, joined
from stochcheck.engine.codegen.operations import REDUCTIONS, compute
from stochcheck.engine.codegen.streams import Stream
from stochcheck.engine.graph import Node, Shape, Strided, contiguous

Index = tuple[Operand, ...]
_COLUMNS = 4  # neighbours fetched at once from a row of shared data


class Arrays:
    """Computes nodes. `scalars` and `memory` say where those that are already computed can be found."""

    def __init__(self, code: Function) -> None:
        self.code = code
        self.scalars: dict[Node, Value] = {}
        self.memory: dict[Node, Array] = {}

    @contextmanager
    def each(self, shape: Shape) -> Iterator[Index]:
        with ExitStack() as loops:
            yield tuple(0 if size == 1 else loops.enter_context(self.code.loop(0, size)) for size in shape)

    def tiles(self, shape: Shape, width: int) -> Iterator[list[Index]]:
        """Loop over `shape`, taking up to `width` neighbours along the last axis at a time."""
        if not shape:
            yield [()]
            return
        whole = shape[-1] - shape[-1] % width
        with self.each(shape[:-1]) as outer:
            if whole:
                with self.code.loop(0, whole, width) as first:
                    yield [(*outer, first + step) for step in range(width)]
            if whole < shape[-1]:
                yield [(*outer, last) for last in range(whole, shape[-1])]

    def element(self, node: Node, index: Index, known: dict[Node, Value] | None = None) -> Value:
        """One element, as a number. `known` holds others at the same index, so that shared parts are computed once."""
        known = {} if known is None else known
        pending = [node]  # not recursive: a Python loop in a step can build a very deep expression
        while pending:
            top = pending.pop()
            if top in known:
                continue
            if top in self.scalars:
                known[top] = self.scalars[top]
            elif top in self.memory:
                known[top] = self.memory[top].load(flat(index, contiguous(top.shape)))
            elif missing := [arg for arg in top.args[top.op == "view" :] if arg not in known]:
                pending += [top, *missing]
            elif top.op == "map":
                known[top] = compute(top, [known[arg] for arg in top.args])
            else:
                known[top] = self._viewed(top, index, known[top.args[1]] if top.args[1:] else None)
        return known[node].as_number()

    def position(self, index: Index, place: Strided, offset: Value | None) -> Operand:
        fixed = flat(index, place)
        if offset is None:
            return fixed
        whole = offset.cast("fptosi", "i32" if offset.width > 1 else "i64")
        return whole + (fixed.cast("trunc", "i32") if isinstance(fixed, Value) and offset.width > 1 else fixed)

    def _viewed(self, view: Node, index: Index, offset: Value | None) -> Value:
        base = view.args[0]
        if not base.shape:
            return self.scalars[base]
        position = self.position(index, cast(Strided, view.detail), offset)
        if isinstance(position, Value) and position.width > 1:
            return self.memory[base].gather(position)
        return self.memory[base].load(position)

    def fill(self, node: Node, out: Array, stream: Stream) -> None:
        """Compute all of `node` into `out`."""
        place = contiguous(node.shape)
        if node.op == "draw":
            for tile in self.tiles((node.size,), 2 if node.detail == "normal" else 1):
                for index, number in zip(tile, stream.draw(str(node.detail)), strict=False):
                    out.store(number, index[0])
        elif node.op == "reduce":
            # Results that are built together share loads, and fill the multipliers' pipelines.
            for tile in self.tiles(node.shape, target.accumulators()):
                for index, total in zip(tile, self._reduce(node, tile), strict=True):
                    out.store(total, flat(index, place))
        elif node.op == "cumsum":
            running = self.code.variable(self.code.constant(0.0, "double", out.width))
            with self.each(node.shape) as index:
                running.store(running.load() + self.element(node.args[0], index))
                out.store(running.load(), index[0])
        elif node.op == "join":
            for part, start in zip(node.args, itertools.accumulate([0, *(a.size for a in node.args)]), strict=False):
                self.copy(part, out.at(start))
        elif _reads_shared_rows(node):
            for tile in self.tiles(node.shape, _COLUMNS):
                if len(tile) < _COLUMNS <= node.shape[-1]:  # overlap the stretch before, rather than gather
                    tile = [(*tile[0][:-1], last) for last in range(node.shape[-1] - _COLUMNS, node.shape[-1])]
                for index, column in zip(tile, self._columns(node, tile), strict=True):
                    out.store(column, flat(index, place))
        else:
            self.copy(node, out)

    def copy(self, node: Node, out: Array) -> None:
        with self.each(node.shape) as index:
            out.store(self.element(node, index), flat(index, contiguous(node.shape)))

    def _reduce(self, node: Node, tile: list[Index]) -> list[Value]:
        name, axes = cast(tuple[str, Shape], node.detail)
        empty, combine = REDUCTIONS[name]
        shape, width = node.args[0].shape, self.code.lanes if node.per_run else 1
        totals = [self.code.variable(self.code.constant(empty, "double", width)) for _ in tile]
        with self.each(tuple(shape[axis] for axis in axes)) as inner:
            for outer, total in zip(tile, totals, strict=True):
                kept, reduced, known = iter(outer), iter(inner), dict[Node, Value]()
                index = tuple(next(reduced if axis in axes else kept) for axis in range(len(shape)))
                total.store(combine(total.load(), *(self.element(arg, index, known) for arg in node.args)))
        return [total.load() for total in totals]

    def _columns(self, view: Node, tile: list[Index]) -> Sequence[Value]:
        """Load a stretch of each run's row and transpose, which costs a third of a gather for each column."""
        if len(tile) < _COLUMNS:
            return [self.element(view, index) for index in tile]
        base, offsets = view.args
        rows = cast(Value, self.position(tile[0], Strided(0, ()), self.element(offsets, tile[0])))
        first = self.memory[base].at(flat(tile[0], cast(Strided, view.detail)))
        parts = [Array(first.at(rows.lane(lane)).pointer, _COLUMNS).load() for lane in range(self.code.lanes)]
        parts = joined(parts, _COLUMNS)
        for _ in range(int(math.log2(_COLUMNS))):
            pairs = list(zip(parts[::2], parts[1::2], strict=True))
            parts = [a.shuffle(b, range(parity, 2 * self.code.lanes, 2)) for parity in (0, 1) for a, b in pairs]
        return parts


def flat(index: Index, place: Strided) -> Operand:
    position: Operand = place.start
    for each, stride in zip(index, place.strides, strict=False):
        position = position + each * stride if stride else position
    return position


def _reads_shared_rows(node: Node) -> bool:
    if node.op != "view" or len(node.args) == 1 or not node.shape:
        return False
    base, offsets = node.args
    along_rows = cast(Strided, node.detail).strides[-1] == 1
    repeated = offsets.op == "view" and len(offsets.args) == 1 and cast(Strided, offsets.detail).strides[-1] == 0
    return along_rows and offsets.per_run and not base.per_run and (repeated or not offsets.shape)
