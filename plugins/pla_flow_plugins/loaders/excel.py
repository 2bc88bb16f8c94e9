from itertools import islice
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from pla_flow import Context, DataError
from pla_flow.toolkit import is_bare_number, listing, normalised
from pla_flow_plugins.loaders.tabular.files import InputFile, first_head
from pla_flow_plugins.loaders.tabular.formats.workbooks import NEW_WORKBOOK, OLD_WORKBOOK, Sheet, sheets_of
from pla_flow_plugins.loaders.tabular.loader import PATH_HELP, GridOptions, Paths, TableLoader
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

        sheets = sheets_of(file)
        sheet = self._choose(sheets, file.name)
        others = [repr(other.title) for other in sheets if other is not sheet]
        notes = []
        if others and self.sheet is None:
            notes.append(f"Read the sheet {sheet.title!r}, not {listing(others)}. Set `sheet` to read another.")
        return SheetSource(file.name, sheet, self, context, notes)

    def _choose(self, sheets: list[Sheet], name: str) -> Sheet:
        if self.sheet is None:
            visible = [sheet for sheet in sheets if sheet.visible] or sheets
            if len(visible) == 1:
                return visible[0]
            sizes = list(map(_likeness_to_data, visible))
            return next(sheet for sheet, size in zip(visible, sizes, strict=True) if size >= max(sizes) / 2)
        if named := [sheet for sheet in sheets if normalised(sheet.title) == normalised(str(self.sheet))]:
            return named[0]
        if isinstance(self.sheet, int) and 0 <= self.sheet < len(sheets):
            return sheets[self.sheet]
        raise DataError(f"{name} has no sheet {self.sheet!r}. Its sheets are {listing(s.title for s in sheets)}.")


def _likeness_to_data(sheet: Sheet) -> float:
    """Count the first rows that have several cells. A row with no number counts less, since it may be a note."""
    rows = [[value for value in values if value not in (None, "")] for values in islice(sheet.rows(), 40)]
    return sum(1 if any(is_bare_number(str(value)) for value in row) else 0.2 for row in rows if len(row) > 1)
