"""Arrow's typed columns as batches of cells: for Parquet, Feather and DataFrames."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pla_flow import DataError
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.formats.row_source import cells_of
from pla_flow_plugins.loaders.tabular.source import Batch, Cells, CellSource, StoredAs, Want

_BATCH_CELLS = 1 << 20
_TICKS_IN_AN_HOUR = {"s": 3600, "ms": 3600e3, "us": 3600e6, "ns": 3600e9}


@dataclass(eq=False, kw_only=True)
class ArrowSource(CellSource):
    # It takes the positions of the wanted columns. For each batch, it gives the number of rows and those columns.
    arrays: Callable[[list[int]], Iterator[tuple[int, list[Any]]]]

    def batches(self, wants: Sequence[Want], mark: str) -> Iterator[Callable[[], Batch]]:
        used = [at for at, want in enumerate(wants) if want != Want.NOTHING]
        first = 1
        for count, arrays in self.arrays(used):
            if count:
                yield partial(_batch, first, count, dict(zip(used, arrays, strict=True)), tuple(wants))
            first += count


def file_source(name: str, schema: Any, record_batches: Callable[[list[str], int], Iterator[Any]]) -> ArrowSource:
    """`record_batches` takes the names of the wanted columns, and the number of rows for a batch."""
    # pandas stores its index last. It moves to the front, so that it is not taken for the label.
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    types = dict(zip(schema.names, schema.types, strict=True))
    if repeated := [column for column, count in Counter(schema.names).items() if count > 1]:
        raise DataError(f"{name} has several columns with the name {repeated[0]!r}. Give each its own name.")
    names = sorted(types, key=lambda column: column not in index)

    def arrays(used: list[int]) -> Iterator[tuple[int, list[Any]]]:
        wanted = [names[at] for at in used]
        for batch in record_batches(wanted, max(1000, _BATCH_CELLS // max(1, len(used)))):
            columns = dict(zip(batch.schema.names, batch.columns, strict=True))
            yield len(batch), [columns[column] for column in wanted]

    stored = {at: stored_as(types[column]) for at, column in enumerate(names)}
    return ArrowSource(name=name, header=names, width=len(names), sample=[], unit="row", stored=stored, arrays=arrays)


def stored_as(kind: Any) -> StoredAs:
    types = pa.types
    if types.is_dictionary(kind) or types.is_boolean(kind):
        return StoredAs.CATEGORIES
    tests = types.is_integer, types.is_floating, types.is_decimal, types.is_duration, types.is_null
    if any(test(kind) for test in tests):
        return StoredAs.NUMBERS
    if types.is_string(kind) or types.is_large_string(kind) or str(kind) == "string_view":
        return StoredAs.TEXT
    return StoredAs.DATES if types.is_temporal(kind) else StoredAs.OTHER


def _batch(first: int, count: int, arrays: dict[int, Any], wants: Sequence[Want]) -> Batch:
    columns = [_cells(arrays[at], want) if at in arrays else Cells() for at, want in enumerate(wants)]
    return Batch(np.arange(first, first + count), columns)


def _cells(array: Any, want: Want) -> Cells:
    if isinstance(array, list):  # a DataFrame's Python objects
        return cells_of(array, want)
    if want != Want.TEXT and pa.types.is_duration(array.type):
        ticks = arrow.as_numpy(array.cast(pa.int64()).cast(pa.float64(), safe=False), np.float64, np.nan)
        return Cells(None, ticks / _TICKS_IN_AN_HOUR[array.type.unit])
    if want != Want.TEXT and stored_as(array.type) == StoredAs.NUMBERS:
        exact = array.cast(pa.string()) if pa.types.is_decimal(array.type) else array  # so that it rounds as text does
        return Cells(None, arrow.as_numpy(exact.cast(pa.float64(), safe=False), np.float64, np.nan))
    if pa.types.is_dictionary(array.type) and want == Want.TEXT:
        return Cells(array)
    if pa.types.is_nested(array.type):
        return cells_of(array.to_pylist(), Want.TEXT)
    text = array.cast(pa.string())
    if pa.types.is_timestamp(array.type) or pa.types.is_time(array.type):
        text = pc.replace_substring_regex(text, r"\.0+($|[Z+-])", r"\1")  # no fraction for a whole second
    if getattr(array.type, "tz", None):
        text = pc.replace_substring_regex(text, r"([+-]\d\d)(\d\d)$", r"\1:\2")  # ISO's +01:00 for Arrow's +0100
    return Cells(text)
