from functools import reduce
from typing import ClassVar

import numpy as np

from pla_flow import Array, Context, Dataset, Transform
from pla_flow_plugins.transforms.scaling import Scaling, by_block, extremes


class Standardize(Transform, name="standardize"):
    """Give each number column a mean of 0 and a standard deviation of 1. Sparse data is scaled but not centred."""

    numbers_only: ClassVar[bool] = True

    def fit(self, data: Dataset, context: Context) -> Scaling:
        low, high = extremes(data)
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

    counts, sums = reduce(np.add, by_block(data, counts_and_sums))
    add_up = np.sum if (counts == len(data)).all() else np.nansum
    counts = np.maximum(counts, 1)
    mean = sums / counts
    squares = reduce(np.add, by_block(data, lambda block: add_up(np.square(block / unit - mean), axis=0)))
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
