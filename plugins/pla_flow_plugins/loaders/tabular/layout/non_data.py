"""Finds the records of a text file that are not rows of data.

A record's first two bytes rule out nearly all of them, so only a few suspects are cut into cells.
"""

import re
from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from pla_flow import Array, DataError
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.layout.grid import Grid
from pla_flow_plugins.loaders.tabular.layout.records import Records

_PAGE_STARTS = "\ufeff\f"  # a joined file's byte order mark, or a report's form feed
_NO_BREAK_SPACE = "\xa0"
_SPACE = ord(" ")


class NonData:
    def __init__(self, grid: Grid, delimiter: str, split: Callable[[str], list[str]]) -> None:
        self._grid = grid
        self._delimiter = delimiter
        self._split = split
        self._blanks = f' \t\r\n"\0\x1a{delimiter}{_NO_BREAK_SPACE}'
        self._comments: dict[int, tuple[int, list[str]]] = {}  # the first comment with each mark, such as #
        self._marks_in_data: set[int] = set()  # the marks that also start a row of data
        self._two_line_cells: list[int] = []  # the lines of those that could be two rows
        self._quoted_cells = 0

    def among(self, block: Records) -> Array:
        """Mark the header and its copies, empty rows, comments, and what the options or the model say to skip."""
        grid = self._grid
        data = np.frombuffer(block.data, np.uint8)
        starts = block.offsets[:-1]
        first = data[starts]
        second = data[np.minimum(starts + 1, len(data) - 1)]

        dropped: Array = (block.lines < grid.shape.first_line) | np.isin(block.lines, list(grid.unwanted_lines))
        for at in np.flatnonzero(np.isin(block.lines, grid.options.skip_lines)).tolist():
            grid.remember(self._split(block.text(at)))
        self._mark_empty(block, first, second, dropped)
        self._mark_headings(block, first, dropped)
        self._mark_comments(block, first, second, dropped)
        self._mark_skipped_in_training(block, dropped)
        return dropped

    def _mark_empty(self, block: Records, first: Array, second: Array, dropped: Array) -> None:
        suspects = _starts_one_of(first, self._blanks) & _starts_one_of(second, self._blanks)
        suspects |= _starts_one_of(first, f"\r\n{_NO_BREAK_SPACE}")
        dropped[_matching(block, suspects, f"^{_any_of(self._blanks)}*$")] = True

    def _mark_headings(self, block: Records, first: Array, dropped: Array) -> None:
        gaps = self._blanks + _PAGE_STARTS
        gap = _any_of(gaps)
        for cells in self._grid.heading:
            beginning = " ".join(cells[:40])[:80]
            words = [word for word in re.split(f"[{re.escape(gaps)}]", beginning) if word]
            if not words:
                continue
            suspects = _starts_one_of(first, gaps + words[0][0]) & ~dropped
            for at in _matching(block, suspects, f"^{gap}*" + f"{gap}+".join(map(re.escape, words))).tolist():
                row = self._split(block.text(at).lstrip(_PAGE_STARTS))
                dropped[at] = self._grid.repeats_heading(int(block.lines[at]), row)

    def _mark_comments(self, block: Records, first: Array, second: Array, dropped: Array) -> None:
        suspects = _starts_one_of(first, "#%/`") | ((first == _SPACE) & _starts_one_of(second, " #"))
        pattern = rf"^\s*(#+|%+|//|```)(\s|[^\d\x{ord(self._delimiter):02x}]*$)"
        for at in _matching(block, suspects & ~dropped, pattern):
            cells = self._split(block.text(at))
            if self._grid.is_comment(cells):
                dropped[at] = True
                self._comments.setdefault(int(first[at]), (int(block.lines[at]), cells))
        self._marks_in_data.update(first[suspects & ~dropped & (first != _SPACE)].tolist())

    def _mark_skipped_in_training(self, block: Records, dropped: Array) -> None:
        for hint in set(self._grid.skipped_in_training.values()):
            if hint.encode() in block.data:
                for at in np.flatnonzero(arrow.as_bools(pc.match_substring(block.strings(), hint))).tolist():
                    dropped[at] |= self._grid.was_skipped(self._split(block.text(at)))

    def check_long_records(self, block: Records, dropped: Array) -> None:
        """Two stray quotes join the rows between them into one cell. Each line of that cell then looks like a row."""
        self._quoted_cells += block.quoted_cells
        length = self._grid.shape.row_length
        if length == 1:
            return
        for at in block.long[~dropped[block.long]]:
            lines = [line for line in re.split(r"\r\n?|\n", block.text(at)) if line.strip()]
            whole_rows = sum(line.count(self._delimiter) + 1 == length for line in lines)
            if whole_rows > max(2, 0.8 * len(lines)):
                raise self._stray_quote(int(block.lines[at]))
            if whole_rows == len(lines) == 2:
                self._two_line_cells.append(int(block.lines[at]))

    def check_whole_file(self) -> None:
        if len(self._two_line_cells) == self._quoted_cells > 0:  # no other cell of the file is in quotes
            raise self._stray_quote(self._two_line_cells[0])
        for mark in self._marks_in_data & set(self._comments):  # the "comment" may be a row that is too short
            raise self._grid.wrong_width(*self._comments[mark])

    def _stray_quote(self, line: int) -> DataError:
        return DataError(
            f'{self._grid.place} {line}: a quote (") opens a cell that goes on over lines that look like rows. '
            "Remove it, or set `quotes: false` if quotes are just text. If it is one cell, set `quotes: true`."
        )


def _starts_one_of(data: Array, characters: str) -> Array:
    """Mark each byte that is the first byte of one of these characters, in UTF-8."""
    table = np.zeros(256, bool)
    table[[character.encode()[0] for character in characters]] = True
    return table.take(data)


def _any_of(characters: str) -> str:
    """Give a character class, spelt as Arrow's regular expressions need it."""
    return "[" + "".join(f"\\x{{{ord(character):x}}}" for character in characters) + "]"


def _matching(block: Records, suspects: Array, pattern: str) -> Array:
    positions = np.flatnonzero(suspects)
    if not len(positions):
        return positions
    texts = block.strings().take(arrow.as_arrow(positions))
    return positions[arrow.as_bools(pc.match_substring_regex(texts, pattern))]
