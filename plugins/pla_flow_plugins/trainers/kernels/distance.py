"""Kernels that depend on the distance between two rows."""

import math
from typing import Annotated

from pydantic import Field

from pla_flow import DistanceKernel
from pla_flow.toolkit import decay

Gamma = Annotated[float, Field(gt=0, description="The higher it is, the faster the kernel falls with the distance.")]


class Rbf(DistanceKernel, name="rbf"):
    """The Gaussian kernel, exp(-gamma ‖x-z‖²)."""

    gamma: Gamma = 1.0

    def from_distance2(self, distance2: float) -> float:
        return decay(self.gamma * distance2)


class Laplacian(DistanceKernel, name="laplacian"):
    """The kernel exp(-gamma ‖x-z‖), with the Euclidean distance."""

    gamma: Gamma = 1.0

    def from_distance2(self, distance2: float) -> float:
        return decay(self.gamma * math.sqrt(distance2))
