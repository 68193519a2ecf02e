"""`report`."""

from pathlib import Path

import click

from stochcheck import files


@click.command()
@click.argument("results_file", metavar="RESULTS.json", type=click.Path(path_type=Path))
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="The folder to write to.  [default: the file's]"
)
@click.option(
    "--export",
    "formats",
    type=click.Choice(["pdf", "svg", "csv", "latex", "markdown"]),
    multiple=True,
    help="Also write every figure (pdf, svg), its data (csv) or the summary table (latex, markdown). May be repeated.",
)
def report(results_file: Path, out: Path | None, formats: tuple[str, ...]) -> None:
    """Make the page, and files for a paper, from saved results. Nothing is simulated."""
    from stochcheck.report.export import export
    from stochcheck.report.page import write_page
    from stochcheck.results import Results

    if results_file.is_dir() or results_file.suffix == ".html":
        results_file = (results_file if results_file.is_dir() else results_file.parent) / "results.json"
    results, out = Results.load(results_file), out or results_file.parent
    with files.writing(out):
        click.echo(f"Report: {write_page(results, out)}")
        for kind in formats:
            click.echo(f"{kind}: {export(results, out, kind)}")
