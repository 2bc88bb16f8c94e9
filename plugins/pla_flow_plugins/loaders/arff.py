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


class Arff(TableLoader, name="arff"):
    """A Weka ARFF file, dense or sparse, with columns chosen as `csv` chooses them.

    A cell must be spelt exactly as one of its declared values. Only `?` is missing. A row's `{weight}` is used.
    """

    format_options: ClassVar[tuple[str, ...]] = (*TableLoader.format_options, "encoding")
    endings: ClassVar[tuple[str, ...]] = (".arff",)

    path: Paths = Field(description=PATH_HELP, examples=["data.arff"])
    encoding: Encoding = None

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        ending, head = first_head(path)
        return 0.9 if ending == ".arff" or re.search(rb"(?im)^[^\w\n]*@relation\s", head) else 0

    def open(self, file: InputFile, context: Context) -> CellSource:
        from pla_flow_plugins.loaders.tabular.formats.arff_source import ArffSource

        return ArffSource(TextFile(file, self.encoding))
