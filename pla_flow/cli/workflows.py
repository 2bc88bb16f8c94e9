"""The commands that take a workflow: `run`, `validate` and `schema`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from pla_flow.cli import options
from pla_flow.cli.terminal import command_line, progress_bar, show, show_json, tell
from pla_flow.components.registry import Registry
from pla_flow.system.memory import parse_size
from pla_flow.text.names import counted
from pla_flow.workflow import read_workflow
from pla_flow.workflow.schema import workflow_schema


@click.command()
@options.workflow
@options.out
@options.settings
@options.jobs
@click.option("--cluster", metavar="ADDRESS", help="Run the trials on this Dask scheduler.")
@click.option("--resume", is_flag=True, help="Continue the last unfinished run.")
@click.option("--if-changed", is_flag=True, help="Skip the run if workflow, data, code and versions are unchanged.")
@click.option("--memory", metavar="SIZE", type=parse_size, help="Keep data on disk beyond this size, such as 2GB.")
@options.as_json
def run(file: Path, out: Path, settings: tuple[str, ...], as_json: bool, **how: Any) -> None:
    """Run a workflow, and print its results and the files written."""
    from pla_flow.cli.runs import show_run
    from pla_flow.experiment.failure_hook import notify_on_failure
    from pla_flow.experiment.run import RunOptions, run_workflow

    # Whatever a plugin prints must not spoil the JSON.
    with progress_bar() as progress, redirect_stdout(sys.stderr if as_json else sys.stdout):
        with notify_on_failure(file, out):
            workflow = read_workflow(file, settings)
        finished = run_workflow(workflow, RunOptions(out, progress=progress, **how))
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


@click.command()
@options.workflow
@options.settings
def validate(file: Path, settings: tuple[str, ...]) -> None:
    """Check a workflow, and list every problem. It reads no data."""
    trials = read_workflow(file, settings).plan.trials
    show(f"{file} is valid: {counted(trials, 'trial')}.")


@click.command()
@options.plugin
def schema(plugins: tuple[Path, ...]) -> None:
    """Print the JSON Schema of a workflow, with the installed plugins and those given."""
    click.echo(json.dumps(workflow_schema(Registry(plugins)), indent=1))
