"""`if` and `for` on values that differ between runs or steps."""

import inspect
from collections.abc import Callable
from typing import Any

from stochcheck.engine.tracing import state, trace
from stochcheck.engine.tracing.traced import Memory, Traced


def when(condition: Any, body: Callable[[], object]) -> None:
    """Call `body()` in the runs where `condition` holds. It may assign fields of `s`, and draw."""
    if trace.active.get():
        state.when(condition, body)
    elif condition:
        body()


def repeat(count: Any, body: Callable[..., object]) -> None:
    """Call `body()`, or `body(i)` for i = 0, 1, …, `count` times. Each run may have its own count."""
    indexed = body if takes(body, 1) else lambda _: body()
    if trace.active.get():
        state.repeat(count, indexed)
    else:
        for index in range(count):
            indexed(index)


def shared(array: Any) -> Any:
    """A plain array in a form that a step can read at a drawn index, as if it were a field that never changes."""
    recording = trace.active.get()
    if recording is None:
        return array
    if id(array) not in recording.tables:
        recording.tables[id(array)] = array, Traced(trace.constant(array), frozenset([Memory(captured=True)]))
    return recording.tables[id(array)][1]


def accepts(function: Callable[..., object], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    return True


def takes(function: Callable[..., object], count: int) -> bool:
    """Whether `function` needs `count` arguments. Those with defaults, as in `lambda s, p=p: …`, are left alone."""
    return accepts(function, count) and not accepts(function, count - 1)
