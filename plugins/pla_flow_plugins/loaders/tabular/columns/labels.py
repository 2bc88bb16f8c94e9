"""Gives a table its labels, and drops or refuses the rows that lack one."""

from dataclasses import replace

import numpy as np

from pla_flow import Array, CategoryColumn, DataError, Table
from pla_flow.toolkit import ColumnSpec, Labels, RowInfo, in_order, listing, take_rows
from pla_flow_plugins.loaders.tabular.columns.building import ReadCells, category_column, first_row_with
from pla_flow_plugins.loaders.tabular.columns.reading import Reading
from pla_flow_plugins.loaders.tabular.columns.totals import is_called_total


def with_labels(table: Table, at: int, spec: ColumnSpec, reading: Reading, cells: ReadCells) -> tuple[Table, list[str]]:
    """Give notes on the rows that were dropped too."""
    label = category_column(cells, at, spec, reading.columns.names[at])
    drop = reading.options.drop_missing
    if not drop and (found := first_row_with(cells, at, [not spec.category(cell) for cell in cells.different(at)])):
        row, typed = found
        ways_out = _ways_out(reading, table.info, row, typed.strip())
        raise DataError(f"{table.info.place(row)}, column {label.name!r}: the label is missing.{ways_out}")
    lacking = _is_missing(label) | _lacks_a_cell(table) if drop is True else _is_missing(label)
    if not lacking.any():
        return replace(table, labels=_as_labels(label)), []
    if lacking.all():
        raise DataError("`drop_missing` leaves no rows. Use `ignore` for a mostly empty column, or `impute`.")
    kept = np.flatnonzero(~lacking)
    labels = _as_labels(replace(label, codes=label.codes[kept]))
    notes = [f"Dropped {len(table) - len(kept):,} of {len(table):,} rows for their missing cells."]
    if lost := [repr(name) for name in _as_labels(label).classes if name and name not in labels.classes]:
        notes.append(
            f"That dropped every row of the class {listing(lost)}. To keep rows that have a label, set "
            "`drop_missing: label`, and fill missing numbers with `transform: impute`."
        )
    table = table.take(kept)
    return replace(table, labels=labels, info=table.info.counted_afresh()), notes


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
    for dates in table.dates:
        lacking |= np.isnan(dates.seconds)
    return lacking


def _ways_out(reading: Reading, info: RowInfo, row: int, typed: str) -> str:
    source = reading.files[0 if info.files is None else info.files[row]].source
    line = int(info.numbers[row])
    advice = ""
    if not is_called_total(source, line):
        advice += " Fill it in, or set `drop_missing: label`."
    if any(map(str.isalpha, typed)):
        advice += f" If {typed!r} is a class, set `not_missing: [{typed!r}]`."
    if reading.options.label is None and not reading.context.like and source.can_skip:
        advice += " This is the last column: if another is the label, name it with `label`."
    return advice + source.way_to_skip(line)
