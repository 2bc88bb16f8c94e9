"""Decides what a column's cells mean: numbers, categories, or something to ask about."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pla_flow import Array, DataError
from pla_flow.toolkit import distinct, label_text, normalised
from pla_flow_plugins.loaders.tabular.numbers import read_number
from pla_flow_plugins.loaders.tabular.table import MISSING, NO_NUMBER, Cells, Column

_INFINITE = re.compile(r"[+-]?inf(inity)?")
_SAMPLED_WORDS = 2000


@dataclass(frozen=True)
class Rules:
    """The loader's options that bear on cells."""

    missing: Sequence[str] = ()
    match_case: bool | None = None
    decimal: str | None = None
    kinds_are_fixed: bool = False  # by training


class Reading:
    def __init__(self, table: Cells, position: int, name: str, rules: Rules) -> None:
        self.table, self.name, self.rules = table, name, rules
        self.column: Column = table.columns[position]
        self.words = [word.strip(" \t\r\n\0\xa0\u3000") for word in self.column.words]
        self.unit = ""  # of its numbers, once they are read
        self._also_missing = {normalised(word) for word in rules.missing}

    @cached_property
    def counts(self) -> Array:
        return self.column.word_counts()

    @cached_property
    def present(self) -> list[int]:
        """The words that are used and do not stand for a missing number."""
        absent = NO_NUMBER | self._also_missing
        return [at for at in np.flatnonzero(self.counts).tolist() if self.words[at].casefold() not in absent]

    @cached_property
    def plain_count(self) -> int:
        return len(self.column.values) - (0 if self._is_full else int(np.count_nonzero(np.isnan(self.column.values))))

    @cached_property
    def _is_full(self) -> bool:
        """Whether every cell is a plain, finite number: the usual case, which needs no other pass."""
        return bool(np.isfinite(self.column.values).all())

    @cached_property
    def _has_plain_fractions(self) -> bool:
        return bool(self.plain_count and np.nanmax(self.column.values % 1) > 0)

    @cached_property
    def looks_numeric(self) -> bool:
        """Whether it is a column of numbers, even if some cells spoil it."""
        if self.column.is_text or not self.present:
            return not self.column.is_text
        sample = self.present[:: 1 + len(self.present) // _SAMPLED_WORDS]
        reads = {at: read_number(self.words[at], ".") or read_number(self.words[at], ",") for at in sample}
        units = Counter(read[1].lower() for read in reads.values() if read)
        # Many kinds of suffix on few values are codes: 1st, 2nd, 3rd, or 1A, 1B, 2A.
        usual = {"", *(unit for unit, count in units.items() if count > 5 or count == len(reads))} - {"th"}
        numbers = [at for at, read in reads.items() if read and read[1].lower() in usual]
        others = len(sample) - len(numbers)
        scale = len(self.present) / len(sample)
        different = len(numbers) * scale + (len(np.unique(self.column.values[:5000])) if self.plain_count else 0)
        cells = self.counts[numbers].sum() * scale + self.plain_count
        fractions = {read[0] for at in numbers if (read := reads[at]) and read[0] % 1}
        if len(fractions) > max(1, len(numbers) / 2) or self._has_plain_fractions:
            return True  # codes have no fractions
        if others * scale > 20 and others * scale > different / 10:
            return False  # as many kinds of word as this make codes, such as ticket numbers
        return bool(cells >= (self.counts[self.present].sum() + self.plain_count) / 2 or different > 2 * others * scale)

    def numbers(self) -> Array:
        """Give the cells as numbers, with NaN where one is missing, or say which is not a number."""
        values = self.column.values
        if self.column.codes is not None:
            by_word = np.full(len(self.words) + 1, np.nan)
            by_word[self.present] = self._word_numbers()
            values = np.where(self.column.codes < 0, values, by_word[self.column.codes])
        if marks := [read[0] for word in self.rules.missing if (read := read_number(word, "."))]:
            values = np.where(np.isin(values, marks), np.nan, values)
        if self._is_full or not (infinite := np.isinf(values)).any():
            return values
        if not {"inf", "infinity"} & self._also_missing:
            raise DataError(
                f"{self.table.place(int(infinite.argmax()), self.name)}: the number is infinite. "
                "Correct it, or set `missing: [inf]`."
            )
        return np.where(infinite, np.nan, values)

    def _word_numbers(self) -> list[float]:
        words = [self.words[at] for at in self.present]

        def under(mark: str) -> list[tuple[float, str] | None]:
            return [(np.inf, "") if _INFINITE.fullmatch(word.lower()) else read_number(word, mark) for word in words]

        usual = self.table.decimal or "."
        reads = under(usual)
        # Each column may have its own mark, unless the option or its plain numbers have settled it.
        settled = self.rules.decimal or self._has_plain_fractions
        if not settled and (None in reads or self.table.decimal is None):
            other = under("," if usual == "." else ".")
            if None not in other and None not in reads and other != reads:
                at = next(at for at in range(len(words)) if other[at] != reads[at])
                raise self._fault(
                    at, 'could have a decimal mark or a thousands mark. Set `decimal: "."` or `decimal: ","`.'
                )
            reads = other if other.count(None) < reads.count(None) else reads
        units = Counter(read[1].lower() for read in reads if read)
        units[""] += self.plain_count
        self.unit = units.most_common(1)[0][0]
        for at, read in enumerate(reads):
            if read is None or (read[1].lower() != self.unit and read[0]):
                what = "is not a number" if read is None else "has another unit than the other numbers"
                raise self._fault(
                    at,
                    f"{what}. Correct it, or set `missing: [{words[at]!r}]` if it means no value"
                    + (
                        "."
                        if self.rules.kinds_are_fixed
                        else f", or `text: [{self.name!r}]` if the column holds categories."
                    )
                    + self.table.way_to_skip(self.column.first_row_of(self.present[at])),
                )
        return [read[0] for read in reads if read]

    def _fault(self, at: int, what: str) -> DataError:
        word = self.present[at]
        return DataError(
            f"{self.table.place(self.column.first_row_of(word), self.name)}: {self.words[word][:60]!r} {what}"
        )

    def categories(self) -> tuple[Array, list[str]]:
        """Give each cell's index among the categories, or -1 where it is missing."""
        spellings = [self._spelling(word) if count else "" for word, count in zip(self.words, self.counts, strict=True)]
        codes = np.full(len(self.column.values), -1) if self.column.codes is None else self.column.codes
        if self.plain_count:
            plain: Any = slice(None) if self._is_full else ~np.isnan(self.column.values)
            numbers, inverse = distinct(self.column.values[plain])
            codes = codes.astype(np.int64, copy=codes is self.column.codes)
            codes[plain] = inverse + len(spellings)
            spellings += [self._spelling(repr(number), plain=True) for number in numbers.tolist()]
        totals: Counter[str] = Counter()
        for spelling, count in zip(spellings, np.bincount(codes + 1, minlength=len(spellings) + 1)[1:], strict=True):
            totals[spelling] += int(count)
        del totals[""]
        usual = self._usual_spellings(totals, spellings, codes)
        places = {name: at for at, name in enumerate(dict.fromkeys(usual.values()))}
        return np.array([*(places[usual[s]] if s else -1 for s in spellings), -1])[codes], list(places)

    def _spelling(self, word: str, *, plain: bool = False) -> str:
        if not plain and self.table.decimal == "," and (read := read_number(word, ",")) and not read[1] and "," in word:
            word = repr(read[0])
        spelling = label_text(word.replace("−", "-") if word[1:].isdigit() else word)
        return "" if spelling.casefold() in MISSING or normalised(spelling) in self._also_missing else spelling

    def _usual_spellings(self, totals: Counter[str], spellings: list[str], codes: Array) -> dict[str, str]:
        """`yes` and `Yes` are one, spelt the commoner way. Single letters may really differ, so ask."""
        if self.rules.match_case:
            return {spelling: spelling for spelling in totals}
        commonest: dict[str, str] = {}
        for spelling, _ in totals.most_common():
            usual = commonest.setdefault(normalised(spelling), spelling)
            if usual != spelling and len(spelling) == 1 and self.rules.match_case is None:
                row = int(np.argmax(codes == spellings.index(spelling)))
                raise DataError(
                    f"{self.table.place(row, self.name)}: {spelling!r} stands beside {usual!r}. "
                    "Set `match_case: false` if they are the same, or `match_case: true` if they differ."
                )
        return {spelling: commonest[normalised(spelling)] for spelling in totals}
