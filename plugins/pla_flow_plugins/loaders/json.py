import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from pla_flow import Context, DataError
from pla_flow_plugins.loaders.tabular.decoding import Encoding, TextFile
from pla_flow_plugins.loaders.tabular.files import InputFile, first_head
from pla_flow_plugins.loaders.tabular.loader import TableLoader
from pla_flow_plugins.loaders.tabular.options import PATH_HELP, Paths

if TYPE_CHECKING:
    from pla_flow_plugins.loaders.tabular.source import CellSource

_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
_BETWEEN = re.compile(r"[\s,\x1e]*")
_CHUNK_BYTES = 1 << 22
_LONGEST_OBJECT = 1 << 26
_ROWS_KEYS = ("data", "rows", "records", "results")
_SHAPE = 'Give one object for each row, as in {"size": 3, "kind": "small"}: one to a line, or in one array.'


class Json(TableLoader, name="json"):
    """JSON with an object for each row: one to a line, or in one array. Columns are chosen as `csv` chooses them.

    The keys of an inner object become columns such as `address.city`. An absent key is a missing cell.
    """

    format_options: ClassVar[tuple[str, ...]] = (*TableLoader.format_options, "encoding")
    endings: ClassVar[tuple[str, ...]] = (".json", ".jsonl", ".ndjson")

    path: Paths = Field(description=PATH_HELP, examples=["data.jsonl"])
    encoding: Encoding = None

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        ending, head = first_head(path)
        return 0.8 if ending in cls.endings or _START.match(head) else 0

    def open(self, file: InputFile, context: Context) -> "CellSource":
        from pla_flow_plugins.loaders.tabular.record_source import RecordSource

        text = TextFile(file, self.encoding)
        sample = [values for _, values in islice(_rows(text), 200)]
        if not sample and not any(chunk.strip() for chunk in text.chunks(_CHUNK_BYTES)):
            raise DataError(f"{file.name} is empty. For a batch with no rows, write [].")
        if not any(sample) and (sample or context.labelled):
            raise DataError(f"{file.name} has no rows. {_SHAPE}")
        return RecordSource(file.name, lambda: _rows(text), sample, context.like if not sample else None)


def _rows(text: TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Give each object's number and its flat values. Only one chunk of the text is held at a time."""
    decode, name = json.JSONDecoder().raw_decode, text.file.name
    chunks = map(bytes.decode, text.chunks(_CHUNK_BYTES))
    buffer, at, line, number, in_array = "", 0, 1, 0, False
    while True:
        at = _BETWEEN.match(buffer, at).end()  # type: ignore[union-attr]
        if at < len(buffer) and buffer[at] == ("]" if in_array else "["):
            at, in_array = at + 1, not in_array
            continue
        try:
            value, at = decode(buffer, at)
        except (ValueError, RecursionError) as error:
            if len(buffer) - at < _LONGEST_OBJECT and (more := next(chunks, None)) is not None:
                line, buffer, at = line + buffer.count("\n", 0, at), buffer[at:] + more, 0
                continue
            if at == len(buffer) and not in_array:
                return
            place = line + buffer.count("\n", 0, getattr(error, "pos", at))
            cause = getattr(error, "msg", error)
            raise DataError(f"{name}, line {place}: this is not valid JSON, or is cut short ({cause}).") from error
        for row in _rows_in(value) if not (number or in_array or buffer[at:].strip()) else [value]:
            number += 1
            if not isinstance(row, dict):
                raise DataError(f"{name}, row {number} is not an object. {_SHAPE}")
            yield number, _flat(row) if dict in map(type, row.values()) else row


def _rows_in(whole: Any) -> list[Any]:
    """A file may be one object that holds the array of rows, as in {"data": [...]}, or the columns."""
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
    names, data, first = whole.get("columns"), whole.get("data"), next(iter(whole.values()))
    if isinstance(names, list) and isinstance(data, list):
        fits = all(isinstance(row, list) and len(row) == len(names) for row in data)
        return [dict(zip(map(str, names), row, strict=True)) for row in data] if fits else []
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
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
