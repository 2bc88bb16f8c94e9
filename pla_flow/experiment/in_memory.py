"""Sends a caller's rows through the fit pipeline, with no workflow and no run folder."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pla_flow.cells.spelling import is_number, label_text, normalised
from pla_flow.components.bases import Component, Trainer, Transform
from pla_flow.components.context import Context
from pla_flow.components.fit import Fit, FitCall
from pla_flow.components.registry import Registry, installed_registry
from pla_flow.data.ranges import DeferredRanges
from pla_flow.data.schema import Schema
from pla_flow.data.table import Table
from pla_flow.errors import DataError, WorkflowError, warn_once
from pla_flow.model.classes import chosen, for_training
from pla_flow.model.loading import load, loading_context, remembered_options
from pla_flow.model.pipeline import fit_predictor, prepare
from pla_flow.model.predictor import Predictor
from pla_flow.model.python_rows import loader_for_rows
from pla_flow.store.model_files import open_model
from pla_flow.system.limits import cores
from pla_flow.text.names import listing
from pla_flow.workflow.steps import component_from


def registry_with(plugins: Any) -> Registry:
    """`plugins` are local files, or classes."""
    listed = [plugins] if isinstance(plugins, str | PathLike | type) else list(plugins)
    if not listed:
        return installed_registry()
    registry = Registry(Path(plugin) for plugin in listed if not isinstance(plugin, type))
    for cls in (plugin for plugin in listed if isinstance(plugin, type)):
        registry.add_class(cls)
    return registry


def steps_from(
    trainer: Any, options: Mapping[str, Any], transforms: Any, registry: Registry
) -> tuple[Trainer, list[Transform]]:
    """Each step is a name, a class or a component. A transform may also be a mapping with `use`."""
    listed = transforms if isinstance(transforms, list | tuple) else [transforms]
    steps = [dict(step) if isinstance(step, Mapping) else {"use": step} for step in listed if step is not None]
    built = [component_of("transform", step.pop("use", None), step, registry) for step in steps]
    return component_of("trainer", trainer, options, registry), built


def component_of(kind: str, given: Any, options: Mapping[str, Any], registry: Registry) -> Any:
    """`given` is a name, a class or a component."""
    if isinstance(given, type | Component) and getattr(given, "kind", None) != kind:
        name = given.__name__ if isinstance(given, type) else type(given).__name__
        raise WorkflowError(f"{name} is not a {kind}. Give a subclass of {kind.title()}, or the name of one.")
    if isinstance(given, Component):
        if options:
            raise WorkflowError(f"give {listing(options)} to the {kind} itself, or name the {kind}")
        return given
    return component_from(registry, kind, given, dict(options))


class GivenRows(NamedTuple):
    X: Any
    y: Any
    weights: Any
    load: dict[str, Any]  # the loader's options


def flat_labels(y: Any) -> Any:
    """Accept a table of one column as the labels."""
    if y is None:
        raise DataError("y is None. Give a label for each row of X.")
    return np.asarray(y)[:, 0] if getattr(y, "shape", ())[1:] == (1,) else y


def fit_in_memory(
    trainer: Trainer,
    transforms: Iterable[Transform],
    given: GivenRows,
    context: Context,
    classes: Sequence[Any] | None = None,
    start: Predictor | None = None,
) -> Fit[Predictor]:
    """`classes` lists all the classes, even those that are not in `y`. `start` is a model to continue from."""
    is_later_batch = start is not None
    if start is None and (saved := trainer.continues_from()):
        start = open_model(saved, None, installed_registry())
    classes = start.classes if start else classes
    transforms = list(transforms)
    loader = loader_for_rows(*given)
    loaded = load(loader, loading_context(transforms, start.preparation.schema if start else None, context.seed))
    for column, why in loaded.source.ignored.items():
        if not loader.features and column not in given.load.get("ignore", ()) and why != "`sequence`":
            warn_once(f"The column {column!r} is left out ({why}). To use it, name it under `features` in `load`.")
    known = classes and [label_text(name) for name in classes]
    table = chosen(for_training(loaded, loader, known, trainer.classes_with_given_weights()), loader)
    if start and is_later_batch:
        _refuse_new_categories(start.preparation.schema, table)
    rows = prepare(table, None, start or transforms, lambda stage: Context(context.seed, context.repeat, stage))
    context.start = start.model if start else None
    fit = fit_predictor(trainer, rows, context, remembered_options(loader), cores())
    ranges = start.ranges if start else DeferredRanges(table, rows.preparation.schema)
    predictor = replace(fit.model, classes=classes or _as_given(table, given.y, fit.model.classes), ranges=ranges)
    return replace(fit, model=predictor, call=FitCall(trainer, given.load, len(rows.train)))


def _refuse_new_categories(schema: Schema, table: Table) -> None:
    """The first batch fixes the features, so a category that comes later could never get a weight."""
    for column, values in schema.unseen(table).items():
        raise DataError(
            f"partial_fit: column {column!r} has {listing(map(repr, values), 5)}, which the first batch did not have. "
            "Start again with a first batch that has every category, "
            "or encode the column yourself with scikit-learn's OneHotEncoder(categories=...)."
        )


def _as_given(table: Table, y: Any, as_read: Sequence[Any]) -> list[Any]:
    """Give each class as `y` has it, so that the model answers in the caller's own types."""
    rows = np.array([np.argmax(table.y == index) for index in range(len(table.class_names))])
    if (table.y[rows] != np.arange(len(rows))).any():  # some class has no row
        return list(as_read)
    labels = np.asarray(y)
    given = labels[rows if len(table) == len(labels) else table.info.numbers[rows] - 1].tolist()
    # With `positive`, there may be a class such as "not setosa" that is not in `y`.
    same = [normalised(label_text(label)) for label in given] == list(map(normalised, table.class_names))
    respelt = [
        name if isinstance(label, str) and not is_number(name) else label
        for label, name in zip(given, table.class_names, strict=True)
    ]
    return respelt if same else list(table.class_names)
