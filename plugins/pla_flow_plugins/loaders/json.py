import re
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from pla_flow import Context, DataError
from pla_flow_plugins.loaders.tabular.files import InputFile, first_head
from pla_flow_plugins.loaders.tabular.formats.json_syntax import SHAPE, rows_of
from pla_flow_plugins.loaders.tabular.layout.decoding import Encoding, TextFile
from pla_flow_plugins.loaders.tabular.loader import TableLoader
from pla_flow_plugins.loaders.tabular.options import PATH_HELP, Paths

if TYPE_CHECKING:
    from pla_flow_plugins.loaders.tabular.source import CellSource

_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
_SAMPLE_ROWS = 200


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
        from pla_flow_plugins.loaders.tabular.formats.json_source import JsonSource

        text = TextFile(file, self.encoding)
        sample = [values for _, values in islice(rows_of(text), _SAMPLE_ROWS)]
        if not sample and not any(line.strip() for line in text.lines()):
            raise DataError(f"{file.name} is empty. For a batch with no rows, write [].")
        if not any(sample) and (sample or context.labelled):
            raise DataError(f"{file.name} has no rows. {SHAPE}")
        return JsonSource(text, sample, context.like)
