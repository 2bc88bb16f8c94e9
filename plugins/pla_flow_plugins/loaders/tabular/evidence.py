"""What a column's cells say of it. It adds up over batches, so no verdict depends on where a row stands."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from pla_flow import Array
from pla_flow.toolkit import MISSING_WORDS, NO_NUMBER, normalised
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.numbers import read_number
from pla_flow_plugins.loaders.tabular.options import ColumnOptions
from pla_flow_plugins.loaders.tabular.source import Cells, Want
from pla_flow_plugins.loaders.tabular.spellings import Spelling, convert

MOST_CATEGORIES = 1000
PADDING = " \t\r\n\0\xa0\u3000"

_LONGEST_NUMBER = 32
_STORED = Spelling("", "")  # a number that the file stores as one, and so proves no mark


class Example(NamedTuple):
    line: int
    text: str


class Missing:
    """Which cells stand for no value, by the options."""

    def __init__(self, options: ColumnOptions) -> None:
        self._also = {normalised(word) for word in options.missing}
        self._never = {word.strip().casefold() for word in options.not_missing}
        self.numbers = [
            read[0] for word in options.missing if (read := read_number(word, ".") or read_number(word, ","))
        ]
        if {"inf", "infinity"} & self._also:
            self.numbers += [np.inf, -np.inf]

    def among_numbers(self, word: str) -> bool:
        word = word.strip(PADDING).casefold()
        return (word in NO_NUMBER and word not in self._never) or self._is_added(word)

    def among_text(self, word: str, *, is_literal: bool) -> bool:
        """A literal word stands for itself, unless `missing` names it."""
        if self._is_added(word):
            return True
        if is_literal and word:
            return False
        return word.casefold() in MISSING_WORDS and not self.is_kept(word)

    def is_kept(self, word: str) -> bool:
        return word.casefold() in self._never

    def _is_added(self, word: str) -> bool:
        return bool(self._also) and normalised(word) in self._also


@dataclass(slots=True)
class Evidence:
    numbers: Counter[Spelling] = field(default_factory=Counter)
    examples: dict[Spelling, Example] = field(default_factory=dict)  # the first of each
    stored_fractions: bool = False
    infinite: Example | None = None
    word_cells: int = 0
    words: Counter[str] = field(default_factory=Counter)  # all of them, unless there are too many
    first_word: Example | None = None
    too_many_words: bool = False

    def add(self, later: "Evidence") -> None:
        self.numbers.update(later.numbers)
        self.examples = later.examples | self.examples
        self.stored_fractions |= later.stored_fractions
        self.infinite = self.infinite or later.infinite
        if later.word_cells:
            self.word_cells += later.word_cells
            self.words.update({} if self.too_many_words else later.words)
            self.first_word = self.first_word or later.first_word
            self.too_many_words |= later.too_many_words or len(self.words) > MOST_CATEGORIES

    @property
    def is_empty(self) -> bool:
        return not self.numbers and not self.word_cells

    @property
    def has_fractions(self) -> bool:
        return self.stored_fractions or any(spelling.has_fraction for spelling in self.numbers)

    def proofs(self) -> Counter[str]:
        """How many cells have each of a Spelling's marks."""
        counts: Counter[str] = Counter()
        for spelling, count in self.numbers.items():
            counts[spelling.mark] += count
        return counts


class Codes(NamedTuple):
    """A batch of a text column: each cell's index among its different `values`, or -1 for a null."""

    indices: Array
    values: arrow.Strings


def examine(
    cells: Cells, want: Want, mark: str, lines: Array, missing: Missing, *, parsed_from_text: bool
) -> tuple[Evidence, Array | Codes]:
    """Give a batch's evidence, and its numbers or its codes."""
    evidence = Evidence()
    if want == Want.TEXT:
        codes = Codes(*arrow.coded(cells.text))
        present = np.flatnonzero(codes.indices >= 0) if codes.indices.min() < 0 else slice(None)
        if len(codes.values) and codes.indices.max() >= 0:
            _examine_text(evidence, codes.values, mark, missing, codes.indices[present], lines[present])
        return evidence, codes
    values = cells.numbers
    if values is not None:
        proved = Spelling("." if mark == "." else ",") if want == Want.FRACTIONS and parsed_from_text else _STORED
        values = _without_marks(values, missing)
        _examine_numbers(evidence, values, proved, lines)
    if cells.text is not None:
        typed = _examine_text(evidence, cells.text, mark, missing, None, lines)
        values = typed if values is None else np.where(np.isnan(values), typed, values)
    assert values is not None
    if (infinite := np.isinf(values)).any():
        evidence.infinite = Example(int(lines[infinite.argmax()]), "inf")
    return evidence, values


def _without_marks(values: Array, missing: Missing) -> Array:
    return np.where(np.isin(values, missing.numbers), np.nan, values) if missing.numbers else values


def _examine_numbers(evidence: Evidence, values: Array, spelling: Spelling, lines: Array) -> None:
    gaps = np.isnan(values)
    if not (count := len(values) - int(np.count_nonzero(gaps))):
        return
    if not spelling.mark:
        evidence.stored_fractions = bool(((values != np.rint(values)) & ~gaps).any())
        spelling = spelling._replace(long=not evidence.stored_fractions and bool((np.abs(values) >= 10).any()))
    first = 0 if abs(values[0]) > 0 else int((np.abs(values) > 0).argmax())
    spelling = spelling if abs(values[first]) > 0 else spelling._replace(unit=None)
    evidence.numbers[spelling], evidence.examples[spelling] = count, Example(int(lines[first]), f"{values[first]:g}")


def _examine_text(
    evidence: Evidence, strings: arrow.Strings, mark: str, missing: Missing, indices: Array | None, lines: Array
) -> Array:
    """`indices` has each row's string, or is None if there is a string for each row. Give each string's number."""

    rows_of = None if indices is None else np.bincount(indices, minlength=len(strings))

    def first_of(chosen: Array) -> Example:
        """Give the first row whose string is among those marked."""
        row = (
            0
            if chosen[0 if indices is None else indices[0]]
            else (chosen if indices is None else chosen[indices]).argmax()
        )
        return Example(int(lines[row]), strings[int(row if indices is None else indices[row])].as_py().strip(PADDING))

    if len(strings) > 2 * MOST_CATEGORIES and _is_prose(strings):
        first = first_of(arrow.as_numpy(pc.binary_length(strings), np.int32, 0) > _LONGEST_NUMBER)
        evidence.word_cells, evidence.first_word, evidence.too_many_words = len(lines), first, True
        return np.full(len(strings), np.nan)
    converted = convert(strings, mark)
    values = _without_marks(converted.values, missing)
    is_mark = np.isnan(values) & ~np.isnan(converted.values) if missing.numbers else False
    # Each spelling gets three kinds: as it is, as a zero, and as a mark for a missing number.
    kinds = 3 * converted.indices + (values == 0) + 2 * is_mark
    counts = np.bincount(kinds, rows_of)
    for kind in np.flatnonzero(counts).tolist():
        if (spelling := converted.spellings[kind // 3]) and kind % 3 < 2:
            spelling = spelling._replace(unit=None) if kind % 3 else spelling
            evidence.numbers[spelling] += int(counts[kind])
            shown = first_of(kinds == kind)
            evidence.examples[spelling] = min(shown, evidence.examples.get(spelling, shown))
    if None in converted.spellings:
        positions = np.flatnonzero(np.array([spelling is None for spelling in converted.spellings])[converted.indices])
        codes, different = arrow.coded(strings.take(arrow.as_arrow(positions)))
        words = different.slice(0, 2 * MOST_CATEGORIES).to_pylist()
        is_word = np.ones(len(different) + 1, bool)
        is_word[: len(words)], is_word[-1] = [not missing.among_numbers(word) for word in words], False
        word_of = np.full(len(strings), -1)
        word_of[positions] = np.where(is_word[codes], codes, -1)
        totals = np.bincount(word_of + 1, rows_of, len(words) + 1)[1:].astype(np.int64)
        if total := int(totals.sum()):
            evidence.word_cells, evidence.first_word = total, first_of(word_of >= 0)
            for word, count in zip(words, totals.tolist(), strict=False):
                if count:
                    evidence.words[word.strip(PADDING)] += count
            evidence.too_many_words = len(different) > len(words)
    return values


def _is_prose(strings: arrow.Strings) -> bool:
    """Whether there are too many different cells too long for a number. Judging each pattern would be slow."""
    long = np.flatnonzero(arrow.as_numpy(pc.binary_length(strings), np.int32, 0) > _LONGEST_NUMBER)
    return len(strings.take(arrow.as_arrow(long[: 2 * MOST_CATEGORIES])).unique()) > MOST_CATEGORIES
