"""A step is traced once, so it must not change any Python state: the change would happen once, not at every step."""

import functools
import itertools
import random
import types
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from stochcheck.engine.tracing.trace import active, refuse
from stochcheck.engine.tracing.traced import Traced
from stochcheck.errors import code_line
from stochcheck.fingerprint import enclosed, names_in

_OPAQUE = ("stochcheck.engine.tracing", "numpy", "scipy", "sympy", "mpmath", "logging", "_pytest", "hypothesis", "_io")
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_DEEPEST = 12


class Reachable(NamedTuple):
    """An object, a token that differs once it has changed, and the variable of `code` that leads to it."""

    thing: Any
    token: object
    variable: str
    code: types.CodeType | None


@contextmanager
def must_be_pure(function: Callable[..., Any], what: str) -> Iterator[None]:
    trace = active.get()
    if trace and (not trace.checks_bodies or _is_engines_own(function)):
        yield
        return
    before = _snapshot(function)
    yield
    for route, now in _snapshot(function).items():
        if route in before and before[route].token != now.token:
            where = code_line(now.code, now.variable) if now.code else None
            if type(now.thing) in (*_GENERATORS, types.ModuleType):
                refuse(f"{what} draws from a generator other than its own", "Draw from the step's `rng`.", where)
            refuse(
                f"{what} changes the Python variable `{now.variable}`, which a compiled step cannot do",
                "Keep whatever changes in a field of s. The step's number is n.",
                where,
            )


def _is_engines_own(function: Any) -> bool:
    return getattr(function, "__module__", "") == "stochcheck.engine.probes"


def _snapshot(function: Callable[..., Any]) -> dict[tuple[Any, ...], Reachable]:
    found: dict[tuple[Any, ...], Reachable] = {}
    seen: set[int] = set()
    pending: deque[tuple[tuple[Any, ...], Any, str, types.CodeType | None]] = deque([((), function, "", None)])
    while pending:
        route, thing, variable, code = pending.popleft()
        found[route] = Reachable(thing, _token(thing), variable, code)
        if id(thing) in seen or len(route) > _DEEPEST:
            continue
        seen.add(id(thing))
        if type(thing) is types.FunctionType:
            pending += [((*route, name), inner, name, thing.__code__) for name, inner in _variables(thing).items()]
            inner_parts = [] if _is_library(thing) else [(0, vars(thing)), (1, thing.__defaults__)]
            pending += [((*route, key), inner, thing.__name__, thing.__code__) for key, inner in inner_parts]
        else:
            pending += [((*route, key), inner, variable, code) for key, inner in _contents(thing)]
    return found


def _token(thing: Any) -> object:
    kind = type(thing)
    if kind is types.FunctionType or kind is type or thing is None:
        return id(thing)
    if issubclass(kind, np.ndarray):
        return id(thing), thing.dtype != object and zlib.crc32(np.ascontiguousarray(thing).tobytes())
    if kind is np.random.Generator:
        return repr(thing.bit_generator.state)
    if kind is np.random.RandomState or thing is np.random:
        return [part.tobytes() if isinstance(part, np.ndarray) else part for part in thing.get_state()]
    if kind in _GENERATORS or thing is random:
        return thing.getstate()
    if kind is types.GeneratorType:
        return thing.gi_frame and (thing.gi_frame.f_lasti, repr(thing.gi_frame.f_locals))
    if kind is itertools.count or issubclass(kind, int | float | str | np.generic):
        return repr(thing)
    if kind is itertools.cycle:
        refuse("a compiled step cannot follow an itertools.cycle", "Index a field with n % its length.")
    if hasattr(kind, "__length_hint__") and kind is not Traced:
        return thing.__length_hint__()
    return len(thing) if issubclass(kind, list | tuple | dict | set | deque) else id(thing)


def _is_library(function: types.FunctionType) -> bool:
    return str(function.__globals__.get("__name__")).startswith(("stochcheck.", *_OPAQUE))


def _variables(function: types.FunctionType) -> dict[str, Any]:
    """What a function takes from the scopes around it."""
    variables = enclosed(function)
    if not _is_library(function):
        names = names_in(function.__code__)
        variables |= {name: function.__globals__[name] for name in sorted(names) if name in function.__globals__}
        if "random" in names:
            variables[".random"] = np.random
    return variables


def _contents(thing: Any) -> list[tuple[Any, Any]]:
    kind = type(thing)
    if issubclass(kind, list | tuple | deque | dict):
        return list(itertools.islice(thing.items() if issubclass(kind, dict) else enumerate(thing), 1000))
    if kind is functools.partial:
        return list(enumerate([thing.func, *thing.args, *thing.keywords.values()]))
    if kind in (types.MethodType, types.BuiltinMethodType):
        return [(name, getattr(thing, name, None)) for name in ("__self__", "__func__")]
    if kind is types.ModuleType or str((thing if issubclass(kind, type) else kind).__module__).startswith(_OPAQUE):
        return []
    attributes = getattr(thing, "__dict__", {}).items()
    return [("__class__", kind), *(item for item in attributes if item[0] == "__call__" or item[0][:2] != "__")]
