import json
from pathlib import Path

import click

from pla_flow.cli import options
from pla_flow.components.registry import Registry
from pla_flow.workflow.schema import workflow_schema


@click.command("schema")
@options.plugin
def command(plugins: tuple[Path, ...]) -> None:
    """Print the JSON Schema of a workflow, with the installed plugins and those given."""
    click.echo(json.dumps(workflow_schema(Registry(plugins)), indent=1))
