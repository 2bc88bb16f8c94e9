"""The command `inspect`."""

from pathlib import Path

import click

from pla_flow.cli import options
from pla_flow.cli.data_argument import data_file
from pla_flow.cli.terminal import progress_bar, show, show_json, show_table
from pla_flow.components.registry import Registry
from pla_flow.data.describe import describe, kind_of
from pla_flow.experiment.notes.reading import about_reading
from pla_flow.experiment.predict.files import options_from, read_labelled
from pla_flow.text.formats import json_line
from pla_flow.text.names import column_title, listing, with_title

_MOST_FEATURES = 200


@click.command("inspect")
@options.data
@options.loader_settings
@options.plugin
@options.as_json
def command(paths: tuple[Path, ...], settings: tuple[str, ...], plugins: tuple[Path, ...], as_json: bool) -> None:
    """Show how DATA is read: its label, classes and features, and what is left out.

    DATA is files, a folder, a pattern, - for stdin, or database:VARIABLE with --set table=NAME.
    """
    with data_file(paths) as (files, shown), progress_bar() as progress:
        loader, data = read_labelled(files, options_from(settings), Registry(plugins), progress)
    found = describe(data)
    if as_json:
        show_json(found | {"loader": loader.name})
        return
    show(shown("\n".join(about_reading(data))))
    if later := data.source.prose:
        show(f"  `plaflow new workflow` uses the words of {listing(map(repr, later))}.")
    if later := tuple(name for name, spec in data.source.specs.items() if spec.holds == "date"):
        show(f"  `plaflow new workflow` uses the dates in {listing(map(repr, later))}, if their format is clear.")
    how = [f"use: {loader.name}", *(f"{key}: {json_line(value)}" for key, value in found["read_as"].items())]
    show(f"  Read as {{{', '.join(how)}}}\n")
    rows = [["feature", "kind", "known by", "missing", "mean"]]
    for feature in found["features"][:_MOST_FEATURES]:
        mean = "" if feature["mean"] is None else f"{feature['mean']:.6g}"
        reason = (feature["spec"] or {}).get("reason", "")
        title = column_title(feature["name"], data.source.columns or data.names, named=data.source.named)
        rows.append([with_title(feature["name"], title), kind_of(feature), reason, f"{feature['missing']:,}", mean])
    show_table(rows, left=3)
    if len(data.names) > _MOST_FEATURES:
        show(f"... and {len(data.names) - _MOST_FEATURES:,} more: --json has them all")
