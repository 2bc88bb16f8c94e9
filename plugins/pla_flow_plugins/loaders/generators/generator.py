"""What the loaders that draw random points share."""

from typing import ClassVar

import numpy as np
from pydantic import Field, field_validator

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


def ring_points(inner: Array, thickness: float, angle: float, context: Context) -> Array:
    """Draw a point for each inner radius, uniformly over the area of its ring up to that angle."""
    radii = np.sqrt(context.rng.uniform(inner**2, (inner + thickness) ** 2))
    angles = context.rng.uniform(0, angle, len(inner))
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


class PlaneGenerator(Generator):
    shared_with_test: ClassVar[tuple[str, ...]] = ("domain", "noise")

    domain: tuple[float, float] = Field((0.0, 1.0), description="The range of both coordinates.")

    @field_validator("domain")
    @classmethod
    def _rising(cls, domain: tuple[float, float]) -> tuple[float, float]:
        if domain[0] >= domain[1]:
            raise ValueError("give the low end first, as in [-1, 1]")
        return domain

    def draw_boundary(self, context: Context) -> Model:
        raise NotImplementedError

    def load(self, context: Context) -> Dataset:
        self.check_size(2)
        boundary = self.inherited_boundary(context) or self.draw_boundary(context)
        return self.labelled(self.points(self.n, context), boundary, context, ("x", "y"))

    def points(self, count: int, context: Context) -> Array:
        low, high = self.domain
        return low + (high - low) * context.rng.random((count, 2))
