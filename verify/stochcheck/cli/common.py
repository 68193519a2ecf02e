"""Options and output that several commands share."""

from __future__ import annotations

import ast
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from fractions import Fraction
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stochcheck.errors import StochcheckError, near_matches

if TYPE_CHECKING:
    from stochcheck.definition import Claim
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


def parse_value(text: str) -> Any:
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text)
    with suppress(ValueError, ZeroDivisionError):
        return float(Fraction(text)) if "/" in text else float(text)
    return text


def parse_overrides(
    assignments: Sequence[str], claims: Sequence[Claim], parse: Callable[[str], Any] = parse_value
) -> dict[str, Any]:
    overrides = {}
    for assignment in assignments:
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals or not text:
            raise StochcheckError(f"expected NAME=VALUE, as in p=0.75, not {assignment!r}")
        takers = [claim for claim in claims if claim.takes(name)]
        if not takers:
            known = {parameter for claim in claims for parameter in claim.parameters}
            raise StochcheckError(f"no chosen claim has a parameter {name!r}. {near_matches(name, known)}")
        overrides[name] = value = parse(text)
        usual = [(claim.defaults | dict(instance)).get(name) for claim in takers for instance in claim.instances]
        if parse is parse_value and not isinstance(value, Real) and all(isinstance(each, Real) for each in usual):
            raise StochcheckError(f"{name} is a number, such as {usual[0]}, not {text!r}")
    return overrides


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StochcheckError(f"cannot write to {folder}: {error.strerror}. Choose another folder with --out") from None


def require_writable(folder: Path) -> None:
    """Find out before the work, not after it."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


@contextmanager
def quiet_stdout(as_json: bool) -> Iterator[None]:
    """Under --json, whatever else is printed, by us or by a claim, goes to standard error."""
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        yield


def publish(results: Results, out: Path, as_json: bool) -> None:
    from stochcheck.report.page import write_report

    if as_json:
        click.echo(results.to_json())
    with writing(out):
        page = write_report(results, out)
    click.echo(f"Report: {page}", err=as_json)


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
