"""Calls a loader, and checks what it gives."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pla_flow.components.bases import Loader, TableSink, Transform
from pla_flow.components.context import Context
from pla_flow.data.arrays import Array, dense
from pla_flow.data.dataset import Dataset
from pla_flow.data.rows import Source
from pla_flow.data.schema import Schema
from pla_flow.data.split_keys import as_datetimes
from pla_flow.data.table import CategoryColumn, DateColumn, Table
from pla_flow.errors import DataError, StepError, blame
from pla_flow.model.unused_columns import with_unused_columns
from pla_flow.text.names import find_column


def loading_context(transforms: Sequence[Transform], like: Schema | None, seed: int, repeat: int = 0) -> Context:
    """Tell a loader of training rows which columns the transforms need as text, and which as dates."""
    as_text = tuple(name for transform in transforms for name in transform.text_columns())
    as_dates = tuple(name for transform in transforms for name in transform.date_columns())
    return Context(seed, repeat, "load", like=like, as_text=as_text, as_dates=as_dates)


def load(loader: Loader, context: Context) -> Table:
    """Give a loader's rows as typed columns, with labels unless the context asks for none."""
    with blame(loader):
        loaded = loader.load(context)
    if not isinstance(loaded, Dataset | Table):
        raise StepError(f"{loader} returned {type(loaded).__name__}. Its `load` must return Dataset(X, y).")
    info = loaded.info
    if info.source.name == Source.name:
        info = replace(info, source=replace(info.source, name=str(next(loader.paths(), loader.name))))
    if not info.count:
        raise DataError(f"{info.source.name} has no rows")
    table = replace(loaded, info=info) if isinstance(loaded, Table) else Table.of(loaded, info, context.labelled)
    # If the loader did not carry a column itself, its cells are taken from the features.
    option = context.carried_for
    found = {name: find_column(name, table.names, option) for name in context.carried if name not in info.cells}
    if found:
        cells = {name: _cells_as_text(table, at, option) for name, at in found.items()}
        table = replace(table, info=replace(info, cells={**info.cells, **cells}))
    carried = set(found.values()) if context.labelled and context.stage != "test" else set()
    is_picked = loader.picks_features or (context.like is not None and table.names == tuple(context.like.features))
    if carried or (loader.features and not is_picked):
        wanted = table.names if is_picked else loader.features or table.names
        positions = dict.fromkeys(find_column(name, table.names, "features") for name in wanted)
        if loader.features and not table.source.columns:  # an array of new rows has the loader's order
            table = replace(table, info=replace(table.info, source=replace(table.source, columns=table.names)))
        table = table.select([at for at in positions if at not in carried])
    if not table.names:
        raise DataError(f"{info.source.name} has no features")
    if context.labelled and info.weights is not None:
        valid = np.isfinite(info.weights) & (info.weights >= 0)
        if not valid.all():
            raise DataError(
                f"{info.place(int(valid.argmin()))}: a row's weight must be a number, 0 or more. Correct it."
            )
    return with_unused_columns(table, context.like) if context.like else table


def _cells_as_text(table: Table, position: int, option: str) -> Array:
    if isinstance(column := table.columns[position], int):
        numbers = dense(table.numbers.whole()[:, [column]])[:, 0].tolist()
        return np.array([repr(number).removesuffix(".0") for number in numbers], dtype=object)
    if isinstance(column, CategoryColumn):
        return np.asarray(np.array(column.values, dtype=object)[column.codes])
    if isinstance(column, DateColumn):
        texts = np.datetime_as_string(as_datetimes(column.seconds), unit="auto")
        return np.where(np.isnan(column.seconds), "", texts).astype(object)
    raise DataError(f"{option}: {column.name!r} is free text, and its loader keeps only the words. Name another.")


def stream(loader: Loader, context: Context, sink: TableSink) -> Source:
    """Hand a loader's rows over in batches, or all at once if it has no other way."""
    with blame(loader):
        source = loader.stream(context, sink)
    if source is None:
        table = load(loader, context)
        sink.start()
        sink.add(table)
    return source or table.source


def remembered_options(loader: Loader) -> dict[str, Any]:
    """What a model remembers of how its training rows were read."""
    options = loader.model_dump(mode="json", include=set(loader.format_options)) if loader.format_options else {}
    defaults = type(loader).model_fields
    return {"use": loader.name} | {key: value for key, value in options.items() if value != defaults[key].default}
