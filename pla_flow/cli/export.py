import io
import sys
from pathlib import Path
from typing import Any

import click

from pla_flow.cli import options
from pla_flow.cli.output import deliver, refuse_overwriting
from pla_flow.cli.terminal import tell
from pla_flow.components.bases import exported
from pla_flow.components.registry import Registry
from pla_flow.errors import WorkflowError
from pla_flow.experiment.predict.files import options_from
from pla_flow.store.model_files import model_file, open_model
from pla_flow.workflow.steps import component_from


@click.command("export")
@options.model_source
@click.option("--to", "target", metavar="TARGET", required=True, help="python, sql, onnx, or a plugin's exporter.")
@click.option("--table", metavar="NAME", help="For sql: the table to read. Default: data.")
@click.option("--set", "settings", multiple=True, metavar="OPTION=VALUE", help="Another option of the exporter.")
@options.model_id
@options.plugin
@options.output
def command(
    source: Path,
    target: str,
    table: str | None,
    settings: tuple[str, ...],
    id: str | None,
    plugins: tuple[Path, ...],
    output: Path | None,
) -> None:
    """Write a model as code that goes from a raw row to its label, and runs without plaflow."""
    registry = Registry(plugins)
    file = model_file(source, id)
    refuse_overwriting(output, file, plugins)
    given: dict[str, Any] = options_from(settings)
    if table:
        given["table"] = table
    exporter = component_from(registry, "exporter", target, given)
    content = exported(exporter, open_model(file, None, registry))
    if isinstance(content, bytes) and output is None and sys.stdout.isatty():
        raise WorkflowError(f"{target} is not text. Name a file with -o.")
    deliver(io.BytesIO(content.encode() if isinstance(content, str) else content), output)
    if output:
        tell(f"Wrote {output}")
