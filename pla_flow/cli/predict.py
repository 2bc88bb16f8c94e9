import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click
import numpy as np

from pla_flow.cli import options
from pla_flow.cli.terminal import tell
from pla_flow.core.arrays import Array, row_blocks
from pla_flow.core.errors import PlaflowError, WorkflowError, blame
from pla_flow.core.names import counted, listing
from pla_flow.core.text import csv_text
from pla_flow.registry import Registry
from pla_flow.runner.reading import options_from, read_new_rows
from pla_flow.runner.starts import model_file
from pla_flow.store.files import write_text
from pla_flow.store.models import read_model
from pla_flow.store.run_folder import RunFolder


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
    predictor = read_model(file, registry)
    data = read_new_rows(path, options_from(settings), predictor, registry)
    for note in data.source.notes:
        tell(f"{data.source.name}: {note}")
    for name, values in predictor.preparation.layout.unseen(data).items():
        tell(
            f"{data.source.name}: in {name!r}, training never saw {listing(map(repr, values), 5)}, so they add nothing."
        )
    _warn_of_edits(file.parent.parent, registry)
    with blame("the model"):
        indices, scores = predictor.classify(data)
    parts = _lines([csv_text(str(name)) for name in predictor.classes], indices, scores)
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
    """Among more than two classes, the score is the winner's."""
    best = scores if scores.ndim == 1 else scores.max(axis=1)
    patterns = np.array([name.replace("%", "%%") + ",%.12g\n" for name in names], dtype=object)
    yield "prediction,score\n"
    for rows in row_blocks(len(best), 1):
        # One formatting for a whole block is much quicker than one for each line.
        yield "".join(patterns[indices[rows]].tolist()) % tuple(best[rows].tolist())
