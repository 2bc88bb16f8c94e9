"""A worksheet as a table."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import Any

from pla_flow import Context
from pla_flow.toolkit import Layout, counted, listing, text_of
from pla_flow_plugins.loaders.tabular.formats.row_source import RowSource, ValueRow
from pla_flow_plugins.loaders.tabular.formats.workbooks import Area, Sheet, reading_workbook
from pla_flow_plugins.loaders.tabular.layout.grid import SAMPLE_ROWS, Grid
from pla_flow_plugins.loaders.tabular.layout.header import trimmed
from pla_flow_plugins.loaders.tabular.layout.separators import Row
from pla_flow_plugins.loaders.tabular.loader import GridOptions


class SheetSource(RowSource):
    def __init__(self, name: str, sheet: Sheet, options: GridOptions, context: Context, notes: list[str]) -> None:
        self.name = name
        self._sheet = sheet
        self._notes = notes
        with reading_workbook(name):
            extras = sheet.extras()
        self._merged = extras.merged
        first = self._first_rows(SAMPLE_ROWS + options.skip_rows)
        above = [cells for line, cells in first if line <= options.skip_rows]
        self._grid = grid = Grid(first[len(above) :], above, options, context, f"{name}, row")
        shape = grid.shape
        hidden = [line for line in extras.hidden if line >= shape.first_line and line not in options.skip_lines]
        if hidden:
            notes.append(
                f"Also read {counted(len(hidden), 'row')} that the sheet hides, as a filter does: row "
                f"{listing(hidden, 5)}. To leave hidden rows out, copy the visible rows to a new sheet."
            )
        unsaved: dict[int, int] = {}
        for row, column in sorted(extras.unsaved):
            if row + 1 >= shape.first_line and row + 1 not in options.skip_lines:
                unsaved.setdefault(column, row + 1)
        super().__init__(
            name=name,
            header=shape.header,
            width=shape.width,
            sample=grid.sample,
            unit="row",
            layout=Layout(skipped=grid.remembered),
            can_skip=True,
            unsaved=unsaved,
            read_as={"header": shape.header is not None, "sheet": sheet.title},
            rows=self._data_rows,
        )

    def _first_rows(self, most: int) -> list[Row]:
        """Give the first rows that are not empty, as text, padded to one width."""
        rows = ((line, list(map(text_of, values))) for line, values in self._all_rows(()))
        first = list(islice(((line, cells) for line, cells in rows if any(cells)), most))
        width = max((trimmed(cells) for _, cells in first), default=0)
        return [(line, (cells + [""] * width)[:width]) for line, cells in first]

    def notes(self) -> list[str]:
        return [*self._grid.notes(self.last_row.line), *self._notes]

    def _all_rows(self, merged: Sequence[Area]) -> Iterator[tuple[int, list[Any]]]:
        """A value that is merged downwards stands in each of its rows."""
        starting: dict[int, list[Area]] = {}
        for area in merged:
            starting.setdefault(area.top, []).append(area)
        open_areas: dict[int, tuple[int, Any]] = {}  # by column: its last row and its value
        rows = self._sheet.rows()
        for number in count():
            with reading_workbook(self.name):
                if (values := next(rows, None)) is None:
                    return
            for area in starting.get(number, ()):
                value = values[area.left] if area.left < len(values) else None
                open_areas[area.left] = (area.bottom, value)
            for column, (last, value) in open_areas.items():
                if number <= last:
                    values += [None] * (column + 1 - len(values))
                    values[column] = value
            yield number + 1, values

    def _data_rows(self) -> Iterator[ValueRow]:
        grid = self._grid
        shape = grid.shape
        from_end = [line for line in grid.options.skip_lines if line < 0]
        reach = -min(from_end, default=0)
        held: deque[ValueRow] = deque()  # rows wait here until it is known that they are not among the last
        for line, values in self._all_rows([area for area in self._merged if area.top + 1 >= shape.first_line]):
            if line < shape.first_line:
                continue
            cells = list(map(text_of, values)) + [""] * (shape.width - len(values))
            if line in grid.options.skip_lines:
                grid.remember(cells)
            if (
                line in grid.unwanted_lines
                or not trimmed(cells)
                or grid.repeats_heading(line, cells)
                or grid.is_comment(cells)
                or grid.was_skipped(cells)
            ):
                grid.leave_out([line])
                continue
            held.append((line, values))
            if len(held) > reach:
                yield self._checked(held.popleft())
        for at, row in enumerate(held, -len(held)):
            if at in from_end:
                grid.remember(list(map(text_of, row[1])), always=True)
            else:
                yield self._checked(row)

    def _checked(self, row: ValueRow) -> ValueRow:
        line, values = row
        if any(text_of(value).strip() for value in values[self.width :]):
            raise self._grid.wrong_width(line, list(map(text_of, values)))
        return row
