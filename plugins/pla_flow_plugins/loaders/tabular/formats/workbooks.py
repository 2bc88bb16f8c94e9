"""The sheets of .xlsx and .xls workbooks, as rows of numbers and text."""

import datetime
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from io import BytesIO, StringIO
from typing import Any, NamedTuple

from pla_flow import DataError, PlaflowError
from pla_flow_plugins.loaders.tabular.files import InputFile
from pla_flow_plugins.loaders.tabular.layout.other_formats import refuse_by_signature

NEW_WORKBOOK, OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

_MOST_UNPACKED_BYTES = 2 << 30
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNSAVED = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><(?:\w+:)?f[ >][^<]*(?:</(?:\w+:)?f>)?'
    rb"(?:<(?:\w+:)?v ?/>|<v></v>)?</(?:\w+:)?c>"
)
_HIDDEN = re.compile(rb'<(?:\w+:)?row (?=[^>]*hidden="(?:1|true)")(?:[^>]* )?r="(\d+)"')
_LITERALS = re.compile(r'"[^"]*"|\\.|_.|\[[^\]]*\]')

_ELAPSED = re.compile(r"\[(h+|m+|s+)\]|^m+:s", re.IGNORECASE)  # [h]:mm or mm:ss. A plain h:mm is a time of day.
_HOUR = datetime.timedelta(hours=1)


class Area(NamedTuple):
    """Merged cells, by their first and last row and their first column, from 0."""

    top: int
    bottom: int
    left: int


class Extras(NamedTuple):
    merged: list[Area]
    unsaved: set[tuple[int, int]]  # the row and column of each formula with no saved value
    hidden: list[int]  # the hidden rows, from 1


@dataclass(frozen=True)
class Sheet:
    title: str
    visible: bool
    rows: Callable[[], Iterator[list[Any]]]
    extras: Callable[[], Extras]


def sheets_of(file: InputFile) -> list[Sheet]:
    with file.open() as stream:
        content = bytes(stream.read())
    if not content:
        raise DataError(f"{file.name} is empty")
    if not content.startswith((NEW_WORKBOOK, OLD_WORKBOOK)):
        refuse_by_signature(file.name, content)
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
            yield list(map(value, cells))

    def value(cell: Any) -> Any:
        held = cell.value
        return held if held is None or type(held) is str else _value(held, cell.number_format)

    def area(reference: bytes) -> Area:
        left, top, _, bottom = (int(edge or 1) - 1 for edge in range_boundaries(reference.decode()))
        return Area(top, bottom, left)

    def extras(sheet: Any) -> Extras:
        """openpyxl gives these only if it loads every cell at once, which takes far more memory."""
        with sheet._get_source() as stream:
            xml = stream.read()
        # The searches are slow, and most sheets need none of them.
        merged = _MERGED.findall(xml) if b"mergeCell" in xml else []
        unsaved = _UNSAVED.findall(xml) if b"<f" in xml or b":f" in xml else []
        hidden = _HIDDEN.findall(xml) if b'hidden="1' in xml or b'hidden="t' in xml else []
        formulas = {(cell.top, cell.left) for cell in map(area, unsaved)}
        return Extras(list(map(area, merged)), formulas, list(map(int, hidden)))

    sheets: Any = openpyxl.load_workbook(BytesIO(content), read_only=True, data_only=True).worksheets
    return [Sheet(s.title, s.sheet_state == "visible", partial(rows, s), partial(extras, s)) for s in sheets]


def _old_sheets(content: bytes) -> list[Sheet]:
    import xlrd

    book = xlrd.open_workbook(file_contents=content, formatting_info=True, logfile=StringIO())

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return _value(bool(cell.value), "")
        if cell.ctype not in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return cell.value
        number_format = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
        if _ELAPSED.search(number_format):
            return datetime.timedelta(days=cell.value) / _HOUR
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return _value(moment if cell.value >= 1 else moment.time(), number_format)
        return _value(cell.value, number_format)

    def rows(sheet: Any) -> Iterator[list[Any]]:
        return (list(map(value, cells)) for cells in sheet.get_rows())

    def extras(sheet: Any) -> Extras:
        hidden = sorted(row + 1 for row, info in sheet.rowinfo_map.items() if info.hidden)
        return Extras([Area(top, below - 1, left) for top, below, left, _ in sheet.merged_cells], set(), hidden)

    return [Sheet(s.name, not s.visibility, partial(rows, s), partial(extras, s)) for s in book.sheets()]


def _value(value: Any, number_format: str) -> Any:
    if type(value) in (int, float):
        return _as_shown(value, number_format)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.timedelta):
        return value / _HOUR
    if isinstance(value, datetime.time) and _ELAPSED.search(number_format):
        return (datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min) / _HOUR
    if isinstance(value, datetime.datetime) and "h" not in _LITERALS.sub("", number_format).lower():
        return str(value).removesuffix(" 00:00:00")
    return str(value) if isinstance(value, datetime.date | datetime.time) else value


def _as_shown(number: float, number_format: str) -> float | str:
    """Give a percentage or a code as the sheet shows it, since a CSV export has it so too."""
    if factor := _percent_factor(number_format):
        return f"{factor * number:.14e}%"
    if len(number_format) > 2 and not number_format.strip("0") and number == int(number) >= 0:
        return str(int(number)).zfill(len(number_format))  # a code, shown with its leading zeros
    return number


@cache
def _percent_factor(number_format: str) -> int:
    """A % in a format multiplies by 100, unless it is quoted or escaped. Give 0 if there is no %."""
    positive = number_format.partition(";")[0]
    if "%" in _LITERALS.sub("", positive):
        return 100
    return 1 if re.search(r'\\%|"\s*%"', positive) else 0
