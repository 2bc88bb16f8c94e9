import hashlib
from contextlib import suppress
from pathlib import Path

import click

from pla_flow.cli import options
from pla_flow.cli.data_argument import data_file
from pla_flow.cli.output import deliver, refuse_overwriting
from pla_flow.cli.terminal import progress_bar, tell
from pla_flow.components.registry import Registry
from pla_flow.errors import DataError, PlaflowError
from pla_flow.experiment.predict.files import options_from, stream_new_rows
from pla_flow.experiment.predict.lines import Predictions
from pla_flow.store.model_files import model_file, open_model
from pla_flow.store.run_folder import RunFolder
from pla_flow.system.paths import files_of
from pla_flow.text.names import counted, listing

_FEWEST_TO_JUDGE = 20  # rows


@click.command("predict")
@options.model_source
@click.argument("paths", metavar="DATA...", type=options.PATH, nargs=-1, required=True)
@options.model_id
@click.option("--keep", metavar="COLUMN", multiple=True, help="Copy a column, such as an id, into the output.")
@click.option("--explain", metavar="N", type=click.IntRange(min=0), default=0, help="Add each row's N largest reasons.")
@click.option("--allow-drift", is_flag=True, help="Predict though a column is blank, or far from its training values.")
@options.plugin
@options.loader_settings
@options.output
def command(
    source: Path,
    paths: tuple[Path, ...],
    id: str | None,
    keep: tuple[str, ...],
    explain: int,
    allow_drift: bool,
    plugins: tuple[Path, ...],
    settings: tuple[str, ...],
    output: Path | None,
) -> None:
    """Write CSV with the prediction and score of each row of DATA: files, a folder, a pattern, or - for stdin."""
    registry = Registry(plugins)
    file = model_file(source, id)
    refuse_overwriting(output, file, [*plugins, *(found for path in paths for found in files_of(path))])
    predictions = Predictions(open_model(file, None, registry), keep, explain)
    with data_file(paths) as data, progress_bar() as progress, predictions.file:
        origin = stream_new_rows(
            data.paths, options_from(settings), predictions, registry, lambda share: progress(share, 0)
        )
        name = data.shown(origin.name)
        drift = list(predictions.drift.findings())
        if drift and predictions.rows >= _FEWEST_TO_JUDGE and not allow_drift:
            raise DataError(
                f"{name}: {'; '.join(drift[:5])}. Check the file and its units. If it is right, add --allow-drift."
            )
        for note in (*origin.notes, *(f"{finding}." for finding in drift[:5])):
            tell(f"{name}: {note}")
        for column, values in predictions.unseen.items():
            tell(f"{name}: in {column!r}, training never saw {listing(map(repr, values), 5)}, so they add nothing.")
        _warn_of_edits(file.parent.parent, registry)
        deliver(predictions.file, output)
    if output and output.is_file():
        tell(f"Wrote {counted(predictions.rows, 'prediction')} to {output}")


def _warn_of_edits(run: Path, registry: Registry) -> None:
    with suppress(PlaflowError):
        then = {Path(name).name: digest for name, digest in RunFolder(run).manifest["fingerprint"]["plugins"].items()}
        for path, source in (pair for plugin in registry.local for pair in plugin.sources.items()):
            if then.get(path.name) not in (None, hashlib.sha256(source).hexdigest()):
                tell(
                    f"{path.name} has changed since the model was trained, and may score differently.", label="warning"
                )
