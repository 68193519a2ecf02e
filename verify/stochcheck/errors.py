"""Errors that are the user's to fix. Each names its cause and a remedy."""

import difflib
import linecache
import numbers
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

_HARNESS = str(Path(__file__).parent / "_")[:-1]
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


_IN_SYMPY = "sc.n is a sympy symbol. Write sympy.sqrt(sc.n) or sympy.log(sc.n); a single number needs a plain bound."
_REMEDIES = {  # for other libraries' errors that a newcomer's usual mistakes lead to
    "loop of ufunc does not support argument": _IN_SYMPY,
    "Cannot convert expression to float": _IN_SYMPY,
    "attempted relative import": "Give the folder an __init__.py and a name of its own, or drop the dot.",
}


class StochcheckError(Exception):
    """A call that cannot be carried out as written."""


class StepError(StochcheckError):
    """A step or metric that cannot be compiled faithfully, or that fails while it runs."""


def near_matches(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known names, or else lists a few."""
    names = sorted(known)
    if close := difflib.get_close_matches(name, names) or [each for each in names if name and name in each][:5]:
        return f"Did you mean {' or '.join(close)}?"
    return f"Known: {', '.join(names[:12])}{', …' if len(names) > 12 else ''}." if names else "There are none."


def whole_number(name: str, value: Any, least: int) -> int:
    """`value` as an int. Floats such as 1e6 will do."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or value % 1 != 0 or float(value) < least:
        raise StochcheckError(f"{name} must be a whole number, at least {least}, not {value!r}")
    if float(value) > 2**53 and name != "seed":
        raise StochcheckError(f"{name} must be at most 2**53, not {value!r}")
    return int(value)  # type: ignore[call-overload]


def user_line(frames: Iterable[tuple[FrameType, int]] | None = None) -> str:
    """The user's file, line and code: the first such frame, going outwards from the caller by default."""
    places = [(frame.f_code.co_filename, line) for frame, line in frames or traceback.walk_stack(None)]
    outside = [place for place in places if not place[0].startswith((_HARNESS, "<lambdify", "<frozen"))]
    outside.sort(key=lambda place: place[0] == "<string>")  # most often a dataclass's generated code
    own = [place for place in outside if not place[0].startswith(_LIBRARIES)]
    # An installed plugin lives among the libraries, and is still the user's code.
    plugins = [place for place in outside if not {"numpy", "scipy", "sympy"} & set(Path(place[0]).parts)]
    return _place(*(own or plugins)[0]) if own or plugins else "unknown line"


def code_line(code: CodeType, name: str = "") -> str:
    """The last line of a function that mentions `name`, or else the line that defines it."""
    lines = [
        line for _, _, line in code.co_lines() if line and name and name in linecache.getline(code.co_filename, line)
    ]
    decorated = linecache.getline(code.co_filename, code.co_firstlineno).lstrip().startswith("@")
    return _place(code.co_filename, max(lines, default=code.co_firstlineno + decorated))


def _place(file: str, line: int) -> str:
    text = linecache.getline(file, line).strip()
    return f"{file}, line {line}" + (f": {text}" if text else "")


def explain(error: BaseException) -> str:
    """An exception in a line or two, with the user's line in place of a traceback."""
    if isinstance(error, StepError):
        return str(error)
    text = str(error) if isinstance(error, StochcheckError) else f"{type(error).__name__}: {error}"
    text += "".join(f"\n  {remedy}" for symptom, remedy in _REMEDIES.items() if symptom in text)
    frames = list(traceback.walk_tb(error.__traceback__))[::-1]
    where = user_line(frames) if frames else "unknown line"
    return text if where == "unknown line" or isinstance(error, SyntaxError) else f"{text}\n  at {where}"
