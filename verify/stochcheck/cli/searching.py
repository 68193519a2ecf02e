"""`falsify` and `sweep`."""

from __future__ import annotations

import sys
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stochcheck.cli import common
from stochcheck.errors import StochcheckError

if TYPE_CHECKING:
    from stochcheck.parameters import Axis

_MOST_POINTS = 2500
_MARKS = {"supported": "+", "proved": "+", "refuted": "x", "error": "!"}


def _spec(text: str) -> tuple[list[Any], bool] | None:
    """The numbers of low:high[:count][:log], and whether it ends in log. None for a list."""
    if ":" not in text:
        return None
    numbers = [common.parse_value(part) for part in text.removesuffix(":log").split(":")]
    if not all(isinstance(number, int | float) for number in numbers):
        raise StochcheckError(f"expected numbers between the colons of {text!r}")
    return numbers, text.endswith(":log")


def _axis(text: str) -> Axis:
    from stochcheck.parameters import Choices, Interval

    if (spec := _spec(text)) is None:
        return Choices([common.parse_value(part.strip()) for part in text.split(",")])
    if len(spec[0]) != 2:
        raise StochcheckError(f"expected LOW:HIGH, LOW:HIGH:log or a list such as a,b, not {text!r}")
    return Interval(*spec[0], log=spec[1])  # type: ignore[misc]


def _values(text: str) -> list[Any]:
    import numpy as np

    if (spec := _spec(text)) is None:
        return [common.parse_value(part.strip()) for part in text.split(",")]
    if (
        len(spec[0]) != 3
        or not isinstance(spec[0][2], int)
        or not 1 < spec[0][2] <= _MOST_POINTS
        or (spec[1] and min(spec[0]) <= 0)
    ):
        raise StochcheckError(f"expected LOW:HIGH:COUNT, LOW:HIGH:COUNT:log or a list such as a,b, not {text!r}")
    spaced = np.geomspace(*spec[0]) if spec[1] else np.linspace(*spec[0])
    spaced[abs(spaced) < 1e-12 * np.ptp(spaced) * (not spec[1])] = (
        0  # a grid that crosses 0 must not miss it by round-off
    )
    values = [float(f"{value:.6g}") for value in spaced]
    whole = all(isinstance(end, int) for end in spec[0]) and all(value.is_integer() for value in values)
    return [int(value) for value in values] if whole else values


@click.command()
@click.argument("target", metavar="ID | FILE.py[:ID]")
@click.argument("specs", metavar="[NAME=LOW:HIGH[:log]]...", nargs=-1)
@click.option("--tries", type=click.IntRange(min=1), default=60, show_default=True, help="The most instances to try.")
@common.set_option
@common.seed_option
@common.profile_option
@common.out_option
@common.json_option
def falsify(
    target: str,
    specs: tuple[str, ...],
    tries: int,
    assignments: tuple[str, ...],
    seed: int,
    profile: str,
    out: Path,
    as_json: bool,
) -> None:
    """Hunt for the instance with the least slack, and judge it on fresh draws.

    The ranges are the claim's own, and any given here. Exit status: 1 if a counterexample is confirmed, else 0.
    """
    from stochcheck.report import terminal
    from stochcheck.results import Results
    from stochcheck.runner import search
    from stochcheck.runner.discovery import find_one
    from stochcheck.runner.settings import Settings

    with common.quiet_stdout(as_json):
        claim = find_one(target)
        settings = Settings(seed, profile, common.parse_overrides(assignments, [claim]), cache=True)
        axes = common.parse_overrides(specs, [claim], _axis)
        common.require_writable(out)
        with common.progress(tries) as show:
            result, tried = search.falsify(claim, axes, settings, tries, show)
        found = "found a counterexample" if result.verdict == "refuted" else "found no counterexample"
        print(f"{claim.id}: {found} in {tried} tries. The worst instances, on fresh draws:")
        print("\n".join(terminal.instance_lines(result.instances)), f"replay: {result.replay}", sep="\n")
    common.publish(Results(claims=[result], provenance=settings.provenance()), out, as_json)
    sys.exit(int(result.verdict in ("refuted", "error")))


@click.command()
@click.argument("target", metavar="ID | FILE.py[:ID]")
@click.argument("specs", metavar="NAME=LOW:HIGH:COUNT[:log] [NAME=A,B,…]", nargs=-1, required=True)
@common.set_option
@common.seed_option
@common.profile_option
@common.out_option
@common.json_option
def sweep(
    target: str, specs: tuple[str, ...], assignments: tuple[str, ...], seed: int, profile: str, out: Path, as_json: bool
) -> None:
    """Map the verdicts over one or two parameters, and say where they flip."""
    from stochcheck.results import Results, label
    from stochcheck.runner import search
    from stochcheck.runner.discovery import find_one
    from stochcheck.runner.settings import Settings

    with common.quiet_stdout(as_json):
        claim = find_one(target)
        settings = Settings(seed, profile, common.parse_overrides(assignments, [claim]), cache=True)
        axes = common.parse_overrides(specs, [claim], _values)
        points = prod(map(len, axes.values()))
        if len(axes) > 2 or points > _MOST_POINTS:
            raise StochcheckError(
                f"a sweep takes one or two parameters, and at most {_MOST_POINTS:,} points. Fix others with --set"
            )
        common.require_writable(out)
        with common.progress(points) as show:
            result, figure, flips = search.sweep(claim, axes, settings, show)
        (name, along), *rest = axes.items()
        heads = [name, *([label({other: value}) for other, values in rest for value in values] or ["verdict"])]
        marks = [_MARKS.get(each.verdict, "?") for each in result.instances]
        cells = [
            [label({"": value})[1:] for value in along],
            *(marks[row : row + len(along)] for row in range(0, points, len(along))),
        ]
        for head, row in zip(heads, cells, strict=True):
            print(
                head.rjust(max(map(len, heads))),
                *(cell.rjust(len(title)) for cell, title in zip(row, cells[0], strict=True)),
                sep="  ",
            )
        print(
            "+ supported   x refuted   ? inconclusive   ! error", *(flips or ["The verdict does not flip."]), sep="\n"
        )
        if result.verdict == "error":
            print(result.reason)
    common.publish(Results(claims=[result], provenance=settings.provenance(), figures=[figure]), out, as_json)
    sys.exit(int(result.verdict == "error"))
