import re
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field, field_validator

from pla_flow import Context, DataError, Schema
from pla_flow_plugins.loaders.tabular.grid import GridLoader
from pla_flow_plugins.loaders.tabular.loader import shown
from pla_flow_plugins.loaders.tabular.numbers import read_number
from pla_flow_plugins.loaders.tabular.separators import BLANKS, choose_separator, split_lines
from pla_flow_plugins.loaders.tabular.table import Cells
from pla_flow_plugins.loaders.tabular.text_file import Encoding, open_text

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"} | dict.fromkeys(
    (" ", "space", "whitespace", "\\s+", BLANKS), BLANKS
)
_BULK_FROM_BYTES = 1 << 22  # below this, importing pandas takes longer than it saves


class Csv(GridLoader, name="csv"):
    """Any delimited text. It works out the encoding, separator, decimal mark and header.

    Columns go by name or 0-based position. Row numbers, ids, dates and free text are left out unless
    `features` names them. `plaflow inspect FILE` shows how a file is read.
    """

    format_options: ClassVar[tuple[str, ...]] = (*GridLoader.format_options, "separator", "encoding")

    separator: str | None = Field(None, description="One character, `tab`, or `blanks` for runs of them.")
    encoding: Encoding = None

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        separator = _SEPARATOR_NAMES.get(separator or "", separator)
        if separator not in (None, BLANKS) and (len(separator or "") != 1 or separator in '"\r\n'):
            raise ValueError("expected one character, `tab` or `blanks`")
        return separator

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        return 0.1

    def read(self, context: Context) -> Cells:
        with open_text(self.path, self.encoding) as (file, encoding):
            above = list(islice(file, self.skip_rows))
            head, first = file.readlines(1 << 15) + list(islice(file, 10)), self.skip_rows + 1
            if head and re.match(r'\s*(\{\s*"|\[\s*[\[{\d-])', head[0]) and not self.separator:
                raise DataError(f"{shown(self.path)} looks like JSON or a program's array. Save its rows as CSV.")
            separator = self.separator
            if head and (told := re.fullmatch(r'"?sep=(.)"?', head[0].rstrip("\r\n"), re.IGNORECASE)):
                head, first, separator = head[1:], first + 1, separator or told[1]
            separator = separator or _separator_of_one_column(head, context.like) or choose_separator(head)
            if separator == BLANKS:
                head = [re.sub(r"^# +(?=\S)", "#", line) for line in head]
            # Each skipped line is cut by itself, so that a stray quote in it reaches no other.
            skipped = (row for at, line in enumerate(above, 1) for row in split_lines([line], separator, first=at))
            rows = chain(skipped, split_lines(chain(head, file), separator, shown(self.path), first))
            shortcut = partial(_in_bulk, self.path, encoding, separator)
            table = self.table_of(rows, shown(self.path), "line", context, shortcut=shortcut, separator=separator)
        table.read_as = {"encoding": encoding, "separator": "tab" if separator == "\t" else separator} | table.read_as
        if not encoding.startswith("utf") and not self.encoding:
            table.notes.append(f"Read as {encoding}. If its letters look wrong, set `encoding`.")
        return table


def _separator_of_one_column(head: list[str], like: Schema | None) -> str | None:
    """One number a line, for a model of one feature that was trained on decimal commas, has no separator."""
    if like and len(like.features) == 1 and like.memory.get("decimal") == ",":
        lines = [line for line in head if line.strip()]
        if all(read_number(line, ",") for line in lines[1:] or lines):
            return ";"
    return None


def _in_bulk(path: Path, *arguments: Any) -> Any:
    if path.stat().st_size < _BULK_FROM_BYTES:
        return None
    from pla_flow_plugins.loaders.tabular.bulk import read_regular

    return read_regular(path, *arguments)
