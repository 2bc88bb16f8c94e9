"""A table's cells by column, before anything is decided about them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import label_text

# Missing in any column, in any letter case. Among numbers, a few more spellings mean the same.
MISSING = frozenset({"", "?", "na", "n/a", "nan", "null", "#n/a", "<na>", "\\n"})
NO_NUMBER = MISSING | {"none", "-", "--", "–", "—", ".", "n.a."}
MISSING_SPELLINGS = sorted({form for word in MISSING for form in (word, word.upper())} | {"NaN"})


@dataclass
class Column:
    """Plain numbers are in `values`, with NaN for a missing cell. Any other cell has a code into `words`."""

    values: Array
    codes: Array | None = None  # -1 where the cell is in `values`
    words: list[str] = field(default_factory=list)
    is_text: bool = False  # the file itself says so

    def cell(self, row: int) -> str:
        if self.codes is not None and self.codes[row] >= 0:
            return self.words[int(self.codes[row])]
        return "" if np.isnan(self.values[row]) else label_text(self.values[row])

    def word_counts(self) -> Array:
        return (
            np.zeros(0, int) if self.codes is None else np.bincount(self.codes + 1, minlength=len(self.words) + 1)[1:]
        )

    def first_row_of(self, word: int) -> int:
        return int(np.argmax(self.codes == word))

    def take(self, rows: Array | slice) -> "Column":
        return Column(self.values[rows], None if self.codes is None else self.codes[rows], self.words, self.is_text)


@dataclass
class Cells:
    source: str
    header: list[str] | None
    columns: list[Column]
    lines: Array  # each row's line in the file
    unit: str = "line"
    decimal: str | None = "."  # the mark that the file uses; None if its numbers could be read either way
    can_skip: bool = False  # whether the loader has `skip_lines`
    may_have_totals: bool = False
    memory: dict[str, Any] = field(default_factory=dict)  # what a model should know to read later files alike
    read_as: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def place(self, row: int, column: str | None = None) -> str:
        return f"{self.source}, {self.unit} {self.lines[row]}" + (f", column {column!r}" if column else "")

    def way_to_skip(self, row: int) -> str:
        if not self.can_skip:
            return ""
        line = -1 if row == len(self.lines) - 1 else self.lines[row]
        return f" If the {self.unit} is not data (units, totals, a note), set `skip_lines: [{line}]`."
