"""Gathers rows of text into columns."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from pla_flow import Array, DataError
from pla_flow.toolkit import counted
from pla_flow_plugins.loaders.tabular.header import trimmed
from pla_flow_plugins.loaders.tabular.separators import Row, is_comment
from pla_flow_plugins.loaders.tabular.table import MISSING_SPELLINGS, Column

_CHUNK_CELLS = 20_000
_AS_NAN = dict.fromkeys(MISSING_SPELLINGS, "nan")


def plain_numbers(cells: Sequence[str], decimal: str | None) -> Array | None:
    """Give the cells as numbers if each is missing or needs no thought."""
    text = "".join(cells)
    if decimal is None or "_" in text or (decimal == "," and "." in text):
        return None
    if decimal == ",":
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        return np.fromiter(map(float, map(_AS_NAN.get, cells, cells)), np.float64, len(cells))
    except ValueError:
        return None


def gather(
    rows: Iterable[Row], width: int, decimal: str | None, place: str, way_out: str
) -> tuple[list[Column], Array]:
    """Give the columns and each row's line. `place` names a line when its number is added."""
    even = _evened(rows, width, place, way_out)
    values: list[list[Array]] = [[np.zeros(0)] for _ in range(width)]
    codes: list[dict[int, Array]] = [{} for _ in range(width)]  # by the chunk's first row
    words: list[dict[str, int]] = [{} for _ in range(width)]
    lines: list[int] = []
    while chunk := list(islice(even, max(200, _CHUNK_CELLS // width))):
        for at, cells in zip(range(width), zip(*(cells for _, cells in chunk), strict=False), strict=False):
            if (numbers := plain_numbers(cells, decimal)) is None:
                known = words[at]
                codes[at][len(lines)] = np.array([known.setdefault(cell, len(known)) for cell in cells], np.int32)
                numbers = np.full(len(cells), np.nan)
            values[at].append(numbers)
        lines += [line for line, _ in chunk]
    columns = []
    for at in range(width):
        columns.append(column := Column(np.concatenate(values[at]), words=list(words[at])))
        values[at].clear()
        if codes[at]:
            column.codes = np.full(len(lines), -1, np.int32)
            for start, part in codes[at].items():
                column.codes[start : start + len(part)] = part
    return columns, np.array(lines, dtype=np.int64)


def _evened(rows: Iterable[Row], width: int, place: str, way_out: str) -> Iterator[Row]:
    for row in rows:
        line, cells = row
        fits = len(cells) == width or (len(cells) > width and trimmed(cells) <= width)
        if fits and (cells[0][:2] != "# " or trimmed(cells) > 1 or width == 1):
            yield row
        elif not is_comment(cells):
            count = trimmed(cells) if len(cells) > width else len(cells)
            raise DataError(
                f"{place} {line} has {counted(count, 'cell')} where the table has {width}: "
                f"{' | '.join(cells)[:80]!r}. " + way_out.format(line=line)
            )
