"""Loaded rows as typed columns, before they become features."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from pla_flow.data.arrays import Array, counts_of, dense, read_only, row_blocks, take_rows
from pla_flow.data.dataset import ClassDataset, Dataset
from pla_flow.data.features import CodedFeatures, Features, Selection, features_of
from pla_flow.data.labels import Labels
from pla_flow.data.rows import RowInfo, Source
from pla_flow.data.text_column import TextColumn
from pla_flow.data.vocabulary import WordFeatures
from pla_flow.system.memory import allocate
from pla_flow.text.names import MISSING_NAME

MISSING = ""  # the category of a missing cell


@dataclass(frozen=True)
class CategoryColumn:
    """A column of text, as a small code for each row. A missing cell has the value ""."""

    name: str
    codes: Array  # indices into `values`; -1 for a value that training never saw
    values: tuple[str, ...]
    after: int = 0  # how many number columns stand before it

    @classmethod
    def of_indices(cls, name: str, cells: Array, values: Sequence[str]) -> CategoryColumn:
        """`cells` are indices as floats, with NaN where one is missing."""
        codes = np.nan_to_num(cells, nan=len(values)).astype(code_type(len(values) + 1))
        return cls(name, codes, (*values, MISSING))

    def counts(self) -> Array:
        """How many rows have each value."""
        return self._counts

    @cached_property
    def _counts(self) -> Array:
        return read_only(counts_of(self.codes, len(self.values) + 1, lowest=-1)[1:])

    def filled(self) -> int:
        """How many rows have one of its values, other than the missing one."""
        is_value = np.array([value != MISSING for value in self.values], bool)
        return int(self.counts()[is_value].sum())

    def as_text(self, *, keeps_addresses: bool = False) -> TextColumn:
        return TextColumn.of(self.name, [(self.values, self.codes)], keeps_addresses=keeps_addresses)

    def recoded(self, places: Sequence[int], values: Sequence[str]) -> CategoryColumn:
        """For each of its old values, `places` has the index among the new `values`, or -1."""
        lookup = np.array([*places, -1], code_type(len(values)))
        return replace(self, codes=take_rows(lookup, self.codes), values=tuple(values))


@dataclass(frozen=True)
class DateColumn:
    """A column of dates, with or without a time of day."""

    name: str
    seconds: Array  # since the start of 1970, by the clock that each cell shows; NaN if it is missing

    def filled(self) -> int:
        return len(self.seconds) - int(np.isnan(self.seconds).sum())


# A number column is given as its position in a table's `numbers`.
Column: TypeAlias = int | CategoryColumn | DateColumn | TextColumn


def code_type(values: int) -> np.dtype[Any]:
    """The smallest type for indices into this many values."""
    return np.dtype(np.int16 if values < 32_000 else np.int32)


@dataclass(frozen=True)
class Table:
    """Typed columns and their labels. The number columns are one matrix, and each category column its codes."""

    numbers: Features
    number_names: tuple[str, ...]
    categories: tuple[CategoryColumn, ...]
    labels: Labels | None
    info: RowInfo
    texts: tuple[TextColumn, ...] = ()  # these come after the other columns
    words: tuple[WordFeatures, ...] = ()  # the features made from texts; they are not among the `columns`
    dates: tuple[DateColumn, ...] = ()  # these come before the texts

    @classmethod
    def of(cls, data: Dataset, info: RowInfo, labelled: bool) -> Table:
        """Take a loader's Dataset apart."""
        labels = Labels.of(data.y, data.class_names, info) if labelled else None
        if not data.categories:
            return cls(data.features, data.feature_names, (), labels, info)
        X = dense(data.X)
        columns: dict[str, Column] = {
            name: CategoryColumn.of_indices(name, X[:, at], data.categories[name]) if name in data.categories else at
            for at, name in enumerate(data.feature_names)
        }
        return replace(cls(features_of(X), data.feature_names, (), labels, info).with_columns(columns), info=info)

    def __len__(self) -> int:
        return self.info.count

    @property
    def source(self) -> Source:
        return self.info.source

    @property
    def y(self) -> Array:
        """Each row's class index, or nothing if it has no labels."""
        return self.labels.indices if self.labels else np.zeros(0, np.int64)

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.labels.classes if self.labels else ()

    def class_sizes(self) -> dict[str, int]:
        """Give the number of rows in each class."""
        return dict(zip(self.class_names, np.bincount(self.y, minlength=len(self.class_names)).tolist(), strict=True))

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """Every column in order. A number column is given as its position in `numbers`."""
        columns: list[int | CategoryColumn] = []
        start = 0
        for column in self.categories:
            columns += [*range(start, column.after), column]
            start = column.after
        return (*columns, *range(start, len(self.number_names)), *self.dates, *self.texts)

    @cached_property
    def names(self) -> tuple[str, ...]:
        if not (self.categories or self.dates or self.texts):
            return self.number_names
        return tuple(self.number_names[c] if isinstance(c, int) else c.name for c in self.columns)

    @cached_property
    def filled_columns(self) -> list[str]:
        """The columns that have a value in some row. Sparse data has none listed."""
        if self.numbers.sparse:
            return []
        blank = np.ones(len(self.number_names), bool)
        for start in range(0, len(self), 1000):
            blank &= np.isnan(self.numbers.part(slice(start, start + 1000))).all(axis=0)
            if not blank.any():
                break
        numbers = [name for name, is_blank in zip(self.number_names, blank.tolist(), strict=True) if not is_blank]
        return numbers + [name for name, count in self.filled_text_cells().items() if count]

    def filled_text_cells(self) -> dict[str, int]:
        """For each column that is not numbers, how many rows have a value."""
        columns: tuple[CategoryColumn | DateColumn | TextColumn, ...] = (*self.categories, *self.dates, *self.texts)
        return {column.name: column.filled() for column in columns}

    def take(self, rows: Selection) -> Table:
        """Give the rows at these ascending positions."""
        categories = tuple(replace(column, codes=take_rows(column.codes, rows)) for column in self.categories)
        labels = self.labels and Labels(take_rows(self.labels.indices, rows), self.labels.classes)
        texts = tuple(column.take(rows) for column in self.texts)
        words = tuple(block._replace(features=block.features.take(rows)) for block in self.words)
        dates = tuple(DateColumn(column.name, take_rows(column.seconds, rows)) for column in self.dates)
        info = self.info.take(rows)
        return Table(self.numbers.take(rows), self.number_names, categories, labels, info, texts, words, dates)

    def sample(self, most: int) -> Table:
        """Give up to this many rows, evenly spaced from the first. Sequences stay whole, so there may be more."""
        if self.info.sequences:
            return self.take(self.info.sequences.every(1 + len(self) // most))
        return self.take(np.arange(0, len(self), 1 + len(self) // most))

    def select(self, positions: Sequence[int]) -> Table:
        """Give the columns at these positions, in that order."""
        if list(positions) == list(range(len(self.names))):
            return self
        return self.with_columns({self.names[position]: self.columns[position] for position in positions})

    def with_columns(self, columns: Mapping[str, Column]) -> Table:
        """Give the same rows with these columns, under these names. Dates and texts move to the end."""
        numbers: dict[str, int] = {}
        categories, dates, texts = [], [], []
        for name, column in columns.items():
            if isinstance(column, int):
                numbers[name] = column
            elif isinstance(column, CategoryColumn):
                categories.append(CategoryColumn(name, column.codes, column.values, len(numbers)))
            elif isinstance(column, DateColumn):
                dates.append(replace(column, name=name))
            else:
                texts.append(column if column.name == name else replace(column, name=name))
        features, info = self.numbers, self.info
        if list(numbers.values()) != list(range(features.shape[1])):
            features = features_of(features.whole()[:, list(numbers.values())])
            info = replace(info, boundary=None)
        names = tuple(numbers)
        return Table(features, names, tuple(categories), self.labels, info, tuple(texts), self.words, tuple(dates))

    def with_numbers(self, numbers: Features, names: Sequence[str]) -> Table:
        categories = tuple(replace(column, after=min(column.after, len(names))) for column in self.categories)
        return replace(self, numbers=numbers, number_names=tuple(names), categories=categories)

    def number_dataset(self) -> ClassDataset:
        """Give the number columns alone."""
        return ClassDataset.of(self.numbers, self.number_names, self.y, self.class_names, self.info)

    def dataset(self) -> ClassDataset:
        """Give all the columns as features, with their names."""
        if not self.categories and not self.words:
            return self.number_dataset()
        names: list[str] = []
        for column in self.columns:
            if isinstance(column, int):
                names.append(self.number_names[column])
            elif isinstance(column, CategoryColumn):
                names += [f"{column.name}={value or MISSING_NAME}" for value in column.values]
        names += [f"{known.column}: {term.replace('_', ' ')}" for known, _ in self.words for term in known.terms]
        data = ClassDataset.of(self.features(), tuple(names), self.y, self.class_names, self.info)
        if self.words:
            vars(data)["number_places"] = np.array(self.feature_places()[0], np.int64)
        return data

    def features(self) -> Features:
        """Give all the columns as features. Categories are one-hot coded, with no dense block."""
        if self.words:
            rest = replace(self, words=()).features()
            if len(self.words) == 1 and not rest.shape[1]:
                return self.words[0].features
            from scipy.sparse import csr_array, hstack

            blocks = [csr_array(rest.compact())] if rest.shape[1] else []
            blocks += [block.matrix for block in self.words]
            return features_of(hstack(blocks, format="csr"))
        if not self.categories:
            return self.numbers
        places, firsts, _ = self.feature_places()
        width = len(self.number_names) + sum(len(column.values) for column in self.categories)
        # For each run, where its numbers end and where its categories end.
        ends = {column.after: count for count, column in enumerate(self.categories, 1)}
        ends[len(self.number_names)] = len(self.categories)
        runs = [[places[start] if start < end else 0, end, ends[end]] for start, end in pairwise([0, *ends])]
        numbers = read_only(np.ascontiguousarray(dense(self.numbers.whole())))
        return CodedFeatures(numbers, self._codes(firsts, width), np.array(runs, np.uint32), width, tuple(firsts))

    def feature_places(self) -> tuple[list[int], list[int], list[int]]:
        """Give three lists of positions in `dataset()`: the numbers, each category's start, and each text's start."""
        numbers, categories, words = [], [], []
        place = 0
        for column in self.columns:
            if isinstance(column, CategoryColumn):
                categories.append(place)
                place += len(column.values)
            else:
                numbers.append(place)
                place += 1
        for vocabulary, _ in self.words:
            words.append(place)
            place += len(vocabulary.terms)
        return numbers, categories, words

    def _codes(self, firsts: list[int], width: int) -> Array:
        codes = allocate((len(self), len(firsts)), np.uint16 if width < 1 << 16 else np.uint32)
        lookups = []
        for column, first in zip(self.categories, firsts, strict=True):
            lookups.append(np.arange(first, first + len(column.values) + 1, dtype=codes.dtype))
            lookups[-1][-1] = width  # for the code -1
        for rows in row_blocks(len(self), 1, 1 << 13):  # a block stays in the CPU's cache while its columns are filled
            for at, (column, lookup) in enumerate(zip(self.categories, lookups, strict=True)):
                codes[rows, at] = lookup.take(column.codes[rows])
        return read_only(codes)

    def all_as_numbers(self) -> Table:
        """Turn each category into a dense column of 0 and 1, for a transform that knows only numbers."""
        if not self.categories and not self.words:
            return self
        data = self.dataset()
        numbers = features_of(dense(data.X))
        return replace(self, numbers=numbers, number_names=data.feature_names, categories=(), words=())
