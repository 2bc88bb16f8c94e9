"""The sheets of .xlsx and .xls workbooks, and one of them as a table."""

import datetime
import re
import warnings
import zipfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from io import BytesIO, StringIO
from itertools import count, islice
from typing import Any, NamedTuple

from pla_flow import Context, DataError, PlaflowError
from pla_flow.toolkit import Layout, counted, is_bare_number, listing, normalised, text_of
from pla_flow_plugins.loaders.tabular.files import InputFile
from pla_flow_plugins.loaders.tabular.formats.row_source import RowSource, ValueRow
from pla_flow_plugins.loaders.tabular.layout.grid import SAMPLE_ROWS, Grid
from pla_flow_plugins.loaders.tabular.layout.header import trimmed
from pla_flow_plugins.loaders.tabular.layout.other_formats import NEW_WORKBOOK, OLD_WORKBOOK, refuse_by_signature
from pla_flow_plugins.loaders.tabular.layout.separators import Row
from pla_flow_plugins.loaders.tabular.options import GridOptions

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


def _sheets_of(file: InputFile) -> list[Sheet]:
    with file.open() as stream:
        content = bytes(stream.read())
    if not content:
        raise DataError(f"{file.name} is empty")
    if not content.startswith((NEW_WORKBOOK, OLD_WORKBOOK)):
        refuse_by_signature(file.name, content)
    with _reading(file.name):
        return _old_sheets(content) if content.startswith(OLD_WORKBOOK) else _new_sheets(content, file.name)


@contextmanager
def _reading(name: str) -> Iterator[None]:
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
        return held if held is None or type(held) is str else _cell_value(held, cell.number_format)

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
            return _cell_value(bool(cell.value), "")
        if cell.ctype not in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return cell.value
        number_format = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
        if _ELAPSED.search(number_format):
            return datetime.timedelta(days=cell.value) / _HOUR
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return _cell_value(moment if cell.value >= 1 else moment.time(), number_format)
        return _cell_value(cell.value, number_format)

    def rows(sheet: Any) -> Iterator[list[Any]]:
        return (list(map(value, cells)) for cells in sheet.get_rows())

    def extras(sheet: Any) -> Extras:
        hidden = sorted(row + 1 for row, info in sheet.rowinfo_map.items() if info.hidden)
        return Extras([Area(top, below - 1, left) for top, below, left, _ in sheet.merged_cells], set(), hidden)

    return [Sheet(s.name, not s.visibility, partial(rows, s), partial(extras, s)) for s in book.sheets()]


def _cell_value(value: Any, number_format: str) -> Any:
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


class SheetSource(RowSource):
    def __init__(self, file: InputFile, wanted: int | str | None, options: GridOptions, context: Context) -> None:
        self.name = name = file.name
        sheets = _sheets_of(file)
        self._sheet = sheet = _chosen(sheets, wanted, name)
        self._notes = notes = list[str]()
        if wanted is None and (others := [repr(other.title) for other in sheets if other is not sheet]):
            notes.append(f"Read the sheet {sheet.title!r}, not {listing(others)}. Set `sheet` to read another.")
        with _reading(name):
            extras = sheet.extras()
        self._merged = extras.merged
        first = self._first_rows(SAMPLE_ROWS + options.skip_rows)
        above = [cells for line, cells in first if line <= options.skip_rows]
        self._grid = grid = Grid(first[len(above) :], above, options, context, f"{name}, row")
        shape = grid.shape
        hidden = [line for line in extras.hidden if line >= shape.first_line and line not in options.skip_lines]
        if hidden:
            notes.append(
                f"Also read {counted(len(hidden), 'row')} that the sheet hides, as a filter does: row "
                f"{listing(hidden, 5)}. To leave hidden rows out, copy the visible rows to a new sheet."
            )
        unsaved: dict[int, int] = {}
        for row, column in sorted(extras.unsaved):
            if row + 1 >= shape.first_line and row + 1 not in options.skip_lines:
                unsaved.setdefault(column, row + 1)
        super().__init__(
            name=name,
            header=shape.header,
            width=shape.width,
            sample=grid.sample,
            unit="row",
            layout=Layout(skipped=grid.remembered),
            can_skip=True,
            unsaved=unsaved,
            read_as={"header": shape.header is not None, "sheet": sheet.title},
            rows=self._data_rows,
        )

    def _first_rows(self, most: int) -> list[Row]:
        """Give the first rows that are not empty, as text, padded to one width."""
        rows = ((line, list(map(text_of, values))) for line, values in self._all_rows(()))
        first = list(islice(((line, cells) for line, cells in rows if any(cells)), most))
        width = max((trimmed(cells) for _, cells in first), default=0)
        return [(line, (cells + [""] * width)[:width]) for line, cells in first]

    def notes(self) -> list[str]:
        return [*self._grid.notes(self.last_row.line), *self._notes]

    def _all_rows(self, merged: Sequence[Area]) -> Iterator[tuple[int, list[Any]]]:
        """A value that is merged downwards stands in each of its rows."""
        starting: dict[int, list[Area]] = {}
        for area in merged:
            starting.setdefault(area.top, []).append(area)
        open_areas: dict[int, tuple[int, Any]] = {}  # by column: its last row and its value
        rows = self._sheet.rows()
        for number in count():
            with _reading(self.name):
                if (values := next(rows, None)) is None:
                    return
            for area in starting.get(number, ()):
                value = values[area.left] if area.left < len(values) else None
                open_areas[area.left] = (area.bottom, value)
            for column, (last, value) in open_areas.items():
                if number <= last:
                    values += [None] * (column + 1 - len(values))
                    values[column] = value
            yield number + 1, values

    def _data_rows(self) -> Iterator[ValueRow]:
        grid = self._grid
        shape = grid.shape
        from_end = grid.options.skipped_from_end
        reach = -min(from_end, default=0)
        held: deque[ValueRow] = deque()  # rows wait here until it is known that they are not among the last
        for line, values in self._all_rows([area for area in self._merged if area.top + 1 >= shape.first_line]):
            if line < shape.first_line:
                continue
            cells = list(map(text_of, values)) + [""] * (shape.width - len(values))
            if line in grid.options.skip_lines:
                grid.remember(cells)
            if (
                line in grid.unwanted_lines
                or not trimmed(cells)
                or grid.repeats_heading(line, cells)
                or grid.is_comment(cells)
                or grid.was_skipped(cells)
            ):
                grid.leave_out([line])
                continue
            held.append((line, values))
            if len(held) > reach:
                yield self._checked(held.popleft())
        for at, row in enumerate(held, -len(held)):
            if at in from_end:
                grid.remember(list(map(text_of, row[1])), always=True)
            else:
                yield self._checked(row)

    def _checked(self, row: ValueRow) -> ValueRow:
        line, values = row
        if any(text_of(value).strip() for value in values[self.width :]):
            raise self._grid.wrong_width(line, list(map(text_of, values)))
        return row


def _chosen(sheets: list[Sheet], wanted: int | str | None, name: str) -> Sheet:
    if wanted is None:
        visible = [sheet for sheet in sheets if sheet.visible] or sheets
        if len(visible) == 1:
            return visible[0]
        sizes = list(map(_likeness_to_data, visible))
        return next(sheet for sheet, size in zip(visible, sizes, strict=True) if size >= max(sizes) / 2)
    if named := [sheet for sheet in sheets if normalised(sheet.title) == normalised(str(wanted))]:
        return named[0]
    if isinstance(wanted, int) and 0 <= wanted < len(sheets):
        return sheets[wanted]
    raise DataError(f"{name} has no sheet {wanted!r}. Its sheets are {listing(sheet.title for sheet in sheets)}.")


def _likeness_to_data(sheet: Sheet) -> float:
    """Count the first rows that have several cells. A row with no number counts less, since it may be a note."""
    rows = [[value for value in values if value not in (None, "")] for values in islice(sheet.rows(), 40)]
    return sum(1 if any(is_bare_number(str(value)) for value in row) else 0.2 for row in rows if len(row) > 1)
