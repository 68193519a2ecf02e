"""Functions that move elements without changing them.

NumPy does the work: each is applied to an array of positions, and the answer says where every element came from.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from stochcheck.engine.graph import Node, Strided
from stochcheck.engine.tracing.trace import constant, is_strided, node, view
from stochcheck.engine.tracing.traced import HANDLERS, Traced, as_node


def positions_of(array: Node) -> np.ndarray:
    return np.arange(array.size).reshape(array.shape)


def strided(positions: np.ndarray) -> Strided | None:
    """The start and strides that give these positions, if any do."""
    if not positions.size:
        return Strided(0, (0,) * positions.ndim)
    start = int(positions.flat[0])
    strides = tuple(
        int(positions.take(1, a).flat[0]) - start if size > 1 else 0 for a, size in enumerate(positions.shape)
    )
    indices: Any = np.indices(positions.shape, sparse=True)
    regular = start + sum(stride * index for stride, index in zip(strides, indices, strict=True))
    return Strided(start, strides) if np.array_equal(positions, regular) else None


def pick(array: Node, positions: np.ndarray) -> Node:
    """`array.ravel()[positions]`."""
    if array.value is not None:
        return constant(array.value.ravel()[positions])
    if is_strided(array):
        assert isinstance(array.detail, Strided)
        inner = np.arange(array.args[0].size)[array.detail.start :]
        inner = as_strided(inner, array.shape, [inner.itemsize * stride for stride in array.detail.strides])
        array, positions = array.args[0], np.asarray(inner.ravel()[positions])
    if place := strided(positions):
        return view(array, positions.shape, place)
    return node("view", [array, constant(positions)], positions.shape, array.kind, Strided(0, (0,) * positions.ndim))


def rearranged(array: Traced, move: Callable[[np.ndarray], Any]) -> Traced:
    before = positions_of(array.node)
    after = move(before)
    is_view = isinstance(after, np.ndarray) and np.may_share_memory(before, after)
    result = Traced(pick(array.node, np.asarray(after)), array.memory if is_view else None)
    result.is_view = is_view
    return result


def joined(arrays: Sequence[Any], move: Callable[[list[np.ndarray]], Any]) -> Traced:
    parts = [as_node(array) for array in arrays]
    starts = np.cumsum([0, *(part.size for part in parts)])
    positions = np.asarray(move([start + positions_of(part) for start, part in zip(starts, parts, strict=False)]))
    whole = node("join", parts, (int(starts[-1]),), max(part.kind for part in parts))
    return Traced(pick(whole, positions))


def _of_one(function: Callable[..., Any]) -> Callable[..., Traced]:
    def handler(array: Traced, *args: Any, **options: Any) -> Traced:
        return rearranged(array, lambda positions: function(positions, *args, **options))

    handler.rearranges = True  # type: ignore[attr-defined]
    return handler


def _of_several(function: Callable[..., Any]) -> Callable[..., Traced]:
    return lambda arrays, axis=None: joined(arrays, lambda parts: function(parts, *([] if axis is None else [axis])))


def _among_zeros(function: Callable[..., Any]) -> Callable[..., Traced]:
    # The zero comes first, at position 0, which is what these functions fill with.
    return lambda array, k=0: joined([np.zeros((), array.dtype), array], lambda parts: function(parts[1], k))


for _function in (
    *(np.reshape, np.ravel, np.transpose, np.swapaxes, np.moveaxis, np.squeeze, np.expand_dims, np.atleast_1d),
    *(np.atleast_2d, np.broadcast_to, np.flip, np.roll, np.tile, np.repeat, np.diagonal),
):
    HANDLERS[_function] = _of_one(_function)
for _name in ("stack", "hstack", "vstack", "column_stack"):
    HANDLERS[getattr(np, _name)] = _of_several(getattr(np, _name))
HANDLERS[np.concatenate] = lambda arrays, axis=0: joined(arrays, lambda parts: np.concatenate(parts, axis))
HANDLERS[np.append] = lambda arr, values, axis=None: joined(
    [arr, values], lambda parts: np.append(parts[0], parts[1], axis)
)
HANDLERS[np.triu], HANDLERS[np.tril] = _among_zeros(np.triu), _among_zeros(np.tril)
HANDLERS[np.diag] = lambda v, k=0: _among_zeros(np.diag)(v, k) if v.ndim == 1 else np.diagonal(v, k)
