import datetime
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from pla_flow import Context, DataError, PlaflowError
from pla_flow.toolkit import listing, normalised
from pla_flow_plugins.loaders.tabular.grid import GridLoader
from pla_flow_plugins.loaders.tabular.header import trimmed
from pla_flow_plugins.loaders.tabular.loader import shown
from pla_flow_plugins.loaders.tabular.numbers import EXACT_SUFFIX, is_number
from pla_flow_plugins.loaders.tabular.separators import Row
from pla_flow_plugins.loaders.tabular.table import Cells

_MOST_UNPACKED_BYTES = 2 << 30


class Excel(GridLoader, name="excel"):
    """A sheet of an .xlsx workbook, read as `csv` reads text. Formulas give their saved values."""

    format_options: ClassVar[tuple[str, ...]] = (*GridLoader.format_options, "sheet")

    path: Path = Field(description="The workbook.", examples=["data.xlsx"])
    sheet: int | str | None = Field(None, description="By name or 0-based position. Default: the first with a table.")

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> float:
        packed = head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
        return 0.9 if path.suffix.lower() in (".xlsx", ".xlsm") or (packed and path.suffix.lower() != ".npz") else 0

    def read(self, context: Context) -> Cells:
        import openpyxl

        name = shown(self.path)
        with self.path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            try:
                if (size := sum(part.file_size for part in zipfile.ZipFile(file).infolist())) > _MOST_UNPACKED_BYTES:
                    raise DataError(f"{name} unpacks to {size / 1e9:.1f} GB, and the limit is 2 GB. Save it as CSV.")
                sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
                sheet = self._choose(sheets, name)
                table = self.table_of(_rows(sheet), name, "row", context, separator=";")
            except PlaflowError:
                raise
            except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
                raise DataError(
                    f"{name} cannot be read as a workbook ({error}). Save it as .xlsx with no password, or as CSV."
                ) from error
        table.read_as["sheet"] = sheet.title
        if others := [other.title for other in sheets if other is not sheet and self.sheet is None]:
            table.notes.append(f"Read the sheet {sheet.title!r}, not {listing(map(repr, others))}: `sheet` chooses.")
        return table

    def _choose(self, sheets: list[Any], name: str) -> Any:
        if self.sheet is None:
            visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
            sizes = list(map(_likeness_to_data, visible))
            return next(sheet for sheet, size in zip(visible, sizes, strict=True) if size >= max(sizes) / 2)
        if named := [sheet for sheet in sheets if normalised(sheet.title) == normalised(str(self.sheet))]:
            return named[0]
        if isinstance(self.sheet, int) and 0 <= self.sheet < len(sheets):
            return sheets[self.sheet]
        raise DataError(f"{name} has no sheet {self.sheet!r}. Its sheets are {listing(s.title for s in sheets)}.")


def _likeness_to_data(sheet: Any) -> float:
    """Count the first rows that have several cells. Notes and lists of variables seldom have numbers."""
    rows = [cells for _, cells in islice(_rows(sheet), 40) if sum(map(bool, cells)) > 1]
    return sum(1 if any(map(is_number, cells)) else 0.2 for cells in rows)


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state the size wrongly, which would cut the table
    rows = ((number, list(map(_text, cells))) for number, cells in enumerate(sheet.iter_rows(), 1))
    head = list(islice(rows, 200))
    width = max((trimmed(cells) for _, cells in head), default=0)
    for part in (head, rows):
        for number, cells in part:
            yield number, cells[: max(width, trimmed(cells))] + [""] * (width - len(cells))


def _text(cell: Any) -> str:
    value = cell.value
    if type(value) in (int, float) and cell.has_style and cell.number_format.endswith("%"):
        return f"{100 * value:.14e}%"  # as the sheet shows it, and as it would be saved as text
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        return text + EXACT_SUFFIX if "." in text and "e" not in text else text
    return "" if value is None else value.isoformat() if isinstance(value, datetime.date) else str(value)
