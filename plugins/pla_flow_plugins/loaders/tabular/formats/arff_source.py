"""An ARFF file as batches of cells. Arrow parses a block of plain rows. Other blocks are read line by line."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from pla_flow.toolkit import text_of
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.formats import arff_syntax as syntax
from pla_flow_plugins.loaders.tabular.formats.row_source import ValueRow, batch_of
from pla_flow_plugins.loaders.tabular.layout import records
from pla_flow_plugins.loaders.tabular.layout.decoding import TextFile
from pla_flow_plugins.loaders.tabular.layout.records import Records
from pla_flow_plugins.loaders.tabular.source import Batch, Cells, CellSource, Stored, Want

BLOCK_BYTES = 1 << 20
_SAMPLE_ROWS = 24
_WEIGHT = "(row weight)"
_STORED = {"nominal": Stored.CATEGORIES, "string": Stored.TEXT, "date": Stored.DATES}
_BARE = r"^[\w.+-]+$"  # a cell with no quotes, padding or comment


class _NotPlain(Exception):
    """Some row has more than plain values and commas, so Arrow cannot parse the block."""


class ArffSource(CellSource):
    def __init__(self, text: TextFile) -> None:
        self.name = text.file.name
        self._text = text
        lines = syntax.statements(enumerate(text.lines(), 1))
        self._attributes, self._data_line = syntax.read_header(lines, self.name)
        sample = [list(map(text_of, values)) for _, values in self._rows(islice(lines, _SAMPLE_ROWS))]
        for at, attribute in self._dates():
            for row in sample:
                row[at] = attribute.iso_date(row[at])
        names = [attribute.name for attribute in self._attributes]
        weight_column = None
        if self._has_weights():
            weight_column = len(names)
            names.append(_WEIGHT)
        super().__init__(
            name=self.name,
            header=names,
            width=len(names),
            sample=sample,
            stored={at: _STORED.get(attribute.kind, Stored.NUMBERS) for at, attribute in enumerate(self._attributes)},
            decimal=".",
            weight_column=weight_column,
            read_as={"encoding": text.encoding or "utf_8"},
        )

    def share_read(self) -> float:
        return self._text.share_read

    def batches(self, wants: Sequence[Want], mark: str) -> Iterator[Callable[[], Batch]]:
        for block in self._blocks():
            if next(_statements(block), None):
                yield partial(self._batch, block, tuple(wants), mark)

    def _blocks(self) -> Iterator[Records]:
        return records.cut(self._text.chunks(BLOCK_BYTES), self._data_line + 1, ",", quotes=False)

    def _has_weights(self) -> bool:
        with_braces = (block for block in self._blocks() if b"{" in block.data)
        return any(syntax.has_weight(line) for block in with_braces for _, line in _statements(block))

    def _rows(self, lines: Iterator[tuple[int, str]]) -> list[ValueRow]:
        return [(number, syntax.read_row(line, self._attributes, self.place(number))) for number, line in lines]

    def _dates(self) -> list[tuple[int, syntax.Attribute]]:
        return [(at, attribute) for at, attribute in enumerate(self._attributes) if attribute.date_format]

    def _batch(self, block: Records, wants: Sequence[Want], mark: str) -> Batch:
        batch = self._parsed(block, wants, mark)
        for at, attribute in self._dates():
            if wants[at] == Want.TEXT:
                indices, different = arrow.coded(batch.columns[at].text)
                dates = arrow.from_texts(list(map(attribute.iso_date, different.to_pylist())))
                batch.columns[at] = Cells(dates.take(arrow.as_arrow(indices)))
        return batch

    def _parsed(self, block: Records, wants: Sequence[Want], mark: str) -> Batch:
        if self.weight_column is None and mark == ".":
            try:
                return self._plain_batch(block, wants)
            except (_NotPlain, pa.ArrowInvalid):
                pass  # the grammar reads it, or names the line that is wrong
        return batch_of(self._rows(_statements(block)), wants)

    def _plain_batch(self, block: Records, wants: Sequence[Want]) -> Batch:
        first_bytes = np.frombuffer(block.data, np.uint8)[block.offsets[:-1]]
        if (is_no_row := np.isin(first_bytes, list(b"%\r\n"))).any():
            block = block.take(np.flatnonzero(~is_no_row))
        types = {
            str(at): pa.float64() if self._parses_itself(at, want) else pa.string() for at, want in enumerate(wants)
        }
        table = csv.read_csv(
            pa.BufferReader(block.data),
            csv.ReadOptions(use_threads=False, block_size=len(block.data) + 1, column_names=list(types)),
            csv.ParseOptions(quote_char=False),
            csv.ConvertOptions(column_types=types, null_values=[syntax.MISSING, f" {syntax.MISSING}"]),
        )
        columns = []
        for column, attribute in zip(map(arrow.whole, table.columns), self._attributes, strict=True):
            if pa.types.is_floating(column.type):
                columns.append(Cells(None, arrow.as_numpy(column, np.float64, np.nan)))
            else:
                columns.append(Cells(_values(column, attribute)))
        return Batch(block.lines, columns)

    def _parses_itself(self, at: int, want: Want) -> bool:
        return self.stored[at] == Stored.NUMBERS and want in (Want.WHOLE_NUMBERS, Want.FRACTIONS)


def _statements(block: Records) -> Iterator[tuple[int, str]]:
    return syntax.statements((int(number), block.text(at)) for at, number in enumerate(block.lines))


def _values(cells: arrow.Strings, attribute: syntax.Attribute) -> arrow.Strings:
    """Give the cells' values. The grammar reads each different cell only once."""
    if not attribute.values and arrow.as_bools(pc.match_substring_regex(cells, _BARE)).all():
        return cells
    indices, different = arrow.coded(cells)
    values = []
    for cell in different.to_pylist():
        token = syntax.only_token(cell)
        if token is None or not attribute.allows(value := syntax.value_of(token)):
            raise _NotPlain
        values.append(value or "")
    return arrow.from_texts(values).take(arrow.as_arrow(indices))
