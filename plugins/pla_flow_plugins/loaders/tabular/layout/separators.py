"""Works out, from a file's first lines, what separates its cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from pla_flow.toolkit import is_quantity

Row: TypeAlias = tuple[int, list[str]]  # with the line on which it starts

BLANKS = "blanks"
_CANDIDATES = ("\t", ";", ",", "|", BLANKS)  # the earlier wins a tie
_WORD = re.compile(r'"([^"]*)"|(\S+)', re.ASCII)
_NUMBERS_SIDE_BY_SIDE = re.compile(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?(?: +[-+]?[\d.,]+(?:[eE][-+]?\d+)?)+")
_SHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?")
_LONGEST_CELL = 1 << 30
_HEADER_BONUS = 0.15


def split_lines(lines: Iterable[str], separator: str, first: int = 1, *, quotes: bool = True) -> Iterator[Row]:
    """Cut lines into cells. This is for a few lines only: Arrow cuts the whole file."""
    if separator == BLANKS:
        for number, line in enumerate(lines, first):
            simple = not quotes or (line.isascii() and '"' not in line)
            yield number, line.split() if simple else [quoted or bare for quoted, bare in _WORD.findall(line)]
        return
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=quoting)
    number = first
    for cells in reader:
        yield number, cells
        number = reader.line_num + first


def is_comment(cells: list[str]) -> bool:
    """Whether a row above the table is a comment. A cell such as `#1` or `#N/A` is data."""
    first = cells[0].lstrip()
    marked = first.startswith(("#", "%", "//", "```")) and not first[1:2].isdigit()
    return marked and not first.upper().startswith(_SHEET_ERRORS)


def choose_separator(lines: list[str]) -> str:
    """Give the separator that makes the most rows equally wide, and leaves no cell that looks like two cells."""
    text = "".join(lines)
    fits = {mark: _fit(lines, mark) for mark in _CANDIDATES if mark == BLANKS or mark in text}
    plausible = {mark: fit for mark, fit in fits.items() if fit.score > 0.3}
    if not plausible:
        return ","
    earliest = min(fit.first_line for fit in plausible.values())

    def score(mark: str) -> float:
        fit = plausible[mark]
        return fit.score + _HEADER_BONUS if fit.first_line == earliest else fit.score

    return max(plausible, key=score)


class _Fit(NamedTuple):
    score: float
    first_line: int  # where the equally wide rows start


def _fit(lines: list[str], separator: str) -> _Fit:
    filled = [(line, cells) for line, cells in split_lines(lines, separator) if "".join(cells).strip().strip(",;")]
    rows = [row for row in filled if not is_comment(row[1])] or filled
    top = len(rows) // 3  # past any title
    body = [cells for _, cells in rows[top:]]
    if not body or (width := Counter(map(len, reversed(body))).most_common(1)[0][0]) < 2:
        return _Fit(0, 0)
    while top and len(rows[top - 1][1]) == width:
        top -= 1
    others = {"\t", ";", ","} - {separator}
    if separator == BLANKS:
        others.add("|")

    def is_several(cell: str) -> bool:
        suspect = not others.isdisjoint(cell) or _NUMBERS_SIDE_BY_SIDE.fullmatch(cell)
        return bool(suspect) and not is_quantity(cell)

    unpadded = [[*row[:-1], row[-1].rstrip(",;")] for row in body[-20:]]
    cells = [cell.strip() for row in unpadded for cell in row[:100]]
    even = sum(len(row) == width for row in body) / len(body)
    several = sum(map(is_several, cells))
    return _Fit(even * (1 - 0.6 * several / len(cells)), rows[top][0])
