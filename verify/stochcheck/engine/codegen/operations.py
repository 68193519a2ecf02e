"""What each element-wise operation and reduction computes, under NumPy's names and with its rules for NaN.

No two operations are fused or reordered, so +, −, ×, ÷ and sqrt give NumPy's bits.
"""

import math
import operator
from collections.abc import Callable
from functools import partial

from stochcheck.engine.codegen import divider, elementary
from stochcheck.engine.codegen.elementary import libm
from stochcheck.engine.codegen.ir import Value
from stochcheck.engine.graph import Kind, Node


def _inline(vectorised: Callable[..., Value], name: str) -> Callable[..., Value]:
    """libm for a value that all runs share, and the inline form for the rest."""
    return lambda *args: vectorised(*args) if any(arg.width > 1 for arg in args) else libm(name, *args)


def _intrinsic(name: str) -> Callable[..., Value]:
    return lambda x, *others: x.apply(name, *others)


def _remainder(a: Value, b: Value) -> Value:
    rest = libm("fmod", a, b)
    wrong_sign = (b < 0.0) ^ (rest < 0.0)
    return rest.equals(0.0).choose(rest.apply("copysign", b), wrong_sign.choose(rest + b, rest))


def _floor_divide(a: Value, b: Value) -> Value:
    rest = libm("fmod", a, b)
    rough = (a - rest) / b - (rest.differs(0.0) & ((b < 0.0) ^ (rest < 0.0))).as_number()
    quotient = rough.apply("floor") + (rough - rough.apply("floor") > 0.5).as_number()
    return b.equals(0.0).choose(a / b, quotient.equals(0.0).choose(quotient.apply("copysign", a / b), quotient))


def _whole_quotient(a: Value, b: Value) -> Value:
    return (a / b).apply("floor")


def _logaddexp(a: Value, b: Value) -> Value:
    gap = a.equals(b).choose(0.0, -abs(a - b))
    return _NUMERIC["maximum"](a, b) + _NUMERIC["log1p"](_NUMERIC["exp"](gap))


_NUMERIC: dict[str, Callable[..., Value]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "positive": lambda x: x,
    "absolute": abs,
    "remainder": _remainder,
    "floor_divide": _floor_divide,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": Value.equals,
    "not_equal": Value.differs,
    "isnan": lambda x: x.differs(x),
    "isinf": lambda x: abs(x).equals(math.inf),
    "isfinite": lambda x: abs(x) < math.inf,
    "maximum": lambda a, b: ((a > b) | a.differs(a)).choose(a, b),
    "minimum": lambda a, b: ((a < b) | a.differs(a)).choose(a, b),
    "fmax": lambda a, b: ((a > b) | b.differs(b)).choose(a, b),
    "fmin": lambda a, b: ((a < b) | b.differs(b)).choose(a, b),
    "sign": lambda x: (x > 0.0).choose(1.0, (x < 0.0).choose(-1.0, abs(x))),
    "heaviside": lambda x, half: x.equals(0.0).choose(half, (x > 0.0).choose(1.0, (x < 0.0).choose(0.0, x))),
    "logaddexp": _logaddexp,
    "expit": lambda x: 1.0 / (1.0 + _NUMERIC["exp"](-x)),
    "sqrt": divider.sqrt,
    "power": _inline(elementary.power, "pow"),
    **{name: _intrinsic(name) for name in ("floor", "ceil", "trunc", "rint", "copysign")},
    **{
        name: _inline(getattr(elementary, name), name)
        for name in ("exp", "expm1", "log", "log1p", "sin", "cos", "tanh")
    },
    **{name: partial(libm, name) for name in ("tan", "sinh", "cosh", "cbrt", "hypot", "fmod", "erf", "erfc")},
    **{name: partial(libm, name) for name in ("exp2", "log2", "log10")},
    **{f"arc{name}": partial(libm, f"a{name}") for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
}
_LOGICAL: dict[str, Callable[..., Value]] = {
    "logical_and": operator.and_,
    "logical_or": operator.or_,
    "logical_xor": operator.xor,
    "logical_not": operator.invert,
}
_ON_INTEGERS: dict[str, Callable[..., Value]] = {
    "floor_divide": _whole_quotient,
    "remainder": lambda a, b: a - b * _whole_quotient(a, b),
    "power": partial(libm, "pow"),
}
_MAY_GIVE_NEGATIVE_ZERO = {"multiply", "negative", "floor_divide", "fmod", "trunc"}

# name: (the result for no elements, the operation that takes in one more)
REDUCTIONS = {
    "sum": (0.0, _NUMERIC["add"]),
    "dot": (0.0, lambda total, a, b: a.times_plus(b, total)),
    "prod": (1.0, _NUMERIC["multiply"]),
    "max": (-math.inf, _NUMERIC["maximum"]),
    "min": (math.inf, _NUMERIC["minimum"]),
}


def compute(node: Node, args: list[Value]) -> Value:
    """One element of a "map" node."""
    name = str(node.detail)
    if name == "where":
        return args[0].as_truth().choose(args[1].as_number(), args[2].as_number())
    if name in _LOGICAL:
        return _LOGICAL[name](*(arg.as_truth() for arg in args))
    if name == "divide" and (args[1].width < args[0].width or node.size > 2 * node.args[1].size):
        return divider.divide_by_common(*(arg.as_number() for arg in args))
    whole = node.kind is Kind.INT
    result = (_ON_INTEGERS if whole and name in _ON_INTEGERS else _NUMERIC)[name](*(arg.as_number() for arg in args))
    return result + 0.0 if whole and name in _MAY_GIVE_NEGATIVE_ZERO else result
