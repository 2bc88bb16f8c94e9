"""Works out, from a table's first rows, which one names the columns and where the data starts."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from pla_flow import DataError, Layout, label_text
from pla_flow_plugins.tables.numbers import EXACT_SUFFIX, is_number, is_quantity, read_number
from pla_flow_plugins.tables.separators import Row, is_comment
from pla_flow_plugins.tables.table import NO_NUMBER

_COLUMNS_LOOKED_AT = 200


@dataclass(frozen=True)
class Shape:
    header: list[str] | None
    width: int
    first_line: int  # of the data
    passed_over: list[int]  # lines above the table


def trimmed(cells: list[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return next((at + 1 for at in range(len(cells) - 1, -1, -1) if cells[at].strip()), 0)


def find_shape(rows: list[Row], header: bool | None, like: Layout | None, place: str) -> Shape:
    """`rows` are the first rows that are not empty. `place` names a line when its number is added."""
    sample = _Sample(rows)
    top = sample.row_naming(like) if like and header is not False else None
    if top is None and header is not False:
        top = sample.wordy_row()
    if top is None:
        first = sample.past_titles()
        if header or (header is None and sample.is_header(first, like, place)):
            top = first
    start = first if top is None else top + 1
    above = [line for line, _ in rows[: start if top is None else top]]
    data = [cells for _, cells in rows[start:] if len(cells) == sample.length]
    width = max(map(trimmed, data or [rows[min(start, len(rows) - 1)][1]]))
    if top is None:
        if like and sample.length in (len(like.columns), len(like.columns) - 1):
            width = sample.length
        return Shape(None, width, rows[start][0], above)
    names = _names(rows[top][1])
    if data and len(names) == width - 1 == sample.length - 1 and all(trimmed(cells) == width for cells in data):
        names.insert(0, "")  # R writes no name above its row names
    width = max(trimmed(names), min(width, len(names)))
    return Shape(names[:width], width, rows[top][0] + 1, above)


def _names(cells: list[str]) -> list[str]:
    names = [" ".join(cell.split()) for cell in cells]
    names[0] = names[0].lstrip("# ") or names[0]  # NumPy writes its header as a comment
    return [label_text(name) if name.endswith(EXACT_SUFFIX) or not is_number(name) else name for name in names]


def _is_word(cell: str) -> bool:
    return cell.strip().lower() not in NO_NUMBER and not is_quantity(cell)


class _Sample:
    def __init__(self, rows: list[Row]) -> None:
        self.lines = [line for line, _ in rows]
        self.rows = [[cell.strip() for cell in cells] for _, cells in rows]
        later = [cells for cells in self.rows if not is_comment(cells)] or self.rows
        later = later[len(later) // 2 :]
        self.length = Counter(map(len, later)).most_common(1)[0][0]
        self.body = [cells for cells in later if len(cells) == self.length]
        self.used = [at for at in range(self.length) if any(cells[at] for cells in self.body)]

    @cached_property
    def numeric(self) -> list[int]:
        def mostly_numbers(cells: list[str]) -> bool:
            return sum(map(is_quantity, cells)) >= max(1, sum(map(_is_word, cells)))

        return [at for at in self.used[:_COLUMNS_LOOKED_AT] if mostly_numbers([row[at] for row in self.body[:20]])]

    def row_naming(self, like: Layout) -> int | None:
        """The row that has most of the training columns' names."""
        for at, cells in enumerate(self.rows[:30]):
            found = [position for position in like.find(_names(cells)) if position is not None]
            if len(found) > len(like.features) / 2 and (like.named or len(found) == len(like.features)):
                return at
        return None

    def wordy_row(self) -> int | None:
        """The fullest row above the data that has words where the data has numbers."""
        best, most = None, 0.0
        for at, cells in enumerate(self.rows[:50] if self.numeric else []):
            if len(cells) == len(self.used) - 1 == self.length - 1:
                cells = ["", *cells]
            filled = set(filter(None, cells))
            if len(cells) < self.used[-1] + 1 or sum(map(bool, cells)) <= len(self.used) / 2:
                continue
            words = sum(_is_word(cells[column]) for column in self.numeric)
            familiar, strange = self._text_cells(at)
            # One word among cells that recur below is a spoilt row, unless the names are letters, as in `x,y`.
            spoilt = familiar and not strange and len(self.numeric) == 1 and max(map(len, cells)) > 1
            if words <= len(self.numeric) / 2 or spoilt:
                if not is_comment(cells) and sum(map(bool, cells)) >= min(3, len(self.used)):
                    break
            elif not is_comment(cells) or trimmed(cells) <= self.used[-1] + 1:
                fullness = len(filled) - is_comment(cells) / 2
                after_gap = at > 0 and self.lines[at] > self.lines[at - 1] + 1
                if fullness > most or (fullness == most and (after_gap or is_comment(cells))):
                    best, most = at, fullness
        return best

    def past_titles(self) -> int:
        for at, cells in enumerate(self.rows):
            filled = list(filter(None, cells))
            too_few = len(filled) == 1 < len(self.used) or (len(cells) < self.length and len(filled) <= 2)
            remark = is_comment(cells) and (len(cells) != self.length or not any(map(is_number, cells)))
            if not (remark and self.numeric) and not (too_few and _is_word(filled[0])):
                return at
        return 0

    def _text_cells(self, at: int) -> tuple[int, int]:
        """In columns of repeating text, count a row's cells that recur below it, and those that do not."""
        familiar = strange = 0
        for column in self.used[:_COLUMNS_LOOKED_AT]:
            below = [cells[column].lower() for cells in self.rows[at + 1 :] if len(cells) > column]
            if column not in self.numeric and column < len(self.rows[at]) and (cell := self.rows[at][column].lower()):
                familiar += cell in below
                strange += cell not in below and len(set(below)) <= len(below) / 2
        return familiar, strange

    def is_header(self, at: int, like: Layout | None, place: str) -> bool:
        """Judge a first row that is not plainly one of words above numbers."""
        cells = self.rows[at]
        familiar, strange = self._text_cells(at)
        if not self.numeric:
            known = like and any(cell in values for values in like.categories.values() for cell in filter(None, cells))
            if known or not familiar or familiar >= len(self.used) / 2:
                return not known and not familiar
        else:
            words = sum(_is_word(cells[column]) for column in self.numeric if column < len(cells))
            numbers = [read[0] for cell in cells if (read := read_number(cell, "."))]
            counting = len(numbers) >= 2 and numbers == list(range(len(numbers))) and "." not in "".join(cells)
            steady = len(numbers) >= 2 and len({a < b for a, b in pairwise(numbers)}) == 1
            names_numbers = counting or (steady and len(set(numbers)) == len(numbers))
            if not familiar and words and names_numbers and (counting or len(numbers) > 2 or numbers[0] > 1000):
                return True
            if len(self.rows) > 10 and not familiar and not words and (counting or (strange and names_numbers)):
                last = cells[trimmed(cells) - 1]
                rare = all(last not in row[trimmed(cells) - 1 :] for row in self.rows[at + 1 :])
                if rare and counting:
                    return True
                words = rare
            if familiar or not words:
                return False
        raise DataError(
            f"{place} {self.lines[at]} could be the columns' names or a row of data: {', '.join(cells[:6])}. "
            "Set `header: true` or `header: false`."
        )
