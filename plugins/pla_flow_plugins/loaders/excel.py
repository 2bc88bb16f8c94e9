from pathlib import Path
from typing import ClassVar

from pydantic import Field

from pla_flow import Context
from pla_flow_plugins.loaders.tabular.files import InputFile, first_head
from pla_flow_plugins.loaders.tabular.layout.other_formats import NEW_WORKBOOK, OLD_WORKBOOK
from pla_flow_plugins.loaders.tabular.loader import TableLoader
from pla_flow_plugins.loaders.tabular.options import PATH_HELP, GridOptions, Paths
from pla_flow_plugins.loaders.tabular.source import CellSource


class Excel(TableLoader, GridOptions, name="excel"):
    """A sheet of an .xlsx or .xls workbook, read as `csv` reads text.

    Formulas give their saved values, and a value that is merged over several rows counts on each.
    """

    format_options: ClassVar[tuple[str, ...]] = (*GridOptions.format_options, "sheet")
    endings: ClassVar[tuple[str, ...]] = (".xlsx", ".xlsm", ".xls")

    path: Paths = Field(description=PATH_HELP, examples=["data.xlsx"])
    sheet: int | str | None = Field(None, description="By name or 0-based position. Default: the first with a table.")

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        ending, head = first_head(path)
        packed = head.startswith((NEW_WORKBOOK, OLD_WORKBOOK))
        return 0.9 if ending in (".xlsx", ".xlsm") or (packed and ending != ".npz") else 0

    def open(self, file: InputFile, context: Context) -> CellSource:
        from pla_flow_plugins.loaders.tabular.formats.sheet_source import SheetSource

        return SheetSource(file, self.sheet, self, context)
