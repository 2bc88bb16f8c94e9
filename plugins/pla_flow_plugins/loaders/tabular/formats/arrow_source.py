"""Arrow's typed columns as batches of cells: for Parquet files and DataFrames."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.source import Batch, Cells, CellSource, Stored, Want

_TICKS_IN_AN_HOUR = {"s": 3600, "ms": 3600e3, "us": 3600e6, "ns": 3600e9}


@dataclass(eq=False, kw_only=True)
class ArrowSource(CellSource):
    # Given the columns that are wanted, it gives each batch's number of rows and those columns.
    arrays: Callable[[list[int]], Iterator[tuple[int, list[Any]]]]

    def batches(self, wants: Sequence[Want], mark: str) -> Iterator[Callable[[], Batch]]:
        used = [at for at, want in enumerate(wants) if want != Want.NOTHING]
        first = 1
        for count, arrays in self.arrays(used):
            if count:
                yield partial(_batch, first, count, dict(zip(used, arrays, strict=True)), tuple(wants))
            first += count


def stored_as(kind: Any) -> Stored:
    types = pa.types
    if types.is_dictionary(kind) or types.is_boolean(kind):
        return Stored.CATEGORIES
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind) or types.is_null(kind):
        return Stored.NUMBERS
    if types.is_duration(kind):
        return Stored.NUMBERS
    if types.is_string(kind) or types.is_large_string(kind) or str(kind) == "string_view":
        return Stored.TEXT
    return Stored.DATES if types.is_temporal(kind) else Stored.OTHER


def _batch(first: int, count: int, arrays: dict[int, Any], wants: Sequence[Want]) -> Batch:
    columns = [_cells(arrays[at], want) if at in arrays else Cells() for at, want in enumerate(wants)]
    return Batch(np.arange(first, first + count), columns)


def _cells(array: Any, want: Want) -> Cells:
    if want != Want.TEXT and pa.types.is_duration(array.type):
        ticks = arrow.as_numpy(array.cast(pa.int64()).cast(pa.float64(), safe=False), np.float64, np.nan)
        return Cells(None, ticks / _TICKS_IN_AN_HOUR[array.type.unit])
    if want != Want.TEXT and stored_as(array.type) == Stored.NUMBERS:
        exact = array.cast(pa.string()) if pa.types.is_decimal(array.type) else array  # so that it rounds as text does
        return Cells(None, arrow.as_numpy(exact.cast(pa.float64(), safe=False), np.float64, np.nan))
    if pa.types.is_dictionary(array.type) and want == Want.TEXT:
        return Cells(array)
    return Cells(array.cast(pa.string()))
