from pathlib import Path
from typing import ClassVar

from pydantic import Field, field_validator

from pla_flow import Context
from pla_flow_plugins.loaders.tabular.files import InputFile
from pla_flow_plugins.loaders.tabular.layout.decoding import Encoding, TextFile
from pla_flow_plugins.loaders.tabular.layout.separators import BLANKS
from pla_flow_plugins.loaders.tabular.loader import TableLoader
from pla_flow_plugins.loaders.tabular.options import GridOptions
from pla_flow_plugins.loaders.tabular.source import CellSource

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"} | dict.fromkeys(
    (" ", "space", "whitespace", "\\s+", BLANKS), BLANKS
)


class Csv(TableLoader, GridOptions, name="csv"):
    """Any delimited text. It works out the encoding, separator, decimal mark and header.

    Columns go by name or 0-based position. Row numbers, ids, dates and free text are left out unless
    `features` names them. `plaflow inspect FILE` shows how a file is read.
    """

    format_options: ClassVar[tuple[str, ...]] = (*GridOptions.format_options, "separator", "quotes", "encoding")
    endings: ClassVar[tuple[str, ...]] = (".csv", ".tsv")

    separator: str | None = Field(None, description="One character, `tab`, or `blanks` for runs of them.")
    quotes: bool | None = Field(None, description='Whether " encloses a cell. If not, it is text like any other.')
    encoding: Encoding = None

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator is None:
            return None
        separator = _SEPARATOR_NAMES.get(separator, separator)
        if separator != BLANKS and (len(separator) != 1 or separator in '"\r\n'):
            raise ValueError("expected one character, `tab` or `blanks`")
        return separator

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        return 0.1

    def open(self, file: InputFile, context: Context) -> CellSource:
        from pla_flow_plugins.loaders.tabular.formats.delimited import DelimitedSource

        in_training = context.like.layout.encoding if context.like else None
        text = TextFile(file, self.encoding, in_training)
        return DelimitedSource(text, self, context, separator=self.separator, quotes=self.quotes)
