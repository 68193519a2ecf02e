"""The prover counts its work, so that verdicts are repeatable. A time limit stops whatever escapes that count."""

import ctypes
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from stochcheck.algebra.language.terms import Outside

T = TypeVar("T")
SECONDS = 30.0
timed_out: ContextVar[list[bool] | None] = ContextVar("timed_out", default=None)


class _OutOfTime(BaseException):  # sympy catches Exception freely
    pass


def attempt(work: Callable[[], T]) -> T | None:
    """The result; or None if the work is too large or too deep, or runs out of time."""
    thread, lock, running = ctypes.c_ulong(threading.get_ident()), threading.Lock(), [True]

    def interrupt() -> None:
        with lock:
            if running:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_OutOfTime))

    timer = threading.Timer(SECONDS, interrupt)
    try:
        try:
            timer.start()
            return work()
        finally:
            with lock:
                running.clear()
            timer.cancel()
    except _OutOfTime:
        if (notes := timed_out.get()) is not None:
            notes.append(True)
    except (Outside, NotImplementedError, RecursionError):
        pass
    return None
