"""Points in two rings, or in two half rings."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from pla_flow import Array, Context, Dataset
from pla_flow_plugins.loaders.generators.generator import Generator


class Circles(Generator, name="circles"):
    """Uniform points in two rings around 0. The inner one is +1, and no line separates them."""

    shared_with_test: ClassVar[tuple[str, ...]] = ("radius", "thickness", "gap", "noise")

    radius: float = Field(1.0, ge=0, description="Where the inner ring begins.")
    thickness: float = Field(0.5, ge=0, description="The width of each ring.")
    gap: float = Field(0.5, ge=0, description="The space between the rings.")

    def load(self, context: Context) -> Dataset:
        self.check_size(2)
        y = self.even_classes(2, context)
        inner = np.where(y, self.radius, self.radius + self.thickness + self.gap)
        X = _ring_points(inner, self.thickness, 2 * np.pi, context)
        return self.dataset(X, y, context, names=("x", "y"))


class Semicircles(Generator, name="semicircles"):
    """Two half rings: -1 above and +1 below. From problem 3.1 of Learning From Data (Abu-Mostafa and others)."""

    shared_with_test: ClassVar[tuple[str, ...]] = ("radius", "thickness", "gap", "noise")

    radius: float = Field(10.0, ge=0, description="The inner radius.")
    thickness: float = Field(5.0, ge=0, description="The width of each half ring.")
    gap: float = Field(5.0, description="The space between them. Below 0, no line separates them.")

    def load(self, context: Context) -> Dataset:
        self.check_size(2)
        y = self.even_classes(2, context)
        X = _ring_points(np.full(self.n, self.radius), self.thickness, np.pi, context)
        X[y == 1] = X[y == 1] * [1, -1] + [self.radius + self.thickness / 2, -self.gap]
        return self.dataset(X, y, context, names=("x", "y"))


def _ring_points(inner: Array, thickness: float, angle: float, context: Context) -> Array:
    """Draw a point for each inner radius, uniformly over the area of its ring up to that angle."""
    radii = np.sqrt(context.rng.uniform(inner**2, (inner + thickness) ** 2))
    angles = context.rng.uniform(0, angle, len(inner))
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
