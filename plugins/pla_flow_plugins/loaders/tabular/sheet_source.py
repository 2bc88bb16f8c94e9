"""A worksheet as a table."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import Any

from pla_flow import Context
from pla_flow_plugins.loaders.tabular.header import trimmed
from pla_flow_plugins.loaders.tabular.layout import SAMPLE_ROWS, Layout
from pla_flow_plugins.loaders.tabular.options import GridOptions
from pla_flow_plugins.loaders.tabular.row_source import RowSource, ValueRow, text_of
from pla_flow_plugins.loaders.tabular.workbooks import Area, Sheet, reading_workbook


class SheetSource(RowSource):
    def __init__(self, name: str, sheet: Sheet, options: GridOptions, context: Context, notes: list[str]) -> None:
        self.name, self._sheet, self._options, self._notes = name, sheet, options, notes
        with reading_workbook(name):
            self._merged, self._unsaved = sheet.extras()
        filled = (
            (line, list(map(text_of, values))) for line, values in self._all_rows(()) if any(map(text_of, values))
        )
        first = list(islice(filled, SAMPLE_ROWS + options.skip_rows))
        width = max((trimmed(cells) for _, cells in first), default=0)
        first = [(line, (cells + [""] * width)[:width]) for line, cells in first]
        self._layout = layout = Layout(options, f"{name}, row", context)
        above = [cells for line, cells in first if line <= options.skip_rows]
        layout.find(first[len(above) :], above)
        shape = layout.shape
        super().__init__(name=name, header=shape.header, width=shape.width, sample=layout.sample, rows=self._data_rows)
        self.unit, self.can_skip = "row", True
        self.read_as = {"header": shape.header is not None, "sheet": sheet.title}
        self.unsaved = {
            column: row + 1
            for row, column in sorted(self._unsaved, reverse=True)
            if row >= shape.first_line - 1 and row + 1 not in options.skip_lines
        }

    def notes(self) -> list[str]:
        return [*self._layout.notes(self.last_row[0]), *self._notes]

    def memory(self) -> dict[str, Any]:
        return self._layout.memory()

    def _all_rows(self, merged: Sequence[Area]) -> Iterator[tuple[int, list[Any]]]:
        """A value that is merged downwards stands in each of its rows."""
        starting: dict[int, list[Area]] = {}
        for area in merged:
            starting.setdefault(area[0], []).append(area)
        open_areas: dict[int, tuple[int, Any]] = {}  # by column: its last row and its value
        rows = self._sheet.rows()
        for number in count():
            with reading_workbook(self.name):
                if (values := next(rows, None)) is None:
                    return
            for _, last, column, _ in starting.get(number, ()):
                open_areas[column] = last, values[column] if column < len(values) else None
            for column, (last, value) in open_areas.items():
                if number <= last:
                    values += [None] * (column + 1 - len(values))
                    values[column] = value
            yield number + 1, values

    def _data_rows(self) -> Iterator[ValueRow]:
        layout, shape = self._layout, self._layout.shape
        from_end = [line for line in self._options.skip_lines if line < 0]
        held: deque[ValueRow] = deque()  # the rows that may turn out to be among those
        for line, values in self._all_rows([area for area in self._merged if area[0] >= shape.first_line - 1]):
            if line < shape.first_line:
                continue
            cells = list(map(text_of, values)) + [""] * (shape.width - len(values))
            if line in self._options.skip_lines:
                layout.remember(cells)
            if (
                line in layout.unwanted_lines
                or not trimmed(cells)
                or layout.is_comment(cells)
                or layout.was_skipped(cells)
            ):
                layout.leave_out([line])
                continue
            held.append((line, values))
            if len(held) > -min(from_end, default=0):
                yield self._checked(held.popleft())
        for at, row in enumerate(held, -len(held)):
            if at in from_end:
                layout.remember(list(map(text_of, row[1])), always=True)
            else:
                yield self._checked(row)

    def _checked(self, row: ValueRow) -> ValueRow:
        line, values = row
        if any(text_of(value).strip() for value in values[self.width :]):
            raise self._layout.wrong_width(line, list(map(text_of, values)))
        return row
