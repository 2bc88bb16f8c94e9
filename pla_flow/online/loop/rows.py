"""The same few operations on dense, sparse and one-hot coded rows. `w[k]` is one vector of weights.

Adding a zero does not change a sum, so all three give exactly the same results.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pla_flow.compiling.marks import record
from pla_flow.compiling.vectors import LANES, add_in_lanes, add_row, prefetch, sum_in_any_order
from pla_flow.data.arrays import Array, read_only, row_blocks
from pla_flow.data.features import BinaryFeatures, CodedFeatures, DenseFeatures, Features
from pla_flow.online.loop.visit import Visit

FourPlaces: TypeAlias = tuple[int, int, int, int]
Four: TypeAlias = tuple[float, float, float, float]

_FETCHED_AT_ONCE = 64  # cells; to prefetch more at once slows the CPU, so wider rows are prefetched bit by bit
_ROUNDING = 2.0**-50  # for each term of a sum; several times the most that the order of adding can change


@record
class DenseRows(NamedTuple):
    X: Array

    def dot_and_norm(self, i: int, w: Array, k: int) -> tuple[float, float]:
        """Add the products from left to right, which defines the score. The compiler drops a sum that is not used."""
        total = squares = 0.0
        for j in range(self.X.shape[1]):
            value = 1.0 * self.X[i, j]  # float64, though stored as float32
            total += value * w[k, j]
            squares += value * value
        return total, squares

    def dot(self, i: int, w: Array, k: int) -> float:
        total = 0.0
        for j in range(self.X.shape[1]):
            total += self.X[i, j] * w[k, j]
        return total

    def rough_score(self, i: int, w: Array, bias: float, edge: float, coming: int) -> float:
        """Give a score that may be inexact, but is on the same side of `edge`, and of 0, as the exact one."""
        return self.dot(i, w, 0) + bias

    def add_to(self, i: int, w: Array, k: int, step: float) -> None:
        add_row(self.X, i, w, k, step)

    def update_each(self, i: int, weights: Any, rule: Any, change: Any) -> None:
        """Call `weights.update_one` for each feature that is not zero."""
        for j in range(self.X.shape[1]):
            if self.X[i, j] != 0:
                weights.update_one(rule, j, 1.0 * self.X[i, j], change)

    def sum_each(self, i: int, weights: Any, rule: Any, k: int, row: Visit) -> float:
        """Add up `weights.summand_of` for each feature that is not zero, from left to right."""
        total = 0.0
        for j in range(self.X.shape[1]):
            if self.X[i, j] != 0:
                total += weights.summand_of(rule, k, j, 1.0 * self.X[i, j], row)
        return total

    def add_products(self, i: int, columns: Array, count: int, sums: Array) -> None:
        """Score a row with `count` weight vectors at once. Each is a column, and each sum goes from left to right."""
        X, width = self.X, self.X.shape[1]
        for j in range(0, width - 3, 4):
            a, b, c, d = X[i, j], X[i, j + 1], X[i, j + 2], X[i, j + 3]
            for k in range(count):
                half = sums[k] + a * columns[j, k] + b * columns[j + 1, k]
                sums[k] = half + c * columns[j + 2, k] + d * columns[j + 3, k]
        for j in range(width - width % 4, width):
            a = X[i, j]
            for k in range(count):
                sums[k] += a * columns[j, k]

    def fetch(self, i: int) -> None:
        if self.X.shape[1] <= _FETCHED_AT_ONCE:
            for j in range(0, self.X.shape[1], 8):
                prefetch(self.X, i, j)
        prefetch(self.X, i, self.X.shape[1] - 1)


@record
class WideRows(DenseRows):
    """Rows of at least LANES cells. They have their own type, so that the loop for narrow rows stays small."""

    def rough_score(self, i: int, w: Array, bias: float, edge: float, coming: int) -> float:
        total, size = sum_in_any_order(self.X, i, w, coming if self.X.shape[1] > _FETCHED_AT_ONCE else -1)
        size += abs(bias)
        gap = min(abs(total + bias - edge), abs(total + bias))
        if size < 1e300 and gap > size * (self.X.shape[1] * _ROUNDING) + 1e-300:
            return total + bias
        return self.dot(i, w, 0) + bias

    def add_to(self, i: int, w: Array, k: int, step: float) -> None:
        add_in_lanes(self.X, i, w, k, step)

    def one_dot_and_norm(self, i: int, coming: int, w: Array) -> tuple[float, float]:
        """Do what `dot_and_norm` does, and prefetch the row `coming` at the same time."""
        total = squares = 0.0
        for j in range(self.X.shape[1]):
            if j & 7 == 0:
                prefetch(self.X, coming, j)
            value = 1.0 * self.X[i, j]
            total, squares = total + value * w[0, j], squares + value * value
        return total, squares

    def four_dots_and_norms(self, rows: FourPlaces, coming: FourPlaces, w: Array) -> tuple[Four, Four]:
        """In one sum, each addition waits for the one before. So the CPU can do four sums almost as fast as one."""
        X, (a, b, c, d) = self.X, rows
        sum_a = sum_b = sum_c = sum_d = norm_a = norm_b = norm_c = norm_d = 0.0
        for j in range(X.shape[1]):
            if j & 7 == 0:
                prefetch(X, coming[0], j)
                prefetch(X, coming[1], j)
                prefetch(X, coming[2], j)
                prefetch(X, coming[3], j)
            x_a, x_b, x_c, x_d, weight = 1.0 * X[a, j], 1.0 * X[b, j], 1.0 * X[c, j], 1.0 * X[d, j], w[0, j]
            sum_a, norm_a = sum_a + x_a * weight, norm_a + x_a * x_a
            sum_b, norm_b = sum_b + x_b * weight, norm_b + x_b * x_b
            sum_c, norm_c = sum_c + x_c * weight, norm_c + x_c * x_c
            sum_d, norm_d = sum_d + x_d * weight, norm_d + x_d * x_d
        return (sum_a, sum_b, sum_c, sum_d), (norm_a, norm_b, norm_c, norm_d)


@record
class CsrRows(NamedTuple):
    values: Array
    places: Array
    starts: Array

    def dot_and_norm(self, i: int, w: Array, k: int) -> tuple[float, float]:
        total = squares = 0.0
        for at in range(self.starts[i], self.starts[i + 1]):
            total += self.values[at] * w[k, self.places[at]]
            squares += self.values[at] * self.values[at]
        return total, squares

    def dot(self, i: int, w: Array, k: int) -> float:
        return self.dot_and_norm(i, w, k)[0]

    def rough_score(self, i: int, w: Array, bias: float, edge: float, coming: int) -> float:
        return self.dot(i, w, 0) + bias

    def add_to(self, i: int, w: Array, k: int, step: float) -> None:
        for at in range(self.starts[i], self.starts[i + 1]):
            w[k, self.places[at]] += step * self.values[at]

    def update_each(self, i: int, weights: Any, rule: Any, change: Any) -> None:
        for at in range(self.starts[i], self.starts[i + 1]):
            if self.values[at] != 0:
                weights.update_one(rule, self.places[at], self.values[at], change)

    def sum_each(self, i: int, weights: Any, rule: Any, k: int, row: Visit) -> float:
        total = 0.0
        for at in range(self.starts[i], self.starts[i + 1]):
            if self.values[at] != 0:
                total += weights.summand_of(rule, k, self.places[at], self.values[at], row)
        return total

    def add_products(self, i: int, columns: Array, count: int, sums: Array) -> None:
        for at in range(self.starts[i], self.starts[i + 1]):
            value, j = self.values[at], self.places[at]
            for k in range(count):
                sums[k] += value * columns[j, k]

    def fetch(self, i: int) -> None:
        # Always fetch the same amount. With a varying length, the CPU would mispredict a branch for each row.
        for at in range(0, 64, 16):
            prefetch(self.values, self.starts[i] + at, 0)
            prefetch(self.values, self.starts[i] + at + 8, 0)
            prefetch(self.places, self.starts[i] + at, 0)


@record
class CodedRows(NamedTuple):
    """The arrays of CodedFeatures. `places` has the index of each number column among the features."""

    numbers: Array
    codes: Array
    runs: Array
    places: Array
    width: int

    def dot_and_norm(self, i: int, w: Array, k: int) -> tuple[float, float]:
        total = squares = 0.0
        number = code = 0
        for run in range(len(self.runs)):
            for j in range(number, self.runs[run, 1]):
                total += self.numbers[i, j] * w[k, self.places[j]]
                squares += self.numbers[i, j] * self.numbers[i, j]
            for j in range(code, self.runs[run, 2]):
                if self.codes[i, j] < self.width:
                    total += w[k, self.codes[i, j]]
                    squares += 1.0
            number, code = self.runs[run, 1], self.runs[run, 2]
        return total, squares

    def dot(self, i: int, w: Array, k: int) -> float:
        return self.dot_and_norm(i, w, k)[0]

    def rough_score(self, i: int, w: Array, bias: float, edge: float, coming: int) -> float:
        return self.dot(i, w, 0) + bias

    def add_to(self, i: int, w: Array, k: int, step: float) -> None:
        for j in range(self.numbers.shape[1]):
            w[k, self.places[j]] += step * self.numbers[i, j]
        for j in range(self.codes.shape[1]):
            if self.codes[i, j] < self.width:
                w[k, self.codes[i, j]] += step

    def update_each(self, i: int, weights: Any, rule: Any, change: Any) -> None:
        for j in range(self.numbers.shape[1]):
            if self.numbers[i, j] != 0:
                weights.update_one(rule, self.places[j], self.numbers[i, j], change)
        for j in range(self.codes.shape[1]):
            if self.codes[i, j] < self.width:
                weights.update_one(rule, self.codes[i, j], 1.0, change)

    def sum_each(self, i: int, weights: Any, rule: Any, k: int, row: Visit) -> float:
        total = 0.0
        number = code = 0
        for run in range(len(self.runs)):
            for j in range(number, self.runs[run, 1]):
                if self.numbers[i, j] != 0:
                    total += weights.summand_of(rule, k, self.places[j], self.numbers[i, j], row)
            for j in range(code, self.runs[run, 2]):
                if self.codes[i, j] < self.width:
                    total += weights.summand_of(rule, k, self.codes[i, j], 1.0, row)
            number, code = self.runs[run, 1], self.runs[run, 2]
        return total

    def add_products(self, i: int, columns: Array, count: int, sums: Array) -> None:
        number = code = 0
        for run in range(len(self.runs)):
            for j in range(number, self.runs[run, 1]):
                value, place = self.numbers[i, j], self.places[j]
                for k in range(count):
                    sums[k] += value * columns[place, k]
            for j in range(code, self.runs[run, 2]):
                place = self.codes[i, j]
                for k in range(count if place < self.width else 0):
                    sums[k] += columns[place, k]
            number, code = self.runs[run, 1], self.runs[run, 2]

    def fetch(self, i: int) -> None:
        for j in range(0, self.numbers.shape[1], 8):
            prefetch(self.numbers, i, j)
        prefetch(self.numbers, i, max(0, self.numbers.shape[1] - 1))
        prefetch(self.codes, i, 0)
        prefetch(self.codes, i, self.codes.shape[1] - 1)


Rows: TypeAlias = DenseRows | CsrRows | CodedRows


class StoredRows:
    """Features in the form that loops take. A loop names a row by its place, which is its index in the stored array.

    A memory-mapped array also holds other rows, such as test rows. A place then differs from a position in the dataset.
    """

    def __init__(self, features: Features) -> None:
        self.count = features.shape[0]
        self._members = features.members if isinstance(features, DenseFeatures) else None
        self.rows = _rows_of(features)

    def members(self) -> Array:
        """Give a new array of each row's place."""
        return np.arange(self.count, dtype=np.uint32) if self._members is None else self._members.astype(np.uint32)

    def by_place(self, values: Array) -> Array:
        """Turn one value for each row into an array that is indexed by place."""
        if self._members is not None:
            spread = np.zeros(self._members[-1] + 1, values.dtype)
            spread[self._members] = values
            values = spread
        return read_only(values)

    def positions_of(self, places: Any) -> Any:
        return places if self._members is None else np.searchsorted(self._members, places)


def _rows_of(features: Features) -> Rows:
    """numba compiles again for each mix of writable and read-only arrays, so inputs are all read-only."""
    if isinstance(features, CodedFeatures):
        arrays = features.numbers, features.codes, features.runs, features.number_places.astype(np.uint32)
        numbers, codes, runs, places = map(read_only, arrays)
        return CodedRows(numbers, codes, runs, places, features.width)
    if isinstance(features, BinaryFeatures):
        ones = np.broadcast_to(1.0, len(features.places))  # all its cells are the same one in memory
        return _csr_rows(ones, features.places, features.starts)
    if not isinstance(features, DenseFeatures):
        X = features.whole()
        return _csr_rows(X.data, X.indices, X.indptr)
    return _dense_rows(features.array)


def _csr_rows(values: Array, places: Array, starts: Array) -> CsrRows:
    # They are unsigned, so that compiled code does not have to check for negative indices.
    places, starts = (array.view(f"u{array.itemsize}") for array in (places, starts))
    return CsrRows(read_only(values), read_only(places), read_only(starts))


def _dense_rows(X: Array) -> DenseRows:
    if not isinstance(X, np.memmap) and not (X.flags.c_contiguous and X.flags.aligned):
        copy = np.empty_like(X, order="C")
        for rows in row_blocks(len(X), X.shape[1], 1 << 14):  # several times quicker than one copy of it all
            copy[rows] = X[rows]
        X = copy
    return (WideRows if X.shape[1] >= LANES else DenseRows)(read_only(np.asarray(X)))
