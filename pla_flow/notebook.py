"""Draws, saves and exports a model that `fit` gave, as a run's can be."""

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, cast

from pla_flow.api import File, Picture
from pla_flow.components.context import Context
from pla_flow.components.fit import Fit
from pla_flow.components.report import KeptModel, Report
from pla_flow.components.results import Manifest, TrialKey
from pla_flow.errors import WorkflowError, blame
from pla_flow.experiment.in_memory import registry_with
from pla_flow.experiment.summary import summarise
from pla_flow.experiment.trials import result_of
from pla_flow.model.classes import relabelled
from pla_flow.model.loading import load, loader_for_rows
from pla_flow.model.pipeline import prepare
from pla_flow.model.predictor import Predictor
from pla_flow.model.saving import model_document
from pla_flow.store.files import write_json
from pla_flow.workflow.steps import component_from

_PICTURES = (".png", ".svg", ".pdf", ".gif")


def draw(reporter: str, fit: Fit[Predictor], X: Any, y: Any, *, folder: File | None = None, **options: Any) -> Picture:
    """Draw a reporter's figure of a fit. `X` and `y` are the rows that it trained on."""
    built, model = component_from(registry_with(()), "reporter", reporter, options), fit.model
    if built.history != "none" and (fit.parts or [fit])[0].history.detail == "none":
        raise WorkflowError(f'{reporter} needs the updates. Train with fit(..., history="{built.history}").')
    if built.collects or fit.trainer is None:
        raise WorkflowError(f"{reporter} needs a whole run. Use `pla_flow.run`, which takes a DataFrame as `load`.")
    table = load(loader_for_rows(X, y, None, {}), Context(stage="load", like=model.preparation.schema))
    rows, name = prepare(relabelled(table, model.class_names), None, model, lambda stage: Context()), fit.trainer.name
    results = [result_of(TrialKey(trainer=name, params={}, repeat=0, fold=None), fit, rows, fit.trainer)]
    inner, data = replace(cast(Fit[Any], fit), model=model.model), (rows.train, None, rows.raw_train, None)
    kept = KeptModel(
        name, name, {}, fit.trainer, inner, results, 0, *data, model.preparation, model.decision, lambda: iter(())
    )
    target, said = Path(folder or tempfile.mkdtemp(prefix="plaflow-")), list[str]()
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target) as staging, blame(built):
        about = name, results, summarise(results, {}, None), dict[str, Any](), cast(Manifest, {}), target
        built.report(Report(*about, lambda: iter([kept]), said.append, Path(staging)))
        written = [file.replace(target / file.name) for file in sorted(Path(staging).iterdir())]
    if not (pictures := [file for file in written if file.suffix in _PICTURES]):
        raise WorkflowError(" ".join([f"{reporter} drew no picture.", *said]))
    return Picture(pictures[0])


def save_model(model: Predictor, path: File, *, plugins: Iterable[File | type] = ()) -> None:
    """Write a model file, which `load_model` and the commands `predict`, `explain` and `export` read."""
    write_json(Path(path), model_document(model, registry_with(plugins)))


def export(model: Predictor, to: str, path: str | PathLike[str] | None = None, **options: Any) -> str | bytes:
    """Give a model as `plaflow export` does, and write it to `path` if there is one."""
    exporter = component_from(registry_with(()), "exporter", to, options)
    with blame(exporter):
        content: str | bytes = exporter.export(model)
    if path is not None:
        Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    return content
