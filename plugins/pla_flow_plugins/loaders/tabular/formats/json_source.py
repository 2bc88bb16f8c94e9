"""JSON as batches of cells. Arrow parses flat objects whose keys each keep one type, and Python any others."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import json

from pla_flow import Schema
from pla_flow.toolkit import text_of
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.formats.json_syntax import rows_of
from pla_flow_plugins.loaders.tabular.formats.record_source import RecordSource
from pla_flow_plugins.loaders.tabular.formats.row_source import LARGEST_EXACT
from pla_flow_plugins.loaders.tabular.layout.decoding import TextFile
from pla_flow_plugins.loaders.tabular.source import Batch, Cells, ReadAgain, Want

BLOCK_BYTES = 3 << 18  # a block becomes one JSON value, and newer versions of Arrow take none over 1 MB
_ARROW_TYPES = {int: pa.float64(), float: pa.float64(), str: pa.string(), bool: pa.bool_()}
_UP_TO_LAST_OBJECT = re.compile(rb'.*\}(?=[\s,]*\{\s*")', re.DOTALL)
_BLANKS = b" \t\r\n"


class _NotPlain(Exception):
    """Arrow might not read this as Python does."""


class JsonSource(RecordSource):
    def __init__(self, text: TextFile, sample: list[dict[str, Any]], like: Schema | None) -> None:
        super().__init__(text.file.name, partial(rows_of, text), sample, like)
        self._text = text
        self._row_type = _row_type(self.keys, sample)

    def share_read(self) -> float:
        return self._text.share_read

    def batches(self, wants: Sequence[Want], mark: str) -> Iterator[Callable[[], Batch]]:
        if self._row_type is None:
            yield from super().batches(wants, mark)
            return
        first = 1
        try:
            for objects in _blocks(self._text):
                rows = _parsed(objects, self._row_type)
                yield partial(_batch, first, rows, tuple(wants))
                first += len(rows)
        except (_NotPlain, pa.ArrowException):
            self._row_type = None  # Python reads it, or names the line that is wrong
            raise ReadAgain from None


def _row_type(keys: list[str], sample: list[dict[str, Any]]) -> Any:
    """Give the Arrow type that the first rows have, or None if they have none."""
    fields = []
    for key in keys:
        types = {_ARROW_TYPES.get(type(row[key])) for row in sample if row.get(key) is not None}
        if len(types) > 1 or None in types or not key.isprintable():
            return None
        fields.append((key, types.pop() if types else pa.null()))
    return pa.struct(fields) if sample else None


def _blocks(text: TextFile) -> Iterator[bytes]:
    """Give runs of objects, with commas between them. A cut that falls within one leaves text that does not parse."""
    rest = b""
    in_array = None
    for chunk in text.chunks(BLOCK_BYTES):
        if in_array is None:
            chunk = chunk.lstrip(_BLANKS)
            in_array = chunk.startswith(b"[")
            chunk = chunk.removeprefix(b"[")
        rest += chunk
        if whole := _UP_TO_LAST_OBJECT.match(rest):
            yield whole[0] if in_array else _with_commas(whole[0])
            rest = rest[whole.end() :].lstrip(_BLANKS + b",")
        elif len(rest) > 2 * BLOCK_BYTES:
            raise _NotPlain
    rest = rest.rstrip(_BLANKS)
    if in_array and not rest.endswith(b"]"):
        raise _NotPlain
    yield rest[:-1] if in_array else _with_commas(rest)


def _with_commas(lines: bytes) -> bytes:
    return lines.replace(b"\n{", b"\n,{")


def _parsed(objects: bytes, row_type: Any) -> Any:
    """Arrow reads no bare array, so the objects become a list in a single row."""
    document = b'{"rows":[%b]}' % objects
    table = json.read_json(
        pa.BufferReader(document),
        json.ReadOptions(use_threads=False, block_size=len(document) + 1),
        json.ParseOptions(
            explicit_schema=pa.schema([("rows", pa.list_(row_type))]),
            newlines_in_values=True,
            unexpected_field_behavior="error",
        ),
    )
    table.validate(full=True)  # half a surrogate pair gives text that is not UTF-8
    rows = arrow.whole(table["rows"]).flatten()
    if len(table) != 1 or rows.null_count or not len(rows):
        raise _NotPlain
    for column in rows.flatten():
        if pa.types.is_floating(column.type) and (np.abs(arrow.as_numpy(column, np.float64, 0)) >= LARGEST_EXACT).any():
            raise _NotPlain  # a long code would lose digits
    return rows


def _batch(first: int, rows: Any, wants: Sequence[Want]) -> Batch:
    return Batch(np.arange(first, first + len(rows)), list(map(_cells, rows.flatten(), wants)))


def _cells(column: Any, want: Want) -> Cells:
    if want == Want.NOTHING:
        return Cells()
    if pa.types.is_null(column.type):
        column = column.cast(pa.float64())
    if want != Want.TEXT and pa.types.is_floating(column.type):
        return Cells(None, arrow.as_numpy(column, np.float64, np.nan))
    if pa.types.is_string(column.type) and not column.null_count:
        return Cells(column)
    encoded = column.dictionary_encode(null_encoding="encode")
    texts = arrow.from_texts(list(map(text_of, encoded.dictionary.to_pylist())))
    return Cells(texts.take(encoded.indices))
