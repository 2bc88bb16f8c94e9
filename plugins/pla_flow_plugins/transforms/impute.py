from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from pla_flow import Array, Context, Dataset, FittedTransform, Matrix, Transform, is_sparse
from pla_flow.toolkit import allocate, map_blocks, row_blocks


class Filling(FittedTransform, name="filling"):
    numbers_only: ClassVar[bool] = True

    fill: Array

    def apply(self, X: Matrix) -> Matrix:
        if is_sparse(X):
            values = np.where(np.isnan(X.data), self.fill[X.indices], X.data)
            return type(X)((values, X.indices, X.indptr), shape=X.shape)
        if not any(np.isnan(X[rows]).any() for rows in row_blocks(*X.shape)):
            return X
        filled = allocate(X.shape, np.float64)

        def fill_block(rows: slice) -> None:
            block = filled[rows]
            block[:] = X[rows]
            gaps = np.flatnonzero(np.isnan(block))
            block.reshape(-1)[gaps] = self.fill[gaps % X.shape[1]]

        map_blocks(fill_block, *X.shape)
        return filled

    def as_scaling(self) -> tuple[float, float]:
        return 0.0, 1.0

    def keeps_units(self) -> bool:
        return True


class Impute(Transform, name="impute"):
    """Fill each missing number with its column's mean or median. A column with no values gets 0."""

    numbers_only: ClassVar[bool] = True

    strategy: Literal["mean", "median"] = Field("mean", description="What to fill with.")

    def fit(self, data: Dataset, context: Context) -> Filling:
        typical = np.mean if self.strategy == "mean" else np.median
        columns = data.X.tocsc() if is_sparse(data.X) else data.X
        fill = np.zeros(data.width)
        for at in range(data.width):
            if not is_sparse(columns):
                values = np.array(columns[:, at], dtype=np.float64)
                known, zeros = values[np.isfinite(values)], 0
            else:
                values = columns.data[columns.indptr[at] : columns.indptr[at + 1]]
                known, zeros = values[np.isfinite(values)], len(data) - len(values)
            if len(known) and not zeros:
                fill[at] = typical(known)
            elif len(known) and self.strategy == "mean":
                fill[at] = known.sum() / (len(known) + zeros)
            elif len(known) >= zeros > 0:  # with more zeros than that, the median is 0
                fill[at] = np.median(np.concatenate([known, np.zeros(zeros)]))
        return Filling(fill)
