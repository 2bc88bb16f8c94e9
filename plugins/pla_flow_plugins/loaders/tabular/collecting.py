"""Builds the Table from all its batches."""

from dataclasses import replace
from typing import Any

import numpy as np

from pla_flow import Array, Context, DataError, Table
from pla_flow.toolkit import RowInfo, allocate, features_of
from pla_flow_plugins.loaders.tabular.batches import Batches
from pla_flow_plugins.loaders.tabular.category_columns import CategoryColumns
from pla_flow_plugins.loaders.tabular.checks import check_numbers, check_units
from pla_flow_plugins.loaders.tabular.features import OnlyProse, choose_features
from pla_flow_plugins.loaders.tabular.labels import with_labels
from pla_flow_plugins.loaders.tabular.options import ColumnOptions
from pla_flow_plugins.loaders.tabular.reading import Reading
from pla_flow_plugins.loaders.tabular.source import CellSource
from pla_flow_plugins.loaders.tabular.summary import source_of
from pla_flow_plugins.loaders.tabular.totals import refuse_totals

_MOST_REMEMBERED_LABELS = 1000


def read_whole(name: str, sources: list[CellSource], options: ColumnOptions, context: Context) -> Table:
    try:
        try:
            return _read(name, Reading(sources, options, context))
        except OnlyProse as found:
            return _read(name, Reading(sources, options, replace(context, as_text=found.columns)))
    except DataError as error:
        message = str(error)
        if not message.startswith(tuple(source.name for source in sources)):
            message = f"{name}: {message}"
        notes = sources[0].notes() if len(sources) == 1 else []
        raise DataError("\n".join([message, *notes])) from None


def _read(name: str, reading: Reading) -> Table:
    batches = Batches(reading)
    reading.run(batches)
    units = check_numbers(reading)
    if not len(batches):
        raise DataError(f"{name} has a header but no rows of data")

    roles = reading.roles
    info = RowInfo(len(batches), source_of(name, reading), batches.lines(), files=_file_of_each_row(batches))
    categories = CategoryColumns(reading, batches, info)
    features = choose_features(reading, batches, categories)
    weights = None if roles.weight is None else batches.numbers(roles.weight)
    X = batches.matrix(features.numeric)
    if reading.context.like:
        check_units(reading, units, _largest_percentages(reading, features.numeric, X))
    refuse_totals(reading, batches, X)

    number_names = tuple(roles.features[at] for at in features.numeric)
    carried = {column: np.concatenate(parts) for column, parts in batches.carried.items()}
    info = replace(info, weights=weights, cells=carried)
    table = Table(features_of(X), number_names, tuple(features.categories), None, info, tuple(features.texts))
    notes: list[str] = []
    if roles.label is not None:
        table = with_labels(table, roles.label, reading, batches, categories)
        if dropped := len(batches) - len(table):
            notes.append(f"Dropped {dropped:,} of {len(batches):,} rows for their missing cells.")

    memory: dict[str, Any] = {"units": units}
    if len(table.class_names) <= _MOST_REMEMBERED_LABELS:
        memory["labels"] = table.class_names
    source = source_of(name, reading, ignored=features.ignored, memory=memory, notes=[*notes, *categories.notes])
    source = replace(source, prose=tuple(features.prose), repeated_ids=tuple(features.repeated_ids))
    return replace(table, info=replace(table.info, source=source))


def _file_of_each_row(batches: Batches) -> Array | None:
    count = len(batches.rows_by_file)
    if count == 1:
        return None
    files = allocate(len(batches), np.int32)
    files[:] = np.repeat(np.arange(count, dtype=np.int32), batches.rows_by_file)
    return files


def _largest_percentages(reading: Reading, numeric: list[int], X: Array) -> dict[int, float]:
    return {
        at: np.nanmax(np.abs(X[:, position]), initial=0)
        for position, at in enumerate(numeric)
        if reading.unit_in_training(at) == "%"
    }
