"""Builds a Table by applying each column's spec to its cells. Only a new file's date format is guessed here."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from pla_flow import Array, CategoryColumn, DataError, DateColumn, Table, TextColumn
from pla_flow.toolkit import (
    ColumnSpec,
    Labels,
    RowInfo,
    code_type,
    date_specs,
    dates_option,
    features_of,
    in_order,
    listing,
    read_dates,
    take_rows,
    with_date_format,
)
from pla_flow_plugins.loaders.tabular.columns.batches import Batches
from pla_flow_plugins.loaders.tabular.columns.checks import is_called_total
from pla_flow_plugins.loaders.tabular.columns.reading import ReadBatch, Reading
from pla_flow_plugins.loaders.tabular.columns.roles import Roles

ReadCells: TypeAlias = Batches | ReadBatch  # the cells of a whole table, or of one batch


def table_of(cells: ReadCells, specs: dict[int, ColumnSpec], names: dict[int, str], info: RowInfo) -> Table:
    """Give the features that `names` has, in that order."""
    numeric = list[int]()
    categories, dates, texts = [], [], []
    for at, name in names.items():
        spec = specs[at]
        if spec.kind == "number":
            numeric.append(at)
        elif spec.kind == "category":
            categories.append(replace(category_column(cells, at, spec, name), after=len(numeric)))
        elif spec.kind == "date":
            dates.append(_date_column(cells, at, spec, name, info))
        elif spec.kind == "list":
            lists = list(map(spec.read, cells.different(at)))
            texts.append(TextColumn.of_lists(name, lists, cells.by_row(at, np.arange(len(lists), dtype=np.int32))))
        elif spec.kind == "text":
            texts.append(cells.text(at, name, spec))
    numbers = features_of(cells.matrix(numeric))
    number_names = tuple(names[at] for at in numeric)
    return Table(numbers, number_names, tuple(categories), None, info, tuple(texts), dates=tuple(dates))


def category_column(cells: ReadCells, at: int, spec: ColumnSpec, name: str) -> CategoryColumn:
    places: dict[str, int] = {}
    lookup = [places.setdefault(spec.category(cell), len(places)) for cell in cells.different(at)]
    return CategoryColumn(name, cells.by_row(at, np.array(lookup, code_type(len(places)))), tuple(places))


def first_row_with(cells: ReadCells, at: int, is_chosen: Sequence[bool] | Array) -> tuple[int, str] | None:
    """Give the first row whose cell is among the chosen different ones, and that cell."""
    if not np.any(is_chosen):
        return None
    places = cells.by_row(at, np.where(is_chosen, np.arange(len(is_chosen), dtype=np.int32), -1))
    row = int((places >= 0).argmax())
    return (row, cells.different(at)[places[row]]) if places[row] >= 0 else None


def _date_column(cells: ReadCells, at: int, spec: ColumnSpec, name: str, info: RowInfo) -> DateColumn:
    moments = read_dates(cells.different(at), spec)
    if found := first_row_with(cells, at, moments.unreadable):
        row, cell = found
        if spec.is_local and not read_dates([cell], replace(spec, is_local=False)).unreadable[0]:
            raise DataError(
                f"{info.place(row)}, column {name!r}: {cell!r} is in UTC, and training had local times, so its hour "
                "and day would mean something else. Convert the column to the time zone of the training data."
            )
        formats = [fitting.date_format for fitting in date_specs([cell], spec)] or ["%d %B %Y"]
        options = " or ".join(f"`{dates_option(name, format)}`" for format in formats)
        raise DataError(
            f"{info.place(row)}, column {name!r}: {cell[:60]!r} is not a date in the format {spec.date_format!r}. "
            f"Correct it, or set `missing: [{cell[:60]!r}]` if it means no value. If all the dates have another "
            f"format, give it as in {options}."
        )
    return DateColumn(name, cells.by_row(at, moments.seconds))


def specs_for_new_rows(cells: ReadCells, roles: Roles) -> dict[int, ColumnSpec]:
    """Give the model's specs. Dates may have another format if it is stated, or if no cell has the model's."""
    specs = dict(roles.given)
    for at, spec in roles.given.items():
        if spec.kind != "date":
            continue
        if at in roles.date_formats:
            specs[at] = with_date_format(cells.different(at), spec, roles.date_formats[at])
        elif _reads_none(spec, cells.different(at)):
            others = date_specs(cells.different(at), spec, packed=not spec.is_local)  # Unix time is in UTC
            if len(others) == 1 and (_has_days(others[0]) or not _has_days(spec)):
                specs[at] = others[0]
    return specs


def _reads_none(spec: ColumnSpec, cells: list[str]) -> bool:
    """The first few cells usually settle it, which spares reading the column twice."""
    return all(np.isnan(read_dates(some, spec).seconds).all() for some in (cells[:20], cells))


def _has_days(spec: ColumnSpec) -> bool:
    """A format with no % counts days or seconds."""
    return "%d" in spec.date_format or "%" not in spec.date_format


def with_labels(table: Table, at: int, spec: ColumnSpec, reading: Reading, cells: ReadCells) -> tuple[Table, list[str]]:
    """Give notes on the rows that were dropped too."""
    label = category_column(cells, at, spec, reading.columns.names[at])
    drop = reading.options.drop_missing
    if not drop and (found := first_row_with(cells, at, [not spec.category(cell) for cell in cells.different(at)])):
        row, typed = found
        ways_out = _ways_out(reading, table.info, row, typed.strip())
        raise DataError(f"{table.info.place(row)}, column {label.name!r}: the label is missing.{ways_out}")
    lacking = missing_rows(label) | _lacks_a_cell(table) if drop is True else missing_rows(label)
    if not lacking.any():
        return replace(table, labels=_as_labels(label)), []
    if lacking.all():
        raise DataError("`drop_missing` leaves no rows. Use `ignore` for a mostly empty column, or `impute`.")
    kept = np.flatnonzero(~lacking)
    labels = _as_labels(replace(label, codes=label.codes[kept]))
    what = "a missing cell" if drop is True else "no label"
    notes = [f"Dropped {len(table) - len(kept):,} of {len(table):,} rows, because they have {what}."]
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


def missing_rows(column: CategoryColumn) -> Array:
    if "" not in column.values:
        return np.zeros(len(column.codes), bool)
    return np.asarray(column.codes == column.values.index(""))


def _lacks_a_cell(table: Table) -> Array:
    lacking = table.numbers.map(lambda X: np.isnan(X).any(axis=1))
    if table.info.weights is not None:
        lacking |= np.isnan(table.info.weights)
    for column in table.categories:
        lacking |= missing_rows(column)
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
