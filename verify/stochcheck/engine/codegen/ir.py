"""LLVM IR from Python operators. A value is one number, or a vector that holds one number for each run of a block."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

_SUFFIX = {"double": "f64", "float": "f32", "ptr": "p0"}


def _literal(number: float, scalar: str) -> str:
    if scalar == "float":
        (number,) = struct.unpack("f", struct.pack("f", number))
    return "0x" + struct.pack(">d", number).hex() if scalar in ("double", "float") else str(int(number))


def _type(scalar: str, width: int) -> str:
    return f"<{width} x {scalar}>" if width > 1 else scalar


def _arithmetic(on_floats: str, on_integers: str, swap: bool = False) -> Callable[[Value, Operand], Value]:
    def operator(self: Value, other: Operand) -> Value:
        a, b = self.code.alike(*((other, self) if swap else (self, other)))
        opcode = on_floats if a.is_float else on_integers
        return a.code.emit(f"{opcode} {a}, {b.name}", "i1" if "cmp" in opcode else a.scalar, a.width)

    return operator


@dataclass(eq=False)
class Value:
    code: Function
    name: str
    scalar: str
    width: int = 1

    __add__ = __radd__ = _arithmetic("fadd", "add")
    __mul__ = __rmul__ = _arithmetic("fmul", "mul")
    __sub__ = _arithmetic("fsub", "sub")
    __rsub__ = _arithmetic("fsub", "sub", swap=True)
    __truediv__ = _arithmetic("fdiv", "sdiv")
    __rtruediv__ = _arithmetic("fdiv", "sdiv", swap=True)
    __and__ = _arithmetic("", "and")
    __or__ = _arithmetic("", "or")
    __xor__ = _arithmetic("", "xor")
    __lshift__ = _arithmetic("", "shl")
    __rshift__ = _arithmetic("", "lshr")
    signed_shift = _arithmetic("", "ashr")
    __lt__ = _arithmetic("fcmp olt", "icmp slt")
    __le__ = _arithmetic("fcmp ole", "icmp sle")
    __gt__ = _arithmetic("fcmp ogt", "icmp sgt")
    __ge__ = _arithmetic("fcmp oge", "icmp sge")
    equals = _arithmetic("fcmp oeq", "icmp eq")
    differs = _arithmetic("fcmp une", "icmp ne")

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    def __neg__(self) -> Value:
        return self.code.emit(f"fneg {self}", self.scalar, self.width)

    def __invert__(self) -> Value:
        return self ^ -1

    def __abs__(self) -> Value:
        return self.apply("fabs")

    @property
    def type(self) -> str:
        return _type(self.scalar, self.width)

    @property
    def suffix(self) -> str:
        return (f"v{self.width}" if self.width > 1 else "") + _SUFFIX.get(self.scalar, self.scalar)

    @property
    def is_float(self) -> bool:
        return self.scalar in ("double", "float")

    def apply(self, intrinsic: str, *others: Operand) -> Value:
        args = self.code.alike(self, *others)
        return self.code.call(f"llvm.{intrinsic}.{args[0].suffix}", args, self.scalar, args[0].width)

    def times_plus(self, factor: Operand, term: Operand) -> Value:
        return self.apply("fmuladd", factor, term)

    def cast(self, opcode: str, scalar: str) -> Value:
        return self.code.emit(f"{opcode} {self} to {_type(scalar, self.width)}", scalar, self.width)

    def as_number(self) -> Value:
        if self.scalar == "float":
            return self.cast("fpext", "double")
        one = self.code.constant(1.0, "double")
        return self.choose(one, 0.0) if self.scalar == "i1" else self

    def as_truth(self) -> Value:
        return self if self.scalar == "i1" else self.differs(0.0)

    def choose(self, if_true: Operand, if_false: Operand) -> Value:
        a, b = self.code.alike(if_true, if_false, width=self.width)
        return self.code.emit(f"select {self}, {a}, {b}", a.scalar, a.width)

    def unless(self, unusual: Value, slow: Callable[[], Value]) -> Value:
        """This value; or `slow()`, which is computed only then, if `unusual` holds for any run."""
        result = self.code.variable(self)
        with self.code.only_if(unusual.any(), rare=True):
            result.store(slow())
        return result.load()

    def any(self) -> Value:
        return self if self.width == 1 else self.code.call(f"llvm.vector.reduce.or.{self.suffix}", [self], "i1")

    def lane(self, number: int) -> Value:
        return self if self.width == 1 else self.code.emit(f"extractelement {self}, i32 {number}", self.scalar)

    def shuffle(self, other: Value, lanes: Sequence[int]) -> Value:
        picks = ", ".join(f"i32 {lane}" for lane in lanes)
        return self.code.emit(f"shufflevector {self}, {other}, <{len(lanes)} x i32> <{picks}>", self.scalar, len(lanes))

    def halves(self) -> list[Value]:
        """The low and the high 32 bits of each word, by shuffles, which cost less than shifts and truncations."""
        both = self.code.emit(f"bitcast {self} to {_type('float', 2 * self.width)}", "float", 2 * self.width)
        return [both.shuffle(both, range(first, both.width, 2)).cast("bitcast", "i32") for first in (0, 1)]

    def spread(self, width: int | None = None) -> Value:
        width = width or self.code.lanes
        if self.width >= width:
            return self
        first = self.code.emit(f"insertelement {_type(self.scalar, width)} poison, {self}, i32 0", self.scalar, width)
        return first.shuffle(first, [0] * width)


Operand = Value | float


def joined(parts: list[Value], count: int) -> list[Value]:
    """Neighbours put end to end, until `count` vectors are left."""
    while len(parts) > count:
        parts = [a.shuffle(b, range(2 * a.width)) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    return parts


@dataclass
class Array:
    """A flat array in memory, whose elements are numbers or vectors."""

    pointer: Value
    width: int = 1
    scalar: str = "double"

    def at(self, position: Operand) -> Array:
        code = self.pointer.code
        offset = position if isinstance(position, Value) else code.constant(position)
        address = f"getelementptr {_type(self.scalar, self.width)}, {self.pointer}, {offset}"
        return Array(code.emit(address, "ptr", offset.width), self.width, self.scalar)

    def load(self, position: Operand = 0) -> Value:
        address = self.at(position).pointer
        return address.code.emit(f"load {_type(self.scalar, self.width)}, {address}, align 8", self.scalar, self.width)

    def store(self, value: Value, position: Operand = 0) -> None:
        value.code.lines.append(f"store {value.spread(self.width)}, {self.at(position).pointer}, align 8")

    def _addresses(self, positions: Value) -> Value:
        if self.width > 1:
            positions = positions * self.width + positions.code.lane_numbers(positions.scalar)
        return Array(self.pointer, 1, self.scalar).at(positions).pointer

    def gather(self, positions: Value) -> Value:
        """Each run reads at its own position."""
        code, addresses = positions.code, self._addresses(positions)
        blank = code.constant(0, self.scalar, code.lanes)
        args = [addresses, code.constant(4, "i32"), code.constant(1, "i1", code.lanes), blank]
        return code.call(f"llvm.masked.gather.{blank.suffix}.{addresses.suffix}", args, self.scalar, code.lanes)

    def scatter(self, value: Value, positions: Value, mask: Value | None) -> None:
        code, addresses = positions.code, self._addresses(positions)
        args = [value.spread(), addresses, code.constant(8, "i32"), mask or code.constant(1, "i1", code.lanes)]
        code.call(f"llvm.masked.scatter.v{code.lanes}f64.{addresses.suffix}", args, "void")


class Function:
    """The text of one function, `kernel`, built an instruction at a time. `lanes` is the number of runs in a block."""

    def __init__(self, lanes: int, **parameters: str) -> None:
        self.lanes = lanes
        self.parameters = {name: Value(self, f"%{name}", scalar) for name, scalar in parameters.items()}
        self.lines: list[str] = []
        self._variables: list[str] = []
        self._declarations: set[str] = set()
        self._numbers = itertools.count()

    def __str__(self) -> str:
        parameters = ", ".join(str(value) for value in self.parameters.values())
        body = "\n  ".join([*self._variables, *self.lines, "ret void"])
        return "\n".join([*sorted(self._declarations), f"define void @kernel({parameters}) nounwind {{", body, "}"])

    def emit(self, instruction: str, scalar: str, width: int = 1) -> Value:
        name = f"%v{next(self._numbers)}"
        self.lines.append(instruction if scalar == "void" else f"{name} = {instruction}")
        return Value(self, name, scalar, width)

    def constant(self, number: float, scalar: str = "i64", width: int = 1) -> Value:
        text = _literal(number, scalar)
        return Value(self, f"splat ({scalar} {text})" if width > 1 else text, scalar, width)

    def lane_numbers(self, scalar: str) -> Value:
        return Value(self, "<" + ", ".join(f"{scalar} {lane}" for lane in range(self.lanes)) + ">", scalar, self.lanes)

    def alike(self, *operands: Operand, width: int = 1) -> list[Value]:
        """The operands in one type and width. Plain numbers take the others' type, or else are doubles."""
        values = [each for each in operands if isinstance(each, Value)]
        scalar, width = values[0].scalar if values else "double", max([width, *(each.width for each in values)])
        return [
            each.spread(width) if isinstance(each, Value) else self.constant(each, scalar, width) for each in operands
        ]

    def call(self, function: str, args: Sequence[Value], scalar: str, width: int = 1) -> Value:
        head = f"{_type(scalar, width)} @{function}"
        self._declarations.add(f"declare {head}({', '.join(arg.type for arg in args)})")
        return self.emit(f"call {head}({', '.join(map(str, args))})", scalar, width)

    def variable(self, initial: Value) -> Array:
        """A local that LLVM keeps in registers."""
        name = f"%v{next(self._numbers)}"
        self._variables.append(f"{name} = alloca {initial.type}, align 64")
        variable = Array(Value(self, name, "ptr"), initial.width, initial.scalar)
        variable.store(initial)
        return variable

    def pin(self, value: Value) -> None:
        """Have `value` computed by this point."""
        self.lines.append(f"store volatile {value}, {self.variable(value).pointer}, align 8")

    @contextmanager
    def only_if(self, condition: Value, rare: bool = False) -> Iterator[None]:
        label = f"if{next(self._numbers)}"
        if rare:
            condition = condition.apply("expect", 0)
        self.lines += [f"br {condition}, label %{label}, label %{label}.end", f"{label}:"]
        yield
        self.lines += [f"br label %{label}.end", f"{label}.end:"]

    @contextmanager
    def loop(self, start: Operand, stop: Operand | Callable[[Value], Value], stride: int = 1) -> Iterator[Value]:
        """Count from `start` up to `stop`, or for as long as `stop(count)` holds if that is a function."""
        label = f"loop{next(self._numbers)}"
        counter = self.variable(start if isinstance(start, Value) else self.constant(start))
        self.lines += [f"br label %{label}", f"{label}:"]
        count = counter.load()
        with self.only_if(stop(count) if callable(stop) else count < stop):
            yield count
            counter.store(count + stride)
            self.jump(f"br label %{label}")

    def jump(self, instruction: str) -> None:
        self.lines += [instruction, f"unreached{next(self._numbers)}:"]
