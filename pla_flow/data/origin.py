"""Which of the user's own columns a feature or a term comes from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from pla_flow.cells.dates import CALENDAR_VALUES
from pla_flow.data.arrays import Array, dense
from pla_flow.data.table import MISSING, CategoryColumn, DateColumn, Table, code_type
from pla_flow.data.text_column import TextColumn

Cells: TypeAlias = Array | CategoryColumn | DateColumn | TextColumn

_SECONDS_IN_A_DAY = 86_400


def cells_by_column(table: Table) -> dict[str, Cells]:
    X = dense(table.numbers.whole())
    cells = (X[:, column] if isinstance(column, int) else column for column in table.columns)
    return dict(zip(table.names, cells, strict=True))


@dataclass(frozen=True)
class Origin:
    """The user's `columns`, and the `part` that is taken from them.

    `part` is "" for a column as it is, a calendar part of one date, or "days" for the days between two dates.

    >>> Origin(("booked_at",), "weekday").name
    'weekday of booked_at'
    """

    columns: tuple[str, ...]
    part: str = ""

    @property
    def name(self) -> str:
        if self.part == "days":
            return f"days from {self.columns[0]} to {self.columns[1]}"
        names = " and ".join(self.columns)
        return f"{self.part} of {names}" if self.part else names

    def cells(self, columns: Mapping[str, Cells]) -> Cells:
        """Give its value in each row, from a table's `cells_by_column`."""
        if not self.part:
            return columns[self.name]
        dates = [cells for name in self.columns if isinstance(cells := columns[name], DateColumn)]
        if self.part == "days":
            return np.asarray((dates[1].seconds - dates[0].seconds) / _SECONDS_IN_A_DAY)
        return calendar_categories(dates[0], self.part)


def calendar_categories(column: DateColumn, part: str) -> CategoryColumn:
    """Give each date's hour, weekday, month or day. The values are in calendar order, with the missing one last."""
    is_missing = np.isnan(column.seconds)
    hours = np.floor(np.where(is_missing, 0, column.seconds)).astype(np.int64) // 3600
    days = hours // 24
    if part == "hour":
        places = hours % 24
    elif part == "weekday":
        places = (days + 3) % 7  # the first day of 1970 was a Thursday
    else:
        places = _month_or_day(days, part)
    values = CALENDAR_VALUES[part]
    codes = np.where(is_missing, len(values), places).astype(code_type(len(values)))
    return CategoryColumn(Origin((column.name,), part).name, codes, (*values, MISSING))


def _month_or_day(days: Array, part: str) -> Array:
    if len(days) and np.ptp(days) + 1 < len(days) / 2:  # the calendar is slow, so look up each day only once
        first = days.min()
        return np.asarray(_month_or_day(np.arange(first, days.max() + 1), part)[days - first])
    months = days.astype("M8[D]").astype("M8[M]")
    return np.asarray(
        months.astype(np.int64) % 12 if part == "month" else days - months.astype("M8[D]").astype(np.int64)
    )
