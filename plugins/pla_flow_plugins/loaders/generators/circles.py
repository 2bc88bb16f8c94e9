from typing import ClassVar

import numpy as np
from pydantic import Field

from pla_flow import Context, Dataset
from pla_flow_plugins.loaders.generators.generator import Generator, ring_points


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
        X = ring_points(inner, self.thickness, 2 * np.pi, context)
        return self.dataset(X, y, context, names=("x", "y"))
