"""The one way from loaded rows to a Predictor, behind `run`, `fit` and the scikit-learn adapter."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from pla_flow.components.bases import TableTransform, Trainer, Transform
from pla_flow.components.context import Context
from pla_flow.components.fit import Fit
from pla_flow.components.fitted import FittedTransform, Preparation, transformed
from pla_flow.components.model import classify
from pla_flow.components.registry import installed_registry
from pla_flow.components.report import KeptModel
from pla_flow.components.results import Result
from pla_flow.data.dataset import ClassDataset
from pla_flow.data.feature_columns import FeatureColumn, feature_columns
from pla_flow.data.labels import class_values
from pla_flow.data.schema import Schema
from pla_flow.data.table import Table
from pla_flow.errors import DataError, StepError, blame
from pla_flow.model.predictor import Predictor, require_finite
from pla_flow.model.quality.calibration import own_decision, with_true_rates
from pla_flow.model.training import train
from pla_flow.text.names import listing

_WAY_OUT = "Fill such cells with `transform: impute`, or leave their rows out with `drop_missing: true` under `load`."


@dataclass
class Prepared:
    """Training and test rows, before and after the transforms."""

    raw_train: Table
    raw_test: Table | None
    train: ClassDataset
    test: ClassDataset | None
    preparation: Preparation
    _checks_passed: set[bool] = field(default_factory=set, init=False)  # by their `takes_gaps`

    def check(self, *, takes_gaps: bool = False) -> None:
        """Refuse an infinite cell, and a missing one unless the trainer takes gaps."""
        if self._checks_passed & {takes_gaps, False}:
            return
        for data in filter(None, (self.train, self.test)):
            require_finite(data, _WAY_OUT, takes_gaps=takes_gaps)
        self._checks_passed.add(takes_gaps)

    def columns(self) -> list[FeatureColumn]:
        preparation = self.preparation
        return feature_columns(preparation.transformed(preparation.schema.align(self.raw_train.take(slice(0, 1)))))


def prepare(
    raw_train: Table,
    raw_test: Table | None,
    how: Sequence[Transform] | Predictor,
    context_for: Callable[[str], Context],
) -> Prepared:
    """`how` is the transforms to fit on the training rows, or a saved model whose preparation is reused."""
    weights, data = raw_train.info.weights, None
    if isinstance(how, Predictor):
        if how.class_names != raw_train.class_names:
            raise DataError(
                f"init.model: the saved model has the classes {listing(how.class_names)}, and {raw_train.source.name} "
                f"has {listing(raw_train.class_names)}. Use the `positive` and `negative` that it was trained with."
            )
        preparation = how.preparation
    elif weights is not None and weights.any() and not weights.all():
        # A row of weight 0 is not trained on, so it must not shape a transform either.
        preparation = _fit_preparation(raw_train.take(np.flatnonzero(weights)), how, context_for)[0]
    else:
        preparation, table = _fit_preparation(raw_train, how, context_for)
        data = table.dataset()
    test = preparation.apply(raw_test) if raw_test else None
    return Prepared(raw_train, raw_test, data or preparation.apply(raw_train), test, preparation)


def _fit_preparation(
    table: Table, transforms: Sequence[Transform], context_for: Callable[[str], Context]
) -> tuple[Preparation, Table]:
    fewest_rows = max((transform.fewest_rows_stored() for transform in transforms), default=1)
    if fewest_rows > 1 and any(text.is_list for text in table.texts):
        texts = tuple(text.without_rare(fewest_rows) if text.is_list else text for text in table.texts)
        table = replace(table, texts=texts)
    # Only a transform of sequences can take values that the schema does not list, so it must get them first.
    first = next((step for step in transforms if not (step.numbers_only or takes_dates(step))), None)
    schema = Schema.of(table, fewest_rows, passes_tokens=first is not None and first.needs_sequences)
    table = schema.align(table)
    fitted = []

    def fit_next(transform: Transform, context: Context) -> Table:
        fitted.append(fit_transform(transform, table, context))
        return transformed(table, fitted[-1])

    def fit_default(name: str) -> Table:
        return fit_next(installed_registry().find("transform", name).cls(), Context())

    steps = [(transform, context_for(f"transform {position}")) for position, transform in enumerate(transforms)]
    # Dates go first, so that the numbers that are made from them are filled, binned and scaled as any others are.
    for transform, context in steps:
        if takes_dates(transform):
            table = fit_next(transform, context)
    if table.dates:
        table = fit_default("calendar")
    for transform, context in steps:
        if table.texts and not (transform.numbers_only or isinstance(transform, TableTransform)):
            table = fit_default("words")
        if not takes_dates(transform):
            table = fit_next(transform, context)
    if table.texts:
        table = fit_default("words")
    return Preparation(schema, fitted), table


def takes_dates(transform: Transform) -> bool:
    return type(transform).date_columns is not Transform.date_columns


def fit_transform(transform: Transform, table: Table, context: Context) -> FittedTransform:
    if transform.needs_sequences:
        table.info.require_sequences(transform)
    with blame(transform):
        fitted = copy(transform).fit_table(table, context)
    if not isinstance(fitted, FittedTransform):
        raise StepError(
            f"{transform} returned {type(fitted).__name__}. Its `{transform.method}` must return a FittedTransform."
        )
    return fitted


def fit_predictor(
    trainer: Trainer, rows: Prepared, context: Context, loader_options: dict[str, Any], threads: int = 1
) -> Fit[Predictor]:
    """Train on prepared rows. The check for missing cells is skipped if the trainer does that itself."""
    context.check_rows = partial(rows.check, takes_gaps=trainer.takes_gaps)
    context.columns = rows.columns
    if not trainer.checks_rows or rows.train.row_weights is not None:
        context.check_rows()
    try:
        fit: Fit[Any] = train(trainer, rows.train, context, threads)
    except StepError:
        context.check_rows()  # a missing cell is the likelier cause
        raise
    classes = class_values(rows.train.class_names, rows.preparation.schema.label_type)
    decision = own_decision(trainer, rows.train.y, len(classes), rows.train.row_weights)
    if decision.slope is not None and trainer.balances_classes():
        decision = with_true_rates(decision, rows.train.y, classify(fit.model, rows.train)[1], rows.train.row_weights)
    return replace(fit, model=Predictor(fit.model, rows.preparation, classes, loader_options, decision))


def kept_model(trainer: Trainer, fit: Fit[Predictor], rows: Prepared, results: list[Result]) -> KeptModel:
    """Give a fit as reporters get it: the only model of a run with no sweep and no folds."""
    predictor = fit.model
    untyped: Fit[Any] = fit
    return KeptModel(
        id=trainer.name,
        mistake_curves=lambda: [fit.mistake_curve] if fit.mistake_curve else [],
        step=trainer.name,
        params={},
        trainer=trainer,
        fit=replace(untyped, model=predictor.model),
        results=results,
        setup=0,
        train=rows.train,
        test=rows.test,
        raw_train=rows.raw_train,
        raw_test=rows.raw_test,
        preparation=rows.preparation,
        decision=predictor.decision,
        held_out=lambda: iter(()),
    )
