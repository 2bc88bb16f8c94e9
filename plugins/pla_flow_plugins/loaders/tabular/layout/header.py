"""Works out, from a table's first rows, which one names the columns and where the data starts."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse, pairwise
from typing import NamedTuple

from pla_flow import DataError, Schema
from pla_flow.toolkit import is_bare_number, is_quantity, is_word, normalised, read_number
from pla_flow_plugins.loaders.tabular.layout import surveys
from pla_flow_plugins.loaders.tabular.layout.separators import Row, is_comment
from pla_flow_plugins.loaders.tabular.options import GridOptions

_COLUMNS_LOOKED_AT = 200


@dataclass(frozen=True, kw_only=True)
class Shape:
    header: list[str] | None
    width: int  # it counts any columns at the right that have no name
    named_width: int  # how many cells every row must have
    row_length: int  # how many cells most rows have
    header_line: int | None
    first_line: int  # of the data
    passed_over: list[int]  # the lines above the table
    more_header_lines: Sequence[int] = ()

    def fits(self, cells: list[str]) -> bool:
        return len(cells) >= self.named_width and trimmed(cells) <= self.width


def trimmed(cells: list[str]) -> int:
    """Count the cells, but not the empty ones at the end."""
    return next((at + 1 for at in range(len(cells) - 1, -1, -1) if cells[at].strip()), 0)


def contents(cells: list[str]) -> tuple[str, ...]:
    """Give the form in which rows are compared: with no padding, and no empty cells at the end."""
    return tuple(cell.strip() for cell in cells[: trimmed(cells)])


def find_shape(rows: list[Row], gaps: Collection[int], place: str, options: GridOptions, like: Schema | None) -> Shape:
    """`rows` are the first rows that are not empty. `gaps` are the lines of those that follow an empty row."""
    header = options.header
    sample = _Sample(rows, gaps)
    survey = surveys.header_rows(sample.rows)
    top = None if header is False else sample.clear_header(like, survey)
    if top is None:
        top = sample.past_titles()
        if header is False or (header is None and not sample.is_header(top, like, place)):
            return _without_header(sample, sample.first_of_data(top))
    end = max(top + 1, survey.stop)
    data = sample.usual_rows(end)
    if header is None and data and surveys.looks_like_questions(sample.rows[end], data[1:]):
        raise DataError(
            f"{place} {sample.lines[end]} looks like a second header row, with a survey's questions. "
            f"Set `skip_lines: [{sample.lines[end]}]`, or `header: true` if it is data."
        )

    line = sample.lines[top]
    names = _names(rows[top][1])
    is_one_short = len(names) == sample.length - 1 and any(cells[-1] for cells in data)
    if is_one_short and (like or len(names) > 1):
        if options.row_names is not None:
            names = ["", *names] if options.row_names else [*names, ""]
        elif _are_row_names([cells[0] for cells in data]):
            raise DataError(
                f"{place} {line} has {len(names)} names, and the rows have {sample.length} cells. Name the "
                "column that has none. Or set `row_names: true` if it is the first, as in R's files, or "
                "`row_names: false` if it is the last."
            )
    return Shape(
        header=names,
        width=len(names),
        named_width=trimmed(names),
        row_length=sample.length if data else len(names),
        header_line=line,
        first_line=sample.lines[end - 1] + 1,
        passed_over=sample.lines[:top],
        more_header_lines=sample.lines[top + 1 : end],
    )


def _without_header(sample: "_Sample", start: int) -> Shape:
    filled = max(map(trimmed, sample.usual_rows(start) or [sample.rows[start]]))
    return Shape(
        header=None,
        width=sample.length,
        named_width=min(filled, sample.length),
        row_length=sample.length,
        header_line=None,
        first_line=sample.lines[start],
        passed_over=sample.lines[:start],
    )


def _are_row_numbers(cells: list[str]) -> bool:
    return any(cells == [str(number + first) for number in range(len(cells))] for first in (0, 1))


def _are_row_names(cells: list[str]) -> bool:
    plausible = not any(map(is_bare_number, cells)) or (len(cells) > 10 and all(map(str.isdigit, cells)))
    return _are_row_numbers(cells) or (plausible and len(set(cells)) == len(cells))


def _names(cells: list[str]) -> list[str]:
    names = [" ".join(cell.split()) for cell in cells]
    names[0] = names[0].lstrip("# ") or names[0]  # NumPy writes its header as a comment
    return [name if name.isascii() else unicodedata.normalize("NFC", name) for name in names]


class _TextCells(NamedTuple):
    """Counts of one row's cells, in the columns of text."""

    familiar: int  # the cells that occur again below
    strange: int  # the cells that do not, though the other cells of their column repeat


class _Sample:
    """The first rows. The later half of them is taken to be data, and shows what a row of data looks like."""

    def __init__(self, rows: list[Row], gaps: Collection[int] = ()) -> None:
        self._gaps = gaps
        self.lines = [line for line, _ in rows]
        self.rows = [list(map(str.strip, cells)) for _, cells in rows]
        later = [cells for cells in self.rows if not is_comment(cells)] or self.rows
        later = later[len(later) // 2 :]
        self.length = Counter(map(len, reversed(later))).most_common(1)[0][0]
        self.body = [cells for cells in later if len(cells) == self.length]
        self.used = [at for at in range(self.length) if any(cells[at] for cells in self.body)]

    @cached_property
    def numeric(self) -> list[int]:
        def mostly_numbers(cells: list[str]) -> bool:
            others = list(filterfalse(is_quantity, cells))
            return len(cells) - len(others) >= max(1, sum(map(is_word, others)))

        return [at for at in self.used[:_COLUMNS_LOOKED_AT] if mostly_numbers([row[at] for row in self.body[:20]])]

    def usual_rows(self, start: int) -> list[list[str]]:
        return [cells for cells in self.rows[start:] if len(cells) == self.length]

    def clear_header(self, like: Schema | None, survey: range) -> int | None:
        """Give the row that can only be the header, if there is one."""
        if like and (top := self._row_naming(like)) is not None:
            return top
        if like and like.unused and (top := self._row_naming(like.needed())) is not None:
            return top
        if survey:
            return survey.start
        top = self._row_above_index()
        return self._words_above_numbers() if top is None else top

    def _row_naming(self, like: Schema) -> int | None:
        """Give the row that names most of the model's features."""
        for at, cells in enumerate(self.rows[:30]):
            found = [position for position in like.find(_names(cells)) if position is not None]
            if len(found) > len(like.features) / 2 and (like.named or len(found) == len(like.features)):
                return at
        return None

    def _row_above_index(self) -> int | None:
        """pandas and R write a first column of row numbers with no name above it."""
        for at, cells in enumerate(self.rows[: min(30, len(self.rows) - 1)]):
            unnamed = len(cells) == self.length and not cells[0]
            if len(cells) == self.length and all(cells[:2]) and not is_comment(cells):
                return None  # the table has begun
            names = cells[1:] if unnamed else cells
            fewest_names = 1 if unnamed else 2
            is_one_short = len(names) == self.length - 1 and len(names) >= fewest_names
            if is_one_short and all(names[: trimmed(names)]) and not is_comment(cells):
                page = self.rows[at + 1 :]
                if cells in page:  # in joined exports, each part counts from the start
                    page = page[: page.index(cells)]
                index = [below[0] for below in page]
                if _are_row_numbers(index) and len(index) > 1:
                    return at
                shuffled = all(map(str.isdigit, index)) and len(set(index)) == len(index) > 1
                if shuffled and unnamed and any(map(is_word, names)) and not self._text_cells(at).familiar:
                    return at
        return None

    def _words_above_numbers(self) -> int | None:
        """Give the row that has words where the data has numbers. Of several, give the one with most names."""
        if not self.numeric:
            return None
        best = None
        most = 0.0
        reach = self.used[-1] + 1
        for at, cells in enumerate(self.rows[:50]):
            if len(cells) == len(self.used) - 1 == self.length - 1 and not is_comment(cells):
                cells = ["", *cells]
            filled = [cell for cell in cells if cell]
            if len(cells) < reach or len(filled) <= len(self.used) / 2:
                continue
            commented = is_comment(cells)
            words = sum(is_word(cells[column]) for column in self.numeric)
            if words <= len(self.numeric) / 2 or self._has_mistyped_number(at, cells):
                if not commented and len(filled) >= min(3, len(self.used)):
                    break
            elif not commented or (trimmed(cells) <= reach and ":" not in cells[0]):
                fullness = len(set(filled)) - (0.5 if commented else 0)
                if fullness > most or (fullness == most and (self.lines[at] in self._gaps or commented)):
                    best = at
                    most = fullness
        return best

    def _has_mistyped_number(self, at: int, cells: list[str]) -> bool:
        """A cell such as `about 5` is not a name, if the other cells of its row occur again below."""
        cell = cells[self.numeric[0]]
        if len(self.numeric) > 1 or " " not in cell or not re.search(r"\d", cell):
            return False
        familiar, strange = self._without_copies(at)._text_cells(at)
        return familiar > 0 and not strange

    def past_titles(self) -> int:
        """Give the first row that is neither a title nor a comment."""
        for at, cells in enumerate(self.rows):
            filled = [cell for cell in cells if cell]
            too_few = len(filled) == 1 < len(self.used) or (len(cells) < self.length and len(filled) <= 2)
            is_title = too_few and is_word(filled[0])
            could_be_a_row = len(cells) == self.length and (not self.numeric or any(map(is_bare_number, cells)))
            if not is_title and (could_be_a_row or not is_comment(cells)):
                return at
        return 0

    def first_of_data(self, past_titles: int) -> int:
        """In a table with no header, a row of full width is data unless it has a word where numbers belong."""
        for at, cells in enumerate(self.rows[:past_titles]):
            if len(cells) == self.length and not any(is_word(cells[column]) for column in self.numeric):
                return at
        return past_titles

    def _text_cells(self, at: int) -> _TextCells:
        familiar = strange = 0
        for column in self.used[:_COLUMNS_LOOKED_AT]:
            below = [cells[column].lower() for cells in self.rows[at + 1 :] if len(cells) > column]
            if column not in self.numeric and column < len(self.rows[at]) and (cell := self.rows[at][column].lower()):
                familiar += cell in below
                strange += cell not in below and len(set(below)) <= len(below) * 2 / 3
        return _TextCells(familiar, strange)

    def _without_copies(self, at: int) -> "_Sample":
        """Leave out later copies of this row, and of the rows above it."""
        top = self.rows[: at + 1]
        rows = list(zip(self.lines, self.rows, strict=True))
        return _Sample(rows[: at + 1] + [(line, cells) for line, cells in rows[at + 1 :] if cells not in top])

    def is_header(self, at: int, like: Schema | None, place: str) -> bool:
        """Judge a first row that is not clearly a header. Refuse it if it could be either names or data."""
        verdict = self._heads(at, like)
        if not verdict and not like and self._may_be_repeated_header(at):
            verdict = True if self._is_repeated_header(at) else None
        if verdict is None:
            raise DataError(
                f"{place} {self.lines[at]} could be the columns' names or a row of data: "
                f"{', '.join(self.rows[at][:6])}. Set `header: true` or `header: false`."
            )
        return verdict

    def _heads(self, at: int, like: Schema | None) -> bool | None:
        """Say whether the row is a header. Give None if it could be either names or data."""
        return self._heads_numbers(at) if self.numeric else self._heads_text(at, like)

    def _may_be_repeated_header(self, at: int) -> bool:
        """Joined exports repeat their header. Say whether this row has copies, and is the header without them."""
        cells = self.rows[at]
        copies = self.rows[at:].count(cells)
        different = set(map(tuple, self.rows[at:]))
        if copies == 1 or len(different) <= 2 or not any(map(is_word, cells)):
            return False
        rest = self._without_copies(at)
        return not rest._text_cells(at).familiar and rest._heads(at, None) is True

    def _is_repeated_header(self, at: int) -> bool:
        """Rows of data can have copies too. So a row counts as a repeated header only if its copies are few."""
        others = [tuple(cells) for cells in self._without_copies(at).rows[at + 1 :]]
        different = set(others)
        copies = self.rows[at + 1 :].count(self.rows[at])
        if len(different) == len(others):
            return copies <= len(others) / 2
        cells_mix = any(len(set(column)) < len(different) for column in zip(*different, strict=False))
        return cells_mix and copies <= len(others) / 4

    def _heads_text(self, at: int, like: Schema | None) -> bool | None:
        familiar, strange = self._text_cells(at)
        if like:  # the row does not name the model's features
            known = {normalised(value) for values in like.categories.values() for value in values}
            has_known_value = not known.isdisjoint(map(normalised, self.rows[at]))
            return False if familiar or has_known_value or not like.named else None
        if len(set(self.rows[at])) < trimmed(self.rows[at]) and familiar:
            return False
        if not familiar or familiar > 2 * strange:
            return not familiar
        return True if strange >= familiar and len(self.rows) >= 20 else None

    def _heads_numbers(self, at: int) -> bool | None:
        """Names can be numbers in order, such as years, wavelengths, or the 0, 1, 2 that pandas writes."""
        cells = self.rows[at]
        familiar, strange = self._text_cells(at)
        words = sum(is_word(cells[column]) for column in self.numeric if column < len(cells))
        numbers = [read.value for cell in cells[: 5 * _COLUMNS_LOOKED_AT] if (read := read_number(cell, "."))]
        if familiar or len(numbers) < 2:
            return None if words and not familiar else False
        whole = not re.search("[.,]", "".join(cells))
        run = numbers[:-1] if len(numbers) > 3 and not numbers[-1] else numbers  # pandas may name the label 0 too
        consecutive = whole and all(b == a + 1 for a, b in pairwise(run))
        steady = len(set(numbers)) == len(numbers) and len({a < b for a, b in pairwise(numbers)}) == 1
        if words:
            return True if consecutive or (steady and (len(numbers) > 2 or numbers[0] > 1000)) else None
        last = trimmed(cells) - 1
        is_last_new = len(self.rows) > 2 and all(cells[last] not in row[last:] for row in self.rows[at + 1 :])
        below = [row[column] for row in self.body for column in self.numeric[:-1] or self.numeric if row is not cells]
        fractions = sum("." in cell or "," in cell for cell in below) > len(below) / 2
        if consecutive and (is_last_new or (len(numbers) > 2 and numbers[0] == 0)) and (fractions or numbers[0] > 1000):
            return True
        if consecutive and numbers[0] == 0 and len(numbers) > 2:
            return True if is_last_new and len(self.rows) > 4 else None
        return None if is_last_new and len(self.rows) > 10 and (consecutive or (strange and steady)) else False
