from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, field_validator

from pla_flow import Context, Dataset
from pla_flow_plugins.loaders.generators.generator import Generator


class Blobs(Generator, name="blobs"):
    """A Gaussian cloud of points for each class. Two classes are -1 and 1, and more are 0, 1, 2, ..."""

    shared_with_test: ClassVar[tuple[str, ...]] = ("centres", "spread", "noise")

    centres: list[Annotated[list[float], Field(min_length=1)]] = Field(
        [[-2, -2], [2, 2]], min_length=2, description="Each class's mean, in any number of dimensions."
    )
    spread: float = Field(1.0, ge=0, description="The standard deviation in each direction.")

    @field_validator("centres")
    @classmethod
    def _of_one_length(cls, centres: list[list[float]]) -> list[list[float]]:
        if len(set(map(len, centres))) > 1:
            raise ValueError("give each centre the same number of coordinates")
        return centres

    def load(self, context: Context) -> Dataset:
        width = len(self.centres[0])
        self.check_size(width)
        y = self.even_classes(len(self.centres), context)
        X = np.array(self.centres)[y] + self.spread * context.rng.standard_normal((self.n, width))
        names = ("x", "y") if width == 2 else tuple(f"x{number + 1}" for number in range(width))
        return self.dataset(X, y, context, names=names, count=len(self.centres))
