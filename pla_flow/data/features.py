"""Rows of numbers, however they are stored: dense, memory-mapped, sparse, or with one-hot columns as codes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeAlias

import numpy as np

from pla_flow.data.arrays import (
    Array,
    Matrix,
    as_matrix,
    counts_of,
    is_sparse,
    map_blocks,
    read_only,
    row_blocks,
    take_rows,
)
from pla_flow.data.ragged import ragged_blocks, take_ragged
from pla_flow.system.memory import require_memory

Selection: TypeAlias = slice | Array
Cell: TypeAlias = tuple[int, int]

_MAPPED_CELLS = 1 << 21


class Features(ABC):
    sparse: ClassVar[bool] = False  # whether the data came as a sparse matrix

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @abstractmethod
    def part(self, rows: Selection) -> Matrix:
        """Give some rows as a matrix, which is sparse only if the data came so."""

    @abstractmethod
    def take(self, rows: Selection) -> Features:
        """Give the rows at these ascending positions, stored the same way."""

    @abstractmethod
    def dot(self, weights: Array) -> Array:
        """Add each row's products from left to right. `X @ weights` adds in an order that depends on the CPU."""

    @abstractmethod
    def first_bad(self, *, takes_gaps: bool = False) -> Cell | None:
        """Give the first cell that is infinite, or missing unless it `takes_gaps`."""

    @property
    def stored_width(self) -> int:
        """How many numbers a row takes, on average."""
        return self.shape[1]

    @property
    def number_places(self) -> Array:
        """The columns that are not one-hot coded."""
        return np.arange(self.shape[1])

    def nonzero_counts(self) -> Array:
        """For each feature, the rows in which it is not zero."""
        counts = np.zeros(self.shape[1], np.int64)
        for rows in row_blocks(*self.shape):
            is_set = self.part(rows) != 0
            counts += len(is_set) if is_set.all() else is_set.sum(axis=0)  # `all` is many times quicker
        return counts

    def whole(self) -> Matrix:
        return self.part(slice(None))

    def compact(self) -> Matrix:
        """Give all the rows, as a sparse matrix if they are mostly zeros."""
        return self.whole()

    def map(self, function: Callable[[Matrix], Array]) -> Array:
        """Give `function(X)` for a function that answers row by row, without building X whole."""
        return np.concatenate([function(self.part(rows)) for rows in row_blocks(*self.shape, _MAPPED_CELLS)])


@dataclass(frozen=True)
class DenseFeatures(Features):
    array: Array
    members: Array | None = None  # which rows of a memory-mapped array are ours; None for all

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.array if self.members is None else self.members), self.array.shape[1]

    def part(self, rows: Selection) -> Array:
        stored = rows if self.members is None else self.members[rows]
        return read_only(take_rows(self.array, stored))

    def take(self, rows: Selection) -> DenseFeatures:
        if self.members is not None:
            return DenseFeatures(self.array, self.members[rows])
        if isinstance(self.array, np.memmap):
            return DenseFeatures(self.array[rows]) if isinstance(rows, slice) else DenseFeatures(self.array, rows)
        return DenseFeatures(self.part(rows))

    def map(self, function: Callable[[Matrix], Array]) -> Array:
        return super().map(function) if isinstance(self.array, np.memmap) else function(self.array)

    def dot(self, weights: Array) -> Array:
        sums = np.zeros(self.shape[0])
        map_blocks(lambda rows: _add_products(self.part(rows), weights, sums[rows]), *self.shape)
        return sums

    def first_bad(self, *, takes_gaps: bool = False) -> Cell | None:
        for rows in row_blocks(*self.shape, 1 << 18):
            if not (finite := _is_usable(self.part(rows), takes_gaps)).all():
                row, column = np.argwhere(~finite)[0]
                return rows.start + int(row), int(column)
        return None


@dataclass(frozen=True)
class SparseFeatures(Features):
    sparse: ClassVar[bool] = True

    matrix: Matrix  # CSR

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.matrix.shape[0]), int(self.matrix.shape[1])

    @property
    def stored_width(self) -> int:
        return int(self.matrix.nnz) // max(1, self.shape[0])

    def part(self, rows: Selection) -> Matrix:
        is_all = isinstance(rows, slice) and len(range(self.shape[0])[rows]) == self.shape[0]
        return self.matrix if is_all else self.matrix[rows]

    def take(self, rows: Selection) -> Features:
        return features_of(self.part(rows))

    def map(self, function: Callable[[Matrix], Array]) -> Array:
        return function(self.matrix)

    def nonzero_counts(self) -> Array:
        X = self.matrix
        return counts_of(X.indices if np.count_nonzero(X.data) == X.nnz else X.indices[X.data != 0], X.shape[1])

    def dot(self, weights: Array) -> Array:
        X = self.matrix
        products = type(X)((X.data * weights[X.indices], X.indices, X.indptr), shape=X.shape)
        return np.asarray(products @ np.ones(len(weights)))

    def first_bad(self, *, takes_gaps: bool = False) -> Cell | None:
        X = self.matrix
        if (finite := _is_usable(X.data, takes_gaps)).all():
            return None
        at = finite.argmin()
        return int(np.searchsorted(X.indptr, at, side="right")) - 1, int(X.indices[at])


@dataclass(frozen=True)
class BinaryFeatures(Features):
    """Sparse rows of 0 and 1, of which only the place of each 1 is stored. A CSR matrix is up to six times as large."""

    sparse: ClassVar[bool] = True

    places: Array  # of one row after another, each in ascending order
    starts: Array  # where each row starts in `places`, and the last one ends
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.starts) - 1, self.width

    @property
    def stored_width(self) -> int:
        return len(self.places) // max(1, self.shape[0])

    def part(self, rows: Selection) -> Matrix:
        own = self.take(rows)
        return as_matrix(own.with_values(np.ones(len(own.places))))

    def with_values(self, values: Array) -> Matrix:
        """Give a CSR matrix that has these values in place of the ones."""
        from scipy.sparse import csr_array

        index = np.int32 if len(values) < 1 << 31 else np.int64
        X = csr_array((values, self.places.astype(index), self.starts.astype(index)), self.shape)
        X.has_canonical_format = True
        return X

    def take(self, rows: Selection) -> BinaryFeatures:
        return BinaryFeatures(*take_ragged(self.places, self.starts, rows), self.width)

    def only(self, is_kept: Array) -> BinaryFeatures:
        """Give the features that are marked."""
        new_places = (np.cumsum(is_kept) - 1).astype(self.places.dtype)
        places, starts = np.empty_like(self.places), np.zeros_like(self.starts)
        for rows, own in ragged_blocks(self.starts):
            stays = is_kept.take(self.places[own])
            ends = self.starts[1:][rows] - own.start
            starts[1:][rows] = starts[rows.start] + ends - np.flatnonzero(~stays).searchsorted(ends)
            places[starts[rows.start] : starts[rows.stop]] = new_places.take(self.places[own][stays])
        return BinaryFeatures(places[: starts[-1]], starts, int(is_kept.sum()))

    def map(self, function: Callable[[Matrix], Array]) -> Array:
        return function(self.whole())

    def nonzero_counts(self) -> Array:
        return counts_of(self.places, self.width)

    def dot(self, weights: Array) -> Array:
        sums = np.zeros(self.shape[0])
        lengths = np.diff(self.starts)
        for rows, own in ragged_blocks(self.starts):
            count = rows.stop - rows.start
            sums[rows] = np.bincount(np.arange(count).repeat(lengths[rows]), weights.take(self.places[own]), count)
        return sums

    def first_bad(self, *, takes_gaps: bool = False) -> None:
        return None


@dataclass(frozen=True)
class CodedFeatures(Features):
    """Numbers beside one-hot columns, of which only the place of each 1 is stored."""

    numbers: Array
    codes: Array  # for each category column, the feature that is 1; `width` if none is
    # A run is some number columns and the category columns that follow them. Each row here describes one run:
    # the feature of its first number, where it ends in `numbers`, and where it ends in `codes`.
    runs: Array
    width: int
    category_starts: tuple[int, ...]  # the first feature of each category column

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.codes), self.width

    @property
    def stored_width(self) -> int:
        return int(self.numbers.shape[1] + self.codes.shape[1])

    @property
    def number_places(self) -> Array:
        return np.concatenate([np.arange(places.start, places.stop) for places, _, _ in self._spans()])

    def _spans(self) -> Iterator[tuple[slice, slice, slice]]:
        """Give each run's number features, and its columns in `numbers` and in `codes`."""
        number_start = code_start = 0
        for place, number_end, code_end in self.runs.tolist():
            places = slice(place, place + number_end - number_start)
            yield places, slice(number_start, number_end), slice(code_start, code_end)
            number_start, code_start = number_end, code_end

    def part(self, rows: Selection) -> Array:
        codes = self.codes[rows]
        require_memory(8 * len(codes) * self.width, f"{self.width:,} features, one-hot coded, as a dense table")
        X = np.zeros((len(codes), self.width))
        X[:, self.number_places] = self.numbers[rows]
        known = codes < self.width
        X[np.nonzero(known)[0], codes[known]] = 1
        return read_only(X)

    def compact(self) -> Matrix:
        from scipy.sparse import csr_array

        places = np.hstack([np.broadcast_to(self.number_places.astype(np.int32), self.numbers.shape), self.codes])
        values = np.hstack([self.numbers, np.ones(self.codes.shape)])
        known = places < self.width
        starts = np.concatenate([[0], np.cumsum(known.sum(axis=1))])
        return as_matrix(csr_array((values[known], places[known], starts), self.shape))

    def nonzero_counts(self) -> Array:
        counts = np.zeros(self.width, np.int64)
        for column in self.codes.T:
            counts += np.bincount(column, minlength=self.width + 1)[:-1]
        counts[self.number_places] = DenseFeatures(self.numbers).nonzero_counts()
        return counts

    def take(self, rows: Selection) -> CodedFeatures:
        return replace(self, numbers=take_rows(self.numbers, rows), codes=take_rows(self.codes, rows))

    def dot(self, weights: Array) -> Array:
        sums = np.zeros(len(self.codes))
        padded = np.append(weights, 0.0)
        spans = list(self._spans())
        for rows in row_blocks(len(sums), self.stored_width):
            total = sums[rows]
            for places, numbers, codes in spans:
                _add_products(self.numbers[rows, numbers], weights[places], total)
                for column in self.codes[rows, codes].T:
                    total += padded.take(column)
        return sums

    def first_bad(self, *, takes_gaps: bool = False) -> Cell | None:
        cell = DenseFeatures(self.numbers).first_bad(takes_gaps=takes_gaps)
        return cell and (cell[0], int(self.number_places[cell[1]]))


def features_of(X: Any) -> Features:
    X = as_matrix(X)
    return SparseFeatures(X) if is_sparse(X) else DenseFeatures(X)


def _is_usable(cells: Array, takes_gaps: bool) -> Array:
    return np.asarray(~np.isinf(cells) if takes_gaps else np.isfinite(cells))


def _add_products(X: Array, weights: Array, total: Array) -> None:
    products = X * weights
    if len(products) > 32 * len(weights) or not len(weights):
        for column in products.T:
            total += column
    else:
        products[:, 0] += total
        total[:] = np.add.accumulate(products, axis=1, out=products)[:, -1]
