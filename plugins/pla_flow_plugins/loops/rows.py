"""Dense and sparse feature rows behind the same few operations. `w[k]` is one vector of weights."""

from typing import NamedTuple, TypeAlias

import numpy as np

from pla_flow import Array, Matrix, is_sparse, read_only, row_blocks
from pla_flow_plugins.loops.jit import record
from pla_flow_plugins.loops.vectors import LANES, add_in_lanes, add_row, prefetch, sum_in_any_order

_FETCHED_AT_ONCE = 64  # a wider row's requests would clog the CPU, so they are spread through the sum before it
_ROUNDING = 2.0**-50  # for each term, several times what two orders of adding can differ by


@record
class DenseRows(NamedTuple):
    X: Array

    def score(self, i: int, w: Array, k: int, bias: float) -> float:
        """The definition: products added from left to right, then the bias."""
        total = 0.0
        for j in range(self.X.shape[1]):
            total += self.X[i, j] * w[k, j]
        return total + bias

    def score_beside(self, i: int, w: Array, bias: float, edge: float, coming: int) -> float:
        """Give a score that is on the same side of `edge` as the definition's."""
        return self.score(i, w, 0, bias)

    def add_to(self, i: int, w: Array, k: int, step: float) -> None:
        add_row(self.X, i, w, k, step)

    def add_products(self, i: int, columns: Array, count: int, sums: Array) -> None:
        """Score a row by `count` weight vectors at once, one to a column, each from left to right."""
        X, width = self.X, self.X.shape[1]
        for j in range(0, width - 3, 4):
            a, b, c, d = X[i, j], X[i, j + 1], X[i, j + 2], X[i, j + 3]
            for k in range(count):
                sums[k] = (sums[k] + a * columns[j, k] + b * columns[j + 1, k] + c * columns[j + 2, k]) + d * columns[
                    j + 3, k
                ]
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
    """Rows that fill a vector. As a type of their own, they add nothing to the loop that narrow rows get."""

    def score_beside(self, i: int, w: Array, bias: float, edge: float, coming: int) -> float:
        total, size = sum_in_any_order(self.X, i, w, coming if self.X.shape[1] > _FETCHED_AT_ONCE else -1)
        size += abs(bias)
        if size < 1e300 and abs(total + bias - edge) > size * (self.X.shape[1] * _ROUNDING) + 1e-300:
            return total + bias
        return self.score(i, w, 0, bias)

    def add_to(self, i: int, w: Array, k: int, step: float) -> None:
        add_in_lanes(self.X, i, w, k, step)


@record
class SparseRows(NamedTuple):
    """Adding a zero changes no sum, so these give the same bits as their dense form."""

    values: Array
    places: Array
    starts: Array

    def score(self, i: int, w: Array, k: int, bias: float) -> float:
        total = 0.0
        for at in range(self.starts[i], self.starts[i + 1]):
            total += self.values[at] * w[k, self.places[at]]
        return total + bias

    def score_beside(self, i: int, w: Array, bias: float, edge: float, coming: int) -> float:
        return self.score(i, w, 0, bias)

    def add_to(self, i: int, w: Array, k: int, step: float) -> None:
        for at in range(self.starts[i], self.starts[i + 1]):
            w[k, self.places[at]] += step * self.values[at]

    def add_products(self, i: int, columns: Array, count: int, sums: Array) -> None:
        for at in range(self.starts[i], self.starts[i + 1]):
            value, j = self.values[at], self.places[at]
            for k in range(count):
                sums[k] += value * columns[j, k]

    def fetch(self, i: int) -> None:
        # A fixed amount, since a loop of varying length would cost a mispredicted branch for each row.
        for at in range(0, 64, 16):
            prefetch(self.values, self.starts[i] + at, 0)
            prefetch(self.values, self.starts[i] + at + 8, 0)
            prefetch(self.places, self.starts[i] + at, 0)


Rows: TypeAlias = DenseRows | SparseRows


def rows_of(X: Matrix) -> Rows:
    """numba compiles again for each mix of writable and read-only arrays, so inputs are all read-only."""
    if is_sparse(X):
        # Unsigned, so that compiled code need not allow for negative indices.
        places, starts = (array.view(f"u{array.itemsize}") for array in (X.indices, X.indptr))
        return SparseRows(read_only(X.data), read_only(places), read_only(starts))
    if not isinstance(X, np.memmap) and not (X.flags.c_contiguous and X.flags.aligned):
        X, strided = np.empty(X.shape, X.dtype), X
        for rows in row_blocks(len(X), X.shape[1], 1 << 14):  # several times quicker than one copy of it all
            X[rows] = strided[rows]
    return (WideRows if X.shape[1] >= LANES else DenseRows)(read_only(np.asarray(X)))
