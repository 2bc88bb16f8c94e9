"""Which of the user's own columns a feature or a term comes from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from pla_flow.data.arrays import Array, dense
from pla_flow.data.table import CategoryColumn, Table
from pla_flow.data.text_column import TextColumn

Cells: TypeAlias = Array | CategoryColumn | TextColumn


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
        return columns[self.name]
