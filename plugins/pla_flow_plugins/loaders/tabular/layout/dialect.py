"""How a text file is written, guessed once from its first lines."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from pla_flow import Schema
from pla_flow.toolkit import is_quantity, read_number
from pla_flow_plugins.loaders.tabular.layout import records
from pla_flow_plugins.loaders.tabular.layout.decoding import TextFile, whole_lines
from pla_flow_plugins.loaders.tabular.layout.other_formats import refuse_other_text
from pla_flow_plugins.loaders.tabular.layout.separators import BLANKS, choose_separator

_SAMPLE_BYTES, _SAMPLE_LINES = 1 << 15, 10
_ROW_NAME = re.compile(r'"[^"]*"[,;\t ]|\d+[,;\t]')
_WRAPPED = re.compile(r'"(?:[^"]|"")*"[,;]*\s*')
_WRAPPING = re.compile(rb'(?m)^"|"[,;]*(?=\r?$)')


@dataclass
class Dialect:
    separator: str
    quotes: bool
    wrapped: bool  # whether each whole line is in one pair of quotes, as a spreadsheet saves a single column
    padding: str  # another separator that lines end in, or ""
    lines: list[str]  # the first lines, from `first_line` on
    first_line: int

    def cleaned(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Take away the wrapping quotes and the padding."""
        if self.wrapped:
            chunks = map(_unwrapped, whole_lines(chunks))
        return (_unpadded(chunk, self.padding) for chunk in whole_lines(chunks)) if self.padding else chunks


def guess_dialect(
    text: TextFile, *, skip_rows: int, separator: str | None, quotes: bool | None, like: Schema | None
) -> tuple[Dialect, list[str]]:
    """Give the dialect, and the lines that `skip_rows` passes over."""
    with closing(text.lines()) as all_lines:  # type: ignore[type-var]
        above = list(islice(all_lines, skip_rows))
        lines = _sample(all_lines)
    first_line = skip_rows + 1
    if lines and (told := re.fullmatch(r'"?sep=(.)"?', lines[0].rstrip("\r\n"), re.IGNORECASE)):
        separator = separator or told[1]
        lines = lines[1:]
        first_line += 1
    filled = [line for line in lines if line.strip()]
    if not separator:
        refuse_other_text(text.file.name, filled)
    like = like and like.needed()
    is_single = like is not None and len(like.features) == 1
    if like and is_single and filled:
        separator = separator or _separator_for_one_feature(filled, like)
    wrapped = quotes is not False and not is_single and len(filled) > 1 and all(map(_WRAPPED.fullmatch, filled))
    if wrapped:
        lines = _split(_unwrapped("".join(lines).encode()))
    separator = separator or choose_separator(lines)
    if padding := _padding(lines, separator):
        lines = _split(_unpadded("".join(lines).encode(), padding))
    if separator == BLANKS:
        lines = [re.sub(r"^# +(?=\S)", "#", line) for line in lines]  # NumPy writes its header as a comment
    if quotes is None:
        quotes = separator != "\t" or _quotes_enclose_cells(lines)
    dialect = Dialect(separator, quotes=quotes, wrapped=wrapped, padding=padding, lines=lines, first_line=first_line)
    return dialect, above


def _split(text: bytes) -> list[str]:
    return [line.decode() for line in text.splitlines(keepends=True)]


def _unwrapped(text: bytes) -> bytes:
    return _WRAPPING.sub(b"", text).replace(b'""', b'"')


def _unpadded(text: bytes, mark: str) -> bytes:
    return re.sub(rf"(?<!{mark}){mark}++(?![^\r\n])".encode(), b"", text)


def _padding(lines: list[str], separator: str) -> str:
    """A spreadsheet that opens a file with the wrong separator pads its lines with that one: `1;2;yes,,`."""
    ends = [line.rstrip("\r\n").rpartition(" " if separator == BLANKS else separator)[2] for line in lines]
    are_whole = [line.count('"') % 2 == 0 for line in lines]  # any other line may end inside a quoted cell
    for mark in sorted({",", ";"} - {separator}):
        if not any(end.endswith(mark) for end in ends):
            continue
        cells = [end.rstrip(mark) for end in ends if end]
        is_header_padded = are_whole[0] and ends[0].endswith(mark) and cells[0]
        # Sentences and lists may end in the mark too, but they also have it inside their cells.
        are_plain = all(are_whole) and all(cell and (mark not in cell or is_quantity(cell)) for cell in cells)
        if is_header_padded or are_plain:
            return mark
    return ""


def _sample(all_lines: Iterator[str]) -> list[str]:
    lines = []
    size = filled = quotes = 0
    for line in all_lines:
        lines.append(line.lstrip("\ufeff"))  # each of several joined files may begin with a byte order mark
        if line.strip():
            size += len(line)
            filled += 1
            quotes += line.count('"')
        enough = 8 * _SAMPLE_BYTES if quotes % 2 else _SAMPLE_BYTES  # read on, to end outside a quoted cell
        if size > enough and filled > _SAMPLE_LINES:
            break
    return lines


def _separator_for_one_feature(lines: list[str], like: Schema) -> str | None:
    """New rows for a model of one feature may have a single column. A blank or a comma is then part of the cell."""
    spec = like.spec_of(like.features[0])
    if spec.decimal == "," and all(read_number(line, ",") for line in lines[1:] or lines):
        return ";"
    named_alone = any(like.find([line.strip().strip('"')]) == [0] for line in lines[:3])
    if named_alone and not all(map(_ROW_NAME.match, lines[1:])):
        return "," if spec.kind in ("number", "category") and spec.decimal != "," else "\t"
    named_among_words = like.find(lines[0].replace('"', "").split()) != [None]
    if spec.kind == "number" or like.layout.separator == BLANKS or named_among_words:
        return None
    return "\t" if choose_separator(lines) == BLANKS else None


def _quotes_enclose_cells(lines: list[str]) -> bool:
    """Tab-separated sentences are seldom in quotes. If some quote encloses no cell, all quotes are text."""
    try:
        list(records.cut(["".join(lines).encode()], 1, "\t", quotes=True))
    except records.QuoteFault:
        return False
    return True
