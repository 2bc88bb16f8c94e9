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
_LONGEST_OBJECT = 1 << 26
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
        if not sample and context.labelled:
            raise DataError(f"{file.name} has no rows. {_SHAPE}")
        return RecordSource(file.name, lambda: _rows(text), sample, context.like if not sample else None)


def _rows(text: TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Give each object's number and its flat values. Only one chunk of the text is held at a time."""
    decode, name = json.JSONDecoder().raw_decode, text.file.name
    chunks = map(bytes.decode, text.chunks(1 << 22))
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
        for row in _rows_in(value, is_whole_file=not number and not in_array):
            number += 1
            if not isinstance(row, dict):
                raise DataError(f"{name}, row {number} is not an object. {_SHAPE}")
            yield number, _flat(row) if dict in map(type, row.values()) else row


def _rows_in(value: Any, *, is_whole_file: bool) -> list[Any]:
    """A file may be one object that holds the array of rows, as in {"data": [...]}."""
    if is_whole_file and isinstance(value, dict):
        arrays = [item for item in value.values() if isinstance(item, list) and item and isinstance(item[0], dict)]
        if len(arrays) == 1 and (len(value) == 1 or len(arrays[0]) >= 10):
            return arrays[0]
    return [value]


def _flat(row: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in row.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
