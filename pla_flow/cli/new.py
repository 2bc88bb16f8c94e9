from importlib import resources
from pathlib import Path

import click

from pla_flow.cli import options
from pla_flow.cli.terminal import show
from pla_flow.core.errors import WorkflowError
from pla_flow.core.names import listing


@click.group("new")
def command() -> None:
    """Write a starting point that runs as it is. Nothing is ever overwritten."""


@command.command()
@click.argument("folder", metavar="[DIR]", type=options.PATH, default="workflows")
def examples(folder: Path) -> None:
    """Copy the example workflows into DIR (default: workflows)."""
    shipped = sorted((file for file in resources.files("pla_flow_examples").iterdir() if file.is_file()), key=str)
    wanted = {folder / file.name: file.read_bytes() for file in shipped}
    there = [path for path in wanted if path.exists()]
    _create({path: content for path, content in wanted.items() if path not in there})
    if there:
        show(f"Left as they are: {listing(there)}")
    show(f"Try: plaflow run {folder / 'iris.yaml'}")


def _create(files: dict[Path, bytes]) -> None:
    if there := [path for path in files if path.exists()]:
        raise WorkflowError(f"{there[0]} exists already, and is left as it is. Move it, or choose another name.")
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
        show(f"Wrote {path}")
