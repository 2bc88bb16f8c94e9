"""Turns a batch's cells into numbers or codes, and gathers what they show about their column.

The evidence adds up over batches, so no decision depends on where a row stands.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from pla_flow import Array
from pla_flow.toolkit import PADDING, ColumnSpec
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.columns.patterns import ReadNumbers, Spelling, convert
from pla_flow_plugins.loaders.tabular.source import Cells, Want

MOST_CATEGORIES = 1000
_LONGEST_NUMBER = 32
_MOST_WORDS = 2 * MOST_CATEGORIES
_STORED = Spelling("", "")  # a number that the file stores as one, and so proves no mark
_PARSED = {".": Spelling("."), ",": Spelling(",")}

# What a cell of any spelling may be.
_NUMBER, _ZERO, _MISSING = range(3)
_SORTS = 3


class Example(NamedTuple):
    line: int
    text: str


@dataclass(slots=True)
class Evidence:
    numbers: Counter[Spelling] = field(default_factory=Counter)
    examples: dict[Spelling, Example] = field(default_factory=dict)  # the first of each
    stored_fractions: bool = False
    is_flag: bool = True  # whether its numbers are all 0 or 1
    largest: float = 0.0  # the largest size of a number, if training had the column in percent
    infinite: Example | None = None
    word_cells: int = 0
    words: Counter[str] = field(default_factory=Counter)  # all of them, unless there are too many
    first_word: Example | None = None
    too_many_words: bool = False

    def add(self, later: "Evidence") -> None:
        self.numbers.update(later.numbers)
        self.examples = later.examples | self.examples
        self.stored_fractions |= later.stored_fractions
        self.is_flag &= later.is_flag
        self.largest = max(self.largest, later.largest)
        self.infinite = self.infinite or later.infinite
        if later.word_cells:
            self.word_cells += later.word_cells
            if not self.too_many_words:
                self.words.update(later.words)
            self.first_word = self.first_word or later.first_word
            self.too_many_words |= later.too_many_words or len(self.words) > MOST_CATEGORIES

    @property
    def is_empty(self) -> bool:
        return not self.numbers and not self.word_cells

    @property
    def has_fractions(self) -> bool:
        return self.stored_fractions or any(spelling.has_fraction for spelling in self.numbers)

    def first_proving(self, mark: str) -> Example:
        return min(example for spelling, example in self.examples.items() if spelling.mark == mark)


class Codes(NamedTuple):
    """A batch of a text column: each cell's index among its different `values`, or -1 for a null."""

    indices: Array
    values: arrow.Strings


class Examiner:
    """Examines one batch of a column. The `spec` says which cells are missing."""

    def __init__(self, lines: Array, spec: ColumnSpec, *, parsed_from_text: bool) -> None:
        self._lines = lines
        self._spec = spec
        self._parsed_from_text = parsed_from_text

    def examine(self, cells: Cells, want: Want, mark: str) -> tuple[Evidence, Array | Codes]:
        evidence = Evidence()
        if want == Want.TEXT:
            return evidence, self._codes(evidence, cells.text, mark)
        values = cells.numbers
        if values is not None:
            values = self._without_missing(values)
            proves_mark = want == Want.FRACTIONS and self._parsed_from_text
            self._examine_numbers(evidence, values, _PARSED[mark] if proves_mark else _STORED)
        if cells.text is not None:
            typed = self._examine_text(evidence, _Texts(cells.text, None, self._lines), mark)
            values = typed if values is None else np.where(np.isnan(values), typed, values)
        assert values is not None
        if np.count_nonzero(infinite := np.isinf(values)):
            evidence.infinite = Example(int(self._lines[infinite.argmax()]), "inf")
        are_digits = not evidence.has_fractions and not any(one.long or one.unit for one in evidence.numbers)
        evidence.is_flag = are_digits and not np.count_nonzero(values * (values - 1) > 0)
        if self._spec.unit == "%":
            evidence.largest = np.nanmax(np.abs(values), initial=0)
        return evidence, values

    def _codes(self, evidence: Evidence, strings: arrow.Strings, mark: str) -> Codes:
        codes = Codes(*arrow.coded(strings))
        present = np.flatnonzero(codes.indices >= 0) if codes.indices.min() < 0 else slice(None)
        if len(codes.values) and codes.indices.max() >= 0:
            self._examine_text(evidence, _Texts(codes.values, codes.indices[present], self._lines[present]), mark)
        return codes

    def _without_missing(self, values: Array) -> Array:
        """Blank the numbers that `missing` names, such as -999."""
        if not self._spec.missing_numbers:
            return values
        return np.where(np.isin(values, self._spec.missing_numbers), np.nan, values)

    def _examine_numbers(self, evidence: Evidence, values: Array, spelling: Spelling) -> None:
        gaps = np.isnan(values)
        count = len(values) - int(np.count_nonzero(gaps))
        if not count:
            return
        if not spelling.mark:
            evidence.stored_fractions = bool(((values != np.rint(values)) & ~gaps).any())
            spelling = spelling._replace(long=not evidence.stored_fractions and bool((np.abs(values) >= 10).any()))
        first = 0 if abs(values[0]) > 0 else int((np.abs(values) > 0).argmax())
        if not abs(values[first]) > 0:  # zeros have no unit
            spelling = spelling._replace(unit=None)
        evidence.numbers[spelling] = count
        evidence.examples[spelling] = Example(int(self._lines[first]), f"{values[first]:g}")

    def _examine_text(self, evidence: Evidence, texts: "_Texts", mark: str) -> Array:
        """Give each string's number."""
        if len(texts.strings) > _MOST_WORDS and _is_prose(texts.strings):
            evidence.word_cells = len(texts.lines)
            evidence.first_word = texts.first_of(_are_long(texts.strings))
            evidence.too_many_words = True
            return np.full(len(texts.strings), np.nan)
        converted = convert(texts.strings, mark)
        values = self._without_missing(converted.values)
        rows = texts.rows_of_each()

        kinds = _SORTS * converted.indices + _ZERO * (values == 0)
        if self._spec.missing_numbers:
            kinds += _MISSING * (np.isnan(values) & ~np.isnan(converted.values))
        counts = np.bincount(kinds, rows)
        for kind in np.flatnonzero(counts).tolist():
            index, sort = divmod(kind, _SORTS)
            spelling = converted.spellings[index]
            if spelling is None or sort == _MISSING:
                continue
            if sort == _ZERO:
                spelling = spelling._replace(unit=None)
            evidence.numbers[spelling] += int(counts[kind])
            example = texts.first_of(kinds == kind)
            evidence.examples[spelling] = min(example, evidence.examples.get(spelling, example))
        if None in converted.spellings:
            values = np.fmax(values, self._count_words(evidence, texts, converted, rows))
        return values

    def _count_words(self, evidence: Evidence, texts: "_Texts", converted: ReadNumbers, rows: Array | None) -> Array:
        """Count the cells that are not numbers. Give 0 or 1 for a string such as `true`, and NaN for the others."""
        is_no_number = np.array([spelling is None for spelling in converted.spellings])
        positions = np.flatnonzero(is_no_number[converted.indices])
        codes, different = arrow.coded(texts.strings.take(arrow.as_arrow(positions)))
        words = different.slice(0, _MOST_WORDS).to_pylist()
        truths = np.full(len(different) + 1, np.nan)
        truths[: len(words)] = [self._spec.truth(word) for word in words]
        is_word = np.isnan(truths)
        is_word[: len(words)] &= np.array([not self._spec.is_missing(word) for word in words], bool)
        is_word[-1] = False  # where a null's -1 points
        word_of = np.full(len(texts.strings), -1)
        word_of[positions] = np.where(is_word[codes], codes, -1)
        totals = np.bincount(word_of + 1, rows, len(words) + 1)[1:].astype(np.int64)
        if totals.any():
            evidence.word_cells = int(totals.sum())
            evidence.first_word = texts.first_of(word_of >= 0)
            evidence.too_many_words = len(different) > len(words)
        for word, count in zip(words, totals.tolist(), strict=False):
            if count:
                evidence.words[word.strip(PADDING)] += count
        values = np.full(len(texts.strings), np.nan)
        values[positions] = truths[codes]
        return values


@dataclass
class _Texts:
    strings: arrow.Strings
    indices: Array | None  # each row's string, or None if there is a string for each row
    lines: Array

    def rows_of_each(self) -> Array | None:
        return None if self.indices is None else np.bincount(self.indices, minlength=len(self.strings))

    def first_of(self, chosen: Array) -> Example:
        """Give the first row whose string is among those marked."""
        if self.indices is None:
            row = string = int(chosen.argmax())
        else:
            row = 0 if chosen[self.indices[0]] else int(chosen[self.indices].argmax())
            string = int(self.indices[row])
        return Example(int(self.lines[row]), self.strings[string].as_py().strip(PADDING))


def _are_long(strings: arrow.Strings) -> Array:
    return arrow.as_numpy(pc.binary_length(strings), np.int32, 0) > _LONGEST_NUMBER


def _is_prose(strings: arrow.Strings) -> bool:
    """Whether there are too many different cells too long for a number. Judging each pattern would be slow."""
    long = np.flatnonzero(_are_long(strings))
    return len(strings.take(arrow.as_arrow(long[:_MOST_WORDS])).unique()) > MOST_CATEGORIES
