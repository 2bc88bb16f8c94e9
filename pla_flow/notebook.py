"""Draws, saves and exports a model that `fit` gave, as a run's can be."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

from pla_flow.api import File, Picture
from pla_flow.components.context import Context
from pla_flow.components.exporter import Exporter
from pla_flow.components.fit import Fit
from pla_flow.components.registry import installed_registry
from pla_flow.components.report import KeptModel, Report, Reporter
from pla_flow.components.results import Manifest, TrialKey
from pla_flow.errors import WorkflowError, blame
from pla_flow.experiment.in_memory import registry_with
from pla_flow.experiment.summary import summarise
from pla_flow.experiment.trials import result_of
from pla_flow.model.classes import chosen, for_training
from pla_flow.model.kept import kept_model
from pla_flow.model.loading import load, loader_for_rows
from pla_flow.model.pipeline import prepare
from pla_flow.model.predictor import Predictor
from pla_flow.model.saving import model_document
from pla_flow.store.files import write_json
from pla_flow.workflow.steps import component_from

_PICTURES = (".png", ".svg", ".pdf", ".gif")


def draw(
    reporter: str | type[Reporter], fit: Fit[Predictor], X: Any, y: Any, *, folder: File | None = None, **options: Any
) -> Picture:
    """Draw a reporter's figure of a fit. `X` and `y` are the rows that it trained on."""
    built: Reporter = component_from(installed_registry(), "reporter", reporter, options)
    first_fit = fit.parts[0] if fit.parts else fit
    if built.history != "none" and first_fit.history.detail == "none":
        raise WorkflowError(f'{built.name} needs the updates. Train with fit(..., history="{built.history}").')
    if built.collects or fit.trainer is None:
        raise WorkflowError(f"{built.name} needs a whole run. Use `pla_flow.run`, which takes a DataFrame as `load`.")
    target = Path(folder or tempfile.mkdtemp(prefix="plaflow-"))
    files, said = _report(built, _as_kept(fit, X, y), target)
    if not (pictures := [file for file in files if file.suffix in _PICTURES]):
        raise WorkflowError(" ".join([f"{built.name} drew no picture.", *said]))
    return Picture(pictures[0])


def _as_kept(fit: Fit[Predictor], X: Any, y: Any) -> KeptModel:
    """Read the rows as `fit` did, and put them through its transforms."""
    loader = loader_for_rows(X, y, None, fit.load)
    table = load(loader, Context(stage="load", as_text=tuple(fit.model.preparation.schema.texts)))
    table = chosen(for_training(table, loader, fit.model.class_names), loader)
    rows = prepare(table, None, fit.model, lambda stage: Context())
    key = TrialKey(trainer=fit.trainer.name, params={}, repeat=0, fold=None)
    return kept_model(fit.trainer, fit, rows, [result_of(key, fit, rows, fit.trainer)])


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


def save_model(model: Predictor, path: File, *, plugins: Iterable[File | type] = ()) -> None:
    """Write a model file, which `load_model` and the commands `predict`, `explain` and `export` read."""
    write_json(Path(path), model_document(model, registry_with(plugins)))


def export(model: Predictor, to: str | type[Exporter], path: File | None = None, **options: Any) -> str | bytes:
    """Give a model as `plaflow export` does, and write it to `path` if there is one."""
    exporter = component_from(installed_registry(), "exporter", to, options)
    with blame(exporter):
        content: str | bytes = exporter.export(model)
    if path is not None:
        Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    return content
