import math
from typing import ClassVar

import numpy as np
from pydantic import Field

from pla_flow import Context, DataError, Dataset, LinearModel
from pla_flow.toolkit import row_blocks
from pla_flow_plugins.loaders.generators.generator import Generator


class Hyperplane(Generator, name="hyperplane"):
    """Uniform points in [-1, 1] in any number of dimensions, labelled by a random hyperplane through 0."""

    shared_with_test: ClassVar[tuple[str, ...]] = ("dimensions", "margin", "noise")

    dimensions: int = Field(2, ge=1, description="The number of features: `x1`, `x2`, ...")
    relevant: int | None = Field(None, ge=1, description="How many features decide the label: the first ones.")
    margin: float = Field(0.0, ge=0, description="Move every point this much further from the hyperplane.")

    def _drawn_boundary(self, context: Context) -> LinearModel:
        weights = context.rng.standard_normal(self.dimensions)
        weights[self.relevant or self.dimensions :] = 0
        return LinearModel(weights)

    def load(self, context: Context) -> Dataset:
        self.check_size(self.dimensions)
        boundary = self.inherited_boundary(context) or self._drawn_boundary(context)
        if not isinstance(boundary, LinearModel) or len(boundary.weights) != self.dimensions:
            raise DataError("test: `hyperplane` needs training points from a hyperplane in as many dimensions")
        X = context.rng.random((self.n, self.dimensions))
        X *= 2
        X -= 1
        if self.margin:
            push = boundary.weights * (self.margin / math.hypot(*boundary.weights))
            for rows in row_blocks(*X.shape):
                X[rows] += np.outer(boundary.predict(X[rows]), push)
        return self.labelled(X, boundary, context, tuple(f"x{number + 1}" for number in range(self.dimensions)))
