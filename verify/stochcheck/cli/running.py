"""`run` and `list`."""

import sys
from functools import partial
from pathlib import Path

import click

from stochcheck import files
from stochcheck.cli import common, values

_FEW_CLAIMS = 3  # up to this many are shown in full


@click.command()
@click.argument("targets", metavar="[ID | GLOB | FILE.py | FOLDER]...", nargs=-1)
@common.set_option
@common.seed_option
@common.profile_option
@common.out_option
@common.json_option
@click.option("-v", "--verbose", is_flag=True, help="Show every instance and control.")
@click.option("--no-cache", is_flag=True, help="Work everything out again, and keep no verdicts.")
@click.option("--scheduler", metavar="ADDRESS", help="Spread the runs over this dask.distributed cluster.")
def run(
    targets: tuple[str, ...],
    assignments: tuple[str, ...],
    seed: int,
    profile: str,
    out: Path,
    as_json: bool,
    verbose: bool,
    no_cache: bool,
    scheduler: str | None,
) -> None:
    """Check claims, by default every installed one, and write a report.

    Finished work is cached, so after an interruption the same command carries on.
    """
    from stochcheck.report import terminal
    from stochcheck.results import Results
    from stochcheck.runner.checking import Checker
    from stochcheck.runner.cluster import connected
    from stochcheck.runner.discovery import find
    from stochcheck.runner.settings import Settings

    with common.quiet_stdout(as_json), connected(scheduler) as cluster:
        found = find(targets)
        for problem in found.problems + found.skipped:
            click.echo(f"stochcheck: {problem}", err=True)
        claims = list(found.claims.values())
        if not claims:
            sys.exit(2)
        overrides = values.assigned(assignments, claims, values.single)
        settings = Settings(seed, profile, overrides, cluster, cache=not no_cache)
        files.require_writable(out)
        results = Results(claims=[], provenance=settings.provenance(), problems=found.problems + found.skipped)
        try:
            with common.progress(len(claims)) as show:
                for done, claim in enumerate(claims):
                    on_progress = partial(lambda done, id, text: show(done, f"{id}  {text}"), done, claim.id)
                    results.claims.append(Checker(claim, settings, on_progress).everything())
                    brief = not verbose and len(claims) > _FEW_CLAIMS
                    print(terminal.detail(results.claims[-1], only_surprises=brief), flush=True)
        except KeyboardInterrupt:
            results.partial = True
        print(terminal.tally(results))
    common.publish(results, out, as_json)
    surprised = not all(claim.as_expected for claim in results.claims)
    sys.exit(130 if results.partial else 2 if found.problems else int(surprised))


@click.command("list")
@click.argument("targets", metavar="[ID | GLOB | FILE.py | FOLDER]...", nargs=-1)
@common.json_option
def list_claims(targets: tuple[str, ...], as_json: bool) -> None:
    """List claims without checking them."""
    import msgspec

    from stochcheck.results import FORMAT, plain, to_json
    from stochcheck.runner.checking import describe
    from stochcheck.runner.discovery import find

    with common.quiet_stdout(as_json):
        found = find(targets)
    for problem in found.problems + found.skipped:
        click.echo(f"stochcheck: {problem}", err=True)
    if as_json:
        rows = [
            msgspec.structs.asdict(describe(claim))
            | {
                "instances": [
                    {"params": {name: plain(value) for name, value in each.items()}} for each in claim.instances
                ],
                "controls": [{"name": control.name} for control in claim.controls],
            }
            for claim in found.claims.values()
        ]
        click.echo(to_json({"format": FORMAT, "claims": rows}))
    else:
        width = max(map(len, found.claims), default=0)
        for id, claim in found.claims.items():
            summary = " ".join(claim.description.split("\n\n")[0].split())
            click.echo(f"{id:{width}}  {summary}{' (reconstructed)' * claim.reconstructed}".rstrip())
    sys.exit(2 if found.problems else 0)
