import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from pla_flow.cli import options
from pla_flow.cli.results import show_run
from pla_flow.cli.terminal import command_line, progress_bar, show_json, tell
from pla_flow.experiment.alarm import alarm_on_failure
from pla_flow.experiment.run import RunOptions, run_workflow
from pla_flow.system.memory import parse_size
from pla_flow.workflow import read_workflow


@click.command("run")
@options.workflow
@options.out
@options.settings
@options.jobs
@click.option("--cluster", metavar="ADDRESS", help="Run the trials on this Dask scheduler.")
@click.option("--resume", is_flag=True, help="Continue the last unfinished run.")
@click.option("--if-changed", is_flag=True, help="Skip the run if workflow, data, code and versions are the same.")
@click.option(
    "--memory",
    metavar="SIZE",
    type=parse_size,
    help="Move columns to disk past this, as in 2GB. Default: what is free.",
)
@options.as_json
def command(
    file: Path,
    out: Path,
    settings: tuple[str, ...],
    jobs: int | None,
    cluster: str | None,
    resume: bool,
    if_changed: bool,
    memory: int | None,
    as_json: bool,
) -> None:
    """Run a workflow, and print its results and the files written."""
    # Whatever a plugin prints must not spoil the JSON.
    with progress_bar() as progress, redirect_stdout(sys.stderr if as_json else sys.stdout):
        with alarm_on_failure(file, out):
            workflow = read_workflow(file, settings)
        finished = run_workflow(workflow, RunOptions(out, jobs, cluster, resume, if_changed, memory, progress=progress))
    if not as_json:
        show_run(finished.folder, finished.notes)
    else:
        for note in finished.notes:
            tell(note)
    if finished.error:
        raise finished.error
    if as_json:
        show_json({"run_dir": str(finished.folder.path.resolve()), "status": finished.status})
    if finished.status == "unmet":
        for shortfall in finished.folder.manifest["unmet"]:
            tell(shortfall, label="unmet")
        accept = command_line("plaflow", "runs", "promote", finished.folder.path)
        tell(f"The run is kept, but does not become `latest`. To accept it: {accept}")
        raise click.exceptions.Exit(3)
