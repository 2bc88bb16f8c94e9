"""The command `plugins`."""

from pathlib import Path

import click

from pla_flow.cells.spelling import normalised
from pla_flow.cli import options
from pla_flow.cli.terminal import show, show_table
from pla_flow.components.registry import KINDS, RegisteredClass, Registry
from pla_flow.errors import WorkflowError
from pla_flow.text.names import suggestion
from pla_flow.workflow.reference import example_of, help_of, options_of, reference_page


@click.command("plugins")
@click.argument("name", required=False)
@options.plugin
@click.option("--markdown", is_flag=True, help="Print the reference page of all components.")
def command(name: str | None, plugins: tuple[Path, ...], markdown: bool) -> None:
    """List the components and who provides them, or show one's options."""
    registry = Registry(plugins)
    entries = [entry for kind in KINDS for known in registry.names(kind) for entry in registry.entries[kind, known]]
    if markdown:
        show(reference_page([entry.cls for entry in entries]))
    elif name is None:
        rows = [[e.cls.kind, e.cls.name, str(e.provider), help_of(e.cls).partition("\n")[0]] for e in entries]
        show_table([["kind", "name", "from", "what it does"], *rows], left=4)
        for plugin, cause in registry.failures.items():
            show(f"\n{plugin} failed to load:\n{cause}")
    else:
        _show_named(entries, name)


def _show_named(entries: list[RegisteredClass], name: str) -> None:
    if not (matches := [entry for entry in entries if normalised(entry.cls.name) == normalised(name)]):
        near = suggestion(name, [entry.cls.name for entry in entries])
        raise WorkflowError(f"there is no component {name!r}.{near} `plaflow plugins` lists them.")
    for entry in matches:
        show(f"{entry.cls.name}: a {entry.cls.kind} from {entry.provider}\n\n{help_of(entry.cls)}\n")
        for option in options_of(entry.cls):
            show(f"  {option.name}: {option.type} ({option.default})")
            if option.meaning:
                show(f"      {option.meaning}")
        show(f"\nExample:\n  {example_of(entry.cls)}")
