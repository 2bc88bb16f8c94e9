import re
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from pla_flow import Context
from pla_flow_plugins.loaders.tabular.files import InputFile, first_head
from pla_flow_plugins.loaders.tabular.layout.decoding import Encoding, TextFile
from pla_flow_plugins.loaders.tabular.loader import TableLoader
from pla_flow_plugins.loaders.tabular.options import PATH_HELP, Paths
from pla_flow_plugins.loaders.tabular.source import CellSource

_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')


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

    def open(self, file: InputFile, context: Context) -> CellSource:
        from pla_flow_plugins.loaders.tabular.formats.json_source import JsonSource

        return JsonSource(TextFile(file, self.encoding), context)
