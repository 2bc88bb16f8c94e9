from pathlib import Path

import click

from pla_flow.cli import options
from pla_flow.cli.terminal import show, show_json, show_table
from pla_flow.components.registry import Registry
from pla_flow.data.describe import describe
from pla_flow.experiment.advice import about_reading
from pla_flow.experiment.reading import options_from, read_labelled
from pla_flow.text.formats import json_line

_MOST_FEATURES = 200


@click.command("inspect")
@click.argument("path", metavar="DATA", type=options.PATH)
@options.loader_settings
@options.plugin
@options.as_json
def command(path: Path, settings: tuple[str, ...], plugins: tuple[Path, ...], as_json: bool) -> None:
    """Show how a data file is read: its label, classes and features, and what is left out."""
    loader, data = read_labelled(path, options_from(settings), Registry(plugins))
    found = describe(data)
    if as_json:
        show_json(found | {"loader": loader.name})
        return
    show("\n".join(about_reading(data)))
    how = [f"use: {loader.name}", *(f"{key}: {json_line(value)}" for key, value in found["read_as"].items())]
    show(f"  Read as {{{', '.join(how)}}}\n")
    rows = [["feature", "kind", "missing", "mean"]]
    for feature in found["features"][:_MOST_FEATURES]:
        kind = f"text, {feature['categories']} values" if feature["kind"] == "text" else "number"
        mean = "" if feature["mean"] is None else f"{feature['mean']:.6g}"
        rows.append([feature["name"], kind, f"{feature['missing']:,}", mean])
    show_table(rows, left=2)
    if len(data.names) > _MOST_FEATURES:
        show(f"... and {len(data.names) - _MOST_FEATURES:,} more: --json has them all")
