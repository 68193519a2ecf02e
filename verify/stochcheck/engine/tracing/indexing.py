"""Reading and writing by index, whether the index is fixed or drawn."""

import math
from typing import Any, cast

import numpy as np

from stochcheck.engine import graph
from stochcheck.engine.graph import Kind, Node, Shape, Strided
from stochcheck.engine.tracing import layout
from stochcheck.engine.tracing.elementwise import handles
from stochcheck.engine.tracing.trace import (
    broadcast,
    constant,
    current,
    known_below,
    mapped,
    node,
    read,
    refuse,
    require,
)
from stochcheck.engine.tracing.traced import COPY_REMEDY, Traced, as_node, lift, traced_in


def _parts(key: Any) -> list[Any]:
    parts = [
        lift(part) if any(True for _ in traced_in(part)) else part for part in (key if type(key) is tuple else [key])
    ]
    return [part.known if _is_mask(part) and part.node.value is not None else part for part in parts]


def _is_mask(part: Any) -> bool:
    return type(part) is Traced and part.kind is Kind.BOOL


def _is_basic(part: Any) -> bool:
    return part is None or part is Ellipsis or type(part) is slice


def _locate(array: Node, parts: list[Any]) -> tuple[Shape, Strided, list[Node]]:
    """Where `array[parts]` lies: its shape, a regular place, and the offsets to add to that, if any."""
    drawn = [part for part in parts if type(part) is Traced]
    if any(part.kind is Kind.BOOL for part in drawn):
        refuse("a boolean mask selects a number of elements that differs between runs", "Use np.where(mask, a, b).")
    if any(part.kind is Kind.FLOAT for part in drawn):
        raise IndexError("an index must be an integer, and this one is a float. Convert it with .astype(int)")
    if 0 in array.shape and drawn:
        raise IndexError("cannot index an empty array")
    at_zero = tuple(np.zeros(part.shape, int)[()] if type(part) is Traced else part for part in parts)
    fixed = np.asarray(layout.positions_of(array)[at_zero])
    place = layout.strided(fixed)
    offsets: list[Node] = [] if place else [constant(fixed)]

    # NumPy puts the axes of index arrays where they stood if they are adjacent, and otherwise first.
    spans = [0 if part is None or part is Ellipsis else np.ndim(part) if _is_plain_mask(part) else 1 for part in parts]
    spans = [
        len(array.shape) - sum(spans) if part is Ellipsis else span for part, span in zip(parts, spans, strict=True)
    ]
    advanced = [number for number, part in enumerate(parts) if not _is_basic(part)]
    rank = max((1 if _is_plain_mask(parts[number]) else np.ndim(parts[number]) for number in advanced), default=0)
    adjacent = bool(advanced) and advanced[-1] - advanced[0] == len(advanced) - 1
    leading = sum(spans[number] + (parts[number] is None) for number in range(advanced[0])) if adjacent else 0
    for number, part in enumerate(parts):
        if type(part) is Traced:
            axis = sum(spans[:number])
            offset = _checked(part, array.shape[axis]) * float(math.prod(array.shape[axis + 1 :]))
            if part.shape:
                offset = offset.reshape(part.shape + (1,) * (fixed.ndim - leading - rank))
            offsets.append(offset.node)
    while len(offsets) > 1:
        offsets.append(mapped("add", [offsets.pop(), offsets.pop()], Kind.FLOAT))
    return fixed.shape, place or Strided(0, (0,) * fixed.ndim), [broadcast(each, fixed.shape) for each in offsets]


def _is_plain_mask(part: Any) -> bool:
    return type(part) is not Traced and not _is_basic(part) and np.asarray(part).dtype == bool


def _checked(index: Any, size: int) -> Any:
    """The index counted from the front. A bad one stops the simulation; in a masked-out run it reads element 0."""
    if known_below(index.node) <= size:
        return np.fmin(np.fmax(index, 0), size - 1)  # a masked-out run may hold anything
    valid = (index >= -size) & (index < size) & (np.floor(index) == index)
    require(valid, f"an index is out of bounds for an axis of size {size}", "Keep it in range, with % or np.clip.")
    return np.where(valid, np.where(index < 0, index + float(size), index), 0)


@handles("getitem")
def getitem(array: Traced, key: Any) -> Traced:
    parts = _parts(key)
    if any(type(part) is Traced for part in parts):
        shape, place, offsets = _locate(array.node, parts)
        is_view = all(_is_basic(part) or np.ndim(part) == 0 for part in parts)
        result = Traced(
            node("view", [array.node, *offsets], shape, array.kind, place), array.memory if is_view else None
        )
        result.is_view = is_view
    else:
        result = layout.rearranged(array, lambda positions: positions[tuple(parts)])
    result.parent = (array, key) if result.is_view else None
    return result


@handles("setitem")
def setitem(array: Traced, key: Any, value: Any) -> None:
    trace, parts, new = current(), _parts(key), as_node(value)
    if not array.shape:
        raise TypeError("a number does not support item assignment")
    trace.fields.note_change_in_place(array)
    if array.home is not trace.blocks[-1]:
        refuse("a body changes an array that was made outside it", "A body may change only fields of s: make it one.")
    if new.kind > array.kind:
        refuse(
            f"{new.kind.dtype} values are written into an array of {array.dtype}, which cannot hold them",
            "Start the array with floats, as in np.zeros(d) or [0.0, 1.0].",
        )
    # NumPy copies overlapping vectors in place, and gets it right only if they advance alike.
    overlaps = type(value) is Traced and value.memory & array.memory and new.op == "view" and len(new.shape) == 1
    if overlaps and (array.is_view or cast(Strided, new.detail).strides != _locate(array.node, parts)[1].strides):
        refuse("part of an array is changed in place from an overlapping part", "Take a .copy() of the source.")
    if array.is_view:
        if array.parent is None:
            refuse("a transposed or reshaped view is changed in place", COPY_REMEDY)
        changed = array.copy()
        changed[key] = value
        array.parent[0][array.parent[1]] = changed
        array.catch_up(changed.node)
    elif len(parts) == 1 and _is_mask(parts[0]) and parts[0].shape == array.shape and not new.shape:
        array.become(mapped("where", [parts[0].node, new, array.node], array.kind))
    elif len(parts) == 1 and (parts[0] is Ellipsis or (type(parts[0]) is slice and parts[0] == slice(None))):
        fitted = _fitted(new, array.shape)
        alike = fitted.shape == array.shape and fitted.kind is array.kind
        array.become(fitted if alike else mapped("where", [constant(np.ones(array.shape)), fitted, fitted], array.kind))
    else:
        shape, place, offsets = _locate(array.node, parts)
        fitted, cell = _fitted(new, shape), trace.fields.cell_holding(array)
        trace.add(graph.Write((cell,), (fitted, *offsets), shape, place))
        array.become(read(cell))
        trace.fields.note_written(cell, array)


def _fitted(value: Node, shape: Shape) -> Node:
    try:
        np.broadcast_to(np.empty(value.shape, bool), shape)
    except ValueError:
        raise ValueError(f"cannot write values of shape {value.shape} into a place of shape {shape}") from None
    return broadcast(value, shape)


@handles(np.take)
def _take(a: Any, indices: Any, axis: int | None = None) -> Any:
    source = lift(a).ravel() if axis is None else lift(a)
    return source[(slice(None),) * ((axis or 0) % source.ndim) + (indices,)].copy()
