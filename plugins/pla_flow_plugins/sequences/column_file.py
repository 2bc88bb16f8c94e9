"""Cuts a file that has a token on each line into cells and sequences. NumPy finds the cells of many lines at once."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pla_flow import Array, DataError
from pla_flow.toolkit import counted

CONLLU_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_CONLLU_ID = re.compile(rb"\d+([-.]\d+)?")
_NAMED_COMMENT = re.compile(rb"# *[\w.:]+( \w+)? = |# new(doc|par)\s*$")
_DOCUMENT_START = b"-DOCSTART-"
_TAB, _NEWLINE, _SPACE = b"\t\n "
_LONGEST_ID = 6  # digits before the dash of a range


class Format(NamedTuple):
    has_tabs: bool  # if so, a token may hold a space
    width: int
    is_conllu: bool

    @classmethod
    def of(cls, head: bytes) -> "Format | None":
        """Guess it from the first lines. Give None if none of them has a token."""
        lines = [line for line in head.splitlines()[:2000] if line.strip() and not line.startswith(_DOCUMENT_START)]
        lines = [line for line in lines if not line.startswith(b"#")] or [line for line in lines if line[1:2] != b" "]
        if not lines:
            return None
        has_tabs = sum(b"\t" in line.rstrip() for line in lines) > len(lines) / 2
        rows = [list(filter(None, line.split(b"\t"))) if has_tabs else line.split() for line in lines]
        [(width, _)] = Counter(map(len, rows)).most_common(1)
        has_ids = sum(bool(_CONLLU_ID.fullmatch(row[0])) for row in rows) > len(rows) / 2
        return cls(has_tabs, width, has_ids and width == len(CONLLU_COLUMNS))


class Tokens(NamedTuple):
    """The tokens of one chunk of a file."""

    data: bytes
    lines: Array  # from 1
    is_first: Array  # whether the token starts a sequence
    gaps: Array  # the place of each byte that is between cells, after a -1
    gaps_before: Array  # for each cell, the index of the gap before it
    first_cells: Array  # of each token

    def take(self, tokens: slice) -> "Tokens":
        lines, is_first, first_cells = self.lines[tokens], self.is_first[tokens], self.first_cells[tokens]
        return self._replace(lines=lines, is_first=is_first, first_cells=first_cells)

    def cells(self, column: int) -> Any:
        """Give an Arrow array. The data is first taken as strings that are by turns a cell and a gap."""
        from pla_flow_plugins.loaders.tabular.arrow import as_arrow, strings_of

        before = self.gaps_before.take(self.first_cells + column)
        edges = np.column_stack([self.gaps.take(before) + 1, self.gaps.take(before + 1)]).ravel()
        return strings_of(self.data, edges).take(as_arrow(np.arange(0, len(edges), 2)))


def tokens_of(chunks: Iterator[bytes], format: Format, name: str) -> Iterator[Tokens]:
    """Each chunk must be whole lines."""
    lines_before, has_ended = 0, True
    for data in chunks:
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        lines = _Lines(data if data.endswith(b"\n") else data + b"\n", format)
        if (broken := lines.first_broken()) is not None:
            raise DataError(f"{name}, line {lines_before + broken + 1}: {lines.fault_of(broken)}")
        rows = np.flatnonzero(lines.is_token)
        breaks = lines.is_break.cumsum()
        breaks_seen = np.concatenate([[-1 if has_ended else 0], breaks[rows]])  # by each token, and the one before
        is_first = np.diff(breaks_seen) > 0
        numbers = lines_before + rows + 1
        yield Tokens(lines.data, numbers, is_first, lines.gaps, lines.gaps_before, lines.first_cells[rows])
        lines_before += len(breaks)
        has_ended = breaks[-1] > breaks_seen[-1]


class _Lines:
    """Sorts lines into tokens, ends of sequences, and those that are passed over."""

    def __init__(self, data: bytes, format: Format) -> None:
        self.data, self._format = data, format
        self._bytes = np.frombuffer(data, np.uint8)
        gaps = np.flatnonzero(self._bytes <= (_NEWLINE if format.has_tabs else _SPACE))
        marks = self._bytes.take(gaps)
        if not (is_gap := (marks == _TAB) | (marks == _NEWLINE) | (marks == _SPACE)).all():
            gaps, marks = gaps[is_gap], marks[is_gap]
        self.gaps = np.concatenate([[-1], gaps])
        is_cell, line_ends = np.diff(self.gaps) > 1, np.flatnonzero(marks == _NEWLINE)
        self.gaps_before = np.flatnonzero(is_cell)
        empty_cells = np.searchsorted(np.flatnonzero(~is_cell), line_ends, "right")  # up to the end of each line
        self._widths = np.diff(line_ends - empty_cells, prepend=-1)
        self.first_cells = self._widths.cumsum() - self._widths
        self._edges = np.concatenate([[0], gaps[line_ends] + 1])
        self._initials = self._bytes[self._edges[:-1]]

        self.is_break = self._widths == 0
        self.is_token = ~self.is_break
        if format.is_conllu:
            self.is_token &= (self._initials != ord("#")) & ~self._has_range_or_empty_node()
        for line in np.flatnonzero(self.is_token & np.isin(self._initials, list(b"#- \t"))).tolist():
            text = self._text(line)
            self.is_break[line] = not text.strip() or text.startswith(_DOCUMENT_START)
            self.is_token[line] = not self.is_break[line] and not self._is_comment(text, line)

    def _text(self, line: int) -> bytes:
        return self.data[self._edges[line] : self._edges[line + 1] - 1]

    def _has_range_or_empty_node(self) -> Array:
        """Such a line has an id like 3-4 or 8.1, and is no word of its sentence."""
        found, in_digits = np.zeros(len(self._widths), bool), _are_digits(self._initials)
        for place in range(1, _LONGEST_ID + 1):
            letters = self._bytes.take(self._edges[:-1] + place, mode="clip")
            found |= in_digits & ((letters == ord("-")) | (letters == ord(".")))
            in_digits &= _are_digits(letters)
            if not in_digits.any():
                break
        return found

    def _is_comment(self, text: bytes, line: int) -> bool:
        """In a plain file `#` can be a token too. Then its line has the usual cells."""
        if not text.startswith(b"#"):
            return False
        is_remark = text.startswith(b"# ") and self._widths[line] != self._format.width
        is_inside_sequence = line > 0 and self.is_token[line - 1]
        return bool((is_remark and not is_inside_sequence) or _NAMED_COMMENT.match(text))

    def first_broken(self) -> int | None:
        is_broken = self._widths != self._format.width
        if self._format.is_conllu:
            is_broken |= ~_are_digits(self._initials)
        is_broken &= self.is_token
        return int(is_broken.argmax()) if is_broken.any() else None

    def fault_of(self, line: int) -> str:
        shown = repr(self._text(line)[:60].decode(errors="replace"))
        if self._widths[line] == self._format.width:
            return f"{shown} does not start with a word's number, as each line of CoNLL-U must. Correct it."
        between = "tabs" if self._format.has_tabs else "blanks"
        return (
            f"{shown} has {counted(int(self._widths[line]), 'cell')}, and the other lines have {self._format.width}, "
            f"with {between} between them. Write one token on each line, and _ for an empty cell."
        )


def _are_digits(letters: Array) -> Array:
    return np.asarray((letters >= ord("0")) & (letters <= ord("9")))
