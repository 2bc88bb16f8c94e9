"""Lines of a text file that could be rows or not, where only the whole file can tell."""

import re

from pla_flow import Array, DataError
from pla_flow_plugins.loaders.tabular.layout.grid import Grid
from pla_flow_plugins.loaders.tabular.layout.records import Records


class Doubts:
    def __init__(self, layout: Grid, delimiter: str) -> None:
        self._layout = layout
        self._delimiter = delimiter
        self.comments: dict[int, tuple[int, list[str]]] = {}  # the first with each mark
        self.first_bytes: set[int] = set()  # the marks with which rows of data start
        self._suspects: list[int] = []  # where a cell of two lines starts that could be two rows
        self._quoted_cells = 0

    def look_at_long_records(self, block: Records, dropped: Array) -> None:
        """Two stray quotes make one cell of the rows between them. Each of its lines is then a whole row."""
        self._quoted_cells += block.quoted_cells
        length = self._layout.shape.row_length
        if length == 1:
            return
        for at in block.long[~dropped[block.long]]:
            lines = [line for line in re.split(r"\r\n?|\n", block.text(at)) if line.strip()]
            whole_rows = sum(line.count(self._delimiter) + 1 == length for line in lines)
            if whole_rows > max(2, 0.8 * len(lines)):
                raise self._swallowed(int(block.lines[at]))
            if whole_rows == len(lines) == 2:
                self._suspects.append(int(block.lines[at]))

    def raise_any(self) -> None:
        if len(self._suspects) == self._quoted_cells > 0:  # no other cell shows that the file's writer quotes
            raise self._swallowed(self._suspects[0])
        for mark in self.first_bytes & set(self.comments):
            raise self._layout.wrong_width(*self.comments[mark])

    def _swallowed(self, line: int) -> DataError:
        return DataError(
            f'{self._layout.place} {line}: a quote (") opens a cell that runs on over lines that look like rows. '
            "Remove it, or set `quotes: false` if quotes are just text. If it is one cell, set `quotes: true`."
        )
