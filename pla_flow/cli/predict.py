import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click
import numpy as np

from pla_flow.cli import options
from pla_flow.cli.terminal import tell
from pla_flow.components.registry import Registry
from pla_flow.data.arrays import Array, row_blocks
from pla_flow.errors import PlaflowError, WorkflowError, blame
from pla_flow.experiment.reading import options_from, read_new_rows
from pla_flow.store.files import write_text
from pla_flow.store.model_files import model_file, open_model
from pla_flow.store.run_folder import RunFolder
from pla_flow.text.formats import csv_text
from pla_flow.text.names import counted, listing


@click.command("predict")
@click.argument("source", metavar="MODEL_OR_RUN", type=options.PATH)
@click.argument("path", metavar="DATA", type=options.PATH)
@click.option("--model", "id", metavar="ID", help="Which of the run's models to use.")
@options.plugin
@options.loader_settings
@click.option("-o", "--output", type=options.PATH, metavar="FILE", help="Write here, and not to the screen.")
def command(
    source: Path, path: Path, id: str | None, plugins: tuple[Path, ...], settings: tuple[str, ...], output: Path | None
) -> None:
    """Write CSV with the prediction and score of each row of DATA."""
    registry, file = Registry(plugins), model_file(source, id)
    if output and output.exists() and any(read.exists() and output.samefile(read) for read in (path, file)):
        raise WorkflowError(f"-o {output} would overwrite the input. Choose another file.")
    predictor = open_model(file, None, registry)
    data = read_new_rows(path, options_from(settings), predictor, registry)
    for note in data.source.notes:
        tell(f"{data.source.name}: {note}")
    for name, values in predictor.preparation.schema.unseen(data).items():
        tell(
            f"{data.source.name}: in {name!r}, training never saw {listing(map(repr, values), 5)}, so they add nothing."
        )
    _warn_of_edits(file.parent.parent, registry)
    with blame("the model"):
        # Among more than two classes, the score is the winner's.
        blocks = [
            (at, scores if scores.ndim == 1 else scores.max(axis=1)) for at, scores in predictor.classify_blocks(data)
        ]
    indices, scores = map(np.concatenate, zip(*blocks, strict=True))
    parts = _lines([csv_text(name) for name in predictor.class_names], indices, scores)
    if output is None:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(part.encode() for part in parts)
    elif output.exists() and not output.is_file():  # a pipe or a device cannot be replaced
        output.write_text("".join(parts), encoding="utf-8")
    else:
        output.parent.mkdir(parents=True, exist_ok=True)
        write_text(output.resolve(), "".join(parts))
        tell(f"Wrote {counted(len(data), 'prediction')} to {output}")


def _warn_of_edits(run: Path, registry: Registry) -> None:
    with suppress(PlaflowError):
        then = {Path(name).name: digest for name, digest in RunFolder(run).manifest["fingerprint"]["plugins"].items()}
        for path, source in (pair for plugin in registry.local for pair in plugin.sources.items()):
            if then.get(path.name) not in (None, hashlib.sha256(source).hexdigest()):
                tell(
                    f"{path.name} has changed since the model was trained, and may score differently.", label="warning"
                )


def _lines(names: list[str], indices: Array, scores: Array) -> Iterator[str]:
    patterns = np.array([name.replace("%", "%%") + ",%.12g\n" for name in names], dtype=object)
    yield "prediction,score\n"
    for rows in row_blocks(len(scores), 1):
        # One formatting for a whole block is much quicker than one for each line.
        yield "".join(patterns[indices[rows]].tolist()) % tuple(scores[rows].tolist())
