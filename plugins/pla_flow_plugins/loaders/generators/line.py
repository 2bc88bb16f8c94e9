from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from pla_flow import Context, LinearModel, Model
from pla_flow_plugins.loaders.generators.generator import PlaneGenerator


class Line(PlaneGenerator, name="line"):
    """Uniform points (x, y) in a square, labelled +1 below a line and -1 above it."""

    slope: float | None = Field(None, description="Drawn from [0, 1) unless given.")
    intercept: float | None = Field(None, description="Drawn from [0, 1) unless given.")
    through: Literal["two_points"] | None = Field(None, description="Draw the line through two random points instead.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.through and (self.slope is not None or self.intercept is not None):
            raise ValueError("give `through`, or `slope` and `intercept`, not both")
        return self

    def draw_boundary(self, context: Context) -> Model:
        if self.through:
            (x1, y1), (x2, y2) = self.points(2, context)
            slope = (y2 - y1) / (x2 - x1)
            intercept = y1 - slope * x1
        else:
            slope, intercept = context.rng.random(2)
            slope = slope if self.slope is None else self.slope
            intercept = intercept if self.intercept is None else self.intercept
        return LinearModel(np.array([slope, -1.0]), intercept)
