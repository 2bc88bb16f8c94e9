"""Cuts lines into cells, and works out at which separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from pla_flow import DataError
from pla_flow_plugins.loaders.tabular.numbers import is_number

Row = tuple[int, list[str]]  # with the line on which it starts

BLANKS = "blanks"
_CANDIDATES = ("\t", ";", ",", "|", BLANKS)  # the earlier wins a tie
_WORD = re.compile(r'"([^"]*)"|(\S+)', re.ASCII)
_NUMBERS_SIDE_BY_SIDE = re.compile(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?(?: +[-+]?[\d.,]+(?:[eE][-+]?\d+)?)+")
_SHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?")
_LONGEST_CELL = 1 << 24


def split_lines(lines: Iterable[str], separator: str, source: str = "", first: int = 1) -> Iterator[Row]:
    if separator == BLANKS:
        for number, line in enumerate(lines, first):
            simple = line.isascii() and '"' not in line
            yield number, line.split() if simple else [quoted or bare for quoted, bare in _WORD.findall(line)]
        return
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    reader, number = csv.reader(lines, delimiter=separator, skipinitialspace=True), first
    try:
        for cells in reader:
            if source and reader.line_num + first - number > 1 and _swallows_rows(cells, separator):
                raise csv.Error
            yield number, cells
            number = reader.line_num + first
    except csv.Error as error:
        raise DataError(
            f'{source}, line {number}: a quote (") opens a cell that runs on over the rows below. Close or remove it.'
        ) from error


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """A cell may have line breaks, but not with a whole row's separators for each."""
    return len(cells) > 1 and any(
        (breaks := len(cell.strip().splitlines()) - 1) > 0 and cell.count(separator) == breaks * (len(cells) - 1)
        for cell in cells
    )


def is_comment(cells: list[str]) -> bool:
    first = cells[0].lstrip()
    return first.startswith(("#", "%", "//", "```")) and not first.upper().startswith(_SHEET_ERRORS)


def choose_separator(lines: list[str]) -> str:
    """Give the separator under which rows are equally wide and cells do not look like several."""
    text = "".join(lines)
    scores = {mark: _score(lines, mark) for mark in _CANDIDATES if mark == BLANKS or mark in text}
    best = max(scores, key=lambda mark: scores[mark])
    return best if scores[best] > 0.3 else ","


def _score(lines: list[str], separator: str) -> float:
    rows = [cells for _, cells in split_lines(lines, separator) if "".join(cells).strip()]
    rows = [cells for cells in rows if not is_comment(cells)] or rows
    rows = rows[len(rows) // 3 :]  # past any title
    if not rows or (width := Counter(map(len, reversed(rows))).most_common(1)[0][0]) < 2:
        return 0
    others = {"\t", ";", *(",|" if separator == BLANKS else "")} - {separator}

    def is_several(cell: str) -> bool:
        suspect = not others.isdisjoint(cell) or _NUMBERS_SIDE_BY_SIDE.fullmatch(cell)
        return bool(suspect) and not is_number(cell)

    cells = [cell.strip() for row in rows[-20:] for cell in row[:100]]
    even = sum(len(row) == width for row in rows) / len(rows)
    return even * (1 - 0.6 * sum(map(is_several, cells)) / len(cells))
