"""A digest of an object and of all that it refers to, functions and their helpers included.

It is the same in every process.
"""

import functools
import hashlib
import pickle
import re
import sys
import types
import uuid
from typing import Any

import numpy as np

# Known by name: a change in any of these changes a version or a source digest, which the caller adds.
_BY_NAME = {"stochcheck", "numpy", "scipy", "sympy", "mpmath", *sys.stdlib_module_names} - {"__main__"}


def fingerprint(thing: Any) -> bytes:
    """Something that cannot be looked into gives a digest that never recurs."""
    digest = hashlib.sha256()
    seen: dict[int, tuple[int, Any]] = {}  # holding each object keeps its id from being reused
    pending = [thing]
    while pending:
        thing = pending.pop()
        if thing is None or type(thing) in (bool, int, float, complex, str, bytes):
            token, parts = repr(thing), list[Any]()
        elif id(thing) in seen:
            token, parts = f"again {seen[id(thing)][0]}", []
        else:
            seen[id(thing)] = len(seen), thing
            token, parts = _describe(thing)
        digest.update(f"{type(thing).__qualname__} {len(parts)} {token}\n".encode(errors="backslashreplace"))
        pending += parts
    return digest.digest()


def names_in(code: types.CodeType) -> set[str]:
    """The globals and attributes that a function mentions."""
    return set(code.co_names).union(*(names_in(inner) for inner in code.co_consts if isinstance(inner, types.CodeType)))


def enclosed(function: types.FunctionType) -> dict[str, Any]:
    """The variables of its closure that have a value."""
    variables = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            variables[name] = cell.cell_contents
        except ValueError:
            continue
    return variables


def _is_by_name(module: Any) -> bool:
    return str(module).partition(".")[0] in _BY_NAME


def _describe(thing: Any) -> tuple[str, list[Any]]:
    kind = type(thing)
    if isinstance(thing, np.ndarray | np.generic) and thing.dtype != object:
        return f"{thing.dtype} {thing.shape} {hashlib.sha256(thing.tobytes()).hexdigest()}", []
    if "sympy" in sys.modules and isinstance(thing, sys.modules["sympy"].Basic):
        return _describe_formula(thing), []
    if isinstance(thing, list | tuple):
        return "", list(thing)
    if isinstance(thing, dict | types.MappingProxyType):
        return "", [part for item in thing.items() for part in item]
    if isinstance(thing, set | frozenset):
        return repr(sorted(map(fingerprint, thing))), []
    if kind is types.CodeType:
        return f"{thing.co_code.hex()} {thing.co_names} {thing.co_argcount}", list(thing.co_consts)
    if kind is types.FunctionType:
        return _describe_function(thing)
    if kind is types.ModuleType:
        return thing.__name__, []
    if isinstance(thing, type):
        return _describe_class(thing)
    for wrapper, names in _WRAPPERS.items():
        if isinstance(thing, wrapper):
            return "", [getattr(thing, name) for name in names]
    if (
        hasattr(thing, "__dict__")
        and not hasattr(kind, "__slots__")
        and not _is_by_name(getattr(thing, "__module__", "").replace("stochcheck", ""))
    ):
        lazy = {name for name in vars(thing) if isinstance(getattr(kind, name, None), functools.cached_property)}
        return "", [kind, {name: value for name, value in vars(thing).items() if name not in lazy}]
    return _describe_by_pickle(thing)


def _describe_formula(formula: Any) -> str:
    """`srepr` leaves out what was declared of a function."""
    sympy = sys.modules["sympy"]
    functions = {each.func for each in formula.atoms(sympy.core.function.AppliedUndef)}
    declared = sorted((each.name, sorted(each.default_assumptions.items())) for each in functions)
    return re.sub(r"dummy_index=\d+", "", sympy.srepr(formula)) + repr(declared)


_WRAPPERS: dict[Any, tuple[str, ...]] = {
    types.MethodType: ("__func__", "__self__"),
    functools.partial: ("func", "args", "keywords"),
    property: ("fget",),
    functools.cached_property: ("func",),
    (staticmethod, classmethod, functools._lru_cache_wrapper): ("__wrapped__",),
}


def _describe_function(function: types.FunctionType) -> tuple[str, list[Any]]:
    parts: list[Any] = [enclosed(function), function.__defaults__, function.__kwdefaults__]
    if _is_by_name(function.__globals__.get("__name__")):
        return f"{function.__code__.co_qualname} {function.__code__.co_firstlineno}", parts
    names = sorted(names_in(function.__code__))
    reached = {name: function.__globals__[name] for name in names if name in function.__globals__}
    # What it takes from a module of the user's, whether imported outside it or inside.
    modules = [
        each
        for each in (*reached.values(), *parts[0].values(), *map(sys.modules.get, names))
        if type(each) is types.ModuleType
    ]
    for module in modules:
        if not _is_by_name(module.__name__):
            taken = {f"{module.__name__}.{name}": vars(module)[name] for name in names if name in vars(module)}
            modules += [each for key, each in taken.items() if type(each) is types.ModuleType and key not in reached]
            reached |= taken
    return "", [function.__code__, reached, vars(function), *parts]


def _describe_class(kind: type) -> tuple[str, list[Any]]:
    if _is_by_name(kind.__module__):
        return f"{kind.__module__}.{kind.__qualname__}", []
    own = {
        name: value
        for name, value in vars(kind).items()
        if not name.startswith(("__", "_abc")) or type(value) is types.FunctionType
    }
    return kind.__qualname__, [
        kind.__bases__,
        {name: value for name, value in own.items() if type(value) is not types.MemberDescriptorType},
    ]


def _describe_by_pickle(thing: Any) -> tuple[str, list[Any]]:
    try:
        recipe = thing.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
    except Exception:
        return uuid.uuid4().hex, []
    return (
        (recipe, []) if isinstance(recipe, str) else ("", [*recipe[:3], *(list(items or ()) for items in recipe[3:5])])
    )
