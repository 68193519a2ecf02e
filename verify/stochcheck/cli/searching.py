"""`falsify` and `sweep`."""

from __future__ import annotations

import sys
from collections import Counter
from math import prod
from pathlib import Path

import click

from stochcheck import files
from stochcheck.cli import common, values
from stochcheck.errors import StochcheckError

_MARKS = {"supported": "+", "proved": "+", "refuted": "x", "error": "!"}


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

    The ranges are the claim's own, and any given here. Exit status: 1 if it is confirmed, or the claim fails to run.
    """
    from stochcheck.report import terminal
    from stochcheck.results import Results
    from stochcheck.runner import search
    from stochcheck.runner.discovery import find_one
    from stochcheck.runner.settings import Settings

    with common.quiet_stdout(as_json):
        claim = find_one(target)
        settings = Settings(seed, profile, values.assigned(assignments, [claim], values.single), cache=True)
        axes = values.assigned(specs, [claim], values.axis)
        files.require_writable(out)
        with common.progress(tries) as show:
            result, tried = search.falsify(claim, axes, settings, tries, show)
        found = "found a counterexample" if result.verdict == "refuted" else "found no counterexample"
        counts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(tried).items())
        print(f"{claim.id}: {found}. Of the instances tried: {counts}. The worst, on fresh draws:")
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
        settings = Settings(seed, profile, values.assigned(assignments, [claim], values.single), cache=True)
        axes = values.assigned(specs, [claim], values.grid)
        points = prod(map(len, axes.values()))
        if len(axes) > 2 or points > values.MOST_POINTS:
            raise StochcheckError(
                f"a sweep takes one or two parameters, and at most {values.MOST_POINTS:,} points. Fix others with --set"
            )
        files.require_writable(out)
        with common.progress(points) as show:
            result, figure, flips = search.sweep(claim, axes, settings, show)
        (name, along), *rest = axes.items()
        heads = [name, *([label({other: value}) for other, across in rest for value in across] or ["verdict"])]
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
        print("+ supported   x refuted   ? inconclusive   ! error", *(flips or ["No flip was seen."]), sep="\n")
        if result.verdict == "error":
            print(result.reason)
    common.publish(Results(claims=[result], provenance=settings.provenance(), figures=[figure]), out, as_json)
    sys.exit(int(result.verdict == "error"))
