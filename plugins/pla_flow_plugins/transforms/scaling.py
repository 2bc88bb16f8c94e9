"""What the scaling transforms share."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from pla_flow import Array, Dataset, FittedTransform, Matrix, dense, is_sparse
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


def by_block(data: Dataset, function: Callable[[Array], Any]) -> Array:
    """Give the function's values for each block of rows, stacked."""
    return np.array(map_blocks(lambda rows: function(dense(data.part(rows))), len(data), data.width))


def _extremes_of(block: Array) -> tuple[Array, Array]:
    columns = np.ascontiguousarray(block.T)  # NumPy is slow along a short axis
    return np.fmin.reduce(columns, axis=1), np.fmax.reduce(columns, axis=1)


def extremes(data: Dataset) -> tuple[Array, Array]:
    """Give each column's lowest and highest value, passing over missing cells. An empty column has 0 for both."""
    if data.features.sparse:
        X = data.X
        low, high = (np.ravel(ends.toarray()) for ends in (X.nanmin(axis=0), X.nanmax(axis=0)))
    else:
        ends = by_block(data, _extremes_of)
        low, high = np.fmin.reduce(ends[:, 0]), np.fmax.reduce(ends[:, 1])
    return np.nan_to_num(low), np.nan_to_num(high)
