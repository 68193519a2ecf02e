"""Sums, extremes, norms and products of arrays."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from stochcheck.engine.graph import Kind, Node, Shape
from stochcheck.engine.tracing.elementwise import handles, result_kind
from stochcheck.engine.tracing.trace import broadcast, node, refuse
from stochcheck.engine.tracing.traced import HANDLERS, Traced, lift


def _axes(array: Traced, axis: Any) -> Shape:
    return tuple(range(array.ndim)) if axis is None else tuple(sorted(normalize_axis_tuple(axis, array.ndim)))


def _reduced(name: str, args: list[Node], axes: Shape, kind: Kind) -> Traced:
    shape = tuple(size for axis, size in enumerate(args[0].shape) if axis not in axes)
    return Traced(node("reduce", args, shape, kind, (name, axes)))


def _reduction(name: str, least: Kind) -> Callable[..., Any]:
    def reduce(a: Traced, axis: Any = None, *, keepdims: bool = False) -> Any:
        axes = _axes(a, axis)
        if name in ("min", "max") and not _count(a, axis):
            raise ValueError(f"an empty array has no {name}")
        result = _reduced(name, [a.node], axes, max(a.kind, least))
        return np.expand_dims(result, axes).copy() if keepdims else result

    return reduce


def _count(array: Traced, axis: Any) -> int:
    return math.prod(array.shape[each] for each in _axes(array, axis))


HANDLERS[np.sum], HANDLERS[np.prod] = _reduction("sum", Kind.INT), _reduction("prod", Kind.INT)
HANDLERS[np.max] = HANDLERS[np.amax] = _reduction("max", Kind.BOOL)
HANDLERS[np.min] = HANDLERS[np.amin] = _reduction("min", Kind.BOOL)
HANDLERS[np.count_nonzero] = lambda a, axis=None, *, keepdims=False: np.sum(a != 0, axis, keepdims=keepdims)
HANDLERS[np.any] = lambda a, axis=None, *, keepdims=False: np.count_nonzero(a, axis, keepdims=keepdims) > 0
HANDLERS[np.all] = lambda a, axis=None, *, keepdims=False: np.count_nonzero(a == 0, axis, keepdims=keepdims) == 0
HANDLERS[np.mean] = lambda a, axis=None, *, keepdims=False: np.sum(a, axis, keepdims=keepdims) / _count(a, axis)
HANDLERS[np.std] = lambda a, axis=None, *, ddof=0, keepdims=False: np.sqrt(
    np.var(a, axis, ddof=ddof, keepdims=keepdims)
)
HANDLERS[np.trace] = lambda a, offset=0: np.diagonal(a, offset).sum(-1)


@handles(np.var)
def _var(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    return np.sum((a - a.mean(axis, keepdims=True)) ** 2, axis, keepdims=keepdims) / max(_count(a, axis) - ddof, 0)


def _position_of(extreme: Callable[..., Any]) -> Callable[..., Any]:
    def position(a: Any, axis: int | None = None) -> Any:
        a = a.ravel() if axis is None else np.moveaxis(a, axis, -1)
        found = (a == extreme(a, -1, keepdims=True)) | (a != a)  # NumPy points at the first NaN
        return np.where(found, np.arange(a.shape[-1]), a.shape[-1]).min(-1)

    return position


HANDLERS[np.argmax], HANDLERS[np.argmin] = _position_of(np.max), _position_of(np.min)


@handles(np.cumsum)
def _cumsum(a: Traced, axis: int | None = None) -> Traced:
    if axis is not None and a.ndim > 1:
        refuse("np.cumsum along one axis of a matrix cannot be compiled", "Apply it to one row at a time.")
    return Traced(node("cumsum", [a.ravel().node], (a.size,), max(a.kind, Kind.INT)))


@handles(np.linalg.norm)
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = x if x.kind is Kind.FLOAT else x * 1.0
    if len(_axes(x, axis)) != 1 and ord not in (None, "fro"):
        refuse("of the matrix norms, only Frobenius's can be compiled", "Leave `ord` out, or name one axis.")
    if ord in (None, "fro", 2):
        return np.sqrt(np.sum(x * x, axis, keepdims=keepdims))
    special = {math.inf: np.max, -math.inf: np.min, 1: np.sum, 0: lambda *a, **k: 1.0 * np.count_nonzero(*a, **k)}
    if ord in special:
        return special[ord](abs(x), axis, keepdims=keepdims)  # type: ignore[operator]
    return np.sum(abs(x) ** ord, axis, keepdims=keepdims) ** (1 / ord)


def _contracted(a: Any, b: Any, axes: Shape) -> Any:
    """The sum over `axes` of a * b, without forming the product."""
    shape = np.broadcast_shapes(a.shape, b.shape)
    kind = result_kind(np.multiply, [a.node, b.node])
    total = _reduced("dot", [broadcast(a.node, shape), broadcast(b.node, shape)], axes, max(kind, Kind.INT))
    return total != 0 if kind is Kind.BOOL else total


@handles("matmul")
def _matmul(_: Any, a: Any, b: Any) -> Any:
    a, b = lift(a), lift(b)
    if not a.ndim or not b.ndim or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError(f"shapes {a.shape} and {b.shape} do not fit in a matrix product")
    if b.ndim == 1:
        return _contracted(a, b, (a.ndim - 1,))
    a, b = (a[:, None], b) if a.ndim == 1 else (a[..., None], b[..., None, :, :])
    return _contracted(a, b, (max(a.ndim, b.ndim) - 2,))


@handles(np.dot)
def _dot(a: Any, b: Any) -> Any:
    a, b = lift(a), lift(b)
    if b.ndim > 2:
        refuse("np.dot with more than two axes cannot be compiled", "Use @ or np.einsum.")
    return a @ b if a.ndim and b.ndim else a * b


HANDLERS[np.inner] = lambda a, b: np.dot(lift(a), np.swapaxes(lift(b), -1, -2) if np.ndim(b) > 1 else b)
HANDLERS[np.vdot] = lambda a, b: lift(a).ravel() @ lift(b).ravel()
HANDLERS[np.outer] = lambda a, b: lift(a).ravel()[:, None] * lift(b).ravel()


@handles(np.einsum)
def _einsum(subscripts: str, *operands: Any) -> Any:
    np.einsum(subscripts, *(np.zeros(np.shape(each)) for each in operands))  # NumPy checks the call
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    if not arrow or "." in subscripts or any(len(set(term)) < len(term) for term in inputs.split(",")):
        refuse("this form of np.einsum cannot be compiled", "Name the output after ->; use no ... and no diagonals.")
    letters = output + "".join(sorted(set(inputs) - set(output) - {","}))
    aligned = [
        lift(operand).transpose(sorted(range(len(term)), key=lambda axis: letters.index(term[axis])))[
            tuple(slice(None) if letter in term else None for letter in letters)
        ]
        for term, operand in zip(inputs.split(","), operands, strict=True)
    ]
    if len(aligned) == 1 and len(letters) == len(output):
        return aligned[0]
    return _contracted(
        aligned[0],
        lift(math.prod(aligned[2:], start=aligned[1]) if aligned[1:] else True),
        tuple(range(len(output), len(letters))),
    )
