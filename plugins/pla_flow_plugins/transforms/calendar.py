from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field, field_validator

from pla_flow import (
    Array,
    CategoryColumn,
    Context,
    DataError,
    DateColumn,
    FittedTransform,
    Schema,
    Table,
    TableTransform,
    dense,
)
from pla_flow.toolkit import (
    CalendarPart,
    ColumnRange,
    Origin,
    calendar_categories,
    column_ranges,
    features_of,
    find_column,
    warn_once,
)

# For each part: the unit in which its cycle is measured, as NumPy names it, and how many of those the cycle has.
_CYCLES = {"hour": ("h", 24), "weekday": ("D", 7), "month": ("M", 12), "day": ("D", 28)}


class _NewColumn(NamedTuple):
    origin: Origin
    values: list[str]  # of a category: those that training had, in calendar order
    range: ColumnRange


class CalendarColumns(FittedTransform, name="calendar_columns"):
    """Replaces the `dates` with the `new` columns."""

    dates: list[str]
    new: list[_NewColumn]

    def apply_to_table(self, table: Table) -> Table:
        dates = {column.name: column for column in table.dates}
        numbers: dict[str, Array] = {}
        categories = []
        for origin, values, _ in self.new:
            if isinstance(cells := origin.cells(dates), CategoryColumn):
                places = [values.index(value) if value in values else -1 for value in cells.values]
                categories.append(cells.recoded(places, values))
            else:
                numbers[origin.name] = np.asarray(cells)
        if numbers:
            X = np.column_stack([dense(table.numbers.whole()), *numbers.values()])
            table = table.with_numbers(features_of(X), (*table.number_names, *numbers))
        last = (replace(column, after=len(table.number_names)) for column in categories)
        other_dates = tuple(column for column in table.dates if column.name not in self.dates)
        return replace(table, categories=(*table.categories, *last), dates=other_dates)

    def date_parts(self) -> Mapping[Origin, ColumnRange]:
        return {column.origin: column.range for column in self.new}

    def keeps_units(self) -> bool:
        return True

    def to_json(self) -> dict[str, Any]:
        new = [
            {"columns": origin.columns, "part": origin.part, "values": values, "range": range}
            for origin, values, range in self.new
        ]
        return {"dates": self.dates, "new": new}

    @classmethod
    def from_json(cls, state: dict[str, Any]) -> Self:
        new = [
            _NewColumn(Origin(tuple(one["columns"]), one["part"]), one["values"], ColumnRange(*one["range"]))
            for one in state["new"]
        ]
        return cls(state["dates"], new)


class Calendar(TableTransform, name="calendar"):
    """Turn each date into categories: its hour, weekday, month and day of the month. It runs before other transforms.

    Without this step, a date under `features` gets its defaults.
    """

    columns: list[str] = Field([], description="The dates to take parts of. Default: all that are features.")
    parts: list[CalendarPart] | dict[str, list[CalendarPart]] | None = Field(
        None,
        description="One list for all columns, or a list for each. Default: the parts that vary in the training rows, "
        "if those rows span the part's whole cycle.",
    )
    between: list[list[str]] = Field([], description="Pairs of dates, as in [[a, b]]. Each gives the days from a to b.")

    @field_validator("between", mode="before")
    @classmethod
    def _pairs(cls, between: Any) -> Any:
        pairs = between if isinstance(between, list | tuple) else [between]
        if not all(isinstance(pair, list | tuple) and len(pair) == 2 and pair[0] != pair[1] for pair in pairs):
            raise ValueError("give pairs of two different columns, as in [[ordered, shipped]]")
        return between

    def date_columns(self) -> Sequence[str]:
        return [*self.columns, *self._own_parts(), *(name for pair in self.between for name in pair)]

    def _own_parts(self) -> dict[str, list[CalendarPart]]:
        return self.parts if isinstance(self.parts, dict) else {}

    def fit_table(self, table: Table, context: Context) -> CalendarColumns:
        dates = {column.name: column for column in table.dates}
        own_parts = {_date_name(name, table): parts for name, parts in self._own_parts().items()}
        named = [_date_name(name, table) for name in self.columns] or list(dates)
        if not named:
            raise DataError("calendar: no feature is a date. Name the date with `columns`.")
        origins = [Origin(tuple(_date_name(name, table) for name in pair), "days") for pair in self.between]
        for name in (*named, *own_parts):
            parts = own_parts.get(name, self.parts if isinstance(self.parts, list) else None)
            origins += [Origin((name,), part) for part in (_default_parts(dates[name]) if parts is None else parts)]
        origins = list(dict.fromkeys(origins))
        used = {name for origin in origins for name in origin.columns}
        taken = [name for name in dates if name in used or name in named or name in own_parts]
        unused = [name for name in taken if name not in used and name not in own_parts]
        warnings = [] if isinstance(self.parts, list) else list(map(_why_no_parts, unused))
        if not origins and len(taken) == len(table.names):
            cause = warnings[0] if warnings else "calendar: `parts` is empty, so the dates give no feature."
            raise DataError(f"{cause} The model has no other feature.")
        for warning in warnings:
            warn_once(warning)
        return CalendarColumns(taken, [_new_column(origin, table) for origin in origins])


def _date_name(wanted: str, table: Table) -> str:
    at = find_column(wanted, table.names, "calendar")
    if not isinstance(table.columns[at], DateColumn):
        raise DataError(f"calendar: {wanted!r} was not read as dates. Name it under `dates` in `load`.")
    return table.names[at]


def _default_parts(column: DateColumn) -> Iterator[str]:
    """Use a part only if training spans its whole cycle. Otherwise later rows would have values that it never saw."""
    if not column.filled():
        return
    ends = np.floor([np.nanmin(column.seconds), np.nanmax(column.seconds)]).astype(np.int64).astype("M8[s]")
    varying = [part for part in _CYCLES if np.count_nonzero(calendar_categories(column, part).counts()[:-1]) > 1]
    for part in varying:
        unit, length = _CYCLES[part]
        first, last = ends.astype(f"M8[{unit}]").astype(np.int64)
        # A month or a quarter is read as its first day, whose weekday means nothing.
        if last - first + 1 >= length and (part != "weekday" or "day" in varying):
            yield part


def _why_no_parts(name: str) -> str:
    return (
        f"calendar: {name!r} gives no feature, since no part of it (hour, weekday, month or day) both varies and goes "
        "through its whole cycle in the training rows. Choose parts with `transform: {use: calendar, parts: [...]}`."
    )


def _new_column(origin: Origin, table: Table) -> _NewColumn:
    name = origin.name
    if name in table.names:
        raise DataError(f"calendar: the data already has a column {name!r}. Rename it, or list it under `ignore`.")
    cells = origin.cells({column.name: column for column in table.dates})
    if isinstance(cells, CategoryColumn):
        seen = np.flatnonzero(cells.counts())
        shares = (cells.counts()[seen] / len(table)).round(5).tolist()
        filled = round(cells.filled() / len(table), 4)
        return _NewColumn(origin, [cells.values[code] for code in seen], ColumnRange(filled, typical=shares))
    alone = Table(features_of(np.asarray(cells)[:, None]), (name,), (), None, table.info)
    return _NewColumn(origin, [], column_ranges(alone, Schema([name]))[name])
