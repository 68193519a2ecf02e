"""`calibrate`."""

import click

from stochcheck.cli import common


@click.command()
@click.option(
    "--rate-seeds", type=click.IntRange(min=0), default=100, show_default=True, help="Problems in each family of rates."
)
@click.option(
    "--law-seeds", type=click.IntRange(min=0), default=2, show_default=True, help="Seeds for each other case."
)
@common.seed_option
@common.profile_option
@common.json_option
def calibrate(rate_seeds: int, law_seeds: int, seed: int, profile: str, as_json: bool) -> None:
    """Measure the harness's own error rates, on claims of known truth."""
    from stochcheck.calibration import rates, summary
    from stochcheck.results import FORMAT, to_json

    with common.quiet_stdout(as_json), common.progress(rate_seeds * len(rates.FAMILIES) + law_seeds) as show:
        rows = summary.calibrate(rate_seeds, law_seeds, seed, profile, show)
    click.echo(to_json({"format": FORMAT, "rows": rows}) if as_json else summary.table(rows))
