"""What the reader asks of a file, whatever its format: names, a sample, and batches of cells."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import zip_longest
from typing import Any, NamedTuple

from pla_flow import Array
from pla_flow.toolkit import Layout
from pla_flow_plugins.loaders.tabular.layout.decoding import TextFile

_GUESSED_FROM = 12  # cells of the sample


class Want(Enum):
    """How a column is to be read."""

    NOTHING = auto()
    TEXT = auto()  # as typed
    NUMBERS = auto()
    # Numbers that a parser may convert by itself, since their spelling can tell nothing more:
    WHOLE_NUMBERS = auto()
    FRACTIONS = auto()  # the decimal mark is proved


class StoredAs(Enum):
    """What a typed format says that a column holds."""

    NUMBERS = auto()
    TEXT = auto()  # only a null or an empty cell is missing
    CATEGORIES = auto()  # as TEXT, and letter case counts
    DATES = auto()
    OTHER = auto()  # lists, records or bytes


class Cells(NamedTuple):
    """A column of one batch. If it has both fields, `text` holds the cells that are NaN in `numbers`."""

    text: Any = None  # an Arrow array of strings
    numbers: Array | None = None


class Batch(NamedTuple):
    lines: Array
    columns: list[Cells]


class LastRow(NamedTuple):
    line: int
    cells: list[str]


class NotPlain(Exception):
    """Arrow cannot parse this text, or might read it wrongly, so Python must parse it."""


class ReadAgain(Exception):
    """A late row has changed how the source reads its file, and perhaps its columns."""


@dataclass(eq=False, kw_only=True)
class CellSource:
    name: str
    header: list[str] | None
    width: int
    sample: list[list[str]]  # the first rows
    unit: str = "line"
    stored: dict[int, StoredAs] = field(default_factory=dict)
    text_file: TextFile | None = None
    layout: Layout = field(default_factory=Layout)  # it is complete once the file is read
    can_skip: bool = False  # whether its loader has `skip_lines`
    has_nulls: bool = False  # whether the format has a null of its own, so that NA among text is a value
    decimal: str | None = None  # the mark, if the format fixes it
    last_row: LastRow = field(default=LastRow(0, []))  # once it is read, if it could be a row of totals
    weight_column: int | None = None  # if the format itself gives rows weights
    unsaved: dict[int, int] = field(default_factory=dict)  # each column's first formula with no saved value
    read_as: dict[str, Any] = field(default_factory=dict)
    _sample_columns: list[tuple[str, ...]] = field(default_factory=list, init=False)

    def batches(self, wants: Sequence[Want], mark: str) -> Iterator[Callable[[], Batch]]:
        """Give functions that make each batch, in any thread. FRACTIONS have this decimal mark."""
        raise NotImplementedError

    def sample_cells(self, at: int) -> list[str]:
        """Give a few of a column's cells that are not empty, from all over the sample."""
        if not self._sample_columns:
            rows = self.sample[:: 1 + len(self.sample) // _GUESSED_FROM]
            self._sample_columns = list(zip_longest(*rows, fillvalue=""))
        return list(filter(str.strip, self._sample_columns[at])) if at < len(self._sample_columns) else []

    def set_sample(self, sample: list[list[str]]) -> None:
        self.sample = sample
        self._sample_columns = []

    def share_read(self) -> float:
        return self.text_file.share_read if self.text_file else 0.0

    def notes(self) -> list[str]:
        """Give what the user should know, once the file is read."""
        return []

    def place(self, line: int, column: str | None = None) -> str:
        place = f"{self.name}, {self.unit} {line}"
        return f"{place}, column {column!r}" if column else place

    def way_to_skip(self, line: int) -> str:
        if not self.can_skip:
            return ""
        which = -1 if line == self.last_row.line else line
        return f" If the {self.unit} is not data (units, totals, a note), set `skip_lines: [{which}]`."
