"""Trains on a caller's arrays, with no workflow and no run folder."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from pla_flow.core.components import Trainer
from pla_flow.core.context import Context
from pla_flow.core.errors import DataError, StepError, WorkflowError
from pla_flow.core.fit import Fit
from pla_flow.core.frames import as_dataset
from pla_flow.core.layout import Layout
from pla_flow.core.names import label_text, listing
from pla_flow.core.predictor import Predictor, Preparation, require_finite
from pla_flow.registry import Registry
from pla_flow.runner.classes import indexed, relabelled
from pla_flow.runner.loading import weighted
from pla_flow.runner.starts import open_model
from pla_flow.runner.training import cores, train
from pla_flow.workflow.steps import component_from

_installed = cache(Registry)


def plugin_files(plugins: Any) -> list[Path]:
    return list(map(Path, [plugins] if isinstance(plugins, str | Path) else plugins))


def _registry(plugins: Iterable[Any]) -> Registry:
    return Registry(files) if (files := plugin_files(plugins)) else _installed()


def trainer_from(trainer: str | Trainer, options: dict[str, Any], plugins: Iterable[Any]) -> Trainer:
    if isinstance(trainer, type):
        trainer, options = trainer(**options), {}
    if isinstance(trainer, Trainer):
        if options:
            raise WorkflowError(f"give {listing(options)} to the trainer itself, or name the trainer")
        return trainer
    built: Trainer = component_from(_registry(plugins), "trainer", trainer, options)
    return built


def fit_arrays(
    trainer: Trainer,
    X: Any,
    y: Any,
    context: Context,
    *,
    row_weights: Any = None,
    classes: list[Any] | None = None,
    start: Predictor | None = None,
) -> Fit[Predictor]:
    """`classes` fixes the classes, which `y` may not all have. `start` is a model to continue from."""
    if start is None and (saved := trainer.continues_from()):
        start = open_model(saved, None, _installed())
    raw = as_dataset(X, y, like=start.preparation.layout if start else None, row_weights=row_weights)
    if not len(raw) or not raw.width:
        raise DataError(f"X has {len(raw)} rows and {raw.width} features, so there is nothing to train on")
    data = weighted(indexed(raw))
    if known := list(start.classes) if start else classes:
        data, classes = relabelled(data, [label_text(name) for name in known]), known
    elif len(data.class_names) < 2:
        raise DataError(f"y has only one class, {data.class_names[0]!r}, and training needs two")
    else:
        classes = [raw.y[np.argmax(data.y == index)] for index in range(len(data.class_names))]
        classes = [name.item() if isinstance(name, np.generic) else name for name in classes]
    preparation = start.preparation if start else Preparation(Layout.of(data))
    data = preparation.apply(data)
    context.start = start.model if start else None
    check = context.check_rows = cache(partial(require_finite, data, "Fill it in, or leave its row out."))
    if not trainer.checks_rows or data.row_weights is not None:
        check()
    try:
        done: Fit[Any] = train(trainer, data, context, cores())
    except StepError:
        check()  # a missing cell is the likelier cause
        raise
    return replace(done, model=Predictor(done.model, preparation, classes))
