"""Finds the records of a text file that are no rows of data. Only a few suspects are ever cut into cells."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from pla_flow import Array
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.layout.doubts import Doubts
from pla_flow_plugins.loaders.tabular.layout.grid import Grid
from pla_flow_plugins.loaders.tabular.layout.records import Records

_PAGE_STARTS = "\ufeff\f"  # a joined file's byte order mark, or a report's form feed
_NO_BREAK_SPACE = "\xa0"
_SPACE = ord(" ")


class NonData:
    def __init__(self, layout: Grid, delimiter: str, split: Callable[[str], list[str]], doubts: Doubts) -> None:
        self._layout = layout
        self._delimiter = delimiter
        self._split = split
        self._doubts = doubts
        self._blanks = f' \t\r\n"\0\x1a{delimiter}{_NO_BREAK_SPACE}'

    def among(self, block: Records) -> Array:
        """Mark the header and its copies, empty rows, comments, and what the options or the model say to skip."""
        layout = self._layout
        data = np.frombuffer(block.data, np.uint8)
        starts = block.offsets[:-1]
        first = data[starts]
        second = data[np.minimum(starts + 1, len(data) - 1)]

        dropped: Array = (block.lines < layout.shape.first_line) | np.isin(block.lines, list(layout.unwanted_lines))
        for at in np.flatnonzero(np.isin(block.lines, layout.options.skip_lines)).tolist():
            layout.remember(self._split(block.text(at)))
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
        for cells in self._layout.heading:
            beginning = " ".join(cells[:40])[:80]
            words = [word for word in re.split(f"[{re.escape(gaps)}]", beginning) if word]
            if not words:
                continue
            suspects = _starts_one_of(first, gaps + words[0][0]) & ~dropped
            for at in _matching(block, suspects, f"^{gap}*" + f"{gap}+".join(map(re.escape, words))).tolist():
                row = self._split(block.text(at).lstrip(_PAGE_STARTS))
                dropped[at] = self._layout.repeats_heading(int(block.lines[at]), row)

    def _mark_comments(self, block: Records, first: Array, second: Array, dropped: Array) -> None:
        suspects = _starts_one_of(first, "#%/`") | ((first == _SPACE) & _starts_one_of(second, " #"))
        pattern = rf"^\s*(#+|%+|//|```)(\s|[^\d\x{ord(self._delimiter):02x}]*$)"
        for at in _matching(block, suspects & ~dropped, pattern):
            cells = self._split(block.text(at))
            if self._layout.is_comment(cells):
                dropped[at] = True
                self._doubts.comments.setdefault(int(first[at]), (int(block.lines[at]), cells))
        self._doubts.first_bytes.update(np.unique(first[suspects & ~dropped & (first != _SPACE)]).tolist())

    def _mark_skipped_in_training(self, block: Records, dropped: Array) -> None:
        for hint in set(self._layout.known.values()):
            if hint.encode() in block.data:
                for at in np.flatnonzero(arrow.as_bools(pc.match_substring(block.strings(), hint))).tolist():
                    dropped[at] |= self._layout.was_skipped(self._split(block.text(at)))


def _starts_one_of(data: Array, characters: str) -> Array:
    """Mark the bytes with which one of the characters begins in UTF-8."""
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
