"""The loaders of rows that people lay out themselves: text files and worksheets."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import ClassVar, Literal

from pydantic import Field

from pla_flow import Array, Context, DataError, listing
from pla_flow_plugins.tables.body import gather
from pla_flow_plugins.tables.header import Shape, find_shape
from pla_flow_plugins.tables.loader import TableLoader
from pla_flow_plugins.tables.numbers import decimal_mark
from pla_flow_plugins.tables.separators import Row
from pla_flow_plugins.tables.table import Column, Table

Shortcut = Callable[[Shape, list[Row], str | None], tuple[list[Column], Array] | None]

_SAMPLE_ROWS = 200
_WAY_OUT = (
    "If it is not data, set `skip_lines: [{line}]`. If a value has the separator in it, put it in quotes. "
    "`separator` and `skip_rows` overrule how the table is found."
)


class GridLoader(TableLoader):
    shared_with_test: ClassVar[tuple[str, ...]] = (*TableLoader.shared_with_test, "decimal")
    format_options: ClassVar[tuple[str, ...]] = (*TableLoader.format_options, "decimal", "header")
    skip_options: ClassVar[tuple[str, ...]] = ("skip_rows", "skip_lines")

    header: bool | None = Field(None, description="Whether a row names the columns. Without: `c0`, `c1`, ...")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark. The other marks thousands.")
    skip_rows: int = Field(0, ge=0, description="How many lines to pass over at the top.")
    skip_lines: list[int] = Field([], description="Lines that are not data, from 1. The last row is -1.")
    last_row_is_data: bool = Field(False, description="Keep a last row that looks like totals.")

    def table_of(
        self,
        rows: Iterable[Row],
        source: str,
        unit: str,
        context: Context,
        *,
        points_may_group: bool,
        shortcut: Shortcut | None = None,
    ) -> Table:
        """`shortcut` may read the data another way, once its shape is known."""
        rows = self._wanted(rows)
        if not (sample := list(islice(rows, _SAMPLE_ROWS))):
            raise DataError(f"{source} is empty" + (f" after `skip_rows: {self.skip_rows}`" if self.skip_rows else ""))
        shape = find_shape(sample, self.header, context.like, f"{source}, {unit}")
        sample = [row for row in sample if row[0] >= shape.first_line]
        cells = (cell for _, cells in sample for cell in cells[:100])
        decimal = self.decimal or decimal_mark(cells, points_may_group=points_may_group)
        body = shortcut(shape, sample, decimal) if shortcut and sample and not self.skip_lines else None
        columns, lines = body or gather(chain(sample, rows), shape.width, decimal, f"{source}, {unit}", _WAY_OUT)
        table = Table(source, shape.header, columns, lines, unit, decimal, can_skip=True)
        table.may_have_totals = not self.last_row_is_data
        table.read_as |= {"header": shape.header is not None, "decimal": decimal or "."}
        if shape.passed_over:
            table.notes.append(f"Passed over above the table: {unit} {listing(shape.passed_over)}.")
        return table

    def _wanted(self, rows: Iterable[Row]) -> Iterator[Row]:
        skipped = set(self.skip_lines)
        held: deque[Row] = deque()  # the rows that may turn out to be among the last
        reach = -min([0, *skipped])
        for row in rows:
            if (
                row[0] > self.skip_rows
                and row[0] not in skipped
                and row[1]
                and (row[1][0].strip() or "".join(row[1]).strip())
            ):
                held.append(row)
                if len(held) > reach:
                    yield held.popleft()
        yield from (row for at, row in enumerate(held, -len(held)) if at not in skipped)
