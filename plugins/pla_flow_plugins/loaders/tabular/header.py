"""Works out, from a table's first rows, which one names the columns and where the data starts."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from pla_flow import DataError, Schema
from pla_flow.toolkit import normalised
from pla_flow_plugins.loaders.tabular.numbers import is_number, is_quantity, is_word, read_number
from pla_flow_plugins.loaders.tabular.separators import Row, is_comment

_COLUMNS_LOOKED_AT = 200


@dataclass(frozen=True)
class Shape:
    header: list[str] | None
    width: int  # of the table, with any columns at its right that have no name
    named_width: int  # the cells that every row must have
    row_length: int  # the cells that most rows have
    header_line: int | None
    first_line: int  # of the data
    passed_over: list[int]  # lines above the table

    def fits(self, cells: list[str]) -> bool:
        return len(cells) >= self.named_width and trimmed(cells) <= self.width


def trimmed(cells: list[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return next((at + 1 for at in range(len(cells) - 1, -1, -1) if cells[at].strip()), 0)


def find_shape(rows: list[Row], header: bool | None, row_names: bool | None, like: Schema | None, place: str) -> Shape:
    """`rows` are the first rows that are not empty. `place` names a line when its number is added."""
    sample = _Sample(rows)
    top = sample.row_naming(like) if like and header is not False else None
    for find in (sample.row_above_index, sample.wordy_row):
        if top is None and header is not False:
            top = find()
    if top is None:
        first = sample.past_titles()
        if header or (header is None and sample.is_header(first, like, place)):
            top = first
        else:
            first = sample.first_of_data(first)
    start = first if top is None else top + 1
    above = [line for line, _ in rows[: start if top is None else top]]
    data = [cells for _, cells in rows[start:] if len(cells) == sample.length]
    if top is None:
        filled = max(map(trimmed, data or [rows[min(start, len(rows) - 1)][1]]))
        return Shape(None, sample.length, min(filled, sample.length), sample.length, None, rows[start][0], above)
    names = _names(rows[top][1])
    if (like or len(names) > 1) and len(names) == sample.length - 1 and any(cells[-1].strip() for cells in data):
        if row_names is None and _are_row_names([cells[0].strip() for cells in data]):
            raise DataError(
                f"{place} {rows[top][0]} has {len(names)} names, and the rows have {sample.length} cells. Name the "
                "column that has none. Or set `row_names: true` if it is the first, as in R's files, or "
                "`row_names: false` if it is the last."
            )
        names = names if row_names is None else ["", *names] if row_names else [*names, ""]
    length = sample.length if data else len(names)
    return Shape(names, len(names), trimmed(names), length, rows[top][0], rows[top][0] + 1, above)


def _counts(cells: list[str]) -> bool:
    return any(cells == [str(number + first) for number in range(len(cells))] for first in (0, 1))


def _are_row_names(cells: list[str]) -> bool:
    plausible = not any(map(is_number, cells)) or (len(cells) > 10 and all(map(str.isdigit, cells)))
    return _counts(cells) or (plausible and len(set(cells)) == len(cells))


def _names(cells: list[str]) -> list[str]:
    names = [" ".join(cell.split()) for cell in cells]
    names[0] = names[0].lstrip("# ") or names[0]  # NumPy writes its header as a comment
    return [name if name.isascii() else unicodedata.normalize("NFC", name) for name in names]


class _Sample:
    def __init__(self, rows: list[Row]) -> None:
        self.lines = [line for line, _ in rows]
        self.rows = [[cell.strip() for cell in cells] for _, cells in rows]
        later = [cells for cells in self.rows if not is_comment(cells)] or self.rows
        later = later[len(later) // 2 :]
        self.length = Counter(map(len, reversed(later))).most_common(1)[0][0]
        self.body = [cells for cells in later if len(cells) == self.length]
        self.used = [at for at in range(self.length) if any(cells[at] for cells in self.body)]

    @cached_property
    def numeric(self) -> list[int]:
        def mostly_numbers(cells: list[str]) -> bool:
            return sum(map(is_quantity, cells)) >= max(1, sum(map(is_word, cells)))

        return [at for at in self.used[:_COLUMNS_LOOKED_AT] if mostly_numbers([row[at] for row in self.body[:20]])]

    def row_naming(self, like: Schema) -> int | None:
        """The row that has most of the training columns' names."""
        for at, cells in enumerate(self.rows[:30]):
            found = [position for position in like.find(_names(cells)) if position is not None]
            if len(found) > len(like.features) / 2 and (like.named or len(found) == len(like.features)):
                return at
        return None

    def row_above_index(self) -> int | None:
        """pandas and R write a first column of row numbers with no name above it."""
        for at, cells in enumerate(self.rows[: min(30, len(self.rows) - 1)]):
            unnamed = len(cells) == self.length and not cells[0]
            if len(cells) == self.length and all(cells[:2]) and not is_comment(cells):
                return None  # the table has begun
            names = cells[1:] if unnamed else cells
            if len(names) == self.length - 1 >= 2 - unnamed and all(names[: trimmed(names)]) and not is_comment(cells):
                index = [below[0] for below in self.rows[at + 1 :]]
                if _counts(index) and len(index) > 1:
                    return at
                shuffled = all(map(str.isdigit, index)) and len(set(index)) == len(index) > 1
                if shuffled and unnamed and any(map(is_word, names)) and not self._text_cells(at)[0]:
                    return at
        return None

    def wordy_row(self) -> int | None:
        """The fullest row above the data that has words where the data has numbers."""
        best, most = None, 0.0
        for at, cells in enumerate(self.rows[:50] if self.numeric else []):
            if len(cells) == len(self.used) - 1 == self.length - 1 and not is_comment(cells):
                cells = ["", *cells]
            filled = set(filter(None, cells))
            if len(cells) < self.used[-1] + 1 or sum(map(bool, cells)) <= len(self.used) / 2:
                continue
            words = sum(is_word(cells[column]) for column in self.numeric)
            familiar, strange = self._text_cells(at)
            # Among cells that recur below, one word with a digit in it is a spoilt number.
            spoilt = (
                familiar
                and not strange
                and len(self.numeric) == 1
                and re.search(r"\d", cells[self.numeric[0]])
                and " " in cells[self.numeric[0]]
            )
            if words <= len(self.numeric) / 2 or spoilt:
                if not is_comment(cells) and sum(map(bool, cells)) >= min(3, len(self.used)):
                    break
            elif not is_comment(cells) or (trimmed(cells) <= self.used[-1] + 1 and ":" not in cells[0]):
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
            if not (remark and (self.numeric or len(cells) != self.length)) and not (too_few and is_word(filled[0])):
                return at
        return 0

    def first_of_data(self, past_titles: int) -> int:
        """With no header below it, a row of full width is a title only if it has a word where numbers belong."""
        for at, cells in enumerate(self.rows[:past_titles]):
            if len(cells) == self.length and not any(is_word(cells[column]) for column in self.numeric):
                return at
        return past_titles

    def _text_cells(self, at: int) -> tuple[int, int]:
        """In columns of repeating text, count a row's cells that recur below it, and those that do not."""
        familiar = strange = 0
        for column in self.used[:_COLUMNS_LOOKED_AT]:
            below = [cells[column].lower() for cells in self.rows[at + 1 :] if len(cells) > column]
            if column not in self.numeric and column < len(self.rows[at]) and (cell := self.rows[at][column].lower()):
                familiar += cell in below
                strange += cell not in below and len(set(below)) <= len(below) * 2 / 3
        return familiar, strange

    def is_header(self, at: int, like: Schema | None, place: str) -> bool:
        """Judge a first row that is not plainly one of words above numbers."""
        verdict = self._heads_numbers(at) if self.numeric else self._heads_text(at, like)
        if verdict is None:
            raise DataError(
                f"{place} {self.lines[at]} could be the columns' names or a row of data: "
                f"{', '.join(self.rows[at][:6])}. Set `header: true` or `header: false`."
            )
        return verdict

    def _heads_text(self, at: int, like: Schema | None) -> bool | None:
        familiar, strange = self._text_cells(at)
        if like:  # it does not have the training columns' names
            known = {normalised(value) for values in like.categories.values() for value in values}
            return False if familiar or not like.named or known & set(map(normalised, self.rows[at])) else None
        if len(set(self.rows[at])) < trimmed(self.rows[at]) and familiar:
            return False
        if not familiar or familiar > 2 * strange:
            return not familiar
        return True if strange >= familiar and len(self.rows) >= 20 else None

    def _heads_numbers(self, at: int) -> bool | None:
        """Names can be numbers: years, wavelengths, or the 0, 1, 2 of pandas."""
        cells, (familiar, strange) = self.rows[at], self._text_cells(at)
        words = sum(is_word(cells[column]) for column in self.numeric if column < len(cells))
        numbers = [read[0] for cell in cells[: 5 * _COLUMNS_LOOKED_AT] if (read := read_number(cell, "."))]
        if familiar or len(numbers) < 2:
            return None if words and not familiar else False
        whole, last = not re.search("[.,]", "".join(cells)), trimmed(cells) - 1
        run = numbers[:-1] if len(numbers) > 3 and not numbers[-1] else numbers  # a joined label column is 0 again
        consecutive = whole and all(b == a + 1 for a, b in pairwise(run))
        steady = len(set(numbers)) == len(numbers) and len({a < b for a, b in pairwise(numbers)}) == 1
        if words:
            return True if consecutive or (steady and (len(numbers) > 2 or numbers[0] > 1000)) else None
        rare = len(self.rows) > 2 and all(cells[last] not in row[last:] for row in self.rows[at + 1 :])
        below = [row[column] for row in self.body for column in self.numeric[:-1] or self.numeric if row is not cells]
        fractions = sum("." in cell or "," in cell for cell in below) > len(below) / 2
        if consecutive and (rare or (len(numbers) > 2 and numbers[0] == 0)) and (fractions or numbers[0] > 1000):
            return True
        if consecutive and numbers[0] == 0 and len(numbers) > 2:
            return True if rare and len(self.rows) > 4 else None
        return None if rare and len(self.rows) > 10 and (consecutive or (strange and steady)) else False
