"""Arrow's columns as ours."""

from typing import Any

import numpy as np
import pyarrow as pa

from pla_flow import Array
from pla_flow_plugins.loaders.tabular.table import Column

TEXT = pa.dictionary(pa.int32(), pa.string())


def columns_of(chunked: list[Any]) -> list[Column]:
    """Convert float64 and dictionary columns, emptying the list so that each is freed in turn."""
    columns = []
    while chunked:
        column = chunked.pop(0)
        if pa.types.is_dictionary(column.type):
            column = column.unify_dictionaries()
            codes = _joined([chunk.indices for chunk in column.chunks], np.int32, -1)
            words = column.chunk(0).dictionary.to_pylist() if column.num_chunks else []
            columns.append(Column(np.broadcast_to(np.nan, len(column)), codes, words))
        else:
            columns.append(Column(_joined(column.chunks, np.float64, np.nan)))
        del column
        pa.default_memory_pool().release_unused()
    return columns


def _joined(chunks: list[Any], dtype: Any, null: float) -> Array:
    """Read the buffers themselves: `to_numpy` would import pandas."""
    joined, start = np.empty(sum(map(len, chunks)), dtype), 0
    for chunk in filter(len, chunks):
        present, values = chunk.buffers()
        part, span = joined[start : start + len(chunk)], slice(chunk.offset, chunk.offset + len(chunk))
        part[:] = np.frombuffer(values, dtype, span.stop)[span]
        if chunk.null_count:
            part[np.unpackbits(np.frombuffer(present, np.uint8), bitorder="little")[span] == 0] = null
        start += len(chunk)
    return joined
