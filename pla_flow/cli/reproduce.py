from pathlib import Path

import click

from pla_flow.cli import options
from pla_flow.cli.terminal import progress_bar, show
from pla_flow.experiment.reproduce import reproduce
from pla_flow.experiment.run import RunOptions
from pla_flow.store.run_folder import open_run

_MOST_SHOWN = 12


@click.command("reproduce")
@click.argument("run", type=options.PATH)
@options.out
@options.jobs
def command(run: Path, out: Path, jobs: int | None) -> None:
    """Run a stored run again, and compare every result and model. Nothing is stored."""
    with progress_bar() as progress:
        found = reproduce(open_run(run, out), RunOptions(jobs=jobs, progress=progress))
    show("differs" if found.differences else "identical")
    for difference in found.differences[:_MOST_SHOWN]:
        show(f"  {difference}")
    if len(found.differences) > _MOST_SHOWN:
        show(f"  and {len(found.differences) - _MOST_SHOWN:,} more")
    for change in found.changes:
        show(f"Since the run, {change}.")
    if found.differences:
        if not found.changes:
            show("Nothing that it used changed. Were its files edited, or does a plugin not use context.rng?")
        raise click.exceptions.Exit(3)
