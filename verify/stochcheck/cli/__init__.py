"""The command line. Heavy imports wait inside each command, so that --help answers at once."""

import click

from stochcheck.cli import calibrating, housekeeping, reporting, running, searching
from stochcheck.cli.common import Group


@click.group(cls=Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="stochcheck")
def main() -> None:
    """Test theorems about stochastic optimisation.

    Exit status: 0 if all came out as expected, 1 if not, 2 for a bad call or a claim that cannot be loaded.
    """


for command in (
    *(running.run, running.list_claims, reporting.report, searching.falsify, searching.sweep),
    *(calibrating.calibrate, housekeeping.new, housekeeping.cache),
):
    main.add_command(command)
