"""How a text file is written, guessed once from its first lines."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from pla_flow import DataError, Schema
from pla_flow.toolkit import read_number
from pla_flow_plugins.loaders.tabular.layout import records
from pla_flow_plugins.loaders.tabular.layout.decoding import TextFile
from pla_flow_plugins.loaders.tabular.layout.separators import BLANKS, Row, choose_separator, split_lines

_SAMPLE_BYTES, _SAMPLE_LINES = 1 << 15, 10
_JSON = re.compile(r'\s*(\{\s*"|\[\s*[\[{]|\[\s*[\d-][^\]]*,)')
_VOWPAL_WABBIT = re.compile(
    r"[^|,;\t]*(^|\s|')\|([A-Za-z_]\w*(:[\d.]+)?( +[^\s|]+)+|( +[^\s|]+)* +[^\s|:]+:[-+.\de]+\b).*\s*"
)
_WRAPPED = re.compile(r'"(?:[^"]|"")*"[,;]*\s*')
_WRAPPING = re.compile(rb'(?m)^"|"[,;]*(?=\r?$)')


@dataclass
class Dialect:
    separator: str
    quotes: bool
    wrapped: bool  # whether each whole line is in one pair of quotes, as a spreadsheet saves a single column
    lines: list[str]  # the first ones, from `first_line` on
    first_line: int

    def rows(self) -> list[Row]:
        return list(split_lines(self.lines, self.separator, self.first_line, quotes=self.quotes))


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
        _refuse_other_formats(text.file.name, filled)
    separator = separator or _separator_of_one_column(filled, like)
    is_single = like is not None and len(like.features) == 1
    wrapped = quotes is not False and not is_single and len(filled) > 1 and all(map(_WRAPPED.fullmatch, filled))
    if wrapped:
        bare = b"".join(unwrapped(["".join(lines).encode()]))
        lines = [line.decode() for line in bare.splitlines(keepends=True)]
    separator = separator or choose_separator(lines)
    if separator == BLANKS:
        lines = [re.sub(r"^# +(?=\S)", "#", line) for line in lines]  # NumPy writes its header as a comment
    if quotes is None:
        quotes = separator != "\t" or _quotes_enclose_cells(lines)
    return Dialect(separator, quotes=quotes, wrapped=wrapped, lines=lines, first_line=first_line), above


def unwrapped(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        whole, line_end, rest = (rest + chunk).rpartition(b"\n")
        yield _WRAPPING.sub(b"", whole + line_end).replace(b'""', b'"')
    yield _WRAPPING.sub(b"", rest).replace(b'""', b'"')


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


def _refuse_other_formats(name: str, lines: list[str]) -> None:
    if _JSON.match("".join(lines[:3])):
        raise DataError(f"{name} looks like JSON or a program's array. Set `use: json`, or save its rows as CSV.")
    if lines and all(len(line) < 10_000 and _VOWPAL_WABBIT.fullmatch(line) for line in lines[:5]):
        raise DataError(f"{name} looks like Vowpal Wabbit's format, which has no columns. Save it as CSV or LIBSVM.")


def _separator_of_one_column(lines: list[str], like: Schema | None) -> str | None:
    """One number a line, for a model of one feature that was trained on decimal commas, has no separator."""
    if like and len(like.features) == 1 and like.spec_of(like.features[0]).decimal == ",":
        return ";" if all(read_number(line, ",") for line in lines[1:] or lines) else None
    return None


def _quotes_enclose_cells(lines: list[str]) -> bool:
    """Files of tab-separated prose seldom quote, so there a quote that encloses no cell is text."""
    try:
        list(records.cut(["".join(lines).encode()], 1, "\t", quotes=True))
    except records.QuoteFault:
        return False
    return True
