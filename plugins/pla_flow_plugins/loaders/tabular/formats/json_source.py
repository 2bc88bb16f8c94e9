"""Finds the rows in JSON of any shape, and gives them as batches of cells."""

import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow.json import ParseOptions, ReadOptions, read_json

from pla_flow import Context, DataError
from pla_flow.toolkit import other_spellings, text_of
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.formats.row_source import LARGEST_EXACT, RowSource, ValueRow
from pla_flow_plugins.loaders.tabular.layout.decoding import TextFile
from pla_flow_plugins.loaders.tabular.source import Batch, Cells, NotPlain, ReadAgain, StoredAs, Want

_SHAPE = 'Give one object for each row, as in {"size": 3, "kind": "small"}: one to a line, or in one array.'

_BETWEEN = re.compile(r"[\s,\x1e]*")
_CHUNK_BYTES = 1 << 22
_LONGEST_OBJECT = 1 << 26
_ROWS_KEYS = ("data", "rows", "records", "results")
BLOCK_BYTES = 3 << 18  # a block becomes one JSON value, and newer versions of Arrow take none over 1 MB
_SAMPLE_ROWS = 200
_ARROW_TYPES = {int: pa.float64(), float: pa.float64(), str: pa.string(), bool: pa.bool_()}
_UP_TO_LAST_OBJECT = re.compile(rb'.*\}(?=[\s,]*\{\s*")', re.DOTALL)
_BLANKS = b" \t\r\n"


def _rows_of(text: TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Give each object with its number. The keys of an inner object become keys such as `address.city`."""
    for number, row in enumerate(_objects(text), 1):
        if not isinstance(row, dict):
            raise DataError(f"{text.file.name}, row {number} is not an object. {_SHAPE}")
        is_nested = dict in map(type, row.values())
        yield number, _flat(row) if is_nested else row


def _objects(text: TextFile) -> Iterator[Any]:
    """Only one chunk of the text is held at a time."""
    decode = json.JSONDecoder().raw_decode
    chunks = map(bytes.decode, text.chunks(_CHUNK_BYTES))
    buffer = ""
    at = 0
    line = 1  # on which the buffer starts
    in_array = False
    is_first = True
    while True:
        at = _BETWEEN.match(buffer, at).end()  # type: ignore[union-attr]
        if buffer.startswith("]" if in_array else "[", at):
            in_array = not in_array
            at += 1
            continue
        try:
            value, at = decode(buffer, at)
        except (ValueError, RecursionError) as error:
            if len(buffer) - at < _LONGEST_OBJECT and (more := next(chunks, None)) is not None:
                line += buffer.count("\n", 0, at)
                buffer = buffer[at:] + more
                at = 0
                continue
            if at == len(buffer) and not in_array:
                return
            at = getattr(error, "pos", at)
            line += buffer.count("\n", 0, at)
            cause = getattr(error, "msg", error)
            trouble = f"is not valid JSON at {buffer[at : at + 20]!r}" if at < len(buffer) else "is cut short"
            raise DataError(f"{text.file.name}, line {line}: the text {trouble} ({cause}).") from error
        if is_first and not in_array and not buffer[at:].strip():
            yield from _rows_in(value)
        else:
            yield value
        is_first = False


def _rows_in(whole: Any) -> list[Any]:
    """A file may be a single object. It then holds the rows, as in {"data": [...]}, or it holds the columns."""
    if not isinstance(whole, dict) or not whole:
        return [whole]
    if rows := _rows_of_columns(whole):
        return rows
    lists = {key: item for key, item in _flat(whole).items() if isinstance(item, list)}
    arrays = {key: item for key, item in lists.items() if item and isinstance(item[0], dict)}
    named = [item for key, item in (arrays or lists).items() if key.rpartition(".")[2].lower() in _ROWS_KEYS]
    if len(named) == 1:
        return named[0]
    if len(arrays) == 1:
        [rows] = arrays.values()
        if len(whole) == 1 or len(rows) >= 10:
            return rows
    return [whole]


def _rows_of_columns(whole: dict[str, Any]) -> list[Any]:
    """Read {"x": [1, 2]}, and what pandas writes: {"x": {"0": 1, "1": 2}}, or {"columns": [...], "data": [[...]]}."""
    names = whole.get("columns")
    data = whole.get("data")
    if isinstance(names, list) and isinstance(data, list):
        fits = all(isinstance(row, list) and len(row) == len(names) for row in data)
        return [dict(zip(map(str, names), row, strict=True)) for row in data] if fits else []
    first = next(iter(whole.values()))
    if all(isinstance(column, dict) and column.keys() == first.keys() for column in whole.values()):
        numbered = all(map(str.isdigit, first)) and not any(isinstance(cell, dict) for cell in first.values())
        by_column = numbered and not all(map(str.isdigit, whole))
        return [{name: column[row] for name, column in whole.items()} for row in first] if by_column else []
    if all(isinstance(column, list) and len(column) == len(first) for column in whole.values()):
        plain = not any(isinstance(cell, dict | list) for cell in first)
        return [dict(zip(whole, row, strict=True)) for row in zip(*whole.values(), strict=True)] if plain else []
    return []


def _flat(row: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in row.items():
        if isinstance(value, dict):
            flat.update(_flat(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat


class JsonSource(RowSource):
    """Arrow parses flat objects in which each key keeps one type, and Python parses all others.

    A key that first comes in a late row is a column like any other, so the file is then read again.
    """

    def __init__(self, text: TextFile, context: Context) -> None:
        sample = [record for _, record in islice(_rows_of(text), _SAMPLE_ROWS)]
        if not sample and not any(line.strip() for line in text.lines()):
            raise DataError(f"{text.file.name} is empty. For a batch with no rows, write [].")
        if not any(sample) and (sample or context.labelled):
            raise DataError(f"{text.file.name} has no rows. {_SHAPE}")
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
        self.set_sample([[text_of(record.get(key)) for key in self._keys] for record in sample])
        lists = {key for record in sample for key, value in record.items() if isinstance(value, list)}
        self.stored = {at: StoredAs.OTHER for at, key in enumerate(self._keys) if key in lists}

    def _usual(self, record: dict[str, Any]) -> dict[str, Any]:
        return {self._respelt.get(key, key): value for key, value in record.items()} if self._respelt else record

    def _rows(self) -> Iterator[ValueRow]:
        for number, record in _rows_of(self._text):
            usual = self._usual(record)
            if not self._known.issuperset(record) or len(usual) < len(record):
                self._learn_keys(record for _, record in _rows_of(self._text))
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
    table = read_json(
        pa.BufferReader(document),
        ReadOptions(use_threads=False, block_size=len(document) + 1),
        ParseOptions(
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
