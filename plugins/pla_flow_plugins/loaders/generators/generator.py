"""What the loaders that draw random points share."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from pla_flow import Array, Context, Dataset, Loader, Model, Source
from pla_flow.toolkit import require_memory


class Generator(Loader):
    self_contained: ClassVar[bool] = True

    n: int = Field(100, ge=1, description="The number of points.")
    noise: float = Field(0.0, ge=0, le=1, description="The share of labels to flip.")

    def check_size(self, width: int) -> None:
        require_memory(8 * self.n * (width + 6), f"{self.n:,} points of {width:,} features")

    def inherited_boundary(self, context: Context) -> Model | None:
        """Test points are labelled by the training points' true boundary."""
        return context.like.boundary if context.like else None

    def labelled(self, X: Array, boundary: Model, context: Context, names: tuple[str, ...]) -> Dataset:
        y = (boundary.decision_function(X) > 0).astype(np.int64)
        return self.dataset(X, y, context, names=names, boundary=boundary)

    def even_classes(self, count: int, context: Context) -> Array:
        return context.rng.permutation(np.arange(self.n) % count)

    def dataset(
        self,
        X: Array,
        y: Array,
        context: Context,
        *,
        names: tuple[str, ...],
        count: int = 2,
        boundary: Model | None = None,
    ) -> Dataset:
        """`y` has indices among `count` classes, before the noise."""
        if self.noise:
            changed = context.rng.choice(self.n, round(self.noise * self.n), replace=False)
            shift = context.rng.integers(1, count, len(changed)) if count > 2 else 1
            y[changed] = (y[changed] + shift) % count
        classes = ("-1", "1") if count == 2 else tuple(map(str, range(count)))
        source = Source(self.name, label="label", columns=(*names, "label"), named=True)
        return Dataset(X, y, feature_names=names, class_names=classes, boundary=boundary, source=source)
