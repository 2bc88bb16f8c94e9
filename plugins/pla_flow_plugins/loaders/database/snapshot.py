"""A copy of all the rows that a server gave, as batches of cells.

The reader may go through a table several times. The copy gives it the same rows each time, and it is complete before
any row is used.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from pla_flow import Array
from pla_flow.toolkit import Spool
from pla_flow_plugins.loaders.database.server import Holds, Rows
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.formats.row_source import LARGEST_EXACT
from pla_flow_plugins.loaders.tabular.source import Batch, Cells, CellSource, StoredAs, Want

_BLOCK_BYTES = 1 << 21
_SAMPLE_ROWS = 200
# The other types are judged by their cells, as in a CSV file.
_STORED = dict.fromkeys((Holds.NUMBERS, Holds.BITS, Holds.DURATIONS), StoredAs.NUMBERS) | {Holds.BYTES: StoredAs.OTHER}


class Snapshot(CellSource):
    def __init__(self, name: str, rows: Rows) -> None:
        super().__init__(
            name=name,
            header=[column.name for column in rows.columns],
            width=len(rows.columns),
            sample=[],
            unit="row",
            stored={at: _STORED[column.holds] for at, column in enumerate(rows.columns) if column.holds in _STORED},
            has_nulls=True,
        )
        self._blocks = Spool()
        self._counts: list[int] = []  # of each block's rows
        self._blocks_read = 0
        count = _SAMPLE_ROWS
        while lines := list(islice(rows.lines, count)):
            block = np.frombuffer(b"".join(lines), np.uint8)
            if not self._counts:
                columns = self._parsed(block, dict.fromkeys(range(self.width), pa.string())).values()
                self.set_sample(list(map(list, zip(*(column.to_pylist() for column in columns), strict=True))))
            self._blocks.append(block)
            self._counts.append(len(lines))
            count = min(8 * count, 1 + _BLOCK_BYTES * len(lines) // len(block))

    def batches(self, wants: Sequence[Want], mark: str) -> Iterator[Callable[[], Batch]]:
        first = 1
        self._blocks_read = 0
        for block, count in zip(self._blocks, self._counts, strict=True):
            self._blocks_read += 1
            yield partial(self._batch, block, np.arange(first, first + count), tuple(wants))
            first += count

    def share_read(self) -> float:
        return self._blocks_read / max(1, len(self._counts))

    def _batch(self, block: Array, lines: Array, wants: Sequence[Want]) -> Batch:
        used = [at for at, want in enumerate(wants) if want != Want.NOTHING]
        numbers = {at for at in used if wants[at] != Want.TEXT and self.stored.get(at) == StoredAs.NUMBERS}
        columns = self._parsed(block, {at: pa.float64() if at in numbers else pa.string() for at in used})
        cells = [Cells(columns.get(at)) for at in range(self.width)]
        for at in numbers:
            values = arrow.as_numpy(columns[at], np.float64, np.nan)
            cells[at] = Cells(None, values)
            # A float would round a long key that is both a feature and named by `--keep`.
            if wants[at] == Want.NUMBERS and (np.abs(values) >= LARGEST_EXACT).any():
                texts = self._parsed(block, {at: pa.string()})[at]
                if b"." not in arrow.bytes_of(texts)[0]:
                    cells[at] = Cells(texts)
        return Batch(lines, cells)

    def _parsed(self, block: Array, types: dict[int, Any]) -> dict[int, Any]:
        named = {str(at): kind for at, kind in types.items()}
        table = arrow.read_block(
            block,
            self.width,
            csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=named, include_columns=list(named), null_values=[""]),
        )
        return {at: arrow.whole(table[str(at)]) for at in types}
