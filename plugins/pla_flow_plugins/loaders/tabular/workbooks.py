"""The sheets of .xlsx and .xls workbooks, as rows of numbers and text."""

import datetime
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from io import BytesIO, StringIO
from typing import Any, TypeAlias

from pla_flow import DataError, PlaflowError
from pla_flow_plugins.loaders.tabular.files import InputFile

# The first and last row and the first and last column of merged cells, from 0.
Area: TypeAlias = tuple[int, int, int, int]

OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"

_MOST_UNPACKED_BYTES = 2 << 30
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNSAVED = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><(?:\w+:)?f[ >][^<]*(?:</(?:\w+:)?f>)?'
    rb"(?:<(?:\w+:)?v ?/>|<v></v>)?</(?:\w+:)?c>"
)
_LITERALS = re.compile(r'"[^"]*"|\\.|_.|\[[^\]]*\]')


@dataclass(frozen=True)
class Sheet:
    title: str
    visible: bool
    rows: Callable[[], Iterator[list[Any]]]
    # Gives the merged areas, and the cells whose formulas have no saved value, each as a row and a column.
    extras: Callable[[], tuple[list[Area], set[tuple[int, int]]]]


def sheets_of(file: InputFile) -> list[Sheet]:
    with file.open() as stream:
        content = bytes(stream.read())
    with reading_workbook(file.name):
        return _old_sheets(content) if content.startswith(OLD_WORKBOOK) else _new_sheets(content, file.name)


@contextmanager
def reading_workbook(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except PlaflowError:
        raise
    except Exception as error:  # the libraries pass on whatever their zip and XML readers raise
        raise DataError(
            f"{name} cannot be read as a workbook ({error}). Save it as .xlsx with no password, or as CSV."
        ) from error


def _new_sheets(content: bytes, name: str) -> list[Sheet]:
    import zipfile

    import openpyxl
    from openpyxl.utils.cell import range_boundaries

    if (size := sum(part.file_size for part in zipfile.ZipFile(BytesIO(content)).infolist())) > _MOST_UNPACKED_BYTES:
        raise DataError(f"{name} unpacks to {size / 1e9:.1f} GB, and the limit is 2 GB. Save it as CSV.")

    def rows(sheet: Any) -> Iterator[list[Any]]:
        sheet.reset_dimensions()  # some programs state the size wrongly, which would cut the table
        for cells in sheet.iter_rows():
            yield [_value(cell.value, cell.number_format if type(cell.value) in (int, float) else "") for cell in cells]

    def area(reference: bytes) -> Area:
        left, top, right, bottom = (int(edge or 1) - 1 for edge in range_boundaries(reference.decode()))
        return top, bottom, left, right

    def extras(sheet: Any) -> tuple[list[Area], set[tuple[int, int]]]:
        """openpyxl gives neither unless it loads every cell at once, which takes many times the memory."""
        with sheet._get_source() as stream:
            xml = stream.read()
        return list(map(area, _MERGED.findall(xml))), {area(cell)[1:3] for cell in _UNSAVED.findall(xml)}

    sheets: Any = openpyxl.load_workbook(BytesIO(content), read_only=True, data_only=True).worksheets
    return [Sheet(s.title, s.sheet_state == "visible", partial(rows, s), partial(extras, s)) for s in sheets]


def _old_sheets(content: bytes) -> list[Sheet]:
    import xlrd

    book = xlrd.open_workbook(file_contents=content, formatting_info=True, logfile=StringIO())

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode).isoformat()
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_NUMBER:
            return _value(cell.value, book.format_map[book.xf_list[cell.xf_index].format_key].format_str)
        return _value(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value, "")

    def rows(sheet: Any) -> Iterator[list[Any]]:
        return (list(map(value, cells)) for cells in sheet.get_rows())

    def extras(sheet: Any) -> tuple[list[Area], set[tuple[int, int]]]:
        return [(top, bottom - 1, left, right - 1) for top, bottom, left, right in sheet.merged_cells], set()

    return [Sheet(s.name, not s.visibility, partial(rows, s), partial(extras, s)) for s in book.sheets()]


def _value(value: Any, number_format: str) -> Any:
    """A percentage is what the sheet shows, and what it would be saved as in a text file."""
    if factor := _percent_factor(number_format):
        return f"{factor * value:.14e}%"
    if len(number_format) > 2 and not number_format.strip("0") and value == int(value) >= 0:
        return str(int(value)).zfill(len(number_format))  # a code, shown with its leading zeros
    if isinstance(value, bool):
        return str(value).upper()
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else value


@cache
def _percent_factor(number_format: str) -> int:
    """A % that is quoted or escaped is only shown. Any other also multiplies by 100."""
    positive = number_format.partition(";")[0]
    return 100 if "%" in _LITERALS.sub("", positive) else int(re.search(r'\\%|"\s*%"', positive) is not None)
