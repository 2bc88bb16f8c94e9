"""Weka's ARFF format: its grammar, and a file as batches of cells."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from pla_flow import DataError
from pla_flow.toolkit import counted, listing, text_of
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.formats.row_source import ValueRow, batch_of
from pla_flow_plugins.loaders.tabular.layout import records
from pla_flow_plugins.loaders.tabular.layout.decoding import TextFile
from pla_flow_plugins.loaders.tabular.layout.records import Records
from pla_flow_plugins.loaders.tabular.source import Batch, Cells, CellSource, NotPlain, StoredAs, Want

_MISSING = "?"

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,%{{}}]+")
_ONE_VALUE = re.compile(rf"""\s*({_QUOTED}|(?!['"])[^\s,%{{}}]+)\s*""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_KINDS = ("nominal", "numeric", "real", "integer", "string", "date")
# A date's format is written in Java's letters. These are the same fields for `strptime`.
_DATE_FIELDS = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"} | {
    java: f"%{python}" for java, python in zip("yMdHhmsSaEzZX", "YmdHIMSfpaZzz", strict=True)
}
_DATE_FIELD = re.compile(r"'([^']*)'|([A-Za-z])\2*")
BLOCK_BYTES = 1 << 20
_SAMPLE_ROWS = 24
_WEIGHT = "(row weight)"
_STORED = {"nominal": StoredAs.CATEGORIES, "string": StoredAs.TEXT, "date": StoredAs.DATES}
_BARE = r"^[\w.+-]+$"  # a cell with no quotes, padding or comment


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str
    values: dict[str, None]  # of a nominal attribute, in their order
    date_format: str = ""  # for `strptime`

    def allows(self, value: str | None) -> bool:
        return value is None or not self.values or value in self.values

    def iso_date(self, value: str) -> str:
        """A value that does not fit the declared format stays as it was typed."""
        try:
            moment = datetime.strptime(value, self.date_format)
        except (ValueError, re.error):
            return value
        return str(moment if "%H" in self.date_format or "%I" in self.date_format else moment.date())


def _statements(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Give the numbered lines that are neither empty nor comments."""
    for number, raw in lines:
        line = raw.strip()
        if line and not line.startswith("%"):
            yield number, line


def _read_header(lines: Iterator[tuple[int, str]], name: str) -> tuple[list[Attribute], int]:
    """Read the statements up to @data. Give the attributes, and the number of that line."""
    attributes = []
    number = 0
    for number, line in lines:
        if found := _ATTRIBUTE.match(line):
            attributes.append(_attribute(_unquoted(found[1]), found[2], f"{name}, line {number}"))
        elif line.lower().startswith("@data"):
            break
        elif not line.lower().startswith(("@relation", "@input", "@output")):
            raise DataError(f"{name}, line {number}: expected @relation, @attribute or @data. Is it ARFF?")
    if not attributes:
        raise DataError(f"{name} declares no @attribute. Is it ARFF?")
    return attributes, number


def _attribute(name: str, declaration: str, place: str) -> Attribute:
    first, *rest = _tokens(declaration) or [""]
    if first == "{":
        return Attribute(name, "nominal", dict.fromkeys(_unquoted(token) for token in rest if token != "}"))
    kind = first.lower()
    if kind not in _KINDS and not kind.startswith(("real[", "integer[")):
        raise DataError(f"{place}: plaflow cannot read an attribute of the type {first!r}. Remove it.")
    if kind != "date":
        return Attribute(name, kind, {})
    java_format = _unquoted(rest[0]) if rest else "yyyy-MM-dd'T'HH:mm:ss"
    date_format = _DATE_FIELD.sub(lambda f: f[1] or _DATE_FIELDS.get(f[0]) or _DATE_FIELDS.get(f[2], ""), java_format)
    return Attribute(name, kind, {}, date_format)


def _read_row(line: str, attributes: list[Attribute], place: str) -> list[str | None]:
    """Give a value for each attribute, and then the row's weight."""
    tokens, weight = _split(line)
    if tokens[:1] == ["{"]:
        tokens = _made_dense(tokens[1:-1], attributes, place)
    if len(tokens) != len(attributes):
        raise DataError(
            f"{place} has {counted(len(tokens), 'value')}. Give it one for each of the {len(attributes)} attributes."
        )
    values = list(map(_value_of, tokens))
    for value, attribute in zip(values, attributes, strict=True):
        if not attribute.allows(value):
            raise DataError(
                f"{place}, column {attribute.name!r}: {value!r} is not among the declared values, "
                f"{listing(attribute.values)}. Correct or declare it."
            )
    return [*values, weight or "1"]


def _value_of(token: str) -> str | None:
    return None if token == _MISSING else _unquoted(token)


def _made_dense(pairs: list[str], attributes: list[Attribute], place: str) -> list[str]:
    """A value that a sparse row leaves out is 0. For a nominal attribute, it is the first declared value."""
    tokens = [repr(next(iter(attribute.values), "0")) for attribute in attributes]
    try:
        for index, token in zip(pairs[::2], pairs[1::2], strict=True):
            if int(index) < 0:
                raise IndexError(index)
            tokens[int(index)] = token
    except (ValueError, IndexError) as error:
        raise DataError(f"{place}: expected {{index value, ...}}, with each index below {len(attributes)}") from error
    return tokens


def _split(line: str) -> tuple[list[str], str | None]:
    """Give a row's tokens, and its weight if it has one."""
    tokens = _tokens(line)
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        return tokens[:-3], tokens[-2]
    return tokens, None


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


class ArffSource(CellSource):
    """Arrow parses a block of plain rows. Other blocks are read line by line."""

    def __init__(self, text: TextFile) -> None:
        self.name = text.file.name
        self._text = text
        lines = _statements(enumerate(text.lines(), 1))
        self._attributes, self._data_line = _read_header(lines, self.name)
        self._dates = {at: attribute for at, attribute in enumerate(self._attributes) if attribute.date_format}
        sample = [list(map(text_of, values)) for _, values in self._rows(islice(lines, _SAMPLE_ROWS))]
        for at, attribute in self._dates.items():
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
            stored={at: _STORED.get(attribute.kind, StoredAs.NUMBERS) for at, attribute in enumerate(self._attributes)},
            text_file=text,
            decimal=".",
            weight_column=weight_column,
            read_as={"encoding": text.encoding or "utf_8"},
        )

    def batches(self, wants: Sequence[Want], mark: str) -> Iterator[Callable[[], Batch]]:
        for block in self._blocks():
            if next(_statements_in(block), None):
                yield partial(self._batch, block, tuple(wants), mark)

    def _blocks(self) -> Iterator[Records]:
        return records.cut(self._text.chunks(BLOCK_BYTES), self._data_line + 1, ",", quotes=False)

    def _has_weights(self) -> bool:
        lines = (line for block in self._blocks() if b"{" in block.data for _, line in _statements_in(block))
        return any("{" in line[1:] and _split(line)[1] is not None for line in lines)

    def _rows(self, lines: Iterator[tuple[int, str]]) -> list[ValueRow]:
        return [(number, _read_row(line, self._attributes, self.place(number))) for number, line in lines]

    def _batch(self, block: Records, wants: Sequence[Want], mark: str) -> Batch:
        batch = None
        if self.weight_column is None and mark == ".":
            with suppress(NotPlain, pa.ArrowInvalid):  # the grammar then reads it, or names the line that is wrong
                batch = self._plain_batch(block, wants)
        batch = batch or batch_of(self._rows(_statements_in(block)), wants)
        for at, attribute in self._dates.items():
            if wants[at] == Want.TEXT:
                indices, different = arrow.coded(batch.columns[at].text)
                dates = arrow.from_texts(list(map(attribute.iso_date, different.to_pylist())))
                batch.columns[at] = Cells(dates.take(arrow.as_arrow(indices)))
        return batch

    def _plain_batch(self, block: Records, wants: Sequence[Want]) -> Batch:
        first_bytes = np.frombuffer(block.data, np.uint8)[block.offsets[:-1]]
        if (is_no_row := np.isin(first_bytes, list(b"%\r\n"))).any():
            block = block.take(np.flatnonzero(~is_no_row))
        types = {}
        for at, want in enumerate(wants):
            is_number = self.stored[at] == StoredAs.NUMBERS and want in (Want.WHOLE_NUMBERS, Want.FRACTIONS)
            types[str(at)] = pa.float64() if is_number else pa.string()
        table = arrow.read_block(
            block.data,
            len(types),
            csv.ParseOptions(quote_char=False),
            csv.ConvertOptions(column_types=types, null_values=[_MISSING, f" {_MISSING}"]),
        )
        columns = []
        for column, attribute in zip(map(arrow.whole, table.columns), self._attributes, strict=True):
            if pa.types.is_floating(column.type):
                columns.append(Cells(None, arrow.as_numpy(column, np.float64, np.nan)))
            else:
                columns.append(Cells(_values(column, attribute)))
        return Batch(block.lines, columns)


def _statements_in(block: Records) -> Iterator[tuple[int, str]]:
    return _statements((int(number), block.text(at)) for at, number in enumerate(block.lines))


def _values(cells: arrow.Strings, attribute: Attribute) -> arrow.Strings:
    """Give the cells' values. The grammar reads each different cell only once."""
    if not attribute.values and arrow.as_bools(pc.match_substring_regex(cells, _BARE)).all():
        return cells
    indices, different = arrow.coded(cells)
    values = []
    for cell in different.to_pylist():
        token = _ONE_VALUE.fullmatch(cell)
        if token is None or not attribute.allows(value := _value_of(token[1])):
            raise NotPlain
        values.append(value or "")
    return arrow.from_texts(values).take(arrow.as_arrow(indices))
