"""Gathers a text column's values over batches, and decides which spellings are one value."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import MISSING_WORDS, code_type, label_text, normalised
from pla_flow_plugins.loaders.tabular.evidence import PADDING, Codes, Missing
from pla_flow_plugins.loaders.tabular.reading import Reading
from pla_flow_plugins.loaders.tabular.source import Stored

_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class Speller:
    """Gives a cell's value: as typed, less its padding, and "" if it is missing."""

    missing: Missing
    stored: Stored | None
    mark: str
    is_label: bool
    numbers_by_value: bool  # as models of format 1 have them: 1.10 is 1.1, and 007 is 7
    only_nulls_are_missing: bool
    values_in_training: frozenset[str]  # those spelt like a missing cell, in small letters

    def __call__(self, cell: str) -> str:
        word = cell.strip(PADDING)
        if self.mark == "," and _DECIMAL_COMMA.fullmatch(word):
            word = word.replace(",", ".")
        if word[1:].isdigit():
            word = word.replace("−", "-")
        value = label_text(word, by_value=self.numbers_by_value)
        is_literal = self.only_nulls_are_missing or value.casefold() in self.values_in_training
        if self.missing.among_text(value, is_literal=is_literal):
            return ""
        is_truth = value.lower() in ("true", "false") and self.stored != Stored.CATEGORIES
        return value.lower() if is_truth and not self.is_label else value


def speller_for(reading: Reading, column: int) -> Speller:
    """In new rows, NA is a value if it was one in training, whatever the two files' formats."""
    like = reading.context.like
    stored = reading.stored(column)
    is_label = column in (reading.roles.label, reading.roles.checked_label)
    known: Iterable[str] = ()
    if is_label:
        known = reading.memory.get("labels", ())
    elif like:
        known = like.categories.get(reading.roles.features[column], ())
    has_commas = any(file.mark == "," for file in reading.files)  # so that the files' order does not matter
    return Speller(
        missing=reading.missing,
        stored=stored,
        mark="," if has_commas else ".",
        is_label=is_label,
        numbers_by_value=bool(reading.memory.get("numbers_by_value")),
        only_nulls_are_missing=stored in (Stored.TEXT, Stored.CATEGORIES) or (reading.first.has_nulls and not like),
        values_in_training=MISSING_WORDS.intersection(map(str.casefold, known)),
    )


class Vocabulary:
    """The different cells of a column, in the order in which they came."""

    def __init__(self) -> None:
        self.cells: dict[str, int] = {}
        self.counts = np.zeros(0, np.int64)

    def add(self, batch: Codes) -> Array:
        """Give each row's index among all the cells so far."""
        cells = batch.values.to_pylist()
        if batch.indices.min() < 0:
            cells.append("")  # where a null's -1 points
        lookup = np.array([self.cells.setdefault(cell or "", len(self.cells)) for cell in cells], np.int32)
        indices = lookup[batch.indices]
        counts = np.bincount(indices, minlength=len(self.cells))
        counts[: len(self.counts)] += self.counts
        self.counts = counts
        return indices

    def rows_with(self, cell: str) -> int:
        return int(self.counts[self.cells[cell]]) if cell in self.cells else 0


class Merged(NamedTuple):
    values: list[str]
    rows_by_value: dict[str, int]
    lookup: Array  # each cell's index among them
    clash: tuple[str, str] | None  # two single letters that differ only in case, the rarer first


def merge(vocabulary: Vocabulary, spell: Speller, match_case: bool | None) -> Merged:
    """`yes` and `Yes` are one, spelt the commoner way. Single letters may really differ, so the caller must ask."""
    spelt = list(map(spell, vocabulary.cells))
    totals: Counter[str] = Counter()
    for value, count in zip(spelt, vocabulary.counts.tolist(), strict=True):
        totals[value] += count
    exact = match_case or (match_case is None and spell.stored == Stored.CATEGORIES)
    commonest: dict[str, str] = {}
    usual: dict[str, str] = {}
    clash = None
    for value in sorted(totals, key=lambda value: (-totals[value], value)):
        usual[value] = value if exact else commonest.setdefault(normalised(value), value)
        if clash is None and usual[value] != value and len(value) == 1 and match_case is None:
            clash = (value, usual[value])
    rows_by_value: Counter[str] = Counter()
    for value, count in totals.items():
        if count:
            rows_by_value[usual[value]] += count
    places = {value: at for at, value in enumerate(rows_by_value)}
    lookup = np.array([places.get(usual[value], 0) for value in spelt], code_type(len(places)))
    return Merged(list(places), rows_by_value, lookup, clash)
