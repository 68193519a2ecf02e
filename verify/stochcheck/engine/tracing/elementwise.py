"""NumPy's element-wise functions, with the plain run's types."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from stochcheck.engine.graph import EXACT_INTEGERS, OPERATIONS, Kind, Node
from stochcheck.engine.tracing.trace import constant, mapped, refuse, require
from stochcheck.engine.tracing.traced import HANDLERS, Traced, as_node, lift

_LARGEST_UNROLLED_POWER = 8
_ON_BOOLEANS = {"bitwise_and": "logical_and", "bitwise_or": "logical_or", "bitwise_xor": "logical_xor"}
_ON_BOOLEANS |= {"invert": "logical_not"}


def handles(*keys: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(handler: Callable[..., Any]) -> Callable[..., Any]:
        HANDLERS.update(dict.fromkeys(keys, handler))
        return handler

    return register


def result_kind(ufunc: np.ufunc, nodes: list[Node]) -> Kind:
    return _kind_from(ufunc, *(node.kind for node in nodes))


@cache
def _kind_from(ufunc: np.ufunc, *kinds: Kind) -> Kind:
    """NumPy itself says which type comes out, or why none does."""
    dtype = ufunc(*(np.ones(1, kind.dtype) for kind in kinds)).dtype
    if dtype not in (kind.dtype for kind in Kind) or (ufunc is np.add and dtype.kind == "b"):
        refuse(
            f"np.{ufunc.__name__} on booleans, which NumPy and Python treat differently",
            "Join conditions with & and |, or make numbers of them first, as in 1 * condition.",
        )
    return Kind.of(np.ones(0, dtype)) or Kind.BOOL


@handles(*OPERATIONS)
def _plain(ufunc: np.ufunc, *args: Any) -> Traced:
    nodes = [as_node(arg) for arg in args]
    result = Traced(mapped(ufunc.__name__, nodes, result_kind(ufunc, nodes)))
    if result.kind is Kind.INT:
        _guard_integers(ufunc, nodes, result)
    return result


def _guard_integers(ufunc: np.ufunc, nodes: list[Node], result: Traced) -> None:
    """Integers are held as floats, so n**4 never wraps. The price: digits past 2⁵³ are lost, and must not matter."""
    divides = ufunc in (np.floor_divide, np.remainder, np.fmod)
    if divides:
        require(Traced(nodes[1]) != 0, "an integer is divided by zero", "Guard the division with sc.when.")
    cancels = ufunc in (np.add, np.subtract) and not any(_is_small(node) for node in nodes)
    if cancels or (divides and not _is_small(nodes[0])):
        require(
            (abs(Traced(nodes[0])) < EXACT_INTEGERS) | (abs(result) >= EXACT_INTEGERS / 2),
            "integer arithmetic needs digits beyond 2**53",
            "Keep the integers smaller, or compute in floats.",
        )


def _is_small(node: Node) -> bool:
    return (
        node.op in ("n", "index")
        or node.kind is Kind.BOOL
        or (node.value is not None and bool(np.all(abs(node.value) < 2**40)))
    )


@handles(*_ON_BOOLEANS)
def _bitwise(ufunc: np.ufunc, *args: Any) -> Traced:
    nodes = [as_node(arg) for arg in args]
    if any(node.kind is not Kind.BOOL for node in nodes):
        refuse(
            "&, |, ^ and ~ are compiled for booleans only",
            "Bracket each comparison: (a > 0) & (b > 0). Write ** for a power, and use % for bits.",
        )
    if ufunc is np.invert and not nodes[0].shape:
        refuse("~ on a single condition, which Python may turn into -1 or -2", "Use np.logical_not(condition).")
    return Traced(mapped(_ON_BOOLEANS[ufunc.__name__], nodes, Kind.BOOL))


@handles("power")
def _power(ufunc: np.ufunc, base: Any, exponent: Any) -> Any:
    """A small integer exponent is part of the kernel.

    Any other is an argument, so that a grid of p shares one kernel.
    """
    if type(exponent) is Traced or not isinstance(exponent, int | np.integer):
        return _plain(ufunc, base, exponent)
    if exponent < 0:
        return 1.0 / _power(ufunc, base * 1.0, -exponent)
    if exponent > _LARGEST_UNROLLED_POWER or exponent < 2 or base.kind is Kind.BOOL:
        return _plain(ufunc, base, exponent)
    half = base if exponent < 4 else _power(ufunc, base, exponent // 2)
    return half * half * base if exponent % 2 else half * half


@handles("reciprocal")
def _reciprocal(_: np.ufunc, x: Traced) -> Any:
    if x.kind is not Kind.FLOAT:
        refuse("np.reciprocal of an integer rounds to zero", "Write 1 / x.")
    return 1.0 / x


HANDLERS["square"] = lambda _, x: x * x
HANDLERS["fabs"] = lambda _, x: abs(x * 1.0)
HANDLERS["conjugate"] = lambda _, x: x.copy()
HANDLERS["float_power"] = lambda _, x, y: (lift(x) * 1.0) ** y


@handles(np.where)
def where(condition: Any, *choices: Any) -> Traced:
    if len(choices) != 2:
        refuse("np.where(condition) gives arrays whose length differs between runs", "Use np.where(condition, a, b).")
    nodes = [as_node(each) for each in (condition, *choices)]
    return Traced(mapped("where", nodes, max(nodes[1].kind, nodes[2].kind)))


@handles(np.clip)
def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = (min if a_min is None else a_min), (max if a_max is None else a_max)
    raised = lift(a).copy() if low is None else np.maximum(lift(a), low)
    return raised if high is None else np.minimum(raised, high)


@handles(np.round, np.around)
def _round(a: Traced, decimals: int = 0) -> Any:
    if decimals < 0:
        refuse("np.round with negative decimals cannot be compiled", "Write np.rint(x / 10) * 10.")
    return np.rint(a * 10.0**decimals) / 10.0**decimals if a.kind is Kind.FLOAT else a.copy()


def kind_named(dtype: Any) -> Kind:
    kinds = {kind.dtype: kind for kind in Kind}
    if np.dtype(dtype) not in kinds:
        refuse(f"the type {np.dtype(dtype)} cannot be compiled", "Use float, int or bool: state is 64 bits wide.")
    return kinds[np.dtype(dtype)]


@handles(np.astype)
def astype(x: Traced, dtype: Any) -> Any:
    kind = kind_named(dtype)
    if x.node.value is not None:
        return Traced(constant(x.known.astype(kind.dtype)))
    if kind is Kind.BOOL:
        return x != 0
    if kind is Kind.INT and x.kind is Kind.FLOAT:
        require(abs(x) < 2.0**63, "a number that is not finite, or is huge, is made an integer", "Clip it first.")
        return truncated(x)
    return Traced(mapped("positive", [x.node], kind))


def truncated(x: Any) -> Any:
    return Traced(mapped("trunc", [as_node(x)], Kind.INT))


@handles(np.copy)
def _copy(a: Traced) -> Traced:
    return Traced(a.node)


@handles(np.full_like)
def _full_like(a: Traced, fill_value: Any, dtype: Any = None, shape: Any = None) -> Any:
    blank = np.ones(a.shape if shape is None else shape, kind_named(dtype or a.dtype).dtype)
    return np.where(lift(blank), lift(fill_value).astype(blank.dtype), blank)


HANDLERS[np.zeros_like] = HANDLERS[np.empty_like] = lambda a, dtype=None, shape=None: _full_like(a, 0, dtype, shape)
HANDLERS[np.ones_like] = lambda a, dtype=None, shape=None: _full_like(a, 1, dtype, shape)
HANDLERS[np.shape] = lambda a: a.shape
HANDLERS[np.ndim] = lambda a: a.ndim
HANDLERS[np.size] = lambda a, axis=None: a.size if axis is None else a.shape[axis]
