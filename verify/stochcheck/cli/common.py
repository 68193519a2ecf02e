"""Options and output that several commands share."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stochcheck import files
from stochcheck.errors import StochcheckError

if TYPE_CHECKING:
    from stochcheck.results import Results

seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="The seed of all draws."
)
profile_option = click.option(
    "--profile",
    type=click.Choice(["quick", "default", "thorough"]),
    default="default",
    show_default=True,
    help="The cap on work for each instance.",
)
set_option = click.option(
    "--set", "assignments", metavar="NAME=VALUE", multiple=True, help="Set a parameter of the claims."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the results as JSON, and nothing else.")
out_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="reports/latest",
    show_default=True,
    help="The folder for results.json and index.html.",
)


class Group(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except StochcheckError as error:
            click.echo(f"stochcheck: {error}", err=True)
            sys.exit(2)
        except KeyboardInterrupt:
            click.echo("stochcheck: interrupted", err=True)
            sys.exit(130)


@contextmanager
def quiet_stdout(as_json: bool) -> Iterator[None]:
    """Under --json, whatever else is printed, by us or by a claim, goes to standard error."""
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        yield


def publish(results: Results, out: Path, as_json: bool) -> None:
    from stochcheck.report import page

    if as_json:
        click.echo(results.to_json())
    with files.writing(out):
        click.echo(page.publish(results, out), err=as_json)


@contextmanager
def progress(total: int) -> Iterator[Callable[[int, str], None]]:
    """A bar on a terminal, and nothing elsewhere. Lines printed meanwhile appear above it."""
    if not sys.stdout.isatty():
        yield lambda done, text: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(file=sys.stdout, soft_wrap=True), transient=True) as bar:
        task = bar.add_task("", total=total)
        yield lambda done, text: bar.update(task, completed=done, description=text[:60])
