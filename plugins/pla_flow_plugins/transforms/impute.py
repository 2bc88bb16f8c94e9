from collections.abc import Iterator, Sequence
from dataclasses import field
from itertools import pairwise
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from pla_flow import Array, Context, Curve, Dataset, FittedTransform, Matrix, Transform, dense, is_sparse
from pla_flow.toolkit import allocate, map_blocks, row_blocks


class Filling(FittedTransform, name="filling"):
    """Puts each column's `fill` into its missing cells."""

    numbers_only: ClassVar[bool] = True

    fill: Array
    flagged: list[int] = field(default_factory=list)  # the columns that get a second one, which is 1 for a gap

    def apply(self, X: Matrix) -> Matrix:
        if not self.flagged:
            return self._filled(X)
        if is_sparse(X):
            from scipy.sparse import csr_array, hstack

            return hstack([self._filled(X), csr_array(np.isnan(dense(X[:, self.flagged])))], format="csr")
        both = allocate((len(X), X.shape[1] + len(self.flagged)), np.float64)

        def fill_block(rows: slice) -> None:
            both[rows] = np.hstack([self._filled(X[rows]), np.isnan(X[rows][:, self.flagged])])

        map_blocks(fill_block, *X.shape)
        return both

    def names(self, feature_names: Sequence[str]) -> Sequence[str]:
        return [*feature_names, *(f"{feature_names[at]} is missing" for at in self.flagged)]

    def curves(self, width: int) -> list[tuple[int, Curve]]:
        filled = [(at, Curve.line(1, missing=value)) for at, value in enumerate(self.fill.tolist())]
        return filled + [(at, Curve.line(0, missing=1)) for at in self.flagged]

    def _filled(self, X: Matrix) -> Matrix:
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

    def as_scaling(self) -> tuple[float, float] | None:
        return None if self.flagged else (0.0, 1.0)

    def keeps_units(self) -> bool:
        return True


class Impute(Transform, name="impute"):
    """Fill each missing number with its column's mean or median. A column with no values gets 0."""

    numbers_only: ClassVar[bool] = True
    fills_gaps: ClassVar[bool] = True

    strategy: Literal["mean", "median"] = Field("mean", description="What to fill with.")
    flag: bool = Field(False, description="Give each column that has gaps a second one, which says where they were.")

    def fit(self, data: Dataset, context: Context) -> Filling:
        fill = np.zeros(data.width)
        flagged = []
        for at, stored in enumerate(_stored_columns(data.X)):
            known = stored[np.isfinite(stored)]
            fill[at] = self._typical(known, zeros=len(data) - len(stored))
            if self.flag and len(known) < len(stored):
                flagged.append(at)
        return Filling(fill, flagged)

    def _typical(self, known: Array, zeros: int) -> float:
        """`zeros` is the number of zeros that a sparse column does not store."""
        if not len(known):
            return 0.0
        if self.strategy == "mean":
            return float(known.sum() / (len(known) + zeros) if zeros else known.mean())
        if zeros > len(known):
            return 0.0
        return float(np.median(np.concatenate([known, np.zeros(zeros)]) if zeros else known))


def _stored_columns(X: Matrix) -> Iterator[Array]:
    if is_sparse(X):
        columns = X.tocsc()
        return (columns.data[start:end] for start, end in pairwise(columns.indptr))
    return (np.array(column, dtype=np.float64) for column in X.T)
