"""Draws, saves and exports a model from `fit`, in the same ways as a model from a run."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

from pla_flow.api import PICTURE_ENDINGS, File, Picture
from pla_flow.components.bases import Exporter, exported
from pla_flow.components.context import Context
from pla_flow.components.fit import Fit, FitCall
from pla_flow.components.registry import installed_registry
from pla_flow.components.report import KeptModel, Report, Reporter
from pla_flow.components.results import Manifest, TrialKey
from pla_flow.data.ranges import DeferredRanges
from pla_flow.errors import DataError, WorkflowError, blame
from pla_flow.experiment.in_memory import component_of, flat_labels, registry_with
from pla_flow.experiment.trials.runner import result_of
from pla_flow.experiment.trials.summary import summarise
from pla_flow.model.classes import chosen, for_training
from pla_flow.model.loading import load
from pla_flow.model.pipeline import kept_model, prepare
from pla_flow.model.predictor import Predictor
from pla_flow.model.python_rows import loader_for_rows
from pla_flow.model.saving import check_saving, model_document
from pla_flow.store.files import replacing, write_json
from pla_flow.store.protected import belongs_to_a_run


def draw(
    reporter: str | Reporter | type[Reporter],
    fit: Fit[Predictor],
    X: Any,
    y: Any,
    *,
    folder: File | None = None,
    **options: Any,
) -> Picture:
    """Draw a reporter's figure of a fit. `X` and `y` are the rows that it trained on.

    >>> import pla_flow
    >>> X, y = [[3, 3], [4, 3], [1, 1]], ["yes", "yes", "no"]
    >>> pla_flow.draw("boundary", pla_flow.fit("pla", X, y), X, y, folder="figures").path.name
    'boundary-pla.png'
    """
    if not isinstance(fit, Fit) or fit.call is None:
        raise WorkflowError("`draw` takes what `pla_flow.fit` returns. For a run, list the reporter under `report`.")
    built: Reporter = component_of("reporter", reporter, options, installed_registry())
    if built.collects:
        raise WorkflowError(f"{built.name} needs a whole run. Use `pla_flow.run`, which takes a DataFrame as `load`.")
    history = (fit.parts[0] if fit.parts else fit).history
    if built.history not in ("none", history.detail) and history.detail != "all":
        raise WorkflowError(f'{built.name} needs the updates. Train with fit(..., history="{built.history}").')
    kept = _as_kept(fit, fit.call, X, y)
    if built.history != "none" and len(kept.train) != fit.call.rows:
        raise DataError(
            f"{built.name} needs the {fit.call.rows:,} rows that were trained on, and X has {len(kept.train):,}"
        )
    target = Path(folder or tempfile.mkdtemp(prefix="plaflow-"))
    files, said = _report(built, kept, target)
    if not (pictures := [file for file in files if file.suffix in PICTURE_ENDINGS]):
        raise WorkflowError(" ".join([f"{built.name} drew no picture.", *said]))
    return Picture(pictures[0])


def _as_kept(fit: Fit[Predictor], call: FitCall, X: Any, y: Any) -> KeptModel:
    """Read the rows as `fit` did, and put them through its transforms."""
    loader = loader_for_rows(X, flat_labels(y), None, call.load | {"features": None})  # the schema picks the features
    table = load(loader, Context(stage="load", like=fit.model.preparation.schema))
    table = chosen(for_training(table, loader, fit.model.class_names), loader)
    rows = prepare(table, None, fit.model, lambda stage: Context())
    key = TrialKey(trainer=call.trainer.name, params={}, repeat=0, fold=None)
    return kept_model(call.trainer, fit, rows, [result_of(key, fit, rows, call.trainer)])


def _report(reporter: Reporter, kept: KeptModel, folder: Path) -> tuple[list[Path], list[str]]:
    """Give the files that it writes, and what it says."""
    said: list[str] = []
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as staging, blame(reporter):
        run = Report(
            name=kept.id,
            results=kept.results,
            summary=summarise(kept.results, {}, None),
            workflow={},
            manifest=cast(Manifest, {}),
            folder=folder,
            kept=lambda: iter([kept]),
            say=said.append,
            staging=Path(staging),
        )
        reporter.report(run)
        return [file.replace(folder / file.name) for file in sorted(Path(staging).iterdir())], said


def save_model(model: Predictor | Fit[Predictor], path: File, *, plugins: Iterable[File | type] = ()) -> None:
    """Write a model file, which `load_model` and the commands `predict`, `explain` and `export` read.

    >>> import pla_flow
    >>> fit = pla_flow.fit("pla", [[3, 3], [4, 3], [1, 1]], ["yes", "yes", "no"])
    >>> pla_flow.save_model(fit, "model.json")
    >>> pla_flow.load_model("model.json").predict([[0, 0]]).tolist()
    ['no']
    """
    predictor = _predictor(model)
    document = model_document(predictor, registry_with(plugins))
    if isinstance(predictor.ranges, DeferredRanges):
        check_saving(predictor, predictor.ranges.sample)
    write_json(_writable(path), document)


def export(
    model: Predictor | Fit[Predictor], to: str | Exporter | type[Exporter], path: File | None = None, **options: Any
) -> str | bytes:
    """Give a model as `plaflow export` does, and write it to `path` if there is one.

    >>> import runpy, pla_flow
    >>> fit = pla_flow.fit("pla", {"hours": [1, 2, 6, 8]}, ["fail", "fail", "pass", "pass"])
    >>> text = pla_flow.export(fit, "python", "exam.py")
    >>> runpy.run_path("exam.py")["predict"]({"hours": 7})
    'pass'
    """
    exporter = component_of("exporter", to, options, installed_registry())
    content = exported(exporter, _predictor(model))
    if path is not None:
        with replacing(_writable(path)) as file:
            file.write(content.encode() if isinstance(content, str) else content)
    return content


def _predictor(model: Any) -> Predictor:
    predictor = model.model if isinstance(model, Fit) else model
    if not isinstance(predictor, Predictor):
        raise WorkflowError(f"expected a fit or a model, such as one of a run's `models`, not a {type(model).__name__}")
    return predictor


def _writable(path: File) -> Path:
    file = Path(path)
    if file.is_file() and belongs_to_a_run(file):
        raise WorkflowError(f"{file} is one of a run's own files. Choose another.")
    file.parent.mkdir(parents=True, exist_ok=True)
    return file.resolve()
