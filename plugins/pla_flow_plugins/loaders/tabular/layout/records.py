"""Cuts text into records, each with the line on which it starts. A record ends at a line end outside quotes."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import row_blocks
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.layout.separators import BLANKS

_NEWLINE, _RETURN, _QUOTE, _SPACE, _TAB = b'\n\r" \t'
_LONGEST_QUOTED_CELL = 1 << 24
LONGEST_RECORD = 1 << 28
_CACHED_BYTES = 1 << 18


class Records(NamedTuple):
    data: bytes
    offsets: Array
    lines: Array
    long: Array  # the records that span several lines
    quoted_cells: int

    def text(self, at: int) -> str:
        return self.data[self.offsets[at] : self.offsets[at + 1]].decode()

    def strings(self) -> arrow.Strings:
        return arrow.strings_of(self.data, self.offsets)

    def take(self, positions: Array) -> "Records":
        data, offsets = arrow.bytes_of(self.strings().take(arrow.as_arrow(positions)))
        return Records(data, offsets, lines=self.lines[positions], long=np.zeros(0, int), quoted_cells=0)


class QuoteFault(Exception):
    """A quote opens a cell on this line, but no quote closes the cell."""

    def __init__(self, line: int) -> None:
        self.line = line


class TooLong(QuoteFault):
    """The record on this line is longer than the limit."""


class _Quoted(NamedTuple):
    """Where the quoted parts open and close. If the last is never closed, it ends with the data."""

    opens: Array
    closes: Array

    def covers(self, positions: Array) -> Array:
        return np.asarray(np.searchsorted(self.opens, positions) > np.searchsorted(self.closes, positions))

    def mask(self, size: int) -> Array:
        edges = np.concatenate([[0], np.column_stack(self).ravel(), [size]])
        return np.repeat(np.arange(len(edges) - 1) % 2 == 1, np.diff(edges))


_NOTHING_QUOTED = _Quoted(np.zeros(0, int), np.zeros(0, int))


def cut(chunks: Iterable[bytes], first_line: int, separator: str, *, quotes: bool) -> Iterator[Records]:
    """Give the records from `first_line` on. If blanks are the separator, each run of them becomes one tab."""
    rest = b""
    line = 1
    for chunk, following in pairwise(chain(chunks, [None])):
        is_last = following is None
        data = rest + (chunk or b"")
        if is_last and not data.endswith(b"\n"):
            data += b"\n"
        ends = _line_ends(data)
        passed = min(first_line - line, len(ends))
        if passed > 0:
            start = ends[passed - 1]
            data = data[start:]
            ends = ends[passed:] - start
            line += passed
        quoted = _quoted(data, separator) if quotes and line >= first_line else _NOTHING_QUOTED
        last_lines = np.flatnonzero(~quoted.covers(ends - 1)) if len(quoted.opens) else np.arange(len(ends))
        size = ends[last_lines[-1]] if len(last_lines) else 0
        if (fault := _faulty_quote(data, separator, quoted, ends, size=size, is_last=is_last)) is not None:
            raise QuoteFault(line + int(np.searchsorted(ends, fault, "right")))
        rest = data[size:]
        if len(rest) > LONGEST_RECORD:
            raise TooLong(line)
        if size:
            first_lines = np.concatenate([[0], last_lines[:-1] + 1])
            count = int(np.searchsorted(quoted.opens, size))
            data, ends = _tidied(data[:size], ends, separator, _Quoted(quoted.opens[:count], quoted.closes[:count]))
            offsets = np.concatenate([[0], ends[last_lines]])
            long = np.flatnonzero(last_lines > first_lines)
            yield Records(data, offsets, lines=first_lines + line, long=long, quoted_cells=count)
            line += int(last_lines[-1]) + 1


def _line_ends(data: bytes) -> Array:
    """Give the position after each line. A return in the last byte ends no line, since a newline may follow."""
    array = np.frombuffer(data, np.uint8)
    parts = row_blocks(len(array), 1, _CACHED_BYTES)
    ends = np.concatenate([np.zeros(0, int), *(np.flatnonzero(array[at] == _NEWLINE) + (at.start + 1) for at in parts)])
    if b"\r" in data:
        after_returns = np.flatnonzero(array[:-1] == _RETURN) + 1
        if len(lone := after_returns[array[after_returns] != _NEWLINE]):
            ends = np.sort(np.concatenate([ends, lone]))
    return ends


def _is_edge(cells: Array, separator: str) -> Array:
    marks = [_NEWLINE, _RETURN, *(b" \t" if separator == BLANKS else separator.encode())]
    return np.isin(np.arange(256), marks)[cells]


def _past_spaces(array: Array, positions: Array, step: int, separator: str) -> Array:
    """Move each position by `step` until it is not at a space. The last byte is no space, so this always stops."""
    if separator == BLANKS:
        return positions
    positions = positions.copy()
    moving = np.flatnonzero(array[positions] == _SPACE)
    while len(moving):
        positions[moving] += step
        moving = moving[array[positions[moving]] == _SPACE]
    return positions


def _quoted(data: bytes, separator: str) -> _Quoted:
    """Find the quoted parts.

    A doubled quote is text, so only an odd number of quotes in a row counts. At the start of a cell, it opens or
    closes a quoted part. Anywhere else, it can only close one.
    """
    if b'"' not in data:
        return _NOTHING_QUOTED
    array = np.frombuffer(data + b"\n", np.uint8)
    firsts = lasts = np.flatnonzero(array == _QUOTE)
    if (joined := np.diff(firsts) == 1).any():
        firsts, lasts = firsts[np.append(True, ~joined)], lasts[np.append(~joined, True)]
        odd = (lasts - firsts) % 2 == 0
        firsts, lasts = firsts[odd], lasts[odd]
    at_start = _is_edge(array[_past_spaces(array, firsts - 1, -1, separator)], separator)
    if at_start[::2].all():  # the quotes open and close in turn, as in nearly all files
        opens, closes = firsts[::2], lasts[1::2]
    else:
        toggles = np.cumsum(at_start)
        inside = (toggles - np.maximum.accumulate(np.where(at_start, 0, toggles))) % 2 == 1
        was_inside = np.append(False, inside[:-1])
        opens, closes = firsts[inside & ~was_inside], lasts[was_inside & ~inside]
    if len(closes) < len(opens):
        closes = np.append(closes, len(data))
    return _Quoted(opens, closes)


def _faulty_quote(data: bytes, separator: str, quoted: _Quoted, ends: Array, *, size: int, is_last: bool) -> int | None:
    """Give the position of a quote that is not closed at the end of its cell. Whole records fill `size` bytes.

    Text after a closing quote is allowed, as in `"Big" house`, but not across lines or in a tab-separated file.
    """
    opens, closes = quoted
    if not len(opens):
        return None
    array = np.frombuffer(data + b"\n\n", np.uint8)
    ends_its_cell = _is_edge(array[_past_spaces(array, closes + 1, 1, separator)], separator)
    faulty = np.flatnonzero((closes < size) & ~ends_its_cell)
    if separator != "\t":
        faulty = faulty[np.searchsorted(ends, opens[faulty], "right") != np.searchsorted(ends, closes[faulty], "right")]
    if len(faulty):
        return int(opens[faulty[0]])
    never_closes = closes[-1] == len(data) and (is_last or len(data) - opens[-1] > _LONGEST_QUOTED_CELL)
    return int(opens[-1]) if never_closes else None


def _tidied(data: bytes, ends: Array, separator: str, quoted: _Quoted) -> tuple[bytes, Array]:
    """Remove what Arrow cannot parse: runs of blanks as a separator, and spaces before an opening quote."""
    array = np.frombuffer(data, np.uint8)
    if separator == BLANKS:
        blank = (array == _SPACE) | (array == _TAB)
        if len(quoted.opens):
            blank &= ~quoted.mask(len(array))
        starts, stops = np.flatnonzero(np.diff(blank, prepend=False, append=False)).reshape(-1, 2).T
        between = starts[~_is_edge(array[starts - 1], "\n") & ~_is_edge(array[stops], "\n")]
        array = array.copy()
        array[between] = _TAB
        blank[between] = False
        dropped = np.flatnonzero(blank)
    elif len(quoted.opens) and b" " in data and ((array[:-1] == _SPACE) & (array[1:] == _QUOTE)).any():
        # An empty cell, "", is no quoted part, but it may have spaces before it too.
        empty = np.flatnonzero((array[:-2] == _SPACE) & (array[1:-1] == _QUOTE) & (array[2:] == _QUOTE)) + 1
        opens = np.union1d(quoted.opens, empty[~quoted.covers(empty)])
        before = _past_spaces(array, opens - 1, -1, separator)
        padded = _is_edge(array[before], separator)
        dropped = np.flatnonzero(_Quoted(before[padded] + 1, opens[padded]).mask(len(array)))
    else:
        return data, ends
    return np.delete(array, dropped).tobytes(), ends - np.searchsorted(dropped, ends)
