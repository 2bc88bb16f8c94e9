"""Gives a table its labels, and drops or refuses the rows that lack one."""

from dataclasses import replace

import numpy as np

from pla_flow import Array, CategoryColumn, DataError, Table
from pla_flow.toolkit import Labels, RowInfo, in_order, take_rows
from pla_flow_plugins.loaders.tabular.batches import Batches
from pla_flow_plugins.loaders.tabular.category_columns import CategoryColumns
from pla_flow_plugins.loaders.tabular.reading import Reading
from pla_flow_plugins.loaders.tabular.totals import is_called_total


def with_labels(table: Table, at: int, reading: Reading, batches: Batches, categories: CategoryColumns) -> Table:
    label = categories.column(at, categories.merged(at), reading.columns.names[at])
    if not reading.context.like and not reading.options.match_case:
        label = _without_stray_full_stops(label, categories.notes)
    lacking = _is_missing(label)
    if reading.options.drop_missing:
        lacking |= _lacks_a_cell(table)
        if lacking.all():
            raise DataError("`drop_missing` leaves no rows. Use `ignore` for a mostly empty column, or `impute`.")
    elif lacking.any():
        row = int(lacking.argmax())
        ways_out = _ways_out(reading, table.info, row, typed=batches.cell(at, row).strip())
        raise DataError(f"{categories.place(row, at)}: the label is missing.{ways_out}")
    if lacking.any():
        kept = np.flatnonzero(~lacking)
        label = replace(label, codes=label.codes[kept])
        table = table.take(kept)
        table = replace(table, info=table.info.counted_afresh())
    return replace(table, labels=_as_labels(label))


def _without_stray_full_stops(label: CategoryColumn, notes: list[str]) -> CategoryColumn:
    """`yes.` beside `yes` is one class, as it is in test rows. Some exports end each line with a full stop."""
    code_of = {value: code for code, value in enumerate(label.values) if value.strip(".")}
    strays = [value for value in code_of if value.endswith(".") and value.rstrip(".") in code_of]
    if not strays:
        return label
    lookup = np.arange(len(label.values), dtype=label.codes.dtype)
    for value in strays:
        lookup[code_of[value]] = code_of[value.rstrip(".")]
    notes.append(
        f"The label {strays[0]!r} is read as {strays[0].rstrip('.')!r}. If a full stop counts, set `match_case: true`."
    )
    return replace(label, codes=take_rows(lookup, label.codes))


def _as_labels(column: CategoryColumn) -> Labels:
    classes = in_order(value for value, count in zip(column.values, column.counts(), strict=True) if count)
    index_of = {name: index for index, name in enumerate(classes)}
    lookup = np.array([index_of.get(value, 0) for value in column.values], np.int64)
    return Labels(take_rows(lookup, column.codes), tuple(classes))


def _is_missing(column: CategoryColumn) -> Array:
    if "" not in column.values:
        return np.zeros(len(column.codes), bool)
    return np.asarray(column.codes == column.values.index(""))


def _lacks_a_cell(table: Table) -> Array:
    lacking = table.numbers.map(lambda X: np.isnan(X).any(axis=1))
    if table.info.weights is not None:
        lacking |= np.isnan(table.info.weights)
    for column in table.categories:
        lacking |= _is_missing(column)
    return lacking


def _ways_out(reading: Reading, info: RowInfo, row: int, typed: str) -> str:
    source = reading.files[0 if info.files is None else info.files[row]].source
    line = int(info.numbers[row])
    advice = ""
    if not is_called_total(source, line):
        advice += " Fill it in, or set `drop_missing: true`."
    if any(map(str.isalpha, typed)):
        advice += f" If {typed!r} is a class, set `not_missing: [{typed!r}]`."
    if reading.options.label is None and not reading.context.like and source.can_skip:
        advice += " This is the last column: if another is the label, name it with `label`."
    return advice + source.way_to_skip(line)
