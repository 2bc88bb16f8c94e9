"""What a column's cells say of it. It adds up over batches, so no verdict depends on where a row stands."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import MISSING_WORDS, NO_NUMBER, normalised, read_number
from pla_flow_plugins.loaders.tabular import arrow
from pla_flow_plugins.loaders.tabular.options import ColumnOptions
from pla_flow_plugins.loaders.tabular.spellings import Spelling

MOST_CATEGORIES = 1000
PADDING = " \t\r\n\0\xa0\u3000"


class Example(NamedTuple):
    line: int
    text: str


class Missing:
    """Which cells stand for no value, by the options."""

    def __init__(self, options: ColumnOptions) -> None:
        self._also = {normalised(word) for word in options.missing}
        self._never = {word.strip().casefold() for word in options.not_missing}
        self.numbers = [
            read.value for word in options.missing if (read := read_number(word, ".") or read_number(word, ","))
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

    def cells_proving(self, mark: str) -> int:
        return sum(count for spelling, count in self.numbers.items() if spelling.mark == mark)


class Codes(NamedTuple):
    """A batch of a text column: each cell's index among its different `values`, or -1 for a null."""

    indices: Array
    values: arrow.Strings
