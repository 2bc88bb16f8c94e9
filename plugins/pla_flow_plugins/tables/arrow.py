"""Arrow's columns as ours, and its CSV reader as the quick way through a large, regular file."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from pla_flow import Array
from pla_flow_plugins.tables.body import plain_numbers
from pla_flow_plugins.tables.header import Shape
from pla_flow_plugins.tables.separators import BLANKS, Row
from pla_flow_plugins.tables.table import MISSING_SPELLINGS, Column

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


def read_regular(
    path: Path, encoding: str, separator: str, shape: Shape, sample: list[Row], decimal: str | None
) -> tuple[list[Column], Array] | None:
    """Give what `gather` would, or None if the file has anything that only `gather` handles."""
    from pyarrow import csv

    length = len(sample[0][1])
    if length < shape.width or any(len(cells) != length for _, cells in sample) or not separator.isascii():
        return None
    plain = [plain_numbers([cells[at] for _, cells in sample], decimal) is not None for at in range(shape.width)]
    types = {str(at): pa.float64() if at < shape.width and plain[at] else TEXT for at in range(length)}
    block = max(1 << 20, 2000 * sum(len(cell) + 1 for cell in sample[0][1]))
    try:
        chunked = csv.read_csv(
            path,
            csv.ReadOptions(
                column_names=list(types),
                skip_rows=shape.first_line - 1,
                encoding="utf8" if encoding.startswith("utf_8") else encoding,
                block_size=min(block, 1 << 28),
            ),
            csv.ParseOptions(delimiter=" " if separator == BLANKS else separator, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=types,
                decimal_point=decimal or ".",
                null_values=[pad + word for word in MISSING_SPELLINGS for pad in ("", " ")],
            ),
        ).columns
    except (pa.ArrowException, UnicodeError):
        return None
    columns = columns_of(chunked)
    words = [word for column in columns for word in column.words]
    irregular = "\n\r\t" if separator == BLANKS else "\n\r"
    if any(mark in "".join(words) for mark in irregular) or any(word.startswith((' "', "# ")) for word in words):
        return None
    if any(word.strip() for column in columns[shape.width :] for word in column.words):
        return None
    lines = np.arange(shape.first_line, shape.first_line + len(columns[0].values))
    return _without_empty_rows(columns[: shape.width], lines, path, encoding, separator)


def _without_empty_rows(
    columns: list[Column], lines: Array, path: Path, encoding: str, separator: str
) -> tuple[list[Column], Array]:
    empty = np.ones(len(lines), dtype=bool)
    for column in columns:
        if column.codes is None:
            empty &= np.isnan(column.values)
        else:
            empty &= np.array([not word.strip() for word in column.words])[column.codes]
        if not empty.any():
            return columns, lines
    # A row of `?` is a row all the same, so look at the lines themselves.
    suspects, filler = set(lines[empty].tolist()), ' \t\r\n"' + ("" if separator == BLANKS else separator)
    with path.open(encoding=encoding, newline="") as file:
        blank = [number for number, line in enumerate(file, 1) if number in suspects and not line.strip(filler)]
    rows = np.flatnonzero(~np.isin(lines, blank))
    for at, column in enumerate(columns):
        columns[at] = column.take(rows)
    return columns, lines[rows]
