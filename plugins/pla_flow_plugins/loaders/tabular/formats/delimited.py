"""A delimited text file as batches of cells. Arrow parses every size of file, a block of records at a time."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from pla_flow import Array, Context, DataError
from pla_flow.toolkit import MISSING_WORDS, Layout, row_blocks
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.layout import records
from pla_flow_plugins.loaders.tabular.layout.decoding import TextFile
from pla_flow_plugins.loaders.tabular.layout.dialect import guess_dialect
from pla_flow_plugins.loaders.tabular.layout.grid import Grid
from pla_flow_plugins.loaders.tabular.layout.non_data import NonData
from pla_flow_plugins.loaders.tabular.layout.records import Records
from pla_flow_plugins.loaders.tabular.layout.separators import BLANKS, split_lines
from pla_flow_plugins.loaders.tabular.options import GridOptions
from pla_flow_plugins.loaders.tabular.source import Batch, Cells, CellSource, LastRow, ReadAgain, Want

BLOCK_BYTES = 1 << 22
BYTES_PER_COLUMN = 1 << 13  # so that the work for each column of a wide file is spread over many rows
_WIDE = 1000  # columns
_UNIT_SEPARATOR = "\x1f"
_NULLS = sorted({form for word in MISSING_WORDS for form in (word, word.upper())} | {"NaN"})


class DelimitedSource(CellSource):
    def __init__(
        self, text: TextFile, options: GridOptions, context: Context, *, separator: str | None, quotes: bool | None
    ) -> None:
        dialect, above = guess_dialect(
            text, skip_rows=options.skip_rows, separator=separator, quotes=quotes, like=context.like
        )
        self._text = text
        self._dialect = dialect
        self._quotes_given = quotes is not None
        self._delimiter = "\t" if dialect.separator == BLANKS else dialect.separator
        if not self._delimiter.isascii():  # the parser takes only one byte
            self._delimiter = _UNIT_SEPARATOR
        # Each skipped line is split alone, so that a stray quote in it cannot affect the next line.
        skipped = (cells for line in above for _, cells in split_lines([line], dialect.separator))
        starts_are_quoted = all(line.lstrip().startswith('"') for line in dialect.lines[-5:] if line.strip())
        if starts_are_quoted and options.row_names is None:  # R puts its row names in quotes
            options = options.model_copy(update={"row_names": True})
        rows = split_lines(dialect.lines, dialect.separator, dialect.first_line, quotes=dialect.quotes)
        self._grid = grid = Grid(rows, skipped, options, context, f"{text.file.name}, line")
        shape = grid.shape
        shown = "tab" if dialect.separator == "\t" else dialect.separator
        super().__init__(
            name=text.file.name,
            header=shape.header,
            width=shape.width,
            sample=grid.sample,
            text_file=text,
            layout=Layout(separator=dialect.separator, skipped=grid.remembered),
            can_skip=True,
            read_as={"encoding": "utf_8", "separator": shown, "header": shape.header is not None},
        )

    def notes(self) -> list[str]:
        notes = [*self._grid.notes(self.last_row.line), *self._text.notes()]
        if not self._dialect.quotes and not self._quotes_given:
            notes.append("Quotes are read as text, since some enclose no cell.")
        if self._dialect.padding:
            notes.append(f"Passed over the {self._dialect.padding!r} that pads the ends of lines.")
        return notes

    def batches(self, wants: Sequence[Want], mark: str) -> Iterator[Callable[[], Batch]]:
        last = None
        for block in self._without_last_rows(self._data_records()):
            if len(block.lines):
                last = block
                yield partial(self._batch, block, tuple(wants), mark)
        self.read_as["encoding"] = self._text.encoding or "utf_8"
        self.layout = replace(self.layout, encoding=self._text.code_page)
        if last:
            self.last_row = LastRow(int(last.lines[-1]), self._cells(last.text(len(last.lines) - 1)))

    def _cells(self, record: str) -> list[str]:
        rows = split_lines(record.splitlines(keepends=True), self._delimiter, quotes=self._dialect.quotes)
        return [cell for _, cells in rows for cell in cells] or [""]

    def _data_records(self) -> Iterator[Records]:
        dialect = self._dialect
        shape = self._grid.shape
        size = min(max(BLOCK_BYTES, BYTES_PER_COLUMN * self.width), records.LONGEST_RECORD)
        chunks = self._text.chunks(size, first=max(BLOCK_BYTES // 32 + 4, BYTES_PER_COLUMN * self.width // 4))
        chunks = dialect.cleaned(chunks)
        separator = BLANKS if dialect.separator == BLANKS else self._delimiter
        if separator != dialect.separator:
            chunks = (chunk.replace(dialect.separator.encode(), separator.encode()) for chunk in chunks)
        non_data = NonData(self._grid, self._delimiter, self._cells)
        try:
            for block in records.cut(chunks, shape.header_line or shape.first_line, separator, quotes=dialect.quotes):
                dropped = non_data.among(block)
                if not self._quotes_given:
                    non_data.check_long_records(block, dropped)
                self._grid.leave_out(block.lines[dropped][:1000].tolist())
                yield block.take(np.flatnonzero(~dropped)) if dropped.any() else block
        except records.TooLong as fault:
            raise DataError(f"{self.place(fault.line)} is longer than the limit, 256 MB. Is it a table?") from None
        except records.QuoteFault as fault:
            if dialect.separator == "\t" and not self._quotes_given:
                dialect.quotes = False
                raise ReadAgain from None
            raise DataError(
                f'{self.place(fault.line)}: a quote (") opens a cell and none closes it. Close or remove it. '
                "If quotes are just text in this file, set `quotes: false`."
            ) from None
        non_data.check_whole_file()

    def _without_last_rows(self, blocks: Iterator[Records]) -> Iterator[Records]:
        from_end = self._grid.options.skipped_from_end
        reach = -min(from_end, default=0)
        held: deque[Records] = deque()  # blocks wait here while they may hold some of the last rows
        for block in blocks:
            held.append(block)
            while held and sum(len(later.lines) for later in list(held)[1:]) >= reach:
                yield held.popleft()
        left = sum(len(block.lines) for block in held)
        for block in held:
            dropped = np.isin(np.arange(len(block.lines)) - left, from_end)
            for at in np.flatnonzero(dropped).tolist():
                self._grid.remember(self._cells(block.text(at)), always=True)
            left -= len(block.lines)
            yield block.take(np.flatnonzero(~dropped))

    def _batch(self, block: Records, wants: Sequence[Want], mark: str) -> Batch:
        used = {at: want for at, want in enumerate(wants) if want != Want.NOTHING}
        direct = {at for at, want in used.items() if want == Want.FRACTIONS}
        whole = {at for at, want in used.items() if want == Want.WHOLE_NUMBERS}
        if whole and _has_leading_zeros(block.data, self._delimiter):
            whole.clear()
        # Whole numbers are parsed as integers. As a float, a late `1.000` would be read as 1, though it may be 1000.
        parsed_as = dict.fromkeys(direct, pa.float64()) | dict.fromkeys(whole, pa.int64())
        for typed in (direct | whole, direct, set()):
            types = {at: parsed_as[at] if at in typed else pa.string() for at in used}
            try:
                columns = self._parsed(block, types, mark)
                break
            except pa.ArrowInvalid:  # some cell needs a closer look
                if not typed:
                    raise
        cells = [Cells(columns.get(at)) for at in range(len(wants))]
        for at in typed:
            floats = columns[at] if at in direct else columns[at].cast(pa.float64(), safe=False)
            cells[at] = Cells(None, arrow.as_numpy(floats, np.float64, np.nan))
        return Batch(block.lines, cells)

    def _parsed(self, block: Records, types: dict[int, Any], mark: str, length: int = 0) -> dict[int, Any]:
        """Give the columns. Rows may differ in length, by empty cells at their ends."""
        shape = self._grid.shape
        others: defaultdict[int, list[int]] = defaultdict(list)  # the rows of each other length
        length = length or shape.row_length
        if length < shape.named_width:
            raise self._grid.wrong_width(block.lines[0], self._cells(block.text(0)))

        def set_aside(row: Any) -> str:
            others[row.actual_columns].append(row.number - 1)
            return "skip"

        beyond = range(shape.width, length)
        wanted = types | dict.fromkeys(beyond, pa.string())
        names = [str(at) for at in wanted]
        table = arrow.read_block(
            block.data,
            length,
            csv.ParseOptions(
                delimiter=self._delimiter,
                quote_char='"' if self._dialect.quotes else False,
                newlines_in_values=True,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=dict(zip(names, wanted.values(), strict=True)),
                null_values=_nulls_for(block.data, len(wanted)),
                decimal_point=mark,
                include_columns=names,
                include_missing_columns=True,
            ),
        )
        columns = dict(zip(wanted, map(arrow.whole, table.columns), strict=True))
        usual = np.delete(np.arange(len(block.lines)), [at for rows in others.values() for at in rows])
        assert len(usual) == len(table), "the parser and the cutting into records disagree"
        for at in beyond:
            if (filled := arrow.as_bools(pc.match_substring_regex(columns.pop(at), r"\S"))).any():
                row = usual[filled.argmax()]
                raise self._grid.wrong_width(block.lines[row], self._cells(block.text(row)))
        if not others:
            return columns
        parts = [self._parsed(block.take(np.array(rows)), types, mark, other) for other, rows in others.items()]
        order = arrow.as_arrow(np.argsort(np.concatenate([usual, *others.values()])))
        return {at: pa.concat_arrays([columns[at], *(part[at] for part in parts)]).take(order) for at in types}


def _nulls_for(data: bytes, columns: int) -> list[str]:
    """The parser indexes these words for each column, which is slow. A wide file gets only those that it may hold."""
    if columns < _WIDE:
        return _NULLS
    absent = {letter for letter in set("".join(_NULLS)) if letter.encode() not in data}
    return [word for word in _NULLS if absent.isdisjoint(word)]


def _has_leading_zeros(data: bytes, delimiter: str) -> bool:
    """Whether some cell may be a code such as 007, or 0x1F, which the parser would take for 31."""
    array = np.frombuffer(data, np.uint8)

    def has_one(part: Array) -> bool:
        before, after = part[:-2], part[2:]
        at_start = (before == ord(delimiter)) | (before <= ord('"'))  # or after a line end, a blank or a quote
        is_digit = after - ord("0") < 10  # a byte below "0" overflows to a large number
        goes_on = is_digit | (after == ord("x")) | (after == ord("X"))
        return bool((at_start & (part[1:-1] == ord("0")) & goes_on).any())

    parts = (array[rows.start : rows.stop + 2] for rows in row_blocks(len(array), 1, 1 << 17))
    return (data[:1] == b"0" and data[1:2].isalnum()) or any(map(has_one, parts))
