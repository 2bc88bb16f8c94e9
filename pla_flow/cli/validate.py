from pathlib import Path

import click

from pla_flow.cli import options
from pla_flow.cli.terminal import show
from pla_flow.text.names import counted
from pla_flow.workflow import read_workflow


@click.command("validate")
@options.workflow
@options.settings
def command(file: Path, settings: tuple[str, ...]) -> None:
    """Check a workflow, and list every problem. It reads no data."""
    trials = read_workflow(file, settings).plan.trials
    show(f"{file} is valid: {counted(trials, 'trial')}.")
