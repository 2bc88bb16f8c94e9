"""Builds a Table by applying each column's spec to its cells. Nothing is guessed here, but a new file's date format."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from pla_flow import Array, CategoryColumn, DataError, DateColumn, Table, TextColumn
from pla_flow.toolkit import ColumnSpec, RowInfo, code_type, date_specs, features_of, read_dates, with_date_format
from pla_flow_plugins.loaders.tabular.columns.roles import Roles


class ReadCells(Protocol):
    """The cells of a whole table, or of one batch."""

    def matrix(self, columns: list[int]) -> Array:
        """Give these number columns side by side."""

    def different(self, column: int) -> list[str]:
        """Give the different cells of a column that was read as text."""

    def by_row(self, column: int, lookup: Array) -> Array:
        """`lookup` has a value for each of the different cells. Give each row's value."""

    def text(self, column: int, name: str) -> TextColumn: ...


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
            texts.append(cells.text(at, name))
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
        raise DataError(
            f"{info.place(row)}, column {name!r}: {cell[:60]!r} is not a date in the format {spec.date_format!r}. "
            f"Correct it, or set `missing: [{cell[:60]!r}]` if it means no value. If all the dates have another "
            f"format, give it as in `dates: {{{name!r}: '%d.%m.%Y'}}`."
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
        elif np.isnan(read_dates(cells.different(at), spec).seconds).all():
            others = date_specs(cells.different(at), spec)
            if len(others) == 1 and ("%d" in others[0].date_format or "%d" not in spec.date_format):
                specs[at] = others[0]
    return specs
