"""The transforms that shift and scale each number column."""

from collections.abc import Callable
from functools import reduce
from typing import Any, ClassVar

import numpy as np

from pla_flow import Array, Context, Dataset, FittedTransform, Matrix, Transform, dense, is_sparse
from pla_flow.toolkit import allocate, map_blocks


class Scaling(FittedTransform, name="scaling"):
    """Gives (x - centre) / scale for each column."""

    numbers_only: ClassVar[bool] = True

    centre: Array
    scale: Array

    def apply(self, X: Matrix) -> Matrix:
        if is_sparse(X) and not self.centre.any():
            return type(X)((X.data / self.scale[X.indices], X.indices, X.indptr), shape=X.shape)
        scaled = allocate(X.shape, np.float64)

        def scale_block(rows: slice) -> None:
            with np.errstate(over="ignore", invalid="ignore"):
                np.divide(np.subtract(dense(X[rows]), self.centre, out=scaled[rows]), self.scale, out=scaled[rows])

        map_blocks(scale_block, *X.shape)
        return scaled

    def as_scaling(self) -> tuple[Array, Array]:
        return self.centre, self.scale


class MinMax(Transform, name="minmax"):
    """Bring each number column into [0, 1]. Sparse data is not shifted, only divided by its largest size."""

    numbers_only: ClassVar[bool] = True

    def fit(self, data: Dataset, context: Context) -> Scaling:
        low, high = _extremes(data)
        if data.features.sparse:
            low, high = np.zeros(data.width), np.maximum(np.abs(low), np.abs(high))
        return Scaling(low, np.where(high > low, high - low, 1.0))


class Standardize(Transform, name="standardize"):
    """Give each number column a mean of 0 and a standard deviation of 1. Sparse data is scaled but not centred."""

    numbers_only: ClassVar[bool] = True

    def fit(self, data: Dataset, context: Context) -> Scaling:
        low, high = _extremes(data)
        # Dividing by a power of two changes no digit, and keeps the squares of huge values finite.
        unit = np.ldexp(0.5, np.frexp(np.maximum(np.abs(low), np.abs(high)))[1])
        sparse = data.features.sparse
        mean, variance = _sparse_moments(data, unit) if sparse else _dense_moments(data, unit)
        constant = (low == high) | (variance == 0)
        centre = np.zeros(data.width) if sparse else np.where(constant, low, mean * unit)
        return Scaling(centre, np.where(constant, 1.0, np.sqrt(variance) * unit))


def _dense_moments(data: Dataset, unit: Array) -> tuple[Array, Array]:
    def counts_and_sums(block: Array) -> tuple[Array, Array]:
        if (missing := np.isnan(block)).any():
            return len(block) - missing.sum(axis=0), np.nansum(block / unit, axis=0)
        return np.full(data.width, len(block)), np.sum(block / unit, axis=0)

    counts, sums = reduce(np.add, _by_block(data, counts_and_sums))
    add_up = np.sum if (counts == len(data)).all() else np.nansum
    counts = np.maximum(counts, 1)
    mean = sums / counts
    squares = reduce(np.add, _by_block(data, lambda block: add_up(np.square(block / unit - mean), axis=0)))
    return mean, squares / counts


def _sparse_moments(data: Dataset, unit: Array) -> tuple[Array, Array]:
    X = data.X
    known = ~np.isnan(X.data)
    columns = X.indices[known]
    values = X.data[known] / unit[columns]
    counts = np.maximum(len(data) - np.bincount(X.indices[~known], minlength=data.width), 1)
    mean = np.bincount(columns, values, data.width) / counts
    zeros = counts - np.bincount(columns, minlength=data.width)
    squares = np.bincount(columns, np.square(values - mean[columns]), data.width) + zeros * mean**2
    return mean, squares / counts


def _by_block(data: Dataset, function: Callable[[Array], Any]) -> Array:
    """Give the function's values for each block of rows, stacked."""
    return np.array(map_blocks(lambda rows: function(dense(data.part(rows))), len(data), data.width))


def _extremes_of(block: Array) -> tuple[Array, Array]:
    columns = np.ascontiguousarray(block.T)  # NumPy is slow along a short axis
    return np.fmin.reduce(columns, axis=1), np.fmax.reduce(columns, axis=1)


def _extremes(data: Dataset) -> tuple[Array, Array]:
    """Give each column's lowest and highest value, ignoring missing cells. An empty column has 0 for both."""
    if data.features.sparse:
        X = data.X
        low, high = (np.ravel(ends.toarray()) for ends in (X.nanmin(axis=0), X.nanmax(axis=0)))
    else:
        ends = _by_block(data, _extremes_of)
        low, high = np.fmin.reduce(ends[:, 0]), np.fmax.reduce(ends[:, 1])
    return np.nan_to_num(low), np.nan_to_num(high)
