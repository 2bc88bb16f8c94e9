"""Finds the columns that identify people or things, mostly by their values. docs/data.md gives the same rules.

A model that has such a column learns each person's label by heart. Its test score is then too high, and its file
tells who has which label.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pla_flow import Array
from pla_flow.toolkit import ColumnSpec, Hint, hints_of
from pla_flow_plugins.loaders.tabular.columns import left_out
from pla_flow_plugins.loaders.tabular.columns.batches import Batches
from pla_flow_plugins.loaders.tabular.columns.building import category_column, missing_rows
from pla_flow_plugins.loaders.tabular.columns.reading import Reading

_FEWEST_VALUES = 30
_MOST_ROWS_EACH = 50
_LEAST_AGREEMENT = 0.4  # 0 is chance, and 1 means that all rows of a value have one label
_FEWEST_GROUPS = 10  # for a split and its folds
_MOST_NUMBER_COLUMNS = 100  # a wider table holds measurements, and looking at each would be slow
_FIRST_ROWS = 20_000  # most number columns are ruled out by so many rows


@dataclass(frozen=True)
class _Values:
    """A column's cells as codes from 0 on, for the rows that have a value."""

    rows: Array
    codes: Array

    @classmethod
    def of(cls, cells: Array, is_filled: Array) -> "_Values":
        return cls(np.flatnonzero(is_filled), np.unique(cells[is_filled], return_inverse=True)[1])

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.codes)

    def repeat(self) -> bool:
        return len(self.sizes) < 0.95 * len(self.codes)

    def decide(self, labels: Array) -> bool:
        """Whether it has many values with few rows each, and two rows of one value agree far more than by chance."""
        if not _are_many_and_small(self.sizes):
            return False
        is_used = ((self.sizes > 1) & (self.sizes <= _MOST_ROWS_EACH))[self.codes]
        codes, labels = self.codes[is_used], labels[self.rows[is_used]]
        if len(labels) - np.bincount(labels).max(initial=0) < 10:  # so few rows could agree by luck
            return False
        _, pairs, counts = np.unique(_paired(codes, labels), return_inverse=True, return_counts=True)
        agreement = _beyond_chance(float(np.mean((counts[pairs] - 1) / (self.sizes[codes] - 1))), labels)
        repeats = len(codes) - len(np.unique(codes))
        return bool(agreement >= max(_LEAST_AGREEMENT, 4 / np.sqrt(repeats)))

    def neighbours_agree(self, labels: Array) -> bool:
        """Close measurements have like labels, and close codes do not."""
        in_order = labels[self.rows[np.unique(self.codes, return_index=True)[1]]]
        return _beyond_chance(float(np.mean(in_order[1:] == in_order[:-1])), in_order) > _LEAST_AGREEMENT / 2

    def match(self, other: "_Values") -> bool:
        """Whether the two columns go nearly one to one, as names and e-mail addresses do."""
        _, ours, theirs = np.intersect1d(self.rows, other.rows, assume_unique=True, return_indices=True)
        pairs = len(np.unique(_paired(self.codes[ours], other.codes[theirs])))
        counts = len(self.sizes), len(other.sizes)
        return min(pairs, *counts) >= 0.8 * max(pairs, *counts)


def _paired(first: Array, second: Array) -> Array:
    return np.asarray(first.astype(np.int64) << 32 | second)


def _are_many_and_small(sizes: Array) -> bool:
    return len(sizes) >= _FEWEST_VALUES and bool(sizes[sizes <= _MOST_ROWS_EACH].sum() > sizes.sum() / 2)


def _beyond_chance(agreeing: float, labels: Array) -> float:
    """Cohen's kappa, from the share of the pairs of rows that have one label."""
    chance = float(np.square(np.bincount(labels) / len(labels)).sum())
    return (agreeing - chance) / (1 - chance) if chance < 1 else 0


class Identifiers:
    """Looks at a training table whose columns have their specs. Columns go by their position."""

    def __init__(self, reading: Reading, batches: Batches, specs: dict[int, ColumnSpec], label: int) -> None:
        self._reading = reading
        self._batches = batches
        self._specs = specs
        self._label = label
        features = reading.roles.features
        ids = [at for at in features if specs[at].reason in (left_out.AN_ID, left_out.ADDRESSES)]
        ids += filter(self._is_headed_as_names, features)
        self._found = {at: values for at in ids if (values := self._values(at))}
        texts = {at: values for at in features if self._may_be_names(at) and (values := self._values(at))}
        self._deciding = {at for at, values in (self._found | texts).items() if values.decide(self._labels)}
        self._found |= {at: values for at, values in texts.items() if at in self._deciding}
        known = list(self._found.values())
        self._found |= {at: own for at, own in texts.items() if self._is_category(at) and any(map(own.match, known))}
        # A person's salary looks like a code too, so numbers are suspected only if nothing else explains the repeats.
        if not self._deciding and (code := next(self._number_codes(), None)):
            self._found[code[0]] = code[1]
            self._deciding.add(code[0])

    def specs(self) -> dict[int, ColumnSpec]:
        """Leave out each one that the user has not named."""
        features = [at for at in self._found if self._specs[at].kind != "left out"]
        spec = ColumnSpec("left out", left_out.IDENTIFIES)
        return {at: spec for at in features if at not in self._reading.roles.required}

    def repeated(self) -> tuple[str, ...]:
        """Name those that a split could group by. First come those that the label follows, from the coarsest on."""
        usable = [
            (at not in self._deciding, len(values.sizes), at)
            for at, values in self._found.items()
            if len(values.sizes) >= _FEWEST_GROUPS and values.repeat()
            if at in self._deciding or not self._is_headed_as_names(at)  # different people may share a name
        ]
        return tuple(self._reading.columns.names[at] for *_, at in sorted(usable))

    @cached_property
    def _labels(self) -> Array:
        spellings = [ColumnSpec("category").spelling(cell).casefold() for cell in self._batches.different(self._label)]
        return self._batches.by_row(self._label, np.unique(spellings, return_inverse=True)[1].astype(np.int32))

    def _is_category(self, at: int) -> bool:
        return self._specs[at].kind == "category"

    def _is_headed_as_names(self, at: int) -> bool:
        """Names must stay out of a model's file even if the label does not follow them."""
        is_varied = self._is_category(at) and len(self._specs[at].values) >= _FEWEST_GROUPS
        return is_varied and Hint.PERSON_NAME in hints_of(self._reading.columns.names[at])

    def _may_be_names(self, at: int) -> bool:
        spec = self._specs[at]
        if self._is_category(at):
            is_fine = len(spec.values) >= _FEWEST_VALUES and _are_many_and_small(self._batches.tally(at).counts)
            return is_fine and not left_out.are_sentences(spec.values)
        return spec.holds is None and left_out.is_too_varied(spec.reason)

    def _values(self, at: int) -> _Values | None:
        """Of a text column that is too varied to be kept, only the first batch is known."""
        batches = self._batches
        if not self._reading.is_text[at]:
            numbers = batches.numbers(at)
            return _Values.of(numbers, ~np.isnan(numbers))
        spec = self._specs[at] if self._is_category(at) else self._reading.options.with_missing(ColumnSpec("category"))
        if at not in batches.overflowed and at not in self._reading.too_varied:
            column = category_column(batches, at, spec, "")
            return _Values.of(column.codes, ~missing_rows(column))
        if (first := batches.first_codes.get(at)) is None:
            return None
        is_filled = first.indices >= 0
        sizes = np.bincount(first.indices[is_filled])
        for code in np.argsort(-sizes)[:10].tolist():  # a spelling of "missing" matters only if it is common
            if spec.is_missing(first.values[code].as_py() or ""):
                is_filled &= first.indices != code
        return _Values.of(first.indices, is_filled)

    def _number_codes(self) -> Iterator[tuple[int, _Values]]:
        reading = self._reading
        optional = [at for at in reading.roles.features if at not in reading.roles.required]
        columns = [at for at in optional if self._specs[at].kind == "number" and not self._specs[at].unit]
        if len(reading.roles.features) < 2 or len(columns) > _MOST_NUMBER_COLUMNS:
            return
        for at in columns:
            if reading.evidence_of(at).has_fractions or not _could_be_codes(self._batches.numbers(at)):
                continue
            values = self._values(at)
            if values and values.repeat() and values.decide(self._labels) and not values.neighbours_agree(self._labels):
                yield at, values


def _could_be_codes(numbers: Array) -> bool:
    """Codes count upwards with few gaps, or they are long, of one length and not rounded."""
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    if low < 0 or high - low + 1 < len(numbers) / _MOST_ROWS_EACH / 2:
        return False
    if low >= 10_000 and len(f"{low:.0f}") == len(f"{high:.0f}"):
        return bool(np.mean(numbers[:_FIRST_ROWS] % 10 == 0) < 0.5)
    is_counter = (low <= 1 or low >= 100) and high - low < len(numbers)
    return bool(is_counter and len(np.unique(numbers)) >= 0.9 * (high - low + 1))
