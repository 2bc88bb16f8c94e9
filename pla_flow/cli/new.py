import re
from importlib import resources
from pathlib import Path

import click

from pla_flow.cli import options
from pla_flow.cli.terminal import command_line, progress_bar, show, tell
from pla_flow.errors import WorkflowError
from pla_flow.text.names import listing

_KINDS = ("rule", "loader", "transform", "trainer", "reporter", "exporter")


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
    show(f"Try: {command_line('plaflow', 'run', folder / 'iris.yaml')}")


def _stem_of(path: Path) -> str:
    name = re.sub(r"\.(gz|bz2|xz|zst|zip)$", "", path.resolve().name, flags=re.IGNORECASE)
    return re.sub(r"[*?\[\]]", "", Path(name).stem).strip("-_ .") or path.resolve().parent.name


def _create(files: dict[Path, bytes]) -> None:
    if there := [path for path in files if path.exists()]:
        raise WorkflowError(f"{there[0]} exists already, and is left as it is. Move it, or choose another name.")
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
        show(f"Wrote {path}")


@command.command()
@click.argument("path", metavar="DATA", type=options.PATH)
@options.loader_settings
@options.plugin
@click.option("-o", "--output", type=options.PATH, metavar="FILE", help="Default: DATA's name with .yaml, here.")
def workflow(path: Path, settings: tuple[str, ...], plugins: tuple[Path, ...], output: Path | None) -> None:
    """Write a commented workflow that trains a good model on DATA."""
    from pla_flow.cli.drafts import draft_workflow
    from pla_flow.components.registry import Registry
    from pla_flow.experiment.advice import about_reading
    from pla_flow.experiment.predict.files import options_from, read_labelled

    output = output or Path(f"{_stem_of(path)}.yaml")
    given = options_from(settings)
    with progress_bar() as progress:
        loader, data = read_labelled(
            [path], given, Registry(plugins), lambda share: progress(share, 0), with_prose=True
        )
    tell("\n".join(about_reading(data)))
    _create({output: draft_workflow(output, loader, list(given), data, plugins).encode()})
    show(f"Next: {command_line('plaflow', 'run', output)}")


@command.command()
@click.argument("name")
@click.option("--kind", type=click.Choice(_KINDS), required=True)
@click.option("--package", is_flag=True, help="Write an installable project with a test, not a single file.")
def plugin(name: str, kind: str, package: bool) -> None:
    """Write a plugin called NAME, and a workflow that uses it."""
    from pla_flow.cli.scaffolds import plugin_files
    from pla_flow.workflow.sections import is_device

    if is_device(name):
        raise WorkflowError(f"{name!r} cannot name a file on Windows. Choose another, such as my_{name}.")
    files, next_step = plugin_files(name, kind, package=package)
    _create({path: text.encode() for path, text in files.items()})
    show(f"Next: {next_step}")
