"""`calibrate`."""

import click

from stochcheck.cli import common


@click.command()
@click.option(
    "--rate-seeds", type=click.IntRange(min=0), default=10, show_default=True, help="Problems in each family of rates."
)
@click.option(
    "--law-seeds", type=click.IntRange(min=0), default=4, show_default=True, help="Problems for each other law."
)
@click.option("--tuning", is_flag=True, help="Use the ingredients that the rules were developed on.")
@common.seed_option
@common.profile_option
@common.json_option
def calibrate(rate_seeds: int, law_seeds: int, tuning: bool, seed: int, profile: str, as_json: bool) -> None:
    """Measure the harness's own error rates, on claims of known truth."""
    from stochcheck.calibration import questions, summary
    from stochcheck.calibration.held_out import HELD_OUT
    from stochcheck.calibration.tuning import TUNING
    from stochcheck.results import FORMAT, to_json
    from stochcheck.runner.settings import Settings

    total = rate_seeds * len(questions.FAMILIES) + law_seeds * len(questions.QUESTIONS)
    with common.quiet_stdout(as_json), common.progress(total) as show:
        rows = summary.calibrate(rate_seeds, law_seeds, TUNING if tuning else HELD_OUT, Settings(seed, profile), show)
    click.echo(to_json({"format": FORMAT, "rows": rows}) if as_json else summary.table(rows))
