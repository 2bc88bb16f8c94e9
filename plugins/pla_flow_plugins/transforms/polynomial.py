import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement

import numpy as np
from pydantic import Field

from pla_flow import Array, Context, Dataset, FittedTransform, Matrix, Transform, dense
from pla_flow.toolkit import allocate, require_memory, row_blocks

_BYTES_PER_NAME = 400


class Products(FittedTransform, name="products"):
    """Gives the features, and then their products, degree by degree."""

    degree: int

    def _terms(self, width: int) -> Iterator[tuple[int, ...]]:
        for power in range(1, self.degree + 1):
            yield from combinations_with_replacement(range(width), power)

    def apply(self, X: Matrix) -> Matrix:
        rows, width = X.shape
        count = math.comb(width + self.degree, self.degree) - 1
        require_memory(
            count * (8 * rows + _BYTES_PER_NAME), f"`polynomial` of degree {self.degree} on {width:,} features"
        )
        products = allocate((rows, count), np.float64)
        with np.errstate(over="ignore", invalid="ignore"):
            for part in row_blocks(rows, count, 1 << 20):
                block = products[part]
                block[:, :width] = dense(X[part])
                self._multiply_out(block, width)
        return products

    def _multiply_out(self, block: Array, width: int) -> None:
        """Fill the block from its first `width` columns. Each degree is made from the degree below it."""
        # The terms of one degree that use no feature before j are those from starts[j] to the end.
        starts = list(range(width))
        end = width
        for _ in range(self.degree - 1):
            at = end
            for j, start in enumerate(starts):
                count = end - start
                np.multiply(block[:, start:end], block[:, j : j + 1], out=block[:, at : at + count])
                starts[j] = at
                at += count
            end = at

    def keeps_units(self) -> bool:
        return True

    def names(self, feature_names: Sequence[str]) -> Sequence[str]:
        return [
            "*".join(feature_names[j] + (f"^{power}" if power > 1 else "") for j, power in Counter(term).items())
            for term in self._terms(len(feature_names))
        ]


class Polynomial(Transform, name="polynomial"):
    """Add every product of up to `degree` features, so that a line can bend. The result is dense."""

    degree: int = Field(2, ge=1, le=1000, description="The highest degree.")

    def fit(self, data: Dataset, context: Context) -> Products:
        return Products(self.degree)
