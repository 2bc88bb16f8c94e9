"""JSON as batches of cells. Arrow parses flat objects in which each key keeps one type. Python parses all others."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import json

from pla_flow import Context, DataError
from pla_flow.toolkit import other_spellings, text_of
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.formats.json_syntax import SHAPE, rows_of
from pla_flow_plugins.loaders.tabular.formats.row_source import LARGEST_EXACT, RowSource, ValueRow, cell_text
from pla_flow_plugins.loaders.tabular.layout.decoding import TextFile
from pla_flow_plugins.loaders.tabular.source import Batch, Cells, NotPlain, ReadAgain, StoredAs, Want

BLOCK_BYTES = 3 << 18  # a block becomes one JSON value, and newer versions of Arrow take none over 1 MB
_SAMPLE_ROWS = 200
_ARROW_TYPES = {int: pa.float64(), float: pa.float64(), str: pa.string(), bool: pa.bool_()}
_UP_TO_LAST_OBJECT = re.compile(rb'.*\}(?=[\s,]*\{\s*")', re.DOTALL)
_BLANKS = b" \t\r\n"


class JsonSource(RowSource):
    """A key that first comes in a late row is a column like any other, so the file is then read again."""

    def __init__(self, text: TextFile, context: Context) -> None:
        sample = [record for _, record in islice(rows_of(text), _SAMPLE_ROWS)]
        if not sample and not any(line.strip() for line in text.lines()):
            raise DataError(f"{text.file.name} is empty. For a batch with no rows, write [].")
        if not any(sample) and (sample or context.labelled):
            raise DataError(f"{text.file.name} has no rows. {SHAPE}")
        super().__init__(
            name=text.file.name, header=[], width=0, sample=[], unit="row", has_nulls=True, rows=self._rows
        )
        self._text = self.text_file = text
        self._first_records = sample
        self._features = context.like.features if context.like else ()
        self._learn_keys(sample or [dict.fromkeys(self._features)])
        self._row_type = None if self._respelt else _row_type(self._keys, sample)

    def _learn_keys(self, records: Iterable[dict[str, Any]]) -> None:
        shapes = dict.fromkeys(tuple(map(sys.intern, record)) for record in records)  # each different list of keys
        self._known = set(chain.from_iterable(shapes))
        # The model's features count as one more row, so that two of them are never joined.
        respelt = other_spellings([*shapes, self._features])
        self._respelt = {key: usual for key, usual in respelt.items() if key in self._known}
        self._keys = _in_order([self._respelt.get(key, key) for key in shape] for shape in shapes)
        sample = list(map(self._usual, self._first_records))
        # The label is the key that most rows end in, even if the first row lacks it.
        for label, _ in Counter(next(reversed(record)) for record in sample if record).most_common(1):
            self._keys.remove(label)
            self._keys.append(label)
        self.header = [" ".join(key.split()) for key in self._keys]
        self.width = len(self._keys)
        self.set_sample([[cell_text(record.get(key)) for key in self._keys] for record in sample])
        lists = {key for record in sample for key, value in record.items() if isinstance(value, list)}
        self.stored = {at: StoredAs.OTHER for at, key in enumerate(self._keys) if key in lists}

    def _usual(self, record: dict[str, Any]) -> dict[str, Any]:
        return {self._respelt.get(key, key): value for key, value in record.items()} if self._respelt else record

    def _rows(self) -> Iterator[ValueRow]:
        for number, record in rows_of(self._text):
            usual = self._usual(record)
            if not self._known.issuperset(record) or len(usual) < len(record):
                self._learn_keys(record for _, record in rows_of(self._text))
                raise ReadAgain
            yield number, list(map(usual.get, self._keys))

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
        except (NotPlain, pa.ArrowException):
            self._row_type = None  # Python reads it, or names the line that is wrong
            raise ReadAgain from None


def _in_order(rows: Iterable[list[str]]) -> list[str]:
    """A new key goes before the next known key of its row. It never takes the label's place at the end."""
    order: list[str] = []
    known: set[str] = set()
    for keys in rows:
        if known.issuperset(keys):
            continue
        place = max(0, len(order) - 1)
        for key in reversed(keys):
            if key in known:
                place = order.index(key)
            else:
                order.insert(place, key)
        known.update(keys)
    return order


def _row_type(keys: list[str], sample: list[dict[str, Any]]) -> Any:
    """Give the Arrow type of the first rows, or None if no single type fits them."""
    fields = []
    for key in keys:
        types = {_ARROW_TYPES.get(type(row[key])) for row in sample if row.get(key) is not None}
        if len(types) > 1 or None in types or not key.isprintable():
            return None
        fields.append((key, types.pop() if types else pa.null()))
    return pa.struct(fields) if sample else None


def _blocks(text: TextFile) -> Iterator[bytes]:
    """Give runs of objects, joined by commas. If a cut falls inside an object, the parser refuses that run."""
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
            raise NotPlain
    rest = rest.rstrip(_BLANKS)
    if in_array and not rest.endswith(b"]"):
        raise NotPlain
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
        raise NotPlain
    for column in rows.flatten():
        if pa.types.is_floating(column.type) and (np.abs(arrow.as_numpy(column, np.float64, 0)) >= LARGEST_EXACT).any():
            raise NotPlain  # a long code would lose digits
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
