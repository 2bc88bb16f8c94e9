"""Gathers a text column's values over batches, and decides which spellings are one value."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import code_type, label_text, normalised
from pla_flow_plugins.loaders.tabular.evidence import PADDING, Codes, Missing
from pla_flow_plugins.loaders.tabular.source import Stored

_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+", re.ASCII)


@dataclass(frozen=True)
class Speller:
    """Gives a cell's value: as typed, less its padding, and "" if it is missing."""

    missing: Missing
    stored: Stored | None
    mark: str
    is_label: bool
    numbers_by_value: bool  # as models of format 1 have them: 1.10 is 1.1, and 007 is 7

    def __call__(self, cell: str) -> str:
        word = cell.strip(PADDING)
        if self.mark == "," and _DECIMAL_COMMA.fullmatch(word):
            word = word.replace(",", ".")
        value = label_text(word.replace("−", "-") if word[1:].isdigit() else word, by_value=self.numbers_by_value)
        if self.missing.among_text(value, stored_as_text=self.stored in (Stored.TEXT, Stored.CATEGORIES)):
            return ""
        is_truth = value.lower() in ("true", "false") and self.stored != Stored.CATEGORIES
        return value.lower() if is_truth and not self.is_label else value


class Vocabulary:
    """The different cells of a column, in the order in which they came."""

    def __init__(self) -> None:
        self.cells: dict[str, int] = {}
        self.counts = np.zeros(0, np.int64)

    def add(self, batch: Codes) -> Array:
        """Give each row's index among all the cells so far."""
        cells = [*batch.values.to_pylist(), ""][: len(batch.values) + int(batch.indices.min() < 0)]
        lookup = np.array([self.cells.setdefault(cell or "", len(self.cells)) for cell in cells], np.int32)
        indices = lookup[batch.indices]
        counts = np.bincount(indices, minlength=len(self.cells))
        counts[: len(self.counts)] += self.counts
        self.counts = counts
        return indices


class Merged(NamedTuple):
    values: list[str]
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
    usual, clash = {}, None
    for value in sorted(totals, key=lambda value: (-totals[value], value)):
        usual[value] = value if exact else commonest.setdefault(normalised(value), value)
        if usual[value] != value and len(value) == 1 and match_case is None:
            clash = clash or (value, usual[value])
    places = {value: at for at, value in enumerate(dict.fromkeys(usual[value] for value in spelt if totals[value]))}
    lookup = np.array([places.get(usual[value], 0) for value in spelt], code_type(len(places)))
    return Merged(list(places), lookup, clash)
