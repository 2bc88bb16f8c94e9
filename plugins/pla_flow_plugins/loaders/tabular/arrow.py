"""Between Arrow's arrays and NumPy's, through their buffers: Arrow's own conversions would import pandas."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from pyarrow import csv

from pla_flow import Array

Strings: TypeAlias = Any  # an Arrow array of strings, perhaps dictionary-coded


def as_numpy(array: Any, dtype: Any, null: float) -> Array:
    """Give the values of an array of that type, with `null` where there is none."""
    if not len(array):
        return np.zeros(0, dtype)
    values = np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]
    return np.where(_bits(array, 0), values, dtype(null)) if array.null_count else values


def as_bools(array: Any) -> Array:
    return _bits(array, 1) if len(array) else np.zeros(0, bool)


def _bits(array: Any, buffer: int) -> Array:
    bits = np.unpackbits(np.frombuffer(array.buffers()[buffer], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)


def as_arrow(values: Array) -> Any:
    values = np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def strings_of(data: Any, offsets: Array) -> Strings:
    """`offsets` has where each string starts in the bytes, and where the last one ends."""
    buffers = [None, pa.py_buffer(offsets.astype(np.int32, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def offsets_of(lengths: Array) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def from_texts(texts: Sequence[str]) -> Strings:
    joined = "".join(texts)
    if joined.isascii():  # a byte for each character
        return strings_of(joined.encode(), offsets_of(np.fromiter(map(len, texts), np.int32, len(texts))))
    encoded = [text.encode(errors="replace") for text in texts]
    return strings_of(b"".join(encoded), offsets_of(np.fromiter(map(len, encoded), np.int32, len(encoded))))


def bytes_of(strings: Strings) -> tuple[bytes, Array]:
    """Give the strings' bytes, and their offsets in them."""
    _, offsets, data = strings.buffers()
    offsets = np.frombuffer(offsets, np.int32, strings.offset + len(strings) + 1)[strings.offset :]
    return bytes(memoryview(data or b"")[offsets[0] : offsets[-1]]), offsets - offsets[0]


def coded(strings: Strings) -> tuple[Array, Strings]:
    """Give each cell's index among the different strings, or -1 for a null, and those strings."""
    encoded = strings if pa.types.is_dictionary(strings.type) else strings.dictionary_encode()
    return as_numpy(encoded.indices.cast(pa.int32()), np.int32, -1), encoded.dictionary.cast(pa.string())


def read_block(data: bytes | Array, width: int, parsing: Any, converting: Any) -> Any:
    """Parse delimited text in this thread, as one block. The table's columns have the names "0", "1", ..."""
    reading = csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=list(map(str, range(width))))
    return csv.read_csv(pa.BufferReader(pa.py_buffer(data)), reading, parsing, converting)


def whole(column: Any) -> Any:
    """Give a table's column as one array."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
