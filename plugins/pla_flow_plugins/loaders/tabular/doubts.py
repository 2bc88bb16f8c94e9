"""Lines of a text file that could be rows or not, where only the whole file can tell."""

import re

from pla_flow import Array, DataError
from pla_flow_plugins.loaders.tabular.layout import Layout
from pla_flow_plugins.loaders.tabular.records import Records


class Doubts:
    def __init__(self, layout: Layout, delimiter: str) -> None:
        self._layout, self._delimiter = layout, delimiter
        self.comments: dict[int, tuple[int, list[str]]] = {}  # the first with each mark
        self.first_bytes: set[int] = set()  # the marks with which rows of data start
        self._first_suspect, self._suspects, self._quoted_cells = 0, 0, 0

    def look_at_long_records(self, block: Records, dropped: Array) -> None:
        """Two stray quotes make one cell of the rows between them. Each of its lines is then a whole row."""
        self._quoted_cells += block.quoted_cells
        length = self._layout.shape.row_length
        for at in block.long[~dropped[block.long]] if length > 1 else ():
            lines = [line for line in re.split(r"\r\n?|\n", block.text(at)) if line.strip()]
            whole_rows = sum(line.count(self._delimiter) + 1 == length for line in lines)
            if whole_rows > max(2, 0.8 * len(lines)):
                raise self._swallowed(int(block.lines[at]))
            if whole_rows == len(lines) == 2:
                self._first_suspect, self._suspects = self._first_suspect or int(block.lines[at]), self._suspects + 1

    def raise_any(self) -> None:
        if self._suspects == self._quoted_cells > 0:  # no other cell shows that the file's writer quotes
            raise self._swallowed(self._first_suspect)
        for mark in self.first_bytes & set(self.comments):
            raise self._layout.wrong_width(*self.comments[mark])

    def _swallowed(self, line: int) -> DataError:
        return DataError(
            f'{self._layout.place} {line}: a quote (") opens a cell that runs on over lines that look like rows. '
            "Remove it, or set `quotes: false` if quotes are just text. If it is one cell, set `quotes: true`."
        )
