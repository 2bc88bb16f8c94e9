"""Holds a table's batches within the memory budget, and gives them back as whole columns."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import compress

import numpy as np

from pla_flow import Array, TextColumn
from pla_flow.toolkit import ColumnSpec, Spool, TextColumnBuilder, allocate, code_type
from pla_flow_plugins.loaders.tabular.columns.evidence import MOST_CATEGORIES, Codes
from pla_flow_plugins.loaders.tabular.columns.reading import ReadBatch, Reading

_MOST_CELLS = 4 * MOST_CATEGORIES  # several spellings may turn out to be one category


class Tally:
    """The different cells of a column in the order in which they came, and how many rows have each."""

    def __init__(self) -> None:
        self.cells: dict[str, int] = {}
        self.counts = np.zeros(0, np.int64)

    def add(self, batch: Codes) -> Array:
        """Give each row's index among all the cells so far."""
        cells = batch.values.to_pylist()
        if batch.indices.min() < 0:
            cells.append("")  # where a null's -1 points
        lookup = np.array([self.cells.setdefault(cell or "", len(self.cells)) for cell in cells], np.int32)
        indices = lookup[batch.indices]
        counts = np.bincount(indices, minlength=len(self.cells))
        counts[: len(self.counts)] += self.counts
        self.counts = counts
        return indices

    def rows_by_cell(self) -> dict[str, int]:
        """A file may list cells that no row has. They are left out."""
        return {cell: rows for cell, rows in zip(self.cells, self.counts.tolist(), strict=True) if rows}

    def rows_with(self, cell: str) -> int:
        return int(self.counts[self.cells[cell]]) if cell in self.cells else 0


class Batches:
    """Holds each batch as one block of numbers and one of codes, with a row for each column."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self.start()

    def start(self) -> None:
        self.number_at = {at: row for row, at in enumerate(self._reading.numeric())}
        self.tallies = {at: Tally() for at, is_text in self._reading.is_text.items() if is_text}
        self.overflowed: set[int] = set()
        self.uncoded: dict[int, list[Codes]] = {}  # of a column that may be free text, once it is very varied
        self._texts = {  # of the columns that are known to be free text
            at: TextColumnBuilder(keeps_addresses=spec.keeps_addresses)
            for at, spec in self._reading.roles.given.items()
            if spec.kind == "text"
        }
        self.first_codes: dict[int, Codes] = {}  # each text column's first batch, however varied it is
        self._numbers = Spool()
        self._lines = Spool()
        self._codes = {at: Spool() for at in self.tallies}
        self.carried: dict[str, list[Array]] = {name: [] for name in self._reading.roles.carried}
        self.rows_by_file = dict.fromkeys(self._reading.files, 0)

    def different_values(self, column: int) -> int | None:
        return len(self.tallies[column].cells) if column in self.tallies else None

    def add(self, batch: ReadBatch) -> None:
        roles = self._reading.roles
        self.rows_by_file[batch.file] += len(batch.lines)
        self._lines.append(batch.lines.astype(np.uint32))
        self._numbers.append(np.array([batch.columns[at] for at in self.number_at]).reshape(-1, len(batch.lines)))
        for name, cells in batch.carried.items():
            self.carried[name].append(cells)
        for at, tally in self.tallies.items():
            codes = batch.columns.get(at)
            if isinstance(codes, Codes) and len(self) == len(batch.lines):
                self.first_codes[at] = codes
            may_be_left_out = at in roles.features and at not in roles.required
            is_varied = len(tally.cells) > _MOST_CELLS
            if not isinstance(codes, Codes) or (may_be_left_out and (is_varied or len(codes.values) > _MOST_CELLS)):
                self.overflowed.add(at)
            elif at in self._texts:
                self._texts[at].add(codes.values, codes.indices)
                if not is_varied:
                    tally.add(codes)  # it tells whether a last row that says Total is like other rows
            elif at in roles.required and at not in roles.given and is_varied:
                self.uncoded.setdefault(at, []).append(codes)
            elif at not in self.overflowed:
                self.add_codes(at, codes)

    def add_codes(self, column: int, codes: Codes) -> None:
        tally = self.tallies[column]
        self._codes[column].append(tally.add(codes).astype(code_type(len(tally.cells))))

    def text(self, column: int, name: str, spec: ColumnSpec) -> TextColumn:
        if column in self._texts:
            return self._texts.pop(column).column(name)
        first = list(self.tallies[column].cells), np.concatenate(list(self._codes[column]))
        later = [(codes.values, codes.indices) for codes in self.uncoded.pop(column, [])]
        return TextColumn.of(name, [first, *later], keeps_addresses=spec.keeps_addresses)

    def different(self, column: int) -> list[str]:
        """Give the different cells of a column that was read as text."""
        return list(self.tally(column).cells)

    def tally(self, column: int) -> Tally:
        for codes in self.uncoded.pop(column, []):
            self.add_codes(column, codes)
        return self.tallies[column]

    def columns_of_different_numbers(self) -> set[int]:
        """Give the number columns whose first cells are nearly all different. Only these can be ids by value."""
        first = np.sort(next(iter(self._numbers))[:, :200], axis=1)
        repeats = np.count_nonzero(first[:, 1:] == first[:, :-1], axis=1)
        return set(compress(self.number_at, (repeats <= first.shape[1] / 10).tolist()))

    def __len__(self) -> int:
        return sum(self.rows_by_file.values())

    def lines(self) -> Array:
        return self._joined(iter(self._lines), np.dtype(np.uint32))

    def numbers(self, column: int) -> Array:
        return self._joined((block[self.number_at[column]] for block in self._numbers), np.dtype(np.float64))

    def by_row(self, column: int, lookup: Array) -> Array:
        """`lookup` has a value for each of the different cells. Give each row's value."""
        return self._joined((lookup[block] for block in self._codes[column]), lookup.dtype)

    def _joined(self, parts: Iterator[Array], dtype: np.dtype[np.generic]) -> Array:
        whole = allocate(len(self), dtype)
        start = 0
        for part in parts:
            whole[start : start + len(part)] = part
            start += len(part)
        return whole

    def matrix(self, columns: list[int]) -> Array:
        """Give these number columns side by side, and free the blocks."""
        X = allocate((len(self), len(columns)), np.float64)
        rows = [self.number_at[at] for at in columns]
        chosen = slice(None) if rows == list(range(len(self.number_at))) else rows

        def fill(start: int, block: Array) -> None:
            X[start : start + block.shape[1]] = block[chosen].T

        # Most of the time goes on first touching fresh memory, which two threads do twice as fast.
        with ThreadPoolExecutor(1) as other:
            start = 0
            pending = other.submit(lambda: None)
            for number, block in enumerate(self._numbers.drain()):
                if number % 2:
                    fill(start, block)
                else:
                    pending.result()
                    pending = other.submit(fill, start, block)
                start += block.shape[1]
            pending.result()
        return X
