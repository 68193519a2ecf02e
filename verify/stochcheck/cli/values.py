"""NAME=VALUE on the command line. Text is read as the type that the claims give that parameter."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from stochcheck.errors import StochcheckError, near_matches

if TYPE_CHECKING:
    from stochcheck.definition import Claim
    from stochcheck.parameters import Axis

MOST_POINTS = 2500  # in a sweep
Kind = type | None


def assigned(assignments: Sequence[str], claims: Sequence[Claim], read: Callable[[str, Kind], Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for assignment in assignments:
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals or not text:
            raise StochcheckError(f"expected NAME=VALUE, as in p=0.75, not {assignment!r}")
        takers = [claim for claim in claims if claim.takes(name)]
        if not takers:
            known = {parameter for claim in claims for parameter in claim.parameters}
            raise StochcheckError(f"no chosen claim has a parameter {name!r}. {near_matches(name, known)}")
        if name in values and read is not single:
            raise StochcheckError(f"{name} is given twice. List its values once, as {name}=A,B,C")
        usual = [(claim.defaults | dict(instance)).get(name) for claim in takers for instance in claim.instances]
        kind = next((kind for kind in (str, bool, Integral, Real) if all(isinstance(v, kind) for v in usual)), None)
        try:
            values[name] = read(text, kind)
        except ValueError as error:
            raise StochcheckError(f"{name} {error}, not {text!r}") from None
    return values


def single(text: str, kind: Kind) -> Any:
    value = _literal(text)
    if kind is str:
        return value if isinstance(value, str) else text
    if kind is bool:
        if text.lower() not in ("true", "false", "1", "0"):
            raise ValueError("is true or false")
        return text.lower() in ("true", "1")
    if kind and not isinstance(value, Real):
        raise ValueError("is a number")
    return int(value) if kind is Integral and float(value).is_integer() else value


def _literal(text: str) -> Any:
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text)
    with suppress(ValueError, ZeroDivisionError):
        return float(Fraction(text)) if "/" in text else float(text)
    return text


def _listed(text: str, kind: Kind) -> list[Any]:
    return [single(part.strip(), kind) for part in text.split(",")]


def _span(text: str, kind: Kind, form: str) -> tuple[list[Any], bool]:
    """The numbers between the colons, and whether it ends in log. Whole ends mean whole values, for an integer."""
    numbers, log = [_literal(part) for part in text.removesuffix(":log").split(":")], text.endswith(":log")
    if len(numbers) != form.count(":") + 1 or not all(isinstance(number, Real) for number in numbers):
        raise ValueError(f"needs {form}, {form}:log or a list such as A,B")
    if log and min(numbers[:2]) <= 0:
        raise ValueError("needs ends above 0 on a log scale")
    return [*map(float, numbers[:2]), *numbers[2:]] if kind is Real else numbers, log


def axis(text: str, kind: Kind) -> Axis:
    from stochcheck.parameters import Choices, Interval

    if ":" not in text:
        return Choices(_listed(text, kind))
    (low, high), log = _span(text, kind, "LOW:HIGH")
    return Interval(low, high, log)


def grid(text: str, kind: Kind) -> list[Any]:
    import numpy as np

    if ":" not in text:
        values = _listed(text, kind)
        return sorted(set(values)) if all(isinstance(value, Real) for value in values) else values
    (low, high, count), log = _span(text, kind, "LOW:HIGH:COUNT")
    if not isinstance(count, int) or not 1 < count <= MOST_POINTS:
        raise ValueError(f"needs a COUNT from 2 to {MOST_POINTS:,}")
    spaced = np.geomspace(low, high, count) if log else np.linspace(low, high, count)
    if isinstance(low, int) and isinstance(high, int) and (kind is Integral or np.allclose(spaced, spaced.round())):
        return sorted({round(value) for value in spaced.tolist()})
    spaced[abs(spaced) < (0 if log else 1e-12 * abs(high - low))] = 0  # which round-off would otherwise miss
    return sorted({float(f"{value:.6g}") for value in spaced})
