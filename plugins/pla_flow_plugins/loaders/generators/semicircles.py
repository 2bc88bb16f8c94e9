from typing import ClassVar

import numpy as np
from pydantic import Field

from pla_flow import Context, Dataset
from pla_flow_plugins.loaders.generators.generator import Generator, ring_points


class Semicircles(Generator, name="semicircles"):
    """Two half rings: -1 above and +1 below. From problem 3.1 of Learning From Data (Abu-Mostafa and others)."""

    shared_with_test: ClassVar[tuple[str, ...]] = ("radius", "thickness", "gap", "noise")

    radius: float = Field(10.0, ge=0, description="The inner radius.")
    thickness: float = Field(5.0, ge=0, description="The width of each half ring.")
    gap: float = Field(5.0, description="The space between them. Below 0, no line separates them.")

    def load(self, context: Context) -> Dataset:
        self.check_size(2)
        y = self.even_classes(2, context)
        X = ring_points(np.full(self.n, self.radius), self.thickness, np.pi, context)
        X[y == 1] = X[y == 1] * [1, -1] + [self.radius + self.thickness / 2, -self.gap]
        return self.dataset(X, y, context, names=("x", "y"))
