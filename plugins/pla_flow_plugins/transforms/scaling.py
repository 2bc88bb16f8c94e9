"""What the scaling transforms share."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from pla_flow import Array, Dataset, FittedTransform, Matrix, dense, is_sparse
from pla_flow.toolkit import require_memory, row_blocks


class Scaling(FittedTransform, name="scaling"):
    """Gives (x - centre) / scale for each column."""

    numbers_only: ClassVar[bool] = True

    centre: Array
    scale: Array

    def apply(self, X: Matrix) -> Matrix:
        if is_sparse(X) and not self.centre.any():
            return type(X)((X.data / self.scale[X.indices], X.indices, X.indptr), shape=X.shape)
        require_memory(8 * X.shape[0] * X.shape[1], "the scaled data")
        scaled = np.empty(X.shape)
        with np.errstate(over="ignore", invalid="ignore"):
            for rows in row_blocks(*X.shape):
                np.divide(np.subtract(dense(X[rows]), self.centre, out=scaled[rows]), self.scale, out=scaled[rows])
        return scaled

    def as_scaling(self) -> tuple[Array, Array]:
        return self.centre, self.scale


def blocks_of(data: Dataset) -> Iterator[Array]:
    return (dense(data.part(rows)) for rows in row_blocks(len(data), data.width))


def extremes(data: Dataset) -> tuple[Array, Array]:
    """Give each column's lowest and highest value, passing over missing cells. An empty column has 0 for both."""
    if data.features.sparse:
        X = data.X
        low, high = (np.ravel(ends.toarray()) for ends in (X.nanmin(axis=0), X.nanmax(axis=0)))
    else:
        low = high = np.full(data.width, np.nan)
        for block in blocks_of(data):
            low, high = np.fmin(low, np.fmin.reduce(block)), np.fmax(high, np.fmax.reduce(block))
    return np.nan_to_num(low), np.nan_to_num(high)
