"""The commands that write a file from a saved model: `predict` and `export`."""

import hashlib
import io
import shlex
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import click

from pla_flow.cli import options
from pla_flow.cli.data_argument import data_file
from pla_flow.cli.terminal import progress_bar, tell
from pla_flow.components.bases import Exporter, exported
from pla_flow.components.registry import Registry
from pla_flow.errors import DataError, PlaflowError, WorkflowError, blame, first_sentence
from pla_flow.experiment.predict.files import options_from, read_as_in_training, stream_new_rows
from pla_flow.experiment.predict.lines import PredictionWriter
from pla_flow.model.drift import expected_columns
from pla_flow.model.predictor import Predictor
from pla_flow.store.files import replacing
from pla_flow.store.model_files import model_file, open_model
from pla_flow.store.protected import belongs_to_a_run, sources_of
from pla_flow.store.run_folder import RunFolder, run_of
from pla_flow.system.paths import files_of
from pla_flow.text.names import counted, never_saw
from pla_flow.workflow.steps import component_from

_MOST_EXCUSES = 5


@click.command()
@options.model_source
@options.data
@options.model_id
@click.option("--keep", metavar="COLUMN", multiple=True, help="Copy a column, such as an id, into the output.")
@click.option("--explain", metavar="N", type=click.IntRange(min=0), default=0, help="Add each row's N largest reasons.")
@click.option("--top", metavar="N", type=click.IntRange(min=1), default=1, help="Give each row's N likeliest classes.")
@click.option("--unsure", metavar="P", type=click.FloatRange(0, 1), help="Give no prediction below probability P.")
@click.option("--run-id", is_flag=True, help="Add a column with the id of the model's run.")
@click.option("--expect-drift", metavar="COLUMN", multiple=True, help="Predict even if this column looks broken.")
@click.option("--allow-drift", is_flag=True, help="Predict even if any column looks broken.")
@options.plugin
@options.loader_settings
@options.output
def predict(
    source: Path,
    paths: tuple[Path, ...],
    id: str | None,
    keep: tuple[str, ...],
    explain: int,
    top: int,
    unsure: float | None,
    run_id: bool,
    expect_drift: tuple[str, ...],
    allow_drift: bool,
    plugins: tuple[Path, ...],
    settings: tuple[str, ...],
    output: Path | None,
) -> None:
    """Write CSV with the prediction and score of each row of DATA: files, a folder, a pattern, or - for stdin."""
    registry = Registry(plugins)
    file = model_file(source, id)
    _refuse_overwriting(output, file, [*plugins, *(found for path in paths for found in files_of(path))])
    predictor = open_model(file, None, registry)
    expected = expected_columns(expect_drift, predictor.preparation, "--expect-drift")
    if unsure is not None and predictor.model.needs_sequences:
        raise WorkflowError("--unsure needs probabilities, and a tagger has none. A low `score` marks an unsure tag.")
    if unsure is not None and predictor.decision.slope is None:
        raise WorkflowError(
            "--unsure needs probabilities, and this model has none. Train `logistic`, or set `calibrate: true`."
        )
    run = _run_id(file) if run_id else None
    predictions = PredictionWriter(predictor, keep, explain, expected, top, unsure or 0.0, run)
    with data_file(paths) as (files, shown), progress_bar() as progress, predictions.file:
        origin = stream_new_rows(files, options_from(settings), predictions, registry, progress)
        name = shown(origin.name)
        for note in origin.notes:
            tell(f"{name}: {note}")
        for column, values in predictions.unseen.items():
            tell(f"{name}: in {column!r}, {never_saw(values, predictor.preparation.schema.fewest_rows)}")
        _judge(predictions, name, allow_drift)
        if unsure:
            tell(
                f"{name}: --unsure left {predictions.unsure_rows:,} of {counted(predictions.rows, 'prediction')} empty."
            )
        _warn_of_edits(run_of(file), registry)
        _deliver(predictions.file, output)
    if output and output.is_file():
        tell(f"Wrote {counted(predictions.rows, 'prediction')} to {output}")


def _run_id(model: Path) -> str:
    if (run := run_of(model)) is None:
        raise WorkflowError(f"--run-id: {model} is not in a run's folder. Give the run, or leave --run-id out.")
    return run.path.name


def _judge(predictions: PredictionWriter, name: str, allow_drift: bool) -> None:
    verdict = predictions.drift.verdict()
    if verdict and verdict.refuses and not allow_drift:
        excuses = " ".join(f"--expect-drift {shlex.quote(column)}" for column in verdict.columns)
        way_out = f"{excuses}, or --allow-drift" if len(verdict.columns) <= _MOST_EXCUSES else "--allow-drift"
        advice = f"Check the file and its units. If it is right, add {way_out}."
        raise DataError(f"{name}: {verdict.text} {predictions.shares()} {advice}")
    if verdict:
        tell(f"{name}: {verdict.text}")
    if predictions.rows:
        tell(f"{name}: {predictions.shares()}")


def _warn_of_edits(run: RunFolder | None, registry: Registry) -> None:
    with suppress(PlaflowError):
        stored = run.manifest["fingerprint"]["plugins"] if run else {}
        digests = {Path(name).name: digest for name, digest in stored.items()}
        for path, source in (pair for plugin in registry.local for pair in plugin.sources.items()):
            if digests.get(path.name) not in (None, hashlib.sha256(source).hexdigest()):
                tell(f"{path.name} has changed since training, so the scores may differ.", label="warning")


@click.command()
@options.model_source
@click.option("--to", "target", metavar="TARGET", required=True, help="python, sql, onnx, points, or a plugin's.")
@click.option("--table", metavar="NAME", help="For sql: the table to read. Default: data.")
@click.option("--keep", metavar="COLUMN", multiple=True, help="For sql: copy a column, such as a key, into the result.")
@click.option("--test", metavar="DATA", type=options.PATH, help="For points: labelled rows to measure their AUC on.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="OPTION=VALUE",
    help="Another option of the exporter. For sql: dialect=sqlite (the default), duckdb, postgres or mysql.",
)
@options.model_id
@options.plugin
@options.output
def export(
    source: Path,
    target: str,
    table: str | None,
    keep: tuple[str, ...],
    test: Path | None,
    settings: tuple[str, ...],
    id: str | None,
    plugins: tuple[Path, ...],
    output: Path | None,
) -> None:
    """Write a model as code that predicts the label of a raw row without plaflow, or as points to add up by hand."""
    registry = Registry(plugins)
    file = model_file(source, id)
    _refuse_overwriting(output, file, [*plugins, *(files_of(test) if test else [])])
    flags: dict[str, Any] = {name: value for name, value in (("table", table), ("keep", list(keep))) if value}
    for name in flags:
        if name not in registry.find("exporter", target).cls.model_fields:
            raise WorkflowError(f"--to {target} does not take --{name}. Leave it out, or use --to sql.")
    exporter = component_from(registry, "exporter", target, options_from(settings) | flags)
    describes = type(exporter).describe_export is not Exporter.describe_export
    if test and not describes:
        raise WorkflowError(f"--to {target} does not take --test. Leave it out, or use --to points.")
    model = open_model(file, None, registry)
    content = exported(exporter, model)
    notes = _export_notes(exporter, model, file, test, registry) if describes else []
    if isinstance(content, bytes) and output is None and sys.stdout.isatty():
        raise WorkflowError(f"{target} is not text. Name a file with -o.")
    _deliver(io.BytesIO(content.encode() if isinstance(content, str) else content), output)
    if output:
        tell(f"Wrote {output}")
    for note in notes:
        tell(note)


def _export_notes(exporter: Exporter, model: Predictor, file: Path, test: Path | None, registry: Registry) -> list[str]:
    """Let the exporter measure its work on the rows of `--test`, or else on the run's own test rows."""
    from pla_flow.experiment.evaluation import labelled_rows
    from pla_flow.experiment.later_reports import held_out_rows

    rows, notes = None, list[str]()
    if test:
        with data_file([test]) as (files, shown):
            rows = read_as_in_training(files, {}, model, registry, partial(labelled_rows, model))
            notes += map(shown, rows.source.notes)
    else:
        try:
            rows = held_out_rows(file)
        except PlaflowError as error:
            notes.append(
                f"The export was not measured on test rows: {first_sentence(error)}. "
                "To measure it, name a labelled file with --test."
            )
    with blame(exporter):
        return [*exporter.describe_export(model, rows), *notes]


def _refuse_overwriting(output: Path | None, model: Path, inputs: Iterable[Path] = ()) -> None:
    if output is None or not output.is_file():
        return
    needed = {"the input": [model, *inputs], "a file that the model was made from": sources_of(model)}
    for what, paths in needed.items():
        if any(path.exists() and output.samefile(path) for path in paths):
            raise WorkflowError(f"-o {output} would overwrite {what}. Choose another file.")
    if belongs_to_a_run(output):
        raise WorkflowError(f"-o {output} would overwrite one of a run's own files. Choose another file.")


def _deliver(content: IO[bytes], output: Path | None) -> None:
    """Write to the screen, or to a file. A file is written whole or not at all."""
    content.seek(0)
    if output is None:
        sys.stdout.flush()
        shutil.copyfileobj(content, sys.stdout.buffer)
        return
    output.parent.mkdir(parents=True, exist_ok=True)
    is_special = output.exists() and not output.is_file()  # a pipe or a device cannot be replaced
    with output.open("wb") if is_special else replacing(output.resolve()) as target:
        shutil.copyfileobj(content, target)
