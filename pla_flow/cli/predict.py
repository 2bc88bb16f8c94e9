import hashlib
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO

import click

from pla_flow.cli import options
from pla_flow.cli.data_argument import data_file
from pla_flow.cli.terminal import progress_bar, tell
from pla_flow.components.registry import Registry
from pla_flow.data.paths import files_of
from pla_flow.errors import PlaflowError, WorkflowError
from pla_flow.experiment.predicting import Predictions
from pla_flow.experiment.reading import options_from, stream_new_rows
from pla_flow.store.files import replacing
from pla_flow.store.model_files import model_file, open_model
from pla_flow.store.run_folder import RunFolder
from pla_flow.text.names import counted, listing


@click.command("predict")
@click.argument("source", metavar="MODEL_OR_RUN", type=options.PATH)
@click.argument("paths", metavar="DATA...", type=options.PATH, nargs=-1, required=True)
@click.option("--model", "id", metavar="ID", help="Which of the run's models to use.")
@options.plugin
@options.loader_settings
@click.option("-o", "--output", type=options.PATH, metavar="FILE", help="Write here, and not to the screen.")
def command(
    source: Path,
    paths: tuple[Path, ...],
    id: str | None,
    plugins: tuple[Path, ...],
    settings: tuple[str, ...],
    output: Path | None,
) -> None:
    """Write CSV with the prediction and score of each row of DATA: files, a folder, a pattern, or - for stdin."""
    registry, file = Registry(plugins), model_file(source, id)
    read = [file, *(found for path in paths for found in files_of(path))]
    if output and output.exists() and any(map(output.samefile, read)):
        raise WorkflowError(f"-o {output} would overwrite the input. Choose another file.")
    predictions = Predictions(open_model(file, None, registry))
    with data_file(paths) as data, progress_bar() as progress, predictions.file:
        origin = stream_new_rows(
            data.paths, options_from(settings), predictions, registry, lambda share: progress(share, 0)
        )
        name = data.shown(origin.name)
        for note in origin.notes:
            tell(f"{name}: {note}")
        for column, values in predictions.unseen.items():
            tell(f"{name}: in {column!r}, training never saw {listing(map(repr, values), 5)}, so they add nothing.")
        _warn_of_edits(file.parent.parent, registry)
        _deliver(predictions.file, output)
    if output and output.is_file():
        tell(f"Wrote {counted(predictions.rows, 'prediction')} to {output}")


def _deliver(text: IO[bytes], output: Path | None) -> None:
    text.seek(0)
    if output is None:
        sys.stdout.flush()
        shutil.copyfileobj(text, sys.stdout.buffer)
        return
    output.parent.mkdir(parents=True, exist_ok=True)
    is_special = output.exists() and not output.is_file()  # a pipe or a device cannot be replaced
    with output.open("wb") if is_special else replacing(output.resolve()) as target:
        shutil.copyfileobj(text, target)


def _warn_of_edits(run: Path, registry: Registry) -> None:
    with suppress(PlaflowError):
        then = {Path(name).name: digest for name, digest in RunFolder(run).manifest["fingerprint"]["plugins"].items()}
        for path, source in (pair for plugin in registry.local for pair in plugin.sources.items()):
            if then.get(path.name) not in (None, hashlib.sha256(source).hexdigest()):
                tell(
                    f"{path.name} has changed since the model was trained, and may score differently.", label="warning"
                )
