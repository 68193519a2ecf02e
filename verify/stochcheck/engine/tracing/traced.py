"""The stand-in for a number or an array while a step is traced. NumPy's own protocols route every use of it here."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from stochcheck.engine.graph import Cell, Kind, Node, Shape
from stochcheck.engine.tracing.trace import constant, current, refuse
from stochcheck.errors import user_line

COPY_REMEDY = "Take a .copy(), or write `x = x + …` in place of `x += …`."

# Filled by the modules that implement them: NumPy's functions by object, and ufuncs and indexing by name.
HANDLERS: dict[Any, Callable[..., Any]] = {}


@dataclass(eq=False)
class Memory:
    """What a NumPy array and its views would share in the plain run. `field` held it when the step began."""

    field: str | None = None
    captured: bool = False  # a plain array, which may outlive the step
    written_at: int = 0
    written_where: str = ""


def _binary(function: Callable[..., Any]) -> tuple[Callable[..., Any], ...]:
    def checked(self: Traced, other: Any) -> Any:
        if isinstance(other, list | tuple) and not self.shape:  # `[0] * n` repeats the list
            refuse("arithmetic between a list and a number", "Make the list an array first, with np.stack.")
        return other

    def in_place(self: Traced, other: Any) -> Any:
        if not self.shape:
            return function(self, checked(self, other))
        self[...] = function(self, other)
        return self

    return (lambda a, b: function(a, checked(a, b))), (lambda a, b: function(checked(a, b), a)), in_place


def _method(function: Any) -> Callable[..., Any]:
    return lambda self, *args, **options: function(self, *args, **options)


def _only_if_constant(convert: Callable[..., Any], problem: str, remedy: str) -> Callable[..., Any]:
    def method(self: Traced, *args: Any, **options: Any) -> Any:
        if self.node.value is None:
            refuse(problem, remedy)
        return convert(self.known, *args, **options)

    return method


_NUMBER = (
    "a Python number is needed here, but the value differs between runs or steps",
    "Use NumPy in place of math, float() or int(): np.sqrt(x), x.astype(int). To fill an array by index, start it with "
    "np.zeros_like(s.x), or build it with np.stack.",
)


class Traced:
    __array_priority__ = 1000

    def __init__(self, node: Node, memory: frozenset[Memory] | None = None) -> None:
        trace = current()
        self._node = node
        self.memory = frozenset() if not node.shape else memory or frozenset([Memory()])
        self.home = trace.blocks[-1]
        self.synced_at = next(trace.clock)
        self.is_view = False
        self.parent: tuple[Traced, Any] | None = None  # this is `parent[0][parent[1]]`
        self.cell: Cell | None = None  # holds this array, once it has been written by index

    @property
    def node(self) -> Node:
        trace = current()
        if self._node.op != "constant" and not any(self.home is block for block in trace.blocks):
            refuse("a value is used outside the step or body that computed it", "Keep it in a field of s.")
        self.check_fresh()
        for reads in trace.reads_in_loops:
            reads.append(self)
        return self._node

    def check_fresh(self) -> None:
        for memory in self.memory:
            if memory.written_at > self.synced_at:
                refuse(
                    "an array is changed in place while another name or a view still refers to it",
                    COPY_REMEDY,
                    memory.written_where,
                )

    def catch_up(self, node: Node) -> None:
        self._node, self.synced_at = node, next(current().clock)

    def become(self, node: Node) -> None:
        """Change in place. Whatever else shares this memory is out of date from now on."""
        self.catch_up(node)
        for memory in self.memory:
            memory.written_at, memory.written_where = self.synced_at, user_line()

    @property
    def known(self) -> Any:
        """The value of a constant."""
        assert self._node.value is not None
        self._node.value.flags.writeable = False
        return self._node.value[()]

    shape: Shape = property(lambda self: self._node.shape)  # type: ignore[assignment]
    kind: Kind = property(lambda self: self._node.kind)  # type: ignore[assignment]
    ndim = property(lambda self: len(self.shape))
    size = property(lambda self: self._node.size)
    dtype = property(lambda self: self.kind.dtype)
    T = property(np.transpose)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that isinstance and np.isscalar answer as they do in the plain run."""
        if self.shape:
            return np.ndarray
        return int if self._node.op in ("n", "index") else self.dtype.type

    def __repr__(self) -> str:
        return f"<traced {self.dtype} of shape {self.shape}: use backend='python' to see values>"

    def __format__(self, _: str) -> str:
        return repr(self)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a number has no len()")
        return self.shape[0]

    def __iter__(self) -> Iterator[Traced]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, key: Any) -> Traced:
        return HANDLERS["getitem"](self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        HANDLERS["setitem"](self, key, value)

    def __getattr__(self, name: str) -> NoReturn:
        if not name.startswith("_") and hasattr(np.ndarray, name):
            _unsupported(f"the array method .{name}")
        raise AttributeError(f"an array has no attribute {name!r}")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, out: Any = None, **options: Any) -> Any:
        if out is not None and type(out[0]) is not Traced:
            refuse(
                "a plain NumPy array is changed in place with a value that differs between runs or steps",
                "Write `g = g + …` in place of `g += …`, or start g with np.zeros_like(s.x).",
            )
        result = _folded(getattr(ufunc, method), args, options)
        if result is None:
            handler = HANDLERS.get(ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}")
            if handler is None or (options and method == "__call__"):
                _unsupported(
                    f"np.{ufunc.__name__}" + (" with options" if handler else f".{method}" * (method != "__call__"))
                )
            result = handler(*args, **options) if method != "__call__" else handler(ufunc, *args)
        if out is not None:
            out[0][...] = result
        return result if out is None else out[0]

    def __array_function__(self, function: Callable[..., Any], _: Any, args: Any, options: Any) -> Any:
        handler = HANDLERS.get(function)
        if not getattr(handler, "rearranges", False) and (result := _folded(function, args, options)) is not None:
            return result
        name = f"{function.__module__.replace('numpy', 'np')}.{function.__name__}"
        if handler is None:
            _unsupported(name)
        try:
            inspect.signature(handler).bind(*args, **options)
        except TypeError:
            _unsupported(f"{name} with {', '.join(options) or 'these arguments'}")
        return handler(*args, **options)

    __bool__ = _only_if_constant(
        bool,
        "Python must choose a branch here (if, while, and, or, not, min, max), but the value differs between "
        "runs or steps",
        "Use sc.when(condition, body), np.where, np.minimum or np.maximum; join conditions with & and |.",
    )
    __index__ = _only_if_constant(
        operator.index,
        "a Python integer is needed here (to index a plain array or list, or for a range, slice or shape), but "
        "the value differs between runs or steps",
        "Pass the table as a field and write s.table[i], or write sc.shared(table)[i]; loop with "
        "sc.repeat(count, body); for a moving window, index with i + np.arange(width).",
    )
    __array__ = _only_if_constant(
        np.asarray,
        "NumPy wants a plain array here, but the value differs between runs or steps",
        "Write np.stack([a, b]) for np.array([a, b]), and A @ x for A.dot(x); drop np.asarray. Lambdify a list, not a "
        "sympy Matrix. For another function, such as np.full or one of SciPy's, see the list in docs/steps.md.",
    )
    __float__ = _only_if_constant(float, *_NUMBER)
    __int__ = __trunc__ = _only_if_constant(int, *_NUMBER)
    __round__ = _only_if_constant(round, *_NUMBER)
    __hash__ = _only_if_constant(hash, *_NUMBER)
    item = _only_if_constant(lambda array: array.item(), *_NUMBER)

    __add__, __radd__, __iadd__ = _binary(np.add)
    __sub__, __rsub__, __isub__ = _binary(np.subtract)
    __mul__, __rmul__, __imul__ = _binary(np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _binary(np.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _binary(np.floor_divide)
    __mod__, __rmod__, __imod__ = _binary(np.remainder)
    __pow__, __rpow__, __ipow__ = _binary(np.power)
    __matmul__, __rmatmul__, __imatmul__ = _binary(np.matmul)
    __and__, __rand__, __iand__ = _binary(np.bitwise_and)
    __or__, __ror__, __ior__ = _binary(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _binary(np.bitwise_xor)
    __lshift__, __rshift__ = _method(np.left_shift), _method(np.right_shift)
    __lt__, __le__, __gt__, __ge__ = map(_method, (np.less, np.less_equal, np.greater, np.greater_equal))
    __eq__, __ne__ = _method(np.equal), _method(np.not_equal)
    __neg__, __pos__, __abs__, __invert__ = map(_method, (np.negative, np.positive, np.absolute, np.invert))

    sum, prod, mean, var, std = map(_method, (np.sum, np.prod, np.mean, np.var, np.std))
    min, max, argmin, argmax, any, all = map(_method, (np.min, np.max, np.argmin, np.argmax, np.any, np.all))
    dot, clip, round, trace, cumsum = map(_method, (np.dot, np.clip, np.round, np.trace, np.cumsum))
    copy, ravel, squeeze, diagonal, take = map(_method, (np.copy, np.ravel, np.squeeze, np.diagonal, np.take))
    __copy__ = copy

    def astype(self, dtype: Any) -> Traced:
        return HANDLERS[np.astype](self, dtype)

    def reshape(self, *shape: Any) -> Traced:
        return np.reshape(self, shape[0] if len(shape) == 1 else shape)  # type: ignore[return-value]

    def transpose(self, *axes: Any) -> Traced:
        return np.transpose(self, axes[0] if len(axes) == 1 else axes or None)  # type: ignore[return-value]

    def flatten(self) -> Traced:
        return self.ravel().copy()


def as_node(value: Any) -> Node:
    if type(value) is Traced:
        return value.node
    if type(value) in (list, tuple) and any(True for _ in traced_in(value)):
        return as_node(np.stack([lift(part) for part in value]))
    return constant(value)


def lift(value: Any) -> Any:
    return value if type(value) is Traced else Traced(as_node(value))


def traced_in(tree: Any) -> Iterator[Traced]:
    if type(tree) is Traced:
        yield tree
    elif type(tree) in (list, tuple):
        for branch in tree:
            yield from traced_in(branch)


def _folded(function: Callable[..., Any], args: Any, options: dict[str, Any]) -> Any:
    """On constants and shared data alone, any NumPy function works: it runs now, once. Otherwise None."""
    inputs = list(traced_in([args, list(options.values())]))
    if any(each.node.value is None for each in inputs):
        return None

    def unwrap(tree: Any) -> Any:
        if type(tree) in (list, tuple):
            return type(tree)(map(unwrap, tree))
        return tree.known if type(tree) is Traced else tree

    def wrap(result: Any) -> Any:
        if isinstance(result, tuple):
            return getattr(type(result), "_make", tuple)(map(wrap, result))
        if not isinstance(result, np.ndarray | np.generic):
            return result
        shared = frozenset().union(*(each.memory for each in inputs if np.may_share_memory(result, each.known)))
        wrapped = Traced(constant(result), shared)
        wrapped.is_view = bool(shared)
        return wrapped

    try:
        return wrap(function(*unwrap(args), **{name: unwrap(value) for name, value in options.items()}))
    except ValueError:  # such as an integer to a negative power, which Python's integers allow
        if function in HANDLERS or getattr(function, "__self__", None) is np.power:
            return None
        raise


def _unsupported(what: str) -> NoReturn:
    refuse(
        f"{what} cannot be compiled",
        "Write it with the operations listed in docs/steps.md, or compute it outside the step if it does not change.",
    )
