"""Finds the rows in JSON of any shape, an object at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pla_flow import DataError
from pla_flow_plugins.loaders.tabular.layout.decoding import TextFile

SHAPE = 'Give one object for each row, as in {"size": 3, "kind": "small"}: one to a line, or in one array.'

_BETWEEN = re.compile(r"[\s,\x1e]*")
_CHUNK_BYTES = 1 << 22
_LONGEST_OBJECT = 1 << 26
_ROWS_KEYS = ("data", "rows", "records", "results")


def rows_of(text: TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Give each object with its number. The keys of an inner object become keys such as `address.city`."""
    for number, row in enumerate(_objects(text), 1):
        if not isinstance(row, dict):
            raise DataError(f"{text.file.name}, row {number} is not an object. {SHAPE}")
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
